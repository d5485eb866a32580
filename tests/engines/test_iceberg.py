"""Spark, Trino and DuckDB read what is published to Iceberg, by path and by name."""

import datetime
import re
import uuid
from dataclasses import dataclass

import pyarrow as pa
import pytest
import zipchain
from pyiceberg.catalog import load_catalog
from support.catalogs import hive_table
from support.iceberg import arrow_rows, history, life, plain_rows
from support.iceberg_readers import READERS
from support.program import day
from support.values import EVERY_TYPE


@dataclass
class Reader:
    dialect: str
    execute: object
    catalogs: dict


@pytest.fixture(scope="module", params=READERS)
def reader(request, catalogs, tmp_path_factory):
    dialect = request.param.rstrip("13")
    known = {"rest": catalogs["rest"]} if dialect == "duckdb" else catalogs
    with READERS[request.param](tmp_path_factory.mktemp(dialect), **catalogs) as execute:
        yield Reader(dialect, execute, known)


class Publications:
    """Of the table `t`: by path, and in each catalog that the reader knows."""

    def __init__(self, z, reader):
        self.z, self.reader, self.name = z, reader, "t" + uuid.uuid4().hex
        self.is_registered = False

    def publish(self, flags=""):
        self.z(f"publish t out --format iceberg {flags}")
        for catalog, uri in self.reader.catalogs.items():
            self.z(
                f"publish t {catalog} --format iceberg --catalog {uri}"
                f" --name dws.{self.name} {flags}"
            )

    def names(self):
        view = "iceberg.dws." * (self.reader.dialect == "trino") + self.name + "_path"
        kind = "partitions" if self.is_registered else "ddl"
        script = self.z(
            f"sql t {kind} --dialect {self.reader.dialect} --name {view} --location out"
        )
        for statement in filter(str.strip, re.sub(r"--.*", "", script).split(";")):
            self.reader.execute(statement)
        self.is_registered = True
        return [view, *(f"{catalog}.dws.{self.name}" for catalog in self.reader.catalogs)]

    def check(self, queries):
        """Each query is a condition, with the options of `read` that mean the same."""
        columns = ", ".join(sorted(zipchain.open("t").read().to_arrow().column_names))
        for name in self.names():
            assert self.reader.execute(f"SELECT count(*) FROM {name}")[0][0] == len(history())
            for where, options in {"true": {}, **queries}.items():
                rows = self.reader.execute(f"SELECT {columns} FROM {name} WHERE {where}")
                assert plain_rows(rows) == history(**options), (name, where)


def test_a_life(z, reader):
    published = Publications(z, reader)
    queries = {
        "end_date = DATE '9999-12-31'": {"current": True},
        f"DATE '{day(5)}' BETWEEN start_date AND end_date": {"as_of": day(5)},
    }
    for step in life(z):
        published.publish("--keep 0d")
        if step in ("two days", "corrections"):
            published.check(queries)
    published.check(queries | {"visits > 5 AND paid > 5 AND id = 9": {"key_value": [9]}})


def test_every_type(z, reader):
    table = zipchain.create("t", key="id", grain="timestamp", open_end="null")
    moments = [
        datetime.datetime(year, 1, 2, 3, 4, 5, 6, datetime.UTC) for year in (1960, 2022, 9000)
    ]
    rows = EVERY_TYPE.append_column("paid", pa.array(moments)).append_column(
        "most", pa.array([2**64 - 1, 0, None], pa.uint64())
    )
    table.apply(rows, date=day(1), kind="snapshot")
    published = Publications(z, reader)
    published.publish()
    table.apply(rows.slice(2), date=day(2), kind="snapshot", max_delete=100)
    published.publish()
    published.check({"money < 0 AND big > 0 AND tiny = -128": {"key_value": [1]}})


@pytest.mark.parametrize("reader", ["spark"], indirect=True)
@pytest.mark.parametrize("catalog", ["rest", "hive"])
def test_a_table_that_spark_has_compacted(z, reader, catalog):
    published, steps = Publications(z, reader), life(z)
    for _ in zip(range(4), steps, strict=False):
        published.publish()
    name = f"dws.{published.name}"
    reader.execute(
        f"CALL {catalog}.system.rewrite_data_files(table => '{name}',"
        " options => map('rewrite-all', 'true'))"
    )
    reader.execute(f"CALL {catalog}.system.expire_snapshots('{name}', TIMESTAMP '2200-01-01', 1)")
    next(steps)
    z.fails(3, f"publish t {catalog}", saying=["compacted", "--adopt"])
    z(f"publish t {catalog} --adopt")
    next(steps)
    published.publish("--keep 0d")
    published.check({})
    table = load_catalog(uri=reader.catalogs[catalog]).load_table(name)
    assert arrow_rows(table.scan().to_arrow()) == history()


@pytest.mark.parametrize("reader", ["spark"], indirect=True)
def test_a_metastore_describes_the_table_as_icebergs_library_does_for_hive(z, reader, name):
    def described(name):
        table = hive_table(reader.catalogs["hive"], name)
        storage, parameters = table.sd, table.parameters
        formats = storage.inputFormat, storage.outputFormat, storage.serdeInfo.serializationLib
        names = ("storage_handler", "table_type", "EXTERNAL")
        return *formats, storage.cols, table.tableType, [parameters[name] for name in names]

    next(life(z))
    z(f"publish t out --format iceberg --catalog {reader.catalogs['hive']} --name {name}")
    reader.execute(
        f"CREATE TABLE hive.{name}2 USING iceberg TBLPROPERTIES ('engine.hive.enabled' = 'true')"
        f" AS SELECT * FROM hive.{name}"
    )
    assert described(name) == described(f"{name}2")
    reader.execute(f"ALTER TABLE hive.{name} SET TBLPROPERTIES ('team' = 'growth')")
    assert described(name) == described(f"{name}2")


@pytest.mark.parametrize("reader", ["trino"], indirect=True)
def test_a_table_that_trino_has_commented_on_is_registered_at_the_newest_snapshot(z, reader):
    published, steps = Publications(z, reader), life(z)
    next(steps)
    published.publish()
    by_path = published.names()[0]
    for text in ("one", "two"):
        reader.execute(f"COMMENT ON TABLE {by_path} IS '{text}'")
    next(steps)
    published.publish()
    published.check({})
