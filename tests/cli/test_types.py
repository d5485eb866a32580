"""Every type through every format, and the traps of ORC and Parquet."""

import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
import zipchain
from support.program import day, write
from support.values import EVERY_TYPE, TYPES


def load(z, number, table, flags="--snapshot", **options):
    pq.write_table(table, "000000_0", **options)
    return z.json(f"apply t 000000_0 --date {day(number)} {flags}")


def stored(z):
    z("read t --sort -o out.parquet")
    return pq.read_table("out.parquet").drop_columns(["start_date", "end_date"])


@pytest.mark.parametrize("write_table", [pq.write_table, orc.write_table])
def test_every_type_comes_back_and_a_second_snapshot_opens_nothing(z, write_table):
    z("init t --key id")
    write_table(EVERY_TYPE, "000000_0")
    z("apply t 000000_0 --date 2022-01-01 --snapshot")
    assert stored(z).to_pylist() == EVERY_TYPE.to_pylist()
    assert load(z, 2, EVERY_TYPE.take([2, 0, 1]))["unchanged"] == 3


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "orc"])
def test_what_read_writes_loads_as_the_same_rows(z, ending):
    z("init t --key id --drop start_date,end_date")
    load(z, 1, EVERY_TYPE)
    z(f"read t -o out.{ending}")
    assert z.json(f"apply t out.{ending} --date 2022-01-02 --snapshot")["unchanged"] == 3


def test_hive_text_carries_every_type(z):
    z("init t --key id")
    load(z, 1, EVERY_TYPE)
    z("publish t out --format hive")
    z("init u --key id --types", TYPES)
    z(
        "import u out --input-format hive --columns",
        ",".join([*EVERY_TYPE.column_names, "start_date", "end_date"]),
    )
    assert z.history(table="u") == z.history()


@pytest.mark.parametrize("form", ["folder", "_SUCCESS", "0 bytes", "header", "orc", "parquet"])
def test_each_form_of_an_empty_day(z, tmp_path, form):
    z("init t --key id")
    (tmp_path / "in").mkdir()
    if form == "orc":
        orc.write_table(pa.table({}), "in/000000_0")
    elif form == "parquet":
        pq.write_table(pa.table({"other": pa.array([], pa.int32())}), "in/000000_0")
    elif form != "folder":
        write(f"in/{form}", "id,v" if form == "header" else "")
    assert z.json("apply t in --date 2022-01-01 --changes")["committed"]
    z.load(2, "id,v\n1,a\n")
    z.fails(3, "apply t in --date 2022-01-03 --snapshot", saying=["--max-delete 100"])
    assert z.json("apply t in --date 2022-01-03 --snapshot --max-delete 100")["closed"] == 1


def test_old_hive_orc_is_named_by_position(z):
    z("init t --key id")
    orc.write_table(pa.table({"_col0": [1], "_col1": ["a"]}), "000000_0")
    z.fails(3, "apply t 000000_0 --date 2022-01-01 --changes", saying=["_col0", "--columns"])
    z("apply t 000000_0 --date 2022-01-01 --changes --columns v,id")
    assert z("read t --key-value a --select v").split()[1].startswith("1,")


def test_orc_columns_match_in_any_case_and_order(z):
    z("init t --key id --drop junk")
    z.load(1, "id,v\n1,a\n")
    orc.write_table(pa.table({"V": ["a"], "junk": [0], "ID": [1]}), "000000_0")
    assert z.json("apply t 000000_0 --date 2022-01-02 --snapshot")["unchanged"] == 1


