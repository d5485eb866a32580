"""`follow` on a topic."""

import ctypes
import json
import random
import time
import uuid
from pathlib import Path

import pytest
from support import kafka
from support.databases import PASSWORD, day_at_server, wait_until
from support.following import await_rows, following, kill_often, refused, versions, working
from support.program import ROOT, files_in, write
from support.workload import MYSQL, Workload


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with kafka.broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started


@pytest.fixture
def topic(z, broker):
    name = "t" + uuid.uuid4().hex
    broker.create(name)
    z("init t --key id --grain instant")
    return name


def row(key, value, table="users", kind="insert"):
    data = {"id": key, "v": value}
    return json.dumps(
        {"database": "shop", "table": table, "type": kind, "ts": int(time.time()), "data": data}
    )


def follow(broker, topic, dialect="maxwell"):
    return f"follow t {broker.uri(topic)} --input-format {dialect} --until-idle"


@pytest.mark.parametrize("database", ["mysql8"], indirect=True)
def test_a_hundred_kills_and_a_restart_of_the_broker_leave_the_same_history(
    z, broker, database, tmp_path
):
    workload = Workload(database, MYSQL, random.Random(5))
    workload.create()
    broker.create("p.shop.users", partitions=3)
    source = f"{database.uri} --source-table users"
    with kafka.debezium_connect(broker, database, tmp_path) as settings:
        for table in ("t", "calm"):
            z(f"init {table} --like {source} --grain instant")
            z(f"apply {table} {source} --date {day_at_server(0)} --snapshot")
        time.sleep(1)  # so that no event is of the second of either snapshot
        flags = (
            f"{broker.uri('p.shop.users')} --input-format debezium --connector-config {settings}"
        )
        types = ["--source-types", workload.source_types()]
        with working(workload):
            kill_often(z, [f"follow t {flags} --every 1s", *types], broker.restart, restarts=2)
        database(workload.insert(2000))
        # The connector sends in order, and the three partitions are of one broker.
        wait_until(
            lambda: z(f"follow t {flags} --until-idle", *types) and z.history("--key-value 2000"),
            tmp_path / "connect.log",
        )
    for table in ("t", "calm"):
        z(f"follow {table} {flags} --until-idle", *types)
    assert versions(z, "t") == versions(z, "calm") and len(versions(z, "t")) > 200
    assert len(z.json("log t")) > 10 and z.json("verify t")["faults"] == []
    last = z.json(f"apply t {source} --date {day_at_server(0)} --snapshot --replace")
    assert last["unchanged"] == last["rows"] == len(z.current("id"))


@pytest.mark.parametrize(
    ("dialect", "sample"),
    [
        ("maxwell", "feeds/maxwell.plain"),
        ("canal", "feeds/canal.plain"),
        ("debezium", "feeds/dbz-pg-bare.plain"),
        ("debezium-flat", "debezium-modes/flat.schemas"),
    ],
)
def test_a_topic_gives_the_history_that_a_file_does(z, broker, topic, dialect, sample):
    path = ROOT / f"tests/samples/{sample}.jsonl"
    lines = [line for line in path.read_text().splitlines() if line != "null"]
    write("connector.properties", "value.converter.replace.null.with.default=true\n")
    flags = " --evolve" + " --connector-config connector.properties" * ("flat" in dialect)
    for codec, line in zip(["gzip", "snappy", "lz4", "zstd"] * 9, lines, strict=False):
        broker.produce(topic, [line], {"compression.type": codec})
        z(follow(broker, topic, dialect) + flags)
    z("init file --key id --grain instant")
    z(f"apply file {path} --input-format {dialect} --changes --date {day_at_server(0)}{flags}")
    assert z.history() == z.history(table="file") != []


def test_the_offset_orders_messages_that_have_no_position_and_a_tombstone_deletes(z, broker, topic):
    now = int(time.time() * 1000)
    for value, late in (("a", 0), ("b", 90_000), ("c", 180_000)):
        broker.produce(
            topic, [f'{{"id": 1, "v": "{value}"}}', '{"id": 2, "v": "a"}'], timestamp=now - late
        )
        z(follow(broker, topic, "jsonl"))
    broker.produce(topic, [None], key='{"id": 2}')
    z(follow(broker, topic, "jsonl"))
    assert z.current() == ["1,c"]


def test_aborted_transactions_are_left_out_and_their_markers_do_not_stall_it(z, broker, topic):
    broker.produce(topic, [row(1, "a")], {"transactional.id": topic})
    broker.produce(topic, [row(1, "aborted")], {"transactional.id": topic}, aborts=True)
    for _ in range(2):
        z(follow(broker, topic))
    assert z.current() == ["1,a"] and len(z.history()) == 1


