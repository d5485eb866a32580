"""The same rows, written by Hive and by Spark in a zone that is not UTC, load as the same rows."""

from pathlib import Path

import pytest
from support import engines

ZONE = "America/New_York"
TYPES = "id:int,ts:timestamp,d:date,m:decimal(12,2),s:string,times:array<timestamp>"
ROWS = [
    ("2022-01-02 03:04:05.678", "2022-01-02", "12.50", "C:\\temp, 张"),
    ("2022-07-01 00:00:00", "0001-01-01", "-0.05", 'say "hi"'),
    ("2022-11-06 01:30:00", "1582-10-04", "0.00", "x"),
    ("1960-01-01 00:00:00", "1900-01-01", "1200.00", "y"),
]


def script():
    rows = " UNION ALL ".join(
        f"SELECT {key} AS id, CAST('{ts}' AS timestamp) AS ts, CAST('{d}' AS date)"
        f" AS d, CAST({m} AS decimal(12,2)) AS m,"
        f" '{s.replace(chr(92), chr(92) * 2)}' AS s, array(CAST('{ts}' AS timestamp)) AS times"
        for key, (ts, d, m, s) in enumerate(ROWS)
    )
    columns = TYPES.replace(":", " ")
    stored = {
        "orc": "STORED AS orc",
        "parquet": "STORED AS parquet",
        "text": r"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' STORED AS textfile",
    }
    return "".join(
        f"CREATE EXTERNAL TABLE as_{form} ({columns}) {how} LOCATION"
        f" '{Path(form).absolute()}'; INSERT INTO as_{form} SELECT * FROM ({rows}) r;"
        for form, how in stored.items()
    )


def write_with_hive():
    with engines.open_hive(Path.cwd(), ZONE) as hive:
        hive(script())


def write_with_spark():
    with engines.open_spark(Path.cwd(), ZONE) as spark:
        spark("SET spark.sql.parquet.datetimeRebaseModeInWrite=LEGACY;" + script())


@pytest.mark.parametrize("write", [write_with_hive, write_with_spark], ids=["hive", "spark"])
def test_orc_parquet_and_text_are_one_snapshot(z, write):
    write()
    z(f"init t --key id --types '{TYPES}'")
    text = "text --input-format hive --delimiter , --escape '\\' --columns id,ts,d,m,s,times"
    for day, flags in enumerate([text, "orc", "parquet"], 1):
        z(f"apply t {flags} --date 2022-01-0{day} --snapshot --time-zone {ZONE}")
    expected = [(str(key), ts, d, m) for key, (ts, d, m, _) in enumerate(ROWS)]
    assert [tuple(row.split(",")[:4]) for row in z.history()] == expected
    assert '"C:\\temp, 张"' in z.history()[0]
