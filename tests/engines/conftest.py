"""Starts each engine once, and ends with a line for each."""

import re
import subprocess
import sys
import uuid
from collections import Counter
from contextlib import ExitStack
from functools import cache
from importlib import metadata

import pytest
from support import databases, engines, servers
from support.catalogs import SERVERS


@pytest.fixture(scope="module")
def engine(request, tmp_path_factory):
    with engines.OPENERS[request.param](tmp_path_factory.mktemp(request.param)) as opened:
        yield opened


@pytest.fixture(scope="session")
def catalog_uri(tmp_path_factory):
    """Gives the URI of one of support.catalogs.SERVERS, which it starts when first asked."""
    with ExitStack() as started:
        yield cache(
            lambda name: started.enter_context(SERVERS[name](tmp_path_factory.mktemp(name)))
        )


@pytest.fixture(scope="module")
def catalogs(catalog_uri):
    """Those that the engines know."""
    return {"rest": catalog_uri("rest"), "hive": catalog_uri("metastore23")}


@pytest.fixture(scope="module")
def database_named(tmp_path_factory):
    with ExitStack() as started:
        yield cache(
            lambda name: started.enter_context(
                databases.OPENERS[name](tmp_path_factory.mktemp(name))
            )
        )


@pytest.fixture
def database(request, database_named):
    """One of support.databases.OPENERS, with nothing in it."""
    server = database_named(request.param)
    server.clear()
    return server


@pytest.fixture
def name():
    """For a table in a catalog."""
    return "dws.t" + uuid.uuid4().hex


def versions():
    def jar(engine, name):
        return re.search(
            rf"{name}-([\d.]+?)(\.Final)?\.jar",
            (servers.INSTALLED / f"{engine}.classpath").read_text(),
        )[1]

    weed = subprocess.check_output(
        [servers.INSTALLED / "seaweedfs/bin/weed", "version"], text=True, stderr=subprocess.DEVNULL
    )

    def package(venv, name):
        found = next(servers.INSTALLED.glob(f"{venv}/lib/*/site-packages/{name}-*.dist-info"))
        return found.stem.split("-")[1]

    def conda(prefix, name):
        return next(servers.INSTALLED.glob(f"{prefix}/conda-meta/{name}-[0-9]*")).name.split("-")[
            -2
        ]

    mariadb = subprocess.check_output(["/usr/sbin/mariadbd", "--version"], text=True)
    return {
        "pyiceberg": metadata.version("pyiceberg"),
        "trino": conda("trino", "trino-server"),
        "spark3": package("readers", "pyspark"),
        "duckdb1": package("readers", "duckdb"),
        "spark": metadata.version("pyspark"),
        "hive": jar("hive", "hive-exec"),
        "duckdb": metadata.version("duckdb"),
        "dbt": package("dbt", "dbt_core"),
        "s3": "SeaweedFS " + re.search(r"\d+\.\d+", weed)[0],
        "maxwell": jar("maxwell", "maxwell"),
        "canal": jar("canal", "canal.parse"),
        "debezium": jar("debezium", "debezium-core"),
        "flink": jar("flink", "flink-core"),
        "hdfs": jar("hdfs", "hadoop-client-minicluster"),
        **{name: jar(name, "hive-exec") for name in ("hive21", "hive23", "hive31")},
        "spark24": jar("spark24", r"spark-hive_2\.11"),
        "spark35": package("readers", "pyspark"),
        "ha": "HDFS " + jar("cluster", "hadoop-hdfs"),
        "httpfs": jar("cluster", "hadoop-hdfs-httpfs"),
        "kerberos": "MiniKdc " + jar("cluster", "hadoop-minikdc"),
        "oss": "mock",
        "clickhouse": subprocess.check_output(
            [sys.executable, "-m", "chdb", "SELECT version()", "TSV"], text=True
        ).strip(),
        **{name: "Iceberg " + jar(name, "iceberg-core") for name in ("rest", "rest18")},
        **{f"metastore{v}": jar(f"hive{v}", "hive-exec") for v in (21, 31)},
        "metastore23": next(
            metadata.distribution("pyspark").locate_file("pyspark/jars").glob("hive-metastore-*")
        ).stem.split("-")[-1],
        "metastore40": jar("hive", "hive-exec"),
        "metastorekerberos": "Hive " + jar("hive", "hive-exec") + ", MIT " + conda("krb5", "krb5"),
        "seaweedfs": re.search(r"\d+\.\d+", weed)[0],
        "minio": conda("minio", "minio-server"),
        "postgresql": conda("postgres", "postgresql"),
        "mysql5": conda("mysql5", "mysql"),
        "mysql8": conda("mysql8", "mysql-server"),
        "mariadb": re.search(r"\d+\.\d+\.\d+", mariadb)[0],
        "kafka": jar("kafka", r"kafka_2\.13"),
    }


def pytest_collection_modifyitems(items):
    for item in items:
        if "engine" in item.fixturenames:
            item.user_properties.append(("engine", item.callspec.params["engine"]))


def servers_of(report):
    """A test's name tells them, unless it has an engine: `hive` may then be a format."""
    engine = dict(getattr(report, "user_properties", [])).get("engine")
    return [engine] if engine else re.split(r"[\W_]", report.nodeid)


def pytest_terminal_summary(terminalreporter):
    for name, version in versions().items():
        counts = Counter(
            outcome
            for outcome in ("passed", "failed", "error")
            for report in terminalreporter.stats.get(outcome, [])
            if name in servers_of(report)
        )
        if counts:
            shown = re.sub("(?<=[kbetl])[0-9]+$", "", name).replace("ekerberos", "e kerberos")
            terminalreporter.line(
                f"{shown} {version}: " + ", ".join(f"{n} {what}" for what, n in counts.items())
            )
