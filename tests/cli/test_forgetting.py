"""Erase, expire and alter: what is left on the disk, and what later loads do."""

from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from support.program import write
from support.values import holders

FORMATS = {
    "orc": "",
    "parquet": "--format parquet --layout flat",
    "hive": "--format hive",
    "iceberg": "--format iceberg",
    "current": "--format iceberg --current",
}


def publish_all(z):
    for name, flags in FORMATS.items():
        z(f"publish t {name} {flags}")


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("erase t --key-value zz7", "zz-"),
        ("erase t --key-value zz7", "zz7"),
        ("expire t --before 2022-01-04", "zz-old"),
        ("alter t --remove mail", "zz-"),
    ],
)
def test_no_file_keeps_what_is_forgotten(z, command, secret):
    """The values sort last, so they are among the bounds of their files."""
    z("init t --key id")
    others = "".join(f"k{n},m{n},1,2022-01-01,9999-12-31\n" for n in range(50))
    twice = "zz7,zz-old,1,2022-01-01,9999-12-31\n" * 2
    z("import t - --repair", given="id,mail,v,start_date,end_date\n" + twice + others)
    publish_all(z)
    z.load(2, "id,mail,v\nzz7,zz-old-dropped,1\n")
    publish_all(z)
    z("drop-load t --date 2022-01-02")
    z.load(3, "id,mail,v\nzz7,zz-old-loser,1\nzz7,zz-new,2\n", "--changes --order-by v")
    z.load(4, "id,mail\nzz7,zz-partial\nk1,m\n", "--changes --partial absent")
    publish_all(z)
    assert holders(secret) == {"t", *FORMATS}

    assert "vacuum" in z(command)
    z("vacuum t --keep 0d")
    publish_all(z)
    assert holders(secret) == set()
    assert holders("k49") == {"t", *FORMATS}
    assert z.json("verify t")["faults"] == []
    view = z("sql t view --dialect duckdb --name v")
    assert duckdb.sql(f"{view} SELECT count(*) FROM v").fetchall() == [(len(z.history()),)]


def test_erased_keys_stay_out_of_old_days_or_of_all(z):
    z("init t --key id,shop")
    z.load(2, "id,shop,v\n1,a,x\n2,a,x\n3,a,x\n", "--snapshot")
    erased = z.json("erase t --keys -", given="Shop;ID;why\na;1;asked\n")
    assert (erased["removed"], erased["detail"]) == (1, "1 key")
    z("erase t --key-value 2,a --forever")
    assert not z.json("erase t --key-value 2,a --forever")["committed"]
    for rows in ("1,a,x\n2,a,x\n3,a,x\n", "3,a,x\n"):
        assert not z.load(2, "id,shop,v\n" + rows, "--snapshot --replace")["committed"]
    z.fails(3, "apply t - --date 2022-01-02 --snapshot", given="id,shop,v\n3,a,y\n")
    assert z.load(1, "id,shop,v\n1,a,w\n")["blocked"] == 1
    rows = "id,shop,v,at\n1,a,late,2022-01-02\n1,a,back,\n2,a,back,\n"
    assert z.load(3, rows, "--changes --time-column at --evolve")["blocked"] == 2
    assert [line[:8] for line in z.history()] == ["1,a,back", "3,a,x,,2"]
    assert z.history("--commit 1") == ["3,a,x,2022-01-02,9999-12-31"]
    z.fails(3, "alter t --type id:int", saying=["erase"])
    assert "no rows" in z.json("erase t --keys -", given="id,shop\n")["warnings"][0]
    assert "spelling" in z.json("erase t --key-value 9,a --dry-run")["warnings"][0]


