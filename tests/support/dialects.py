"""A change in a database's log, and the messages that each producer of a feed writes for it."""

import dataclasses
import datetime
from collections.abc import Callable

# Times are milliseconds since 1970.
SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
ZONE = "Asia/Shanghai"
ZONE_OFFSET = 8 * HOUR
MIDNIGHT = 19_784 * DAY - ZONE_OFFSET  # 2024-03-02 begins in that zone.


def local_date(time):
    return datetime.date(1970, 1, 1) + datetime.timedelta((time + ZONE_OFFSET) // DAY)


def local_text(time):
    clock = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=time + ZONE_OFFSET)
    return clock.isoformat(" ", "milliseconds")


@dataclasses.dataclass
class Change:
    """What one statement did to one row. Its `number` is its true place, which no feed tells."""

    number: int
    table: str
    before: dict | None
    after: dict | None
    time: int
    server: int
    transaction: int
    file: int
    offset: int
    row: int  # This counts within the statement.
    step: int  # This counts within the transaction.
    is_last: bool = False

    @property
    def moves(self):
        return bool(self.before and self.after and self.before["id"] != self.after["id"])

    def __str__(self):
        return (
            f"#{self.number} {local_text(self.time)} server {self.server} txn {self.transaction} "
            f"at {self.file}:{self.offset}:{self.row} {self.table} {self.before} -> {self.after}"
        )


@dataclasses.dataclass(frozen=True)
class Dialect:
    format: str
    write: Callable  # It gives the messages of one change.
    tick: int = 1  # This is the unit of its times.
    waits: bool = False  # A time is that of the statement's start, and not of the commit.
    has_positions: bool = True
    # After a failover the feed names another server ("named"), only shows lower positions
    # ("unnamed"), or counts on as if there were one log ("counted").
    failover: str | None = None
    defers: bool = False  # Keys need to be unique only at the end of a statement.
    is_minimal: bool = False
    has_tables: bool = True
    prefix: str = "shop"  # The full name of a table begins with this.


def changed_columns(change):
    return [name for name in change.after if change.after[name] != change.before[name]]


def operations(change, splits_moves=True):
    """Debezium's `op` and images. Most connectors send a new key as a deletion and an insert."""
    if change.moves and splits_moves:
        return [("d", change.before, None), ("c", None, change.after)]
    op = "c" if change.before is None else "d" if change.after is None else "u"
    return [(op, change.before, change.after)]


def binlog_source(change, connector="mysql", gtid=None):
    return {
        "connector": connector,
        "server_id": change.server,
        "gtid": gtid,
        "file": f"mysql-bin.{change.file:06}",
        "pos": change.offset,
        "row": change.row,
    }


def mysql_gtid_source(change):
    # Each server counts its own transactions, so the numbers of the later one may be lower.
    number = change.transaction + 5000 // change.server
    return binlog_source(change, gtid=f"cde1927d-0147-11f2-b6a6-{change.server:012}:{number}")


def mariadb_source(change):
    return binlog_source(change, "mariadb", f"0-{change.server}-{change.transaction}")


def postgres_source(change):
    # Every third transaction wrote its rows before the two commits that precede its own.
    commit = 26_000_000 + 4096 * change.transaction
    lsn = commit + 64 * change.step - (9000 if change.transaction % 3 == 0 else 0)
    return {
        "connector": "postgresql",
        "schema": "public",
        "sequence": f'["{commit}","{lsn}"]',
        "lsn": lsn,
        "txId": 700 + (change.transaction ^ 1),
    }


def sql_server_source(change):
    # The numbers are hexadecimal, and pass from one slot, block and file to the next.
    file, rest = divmod(change.transaction, 8)
    block = f"{0x29 + file:08x}:{0x98 + 8 * (rest // 3):08x}"
    return {
        "connector": "sqlserver",
        "schema": "dbo",
        "commit_lsn": f"{block}:{0x3F + 0x40 * (rest % 3):04x}",
        "change_lsn": f"{block}:{8 + change.step + 0x40 * (rest % 3):04x}",
    }


