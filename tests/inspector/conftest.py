import pytest
from browsing import browser, page  # noqa: F401
from tourtrust.methods.registry import METHODS
from tourtrust.scenarios import run_scenario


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
