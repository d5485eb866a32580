"""Snapshots, read straight from each server, and the connections to it."""

import datetime
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import zipchain
from support import databases
from support.databases import PASSWORD, day_at_server, wait_until
from support.program import files_in, write
from support.users_table import (
    TODAY,
    YESTERDAY,
    on_all,
    on_both,
    on_postgresql,
    stamp,
    users,
)
from support.workload import MYSQL, POSTGRES, Workload, dump


@on_all
def test_a_snapshot_with_no_type_given_equals_the_dump(z, database):
    workload = Workload(database, MYSQL if database.is_mysql else POSTGRES, random.Random(1))
    workload.create()
    workload.run()
    z("init t --key id")
    first = z.json(f"apply t {database.uri} --source-table users {YESTERDAY} --snapshot")
    assert first["opened"] > 20 and first["time_zone_set"] in ("+08:00", "Asia/Shanghai")
    flags = [f"{dump(workload, 'dump', with_header=True)} --snapshot", "--source-types"]
    again = z.json(f"apply t {flags[0]} {TODAY}", flags[1], workload.source_types())
    assert (again["opened"], again["closed"], again["unchanged"]) == (0, 0, first["opened"])

    # A table that began with the dump, or with the server's catalog, has the same types.
    z("init dumped --key id")
    z(f"apply dumped {flags[0]} {YESTERDAY}", flags[1], workload.source_types())
    z(f"init like --like {database.uri} --source-table users")
    z(f"apply like {database.uri} --query 'SELECT * FROM users; ' {YESTERDAY} --snapshot")
    assert z("read dumped --sort") == z("read like --sort") == z("read t --sort")


@on_both
def test_a_query_that_fails_halfway_commits_nothing(z, database):
    load = users(z, database, 1000)
    z(f"{load} {YESTERDAY} --snapshot")
    bad, reason = (
        ("(SELECT 1 UNION SELECT IF(id = 951, 2, 1))", "more than 1 row")
        if database.is_mysql
        else ("1 / (951 - id)", "division by zero")
    )
    query = f"SELECT id, concat(v, repeat(' ', 9000), {bad}) AS v FROM users"
    z.fails(3, f"apply t {database.uri} {TODAY} --snapshot --query", query, saying=[reason])


def slow_load(z, database):
    """Its query sends some megabytes, and then sleeps."""
    z(f"{users(z, database, 1000)} {YESTERDAY} --snapshot")
    sleep = "sleep" if database.is_mysql else "pg_sleep"
    query = f"""SELECT id, concat(repeat('x', 9000), CASE WHEN id = 951 THEN {sleep}(60) END) AS v
        FROM users""".replace("concat(", "concat_ws('', ")
    listing = (
        "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"
        if database.is_mysql
        else "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    )
    return query, lambda: database.value(listing)


def end_session(database, session):
    database(
        f"KILL {session};" if database.is_mysql else f"SELECT pg_terminate_backend({session});"
    )


@on_both
def test_a_connection_that_is_lost_halfway_commits_nothing(z, database):
    query, sleeper = slow_load(z, database)
    before = files_in("t")
    load = z.start(
        f"apply t {database.uri} {TODAY} --snapshot --query", query, stderr=subprocess.PIPE
    )
    wait_until(sleeper, os.devnull)
    end_session(database, sleeper())
    message = load.communicate(timeout=20)[1].decode()
    assert load.returncode == 1 and "SQL: " in message and "onnection" in message, message
    assert files_in("t") == before


@on_both
def test_ctrl_c_in_python_ends_the_wait_for_a_server(z, database):
    query, sleeper = slow_load(z, database)
    call = f"apply({database.uri!r}, query={query!r}, date='{day_at_server(0)}', kind='snapshot')"
    # A background job starts with SIGINT ignored.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    code += f"import zipchain; zipchain.open('t').{call}"
    load = subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE)
    wait_until(sleeper, os.devnull)
    load.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in load.communicate(timeout=10)[1]
    assert z.json("describe t")["commit"] == 1