def test_expired_history_is_frozen_and_not_guessed(z):
    z("init t --key id")
    for number in (1, 2, 3):
        z.load(number, f"id,v\n1,{number}\n")
    assert z.json("expire t --before 2022-01-02")["removed"] == 1
    assert not z.json("expire t --before 2022-01-01")["committed"]
    assert not z.load(1, "id,v\n1,1\n")["committed"]
    for command in ("read t --as-of 2022-01-01", "diff t --from 2022-01-01 --to 2022-01-03"):
        z.fails(3, command, saying=["expire"])
    for command in ("drop-load t --date 2022-01-02", "rollback t --to 2022-01-01"):
        z.fails(3, command, saying=["expire"])
    z.fails(3, "changes t --from 2022-01-02", saying=["2022-01-03"])
    assert z("changes t").split()[1:] == ["1,2022-01-03,changed,v,2,3"]
    z.fails(3, "join t - --at at --earliest", given="id,at\n1,2022-01-01\n", saying=["--earliest"])
    z.fails(3, "join t - --at at", given="id,at\n1,2022-01-01\n", saying=["1 earlier fact"])
    z.fails(2, "expire t --before 9022-01-02", saying=["future"])
    z("rollback t --to 2022-01-02")
    assert z.history() == ["1,2,2022-01-02,9999-12-31"]


def test_an_earlier_fact_still_meets_a_version_that_outlasted_the_expiry(z):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    z("expire t --before 2022-01-05")
    assert "1,2022-01-02,a," in z("join t - --at at", given="id,at\n1,2022-01-02\n")


def test_a_key_gets_no_other_type_while_that_would_lose_a_deletion(z):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    deletion = "id,v,op\n2,b,D\n", "--changes --delete-when op=D"
    z.load(3, *deletion)
    z.fails(3, "alter t --type id:int", saying=["2022-01-03", "drop that load"])
    z("drop-load t --date 2022-01-03")
    z("alter t --type id:int")
    z.load(3, *deletion)
    z.load(2, "id,v\n2,b\n")
    assert z.current() == ["1,a"]


def test_an_alter_after_an_expire_brings_back_no_old_version(z):
    z("init t --key id --overwrite v")
    for number in (1, 2, 4):
        z.load(number, f"id,v\n1,{number}\n")
    z("expire t --before 2022-01-03")
    z("alter t --compare v")
    assert z.history() == ["1,2,2022-01-02,2022-01-03", "1,4,2022-01-04,9999-12-31"]


@pytest.mark.parametrize(
    ("before", "value", "after", "shown"),
    [
        ("string", "1.5", "decimal(4,2)", "1.50"),
        ("string", "2022/1/2", "date", "2022-01-02"),
        ("bigint", "5", "tinyint", "5"),
        ("int", "5", "bigint", "5"),
        ("string", "007", "int", None),
        ("string", "abc", "int", None),
        ("double", "1.5", "int", None),
        ("double", "0.123456789012", "float", None),
        ("bigint", "300", "tinyint", None),
        ("bigint", "9007199254740993", "double", None),
        ("timestamp", "2022-01-02 09:00:00", "date", None),
    ],
)
def test_a_type_changes_only_if_no_value_does(z, before, value, after, shown):
    z("init t --key id --types", f"v:{before}")
    z.load(1, f"id,v\n1,{value}\n")
    if shown is None:
        z.fails(3, "alter t --type", f"v:{after}", saying=["'v'"])
        return
    z("alter t --type", f"v:{after}")
    assert z.history() == [f"1,{shown},2022-01-01,9999-12-31"]
    assert z.load(2, f"id,v\n1,{value}\n")["unchanged"] == 1


def test_a_value_of_a_dropped_load_stops_no_type(z):
    z("init t --key id")
    z.load(1, "id,v\n1,5\n")
    z.load(2, "id,v\n1,junk\n")
    z("rollback t --to 2022-01-01")
    z("alter t --type v:int,id:int")
    assert z.history("--key-value 1") == ["1,5,2022-01-01,9999-12-31"]


