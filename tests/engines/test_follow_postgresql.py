"""`follow` on PostgreSQL's own log."""

import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import zipchain
from pyiceberg.table import StaticTable
from support.databases import day_at_server, wait_until
from support.following import (
    await_rows,
    followed_users,
    following,
    kill_often,
    refused,
    slots,
    versions,
    working,
)
from support.program import ROOT, write
from support.workload import POSTGRES, Workload

pytestmark = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def values(z, key):
    return [line.split(",")[1] for line in z.history(f"--key-value {key}")]


def test_a_hundred_kills_and_restarts_of_the_server_leave_the_same_history(z, database):
    workload = Workload(database, POSTGRES, random.Random(3))
    workload.create()
    source = f"{database.uri} --source-table users"
    for table in ("t", "calm"):
        z(f"init {table} --like {source} --grain instant")
        z(f"follow {table} {source} --until-idle")
    stops = iter([signal.SIGINT, signal.SIGQUIT] * 2)  # a shutdown, and a crash
    with working(workload):
        follow = [f"follow t {source} --every 1s --publish lake"]
        kill_often(z, follow, lambda: database.restart(next(stops)), restarts=4)
    for table in ("t --publish lake", "calm"):
        z(f"follow {table} {source} --until-idle")
    assert versions(z, "t") == versions(z, "calm") and len(versions(z, "t")) > 300
    assert len(z.json("log t")) > 25 and z.json("verify t")["faults"] == []
    lake = StaticTable.from_metadata(os.path.abspath("lake")).scan(selected_fields=("id",))
    assert lake.to_arrow().num_rows == len(versions(z, "t"))
    last = z.json(f"apply t {source} --date {day_at_server(0)} --snapshot")
    assert (last["opened"], last["closed"]) == (0, 0)


def test_the_first_snapshot_meets_the_log_under_writes(z, database):
    workload = Workload(database, POSTGRES, random.Random(4))
    workload.create()
    source = f"{database.uri} --source-table users"
    with working(workload):
        for number in range(5):
            z(f"init t{number} --like {source} --grain timestamp")
            z(f"follow t{number} {source} --until-idle")
    for number in range(5):
        z(f"follow t{number} {source} --until-idle")
        last = z.json(f"apply t{number} {source} --date {day_at_server(0)} --snapshot")
        assert (last["opened"], last["closed"]) == (0, 0)


def test_it_reconnects_keeps_out_a_second_and_lets_the_server_shut_down(z, database):
    follow = followed_users(z, database).replace("--until-idle", "--every 1s")
    with following(z, follow):
        await_rows(z, ["1,a", "2,a"])
        refused(z, follow, "another follow")
        refused(z, "follow t --stop", "another follow")
        shutil.copytree("t", "copy")
        ran = z.run(follow.replace("follow t", "follow copy"))
        assert ran.returncode == 1 and "is in use" in ran.stderr
        database.restart(signal.SIGINT)
        database("UPDATE users SET v = 'b' WHERE id = 1;")
        await_rows(z, ["1,b", "2,a"])
    assert "connecting again" in Path("follow.log").read_text()


def test_a_transaction_is_never_split(z, database):
    follow = followed_users(z, database)
    z(follow)
    insert = "INSERT INTO users SELECT g, repeat('x', 200) FROM generate_series({}, {}) g;"
    database(insert.format(10, 100_009) + insert.format(200_000, 299_999))
    z(f"{follow} --memory-limit 16MB")
    assert [commit["rows"] for commit in z.json("log t") if commit["rows"]] == [2, 100_000, 100_000]


def test_a_quiet_table_commits_nothing_and_holds_no_log_back(z, database):
    follow = followed_users(z, database)
    z(follow)
    database("CREATE TABLE other AS SELECT g, md5(g::text) FROM generate_series(1, 200000) g;")
    [before] = z.json("status t")["tables"]
    assert before["slot_bytes"] > 10e6 and 0 <= before["lag_seconds"] < 60
    assert f"slot {before['slot']} holds" in z("status t")

    def is_released():
        database("CHECKPOINT;")
        z(follow)
        return z.json("status t")["tables"][0]["slot_bytes"] < 1e6

    wait_until(is_released, os.devnull)
    assert z.json("describe t")["commit"] == 1


