"""Compact rows and models in saved state, and a world's kind of clock. No table changes."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from xxhash import xxh3_128_hexdigest

revision = "0002"
down_revision = "0001"

Stored = dict[str, Any]
MINUTE = 60_000
FIT_CHANGE = 0.01


def _sql(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


class _Records:
    """Converts the records in a JSON text. `fetch` and `keep` find and store arrays' bytes."""

    def __init__(self, fetch: Callable[[str], bytes], keep: Callable[[bytes], str]) -> None:
        self._fetch, self._keep = fetch, keep
        self._done: dict[str, Stored] = {}

    def load(self, text: str) -> Any:
        return json.loads(text, object_hook=self._converted)

    def _converted(self, part: Stored) -> Stored:
        convert = {"Packed": self._rows, "Graph": self._rows, "Model": self._model}
        if part.get("$") == "Lent":
            return part | {"$": "TrainingSet"}
        if part.get("$") not in convert:
            return part
        key = _json(part)  # every sub-domain holds the same model
        if key not in self._done:
            self._done[key] = convert[part["$"]](dict(part))
        return self._done[key]

    def _array(self, stored: Stored) -> np.ndarray:
        dtype, shape = stored["as"]
        return np.frombuffer(self._fetch(stored["$array"]), dtype).reshape(shape)

    def _stored(self, array: np.ndarray) -> Stored:
        return {"$array": self._keep(array.tobytes()), "as": [array.dtype.str, array.shape]}

    def _shape(self, count: np.ndarray) -> Stored:
        filled = np.flatnonzero(count).astype(np.int32)
        lengths = self._stored(count[filled].astype(np.int32))
        return {"size": len(count), "filled": self._stored(filled), "lengths": lengths}

    def _rows(self, rows: Stored) -> Stored:
        shape = self._shape(self._array(rows.pop("count")))
        return rows | shape

    def _model(self, model: Stored) -> Stored:
        """The columns for the users' biases in each sub-domain become a record of their own."""
        domains = len(model["domains"]["parts"])
        columns = np.arange(2, 2 + domains)
        biases = self._array(model["users"])[:, columns].T
        slopes = self._array(model["user_slopes"])[:, columns]
        width = self._array(model["user_widths"])[columns].max(initial=0)
        users = biases.shape[1] if domains > 1 else 0
        model["domain_biases"] = {
            "$": "DomainBiases",
            "fitted": {
                "$": "Packed",
                **self._shape(np.full(domains, users)),
                "index": self._stored(np.tile(np.arange(users, dtype=np.int32), domains)),
                "value": self._stored(biases[:, :users].ravel()),
            },
            "features": self._stored(np.zeros((users, len(slopes)))),
            "guesses": self._stored(slopes),
            "slopes": self._stored(slopes),
            "width": float(width),
        }
        for name in ("users", "items", "item_doubt", "user_slopes", "user_widths"):
            model[name] = self._stored(np.delete(self._array(model[name]), columns, axis=-1))
        return model


def _fetch(digest: str) -> bytes:
    data = _sql("SELECT data FROM arrays WHERE hash = :hash", hash=digest).scalar()
    if data is None or xxh3_128_hexdigest(data) != digest:
        raise ValueError("a stored array fails its checksum")
    return data


def _keep(data: bytes) -> str:
    digest = xxh3_128_hexdigest(data)
    _sql("INSERT OR IGNORE INTO arrays VALUES (:hash, :data)", hash=digest, data=data)
    return digest


def _arrays_in(text: str) -> set[str]:
    found = set()
    json.loads(text, object_hook=lambda part: found.add(part.get("$array")))
    return found - {None}


def _convert_snapshots(settings: Stored) -> None:
    records, needed = _Records(_fetch, _keep), set()
    for number in _sql("SELECT id FROM snapshots").scalars().all():
        text = _sql("SELECT state FROM snapshots WHERE id = :id", id=number).scalar()
        try:
            state = records.load(text)
        except ValueError:  # it is refused when it is loaded, and the ratings can still be exported
            needed |= _arrays_in(text)
            continue
        state["settings"] |= settings
        renamed = {"origin": "start", "doomed": "drop_next"}
        parts = [[renamed.get(name, name), value] for name, value in state["platform"]["parts"]]
        parts.append(["attempts", {"$": "dict", "parts": []}])
        parts.append(["revision", state["world"].pop("revision")])
        state["platform"]["parts"] = parts
        arrays = _arrays_in(text := _json(state))
        needed |= arrays
        change = "UPDATE snapshots SET state = :state, arrays = :arrays WHERE id = :id"
        _sql(change, state=text, arrays=_json(sorted(arrays)), id=number)
    for digest in set(_sql("SELECT hash FROM arrays").scalars()) - needed:
        _sql("DELETE FROM arrays WHERE hash = :hash", hash=digest)


def _convert_events() -> None:
    records = _Records(b64decode, lambda data: b64encode(data).decode())
    for number, data in _sql("SELECT id, data FROM events WHERE kind IN ('alter', 'inject')").all():
        change = "UPDATE events SET data = :data WHERE id = :id"
        _sql(change, data=_json(records.load(data)), id=number)
    # A user who was forgotten left just before a refresh that fitted whatever had changed.
    _sql(
        """
        UPDATE events SET data = json_set(data, '$.forget', json('true'))
        WHERE kind = 'leave' AND id + 1 IN (
            SELECT id FROM events
            WHERE kind = 'refresh' AND json_extract(data, '$.least_change') = 0
        )
        """
    )


def upgrade() -> None:
    facts = {name: json.loads(value) for name, value in _sql("SELECT * FROM facts").all()}
    if "start" not in facts:
        return
    # Only `import` and `join` started a world at the real time, which is seldom a whole minute.
    real = facts["start"]["time"] % MINUTE and not {"script", "simulated"} & set(facts)
    # The run so far fitted after any change, and has to replay like that.
    so_far = {"clock": "real" if real else "simulated", "fit_change": 0.0}
    _convert_snapshots(so_far)
    _convert_events()
    facts["start"]["settings"] |= so_far
    facts["settings"] |= so_far | {"fit_change": FIT_CHANGE}
    for name in ("start", "settings"):
        _sql("UPDATE facts SET value = :v WHERE name = :name", v=json.dumps(facts[name]), name=name)
    _sql("DELETE FROM facts WHERE name IN ('closed', 'latest rating')")
    # It is not `quiet`, so that it falls just after the last recorded message, whatever is unsent.
    _sql(
        """
        INSERT INTO events
        SELECT coalesce(max(id), 0) + 1,
            max(
                coalesce(max(after), 0),
                (SELECT coalesce(max(seq), 0) FROM messages),
                (SELECT coalesce(max(seq), 0) FROM recommendations),
                (SELECT coalesce(max(seq), 0) FROM snapshots)
            ),
            max(coalesce(max(time), :start), (SELECT coalesce(max(time), :start) FROM messages)),
            0, 'settings', :data, :summary
        FROM events
        """,
        start=facts["start"]["time"],
        data=_json({"changes": {"fit_change": FIT_CHANGE}}),
        summary=f"Set fit_change={FIT_CHANGE}",
    )
