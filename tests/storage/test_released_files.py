"""A file from each released schema opens whole. All hold the simulated worked example."""

import gzip
import json
from pathlib import Path

import pytest
from helpers import ROOT, ok
from tourtrust.scenarios import Simulation
from tourtrust.storage import schema

FILES = sorted((ROOT / "tests/cases/databases").glob("*.db.gz"))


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
