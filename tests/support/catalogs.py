"""Iceberg's REST catalog and Hive's metastore, on loopback. Each gives its URI."""

import subprocess
from contextlib import contextmanager

import pyspark

from support.servers import await_port, free_ports, java


@contextmanager
def rest(folder):
    [port] = free_ports(1)
    with java("rest", folder, str(port), folder, stdout=subprocess.DEVNULL) as process:
        await_port(port, process, folder / "log")
        yield f"http://127.0.0.1:{port}"


@contextmanager
def metastore(version, folder):
    """Version 2 is the one that comes with Spark."""
    [port] = free_ports(1)
    settings = f"""javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true
        datanucleus.schema.autoCreateAll=true hive.metastore.schema.verification=false
        hive.metastore.warehouse.dir=file://{folder}/warehouse
        metastore.thrift.bind.host=127.0.0.1 metastore.thrift.port={port}"""
    options = {"flags": [f"-D{one}" for one in settings.split()], "stdout": subprocess.DEVNULL}
    if version == 2:
        server = java(
            "metastore", folder, str(port), classpath=f"{pyspark.__path__[0]}/jars/*", **options
        )
    else:
        server = java(
            "hive", folder, main="org.apache.hadoop.hive.metastore.HiveMetaStore", **options
        )
    with server as process:
        await_port(port, process, folder / "log")
        yield f"thrift://127.0.0.1:{port}"
