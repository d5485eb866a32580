"""A published folder knows its table, its commit, its columns and its files."""

import shutil
from pathlib import Path

import duckdb
import pytest
from support.program import files_in

TEXT = "--format hive --delimiter ,"


def text():
    return "".join(path.read_text() for path in sorted(Path("out").rglob("part-*")))


def put_back(backup):
    shutil.rmtree("t")
    shutil.move(backup, "t")


@pytest.fixture
def z(z):
    z("init t --key id")
    z.load(1, "id,city,phone\n1,A,secret\n")
    return z


@pytest.mark.parametrize("undo", ["restore", "backup", "reload"])
def test_a_column_that_is_left_out_stays_out_under_any_name_or_id(z, undo):
    shutil.copytree("t", "backup")
    z("rename t phone mobile")
    z(f"publish t out {TEXT} --columns id,city")
    if undo == "backup":
        put_back("backup")
    else:
        z(f"restore t --commit {int(undo == 'restore')}")
    z.load(2, "phone,id,city\nsecret,1,B\n")
    z("publish t out")
    assert "1,B,2022-01-02,9999-12-31\n" in text() and "secret" not in text()


@pytest.mark.parametrize("layout", ["flat", "partitioned"])
def test_rows_and_column_ids_of_a_lost_future_are_not_trusted(z, layout):
    shutil.copytree("t", "backup")
    z.load(2, "id,city,phone,tier\n1,wrong,x,gold\n", "--changes --evolve")
    z(f"publish t out {TEXT} --layout {layout}")
    put_back("backup")
    z.load(2, "id,city,phone,age\n1,right,x,40\n", "--changes --evolve")
    assert z.json("publish t out")["added_columns"] == ["age"]
    assert "1,right,x,\\N,2022-01-02,9999-12-31,40\n" in text() and "wrong" not in text()


def test_another_table_is_refused_until_it_adopts_the_folder(z):
    z(f"publish t out {TEXT} --columns id,city")
    before = files_in("out")
    z("init u --key id")
    z.load(1, "id,city,phone\n7,Z,secret\n", table="u")
    z.fails(3, "publish u out", saying=["another table", "--adopt"])
    assert files_in("out") == before
    assert list(files_in(z.json("publish u out --adopt")["moved_aside"]).values()) != []
    assert text() == "7,Z,2022-01-01,9999-12-31\n"
    z.fails(3, "publish t out", saying=["another table"])


@pytest.mark.parametrize("harm", ["cut", "lost"])
@pytest.mark.parametrize("layout", ["flat", "partitioned"])
def test_a_partition_whose_files_are_not_the_written_ones_is_written_again(z, harm, layout):
    z(f"publish t out {TEXT} --layout {layout}")
    sound, [part] = text(), Path("out").rglob("part-*")
    if harm == "cut":
        part.write_text("1,A")
    else:
        part.rename(part.with_name(".hidden"))
    assert len(z.json("publish t out")["written"]) == 1 and text() == sound


def test_a_column_that_is_let_in_reaches_the_closed_partitions(z):
    z.load(2, "id,city,phone\n1,B,new\n")
    z(f"publish t out {TEXT} --columns id,city")
    z("publish t out --columns id,city,start_date,end_date,phone")
    assert text() == "1,A,2022-01-01,2022-01-01,secret\n1,B,2022-01-02,9999-12-31,new\n"


@pytest.mark.parametrize(
    "row",
    ['"v":"x|"', '"v":"\\ufeffx"', '"v":[""]', '"v":["a",null],"w":[null]', '"v":{"a":[null]}'],
)
def test_hive_text_that_would_read_back_otherwise_is_refused(z, row):
    z.load(2, f'{{"id":"2",{row}}}', "--changes --evolve")
    z.fails(3, "publish t out --format hive --delimiter '||'", saying=["ORC"])


def test_duckdb_takes_the_partition_from_the_innermost_folder(z):
    z("publish t dt=5/city=x/out --format parquet")
    db = duckdb.connect()
    db.execute(z("sql t ddl --dialect duckdb --location dt=5/city=x/out"))
    assert db.sql("SELECT city, dt FROM t").fetchall() == [("A", "9999-12-31")]
