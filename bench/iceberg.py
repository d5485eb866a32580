"""A night of `apply` and `publish` to Iceberg, and what a year of them does to the readers."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow.parquet
from cluster import SPARK, digest
from daily import apply, copy_of, first_load, history_of, warm
from measure import (
    BINARY,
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
from peers import OPEN, DuckDb, DuckDbFiles, DuckDbTable, SparkIceberg, scan, spark_job
from pyiceberg.table import StaticTable
from releases import release_2
from support import servers
from workload import Workload, day


@dataclass(frozen=True)
class Night:
    seconds: float
    megabytes: float
    written: int  # bytes, in the table and in the folder


def sizes(*folders: Path) -> dict[Path, int]:
    return {
        path: path.stat().st_size for one in folders for path in one.rglob("*") if path.is_file()
    }


def publish(table: Path, *flags: str, binary: Path = BINARY) -> Run:
    words = ["publish", table, folder_of(table), "--format", "iceberg", *flags]
    return zipchain(*words, binary=binary)


def folder_of(table: Path) -> Path:
    return table.with_name(table.name + "-iceberg")


def night(table: Path, source: Path, number: int, binary: Path = BINARY) -> Night:
    warm(source)
    before = sizes(table, folder_of(table))
    runs = [
        zipchain("apply", table, source, "--date", day(number), "--changes", binary=binary),
        publish(table, binary=binary),
    ]
    after = sizes(table, folder_of(table))
    return Night(
        sum(run.seconds for run in runs),
        max(run.megabytes for run in runs),
        sum(size for path, size in after.items() if path not in before),
    )


def published(table: Path, peer: DuckDb, columns: tuple[str, ...] = ("*",)) -> object:
    rows = StaticTable.from_metadata(str(folder_of(table))).scan(selected_fields=columns)
    peer.db.register("published", rows.to_arrow_batch_reader())
    return peer.digest("published")


def usual(nights: list[Night]) -> float:
    return median(one.seconds for one in nights)


def beside_release_2(workload: Workload, scratch: Path) -> None:
    """Each changed row differs in a random column, so no column can be left unread."""
    binaries = {scratch / "scattered": BINARY, scratch / "release-2": release_2(workload.root)}
    nights: dict[Path, list[Night]] = {table: [] for table in binaries}
    changes: dict[Path, list[float]] = {table: [] for table in binaries}
    for table, binary in binaries.items():
        zipchain("init", table, "--key", "id", binary=binary)
        zipchain("apply", table, workload.whole(0), "--date", day(0), "--snapshot", binary=binary)
        publish(table, binary=binary)
    for number in range(1, 6):
        for table, binary in binaries.items():
            nights[table].append(night(table, workload.scattered_changes(number), number, binary))
            period = ["--from", day(number), "--to", day(number)]
            out = table.with_suffix(".parquet")
            changes[table].append(
                zipchain("changes", table, *period, "-o", out, binary=binary).seconds
            )
    checker = DuckDb(scratch / "checker")
    require_equal("the histories", *(published(table, checker) for table in binaries))
    outputs = [scan(table.with_suffix(".parquet")) for table in binaries]
    require_equal("the changes", *map(checker.digest, outputs))
    ours, theirs = binaries
    at_most(
        "a night in which each row changes a random column, beside release 2",
        usual(nights[ours]),
        usual(nights[theirs]),
        1,
    )
    at_most("… `changes` of that day", median(changes[ours]), median(changes[theirs]), 1)
    for table in binaries:
        shutil.rmtree(table)
        shutil.rmtree(folder_of(table))


def beside_spark(
    table: Path, workload: Workload, scratch: Path
) -> tuple[list[Night], float, float]:
    """Our first five nights, and Spark's time for one by each of its two ways."""
    zipchain("publish", table, old := scratch / "old")
    with servers.spark(scratch, "local[*]", SPARK | servers.iceberg_in_spark(scratch)) as session:

        def ours() -> object:
            return digest(session.read.format("iceberg").load(str(folder_of(table))))

        nights = [night(table, workload.changes(1), 1)]
        expected = ours()  # which also warms the JVM
        rewrite = timed(spark_job, session, old, workload.changes(1), 1, False, scratch / "new")
        require_equal(
            "the histories", digest(session.read.orc(str(scratch / "new")).drop("dt")), expected
        )
        peer, merges = SparkIceberg(session, workload.whole(0)), []
        for number in range(1, 6):
            nights += [night(table, workload.changes(number), number)] if number > 1 else []
            merges.append(timed(peer.changes, workload.changes(number), number))
        require_equal("the histories", digest(session.table(peer.name)), ours())
    return nights, rewrite, median(merges[2:])


