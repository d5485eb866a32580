"""Each way out that `follow` names on PostgreSQL works."""

import os
import shutil
from pathlib import Path

import pytest
from support.databases import PASSWORD, day_at_server
from support.following import (
    followed_users,
    refused,
    slots,
)
from support.program import files_in

pytestmark = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


def test_the_way_out_of_a_refused_publish_works(z, database):
    follow = followed_users(z, database) + " --publish lake"
    z(follow)
    Path("lake/_zipchain/published.json").unlink()
    error = z.run(follow).stderr
    assert "--adopt" in error and "the command publish" in error
    z("publish t lake --adopt")
    z(follow)


@pytest.mark.parametrize("way", ["restore", "rollback", "backup"])
def test_a_table_that_was_put_back_is_refused_until_it_resyncs(z, database, way):
    follow = followed_users(z, database, init="")
    z(follow)
    shutil.copytree("t", "backup")
    database("UPDATE users SET v = 'b' WHERE id = 1;")
    z(follow)
    if way == "backup":
        shutil.rmtree("t")
        os.rename("backup", "t")
    else:
        z("restore t --commit 1" if way == "restore" else f"rollback t --to {day_at_server(-1)}")
    if way != "rollback":  # which leaves no load, so the table begins anew
        refused(z, follow, "restore", "--resync")
    z(f"{follow} --resync" if way != "rollback" else follow)
    database("UPDATE users SET v = 'c' WHERE id = 2;")
    z(follow)
    assert z.current() == ["1,b", "2,c"]


LOSSES = {
    "recreated": (
        "DROP TABLE users; CREATE TABLE users (id int PRIMARY KEY, v text);"
        "INSERT INTO users VALUES (1, 'a'), (2, 'a');",
        "created anew",
    ),
    "swapped": (
        "CREATE TABLE new (LIKE users INCLUDING ALL); INSERT INTO new TABLE users;"
        "ALTER TABLE users RENAME TO old; ALTER TABLE new RENAME TO users;",
        "created anew",
    ),
    "slot": ("SELECT pg_drop_replication_slot('SLOT');", "no longer has the slot"),
    "publication": ("DROP PUBLICATION SLOT;", "no longer has the slot"),
    "left": ("ALTER PUBLICATION SLOT DROP TABLE users;", "left the publication"),
    "truncated": ("TRUNCATE users; INSERT INTO users VALUES (1, 'a'), (2, 'a');", "truncates"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_source_that_has_lost_changes_is_refused_until_it_resyncs(z, database, loss):
    follow = followed_users(z, database)
    z(follow)
    script, reason = LOSSES[loss]
    database.await_idle_slots()
    database(script.replace("SLOT", z.json("status t")["tables"][0]["slot"]))
    database("UPDATE users SET v = 'b' WHERE id = 1;")
    for _ in range(2):
        refused(z, follow, reason, "--resync")
    z(f"{follow} --resync")
    database("DELETE FROM users WHERE id = 2;")
    z(follow)
    assert z.current() == ["1,b"]


KEYED = "TABLE users (id int PRIMARY KEY"


@pytest.mark.parametrize(
    ("definition", "saying", "way_out"),
    [
        ("TABLE users (id int, v text)", "application's updates", "its SQL"),
        (f"{KEYED} DEFERRABLE, v text)", "application's updates", "its SQL"),
        ("TABLE users (id int, v text PRIMARY KEY)", "not in the replica identity", "its SQL"),
        ("TABLE users (id int, v text) PARTITION BY HASH (id)", "no primary key", "a key"),
        (f"{KEYED}, g int GENERATED ALWAYS AS (id) STORED)", "alter --drop g", "alter"),
        (f"UNLOGGED {KEYED})", "not logged", "apply"),
        (f"{KEYED}); CREATE TABLE heir () INHERITS (users)", "inherit", "apply"),
        ("VIEW users AS SELECT 1 AS id", "view", "apply"),
        (f"{KEYED}, n numeric(3,1)); INSERT INTO users VALUES (1, 'NaN')", "NaN", "a null"),
    ],
)
def test_a_table_that_cannot_be_followed_leaves_nothing_on_the_server_and_has_a_way_out(
    z, database, definition, saying, way_out
):
    database(f"CREATE {definition};")
    z("init t --key id")
    source = f"t {database.uri} --source-table users"
    follow = f"follow {source} --until-idle"
    refused(z, follow, saying)
    assert (slots(database), database.value("SELECT count(*) FROM pg_publication")) == ("0", "0")
    advice = z.run(follow).stderr
    if way_out == "apply":
        assert "with apply" in advice
        z(f"apply {source} --snapshot --date {day_at_server(0)}")
        return
    if way_out == "its SQL":
        database(advice.split(" run ")[1] + ";")
    elif way_out == "a key":
        database("ALTER TABLE users ADD PRIMARY KEY (id);")
    elif way_out == "alter":
        z("alter t --drop g")
    assert way_out != "a null" or "--null" in advice, advice
    z(follow + " --null NaN" * (way_out == "a null"))


@pytest.mark.parametrize(
    ("change", "way_out"),
    [
        ("ALTER TABLE users ADD w int DEFAULT 1", "--evolve"),
        ("ALTER TABLE users ADD w int DEFAULT 1", "alter t --drop w"),
        ("ALTER TABLE users RENAME v TO w", "rename t v w"),
        ("ALTER TABLE users DROP v", "--evolve"),
        (
            "ALTER TABLE users ALTER id TYPE numeric(30); INSERT INTO users SELECT 1e25",
            "--evolve",
        ),
        ("TRUNCATE users", "--resync"),
    ],
)
def test_the_way_out_of_a_changed_source_works(z, database, change, way_out):
    follow = followed_users(z, database)
    z(follow)
    database(f"{change}; INSERT INTO users (id) VALUES (3);")
    ran = z.run(follow)
    assert ran.returncode == 3 and way_out.split()[0] in ran.stderr, ran.stderr
    z(f"{follow} {way_out}" if way_out.startswith("--") else way_out)
    z(follow)
    assert z.current("id") == database.value("SELECT id FROM users ORDER BY id").split()


def test_a_load_of_the_future_stops_a_snapshot_until_it_is_dropped(z, database):
    follow, date = followed_users(z, database), day_at_server(2)
    z(f"apply t - --changes --date {date}", given="id,v\n1,early\n")
    refused(z, follow, "drop-load")
    z(f"drop-load t --date {date}")
    z(follow)
    assert z.current() == ["1,a", "2,a"]


def test_a_user_with_few_rights_is_told_what_to_ask_for(z, database):
    follow = followed_users(z, database).replace(database.uri, database.uri_of("reader"))
    said = z.fails(1, follow, saying=["REPLICATION"])
    database("ALTER USER reader REPLICATION; GRANT SELECT ON users TO reader;")
    advice = z.run(follow).stderr
    database(advice.split("owner run: ")[1] + ";")
    said += advice + z(follow) + z("status t --json") + z.run("status t").stdout
    assert z.current() == ["1,a", "2,a"] and "no password supplied" in said and PASSWORD not in said
    assert [path for path, content in files_in("t").items() if PASSWORD.encode() in content] == []
    assert "dropped the slot" in z(f"follow t {database.uri_of('reader')} --stop")