def test_each_day_of_a_backlog_is_its_own_load_and_a_quiet_one_is_not_missing(z, broker, topic):
    z("init days --key id --time-zone +08:00")
    for days in (4, 3, 1):
        broker.produce(
            topic, [f'{{"id": 1, "v": {days}}}'], timestamp=int((time.time() - days * 86400) * 1000)
        )
    z(follow(broker, topic, "jsonl").replace("follow t ", "follow days "))
    loads = [(load["date"], load["opened"]) for load in z.json("stats days")["loads"]]
    assert loads == [
        (str(day_at_server(-days)), int(days in (4, 3, 1))) for days in range(4, -1, -1)
    ]
    assert z.json(f"status days --expect {day_at_server(0)}")["tables"][0]["lag_seconds"] < 30
    z(f"rollback days --to {day_at_server(-3)}")
    z(follow(broker, topic, "jsonl").replace("follow t ", "follow days "))
    assert [line.split(",")[1] for line in z.history(table="days")] == ["4", "3", "1"]


@pytest.mark.parametrize("loss", ["retention", "shorter", "longer"])
def test_an_offset_that_kafka_no_longer_has_is_refused(z, broker, topic, loss):
    # One producer's clock is an hour ahead.
    ahead = {"timestamp": int(time.time() + 3600) * 1000} if loss == "shorter" else {}
    broker.produce(topic, [row(1, "a"), row(2, "a")], **ahead)
    z(follow(broker, topic))
    time.sleep(1)  # Maxwell's times are whole seconds
    if loss == "retention":
        broker.produce(topic, [row(1, "lost"), row(2, "b")])
        broker.drop_before(topic, 3)
    else:
        broker.delete(topic)
        broker.create(topic)
        broker.produce(topic, [row(2, "b")] * (1 if loss == "shorter" else 5))
    refused(z, follow(broker, topic), "offset", "snapshot", "--resync")
    refused(z, follow(broker, topic) + " --resync", "snapshot")
    now = time.strftime("%F %T", time.gmtime(time.time() + 1))
    z(f"apply t - --snapshot --date '{now}'", given="id,v\n1,lost\n2,b\n")
    time.sleep(2)
    z(follow(broker, topic) + " --resync")
    broker.produce(topic, [row(3, "c")])
    z(follow(broker, topic))
    assert z.current() == ["1,lost", "2,b", "3,c"]


def test_a_message_that_cannot_be_read_is_named_and_can_be_skipped(z, broker, topic):
    broker.produce(topic, [row(1, "a"), b"\0\0\0\0\1\2a", "{no json", row(2, "a")])
    refused(z, follow(broker, topic), "Avro", "partition 0, offset 1", "--skip-message 0:1")
    refused(z, follow(broker, topic) + " --skip-message 0:1", "--skip-message 0:2")
    z(follow(broker, topic) + " --skip-message 0:1 --skip-message 0:2")
    z(follow(broker, topic))
    assert z.current() == ["1,a", "2,a"]
    z.fails(1, follow(broker, "absent"), saying=["'absent'", "Unknown topic"])


def test_one_topic_feeds_a_warehouse_and_may_gain_partitions(z, broker, topic):
    write(
        "w.toml",
        f"""[defaults]
        init = {{ key = ["id"], grain = "instant" }}
        [defaults.follow]
        source = "{broker.uri(topic)}"
        input-format = "maxwell"
        source-table = "{{table}}"
        every = "1s"
        [tables]
        users = {{ path = "t" }}
        shops = {{ path = "shops" }}""",
    )
    broker.produce(topic, [row(1, "a"), row(9, "other", table="orders")])
    with following(z, "follow w.toml"):
        await_rows(z, ["1,a"])
        refused(z, follow(broker, topic), "another follow")
        broker.add_partitions(topic, 2)
        broker.produce(topic, [row(5, "shop", table="shops"), row(2, "b")], partition=1)
        await_rows(z, ["1,a", "2,b"])
        wait_until(lambda: "5,shop" in z("read shops"), "follow.log")
    assert "matches no row" in Path("follow.log").read_text()


def test_a_login_over_tls_and_its_failures(z, broker, topic):
    def login(mechanism, password=PASSWORD, authority=broker.certificate):
        lines = f"security.protocol=SASL_SSL sasl.mechanism={mechanism} sasl.username=reader"
        lines += f" sasl.password={password}" + f" ssl.ca.location={authority}" * bool(authority)
        write("kafka.properties", "\n".join(lines.split()))
        uri = broker.uri(topic, broker.secure_port)
        return z.run(
            f"follow t {uri} --input-format maxwell --until-idle --kafka-config kafka.properties"
        )

    broker.produce(topic, [row(1, "a")])
    wrong, unknown = login("PLAIN", PASSWORD + "x"), login("PLAIN", authority=None)
    assert (wrong.returncode, unknown.returncode) == (1, 1)
    assert "Invalid username or password" in wrong.stderr and "certificate" in unknown.stderr
    assert login("PLAIN").returncode == 0 and z.current() == ["1,a"]
    scram = login("SCRAM-SHA-512")
    if ctypes.CDLL("librdkafka.so.1").rd_kafka_version() < 0x02060100:
        assert scram.returncode == 1 and "before 2.6.1" in scram.stderr
    else:
        assert scram.returncode == 0
    assert PASSWORD not in wrong.stderr + unknown.stderr + scram.stderr
    assert [path for path, content in files_in("t").items() if PASSWORD.encode() in content] == []
