import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import example
from tourtrust.evaluation import load
from tourtrust.inspector import Debugger
from tourtrust.scenarios import Simulation

USERS = ["ana", "ben", "chen", "dev"]


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize("read_only", [False, True])
def test_each_thread_gets_its_own_list(db, read_only):
    with Simulation(db, read_only=read_only) as sim, ThreadPoolExecutor(4) as pool:
        alone = {user: sim.recommend(user, "hotel").items for user in USERS}
        answers = list(pool.map(lambda user: sim.recommend(user, "hotel"), USERS * 40))
        assert [(a.user, a.items) for a in answers] == [(u, alone[u]) for u in USERS * 40]


def test_threads_that_do_everything_at_once_leave_a_run_that_replays(db):
    def work(user):
        for turn in range(8):
            sim.rate(user, "hotel", f"{user}{turn}", 3)
            assert f"{user}{turn}" not in [pick.item for pick in sim.recommend(user, "hotel", 99)]
            assert sim.answer(sim.ask(user, "shopping")).user == user
            assert sim.explain(user, "hotel", "h1").user == user
            sim.advance(hours=1)
            sim.estimate(user, "hotel", "h1", "tdr")
            load(sim)
            sim.fork().close()

    with Simulation(db) as sim, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, USERS))
        assert len(sim.ratings()) == 95 + 32
        messages = len(sim.messages())
    with Debugger(db) as debugger:
        for _ in range(messages):
            debugger.step()
        assert debugger.message is None


def test_one_threads_batch_or_pause_does_not_hold_back_anothers_rating(db):
    with Simulation(db) as sim, ThreadPoolExecutor(1) as pool, sim.batch(), sim.paused():
        sim.ratings()
        pool.submit(sim.rate, "ana", "hotel", "new", 2).result()
        assert sim.world.domain("hotel").rating("ana", "new") == 2
        assert len(load(db).ratings) == 96


def test_a_scheduled_action_may_wait_for_another_thread():
    def in_another_thread():
        thread = threading.Thread(target=sim.rate, args=("ana", "hotel", "new", 2), daemon=True)
        thread.start()
        thread.join(10)

    with example() as sim:
        sim.after(1, in_another_thread)
        sim.advance(hours=2)
        assert sim.history()["time"].iloc[-1].hour == 10
