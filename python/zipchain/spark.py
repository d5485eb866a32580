"""Loads and reads in Spark's executors, each of which needs zipchain and a way to the table.

Only key hashes and fingerprints pass between executors, as files in the table's folder. Each
changed row is written by the executor that read it, and the driver sees only the names of files.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Unpack

import pyarrow
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

import zipchain
from zipchain import _core, errors, keywords
from zipchain.arguments import Kind, Path, kind_keywords, text
from zipchain.calls import DEFAULT_MEMORY, Reply, Runtime, call
from zipchain.results import CommitResult
from zipchain.rows import Rows
from zipchain.table import Table

MOST_TRIES = 10

Batches = Iterable[pyarrow.RecordBatch]
Step = Callable[[_core.Spread, int, object], str]


def apply(
    table: Table | Path,
    dataframe: DataFrame,
    *,
    kind: Kind | None = None,
    **flags: Unpack[keywords.Apply],
) -> CommitResult:
    """As `Table.apply`. The table's memory limit holds for each task.

    The frame may be read twice, and must then give the same rows in the same order; if it does
    not, the load fails and commits nothing. Persist a frame that comes from a shuffle.
    """
    table = _opened(table)
    session = dataframe.sparkSession
    options = table.runtime.options(table._keywords(flags, **kind_keywords(kind)))
    zone = text(session.conf.get("spark.sql.session.timeZone"))
    no_rows = to_arrow_schema(dataframe.schema).empty_table()
    ranges = session.sparkContext.defaultParallelism
    used = _core.resolve("apply", options, no_rows.__arrow_c_stream__())
    limits = used.get("memory-limit", [DEFAULT_MEMORY])[0], used.get("temp-dir", [""])[0]
    for _ in range(MOST_TRIES):
        load = _core.Spread.begin(
            options, no_rows.__arrow_c_stream__(), zone, table.runtime.reporter()
        )
        try:
            _run(load, limits, dataframe, lambda task, number, rows: task.scan(number, rows))
            _run(
                load,
                limits,
                session.range(ranges, numPartitions=ranges),
                lambda task, number, _: task.refold(number, ranges),
            )
            if load.needs_fetch():
                _run(load, limits, dataframe, lambda task, number, rows: task.fetch(number, rows))
            if answer := load.commit():
                return Reply(answer, None).parse(CommitResult)
        finally:
            del load  # removes the staged files, which a traceback would keep alive
    raise errors.LostRaceError(f"other writers committed first in each of {MOST_TRIES} tries")


def read(
    table: Table | Path, session: SparkSession | None = None, **flags: Unpack[keywords.Read]
) -> DataFrame:
    """As `Table.read`, at the commit that is the newest now."""
    table = _opened(table)
    session = session or SparkSession.active()
    # The executors need not have the files that the options come from.
    options = {
        "commit": [str(_core.locate(table.location)[1])],
        **_core.resolve("read", table.runtime.options(table._keywords(flags)), None),
        "table": [table.location],
        "threads": ["1"],
    }
    rows = Rows(call("read", options, Runtime()))
    schema = from_arrow_schema(rows.schema, prefer_timestamp_ntz=True)
    splits = session.sparkContext.defaultParallelism

    def read_split(_: Batches) -> Batches:
        yield from Rows(call("read", options, Runtime(), split=(_partition(), splits)))

    frame = session.range(splits, numPartitions=splits).mapInArrow(read_split, schema)
    return frame.limit(int(options["limit"][0])) if "limit" in options else frame


def _opened(table: Table | Path) -> Table:
    return table if isinstance(table, Table) else zipchain.open(table)


def _partition() -> int:
    context = TaskContext.get()
    assert context is not None
    return context.partitionId()


def _run(load: _core.Spread, limits: tuple[str, str], frame: DataFrame, step: Step) -> None:
    """Runs a step on each partition. Spark collects one attempt of each, and only those count."""
    ticket = load.serialize()

    def task(batches: Batches) -> Batches:
        rest = iter(batches)
        first = next(rest, None)
        if first is None:
            return
        rows = pyarrow.RecordBatchReader.from_batches(first.schema, itertools.chain([first], rest))
        try:
            spread = _core.Spread.deserialize(ticket, *limits)
            code, report = 0, step(spread, _partition(), rows.__arrow_c_stream__())
        except (errors.RefusedError, errors.WrongCallError) as error:  # a retry would not help
            code, report = error.exit_code, f"partition {_partition()} of {error}"
        for _ in rest:  # Spark expects its input to be read to the end
            pass
        yield pyarrow.record_batch({"number": [_partition()], "code": [code], "report": [report]})

    answers = sorted(frame.mapInArrow(task, "number long, code long, report string").collect())
    for _, code, report in answers:
        if code == 0:
            load.add(report)
    for _, code, report in answers:
        if code != 0:
            raise errors.for_exit_code(code)(report)
