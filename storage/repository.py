"""One world's record: its events, ratings, visits, catalogue, messages and saved lists."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Table, func, select, tuple_

from ..common.errors import InputError
from ..common.events import Event
from . import schema
from .arrays import from_json, small_to_json
from .database import Database
from .inserting import insert_cells
from .snapshots import Snapshot, load_snapshot, save_snapshot

if TYPE_CHECKING:
    import pandas as pd

Row = tuple[Any, ...]
_IMPORTS = {
    "ratings": schema.ratings,
    "visits": schema.visits,
    "items": schema.catalogue,
    "statements": schema.statements,
}
_PAIR = ["user", "domain", "item"]
_OF_A_RATING = [*_PAIR, "rating", "time", "tags"]
_RATED = itemgetter(*_PAIR, "rating", "tags")
_MOST_CELLS = 300_000
"""Beyond this many, a table's waiting cells go to SQLite, though they are not yet committed."""


class Repository:
    """Rows wait in memory until `commit`, which writes all of them or none."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._waiting: defaultdict[Table, list[Any]] = defaultdict(list)
        """Rows laid end to end, which leaves the garbage collector nothing to visit."""
        self._imports: list[Event] = []
        self._before_change: dict[Table, int] = {}
        """How many of the waiting cells belong to earlier changes, which are whole."""
        self._spilled = False
        try:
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

    def add(self, table: Table, row: Row) -> None:
        cells = self._waiting[table]
        cells += row
        if len(cells) > _MOST_CELLS:
            self._spill()

    def waiting(self, table: Table) -> list[Row]:
        """The rows that have not been written yet, of a table that has no blocks."""
        cells = iter(self._waiting.get(table, ()))
        return list(zip(*[cells] * len(table.columns), strict=True))

    def begin_change(self) -> None:
        """Mark the point that `undo_change` goes back to. A commit moves it forward."""
        if self._spilled or self._imports:
            self.commit()
        self._before_change = {table: len(cells) for table, cells in self._waiting.items()}

    def undo_change(self) -> None:
        """Drop the rows of the change in hand, and keep those of earlier ones."""
        for table, cells in self._waiting.items():
            del cells[self._before_change.get(table, 0) :]
        self._imports.clear()
        if self._spilled and self.database.driver.in_transaction:
            self.database.connection.exec_driver_sql("ROLLBACK TO change")
            self.database.forget_blocks()

    def _write(self, table: Table, cells: list[Any]) -> None:
        if not cells:
            return
        if table is schema.envelopes:
            self.database.messages.write(cells)
        elif table is schema.recommendations:
            self.database.lists.write(cells)
        else:
            insert_cells(self.database.sql, table, cells)

    def _spill(self) -> None:
        """Write the waiting rows inside the open transaction, to save a long change's memory."""
        connection = self.database.connection
        if not self.database.write:
            return self.discard()
        if not self._spilled:
            for table, size in self._before_change.items():
                self._write(table, self._waiting[table][:size])
                del self._waiting[table][:size]
            self._before_change, self._spilled = {}, True
            connection.exec_driver_sql("SAVEPOINT change")
        for table, cells in self._waiting.items():
            self._write(table, cells)
        return self._waiting.clear()

    def set_fact(self, name: str, value: Any) -> None:
        self.add(schema.facts, (name, json.dumps(value)))

    def add_message(self, row: Row) -> None:
        """Add what the sniffer's `sniffed` gives."""
        self.add(schema.envelopes, row)

    def add_list(self, row: Row) -> None:
        """Add what `SavedList.row` gives."""
        self.add(schema.recommendations, row)

    def add_user(self, number: int, name: str) -> None:
        self.add(schema.users, (number, name))

    def add_sample(self, time: int, name: str, value: float) -> None:
        """Add one value of a time series."""
        self.add(schema.series, (None, time, name, value))

    def add_event(self, event: Event, summary: str) -> None:
        """Add an event, with the rows that it brings."""
        number, after, time, quiet, kind, data, _ = event
        # The driver binds a bool far more slowly than an int.
        self.add(
            schema.events, (number, after, time, int(quiet), kind, small_to_json(data), summary)
        )
        if kind == "rate":
            user, domain, item, rating, tags = _RATED(data)
            self.add(schema.ratings, (None, number, user, domain, item, rating, time, tags, 0))
        elif kind == "visit":
            visit = (data[name] for name in (*_PAIR, "count"))
            self.add(schema.visits, (None, number, *visit, time))
        elif kind == "state":
            self.add(schema.statements, (None, number, data["user"], data["other"], data["weight"]))
        elif kind == "import" and event.rows is not None:
            self._imports.append(event)

    def commit(self, snapshot: Snapshot | None = None, seconds: float = 0) -> None:
        try:
            with self.database.transaction() as connection:
                for table, cells in self._waiting.items():
                    self._write(table, cells)
                for event in self._imports:
                    table = _IMPORTS[event.data["of"]]
                    for cells in _cells(event.rows, table, event.id):
                        self._write(table, cells)
                if snapshot:
                    save_snapshot(connection, snapshot, seconds)
        finally:
            self.discard()

    def discard(self) -> None:
        self._waiting.clear()
        self._imports.clear()
        self._before_change, self._spilled = {}, False

    # Reading

    def execute(self, query: Any, values: Any = None) -> Any:
        return self.database.connection.execute(query, values)

    def frame(self, query: Any) -> "pd.DataFrame":
        import pandas as pd

        result = self.execute(query)
        columns = list(result.keys())
        # In parts, because a million rows as tuples take ten times the memory of their frame.
        parts = iter(lambda: result.cursor.fetchmany(50_000), [])
        with self.database.explained():
            frames = [_shared(pd.DataFrame.from_records(rows, columns=columns)) for rows in parts]
        result.close()
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns)

    def fact(self, name: str) -> Any:
        facts = schema.facts.c
        value = self.execute(select(facts.value).where(facts.name == name)).scalar()
        return None if value is None else from_json(value)

    def highest(self, column: Any) -> int:
        return self.execute(select(func.max(column))).scalar() or 0

    def last_event(self) -> int:
        return self.highest(schema.events.c.id)

    def last_message(self) -> int:
        """The number of the last message that the log holds."""
        return self.highest(schema.envelopes.c.seq)

    def last_recorded(self) -> int:
        """The number of the last message that was logged, or that brought a saved list."""
        return max(self.last_message(), self.highest(schema.recommendations.c.seq))

    def last_conversation(self) -> int:
        return self.highest(schema.envelopes.c.conversation)

    def user_count(self) -> int:
        return self.execute(select(func.max(schema.users.c.number) + 1)).scalar() or 0

    def first_rating_event(self, user: str) -> int | None:
        ratings = schema.ratings.c
        return self.execute(select(ratings.event).where(ratings.user == user).limit(1)).scalar()

    def snapshots(self) -> list[Any]:
        """A row of `seq, event, id, seconds` for each stored snapshot, oldest first."""
        stored = schema.snapshots.c
        query = select(stored.seq, stored.event, stored.id, stored.seconds).order_by(stored.id)
        return self.execute(query).all()

    def snapshot(self, number: int | None = None) -> Snapshot | None:
        """The snapshot with an id, or the latest."""
        return load_snapshot(self.database.connection, number)

    def first_departure(self, other: "Repository") -> tuple[str, str | None] | None:
        """In words, our first event or message that another record does not repeat, and theirs.

        Theirs is None if that record has ended. The result is None if it begins with all of ours.
        """
        events, messages = schema.events.c, schema.messages.c
        for query in (
            select(events.id, events.summary, events.time).order_by(events.id),
            select(messages.seq, messages.summary, messages.hash).order_by(messages.seq),
        ):
            for ours, theirs in zip_longest(self.execute(query), other.execute(query)):
                if ours is None:
                    break
                if ours != theirs:
                    return ours.summary, theirs.summary if theirs else None
        return None

    def user_names(self) -> list[str]:
        return list(self.execute(select(schema.users.c.name).order_by("number")).scalars())

    def events(self, after: int = 0, kinds: Sequence[str] = ()) -> Iterator[Event]:
        """The events after the one with this id. `with_rows` adds what an import brought."""
        events = schema.events.c
        query = select(*list(events)[:6]).order_by(events.id).limit(2000)
        if kinds:
            query = query.where(events.kind.in_(kinds))
        while True:
            page = self.execute(query.where(events.id > after)).all()
            if not page:
                return
            yield from (Event._make((*row[:5], from_json(row.data), None)) for row in page)
            after = page[-1].id

    def with_rows(self, event: Event) -> Event:
        if event.kind == "details":
            events = schema.events.c  # a what-if has no id, and is placed by the messages before it
            before = events.id < event.id if event.id > 0 else events.after <= event.after
            given = schema.ratings.c.event.in_(select(events.id).where(before))
            return event._replace(rows=self.current_ratings(given))
        if event.kind != "import":
            return event
        table = _IMPORTS[event.data["of"]]
        return event._replace(rows=self._stored(table, table.c.event == event.id))

    def _stored(self, table: Table, *where: Any) -> "pd.DataFrame":
        """The rows of a table that imports add to, in order of arrival."""
        import pandas as pd

        frame = self.frame(select(*list(table.c)[1:]).where(*where).order_by(table.c.id))
        for name in {"rating", "count", "time"} & set(frame):
            frame[name] = pd.to_numeric(frame[name]).astype(float)
        return frame.astype({"outdated": bool}) if "outdated" in frame else frame

    def history(self, *where: Any) -> "pd.DataFrame":
        """Every rating and retraction, in order of arrival."""
        return self._stored(schema.ratings, *where)

    def stored_upto(self, of: str, event: int) -> "pd.DataFrame":
        """The rows of `ratings` or `visits` that events up to this one brought, in order."""
        table = _IMPORTS[of]
        return self._stored(table, table.c.event <= event)

    def held(self, of: str, ids: "pd.DataFrame") -> "pd.DataFrame":
        """The stored `ratings`, `visits` or `statements` that agree with some row of `ids`.

        A `live` one was not imported.
        """
        table = _IMPORTS[of]
        named = func.json_each(json.dumps(ids.to_numpy().tolist())).table_valued("value")
        cells = [func.json_extract(named.c.value, f"$[{at}]") for at in range(ids.shape[1])]
        rows = self._stored(table, tuple_(*table.c[*ids.columns]).in_(select(*cells)))
        imports = [event.id for event in self.events(kinds=["import"])]
        return rows.assign(live=~rows["event"].isin(imports))

    def forgotten(self) -> set[str]:
        """The users who left with `forget`, and have not joined again."""
        events = schema.events.c
        forgot = events.kind == "leave", func.json_extract(events.data, "$.forget") == 1
        first = self.execute(select(func.min(events.id)).where(*forgot)).scalar()
        users: set[str] = set()
        for event in self.events(first - 1, ["leave", "join"]) if first else ():
            if event.kind == "join":
                users.discard(event.data["user"])
            elif event.data.get("forget"):
                users.add(event.data["user"])
        return users

    def current_ratings(self, *where: Any) -> "pd.DataFrame":
        from .columns import read_columns

        ratings = schema.ratings.c
        with self.database.explained():
            columns = list(ratings[*_OF_A_RATING])
            history = read_columns(self.database.connection, columns, ~ratings.outdated, *where)
        return ratings_that_count(history)

    def current_visits(self) -> "pd.DataFrame":
        return visits_that_count(self._stored(schema.visits))

    def current_places(self) -> "pd.DataFrame":
        return self._latest(schema.catalogue, ["domain", "item"])

    def current_statements(self) -> "pd.DataFrame":
        return self._latest(schema.statements, ["user", "other"]).query("weight != 0")

    def _latest(self, table: Table, key: list[str]) -> "pd.DataFrame":
        return self._stored(table).drop_duplicates(key, keep="last").drop(columns="event")


