"""A small database that runs random transactions, its log in each dialect, and its true history."""

import dataclasses
import datetime
import itertools
from collections.abc import Callable

# Times are milliseconds since 1970.
SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
ZONE = "Asia/Shanghai"
ZONE_OFFSET = 8 * HOUR
MIDNIGHT = 19_784 * DAY - ZONE_OFFSET  # 2024-03-02 begins in that zone.
SNAPSHOT_TIME = MIDNIGHT - 3 * DAY

VALUES = {"v": ["a", "b", "c", None], "n": [1, 2, 3]}
BYSTANDER = "audit"
SHARED_ID = 99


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


class Database:
    """Runs transactions into `log`. `shards` is None, "keyed" or "merged"."""

    def __init__(self, rng, dialect, shards):
        self.rng, self.dialect, self.shards = rng, dialect, shards
        self.ids = {"orders_0": [1, 2, 3, 4]}
        if shards:
            self.ids["orders_1"] = [1, 2, 3] if shards == "keyed" else [11, 12, 13]
        self.rows = {
            table: {id: self.new_row(id) for id in ids[:2]} for table, ids in self.ids.items()
        }
        self.snapshot = {
            self.key(table, row): row for table, rows in self.rows.items() for row in rows.values()
        }
        if dialect.has_tables:
            self.ids[BYSTANDER], self.rows[BYSTANDER] = [1, 2], {}
        self.log = []
        self.now = MIDNIGHT - rng.choice([5 * SECOND, MINUTE, 20 * MINUTE, 3 * HOUR])
        self.server, self.started, self.file, self.offset = 1, 0, 998, 4
        self.transaction = 0

        for _ in range(rng.randint(6, 24)):
            if dialect.failover and self.server < 3 and rng.random() < 0.07:
                self.fail_over()
            elif rng.random() < 0.75:
                longest = rng.choice([3 * SECOND] * 3 + [MINUTE] * 3 + [30 * MINUTE, 3 * HOUR])
                self.now += rng.randrange(longest)
            self.transact()

    def key(self, table, row):
        return (f"{self.dialect.prefix}.{table}" if self.shards == "keyed" else "", row["id"])

    def new_row(self, id):
        return {"id": id} | {name: self.rng.choice(values) for name, values in VALUES.items()}

    def fail_over(self):
        if self.dialect.failover == "unnamed":
            self.now += HOUR + self.rng.randrange(2 * SECOND, HOUR)
        else:
            self.now += self.rng.choice([0, 0, 2 * SECOND, 10 * MINUTE])
        self.server, self.started = self.server + 1, self.now
        self.file, self.offset = self.file // 10, 4

    def start_of_statement(self):
        wait = 0
        if self.dialect.waits and self.rng.random() < 0.35:
            is_long = self.dialect.has_positions and self.rng.random() < 0.3
            wait = self.rng.randrange(50 * (MINUTE if is_long else SECOND))
        time = max(self.now - wait, self.started)
        return time - time % self.dialect.tick

    def transact(self):
        self.transaction += 1
        if self.rng.random() < 0.15:
            self.file, self.offset = self.file + 1, 4
        first = len(self.log)
        # A version of Delta is one statement.
        for _ in range(1 if self.dialect.write is delta else self.rng.choice([1, 1, 2, 3])):
            tables = list(self.ids)
            (table,) = self.rng.choices(tables, [1 if t == BYSTANDER else 8 for t in tables])
            time = self.start_of_statement()
            self.offset += self.rng.randint(40, 400)
            pairs = self.statement(table)
            place = (self.server, self.transaction, self.file, self.offset)
            for row, pair in enumerate(pairs):
                number = len(self.log)
                self.log.append(Change(number, table, *pair, time, *place, row, number - first))
            rows = self.rows[table]
            for before, _ in pairs:
                if before:
                    del rows[before["id"]]
            rows.update({after["id"]: after for _, after in pairs if after})
        self.log[-1].is_last = True

    def statement(self, table):
        """Gives each row that a random statement touches, before and after."""
        rng, rows, ids = self.rng, self.rows[table], self.ids[table]
        if self.shards == "merged" and table != BYSTANDER and rng.random() < 0.15:
            # The shards take turns to have this key, unless both have come to hold it for good.
            if SHARED_ID not in rows:
                return [(None, self.new_row(SHARED_ID))]
            if sum(SHARED_ID in held for held in self.rows.values()) == 1:
                return [(rows[SHARED_ID], None)]
        held = [rows[id] for id in ids if id in rows]
        free = [id for id in ids if id not in rows]
        kind = rng.choice(["insert", "insert", "update", "update", "delete", "move", "shift"])
        if not held or (kind == "insert" and free):
            return [(None, self.new_row(rng.choice(free)))]
        if kind == "delete":
            return [(rng.choice(held), None)]
        # A minimal image of a row that changes its key lacks values, and is refused for that.
        if kind == "move" and free and not self.dialect.is_minimal:
            row = rng.choice(held)
            return [(row, row | {"id": rng.choice(free)})]
        if kind == "shift" and self.dialect.defers:
            rng.shuffle(held)
            return [(row, row | {"id": ids[ids.index(row["id"]) - 1]}) for row in held]
        if kind == "shift" and ids[0] in free and not self.dialect.is_minimal:
            return [(row, row | {"id": row["id"] - 1}) for row in held]
        name = rng.choice(list(VALUES))
        return [
            (row, row | {name: rng.choice([v for v in VALUES[name] if v != row[name]])})
            for row in rng.sample(held, rng.randint(1, min(2, len(held))))
        ]

    def statements(self, changes):
        """What some of the log says of each key: a raised time, a change, and values or None."""
        said = {}
        for change in sorted(changes, key=lambda change: change.number):
            if change.table == BYSTANDER:
                continue
            effects = []
            if change.after is None or change.moves:
                effects.append((self.key(change.table, change.before), None))
            if change.after:
                is_partial = self.dialect.is_minimal and change.before
                names = changed_columns(change) if is_partial else VALUES
                values = {name: change.after[name] for name in names}
                effects.append((self.key(change.table, change.after), values))
            for key, values in effects:
                own = said.setdefault(key, [])
                time, last, _ = own[-1] if own else (0, None, None)
                # The row that leaves a key does not take along the one that has just come there.
                if last and last.number - last.row == change.number - change.row and not values:
                    continue
                own.append((max(time, change.time), change, values))
        return said

    def history(self, changes, grain):
        """The versions that the snapshot and some of the log make: key, values, start and end."""
        unit = DAY if grain == "day" else 1
        said = self.statements(changes)
        versions = []
        for key in sorted(said.keys() | self.snapshot.keys()):
            row = self.snapshot.get(key)
            states = {SNAPSHOT_TIME: row}
            for time, _, values in said.get(key, []):
                row = values and (row or {}) | values
                states[time - (time + ZONE_OFFSET) % unit] = row
            runs = itertools.groupby(
                states, lambda time, states=states: states[time] and values_of(states[time])
            )
            starts = [(next(times), values) for values, times in runs] + [(None, None)]
            for (start, values), (end, _) in itertools.pairwise(starts):
                if values:
                    versions.append((key, values, start, end))
        return versions

    def servers_disagree(self, changes):
        """Whether two servers, whose positions do not compare, end one instant differently."""
        if self.dialect.failover != "named":
            return False
        for own in self.statements(changes).values():
            last = {}
            for time, change, values in own:
                last.setdefault(time, {})[change.server] = values
            for ends in last.values():
                if any(a != b for a, b in itertools.pairwise(ends.values())):
                    return True
        return False

    def clashes(self, changes):
        """Each pair of inserts by which two shards come to hold one key."""
        return [
            (first, second)
            for own in self.statements(changes).values()
            for (_, first, there), (_, second, _) in itertools.pairwise(own)
            if there and second.before is None and first.table != second.table
        ]

    def cuts(self):
        """The places at which one load may end and the next begin.

        A table keeps less of an event than its message has, so some events need to be in one load.
        """
        # A statement does not keep the shard that it came from.
        together = self.clashes(self.log)
        for own in self.statements(self.log).values():
            for (_, first, _), (_, second, _) in itertools.combinations(own, 2):
                # With no position, only the lines of one load show that an event had to wait.
                waited = not self.dialect.has_positions and second.time < first.time
                # Of SQL Server's position, a statement keeps the commit's LSN and not the change's.
                is_sql_server = self.dialect is DIALECTS["sql-server"]
                if waited or (is_sql_server and first.transaction == second.transaction):
                    together.append((first, second))
        if self.dialect is DIALECTS["postgres"]:
            # A statement does not keep the image that tells which of two rows has left a key.
            together += [(self.log[c.number - 1], c) for c in self.log if c.moves and c.row > 0]
        return [
            cut
            for cut in range(len(self.log) + 1)
            if not any(first.number < cut <= second.number for first, second in together)
        ]


def values_of(row):
    return tuple(row.get(name) for name in VALUES)
