"""A small database that runs random transactions, its log, and its true history."""

import itertools

from support.dialects import (
    DAY,
    DIALECTS,
    HOUR,
    MIDNIGHT,
    MINUTE,
    SECOND,
    ZONE_OFFSET,
    Change,
    changed_columns,
    delta,
)

SNAPSHOT_TIME = MIDNIGHT - 3 * DAY
VALUES = {"v": ["a", "b", "c", None], "n": [1, 2, 3]}
BYSTANDER = "audit"
SHARED_ID = 99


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