def test_every_published_row_gets_a_new_version_column(z):
    z("init t --key id")
    z.load(1, "id,v,w\n1,a,x\n")
    z.load(2, "id,v,w\n1,b,x\n")
    publish_all(z)
    z("alter t --version-column sk --remove w --comment v=Tier")
    publish_all(z)
    rows = [pyarrow.orc.read_table(path).to_pylist()[0] for path in Path("orc").rglob("*.orc")]
    assert [(len(row["sk"]), row["w"]) for row in rows] == [(24, None)] * 2
    data = pa.concat_tables(map(pq.read_table, Path("iceberg/data").iterdir()))
    assert (data["sk"].null_count, "w" in data.column_names) == (0, False)
    assert "Tier" in z("sql t ddl --dialect hive --location orc")


def test_alter_refuses_what_makes_no_sense_and_takes_no_flag_meant_for_init(z):
    z("init t --key id --part-by shard")
    z.load(1, "id,shard,v,w\n1,a,x,x\n", "--snapshot --parts-present")
    for flags in (
        "",
        "--remove id",
        "--remove nothing",
        "--remove v --compare v",
        "--remove shard",
        "--overwrite shard",
        "--type shard:int",
        "--part-by v",
        "--version-column v",
    ):
        z.fails(2, f"alter t {flags}")
    write("t.toml", 'no-compare = ["w"]')
    assert z.json("alter t --remove v --config t.toml")["detail"] == "remove v"
    assert not z.json("alter t --remove v")["committed"]


def test_a_part_of_erased_rows_alone_is_not_empty(z):
    z("init t --key id --part-by shard")
    z.load(1, "id,shard\n1,a\n2,b\n", "--snapshot")
    z("erase t --key-value 2 --forever")
    assert z.load(2, "id,shard\n2,b\n", "--snapshot --part b")["blocked"] == 1


def test_a_snapshot_of_erased_rows_alone_deletes_no_other_key(z):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n2,b\n", "--snapshot")
    z.load(2, "id,v\n1,c\n", "--changes")
    z("erase t --key-value 2 --forever")
    erased = write("erased.csv", "id,v\n2,b\n")
    for load in ("03 --snapshot", "01 --snapshot --replace", "02 --changes --replace"):
        z.fails(3, f"apply t --date 2022-01-{load}", erased, saying=["those of erased keys"])
    z("erase t --key-value 1")
    assert z.load(3, "id,v\n2,b\n", "--snapshot")["blocked"] == 1


def test_a_config_file_names_no_keys_to_erase(z):
    z("init t --key id")
    z.fails(2, "erase t --config", write("t.toml", 'keys = ["k.csv"]'), saying=["required"])


def test_alter_neither_splits_a_key_nor_respells_a_code(z):
    z("init t --key id --types id:double")
    z.load(1, "id,code,v\n0,-007,a\n")
    z.load(2, "id,code,v\n-0.0,-007,b\n")
    z.fails(3, "alter t --type id:string", saying=["two keys"])
    z.fails(3, "alter t --type code:int", saying=["-007"])


@pytest.mark.parametrize("zone_of", ["init", "alter"])
def test_alter_converts_times_in_the_tables_zone(z, zone_of):
    zone = "--time-zone Asia/Shanghai"
    z(f"init t --key id {zone * (zone_of == 'init')}")
    z.load(1, "id,at\n1,2022-01-01 20:00:00Z\n")
    if zone_of == "alter":
        z.fails(3, "alter t --type at:timestamp", saying=["--time-zone"])
    z(f"alter t --type at:timestamp {zone * (zone_of == 'alter')}")
    assert z.current() == ["1,2022-01-02 04:00:00"]
    assert z.load(2, "id,at\n1,2022-01-01 20:00:00Z\n")["unchanged"] == 1
    assert z.json("verify t")["faults"] == []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("2021-11-07 01:30:00-05:00", "timestamp"),
        ("2021-03-14 02:30:00", "timestamp with local time zone"),
    ],
)
def test_alter_loses_no_hour_that_the_clocks_repeat_or_skip(z, text, kind):
    z("init t --key id --time-zone America/New_York")
    z.load(1, f"id,at\n1,{text}\n")
    z.fails(3, "alter t --type", f"at:{kind}", saying=[text, "repeat or skip"])
