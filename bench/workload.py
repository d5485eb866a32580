"""The reference workload: a 50-column user table of which 0.2% changes each day.

Changed keys are spread evenly and no file is in key order, so min/max statistics skip nothing.
"""

import datetime
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.orc
import pyarrow.parquet

FIRST_DAY = datetime.date(2022, 1, 1)
ROWS_PER_FILE = 1_000_000
TEXT_OPTIONS = {
    "hive": {"delim": "'\x01'", "nullstr": "'\\N'", "header": "false", "quote": "''"},
    "csv": {"header": "true"},
}
KEY = "'u' || lpad(((n * 2654435761) % 10000000000)::VARCHAR, 10, '0')"


def day(number: int) -> str:
    return str(FIRST_DAY + datetime.timedelta(number))


def pick(salt: int, choices: int, changing: bool = False) -> str:
    return f"(hash(n * 4099 + {salt}{' + rev * 64' * changing}) % {choices})::BIGINT"


def columns() -> str:
    """SQL over `n`, the user, and `rev`, the day of their last change."""
    return ", ".join(
        [
            f"{KEY} AS id",
            f"'user_' || to_hex({pick(1, 1 << 32)}) AS name",
            f"(13000000000 + {pick(2, 6_000_000_000, True)})::VARCHAR AS phone_num",
            f"to_hex({pick(3, 1 << 40)}) || '@mail' || {pick(4, 20)} || '.example' AS email",
            f"'街道' || {pick(5, 50_000)} || '号' AS address",
            f"DATE '2015-01-01' + {pick(6, 2500)}::INT AS reg_date",
            f"TIMESTAMP '2015-01-01' + to_seconds({pick(7, 200_000_000)}) AS create_time",
            f"TIMESTAMP '{FIRST_DAY}' + to_seconds(rev * 86400 + {pick(8, 86400, True)})"
            " AS operate_time",
            f"({pick(9, 10_000_000, True)} / 100)::DECIMAL(12, 2) AS balance",
            f"({pick(10, 100_000)} / 1000)::DOUBLE AS score",
            *(f"'v' || {pick(10 + i, 3 + i * i * 2)} AS label_{i}" for i in range(1, 16)),
            *(f"{pick(30 + i, 10 * i * i)}::INT AS count_{i}" for i in range(1, 16)),
            *(
                f"CASE WHEN {pick(50 + i, 10)} = 0 THEN 'note ' || {pick(55 + i, 9999)} END"
                f" AS note_{i}"
                for i in range(1, 6)
            ),
            *(f"{pick(45 + i, 2)} = 0 AS flag_{i}" for i in range(1, 6)),
        ]
    )


def rows_of(users: str) -> str:
    """`users` gives `n` and `rev`."""
    return f"SELECT {columns()} FROM ({users}) ORDER BY n"


def altered(name: str, kind: str, number: int) -> str:
    """SQL for another value of a column, of the same type."""
    other = {
        "VARCHAR": f"concat({name}, '+{number}')",
        "BOOLEAN": f"NOT {name}",
        "TIMESTAMP": f"{name} + to_seconds({number})",
    }.get(kind, f"{name} + {number}")
    return f"({other})::{kind}"


