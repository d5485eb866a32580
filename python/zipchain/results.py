"""What the methods return. The fields are those of the command line's --json."""

import json
import typing
from dataclasses import dataclass, field, is_dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Counts:
    """The rows that were read, and what became of versions."""

    rows: int
    opened: int
    closed: int
    reopened: int
    removed: int
    unchanged: int
    incomplete: int = field(default=0, kw_only=True)
    late: int = field(default=0, kw_only=True)
    overwritten: int = field(default=0, kw_only=True)
    blocked: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class CommitResult(Counts):
    """`committed` is false after a dry run, and where there was nothing to do."""

    commit: int
    committed: bool
    dry_run: bool
    operation: str
    date: str
    detail: str
    time: str
    loads_dropped: int
    warnings: list[str] = field(default_factory=list, kw_only=True, hash=False)
    left_to_do: str = field(default="", kw_only=True)
    never_held: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class BackfillResult(Counts):
    """The days that were loaded, that already had a load, and that had no folder."""

    commit: int
    days: list[CommitResult]
    skipped: list[str]
    missing: list[str]
    warnings: list[str] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class ImportResult(CommitResult):
    """`repair_file` lists the rows that were changed or dropped."""

    loads: int
    repaired: int
    repair_file: str


@dataclass(frozen=True)
class VerifyResult:
    """A sound table has no faults."""

    commit: int
    files: int
    versions: int
    faults: list[str]
    notices: list[str]


@dataclass(frozen=True)
class VacuumResult:
    """The files that were removed. `horizon` is the oldest commit that can still be read."""

    commit: int
    committed: bool
    dry_run: bool
    horizon: int
    bytes: int
    files: list[str]


@dataclass(frozen=True)
class PublishResult:
    """With `partitions_due`, the metastore needs the statements of `sql("partitions")`."""

    commit: int
    rows: int
    written: list[str]
    removed: list[str]
    unchanged: int
    partitions_due: bool
    added_columns: list[str]
    moved_aside: str
    snapshot: str = field(default="", kw_only=True)
    deleted: int = field(default=0, kw_only=True)
    left_out_columns: list[str] = field(default_factory=list, kw_only=True)
    warnings: list[str] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class Finding:
    """One kind of fault or notice, with its first rows."""

    kind: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class AuditResult:
    """A sound table has no faults."""

    rows: int
    keys: int
    open_versions: int
    faults: list[Finding]
    notices: list[Finding]


@dataclass(frozen=True)
class LoadStats:
    """The versions of today's history that one load opens and closes."""

    date: str
    kind: str
    opened: int
    closed: int
    name: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class ColumnChurn:
    """In how many versions a column changed, and in how many nothing else did."""

    column: str
    versions: int
    alone: int


@dataclass(frozen=True)
class Stats:
    """A table's history in figures."""

    commit: int
    keys: int
    open_versions: int
    closed_versions: int
    first_date: str
    last_date: str
    missing_dates: list[str]
    loads: list[LoadStats]
    churn: list[ColumnChurn]
    churn_sampled: bool
    bytes_stored: int
    estimated_bytes_latest_only: int
    estimated_bytes_daily_copies: int


@dataclass(frozen=True)
class ColumnDescription:
    """`role` is key, compared, overwritten or no-compare."""

    name: str
    type: str
    role: str
    comment: str
    former_names: list[str]


@dataclass(frozen=True)
class Description:
    """A table's key, columns and options, with the defaults filled in."""

    commit: int
    key: list[str]
    columns: list[ColumnDescription]
    types: str
    no_compare: list[str]
    overwrite: list[str]
    drop: list[str]
    part_by: str
    grain: str
    interval: str
    open_end: str
    start_column: str
    end_column: str
    version_column: str
    table_comment: str
    parts: list[str]
    erased_keys: int
    expired_before: str


@dataclass(frozen=True)
class TableNight:
    """What a night did to one table. `exit_code` is 0, or that of the step that failed."""

    name: str
    created: bool
    loads: list[CommitResult]
    publishes: list[PublishResult]
    upkeep: list[str]
    warnings: list[str]
    error: str
    reason: str
    exit_code: int


@dataclass(frozen=True)
class NightResult:
    """`exit_code` is the least among the tables that failed; 5 is input that has not come."""

    date: str
    dry_run: bool
    exit_code: int
    tables: list[TableNight]


@dataclass(frozen=True)
class TableStatus:
    """How far one table has come, and the upkeep that is due."""

    name: str
    location: str
    exists: bool
    commit: int
    last_date: str
    missing_dates: list[str]
    open_versions: int
    closed_versions: int
    due: list[str]
    behind: bool
    error: str


@dataclass(frozen=True)
class WarehouseStatus:
    """`ok` says that no table is behind or has an error."""

    expect: str
    ok: bool
    tables: list[TableStatus]


@dataclass(frozen=True)
class Progress:
    """How far one stage of a call has come. `total` is 0 where it is not known."""

    stage: str
    done: int
    total: int


def parse(kind: type[T], text: str) -> T:
    return typing.cast(T, _build(kind, json.loads(text)))


def _build(kind: Any, value: Any) -> Any:
    if isinstance(value, list):
        return [_build(typing.get_args(kind)[0], item) for item in value]
    if isinstance(kind, type) and is_dataclass(kind):
        fields = kind.__dataclass_fields__
        return kind(**{name: _build(fields[name].type, item) for name, item in value.items()})
    return value
