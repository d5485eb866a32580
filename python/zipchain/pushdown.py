"""What a lazy query asks of a table: its columns, and as much of its filter as `where` can say.

A comparison that is handed down only spares work. The engine's whole filter is still applied, so
whatever is not understood here may be left out, and a comparison may keep more rows than the
engine's own does, as with NaN.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow

from zipchain.errors import WrongCallError
from zipchain.rows import Rows


@dataclass(frozen=True)
class Comparison:
    column: str
    operator: str  # as the language of conditions spells it
    values: pyarrow.Array | None = None


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


class LazyRead:
    """A read at one commit, which is narrowed anew for each query."""

    def __init__(self, read: Callable[..., Rows], flags: Mapping[str, Any]) -> None:
        self._read, self._flags = read, flags
        self.schema: pyarrow.Schema = read(**flags).schema

    def rows(self, columns: Iterable[str] | None, comparisons: Iterable[Comparison]) -> Rows:
        """Gives at least these columns, of at least the rows that meet the comparisons."""
        flags = dict(self._flags)
        # Fewer columns would merge more versions, and a condition's own must stay among them.
        if columns is not None and not flags.get("collapse"):
            flags["select"] = self._selection(set(columns))
        conditions = [text for text in map(self._condition, comparisons) if text]
        # The limit comes before the engine's filter, and `where` would come before the limit.
        if conditions and flags.get("limit") is None:
            flags["where"] = " AND ".join(filter(None, [flags.get("where"), *conditions]))
        try:
            return self._read(**flags)
        except WrongCallError:  # as for a date beyond the year 9999, or too long a list
            return self._read(**self._flags)

    def _selection(self, wanted: set[str]) -> list[str]:
        """`read` adds `as_of` and the derived columns by itself, and needs some column."""
        derived = self._flags.get("with", [])
        own = self.schema.names[bool(self._flags.get("every")) : len(self.schema) - len(derived)]
        return [name for name in own if name in wanted] or own[-1:]

    def _condition(self, comparison: Comparison) -> str | None:
        if comparison.column not in self.schema.names:
            return None
        start = f"{_quoted(comparison.column, chr(34))} {comparison.operator}"
        if comparison.values is None:
            return start
        texts = self._texts(comparison.values, self.schema.field(comparison.column).type)
        if not texts:
            return None
        listed = ", ".join(_quoted(text, "'") for text in texts)
        return f"{start} ({listed})" if comparison.operator == "IN" else f"{start} {listed}"

    @staticmethod
    def _texts(values: pyarrow.Array, kind: pyarrow.DataType) -> list[str] | None:
        """Gives nothing unless the column's type holds each value exactly."""
        if values.null_count or pyarrow.types.is_binary(kind) or pyarrow.types.is_nested(kind):
            return None
        if getattr(values.type, "tz", None) is None and getattr(kind, "tz", None) is not None:
            return None
        try:
            own = values.cast(kind)
            is_exact = own.cast(values.type).equals(values)  # which NaN never is
            return own.cast(pyarrow.string()).to_pylist() if is_exact else None
        except pyarrow.ArrowException:
            return None
