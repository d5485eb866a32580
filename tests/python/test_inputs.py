"""Cursors and iterators of frames as inputs."""

import datetime
import sqlite3
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import zipchain

DAY = {"date": "2022-01-01", "kind": "snapshot"}


@pytest.fixture
def table(z):
    return zipchain.create("t", key="id")


def test_a_cursor_whose_first_values_are_null(table):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE u (id, n, scan)")
    db.executemany(
        "INSERT INTO u VALUES (?, ?, ?)",
        [(i, 7 if i > 15_000 else None, "x") for i in range(25_000)],
    )
    assert table.apply(db.execute("SELECT * FROM u"), **DAY).opened == 25_000
    assert table.read().schema.types[:3] == [pa.int64(), pa.int64(), pa.string()]
    assert not table.apply(
        pd.read_sql("SELECT * FROM u", db, chunksize=5_000, dtype_backend="pyarrow"), **DAY
    ).committed


def test_a_cursor_of_types_that_no_column_has(table):
    query = (
        "SELECT 1 AS id, 1.5::DECIMAL(4,2) AS m, INTERVAL 25 HOUR AS t, uuid"
        " '00000000-0000-0000-0000-000000000001' AS u"
    )
    table.apply(duckdb.connect().execute(query), **DAY)
    table.apply(
        duckdb.connect().execute(query.replace("1.5::DECIMAL(4", "123456::DECIMAL(9")),
        date="2022-01-02",
        kind="changes",
    )
    [row] = table.read(current=True).to_arrow().to_pylist()
    assert (row["m"], row["t"], row["u"][-2:]) == (Decimal(123456), "25:00:00", "01")


def test_a_cursor_with_no_rows_is_an_empty_load_and_one_with_no_query_a_wrong_call(table):
    cursor = sqlite3.connect(":memory:").cursor()
    with pytest.raises(zipchain.WrongCallError, match="execute"):
        table.apply(cursor, **DAY)
    assert (
        table.apply(
            cursor.execute("SELECT 1 AS id WHERE 0"), date="2022-01-01", kind="changes"
        ).rows
        == 0
    )


def test_frames_of_any_library_in_any_order_of_columns(table):
    def frames():
        yield pd.DataFrame({"id": [1], "born": [None]})
        yield pl.DataFrame({"born": [datetime.date(1990, 1, 2)], "id": [2]})

    table.apply(frames(), **DAY)
    assert table.read(sort=True).to_arrow()["born"].to_pylist() == [None, datetime.date(1990, 1, 2)]


def test_frames_that_differ_or_fail_commit_nothing(table):
    def failing():
        yield pa.table({"id": [1]})
        raise ConnectionError

    with pytest.raises(ConnectionError):
        table.apply(failing(), **DAY)
    for other, words in [({"id": [2], "v": [1]}, "frame 2"), ({"id": ["x"]}, "types")]:
        with pytest.raises(zipchain.RefusedError, match=words):
            table.apply([pa.table({"id": [1]}), pa.table(other)], **DAY)
    assert len(table.log()) == 1


def test_partial_rows_and_conditions(table):
    table.apply(pa.table({"id": [1, 2], "v": ["a", "a"]}), **DAY)
    rows = pa.table({"id": [1, 2, 3, None], "op": ["U", "X", "U", "U"]})
    result = table.apply(
        rows,
        date="2022-01-02",
        kind="changes",
        partial="absent",
        delete_when=["op=D", "op=X"],
        skip_when="id=",
    )
    assert (result.unchanged, result.closed, result.incomplete, result.warnings) == (1, 1, 1, [])


def test_deletions_among_rows_whose_text_is_views(z):
    rows = pl.DataFrame(
        {"id": ["a", "b"], "tags": [["x"], ["y"]], "home": [{"city": "A"}] * 2, "op": ["U", "D"]}
    )
    rows = rows.with_columns(
        pair=pl.Series([["p", "q"]] * 2, dtype=pl.Array(pl.String, 2)),
        sort=pl.Series(["s", "t"], dtype=pl.Categorical),
    )
    table = zipchain.create("t", key="id")
    table.apply(rows, date="2022-01-01", kind="changes", delete_when="op=D")
    assert table.read().to_arrow().drop_columns(["start_date", "end_date"]).to_pylist() == [
        {"id": "a", "tags": ["x"], "home": {"city": "A"}, "pair": ["p", "q"], "sort": "s"}
    ]
