"""A seeded month of a warehouse, in which much goes wrong, beside a model of its sources."""

import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pyarrow.dataset
from pyiceberg.table import StaticTable

from support.program import day, write

OPEN = "9999-12-31"
FILE = """[defaults]
init = {{ key = ["id"], drop = ["op"] }}
apply = {{ inputs = "ods/{{table}}/{{date}}", require-success = true, min-rows = 6 }}
publish = {{ dir = "lake/{{table}}" }}
vacuum = {{ keep = "1s" }}

[tables.users]
path = "tables/users"
subjects = {{ customer = "id" }}
apply = {{ snapshot = true }}
publish = {{ format = "iceberg" }}

[tables.orders]
path = "tables/orders"
subjects = {{ customer = "id" }}
apply = {{ changes = true, replace = true, delete-when = "op={marker}" }}
publish = {{ format = "parquet" }}
"""


class Month:
    """`whole` has each extract that has come whole. `cut` has those that came without their end."""

    def __init__(self, z, seed):
        self.z, self.draw = z, random.Random(seed)
        self.whole = {"users": {}, "orders": {}}
        self.late, self.cut, self.erased = [], [], set()
        self.marker, self.today, self.green = "D", 0, 0
        self.write_file()

    def write_file(self, more=""):
        write("w.toml", FILE.format(marker=self.marker) + more)

    def deliver(self, table, number, count=6):
        ids = self.draw.sample(sorted(set(range(10, 22)) - self.erased), count)
        values = ["a", "b", "c"] + [None] * (table == "orders")
        rows = {id: self.draw.choice(values) for id in ids}
        self.put(table, number, rows)
        if count == 6:
            self.whole[table][number] = rows

    def put(self, table, number, rows):
        lines = "".join(f"{id},{v or ''},{'U' if v else self.marker}\n" for id, v in rows.items())
        write(f"ods/{table}/{day(number)}/0.csv", "id,v,op\n" + lines)
        write(f"ods/{table}/{day(number)}/_SUCCESS", "")

    def model(self, table):
        versions, state = [], {}
        for number, rows in sorted(self.whole[table].items()):
            said = (dict.fromkeys(state) if table != "orders" else {}) | rows
            for id, value in said.items():
                if id in self.erased or value == state.get(id, [None] * 2)[1]:
                    continue
                if id in state:
                    state.pop(id)[3] = day(number - 1)
                if value:
                    versions.append(state.setdefault(id, [str(id), value, day(number), OPEN]))
        return sorted(map(",".join, versions))

    def published(self, table):
        folder = os.path.abspath(f"lake/{table}")
        if table == "users":
            rows = StaticTable.from_metadata(folder).scan().to_arrow()
        else:
            rows = pyarrow.dataset.dataset(folder).to_table()
        return sorted(",".join(map(str, row.values())) for row in rows.to_pylist())

    def check(self):
        """Gives whether status is content, in which case everything must be as the model has it."""
        if self.z.run(f"status w.toml --expect {day(self.today)}").returncode != 0:
            return False
        assert self.cut == []
        for table in self.whole:
            assert sorted(self.z.history(table=f"tables/{table}")) == self.model(table), table
            assert self.published(table) == self.model(table), table
        self.green += 1
        return True

    def start(self, flags=""):
        return self.z.start(
            f"run w.toml --date {day(self.today)} {flags}", stderr=subprocess.DEVNULL
        )

    def bring_extracts(self):
        for table in self.whole:
            fate = self.draw.random()
            if fate < 0.1:
                self.late.append((table, self.today))
            elif fate < 0.2:
                self.cut.append((table, self.today))
                self.deliver(table, self.today, count=2)
            else:
                self.deliver(table, self.today)

    def run_badly(self):
        fate, lake = self.draw.random(), Path("lake")
        if fate < 0.15 and lake.exists():
            shutil.move(lake, "away")
            lake.touch()
            assert self.start().wait() != 0
            lake.unlink()
            shutil.move("away", lake)
        elif fate < 0.35:
            process = self.start()
            time.sleep(self.draw.uniform(0.01, 0.12))
            process.kill()
            process.wait()
        elif fate < 0.5:
            for process in [self.start("--catch-up"), self.start()]:
                process.wait()
        elif fate > 0.55:
            self.start().wait()

    def mend(self):
        for table, number in self.late + self.cut:
            self.deliver(table, number)
        self.late, self.cut = [], []
        self.check()
        # A corrected snapshot is refused until somebody says that it is one.
        corrects = self.draw.random() < 0.5 and self.today
        if corrects:
            table = self.draw.choice(["users", "orders"])
            self.deliver(table, self.draw.randint(1, self.today))
            self.check()
        flags = "--replace" if corrects and table == "users" else ""
        self.z(f"run w.toml --date {day(self.today)} --catch-up {flags}")
        assert self.check(), self.z.run(f"status w.toml --expect {day(self.today)}").stdout

    def pass_a_day(self):
        self.today += 1
        # The source spells its deletions otherwise from now on, and the file is mended late.
        if self.today == 15:
            self.marker = "X"
        self.bring_extracts()
        # A table's history is expected from the first night on which run has reached it.
        if self.today == 1:
            self.start().wait()
        if self.today == 15:
            self.start().wait()
            self.write_file()
            self.check()
        self.run_badly()
        self.check()
        if self.today in (14, 15, 20, 30) or self.draw.random() < 0.25:
            self.mend()
        if self.today == 20:
            result = json.loads(self.z("erase w.toml --subject customer=12 --forever --json"))
            assert all(table["erased_on_disk"] for table in result["tables"])
            self.erased.add(12)
            assert self.check()


class MonthWithDatabase(Month):
    """The table `accounts` is read from a server, so a day that is missed stays missing."""

    def __init__(self, z, seed, database):
        self.database = database
        super().__init__(z, seed)
        self.whole["accounts"] = {}

    def write_file(self):
        load = f'inputs = "{self.database.uri}", source-table = "accounts", snapshot = true'
        super().write_file(f"""
            [tables.accounts]
            path = "tables/accounts"
            subjects = {{ customer = "id" }}
            apply = {{ {load}, require-success = false }}
            publish = {{ format = "parquet" }}""")

    def put(self, table, number, rows):
        if table != "accounts":
            return super().put(table, number, rows)
        values = ",".join(f"({id}, '{v}')" for id, v in rows.items())
        return self.database(
            f"CREATE TABLE IF NOT EXISTS accounts (id int PRIMARY KEY, v text);"
            f"TRUNCATE accounts; INSERT INTO accounts VALUES {values};"
        )

    def bring_extracts(self):
        """Its source is absent at midnight, and an earlier day of it cannot be mended."""
        self.database.go_to(day(self.today))
        self.database("DROP TABLE IF EXISTS accounts;")
        self.late = [late for late in self.late if late[0] != "accounts"]
        self.cut = [cut for cut in self.cut if cut[0] != "accounts"]
        if day(self.today - 1) not in self.z.run("log tables/accounts --json").stdout:
            self.whole["accounts"].pop(self.today - 1, None)
        super().bring_extracts()
