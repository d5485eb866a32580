"""Python's values as the texts that the library takes for options."""

import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from zipchain.errors import WrongCallError
from zipchain.frames import ArrowStream, Cursor

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Path | Sequence[Path] | ArrowStream | Iterable[ArrowStream] | Cursor
Date: TypeAlias = str | datetime.date
Duration: TypeAlias = str | datetime.timedelta
Names: TypeAlias = str | Sequence[str]
"""Column names: a list, or one text with commas between them."""
Texts: TypeAlias = str | Sequence[str]
Types: TypeAlias = str | Sequence[str] | Mapping[str, str]
Kind: TypeAlias = Literal["changes", "snapshot"]
Options: TypeAlias = dict[str, str | list[str] | dict[str, str]]

_NULL = "\\N"


def text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.0f}s"
    return "" if value is None else str(value)


def options_of(keywords: Mapping[str, Any]) -> Options:
    """None leaves an option out, except that `open_end=None` shows open ends as NULL."""
    return {
        name: _spelled(name, value)
        for name, value in keywords.items()
        if value is not None or name == "open_end"
    }


def kind_keywords(kind: str | None) -> dict[str, bool]:
    if kind not in ("changes", "snapshot", None):
        raise WrongCallError(f"the kind is 'changes' or 'snapshot', not {kind!r}")
    return {} if kind is None else {kind: True}


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _spelled(name: str, value: Any) -> str | list[str] | dict[str, str]:
    if value is None:
        return "null"
    if isinstance(value, Mapping):
        return {text(key): text(item) for key, item in value.items()}
    if name == "key_value":
        # A tuple is the columns of one key, and any other collection is several keys.
        is_one = isinstance(value, tuple) or not _is_collection(value)
        return [*map(_key_text, [value] if is_one else value)]
    if not _is_collection(value):
        return text(value)
    return [_NULL if name == "part" and item is None else text(item) for item in value]


def _key_text(key: object) -> str:
    # More often than a NULL key, a bare None is a lookup that found nothing.
    if key is None:
        raise WrongCallError("key_value holds None; a key that is NULL is written (None,)")
    if not isinstance(key, tuple):
        return str(key)
    texts = [_NULL if value is None else str(value) for value in key]
    quoted = ('"' + value.replace('"', '""') + '"' for value in texts)
    return texts[0] if len(key) == 1 else ",".join(quoted)
