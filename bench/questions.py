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


def history(workload: Workload, users: Path, peer: DuckDbTable) -> None:
    """Gives both sides the same table after a month of changes."""
    first_load(users, workload)
    for number in range(1, DAYS + 1):
        apply(users, workload.changes(number), number, "--changes")
    copy_to(peer, users)


def copy_to(peer: DuckDbTable, table: Path) -> None:
    zipchain("read", table, "-o", rows := table.with_name("history.parquet"))
    peer.run(f"CREATE TABLE {table.name} AS FROM {scan(rows)}; CHECKPOINT")


def changes(workload: Workload, scratch: Path) -> None:
    history(workload, users := scratch / "t", peer := DuckDbTable(scratch / "duckdb"))
    columns = [name for name, *_ in peer.run("DESCRIBE t")][1:-2]
    date = day(DAYS // 2)
    words: list[object] = ["changes", "--from", date, "--to", date]
    compare_query("`changes` of one day", users, peer, words, changes_query(columns, date), 2.5)
    zipchain("compact", users)
    compare_query("… after `compact`", users, peer, words, changes_query(columns, date), 2.5)


def timelines(workload: Workload, scratch: Path) -> None:
    users, shops, levels = (scratch / name for name in ("t", "shops", "levels"))
    history(workload, users, peer := DuckDbTable(scratch / "duckdb"))
    zipchain("read", users, "--current", "--select", "id", "-o", ids := scratch / "ids.parquet")
    second_table(shops, "count_15", f"SELECT range::INT AS count_15 FROM range({SHOPS})")
    second_table(levels, "id", f"SELECT id FROM {scan(ids)}")
    runs = []
    for what, other, on in (
        (f"`timeline` with a table of {SHOPS:,} keys", shops, "count_15"),
        ("… with a table of the same keys", levels, "id"),
    ):
        copy_to(peer, other)
        query = timeline_query(other.name, on)
        runs.append(compare_query(what, users, peer, ["timeline", other], query, 1))
    within("… their peak memory", max(run.megabytes for run in runs), 2048)
