"""One table of every type, read by each version of Hive and Spark in a zone that is not UTC."""

from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from support import engines
from support.values import EVERY_TYPE, load

ZONE = "America/New_York"
NOON = datetime(2022, 7, 1, 12, tzinfo=UTC)
MORE = {
    "paid": [NOON, datetime(1960, 1, 1, 12, tzinfo=UTC), None],
    "days": [[date(1582, 10, 4), date(1582, 10, 15)], [date(1500, 3, 1), date(1000, 1, 1)], None],
    "visit": [{"first": NOON, "last": datetime(2022, 11, 6, 1, 30)}, None, None],
}
HUGE = EVERY_TYPE["huge"][0]
SHOWN = f"""id, CAST(flag AS string), tiny, small, big, CAST(single * 100 AS int), score > 1,
    CAST(money * 100 AS bigint), huge = CAST('{HUGE}' AS decimal(38,10)), name, hex(bytes),
    CAST(born AS string), CAST(seen AS string), tags[0], counts['a'], place.city, place.zip[1],
    CAST(paid AS string), CAST(days[0] AS string), CAST(days[1] AS string),
    CAST(visit.`first` AS string), CAST(visit.`last` AS string), CAST(end_date AS string)"""
EXPECTED = [
    f'1,true,-128,-32768,{2**63 - 1},50,false,-1,true,张三 "li", o\'k,00ff10,0001-01-01,'
    "2022-01-02 09:05:00.123456,a,1,北京,2,2022-07-01 08:00:00,1582-10-04,1582-10-15,"
    "2022-07-01 08:00:00,2022-11-06 01:30:00,9999-12-31",
    f"2,false,127,0,{-(2**63)},-125,true,1234560,false,,6162,9999-12-31,1960-06-01 12:00:01,"
    "null,null,null,null,1960-01-01 07:00:00,1500-03-01,1000-01-01,null,null,9999-12-31",
    "3" + ",null" * 21 + ",9999-12-31",
]
FORMS = pytest.mark.parametrize("form", ["orc", "parquet", "hive"])


@pytest.fixture(scope="module", params=["spark", "hive", *engines.OLD])
def reader(request, tmp_path_factory):
    with engines.OPENERS[request.param](tmp_path_factory.mktemp(request.param), ZONE) as engine:
        engine.reader = engine.reader or f"{engine.name}4"
        if engine.name == "spark":
            engine("SET spark.sql.ansi.enabled=false")  # for an index past the end
        yield engine


def declare(z, reader, location="out"):
    reader("DROP TABLE IF EXISTS t")
    for kind in ("ddl", "partitions", "partitions"):
        flags = f"--dialect {reader.name} --reader {reader.reader} --location {location}"
        reader(z(f"sql t {kind} {flags}"))


def for_reader(reader, form):
    return f"publish t out --format {form} --reader {reader.reader} --time-zone {ZONE}"


@FORMS
def test_every_type_is_read_the_same(z, reader, form):
    load(z, pa.table(dict(zip(EVERY_TYPE.column_names, EVERY_TYPE.columns, strict=True)) | MORE))
    z(f"{for_reader(reader, form)} --typed-dates")
    declare(z, reader)
    assert [row.lower() for row in reader(f"SELECT {SHOWN} FROM t")] == EXPECTED


@FORMS
@pytest.mark.parametrize(
    "value",
    [date(1582, 10, 10), datetime(1, 1, 1), datetime(1899, 1, 1), datetime(9999, 12, 31, 23, 59)],
    ids=str,
)
def test_an_odd_date_is_read_the_same_or_refused(z, reader, form, value):
    load(z, pa.table({"id": [1], "odd": [value]}))
    published = z.run(for_reader(reader, form))
    if published.returncode != 0:
        is_old = reader.reader in ("hive2", "hive3", "spark2")
        assert (is_old and value.year < 1900) or (reader.name == "spark" and value.year == 1582)
        assert published.returncode == 3 and str(value) in published.stderr
        return
    declare(z, reader)
    assert reader("SELECT CAST(odd AS string) FROM t") == [str(value)]


def test_the_default_output_and_its_comments_need_no_reader(z, reader):
    rows = pa.table({"id": [1], "seen": [datetime(2022, 1, 2, 3)], "born": [date(1990, 1, 1)]})
    load(z, rows, "--comment \"seen=it's ${late}; a=b\" --table-comment 'of users'")
    z("publish t out")
    declare(z, reader)
    assert reader("SELECT CAST(seen AS string), CAST(born AS string) FROM t WHERE id = 1") == [
        "2022-01-02 03:00:00,1990-01-01"
    ]
    described = "".join(reader("DESCRIBE FORMATTED t"))
    assert "it's ${late}; a=b" in described and "of users" in described


def test_partitions_are_found_without_the_folders_record(z, reader):
    load(z, pa.table({"id": [1], "v": ["a"]}))
    z.load(2, "id,v\n1,b\n")
    z("publish t out --compact-dates --partition-name ds")
    reader("DROP TABLE IF EXISTS t")
    flags = f"--dialect {reader.name} --reader {reader.reader} --compact-dates --partition-name ds"
    reader(z(f"sql t ddl {flags} --location out") + z(f"sql t partitions {flags}"))
    assert reader("SELECT v, start_date, end_date, ds FROM t") == [
        "a,20220101,20220101,20220101",
        "b,20220102,99991231,99991231",
    ]


@pytest.mark.parametrize("form", ["orc", "parquet"])
def test_an_adopted_table_is_written_as_its_engine_wrote_it(z, reader, form, tmp_path):
    reader(f"""DROP TABLE IF EXISTS t; CREATE EXTERNAL TABLE t
        (id int, seen timestamp, born date, start_date string, end_date string)
        STORED AS {form} LOCATION '{tmp_path}/out';
        INSERT INTO TABLE t SELECT 1, CAST('2022-07-01 08:00:00' AS timestamp),
            CAST('1990-01-01' AS date), '20220101', '99991231'""")
    z("init t --key id")
    z(f"import t out --time-zone {ZONE}")
    z.load(2, "id,seen,born\n2,2022-01-02 03:04:05,0001-01-01\n")
    z(f"publish t out --adopt --time-zone {ZONE}")
    reader(z(f"sql t partitions --dialect {reader.name} --location out"))
    assert reader("SELECT id, CAST(seen AS string), CAST(born AS string), start_date FROM t") == [
        "1,2022-07-01 08:00:00,1990-01-01,20220101",
        "2,2022-01-02 03:04:05,0001-01-01,20220102",
    ]
