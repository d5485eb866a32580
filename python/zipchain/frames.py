"""A frame, an iterator of frames or a DB-API cursor as one Arrow stream."""

import datetime
import json
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import pyarrow

from zipchain.errors import RefusedError, WrongCallError

ROWS_PER_FETCH = 10_000


class ArrowStream(Protocol):
    """Such as a table of pyarrow, pandas, Polars or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Cursor(Protocol):
    """Of DB-API 2, after a query."""

    @property
    def description(self) -> Any: ...

    def fetchmany(self, size: int, /) -> Sequence[Any]: ...


def as_stream(data: Any, temp_dir: str | None) -> ArrowStream:
    if hasattr(data, "__arrow_c_stream__"):
        return _without_unnamed_index(data)
    if hasattr(data, "fetchmany"):
        return _joined(_fetched(data), temp_dir)
    if not isinstance(data, Iterable) or isinstance(data, Mapping | bytes):
        raise _no_input(data)
    return _joined(map(_table, data), temp_dir)


def _no_input(data: object) -> TypeError:
    return TypeError(
        f"the input must be paths, a cursor, or frames with __arrow_c_stream__, not {type(data)}"
    )


def _without_unnamed_index(frame: Any) -> ArrowStream:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        # Left to pyarrow, an index would be a column unless its values are evenly spaced.
        named = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(level=named).reset_index(drop=True)
    stream: ArrowStream = frame
    return stream


def _table(frame: Any) -> pyarrow.Table:
    if not hasattr(frame, "__arrow_c_stream__"):
        raise _no_input(frame)
    return pyarrow.RecordBatchReader.from_stream(_without_unnamed_index(frame)).read_all()


def _fetched(cursor: Cursor) -> Iterator[pyarrow.Table]:
    rows = cursor.fetchmany(ROWS_PER_FETCH)  # a server-side cursor describes itself only now
    if cursor.description is None:
        raise WrongCallError("the cursor has no result; execute a query on it first")
    names = [column[0] for column in cursor.description]
    yield pyarrow.table([pyarrow.nulls(0)] * len(names), names=names)
    while rows:
        cells = ([row[name] for name in names] if isinstance(row, Mapping) else row for row in rows)
        columns = zip(names, zip(*cells, strict=True), strict=True)
        yield pyarrow.table([_column(name, values) for name, values in columns], names=names)
        rows = cursor.fetchmany(ROWS_PER_FETCH)


def _column(name: str, values: Sequence[Any]) -> pyarrow.Array:
    try:
        array = pyarrow.array([*map(_plain, values)])
    except (pyarrow.ArrowException, OverflowError) as error:
        raise RefusedError(
            f"the cursor's column {name!r} has no one type: {error}; cast it in the query"
        ) from None
    # Today's digits are no limit on tomorrow's.
    is_decimal = pyarrow.types.is_decimal128(array.type)
    return array.cast(pyarrow.decimal128(38, array.type.scale)) if is_decimal else array


def _plain(value: object) -> object:
    """What no column type holds, as a SELECT spells it."""
    if isinstance(value, datetime.timedelta):
        minutes, rest = divmod(abs(value), datetime.timedelta(minutes=1))
        fraction = f".{rest.microseconds:06}" if rest.microseconds else ""
        sign = "-" * (value.days < 0)
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{rest.seconds:02}{fraction}"
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value) if isinstance(value, uuid.UUID | datetime.time) else value


def _joined(tables: Iterable[pyarrow.Table], temp_dir: str | None) -> ArrowStream:
    """A column's type is known only after its last value, so the tables wait on disk."""
    spool = tempfile.TemporaryFile(dir=temp_dir)  # noqa: SIM115 - it lives as long as the stream
    schemas = []
    for table in tables:
        with pyarrow.ipc.new_stream(spool, table.schema) as writer:
            writer.write_table(table)
        # pandas takes a column of nothing but NULL for floating point.
        fields = zip(table.schema, table.columns, strict=True)
        schemas.append(
            (table.schema, [field for field, column in fields if column.null_count < len(column)])
        )
    schema = _common_schema(schemas)

    def batches() -> Iterator[pyarrow.RecordBatch]:
        with spool:
            spool.seek(0)
            for _ in schemas:
                for batch in pyarrow.ipc.open_stream(spool):
                    yield pyarrow.record_batch(
                        [_as(batch[field.name], field.type) for field in schema], schema=schema
                    )

    stream: ArrowStream = pyarrow.RecordBatchReader.from_batches(schema, batches())
    return stream


def _as(array: pyarrow.Array, kind: pyarrow.DataType) -> pyarrow.Array:
    return pyarrow.nulls(len(array), kind) if array.null_count == len(array) else array.cast(kind)


def _common_schema(schemas: list[tuple[pyarrow.Schema, list[pyarrow.Field]]]) -> pyarrow.Schema:
    """Each frame has its schema, and those of its fields that have values."""
    names = schemas[0][0].names if schemas else []
    for number, (schema, _) in enumerate(schemas, 1):
        if sorted(schema.names) != sorted(set(names)):
            raise RefusedError(
                f"frame {number} has the columns {schema.names}; each must"
                f" have {sorted(set(names))}, once"
            )
    untyped = pyarrow.schema([(name, pyarrow.null()) for name in names])
    try:
        return pyarrow.unify_schemas(
            [untyped, *(pyarrow.schema(fields) for _, fields in schemas)],
            promote_options="permissive",
        )
    except pyarrow.ArrowException as error:
        raise RefusedError(f"the frames differ in their types: {error}") from None
