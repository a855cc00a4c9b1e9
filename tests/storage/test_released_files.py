"""A file from each released schema opens whole. All hold the simulated worked example."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, ok, table
from tourtrust.common.errors import InputError
from tourtrust.inspector import Debugger
from tourtrust.scenarios import Simulation
from tourtrust.storage import schema

FILES = sorted((ROOT / "tests/cases/databases").glob("*.db.gz"))
RELEASES = ["0.1.0", "0.2.0"]


def test_there_is_a_file_of_the_present_schema():
    assert f"{schema.REVISION}.db.gz" in {file.name for file in FILES}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_released_file_opens_whole(file):
    Path("old.db").write_bytes(gzip.decompress(file.read_bytes()))
    expected = json.loads(file.with_name(file.name.replace(".db.gz", ".json")).read_text())
    assert ok("export", "--db", "old.db") == expected["export"]
    with Simulation("old.db") as sim:
        assert sim.messages()["hash"].tolist()[: len(expected["hashes"])] == expected["hashes"]
        assert len(sim.history()) == expected["history"]
        assert sim.items("hotel").query("item == 'h1'")["hours"].item() == "18:00-02:00"
        assert (sim.settings.web_size, "eli" in sim.users) == (5, False)
        assert len(sim.answer(expected["unfinished"])) > 0
        assert len(sim.trust_edges("hotel")) == expected["edges"]
        for conversation, items in expected["lists"].items():
            saved = sim.saved(int(conversation))
            assert [[pick.item, pick.prediction] for pick in saved] == items
            why = sim.explain("ana", "hotel", saved[0].item, conversation=saved.conversation)
            assert why.to_frame()["contribution"].sum() == pytest.approx(saved[0].prediction)
            again = sim.recommend("ana", "hotel", method=saved.method)
            assert again.context.budget == 900
            if saved.method == "tdcdcars":  # exact for good, while adaptive may improve
                assert {p.item: p.prediction for p in again} == pytest.approx(dict(items))
        sim.rate("ana", "hotel", "h2", 3)
        sim.advance(days=2)
        assert sim.messages(failures=True).empty


def unpacked(name, release="0.1.0"):
    folder = ROOT / "tests/cases/databases" / release
    for file in folder.glob(f"{name}.db*.gz"):
        Path(file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    return f"{name}.db", json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))


@pytest.mark.parametrize("read_only", [True, False])
@pytest.mark.parametrize("name", ["board", "crashed", "midway"])
@pytest.mark.parametrize("release", RELEASES)
def test_a_released_world_keeps_its_history_log_lists_and_model(release, name, read_only):
    db, expected = unpacked(name, release)
    with Simulation(db, settings={"clock": "simulated"}, read_only=read_only) as sim:
        assert sim.history().to_csv(index=False) == expected["history"]
        assert sim.messages()["hash"].tolist()[: len(expected["hashes"])] == expected["hashes"]
        lists = sim.saved_lists()[["conversation", "user", "domain", "item", "prediction"]]
        assert lists.to_numpy().tolist() == expected["lists"]
        for conversation, user, domain, item, prediction in expected["lists"][::5]:
            why = sim.explain(user, domain, item, conversation=conversation)
            assert why.to_frame()["contribution"].sum() == pytest.approx(prediction)
        for method, rows in expected["predictions"].items():
            found = [sim.estimate(*row[:3], method, row[3])[0] for row in rows]
            then = [row[4] for row in rows]
            if method == "tdcdcars":
                assert found == pytest.approx(then, abs=1e-9)
            elif name == "board":  # the stored model, with today's weights for the raters
                assert found == pytest.approx(then, abs=0.02)
            else:  # its last fit came after its last snapshot, so today's code has made it again
                assert np.corrcoef(found, then)[0, 1] > 0.95
        assert sim.agent("correlation@hotel").models["adaptive"].factors > 0
        if not read_only:
            sim.rate("u3", "sight", "p5", 1)
            sim.advance(days=2)
            for aim in ("best", "spread", "likely"):
                assert len(sim.recommend("u3", "sight", aim=aim)) == 10
            assert sim.messages(failures=True).empty


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_world_replays_the_papers_methods_message_by_message(release):
    db, expected = unpacked("paper", release)
    with Debugger(db) as debugger:
        for _ in expected["hashes"]:
            debugger.step()
        assert debugger.seq == len(expected["hashes"]) + 1


@pytest.mark.parametrize("name", ["board", "crashed", "midway"])
def test_a_replay_of_0_1_0_says_where_adaptive_differs_and_can_go_on(name):
    db, expected = unpacked(name)
    with Debugger(db) as debugger:
        with pytest.raises(InputError, match="An earlier release recorded it"):
            for _ in expected["hashes"]:
                debugger.step()
        debugger.follow_code()
        while debugger.message:
            debugger.step()
        assert debugger.sim.is_present("ana")


def test_a_world_that_0_1_0_kept_by_commands_is_real_and_still_forgets():
    board, crashed = unpacked("board")[0], unpacked("crashed")[0]
    with Simulation(board) as sim, Simulation(crashed) as other:
        assert (sim.settings.clock, other.settings.clock) == ("real", "simulated")
        assert sim.import_ratings(table("u9 p0 5, u8 p0 5", "hotel")).ratings == 1
