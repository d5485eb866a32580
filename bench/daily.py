"""Corrections, and queries beside DuckDB after 100 days."""

import os
import shutil
from pathlib import Path
from statistics import median

import pyarrow.parquet
import zipchain as library
from measure import (
    REPEATS,
    Run,
    at_most,
    faster,
    require_equal,
    row,
    size_of,
    timed,
    within,
    zipchain,
)
from peers import DuckDb, DuckDbFiles, DuckDbTable, scan
from workload import Workload, day


def apply(table: Path, source: Path, number: int, *flags: str) -> Run:
    return zipchain("apply", table, source, "--date", day(number), *flags)


def first_load(table: Path, workload: Workload) -> Run:
    zipchain("init", table, "--key", "id")
    return apply(table, workload.whole(0), 0, "--snapshot")


def copy_of(table: Path, name: str) -> Path:
    """A table's files never change, so links will do."""
    return shutil.copytree(table, table.with_name(name), copy_function=os.link)


def history_of(table: Path, peer: DuckDb, query: str = "FROM {}") -> object:
    out = table.with_name("history.parquet")
    zipchain("read", table, "-o", out)
    digest = peer.digest(f"({query.format(scan(out))})")
    out.unlink()
    return digest


def warm(*folders: Path) -> None:
    """Both sides read their input from memory, and neither waits for the other's writes."""
    for folder in folders:
        for path in folder.iterdir():
            path.read_bytes()
    os.sync()


def forget(*folders: Path) -> None:
    """Drops these files from the page cache."""
    os.sync()
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with path.open() as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def flags_for(form: str, workload: Workload) -> list[str]:
    """Of a snapshot in this form."""
    names = pyarrow.parquet.read_schema(next(workload.whole(0).glob("part-*"))).names
    columns = ["--columns", ",".join(names)] if form == "hive" else []
    return ["--snapshot", "--input-format", form, *columns]


def days(table: Path, peer: DuckDbTable, workload: Workload, numbers: range) -> tuple[float, float]:
    ours, theirs = [], []
    for number in numbers:
        warm(source := workload.changes(number))
        ours.append(apply(table, source, number, "--changes").seconds)
        theirs.append(timed(peer.changes, source, number))
    return median(ours), median(theirs)


def corrections(table: Path, workload: Workload) -> None:
    """`table` has the first load. Day 2 is first loaded wrong, and replaced after day 30."""
    right, wrong = copy_of(table, "right"), copy_of(table, "wrong")
    through_python = library.open(copy_of(table, "python"))
    ours, in_python = [], []
    for number in range(1, 31):
        source = workload.changes(number)
        apply(wrong, workload.changes(31) if number == 2 else source, number, "--changes")
        ours.append(apply(right, source, number, "--changes").seconds)
        in_python.append(
            timed(lambda s, n: through_python.apply(s, date=day(n), kind="changes"), source, number)
        )
    replace = apply(wrong, workload.changes(2), 2, "--changes", "--replace")
    at_most("replacing day 2 of 30, beside a new day", replace.seconds, median(ours), 5)
    at_most("a day through Python, beside the command line", median(in_python), median(ours), 1.1)
    checker = DuckDb(table.with_name("checker"))
    expected = history_of(right, checker)
    for other in ("wrong", "python"):
        require_equal("the histories", history_of(table.with_name(other), checker), expected)


def compare_query(
    what: str, table: Path, peer: DuckDbTable, words: list[object], query: str, target: float
) -> Run:
    ours, theirs = table.with_name("ours.parquet"), table.with_name("theirs.parquet")
    runs, seconds = [], []
    for repeat in range(REPEATS):
        os.sync()
        runs.append(zipchain(words[0], table, *words[1:], "-o", ours))
        seconds.append(timed(peer.run, f"COPY ({query}) TO '{theirs}'"))
        if repeat == 0:
            digests = [peer.digest(scan(path, "ORDER BY" in query)) for path in (ours, theirs)]
            require_equal(f"the rows of {what}", *digests)
        ours.unlink()
        theirs.unlink()
    faster(what, median(run.seconds for run in runs), median(seconds), target)
    return runs[0]


def queries(table: Path, peer: DuckDbTable, workload: Workload) -> list[Run]:
    as_of: list[object] = ["read", "--as-of", day(50)]
    where = f"FROM t WHERE DATE '{day(50)}' BETWEEN start_date AND end_date"
    runs = [
        compare_query("`read --as-of` to Parquet after 100 days", table, peer, as_of, where, 1.5)
    ]

    keys = peer.run("SELECT id FROM t GROUP BY id HAVING count(*) = 2 ORDER BY hash(id) LIMIT 21")
    ours, theirs = [], []
    for (key,) in keys:
        query = f"FROM t WHERE id = '{key}'"
        ours.append(
            zipchain(
                "read", table, "--key-value", key, "-o", table.with_name("key.parquet")
            ).seconds
        )
        theirs.append(timed(peer.run, query))
        require_equal(
            "a key's rows",
            peer.digest(scan(table.with_name("key.parquet"))),
            peer.digest(f"({query})"),
        )
    faster("one key's history", median(ours), median(theirs), 1)

    facts = workload.facts(100)
    join = f"""SELECT f.*, t.* EXCLUDE id FROM {scan(facts)} f
        LEFT JOIN t ON f.id = t.id AND f.paid::DATE BETWEEN start_date AND end_date"""
    words: list[object] = ["join", facts, "--at", "paid"]
    what = "`join` of as many facts as keys, to Parquet"
    runs.append(compare_query(what, table, peer, words, join + " ORDER BY order_id", 1.2))
    what = "… `--unordered`, beside a join that loses the facts' order too"
    runs.append(compare_query(what, table, peer, [*words, "--unordered"], join, 1))
    runs.append(zipchain("compact", table))
    row("`compact`", f"{runs[-1].seconds:.3g} s")
    return [*runs, compare_query("`read --as-of` after `compact`", table, peer, as_of, where, 1.5)]


def run(workload: Workload, scratch: Path) -> None:
    table, peer, files = (
        scratch / "t",
        DuckDbTable(scratch / "duckdb"),
        DuckDbFiles(scratch / "files"),
    )
    first = first_load(table, workload)
    loaded = copy_of(table, "loaded")
    files.first_load(workload.whole(0))
    rewrite = median(timed(files.changes, workload.changes(n), n) for n in range(1, REPEATS + 1))
    peer.first_load(workload.whole(0))
    days(table, peer, workload, range(1, REPEATS + 1))
    require_equal("the histories", files.digest(scan(files.folder)), peer.digest("t"))
    at_most(
        "bytes stored, beside DuckDB's Parquet files",
        size_of(table) / 1e9,
        size_of(files.folder) / 1e9,
        1.1,
        "GB",
    )

    ours, _ = days(table, peer, workload, range(REPEATS + 1, 100))
    faster("a day of changes, beside DuckDB rewriting Parquet files", ours, rewrite, 80)
    forget(table, workload.changes(100))
    row(
        "… with a cold cache",
        f"{apply(table, workload.changes(100), 100, '--changes').seconds:.3g} s",
    )
    peer.changes(workload.changes(100), 100)
    require_equal("the histories", history_of(table, peer), peer.digest("t"))
    corrections(loaded, workload)
    runs = [first, *queries(table, peer, workload), zipchain("verify", table)]
    within(
        "peak memory of the first load, reads, `join`, `compact` and `verify`",
        max(run.megabytes for run in runs),
        2048,
    )
