"""The snapshots of a dbt project, kept by zipchain, beside those that dbt keeps itself."""

import bisect
import datetime
import itertools
import random
import re
import shutil

import pytest
from support.dbt import Project, environment
from support.pages import play
from support.program import ROOT, write

STRATEGIES = {
    "check": {"strategy": "check"},
    "timestamp": {"strategy": "timestamp", "updated_at": "updated_at"},
}
KINDS = {
    f"{strategy}_{deletes}": {"hard_deletes": deletes, **settings}
    for (strategy, settings), deletes in itertools.product(
        STRATEGIES.items(), ("ignore", "invalidate", "new_record")
    )
} | {
    "some_columns": {"check_cols": ["city"], "hard_deletes": "invalidate"},
    "own_names": {
        "hard_deletes": "new_record",
        "dbt_valid_to_current": "TIMESTAMP '9999-12-31'",
        "snapshot_meta_column_names": {"dbt_valid_from": "since", "dbt_is_deleted": "gone"},
    },
}
COLUMNS = "shop, id, city, paid, updated_at"


@pytest.fixture
def project(z, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    return Project()


def now():
    return datetime.datetime.now(datetime.UTC).replace(tzinfo=None)


def random_days(count):
    draw, rows = random.Random(1), {}
    for number in range(count):
        for key in itertools.product("ab", range(6)):
            values = draw.choice(["'Xian'", "'Dali'", "NULL"]), draw.choice(["1.50", "2.00"])
            if draw.random() < 0.15:
                rows.pop(key, None)
            elif (number == 0 or draw.random() < 0.4) and rows.get(key, ())[:2] != values:
                time = now() if number else datetime.datetime(2022, 1, 1 + key[1])
                rows[key] = (*values, f"TIMESTAMP '{time}'")
        yield ", ".join(f"('{shop}', {id}, {', '.join(row)})" for (shop, id), row in rows.items())


def test_ten_random_days_give_the_rows_of_dbts_own_snapshots(project):
    """One snapshot of each kind is dbt's own, one is zipchain's, and one is handed over midway."""
    bounds = []
    for number, rows in enumerate(random_days(10)):
        project.source(COLUMNS, rows)
        for kind, config in KINDS.items():
            for keeper, is_ours in ("own", False), ("kept", True), ("taken", number >= 5):
                config = config | {"unique_key": ["shop", "id"], "zipchain": is_ours}
                project.snapshot(f"{keeper}_{kind}", "SELECT * FROM source", **config)
        write("models/used.sql", "SELECT * FROM {{ ref('kept_check_new_record') }}")
        bounds.append(now())
        assert project.build() == {}
        bounds.append(now())

    def without_clock(value):
        is_time = isinstance(value, datetime.datetime)
        place = bisect.bisect(bounds, value) if is_time else 0
        return f"run {place // 2}" if place % 2 else value

    def rows_of(name):
        rows = project.sql(f"SELECT * EXCLUDE (dbt_scd_id) FROM {name}")
        assert project.sql(f"SELECT count(DISTINCT dbt_scd_id) FROM {name}") == [(len(rows),)]
        columns = [column[:2] for column in project.sql(f"DESCRIBE {name}")]
        return columns, sorted((tuple(map(without_clock, row)) for row in rows), key=str)

    for kind in KINDS:
        own = rows_of(f"own_{kind}")
        assert len(own[1]) > 25
        assert rows_of(f"kept_{kind}") == own, kind
        assert rows_of(f"taken_{kind}") == own, kind
        assert project.sql(f"FROM taken_{kind}__before_zipchain")
    assert rows_of("used") == rows_of("own_check_new_record")


def test_the_page_for_dbt_users(z, monkeypatch):
    for name, value in (environment() | {"TZ": "UTC"}).items():
        monkeypatch.setenv(name, value)
    play(ROOT / "docs/dbt.md")


def test_what_zipchain_cannot_follow_is_refused_by_name(project):
    project.source("id, v", "(1, 'a'), (1, 'b'), (NULL, 'c')")
    distinct = "SELECT * FROM source WHERE v = 'a'"
    project.snapshot("expression", distinct, unique_key="id || v")
    project.snapshot("unknown", distinct, zipchain={"max_deletes": 1})
    project.snapshot("twice", "SELECT * FROM source WHERE id = 1")
    project.snapshot("no_key", "SELECT * FROM source WHERE v > 'a'")
    errors = project.build()
    for name, word in {
        "expression": "unique_key",
        "unknown": "meta.zipchain",
        "twice": "last_wins",
        "no_key": "NULL",
    }.items():
        assert word in errors[name], errors
    project.snapshot("twice", "SELECT * FROM source WHERE id = 1", {"order_by": "v"})
    assert project.build("snapshot", "--select", "twice") == {}
    assert project.sql("SELECT v FROM twice") == [("b",)]


def test_the_guards_hold_and_a_lost_history_is_not_begun_anew(project):
    query = "SELECT range AS id, 'a' AS v FROM range({})"
    project.snapshot("users", query.format(5000), hard_deletes="invalidate")
    assert project.build() == {}
    project.snapshot("users", query.format(10), hard_deletes="invalidate")
    assert "max_delete" in project.build()["users"]
    count = "SELECT count(*) FROM users WHERE dbt_valid_to IS NULL"
    assert project.sql(count) == [(5000,)]
    project.snapshot("users", query.format(10), {"max_delete": 100}, hard_deletes="invalidate")
    assert project.build() == {}
    assert project.sql(count) == [(10,)]
    shutil.rmtree(project.history("users"))
    assert "put that folder back" in project.build()["users"]


def test_every_type_of_duckdb_comes_back_and_a_column_may_be_added(project):
    query = """SELECT 1 AS id, uuid '11111111-1111-1111-1111-111111111111' AS "it's",
        2::HUGEINT AS huge, 3::UBIGINT AS big, INTERVAL 1 MONTH AS span, TIME '10:00' AS time,
        [1, 2] AS list, {'a': 'b'} AS struct, '\\xff'::BLOB AS blob, 'nan'::FLOAT AS ratio"""
    project.snapshot("users", query)
    assert project.build() == {}
    project.snapshot("users", query + ", 'Xian' AS city")
    assert project.build() == {}
    current = "SELECT COLUMNS(lambda c: c NOT LIKE 'dbt%') FROM users WHERE dbt_valid_to IS NULL"
    assert str(project.sql(current)) == str(project.sql(query + ", 'Xian'"))


def test_a_snapshot_with_overlaps_is_left_to_dbt_until_repair(project):
    project.source("id, v", "(1, 'a')")
    project.snapshot("users", "SELECT * FROM source", zipchain=False)
    assert project.build() == {}
    project.sql("INSERT INTO users SELECT * REPLACE ('b' AS v, now() AS dbt_valid_from) FROM users")
    project.snapshot("users", "SELECT * FROM source")
    assert "repair" in project.build()["users"]
    assert len(project.sql("FROM users")) == 2
    project.snapshot("users", "SELECT * FROM source", {"repair": True})
    assert project.build() == {}
    assert project.sql("SELECT v FROM users ORDER BY dbt_valid_from") == [("a",), ("b",), ("a",)]


def test_an_erasure_reaches_the_old_table_and_no_backup_undoes_it(z, project):
    project.source("id, v", "(1, 'a'), (2, 'secret')")
    for is_ours in (False, True):
        project.snapshot("users", "SELECT * FROM source", is_ours)
        assert project.build() == {}
    history = project.history("users")
    shutil.copytree(history, "backup")
    z(f"erase {history} --key-value 2 --forever")
    assert project.build() == {}
    assert (
        project.sql("SELECT v FROM users UNION ALL SELECT v FROM users__before_zipchain")
        == [("a",)] * 2
    )
    shutil.rmtree(history)
    shutil.move("backup", history)
    assert "erase again" in project.build()["users"]
    z(f"erase {history} --key-value 2 --forever")
    project.sql("DROP VIEW users")
    assert project.build() == {}
    assert project.sql("SELECT v FROM users") == [("a",)]


def test_the_advice_for_a_lost_column_and_for_handing_back_keeps_the_history(z, project):
    versions = "SELECT v FROM users ORDER BY dbt_valid_from"
    project.snapshot("users", "SELECT 1 AS id, 'a' AS v, 7 AS n")
    assert project.build() == {}
    project.snapshot("users", "SELECT 1 AS id, 'b' AS v")
    assert 'NULL AS "n"' in project.build()["users"]
    project.snapshot("users", "SELECT 1 AS id, 'b' AS v, NULL AS n")
    assert project.build() == {}

    query = "SELECT 1 AS id, 'c' AS v, NULL AS n"
    history = project.history("users")
    z(f"apply {history} - --changes --date 2022-01-01", given="id,v,n\n1,late,7\n")
    project.snapshot("users", query, zipchain=False)
    project.sql(re.search(r"CREATE TEMP.*;", project.build()["users"])[0])
    assert project.build() == {}
    assert project.sql(versions) == [("late",), ("a",), ("b",), ("c",)]

    project.snapshot("users", query)
    assert "move that folder aside" in project.build()["users"]
    shutil.move(project.history("users"), "aside")
    assert project.build() == {}
    assert project.sql(versions) == [("late",), ("a",), ("b",), ("c",)]


@pytest.mark.parametrize("deletes", ["invalidate", "new_record"])
def test_a_correction_of_a_run_from_before_the_hand_over_ends_at_the_next_run(z, project, deletes):
    for value, is_ours in ("free", False), ("wrong", False), ("gold", False), ("gold", True):
        project.source("id, v", f"(1, '{value}'), (2, 'pro')")
        project.snapshot("users", "SELECT * FROM source", is_ours, hard_deletes=deletes)
        assert project.build() == {}
    starts = "SELECT v, dbt_valid_from FROM users WHERE id = {} ORDER BY 2"
    first, second, third = (time for _, time in project.sql(starts.format(1)))
    write("right.csv", "id,v\n1,right\n2,trial\n")
    z(f"apply {project.history('users')} right.csv --snapshot --replace --date", second)
    assert project.build() == {}
    assert project.sql(starts.format(1)) == [("free", first), ("right", second), ("gold", third)]
    assert project.sql(starts.format(2)) == [("pro", first), ("trial", second), ("pro", third)]