@on_postgresql
def test_row_level_security_is_refused(z, database):
    load = users(z, database).replace(database.uri, database.uri_of("reader"))
    z.fails(3, f"{load} {TODAY} --snapshot", saying=["permission denied for table users"])
    database(
        "GRANT SELECT ON users TO reader; ALTER TABLE users ENABLE ROW LEVEL SECURITY;"
        "CREATE POLICY few ON users USING (id = 1);"
    )
    z.fails(3, f"{load} {TODAY} --snapshot", saying=["row-level security"])


@on_both
def test_a_dropped_column_is_not_asked_for(z, database):
    load = users(z, database, more=", secret int", init="--drop secret")
    database(f"GRANT SELECT (id, v) ON users TO {database.reader};")
    z(f"{load.replace(database.uri, database.uri_of('reader'))} {TODAY} --snapshot")
    assert z.current() == ["1,a", "2,a", "3,a"]


@on_all
def test_a_password_is_in_no_output_and_no_file(z, database, monkeypatch):
    load = users(z, database, more=stamp(database))
    database(f"GRANT SELECT ON users TO {database.reader};")
    right, wrong = database.uri_of("reader"), database.uri_of("reader", f"{PASSWORD}/no@pe?x")
    flags = f"{YESTERDAY} --changes --cursor at"
    said = [
        z.fails(1, f"{load.replace(database.uri, wrong)} {flags}", saying=["reader"]),
        z.fails(2, f"log t {right}"),
        z.fails(2, f"{load} {right} {flags}"),
        z.fails(2, f"{load.replace(database.uri, right.replace('0.1:', '0.1:x'))} {flags}"),
        z(f"{load.replace(database.uri, right)} {flags} --show-options"),
        z(f"{load.replace(database.uri, right)} {flags} --json"),
        z("log t --json"),
    ]
    assert "password" in said[0].lower()
    assert PASSWORD not in "".join(said)
    assert [path for path, content in files_in("t").items() if PASSWORD.encode() in content] == []

    bare = load.replace(database.uri, database.uri_of("reader", None))
    bare += f" {TODAY} --snapshot --replace"
    with monkeypatch.context() as patch:
        patch.setenv("MYSQL_PWD" if database.is_mysql else "PGPASSWORD", PASSWORD)
        z(bare)
    monkeypatch.setenv("HOME", os.getcwd())
    write(".my.cnf", f"[client]\npassword={PASSWORD}\n").chmod(0o600)
    write(".pgpass", f"*:*:*:reader:{PASSWORD}\n").chmod(0o600)
    z(bare)


