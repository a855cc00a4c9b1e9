import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, EXAMPLE, KEY, ROOT, case, cli, csv, ok, refused


def test_from_import_to_recommendation():
    assert "Imported 95 ratings by 14 users" in ok(
        "import", EXAMPLE / "ratings.csv", "--db", "w.db"
    )
    ok("join", "asha", "--db", "w.db", "--budget", 100)
    ok("rate", "asha", "restaurant", "r1", 5, "--db", "w.db")
    assert "gained (" in ok("refresh", "--db", "w.db")
    assert "Nothing has changed" in ok("refresh", "--db", "w.db")
    answer = json.loads(
        ok("recommend", "asha", "--domain", "restaurant", "-n", 3, "--json", "--db", "w.db")
    )
    assert len(answer["items"]) == 3 and answer["context"] == {"budget": 100}
    lines = ok(
        "log", "--conversation", answer["conversation"], "--json", "--db", "w.db"
    ).splitlines()
    assert [item["item"] for item in json.loads(lines[-1])["content"]["answer"]["items"]] == [
        item["item"] for item in answer["items"]
    ]
    assert "cost unknown" in ok("recommend", "asha", "--domain", "hotel", "--db", "w.db")
    assert len(csv(ok("saved", "asha", "--domain", "restaurant", "--db", "w.db"))) == 3
    assert sorted(path.name for path in Path().iterdir()) == ["w.db"]


def test_bulk_commands_keep_the_order_and_leave_the_file_alone(db):
    expected = (
        case("predictions-small-limits").query("method == 'tcdcars'").sample(frac=1, random_state=0)
    )
    expected[KEY].to_csv("pairs.csv", index=False)
    before = Path(db).read_bytes()
    small = "--set", "neighbours=3", "--set", "web_size=2"
    found = csv(ok("predict", "pairs.csv", "--method", "tcdcars", "--db", db, *small))
    assert (
        found[[*KEY, "covered"]].to_numpy().tolist()
        == expected[[*KEY, "covered"]].to_numpy().tolist()
    )
    assert np.allclose(found["prediction"], expected["prediction"], atol=1e-7)
    Path("for.csv").write_text("user,domain\nben,restaurant\nana,restaurant\n")
    lists = csv(ok("recommend", "--for", "for.csv", "-n", 2, "--db", db))
    assert list(lists) == ["user", "domain", "rank", "item", "prediction"]
    assert lists["user"].tolist() == ["ben", "ben", "ana", "ana"]
    assert Path(db).read_bytes() == before


def test_a_setting_for_one_recommendation_does_not_stay(db):
    ask = "recommend", "ana", "--domain", "restaurant", "--db", db
    usual = ok(*ask)
    assert ok(*ask, "--set", "neighbours=1") != usual == ok(*ask)
    ok("refresh", "--db", db, "--set", "neighbours=1")
    assert ok(*ask) != usual


def test_export_reads_back_to_the_same_ratings(db):
    ok("join", "=cmd()", "--db", db)
    ok("rate", "=cmd()", "hotel", '\'@x, "y"', "excellent", "--tag", "weather=rain", "--db", db)
    Path("out.csv").write_text(exported := ok("export", "--db", db))
    assert "\n'=cmd(),hotel,\"''@x" in exported
    ok("import", "out.csv", "--db", "copy.db", "--set", "timezone=Asia/Kolkata")
    assert ok("export", "--db", "copy.db") == exported


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("recommend ana --domain hotel --db typo.db", "no database typo.db"),
        ("rate ana hotel h1 3 --db typo.db", "no database typo.db"),
        ("export --db typo.db", "no database typo.db"),
        ("import nothing.csv --db typo.db", "Cannot read nothing.csv"),
        ("log", "no run in this folder"),
        ("rate ana hotel h1 6 --db example.db", "outside the scale"),
        ("recommend ana --db example.db", "--domain: restaurant, hotel, shopping"),
        ("refresh --db example.db --set depth=99", "depth cannot be '99'"),
        ("refresh --db example.db --set depth", "NAME=VALUE"),
        ("run dmeo", "Did you mean 'demo'"),
        ("log --db example.db --user anna", "Did you mean 'ana'"),
        ("saved --db example.db --domain hotle", "Did you mean 'hotel'"),
        ("export --db example.db --graph nowhere/a.csv", "nowhere"),
        ("export --db example.db --graph a.png", ".csv or .graphml"),
        ("new .", "already exists"),
        ("refresh --db example.db --set depth=1 --set depth=2", "names depth twice"),
        ("recommend ana --domain hotel --db example.db --sheet a", "--sheet describes the file"),
        ("explain ana hotel --other ben --db example.db --budget 5", "--budget is for an item"),
        ("debug example.db --seed 3", "--seed is for a scenario"),
        ("debug example.db --user ana", "both --user and --domain"),
        ("log --db example.db --first 1 --last 1", "either --first or --last"),
        ("log --db example.db --view totals -f", "--follow does not go with --view totals"),
        ("evaluate --db example.db --scale 0 1", "on the scale 1 to 5"),
    ],
)
def test_a_mistake_is_one_message_and_creates_nothing(db, arguments, cause):
    assert cause in refused(*arguments.split())
    assert [path.name for path in Path().iterdir()] == [db]


