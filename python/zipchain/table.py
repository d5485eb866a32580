"""A method for each command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Unpack

from zipchain import _core, results
from zipchain.arguments import (
    AlterFlags,
    AuditFlags,
    Data,
    Date,
    InputFlags,
    Kind,
    LayoutFlags,
    LoadFlags,
    Names,
    Path,
    ReadFlags,
    TableFlags,
    Types,
    fields,
    input_fields,
    key_texts,
    load_fields,
    names,
    parts,
    split_input,
    text,
)
from zipchain.config import configured
from zipchain.results import CommitResult, Progress, parse
from zipchain.rows import Joined, Rows


@dataclass(frozen=True)
class Runtime:
    """What each call may use. `progress` is called on the caller's thread, and may raise."""

    threads: int = 0
    memory_limit: str | int = "2GB"
    temp_dir: Path | None = None
    progress: Callable[[Progress], object] | None = None

    def _native(self) -> "_core._Runtime":
        progress = self.progress
        tell = None if progress is None else lambda *now: progress(Progress(*now))
        return self.threads, str(self.memory_limit), text(self.temp_dir), tell


@dataclass(frozen=True)
class Table:
    """A zipper table, from `create` or `open`.

    Each call starts from the newest commit, releases the GIL, and either commits whole or changes
    nothing, also on Ctrl-C. The object can be kept for long and shared between threads.
    """

    location: str
    runtime: Runtime

    def _call(self) -> _core.Call:
        return _core.Call(self.location, self.runtime._native())

    def _input(self, data: Data, flags: Mapping[str, object]) -> dict[str, object]:
        return input_fields(data, flags, self.runtime.temp_dir)

    @configured("apply")
    def apply(
        self, data: Data, *, date: Date, kind: Kind, **flags: Unpack[LoadFlags]
    ) -> CommitResult:
        """Loads paths, frames or a cursor as `date`. The same load again commits nothing."""
        of_input, of_load = split_input(flags)
        load = load_fields(kind, of_load)
        return parse(
            CommitResult, self._call().apply(self._input(data, of_input), text(date), load)
        )

    @configured("backfill")
    def backfill(
        self,
        folder: Path,
        *,
        kind: Kind,
        from_: Date | None = None,
        to: Date | None = None,
        on_day: Callable[[CommitResult], object] | None = None,
        **flags: Unpack[LoadFlags],
    ) -> results.BackfillResult:
        """Applies each dt=DAY folder that has no load yet, and calls `on_day` after each."""
        of_input, of_load = split_input(flags)
        answer = self._call().backfill(
            input_fields(folder, of_input),
            text(from_),
            text(to),
            load_fields(kind, of_load),
            lambda day: on_day(parse(CommitResult, day)) if on_day else None,
        )
        return parse(results.BackfillResult, answer)

    def rollback(self, to: Date, *, dry_run: bool = False) -> CommitResult:
        """Drops the loads dated after `to`."""
        return parse(CommitResult, self._call().rollback(text(to), dry_run))

    def drop_load(
        self, date: Date, *, dry_run: bool = False, part: object = None, batch: str | None = None
    ) -> CommitResult:
        """Drops the loads of `date` alone, or only those of some parts or of a batch."""
        fields({"batch": batch})  # an empty name must not mean every load
        return parse(
            CommitResult, self._call().drop_load(text(date), parts(part), text(batch), dry_run)
        )

    @configured("erase")
    def erase(
        self,
        key_value: object = None,
        *,
        keys: Data | None = None,
        forever: bool = False,
        dry_run: bool = False,
        **flags: Unpack[InputFlags],
    ) -> CommitResult:
        """Removes keys from all history: `key_value` as for `read`, or the rows of `keys`."""
        rows = fields(flags) if keys is None else self._input(keys, flags)
        return parse(CommitResult, self._call().erase(key_texts(key_value), rows, forever, dry_run))

    def expire(self, before: Date, *, dry_run: bool = False) -> CommitResult:
        """Forgets the versions that were over before that date began."""
        return parse(CommitResult, self._call().expire(text(before), dry_run))

    @configured("alter")
    def alter(self, **flags: Unpack[AlterFlags]) -> CommitResult:
        """Makes the history what it would be if the table had been created so."""
        return parse(CommitResult, self._call().alter(fields(flags)))

    def restore(self, commit: int) -> CommitResult:
        """Commits the content of an earlier commit again, without the keys erased since."""
        return parse(CommitResult, self._call().restore(commit))

    def rename(self, old: str, new: str) -> CommitResult:
        """Renames a column. Inputs may go on using the old name."""
        return parse(CommitResult, self._call().rename(old, new))

    @configured("read")
    def read(self, *, sort: bool = False, **flags: Unpack[ReadFlags]) -> Rows:
        """The versions, each with its start and end; with no filter, all of them.

        `key_value` is one key or a list of keys; a key of several parts is a tuple.
        """
        return Rows(self._call().read(fields({**flags, "sort": sort})))

    def diff(self, from_: Date, to: Date) -> Rows:
        """A row for each key that was added, removed or changed between the two dates."""
        return Rows(self._call().diff(text(from_), text(to)))

    @configured("join")
    def join(
        self,
        facts: Data,
        *,
        at: str,
        on: Names | None = None,
        unordered: bool = False,
        earliest: bool = False,
        **flags: Unpack[InputFlags],
    ) -> Joined:
        """Each fact with the version in force at the time in its column `at`.

        The facts keep their order, unless `unordered` lets them come in a faster one.
        """
        return Joined(
            *self._call().join(self._input(facts, flags), at, names(on), unordered, earliest)
        )

    def changes(
        self, from_: Date | None = None, to: Date | None = None, *, column: Names | None = None
    ) -> Rows:
        """A row for each start and each deletion in the period, in order of key and time."""
        return Rows(self._call().changes(text(from_), text(to), names(column)))

    def timeline(self, *others: "Table | Path", on: Names | None = None) -> Rows:
        """A row for each stretch of a version in which none of the other tables changes."""
        locations = [text(getattr(other, "location", other)) for other in others]
        return Rows(self._call().timeline(locations, names(on)))

    def describe(self) -> results.Description:
        """The key, the columns and the options."""
        return parse(results.Description, self._call().describe())

    def log(self) -> list[CommitResult]:
        """Every commit, oldest first."""
        return parse(list[CommitResult], self._call().log())

    def stats(self) -> results.Stats:
        """Keys, versions, loads, churn by column and bytes."""
        return parse(results.Stats, self._call().stats())

    def report(self, output: Path, *, key_value: object = None) -> None:
        """Writes the history as one HTML page."""
        self._call().report(text(output), key_texts(key_value))

    @configured("publish")
    def publish(
        self,
        folder: Path,
        *,
        adopt: bool = False,
        catalog: str | None = None,
        name: str | None = None,
        keep: str | None = None,
        location: Path | None = None,
        **flags: Unpack[LayoutFlags],
    ) -> results.PublishResult:
        """Brings an Iceberg table, or a folder in Hive's layout, up to date."""
        iceberg = {"catalog": catalog, "name": name, "keep": keep, "location": location}
        answer = self._call().publish(text(folder), fields({**flags, **iceberg, "adopt": adopt}))
        return parse(results.PublishResult, answer)

    @configured("import")
    def import_(
        self,
        data: Data,
        *,
        snapshot: bool = False,
        date: Date | None = None,
        repair: bool = False,
        repair_file: Path | None = None,
        **flags: Unpack[InputFlags],
    ) -> results.ImportResult:
        """Takes over the history of another zipper table. This one must have no loads."""
        options = {"snapshot": snapshot, "date": date, "repair": repair, "repair_file": repair_file}
        answer = self._call().import_(self._input(data, flags), fields(options))
        return parse(results.ImportResult, answer)

    @configured("sql")
    def sql(
        self,
        kind: Literal["ddl", "partitions", "view", "job"],
        *,
        dialect: Literal["hive", "spark", "duckdb", "trino"],
        name: str | None = None,
        source: str | None = None,
        location: Path | None = None,
        folder: Path | None = None,
        types: Types | None = None,
        snapshot: bool = False,
        commit: int | None = None,
        **flags: Unpack[LayoutFlags],
    ) -> str:
        """SQL for an engine. With `snapshot`, the job's source holds snapshots, not changes."""
        options = {
            "kind": kind,
            "dialect": dialect,
            "name": name,
            "source": source,
            "location": location,
            "folder": folder,
            "types": types,
            "snapshot": snapshot,
            "commit": commit,
            "shape": fields(flags),
        }
        return self._call().sql(fields(options))

    def verify(self) -> results.VerifyResult:
        """Checks every file. Faults are in the result, and raise nothing."""
        return parse(results.VerifyResult, self._call().verify())

    def compact(self) -> CommitResult:
        """Makes reads of the present skip the past, and changes no answer."""
        return parse(CommitResult, self._call().compact())

    def vacuum(
        self, *, keep: str | timedelta = "7d", dry_run: bool = False
    ) -> results.VacuumResult:
        """Removes the files that only commits older than `keep` need."""
        spelled = f"{keep.total_seconds():.0f}s" if isinstance(keep, timedelta) else str(keep)
        return parse(results.VacuumResult, self._call().vacuum(spelled, dry_run))