def nights(workload: Workload, scratch: Path) -> None:
    first_load(table := scratch / "t", workload)
    current = copy_of(table, "current")
    first = publish(table)
    row("the first publish", f"{first.seconds:.3g} s")
    whole = size_of(folder_of(table))
    ours, rewrite, merge = beside_spark(table, workload, scratch)

    files = DuckDbFiles(scratch / "files")
    files.first_load(workload.whole(0))
    rewrites = [timed(files.changes, workload.changes(n), n) for n in range(1, 6)]
    require_equal("the histories", published(table, files), files.digest(scan(files.folder)))
    ours += [night(table, workload.changes(n), n) for n in range(6, 101)]
    faster("a night, beside Spark's FULL JOIN and rewrite", usual(ours), rewrite, 200)
    faster("a night, beside Spark's MERGE and INSERT on Iceberg", usual(ours), merge, 10)
    faster("a night, beside DuckDB rewriting Parquet files", usual(ours), median(rewrites), 30)
    worst = max(one.seconds for one in ours)
    at_most("the worst of 100 nights, beside the median", worst, usual(ours), 1.6)
    for what, pick in (
        ("a night's bytes, beside the published table's", median),
        ("… the worst of 100", max),
    ):
        at_most(what, pick([one.written for one in ours]) / 1e6, whole / 1e6, 0.01, "MB")

    peer = DuckDbTable(scratch / "duckdb")
    peer.first_load(workload.whole(0))
    publish(current, "--current")
    present, in_place = [], []
    for number in range(1, 101):
        present.append(night(current, workload.changes(number), number))
        in_place.append(timed(peer.changes, workload.changes(number), number))
    require_equal("the histories", published(table, peer), peer.digest("t"))
    require_equal(
        "the open versions",
        published(current, peer),
        peer.digest(f"(FROM t WHERE end_date = {OPEN})"),
    )
    faster("a night with `--current`, beside DuckDB in place", usual(present), median(in_place), 2)

    # Both kinds of night take turns, so that they meet a table of one age.
    few, many = [], []
    for number in range(101, 115, 2):
        few.append(night(table, workload.changes(number, workload.rows // 10_000), number))
        many.append(night(table, workload.changes(number + 1), number + 1))
    require_equal("the histories", published(table, peer), history_of(table, peer))
    at_most("a night of 1,000 changes, beside one of 20,000", usual(few), usual(many), 0.35)
    beside_release_2(workload, scratch)
    within(
        "peak memory of all these",
        max(first.megabytes, *(one.megabytes for one in ours + present)),
        2048,
    )


def hundred_million(scratch: Path) -> None:
    """Seventeen nights, so that some of them fold files and merge deletes."""
    workload, table = Workload(scratch, 100_000_000), scratch / "t"
    first_load(table, workload)
    shutil.rmtree(workload.whole(0))
    first = publish(table)
    within(
        f"the first publish of 100 million rows, in {first.seconds:.0f} s", first.megabytes, 2048
    )
    ours = [night(table, workload.changes(number), number) for number in range(1, 18)]
    seconds = [one.seconds for one in ours]
    within(
        f"… 17 nights, in {median(seconds):.3g} s and at worst {max(seconds):.3g} s",
        max(one.megabytes for one in ours),
        2048,
    )
    checker, out = DuckDb(scratch / "checker"), scratch / "history.parquet"
    zipchain("read", table, "--select", "id,balance", "-o", out)
    require_equal(
        "the histories",
        published(table, checker, ("id", "balance", "start_date", "end_date")),
        checker.digest(scan(out)),
    )


def year(root: Path, scratch: Path) -> None:
    workload, aged = Workload(root, 1_000_000), scratch / "t"
    first_load(aged, workload)
    publish(aged, "--keep", "0d")
    for number in range(1, 366):
        pyarrow.parquet.write_table(workload.changed_rows(number), scratch / "day.parquet")
        apply(aged, scratch / "day.parquet", number, "--changes")
        publish(aged)
    publish(fresh := copy_of(aged, "fresh"))
    folders = [folder_of(aged), folder_of(fresh)]
    checker, where = DuckDb(scratch / "checker"), "end_date = '9999-12-31'"
    require_equal("the histories", published(aged, checker), published(fresh, checker))
    at_most(
        "the folder after 365 nights, beside a fresh one",
        size_of(folders[0]) / 1e6,
        size_of(folders[1]) / 1e6,
        1.5,
        "MB",
    )

    def read(what: str, reader: Any) -> None:
        rounds = [[timed(reader, str(folder)) for folder in folders] for _ in range(7)][2:]
        at_most(
            f"… {what} reading the open versions",
            median(one[0] for one in rounds),
            median(one[1] for one in rounds),
            2,
        )

    read("pyiceberg", lambda folder: StaticTable.from_metadata(folder).scan(where).to_arrow())
    with servers.spark(scratch, "local[*]", SPARK | servers.iceberg_in_spark(scratch)) as session:
        read(
            "Spark",
            lambda folder: (
                session.read.format("iceberg")
                .load(folder)
                .where(where)
                .write.format("noop")
                .mode("append")
                .save()
            ),
        )
