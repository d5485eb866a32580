"""Hive, Spark and DuckDB behind one call: run a script, and get the last statement's rows."""

import base64
import re
from contextlib import contextmanager
from functools import partial

import duckdb

from support import servers


class EngineError(Exception):
    pass


class Engine:
    def __init__(self, name, execute, reader=None):
        self.name, self.execute, self.reader = name, execute, reader
        self.flags = f"--dialect {name}" + (f" --reader {reader}" if reader else "")

    def __call__(self, script, **variables):
        """Rows come as sorted lines, with commas between the values."""
        for name, value in variables.items():
            self.execute(
                f"SET VARIABLE {name} = '{value}'"
                if self.name == "duckdb"
                else f"SET hivevar:{name}={value}"
            )
        rows = []
        for statement in re.sub(r"--.*", "", script).split(";"):
            if statement.strip():
                rows = self.execute(statement.strip())
        return sorted(",".join("NULL" if v is None else str(v) for v in row) for row in rows)


@contextmanager
def open_duckdb(_):
    db = duckdb.connect()

    def execute(statement):
        try:
            return db.execute(statement).fetchall()
        except duckdb.InvalidInputException as error:
            db.rollback()
            raise EngineError(str(error)) from error

    yield Engine("duckdb", execute)


@contextmanager
def open_spark(folder, zone="UTC", more=None):
    from pyspark.errors import PySparkException

    def execute(statement):
        try:
            return session.sql(statement).collect()
        except PySparkException as error:
            raise EngineError(f"{statement}: {error}") from None

    settings = {"spark.sql.catalogImplementation": "hive", "spark.sql.codegen.wholeStage": "false"}
    with servers.spark(folder, "local[2]", settings | (more or {}), zone) as session:
        yield Engine("spark", execute)


def ask(process, folder, statement):
    """Of one of our Java programs."""
    print(base64.b64encode(statement.encode()).decode(), file=process.stdin, flush=True)
    rows = []
    for line in process.stdout:
        if not line.startswith("row "):
            if line != "done\n":
                raise EngineError(f"{statement}: {line}")
            return rows
        rows.append(line[4:-1].split("\t"))
    raise RuntimeError((folder / "log").read_text()[-4000:])


@contextmanager
def open_hive(folder, zone="UTC", more=None):
    on = """tez.local.mode tez.local.mode.without.network tez.runtime.optimize.local.fetch
        tez.ignore.lib.uris hive.rpc.query.plan datanucleus.schema.autoCreateAll hive.in.test
        tez.am.disable.client-version-check"""
    off = """hive.metastore.schema.verification hive.support.concurrency hive.auto.convert.join
        hive.stats.autogather hive.stats.column.autogather hive.query.results.cache.enabled
        hive.metastore.try.direct.sql tez.am.tez-ui.webservice.enable hive.merge.tezfiles
        hive.scheduled.queries.executor.enabled tez.use.cluster.hadoop-libs"""
    settings = dict.fromkeys(on.split(), "true") | dict.fromkeys(off.split(), "false")
    settings |= {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "fs.defaultFS": "file:///",
        "hive.metastore.warehouse.dir": folder / "managed",
        "hive.metastore.warehouse.external.dir": folder / "external",
        "hive.exec.scratchdir": folder / "scratch",
        "hadoop.tmp.dir": folder / "tmp",
        "tez.staging-dir": folder / "tez",
        "tez.runtime.io.sort.mb": 8,
        "tez.am.inline.task.execution.max-tasks": 2,
        "tez.am.sleep.time.before.exit.millis": 0,
        "tez.task.am.heartbeat.interval-ms.max": 10,
        "hive.exec.reducers.max": 1,
    }

    words = [f"{name}={value}" for name, value in (settings | (more or {})).items()]
    classpath = servers.compiled("hive", "hive/Hive.java", folder)
    with servers.java(
        "hive", folder, *words, zone=zone, classpath=classpath, main="Hive"
    ) as process:
        yield Engine("hive", partial(ask, process, folder))


@contextmanager
def open_old_hive(version, folder, zone="UTC", more=None):
    off = """hive.metastore.schema.verification hive.exec.submitviachild hive.auto.convert.join
        hive.exec.submit.local.task.via.child hive.stats.autogather hive.stats.column.autogather
        hive.query.results.cache.enabled hive.merge.mapfiles"""
    places = """hive.metastore.warehouse.dir hive.exec.scratchdir hive.exec.local.scratchdir
        hive.downloaded.resources.dir hadoop.tmp.dir mapreduce.jobtracker.staging.root.dir"""
    settings = dict.fromkeys(off.split(), "false") | {
        name: folder / name for name in places.split()
    }
    settings |= {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.execution.engine": "mr",
        "mapreduce.framework.name": "local",
        "mapreduce.task.io.sort.mb": 8,
        "hive.exec.counters.pull.interval": 20,
    }
    words = (f"{name}={value}" for name, value in (settings | (more or {})).items())
    with servers.java8(version, "oldhive/OldHive.java", folder, *words, zone=zone) as process:
        yield Engine("hive", partial(ask, process, folder), version[:-1])


@contextmanager
def open_old_spark(version, folder, zone="UTC"):
    settings = f"""master=local[2] driver.host=127.0.0.1 driver.bindAddress=127.0.0.1
        ui.enabled=false sql.shuffle.partitions=2 sql.codegen.wholeStage=false local.dir={folder}
        sql.warehouse.dir={folder}/warehouse"""
    flags = [f"-Dspark.{setting}" for setting in settings.split()]
    with servers.java8(
        version, "oldspark/OldSpark.java", folder, zone=zone, flags=flags
    ) as process:
        yield Engine("spark", partial(ask, process, folder), version[:-1])


OLD = {
    **{name: partial(open_old_hive, name) for name in ("hive21", "hive23", "hive31")},
    **{name: partial(open_old_spark, name) for name in ("spark24", "spark35")},
}
OPENERS = {"duckdb": open_duckdb, "spark": open_spark, "hive": open_hive, **OLD}
