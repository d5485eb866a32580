"""Feeds that follow a first load from ORC."""

import base64
import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc as orc
import pytest
from support.program import write

NOON = 1641124800  # 2022-01-02 12:00 in UTC
FIRST = {
    "id": 1,
    "money": Decimal("-1.50"),
    "born": date(1990, 5, 1),
    "seen": datetime(2022, 1, 1, 9),
}
AS_TEXT = {name: str(value) for name, value in FIRST.items()}
AS_DEBEZIUM = {"id": 1, "money": "/2o=", "born": 7425, "seen": 1641027600000}
SCHEMA = {
    "fields": [
        {
            "field": "after",
            "fields": [
                {"field": "id", "type": "int32"},
                {
                    "field": "money",
                    "type": "bytes",
                    "name": "org.apache.kafka.connect.data.Decimal",
                    "parameters": {"scale": "2", "connect.decimal.precision": "9"},
                },
                {"field": "born", "type": "int32", "name": "io.debezium.time.Date"},
                {"field": "seen", "type": "int64", "name": "io.debezium.time.Timestamp"},
                {"field": "clock", "type": "int64", "name": "io.debezium.time.MicroTime"},
                {"field": "sent", "type": "string", "name": "io.debezium.time.ZonedTimestamp"},
            ],
        }
    ]
}


def maxwell(kind, row, old=None, **more):
    return {
        "database": "shop",
        "table": "users",
        "type": kind,
        "ts": NOON,
        "data": AS_TEXT | row,
        "old": old,
    } | more


def canal(kind, rows, old=None, **more):
    data = [AS_TEXT | row for row in rows]
    return {
        "table": "users",
        "type": kind,
        "isDdl": False,
        "es": NOON * 1000,
        "ts": 0,
        "data": data,
        "old": old,
    } | more


def debezium(op, row, /, **source):
    source = {"db": "shop", "table": "users", "ts_ms": NOON * 1000} | source
    return {"op": op, "before" if op == "d" else "after": AS_DEBEZIUM | row, "source": source}


def cents(number):
    return base64.b64encode(number.to_bytes(3, signed=True)).decode()


def feed(kind, *messages):
    write("feed", "".join((m if isinstance(m, str) else json.dumps(m)) + "\n" for m in messages))
    return f"apply t feed --date 2022-01-03 --changes --input-format {kind} --time-zone UTC"


@pytest.fixture
def loaded(z):
    z("init t --key id")
    orc.write_table(
        pa.Table.from_pylist([FIRST, FIRST | {"id": 2}]).cast(
            pa.schema(
                {
                    "id": pa.int32(),
                    "money": pa.decimal128(9, 2),
                    "born": pa.date32(),
                    "seen": pa.timestamp("us"),
                }
            )
        ),
        "first.orc",
    )
    z("apply t first.orc --date 2022-01-01 --snapshot")
    return lambda: z.history("--current --select id,money")


def test_maxwell_ties_go_by_position_and_a_commit_row_is_last(z, loaded):
    z(
        feed(
            "maxwell",
            maxwell("update", {"money": 3}, position="bin.000010:9", commit=True),
            maxwell("update", {"money": 2}, position="bin.000010:9", xoffset=10),
            maxwell("update", {"money": 1}, position="bin.000009:100", xoffset=11),
            {"database": "shop", "table": "users", "type": "table-alter", "sql": "..."},
            maxwell("delete", {"id": 2}),
        )
    )
    assert loaded() == ["1,3.00,2022-01-02,9999-12-31"]


def test_canal_has_many_rows_to_a_message_and_its_own_time(z, loaded):
    z(
        feed(
            "canal",
            canal("UPDATE", [{"money": "7"}, {"id": "3"}], [{"money": "-1.50"}, {"id": "2"}]),
            {"table": "users", "type": "ALTER", "isDdl": True, "data": None},
            canal("INSERT", [{"id": "4"}]),
            canal("DELETE", [{"id": "4"}]),
        )
    )
    assert loaded() == ["1,7.00,2022-01-02,9999-12-31", "3,-1.50,2022-01-02,9999-12-31"]


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: {"schema": SCHEMA, "payload": m}])
def test_debezium_values_are_decoded_with_or_without_a_schema(z, loaded, wrap):
    messages = [
        debezium("u", {}),
        debezium("d", {"id": 2, "money": "stand-in"}),
        None,
        debezium("u", {"id": 3, "money": cents(-12345)}, file="bin.2", pos=10, row=0),
        debezium("c", {"id": 3}, file="bin.2", pos=9, row=1),
        debezium("r", {"id": 4}, ts_ms=0),
    ]
    z(feed("debezium", *map(wrap, messages)))
    assert loaded() == [
        "1,-1.50,2022-01-01,9999-12-31",
        "3,-123.45,2022-01-02,9999-12-31",
        "4,-1.50,2022-01-03,9999-12-31",
    ]


def test_a_debezium_schema_types_a_first_load(z):
    z("init t --key id")
    row = {"clock": 32700_000_001, "sent": "2022-01-02T09:05:00+08:00"}
    z(feed("debezium", {"schema": SCHEMA, "payload": debezium("c", row)}))
    assert z.history()[0].startswith(
        "1,-1.50,1990-05-01,2022-01-01 09:00:00,09:05:00.000001,2022-01-02 01:05:00"
    )