@on_both
def test_tls_is_used_and_a_certificate_can_be_checked(z, database, tmp_path):
    z("init t --key id")
    cipher = (
        "SELECT 1 AS id, variable_value AS v FROM performance_schema.session_status"
        " WHERE variable_name = 'Ssl_cipher'"
        if database.is_mysql
        else "SELECT 1 AS id, cipher AS v FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    )
    flags = [f"{TODAY} --snapshot --replace --query", cipher]
    z(f"apply t {database.uri} {flags[0]}", flags[1])
    assert "AES" in z.current()[0]
    checked = (
        f"{database.uri}?{'ssl-ca' if database.is_mysql else 'sslmode=verify-full&sslrootcert'}"
    )
    z(f"apply t {checked}={database.certificate} {flags[0]}", flags[1])
    other, _ = databases.certificate(tmp_path)
    z.fails(1, f"apply t {checked}={other} {flags[0]}", flags[1], saying=["ertificate"])


@pytest.mark.parametrize("database", ["mysql5"], indirect=True)
def test_tls_that_is_required_is_not_gone_without(z, database):
    load = users(z, database).replace(database.uri, f"{database.uri}?ssl-mode=REQUIRED")
    z.fails(1, f"{load} {TODAY} --snapshot", saying=["TLS"])


@on_both
def test_a_date_is_read_once_and_only_in_the_present(z, database):
    load = f"{users(z, database)} --snapshot"
    for days in (-2, 1):
        z.fails(3, f"{load} --date {day_at_server(days)}", saying=["only the present"])
    z.fails(2, f"{load} {TODAY} --taken-at '{day_at_server(0)} 00:00'", saying=["server's clock"])
    z(f"{load} {YESTERDAY}")
    database("UPDATE users SET v = 'b' WHERE id = 1;")
    assert not z.json(f"{load} {YESTERDAY}")["committed"]
    assert z.json(f"{load} {YESTERDAY} --replace")["opened"] == 1
    z(f"{load} {TODAY}")
    z.fails(3, f"{load} {YESTERDAY} --replace", saying=["--discard-later"])
    z(f"{load} {YESTERDAY} --discard-later")


@on_both
def test_a_snapshot_is_dated_by_the_servers_clock(z, database):
    z(f"{users(z, database, init='--grain instant')} {TODAY} --snapshot")
    [start] = set(zipchain.open("t").read().to_arrow()["start_time"].to_pylist())
    assert 0 <= (datetime.datetime.now(datetime.UTC) - start).total_seconds() < 30


@on_both
def test_a_changed_column_is_refused_until_it_may_evolve(z, database):
    load = f"{users(z, database)} --snapshot"
    z(f"{load} {YESTERDAY}")
    database("ALTER TABLE users ADD COLUMN n int DEFAULT 7;")
    z.fails(3, f"{load} {TODAY}", saying=["'n'", "--evolve"])
    assert z.json(f"{load} {TODAY} --evolve")["added_columns"] == ["n"]
    assert z.current() == ["1,a,7", "2,a,7", "3,a,7"]


@on_postgresql
def test_a_value_that_would_lose_its_spelling_is_refused(z, database):
    load = f"{users(z, database, more=', n int DEFAULT 7, list int[]')} {TODAY} --snapshot"
    database("ALTER TABLE users ALTER n TYPE text;")
    z(load)
    database("UPDATE users SET n = '007';")
    z.fails(3, f"{load} --replace", saying=["'007'", "string"])
    z(f"{load} --replace --source-types n:int")
    database("UPDATE users SET n = '7', list = '[2:3]={1,2}';")
    z.fails(3, f"{load} --replace", saying=["does not begin at 1"])


@on_postgresql
def test_a_password_in_a_variable_needs_no_escapes(z, database, monkeypatch):
    users(z, database)
    monkeypatch.setenv("SECRET", "a%41@/?#")
    database("GRANT SELECT ON users TO reader; ALTER USER reader PASSWORD 'a%41@/?#';")
    uri = database.uri_of("reader", "${SECRET}")
    load = f'{{ inputs = ["{uri}"], source-table = "users", snapshot = true }}'
    write("w.toml", f'[tables.t]\npath = "t"\napply = {load}\n')
    z(f"run w.toml {TODAY}")
    assert len(z.current()) == 3


@on_both
def test_names_stay_text_and_a_query_cannot_write(z, database):
    name, column = "it's; drop", 'a"b`c\\'
    quote = "`" if database.is_mysql else '"'
    table, own = (quote + one.replace(quote, quote * 2) + quote for one in (name, column))
    database(
        f"CREATE TABLE {table} ({own} varchar(9) PRIMARY KEY);"
        f"INSERT INTO {table} VALUES (''), ('1'), ('total');"
    )
    z(f"init t --like {database.uri} --source-table", name)
    z(f"apply t {database.uri} {YESTERDAY} --snapshot --source-table", name)
    assert z.current() == ['""', "1", "total"]
    for query in (
        f"DELETE FROM {table}",
        f"SELECT 1) q; DELETE FROM {table}; SELECT * FROM (SELECT 1",
    ):
        z.fails(3, f"apply t {database.uri} {TODAY} --snapshot --query", query)
    assert database.value(f"SELECT count(*) FROM {table}") == "3"


@on_postgresql
def test_init_takes_the_catalog_of_postgresql(z, database):
    database("""
        CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN price AS numeric(8,2);
        CREATE SCHEMA sales; CREATE EXTENSION citext;
        CREATE TABLE sales."Orders" (n int, login citext, m mood[], p price, wide numeric(50,10),
          clock timetz, r int4range, grid int[], PRIMARY KEY (login, n)) PARTITION BY HASH (n);
        CREATE TABLE part PARTITION OF sales."Orders" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        COMMENT ON TABLE sales."Orders" IS '订单'; COMMENT ON COLUMN sales."Orders".p IS 'a=b';
        INSERT INTO part VALUES (1, 'Ann', '{ok}', 'NaN', 1e39, '12:00+08', '[1,3)', '{{1},{2}}');
        CREATE VIEW keyless AS SELECT 1 AS id;""")
    source = f"{database.uri} --source-table sales.orders"
    z(f"init t --like {source}")
    table = z.json("describe t")
    assert (table["key"], table["table_comment"]) == (["login:nocase", "n"], "订单")
    assert [(one["type"], one["comment"]) for one in table["columns"]][2:5] == [
        ("array<string>", ""), ("decimal(8,2)", "a=b"), ("string", ""),
    ]  # fmt: skip
    assert not z.json(f"init t --like {source} --if-not-exists")["committed"]
    z.fails(3, f"apply t {source} {TODAY} --snapshot", saying=["row 1", "does not fit"])
    z(f"init u --like {source} --types p:string,grid:string")
    z(f"apply u {source} {TODAY} --snapshot")
    assert f'NaN,1{"0" * 39}.{"0" * 10},12:00:00+08,"[1,3)","{{{{1}},{{2}}}}"' in z("read u")
    z.fails(3, f"init v --like {database.uri} --source-table keyless", saying=["--key"])
    z.fails(3, f"init v --like {database.uri} --source-table orders", saying=["SCHEMA.TABLE"])


@on_postgresql
def test_the_settings_of_postgresql_change_no_value(z, database):
    database("""CREATE TABLE users AS SELECT 1 AS id, date '2022-01-02' d, interval '1 day' i,
        0.1::float8 + 0.2 f, '\\x00ff'::bytea b;""")
    for setting in ("DateStyle = 'SQL, DMY'", "IntervalStyle = iso_8601", "extra_float_digits = 0",
                    "bytea_output = escape", "timezone = '+08:00'"):  # fmt: skip
        database(f"ALTER DATABASE shop SET {setting};")
    load = f"apply t {database.uri} --source-table users {TODAY} --snapshot"
    z("init t --key id")
    z.fails(3, load, saying=["--time-zone"])
    z(f"{load} --time-zone +08:00")
    assert z.current() == ["1,2022-01-02,1 day,0.30000000000000004,AP8="]


@on_postgresql
def test_a_table_that_is_rewritten_as_the_read_begins_is_not_taken_for_empty(z, database):
    load = f"{users(z, database)} {TODAY} --snapshot"
    rewriter = subprocess.Popen(database.client, stdin=subprocess.PIPE, text=True)
    print("BEGIN; ALTER TABLE users ALTER id TYPE bigint;", file=rewriter.stdin, flush=True)
    locks = "SELECT mode FROM pg_locks WHERE relation = 'users'::regclass AND "
    wait_until(lambda: database.value(locks + "mode = 'AccessExclusiveLock'"), os.devnull)
    reader = z.start(load, stderr=subprocess.PIPE)
    wait_until(lambda: database.value(locks + "NOT granted"), os.devnull)
    rewriter.communicate("COMMIT;")
    assert b"rewrote" in reader.communicate()[1] and reader.returncode == 1
    assert z.json(load)["opened"] == 3


@pytest.mark.parametrize("database", ["mysql5", "mysql8", "mariadb"], indirect=True)
def test_values_that_the_ready_made_readers_of_mysql_lose(z, database):
    database("""SET sql_mode = '';
        CREATE TABLE users (login varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY COMMENT '登录',
          flag tinyint(1), wide decimal(65,30), f float, d date, ts timestamp NULL, span time,
          city varchar(9) CHARACTER SET gbk, word text) COMMENT 'all';
        INSERT INTO users VALUES ('Ann', 2, 1e34, 1.2345678, '0000-00-00', '2022-01-02 03:04:05',
          '-838:59:58', '北京', 'NULL'), ('Bo', 0, 0, 0, '2022-01-02', 0, 0, '', NULL);
        SET GLOBAL sql_select_limit = 1;""")
    try:
        source = f"{database.uri} --source-table shop.users"
        z(f"init t --like {source} --time-zone UTC")
        table = z.json("describe t")
        assert (table["key"], table["table_comment"]) == (["login:nocase"], "all")
        assert table["columns"][0]["comment"] == "登录"
        load = f"apply t {source} --date {datetime.datetime.now(datetime.UTC).date()} --snapshot"
        z.fails(3, load, saying=["0000-00-00"])
        z(f"{load} --null 0000-00-00 --null '0000-00-00 00:00:00'")
    finally:
        database("SET GLOBAL sql_select_limit = DEFAULT;")
    assert z.current() == [
        f"Ann,2,1{'0' * 34}.{'0' * 30},1.2345678,,2022-01-01 19:04:05,-838:59:58,北京,NULL",
        f'Bo,0,0.{"0" * 30},0.0,2022-01-02,,00:00:00,"",',
    ]


@on_postgresql
def test_rows_stream_within_the_memory_limit(z, database):
    query = "SELECT g AS id, repeat(md5(g::text), 30) AS v FROM generate_series(1, 400000) g"
    z("init t --key id")
    for day, rows in (
        (YESTERDAY, query),
        (TODAY, query.replace("30)", "30 + (g % 1000 = 0)::int)")),
    ):
        words = z.words(
            f"apply t {database.uri} {day} --snapshot --memory-limit 32MB --query", rows
        )
        subprocess.run(["/usr/bin/time", "-o", "peak", "-f", "%M", *words], check=True)
        assert int(Path("peak").read_text()) / 1024 <= 32 + 200
    assert z.json("verify t")["versions"] == 400_400


@on_both
def test_a_warehouse_table_needs_no_init_and_python_has_the_same(z, database, monkeypatch):
    database(
        "CREATE TABLE users (id int PRIMARY KEY, n int); INSERT INTO users VALUES (1, 1), (2, 2);"
    )
    monkeypatch.setenv("SHOP", database.uri)
    write(
        "w.toml",
        """[defaults.apply]
        inputs = ["${SHOP}"]
        source-table = "{table}"
        [tables.users]
        path = "t"
        apply = { changes = true, cursor = "n", find-deleted = true }""",
    )
    assert "to be created" in z(f"run w.toml {YESTERDAY} --dry-run")
    assert "created; 2 opened" in z(f"run w.toml {YESTERDAY}")
    database("DELETE FROM users WHERE id = 1;")
    assert "nothing to do" in z(f"run w.toml {YESTERDAY}")
    assert zipchain.open("w.toml:users").apply(date=day_at_server(0)).closed == 1
    z(f"apply w.toml:users - --date {day_at_server(-5)}", given="id,n\n7,7\n")

    table = zipchain.create("u", like=database.uri, source_table="users")
    done = table.apply(database.uri, source_table="users", date=day_at_server(0), kind="snapshot")
    assert done.opened == 1
    with pytest.raises(zipchain.DisconnectedError):
        zipchain.create("v", like=database.uri_of("reader", "wrong"), source_table="users")


@on_postgresql
def test_status_sees_that_the_file_names_another_source_table(z, database):
    users(z, database, init="--version-column version")
    database("CREATE TABLE others AS SELECT id, 'b' AS v FROM users;")
    load = f'{{ inputs = ["{database.uri}"], source-table = "users", snapshot = true }}'
    write("w.toml", f'[tables.t]\npath = "t"\napply = {load}\n')
    z(f"run w.toml {TODAY}")
    write("w.toml", Path("w.toml").read_text().replace("users", "others"))
    z.fails(1, f"status w.toml --expect {day_at_server(0)}")
    z(f"run w.toml {TODAY} --replace")
    z(f"status w.toml --expect {day_at_server(0)}")
    assert [row[:3] for row in z.history("--current --select id,v")] == ["1,b", "2,b", "3,b"]
