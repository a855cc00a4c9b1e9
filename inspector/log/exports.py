"""The log in other tools' formats. Each function yields the text piece by piece."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import orjson

from ...common.addresses import domain_of
from ...storage.files.spreadsheet import guarded
from ...storage.log import COLUMNS, Log
from .sequence import lanes, sentence


def _fields(log: Log) -> Callable[[Any], dict[str, Any]]:
    """Like `log.as_dict`, but several times faster, because the content stays text."""

    @lru_cache(maxsize=100)
    def iso(time: int | None) -> str | None:
        return None if time is None else log.when(time).isoformat(timespec="milliseconds")

    def fields(row: Any) -> dict[str, Any]:
        found = dict(zip(COLUMNS, row, strict=True))
        found["time"], found["reply_by"] = iso(found["time"]), iso(found["reply_by"])
        return found

    return fields


def _nested(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"content": orjson.Fragment(fields["content"])}


def _json(value: Any) -> str:
    """In ASCII, so that no control character is left for a terminal to act on."""
    text = orjson.dumps(value).decode()
    plain = text.isascii() and text.isprintable()
    return text if plain else re.sub(r"[^ -~]+", lambda m: json.dumps(m[0])[1:-1], text)


def json_lines(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    for fields in map(_fields(log), rows):
        yield _json(_nested(fields)) + "\n"


class _Echo:
    """Makes `writerow` return its line."""

    def write(self, line: str, /) -> str:
        return line


def comma_separated(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    writer = csv.writer(_Echo(), lineterminator="\n")
    yield writer.writerow(COLUMNS)
    for fields in map(_fields(log), rows):
        yield writer.writerow(map(guarded, fields.values()))


def mermaid(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return re.sub(r"[^\w ,.?()@'→…]", lambda match: f"#{ord(match[0])};", text)

    rows = list(rows)
    alias = {agent: f"a{at}" for at, agent in enumerate(lanes(rows))}
    yield "sequenceDiagram\n"
    for agent, short in alias.items():
        yield f"    participant {short} as {quoted(agent)}\n"
    for row in rows:
        shaft = "-" if row.in_reply_to is None else "--"
        tip = ">>" if row.status == "delivered" else "x"
        text = quoted(f"{row.seq}. {sentence(row)}")
        yield f"    {alias[row.sender]}{shaft}{tip}{alias[row.receiver]}: {text}\n"


def chrome_trace(log: Log, rows: Iterable[Any]) -> Iterator[str]:
    """For Perfetto: a process for each container, a thread for each agent, an arrow for each cause.

    Delivery takes no simulated time, so a message is drawn at as many milliseconds as its seq.
    """
    processes: dict[str, int] = {}
    threads: dict[str, dict[str, int]] = {}
    handled: dict[int, dict[str, int]] = {}
    fields_of = _fields(log)

    def events(row: Any) -> Iterator[dict[str, Any]]:
        fields = _nested(fields_of(row))
        seq, cause, receiver = fields["seq"], fields["cause"], fields["receiver"]
        if receiver not in threads:
            container = domain_of(receiver) or "main container"
            if container not in processes:
                processes[container] = pid = len(processes) + 1
                yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": container}}
            threads[receiver] = track = {"pid": processes[container], "tid": len(threads) + 1}
            yield {"ph": "M", "name": "thread_name", **track, "args": {"name": receiver}}
        handled[seq] = track = threads[receiver]
        slice_ = {"name": sentence(row), "cat": fields["performative"], "args": fields}
        yield {"ph": "X", **slice_, **track, "ts": seq * 1000, "dur": 900}
        if cause in handled:
            flow = {"name": "cause", "cat": "cause", "id": seq}
            yield {"ph": "s", **flow, **handled[cause], "ts": cause * 1000 + 450}
            yield {"ph": "f", "bp": "e", **flow, **track, "ts": seq * 1000 + 1}

    yield '{"traceEvents": ['
    for at, row in enumerate(rows):
        yield (",\n" if at else "\n") + _json(list(events(row)))[1:-1]
    yield "\n]}\n"


EXPORTS: dict[str, Callable[[Log, Iterable[Any]], Iterator[str]]] = {
    "jsonl": json_lines,
    "csv": comma_separated,
    "mermaid": mermaid,
    "trace": chrome_trace,
}
