"""What happens with a commit a minute: the cost at commit 20,000 beside that at commit 200."""

import random
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import zipchain as library
from measure import at_most, require_equal, row, size_of, zipchain
from pyiceberg.table import StaticTable

KEYS = 1_000_000  # so that the versions, which a read must pass, grow by a fifth only
CHANGES = 10  # in each commit
COMMITS_A_DAY = 1440
SAMPLES = 15


class Feed:
    """Loads a table, and keeps a plain model of it: each key's value and the day of its version."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.path = scratch, scratch / "t"
        self.random = random.Random(1)
        self.loads = 0
        self.current = {key: (0, self.day()) for key in range(KEYS)}
        self.closed = 0
        self.table = library.create(self.path, key="id")
        first = self.rows(list(self.current))
        self.commit = self.table.apply(first, date=self.day(), kind="snapshot").commit

    def day(self) -> date:
        return date(2022, 1, 1) + timedelta(days=-(-self.loads // COMMITS_A_DAY))

    def rows(self, keys: list[int]) -> pa.Table:
        values = [self.current[key][0] for key in keys]
        notes = [f"note {key} of {value}" for key, value in zip(keys, values, strict=True)]
        return pa.table({"id": keys, "v": values, "note": notes})

    def next_changes(self) -> pa.Table:
        self.loads += 1
        keys = self.random.sample(range(KEYS), CHANGES)
        for key in keys:
            self.closed += self.current[key][1] != self.day()
            self.current[key] = (self.loads, self.day())
        return self.rows(keys)

    def load_up_to(self, commit: int) -> None:
        """Nothing compacts the table. A vacuum each day only keeps the disk from filling."""
        while self.commit < commit:
            rows = self.next_changes()
            self.commit = self.table.apply(rows, date=self.day(), kind="changes", amend=True).commit
            if self.loads % COMMITS_A_DAY == 0 and commit - self.commit > COMMITS_A_DAY:
                self.table.vacuum(keep="0d")

    def measure(self) -> dict[str, float]:
        """Gives the median seconds of each command, as a process of its own."""
        changes, current = self.scratch / "changes.parquet", self.scratch / "current.parquet"
        publish = ["publish", self.path, self.scratch / "out", "--format", "iceberg", "--json"]
        zipchain(*publish)
        seconds: dict[str, list[float]] = {"apply": [], "publish": [], "read --current": []}
        for _ in range(SAMPLES):
            pq.write_table(self.next_changes(), changes)
            flags = ["--date", self.day(), "--changes", "--amend", "--json"]
            applied = zipchain("apply", self.path, changes, *flags)
            self.commit = applied.json()["commit"]
            published = zipchain(*publish)
            require_equal("the published commits", published.json()["commit"], self.commit)
            read = zipchain("read", self.path, "--current", "-o", current)
            for times, one in zip(seconds.values(), (applied, published, read), strict=True):
                times.append(one.seconds)
        self.check(pq.read_table(current))
        return {name: median(times) for name, times in seconds.items()}

    def check(self, current: pa.Table) -> None:
        published = StaticTable.from_metadata(str(self.scratch / "out")).scan().to_arrow()
        require_equal("the published versions", published.num_rows, KEYS + self.closed)
        still_open = published.filter(pc.field("end_date") == date(9999, 12, 31))
        for what, rows in (("the current rows", current), ("the published rows", still_open)):
            columns = [rows[name].to_pylist() for name in ("id", "v", "start_date")]
            found = {key: (value, start) for key, value, start in zip(*columns, strict=True)}
            require_equal(what, (rows.num_rows, found == self.current), (KEYS, True))


def run(scratch: Path, early: int = 200, late: int = 20_000) -> None:
    feed = Feed(scratch)
    feed.load_up_to(early)
    before = feed.measure()
    feed.load_up_to(late)
    for name, seconds in feed.measure().items():
        at_most(f"`{name}` at commit {late:,}, beside commit {early}", seconds, before[name], 1.5)
    entries = sorted((feed.path / "log").glob("*.json"))[-early:]
    row("… a log entry", f"{median(path.stat().st_size for path in entries) / 1e3:.2g} kB")
    feed.table.vacuum(keep="0d")
    require_equal("the commits in `log`", len(feed.table.log()), feed.commit + 2)
    kept = size_of(feed.path / "log") + size_of(feed.path / "ledger")
    row("… the log and the ledger after `vacuum`", f"{kept / late:.0f} bytes a commit")
