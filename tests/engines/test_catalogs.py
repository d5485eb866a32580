"""What holds for every catalog: two REST catalogs and four metastores, read by pyiceberg."""

import pytest
from support.catalogs import SERVERS, drop_table, load_table, rename_table
from support.iceberg import arrow_rows, history, life
from support.program import files_in
from support.values import holders


@pytest.fixture(params=SERVERS)
def uri(request, catalog_uri):
    return catalog_uri(request.param)


@pytest.fixture
def publish(uri, name):
    return f"publish t out --format iceberg --catalog {uri} --name {name}"


def published(uri, name):
    return arrow_rows(load_table(uri, name).scan().to_arrow())


def test_pyiceberg_reads_a_life_that_rivals_publish(z, uri, name, publish):
    for step in life(z):
        rivals = [z.start(publish, "--keep", "0d") for _ in range(3)]
        assert [rival.wait() for rival in rivals] == [0] * 3, step
        assert published(uri, name) == history(), step
    table = load_table(uri, name)
    assert (table.metadata.last_sequence_number, len(table.snapshots())) == (28, 1)


def test_mistaken_names(z, uri, name):
    next(life(z))
    command = f"--format iceberg --catalog {uri} --name"
    z.fails(3, f"publish t out {command} nowhere.t", saying=["nowhere", "create it first"])
    z(f"publish t out {command} {name}")
    z.fails(3, f"publish t second {command} {name}", saying=["--name"])
    z.fails(3, f"publish t out {command} {name}2", saying=["--adopt"])
    assert published(uri, name) == history()


def test_a_renamed_table_keeps_its_files_and_a_dropped_one_needs_adopt(z, uri, name, publish):
    steps = life(z)
    next(steps)
    z(publish)
    rename_table(uri, name, f"{name}2")
    before = files_in("out")
    next(steps)
    z.fails(3, "publish t out", saying=["renamed", "--name"])
    assert files_in("out") == before
    assert z.json(f"publish t out --name {name}2")["warnings"] == []
    assert published(uri, f"{name}2") == history()

    drop_table(uri, f"{name}2")
    z.fails(3, "publish t out", saying=["dropped", "--adopt"])
    z("publish t out --adopt")
    assert published(uri, f"{name}2") == history()
    assert len(files_in("out/data")) == len(load_table(uri, f"{name}2").scan().plan_files())


def test_an_erase_expires_many_snapshots_at_once(z, uri, name, publish):
    z("init t --key id")
    for number in (1, 2, 3):
        z.load(number, f"id,v\n1,secret{number}\n2,b\n")
        z(publish)
    z("erase t --key-value 1")
    z("publish t out")
    assert len(load_table(uri, name).snapshots()) == 1 and holders("secret") == {"t"}


def test_columns_are_removed_left_out_retyped_and_renamed_back(z, uri, name, publish):
    z("init t --key id --types 'born:date,paid:decimal(6,2),seen:timestamp'")
    z.load(1, "id,phone,born,code,paid,seen\n1,secret,1990-01-01,7,1.5,2022-01-01 09:00:00\n")
    z(publish)
    for change in (
        "alter t --remove phone",
        "alter t --type code:int",
        "rename t paid due",
        "rename t due paid",
    ):
        z(change)
        z("publish t out")
        assert published(uri, name) == history(), change
    z("publish t out --columns id,seen")
    assert published(uri, name) == history(select="id,seen") and holders("secret") == {"t"}
