"""`changes` and `timeline`, beside DuckDB's window query and range join on the same history."""

from pathlib import Path

import duckdb
from daily import apply, compare_query, first_load
from measure import within, zipchain
from peers import DuckDbTable, scan
from workload import Workload, day

DAYS = 30
SHOPS = 2250  # the values of count_15


def changes_query(columns: list[str], date: str) -> str:
    """Only the versions that start or end that day go into the window, which favours it."""
    differing = ", ".join(f"CASE WHEN old_{c} IS DISTINCT FROM {c} THEN '{c}' END" for c in columns)
    return f"""
        SELECT id, start_date AS changed_at,
            CASE WHEN follows THEN 'changed' ELSE 'added' END AS change,
            CASE WHEN follows THEN concat_ws(',', {differing}) END AS changed_columns,
            {", ".join(f"old_{c}, {c} AS new_{c}" for c in columns)}
        FROM (SELECT *, lag(true) OVER w AS follows,
                {", ".join(f"lag({c}) OVER w AS old_{c}" for c in columns)}
            FROM t WHERE start_date = DATE '{date}' OR end_date = DATE '{date}' - 1
            WINDOW w AS (PARTITION BY id ORDER BY start_date))
        WHERE start_date = DATE '{date}' ORDER BY id"""


def timeline_query(other: str, on: str) -> str:
    """Every version has a counterpart all along, so it looks for no gaps, which favours it."""
    return f"""
        SELECT t.* EXCLUDE (start_date, end_date), o.level,
            greatest(t.start_date, o.start_date) AS start_date,
            least(t.end_date, o.end_date) AS end_date
        FROM t JOIN {other} o ON t.{on} = o.{on}
            AND t.start_date <= o.end_date AND o.start_date <= t.end_date
        ORDER BY t.id, greatest(t.start_date, o.start_date)"""


def second_table(table: Path, key: str, keys: str) -> None:
    """Of which one key in 500 changes each day."""
    zipchain("init", table, "--key", key)
    for number in range(DAYS + 1):
        rows = f"SELECT {key}, {number} AS level FROM ({keys})"
        some = f" WHERE hash({key}, {number}) % 500 = 0" * (number > 0)
        source = table.with_suffix(".parquet")
        duckdb.execute(f"COPY ({rows}{some}) TO '{source}'")
        apply(table, source, number, "--changes")


def run(workload: Workload, scratch: Path) -> None:
    users, shops, levels = (scratch / name for name in ("t", "shops", "levels"))
    first_load(users, workload)
    for number in range(1, DAYS + 1):
        apply(users, workload.changes(number), number, "--changes")
    zipchain("read", users, "--current", "--select", "id", "-o", ids := scratch / "ids.parquet")
    second_table(shops, "count_15", f"SELECT range::INT AS count_15 FROM range({SHOPS})")
    second_table(levels, "id", f"SELECT id FROM {scan(ids)}")
    peer = DuckDbTable(scratch / "duckdb")
    for table in (users, shops, levels):
        zipchain("read", table, "-o", history := scratch / "history.parquet")
        peer.run(f"CREATE TABLE {table.name} AS FROM {scan(history)}; CHECKPOINT")

    columns = [name for name, *_ in peer.run("DESCRIBE t")][1:-2]
    date = day(DAYS // 2)
    cases: list[tuple[str, list[object], str, float]] = [
        (
            "`changes` of one day",
            ["changes", "--from", date, "--to", date],
            changes_query(columns, date),
            2.5,
        ),
        (
            f"`timeline` with a table of {SHOPS:,} keys",
            ["timeline", shops],
            timeline_query("shops", "count_15"),
            1,
        ),
        (
            "… with a table of the same keys",
            ["timeline", levels],
            timeline_query("levels", "id"),
            1,
        ),
    ]
    runs = [compare_query(case[0], users, peer, *case[1:]) for case in cases]
    zipchain("compact", users)
    runs.append(compare_query("`changes` after `compact`", users, peer, *cases[0][1:]))
    within("… their peak memory", max(run.megabytes for run in runs), 2048)