def test_int96_reaches_the_year_9999(z):
    z("init t --key id")
    table = pa.table({"id": [1], "at": [datetime.datetime(9999, 12, 31, 3)]})
    load(z, 1, table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert stored(z) == table


def test_an_orc_timestamp_that_arrow_cannot_read_is_refused_by_column(z):
    z("init t --key id")
    orc.write_table(pa.table({"id": [1], "until": [datetime.datetime(9999, 12, 31)]}), "x.orc")
    z.fails(3, "apply t x.orc --date 2022-01-01 --changes", saying=["x.orc", "'until'", "2262"])


def test_a_time_that_spark_could_not_read_is_not_written_as_orc(z):
    z("init t --key id --types seen:timestamp")
    z.load(1, "id,seen\n1,1960-01-01 00:00:00.25\n")
    z.fails(3, "publish t out", saying=["'seen'", "Parquet"])


@pytest.mark.parametrize("write_table", [pq.write_table, orc.write_table])
def test_a_cut_file_is_refused_by_name(z, write_table, tmp_path):
    z("init t --key id")
    write_table(EVERY_TYPE, "whole")
    write("cut", (tmp_path / "whole").read_bytes()[:-40])
    z.fails(3, "apply t cut --date 2022-01-01 --changes", saying=["cut cannot be read"])


def test_types_that_orc_lacks_are_stored_as_ones_that_it_has(z):
    z("init t --key id")
    odd = {
        "id": pa.array([2**64 - 1], pa.uint64()),
        "coded": pa.array(["a"]).dictionary_encode(),
        "view": pa.array(["b"], pa.string_view()),
        "nothing": pa.nulls(1),
        "clock": [datetime.time(9, 5)],
    }
    load(z, 1, pa.table(odd))
    z("read t -o out.orc")
    z("read t --as-of 2021-01-01 -o none.orc")
    assert list(orc.read_table("out.orc").to_pylist()[0].values())[:5] == [
        2**64 - 1,
        "a",
        "b",
        None,
        "09:05:00",
    ]
    assert orc.read_table("none.orc").num_rows == 0


def test_widening_starts_no_version_and_narrowing_is_refused(z):
    def table(whole, money, real, *values):
        types = {"id": whole, "money": money, "real": real}
        return pa.table(
            {n: pa.array([v], t) for (n, t), v in zip(types.items(), values, strict=True)}
        )

    wide = (pa.int64(), pa.decimal128(20, 4), pa.float64())
    z("init t --key id")
    load(z, 1, table(pa.int16(), pa.decimal128(5, 2), pa.float32(), 1, Decimal("1.5"), 0.5))
    assert load(z, 2, table(*wide, 1, Decimal("1.5"), 0.5))["unchanged"] == 1
    pq.write_table(table(*wide, 2**40, Decimal("0.0001"), 0.1), "big.parquet")
    z.fails(
        3,
        "apply t big.parquet --date 2022-01-03 --changes",
        saying=["row 1", "smallint", "--evolve"],
    )
    z("apply t big.parquet --date 2022-01-03 --changes --evolve")
    assert load(z, 4, table(*wide, 1, Decimal("1.5"), 0.5), "--changes")["unchanged"] == 1
    assert stored(z).schema.types == list(wide)
    z("compact t")
    assert z.json("verify t")["versions"] == 2


def test_a_guessed_bigint_becomes_a_double_only_where_no_value_changes(z):
    z("init t --key id")
    z.load(1, '{"id": "1", "small": 5, "large": 9007199254740993}')
    z.load(2, '{"id": "2", "small": 0.5}', "--changes --evolve")
    assert z.current("small") == ["5.0", "0.5"]
    fraction = '{"id": "1", "large": 0.5}'
    command = "apply t - --date 2022-01-03 --changes --evolve"
    z.fails(3, command, given=fraction, saying=["'large'", "round"])


def test_the_clocks_of_far_years_change_as_they_do_today(z):
    zone = ZoneInfo("America/New_York")
    times = [
        datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(hours=7001 * i)
        for i in range(9900)
    ]
    table = zipchain.create("t", key="id", types="at:timestamp")
    rows = pa.table({"id": range(len(times)), "at": times})
    table.apply(rows, date="2022-01-01", kind="changes", time_zone=zone.key)
    shown = [time.astimezone(zone).replace(tzinfo=None) for time in times]
    assert table.read(sort=True).to_arrow()["at"].to_pylist() == shown


@pytest.mark.parametrize("column", ["x", "nested.x"])
def test_a_filter_finds_the_nan_of_written_parquet(z, column):
    values = [1.5, float("nan"), 2.5]
    rows = pa.table({"id": [1, 2, 3], "x": values, "nested": [{"x": x} for x in values]})
    zipchain.create("t", key="id").apply(rows, date=day(1), kind="snapshot")
    z("read t -o out.parquet")
    for condition in ("= 'NaN'::DOUBLE", "> 100"):
        assert duckdb.sql(
            f"SELECT id FROM 'out.parquet' WHERE {column} {condition}"
        ).fetchall() == [(2,)]
