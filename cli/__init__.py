"""The command line. Each command imports what it needs, so that `--help` and `log` start fast."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from ..common.errors import AgentWarning, is_interrupt
from . import (
    city,
    data,
    evaluate,
    inspection,
    leaving,
    log,
    prune,
    queries,
    reproduce,
    rulings,
    run,
    serve,
)
from .mistakes import Crashes, exit_status, explained
from .options import option
from .output import is_closed_pipe, notice

app = typer.Typer(
    help="A trust- and distrust-based, cross-domain tourism recommender, made of agents that you "
    "can watch and step through. Start with: tourtrust run demo",
    epilog="The exit status is 2 for a mistake in the input, or a fault in your own code. It is "
    "1 if runs differ, an expectation fails or no answer comes, and 130 after Ctrl-C.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tourtrust {version('tourtrust')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None: ...


app.command()(run.run)
app.command()(run.new)
app.command()(city.city)
app.command("import")(data.import_)
app.command()(data.join)
app.command(context_settings={"ignore_unknown_options": True})(data.rate)  # a rating may be -1
app.command()(leaving.leave)
app.command()(leaving.erase)
app.command()(data.refresh)
app.command()(queries.recommend)
app.command()(queries.predict)
app.command()(queries.saved)
app.command()(rulings.suspects)
app.command()(rulings.ban)
app.command()(rulings.clear)
app.command()(data.export)
app.command()(data.settings)
app.command()(serve.serve)
app.command()(serve.backup)
app.command()(prune.prune)
app.command()(log.log)
app.command()(inspection.debug)
app.command()(inspection.explain)
app.command()(inspection.diff)
app.command()(inspection.inspect)
app.command()(evaluate.evaluate)
app.command()(evaluate.repeat)
app.add_typer(reproduce.app, name="reproduce")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message, and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe would refuse the arrows, and a file's name need not be UTF-8.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(50_000)  # long runs make many objects, and little garbage
    usual, crashes = warnings.showwarning, Crashes()

    def show_warning(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
        if category not in (AgentWarning, UserWarning):
            usual(message, category, *where, **more)
        elif text := crashes.to_show(str(message)):
            notice(text)

    try:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = show_warning
                warnings.simplefilter("always", AgentWarning)  # the exit status rests on them
                app(args=arguments, prog_name="tourtrust")
        finally:
            _flush()
    except SystemExit as end:
        sys.exit(2 if crashes and end.code in (0, None, 1) else end.code)
    except Exception as error:
        if is_closed_pipe(error):
            sys.exit(1)  # as Typer and Rich do, when they meet one
        if is_interrupt(error):
            sys.exit(130)
        text = explained(error, crashes)
        if text is None:
            raise
        notice(f"Error: {text}")
        sys.exit(exit_status(error, crashes))


def _flush() -> None:
    """Meet a closed pipe or a full disk now, and not while Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
