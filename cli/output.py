"""Data goes to stdout; progress, notices and errors go to stderr."""

import io
import json
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

SCRIPTS: set[Path] = set()
"""The folders of the scripts that the user named."""


def notice(text: object) -> None:
    from ..inspector.text import lines

    print(lines(text), file=sys.stderr)


def complain(text: object, label: str = "Error") -> None:
    notice(f"{label}: {text}")


def script_error(error: BaseException, text: str | None) -> str | None:
    """An error with the lines of the user's own code that led to it; None if there are none."""
    ours = Path(__file__).parents[1]
    packages = [path.parent for path in ours.glob("*/__init__.py")] + [
        Path(sys.prefix),
        ours / "run_sim.py",
    ]

    def theirs(file: str) -> bool:
        path = Path(file)
        return any(map(path.is_relative_to, SCRIPTS)) and not any(
            map(path.is_relative_to, packages)
        )

    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if theirs(frame.filename)
    ]
    if not frames and not (isinstance(error, SyntaxError) and theirs(error.filename or "")):
        return None
    what = text or "".join(traceback.format_exception_only(error)).rstrip()
    return "\n".join(["in your script", *(f.rstrip() for f in traceback.format_list(frames)), what])


def show(*things: Any) -> None:
    from ..inspector.text import console

    console().print(*things, sep="\n")


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def show_csv(frame: "pd.DataFrame") -> None:
    from ..inspector.text import lines
    from ..storage.spreadsheet import write_csv

    write_csv(frame, text := io.StringIO() if sys.stdout.isatty() else sys.stdout)
    if isinstance(text, io.StringIO) and text is not sys.stdout:
        print(lines(text.getvalue()), end="")


@contextmanager
def progress(label: str, unknown: bool = False) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal's stderr, for a callback that takes the work done and the total.

    It shows only while work is under way, so that output and a debugger's prompt stay clean.
    With `unknown`, it shows from the start, for work that reports no total.
    """
    from rich import progress as bars

    from ..inspector.text import console

    screen = console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    bar = bars.Progress(
        *columns, bars.TaskProgressColumn(), bars.TimeElapsedColumn(), console=screen,
        transient=True, redirect_stdout=sys.stdout.isatty(), disable=not screen.is_terminal,
    )  # fmt: skip
    task, hook = bar.add_task(label, total=None), sys.breakpointhook

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done >= total and bar.live.is_started:
            bar.stop()
        elif done < total and not bar.live.is_started and not sys.gettrace():
            bar.start()

    def on_breakpoint(*args: Any, **options: Any) -> None:
        import pdb

        bar.stop()
        pdb.Pdb().set_trace(sys._getframe(1))

    if not bar.disable:
        sys.breakpointhook = on_breakpoint
    if unknown:
        bar.start()
    try:
        yield report
    finally:
        sys.breakpointhook = hook
        if bar.live.is_started:
            bar.stop()
