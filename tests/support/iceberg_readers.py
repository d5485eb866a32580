"""The engines that read Iceberg. Each runs statements, and knows the catalogs `rest` and `hive`."""

import os
import pickle
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import trino

from support.databases import wait_until
from support.program import ROOT, write
from support.servers import INSTALLED, await_port, free_ports, running


@contextmanager
def in_process(python, name, folder, rest, hive):
    def execute(statement):
        pickle.dump(statement, process.stdin)
        process.stdin.flush()
        assert process.stdout.peek(1), (folder / "log").read_text()[-4000:]
        rows = pickle.load(process.stdout)
        assert isinstance(rows, list), f"{statement}: {rows}"
        return rows

    words = [python, "-m", "support.reader_process", name, rest, hive]
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "TZ": "UTC"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running(words, folder / "log", cwd=folder, env=env, **pipes) as process:
        yield execute
        process.stdin.close()
        process.wait()


@contextmanager
def open_trino(folder, rest, hive):
    """Folders are registered in the catalog `iceberg`, which shares the metastore."""
    [port] = free_ports(1)
    metastore = f"connector.name=iceberg hive.metastore.uri={hive} hive.metastore-timeout=60s"
    files = {
        "config": f"""node.environment=tests node.bind-ip=127.0.0.1 node.internal-address=127.0.0.1
            plugin.dir={folder}/plugin http-server.http.port={port}
            discovery.uri=http://127.0.0.1:{port}""",
        "etc/catalog/hive": metastore,
        "etc/catalog/iceberg": metastore + " iceberg.register-table-procedure.enabled=true",
        "etc/catalog/rest": (
            f"connector.name=iceberg iceberg.catalog.type=rest iceberg.rest-catalog.uri={rest}"
        ),
    }
    for name, settings in files.items():
        write(folder / f"{name}.properties", "\n".join(settings.split()))
    home = INSTALLED / "trino/opt/trino-server"
    (folder / "plugin").mkdir()
    (folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
    flags = (
        "-Xmx4g -XX:TieredStopAtLevel=1 -XX:+UseG1GC -Djdk.attach.allowAttachSelf=true"
        " -Duser.timezone=UTC -Dfile.encoding=UTF-8 -Dconfig=config.properties"
    )
    words = [
        INSTALLED / "trino/bin/java",
        *flags.split(),
        "-cp",
        f"{home}/lib/*",
        "io.trino.server.TrinoServer",
    ]
    with running(words, folder / "log", cwd=folder) as process:
        await_port(port, process, folder / "log")
        wait_until(lambda: "SERVER STARTED" in (folder / "log").read_text(), folder / "log")
        connection = trino.dbapi.connect(host="127.0.0.1", port=port, user="tests", timezone="UTC")
        yield lambda statement: connection.cursor().execute(statement).fetchall()


OLDER = INSTALLED / "readers/bin/python"
READERS = {
    "spark": partial(in_process, sys.executable, "spark"),
    "spark3": partial(in_process, OLDER, "spark"),
    "duckdb1": partial(in_process, OLDER, "duckdb"),
    "trino": open_trino,
}
