"""The command line. Each command imports what it needs, so that `--help` and `log` start fast."""

import os
import sys
import warnings
from collections.abc import Sequence

import typer

from ..domains.errors import AgentWarning, InputError, NoAnswer, is_interrupt
from . import data, evaluate, inspect, log, looking, queries, reproduce, run
from .output import complain, script_error

app = typer.Typer(
    help="A trust- and distrust-based, cross-domain tourism recommender, made of agents that you "
    "can watch and step through. Start with: tourtrust run demo",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for name, command in {
    "run": run.run,
    "new": run.new,
    "import": data.import_,
    "join": data.join,
    "rate": data.rate,
    "refresh": data.refresh,
    "recommend": queries.recommend,
    "predict": queries.predict,
    "saved": queries.saved,
    "suspects": queries.suspects,
    "export": data.export,
    "settings": data.settings,
    "log": log.log,
    "debug": looking.debug,
    "explain": looking.explain,
    "diff": looking.diff,
    "inspect": inspect.inspect,
    "evaluate": evaluate.evaluate,
    "repeat": evaluate.repeat,
}.items():
    app.command(name)(command)
app.add_typer(reproduce.app, name="reproduce")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message, and exit status 2."""
    for stream in (sys.stdout, sys.stderr):  # a Windows pipe would otherwise refuse the arrows
        getattr(stream, "reconfigure", lambda **_: None)(encoding="utf-8")
    show = warnings.showwarning
    warnings.showwarning = lambda message, category, *rest, **more: (
        complain(message, "Warning")
        if category is AgentWarning
        else show(message, category, *rest, **more)
    )
    try:
        app(args=arguments, prog_name="tourtrust")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if is_interrupt(error):
            sys.exit(130)
        if isinstance(error, OSError):
            text = f"{error.filename or 'The output'}: {error.strerror}."
        else:
            text = str(error) if isinstance(error, InputError | NoAnswer | AssertionError) else None
        if (traced := script_error(error, text)) is None and (
            not text or type(error) is AssertionError
        ):
            raise
        complain(traced or text)
        sys.exit(1 if isinstance(error, AssertionError | NoAnswer) else 2)
    finally:
        warnings.showwarning = show
