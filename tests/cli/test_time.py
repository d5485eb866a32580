"""A table's zone, its instants, and the times that snapshots and rows state."""

import datetime
import json
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zipchain
from support.iceberg import by_path
from support.program import day, write

TIMED = "--changes --time-column at"
OPEN = "9999-12-31"


def utc(text):
    return datetime.datetime.fromisoformat(text).replace(tzinfo=datetime.UTC)


def starts(z, table="t"):
    return [tuple(row.split(",")[1:3]) for row in z.history(table=table)]


@pytest.mark.parametrize("setter", ["init", "alter", "apply"])
def test_a_table_keeps_its_zone_for_later_loads_and_joins(z, setter):
    zone = {setter: "--time-zone Asia/Shanghai"}
    z(f"init t --key id --grain timestamp --drop at {zone.get('init', '')}")
    if setter == "alter":
        z(f"alter t {zone['alter']}")
    first = z.load(2, "id,v,at\n1,a,2022-01-02T10:00:00Z\n", f"{TIMED} {zone.get('apply', '')}")
    assert first["time_zone_set"] == ("Asia/Shanghai" if setter == "apply" else "")
    later = "id,v,at\n1,b,2022-01-02T11:00:00Z\n"
    other = {"saying": ["Asia/Shanghai"]}
    z.fails(3, f"apply t - --date {day(3)} {TIMED} --time-zone UTC", given=later, **other)
    assert not z.load(3, later, TIMED)["time_zone_set"]
    assert starts(z) == [("a", "2022-01-02 18:00:00"), ("b", "2022-01-02 19:00:00")]
    write("facts.csv", "id,at\n1,2022-01-02T10:30:00Z\n")
    assert ",a," in z("join t facts.csv --at at")
    z.fails(3, "join t facts.csv --at at --time-zone UTC", **other)
    z.fails(3, "alter t --time-zone UTC", **other)


def test_a_load_that_converts_no_time_leaves_the_zone_open(z):
    z("init t --key id --drop at")
    assert not z.load(1, "id,v,at\n1,a,2022-01-01 23:00:00\n", TIMED)["time_zone_set"]
    z.load(2, "id,v,at\n1,b,2022-01-01T20:00:00Z\n", f"{TIMED} --time-zone Asia/Shanghai")
    assert starts(z) == [("a", day(1)), ("b", day(2))]


@pytest.fixture
def autumn(z):
    """Berlin's clocks showed 02:40 and then, half an hour later, 02:10."""
    z("init t --key id --grain instant --time-zone Europe/Berlin --drop at")
    rows = "id,v,at\n1,b,2022-10-30T02:10:00+01:00\n1,a,2022-10-30T02:40:00+02:00\n"
    z(f"apply t - --date 2022-10-30 {TIMED}", given=rows)
    return z


AUTUMN = [("a", utc("2022-10-30 00:40")), ("b", utc("2022-10-30 01:10"))]


def instants(rows):
    return sorted((row["v"], row["start_time"]) for row in rows.to_pylist())


def test_instants_have_no_repeated_hour(autumn):
    assert instants(zipchain.open("t").read().to_arrow()) == AUTUMN
    for time, value in [
        ("2022-10-30T02:50:00+02:00", "a"),
        ("2022-10-30T01:09:59Z", "a"),
        ("2022-10-30T02:10:00+01:00", "b"),
        ("'2022-10-30 03:00:00'", "b"),
        ("2022-10-31", "b"),
    ]:
        assert [row[2] for row in autumn.history(f"--as-of {time}")] == [value], time
    assert autumn.history("--as-of '2022-10-30 01:30:00'") == []


def test_a_time_of_the_repeated_hour_without_an_offset_is_refused_at_instant_grain(autumn):
    command = f"apply t - --date 2022-10-31 {TIMED}"
    autumn.fails(3, command, given="id,v,at\n1,c,2022-10-30 02:30:00\n", saying=["02:30"])
    autumn(command, given="id,v,at\n1,c,2022-10-30 02:30:00+01:00\n")
    assert autumn.current() == ["1,c"]


