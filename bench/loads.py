"""The first load, snapshots and days of changes, beside the faster of ClickHouse and DuckDB."""

import os
import shutil
from pathlib import Path
from statistics import median

from daily import apply, copy_of, first_load, flags_for, history_of, warm
from floors import floor_of
from hashed_peers import ClickHouse, HashedDuckDb
from measure import (
    BINARY,
    REPEATS,
    at_most,
    faster,
    require_equal,
    row,
    size_of,
    timed,
    within,
    zipchain,
)
from peers import DuckDb, scan
from releases import release_2
from workload import TEXT_OPTIONS, Workload, day

Peer = HashedDuckDb | ClickHouse
DAYS = 15


class Race:
    """The seconds of one job, each time that zipchain and the peers have done it."""

    def __init__(self, peers: list[Peer]) -> None:
        self.ours: list[float] = []
        self.theirs: dict[Peer, list[float]] = {peer: [] for peer in peers}

    def add(self, ours: float, job: str, *arguments: object) -> None:
        self.ours.append(ours)
        for peer, seconds in self.theirs.items():
            os.sync()
            seconds.append(timed(getattr(peer, job), *arguments))

    def show(self, what: str, target: float) -> float:
        """Gives the best peer's seconds."""
        best, other = sorted(self.theirs, key=lambda peer: median(self.theirs[peer]))
        faster(f"{what}, beside {best.name}", median(self.ours), median(self.theirs[best]), target)
        row(f"… {other.name}", "", f"{median(self.theirs[other]):.3g} s")
        return median(self.theirs[best])


def require_same(table: Path, peers: list[Peer], checker: DuckDb) -> None:
    ours = history_of(table, checker)
    for peer in peers:
        require_equal(f"the histories of zipchain and {peer.name}", ours, peer.history())


def first_loads(table: Path, peers: list[Peer], workload: Workload) -> None:
    race = Race(peers)
    for _ in range(REPEATS):
        shutil.rmtree(table, ignore_errors=True)
        for peer in peers:
            peer.clear()
        warm(workload.whole(0))
        race.add(first_load(table, workload).seconds, "first_load", workload.whole(0))
    for peer in peers:
        peer.settle()
    race.show("the first load", 3)


def floor_beside(seconds: float, form: str, workload: Workload) -> None:
    floor = median(floor_of(form, workload.whole_as(form, 1)) for _ in range(REPEATS))
    if form == "parquet":
        at_most("… beside only decompressing it", seconds, floor, 2)
    else:
        work = "reading its bytes" if form in TEXT_OPTIONS else "decompressing it"
        row(f"… only {work}", "", f"{floor:.3g} s")


def other_forms(loaded: Path, best: float, checker: DuckDb, workload: Workload) -> None:
    """The first day's snapshot in each, which must leave the history that Parquet's does."""
    apply(expected := copy_of(loaded, "parquet"), workload.whole(1), 1, "--snapshot")
    history, rows = history_of(expected, checker), checker.digest(scan(workload.whole(1)))
    for form, name in {"orc": "an ORC", "hive": "a Hive text", "csv": "a CSV"}.items():
        warm(source := workload.whole_as(form, 1))
        copies = [copy_of(loaded, f"{form}-{i}") for i in range(REPEATS)]
        ours = median(apply(one, source, 1, *flags_for(form, workload)).seconds for one in copies)
        if form == "orc":
            faster(f"{name} snapshot with timestamps, beside the same", ours, best, 2)
        else:
            text = checker.text(source, form, workload.whole(1))
            require_equal("the rows", checker.digest(text), rows)
            hashing = median(timed(checker.digest, text) for _ in range(REPEATS))
            faster(f"{name} snapshot, beside DuckDB only reading and hashing it", ours, hashing, 2)
        floor_beside(ours, form, workload)
        require_equal("the histories", history_of(copies[0], checker), history)


def snapshots(table: Path, peers: list[Peer], checker: DuckDb, workload: Workload) -> None:
    loaded, race = copy_of(table, "loaded"), Race(peers)
    small, runs = copy_of(table, "small"), []
    for number in range(1, REPEATS + 1):
        warm(source := workload.whole(number), table / "statements")
        race.add(apply(table, source, number, "--snapshot").seconds, "snapshot", source, number)
        runs.append(apply(small, source, number, "--snapshot", "--memory-limit", "256MB"))
    best = race.show("a Parquet snapshot", 2.5)
    warm(workload.whole(1))
    floor_beside(median(race.ours), "parquet", workload)
    seconds = median(run.seconds for run in runs)
    within(
        f"… under `--memory-limit 256MB`, in {seconds:.3g} s", max(r.megabytes for r in runs), 456
    )
    require_equal("the histories", history_of(small, checker), history_of(table, checker))
    other_forms(loaded, best, checker, workload)


def days(table: Path, peers: list[Peer], workload: Workload) -> None:
    race = Race(peers)
    for number in range(REPEATS + 1, REPEATS + 1 + DAYS):
        warm(source := workload.changes(number), table / "statements")
        race.add(apply(table, source, number, "--changes").seconds, "changes", source, number)
    race.show("a day of changes", 8)


def beside_release_2(scratch: Path, checker: DuckDb, workload: Workload) -> None:
    """Guards against a gain that holds only while few rows change, or that is paid in bytes."""
    source, seconds, sizes, histories = workload.half_changed(), [], [], []
    for name, binary in {"ours": BINARY, "release-2": release_2(workload.root)}.items():
        table = scratch / name
        zipchain("init", table, "--key", "id", binary=binary)
        zipchain("apply", table, workload.whole(0), "--date", day(0), "--snapshot", binary=binary)
        sizes.append(size_of(table) / 1e9)
        runs = []
        for repeat in range(REPEATS):
            warm(source, table / "statements")
            copy = copy_of(table, f"{name}-{repeat}")
            words = ["apply", copy, source, "--date", day(1), "--snapshot"]
            runs.append(zipchain(*words, binary=binary).seconds)
        seconds.append(median(runs))
        histories.append(history_of(copy, checker))
    require_equal("the histories", *histories)
    what = "a snapshot in which half of the rows change, beside release 2"
    at_most(what, seconds[0], seconds[1], 1)
    at_most("bytes stored, beside release 2", sizes[0], sizes[1], 1.1, "GB")


def run(workload: Workload, scratch: Path) -> None:
    table, checker = scratch / "t", DuckDb(scratch / "checker")
    clickhouse = ClickHouse(scratch / "clickhouse", workload.whole(0), checker)
    peers: list[Peer] = [HashedDuckDb(scratch / "duckdb"), clickhouse]
    first_loads(table, peers, workload)
    snapshots(table, peers, checker, workload)
    days(table, peers, workload)
    require_same(table, peers, checker)
    clickhouse.client.close()
    beside_release_2(scratch, checker, workload)
