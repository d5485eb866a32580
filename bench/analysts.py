"""A key through a Dataset, a filter, period ends, and a snapshot of dbt."""

import itertools
import os
import sys
from pathlib import Path
from statistics import median
from typing import Any

import zipchain as library
from daily import apply, first_load
from measure import REPEATS, at_most, faster, require_equal, timed, zipchain
from peers import DuckDb, DuckDbTable, scan
from questions import history
from support.dbt import Project
from workload import Workload, day

COLUMNS = "id,balance,label_3"
KEPT = "count_10 < 10"  # of 1,000 values, which no statistics can skip
MONTH_ENDS = [30, 58, 89, 119, 150, 180, 211, 242, 272, 303, 333, 364]


def one_key(table: Path, peer: DuckDb) -> None:
    dataset, file = library.open(table).dataset(), table.with_name("key.parquet")
    peer.db.register("lazy", dataset)
    ours, direct = [], []
    for (key,) in peer.run("SELECT id FROM t GROUP BY id ORDER BY hash(id) LIMIT 21"):
        query = f"FROM lazy WHERE id = '{key}'"
        ours.append(timed(peer.run, query))
        direct.append(zipchain("read", table, "--key-value", key, "-o", file).seconds)
        require_equal("a key's versions", peer.digest(f"({query})"), peer.digest(scan(file)))
    what = "One key from DuckDB through `dataset()`, beside `read --key-value`"
    at_most(what, median(ours), median(direct), 2)


def filtered(what: str, table: Path, peer: DuckDb) -> None:
    ours, theirs = table.with_name("ours.parquet"), table.with_name("theirs.parquet")
    query = f"""SELECT {COLUMNS}, start_date, end_date
        FROM {scan(table.with_name("duckdb.parquet"))} WHERE {KEPT}"""
    words = ["read", table, "--select", COLUMNS, "--where", KEPT, "-o", ours]
    runs = [
        (zipchain(*words).seconds, timed(peer.run, f"COPY ({query}) TO '{theirs}'"))
        for _ in range(7)
    ]
    require_equal(what, peer.digest(scan(ours)), peer.digest(scan(theirs)))
    at_most(what, median(run[0] for run in runs), median(run[1] for run in runs), 1.5)


def filters(workload: Workload, scratch: Path) -> None:
    history(workload, table := scratch / "t", peer := DuckDbTable(scratch / "duckdb"))
    peer.run(f"COPY t TO '{scratch / 'duckdb.parquet'}'")
    os.sync()
    one_key(table, peer)
    filtered("Three columns of 1% of the rows, beside DuckDB on its own Parquet", table, peer)


def month_ends(workload: Workload, scratch: Path) -> None:
    """Both sides take the same three columns."""
    table, peer = scratch / "t", DuckDb(scratch / "duckdb")
    first_load(table, workload)
    for number, end in enumerate(MONTH_ENDS, 1):
        apply(table, workload.changes(number), end - 10, "--changes")
    read = ["read", table, "--select", COLUMNS]
    every = ["--every", "month", "--from", day(0), "--to", day(MONTH_ENDS[-1])]
    files = {day(end): scratch / f"{end}.parquet" for end in MONTH_ENDS}
    ours, each = [], []
    for _ in range(REPEATS):
        os.sync()
        ours.append(zipchain(*read, *every, "-o", scratch / "all.parquet").seconds)
        os.sync()
        each.append(sum(zipchain(*read, "--as-of", d, "-o", f).seconds for d, f in files.items()))
    states = " UNION ALL ".join(
        f"SELECT DATE '{date}', id, balance, label_3 FROM {scan(file)}"
        for date, file in files.items()
    )
    digests = peer.digest(scan(scratch / "all.parquet")), peer.digest(f"({states})")
    require_equal("the month ends", *digests)
    what = "Twelve month ends to Parquet, beside twelve `read --as-of`"
    faster(what, median(ours), median(each), 3)

    def stream(*reads: dict[str, Any]) -> None:
        rows = (library.open(table).read(select=COLUMNS, **flags) for flags in reads)
        count = sum(batch.num_rows for each in rows for batch in each)
        require_equal("the streamed month ends", count, digests[0][0][0])

    at_once = {"every": "month", "from_": day(0), "to": day(MONTH_ENDS[-1])}
    ours = [timed(stream, at_once) for _ in range(REPEATS)]
    each = [timed(stream, *({"as_of": date} for date in files)) for _ in range(REPEATS)]
    faster("… as Arrow batches in Python", median(ours), median(each), 3)


def dbt(workload: Workload, scratch: Path) -> None:
    """Whole runs of `dbt snapshot`, of which the first load is not counted."""
    projects = {is_ours: Project(scratch / str(is_ours)) for is_ours in (True, False)}
    seconds: dict[bool, list[float]] = {True: [], False: []}

    def run(project: Project) -> None:
        if errors := project.build("snapshot"):
            sys.exit(str(errors))

    for number, (is_ours, project) in itertools.product(range(3), projects.items()):
        query = f"SELECT * FROM {scan(workload.whole(number))}"
        project.snapshot("users", query, is_ours, hard_deletes="invalidate")
        os.sync()
        seconds[is_ours].append(timed(run, project))
    digest = """SELECT count(*), sum(hash(*COLUMNS(*))) FROM (
        SELECT COLUMNS(lambda c: c NOT LIKE 'dbt%'), dbt_valid_to IS NULL FROM users)"""
    require_equal("the snapshots", *(project.sql(digest) for project in projects.values()))
    what = "`dbt snapshot` with the check strategy, beside dbt's own"
    faster(what, median(seconds[True][1:]), median(seconds[False][1:]), 2)
