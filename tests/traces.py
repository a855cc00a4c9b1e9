"""Search a world's files for what `erase` must not leave."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import zstandard

FRAME = b"\x28\xb5\x2f\xfd"


def spellings(text):
    forms = {text, repr(text)[1:-1]}
    forms |= {json.dumps(form, ensure_ascii=only)[1:-1] for form in forms for only in (True, False)}
    return {form.encode(codec) for form in forms for codec in ("utf-8", "utf-16-le", "utf-32-le")}


def unpacked(data):
    """What each Zstandard frame holds that starts anywhere in some bytes, as far as it is whole."""
    parts, at = [], data.find(FRAME)
    while at >= 0:
        with suppress(zstandard.ZstdError):
            parts.append(zstandard.ZstdDecompressor().decompressobj().decompress(data[at:]))
        at = data.find(FRAME, at + 1)
    return parts


def all_bytes(db):
    """The file and those beside it, and every value whole, since a long one spans pages.

    Whatever is compressed, in a value or in free space, comes unpacked as well.
    """
    values = []
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (table,) in tables.fetchall():
            for row in connection.execute(f"SELECT * FROM {table}"):
                values += [v if isinstance(v, bytes) else str(v).encode() for v in row]
    files = [path.read_bytes() for path in Path(db).parent.glob(f"{Path(db).name}*")]
    stored = [*files, *values]
    return b"\n".join([*stored, *(part for data in stored for part in unpacked(data))])


def traces(db, *secrets):
    """Those of some texts and numbers that can be found. A number is sought as text and bytes."""
    held, found = all_bytes(db), []
    for secret in secrets:
        forms = spellings(str(secret))
        if isinstance(secret, float):
            forms |= {np.array(secret, kind).tobytes() for kind in ("<f8", ">f8")}
        found += [secret] if any(form in held for form in forms) else []
    return found
