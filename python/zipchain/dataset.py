"""A table as a pyarrow Dataset, through which DuckDB hands down its columns and filters."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow
import pyarrow.dataset
import pyarrow.fs

from zipchain import _core
from zipchain.pushdown import Comparison, LazyRead

OPERATORS = {
    "equal": "=",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}


@dataclass
class Node:
    """A call, a column or a literal of an Expression."""

    kind: str
    name: str = ""
    value: Any = None  # a literal's, or a call's options, as an array of one
    arguments: list["Node"] = field(default_factory=list)

    def columns(self) -> Iterator[str]:
        if self.kind == "field_ref":
            yield self.name
        for argument in self.arguments:
            yield from argument.columns()


def tree_of(expression: pyarrow.dataset.Expression) -> Node | None:
    """An Expression is opaque, but pickles as an Arrow file whose metadata lists its parts:

        call: less, field_ref: n, literal: 0, end: less

    A literal is the column of that number. Anything else, such as a field of a struct, gives None.
    """
    try:
        batch = pyarrow.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0)
    except (pyarrow.ArrowException, TypeError, IndexError):
        return None
    calls = [Node("root")]
    for kind, text in _core.metadata_of(batch.schema.__arrow_c_schema__()):
        if kind == "end":
            calls.pop()
        elif kind == "options":
            calls[-1].value = batch.column(int(text))
        elif kind in ("call", "field_ref", "literal"):
            node = Node(kind, text, batch.column(int(text)) if kind == "literal" else None)
            calls[-1].arguments.append(node)
            calls += [node] * (kind == "call")
        else:
            return None
    return calls[0].arguments[0] if len(calls[0].arguments) == 1 else None


def comparisons_in(node: Node) -> list[Comparison]:
    """Gives comparisons that hold wherever the expression does."""
    kinds = [argument.kind for argument in node.arguments]
    if node.kind != "call":
        return []
    if node.name in ("and", "and_kleene"):
        return [found for argument in node.arguments for found in comparisons_in(argument)]
    if node.name in ("or", "or_kleene"):
        return either(*map(comparisons_in, node.arguments))
    column = node.arguments[0].name if node.arguments else ""
    if node.name in OPERATORS and kinds == ["field_ref", "literal"]:
        return [Comparison(column, OPERATORS[node.name], node.arguments[1].value)]
    if kinds != ["field_ref"]:
        return []
    if node.name == "is_in":
        return [Comparison(column, "IN", node.value[0]["value_set"].values)]
    if node.name == "is_null" and not node.value[0]["nan_is_null"].as_py():
        return [Comparison(column, "IS NULL")]
    if node.name == "is_nan":
        return [Comparison(column, "IS NAN")]
    return [Comparison(column, "IS NOT NULL")] if node.name == "is_valid" else []


def either(left: list[Comparison], right: list[Comparison]) -> list[Comparison]:
    """DuckDB spells a short IN with OR, and `x > 1` as `x > 1 OR is_nan(x)`, which it is here."""
    if len(left) != 1 or len(right) != 1 or left[0].column != right[0].column:
        return []
    [a], [b] = left, right
    if b.operator == "IS NAN" and a.operator in (">", ">=", "!="):
        return left
    if a.values is None or b.values is None or a.values.type != b.values.type:
        return []
    if not {a.operator, b.operator} <= {"=", "IN"}:
        return []
    return [Comparison(a.column, "IN", pyarrow.concat_arrays([a.values, b.values]))]


class Dataset(pyarrow.dataset.FileSystemDataset):  # type: ignore[misc]
    """Every way of reading it goes through `scanner`."""

    def __init__(self, read: LazyRead, kept: pyarrow.dataset.Expression | None = None) -> None:
        # Arrow's own operators go past `scanner`. They must fail, and not find the table empty.
        files, form = pyarrow.fs.LocalFileSystem(), pyarrow.dataset.IpcFileFormat()
        name = "/dev/null/a zipchain dataset has no files; call its to_table() or scanner() first"
        super().__init__([form.make_fragment(name, files)], read.schema, form, files)
        self._read, self._kept = read, kept

    def filter(self, expression: pyarrow.dataset.Expression) -> "Dataset":
        return Dataset(self._read, expression if self._kept is None else self._kept & expression)

    def scanner(
        self,
        columns: Any = None,
        filter: pyarrow.dataset.Expression | None = None,
        **options: Any,
    ) -> pyarrow.dataset.Scanner:
        if self._kept is not None:
            filter = self._kept if filter is None else self._kept & filter
        tree = Node("literal") if filter is None else tree_of(filter)
        is_plain = isinstance(columns, list) and all(name in self.schema.names for name in columns)
        needed = [*columns, *tree.columns()] if tree and is_plain else None
        found = comparisons_in(tree) if tree else []
        rows = self._read.rows(needed, [one for one in found if one.operator != "IS NAN"])
        # Over a Python iterator in place of this C stream, a LIMIT would abort the process at exit.
        return pyarrow.dataset.Scanner.from_batches(
            pyarrow.RecordBatchReader.from_stream(rows), columns=columns, filter=filter, **options
        )

    def count_rows(self, filter: pyarrow.dataset.Expression | None = None, **options: Any) -> int:
        return int(self.scanner([], filter, **options).count_rows())
