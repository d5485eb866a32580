"""A Kafka broker and Kafka Connect, on loopback."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from support.databases import PASSWORD, certificate, wait_until
from support.servers import INSTALLED, JVM_FLAGS, Restartable, free_ports, running


def java_words(main, *arguments):
    classpath = (INSTALLED / "kafka.classpath").read_text()
    return ["java", *JVM_FLAGS, "-Xmx512m", "-cp", classpath, main, *arguments]


def write_properties(path, text):
    path.write_text("".join(line.strip() + "\n" for line in text.splitlines()))
    return path


@dataclass
class Broker:
    port: int
    secure_port: int  # SASL over TLS, for the user `reader`
    certificate: Path
    server: Restartable

    def settings(self):
        return {"bootstrap.servers": f"127.0.0.1:{self.port}", "log_level": 0}

    def uri(self, topic, port=None):
        return f"kafka://127.0.0.1:{port or self.port}/{topic}"

    def await_start(self):
        log = self.server.log
        wait_until(lambda: "Kafka Server started" in log.read_text(), log)

    def restart(self):
        self.server.restart(subprocess.signal.SIGKILL)
        self.await_start()

    def administer(self, call, argument):
        client = AdminClient(self.settings())
        for future in getattr(client, call)(argument).values():
            future.result(60)

    def create(self, topic, partitions=1):
        self.administer("create_topics", [NewTopic(topic, partitions)])

    def delete(self, topic):
        self.administer("delete_topics", [topic])

    def add_partitions(self, topic, total):
        self.administer("create_partitions", [NewPartitions(topic, total)])

    def drop_before(self, topic, offset):
        self.administer("delete_records", [TopicPartition(topic, 0, offset)])

    def produce(self, topic, values, settings=None, aborts=False, **fields):
        """With a transactional id in `settings`, the messages are one transaction."""
        producer = Producer(self.settings() | (settings or {}))
        is_transaction = "transactional.id" in (settings or {})
        if is_transaction:
            producer.init_transactions()
            producer.begin_transaction()
        for value in values:
            producer.produce(topic, value, **fields)
        assert producer.flush(60) == 0
        if is_transaction:
            producer.abort_transaction() if aborts else producer.commit_transaction()


@contextmanager
def broker(folder):
    plain, secure, controller = free_ports(3)
    cert, key = certificate(folder)
    (folder / "both.pem").write_text(key.read_text() + cert.read_text())
    listeners = f"PLAIN://127.0.0.1:{plain},SECURE://127.0.0.1:{secure}"
    login = "org.apache.kafka.common.security"
    settings = write_properties(
        folder / "server.properties",
        f"""process.roles=broker,controller
        node.id=1
        log.dirs={folder}/data
        listeners={listeners},CONTROLLER://127.0.0.1:{controller}
        advertised.listeners={listeners}
        controller.listener.names=CONTROLLER
        controller.quorum.voters=1@127.0.0.1:{controller}
        inter.broker.listener.name=PLAIN
        listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT
        ssl.keystore.type=PEM
        ssl.keystore.location={folder}/both.pem
        sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
        listener.name.secure.plain.sasl.jaas.config={login}.plain.PlainLoginModule required \\
          user_reader="{PASSWORD}";
        listener.name.secure.scram-sha-512.sasl.jaas.config={login}.scram.ScramLoginModule required;
        offsets.topic.replication.factor=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        transaction.state.log.num.partitions=1
        broker.session.timeout.ms=3000
        broker.heartbeat.interval.ms=500
        log.retention.ms=-1
        log.cleaner.enable=false""",
    )
    scram = f"SCRAM-SHA-512=[name=reader,password={PASSWORD}]"
    formatter = ["format", "-c", settings, "-t", "A" * 21 + "w", "--add-scram", scram]
    subprocess.run(
        java_words("kafka.tools.StorageTool", *formatter), check=True, capture_output=True
    )
    with Restartable(java_words("kafka.Kafka", settings), folder / "kafka.log") as server:
        started = Broker(plain, secure, cert, server)
        started.await_start()
        yield started


@contextmanager
def debezium_connect(kafka, database, folder):
    """Sends MySQL's `shop.users` to the topic `p.shop.users`. Gives the connector's settings."""
    converter = "org.apache.kafka.connect.json.JsonConverter"
    worker = write_properties(
        folder / "worker.properties",
        f"""bootstrap.servers=127.0.0.1:{kafka.port}
        listeners=http://127.0.0.1:{free_ports(1)[0]}
        key.converter={converter}
        value.converter={converter}
        offset.storage.file.filename={folder}/offsets
        plugin.discovery=service_load""",
    )
    connector = write_properties(
        folder / "connector.properties",
        f"""name=p
        topic.prefix=p
        connector.class=io.debezium.connector.mysql.MySqlConnector
        database.hostname=127.0.0.1
        database.port={database.port}
        database.user=cdc
        database.password=cdc
        database.server.id=90
        database.connectionTimeZone=+08:00
        table.include.list=shop.users
        include.schema.changes=false
        snapshot.mode=no_data
        schema.history.internal=io.debezium.relational.history.MemorySchemaHistory""",
    )
    log = folder / "connect.log"
    with running(
        java_words("org.apache.kafka.connect.cli.ConnectStandalone", worker, connector), log
    ):
        wait_until(lambda: "Connected to binlog" in log.read_text(), log)
        yield connector
