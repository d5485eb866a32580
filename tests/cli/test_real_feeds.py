"""What Maxwell, Canal and Debezium really sent, against what the database then held."""

import json

import pytest
from support.program import ROOT, write

FEEDS = ROOT / "tests/samples/feeds"
DAY = "--date 2026-12-27 --changes --time-zone Asia/Shanghai"
MYSQL = (
    "id:int,amount:decimal(12,2),born:datetime(6),seen:datetime,ts:timestamp(3),d:date,t:time,"
    "flag:tinyint(1),b1:bit(1),b8:bit(8),ub:bigint unsigned,e:enum('a','b'),s:set('x','y'),j:json,"
    "bl:blob,tx:text,f:float"
)
POSTGRES = (
    "id:int,amount:numeric(12,2),anynum:numeric,born:timestamp,tz:timestamptz,d:date,t:time,"
    "flag:boolean,b8:bit(8),e:text,j:jsonb,bl:bytea,tx:text,u:uuid,tags:text[],nums:int[],"
    "prices:numeric(6,2)[],days:date[],iv:interval,f:real,m:money"
)


def loading(name, flags=""):
    producer = "debezium" if name.startswith("dbz") else name.split(".")[0].split("-")[0]
    return f"apply t {FEEDS / name}.jsonl {DAY} --input-format {producer} {flags}"


def rows_by_id(z):
    rows = map(json.loads, z("read t --current --format jsonl").splitlines())
    return {str(row["id"]): row | {"start_date": None} for row in rows}