def debezium(source_of, splits_moves=True):
    def write(change):
        source = {"ts_ms": change.time, "db": "shop", "table": change.table} | source_of(change)
        return [
            {"before": before, "after": after, "source": source, "op": op, "ts_ms": MIDNIGHT + DAY}
            for op, before, after in operations(change, splits_moves)
        ]

    return write


def flat(source_of):
    def write(change):
        return [
            (message["after"] or message["before"])
            | {"__op": message["op"], "__deleted": str(message["op"] == "d").lower()}
            | {f"__source_{name}": value for name, value in message["source"].items()}
            for message in debezium(source_of)(change)
        ]

    return write


def type_of(change):
    return "insert" if change.before is None else "delete" if change.after is None else "update"


def maxwell(names_server, is_minimal=False):
    def write(change):
        message = {
            "database": "shop",
            "table": change.table,
            "type": type_of(change),
            "ts": change.time // SECOND,
            "xid": change.transaction,
            "position": f"mysql-bin.{change.file:06}:{change.offset}",
            "data": change.after or change.before,
        }
        message |= {"commit": True} if change.is_last else {"xoffset": change.step}
        if names_server:
            message["server_id"] = change.server
        changed = changed_columns(change) if message["type"] == "update" else []
        if is_minimal and change.before:
            message["data"] = {name: message["data"][name] for name in [*changed, "id"]}
        elif changed:
            message["old"] = {name: change.before[name] for name in changed}
        return [message]

    return write


def canal(change):
    def texts(row, names):
        return [{name: None if row[name] is None else str(row[name]) for name in names}]

    row = change.after or change.before
    is_update = type_of(change) == "update"
    return [
        {
            "data": texts(row, row),
            "database": "shop",
            "es": change.time,
            "isDdl": False,
            "mysqlType": {"id": "int", "v": "varchar(9)", "n": "int"},
            "old": texts(change.before, changed_columns(change)) if is_update else None,
            "pkNames": ["id"],
            "table": change.table,
            "ts": MIDNIGHT + DAY,
            "type": type_of(change).upper(),
        }
    ]


def delta(change):
    if type_of(change) == "update":
        images = [("update_postimage", change.after), ("update_preimage", change.before)]
    else:
        images = [(type_of(change), change.after or change.before)]
    commit = {
        "_commit_version": change.transaction,
        "_commit_timestamp": local_text(change.time - ZONE_OFFSET),
    }
    return [row | {"_change_type": kind} | commit for kind, row in images]


BINLOG = {"waits": True, "tick": SECOND, "failover": "named"}
DIALECTS = {
    "mysql": Dialect("debezium", debezium(binlog_source), **BINLOG),
    "mysql-gtid": Dialect("debezium", debezium(mysql_gtid_source), **BINLOG | {"tick": 1}),
    "mariadb-gtid": Dialect(
        "debezium", debezium(mariadb_source), **BINLOG | {"failover": "counted"}
    ),
    "maxwell": Dialect("maxwell", maxwell(True), **BINLOG),
    "maxwell-no-server": Dialect("maxwell", maxwell(False), **BINLOG | {"failover": "unnamed"}),
    "maxwell-minimal": Dialect("maxwell", maxwell(True, True), **BINLOG, is_minimal=True),
    "canal": Dialect("canal", canal, **BINLOG | {"failover": "counted"}, has_positions=False),
    "postgres": Dialect(
        "debezium", debezium(postgres_source, splits_moves=False), defers=True, prefix="shop.public"
    ),
    "sql-server": Dialect("debezium", debezium(sql_server_source), prefix="shop.dbo"),
    "flat-mysql": Dialect("debezium-flat", flat(binlog_source), **BINLOG),
    "flat-postgres": Dialect("debezium-flat", flat(postgres_source), prefix="shop.public"),
    "delta": Dialect("delta-changes", delta, defers=True, has_tables=False),
}
