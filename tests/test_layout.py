import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT

FLOORS = {
    "cli": 8, "inspector": 7, "evaluation": 7, "scenarios": 6, "simulation": 5, "agents": 4,
    "methods": 3, "storage": 3, "domains": 2, "common": 1,
}  # fmt: skip
SOURCES = [path for folder in FLOORS for path in (ROOT / folder).rglob("*.py")]


def imported(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = ("tourtrust", *package[: len(package) - node.level + 1]) if node.level else ()
            yield (*base, *(node.module or "").split("."))
        elif isinstance(node, ast.Import):
            yield from (tuple(name.name.split(".")) for name in node.names)


def test_imports_only_go_down():
    for path in SOURCES:
        own = path.relative_to(ROOT).parts[0]
        for module in imported(path):
            if module[0] == "tourtrust" and module[1] != own:
                assert FLOORS[module[1]] < FLOORS[own], f"{path} imports {module}"
            assert module[0] != "pickle", path
            if own in ("methods", "domains"):
                assert module[0] not in ("mesa", "sqlalchemy", "sqlite3"), path


def test_every_package_has_a_floor():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} <= set(FLOORS)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source") / "copy"
    junk = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "runs")
    shutil.copytree(ROOT, copy, ignore=junk)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", copy]
    subprocess.run(build, check=True, capture_output=True)
    return next(copy.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_under_one_name(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    files = (path for folder in FLOORS for path in (ROOT / folder).rglob("*") if path.is_file())
    wanted = {f"tourtrust/{p.relative_to(ROOT).as_posix()}" for p in files if p.suffix != ".pyc"}
    assert packed == wanted


def test_the_wheel_works_beside_a_users_own_agents_file(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    (tmp_path / "agents.py").write_text("raise SystemExit('shadowed')")
    code = "import tourtrust.cli as c; print(c.__file__); c.main(['run', '--list'])"
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    out = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert out.stdout.startswith(str(tmp_path / "site")), out.stderr
    assert "classroom" in out.stdout
