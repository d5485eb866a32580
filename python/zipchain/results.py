"""What the methods return. `make generate` writes this from the declarations in src/."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """The rows that were read, and what became of versions."""

    rows: int
    opened: int
    closed: int
    reopened: int
    removed: int
    unchanged: int
    overwritten: int
    blocked: int
    incomplete: int
    late: int


@dataclass(frozen=True)
class CommitResult(Counts):
    """What a command that commits has done."""

    commit: int
    committed: bool
    dry_run: bool
    operation: str
    date: str
    detail: str
    time: str
    loads_dropped: int
    warnings: list[str]
    left_to_do: str
    never_held: int
    added_columns: list[str]
    omitted_columns: list[str]
    widened_columns: list[str]
    time_zone_set: str


@dataclass(frozen=True)
class BackfillResult(Counts):
    """What backfill has done. Its counts are the sums over its days."""

    commit: int
    days: list[CommitResult]
    skipped: list[str]
    missing: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class ImportResult(CommitResult):
    """What import has done."""

    loads: int
    repaired: int
    repair_file: str


@dataclass(frozen=True)
class VerifyResult:
    """What verify has found."""

    commit: int
    files: int
    versions: int
    faults: list[str]
    notices: list[str]


@dataclass(frozen=True)
class VacuumResult:
    """What vacuum has removed."""

    commit: int
    committed: bool
    dry_run: bool
    horizon: int
    bytes: int
    files: list[str]


@dataclass(frozen=True)
class Finding:
    """One kind of fault or notice of an audit."""

    kind: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class AuditResult:
    """What audit has found."""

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
    name: str


@dataclass(frozen=True)
class ColumnChurn:
    """How often one column changes."""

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
    """One column of a table."""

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
    style: str
    grain: str
    time_zone: str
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
class NightStep(Counts):
    """One step of run, as it has ended."""

    name: str
    step: str
    date: str
    milliseconds: int
    changed: bool
    commit: int
    error: str
    reason: str
    exit_code: int


@dataclass(frozen=True)
class TableHealth:
    """What may be wrong with a table whose loads have succeeded."""

    folders_behind: list[str]
    unusual_night: str
    erased_on_disk: bool
    erased_in_folders: list[str]


@dataclass(frozen=True)
class PublishResult:
    """What publish has done."""

    commit: int
    rows: int
    written: list[str]
    removed: list[str]
    unchanged: int
    partitions_due: bool
    name: str
    added_columns: list[str]
    moved_aside: str
    snapshot: str
    deleted: int
    left_out_columns: list[str]
    holds_erased: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class TableNight(TableHealth):
    """What a night, or the erasure of a subject, did to one table."""

    name: str
    created: bool
    loads: list[CommitResult]
    publishes: list[PublishResult]
    erasures: list[CommitResult]
    upkeep: list[str]
    milliseconds: int
    warnings: list[str]
    error: str
    reason: str
    exit_code: int


@dataclass(frozen=True)
class NightResult:
    """What run, or erase with a subject, has done."""

    date: str
    dry_run: bool
    exit_code: int
    tables: list[TableNight]


@dataclass(frozen=True)
class FollowStep:
    """What follow has just done to one table."""

    name: str
    loads: list[CommitResult]
    publishes: list[PublishResult]
    upkeep: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class FollowedTable(Counts):
    """What follow has done to one table. Its counts are the sums over its loads."""

    name: str
    commit: int
    loads: int


@dataclass(frozen=True)
class FollowResult:
    """What follow has done."""

    tables: list[FollowedTable]
    dropped_slots: list[str]


@dataclass(frozen=True)
class TableStatus(TableHealth):
    """How far one table has come."""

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
    overdue_dates: list[str]
    input_error: str
    error: str
    follows: str
    lag_seconds: int
    slot: str
    slot_bytes: int
    slot_error: str


@dataclass(frozen=True)
class WarehouseStatus:
    """What status has found."""

    expect: str
    ok: bool
    tables: list[TableStatus]
