"""A model database's log, cut into loads and applied in any order, gives the model's history.

A load is refused exactly where the model says that no evidence settles it. ZIPCHAIN_SEEDS gives
other seeds, as FIRST:COUNT.
"""

import collections
import dataclasses
import datetime
import itertools
import json
import os
import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
import zipchain
from support import dialects
from support import source_model as model

USUAL_SEEDS = "0:156"
TWO_SERVERS = "from two servers"
TWO_SHARDS = "is in both"

# The engine's history is wrong for these seeds. Each is expected to fail in a test of its own, so
# that mending the fault takes the seed off this list.
REPLAY = "a load keeps no position of the events that it merges into one instant but the last"
KNOWN_FAULTS = {312: REPLAY, 782: REPLAY}


@dataclasses.dataclass
class Load:
    changes: list
    date: datetime.date
    batch: str

    def __str__(self):
        return f"{self.date} {self.batch}"


def write_lines(path, messages):
    path.write_text("".join(json.dumps(message) + "\n" for message in messages))


def time_of(value):
    """The model's time for a start or an end of any grain."""
    if value.year == 9999:
        return None
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    offset = 0 if value.tzinfo else dialects.ZONE_OFFSET
    since = value.replace(tzinfo=None) - datetime.datetime(1970, 1, 1)
    return since / datetime.timedelta(milliseconds=1) - offset


def version_text(version):
    key, values, start, end = version
    return f"{key} {values} {dialects.local_text(start)} to {end and dialects.local_text(end)}"


