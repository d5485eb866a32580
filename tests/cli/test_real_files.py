"""What databases, Hive and Spark really exported, against what they were given."""

import json

import pytest
from support.program import ROOT, write

SAMPLES = ROOT / "tests/samples"
FIRST = "--date 2022-01-01 --snapshot"
NOTES = [
    "plain",
    None,
    "",
    "C:\\temp",
    "two\nlines",
    "a\tb",
    'say "hi"',
    '"quoted"',
    "NULL",
    "cr\r\nlf",
]
SPARK_ROWS = [
    '1,2022-01-02 03:04:05.678,2022-01-02,12.50,"say ""hi"""',
    '2,1960-01-01 00:00:00,1960-01-01,,""',
    "3,1988-07-01 12:00:00,1900-01-01,,C:\\temp",
]


def loaded(z, name, flags="", init=""):
    z(f"init t --key id {init}")
    z(f"apply t {SAMPLES / name} {FIRST} {flags}")
    return [line.rsplit(",", 2)[0] for line in z.history()]


@pytest.mark.parametrize(
    ("name", "flags", "lacks"),
    [
        ("mysql-B.tsv", "mysql", []),
        ("outfile-enclosed.csv", "mysql --columns id,note,n", []),
        ("outfile-oneline.tsv", "mysql --columns id,note,n", [5, 6, 10]),
        ("pg-text.tsv", "postgres --columns id,note,n", []),
        ("pg.csv", "postgres", []),
        ("pg.csv", "csv", []),
    ],
)
def test_a_dump_loses_its_escapes(z, name, flags, lacks):
    loaded(z, f"exports/{name}", f"--input-format {flags}", "--types id:int,n:int")
    expected = {key: note for key, note in enumerate(NOTES, 1) if key not in lacks}
    if name == "mysql-B.tsv":
        expected[9] = None
    rows = map(json.loads, z("read t --format jsonl").splitlines())
    assert {row["n"]: row["note"] for row in rows} == expected


def test_hive_text_with_an_escape(z):
    flags = "--input-format hive --delimiter , --columns id,v --escape '\\'"
    assert loaded(z, "exports/hive3-escaped.txt", flags) == ["1,C:\\temp"]


@pytest.mark.parametrize(
    "name",
    [
        "files/spark35-shanghai.orc",
        "files/spark35-gmt8.orc",
        "files/spark35-shanghai.parquet",
        "exports/spark35.csv",
    ],
)
def test_spark_gives_the_same_rows_in_each_format(z, name):
    flags = "--time-zone Asia/Shanghai --escape '\\'"
    assert loaded(z, name, flags, "--types ts:timestamp,m:decimal(9,2)") == SPARK_ROWS


def test_int96_with_no_zone_stays_as_it_was_written(z):
    assert loaded(z, "files/spark35-shanghai.parquet")[0].startswith("1,2022-01-01 19:04:05.678,")


@pytest.mark.parametrize("name", ["hive21.orc", "hive3.orc", "hive3.parquet"])
def test_hive_keeps_its_times_and_its_first_day(z, name):
    assert loaded(z, f"files/{name}", "--time-zone UTC") == ["2022-01-02 03:04:05,0001-01-01,1"]


def test_old_spark_keeps_its_calendar_and_its_zones(z):
    assert loaded(z, "files/spark24-ancient.parquet", "--time-zone Asia/Shanghai") == [
        "1,0001-01-01,1899-12-30 00:00:00",
        "2,1000-01-01,1900-01-01 00:00:00",
    ]


@pytest.mark.parametrize("ending", ["snappy", "lz4"])
def test_hadoop_blocks_load_whole_or_not_at_all(z, ending):
    assert loaded(z, f"files/hadoop.csv.{ending}") == [
        "1,2022-01-02",
        "2,1960-01-01",
        "3,1900-01-01",
    ]
    cut = write(f"cut.{ending}", (SAMPLES / f"files/hadoop.csv.{ending}").read_bytes()[:-3])
    z.fails(3, f"apply t {cut} {FIRST}", saying=["cut short"])