def test_instants_are_published_with_their_zone(autumn):
    autumn("publish t ice --format iceberg")
    assert instants(by_path("ice").scan().to_arrow()) == AUTUMN
    autumn("publish t flat --format parquet --layout flat --typed-dates --reader standard")
    assert instants(pq.read_table(list(Path("flat").rglob("*.parquet")))) == AUTUMN


@pytest.mark.parametrize("flags", ["--format parquet --reader standard", None])
def test_duckdb_compares_instants_rightly_in_any_session(autumn, flags):
    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'America/New_York'")
        if flags:
            autumn(f"publish t out {flags}")
            db.execute("CREATE VIEW h AS FROM 'out/*/*.parquet'")
        else:
            db.execute(autumn("sql t view --dialect duckdb --name h"))
        span = "start_time::TIMESTAMPTZ <= $1 AND $1 < end_time::TIMESTAMPTZ"
        found = db.execute(f"SELECT v FROM h WHERE {span}", [utc("2022-10-30 00:50")])
        assert found.fetchall() == [("a",)]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_history_of_instants_is_imported_as_it_was_read(autumn, ending):
    autumn(f"read t -o old.{ending}")
    autumn("init u --key id --grain instant --time-zone Europe/Berlin")
    autumn(f"import u old.{ending}")
    assert autumn.history(table="u") == autumn.history()


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/Los_Angeles"])
def test_the_days_of_a_table_of_instants_are_those_of_its_zone(z, zone):
    z(f"init t --key id --grain instant --time-zone {zone}")
    for number in (1, 2):
        write(f"in/dt={day(number)}/0.csv", f"id,v\n1,{number}\n")
    z("backfill t in --snapshot")
    assert [z.history(f"--as-of {day(number)}")[0][2] for number in (1, 2)] == ["1", "2"]
    assert z.json("status t")["tables"][0]["last_date"].startswith(f"{day(2)} 00:00:00")
    assert [z.run(f"status t --expect {day(number)}").returncode for number in (2, 3)] == [0, 1]
    commits = z("log t")
    z("backfill t in --snapshot")
    assert z("log t") == commits


@pytest.mark.parametrize(
    ("taken_at", "value"),
    [
        ("2022-01-01 09:00:00", "evening"),
        ("2022-01-01T09:00:00Z", "export"),
        ("2022-01-01 18:00:00", "export"),
        ("2022-01-02 02:00:00", "export"),
    ],
)
def test_a_feed_that_contradicts_its_days_snapshot_waits_for_the_snapshots_time(z, taken_at, value):
    z("init t --key id --time-zone Asia/Shanghai")
    z.load(1, "id,v\n1,export\n", "--snapshot")
    # The event is of 16:00 in Shanghai.
    event = {"table": "u", "type": "update", "ts": 1641024000, "data": {"id": 1, "v": "evening"}}
    write("feed", json.dumps(event | {"database": "d"}))
    command = f"apply t feed --date {day(1)} --changes --amend --input-format maxwell"
    z.fails(3, command, saying=["--replace --taken-at"])
    z.load(1, "id,v\n1,export\n", f"--snapshot --replace --taken-at '{taken_at}'")
    z(command)
    assert z.history() == [f"1,{value},{day(1)},{OPEN}"]


@pytest.mark.parametrize("time", ["2021-12-31 23:00:00", "2022-01-03 00:00:01"])
def test_a_snapshot_cannot_be_taken_far_from_its_date(z, time):
    z("init t --key id")
    command = f"apply t - --date {day(1)} --snapshot --taken-at '{time}'"
    z.fails(2, command, given="id\n1\n", saying=["--taken-at"])


def snapshot(z, number, rows, flags=""):
    lines = "".join(f"{row[:3]},{day(int(row[4:]))} 10:00:00\n" for row in rows.split())
    z.load(number, f"id,v,at\n{lines}", f"--snapshot --time-column at {flags}")


