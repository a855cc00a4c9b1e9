"""The `log` command. It loads neither numba nor Mesa."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Context

from ..common.errors import InputError, count
from . import options as o
from .options import option
from .output import is_closed_pipe, notice, show
from .worlds import existing

if TYPE_CHECKING:
    from ..storage.log import Log

_FILTERS = (
    "conversation", "user", "agent", "sender", "receiver", "domain", "performative", "kind", "text",
    "since", "until",
)  # fmt: skip
Values = list[str] | None
Negated = Annotated[Values, option(help="Leave out what the filter matches.", hidden=True)]


def _filter(help: str, metavar: str = "NAME") -> Any:
    return option(help=help, metavar=metavar)


def log(
    ctx: Context,
    conversation: Annotated[
        Values, _filter("One conversation. Alone, it shows as a diagram.", "N")
    ] = None,
    user: Annotated[Values, _filter("Conversations about a user.")] = None,
    agent: Annotated[Values, _filter("Sent or received by an agent: 'trust@*'.")] = None,
    sender: Annotated[Values, _filter("Sent by an agent.")] = None,
    receiver: Annotated[Values, _filter("Received by an agent.")] = None,
    domain: Annotated[Values, _filter("Sent or received in a sub-domain.")] = None,
    performative: Annotated[Values, _filter("request, query, inform or failure.")] = None,
    kind: Annotated[Values, _filter("The type of content: EdgesChanged.")] = None,
    text: Annotated[Values, _filter("Holds these words, in any order and case.", "TEXT")] = None,
    since: Annotated[Values, _filter("From this time on, in the world's zone.", "TIME")] = None,
    until: Annotated[Values, _filter("Before this time, in the world's zone.", "TIME")] = None,
    not_conversation: Negated = None,
    not_user: Negated = None,
    not_agent: Negated = None,
    not_sender: Negated = None,
    not_receiver: Negated = None,
    not_domain: Negated = None,
    not_performative: Negated = None,
    not_kind: Negated = None,
    not_text: Negated = None,
    not_since: Negated = None,
    not_until: Negated = None,
    failures: Annotated[
        bool, option("--failures", help="Only failures, missed deadlines and undelivered mail.")
    ] = False,
    view: Annotated[
        Literal["table", "diagram", "conversations", "totals"] | None,
        option("--view", help="How to show the messages."),
    ] = None,
    form: Annotated[
        Literal["jsonl", "csv", "mermaid", "trace"] | None,
        option("--format", help="Export the messages. Perfetto opens a trace."),
    ] = None,
    as_json: Annotated[bool, option("--json", help="The same as --format jsonl.")] = False,
    first: Annotated[
        int | None, option("-n", "--first", help="Only the first N.", metavar="N", min=1)
    ] = None,
    last: Annotated[
        int | None, option("--last", help="Only the last N.", metavar="N", min=1)
    ] = None,
    follow: Annotated[
        bool, option("-f", "--follow", help="Keep printing as a run goes on.")
    ] = False,
    message: Annotated[
        int | None, option("--message", help="One message in full, with its causes.", metavar="SEQ")
    ] = None,
    db: o.AnyDb = None,
) -> None:
    """Read the agents' messages.

    Filters combine. Repeat one to accept any of its values, use * and ? in names, and negate any
    with --not-, as in --not-agent 'clock'.
    """
    from ..inspector.log import views
    from ..inspector.log.exports import EXPORTS
    from ..inspector.text import lines as printable
    from ..storage.log import Log
    from ..storage.repository import Repository

    filters = {
        name: values
        for name, values in ctx.params.items()
        if values and name.removeprefix("not_") in _FILTERS
    }
    if form:
        o.refuse(ctx, ["--json"], "does not go with --format.")
    if first and last:
        raise InputError("Give either --first or --last.")
    form = "jsonl" if as_json else form
    if view is None:
        alone = list(filters) == ["conversation"] and len(filters["conversation"]) == 1
        view = "diagram" if alone and not (form or follow or failures) else "table"
    if view != "table":
        o.refuse(ctx, ["--follow", "--format", "--json"], f"does not go with --view {view}.")
    if form in ("mermaid", "trace"):
        o.refuse(ctx, ["--follow"], f"does not go with --format {form}.")
    with Repository.read(existing(db)) as repository:
        log = Log(repository)
        where = log.where(**filters, failures=failures)
        if message is not None:
            return show(views.in_full(log, message))
        if log.pruned:
            notice(f"The first {count(log.pruned, 'message')} were pruned.")
        rows = log.rows(where, first, last)
        if follow:
            rows = _following(log, where, list(rows))
        else:
            head = list(islice(rows, 1))
            if not head:
                log.explain_silence(**filters)
                notice("No message matches.")
            rows = chain(head, rows)
        if form:
            pieces = EXPORTS[form](log, rows)
            return _print(map(printable, pieces) if sys.stdout.isatty() else pieces, follow)
        if view == "diagram":
            return show(views.diagram(log, rows))
        if view == "totals":
            return show(views.totals(log, where))
        if view == "conversations":
            return _page(views.conversation_lines(log, where, first, last))
        lines = views.message_lines(log, rows, events=not (filters or failures))
        return _print(_for_screen(lines), follow) if follow or last or first else _page(lines)


def _following(log: "Log", where: Any, rows: list[Any]) -> Iterator[Any]:
    """The rows, and then new ones as they are committed, until a running scenario finishes."""
    while True:
        seen, finished = log.repository.last_message(), log.repository.fact("finished")
        yield from rows
        if finished:
            return
        log.repository.database.look_again()
        time.sleep(0.2)
        rows = list(log.rows(where, from_seq=seen + 1))


def _for_screen(lines: Iterable[str]) -> Iterable[str]:
    if sys.stdout.isatty() and "NO_COLOR" not in os.environ:
        return lines
    return (re.sub(r"\x1b\[[\d;]*m", "", line) for line in lines)


def _print(pieces: Iterable[str], flush: bool = False) -> None:
    for piece in pieces:
        print(piece, end="", flush=flush)


def _pager() -> list[str]:
    """The pager's command, or nothing if there is no such program."""
    from ..inspector.text import split_words

    named = os.environ.get("PAGER", "less")
    words = [named] if shutil.which(named) else split_words(named)  # a path may hold spaces
    program = shutil.which(words[0]) if words else None
    return [program, *words[1:]] if program else []


def _page(lines: Iterable[str]) -> None:
    """The pager pulls lines as it needs them, so the first page comes at once from any log."""
    pager, lines = _pager() if sys.stdout.isatty() else [], _for_screen(lines)
    if not pager:
        return _print(lines)
    # Line by line, or the matches of a rare filter would wait for a buffer to fill.
    options: dict[str, Any] = {"encoding": "utf-8", "bufsize": 1, "stdin": subprocess.PIPE}
    process = subprocess.Popen(pager, env={"LESS": "FRX", **os.environ}, **options)
    assert process.stdin
    # Ctrl-C belongs to the pager, which must have ended before the shell gets the terminal back.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with process.stdin as stdin:
            for line in lines:
                stdin.write(line)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
    finally:
        process.wait()
        signal.signal(signal.SIGINT, handler)
    return None
