"""Commits through a REST catalog and a metastore, read by pyiceberg."""

import os
import uuid
from urllib.parse import urlsplit

import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.table import StaticTable
from support import catalogs as catalog_servers
from support.iceberg import arrow_rows, history, life
from support.program import files_in
from support.proxy import Proxy


@pytest.fixture
def name():
    return "dws.t" + uuid.uuid4().hex


def published(uri, name):
    return arrow_rows(load_catalog(uri=uri).load_table(name).scan().to_arrow())


@pytest.mark.parametrize("catalog", ["rest", "hive"])
def test_pyiceberg_reads_a_life_that_rivals_publish(z, catalogs, catalog, name):
    command = (
        f"publish t out --format iceberg --keep 0d --catalog {catalogs[catalog]} --name {name}"
    )
    for step in life(z):
        assert [rival.wait() for rival in [z.start(command) for _ in range(3)]] == [0] * 3, step
        assert published(catalogs[catalog], name) == history(), step
    assert load_catalog(uri=catalogs[catalog]).load_table(name).metadata.last_sequence_number == 28


def test_rivals_commit_one_line_of_snapshots_through_hive_4(z, tmp_path_factory):
    with catalog_servers.metastore(4, tmp_path_factory.mktemp("metastore")) as uri:
        command = f"publish t out --format iceberg --catalog {uri} --name default.users"
        for _ in life(z):
            assert [rival.wait() for rival in [z.start(command) for _ in range(2)]] == [0] * 2
        snapshot = int(z.json(command)["snapshot"])
    tables = [
        StaticTable.from_metadata(entry.path)
        for entry in os.scandir("out/metadata")
        if entry.name.endswith(".json")
    ]
    [table] = [table for table in tables if table.metadata.current_snapshot_id == snapshot]
    assert len(table.snapshots()) == 28 and arrow_rows(table.scan().to_arrow()) == history()


@pytest.mark.parametrize("catalog", ["rest", "hive"])
def test_mistaken_names(z, catalogs, catalog, name):
    next(life(z))
    command = f"--format iceberg --catalog {catalogs[catalog]} --name"
    z.fails(3, f"publish t out {command} nowhere.t", saying=["nowhere", "create it first"])
    z(f"publish t out {command} {name}")
    z.fails(3, f"publish t second {command} {name}", saying=["--name"])
    z.fails(3, f"publish t out {command} {name}2", saying=["--adopt"])
    assert published(catalogs[catalog], name) == history()


@pytest.fixture
def proxy(z, catalogs, name):
    with Proxy(urlsplit(catalogs["rest"]).port) as proxy:
        proxy.command = (
            "publish t out --format iceberg --catalog"
            f" http://127.0.0.1:{proxy.server_port} --name {name}"
        )
        yield proxy


def test_a_lost_reply_commits_once_and_a_dead_catalog_loses_nothing(z, catalogs, proxy, name):
    steps = life(z)
    for _ in zip(range(2), steps, strict=False):
        faults = iter(["busy", "drop"])
        proxy.fault = lambda method, path, _, faults=faults: (
            method == "POST" and "/tables/" in path and next(faults, None)
        )
        z(proxy.command)
        assert next(faults, None) is None and published(catalogs["rest"], name) == history()
    before = history()
    next(steps)
    proxy.fault = lambda method, *_: method == "POST" and "busy"
    z.fails(1, proxy.command, saying=["unknown", "publish again"])
    assert published(catalogs["rest"], name) == before
    proxy.fault = None
    z(proxy.command)
    assert len(load_catalog(uri=catalogs["rest"]).load_table(name).snapshots()) == 3
    assert published(catalogs["rest"], name) == history()


@pytest.mark.parametrize(
    ("variable", "value", "token"),
    [
        ("TOKEN", "hush", "hush"),
        ("CREDENTIAL", "nightly:hush", "client-credentials-token:sub=nightly"),
    ],
)
def test_credentials_reach_the_catalog_and_no_file(z, proxy, variable, value, token):
    next(life(z))
    seen = set()
    proxy.fault = lambda _, path, headers: (
        "oauth" not in path and seen.add(headers["Authorization"])
    )
    z.env = os.environ | {f"ZIPCHAIN_CATALOG_{variable}": value}
    z(proxy.command)
    assert seen == {f"Bearer {token}"}
    assert not any(b"hush" in content for content in files_in("out").values())


def test_another_writers_branch_keeps_its_files(z, catalogs, name):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    command = f"publish t out --format iceberg --keep 0d --catalog {catalogs['rest']} --name {name}"
    first, before = int(z.json(command)["snapshot"]), history()
    table = load_catalog(uri=catalogs["rest"]).load_table(name)
    table.manage_snapshots().create_branch(first, "audit").commit()
    table.append(table.scan().to_arrow(), branch="audit")
    for number in (2, 3):
        z.load(number, f"id,v\n1,{number}\n")
        z(command)
    table.refresh()
    assert arrow_rows(table.scan().use_ref("audit").to_arrow()) == before * 2
    assert arrow_rows(table.scan().to_arrow()) == history()
