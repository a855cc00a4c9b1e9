import gc

import pytest
from helpers import example
from hypothesis import HealthCheck, settings
from tourtrust.methods.registry import METHODS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or the collector would go over all the libraries' objects again and again


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOURTRUST_DB", raising=False)
    monkeypatch.delenv("TOURTRUST_TOKEN", raising=False)
    stock = dict(METHODS)
    yield
    METHODS.clear()
    METHODS.update(stock)


@pytest.fixture
def sim():
    with example() as sim:
        yield sim


@pytest.fixture
def db():
    example("example.db").close()
    return "example.db"
