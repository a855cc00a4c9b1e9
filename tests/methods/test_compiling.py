import os
import subprocess
import sys

from helpers import EXAMPLE

ONE_KERNEL = """
from tourtrust.methods.kernels.best import key_of
from tourtrust.methods.kernels.compiled import first_use
with first_use() as first:
    print(first, key_of(0.5))"""

AFTER_WARMING_UP = f"""
import gc
from numba.core.dispatcher import Dispatcher
from tourtrust.agents.system import System
from tourtrust.methods.registry import STOCK
from tourtrust.scenarios import Delhi, Settings, Simulation
from tourtrust.simulation import warm_up

def signatures():
    kernels = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
    return {{(k.__name__, str(types)) for k in kernels for types in k.signatures}}

warm_up.warm_up()
warm_up._exercise(System(Settings(), 0, 0, {{}}))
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
        one.predict(one.ratings()[:20], method)
    one.suspects(), one.fork().recommend(user, "hotel"), one.explain_pair(user, "hotel", other)
print(len(before) > 40, sorted(signatures() - before))"""


def run(code, **env):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    return done.stdout.strip(), done.stderr


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    out, err = run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path))
    assert out == "True 500000000" and err.startswith("Compiling. This happens once")
    assert run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path)) == ("False 500000000", "")


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    out, err = run(ONE_KERNEL, NUMBA_CACHE_DIR=str(tmp_path / "file"))
    assert out == "False 500000000" and "NUMBA_CACHE_DIR" in err


def test_the_first_use_leaves_nothing_to_compile_later():
    out, err = run(AFTER_WARMING_UP)
    assert out == "True []", err