def test_a_restore_under_a_running_follow_stops_it(z, database):
    follow = followed_users(z, database).replace("--until-idle", "--every 1s")
    process = z.start(follow, stderr=subprocess.PIPE)
    write("follow.log", "")
    await_rows(z, ["1,a", "2,a"])
    database("UPDATE users SET v = 'b' WHERE id = 1;")
    await_rows(z, ["1,b", "2,a"])
    z("restore t --commit 1")
    assert b"--resync" in process.communicate(timeout=30)[1] and process.returncode == 3


def test_a_server_that_was_put_back_is_refused(z, database):
    follow = followed_users(z, database)
    z(follow)
    with database.going_back():
        database("UPDATE users SET v = 'lost'; SELECT pg_switch_wal();")
        z(follow)
    refused(z, follow, "gone back", "--resync")
    z(f"{follow} --resync")
    assert z.current() == ["1,a", "2,a"]


def test_what_came_before_a_new_column_keeps_its_time_and_the_default_arrives(z, database):
    follow = followed_users(z, database)
    z(follow)
    database(
        "UPDATE users SET v = 'b' WHERE id = 1; ALTER TABLE users ADD n int DEFAULT 7;"
        "UPDATE users SET v = 'c' WHERE id = 1; UPDATE users SET v = 'd' WHERE id = 1;"
    )
    ran = z.run(follow)
    assert ran.returncode == 3 and "'n'" in ran.stderr and values(z, 1) == ["a", "b"]
    z(f"{follow} --evolve")
    assert values(z, 1) == ["a", "b", "c", "d"] and z.current() == ["1,d,7", "2,a,7"]


def test_changes_that_the_log_does_not_show_are_found_while_it_runs(z, database):
    database("""CREATE TABLE users (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF users FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (LIKE users INCLUDING ALL);
        INSERT INTO users VALUES (1, 'a'); INSERT INTO high VALUES (11, 'a');""")
    z(f"init t --like {database.uri} --source-table users")
    with following(z, f"follow t {database.uri} --source-table users --every 1s"):
        await_rows(z, ["1,a"])
        database("ALTER TABLE users ATTACH PARTITION high FOR VALUES FROM (10) TO (20);")
        await_rows(z, ["1,a", "11,a"])
        database("UPDATE users SET id = 12, v = 'moved' WHERE id = 1;")
        await_rows(z, ["11,a", "12,moved"])


def test_a_large_value_that_did_not_change_is_kept(z, database):
    follow = followed_users(z, database, ", body text")
    database(
        "ALTER TABLE users ALTER body SET STORAGE EXTERNAL;"
        "UPDATE users SET body = repeat('x', 9000);"
    )
    z(follow)
    database("UPDATE users SET v = 'b' WHERE id = 1;")
    z(follow)
    database("UPDATE users SET id = 3 WHERE id = 2;")
    refused(z, follow, "REPLICA IDENTITY FULL", "--resync")
    database("ALTER TABLE users REPLICA IDENTITY FULL;")
    z(f"{follow} --resync")
    database("UPDATE users SET id = 4 WHERE id = 3;")
    z(follow)
    assert z.current() == [f"1,b,{'x' * 9000}", f"4,a,{'x' * 9000}"]


def test_keys_that_a_deferred_constraint_lets_pass_each_other(z, database):
    database("""CREATE TABLE users (id int PRIMARY KEY DEFERRABLE, v text);
        ALTER TABLE users REPLICA IDENTITY FULL;
        INSERT INTO users VALUES (1, 'a'), (2, 'b'), (3, 'c');""")
    z(f"init t --like {database.uri} --source-table users")
    follow = f"follow t {database.uri} --source-table users --until-idle"
    z(follow)
    database("UPDATE users SET id = id + 1; UPDATE users SET id = 5 - id WHERE id < 4;")
    z(follow)
    assert z.current() == ["2,b", "3,a", "4,c"]