@dataclass(frozen=True)
class Workload:
    """Writes each folder when it is first asked for, and keeps it for later runs."""

    root: Path
    rows: int

    @property
    def folder(self) -> Path:
        return self.root / f"workload-{self.rows}"

    def changes(self, number: int, count: int | None = None) -> Path:
        """Three changed rows for each new one; `count` rows in all, or else 0.2%."""
        users = self._touched(number, count)
        return self._folder(f"inc-{count}" if count else "inc", number, [rows_of(users)])

    def scattered_changes(self, number: int) -> Path:
        """The same keys, but each row differs from the first load's in one random column."""
        first = f"SELECT n, {columns()} FROM (SELECT n, 0 AS rev FROM ({self._touched(number)}))"
        described = duckdb.execute(f"DESCRIBE {first}").fetchall()[2:]
        values = ", ".join(
            f"if(hash(n, {number}) % {len(described)} = {i}, {altered(name, kind, number)}, {name})"
            f" AS {name}"
            for i, (name, kind, *_) in enumerate(described)
        )
        return self._folder("scattered", number, [f"SELECT id, {values} FROM ({first}) ORDER BY n"])

    def half_changed(self) -> Path:
        """The source table of day 1, had half of its rows changed."""
        users = "SELECT range AS n, (hash(range) % 2)::INT AS rev FROM range({}, {})"
        parts = [
            rows_of(users.format(low, min(low + ROWS_PER_FILE, self.rows)))
            for low in range(0, self.rows, ROWS_PER_FILE)
        ]
        return self._folder("half", 1, parts)

    def changed_rows(self, number: int) -> pyarrow.Table:
        """The rows of that day's changes, in memory."""
        return pyarrow.table(duckdb.sql(f"SELECT {columns()} FROM ({self._touched(number)})"))

    def whole(self, number: int) -> Path:
        """The source table at the end of a day; day 0 is the first load."""
        touched = " UNION ALL ".join(map(self._touched, range(number + 1)))
        known = self._known(number)
        parts = [
            f"""SELECT range AS n, coalesce(rev, 0) AS rev
                FROM range({low}, {min(low + ROWS_PER_FILE, known)})
                LEFT JOIN (SELECT n, max(rev) AS rev FROM ({touched}) GROUP BY n) ON range = n"""
            for low in range(0, known, ROWS_PER_FILE)
        ]
        return self._folder("full", number, list(map(rows_of, parts)))

    def whole_as(self, form: str, number: int) -> Path:
        """The same as `parquet`, `orc` with Hive's dictionaries, `hive` text or `csv`."""
        source = self.whole(number)
        if form == "parquet":
            return source
        folder = self.folder / form / source.name
        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for path in source.glob("*.parquet"):
                if form == "orc":
                    pyarrow.orc.write_table(
                        pyarrow.parquet.ParquetFile(path).read(),
                        folder / path.stem,
                        compression="snappy",
                        compression_block_size=1 << 18,
                        dictionary_key_size_threshold=0.8,
                    )
                else:
                    options = ", ".join(map(" ".join, TEXT_OPTIONS[form].items()))
                    duckdb.sql(f"""COPY (FROM read_parquet('{path}', hive_partitioning = false))
                        TO '{folder / path.stem}' (FORMAT csv, {options})""")
            (folder / "_SUCCESS").touch()
        return folder

    def facts(self, days: int) -> Path:
        """As many orders as users, at random times of the first `days` days."""
        path = self.folder / f"facts-{days}.parquet"
        if not path.exists():
            duckdb.sql(f"""COPY (SELECT o AS order_id, {KEY} AS id, (o % 9973)::INT AS amount,
                    TIMESTAMP '{FIRST_DAY}' + to_seconds((hash(-o) % {days * 86400})::BIGINT) paid
                FROM (SELECT range AS o, (hash(range) % {self._known(days)})::BIGINT AS n
                      FROM range({self.rows}))) TO '{path}'""")
        return path

    def _known(self, number: int) -> int:
        return self.rows + number * (self.rows // 2000)

    def _touched(self, number: int, count: int | None = None) -> str:
        if number == 0:
            return "SELECT 0 AS n, 0 AS rev"
        count = count or self.rows // 500
        known, changed = self._known(number - 1), count * 3 // 4
        stride = known // changed
        return f"""
            SELECT range * {stride} + (hash(range * 4099 - {number}) % {stride})::BIGINT AS n,
                   {number} AS rev FROM range({changed})
            UNION ALL SELECT range, {number} FROM range({known}, {known + count // 4})"""

    def _folder(self, kind: str, number: int, parts: list[str]) -> Path:
        folder = self.folder / kind / f"dt={day(number)}"
        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            with duckdb.connect() as db:
                db.execute("SET enable_progress_bar = false")
                for part, rows in enumerate(parts):
                    pyarrow.parquet.write_table(
                        pyarrow.table(db.sql(rows)),
                        folder / f"part-{part:05}.parquet",
                        compression="snappy",
                        row_group_size=1 << 17,
                    )
            (folder / "_SUCCESS").touch()
        return folder
