"""Changes that a cursor reads from each server."""

import random
import time

import pytest
from support.databases import day_at_server
from support.users_table import ALL, TODAY, YESTERDAY, on_all, on_both, on_mysql8, stamp, users
from support.workload import MYSQL, POSTGRES, Workload


@on_all
def test_after_a_cursor_that_finds_deletions_a_snapshot_changes_nothing(z, database):
    workload = Workload(database, MYSQL if database.is_mysql else POSTGRES, random.Random(2))
    workload.create()
    workload.stamp_changes("at")
    source = f"{database.uri} --source-table users"
    z(f"init t --like {source}")
    cursor = f"apply t {source} {YESTERDAY} --changes --amend --cursor at --find-deleted"
    for _ in range(4):
        workload.run()
        z(f"{cursor} --overlap 0s --max-delete 100")
    time.sleep(1)  # MySQL's bound counts whole seconds
    first = database.value("SELECT min(id) FROM users")
    database(f"UPDATE users SET name = 'last' WHERE id = {first};")
    z(f"{cursor} --overlap 0s")
    assert z.json(f"{cursor} --overlap 0s")["rows"] == 1
    last = z.json(f"apply t {source} {TODAY} --snapshot")
    assert (last["opened"], last["closed"]) == (0, 0) and last["unchanged"] > 20


@on_both
def test_two_loads_of_one_date_at_once_commit_once(z, database):
    load = f"{users(z, database, 2000, stamp(database))} {TODAY} --changes --cursor at"
    assert [run.wait() for run in [z.start(load) for _ in range(4)]] == [0] * 4
    assert z.json("describe t")["commit"] == 1


@on_both
def test_a_cursor_misses_no_late_commit_and_goes_back_with_the_table(z, database):
    load = f"{users(z, database, 3, stamp(database), '--drop at')} --changes --cursor at"
    ago = "CURRENT_TIMESTAMP(6) - INTERVAL '{}' MINUTE".format
    database(f"UPDATE users SET at = {ago(600)} WHERE id < 3;")
    assert z.json(f"{load} {YESTERDAY}")["rows"] == 3
    database(
        f"UPDATE users SET v = 'late', at = {ago(30)} WHERE id = 1;"
        "INSERT INTO users VALUES (4, 'slip', '2037-01-01'), (5, 'none', NULL);"
    )
    assert z.json(f"{load} {TODAY}")["rows"] == 4
    database(f"UPDATE users SET v = 'next', at = {ago(0)} WHERE id = 2;")
    z(f"{load} {TODAY} --amend --overlap 1s")
    assert z.current() == ["1,late", "2,next", "3,a", "4,slip", "5,none"]
    z(f"rollback t --to {day_at_server(-1)}")
    z(f"{load} {TODAY}")
    assert z.current() == ["1,late", "2,next", "3,a", "4,slip", "5,none"]

    # The source is put back from a backup.
    database(f"UPDATE users SET v = 'old', at = {ago(900)};")
    assert z.json(f"{load} {TODAY} --amend")["rows"] == 5


@on_both
@pytest.mark.parametrize("grain", ["day", "timestamp"])
def test_deleted_keys_are_found_and_guarded(z, database, grain):
    load = users(z, database, 2000, stamp(database), f"--grain {grain} --no-compare at")
    load += " --changes --cursor id --overlap 5 --find-deleted --time-column at"
    z(f"{load} {YESTERDAY}")
    database("DELETE FROM users WHERE id <= 150;")
    assert z.json(f"{load} {TODAY}")["rows"] == 150 + 6
    database("DELETE FROM users WHERE id = 151;")
    z(f"{load} {TODAY} --replace")
    assert len(z.current()) == 2000 - 151
    database("DELETE FROM users WHERE id <= 1000;")
    z.fails(3, f"{load} {TODAY} --amend", saying=["849 of the 1849", "--max-delete"])
    z(f"{load} {TODAY} --amend --max-delete 50")
    assert len(z.current()) == 1000


@on_both
def test_a_cursor_finds_rows_that_changed_behind_its_back(z, database):
    load = f"{users(z, database, 50)} {TODAY} --changes --amend --cursor id --overlap 0"
    load += " --find-deleted"
    z(load)
    z("erase t --key-value 2 --forever")
    database("DELETE FROM users WHERE id = 7; INSERT INTO users VALUES (51, 'a');")
    assert z.json(load)["rows"] == 3
    database("INSERT INTO users VALUES (7, 'back'); UPDATE users SET id = 0 WHERE id = 1;")
    z(load)
    assert z.current()[:7] == ["0,a", "3,a", "4,a", "5,a", "6,a", "7,back", "8,a"]
    assert z.json(load)["rows"] == 1
    database("ALTER TABLE users ADD w int DEFAULT 7;")
    z(f"{load} --evolve")
    assert z.current("w") == ["7"] * 50


@pytest.mark.parametrize("database", ALL[1:], indirect=True)
@pytest.mark.parametrize("kind", ["datetime", "timestamp"])
def test_a_zero_date_in_the_cursor_is_read_each_time(z, database, kind):
    load = users(z, database, 2, f", at {kind} NULL")
    load += " --changes --cursor at --null '0000-00-00 00:00:00'"
    database("SET sql_mode = ''; UPDATE users SET at = IF(id = 1, now(), '0000-00-00');")
    z(f"{load} {YESTERDAY}")
    database("SET sql_mode = ''; UPDATE users SET v = 'b' WHERE id = 2;")
    z(f"{load} {TODAY}")
    assert z.current("id,v") == ["1,a", "2,b"]


@on_mysql8
def test_a_cursor_refuses_a_key_whose_case_only_the_source_ignores(z, database):
    database(
        "CREATE TABLE users (login varchar(9) PRIMARY KEY, n int);"
        "INSERT INTO users VALUES ('a', 1);"
    )
    z("init t --key login")
    load = f"apply t {database.uri} --source-table users --changes --cursor n"
    z.fails(3, f"{load} {YESTERDAY}", saying=["ignores case", "--find-deleted"])
    z(f"{load} {YESTERDAY} --find-deleted")
    database("UPDATE users SET login = 'A', n = 2;")
    z(f"{load} {TODAY} --find-deleted")
    assert z.current() == ["A,2"]
