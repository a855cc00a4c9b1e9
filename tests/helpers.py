import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pandas as pd
from tourtrust.cli import main
from tourtrust.scenarios import Simulation

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "tests/cases/worked-example"
PAPER = ["cf", "cdcars", "tcdcars", "tdcdcars"]
KEY = ["user", "domain", "item"]


def case(name):
    return pd.read_csv(EXAMPLE / f"{name}.csv")


def example(db=None, **settings):
    sim = Simulation(db, settings={"method": "tdcdcars"} | settings)
    sim.import_ratings(EXAMPLE / "ratings.csv")
    sim.join("newcomer")
    return sim


def table(text, domain="d"):
    """Ratings from 'a x 5, b y 3'."""
    rows = [row.split() for row in text.split(",")]
    return pd.DataFrame(rows, columns=["user", "item", "rating"]).assign(domain=domain)


def world(text, **settings):
    sim = Simulation(settings={"method": "tdcdcars"} | settings)
    sim.import_ratings(table(text))
    return sim


def log_of(sim):
    columns = ["seq", "time", "conversation", "sender", "receiver", "status", "cause", "hash"]
    return sim.messages()[columns].astype(str).to_numpy().tolist()


def cli(*arguments, stdin=""):
    """Run a command in this process."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", io.StringIO(stdin)):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())


def ok(*arguments, stdin=""):
    result = cli(*arguments, stdin=stdin)
    assert result.status == 0, result.err
    return result.out


def refused(*arguments):
    result = cli(*arguments)
    assert (result.status, result.out) == (2, ""), result
    assert "Traceback" not in result.err
    return result.err


COMMAND = [sys.executable, "-c", "from tourtrust.cli import main; main()"]


def process(*arguments, **options):
    """Run a command in a process of its own."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def csv(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, dtype={"user": str, "item": str})
