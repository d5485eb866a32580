"""The keyword arguments that several methods share. Each is the command line's flag."""

import datetime
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

from zipchain.errors import WrongCallError


class ArrowStream(Protocol):
    """Such as a table of pyarrow, pandas, Polars or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Path | Sequence[Path] | ArrowStream
Date: TypeAlias = str | datetime.date
Names: TypeAlias = str | Sequence[str]
"""Column names: a list, or one text with commas between them."""
Types: TypeAlias = str | Mapping[str, str]
Kind: TypeAlias = Literal["changes", "snapshot"]


class TableFlags(TypedDict, total=False):
    types: Types
    no_compare: Names
    drop: Names
    grain: Literal["day", "timestamp"]
    interval: Literal["closed", "half-open"]
    open_end: Date | None
    start_column: str
    end_column: str
    version_column: str


class InputFlags(TypedDict, total=False):
    input_format: str
    columns: Names
    delimiter: str
    null: str
    encoding: str
    ragged: bool
    source_table: str
    time_zone: str


class LoadFlags(InputFlags, total=False):
    replace: bool
    amend: bool
    discard_later: bool
    delete_when: str
    time_column: str
    order_by: Names
    skip_unchanged: bool
    evolve: bool
    max_delete: float
    dry_run: bool


class AuditFlags(TableFlags, InputFlags, total=False):
    pass


class ReadFlags(TypedDict, total=False):
    current: bool
    as_of: Date
    from_: Date
    to: Date
    key_value: object
    select: Names
    commit: int


class LayoutFlags(TypedDict, total=False):
    layout: Literal["partitioned", "flat"]
    format: Literal["orc", "parquet", "hive"]
    delimiter: str
    columns: Names
    typed_dates: bool


def names(value: Names | None) -> list[str]:
    return value.split(",") if isinstance(value, str) else list(value or ())


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return "" if value is None else str(value)


def keys(value: object) -> list[str]:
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
    raise WrongCallError("key_value is empty; leave it out to read every key")


def fields(flags: Mapping[str, Any]) -> dict[str, object]:
    """The flags as the library takes them."""
    return {name: _field(name, value) for name, value in flags.items()}


def _field(name: str, value: Any) -> object:
    if isinstance(value, str) and not value and name not in ("null", "key_value"):
        raise WrongCallError(f"{name} is empty; give it a value, or leave it out")
    if name in ("key", "no_compare", "drop", "columns", "order_by", "select"):
        return names(value)
    if name == "key_value":
        return keys(value)
    if name == "types" and isinstance(value, Mapping):
        return ",".join(f"`{column.replace('`', '``')}`:{kind}" for column, kind in value.items())
    if name == "open_end" and value is None:
        return "null"
    return text(value) if isinstance(value, datetime.date | os.PathLike) else value


def split_input(flags: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of InputFlags, and the others."""
    own = {name: value for name, value in flags.items() if name in InputFlags.__optional_keys__}
    return own, {name: value for name, value in flags.items() if name not in own}


def input_fields(data: Any, flags: Mapping[str, Any]) -> dict[str, object]:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        # Left to pyarrow, an index would be a column unless its values are evenly spaced.
        named = [name for name in data.index.names if name and name not in data.columns]
        data = data.reset_index(level=named).reset_index(drop=True)
    if hasattr(data, "__arrow_c_stream__"):
        return {**fields(flags), "stream": data.__arrow_c_stream__()}
    paths = data if isinstance(data, list | tuple) else [data]
    if not paths:
        raise WrongCallError("the list of paths is empty")
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise TypeError(f"the input must be paths or have __arrow_c_stream__, not {type(data)}")
    return {**fields(flags), "paths": [*map(text, paths)]}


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
    return {**fields(rest), "snapshot": is_snapshot(kind), "rerun": sum(chosen)}
