"""Snapshots straight from PostgreSQL and MySQL, and `follow` on PostgreSQL's log."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from measure import BINARY, REPEATS, at_most, faster, require_equal, row, timed, zipchain
from pyiceberg.table import StaticTable
from support import databases
from support.databases import day_at_server

ROWS = 2_000_000
CHANGES = 1_000_000
COLUMNS = """id bigint PRIMARY KEY, a int, amount decimal(12,2), f double precision, name text,
    h text, d date, ts {}, flag smallint, city text"""
SUMS = "count(*), sum(id), sum(a), sum(amount), max(h), max(ts), count(DISTINCT city)"


def fill(database: Any, rows: int) -> None:
    numbers = f"generate_series(1, {rows}) g"
    times = "date '2020-01-01' + g % 999, timestamp '2020-01-01' + g * interval '1s'"
    if database.is_mysql:
        values = ",".join(f"({i})" for i in range(2000))
        database(f"CREATE TABLE n (i int); INSERT INTO n VALUES {values};")
        numbers = f"""(SELECT x.i * 2000 + y.i + 1 AS g FROM n x, n y
            WHERE x.i < {rows // 2000} ORDER BY 1) s"""
        times = "DATE '2020-01-01' + INTERVAL g % 999 DAY, DATE '2020-01-01' + INTERVAL g SECOND"
    columns = COLUMNS.format("datetime" if database.is_mysql else "timestamp")
    database(f"""CREATE TABLE big ({columns});
        INSERT INTO big SELECT g, g % 1000, g / 100.0, g * 0.37, concat('name ', g), md5(concat(g)),
          {times}, g % 2, concat('city', g % 50) FROM {numbers};""")
    if not database.is_mysql:
        database("VACUUM ANALYZE big; CHECKPOINT;")


def without_tls(database: Any) -> str:
    return f"{database.uri}?{'ssl-mode' if database.is_mysql else 'sslmode'}=" + (
        "disabled" if database.is_mysql else "disable"
    )


def sums_of(table: Path) -> list[str]:
    import duckdb

    zipchain("read", table, "--current", "-o", rows := table.with_suffix(".parquet"))
    return [*map(str, duckdb.execute(f"SELECT {SUMS} FROM '{rows}'").fetchall()[0])]


def snapshots(database: Any, name: str, scratch: Path, target: float) -> None:
    """Each side reads on one connection with no TLS, and finds that nothing has changed."""
    fill(database, ROWS)
    table, source = scratch / name, [without_tls(database), "--source-table", "big"]
    zipchain("init", table, "--like", *source)
    zipchain("apply", table, *source, "--date", day_at_server(-1), "--snapshot")
    scanner = [Path(sys.prefix, "readers/bin/python"), Path(__file__).with_name("scanner.py")]
    words: list[Any] = [*scanner, name, str(database.port), scratch / f"{name}.duckdb", SUMS]
    ours, theirs, copies = [], [], []
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdin and peer.stdout
        require_equal("the rows", json.loads(peer.stdout.readline()), sums_of(table))
        for _ in range(REPEATS):
            load = zipchain(
                "apply", table, *source, "--date", day_at_server(0), "--snapshot", "--json"
            )
            require_equal("the unchanged rows", load.json()["unchanged"], ROWS)
            ours.append(load.seconds)
            zipchain("drop-load", table, "--date", day_at_server(0))
            print(file=peer.stdin, flush=True)
            seconds, changed = json.loads(peer.stdout.readline())
            require_equal("the changed rows", changed, 0)
            theirs.append(seconds)
            if not database.is_mysql:
                copies.append(timed(database, "COPY big TO STDOUT;", "-o", os.devnull))
    shown = "MySQL" if database.is_mysql else "PostgreSQL"
    faster(
        f"an unchanged snapshot from {shown}, beside DuckDB", median(ours), median(theirs), target
    )
    if copies:
        at_most("… beside `COPY` to `/dev/null`", median(ours), median(copies), 1.3)


def debezium_catching_up(database: Any, scratch: Path, change: Any) -> float:
    """It is started first and then held still, so its start-up is not timed."""
    database("CREATE PUBLICATION everything FOR TABLE big;")
    tuned = "max.batch.size=8192 max.queue.size=65536 poll.interval.ms=10 database.sslmode=disable"
    jvm = ["-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseParallelGC"]
    log = scratch / "log"
    with databases.debezium(database, scratch, False, tuned, jvm) as process:
        databases.wait_until(lambda: "Processing messages" in log.read_text(), log)
        process.send_signal(signal.SIGSTOP)
        change()
        with open(scratch / "feed", "rb") as feed:
            began, lines = time.perf_counter(), 0
            process.send_signal(signal.SIGCONT)
            while lines < CHANGES:
                assert process.poll() is None, log.read_text()[-4000:]
                time.sleep(0.1)
                lines += feed.read().count(b"\n")
            return time.perf_counter() - began


def catching_up(database: Any, scratch: Path) -> None:
    table = scratch / "followed"
    source = [without_tls(database), "--source-table", "big"]
    zipchain("init", table, "--like", *source, "--grain", "instant")
    zipchain("follow", table, *source, "--until-idle")
    updates = (
        f"UPDATE big SET a = a + 1 WHERE id BETWEEN {low} AND {low + 99};"
        for low in range(1, 2 * CHANGES, 200)
    )
    theirs = debezium_catching_up(database, scratch, lambda: database("".join(updates)))
    ours = zipchain("follow", table, *source, "--until-idle", "--json")
    require_equal("the changes", ours.json()["tables"][0]["opened"], CHANGES)
    require_equal("the rows", sums_of(table), database.value(f"SELECT {SUMS} FROM big").split("|"))
    faster("`follow` catching up a million changes, beside Debezium", ours.seconds, theirs, 3)


def run(scratch: Path) -> None:
    with databases.postgres(scratch, "wal_sender_timeout=0", "shared_buffers=1GB") as database:
        snapshots(database, "postgres", scratch, 1.2)
        catching_up(database, scratch)
    with databases.mysql(8, scratch, "--innodb-buffer-pool-size=1G") as database:
        snapshots(database, "mysql", scratch, 2)


def write_steadily(database: Any, seconds: int, keys: int) -> None:
    """Each tenth of a second, one transaction changes 200 rows."""
    with subprocess.Popen(database.client, stdin=subprocess.PIPE, text=True) as client:
        began = time.monotonic()
        for tick in range(10 * seconds):
            time.sleep(max(began + tick / 10 - time.monotonic(), 0))
            step = keys // 200
            chosen = f"SELECT generate_series({tick * 7919 % step + 1}, {keys}, {step})"
            update = f"UPDATE big SET a = a + 1 WHERE id = ANY (ARRAY({chosen}));"
            print(update, file=client.stdin, flush=True)


def resident_megabytes(process: subprocess.Popen[bytes]) -> float:
    pages = Path(f"/proc/{process.pid}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


def lag(scratch: Path, minutes: int = 20, keys: int = 1_000_000) -> None:
    """The lag is the age of the newest change that a reader of the Iceberg table can see."""
    table, lake = scratch / "t", scratch / "lake"

    def newest_published() -> float:
        published = StaticTable.from_metadata(str(lake))
        field = published.schema().find_field("start_time").field_id
        snapshot = published.current_snapshot()
        assert snapshot
        bounds = [
            entry.data_file.upper_bounds.get(field)
            for manifest in snapshot.manifests(published.io)
            for entry in manifest.fetch_manifest_entry(published.io)
        ]
        return max(int.from_bytes(bound, "little") for bound in bounds if bound) / 1e6

    with databases.postgres(scratch) as database:
        fill(database, keys)
        source = [database.uri, "--source-table", "big"]
        zipchain("init", table, "--like", *source, "--grain", "instant")
        zipchain("follow", table, *source, "--until-idle", "--publish", lake)
        words = [BINARY, "follow", table, *source, "--every", "10s", "--publish", lake]
        writer = threading.Thread(target=write_steadily, args=(database, 60 * minutes, keys))
        lags, sizes, began = [], [], time.time()
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as follow, ExitStack() as stack:
            stack.callback(follow.terminate)
            writer.start()
            seen = began
            while writer.is_alive():
                hint = (lake / "metadata/version-hint.text").read_text()
                while (
                    writer.is_alive() and hint == (lake / "metadata/version-hint.text").read_text()
                ):
                    time.sleep(0.1)
                # The lag is greatest just before a publish.
                lags.append(time.time() - seen)
                seen = max(newest_published(), began)
                sizes.append(resident_megabytes(follow))
        require_equal("the exit codes", follow.returncode, 0)
        zipchain("follow", table, *source, "--until-idle")
        require_equal(
            "the rows", sums_of(table), database.value(f"SELECT {SUMS} FROM big").split("|")
        )
    what = f"the greatest lag in {minutes} minutes, at a median of {median(lags):.3g} s"
    row(what, f"{max(lags):.3g} s", target="≤ 20 s", met=max(lags) <= 20)
    quarter = len(sizes) // 4
    early, late = median(sizes[quarter : 2 * quarter]), median(sizes[-quarter:])
    at_most("… memory in the last quarter, beside the second", late, early, 1.2, "MB")
