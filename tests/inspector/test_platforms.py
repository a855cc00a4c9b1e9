"""File names that are not UTF-8, and the ways of Windows as far as mocks can show them."""

import errno
import io
import os
import shutil
import subprocess
import sys
from unittest.mock import MagicMock

import orjson
import pytest
from helpers import ROOT, process
from tourtrust.cli import log, main, output
from tourtrust.common.errors import InputError
from tourtrust.inspector.text import split_words
from tourtrust.inspector.web import overview
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository

LATIN = "caf\udce9"
any_bytes = pytest.mark.skipif(sys.platform != "linux", reason="File names here are Unicode.")


@any_bytes
def test_an_error_names_a_file_whose_name_is_not_utf8():
    result = process("log", "--db", f"{LATIN}.db")
    assert (result.returncode, result.stderr) == (2, "Error: There is no database caf\\xe9.db.\n")


@any_bytes
def test_such_a_run_is_remembered_hinted_at_and_shown():
    db = f"{LATIN}.db"
    result = process("run", "classroom", "--db", db, env=os.environ | {"TOURTRUST_DB": db})
    assert result.returncode == 0 and r"inspect --db $'caf\xe9.db'" in result.stderr
    result = process("debug", input="")
    assert "latest run, caf\\xe9.db" in result.stderr and "ana joins" in result.stdout
    with Repository.read(db) as record:
        assert b"caf" in orjson.dumps(overview.run(Log(record)))


@any_bytes
@pytest.mark.parametrize("word", [LATIN, "it's\n\\é\x1b", "a b"])
def test_a_printed_command_gives_a_shell_its_words_back(word):
    quoted = output.command(word).split(" ", 1)[1]
    echoed = subprocess.run(["bash", "-c", f"printf %s {quoted}"], capture_output=True)
    assert echoed.stdout == os.fsencode(word)


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name if str(name).endswith(".exe") else None)
    monkeypatch.setattr(sys, "platform", "win32")


def test_a_command_is_quoted_for_windows(windows):
    assert output.command(r"runs\a.db", "my run.db") == r'tourtrust runs\a.db "my run.db"'


def test_a_windows_path_keeps_its_backslashes(windows, monkeypatch):
    assert split_words(r'C:\runs\a.db "D:\my runs\b.db"') == [r"C:\runs\a.db", r"D:\my runs\b.db"]
    less = r"C:\Program Files\less.exe"
    for pager, words in ((less, [less]), (f'"{less}" -R', [less, "-R"])):
        monkeypatch.setenv("PAGER", pager)
        assert log._pager() == words


def test_a_quote_that_is_left_open_is_a_mistake():
    with pytest.raises(InputError, match="No closing quotation"):
        split_words("less '")


class Closed(io.StringIO):
    def write(self, text):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_a_closed_pipe_on_windows_ends_a_command_quietly(windows, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdout", Closed())
    monkeypatch.setattr("tourtrust.cli.app", lambda **_: print("a line"))
    with pytest.raises(SystemExit) as stop:
        main([])
    assert (stop.value.code, capsys.readouterr().err) == (1, "")
    assert not output.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.csv"))


def test_leaving_the_pager_on_windows_is_no_error(windows, monkeypatch):
    pager = MagicMock(stdin=Closed())
    monkeypatch.setenv("PAGER", "less.exe")
    monkeypatch.setattr(sys, "stdout", MagicMock())
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pager)
    log._page(["a line\n"])
    pager.wait.assert_called_once()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="This is no checkout.")
def test_git_leaves_the_bytes_of_test_inputs_and_pictures_alone():
    files = ["tests/cases/worked-example/ratings.csv", "docs/inspector.png"]
    said = subprocess.check_output(["git", "check-attr", "text", *files], cwd=ROOT, text=True)
    assert said.splitlines() == [f"{file}: text: unset" for file in files]
