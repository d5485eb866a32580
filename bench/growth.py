"""What happens with more days and more keys."""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import duckdb
import pyarrow.parquet
import zipchain as library
from daily import apply, copy_of, days, first_load, flags_for, forget, warm
from measure import Run, at_most, faster, require_equal, row, size_of, timed, within, zipchain
from peers import DuckDbTable
from workload import Workload, day


def age(root: Path, scratch: Path) -> None:
    """A million keys for ten years. The days after the thousandth load through Python."""
    workload, table = Workload(root, 1_000_000), scratch / "t"
    first_load(table, workload)
    seconds = []
    for number in range(1, 3650):
        rows = workload.changed_rows(number)
        if number > 1000:
            library.open(table).apply(rows, date=day(number), kind="changes")
            continue
        pyarrow.parquet.write_table(rows, scratch / "day.parquet")
        seconds.append(apply(table, scratch / "day.parquet", number, "--changes").seconds)
    at_most(
        "of 1,000 days, the last 50 beside the first 50",
        median(seconds[-50:]),
        median(seconds[:50]),
        1.5,
    )
    row(f"… the slowest, day {seconds.index(max(seconds)) + 1}", f"{max(seconds):.3g} s")
    read = zipchain("read", table, "-o", scratch / "all.parquet").seconds
    stats = zipchain("stats", table, "--json")
    require_equal("the versions", stats.json()["closed_versions"], 3649 * 1500)
    at_most("`stats` after 3,650 days, beside a full `read`", stats.seconds, read, 3)
    at_most(
        "`report`, likewise", zipchain("report", table, "-o", scratch / "r.html").seconds, read, 3
    )
    size = (scratch / "r.html").stat().st_size / 1e6
    row("… its page", f"{size:.2g} MB", target="< 2 MB", met=size < 2)


def snapshots_in_each_form(workload: Workload, table: Path) -> dict[str, Run]:
    """Each undoes the one day of changes that the table has."""
    runs = {}
    for form, name in {"parquet": "a Parquet", "orc": "an ORC", "hive": "a Hive text"}.items():
        forget(source := workload.whole_as(form, 0))
        copy = copy_of(table, f"{table.name}-{form}")
        run = runs[f"{name} snapshot"] = apply(
            copy, source, 2, "--json", *flags_for(form, workload)
        )
        counts = (run.json()["opened"], run.json()["closed"])
        require_equal("the counts", counts, (workload.rows * 3 // 2000, workload.rows // 500))
        if form != "parquet":
            shutil.rmtree(source)
    return runs


def each_command(workload: Workload, table: Path) -> dict[str, Run]:
    """All but the day start with a cold cache."""
    forget(workload.whole(0))
    runs = {"the first load": first_load(table, workload)}
    changes = [apply(table, workload.changes(1), 1, "--changes")]
    runs |= snapshots_in_each_form(workload, table)
    changes += [apply(table, workload.changes(n), n, "--changes") for n in range(2, 7)]
    runs["a day"] = sorted(changes, key=lambda run: run.seconds)[2]
    nowhere = ["--format", "parquet", "-o", "/dev/null"]
    join = ["join", table, workload.facts(6), "--at", "paid", *nowhere]
    published = table.with_name("published")
    for name, words in {
        "`read --as-of`": ["read", table, "--as-of", day(3), *nowhere],
        "`join`": join,
        "`join --unordered`": [*join, "--unordered"],
        "`publish` to ORC": ["publish", table, published],
    }.items():
        forget(table)
        runs[name] = zipchain(*words)
    shutil.rmtree(published)
    return runs


def hundred_million(root: Path, scratch: Path) -> None:
    small = each_command(Workload(root, 10_000_000), scratch / "small")
    for folder in scratch.iterdir():
        shutil.rmtree(folder)
    workload, table = Workload(root, 100_000_000), scratch / "t"
    for name, run in each_command(workload, table).items():
        at_most(f"{name}, in {run.megabytes:.0f} MB", run.seconds, small[name].seconds, 12)
    peer = DuckDbTable(scratch / "duckdb")
    peer.first_load(workload.whole(0))
    for number in range(1, 7):
        peer.changes(workload.changes(number), number)
    warm(table / "statements")
    faster("a day of changes at 100 million rows", *days(table, peer, workload, range(7, 12)), 7)
    peer.db.register("ours", library.open(table).read())
    require_equal("the histories", peer.digest("ours"), peer.digest("t"))


def large_snapshot(root: Path, scratch: Path) -> None:
    """Each undoes a day of changes, with a cold cache. A spill would fail for want of a folder."""
    (no_folder := scratch / "file").touch()
    runs = []
    for rows in (10_000_000, 100_000_000):
        workload, table = Workload(root, rows), scratch / f"t-{rows}"
        first_load(table, workload)
        apply(table, workload.changes(1), 1, "--changes")
        own = []
        for repeat in range(3):
            forget(workload.whole(0), copy := copy_of(table, f"copy-{rows}-{repeat}"))
            flags = ["--snapshot", "--json", "--temp-dir", str(no_folder)]
            own.append(apply(copy, workload.whole(0), 2, *flags))
            counts = (own[-1].json()["opened"], own[-1].json()["closed"])
            require_equal("the counts", counts, (rows * 3 // 2000, rows // 500))
        runs.append(sorted(own, key=lambda run: run.seconds)[1])
    at_most(
        f"a snapshot of 100 million rows, in {runs[1].megabytes:.0f} MB and with no spill",
        runs[1].seconds,
        runs[0].seconds,
        11,
    )


def billion(scratch: Path) -> None:
    """Narrow rows, which a generator streams through Python, under the default memory limit."""
    keys, changes, table = 1_000_000_000, 2_000_000, scratch / "t"
    zipchain("init", table, "--key", "id")
    first = f"""import duckdb, resource, zipchain
rows = duckdb.sql("SELECT range AS id, 0::TINYINT AS v FROM range({keys})")
zipchain.open({str(table)!r}).apply(rows, date="{day(0)}", kind="snapshot")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"""
    peak: list[bytes] = []
    seconds = timed(lambda: peak.append(subprocess.check_output([sys.executable, "-c", first])))
    within(
        f"the first load of a billion keys, in {seconds:.0f} s",
        int(peak[0].split()[-1]) / 1024,
        2048,
    )
    row("… stored", f"{size_of(table) / 1e9:.3g} GB")
    runs = []
    for number in range(1, 6):
        key = f"range * {keys // changes} + (hash(range, {number}) % {keys // changes})::BIGINT"
        duckdb.sql(
            f"COPY (SELECT {key} AS id, {number} AS v FROM range({changes}))"
            f" TO '{scratch}/day.parquet'"
        )
        runs.append(apply(table, scratch / "day.parquet", number, "--changes", "--json"))
        require_equal(
            "the counts", (runs[-1].json()["opened"], runs[-1].json()["closed"]), (changes, changes)
        )
    within(
        f"… a day of 2 million changes, in {median(run.seconds for run in runs):.3g} s",
        max(run.megabytes for run in runs),
        2048,
    )
