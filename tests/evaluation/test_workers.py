import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from helpers import EXAMPLE, ok, refused
from tourtrust.evaluation import KFold, evaluate, repeat, workers
from tourtrust.evaluation.workers import Workers
from tourtrust.methods import method_named, register
from tourtrust.scenarios import InputError, NoAnswer
from tourtrust.scenarios.script import load_module

SWEEP = {"sweep": {"trust_threshold": [0.5, 0.7]}, "split": KFold(2)}
STALLING = """
import os, time
from tourtrust.methods import method_named, register

def stall_once(overlap, settings):
    try:
        with open({marker!r}, "x") as marker:
            marker.write(str(os.getpid()))
        time.sleep(100)
    except FileExistsError:
        pass
    return method_named("cf").similarity(overlap, settings)

register(method_named("cf").variant("stalling", similarity=stall_once))
"""


def soon(read):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        try:
            return read()
        except FileNotFoundError, ValueError:
            time.sleep(0.05)
    raise TimeoutError


def test_other_cores_join_only_a_long_job(monkeypatch):
    monkeypatch.setattr(Workers, "size", 2)
    ours, found = os.getpid(), set()

    def slow_until_helped(task):
        if os.getpid() != ours:
            task.touch()
        deadline = time.monotonic() + 60
        while not task.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return os.getpid()

    def fatal_elsewhere(task):
        return os.getpid() if slow_until_helped(task) == ours else os._exit(1)

    Workers().run(lambda task: os.getpid(), range(5), lambda at, pid: found.add(pid))
    assert found == {ours}
    tasks = [Path("helped").resolve()] * 3
    Workers().run(slow_until_helped, tasks, lambda at, pid: found.add(pid))
    assert len(found) == 2
    finished, tasks = {}, [Path("again").resolve()] * 3
    with pytest.warns(UserWarning, match="others did its share"):
        Workers().run(fatal_elsewhere, tasks, finished.__setitem__)
    assert finished == dict.fromkeys(range(3), ours)


def test_a_lost_process_is_reported():
    with pytest.raises(NoAnswer, match="A worker was lost"):
        Workers(jobs=2).run(lambda task: os._exit(1), [1], print)


def test_an_interrupt_inside_a_kernel_is_an_interrupt():
    def as_numba_does(task):
        raise SystemError from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        Workers(jobs=1).run(as_numba_does, [1], print)


def test_own_methods_give_the_same_in_a_parallel_sweep(ratings, script):
    load_module(script)
    register(method_named("tcdcars").variant("inline", trust=lambda o, s: o.count / (o.count + 1)))
    methods = ["close", "inline", "tdcdcars"]
    here, there = (evaluate(ratings, methods, jobs=jobs, **SWEEP) for jobs in (1, 2))
    assert here.predictions.equals(there.predictions) and here.metrics.equals(there.metrics)
    assert here.table()["mae"].nunique() == 6


def test_a_worker_without_the_scripts_file_loads_its_source(script):
    parcel = workers.Parcel.of(load_module(script).near_misses)
    script.unlink()
    del sys.modules["script_close"]
    assert parcel.opened().__name__ == "near_misses"


def test_an_interrupted_sweep_keeps_its_finished_cells(ratings, script):
    def stop_after_three(done, total):
        if done == 3:
            raise KeyboardInterrupt

    def run(**more):
        return evaluate(ratings, "close", jobs=1, checkpoints="cells", **SWEEP, **more)

    load_module(script)
    expected = run()
    with pytest.raises(KeyboardInterrupt):
        run(progress=stop_after_three)
    assert run(seed=1).about["resumed cells"] == 0
    source = script.read_text()
    script.write_text(source.replace("<= 1", "<= 0"))
    load_module(script)
    assert run().about["resumed cells"] == 0
    script.write_text(source)
    load_module(script)
    resumed = run()
    assert resumed.about["resumed cells"] == 3 and resumed.metrics.equals(expected.metrics)
    assert not Path("cells").exists()


