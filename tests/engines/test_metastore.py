"""What is particular to a Hive Metastore: its locks, its list of servers and its own columns."""

import subprocess
from pathlib import Path

import pytest
from hive_metastore import ttypes
from pyiceberg.catalog import load_catalog
from support.catalogs import SERVERS, hive_table, load_table, metastore, thrift_client
from support.iceberg import arrow_rows, history
from support.servers import free_ports
from thrift.transport.TTransport import TTransportException

METASTORES = [name for name in SERVERS if name.startswith("metastore")]
WITH_LOCKS = pytest.mark.parametrize("uri", METASTORES[:-1], indirect=True)


@pytest.fixture(params=METASTORES)
def uri(request, z, catalog_uri, name):
    """Its table has one night, and a second is loaded."""
    z("init t --key id --types born:date")
    z.load(1, "id,phone,born\n1,138,1990-01-01\n")
    z(f"publish t out --format iceberg --catalog {catalog_uri(request.param)} --name {name}")
    z.load(2, "id,phone,born\n1,139,1990-01-01\n")
    return catalog_uri(request.param)


def is_up_to_date(uri, name):
    return arrow_rows(load_table(uri, name).scan().to_arrow()) == history()


def lock(client, name, agent):
    """As Iceberg's Java writers take it."""
    component = ttypes.LockComponent(
        ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, *name.split(".")
    )
    held = client.lock(ttypes.LockRequest([component], user="u", hostname="h", agentInfo=agent))
    assert held.state == ttypes.LockState.ACQUIRED
    return ttypes.UnlockRequest(held.lockid)


def test_the_metastore_lists_the_columns_that_are_published(z, uri, name):
    z("alter t --remove phone")
    z("publish t out")
    columns = [(column.name, column.type) for column in hive_table(uri, name).sd.cols]
    assert columns == [
        ("id", "string"),
        *((day, "date") for day in ("born", "start_date", "end_date")),
    ]


def test_the_first_server_of_a_list_that_can_be_reached_is_used(z, uri, name):
    dead = [f"thrift://127.0.0.1:{port}" for port in free_ports(2)]
    z.fails(1, "publish t out --catalog", ",".join(dead), saying=[each[9:] for each in dead])
    z("publish t out --catalog", f"{dead[0]}, {uri}")
    assert is_up_to_date(uri, name)


def test_adopt_gets_past_a_metadata_file_that_is_cut(z, uri, name):
    Path(hive_table(uri, name).parameters["metadata_location"].removeprefix("file://")).write_text(
        "{"
    )
    z.fails(3, "publish t out", saying=["damaged", "--adopt"])
    z("publish t out --adopt")
    assert is_up_to_date(uri, name)


@WITH_LOCKS
def test_a_publish_waits_for_another_writers_lock_and_leaves_none(z, uri, name):
    with thrift_client(uri) as client:
        held = lock(client, name, "Iceberg-of-spark")
        waiting = z.start("publish t out")
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(2)
        assert not is_up_to_date(uri, name)
        client.unlock(held)
        assert waiting.wait() == 0 and is_up_to_date(uri, name)
        client.unlock(lock(client, name, "the next"))


@pytest.mark.parametrize("uri", ["metastore31"], indirect=True)
def test_the_lock_of_a_killed_publish_is_released_after_a_minute(z, uri, name):
    with thrift_client(uri) as client:
        lock(client, name, "zipchain-killed")
    z("publish t out")
    assert is_up_to_date(uri, name)


@pytest.mark.parametrize("uri", ["metastore23"], indirect=True)
def test_a_table_can_turn_the_lock_off(z, uri, name):
    table = load_catalog(uri=uri).load_table(name)
    table.transaction().set_properties({"engine.hive.lock-enabled": "false"}).commit_transaction()
    with thrift_client(uri) as client:
        lock(client, name, "of a reader")
    z("publish t out")
    assert is_up_to_date(uri, name)


def test_metastore23_that_hangs_up_on_locks_still_takes_a_publish(z, name, tmp_path_factory):
    """Spark's jars lack this pool, which only the code for locks cannot do without."""
    with metastore(23, tmp_path_factory.mktemp("metastore"), pool="BoneCP") as uri:
        with thrift_client(uri) as client, pytest.raises(TTransportException):
            lock(client, name, "of a test")
        z("init t --key id")
        for number in (1, 2):
            z.load(number, f"id,v\n1,{number}\n")
            z(f"publish t out --format iceberg --catalog {uri} --name {name}")
        assert is_up_to_date(uri, name)
