"""A method for each command. Its keywords are the command's flags, with _ for -."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Unpack

from zipchain import _core, keywords, results
from zipchain.arguments import Data, Date, Kind, Path, kind_keywords, text
from zipchain.calls import DEFAULT_MEMORY, Progress, Reply, Runtime, call
from zipchain.errors import WrongCallError
from zipchain.pushdown import LazyRead
from zipchain.results import CommitResult
from zipchain.rows import Joined, Rows, Sides

if TYPE_CHECKING:
    import polars
    import pyarrow.dataset


@dataclass(frozen=True)
class Table:
    """A zipper table, from `create` or `open`.

    Each call starts from the newest commit, releases the GIL, and either commits whole or changes
    nothing, also on Ctrl-C. The object can be kept for long and shared between threads.
    """

    location: str
    runtime: Runtime
    _listed_as: str = field(default="", repr=False)  # WAREHOUSE.toml:NAME, if it was opened so

    def _keywords(self, flags: Mapping[str, object], **more: object) -> dict[str, object]:
        return dict(table=self._listed_as or self.location, **flags, **more)

    def _call(
        self,
        command: str,
        flags: Mapping[str, object],
        data: tuple[str, Data | None] = ("", None),
        /,
        **more: object,
    ) -> Reply:
        return call(command, self._keywords(flags, **more), self.runtime, data)

    def apply(
        self, data: Data | None = None, *, kind: Kind | None = None, **flags: Unpack[keywords.Apply]
    ) -> CommitResult:
        """Loads paths, a database, frames or a cursor as `date`. A rerun commits nothing."""
        if flags.get("show"):
            raise WrongCallError("preview gives the versions that a load would change")
        return self._call("apply", flags, ("inputs", data), **kind_keywords(kind)).parse(
            CommitResult
        )

    def preview(
        self, data: Data | None = None, *, kind: Kind | None = None, **flags: Unpack[keywords.Apply]
    ) -> Sides:
        """The versions that `apply` would take away and add. It changes nothing."""
        dry = {**flags, "dry_run": True, "show": True}
        return Sides(self._call("apply", dry, ("inputs", data), **kind_keywords(kind)))

    def backfill(
        self,
        folder: Data | None = None,
        *,
        kind: Kind | None = None,
        on_day: Callable[[CommitResult], object] | None = None,
        **flags: Unpack[keywords.Backfill],
    ) -> results.BackfillResult:
        """Applies each day that has no load yet, and calls `on_day` after each."""
        given = self._keywords(flags, **kind_keywords(kind))
        tell = None if on_day is None else lambda day: on_day(day.parse(CommitResult))
        reply = call("backfill", given, self.runtime, ("dir", folder), on_step=tell)
        return reply.parse(results.BackfillResult)

    def follow(
        self,
        source: str | None = None,
        *,
        on_step: Callable[[results.FollowStep], object] | None = None,
        **flags: Unpack[keywords.Follow],
    ) -> results.FollowResult:
        """Keeps up with PostgreSQL or Kafka, until Ctrl-C or with `until_idle` the present."""
        tell = None if on_step is None else lambda step: on_step(step.parse(results.FollowStep))
        reply = call("follow", self._keywords(flags, source=source), self.runtime, on_step=tell)
        return reply.parse(results.FollowResult)

    def rollback(self, to: Date | None = None, **flags: Unpack[keywords.Rollback]) -> CommitResult:
        """Drops the loads dated after `to`."""
        return self._call("rollback", flags, to=to).parse(CommitResult)

    def drop_load(
        self, date: Date | None = None, **flags: Unpack[keywords.DropLoad]
    ) -> CommitResult:
        """Drops the loads of `date` alone, or only those of some parts or of a batch."""
        return self._call("drop-load", flags, date=date).parse(CommitResult)

    def erase(
        self, key_value: object = None, *, keys: Data | None = None, **flags: Unpack[keywords.Erase]
    ) -> CommitResult:
        """Removes keys from all history: `key_value`, those of `keys`, or those of `where`."""
        return self._call("erase", flags, ("keys", keys), key_value=key_value).parse(CommitResult)

    def expire(self, before: Date | None = None, **flags: Unpack[keywords.Expire]) -> CommitResult:
        """Forgets the versions that were over before that date began."""
        return self._call("expire", flags, before=before).parse(CommitResult)

    def alter(self, **flags: Unpack[keywords.Alter]) -> CommitResult:
        """Makes the history what it would be if the table had been created so."""
        return self._call("alter", flags).parse(CommitResult)

    def restore(self, commit: int | None = None, **flags: Unpack[keywords.Restore]) -> CommitResult:
        """Commits the content of an earlier commit again, without the keys erased since."""
        return self._call("restore", flags, commit=commit).parse(CommitResult)

    def rename(self, old: str, new: str, **flags: Unpack[keywords.Rename]) -> CommitResult:
        """Renames a column. Inputs may go on using the old name."""
        return self._call("rename", flags, old=old, new=new).parse(CommitResult)

    def read(self, **flags: Unpack[keywords.Read]) -> Rows:
        """The versions, each with its start and end; with no filter, all of them.

        `key_value` is one key or a list of keys; a key of several columns is a tuple.
        """
        return Rows(self._call("read", flags))

    def dataset(self, **flags: Unpack[keywords.Read]) -> "pyarrow.dataset.Dataset":
        """As `read`, but each query of DuckDB or pyarrow reads only its own columns and rows."""
        from zipchain.dataset import Dataset

        return Dataset(self._lazy_read(flags))

    def scan_polars(self, **flags: Unpack[keywords.Read]) -> "polars.LazyFrame":
        """As `dataset`, for Polars."""
        from zipchain.lazy_frame import lazy_frame

        return lazy_frame(self._lazy_read(flags))

    def _lazy_read(self, flags: Mapping[str, object]) -> LazyRead:
        """Settles the commit and the options of any file now, so that every query sees the same."""
        settled: dict[str, Any] = {"commit": _core.locate(self.location)[1]}
        options = self.runtime.options(self._keywords(flags))
        for name, texts in _core.resolve("read", options, None).items():
            is_list = name in ("with", "select", "key-value")
            if is_list or texts != ["false"]:
                settled[name] = texts if is_list else texts[0]
        settled["table"] = self.location
        runtime = Runtime(progress=self.runtime.progress)
        return LazyRead(lambda **given: Rows(call("read", given, runtime)), settled)

    def diff(
        self, from_: Date | None = None, to: Date | None = None, **flags: Unpack[keywords.Diff]
    ) -> Rows:
        """A row for each key that was added, removed or changed between the two dates.

        With `commits` or `against` instead, it gives the `Sides` of those.
        """
        against = flags.pop("against", None)
        reply = self._call("diff", flags, ("against", against), from_=from_, to=to)
        return Sides(reply) if reply.text else Rows(reply)

    def join(self, facts: Data | None = None, **flags: Unpack[keywords.Join]) -> Joined:
        """Each fact with the version in force at the time in its column `at`.

        The facts keep their order, unless `unordered` lets them come in a faster one.
        """
        reply = self._call("join", flags, ("facts", facts))
        return Joined(reply, **json.loads(reply.text))

    def changes(
        self, from_: Date | None = None, to: Date | None = None, **flags: Unpack[keywords.Changes]
    ) -> Rows:
        """A row for each start and each deletion in the period, in order of key and time."""
        return Rows(self._call("changes", flags, from_=from_, to=to))

    def timeline(self, *others: "Table | Path", **flags: Unpack[keywords.Timeline]) -> Rows:
        """A row for each stretch of a version in which none of the other tables changes."""
        locations = [getattr(other, "location", other) for other in others]
        return Rows(self._call("timeline", flags, others=locations or None))

    def describe(self, **flags: Unpack[keywords.Describe]) -> results.Description:
        """The key, the columns and the options."""
        return self._call("describe", flags).parse(results.Description)

    def log(self, **flags: Unpack[keywords.Log]) -> list[CommitResult]:
        """Every commit, oldest first."""
        return self._call("log", flags).parse(list[CommitResult])

    def stats(self, **flags: Unpack[keywords.Stats]) -> results.Stats:
        """Keys, versions, loads, churn by column and bytes."""
        return self._call("stats", flags).parse(results.Stats)

    def report(self, output: Path | None = None, **flags: Unpack[keywords.Report]) -> None:
        """Writes the history as one HTML page."""
        self._call("report", flags, output=output)

    def publish(
        self, folder: Path | None = None, **flags: Unpack[keywords.Publish]
    ) -> results.PublishResult:
        """Brings an Iceberg table, or a folder in Hive's layout, up to date."""
        return self._call("publish", flags, dir=folder).parse(results.PublishResult)

    def import_(
        self, data: Data | None = None, **flags: Unpack[keywords.Import]
    ) -> results.ImportResult:
        """Takes over the history of another zipper table. This one must have no loads."""
        return self._call("import", flags, ("inputs", data)).parse(results.ImportResult)

    def sql(
        self, kind: Literal["ddl", "partitions", "view", "job"], **flags: Unpack[keywords.Sql]
    ) -> str:
        """SQL for an engine. With `snapshot`, the job's source holds snapshots, not changes."""
        return self._call("sql", flags, kind=kind).text

    def verify(self, **flags: Unpack[keywords.Verify]) -> results.VerifyResult:
        """Checks every file. Faults are in the result, and raise nothing."""
        return self._call("verify", flags).parse(results.VerifyResult)

    def compact(self, **flags: Unpack[keywords.Compact]) -> CommitResult:
        """Makes reads of the present skip the past, and changes no answer."""
        return self._call("compact", flags).parse(CommitResult)

    def vacuum(self, **flags: Unpack[keywords.Vacuum]) -> results.VacuumResult:
        """Removes the files that only commits older than `keep` need."""
        return self._call("vacuum", flags).parse(results.VacuumResult)