def test_repeats_follow_their_seeds():
    def scenario(sim, scale=1):
        return {"draw": scale * sim.rng.random(), "seed again": sim.seed, "text": "left out"}

    runs = repeat(scenario, [4, 2], parameters={"scale": 10}, jobs=1).details["runs"]
    assert runs["seed"].tolist() == runs["seed again"].tolist() == [4, 2]
    summary = repeat(scenario, 3, jobs=1).details["summary"].set_index("figure")
    expected = [1, 1 - 4.3027 / 3**0.5, 1 + 4.3027 / 3**0.5, 1, 0, 2, 3]
    assert summary.loc["seed again"].tolist() == pytest.approx(expected, abs=1e-4)
    assert "text" not in summary.index


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers, each a process on loopback."""
    file, started = tmp_path / "scheduler.json", []
    local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *local, "--scheduler-file", file]
        started.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        address = soon(lambda: json.loads(file.read_text())["address"])
        yield address, started[0], {process.pid: process for process in started[1:]}
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_although_a_worker_is_killed(ratings, db, cluster, tmp_path):
    (address, scheduler, processes), marker = cluster, tmp_path / "stalled"
    Path("stalling.py").write_text(STALLING.format(marker=str(marker)))
    load_module("stalling.py")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(evaluate, ratings, ["stalling", "tdr"], cluster=address, **SWEEP)
        processes[soon(lambda: int(marker.read_text()))].kill()
        there = running.result(90)
    here = evaluate(ratings, ["stalling", "tdr"], jobs=1, **SWEEP)
    assert here.predictions.equals(there.predictions) and here.metrics.equals(there.metrics)

    Path("toss.py").write_text("def scenario(sim):\n    return {'x': sim.rng.random()}")
    for command in (
        ["predict", EXAMPLE / "ratings.csv", "--db", db],
        ["repeat", "toss.py", "--seeds", 3, "--format", "json"],
    ):
        assert ok(*command, "--cluster", address) == ok(*command, "--jobs", 1)

    marker.unlink()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(evaluate, ratings, "stalling", cluster=address, fold=1)
        soon(marker.read_text)
        scheduler.kill()
        with pytest.raises(NoAnswer, match="was lost"):
            running.result(90)


def test_predictions_shared_out_keep_their_order(db, sim, monkeypatch):
    monkeypatch.setattr("tourtrust.evaluation.scoring._USERS_A_TASK", 3)
    printed = ok("predict", EXAMPLE / "ratings.csv", "--db", db, "--jobs", 1)
    expected = sim.predict(EXAMPLE / "ratings.csv").astype({"covered": int})
    assert printed == expected.to_csv(index=False, lineterminator="\n")


def test_bad_places_to_run(ratings):
    assert "either --jobs" in refused("evaluate", "ratings.csv", "--jobs", 2, "--cluster", "x")
    assert "unknown address scheme" in refused("evaluate", "ratings.csv", "--cluster", "page://")
    with Path("log").open("w") as handle, pytest.raises(InputError, match="Use --jobs 1"):
        Workers(jobs=2).run(lambda task: handle, [1, 2], print)


def test_a_workers_result_that_cannot_be_kept_is_made_again(monkeypatch):
    def submit(*task):
        future = Future()
        future.set_result("there")
        return future

    monkeypatch.setattr(Workers, "size", 2)
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(workers, "_processes", lambda parcel, size: nullcontext(submit))

    def keep(at, result):
        if result == "there":
            raise OSError("The disk was full")
        kept.append(at)

    kept = []
    with pytest.warns(UserWarning, match="disk was full"):
        Workers().run(lambda task: time.sleep(0.05), range(6), keep)
    assert sorted(kept) == list(range(6))


@pytest.mark.parametrize(("tasks", "at_once"), [(30, 2), (4, 1)])
def test_a_worker_gets_a_task_ahead_unless_the_end_is_near(monkeypatch, tasks, at_once):
    given, was_given, finished = [], threading.Event(), {}

    def submit(function, *task):
        future = Future()
        if task and not was_given.is_set():
            given.append(future)
        else:
            future.set_result("there")
        return future

    def here(task):
        if not was_given.is_set():
            soon(lambda: max(given, key=id))
            time.sleep(0.2)  # for any further task to be given
            was_given.set()
            for future in given:
                future.set_result("there")

    monkeypatch.setattr(Workers, "size", 2)
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(workers, "_processes", lambda parcel, size: nullcontext(submit))
    monkeypatch.setattr(Workers, "_parcel", lambda self, function: "nothing travels")
    Workers().run(here, range(tasks), finished.__setitem__)
    assert len(given) == at_once and sorted(finished) == list(range(tasks))


def test_an_error_in_a_worker_shows_the_scripts_lines_and_the_seed():
    Path("bad.py").write_text("def scenario(sim):\n    return {'x': 1 / (sim.seed - 1)}\n")
    here, there = (refused("repeat", "bad.py", "--seeds", 2, "--jobs", jobs) for jobs in (1, 2))
    assert here == there and here.count("File") == 1
    assert "line 2" in there and "ZeroDivisionError" in there and "The seed was 1." in there
