"""The rows that a query gives."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow

from zipchain.arguments import Path, text
from zipchain.calls import Reply


class Rows:
    """A stream of Arrow batches, which pyarrow, pandas, Polars and DuckDB take without a copy.

    The rows of `read`, `diff` and `changes` can be read again and again, always at the same commit.
    """

    def __init__(self, reply: Reply) -> None:
        assert reply.query is not None
        self._query = reply.query

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return self._query.export_stream()

    def __iter__(self) -> Iterator[pyarrow.RecordBatch]:
        try:
            yield from pyarrow.RecordBatchReader.from_stream(self)
        except (OSError, pyarrow.ArrowException):
            self._query.raise_failure()
            raise

    def __repr__(self) -> str:
        return f"<zipchain.Rows of {', '.join(self.schema.names)}>"

    @property
    def schema(self) -> pyarrow.Schema:
        """The columns and their types."""
        return pyarrow.RecordBatchReader.from_stream(self).schema

    def to_arrow(self) -> pyarrow.Table:
        """All the rows, in memory."""
        return pyarrow.Table.from_batches(list(self), self.schema)

    def to_pandas(self) -> Any:
        """All the rows as a DataFrame whose columns keep their Arrow types and memory."""
        import pandas

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)

    def write(self, path: Path, *, format: str | None = None, escape_formulas: bool = False) -> int:
        """Writes csv, jsonl, parquet or orc, by default as the path ends; returns the rows."""
        return self._query.write(text(path), text(format), escape_formulas)


class Sides(Rows):
    """The `count` versions that only the old or the new side has. They can be read once."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self.count: int = json.loads(reply.text)["differences"]


class Joined(Rows):
    """The rows of `join`, which can be read once. `unmatched` facts had no version in force."""

    def __init__(self, reply: Reply, facts: int, unmatched: int) -> None:
        super().__init__(reply)
        self.facts = facts
        self.unmatched = unmatched
