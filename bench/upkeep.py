"""Parts, overwritten columns, erase, expire and alter, beside the same table without them."""

import os
import shutil
from pathlib import Path
from statistics import median

import duckdb
import pyarrow.parquet
from daily import apply, copy_of, history_of, warm
from measure import REPEATS, Run, at_most, faster, require_equal, row, within, zipchain
from peers import DuckDb, scan
from workload import Workload, day

PARTS = 16
PART = "count_15"  # of which a key's value never changes
DAYS = 20


def in_parts(source: Path) -> Path:
    """The same files with a column `shard`."""
    folder = source.parent.with_name(source.parent.name + "-parts") / source.name
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for path in source.glob("*.parquet"):
            write(
                f"SELECT *, ({PART} % {PARTS})::INT AS shard FROM {scan(path)}", folder / path.name
            )
        (folder / "_SUCCESS").touch()
    return folder


def write(query: str, path: Path) -> None:
    rows = pyarrow.table(duckdb.sql(query))
    pyarrow.parquet.write_table(rows, path, compression="snappy", row_group_size=1 << 17)


def on_copies(table: Path, command: str, *words: object) -> tuple[Run, Path]:
    """The median of some runs, and what the last one left."""
    runs = []
    for _ in range(REPEATS):
        shutil.rmtree(table.with_name("copy"), ignore_errors=True)
        copy = copy_of(table, "copy")
        os.sync()
        runs.append(zipchain(command, copy, *words))
    return sorted(runs, key=lambda run: run.seconds)[REPEATS // 2], copy


def parts(workload: Workload, scratch: Path, peer: DuckDb) -> Path:
    """Returns the plain table after its days."""
    bare, parted = scratch / "plain", scratch / "parted"
    zipchain("init", bare, "--key", "id")
    zipchain("init", parted, "--key", "id", "--part-by", "shard", "--overwrite", "operate_time")
    for table in (bare, parted):
        apply(table, in_parts(workload.whole(0)), 0, "--snapshot")

    warm(whole := in_parts(workload.whole(1)))
    write(f"FROM {scan(whole / '*.parquet')} WHERE shard = 0", one := scratch / "one.parquet")
    flags = ["--date", day(1), "--snapshot"]
    of_all, left = on_copies(parted, "apply", whole, *flags)
    expected = history_of(left, peer, "FROM {} WHERE shard = 0")
    of_one, left = on_copies(parted, "apply", one, *flags, "--part", 0)
    require_equal("the parts", history_of(left, peer, "FROM {} WHERE shard = 0"), expected)
    at_most(f"a snapshot of one part of {PARTS}, beside all", of_one.seconds, of_all.seconds, 0.2)

    seconds: dict[Path, list[float]] = {bare: [], parted: []}
    for number in range(1, DAYS + 1):
        warm(source := in_parts(workload.changes(number)))
        for table, times in seconds.items():
            times.append(apply(table, source, number, "--changes").seconds)
    require_equal("the histories", history_of(parted, peer), history_of(bare, peer))
    what = "a day with parts and an overwritten column, beside a plain one"
    at_most(what, median(seconds[parted]), median(seconds[bare]), 1.3)
    return bare


def run(workload: Workload, scratch: Path) -> None:
    peer = DuckDb(scratch / "duckdb")
    table = parts(workload, scratch, peer)
    zipchain("read", table, "-o", history := scratch / "before.parquet")
    before = scan(history)
    write(
        f"SELECT DISTINCT id FROM {before} ORDER BY hash(id) LIMIT 10000",
        keys := scratch / "keys.parquet",
    )
    [(key,)] = peer.run(f"SELECT min(id) FROM {scan(keys)}")
    compact = on_copies(table, "compact")[0].seconds

    def check(words: list[object], expected: str) -> tuple[Run, Path]:
        done, left = on_copies(table, str(words[0]), *words[1:])
        require_equal("the histories", history_of(left, peer), peer.digest(f"({expected})"))
        return done, left

    one, left = check(["erase", "--key-value", key], f"FROM {before} WHERE id <> '{key}'")
    faster("erasing one key, beside `compact`", one.seconds, compact, 4)
    zipchain("vacuum", left, "--keep", "0d")
    old, new = ({path.name for path in (folder / "rows").iterdir()} for folder in (table, left))
    row("… files of rows that it rewrote", f"{len(old - new)}", f"{len(old)} in all")

    runs = []
    cases: list[tuple[str, list[object], str]] = [
        (
            "erasing 10,000 keys",
            ["erase", "--keys", keys],
            f"FROM {before} WHERE id NOT IN (SELECT id FROM {scan(keys)})",
        ),
        (
            "`expire` of half the days",
            ["expire", "--before", day(DAYS // 2)],
            f"FROM {before} WHERE end_date >= DATE '{day(DAYS // 2)}'",
        ),
        (
            "`alter --remove`",
            ["alter", "--remove", "email"],
            f"SELECT * EXCLUDE email FROM {before}",
        ),
        (
            "`alter --type`",
            ["alter", "--type", "count_1:string"],
            f"SELECT * REPLACE (count_1::VARCHAR AS count_1) FROM {before}",
        ),
    ]
    for what, words, expected in cases:
        runs.append(check(words, expected)[0])
        at_most(f"{what}, beside `compact`", runs[-1].seconds, compact, 1.5)
    within("… their peak memory", max(run.megabytes for run in runs), 2048)