@pytest.mark.parametrize(
    ("kind", "good", "bad", "cause"),
    [
        ("maxwell", maxwell("insert", {}), '{"type":', "malformed"),
        ("maxwell", maxwell("insert", {}), maxwell("insert", {}, ts=None), "malformed"),
        ("maxwell", maxwell("insert", {}), maxwell("insert", {}, table="carts"), "--source-table"),
        ("maxwell", maxwell("insert", {}), maxwell("insert", {"id": 2**40}), "does not fit"),
        ("canal", canal("INSERT", [{}]), canal("TRUNCATE", [], isDdl=True), "truncates"),
        (
            "canal",
            canal("INSERT", [{}]),
            canal("UPDATE", [], data=[{"money": "1"}], pkNames=None),
            "NOBLOB",
        ),
        ("debezium", debezium("c", {}), debezium("t", {}), "truncates"),
        ("debezium", debezium("c", {}), {"id": 1}, "malformed"),
    ],
)
def test_a_bad_message_is_refused_with_its_line(z, loaded, kind, good, bad, cause):
    z.fails(3, feed(kind, good, bad), saying=["feed, line 2", cause])


def test_a_feed_needs_the_zone_in_which_days_are_counted(z, loaded):
    command = feed("maxwell", maxwell("update", {"money": 1})).removesuffix("--time-zone UTC")
    z.fails(3, command, saying=["feed, line 1", "--time-zone"])
    z(command, "--time-zone", "Pacific/Auckland")
    assert loaded()[0] == "1,1.00,2022-01-03,9999-12-31"


def test_an_insert_that_waited_for_a_deletion_follows_it(z):
    """The positions are those of a real run on PostgreSQL 16."""

    def event(op, image, commit, lsn):
        source = {"ts_ms": NOON * 1000, "lsn": lsn, "sequence": f'["{commit}","{lsn}"]'}
        return json.dumps({"op": op, image: {"id": 1}, "source": source}) + "\n"

    z("init t --key id")
    feed = event("d", "before", 27439024, 27460120) + event("c", "after", 27461008, 27459608)
    z.load(2, feed, "--changes --input-format debezium --time-zone UTC")
    assert z.history() == ["1,2022-01-02,9999-12-31"]


def test_maxwells_doubled_apostrophes(z):
    z("init t --key id")
    row = {"id": 1, "size": "it''s", "tags": ["a", "it''s"], "name": "it''s"}
    types = "size:enum('it''s'),tags:set('a','it''s')"
    feed = json.dumps({"type": "insert", "ts": NOON, "data": row})
    z.load(2, feed, f'--changes --input-format maxwell --time-zone UTC --source-types "{types}"')
    assert z.history() == ["1,it's,\"a,it's\",it''s,2022-01-02,9999-12-31"]


def test_a_stand_in_under_a_new_key_is_refused(z):
    z("init t --key id")
    z.load(1, "id,note\n1,long\n")
    row = {"id": 2, "note": "__debezium_unavailable_value"}
    source = {"connector": "postgresql", "ts_ms": NOON * 1000, "lsn": 5}
    z.fails(
        3,
        "apply t - --date 2022-01-02 --changes --input-format debezium --time-zone UTC",
        given=json.dumps({"op": "c", "after": row, "source": source}),
        saying=["note", "former key", "REPLICA IDENTITY FULL"],
    )


@pytest.mark.parametrize("batches", [False, True])
def test_a_replica_that_keeps_the_server_id_is_not_taken_for_the_primary(z, batches):
    def write_event(name, second, position, value):
        event = {"table": "u", "type": "update", "ts": 1641034800 + second, "server_id": 1}
        event |= {"position": position, "data": {"id": 1, "v": value}, "old": {"v": "x"}}
        write(name, json.dumps(event))

    z("init t --key id --time-zone UTC")
    write_event("primary", 0, "log.000021:900", "old")
    write_event("replica", 11, "log.000001:400", "new")
    flags = "--date 2022-01-01 --changes --input-format maxwell"
    if batches:
        z(f"apply t primary {flags} --batch 1")
    second = f"apply t replica {flags} --batch 2" if batches else f"apply t primary replica {flags}"
    z.fails(3, second, saying=["--last-wins"])
    z(second, "--last-wins")
    z.load(1, '{"id":2,"v":"other"}', "--changes --batch 3")
    assert z.current() == ["1,new", "2,other"]


def test_a_connectors_file_among_the_messages_is_not_read_as_one(z):
    z("init t --key id")
    write("in/0.json", '{"op":"c","after":{"id":1,"v":"a"}}')
    write("in/connector", "database.password=SECRET\nconnector.class=MySqlConnector\n")
    flags = "--input-format debezium --connector-config ./in/connector"
    z(f"apply t in --date 2022-01-01 --changes {flags}")
    assert z.current() == ["1,a"]


@pytest.mark.parametrize("sql", ["-- tidy\nDROP TABLE t", "# it's old\nTRUNCATE t"])
def test_a_comment_does_not_hide_ddl_that_removes_rows(z, sql):
    z("init t --key id --time-zone UTC")
    head = {"database": "d", "table": "t", "es": NOON * 1000}
    row = head | {"type": "INSERT", "isDdl": False, "data": [{"id": "1"}]}
    ddl = head | {"type": "QUERY", "isDdl": True, "sql": sql, "es": NOON * 1000 + 1000}
    write("in", f"{json.dumps(row)}\n{json.dumps(ddl)}\n")
    z.fails(3, "apply t in --date 2022-01-02 --changes --input-format canal", saying=["DDL"])