def test_a_guard_on_the_command_line_overrules_the_file_even_at_its_default(z, database):
    followed_users(z, database)
    database("INSERT INTO users SELECT generate_series(3, 300);")
    section = f'source = "{database.uri}", source-table = "users", max-delete = 100'
    write("w.toml", f'[tables.t]\npath = "t"\nfollow = {{ {section} }}')
    z("follow w.toml --until-idle")
    # Only a snapshot is guarded, so the rows must go without an event of their own.
    database("TRUNCATE users; INSERT INTO users SELECT 1;")
    ran = z.run("follow w.toml --until-idle --resync --max-delete 10")
    assert ran.returncode == 3 and "--max-delete" in ran.stderr and len(z.current()) == 300
    z("follow w.toml --until-idle --resync")
    assert z.current("id") == ["1"]


def test_a_table_that_failed_to_join_a_slot_leaves_it_to_the_others(z, database):
    follow = followed_users(z, database)
    z(follow)
    z("init joiner --key id")
    write("joiner/follow/progress.json", Path("t/follow/progress.json").read_text())
    assert z.json("follow joiner --stop")["dropped_slots"] == []
    z(follow)


def test_a_followed_table_of_format_3_knows_its_position(z, database):
    shutil.copytree(ROOT / "tests/fixtures/format-3/followed", "t")
    database("CREATE TABLE users (id int PRIMARY KEY, v text); INSERT INTO users VALUES (7, 'a');")
    follow = f"follow t {database.uri} --source-table users --until-idle"
    refused(z, follow, "--resync")
    z(f"{follow} --resync --max-gap 100000")
    assert z.current() == ["7,a"]


def test_one_slot_feeds_a_warehouse(z, database):
    def listing(*names):
        head = f'[defaults.follow]\nsource = "{database.uri}"\nsource-table = "{{table}}"\n'
        head += '[defaults.publish]\ndir = "lake/{table}"\nformat = "iceberg"\n'
        write("w.toml", head + "".join(f'[tables.{name}]\npath = "{name}"\n' for name in names))

    for name in "abt":
        database(
            f"CREATE TABLE {name} (id int PRIMARY KEY, v text); INSERT INTO {name} VALUES (1, 'a');"
        )
    listing("a", "b")
    z("follow w.toml --until-idle")
    database("UPDATE a SET v = 'b'; UPDATE t SET v = 'b';")
    listing("t", "a", "b")
    steps = []
    done = zipchain.follow("w.toml", until_idle=True, on_step=steps.append)
    assert [(one.name, one.opened) for one in done.tables] == [("t", 1), ("a", 1), ("b", 0)]
    assert {step.name for step in steps if step.publishes} == {"t", "a"}
    database.await_idle_slots()
    assert slots(database) == "1"
    assert StaticTable.from_metadata(os.path.abspath("lake/a")).scan().to_arrow()[
        "v"
    ].to_pylist() == ["b"]

    refused(z, "follow w.toml:t --until-idle", "also feeds", "--stop")
    assert z.json("follow w.toml:b --stop")["dropped_slots"] == []
    listing("t", "a")
    database("DELETE FROM t;")
    z("follow w.toml --until-idle")
    assert z.current() == []
    assert len(z.json("follow w.toml --stop")["dropped_slots"]) == 1
    assert (slots(database), database.value("SELECT count(*) FROM pg_publication")) == ("0", "0")
    assert [one["follows"] for one in z.json("status w.toml")["tables"]] == ["", ""]
    refused(z, "follow w.toml --until-idle", "--resync")
    z("follow w.toml --until-idle --resync --max-delete 100")


def test_a_text_is_not_taken_for_another_number(z, database):
    database("CREATE TABLE n (id int PRIMARY KEY, v int); INSERT INTO n VALUES (1, 7);")
    source = f"{database.uri} --source-table n"
    z(f"init t --like {source}")
    z(f"follow t {source} --until-idle")
    database("ALTER TABLE n ALTER v TYPE text;")
    z(f"follow t {source} --until-idle")
    database("UPDATE n SET v = '007';")
    refused(z, f"follow t {source} --until-idle", "'007'")


def test_an_erased_key_stays_out(z, database):
    follow = followed_users(z, database)
    z(follow)
    z("erase t --key-value 1 --forever")
    z("compact t")
    z("vacuum t --keep 0d")
    database("UPDATE users SET v = 'b';")
    zipchain.open("t").follow(database.uri, source_table="users", until_idle=True)
    assert z.current() == ["2,b"] and values(z, 1) == []
