"""The keyword arguments that several methods share. Each is the command line's flag."""

import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from zipchain.errors import WrongCallError
from zipchain.frames import ArrowStream, Cursor, as_stream

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Path | Sequence[Path] | ArrowStream | Iterable[ArrowStream] | Cursor
Date: TypeAlias = str | datetime.date
Names: TypeAlias = str | Sequence[str]
"""Column names: a list, or one text with commas between them."""
Types: TypeAlias = str | Mapping[str, str]
Kind: TypeAlias = Literal["changes", "snapshot"]


LISTS_OF_NAMES = {
    "key",
    "no_compare",
    "drop",
    "columns",
    "order_by",
    "select",
    "overwrite",
    "remove",
    "compare",
    "not_null",
    "with_",
}


class ConfigFlag(TypedDict, total=False):
    config: Path


class TableFlags(ConfigFlag, total=False):
    types: Types
    no_compare: Names
    drop: Names
    grain: Literal["day", "timestamp"]
    interval: Literal["closed", "half-open"]
    open_end: Date | None
    start_column: str
    end_column: str
    version_column: str
    comment: Mapping[str, str]
    table_comment: str
    overwrite: Names
    part_by: str
    if_not_exists: bool


class AlterFlags(ConfigFlag, total=False):
    remove: Names
    compare: Names
    no_compare: Names
    overwrite: Names
    type: Types
    part_by: str
    version_column: str
    comment: Mapping[str, str]
    dry_run: bool


class InputFlags(ConfigFlag, total=False):
    input_format: str
    columns: Names
    delimiter: str
    null: str | Sequence[str]
    encoding: str
    ragged: bool
    source_table: str
    time_zone: str
    source_types: Types
    decimals: Literal["base64", "text"]
    escape: str
    date_format: str
    rows_at: str
    partition_name: str


class LoadFlags(InputFlags, total=False):
    replace: bool
    amend: bool
    discard_later: bool
    delete_when: str | Sequence[str]
    skip_when: str | Sequence[str]
    partial: Literal["absent", "nulls"]
    last_wins: bool
    time_column: str
    order_by: Names
    skip_unchanged: bool
    evolve: bool
    max_delete: float
    part: object
    parts_present: bool
    batch: str
    require_success: bool
    expect_rows: int
    min_rows: int
    max_change: float
    not_null: Names
    max_gap: int
    dry_run: bool


class AuditFlags(TableFlags, InputFlags, total=False):
    pass


class ReadFlags(ConfigFlag, total=False):
    current: bool
    as_of: Date
    from_: Date
    to: Date
    key_value: object
    select: Names
    commit: int
    with_: Names
    collapse: bool
    limit: int


class LayoutFlags(ConfigFlag, total=False):
    layout: Literal["partitioned", "flat"]
    format: Literal["orc", "parquet", "hive", "iceberg"]
    delimiter: str
    columns: Names
    typed_dates: bool
    current: bool
    reader: Literal["hive2", "hive3", "hive4", "spark2", "spark3", "spark4", "standard"]
    time_zone: str
    compact_dates: bool
    with_: Names
    partition_name: str


def names(value: Names | None) -> list[str]:
    return value.split(",") if isinstance(value, str) else list(value or ())


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return "" if value is None else str(value)


def key_texts(value: object) -> list[str]:
    """A tuple is the parts of one key, and any other collection is several keys."""

    def spell(key: object) -> str:
        if key is None:
            raise WrongCallError("key_value holds None, and no key is NULL")
        if not isinstance(key, tuple):
            return str(key)
        quoted = ('"' + str(part).replace('"', '""') + '"' for part in key)
        return str(key[0]) if len(key) == 1 else ",".join(quoted)

    if isinstance(value, str | bytes | tuple) or not isinstance(value, Iterable):
        return [] if value is None else [spell(value)]
    if spelled := [*map(spell, value)]:
        return spelled
    raise WrongCallError("key_value is empty; give a key, or for a read of every key leave it out")


def parts(value: object) -> list[str]:
    """One part or a collection of them, in which None is NULL."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [] if value is None else [str(value)]
    if spelled := ["\\N" if part is None else str(part) for part in value]:
        return spelled
    raise WrongCallError("part is empty; leave it out to mean the whole table")


def fields(flags: Mapping[str, Any]) -> dict[str, object]:
    """The flags as the library takes them."""
    return {name: _field(name, value) for name, value in flags.items()}


def _field(name: str, value: Any) -> object:
    if isinstance(value, str) and not value and name not in ("null", "key_value", "part"):
        raise WrongCallError(f"{name} is empty; give it a value, or leave it out")
    if name in LISTS_OF_NAMES:
        return names(value)
    if name == "key_value":
        return key_texts(value)
    if name in ("null", "delete_when", "skip_when") and isinstance(value, str):
        return [value]
    if name in ("types", "type", "source_types") and isinstance(value, Mapping):
        return ",".join(f"`{column.replace('`', '``')}`:{kind}" for column, kind in value.items())
    if name == "comment" and isinstance(value, Mapping):
        return [f"{column}={comment}" for column, comment in value.items()]
    if name == "open_end" and value is None:
        return "null"
    return text(value) if isinstance(value, datetime.date | os.PathLike) else value


def split_input(flags: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of InputFlags, and the others."""
    own = {name: value for name, value in flags.items() if name in InputFlags.__optional_keys__}
    return own, {name: value for name, value in flags.items() if name not in own}


def input_fields(
    data: Any, flags: Mapping[str, Any], temp_dir: Path | None = None
) -> dict[str, object]:
    paths = data if isinstance(data, list | tuple) else [data]
    if not paths:
        raise WrongCallError("the list of paths is empty")
    if all(isinstance(path, str | os.PathLike) for path in paths):
        return {**fields(flags), "paths": [*map(text, paths)]}
    return {**fields(flags), "stream": as_stream(data, text(temp_dir) or None).__arrow_c_stream__()}


def is_snapshot(kind: str) -> bool:
    if kind not in ("changes", "snapshot"):
        raise WrongCallError(f"the kind is 'changes' or 'snapshot', not {kind!r}")
    return kind == "snapshot"


def load_fields(kind: str, flags: Mapping[str, Any]) -> dict[str, object]:
    rest = dict(flags)
    reruns = enumerate(("replace", "amend", "discard_later"), 1)  # as zipchain::Rerun counts
    chosen = [number for number, name in reruns if rest.pop(name, False)]
    if len(chosen) > 1:
        raise WrongCallError("give only one of replace, amend and discard_later")
    rest["part"] = parts(rest.get("part"))
    return {**fields(rest), "snapshot": is_snapshot(kind), "rerun": sum(chosen)}
