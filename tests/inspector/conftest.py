import pytest
from browsing import browser, page  # noqa: F401
from serving import make_town, serving
from tourtrust.methods.registry import METHODS
from tourtrust.scenarios import run_scenario


@pytest.fixture(scope="session")
def town_server(tmp_path_factory):
    """One server for all tests that only look at the town. None of them may change its file."""
    db = make_town(tmp_path_factory.mktemp("town"))
    before = db.read_bytes()
    with serving(db) as server:
        yield server
    assert db.read_bytes() == before


@pytest.fixture
def classroom():
    def quietly(sim):
        sim.narrator = lambda thing: None

    with run_scenario("classroom", "class.db", settings={"method": "tdcdcars"}, prepare=quietly):
        return "class.db"


@pytest.fixture
def change_code():
    """Call it, and from then on tdcdcars finds everyone half as similar."""
    stock = METHODS["tdcdcars"]
    changed = stock.variant(stock.name, similarity=lambda *given: stock.similarity(*given) / 2)
    return lambda: METHODS.update(tdcdcars=changed)
