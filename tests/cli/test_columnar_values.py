"""Values keep their meaning, however their writer has spelled them."""

import datetime
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc
from support.program import day

TEN = 1641031200
INT96 = {"use_deprecated_int96_timestamps": True}
UUID = "550e8400-e29b-41d4-a716-446655440000"


def parquet(values, **options):
    pq.write_table(pa.table({"id": [1], "v": values}), "in.parquet", **options)


def load(number):
    return f"apply t in.parquet --snapshot --date {day(number)}"


@pytest.mark.parametrize(
    ("kind", "values", "options", "expected"),
    [
        ("timestamp", [1641002400000], {}, "2022-01-01 10:00:00"),
        (
            "timestamp(9)",
            pa.array([TEN * 10**9 + 123456789], pa.timestamp("ns")),
            INT96,
            "2022-01-01 10:00:00.123456789",
        ),
        (
            "",
            pa.array([TEN], pa.timestamp("s")),
            INT96 | {"store_schema": False},
            "2022-01-01 10:00:00",
        ),
        (
            "",
            pa.array([TEN], pa.timestamp("s", "Asia/Shanghai")),
            {"flavor": "spark"},
            "2022-01-01 10:00:00Z",
        ),
        ("", pa.array([datetime.time(10)], pa.time64("ns")), {}, "10:00:00"),
        ("", pa.array([datetime.time(10)], pa.time32("ms")), {}, "10:00:00"),
        ("", pa.array([uuid.UUID(UUID).bytes], pa.uuid()), {"store_schema": False}, UUID),
        ("string", pa.array([uuid.UUID(UUID).bytes], pa.uuid()), {}, UUID),
        ("decimal(12,2)", pa.array([Decimal("12.5")], pa.decimal256(76, 38)), {}, "12.50"),
    ],
)
def test_a_value_of_parquet_is_stored_as_it_was_meant(z, kind, values, options, expected):
    z("init t --key id --time-zone Asia/Shanghai" + f" --types 'v:{kind}'" * bool(kind))
    parquet(values, **options)
    z(load(1))
    assert z.current("v") == [expected]


def test_a_timestamp_of_sparks_old_calendar_keeps_its_date(z):
    z("init t --key id --time-zone UTC")
    rows = pa.table(
        {"id": [1], "v": pa.array([-719164 * 86400 * 10**6], pa.timestamp("us", "UTC"))}
    )
    notes = {"version": "3.5.0", "legacyDateTime": "", "timeZone": "UTC"}
    with pq.ParquetWriter("in.parquet", rows.schema, store_schema=False) as file:
        file.write_table(rows)
        file.add_key_value_metadata({f"org.apache.spark.{k}": v for k, v in notes.items()})
    z(load(1))
    assert z.current("v")[0].startswith("0001-01-01 00:00:00")


def test_the_row_groups_count_where_the_footer_says_no_rows(z):
    z("init t --key id")
    path = Path("in.parquet")
    pq.write_table(pa.table({"id": [1, 2, 3], "v": [7, 8, 9]}), path)
    # The file's count, 3, comes just before its list of one row group.
    path.write_bytes(path.read_bytes().replace(b"\x16\x06\x19\x1c", b"\x16\x00\x19\x1c"))
    assert pq.read_metadata(path).num_rows == 0
    z(load(1))
    assert z.current() == ["1,7", "2,8", "3,9"]


@pytest.mark.parametrize(("kind", "text"), [("string", "Xian"), ("binary", "WGlhbg==")])
def test_text_for_a_column_of_unmarked_bytes_waits_for_the_columns_type(z, kind, text):
    z("init t --key id")
    parquet([b"Xian"])
    z(load(1))
    parquet([text])
    z.fails(3, load(2), saying=[f"--type v:{kind}"])
    z(f"alter t --type v:{kind}")
    z(load(2))
    assert z.history() == [f"1,{text},{day(1)},9999-12-31"]


@pytest.mark.parametrize("types", ["", "--types v:timestamp"])
def test_sparks_timestamp_without_a_zone_in_orc_is_no_number(z, types):
    z(f"init t --key id --time-zone Asia/Shanghai {types}")
    field = pa.field("v", pa.int64(), metadata={"spark.sql.catalyst.type": "timestamp_ntz"})
    schema = pa.schema([("id", pa.int64()), field])
    orc.write_table(pa.table([[1, 2], [TEN * 10**6 + 5, None]], schema=schema), "in.orc")
    z(f"apply t in.orc --snapshot --date {day(1)}")
    assert z.current() == ["1,2022-01-01 10:00:00.000005", "2,"]


@pytest.mark.parametrize("text", ["0.029999999999999998889", "2.1275285291711383E25"])
def test_a_double_loads_as_programs_print_it(z, text):
    z("init t --key id --types v:double")
    z.load(1, f"id,v\n1,{text}\n")
    assert float(z.current("v")[0]) == float(text)


def test_an_offset_of_postgres_may_have_seconds(z):
    z("init t --key id --time-zone Asia/Shanghai")
    flags = "--snapshot --input-format postgres --source-types v:timestamptz"
    z.load(1, "id,v\n1,1900-01-01 00:00:00+08:05:43\n", flags)
    assert z.current("v") == ["1899-12-31 15:54:17Z"]
