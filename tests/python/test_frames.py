"""Rows to and from pyarrow, pandas, Polars and DuckDB."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import zipchain
from support.values import DAY, EVERY_TYPE, many


def test_duckdb_in_and_out(z):
    table = zipchain.create("users", key="id")
    table.apply(
        duckdb.sql("SELECT range AS id, 0 AS v FROM range(1000)"),
        date="2022-01-01",
        kind="snapshot",
    )
    history = zipchain.open("users").read()  # noqa: F841 (DuckDB finds it by its name)
    table.rollback("2021-01-01")
    for _ in range(2):
        assert duckdb.sql("SELECT count(*) FROM history").fetchall() == [(1000,)]


def test_four_libraries_give_the_same_load_and_take_the_rows(table):
    data = {"id": [1, 2], "v": ["张三", None], "tags": [["a"], []]}
    filtered = pd.DataFrame({name: [v[0], v[0], v[1], v[0]] for name, v in data.items()}).iloc[
        [2, 0, 1]
    ]
    frames = [pl.DataFrame(data), pa.table(data), filtered, duckdb.from_arrow(pa.table(data))]
    results = [table.apply(frame, date=DAY, kind="changes") for frame in frames]
    assert [result.committed for result in results] == [True, False, False, False]
    rows = table.read(sort=True)
    assert pa.table(rows)["v"].to_pylist() == pl.DataFrame(rows)["v"].to_list() == data["v"]
    assert rows.to_pandas()["id"].tolist() == pd.DataFrame.from_arrow(rows)["id"].tolist() == [1, 2]


def test_every_type_comes_back(table):
    table.apply(EVERY_TYPE, date=DAY, kind="snapshot")
    assert table.read(sort=True).to_arrow().select(EVERY_TYPE.column_names) == EVERY_TYPE


def test_a_snapshot_that_is_read_once_may_exceed_the_memory_limit(z):
    table = zipchain.create("t", key="id", memory_limit="16MB")
    table.apply(many(1_200_000), date=DAY, kind="snapshot")
    once = pa.RecordBatchReader.from_stream(
        many(1_200_000).project("id, if(id % 1000 = 0, 'new', v) AS v")
    )
    assert table.apply(once, date="2022-01-02", kind="snapshot").opened == 1200
    assert table.verify().faults == []


def test_polars_categories_are_text(table):
    kinds = {"v": pl.Categorical, "w": pl.List(pl.Enum(["b"]))}
    table.apply(
        pl.DataFrame({"id": [1], "v": ["a"], "w": [["b"]]}, kinds | {"id": int}),
        date=DAY,
        kind="changes",
    )
    assert pl.DataFrame(table.read()).select("v", "w").rows() == [("a", ["b"])]


@pytest.mark.parametrize("ids", [[1, 2, 3], [1, 2, 4]])
def test_only_a_named_index_is_a_column(table, ids):
    frame = pd.DataFrame({"id": ids, "v": 0}, index=[4, 9, 2])
    frame.to_parquet("saved.parquet")
    table.apply(frame.set_index("id"), date=DAY, kind="snapshot")
    for same in (frame, frame.set_index("id", drop=False), "saved.parquet"):
        assert table.apply(same, date=DAY, kind="snapshot").unchanged == 3


def test_floating_point_is_no_text_key(table):
    table.apply(pa.table({"id": ["1"]}), date=DAY, kind="snapshot")
    with pytest.raises(zipchain.RefusedError, match="floating point"):
        table.join(pd.DataFrame({"id": [1, None], "at": DAY}), at="at")
    with pytest.raises(zipchain.RefusedError, match="floating point"):
        table.apply(pa.table({"id": [1.0]}), date="2022-01-02", kind="changes")


@pytest.mark.parametrize(
    ("old", "new"), [(pa.scalar(2.0**24, "float"), 2.0**24 + 1), (2.0**53, 2**53 + 1)]
)
def test_a_number_that_its_column_would_round_is_refused(table, old, new):
    table.apply(pa.table({"id": [1], "v": [old]}), date=DAY, kind="changes")
    with pytest.raises(zipchain.RefusedError, match="does not fit"):
        table.apply(pa.table({"id": [1], "v": [new]}), date="2022-06-01", kind="changes")
