"""DuckDB keeping the history of a database's table, with its scanner and a stored hash.

It runs in the Python that has the DuckDB for which the scanners are packaged. It loads the table
and prints its sums; then for each line of its input it takes a snapshot, and prints the seconds and
the count of changed rows.
"""

import importlib
import json
import sys
import time
from pathlib import Path

import duckdb


def main(kind: str, port: str, file: str, sums: str) -> None:
    db = duckdb.connect(file, config={"autoinstall_known_extensions": False})
    [folder] = importlib.import_module(f"duckdb_extension_{kind}_scanner").__path__
    db.load_extension(str(next(Path(folder).rglob("*.duckdb_extension"))))
    db.execute("SET enable_progress_bar = false")
    if kind == "postgres":
        db.execute("SET pg_use_ctid_scan = false")  # which keeps it to one connection
        login = "user=postgres dbname=shop sslmode=disable"
    else:
        login = "user=cdc password=cdc database=shop ssl_mode=disabled"
    db.execute(f"ATTACH 'host=127.0.0.1 port={port} {login}' AS source (TYPE {kind}, READ_ONLY)")
    hashed = "(SELECT *, hash(*COLUMNS(*)) AS fingerprint FROM source.big)"
    db.execute(f"CREATE TABLE t AS FROM {hashed}; CHECKPOINT")
    print(json.dumps([*map(str, db.sql(f"SELECT {sums} FROM t").fetchall()[0])]), flush=True)
    for _ in sys.stdin:
        began = time.perf_counter()
        db.execute(f"""CREATE OR REPLACE TEMP TABLE changed AS
            FROM {hashed} ANTI JOIN (SELECT fingerprint FROM t) USING (fingerprint)""")
        [(changed,)] = db.sql("SELECT count(*) FROM changed").fetchall()
        print(json.dumps([time.perf_counter() - began, changed]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
