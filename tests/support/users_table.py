"""The table that the tests of snapshots and cursors read, and the servers that they run on."""

import pytest

from support.databases import day_at_server

ALL = ["postgresql", "mysql5", "mysql8", "mariadb"]
on_all = pytest.mark.parametrize("database", ALL, indirect=True)
on_both = pytest.mark.parametrize("database", ["postgresql", "mysql8"], indirect=True)
on_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)
on_mysql8 = pytest.mark.parametrize("database", ["mysql8"], indirect=True)
YESTERDAY, TODAY = f"--date {day_at_server(-1)}", f"--date {day_at_server(0)}"


def users(z, database, count=3, more="", init=""):
    """Gives the command that loads them."""
    rows = ",".join(f"({key}, 'a')" for key in range(1, count + 1))
    database(
        f"CREATE TABLE users (id int PRIMARY KEY, v varchar(20) {more});"
        f"INSERT INTO users (id, v) VALUES {rows};"
    )
    z(f"init t --like {database.uri} --source-table users {init}")
    return f"apply t {database.uri} --source-table users"


def stamp(database):
    kind = "timestamp(6) NULL" if database.is_mysql else "timestamptz"
    return f", at {kind} DEFAULT CURRENT_TIMESTAMP(6)"
