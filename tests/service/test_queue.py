"""No request is acknowledged unless its rows are on disk."""

import asyncio
from functools import partial

import pytest
from helpers import example
from tourtrust.common.errors import InputError
from tourtrust.service.queue import Queue
from tourtrust.storage import repository


def outcomes(sim, *jobs):
    async def together():
        queue = Queue(sim)
        done = await asyncio.gather(*map(queue.do, jobs), return_exceptions=True)
        return [getattr(one, "status_code", one) for one in done], queue.trouble

    return asyncio.run(together())


@pytest.mark.parametrize("commits_midway", [False, True])
def test_a_full_disk_refuses_the_whole_group(monkeypatch, commits_midway):
    def full(*arguments):
        monkeypatch.undo()
        raise InputError("The disk is full.")

    with example() as sim:
        before, rate = len(sim.history()), partial(sim.rate, "ana", "hotel")
        monkeypatch.setattr(repository, "insert_cells", full)
        jobs = [partial(rate, "new", 1), sim.run.commit if commits_midway else list]
        statuses, trouble = outcomes(sim, *jobs)
        assert statuses[0] == 503 and "full" in trouble
        assert len(sim.history()) == before and "new" not in sim.world.domain("hotel").items
        assert outcomes(sim, partial(rate, "new", 1)) == ([None], "")


def test_one_bad_request_leaves_the_others_alone(sim):
    jobs = [partial(sim.rate, "ana", "hotel", "new", stars) for stars in (1, 99, 2)]
    (first, bad, last), trouble = outcomes(sim, *jobs)
    assert (first, type(bad), last, trouble) == (None, InputError, None, "")
    assert sim.history()["rating"].tolist()[-2:] == [1, 2]
