"""Data goes to stdout; progress, notices and errors go to stderr."""

import errno
import io
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def say(text: object, end: str = "\n") -> None:
    """Print text in which no name can act on the terminal."""
    from ..inspector.text import lines

    print(lines(text), end=end)


def notice(text: object) -> None:
    from ..inspector.text import lines

    print(lines(text), file=sys.stderr)


def is_closed_pipe(error: BaseException) -> bool:
    """Whether the reader of our output has gone. Windows calls that an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _quoted(word: str) -> str:
    if sys.platform == "win32":  # cmd knows only double quotes
        plain = re.fullmatch(r"[\w.:/\\=+-]+", word)
        return word if plain else '"' + word.replace('"', '""') + '"'
    if word.isprintable():
        return shlex.quote(word)
    # A shell's $'…' spells out bytes that a terminal cannot show.
    spelled = os.fsencode(word).decode("latin-1").encode("unicode_escape").decode()
    return "$'" + spelled.replace("'", "\\'") + "'"


def command(*arguments: object) -> str:
    """A command as it will work in the user's shell, where the environment may not be active."""
    own, program = Path(sys.executable).with_name("tourtrust"), "tourtrust"
    if not shutil.which(program) and shutil.which(own):
        program = str(own.relative_to(Path.cwd()) if own.is_relative_to(Path.cwd()) else own)
    return " ".join(_quoted(str(word)) for word in (program, *arguments))


def show(*things: Any) -> None:
    from ..inspector.text import console

    # A console writes past the stand-in for stdout that keeps text clear of a progress bar.
    screen = console()
    with screen.capture() as drawn:
        screen.print(*things, sep="\n")
    print(drawn.get(), end="", flush=True)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def show_csv(frame: "pd.DataFrame") -> None:
    from ..storage.files.spreadsheet import write_csv

    if sys.stdout.isatty():
        text = io.StringIO()
        write_csv(frame, text)
        say(text.getvalue(), end="")
    else:
        write_csv(frame, sys.stdout)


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
