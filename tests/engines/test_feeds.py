"""A dump, and then a feed, equals the database: a second dump opens and closes nothing."""

import datetime
import itertools
import json
import random
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from support import databases
from support.workload import MYSQL, POSTGRES, ZONES, Workload, dump

WITH_AND_WITHOUT_SCHEMAS = [partial(databases.debezium, schemas=one) for one in (True, False)]
SOURCES = {
    "maxwell": (partial(databases.mysql, 5), [databases.maxwell], ["FULL", "MINIMAL", "NOBLOB"]),
    # Of a minimal image it drops the key, which is refused.
    "canal": (partial(databases.mysql, 8), [databases.canal], ["FULL", "NOBLOB"]),
    # It supports only whole images.
    "debezium-mysql": (partial(databases.mysql, 8), WITH_AND_WITHOUT_SCHEMAS, ["FULL"]),
    "debezium-postgres": (databases.postgres, WITH_AND_WITHOUT_SCHEMAS, ["FULL"]),
}


def from_today(days):
    """Events bear the clock's time, and a load's date must lie near them."""
    return datetime.date.today() + datetime.timedelta(days)


def catch_up(workload, folders, keys):
    """Inserts rows until each feed has shown one."""
    first = next(keys)

    def all_have_one():
        last = next(keys)
        workload.database(f"INSERT INTO users VALUES ({last}{', NULL' * len(workload.columns)});")
        feeds = [
            (folder / "feed").read_text() if (folder / "feed").exists() else ""
            for folder in folders
        ]
        marks = [f'"id":{quote}{key}' for key in range(first, last + 1) for quote in ("", '"')]
        return all(any(mark in feed for mark in marks) for feed in feeds)

    databases.wait_until(all_have_one, folders[-1] / "log")


@pytest.mark.parametrize("source", SOURCES)
def test_the_second_dump_changes_nothing(z, source):
    server, followers, images = SOURCES[source]
    folders = [Path(f"follower{number}").absolute() for number in range(len(followers))]
    keys = itertools.count(7_000_000)
    with ExitStack() as stack:
        database = stack.enter_context(server(Path.cwd()))
        workload = Workload(
            database, POSTGRES if "postgres" in source else MYSQL, random.Random(source), images
        )
        if source == "maxwell":  # which wraps a time at 24 hours
            workload.columns["span"] = ("time", ["'08:00:00'", "'00:00:00'"])
        workload.create()
        database(workload.insert(500) + "UPDATE users SET body = repeat('x', 9000) WHERE id = 500;")
        for follower, folder in zip(followers, folders, strict=True):
            folder.mkdir()
            stack.enter_context(follower(database, folder))
        catch_up(workload, folders, keys)
        first = dump(workload, "first", with_header=True)
        workload.update_one_column(500)
        workload.run()
        workload.add_column()
        workload.run()
        workload.wait_for_a_lock(1000)
        catch_up(workload, folders, keys)
        database("DELETE FROM users WHERE id >= 7000000;" + workload.insert(2000))
        databases.wait_until(
            lambda: all(has_key(folder / "feed", 2000) for folder in folders), folders[-1] / "log"
        )
        second = dump(workload, "second", with_header=False)

    types = ["--source-types", workload.source_types()]
    # The margin covers the database's zone, and a run that passes midnight.
    before, today, after = map(from_today, (-3, 0, 3))
    for number, folder in enumerate(folders):
        z(f"init t{number} --key id")
        z(f"apply t{number} {first} --date {before} --snapshot", *types)
        feed = (
            f"apply t{number} {folder}/feed --date {today} --changes --evolve"
            f" {ZONES[workload.is_mysql]} --source-table users"
        )
        # Canal has its types, but does not say in which zone it wrote a timestamp.
        # A schema has all but a bigint's sign and a time's digits.
        needed = {
            "canal": ["--source-types", "paid:timestamp(3)"],
            "debezium": types
            if number
            else ["--source-types", "huge:bigint unsigned,lap:time(3)"] * workload.is_mysql,
        }
        feed += " --decimals base64" * source.startswith("debezium")
        fed = z.json(
            f"{feed} --input-format {source.split('-')[0]}",
            *needed.get(source.split("-")[0], types),
        )
        assert fed["rows"] > 300 and fed["incomplete"] == 0
        last = z.json(f"apply t{number} {second} --date {after} --snapshot", *types)
        assert differences(z, f"t{number}", after) == []
        assert (last["opened"], last["closed"]) == (0, 0)
        assert "shipped" in z(f"read t{number} --current --key-value 1000")
        has_partial_rows = "partial-rows" in max(Path(f"t{number}/log").glob("*.json")).read_text()
        assert has_partial_rows == (source != "debezium-mysql")


def has_key(feed, key):
    text = feed.read_text()
    return text.endswith("\n") and (f'"id":{key},' in text or f'"id":"{key}"' in text)


def differences(z, table, date):
    eve = date - datetime.timedelta(1)
    rows = map(json.loads, z(f"diff {table} --from {eve} --to {date} --format jsonl").splitlines())
    return [
        (row["id"], row["change"], name, row.get(f"old_{name}"), row.get(f"new_{name}"))
        for row in rows
        for name in (row["changed_columns"] or "").split(",")
    ]
