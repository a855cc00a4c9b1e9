"""Compressed entries come back as they went in, however the commits fell."""

import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from helpers import example, ok, refused
from hypothesis import given, settings
from hypothesis import strategies as st
from tourtrust.agents.sniffer import log_row
from tourtrust.scenarios import InputError, Simulation
from tourtrust.storage import blocks
from tourtrust.storage.database import Database
from tourtrust.storage.log import Log

NUMBERS = st.integers(1, 4 * blocks.STRETCH)
ENTRIES = st.dictionaries(NUMBERS, st.tuples(st.binary(), st.binary()), min_size=1, max_size=40)


@settings(max_examples=30, derandomize=True)
@given(ENTRIES, st.sets(st.integers(0, 40)), NUMBERS)
def test_entries_outlast_joining_and_the_dropping_of_earlier_ones(entries, commits, cut):
    with closing(Database(None)) as database:
        texts, seqs = database.messages.texts, sorted(entries)
        for start, end in pairwise(sorted({0, 40, *commits})):
            if part := seqs[start:end]:
                texts.add(part, *zip(*(entries[seq] for seq in part), strict=True))
        assert {seq: texts.entry(seq) for seq in entries} == entries
        for stretch in range(seqs[-1] // blocks.STRETCH):
            assert len(texts.of_stretch(stretch)) <= 1
        texts.drop_upto(cut)
        assert blocks.entries_of(list(texts)) == {n: e for n, e in entries.items() if n > cut}
        with pytest.raises(InputError, match=f"message {cut} is missing"):
            texts.entry(cut)


def test_the_log_gives_back_what_was_sent_and_other_tools_see_its_envelopes(db, monkeypatch):
    monkeypatch.setattr(blocks, "STRETCH", 32)
    with Simulation(db) as sim:
        platform, sent = sim.system.platform, []
        record = platform.sniffer
        platform.sniffer = lambda one: (record(one), sent.append(log_row(one, sim.world.users)))
        for user in ("ana", "ben", "chen"):
            sim.rate(user, "hotel", "h1", 2)
            answer = sim.recommend(user, "hotel")
        sim.suspend("trust@hotel")
        sim.recommend("ana", "hotel")
        sim.run.commit()
        assert list(Log(sim.run.repository).rows(from_seq=sent[0].seq)) == sent
    with closing(sqlite3.connect(db)) as file:
        envelopes = file.execute("SELECT * FROM messages WHERE seq >= ?", (sent[0].seq,))
        assert envelopes.fetchall() == [row[:-3] for row in sent]
        listed = "SELECT value FROM recommendations, json_each(item_ids) WHERE conversation = ?"
        items = [item for (item,) in file.execute(listed, (answer.conversation,))]
        assert items == [pick.item for pick in answer] != []


@pytest.mark.parametrize("view", [[], ["--view", "conversations"], ["--text", "ana"]])
def test_a_changed_byte_in_the_log_is_noticed_and_ratings_are_still_taken(view, monkeypatch):
    example("w.db").close()
    with closing(sqlite3.connect("w.db")) as file, file:
        for first, data in file.execute("SELECT * FROM message_blocks").fetchall():
            changed = data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]
            file.execute("UPDATE message_blocks SET data = ? WHERE first = ?", (changed, first))
    assert "fails its checksum" in refused("log", "--db", "w.db", *view)
    monkeypatch.setattr(blocks, "STRETCH", 64)
    with Simulation("w.db") as sim:
        for turn in range(70):
            sim.rate("ana", "hotel", f"new{turn}", 3)
    assert "ana,hotel,new69,3" in ok("export", "--db", "w.db")
