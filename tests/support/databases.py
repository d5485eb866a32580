"""MySQL, PostgreSQL and the programs that follow their logs, on loopback and at +08:00."""

import getpass
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.servers import INSTALLED, free_ports, java, running


def wait_until(test, log):
    deadline = time.monotonic() + 180
    while not test():
        assert time.monotonic() < deadline, Path(log).read_text()[-4000:]
        time.sleep(0.2)


@dataclass
class Database:
    port: int
    client: list

    def __call__(self, script, *flags):
        """Gives what the client prints."""
        return subprocess.check_output([*self.client, *flags], input=script.encode())

    def is_up(self):
        return subprocess.run(self.client, input=b"SELECT 1;", capture_output=True).returncode == 0


@contextmanager
def mysql(version, folder, *more_flags):
    programs, [port] = INSTALLED / f"mysql{version}/bin", free_ports(1)
    server = [
        programs / "mysqld",
        "--no-defaults",
        f"--user={getpass.getuser()}",
        f"--datadir={folder}/data",
    ]
    subprocess.run([*server, "--initialize-insecure"], check=True, capture_output=True)
    flags = f"""--bind-address=127.0.0.1 --port={port} --socket=socket --server-id=1 --log-bin=log
        --binlog-format=ROW --character-set-server=utf8mb4 --default-time-zone=+08:00
        --secure-file-priv={folder} --sync-binlog=0 --innodb-flush-log-at-trx-commit=0
        --default-authentication-plugin=mysql_native_password"""
    flags += " --mysqlx=OFF" if version == 8 else " --skip-ssl"
    client = f"--no-defaults -h127.0.0.1 -P{port} -uroot --default-character-set=utf8mb4"
    database = Database(port, [programs / "mysql", *client.split()])
    with running([*server, *flags.split(), *more_flags], folder / "mysql.log"):
        wait_until(database.is_up, folder / "mysql.log")
        database(
            "CREATE DATABASE shop; CREATE USER cdc@'127.0.0.1' IDENTIFIED BY"
            " 'cdc'; GRANT ALL ON *.* TO cdc@'127.0.0.1'"
        )
        database.client.append("shop")
        yield database


@contextmanager
def postgres(folder):
    """It refuses to run as root, and another user cannot enter pytest's folders or root's home."""
    [port], user = free_ports(1), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home:
        shutil.chown(home, user or os.geteuid())
        programs = (
            shutil.copytree(
                INSTALLED / "postgres",
                f"{home}/own",
                symlinks=True,
                ignore=shutil.ignore_patterns("include", "*.a"),
            )
            + "/bin"
        )
        initdb = [
            f"{programs}/initdb",
            "-D",
            f"{home}/data",
            "-Atrust",
            "-EUTF8",
            "--locale=C",
            "-Upostgres",
        ]
        subprocess.run(initdb, check=True, capture_output=True, user=user, cwd=home)
        settings = (
            f"listen_addresses=127.0.0.1 port={port} unix_socket_directories= wal_level=logical"
            " timezone=Asia/Shanghai fsync=off deadlock_timeout=50"
        )
        server = [
            f"{programs}/postgres",
            "-D",
            f"{home}/data",
            *(f"--{one}" for one in settings.split()),
        ]
        database = Database(
            port,
            [
                f"{programs}/psql",
                "-Xq",
                f"host=127.0.0.1 port={port} user=postgres client_encoding=UTF8",
            ],
        )
        with running(server, folder / "postgres.log", user=user, cwd=home) as process:
            wait_until(database.is_up, folder / "postgres.log")
            yield database
            process.send_signal(subprocess.signal.SIGQUIT)  # which ends its children too
            process.wait()


@contextmanager
def maxwell(database, folder):
    """Each of these three writes `folder / "feed"`."""
    words = [
        INSTALLED / "mysql5/bin/java",
        "-Dfile.encoding=UTF-8",
        "-Duser.timezone=UTC",
        "-cp",
        (INSTALLED / "maxwell.classpath").read_text(),
    ]
    flags = (
        f"com.zendesk.maxwell.Maxwell --host=127.0.0.1 --port={database.port} --user=cdc"
        " --password=cdc --producer=file --output_file=feed"
    )
    with running([*words, *flags.split()], folder / "log", cwd=folder):
        yield


@contextmanager
def canal(database, folder):
    with (
        open(folder / "feed", "w") as feed,
        java("canal", folder, str(database.port), "cdc", "cdc", stdout=feed),
    ):
        yield


@contextmanager
def debezium(database, folder, schemas, more_settings=""):
    """It leaves its settings in `folder / "properties"`. Of two with one name, the later wins."""
    settings = f"""name=tests topic.prefix=p database.hostname=127.0.0.1
        database.port={database.port}
        offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
        schema.history.internal=io.debezium.relational.history.MemorySchemaHistory
        snapshot.mode=no_data converter.schemas.enable={str(schemas).lower()} """
    if "psql" in str(database.client[0]):
        settings += f"""connector.class=io.debezium.connector.postgresql.PostgresConnector
            plugin.name=pgoutput
            database.user=postgres database.dbname=postgres slot.name=s{schemas:d}
            publication.name=everything"""
    else:
        settings += f"""connector.class=io.debezium.connector.mysql.MySqlConnector
            database.user=cdc database.password=cdc
            database.server.id=9{schemas:d} database.include.list=shop
            database.connectionTimeZone=+08:00"""
    lines = [*settings.split(), *more_settings.split()]
    (folder / "properties").write_text("\n".join(lines) + "\n")
    with (
        open(folder / "feed", "w") as feed,
        java("debezium", folder, *lines, stdout=feed),
    ):
        yield
