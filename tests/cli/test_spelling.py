"""Tables as they are declared: comments, compact days, other partitions, and older readers."""

import json
import os
from datetime import UTC, date, datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
import zipchain
from support.program import files_in


def test_comments_follow_a_rename_into_ddl_and_iceberg(z):
    zipchain.create(
        "t", key="id", comment={"V": "城市; a=b", "end_date": "x"}, table_comment="it's"
    )
    z.load(1, "id,v\n1,a\n")
    z("rename t v city")
    ddl = z("sql t ddl --dialect hive --location out")
    assert "`city` string COMMENT '城市\\073 a=b'," in ddl and ")\nCOMMENT 'it\\047s'\n" in ddl
    z("publish t lake --format iceberg")
    metadata = json.loads(next(Path("lake/metadata").glob("*.metadata.json")).read_text())
    docs = [field.get("doc") for field in metadata["schemas"][0]["fields"]]
    assert (docs, metadata["properties"]["comment"]) == ([None, "城市; a=b", None, "x"], "it's")
    z.fails(2, "init u --key id --comment users", saying=["--table-comment"])


def test_compact_days_are_remembered_and_read_back(z):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    z("publish t out --format parquet --compact-dates --partition-name ds")
    z.load(2, "id,v\n1,b\n")
    assert z.json("publish t out")["written"] == ["ds=20220101", "ds=99991231"]
    view = z("sql t ddl --dialect duckdb --location out")
    assert duckdb.connect().sql(view + "SELECT * EXCLUDE id FROM t ORDER BY v").fetchall() == [
        ("a", "20220101", "20220101", "20220101"),
        ("b", "20220102", "99991231", "99991231"),
    ]
    z("init u --key id")
    z("import u out --partition-name ds")
    assert z.history(table="u") == z.history()
    z.fails(2, "publish t out --partition-name dt", saying=["another folder"])
    z("rollback t --to 2022-01-01")
    assert z.json("publish t out")["removed"] == ["ds=20220101"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--partition-name 'a`b'", "lower-case"),
        ("--partition-name id", "name of the partitions"),
        ("--format iceberg --compact-dates", "Hive formats"),
        ("--reader hive1", "hive2"),
        ("--reader hive2", "--time-zone"),
        ("--time-zone UTC", "--reader"),
    ],
)
def test_a_wrong_call_writes_nothing(z, flags, cause):
    z("init t --key id --types 'id:int,at:timestamp with local time zone'")
    z.fails(2, f"publish t out {flags}", saying=[cause])
    assert files_in("out") == {}


@pytest.mark.parametrize("start", ["20220101", 20220101, "2022-01-01"])
def test_adopting_finds_how_partitions_and_columns_spell_their_days(z, start):
    os.makedirs("out/pt=99991231")
    old = pa.table({"id": ["1"], "start_date": [start], "end_date": [start]})
    orc.write_table(old, "out/pt=99991231/0")
    z("init t --key id")
    z.load(1, "id\n1\n")
    assert z.json("publish t out --adopt")["written"] == ["pt=99991231"]
    assert orc.read_table(next(Path("out/pt=99991231").iterdir()))["start_date"][0].as_py() == start


@pytest.mark.parametrize("form", ["orc", "parquet"])
@pytest.mark.parametrize("reader", ["hive2", "hive3", "spark2"])
def test_what_is_written_for_an_old_reader_loads_as_the_same_rows(z, form, reader):
    days = [date.fromordinal(n) for n in range(1, 580_000, 7) if not 577_725 < n < 577_736]
    days += [
        date(year, month, day) for year in range(100, 1600, 100) for month, day in ((2, 28), (3, 1))
    ]
    seen = [datetime(2022, 1, 2, 3)] * len(days)
    pq.write_table(pa.table({"id": range(len(days)), "day": days, "seen": seen}), "in.parquet")
    z("init t --key id")
    z("apply t in.parquet --date 2022-01-01 --snapshot")
    z(f"publish t out --format {form} --reader {reader} --time-zone UTC")
    z("init u --key id --types seen:timestamp")
    z("import u out --time-zone UTC")
    assert z.history(table="u") == z.history()


def test_a_time_that_the_readers_zone_skips_is_refused(z):
    rows = {"id": [1], "at": [datetime(2022, 3, 13, 2, 30)], "paid": [datetime.now(UTC)]}
    zipchain.create("t", key="id").apply(pa.table(rows), date="2022-01-01", kind="changes")
    flags = "--reader spark3 --time-zone America/New_York"
    z.fails(3, f"publish t out --format parquet {flags}", saying=["skip 2022-03-13 02:30:00"])
    z(f"publish t out {flags}")
    assert z.json("publish t out --time-zone UTC")["written"] == ["dt=9999-12-31"]
