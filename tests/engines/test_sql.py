"""Our SQL and our published files, in the engines themselves."""

import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.engines import OLD, EngineError
from support.program import day, write
from support.setups import SETUPS, Warehouse
from support.values import EVERY_TYPE, load


def on(*names):
    return pytest.mark.parametrize("engine", names, indirect=True, scope="module")


# The same order everywhere lets pytest start each engine only once.
CLUSTERS = on("spark", "hive")
EVERY_CLUSTER = on("spark", "hive", *OLD)
ALL = on("spark", "hive", *OLD, "duckdb")

AS_TEXT = """id, CAST(flag AS string), tiny, small, big, single, score = 0.1,
    CAST(money * 100 AS bigint), CAST(huge AS string) LIKE '%9.9999999999', name, hex(bytes),
    CAST(born AS string), CAST(seen AS string), tags[0], counts['a'], place.city, place.zip[1]"""
EXPECTED = [
    f'1,true,-128,-32768,{2**63 - 1},0.5,true,-1,true,张三 "li", o\'k,00ff10,'
    "0001-01-01,2022-01-02 09:05:00.123456,a,1,北京,2",
    f"2,false,127,0,{-(2**63)},-1.25,false,1234560,false,,6162,"
    "9999-12-31,1960-06-01 12:00:01,null,null,null,null",
    "3" + ",null" * 16,
]


def values_in(engine, table):
    if engine.name == "spark":
        engine("SET spark.sql.ansi.enabled=false")  # for an index past the end
    rows = engine(f"SELECT {AS_TEXT} FROM {table}")
    if engine.name == "spark":
        engine("RESET spark.sql.ansi.enabled")
    return [row.lower() for row in rows]


@CLUSTERS
@pytest.mark.parametrize("layout", ["flat", "partitioned --typed-dates"])
@pytest.mark.parametrize("form", ["orc", "parquet", "hive"])
def test_published_values_are_read_exactly(z, engine, form, layout):
    load(z, EVERY_TYPE)
    z(f"publish t out --format {form} --layout {layout} --reader standard")
    engine("DROP TABLE IF EXISTS t")
    for kind in ("ddl", "partitions", "partitions"):
        engine(z(f"sql t {kind} --dialect {engine.name} --location out"))
    assert values_in(engine, "t") == EXPECTED
    assert engine("SELECT start_date, end_date FROM t WHERE id = 1") == ["2022-01-01,9999-12-31"]


@CLUSTERS
def test_old_and_far_timestamps_are_read_exactly_from_orc(z, engine):
    times = [
        "0001-01-01 00:00:00",
        "1582-10-04 12:00:00",
        "1960-01-01 00:00:00",
        "1970-01-01 00:00:00.5",
        "9999-12-31 23:59:59",
    ]
    load(z, pa.table({"id": range(5), "seen": [*map(datetime.datetime.fromisoformat, times)]}))
    z("publish t out --layout flat --reader standard")
    engine("DROP TABLE IF EXISTS t;" + z(f"sql t ddl --dialect {engine.name} --location out"))
    assert engine("SELECT CAST(seen AS string) FROM t") == times


@CLUSTERS
@pytest.mark.parametrize("form", ["orc", "parquet", "textfile"])
def test_what_the_engine_writes_loads_as_the_same_rows(z, engine, form):
    load(z, EVERY_TYPE)
    z("publish t out --layout flat --format parquet --reader standard")
    columns = ",".join(EVERY_TYPE.column_names)
    engine(
        "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS back;"
        + z(f"sql t ddl --dialect {engine.name} --location out")
    )
    engine(
        f"CREATE EXTERNAL TABLE back STORED AS {form} LOCATION '{Path.cwd()}/back'"
        f" AS SELECT {columns} FROM t"
    )
    flags = f"--input-format hive --columns {columns}" * (form == "textfile")
    assert z.json(f"apply t back --date 2022-01-02 --snapshot {flags}")["unchanged"] == 3


@CLUSTERS
def test_names_stay_names(z, engine):
    z("init t --key select")
    z.load(1, "select,用户 名,it's \"a` b\n1,x,y\n")
    z("publish t --format hive --delimiter '|'", "it's a dir")
    for kind in ("ddl", "partitions"):
        engine(z(f"sql t {kind} --dialect {engine.name} --name order --location", "it's a dir"))
    assert engine("SELECT `select`, `用户 名`, `it's \"a`` b` FROM `order`") == ["1,x,y"]