def test_a_timed_snapshot_is_worked_out_again_when_an_earlier_load_changes(z):
    z("init t --key id --drop at")
    snapshot(z, 2, "1,a,1 2,a,1")
    snapshot(z, 9, "1,b,5")
    alone = [f"1,a,{day(1)},{day(4)}", f"1,b,{day(5)},{OPEN}", f"2,a,{day(1)},{day(8)}"]
    assert z.history() == alone
    snapshot(z, 7, "1,a,1 2,a,1")
    assert z.history() == [f"1,a,{day(1)},{day(8)}", f"1,b,{day(9)},{OPEN}", alone[2]]
    snapshot(z, 7, "1,b,6", "--replace")
    assert starts(z)[:2] == [("a", day(1)), ("b", day(6))]
    z("verify t")
    z(f"drop-load t --date {day(7)}")
    assert z.history() == alone
    z("verify t")


def test_a_row_that_was_unchanged_keeps_its_time_for_when_the_earlier_load_is_dropped(z):
    z("init t --key id --drop at")
    snapshot(z, 4, "1,a,1")
    snapshot(z, 9, "1,a,3")
    z(f"drop-load t --date {day(4)}")
    assert z.history() == [f"1,a,{day(3)},{OPEN}"]


def test_a_timed_snapshot_after_an_expiry_leaves_the_readable_past_alone(z):
    z("init t --key id --drop at")
    snapshot(z, 2, "1,a,1 2,a,1")
    snapshot(z, 5, "1,b,3 2,a,1")
    z(f"expire t --before {day(4)}")
    snapshot(z, 9, "1,c,7 2,c,2 3,c,20")
    expected = [("b", 3), ("c", 7), ("a", 1), ("c", 9), ("c", 9)]
    assert starts(z) == [(value, day(number)) for value, number in expected]
    z("verify t")


@pytest.mark.parametrize(
    ("date", "time"), [("2202-01-01", "2202-01-01"), ("2022-01-01", "2202-01-01")]
)
def test_a_slip_in_the_year_is_refused_until_the_gap_is_allowed(z, date, time):
    z("init t --key id --drop at")
    command, rows = f"apply t - --date {date} {TIMED}", f"id,v,at\n1,a,{time} 10:00:00\n"
    gap = z.fails(3, command, given=rows, saying=["--max-gap"]).split()[-1]
    z(f"{command} --max-gap {gap}", given=rows)
    assert starts(z) == [("a", time)]


@pytest.mark.parametrize(
    ("digits", "time"),
    [
        ("20220102153000123", "15:30:00.123"),
        ("20220102153000", "15:30:00"),
        ("202201021530", "15:30:00"),
        ("2022010215", "15:00:00"),
        ("1641108600", "15:30:00"),
        ("1641108600123", "15:30:00.123"),
        ("1641108600123456", "15:30:00.123456"),
    ],
)
def test_digits_are_read_in_the_one_way_that_lies_near_the_load(z, digits, time):
    z("init t --key id --grain timestamp --types at:timestamp --time-zone Asia/Shanghai")
    z.load(2, f"id,at\n1,{digits}\n", TIMED)
    assert starts(z) == [(f"2022-01-02 {time}",) * 2]


@pytest.mark.parametrize(
    ("digits", "pattern", "time"),
    [
        ("1001010112", "%s", "2001-09-20 18:21:52"),
        ("1001010112", "%Y%m%d%H", "1001-01-01 12:00:00"),
        ("86400500", "%s%3N", "1970-01-02 00:00:00.5"),
        ("-1500", "%s%3N", "1969-12-31 23:59:58.5"),
        ("86400000001", "%s%6N", "1970-01-02 00:00:00.000001"),
    ],
)
def test_the_date_format_settles_old_numbers(z, digits, pattern, time):
    z("init t --key id --types born:timestamp --time-zone UTC")
    command, rows = f"apply t - --date {day(1)} --changes", f"id,born\n1,{digits}\n"
    z.fails(3, command, given=rows, saying=["--date-format"])
    z(f"{command} --date-format {pattern}", given=rows)
    assert z.current() == [f"1,{time}"]


