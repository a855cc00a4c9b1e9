"""The log in other tools' formats. Each function yields the text piece by piece."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..storage.log import Log
from ..storage.schema import messages
from ..storage.spreadsheet import guarded
from .sequence import lanes, sentence, split


def json_lines(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    for row in rows:
        yield json.dumps(log.as_dict(row)) + "\n"


def comma_separated(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    yield ",".join(messages.columns.keys()) + "\n"
    for row in rows:
        values = (log.as_dict(row) | {"content": row.content}).values()
        csv.writer(line := io.StringIO()).writerow(map(guarded, values))
        yield line.getvalue().removesuffix("\r\n") + "\n"


def mermaid(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return re.sub(r"[^\w ,.?()@'→…]", lambda match: f"#{ord(match[0])};", text)

    rows = list(rows)
    alias = {agent: f"a{at}" for at, agent in enumerate(lanes(rows))}
    yield "sequenceDiagram\n"
    for agent, short in alias.items():
        yield f"    participant {short} as {quoted(agent)}\n"
    for row in rows:
        arrow = ("-" if row.in_reply_to is None else "--") + (
            ">>" if row.status == "delivered" else "x"
        )
        text = quoted(f"{row.seq}. {sentence(row)}")
        yield f"    {alias[row.sender]}{arrow}{alias[row.receiver]}: {text}\n"


def chrome_trace(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    """For Perfetto: a process for each container, a thread for each agent, an arrow for each cause.

    Delivery takes no simulated time, so a message is drawn at as many milliseconds as its seq.
    """
    processes: dict[str, int] = {}
    threads: dict[str, dict[str, int]] = {}
    handled: dict[int, dict[str, int]] = {}

    def events(row: Any) -> Iterator[dict[str, Any]]:
        if row.receiver not in threads:
            container = split(row.receiver)[1] or "main container"
            if container not in processes:
                processes[container] = pid = len(processes) + 1
                yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": container}}
            threads[row.receiver] = track = {"pid": processes[container], "tid": len(threads) + 1}
            yield {"ph": "M", "name": "thread_name", **track, "args": {"name": row.receiver}}
        handled[row.seq] = track = threads[row.receiver]
        slice_ = {"name": sentence(row), "cat": row.performative, "args": log.as_dict(row)}
        yield {"ph": "X", **slice_, **track, "ts": row.seq * 1000, "dur": 900}
        if row.cause in handled:
            flow = {"name": "cause", "cat": "cause", "id": row.seq}
            yield {"ph": "s", **flow, **handled[row.cause], "ts": row.cause * 1000 + 450}
            yield {"ph": "f", "bp": "e", **flow, **track, "ts": row.seq * 1000 + 1}

    yield '{"traceEvents": ['
    for at, event in enumerate(event for row in rows for event in events(row)):
        yield ("," if at else "") + "\n" + json.dumps(event)
    yield "\n]}\n"


EXPORTS: dict[str, Callable[[Log, Iterable[Any]], Iterator[str]]] = {
    "jsonl": json_lines,
    "csv": comma_separated,
    "mermaid": mermaid,
    "trace": chrome_trace,
}