@on("spark")
@pytest.mark.parametrize("grain", ["day", "timestamp"])
def test_the_view_reads_the_stored_files(z, engine, grain):
    z(f"init t --key id --grain {grain} --interval closed")
    pq.write_table(EVERY_TYPE, "in.parquet")
    z("apply t in.parquet --date 2022-01-01 --snapshot")
    z("apply t in.parquet --date 2022-01-03 --snapshot")
    z("rename t id key")
    z.load(2, '{"id":5000000000,"more":1}', "--snapshot --evolve")
    engine(z("sql t view --dialect spark --name viewed"))
    start, end = ("start_date", "end_date") if grain == "day" else ("start_time", "end_time")
    assert engine(f"SELECT key, more, {start}, {end} FROM viewed") == sorted(
        line.replace(",,", ",NULL,") for line in z.history("--select key,more")
    )
    assert (
        values_in(engine, f"(SELECT key AS id, * FROM viewed WHERE {start} >= '2022-01-03')")
        == EXPECTED
    )


DAYS = [
    (1, "snapshot", [("1", "张三"), ("2", None), ("3", "c"), ("4", "d")]),
    (2, "changes", [("1", None), ("2", "b"), ("3", "c"), ("5", "e"), ("5", "e")]),
    (3, "snapshot", [("1", None), ("2", "b"), ("3", "x"), ("5", "e")]),
    (5, "changes", [("4", "d"), ("5", "f")]),
]


@ALL
@pytest.mark.parametrize("setup", SETUPS)
def test_the_job_equals_our_history(z, engine, setup):
    warehouse = Warehouse(z, engine, SETUPS[setup])
    second_run, earlier_day = DAYS[-1], (2, "changes", [("3", "c"), ("6", "g")])
    for number, kind, rows in [*DAYS, second_run, earlier_day]:
        source = warehouse.extract(number, rows)
        (warehouse.rerun_job if rows == earlier_day[2] else warehouse.run_job)(number, kind)
        z(f"apply t {source} --date {day(number)} --{kind} --discard-later")
        assert warehouse.query() == warehouse.ours(), day(number)
    warehouse.extract(3, [("1", "a"), ("1", "b")])
    with pytest.raises(EngineError):
        warehouse.run_job(3, "changes")
    assert warehouse.query() == warehouse.ours()


@EVERY_CLUSTER
@pytest.mark.parametrize("setup", SETUPS)
def test_the_take_over(z, engine, setup):
    """The table `u` is loaded day by day, as the one that `t` must come to equal."""
    warehouse = Warehouse(z, engine, SETUPS[setup])
    start, end = SETUPS[setup].start, SETUPS[setup].end
    z(f"init u {warehouse.table_flags}")
    for number, _, rows in DAYS[:3]:
        z(f"apply u {warehouse.extract(number, rows)} --date {day(number)} --changes")
        warehouse.run_job(number, "changes")
    z(f"audit zipper {warehouse.table_flags} --partition-name {SETUPS[setup].partition}")
    z(f"import t zipper --partition-name {SETUPS[setup].partition}")
    two, three, four = map(SETUPS[setup].day, (2, 3, 4))

    def on_both_and_publish(*commands):
        for command in commands:
            z(command.format("t"))
            z(command.format("u"))
        z("publish t zipper --adopt")
        engine(z(f"sql t partitions {engine.flags} --name dws.zipper --location zipper"))
        assert warehouse.query() == warehouse.ours(table="u")
        assert warehouse.query(f"{end} LIKE '9999%'") == warehouse.ours("--current", "u")
        assert warehouse.query(f"{start} <= '{two}' AND {end} >= '{two}'") == warehouse.ours(
            f"--as-of {day(2)}", "u"
        )
        assert warehouse.query(f"{start} <= '{four}' AND {end} >= '{three}'") == warehouse.ours(
            f"--from {day(3)} --to {day(4)}", "u"
        )

    filler = ",x" * (len(SETUPS[setup].columns) - 2)
    write("fix.csv", f"{','.join(SETUPS[setup].columns)}\n1,mended{filler}\n")
    on_both_and_publish(
        f"apply {{}} {warehouse.extract(5, DAYS[3][2])} --date {day(5)} --changes",
        f"apply {{}} fix.csv --date {day(1)} --changes --amend",
    )
    on_both_and_publish(f"rollback {{}} --to {day(2)}")
