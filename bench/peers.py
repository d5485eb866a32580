"""The same history kept by DuckDB and by Spark. Their start-up is not timed."""

from pathlib import Path
from typing import Any

import duckdb
from workload import TEXT_OPTIONS, day

OPEN = "DATE '9999-12-31'"


def scan(path: Path, numbered: bool = False) -> str:
    """`numbered` adds each row's place in its file as a column."""
    files = path / "*.parquet" if path.is_dir() else path
    return f"read_parquet('{files}', hive_partitioning = false, file_row_number = {numbered})"


def opened(rows: str, number: int) -> str:
    return f"SELECT *, DATE '{day(number)}' AS start_date, {OPEN} AS end_date FROM {rows}"


class DuckDb:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.db = duckdb.connect(folder / "table.duckdb")
        self.run(
            "SET enable_progress_bar = false; SET preserve_insertion_order = false;"
            " SET memory_limit = '10GB'"
        )

    def run(self, script: str) -> list[Any]:
        return self.db.execute(script).fetchall()

    def text(self, folder: Path, form: str, typed_like: Path) -> str:
        """DuckDB is told the dialect and the types."""
        types = {name: kind for name, kind, *_ in self.run(f"DESCRIBE FROM {scan(typed_like)}")}
        options = ", ".join(f"{name} = {value}" for name, value in TEXT_OPTIONS[form].items())
        return f"""read_csv('{folder}/part-*', columns = {types}, auto_detect = false,
            hive_partitioning = false, {options})"""

    def digest(self, rows: str) -> list[Any]:
        """Of every value, in any order of the rows."""
        return self.run(f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {rows}")


class DuckDbTable(DuckDb):
    """UPDATE and INSERT in DuckDB's own file, as a dbt snapshot does at best."""

    def first_load(self, source: Path) -> None:
        self.run(f"CREATE TABLE t AS {opened(scan(source), 0)}; CHECKPOINT")

    def changes(self, source: Path, number: int) -> None:
        self._apply(f"FROM {scan(source)}", number)

    def partial_rows(self, source: Path, number: int, names: list[str]) -> None:
        whole = ", ".join(f"coalesce(n.{name}, o.{name}) AS {name}" for name in names)
        self._apply(
            f"SELECT {whole} FROM {scan(source)} n LEFT JOIN t o ON n.id"
            f" = o.id AND o.end_date = {OPEN}",
            number,
        )

    def _apply(self, changed: str, number: int) -> None:
        self.run(f"""BEGIN; CREATE OR REPLACE TEMP TABLE changed AS {changed};
            UPDATE t SET end_date = DATE '{day(number - 1)}' FROM changed
            WHERE t.id = changed.id AND end_date = {OPEN};
            INSERT INTO t {opened("changed", number)}; COMMIT; CHECKPOINT""")


class DuckDbFiles(DuckDb):
    """The classic job on Parquet files: the open partition is written anew each day."""

    def first_load(self, source: Path) -> None:
        self.run(f"COPY ({opened(scan(source), 0)}) TO '{self.folder}/open.parquet'")

    def changes(self, source: Path, number: int) -> None:
        old = f"'{self.folder}/open.parquet'"
        self.run(f"""CREATE OR REPLACE TEMP TABLE changed AS FROM {scan(source)};
            COPY (SELECT * REPLACE (DATE '{day(number - 1)}' AS end_date)
                  FROM {old} SEMI JOIN changed USING (id))
            TO '{self.folder}/closed-{number}.parquet';
            COPY (FROM {old} ANTI JOIN changed USING (id) UNION ALL {opened("changed", number)})
            TO '{self.folder}/next' (FORMAT parquet)""")
        (self.folder / "next").replace(self.folder / "open.parquet")


class SparkIceberg:
    """Merge-on-read, with a MERGE that closes and then an INSERT; one MERGE for both is slower."""

    name = "default_iceberg.bench.t"

    def __init__(self, session: Any, source: Path) -> None:
        self.session = session
        session.sql(f"""CREATE TABLE {self.name} USING iceberg
            TBLPROPERTIES ('write.merge.mode' = 'merge-on-read')
            AS {opened(f"parquet.`{source}`", 0)}""")

    def changes(self, source: Path, number: int) -> None:
        self.session.read.parquet(str(source)).createOrReplaceTempView("n")
        self.session.sql(f"""MERGE INTO {self.name} t USING (SELECT id FROM n) n
            ON t.id = n.id AND t.end_date = {OPEN}
            WHEN MATCHED THEN UPDATE SET end_date = DATE '{day(number - 1)}'""")
        self.session.sql(f"INSERT INTO {self.name} {opened('n', number)}")


def spark_job(
    session: Any, old: Path, source: Path, number: int, snapshot: bool, out: Path
) -> None:
    """The classic job: a FULL JOIN, and the open partition written anew as snappy ORC."""
    new = session.read.parquet(str(source))
    new.createOrReplaceTempView("n")
    session.read.orc(str(old / "dt=9999-12-31")).createOrReplaceTempView("o")
    same = " AND ".join(f"o.{name} <=> n.{name}" for name in new.columns)
    stays = same if snapshot else "n.id IS NULL"
    merged = ", ".join(f"if(n.id IS NULL, o.{name}, n.{name}) AS {name}" for name in new.columns)
    today, eve = f"'{day(number)}'", f"'{day(number - 1)}'"
    session.sql(f"""
        SELECT {merged}, if({stays}, o.start_date, {today}) AS start_date,
               '9999-12-31' AS end_date, '9999-12-31' AS dt
        FROM o FULL JOIN n ON o.id = n.id {"WHERE n.id IS NOT NULL" * snapshot}
        UNION ALL
        SELECT o.* EXCEPT (end_date), {eve}, {eve}
        FROM o LEFT JOIN n ON o.id = n.id WHERE NOT ({stays})
    """).write.option("compression", "snappy").partitionBy("dt").orc(str(out))
