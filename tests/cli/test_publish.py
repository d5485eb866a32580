import os
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.orc as orc
import pytest
from support.program import files_in, write
from support.values import EVERY_TYPE


def published(folder="out"):
    files = sorted(Path(folder).glob("dt=*/part-*"))
    return {
        f.parent.name[3:]: sorted(
            tuple(row.values())
            for part in f.parent.iterdir()
            for row in orc.read_table(part).to_pylist()
        )
        for f in files
    }


@pytest.fixture
def z(z):
    z("init t --key id")
    for number, rows in enumerate(["1,a\n2,a", "1,b", "2,c"], 1):
        z.load(number, f"id,v\n{rows}\n")
    return z


def test_only_changed_partitions_are_written_again(z):
    assert z.json("publish t out --threads 1")["partitions_due"]
    assert published() == {
        "2022-01-01": [("1", "a", "2022-01-01", "2022-01-01")],
        "2022-01-02": [("2", "a", "2022-01-01", "2022-01-02")],
        "9999-12-31": [
            ("1", "b", "2022-01-02", "9999-12-31"),
            ("2", "c", "2022-01-03", "9999-12-31"),
        ],
    }
    before = files_in("out")
    z("compact t")
    assert not z.json("publish t out")["partitions_due"] and files_in("out") == before
    z.load(1, "id,v\n1,mended\n", "--changes --amend")
    assert z.json("publish t out")["written"] == ["dt=2022-01-01"]
    z("rollback t --to 2022-01-02")
    result = z.json("publish t out")
    assert (result["written"], result["removed"]) == (["dt=9999-12-31"], ["dt=2022-01-02"])
    assert "DROP IF EXISTS PARTITION (dt = '2022-01-02')" in z(
        "sql t partitions --dialect hive --location out"
    )


def test_the_folder_remembers_its_columns_and_a_later_one_comes_last(z):
    z("publish t out --columns start_date,v,id")
    z("rename t v name")
    z.load(4, "id,name,tier\n1,b,gold\n", "--changes --evolve")
    assert z.json("publish t out --columns start_date,v,id,tier")["added_columns"] == ["tier"]
    newest = orc.read_table(next(Path("out/dt=9999-12-31").iterdir()))
    assert newest.column_names == ["start_date", "v", "id", "end_date", "tier"]
    z.fails(2, "publish t out --format parquet", saying=["another folder"])


def test_a_column_that_the_table_gains_leaves_the_closed_partitions_alone(z):
    z("publish t out")
    z.load(4, "id,v,tier\n3,b,gold\n", "--changes --evolve")
    result = z.json("publish t out")
    assert (result["added_columns"], result["unchanged"]) == (["tier"], 2)


def test_a_folder_of_others_is_refused_unless_it_is_adopted(z):
    os.mkdir("out")
    old = pa.table(
        {"END_DATE": ["x"], "id": pa.array([1], pa.int32()), "start_date": ["x"], "v": ["x"]}
    )
    orc.write_table(old, "out/000000_0")
    before = list(files_in("out").values())
    z.fails(3, "publish t out", saying=["--adopt"])
    assert list(files_in(z.json("publish t out --adopt")["moved_aside"]).values()) == before
    z.load(4, "id,v\n1,d\n")
    z("publish t out")
    new = pa.concat_tables(map(orc.read_table, Path("out").glob("part-*")))
    assert (new.schema, new.num_rows) == (old.schema, 5)
    z.fails(2, "publish t . --adopt", saying=["the table's"])


@pytest.mark.parametrize("value", ["a,b", "a\nb", "\\N"])
def test_hive_text_refuses_a_value_that_it_cannot_hold(z, value):
    z("publish t out --format hive --delimiter ,")
    before = files_in("out")
    z.load(4, f'id,v\n1,"{value}"\n')
    z.fails(3, "publish t out", saying=["'v'", "ORC"])
    assert files_in("out") == before


@pytest.mark.parametrize("layout", ["flat", "partitioned"])
@pytest.mark.parametrize("form", ["parquet", "hive", "parquet --typed-dates"])
def test_duckdb_reads_the_published_folder(z, layout, form):
    z(f"publish t --layout {layout} --format {form}", "it's [a] dir")
    db = duckdb.connect()
    db.execute(z("sql t ddl --dialect duckdb --location", "it's [a] dir"))
    rows = db.sql("SELECT id, v, start_date, end_date FROM t ORDER BY ALL").fetchall()
    assert [",".join(map(str, row)) for row in rows] == z.history()


@pytest.mark.parametrize("grain", ["day", "timestamp"])
def test_the_view_equals_read_whatever_has_happened(z, grain):
    def check(flags=""):
        db = duckdb.connect()
        db.execute(z(f"sql u view --dialect duckdb --name 'select' {flags}"))
        z(f"read u --sort -o out.parquet {flags}")
        viewed = db.sql(f'FROM "select" ORDER BY id, {start}').fetchall()
        assert viewed == db.sql("FROM 'out.parquet'").fetchall()

    start = "start_date" if grain == "day" else "start_time"
    z(f"init u --key id --grain {grain} --types id:int")
    check()
    for number, rows in [(1, "1,a\n2,a"), (3, "1,a\n2,b"), (2, "1,b")]:
        z.load(number, f"id,v\n{rows}\n", "--snapshot", "u")
    z("rename u v", 'a "b"; 名')
    z.load(4, '{"id":5000000000,"v":"d","more":[1]}', "--changes --evolve", "u")
    check()
    check("--commit 2")
    z("compact u")
    z("drop-load u --date 2022-01-02")
    check()


def test_the_view_gives_every_type(z):
    z("init u --key id")
    orc.write_table(EVERY_TYPE, "in.orc")
    z("apply u in.orc --date 2022-01-01 --changes")
    db = duckdb.connect()
    db.execute(z("sql u view --dialect duckdb"))
    got = db.sql("SELECT * EXCLUDE (start_date, end_date) FROM u ORDER BY id")
    assert pa.table(got).to_pylist() == EVERY_TYPE.to_pylist()


def test_a_name_that_a_shell_would_expand_is_refused_and_steers_no_path(z):
    z.load(4, "id,v,../../${env:x}\n1,../a,b\n", "--changes --evolve")
    z.fails(2, "sql t ddl --dialect hive --location /x", saying=["safely"])
    write("sentinel", "")
    z("publish t out")
    assert sorted(os.listdir()) == ["out", "sentinel", "t"]


def test_the_columns_of_a_folder_keep_their_places(z):
    z.load(4, "id,v,w\n1,a,b\n", "--changes --evolve")
    z("publish t out --columns id,v")
    z.fails(2, "publish t out --columns v,id", saying=["id, v, start_date, end_date"])
    assert z.json("publish t out --columns id,v,start_date,end_date,w")["added_columns"] == ["w"]
    assert ("1", "a", "2022-01-04", "9999-12-31", "b") in published()["9999-12-31"]