@pytest.mark.parametrize("source", ["csv", "parquet", "python"])
def test_backfill_takes_the_days_of_one_input_from_a_column(z, source):
    z("init t --key id --drop d")
    days = [datetime.date(2022, 1, number) for number in (3, 1, 1, 2)]
    rows = pa.table({"id": [1, 1, 2, 1], "v": list("baaa"), "d": days})
    pq.write_table(rows, "in.parquet")
    rows.to_pandas().to_csv("in.csv", index=False)
    for _ in range(2):
        if source == "python":
            zipchain.open("t").backfill(rows, kind="snapshot", date_column="d")
        else:
            z(f"backfill t in.{source} --snapshot --date-column d")
        assert z.history() == [
            f"1,a,{day(1)},{day(2)}",
            f"1,b,{day(3)},{OPEN}",
            f"2,a,{day(1)},{day(1)}",
        ]


def test_backfill_refuses_a_row_without_a_day_before_it_loads_any(z):
    z("init t --key id")
    rows = "id,d\n1,2022-01-01\n2,\n"
    z.fails(3, "backfill t - --snapshot --date-column d", given=rows, saying=["line 3"])


def test_dbts_deletions_are_imported_as_gaps(z):
    z("init t --key id --open-end null --start-column s --end-column e --interval half-open")
    rows = f"id,s,e,dbt_is_deleted\n1,{day(1)},{day(2)},False\n2,{day(1)},,False\n"
    z.fails(3, "import t -", given=f"{rows}1,{day(2)},,True\n", saying=["--style dbt"])
    z("import t -", given=rows)
    assert z.current("id") == ["2"]


def test_ends_a_millisecond_short_are_mended_into_one_change(z):
    end = "9999-12-31 23:59:59.999"
    z(f"init t --key id --grain timestamp --interval closed --open-end '{end}'")
    rows = (
        "id,v,start_time,end_time\n1,a,2022-01-01 08:00:00,2022-01-02 07:59:59.999\n"
        f"1,b,2022-01-02 08:00:00,{end}\n"
    )
    z.fails(3, "import t -", given=rows, saying=["--repair"])
    z("import t - --repair", given=rows)
    assert starts(z) == [("a", "2022-01-01 08:00:00"), ("b", "2022-01-02 08:00:00")]
    assert "removed" not in z("changes t")


def test_a_table_with_no_zone_gets_that_of_its_warehouse_file(z):
    z("init t --key id --grain timestamp")
    write("in.csv", "id,at\n1,2022-01-01T00:00:00Z\n")
    init = 'init = { key = "id", grain = "timestamp", time-zone = "+08:00" }'
    apply = 'apply = { inputs = "in.csv", changes = true, time-column = "at" }'
    write("w.toml", f'[tables.t]\npath = "t"\n{init}\n{apply}\n')
    z("run w.toml --date 2022-01-01")
    assert z.history()[0].split(",")[2] == "2022-01-01 08:00:00"


def test_a_day_whose_midnight_is_skipped_begins_after_the_day_before(z):
    z("init t --key id --grain instant --time-zone America/Santiago")
    for date in ("2022-09-10", "2022-09-11"):
        z(f"apply t - --date {date} --changes", given=f"id,v\n1,{date}\n")
    assert z.history("--as-of '2022-09-10 23:30:00'")[0].startswith("1,2022-09-10,")