def test_a_refused_command_changes_no_setting(db):
    before = ok("settings", "--db", db)
    refused("rate", "ana", "hotel", "h1", 9, "--db", db, "--set", "neighbours=3")
    Path("case.csv").write_text("user,domain,item,rating\nana,main container,h1,3\n")
    refused("import", "case.csv", "--db", db, "--set", "neighbours=3")
    assert ok("settings", "--db", db) == before
    ok("rate", "ana", "hotel", "h1", 3, "--db", db, "--set", "neighbours=3")
    assert ok("settings", "--db", db) != before


def test_a_new_world_is_announced_and_takes_a_negative_rating(monkeypatch):
    monkeypatch.setenv("TOURTRUST_DB", "w.db")
    assert "new world" in cli("join", "ana", "--set", "scale=-10,10", "--budget", 9).err
    assert cli("join", "ana", "--clear").out == "ana is here.\n"
    ok("rate", "ana", "joke", "j1", -2.5)
    assert "in place of -2.5" in ok("rate", " ana", "joke", "j1 ", -1)
    assert "-10" in ok("settings")


def test_a_run_overwrites_no_world_and_no_results(db, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("idle.py").write_text("def scenario(sim): ...")
    assert "already exists" in refused("run", "idle.py", f"--db=~/{db}")
    Path("a-results").mkdir()
    Path("a-results/series.csv").write_text("mine")
    assert "a-results-2" in cli("run", "idle.py", "--db", "a.db").err
    assert Path("a-results/series.csv").read_text() == "mine"


def test_unknown_users_of_a_bulk_command_are_mentioned(db):
    Path("pairs.csv").write_text("user,domain,item\nana,hotel,h1\nanna,hotel,h1\n")
    for command in (["predict"], ["recommend", "--for"]):
        assert "1 unknown user, such as 'anna'" in cli(*command, "pairs.csv", "--db", db).err


def test_a_closed_pipe_ends_a_command_in_silence(db):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = {**os.environ, "PYTHONUNBUFFERED": ""}
    with os.fdopen(writer) as pipe:
        command = [*COMMAND, "log", "--db", db, "--last", "1"]
        out = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, env=buffered)
    assert (out.returncode, out.stderr) == (1, b"")


def test_names_cannot_act_on_the_terminal(db):
    name = "\x1b[2J[bold]eve"
    outputs = [ok("join", name, "--db", db), ok("recommend", name, "--domain", "hotel", "--db", db)]
    for out in [*outputs, ok("log", "--db", db)]:
        assert "\x1b" not in out and "\\x1b[2J[bold]eve" in out


def test_help_and_log_load_neither_numba_nor_mesa(db):
    for arguments in (["--help"], ["log", "--db", db]):
        code = f"""
import sys, atexit
atexit.register(lambda: print({{"numba", "mesa", "pandas"}} & set(sys.modules)))
from tourtrust.cli import main
main({arguments})"""
        out = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
        assert out.stdout.endswith("set()\n"), out.stderr


def test_run_sim_with_no_arguments_runs_the_demo():
    out = subprocess.run(
        [sys.executable, ROOT / "run_sim.py"], capture_output=True, encoding="utf-8"
    )
    assert "Hotel for asha" in out.stdout and "Try next" in out.stderr
    assert "asha joins" in ok("log", "--user", "asha")
