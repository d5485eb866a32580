"""The two fastest ways that were found to keep the same history. Both store a hash of each row.

Polars, DuckLake, Lance and delta-rs were slower at it. A peer's start-up is not timed.
"""

import csv
from pathlib import Path

from chdb import session
from peers import OPEN, DuckDb, scan
from workload import day


class HashedDuckDb(DuckDb):
    """UPDATE and INSERT in DuckDB's own file, as dlt and most handwritten jobs do."""

    name = "DuckDB"

    def clear(self) -> None:
        self.run("DROP TABLE IF EXISTS t; CHECKPOINT")

    def first_load(self, source: Path) -> None:
        self.run(f"CREATE TABLE t AS {self._opened(self._hashed(source), 0)}; CHECKPOINT")

    def settle(self) -> None:
        """Its checkpoint has left nothing to tidy."""

    def changes(self, source: Path, number: int) -> None:
        self.run(f"BEGIN; {self._apply(self._hashed(source), number)}; COMMIT; CHECKPOINT")

    def snapshot(self, source: Path, number: int) -> None:
        """It looks for deleted keys only if the counts show that there are any."""
        current = f"FROM t WHERE end_date = {OPEN}"
        changed = f"{self._hashed(source)} ANTI JOIN (SELECT h {current}) USING (h)"
        self.run(f"BEGIN; {self._apply(changed, number)}")
        if self.run(f"SELECT count(*) {current}") != self.run(
            f"SELECT count(*) FROM {scan(source)}"
        ):
            self.run(f"""UPDATE t SET end_date = DATE '{day(number - 1)}'
                WHERE end_date = {OPEN} AND id NOT IN (SELECT id FROM {scan(source)})""")
        self.run("COMMIT; CHECKPOINT")

    def history(self) -> object:
        return self.digest("(SELECT * EXCLUDE h FROM t)")

    def _hashed(self, source: Path) -> str:
        return f"(SELECT *, hash(*COLUMNS(*)) AS h FROM {scan(source)})"

    def _opened(self, rows: str, number: int) -> str:
        return f"SELECT *, DATE '{day(number)}' AS start_date, {OPEN} AS end_date FROM {rows}"

    def _apply(self, rows: str, number: int) -> str:
        return f"""CREATE OR REPLACE TEMP TABLE changed AS FROM {rows};
            UPDATE t SET end_date = DATE '{day(number - 1)}' FROM changed
            WHERE t.id = changed.id AND end_date = {OPEN};
            INSERT INTO t {self._opened("changed", number)}"""


class ClickHouse:
    """A MergeTree by key with a lightweight UPDATE. It syncs nothing, and finds no deleted key."""

    name = "ClickHouse"
    last = "toDate('2149-01-01')"  # its dates end there

    def __init__(self, folder: Path, like: Path, checker: DuckDb) -> None:
        self.folder, self.like, self.checker = folder, like, checker
        self.client = session.Session(str(folder))
        self.run("SET use_hive_partitioning = 0, allow_experimental_lightweight_update = 1")
        described = csv.reader(self.run(f"DESCRIBE file('{like}/*.parquet')").splitlines())
        # It is faster if told which columns have no NULL.
        types = {
            name: kind if name.startswith("note") else kind.removeprefix("Nullable(")[:-1]
            for name, kind, *_ in described
        }
        self.structure = ", ".join(map(" ".join, types.items())).replace("'", "\\'")
        self.row = ", ".join(
            f"ifNull({name}, '')" if kind.startswith("Nullable") else name
            for name, kind in types.items()
        )

    def run(self, statement: str) -> str:
        return str(self.client.query(statement, "CSV"))

    def clear(self) -> None:
        self.run("DROP TABLE IF EXISTS t SYNC")

    def first_load(self, source: Path) -> None:
        self.run(f"""CREATE TABLE t ENGINE = MergeTree ORDER BY id
            SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1
            AS {self._opened(self._hashed(source), 0)}""")

    def settle(self) -> None:
        """Merges the parts of the first load, which is not timed."""
        self.run("OPTIMIZE TABLE t FINAL")

    def changes(self, source: Path, number: int) -> None:
        self._apply(self._hashed(source), number)

    def snapshot(self, source: Path, number: int) -> None:
        current = f"SELECT h FROM t WHERE end_date = {self.last}"
        self._apply(f"{self._hashed(source)} WHERE h NOT IN ({current})", number)

    def history(self) -> object:
        """DuckDB takes the digest, of the rows in the workload's own types."""
        out = self.folder.with_suffix(".parquet")
        self.run(f"INSERT INTO FUNCTION file('{out}') SELECT * EXCEPT h FROM t")
        values = ", ".join(
            f"make_timestamp(epoch_us({name}))" if kind == "TIMESTAMP" else f"{name}::{kind}"
            for name, kind, *_ in self.checker.run(f"DESCRIBE FROM {scan(self.like)}")
        )
        digest = self.checker.digest(f"""(SELECT {values}, start_date,
            if(year(end_date) = 2149, {OPEN}, end_date) FROM {scan(out)})""")
        out.unlink()
        return digest

    def _hashed(self, source: Path) -> str:
        return f"""(SELECT *, cityHash64({self.row}) AS h
            FROM file('{source}/*.parquet', Parquet, '{self.structure}'))"""

    def _opened(self, rows: str, number: int) -> str:
        return f"""SELECT *, toDate('{day(number)}') AS start_date, {self.last} AS end_date
            FROM {rows}"""

    def _apply(self, rows: str, number: int) -> None:
        self.run(f"CREATE OR REPLACE TABLE changed ENGINE = Memory AS SELECT * FROM {rows}")
        self.run(f"""UPDATE t SET end_date = toDate('{day(number - 1)}')
            WHERE id IN (SELECT id FROM default.changed) AND end_date = {self.last}""")
        self.run(f"INSERT INTO t {self._opened('changed', number)}")
