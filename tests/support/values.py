"""A table with a value of every Hive type, and the values that tools get wrong."""

import base64
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq

EVERY_TYPE = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int32()),
        "flag": [True, False, None],
        "tiny": pa.array([-128, 127, None], pa.int8()),
        "small": pa.array([-32768, 0, None], pa.int16()),
        "big": [2**63 - 1, -(2**63), None],
        "single": pa.array([0.5, -1.25, None], pa.float32()),
        "score": [0.1, 1e300, None],
        "money": pa.array([Decimal("-0.01"), Decimal("12345.60"), None], pa.decimal128(12, 2)),
        "huge": pa.array([Decimal("9" * 28 + "." + "9" * 10), 0, None], pa.decimal128(38, 10)),
        "name": ['张三 "Li", o\'k', "", None],
        "bytes": [b"\x00\xff\x10", b"ab", None],
        "born": [date(1, 1, 1), date(9999, 12, 31), None],
        "seen": [datetime(2022, 1, 2, 9, 5, 0, 123456), datetime(1960, 6, 1, 12, 0, 1), None],
        "tags": [["a", None], [], None],
        "counts": pa.array([[("a", 1), ("b", None)], [], None], pa.map_(pa.string(), pa.int32())),
        "place": [{"city": "北京", "zip": [1, 2]}, {"city": None, "zip": None}, None],
    }
)

TYPES = (
    "id:int,flag:boolean,tiny:tinyint,small:smallint,big:bigint,single:float,score:double,"
    "money:decimal(12,2),huge:decimal(38,10),name:string,bytes:binary,born:date,seen:timestamp,"
    "tags:array<string>,counts:map<string,int>,place:struct<city:string,zip:array<bigint>>"
)


def load(z, rows, flags=""):
    pq.write_table(rows, "in.parquet")
    z(f"init t --key id {flags}")
    z("apply t in.parquet --date 2022-01-01 --snapshot")


def holders(text):
    """The entries of this folder in whose files the text is found, once they are decoded."""

    def decoded(path):
        readers = {".parquet": pq.read_table, ".orc": pyarrow.orc.read_table}
        values = readers[path.suffix](path).to_pylist() if path.suffix in readers else ""
        # Iceberg's records spell a column's bounds in base64.
        return path.read_bytes() + str(values).encode()

    spellings = [text.encode(), base64.b64encode(text.encode()[: len(text) // 3 * 3])]
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path.parts[0] for path in files if any(s in decoded(path) for s in spellings)}


DAY = date(2022, 1, 1)


def many(rows):
    return duckdb.sql(f"SELECT range AS id, md5(range::VARCHAR) AS v FROM range({rows})")
