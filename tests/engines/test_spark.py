"""Loads and reads in two executor processes."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zipchain
import zipchain.spark
from pyspark import TaskContext
from pyspark.sql import functions
from pyspark.sql.pandas.types import to_arrow_schema
from support import servers
from support.program import day, files_in
from support.values import EVERY_TYPE


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    settings = {"spark.executor.memory": "1g", "spark.executorEnv.SPARK_LOCAL_IP": "127.0.0.1"}
    with servers.spark(
        tmp_path_factory.mktemp("spark"), "local-cluster[2,1,1024]", settings
    ) as opened:
        yield opened


@pytest.fixture
def table(z):
    return zipchain.create("t", key="id")


def as_arrow(frame):
    """Spark 3.5 has no toArrow."""
    empty = to_arrow_schema(frame.schema).empty_table()
    batches = frame._collect_as_arrow()
    return pa.Table.from_batches(batches) if batches else empty


def users(session, count, every=1):
    return session.range(count, numPartitions=3).selectExpr(
        "id", f"if(id % {every} = 0, {every}, 1) AS v"
    )


def test_the_history_equals_the_command_lines(z, session, table):
    z("init u --key id")
    loads = [
        (1, "snapshot", users(session, 5000), {}),
        (2, "changes", users(session, 300, 7), {}),
        (4, "snapshot", users(session, 4900, 3), {}),
        (2, "changes", users(session, 200, 5), {"replace": True}),
        (2, "changes", users(session, 200, 5), {}),
        (1, "snapshot", users(session, 0), {"replace": True, "max_delete": 100}),
        (3, "snapshot", users(session, 5000, 2), {}),
    ]
    for number, kind, frame, flags in loads:
        ours = zipchain.spark.apply(table, frame, date=day(number), kind=kind, **flags)
        pq.write_table(as_arrow(frame), "day.parquet")
        theirs = z.json(
            f"apply u day.parquet --date {day(number)} --{kind}",
            *["--replace", "--max-delete", 100] * bool(flags),
        )
        assert (ours.commit, ours.opened, ours.closed) == (
            theirs["commit"],
            theirs["opened"],
            theirs["closed"],
        )
        assert z.history() == z.history(table="u")
    result = table.verify()
    assert result.faults == result.notices == []
    read = zipchain.spark.read(table, session, as_of=day(3))
    assert (
        as_arrow(read).sort_by("id").to_pylist()
        == table.read(as_of=day(3), sort=True).to_arrow().to_pylist()
    )


def test_changed_rows_are_fetched_where_the_index_outgrows_memory(z, session):
    table = zipchain.create("t", key="id", memory_limit="16MB")
    zipchain.spark.apply(table, users(session, 1_200_000), date=day(1), kind="snapshot")
    assert (
        zipchain.spark.apply(
            table, users(session, 1_200_000, 1000), date=day(2), kind="snapshot"
        ).opened
        == 1200
    )
    assert table.verify().faults == []


def test_every_type_comes_back(session, table):
    table.apply(EVERY_TYPE, date=day(1), kind="snapshot")
    frame = zipchain.spark.read("t").drop("start_date", "end_date")
    assert zipchain.spark.apply("t", frame, date=day(2), kind="snapshot").unchanged == 3


def test_a_killed_task_does_no_harm(z, session, table):
    mark = Path("killed").absolute()

    def die_once(batches):
        yield from batches
        if TaskContext.get().partitionId() == 1 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), 9)

    frame = users(session, 300_000)
    zipchain.spark.apply(
        table, frame.mapInArrow(die_once, frame.schema), date=day(1), kind="snapshot"
    )
    assert mark.exists() and table.verify().faults == []
    assert not table.apply(as_arrow(frame), date=day(1), kind="snapshot").committed


def test_a_lost_race_is_tried_again(session, table):
    def commit_first(batches):
        if TaskContext.get().partitionId() == 0:
            table.apply(pa.table({"id": [0], "v": [5]}), date="2022-01-01", kind="changes")
        yield from batches

    frame = users(session, 10)
    result = zipchain.spark.apply(
        table, frame.mapInArrow(commit_first, frame.schema), date=day(2), kind="changes"
    )
    assert (result.commit, result.closed) == (2, 1)


def test_refusals_hold_and_a_failed_job_commits_nothing(session, table):
    frame = users(session, 2000)
    zipchain.spark.apply(table, frame, date=day(1), kind="snapshot")
    before = files_in("t")
    refused = {
        "is NULL": frame.selectExpr("nullif(id, 1999) AS id", "v"),
        "id='0'.*order_by": frame.union(users(session, 1, 2)),
        "evolve=True": frame.withColumn("more", functions.lit(1)),
        "would delete 1000": users(session, 1000),
        "empty snapshot": frame.where("false"),
    }
    for cause, bad in refused.items():
        with pytest.raises(zipchain.RefusedError, match=cause):
            zipchain.spark.apply(table, bad, date=day(2), kind="snapshot")
        assert files_in("t") == before
    with pytest.raises(Exception, match="broken source"):
        broken = frame.selectExpr("id", "if(id = 1999, raise_error('broken source'), 2) AS v")
        zipchain.spark.apply(table, broken, date=day(2), kind="snapshot")
    assert table.vacuum(keep="0d").commit <= 2 and table.stats().closed_versions == 0


def test_parts_batches_and_erased_keys_hold_in_every_executor(z, session):
    table = zipchain.create("t", key="id", part_by="shard", overwrite="v")

    def load(number, count, every, **flags):
        # Each partition meets other shards, and in another order.
        frame = users(session, count, every).selectExpr("*", "(9999 - id) DIV 500 AS shard")
        return zipchain.spark.apply(table, frame, date=day(number), **flags)

    assert load(1, 3000, 1, kind="snapshot", parts_present=True).opened == 3000
    assert len(table.stats().loads) == 6
    table.erase(0, forever=True)
    part = load(2, 490, 2, kind="snapshot", part=19)
    assert (part.blocked, part.overwritten, part.closed) == (1, 244, 10)
    assert load(2, 3000, 1, kind="changes", batch="b").opened == 0
    assert not load(1, 3000, 1, kind="snapshot", parts_present=True).committed
    assert table.verify().faults == []


def test_its_orc_of_wall_clock_times_loads_as_timestamps(z, session):
    time = "TIMESTAMP_NTZ '2022-01-01 10:00:00.5'"
    session.sql(f"SELECT 1 AS id, {time} AS at, array({time}) AS more").write.orc(
        str(Path("in").absolute())
    )
    z("init t --key id")
    z("apply t in --date 2022-01-01 --snapshot")
    assert z.current() == ['1,2022-01-01 10:00:00.5,"[""2022-01-01 10:00:00.5""]"']


def test_deltas_change_feed_is_spread_and_its_instants_are_viewed(z, session):
    table = zipchain.create("t", key="id", grain="instant", time_zone="Asia/Shanghai")
    rows = [(1, "a", "insert", 1), (1, "a", "update_preimage", 2), (2, "a", "update_postimage", 2)]
    frame = session.createDataFrame(
        rows, "id int, v string, _change_type string, _commit_version long"
    )
    zipchain.spark.apply(
        table, frame.repartition(3), date=day(2), kind="changes", input_format="delta-changes"
    )
    session.sql(z("sql t view --dialect spark --name instants").rstrip().rstrip(";"))
    seen = session.sql("SELECT id, unix_seconds(start_time) FROM instants").collect()
    assert [tuple(row) for row in seen] == [(2, 1641052800)]
