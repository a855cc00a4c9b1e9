from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine, insert
from tourtrust.storage import columns
from tourtrust.storage.schema import ratings

TEXTS = st.sampled_from(["", "a", ",", '","', "a.b", "\\", "é\n"]) | st.text(max_size=3)
STARS = st.sampled_from([None, 0, 4, -2.5, 0.1 + 0.2]) | st.floats(-1e20, 1e20)
TIMES = st.sampled_from([None, 1_700_000_000_123, -5, 0.25])


@given(st.lists(st.tuples(TEXTS, STARS, TIMES, st.booleans()), max_size=8), st.integers(1, 4))
def test_columns_hold_exactly_what_the_rows_do(rows, repeats):
    names, rows = ["user", "rating", "time", "outdated"], [r for r in rows for _ in range(repeats)]
    engine = create_engine("sqlite://")
    with engine.connect() as connection, patch.object(columns, "_ROWS_AT_ONCE", 3):
        ratings.create(connection)
        for row in rows:
            rest = {"event": 1, "domain": "d", "item": "i", "tags": ""}
            connection.execute(insert(ratings), dict(zip(names, row, strict=True)) | rest)
        read = columns.read_columns(connection, list(ratings.c[*names[:3]]), ~ratings.c.outdated)
    engine.dispose()
    kept = [row for row in rows if not row[-1]]
    assert read["user"].tolist() == [row[0] for row in kept]
    numbers = np.array([row[1:3] for row in kept], float).reshape(-1, 2)
    np.testing.assert_array_equal(read[["rating", "time"]], numbers)
