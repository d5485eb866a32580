"""Iceberg's REST catalog and Hive's metastore, on loopback. Each gives its URI, and has the
database `dws`."""

import subprocess
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

import pyspark
from hive_metastore import ThriftHiveMetastore, ttypes
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TApplicationException
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

from support.servers import INSTALLED, await_port, free_ports, java, java8


@contextmanager
def rest(libraries, folder):
    [port] = free_ports(1)
    options = {"classpath": (INSTALLED / f"{libraries}.classpath").read_text()}
    with java("rest", folder, str(port), folder, stdout=subprocess.DEVNULL, **options) as process:
        await_port(port, process, folder / "log")
        load_catalog(uri=f"http://127.0.0.1:{port}").create_namespace("dws")
        yield f"http://127.0.0.1:{port}"


@contextmanager
def metastore_process(version, folder, pool="DBCP", flags=(), more_jars=""):
    """Gives its port. Version 2.3 is the one that comes with Spark. Version 4 has no tables for
    locks here. Files of settings may lie in the folder's conf/."""
    [port] = free_ports(1)
    settings = f"""javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true
        datanucleus.schema.autoCreateAll=true hive.metastore.schema.verification=false
        datanucleus.connectionPoolingType={pool}
        hive.metastore.warehouse.dir=file://{folder}/warehouse
        metastore.thrift.bind.host=127.0.0.1 metastore.thrift.port={port}"""
    options = {
        "flags": [*(f"-D{one}" for one in settings.split()), *flags],
        "stdout": subprocess.DEVNULL,
    }
    own = INSTALLED / f"hive{'' if version == 40 else version}.classpath"
    jars = f"{pyspark.__path__[0]}/jars/*" if version == 23 else own.read_text()
    options["classpath"] = f"{folder}/conf:{jars}:{more_jars}".rstrip(":")
    if version == 40:
        server = java(
            "hive", folder, main="org.apache.hadoop.hive.metastore.HiveMetaStore", **options
        )
    elif version == 31:  # whose Kryo cannot read a query's filter on a later Java
        source = "metastore/Metastore.java"
        server = java8("hive31", source, folder, str(port), flags=options["flags"])
    else:
        server = java("metastore", folder, str(port), **options)
    with server as process:
        await_port(port, process, folder / "log")
        yield port


@contextmanager
def metastore(version, folder, **options):
    with metastore_process(version, folder, **options) as port:
        with thrift_client(f"thrift://127.0.0.1:{port}") as client:
            client.create_database(ttypes.Database("dws", locationUri=f"file://{folder}/dws"))
        yield f"thrift://127.0.0.1:{port}"


SERVERS = {
    "rest": partial(rest, "rest"),
    "rest18": partial(rest, "rest18"),
    **{f"metastore{version}": partial(metastore, version) for version in (21, 23, 31, 40)},
}


@contextmanager
def thrift_client(uri):
    transport = TBufferedTransport(TSocket("127.0.0.1", urlsplit(uri).port))
    transport.open()
    try:
        yield ThriftHiveMetastore.Client(TBinaryProtocol(transport))
    finally:
        transport.close()


def hive_table(uri, name):
    """As the metastore describes it. No one call serves both version 2.1 and version 4."""
    with thrift_client(uri) as client:
        try:
            return client.get_table_req(ttypes.GetTableRequest(*name.split("."))).table
        except TApplicationException:
            return client.get_table(*name.split("."))


def load_table(uri, name):
    if uri.startswith("http"):
        return load_catalog(uri=uri).load_table(name)
    return StaticTable.from_metadata(hive_table(uri, name).parameters["metadata_location"])


def rename_table(uri, old, new):
    if uri.startswith("http"):
        return load_catalog(uri=uri).rename_table(old, new)
    table = hive_table(uri, old)
    table.tableName = new.split(".")[1]
    with thrift_client(uri) as client:
        return client.alter_table(*old.split("."), table)


def drop_table(uri, name):
    if uri.startswith("http"):
        return load_catalog(uri=uri).drop_table(name)
    with thrift_client(uri) as client:
        return client.drop_table(*name.split("."), False)