def ratings_that_count(history: "pd.DataFrame") -> "pd.DataFrame":
    """Each pair's last rating, unless that is a retraction. None of the rows is outdated."""
    counts = ~history.duplicated(_PAIR, keep="last") & history["rating"].notna()
    current = history.loc[counts, _OF_A_RATING].reset_index(drop=True)
    return current.astype(dict.fromkeys([*_PAIR, "tags"], str))


def visits_that_count(history: "pd.DataFrame") -> "pd.DataFrame":
    """Rows of `user, domain, item, time, count`, without those that were taken back."""
    order, pairs = history.index.to_series(), [history[name] for name in _PAIR]
    taken_back = order.where(history["count"].isna()).groupby(pairs).transform("max")
    current = history[~(order <= taken_back)].reset_index(drop=True)
    return current[[*_PAIR, "time", "count"]].astype({"count": int})


def _shared(frame: "pd.DataFrame") -> "pd.DataFrame":
    """The frame with one copy of each id. The driver makes a new string for every row."""
    for name in {"user", "domain", "item"} & set(frame):
        codes, ids = frame[name].factorize(use_na_sentinel=False)
        frame[name] = ids.take(codes)
    return frame


def _cells(frame: Any, table: Table, event: int) -> Iterator[list[Any]]:
    """An import's rows, a part at a time. SQLite stores a whole float as an INTEGER if asked."""
    names = table.columns.keys()
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000]
        cells = [math.nan, event, *names[2:]] * len(part)
        for at, name in enumerate(names[2:], start=2):
            column = part[name].astype(int) if part[name].dtype == bool else part[name]
            cells[at :: len(names)] = column.tolist()
        yield cells
