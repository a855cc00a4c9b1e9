import os
import signal
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from helpers import EXAMPLE
from numba.core.compiler_lock import global_compiler_lock
from tourtrust.methods.kernels.interrupts import interruptible
from tourtrust.methods.registry import STOCK

ONE_KERNEL = """
import numpy as np
from tourtrust.methods.kernels.lookup import values_at
print(values_at(np.array([0.5]), np.array([0, -1])))"""

# A script with no guard. Its helpers, and it, have a stand-in for the exercise from sitecustomize.
FIRST_USE = """
from tourtrust.simulation import warm_up
print("script")
warm_up._helpers_wanted = lambda: 1
warm_up.warm_up()"""

QUICK_EXERCISE = """
import os, pathlib, sys, time, types

def exercise(name):
    pathlib.Path(f"{name}.{os.getpid()}.begun").touch()
    while len({path.suffixes[0] for path in pathlib.Path().glob("*.begun")}) < 2:
        time.sleep(0.01)  # until the other process has taken a method too
    if sys.argv[0] == "-c" and name != "adaptive":
        os._exit(1)  # the helper dies in the middle of its work
    with open("finished", "a") as file:
        print(name, file=file)

sys.modules["tourtrust.simulation.exercise"] = module = types.ModuleType("exercise")
module.exercise = exercise"""

AFTER_WARMING_UP = f"""
import gc
from numba.core.dispatcher import Dispatcher
from tourtrust.methods.registry import METHODS, STOCK
from tourtrust.scenarios import Delhi, Simulation
from tourtrust.simulation import warm_up
from tourtrust.simulation.exercise import exercise

def signatures():
    kernels = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
    return {{(k.__name__, str(types)) for k in kernels for types in k.signatures}}

warm_up.warm_up()
for method in STOCK:
    exercise(method)
before, small, sim = signatures(), Simulation(), Simulation()
small.import_ratings({str(EXAMPLE / "ratings.csv")!r})
Delhi(sim, residents=150).arrivals(per_hour=2, hours=3)
for one in (sim, small):
    one.advance(hours=4)
    user, other = one.users[:2]
    one.distrust(user, other)
    for method in STOCK:
        item = one.recommend(user, "hotel", method=method)[0].item
        one.explain(user, "hotel", item, method), one.neighbours(user, "hotel", method)
        one.estimate(user, "hotel", item, method)
        if not METHODS[method].together:
            one.predict(one.ratings()[:20], method)
    one.recommend(user, "hotel", method="adaptive", aim="likely")
    one.suspects(), one.fork().recommend(user, "hotel"), one.explain_pair(user, "hotel", other)
print(len(before) > 40, sorted(signatures() - before))"""


def run(code, **env):
    Path("script.py").write_text(code)
    command = [sys.executable, "script.py"]
    done = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=600
    )
    return done.stdout.strip(), done.stderr


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    out, err = run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path))
    assert out == "[0.5 nan]" and err.startswith("Compiling. This happens once")
    assert run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == ("[0.5 nan]", "")


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    out, err = run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path / "file"))
    assert out == "[0.5 nan]" and "NUMBA_CACHE_DIR" in err


def test_a_helper_shares_the_work_and_may_die_and_the_script_runs_once(tmp_path):
    Path("sitecustomize.py").write_text(QUICK_EXERCISE)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    out, err = run(FIRST_USE, NUMBA_CACHE_DIR=str(tmp_path), PYTHONPATH=path)
    assert out == "script" and [line.split()[0] for line in err.splitlines()] == [
        "Compiling.",
        "Compiled",
    ]
    assert sorted(Path("finished").read_text().split()) == sorted(STOCK)
    assert len(list(Path().glob("*.begun"))) == len(STOCK) + 1


def test_ctrl_c_in_the_compiler_is_raised_between_its_passes(request):
    # A shell starts a job in the background with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    increment, steps = numba.njit(lambda number: number + 1), []
    with pytest.raises(KeyboardInterrupt), interruptible():
        with global_compiler_lock:
            signal.raise_signal(signal.SIGINT)
            steps.append("kept")
        increment(1)
        steps.append("compiled")
    assert steps == ["kept"] and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_the_first_use_leaves_nothing_to_compile_for_single_answers():
    out, err = run(AFTER_WARMING_UP)
    assert out == "True []", err
