"""Partial rows and change feeds, beside DuckDB."""

import json
import shutil
from pathlib import Path
from statistics import median

from daily import apply, first_load, history_of, warm
from measure import REPEATS, at_most, require_equal, timed, zipchain
from peers import DuckDb, DuckDbTable, scan
from workload import Workload

CHANGING = ("id", "phone_num", "operate_time", "balance")
MYSQL_TYPES = {
    "VARCHAR": "varchar(64)",
    "DATE": "date",
    "TIMESTAMP": "datetime",
    "DECIMAL(12,2)": "decimal(12,2)",
    "DOUBLE": "double",
    "INTEGER": "int",
    "BOOLEAN": "boolean",
}
# How Debezium sends a type: the SQL that encodes it, the type in JSON, and the SQL that decodes it.
ENCODED = {
    "DATE": ("{} - DATE '1970-01-01'", "INTEGER", "DATE '1970-01-01' + {}"),
    "TIMESTAMP": ("epoch_ms({})", "BIGINT", "epoch_ms({})"),
    "DECIMAL(12,2)": (
        "to_base64(from_hex(lpad(hex(({} * 100)::BIGINT), 8, '0')))",
        "VARCHAR",
        "(('0x' || hex(from_base64({})))::BIGINT / 100)::DECIMAL(12,2)",
    ),
}


def partial_rows(workload: Workload, scratch: Path) -> None:
    """A changed row has its key and three values, and NULL for the other 46. A new one is whole."""
    table, peer = scratch / "t", DuckDbTable(scratch / "duckdb")
    first_load(table, workload)
    peer.first_load(workload.whole(0))
    names = [name for name, *_ in peer.run(f"DESCRIBE FROM {scan(workload.whole(0))}")]
    said = ", ".join(
        name if name in CHANGING else f"if(is_new, {name}, NULL) AS {name}" for name in names
    )
    ours, theirs = [], []
    for number in range(1, 8):
        (source := scratch / f"day{number}").mkdir()
        rows = (
            "SELECT *, id NOT IN (SELECT id FROM t) AS is_new FROM"
            f" {scan(workload.changes(number))}"
        )
        peer.run(f"COPY (SELECT {said} FROM ({rows})) TO '{source}/0.parquet'")
        warm(source)
        ours.append(apply(table, source, number, "--changes", "--partial", "nulls").seconds)
        theirs.append(timed(peer.partial_rows, source, number, names))
    require_equal("the histories", history_of(table, peer), peer.digest("t"))
    at_most("a day of partial rows, beside DuckDB with COALESCE", median(ours), median(theirs), 2)


def message(feed: str, types: dict[str, str]) -> str:
    """SQL for an insert as the producer sends it, with its whole envelope."""
    plain = "{}::VARCHAR" if feed == "canal" else "{}"
    encoded = {kind: how[0] for kind, how in ENCODED.items() if feed == "debezium"}
    row = (
        "{"
        + ", ".join(
            f"{name}: {encoded.get(kind, plain).format(name)}" for name, kind in types.items()
        )
        + "}"
    )
    if feed == "maxwell":
        return (
            "'shop' AS database, 'users' AS \"table\", 'insert' AS type, 1641038400 AS ts,"
            f" 7 AS xid, true AS commit, {row} AS data"
        )
    if feed == "canal":
        mysql = json.dumps(
            {name: MYSQL_TYPES[kind] for name, kind in types.items()}, separators=(",", ":")
        )
        return f"""[{row}] AS data, 'shop' AS database, 1641038400000 AS es, false AS isDdl,
            '{mysql}'::JSON AS mysqlType, NULL AS old,
            ['id'] AS pkNames,
            '{json.dumps(dict.fromkeys(types, 12), separators=(",", ":"))}'::JSON AS sqlType,
            'users' AS "table", 'INSERT' AS type"""
    return f"""NULL AS before, {row} AS after, {{
        version: '3.2.0.Final', connector: 'mysql', name: 'p', ts_ms: 1641038400000,
        snapshot: 'false', db: 'shop', "table": 'users', server_id: 1, file: 'log.000001', pos: 4,
        "row": 0}} AS source, 'c' AS op, 1641038400001 AS ts_ms"""


def feeds(workload: Workload, scratch: Path) -> None:
    """DuckDB is told the columns, and reads only the row of each message into a table in memory."""
    peer = DuckDb(scratch / "duckdb")
    rows = scan(workload.whole(0) / "part-00000.parquet")
    types = {name: kind for name, kind, *_ in peer.run(f"DESCRIBE FROM {rows}")}
    flags = [
        "--source-types",
        ",".join(f"{name}:{MYSQL_TYPES[kind]}" for name, kind in types.items()),
    ]
    (connector := scratch / "connector.properties").write_text("decimal.handling.mode=precise\n")
    for feed, member in [("maxwell", "data"), ("canal", "data[1]"), ("debezium", "after")]:
        (source := scratch / "feed").mkdir()
        peer.run(f"COPY (SELECT {message(feed, types)} FROM {rows}) TO '{source}/0.json'")
        warm(source)
        how_to_load = ["--changes", "--input-format", feed, "--time-zone", "UTC"]
        how_to_load += ["--connector-config", str(connector)] * (feed == "debezium") + flags
        sent = {
            name: ENCODED[kind] if feed == "debezium" and kind in ENCODED else ("", kind, "{}")
            for name, kind in types.items()
        }
        struct = f"STRUCT({', '.join(f'{name} {how[1]}' for name, how in sent.items())})" + "[]" * (
            feed == "canal"
        )
        read = (
            f"read_ndjson('{source}/0.json', columns ="
            f" {{{member.removesuffix('[1]')}: '{struct}'}})"
        )
        query = f"CREATE OR REPLACE TEMP TABLE fed AS SELECT unnest({member}) FROM {read}"
        ours, theirs = [], []
        for repeat in range(REPEATS):
            zipchain("init", table := scratch / f"{feed}{repeat}", "--key", "id")
            ours.append(apply(table, source, 0, *how_to_load).seconds)
            theirs.append(timed(peer.run, query))

        zipchain("read", table, "-o", out := scratch / "fed.parquet")
        as_typed = ", ".join(f"{name}::{kind}" for name, kind in types.items())
        decoded = ", ".join(how[2].format(name) for name, how in sent.items())
        require_equal(
            "the rows",
            peer.digest(f"(SELECT {as_typed} FROM {scan(out)})"),
            peer.digest(f"(SELECT {decoded} FROM fed)"),
        )
        at_most(
            f"a million messages of {feed.title()}, beside DuckDB reading them",
            median(ours),
            median(theirs),
            2,
        )
        shutil.rmtree(source)
