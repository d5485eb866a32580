"""Reads, differences and joins."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import zipchain
from support.program import write
from support.values import DAY


def test_keys_come_in_any_collection(table):
    table.apply(pa.table({"id": ["1", "2", "None"]}), date=DAY, kind="snapshot")
    for keys in ({"1", "2"}, range(1, 3), pd.Series([1, 2]).unique(), pl.Series(["1", "2"])):
        assert sorted(table.read(key_value=keys).to_pandas().id) == ["1", "2"]
    for wrong in ({"key_value": [None]}, {"key_value": set()}, {"as_of": ""}):
        with pytest.raises(zipchain.WrongCallError):
            table.read(**wrong)


def test_no_facts_keep_their_columns(table):
    table.apply(pa.table({"id": [1]}), date=DAY, kind="snapshot")
    none = pd.DataFrame({"id": [1], "paid": [DAY], "amount": [2]}).head(0)
    none.to_parquet("none.parquet")
    for facts in (none, "none.parquet", write("none.csv", "id,paid,amount\n")):
        assert list(table.join(facts, at="paid").to_pandas())[:3] == ["id", "paid", "amount"]


def test_a_diff_is_of_one_commit_however_often_it_is_read(table):
    table.apply(pa.table({"id": [1], "v": ["a"]}), date=DAY, kind="changes")
    rows = table.diff("2021-01-01", "2023-01-01")
    first = rows.to_arrow()
    table.apply(pa.table({"id": [2], "n": [5]}), date="2022-06-01", kind="changes", evolve=True)
    assert rows.to_arrow() == first and first.num_rows == 1


def test_facts_pass_through_a_join_in_types_that_no_table_stores(table):
    table.apply(pa.table({"id": [1], "v": ["a"]}), date=DAY, kind="changes")
    at, took = pa.array([1700000000123456789], "timestamp[ns]"), pa.array([5], "duration[s]")
    facts = pa.table({"id": [1], "at": at, "took": took})
    for given in (facts, facts.append_column("pair", pa.array([[1, 2]], pa.large_list(took.type)))):
        for unordered in (False, True):
            joined = table.join(given, at="at", unordered=unordered).to_arrow()
            assert joined.select(given.column_names) == given and joined["v"].to_pylist() == ["a"]


def test_an_unordered_join_gives_the_facts_as_their_versions_come(table):
    table.apply(pa.table({"id": [1, 2], "v": ["a", "b"]}), date=DAY, kind="changes")
    joined = table.join(pa.table({"id": [3, 2, 1, 2], "at": [DAY] * 4}), at="at", unordered=True)
    assert (joined.to_arrow()["v"].to_pylist(), joined.unmatched) == (["a", "b", "b", None], 1)