def load_mysql_dump(z):
    lines = (FEEDS / "expected-mariadb.txt").read_text().splitlines()[:6]
    text = "\n".join(lines).replace("00FF10", r"\x00FF10").replace("61626364", r"\x61626364")
    dump = write("dump", text.replace(r"\x", r"\\x").replace("NULL", r"\N") + "\n")
    z("apply t --date 2026-12-26 --snapshot --input-format postgres", dump)


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize(
    ("name", "with_types", "ids"),
    [
        ("canal.users", False, ["11", "13", "22"]),
        ("maxwell.users", True, ["11", "13", "22"]),  # it shifts the times of its bootstrap rows
        ("dbz-maria-bare.users", True, ["1", "3", "11", "13", "22"]),
        ("dbz-maria.users-row1", False, ["1"]),
    ],
)
def test_a_mysql_feed_gives_what_a_select_does(z, name, with_types, ids, typed):
    types = "amount:decimal(16,4),born:timestamp,ts:timestamp,d:date,b8:int,b1:boolean,f:float,"
    z(f"init t --key id --types {types * typed}bl:binary")
    load_mysql_dump(z)
    dumped = rows_by_id(z)
    # Canal has the types, but not the zone in which it wrote a timestamp.
    needed = ["--source-types", "ts:timestamp"] * name.startswith("canal")
    z(loading(name), *(["--source-types", MYSQL] if with_types else needed))
    fed = rows_by_id(z)
    assert [fed[key] for key in ids] == [dumped[key] for key in ids]


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("name", ["dbz-pg-bare.users", "dbz-pg.users-row1"])
def test_a_postgres_feed_after_its_dump_opens_nothing(z, name, typed):
    z("init t --key id")
    dump = ["--source-types", POSTGRES if typed else "m:money"]
    z(
        "apply t --date 2026-12-26 --snapshot --input-format postgres",
        FEEDS.parent / "exports/pg-users.csv",
        *dump,
    )
    result = z.json(loading(name), *["--source-types", POSTGRES] * ("bare" in name))
    assert result["rows"] > 0 and (result["opened"], result["closed"]) == (0, 0)


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        *(
            (f"{feed}.race", "", ["1,shipped"])
            for feed in ["maxwell", "dbz-maria", "dbz-maria-bare", "dbz-mysql8-gtid-on"]
        ),
        ("maxwell.minimal", "", ["1,Xian,2"]),
        (
            "dbz-maria-bare.span",
            "--source-types t:time",
            ["1,08:00:00", "2,25:00:00", "3,-01:30:00"],
        ),
        ("dbz-maria.span-row2", "", ["2,25:00:00"]),
        (
            "dbz-maria-bare.big",
            "--source-types 'id:bigint unsigned'",
            ["1,one", f"{2**63},half", f"{2**64 - 1},max"],
        ),
        ("dbz-pg-bare.twin", "--source-table other.twin", ["1,other"]),
        ("dbz-pg-bare.twin", "--source-table shop.public.tw*", ["1,public"]),
        ("dbz-pg-bare.natkey", "", ["1,C,a"]),
        ("dbz-pg-bare.plain", "", ["2,again,9", "3,Wuhan,3", "4,C,1", "14,Beijing,1"]),
        ("dbz-pg-bare.toast_text", "", ["1,2," + "x" * 2100]),
        ("dbz-pg-bare.toast_array", "", ['1,2,"[""' + "x" * 2100 + '""]"']),
        ("dbz-pg.toast_bytea", "", ["1,2," + "eHh4" * 700]),
        ("dbz-pg-bare.toast_bytea", "--source-types v:bytea", ["1,2," + "eHh4" * 700]),
        *(
            (
                name,
                flags,
                ["1,9999-12-31 23:59:59.999999,9999-12-31", "2,9999-12-31 23:59:59,9999-12-31"],
            )
            for name, flags in [
                ("dbz-pg.inf", ""),
                ("dbz-pg-bare.inf", "--source-types until:timestamp,d:date"),
            ]
        ),
        *(
            (
                name,
                f"--source-types d:date,dt:datetime,nn:datetime {nulls}",
                ["1,,,", "2,2022-01-02,2022-01-02 03:04:05,2022-01-02 03:04:05"],
            )
            for name, nulls in [
                ("maxwell.zero", "--null 0000-00-00 --null '0000-00-00 00:00:00'"),
                ("dbz-maria-bare.zero", "--null '1970-01-01 00:00:00'"),
            ]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_table_is_as_the_database_was(z, name, flags, expected):
    z("init t --key id")
    z(loading(name, flags))
    assert z.current() == expected
    assert not z.json(loading(name, flags))["committed"]


@pytest.mark.parametrize(
    "name", ["maxwell.plain", "maxwell-pos.plain", "canal.plain", "dbz-maria-bare.plain"]
)
def test_keys_that_move_and_a_column_that_is_added(z, name):
    z("init t --key id")
    assert z.json(loading(name))["incomplete"] == 0
    assert z.current("id,city,n") == ["2,again,9", "3,replaced,7", "4,Wuhan,100", "5,D,1"]
    z("apply t - --date 2026-12-28 --changes --evolve", given="id,later\n9,x\n")
    assert not z.json(loading(name))["committed"]


@pytest.mark.parametrize(
    ("name", "init", "words"),
    [
        ("dbz-pg-bare.natkey", "--key code", ["line 4", "REPLICA IDENTITY FULL"]),
        ("dbz-pg-bare.twin", "--key id", ["shop.other.twin", "--source-table"]),
        ("canal.trunc", "--key id", ["truncates"]),
        ("maxwell.users", "--key id", ["'s'", "--source-types"]),
        ("maxwell.zero", "--key id --types d:date", ["'d'", "--null '0000-00-00'"]),
        ("dbz-maria-bare.users", "--key id", ["'amount'", "--source-types"]),
        (
            "dbz-maria-bare.users",
            "--key id --types amount:decimal(12,2),born:timestamp",
            ["'born'", "datetime(6)"],
        ),
    ],
)
def test_what_cannot_be_known_is_refused(z, name, init, words):
    z(f"init t {init}")
    z.fails(3, loading(name), saying=words)


def test_what_would_have_to_be_assumed_is_refused(z):
    z("init t --key id")
    no_match = loading("dbz-pg-bare.twin", "--source-table twins --dry-run")
    z.fails(3, no_match, saying=["shop.other.twin, shop.public.twin"])
    z.fails(3, loading("canal.users"), saying=["'ts'", "ts:datetime"])
    z.load(1, "id\n1\n")
    assert "matches no row" in z.json(no_match)["warnings"][0]


@pytest.mark.parametrize("name", ["maxwell.trunc", "dbz-maria-bare.trunc"])
def test_only_a_snapshot_catches_a_truncate_that_sent_nothing(z, name):
    z("init t --key id")
    z(loading(name))
    assert z.json("apply t - --date 2026-12-28 --snapshot", given="id\n3\n")["closed"] == 2
