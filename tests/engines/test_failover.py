"""A MySQL replica takes over, and its log's numbers lie below those of the primary's."""

import datetime
import json
from contextlib import ExitStack

import pytest
from support import databases

BEFORE = """INSERT INTO users VALUES (1, 'a'), (2, 'a'), (3, 'a'), (4, 'a'), (5, 'a'), (6, 'a');
    UPDATE users SET v = 'b' WHERE id IN (1, 6); DELETE FROM users WHERE id = 4;"""
UNREAD = "UPDATE users SET v = 'unread' WHERE id IN (1, 6); DELETE FROM users WHERE id = 5;"
AFTER = """UPDATE users SET v = 'c' WHERE id = 1; DELETE FROM users WHERE id = 2;
    UPDATE users SET v = NULL WHERE id = 3; INSERT INTO users VALUES (4, 'again');"""
FOLLOWERS = """SELECT count(*) FROM information_schema.processlist
    WHERE user = 'cdc' AND command LIKE 'Binlog Dump%'"""


def follow(database, folder, settings, script, last_key):
    """Runs the script while Debezium listens, and waits until the feed has all of it."""

    def has_last_key():
        text = (folder / "feed").read_text()
        return text.endswith("\n") and f'"id":{last_key},' in text

    settings += " value.converter.replace.null.with.default=false"
    with databases.debezium(database, folder, True, settings):
        databases.wait_until(lambda: int(database(FOLLOWERS, "-N")), folder / "log")
        database(f"{script} INSERT INTO users VALUES ({last_key}, 'last');")
        databases.wait_until(has_last_key, folder / "log")
        if "offset.storage.file" in settings:
            databases.wait_until(lambda: has_offset(database, folder), folder / "log")


def has_offset(database, folder):
    """Whether Debezium has stored an offset in the log that the server now writes."""
    offsets = folder.parent / "offsets"
    return offsets.exists() and database("SHOW MASTER STATUS", "-N").split()[0] in (
        offsets.read_bytes()
    )


@pytest.fixture(scope="module", params=["gtids", "gtids-and-lag", "positions"])
def failover(request, tmp_path_factory):
    """Gives the folder of the two servers' feeds, and the promoted replica's rows.

    With GTIDs the connector resumes from its offset, and otherwise it must begin anew. With lag
    it finds the primary's last changes in the replica's log, under the primary's server id.
    """
    folder, has_gtids = tmp_path_factory.mktemp("failover"), "gtids" in request.param
    old, new = folder / "primary", folder / "replica"
    old.mkdir()
    new.mkdir()
    flags = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"] * has_gtids
    settings = has_gtids * (
        "offset.storage=org.apache.kafka.connect.storage.FileOffsetBackingStore"
        f" offset.storage.file.filename={folder}/offsets offset.flush.interval.ms=0"
        " schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory"
        f" schema.history.internal.file.filename={folder}/schemas"
    )
    with ExitStack() as stack:
        replica = stack.enter_context(databases.mysql(8, new, "--server-id=2", *flags))
        with databases.mysql(8, old, *flags) as primary:
            # Each server made its own database and user, so that must not be replicated.
            primary("RESET MASTER;" + "FLUSH LOGS;" * 20)
            replica(
                "RESET MASTER; CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1',"
                f" SOURCE_PORT = {primary.port}, SOURCE_USER = 'root',"
                f" SOURCE_AUTO_POSITION = {has_gtids:d}; START REPLICA;"
            )
            primary("CREATE TABLE users (id int PRIMARY KEY, v varchar(9) DEFAULT 'default');")
            follow(primary, old, settings, BEFORE, 100)
            if "lag" in request.param:
                primary(UNREAD)
            log, position = primary("SHOW MASTER STATUS", "-N").decode().split()[:2]
            assert int(replica(f"SELECT SOURCE_POS_WAIT('{log}', {position}, 60)", "-N")) >= 0
        replica("STOP REPLICA; RESET REPLICA ALL;")
        follow(replica, new, settings, AFTER, 200)
        rows = replica("SELECT JSON_ARRAY(id, v) FROM users ORDER BY id", "-N").splitlines()
    return folder, [json.loads(row) for row in rows]


def logs_in(feed):
    messages = filter(None, map(json.loads, feed.read_text().splitlines()))
    sources = [message["payload"]["source"] for message in messages if "op" in message["payload"]]
    return {source["file"] for source in sources}


@pytest.mark.parametrize("loads", ["primary+replica", "primary,replica", "replica,primary"])
def test_the_feeds_of_debezium_across_a_failover_give_the_replicas_rows(z, failover, loads):
    folder, expected = failover
    assert max(logs_in(folder / "replica/feed")) < min(logs_in(folder / "primary/feed"))
    z("init t --key id")
    today = datetime.date.today()
    for load in loads.split(","):
        z(
            f"apply t --date {today} --changes --input-format debezium --source-table users"
            f" --time-zone +08:00 --connector-config {folder}/replica/properties"
            + f" --batch {load}"
            * ("," in loads),
            *(folder / server / "feed" for server in load.split("+")),
        )
    rows = map(json.loads, z("read t --current --sort --format jsonl").splitlines())
    assert [[row["id"], row["v"]] for row in rows] == expected