class Trial:
    def __init__(self, seed, folder, counts):
        self.rng = rng = random.Random(seed)
        self.folder, self.counts = folder, counts
        name = list(dialects.DIALECTS)[seed % len(dialects.DIALECTS)]
        self.dialect = dialects.DIALECTS[name]
        shards = rng.choice([None, None, "keyed", "merged"]) if self.dialect.has_tables else None
        self.grain = rng.choice(["day", "timestamp", "instant"])
        self.source = model.Database(rng, self.dialect, shards)
        self.applied = []
        self.story = [f"seed {seed}: {name}, grain {self.grain}, shards {shards}"]
        self.story += [f"snapshot {self.source.snapshot}", *map(str, self.source.log)]

        self.flags = {"kind": "changes", "input_format": self.dialect.format}
        if self.dialect.has_tables:
            self.flags |= {"source_table": "orders_*", "source_types": "id:int,v:text,n:int"}
        if shards == "keyed":
            self.flags["source_table_column"] = "shard"

    def run(self):
        self.create()
        loads = self.cut()
        self.rng.shuffle(loads)
        refusals = 0
        while loads:
            refusals += not self.apply(loads.pop())
            chance = self.rng.random()
            if chance < 0.15 and self.applied:
                loads.insert(self.rng.randint(0, len(loads)), self.drop())
            elif chance > 0.85:
                self.story.append("compact")
                self.table.compact()
        self.compare()
        assert self.table.verify().faults == []
        self.counts.update({"seeds": 1, "refused seeds": int(refusals > 0)})

    def create(self):
        is_keyed = self.source.shards == "keyed"
        zipchain.create(
            self.folder / "table",
            key="shard,id" if is_keyed else "id",
            grain=self.grain,
            interval="half-open",
            time_zone=dialects.ZONE,
            start_column="start",
            end_column="end",
        )
        self.table = zipchain.open(self.folder / "table", threads=1)
        columns = [("id", pa.int32()), ("v", pa.string()), ("n", pa.int32())]
        schema = pa.schema(columns + [("shard", pa.string())] * is_keyed)
        rows = [row | {"shard": key[0]} for key, row in self.source.snapshot.items()]
        date = dialects.local_date(model.SNAPSHOT_TIME)
        self.table.apply(pa.Table.from_pylist(rows, schema), kind="snapshot", date=date)

    def cut(self):
        rng, log, cuts = self.rng, self.source.log, self.source.cuts()
        inner = rng.sample(cuts[1:-1], min(len(cuts) - 2, rng.randint(0, 4)))
        stretches = list(itertools.pairwise([0, *sorted(inner), len(log)]))
        if rng.random() < 0.3:
            stretches.append(tuple(sorted(rng.sample(cuts, 2))))
        stretches.sort(key=lambda stretch: stretch[1])
        names = [f"b{number}" for number in range(len(stretches))]
        # With no position, only the order of the loads tells the later of two events of an instant.
        if self.dialect.has_positions:
            rng.shuffle(names)
        loads = []
        for name, (start, end) in zip(names, stretches, strict=True):
            date = dialects.local_date(max(change.time for change in log[:end]))
            loads.append(Load(log[start:end], date, name))
            self.write(loads[-1])
        return loads

    def write(self, load):
        rng, changes = self.rng, load.changes
        # A connector that restarts goes back a little, which only positions show.
        if self.dialect.has_positions and rng.random() < 0.2:
            back, stop = sorted(rng.sample(range(len(changes) + 1), 2))
            changes = changes[:stop] + changes[back:]
        inner = rng.sample(range(1, len(changes)), min(len(changes) - 1, rng.randint(0, 2)))
        files = [changes[a:b] for a, b in itertools.pairwise([0, *sorted(inner), len(changes)])]
        if self.dialect.has_positions and rng.random() < 0.3:
            rng.shuffle(files)
        (self.folder / load.batch).mkdir()
        for number, file in enumerate(files, 9):
            messages = [message for change in file for message in self.dialect.write(change)]
            write_lines(self.folder / load.batch / f"feed-{number}.jsonl", messages)
        self.story.append(f"load {load} has {[[c.number for c in file] for file in files]}")

    def changes_of(self, loads):
        return {change.number: change for load in loads for change in load.changes}.values()

    def doubts(self, load):
        """The words of each refusal that the load deserves now."""
        views = [load.changes, self.changes_of([*self.applied, load])]
        doubts = [TWO_SERVERS] * any(map(self.source.servers_disagree, views))
        return doubts + [TWO_SHARDS] * bool(self.source.clashes(load.changes))

    def apply(self, load):
        doubts = self.doubts(load)
        self.story.append(f"apply {load}, in doubt: {doubts}")
        self.counts["loads"] += 1
        try:
            self.table.apply(
                self.folder / load.batch, date=load.date, batch=load.batch, **self.flags
            )
        except zipchain.RefusedError as error:
            reasons = [words for words in doubts if words in str(error)]
            assert reasons, f"a load that the evidence settles was refused: {error}"
            self.counts[reasons[0]] += 1
            return False
        assert not doubts, "a load that is in doubt was accepted"
        self.applied.append(load)
        return True

    def drop(self):
        load = self.applied.pop(self.rng.randrange(len(self.applied)))
        self.story.append(f"drop {load}")
        self.table.drop_load(load.date, batch=load.batch)
        self.compare()
        return load

    def compare(self):
        expected = set(self.source.history(self.changes_of(self.applied), self.grain))
        rows = self.table.read().to_arrow().to_pylist()
        actual = {
            (
                (row.get("shard", ""), row["id"]),
                model.values_of(row),
                time_of(row["start"]),
                time_of(row["end"]),
            )
            for row in rows
        }
        faults = [f"missing {version_text(version)}" for version in expected - actual]
        faults += [f"surplus {version_text(version)}" for version in actual - expected]
        if faults:
            raise AssertionError("\n".join(["the histories differ", *sorted(faults)]))
        assert len(rows) == len(expected)


def run_seed(seed, counts):
    # On a disk, the waits for some thousand commits take several times as long as the work.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as folder:
        trial = Trial(seed, Path(folder), counts)
        try:
            trial.run()
        except (AssertionError, zipchain.Error) as error:
            story = "\n".join([*trial.story, str(error)])
            raise pytest.fail.Exception(story, pytrace=False) from None


def test_the_history_is_the_models_or_the_load_is_refused():
    given = os.environ.get("ZIPCHAIN_SEEDS")
    first, count = map(int, (given or USUAL_SEEDS).split(":"))
    counts = collections.Counter()
    for seed in range(first, first + count):
        if given or seed not in KNOWN_FAULTS:
            run_seed(seed, counts)
    print(dict(counts))
    # A few seeds, given to look into a failure, need not have the usual share of refusals.
    if count >= 100:
        assert counts[TWO_SERVERS] > 0 and counts[TWO_SHARDS] > 0
        assert counts["refused seeds"] < count / 3


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(seed, marks=pytest.mark.xfail(reason=reason, strict=True))
        for seed, reason in KNOWN_FAULTS.items()
    ],
)
def test_a_seed_that_has_shown_a_fault(seed):
    run_seed(seed, collections.Counter())
