"""Loads and reads in Spark's executors, each of which needs zipchain and a way to the table.

Only key hashes and fingerprints pass between executors, as files in the table's folder. Each
changed row is written by the executor that read it, and the driver sees only the names of files.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Unpack

import pyarrow
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

import zipchain
from zipchain import _core, errors
from zipchain.arguments import (
    Date,
    Kind,
    LoadFlags,
    Path,
    ReadFlags,
    fields,
    load_fields,
    split_input,
    text,
)
from zipchain.config import configured
from zipchain.results import CommitResult, parse
from zipchain.rows import Rows
from zipchain.table import Table

MOST_TRIES = 10

Batches = Iterable[pyarrow.RecordBatch]
Step = Callable[[_core.Spread, int, object], str]


@configured("apply")
def apply(
    table: Table | Path, dataframe: DataFrame, *, date: Date, kind: Kind, **flags: Unpack[LoadFlags]
) -> CommitResult:
    """As `Table.apply`. The table's memory limit holds for each task.

    The frame may be read twice, and must then give the same rows in the same order; if it does
    not, the load fails and commits nothing. Persist a frame that comes from a shuffle.
    """
    table = _opened(table)
    session = dataframe.sparkSession
    of_input, of_load = split_input(flags)
    zone = of_input.pop("time_zone", None) or session.conf.get("spark.sql.session.timeZone")
    if of_input:
        raise errors.WrongCallError(f"{', '.join(of_input)} is for files, not for a DataFrame")
    no_rows = to_arrow_schema(dataframe.schema).empty_table()
    ranges = session.sparkContext.defaultParallelism
    for _ in range(MOST_TRIES):
        load = _core.Spread.begin(
            table._call(),
            no_rows.__arrow_c_stream__(),
            text(date),
            load_fields(kind, of_load),
            text(zone),
        )
        try:
            _run(table, load, dataframe, lambda task, part, rows: task.scan(part, rows))
            _run(
                table,
                load,
                session.range(ranges, numPartitions=ranges),
                lambda task, part, _: task.refold(part, ranges),
            )
            if load.needs_fetch():
                _run(table, load, dataframe, lambda task, part, rows: task.fetch(part, rows))
            if answer := load.commit():
                return parse(CommitResult, answer)
        finally:
            del load  # removes the staged files, which a traceback would keep alive
    raise errors.LostRaceError(f"other writers committed first in each of {MOST_TRIES} tries")


@configured("read")
def read(
    table: Table | Path, session: SparkSession | None = None, **flags: Unpack[ReadFlags]
) -> DataFrame:
    """As `Table.read`, at the commit that is the newest now."""
    table = _opened(table)
    session = session or SparkSession.active()
    options = fields({"commit": table._call().newest_commit(), **flags})
    schema = from_arrow_schema(Rows(table._call().read(options)).schema, prefer_timestamp_ntz=True)
    parts = session.sparkContext.defaultParallelism
    remote = _for_tasks(table)

    def read_part(_: Batches) -> Batches:
        yield from Rows(remote._call().read({**options, "part": _part(), "parts": parts}))

    frame = session.range(parts, numPartitions=parts).mapInArrow(read_part, schema)
    return frame.limit(flags["limit"]) if "limit" in flags else frame


def _opened(table: Table | Path) -> Table:
    return table if isinstance(table, Table) else zipchain.open(table)


def _for_tasks(table: Table) -> Table:
    """Spark gives a task one core."""
    return replace(table, runtime=replace(table.runtime, threads=1, progress=None))


def _part() -> int:
    context = TaskContext.get()
    assert context is not None
    return context.partitionId()


def _run(table: Table, load: _core.Spread, frame: DataFrame, step: Step) -> None:
    """Runs a step on each partition. Spark collects one attempt of each, and only those count."""
    ticket, runtime = load.serialize(), _for_tasks(table).runtime

    def task(batches: Batches) -> Batches:
        rest = iter(batches)
        first = next(rest, None)
        if first is None:
            return
        rows = pyarrow.RecordBatchReader.from_batches(first.schema, itertools.chain([first], rest))
        try:
            spread = _core.Spread.deserialize(ticket, runtime._native())
            code, report = 0, step(spread, _part(), rows.__arrow_c_stream__())
        except (errors.RefusedError, errors.WrongCallError) as error:  # a retry would not help
            code, report = error.exit_code, f"partition {_part()} of {error}"
        for _ in rest:  # Spark expects its input to be read to the end
            pass
        yield pyarrow.record_batch({"part": [_part()], "code": [code], "report": [report]})

    answers = sorted(frame.mapInArrow(task, "part long, code long, report string").collect())
    for _, code, report in answers:
        if code == 0:
            load.add(report)
    for _, code, report in answers:
        if code != 0:
            raise errors.for_exit_code(code)(report)
