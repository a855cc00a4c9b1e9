"""`--text` finds whatever a line of the log shows."""

import pytest
from helpers import example
from tourtrust.inspector.log.sequence import sentence
from tourtrust.inspector.log.views import topic
from tourtrust.scenarios import Simulation
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository
from tourtrust.storage.search import folded

PEOPLE = ["Ольга", "Asha", "Straße", "ΟΔΥΣΣΕΎΣ", "İpek", "Zoë", "100%"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Three stretches, with the rare words in the middle one."""
    file = tmp_path_factory.mktemp("search") / "w.db"
    with example(file) as sim, sim.batch():
        for _ in range(65):
            sim.recommend("ana", "shopping")
        sim.suspend("trust@hotel")
        for user in PEOPLE:
            sim.recommend(user, "hotel", anonymous=True)
        sim.resume("trust@hotel")
        for _ in range(65):
            sim.recommend("ana", "shopping")
    with Repository.read(file) as record:
        assert record.last_message() > 2048
        yield Log(record)


@pytest.fixture(scope="module")
def shown(log):
    """Each message's line, worked out from what the views print."""

    def line(row):
        about = topic(row) if row.kind != "Tick" else f"{topic(row)} {row.summary}"
        parts = row.performative, row.sender, row.receiver, row.user or "", about, sentence(row)
        return " ".join([*parts, row.content]).casefold()

    return {row.seq: line(row) for row in log.rows()}


def found(log, **filters):
    return {row.seq for row in log.rows(log.where(**filters))}


@pytest.mark.parametrize(
    ("text", "user"),
    [
        ("ольга", "Ольга"), ("HOTEL asha", "Asha"), ("strasse", "Straße"), ("ipek", "İpek"),
        ("οδυσσεύς", "ΟΔΥΣΣΕΎΣ"), ("ZOE\u0308", "Zoë"), ("0%", "100%"),
    ],
)  # fmt: skip
def test_a_name_in_any_case_and_script_finds_all_of_their_messages(log, text, user):
    assert found(log, text=text) == found(log, user=user) != set()


@pytest.mark.parametrize(
    "text",
    ["suspended", "suspended ольга", "user:asha", "periodic refresh", "hotel", "inform ana",
     '"covered":true', "[shopping] recommend"],
)  # fmt: skip
def test_words_are_found_wherever_a_line_shows_them(log, shown, text):
    expected = {seq for seq, line in shown.items() if all(word in line for word in text.split())}
    assert found(log, text=text) == expected != set()
    assert found(log, not_text=text) == shown.keys() - expected


@pytest.mark.parametrize("text", ["nowhere", "asha ольга", "a_a", "delivered"])
def test_other_words_find_nothing(log, text):
    assert found(log, text=text) == set()
    assert list(log.conversation_rows(log.where(text=text), last=5)) == []


def test_folding_is_pythons_own_for_every_letter():
    letters = (chr(code) for code in range(0x1F000))
    text = " ".join(one for one in letters if one != one.casefold() and one != "İ") + " … 語"
    assert folded(text.encode()) == text.casefold().encode()


def test_a_reader_who_follows_finds_new_messages(db):
    with Simulation(db) as sim, Repository.read(db) as record:
        log = Log(record)
        where = log.where(text="ОЛЬГА")
        assert list(log.rows(where)) == []
        sim.join("Ольга")
        record.database.look_again()
        assert [row.kind for row in log.rows(where)] == ["Register"]
