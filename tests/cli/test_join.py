"""Joins too large for their memory, against DuckDB's."""

import duckdb
import pytest

FACTS = """SELECT range AS n, CASE WHEN range % 3 = 0 THEN 7 WHEN range % 50 > 0
    THEN (hash(range) % 210000)::BIGINT END AS id, [range::VARCHAR, NULL] AS tags,
    DATE '2021-12-31' + (hash(-range) % 4)::INT AS paid FROM range(400000)"""
ROWS = """SELECT range AS id, repeat('x', range % 400) || {0} AS note, 'v' || range % 5 AS label,
    nullif(range % 7, 0) AS n, {{'a': [range, {0}]}} AS nested FROM range(0, 200000, {0})"""


@pytest.mark.parametrize("memory", ["32MB", "2GB"])
def test_each_fact_meets_its_version_in_either_order(z, memory):
    z("init t --key id")
    for day in (1, 2):
        duckdb.sql(f"COPY ({ROWS.format(day)}) TO 'in.parquet'")
        z(f"apply t in.parquet --date 2022-01-0{day} --changes")
    duckdb.sql(f"COPY ({FACTS}) TO 'facts.parquet'")
    z("read t -o t.parquet")
    expected = duckdb.sql("""SELECT f.*, t.* EXCLUDE id RENAME n AS dim_n FROM 'facts.parquet' f
        LEFT JOIN 't.parquet' t ON f.id = t.id AND paid BETWEEN start_date AND end_date
        ORDER BY f.n""").to_arrow_table()
    for flag, order in [("", ""), ("--unordered", "ORDER BY n")]:
        z(f"join t facts.parquet --at paid --memory-limit {memory} -o out.parquet {flag}")
        assert duckdb.sql(f"FROM 'out.parquet' {order}").to_arrow_table().equals(expected)
