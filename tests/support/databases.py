"""MySQL, PostgreSQL and the programs that follow their logs, on loopback and at +08:00."""

import datetime
import getpass
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.servers import INSTALLED, Restartable, free_ports, java, running

PASSWORD = "only-for-tests"  # of the user `reader`, who has no rights


def day_at_server(days_from_today):
    now = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=8)))
    return now.date() + datetime.timedelta(days_from_today)


def certificate(folder):
    """Gives the files of a new one for loopback, and of its key."""
    cert, key = Path(folder, "cert.pem"), Path(folder, "key.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext"
    words = [*request.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(words, check=True, capture_output=True)
    return cert, key


def wait_until(test, log):
    deadline = time.monotonic() + 180
    while not test():
        assert time.monotonic() < deadline, Path(log).read_text()[-4000:]
        time.sleep(0.2)


@dataclass
class Database:
    """A server with the database `shop`."""

    port: int
    client: list
    server: Restartable
    certificate: Path

    def __call__(self, script, *flags):
        """Gives what the client prints."""
        return subprocess.check_output([*self.client, *flags], input=script.encode())

    def value(self, query):
        return self(query + ";", *self.bare_flags).decode().strip()

    def is_up(self):
        return subprocess.run(self.client, input=b"SELECT 1;", capture_output=True).returncode == 0

    def await_start(self):
        wait_until(self.is_up, self.server.log)

    def restart(self, by):
        self.server.restart(by)
        self.await_start()

    def uri_of(self, user, password=PASSWORD):
        login = f"{user}:{password}" if password else user
        return f"{self.scheme}://{login}@127.0.0.1:{self.port}/shop"


class Mysql(Database):
    is_mysql, scheme, reader, bare_flags = True, "mysql", "reader@'127.0.0.1'", ("-N",)

    @property
    def uri(self):
        return self.uri_of("cdc", "cdc")

    def clear(self):
        """The user gets the server's default way to log in, which is new in MySQL 8."""
        plugin = "WITH caching_sha2_password" * self.value("SELECT version()").startswith("8.")
        self(f"""DROP DATABASE shop; CREATE DATABASE shop; DROP USER IF EXISTS {self.reader};
            CREATE USER {self.reader} IDENTIFIED {plugin} BY '{PASSWORD}';""")


class Postgres(Database):
    is_mysql, scheme, reader, bare_flags = False, "postgresql", "reader", ("-At",)

    @property
    def uri(self):
        return self.uri_of("postgres", None)

    def await_idle_slots(self):
        busy = "SELECT slot_name FROM pg_replication_slots WHERE active"
        wait_until(lambda: not self.value(busy), self.server.log)

    def clear(self):
        self.await_idle_slots()
        self(f"""\\connect postgres
            DROP DATABASE shop WITH (FORCE); CREATE DATABASE shop;
            DROP USER IF EXISTS reader; CREATE USER reader PASSWORD '{PASSWORD}';""")

    @contextmanager
    def going_back(self):
        """At its end the server is put back to a copy of its files from the start."""
        data = Path(self.server.options["cwd"], "data")
        self.server.stop(signal.SIGINT)
        subprocess.run(["cp", "-a", data, f"{data}-copy"], check=True)
        self.server.start()
        self.await_start()
        yield
        self.server.stop(signal.SIGINT)
        shutil.rmtree(data)
        os.rename(f"{data}-copy", data)
        self.server.start()
        self.await_start()


@contextmanager
def mysql(version, folder, *more_flags):
    """`version` is 5, 8 or "mariadb". Only 8 offers TLS."""
    programs, [port] = INSTALLED / f"mysql{version}/bin", free_ports(1)
    own = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
    cert, key = certificate(folder)
    flags = f"""--bind-address=127.0.0.1 --port={port} --socket=socket --server-id=1 --log-bin=log
        --binlog-format=ROW --character-set-server=utf8mb4 --default-time-zone=+08:00
        --secure-file-priv={folder} --sync-binlog=0 --innodb-flush-log-at-trx-commit=0"""
    if version == "mariadb":
        server, client = "/usr/sbin/mariadbd", "mariadb"
        setup = [
            "mariadb-install-db",
            *own,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]
    else:
        server, client = programs / "mysqld", programs / "mysql"
        setup = [server, *own, "--initialize-insecure"]
        flags += " --default-authentication-plugin=mysql_native_password"
        flags += f" --lc-messages-dir={programs.parent}/share/mysql" * (version == 5)
    flags += f" --mysqlx=OFF --ssl-cert={cert} --ssl-key={key}" if version == 8 else " --skip-ssl"
    subprocess.run(setup, check=True, capture_output=True)
    login = f"--no-defaults -h127.0.0.1 -P{port} -uroot --default-character-set=utf8mb4"
    with Restartable([server, *own, *flags.split(), *more_flags], folder / "mysql.log") as process:
        database = Mysql(port, [client, *login.split()], process, cert)
        database.await_start()
        database(
            "CREATE DATABASE shop; CREATE USER cdc@'127.0.0.1' IDENTIFIED BY"
            " 'cdc'; GRANT ALL ON *.* TO cdc@'127.0.0.1'"
        )
        database.client.append("shop")
        yield database


@contextmanager
def postgres(folder, *more_settings, env=None):
    """It refuses to run as root, and another user cannot enter pytest's folders or root's home."""
    [port], user = free_ports(1), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as home:
        cert, key = certificate(home)
        for path in (home, key):
            shutil.chown(path, user or os.geteuid())
        ignored = shutil.ignore_patterns("include", "*.a")
        shutil.copytree(INSTALLED / "postgres", f"{home}/own", symlinks=True, ignore=ignored)
        programs, data = f"{home}/own/bin", f"{home}/data"
        initdb = [
            f"{programs}/initdb",
            "-D",
            data,
            "-EUTF8",
            "--locale=C",
            "-Upostgres",
            "--no-sync",
        ]
        subprocess.run(initdb, check=True, capture_output=True, user=user, cwd=home)
        Path(data, "pg_hba.conf").write_text(
            "host all reader 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        )
        settings = f"""listen_addresses=127.0.0.1 port={port} unix_socket_directories=
            wal_level=logical fsync=off deadlock_timeout=50 ssl=on ssl_cert_file={cert}
            ssl_key_file={key} timezone=Asia/Shanghai""".split()
        words = [
            f"{programs}/postgres",
            "-D",
            data,
            *(f"--{one}" for one in [*settings, *more_settings]),
        ]
        login = f"host=127.0.0.1 port={port} user=postgres client_encoding=UTF8 sslmode=disable"
        with Restartable(words, folder / "postgres.log", user=user, cwd=home, env=env) as server:
            database = Postgres(port, [f"{programs}/psql", "-Xq", login], server, cert)
            try:
                database.await_start()
                database("CREATE DATABASE shop;")
                database.client[-1] += " dbname=shop"
                yield database
            finally:
                server.stop(signal.SIGQUIT)  # which ends its children too


@contextmanager
def postgres_in_time(folder):
    """Its `go_to(date)` moves its clock to noon of that day."""
    [library] = Path("/usr/lib").glob("*/faketime/libfaketime.so.1")
    with tempfile.NamedTemporaryFile("w") as offset:
        os.chmod(offset.name, 0o644)

        def go_to(date):
            noon = datetime.datetime.fromisoformat(f"{date} 12:00:00+08:00")
            # Overwritten in place, since an empty file would mean the real time.
            os.pwrite(offset.fileno(), b"%+012d\n" % (noon.timestamp() - time.time()), 0)

        go_to("2021-12-31")
        env = os.environ | {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": offset.name}
        env |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        with postgres(folder, env=env) as database:
            database.go_to = go_to
            yield database


OPENERS = {
    "postgresql": postgres,
    "mysql5": lambda folder: mysql(5, folder),
    "mysql8": lambda folder: mysql(8, folder),
    "mariadb": lambda folder: mysql("mariadb", folder),
}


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
def debezium(database, folder, schemas, more_settings="", jvm_flags=()):
    """It leaves its settings in `folder / "properties"`. Of two with one name, the later wins."""
    settings = f"""name=tests topic.prefix=p database.hostname=127.0.0.1
        database.port={database.port}
        offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
        schema.history.internal=io.debezium.relational.history.MemorySchemaHistory
        snapshot.mode=no_data converter.schemas.enable={str(schemas).lower()} """
    if not database.is_mysql:
        settings += f"""connector.class=io.debezium.connector.postgresql.PostgresConnector
            plugin.name=pgoutput
            database.user=postgres database.dbname=shop slot.name=s{schemas:d}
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
        java("debezium", folder, *lines, stdout=feed, flags=jvm_flags) as process,
    ):
        yield process