@pytest.mark.parametrize(
    ("pattern", "text", "stored"),
    [
        ("%d/%m/%Y %X", "02/01/2022 09:05:07", "2022-01-02 09:05:07"),
        ("%d/%m/%Y %_H:%M", "02/01/2022 9:05", "2022-01-02 09:05:00"),
        ("%Y-%d-%m", "2022-01-12", "2022-12-01 00:00:00"),
        ("%Y-%d-%m", "2022-01-13", None),
        ("%s", "1640995200.123456789", "2022-01-01 00:00:00.123456789"),
        ("%s", "-0.000000001", "1969-12-31 23:59:59.999999999"),
        ("%s%3N", "1640995200123.456", "2022-01-01 00:00:00.123456"),
        (None, "1640995200123.456", "2022-01-01 00:00:00.123456"),
        (None, "1640995200123456789", "2022-01-01 00:00:00.123456789"),
    ],
)
def test_no_part_of_a_written_time_is_lost(z, pattern, text, stored):
    z("init t --key id --types at:timestamp(9) --time-zone UTC")
    flags = ["--date-format", pattern] if pattern else []
    ran = z.run(f"apply t - --date {day(1)} --changes", *flags, given=f"id,at\n1,{text}\n")
    assert ran.returncode == (0 if stored else 3), ran.stderr
    assert not stored or z.current() == [f"1,{stored}"]


def test_a_named_key_is_in_the_zone_of_the_table(z):
    z("init t --key at --types at:timestamp --time-zone Asia/Shanghai")
    z.load(1, "at,v\n2022-01-01T00:00:00Z,meant\n2021-12-31T16:00:00Z,other\n")
    z("erase t --key-value 2022-01-01T00:00:00Z")
    assert [row.split(",")[1] for row in z.current()] == ["other"]


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Shanghai"])
def test_an_import_dates_its_loads_by_the_wall_clock(z, zone):
    z(f"init t --key id --grain instant --time-zone {zone} --interval half-open --open-end null")
    rows = "1,a,2024-01-01 02:00:00,2024-01-02 22:00:00\n1,b,2024-01-02 22:00:00,\n"
    z("import t", write("old.csv", "id,v,start_time,end_time\n" + rows))
    assert [load["date"][:19] for load in z.json("stats t")["loads"]] == [
        f"2024-01-0{number} 00:00:00" for number in (1, 2)
    ]
    z("rollback t --to 2024-01-01")
    assert z.current() == ["1,a"]


def test_the_reports_count_days_by_the_wall_clock(z):
    for name, days in (("tables/t", (1, 2, 4)), ("tables/late", (3,))):
        z(f"init {name} --key id --grain instant --time-zone Asia/Shanghai")
        for number in days:
            z.load(number, f"id,v\n1,{number}\n", table=name)
    z("report tables -o all.html")
    assert f"Each should have {day(4)}" in Path("all.html").read_text()
    assert f"no load: {day(3)}" in Path("all-tables/t.html").read_text().replace("<time>", "")


def test_a_timeline_mixes_no_zones_behind_a_table_that_has_none(z):
    for name, zone in (("a", ""), ("b", "--time-zone UTC"), ("c", "--time-zone Asia/Shanghai")):
        z(f"init {name} --key id --grain timestamp {zone}")
        z.load(1, "id,v\n1,a\n", table=name)
    assert z.run("timeline a b c").returncode == z.run("timeline b c a").returncode != 0


def test_parquet_for_spark_keeps_both_passes_of_the_repeated_hour(z):
    z("init t --key id --types 'at:timestamp with local time zone'")
    z.load(1, "id,at\n1,2023-11-05T05:30:00Z\n2,2023-11-05T06:30:00Z\n")
    z("publish t out --format parquet --reader spark3 --time-zone America/New_York")
    written = sorted(pq.read_table("out")["at"].to_pylist())
    assert written == [utc("2023-11-05 05:30:00"), utc("2023-11-05 06:30:00")]


def test_a_replacement_does_not_miss_its_load_by_the_last_digits(z):
    z("init t --key id --grain timestamp")
    apply = "apply t - --snapshot --replace --date"
    for time in ("09:00:00.123456", "10:00:00.654321"):
        z(apply, f"2022-01-01 {time}", given="id,v\n1,wrong\n")
    for cut in ("2022-01-01", "2022-01-01 10:00:00", "2022-01-01 10:00:00.654"):
        z.fails(3, apply, cut, given="id,v\n1,right\n", saying=["10:00:00.654321"])
    z(apply, "2022-01-01 10:00:00.654321", given="id,v\n1,right\n")
    assert z.current() == ["1,right"]
