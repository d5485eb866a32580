"""The events of a key are ordered by the evidence that their feed has."""

import json

import pytest
from support.program import day, write

NOON = 1641038400000
HOUR = 3600_000
APPLY = f"apply t - --changes --date {day(1)} --input-format"


@pytest.fixture
def z(z):
    z("init t --key id --time-zone UTC")
    return z


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def debezium(value, after_noon, **source):
    source = {"connector": "mysql", "db": "d", "table": "u", "ts_ms": NOON + after_noon} | source
    return {"op": "u", "before": None, "after": {"id": 1, "v": value}, "source": source}


def mysql(value, after_noon, server, file, pos):
    return debezium(value, after_noon, server_id=server, file=f"bin.{file:06}", pos=pos, row=0)


def postgres(value, after_noon, lsn):
    return debezium(value, after_noon, connector="postgresql", lsn=lsn)


def sql_server(value, after_noon, lsn):
    lsns = dict.fromkeys(("commit_lsn", "change_lsn"), f"00000031:{lsn:08x}:0002")
    return debezium(value, after_noon, connector="sqlserver", event_serial_no=2, **lsns)


def maxwell(value, after_noon, position):
    event = {"database": "d", "table": "u", "type": "UPDATE", "ts": (NOON + after_noon) // 1000}
    return event | {"position": position, "data": {"id": 1, "v": value}}


def canal(kind, data, table="u", **more):
    event = {"database": "s", "table": table, "type": kind, "isDdl": "sql" in more, "es": NOON}
    return event | {"data": data and [data]} | more


PAIRS = {
    "failover": (mysql("old", 0, 1, 412, 900), mysql("new", 5000, 2, 3, 400)),
    "reset log": (mysql("old", 0, 1, 412, 900), mysql("new", 2 * HOUR, 1, 1, 400)),
    "lock wait": (mysql("old", 2000, 1, 1, 100), mysql("new", 0, 1, 1, 200)),
    "long file name": (mysql("old", 0, 1, 999999, 900), mysql("new", 0, 1, 1000000, 4)),
    "postgres": (postgres("old", 2000, 99), postgres("new", 0, 100)),
    "sql server": (sql_server("old", 0, 0x410), sql_server("new", 0, 0xB10)),
    "maxwell": (maxwell("old", 2000, "b.000001:99"), maxwell("new", 0, "b.000001:100")),
}


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
@pytest.mark.parametrize("loads", [1, 2])
@pytest.mark.parametrize("name", PAIRS)
def test_the_later_event_wins_however_the_two_are_loaded(z, name, loads, step):
    command, events = (
        f"{APPLY} {'maxwell' if name == 'maxwell' else 'debezium'}",
        PAIRS[name][::step],
    )
    for batch, part in enumerate([events] if loads == 1 else zip(events)):
        z(f"{command} --batch {batch}", given=lines(*part))
    assert z.current() == ["1,new"]


def test_two_servers_at_one_instant_are_refused(z):
    given = lines(mysql("a", 0, 1, 412, 900), mysql("b", 0, 2, 3, 400))
    z.fails(3, f"{APPLY} debezium", given=given, saying=["--last-wins"])
    z(f"{APPLY} debezium --last-wins", given=given)
    assert z.current() == ["1,b"]


def test_files_follow_their_natural_order(z):
    for number in range(11):
        write(f"in/part-0-{number}", lines({"op": "c", "after": {"id": 1, "n": number}}))
    z(f"apply t in --changes --date {day(1)} --input-format debezium")
    assert z.current() == ["1,10"]


@pytest.mark.parametrize(
    ("lesser", "greater"),
    [
        ("9", "10"),
        ("-10", "-9"),
        ("1.25", "1.5"),
        ("99999999999999999999", "100000000000000000000"),
        ("bin.000009:900", "bin.000009:1000"),
        ("0/9FFFFFF", "0/A000000"),
        ("0/FFFFFF", "0/1000000"),
        ("0/1A00", "0/1900F"),
        ("00000031:0000099f:0002", "00000031:000009a0:0002"),
        ("0x0000002A000001F0", "0x0000002A00000200"),
        ("2022-01-01 10:00:00.25", "2022-01-01 10:00:00.5"),
        ("2022-10-30 02:40:00+02", "2022-10-30 02:10:00+01"),
        ("2022-01-01T10:00:00Z", "2022-01-01T10:00:00.5Z"),
    ],
)
def test_order_by_compares_numbers_as_numbers(z, lesser, greater):
    old, new = f"old,{lesser}", f"new,{greater}"
    z.load(1, f"id,v,seq\n1,{old}\n1,{new}\n2,{new}\n2,{old}\n", "--changes --order-by seq")
    assert z.current("v") == ["new", "new"]


def test_keys_that_shift_in_one_transaction_all_survive(z):
    z.load(0, "id,v\n1,a\n2,b\n", "--snapshot")
    events = [
        debezium(value, 0, connector="postgresql", txId=7, lsn=key)
        | {"before": {"id": key, "v": value}, "after": {"id": key + 1, "v": value}}
        for key, value in enumerate("ab", 1)
    ]
    z(f"{APPLY} debezium --source-types id:int", given=lines(*events))
    assert z.current() == ["2,a", "3,b"]


def test_shards_that_share_a_key_need_the_shard_in_it(z):
    given = lines(*(canal("INSERT", {"id": "1", "v": v}, f"orders_{v}") for v in "ab"))
    flags = "--changes --input-format canal --source-table 'orders_*'"
    advice = ["orders_a", "orders_b", "--source-table-column"]
    z.fails(3, f"apply t - --date {day(1)} {flags}", given=given, saying=advice)
    z("init u --key shard,id --time-zone UTC")
    z.load(1, given, f"{flags} --source-table-column shard", table="u")
    assert [row[0] for row in z.history("--current --select v", table="u")] == ["a", "b"]


@pytest.mark.parametrize(
    ("kind", "sql"),
    [
        ("ALTER", "ALTER TABLE u TRUNCATE PARTITION p0"),
        ("ALTER", "alter table u drop partition p0"),
        ("ERASE", "DROP TABLE u"),
    ],
)
def test_ddl_that_removes_rows_asks_for_a_snapshot(z, kind, sql):
    z.load(0, "id,v\n1,a\n2,b\n", "--snapshot")
    z.fails(3, f"{APPLY} canal", given=lines(canal(kind, None, sql=sql)), saying=["--snapshot"])
    z.load(1, "id,v\n2,b\n", "--snapshot")
    assert z.current() == ["2,b"]


@pytest.mark.parametrize(
    "other",
    [
        canal("TIDB_WATERMARK", None, ""),
        canal("ALTER", None, sql="ALTER TABLE u DROP INDEX i"),
        {"database": "s", "table": "u", "type": "INSERT", "data": [{"id": "1", "v": "a"}]},
    ],
    ids=["watermark", "harmless ddl", "no time"],
)
def test_a_message_that_changes_no_row_does_not_stop_a_load(z, other):
    z(f"{APPLY} canal", given=lines(canal("INSERT", {"id": "1", "v": "a"}), other))
    assert z.history() == [f"1,a,{day(1)},9999-12-31"]


def test_a_source_table_that_matches_nothing_is_a_typo(z):
    given = lines(maxwell("a", 0, "b.000001:4"))
    z.fails(3, f"{APPLY} maxwell --source-table d.v", given=given, saying=["d.u"])
    z(f"{APPLY} maxwell --source-table d.u", given=given)
    assert z.current() == ["1,a"]


@pytest.mark.parametrize(("kind", "paid"), [("timestamp", "18:00:00"), ("datetime", "10:00:00")])
def test_the_zone_of_canals_timestamps_is_asked_for(z, kind, paid):
    z("init u --key id --time-zone Asia/Shanghai --types paid:timestamp")
    row = {"id": "1", "paid": "2022-01-01 10:00:00"}
    given = lines(canal("INSERT", row, mysqlType={"id": "int", "paid": "timestamp"}))
    command = f"apply u - --changes --date {day(1)} --input-format canal"
    z.fails(3, command, given=given, saying=[f"paid:{kind}"])
    z(f"{command} --source-types paid:{kind}", given=given)
    assert z.history("--select paid", table="u")[0].startswith(f"2022-01-01 {paid},")


def test_flinks_exponents_reach_the_keys_of_a_dump(z):
    z.load(0, "id,v\n10,a\n20,b\n", "--snapshot")
    given = '{"after":{"id":1E+1,"v":"c"},"op":"c"}\n{"before":{"id":2E+1,"v":"b"},"op":"d"}\n'
    z(f"{APPLY} debezium --source-types 'id:bigint unsigned'", given=given)
    assert z.current() == ["10,c"]


def test_avro_that_was_printed_as_json_is_named(z):
    event = postgres("a", 0, {"long": 5}) | {"after": {"d.u.Value": {"id": 1}}}
    z.fails(3, f"{APPLY} debezium", given=lines(event), saying=["Avro", "JsonConverter"])