@configured("init")
def create(
    location: Path,
    *,
    key: Names,
    threads: int = 0,
    memory_limit: str | int = "2GB",
    temp_dir: Path | None = None,
    progress: Callable[[Progress], object] | None = None,
    **flags: Unpack[TableFlags],
) -> Table:
    """Makes a table in an absent or empty folder. `open_end=None` shows open ends as NULL."""
    runtime = Runtime(threads, memory_limit, temp_dir, progress)
    return Table(
        _core.create(text(location), fields({**flags, "key": key}), runtime._native()), runtime
    )


def open(
    location: Path,
    *,
    threads: int = 0,
    memory_limit: str | int = "2GB",
    temp_dir: Path | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Table:
    """Opens a table. The limits and `progress` hold for each of its calls."""
    runtime = Runtime(threads, memory_limit, temp_dir, progress)
    return Table(_core.Call(text(location), runtime._native()).location(), runtime)


@configured("audit")
def audit(
    data: Data,
    *,
    key: Names,
    threads: int = 0,
    memory_limit: str | int = "2GB",
    temp_dir: Path | None = None,
    progress: Callable[[Progress], object] | None = None,
    **flags: Unpack[AuditFlags],
) -> results.AuditResult:
    """Checks anyone's zipper table. Faults are in the result, and raise nothing."""
    of_input, of_table = split_input(flags)
    runtime = Runtime(threads, memory_limit, temp_dir, progress)._native()
    answer = _core.audit(
        input_fields(data, of_input, temp_dir), fields({**of_table, "key": key}), runtime
    )
    return parse(results.AuditResult, answer)
