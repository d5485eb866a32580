"""A table as a LazyFrame, through which Polars hands down its columns and filters."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars
import pyarrow
from polars.io.plugins import register_io_source

from zipchain.pushdown import Comparison, LazyRead

OPERATORS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}


def values_of(node: Any) -> pyarrow.Array | None:
    """Polars works a constant out itself, so the many spellings of its literals do not matter."""
    expression = polars.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")
    if expression.meta.root_names() or '"Literal"' not in json.dumps(node):
        return None
    series = polars.select(expression).to_series()
    return (series.explode() if series.dtype == polars.List else series).to_arrow()


def compared(column: Any, operator: str, other: Any) -> list[Comparison]:
    values = values_of(other) if "Column" in column else None
    if values is None or (operator != "IN" and len(values) != 1):
        return []
    return [Comparison(column["Column"], operator, values)]


def comparisons_in(node: Any) -> list[Comparison]:
    """Gives comparisons that hold wherever the expression does."""
    if binary := node.get("BinaryExpr"):
        if binary["op"] in ("And", "LogicalAnd"):
            return comparisons_in(binary["left"]) + comparisons_in(binary["right"])
        operator = OPERATORS.get(binary["op"])
        return compared(binary["left"], operator, binary["right"]) if operator else []
    call = node.get("Function", {})
    test = call.get("function", {}).get("Boolean", "") if call else ""
    column, *others = call.get("input", [{}])
    if test in ("IsNull", "IsNotNull") and "Column" in column:
        return [Comparison(column["Column"], "IS NULL" if test == "IsNull" else "IS NOT NULL")]
    if "IsIn" in test:
        return compared(column, "IN", others[0])
    if "IsBetween" in test:
        return compared(column, ">=", others[0]) + compared(column, "<=", others[1])
    return []


def comparisons_of(predicate: polars.Expr) -> list[Comparison]:
    try:
        return comparisons_in(json.loads(predicate.meta.serialize(format="json")))
    except (polars.exceptions.PolarsError, AttributeError, LookupError, TypeError):
        return []  # that form is no promise of Polars's


def lazy_frame(read: LazyRead) -> polars.LazyFrame:
    def source(
        columns: list[str] | None, predicate: polars.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[polars.DataFrame]:
        needed = columns
        if columns is not None and predicate is not None:
            needed = columns + predicate.meta.root_names()
        # Polars gives both only where the limit comes before the filter.
        found = comparisons_of(predicate) if predicate is not None and limit is None else []
        for batch in read.rows(needed, found):
            frame = polars.DataFrame(batch if limit is None else batch.slice(0, limit))
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame if columns is None else frame.select(columns)
            if limit is not None and (limit := limit - len(batch)) <= 0:
                return

    return register_io_source(source, schema=polars.DataFrame(read.schema.empty_table()).schema)
