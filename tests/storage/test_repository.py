import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from helpers import EXAMPLE, KEY, case, table
from sqlalchemy import create_engine
from tourtrust.scenarios import InputError, Simulation
from tourtrust.storage import schema
from tourtrust.storage.database import migrate
from tourtrust.storage.repository import Repository


def test_the_migrations_build_the_schema_that_new_files_get():
    with create_engine("sqlite://").begin() as connection:
        migrate(connection)
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_reopening_gives_the_same_answers_and_recomputes_nothing(db, monkeypatch):
    with Simulation(db) as sim:
        sim.join("ana", budget=7)
        sim.rate("ben", "hotel", "h1", 1)  # leaves the webs out of date, as they must stay
        before = sim.predict(case("predictions")[KEY]), sim.trust_edges("hotel"), sim.now
    monkeypatch.setattr("tourtrust.methods.pipeline._graphs", None)
    monkeypatch.setattr(Repository, "with_rows", None)
    with Simulation(db) as sim:
        assert sim.predict(case("predictions")[KEY]).equals(before[0])
        assert sim.trust_edges("hotel").equals(before[1])
        assert sim.now == before[2]
        assert sim.recommend("ana", "hotel").context.budget == 7


def test_an_acknowledged_rating_is_visible_to_another_connection_at_once(db):
    with Simulation(db) as sim:
        sim.rate("ana", "hotel", "h1", 2)
        with Simulation(db, read_only=True) as reader:
            assert reader.world.domain("hotel").rating("ana", "h1") == 2
            sim.rate("ana", "hotel", "h2", 5)
            assert "h2" not in {pick.item for pick in reader.recommend("ana", "hotel")}
            with pytest.raises(InputError, match="read-only"):
                reader.rate("ana", "hotel", "h1", 3)


def test_an_import_that_is_cut_short_changes_nothing(db, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Simulation(db) as sim:
        before = sim.ratings(), sim.users, sim.domains
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("tourtrust.storage.repository.save_snapshot", interrupt)
            sim.import_ratings(table("x y 1, ana y 2", "spa"))
        assert sim.ratings().equals(before[0])
        assert (sim.users, sim.domains) == before[1:]
        assert sim.import_ratings(table("x y 1, ana y 2", "spa")).ratings == 2


def test_a_saved_list_reads_back_and_is_current_only_until_something_changes(db):
    with Simulation(db) as sim:
        answer = sim.recommend("ana", "hotel", near=(1, 2))
    with Simulation(db) as sim:
        assert sim.saved(answer.conversation) == answer
        sim.advance(hours=5)
        assert sim.saved_lists("ana")["current"].all()
        sim.rate("ben", "shopping", "s1", 1)
        assert not sim.saved_lists("ana")["current"].any()
        sim.recommend("ana", "hotel", 1)
        assert sim.saved_lists("ana")["current"].iloc[-1]
        sim.advance(hours=1)
        assert not sim.saved_lists("ana")["current"].any()


def test_another_seed_or_scale_is_refused_for_an_existing_world(db):
    with pytest.raises(InputError, match="seed 0, not 3"):
        Simulation(db, seed=3)
    with Simulation(db) as sim, pytest.raises(InputError, match="on the scale 1 to 5"):
        sim.import_ratings(EXAMPLE / "ratings.csv", scale=(0, 10))


def test_a_second_catalogue_keeps_the_facts_that_it_does_not_mention():
    sim = Simulation()
    sim.add_item("d", "x", name="X", cost=5, tags=["b", "a"])
    sim.import_items(pd.DataFrame({"item": ["x", "y"], "hours": ["24/7", ""]}), domain="d")
    assert sim.items("d")[["name", "cost", "hours", "tags"]].iloc[0].tolist() == [
        "X",
        5,
        "24/7",
        "a;b",
    ]


def test_a_world_without_a_log_keeps_its_lists_and_recovers(monkeypatch):
    with monkeypatch.context() as patch, Simulation("a.db", log=False) as sim:
        patch.setattr("tourtrust.storage.repository.save_snapshot", lambda *_: None)
        sim.import_ratings(EXAMPLE / "ratings.csv")
        answer = sim.recommend("ana", "hotel")
    with Simulation("a.db") as sim:
        assert sim.recommend("ana", "hotel").items == sim.saved(answer.conversation).items
        assert sim.messages().empty
