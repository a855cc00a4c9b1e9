"""One world's record: its events, ratings, catalogue, messages and saved lists."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Table, func, insert, select
from sqlalchemy.dialects import sqlite

from ..domains.errors import InputError
from ..domains.events import Event
from . import schema
from .arrays import from_json, to_json
from .database import Database
from .snapshots import Snapshot, save_snapshot

if TYPE_CHECKING:
    import pandas as pd

Row = tuple[Any, ...]
_IMPORTS = {"ratings": schema.ratings, "items": schema.catalogue, "statements": schema.statements}
_RATED = "user", "domain", "item", "rating", "tags"


@cache
def _insertion(table: Table) -> str:
    """Compiled once, because rows as tuples insert several times faster than as dicts."""
    statement = insert(table).prefix_with("OR REPLACE") if table is schema.facts else insert(table)
    return str(statement.compile(dialect=sqlite.dialect()))


class Repository:
    """Rows wait in memory until `commit`, which writes all of them or none."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.waiting: defaultdict[Table, list[Row]] = defaultdict(list)
        self._frames: list[tuple[Table, pd.DataFrame]] = []
        try:
            self._latest_rating: int = self.fact("latest rating") or 0
            self._empty = self.fact("start") is None
        except BaseException:
            self.close()
            raise

    @classmethod
    def read(cls, path: str | Path) -> "Repository":
        repository = cls(Database(path, write=False))
        if repository._empty:
            repository.close()
            raise InputError(f"{path} holds no world yet.")
        return repository

    def __enter__(self) -> "Repository":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    # Writing

    def set_fact(self, name: str, value: Any) -> None:
        self.waiting[schema.facts].append((name, json.dumps(value)))

    def add_event(self, event: Event, summary: str) -> None:
        """Add an event, with the rows that it brings."""
        self.waiting[schema.events].append((*event[:5], to_json(event.data), summary))
        if event.kind == "rate":
            user, domain, item, rating, tags = (event.data[name] for name in _RATED)
            # Never earlier than an imported time, or a later import could wrongly overrule it.
            time = max(event.time, self._latest_rating)
            row = None, event.id, user, domain, item, rating, time, tags, False
            self.waiting[schema.ratings].append(row)
        elif event.kind == "state":
            row = None, event.id, event.data["user"], event.data["other"], event.data["weight"]
            self.waiting[schema.statements].append(row)
        elif event.rows is not None:
            self._frames.append((_IMPORTS[event.data["of"]], event.rows.assign(event=event.id)))
            if "time" in event.rows and (latest := event.rows["time"].max()) > self._latest_rating:
                self._latest_rating = int(latest)
                self.set_fact("latest rating", self._latest_rating)

    def commit(self, snapshot: Snapshot | None = None, seconds: float = 0) -> None:
        try:
            with self.database.transaction() as connection:
                for table, rows in self.waiting.items():
                    if rows:
                        connection.exec_driver_sql(_insertion(table), rows)
                for table, frame in self._frames:
                    for rows in _chunks(frame[table.columns.keys()[1:]]):
                        connection.exec_driver_sql(_insertion(table), rows)
                if snapshot:
                    save_snapshot(connection, snapshot, seconds)
        finally:
            self.discard()

    def discard(self) -> None:
        for rows in (*self.waiting.values(), self._frames):
            rows.clear()

    # Reading

    def execute(self, query: Any) -> Any:
        return self.database.connection.execute(query)

    def frame(self, query: Any) -> "pd.DataFrame":
        import pandas as pd

        result = self.execute(query)
        columns = list(result.keys())
        # In parts, because a million rows as tuples take ten times the memory of their frame.
        parts = iter(lambda: result.cursor.fetchmany(100_000), [])
        with self.database.explained():
            frames = [pd.DataFrame.from_records(rows, columns=columns) for rows in parts]
        result.close()
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns)

    def fact(self, name: str) -> Any:
        facts = schema.facts.c
        value = self.execute(select(facts.value).where(facts.name == name)).scalar()
        return None if value is None else from_json(value)

    def highest(self, column: Any) -> int:
        return self.execute(select(func.max(column))).scalar() or 0

    def user_names(self) -> list[str]:
        return list(self.execute(select(schema.users.c.name).order_by("number")).scalars())

    def events(self, after: int = 0, kinds: Sequence[str] = ()) -> Iterator[Event]:
        """The events after the one with this id. `with_rows` adds what an import brought."""
        events = schema.events.c
        query = select(*list(events)[:6]).order_by(events.id).limit(2000)
        if kinds:
            query = query.where(events.kind.in_(kinds))
        while page := self.execute(query.where(events.id > after)).all():
            yield from (Event._make((*row[:5], from_json(row.data), None)) for row in page)
            after = page[-1].id

    def with_rows(self, event: Event) -> Event:
        if event.kind != "import":
            return event
        table = _IMPORTS[event.data["of"]]
        brought = table.c.event == event.id
        if table is schema.ratings:
            return event._replace(rows=self.history(brought))
        return event._replace(rows=self.frame(select(table).where(brought).order_by(table.c.id)))

    def history(self, *where: Any) -> "pd.DataFrame":
        """Every rating and retraction, in order of arrival."""
        import pandas as pd

        frame = self.frame(
            select(*list(schema.ratings.c)[1:]).where(*where).order_by(schema.ratings.c.id)
        )
        numbers = {name: pd.to_numeric(frame[name]).astype(float) for name in ("rating", "time")}
        return frame.assign(**numbers, outdated=frame["outdated"].astype(bool))

    def current_ratings(self) -> "pd.DataFrame":
        history = self.history().query("not outdated")
        latest = history.drop_duplicates(["user", "domain", "item"], keep="last")
        current = latest.dropna(subset="rating").reset_index(drop=True)
        return current.drop(columns=["event", "outdated"])


def _chunks(frame: "pd.DataFrame") -> Iterator[list[Row]]:
    for start in range(0, len(frame), 50_000):
        part = frame.iloc[start : start + 50_000]
        # SQLite stores NaN as NULL, and a whole float in an INTEGER column as an integer.
        yield list(zip([None] * len(part), *(part[name].tolist() for name in part), strict=True))
