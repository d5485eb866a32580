"""Starts each engine once, and ends with a line for each."""

import re
import subprocess
from collections import Counter
from importlib import metadata

import pytest
from support import engines, servers


@pytest.fixture(scope="module")
def engine(request, tmp_path_factory):
    with engines.OPENERS[request.param](tmp_path_factory.mktemp(request.param)) as opened:
        yield opened


def versions():
    def jar(engine, name):
        return re.search(
            rf"{name}-([\d.]+?)(\.Final)?\.jar",
            (servers.INSTALLED / f"{engine}.classpath").read_text(),
        )[1]

    weed = subprocess.check_output(
        [servers.INSTALLED / "seaweedfs/bin/weed", "version"], text=True, stderr=subprocess.DEVNULL
    )
    dbt = next(servers.INSTALLED.glob("dbt/lib/*/site-packages/dbt_core-*.dist-info"))
    return {
        "spark": metadata.version("pyspark"),
        "hive": jar("hive", "hive-exec"),
        "duckdb": metadata.version("duckdb"),
        "dbt": dbt.stem.split("-")[1],
        "s3": "SeaweedFS " + re.search(r"\d+\.\d+", weed)[0],
        "maxwell": jar("maxwell", "maxwell"),
        "canal": jar("canal", "canal.parse"),
        "debezium": jar("debezium", "debezium-core"),
        "hdfs": jar("hdfs", "hadoop-client-minicluster"),
    }


def pytest_terminal_summary(terminalreporter):
    for name, version in versions().items():
        counts = Counter(
            outcome
            for outcome in ("passed", "failed", "error")
            for report in terminalreporter.stats.get(outcome, [])
            if name in re.split(r"[\W_]", report.nodeid)
        )
        if counts:
            terminalreporter.line(
                f"{name} {version}: " + ", ".join(f"{n} {what}" for what, n in counts.items())
            )
