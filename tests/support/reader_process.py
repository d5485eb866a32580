"""Spark or DuckDB as a process, for any version: `python -m support.reader_process NAME REST HIVE`.

Statements come in and rows or errors go out, pickled.
"""

import importlib
import os
import pickle
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from support import servers


@contextmanager
def spark(rest, hive):
    def unwrapped(value):
        return tuple(map(unwrapped, value)) if isinstance(value, tuple) else value

    def execute(statement):
        rows = session.sql(statement)
        # It gives an instant as the wall-clock time of this process, which is in UTC.
        zoned = [kind == "timestamp" for _, kind in rows.dtypes]
        return [
            [
                value.astimezone() if zoned[i] and value else unwrapped(value)
                for i, value in enumerate(row)
            ]
            for row in rows.collect()
        ]

    settings = servers.iceberg_in_spark(Path.cwd(), rest=rest, hive=hive)
    with servers.spark(Path.cwd(), "local[2]", settings) as session:
        yield execute


@contextmanager
def duckdb(rest, _):
    off = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    db = importlib.import_module("duckdb").connect(config=off)
    for name in ("avro", "httpfs", "iceberg"):
        [folder] = importlib.import_module(f"duckdb_extension_{name}").__path__
        db.load_extension(str(next(Path(folder).rglob("*.duckdb_extension"))))
    db.execute(f"ATTACH '' AS rest (TYPE iceberg, ENDPOINT '{rest}', AUTHORIZATION_TYPE 'none')")
    yield lambda statement: db.execute(statement).fetchall()


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with globals()[sys.argv[1]](*sys.argv[2:]) as execute, suppress(EOFError):
        while statement := pickle.load(sys.stdin.buffer):
            try:
                pickle.dump(execute(statement), answers)
            except Exception as error:
                pickle.dump(str(error)[:2000], answers)
            answers.flush()