def create(
    location: Path,
    *,
    progress: Callable[[Progress], object] | None = None,
    **flags: Unpack[keywords.Init],
) -> Table:
    """Makes a table in an absent or empty folder. The limits hold for each of its calls.

    `open_end=None` shows open ends as NULL.
    """
    given, runtime = dict(table=location, **flags), Runtime(progress=progress)
    call("init", given, runtime)
    used = _core.resolve("init", runtime.options(given), None)
    return open(
        location,
        threads=int(used.get("threads", ["0"])[0]),
        memory_limit=used.get("memory-limit", [DEFAULT_MEMORY])[0],
        temp_dir=used.get("temp-dir", [""])[0] or None,
        progress=progress,
    )


def open(
    location: Path,
    *,
    threads: int = 0,
    memory_limit: str | int = DEFAULT_MEMORY,
    temp_dir: Path | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Table:
    """Opens a table, or WAREHOUSE.toml:NAME. The limits and `progress` hold for each call."""
    given, runtime = text(location), Runtime(threads, memory_limit, temp_dir, progress)
    [path] = _core.resolve("describe", runtime.options({"table": given}), None)["table"]
    listed_as = given if "://" in given else os.path.join(os.getcwd(), given)
    return Table(_core.locate(path)[0], runtime, "" if path == given else listed_as)


def audit(
    data: Data | None = None,
    *,
    progress: Callable[[Progress], object] | None = None,
    **flags: Unpack[keywords.Audit],
) -> results.AuditResult:
    """Checks anyone's zipper table. Faults are in the result, and raise nothing."""
    runtime = Runtime(temp_dir=flags.get("temp_dir"), progress=progress)
    return call("audit", flags, runtime, ("inputs", data)).parse(results.AuditResult)
