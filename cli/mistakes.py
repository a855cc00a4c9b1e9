"""Tell a user's mistake from a fault of ours, and put it in words."""

import sysconfig
import traceback
from pathlib import Path

from ..common.errors import InputError, NoAnswer

_SCRIPTS: set[Path] = set()


def trace_into(script: str | Path) -> None:
    """Have errors show the lines of this script, and of the modules beside it."""
    path = Path(script).expanduser()
    if path.is_file():
        _SCRIPTS.add(path.resolve())


def _is_theirs(file: str | None) -> bool:
    path = Path(file or "")
    ours = [marker.parent for marker in Path(__file__).parents[1].glob("*/__init__.py")]
    installed = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    beside = any(path.is_relative_to(script.parent) for script in _SCRIPTS)
    return path in _SCRIPTS or (beside and not any(map(path.is_relative_to, ours + installed)))


def explained(error: Exception) -> str | None:
    """The cause, after the lines of the user's own code that led to it. None if it is our fault."""
    # Without the columns, which a traceback from a worker has wrong.
    stack = traceback.extract_tb(error.__traceback__)
    frames = [(f.filename, f.lineno or 0, f.name, f.line) for f in stack if _is_theirs(f.filename)]
    in_script = frames or (isinstance(error, SyntaxError) and _is_theirs(error.filename))
    notes = getattr(error, "__notes__", [])
    # `sim.expect` raises a subclass of AssertionError, and `assert` the class itself.
    expected = isinstance(error, AssertionError) and type(error) is not AssertionError
    if expected or isinstance(error, InputError | NoAnswer):
        cause = [str(error), *notes]
    elif isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        cause = [f"{where}{error.strerror or error}.", *notes]
    elif in_script:
        cause = traceback.format_exception_only(error)
    else:
        return None
    lead = ["in your script", *traceback.format_list(frames)] if in_script else []
    return "\n".join(part.rstrip() for part in [*lead, *cause])
