"""Typical warehouses: external tables in which every column is a string."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from support.engines import EngineError
from support.program import day


@dataclass(frozen=True)
class Setup:
    columns: tuple
    start: str
    end: str
    layout: str
    source_format: str
    input_flags: str = ""
    partition: str = "dt"
    compact: bool = False

    @property
    def flags(self):
        spelling = " --compact-dates" * self.compact
        return f"--layout {self.layout} --partition-name {self.partition}{spelling}"

    def day(self, number):
        return self.spell(day(number))

    def spell(self, text):
        return text.replace("-", "") if self.compact else text


SETUPS = {
    "A": Setup(
        ("user_num", "mobile", "reg_date"), "t_start_date", "t_end_date", "flat", "STORED AS orc"
    ),
    "B": Setup(
        ("id", "name", "phone_num", "create_time", "operate_time"),
        "start_time",
        "end_time",
        "partitioned",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS textfile",
        "--input-format hive --delimiter , --columns id,name,phone_num,create_time,operate_time",
    ),
    "C": Setup(("id", "name"), "t_start", "t_end", "partitioned", "STORED AS orc", "", "ds", True),
}


class Warehouse:
    """A source table and a zipper table in an engine, and an empty zipchain table `t`."""

    def __init__(self, z, engine, setup):
        self.z, self.engine, self.setup = z, engine, setup
        self.folder = Path.cwd()
        self.table_flags = (
            f"--key {setup.columns[0]} --start-column {setup.start} --end-column {setup.end}"
        )
        self.shown = ", ".join([*setup.columns, setup.start, setup.end])
        z(f"init t {self.table_flags}")
        types = ",".join(f"{name}:string" for name in setup.columns)
        flags = f"{engine.flags} --name dws.zipper {setup.flags} --types {types}"
        self.jobs = {
            kind: z(f"sql t job {flags} --source ods.src --{kind}")
            for kind in ("changes", "snapshot")
        }
        for database in ("ods", "dws"):
            engine(f"DROP SCHEMA IF EXISTS {database} CASCADE; CREATE SCHEMA {database}")
        columns = types.replace(":", " ")
        if engine.name == "duckdb":
            partition = f", {setup.partition} string" * (setup.layout == "partitioned")
            engine(f"""CREATE TABLE ods.src ({columns}, {setup.partition} string);
                CREATE TABLE dws.zipper
                    ({columns}, {setup.start} string, {setup.end} string{partition})""")
        else:
            engine(f"""CREATE EXTERNAL TABLE ods.src ({columns})
                PARTITIONED BY ({setup.partition} string)
                {setup.source_format} LOCATION '{self.folder}/src'""")
            engine(z(f"sql t ddl {flags} --location zipper"))

    def extract(self, number, rows):
        """Has the engine write a day's source; a row is (key, value). Gives zipchain's input."""
        filler = ", '2017-01-01'" * (len(self.setup.columns) - 2)
        values = [
            f"{key!r}, {value!r}{filler}".replace("None", "CAST(NULL AS string)")
            for key, value in rows
        ]
        select = " UNION ALL ".join(f"SELECT {row}" for row in values)
        name, today = self.setup.partition, self.setup.day(number)
        if self.engine.name == "duckdb":
            self.engine(f"""DELETE FROM ods.src WHERE {name} = '{today}';
                INSERT INTO ods.src SELECT *, '{today}' FROM ({select});
                COPY (SELECT * EXCLUDE {name} FROM ods.src WHERE {name} = '{today}')
                TO '{self.folder}/day.parquet'""")
            return "day.parquet"
        # Hive 2 garbles Chinese in VALUES.
        rows = f"SELECT inline(array({', '.join(f'struct({row})' for row in values)}))"
        self.engine(f"INSERT OVERWRITE TABLE ods.src PARTITION ({name} = '{today}') {rows}")
        return f"src/{name}={today} {self.setup.input_flags}"

    def run_job(self, number, kind):
        self.engine(self.jobs[kind], dt=self.setup.day(number), prev_dt=self.setup.day(number - 1))

    def rerun_job(self, number, kind):
        """An old Spark stops where later days have partitions, and goes on once they are gone."""
        if self.engine.name == "spark" and self.engine.reader and self.setup.layout != "flat":
            before = self.query()
            with pytest.raises(EngineError):
                self.run_job(number, kind)
            assert self.query() == before
            for later in range(number, 9):
                partition = f"{self.setup.partition} = '{self.setup.day(later)}'"
                self.engine(f"ALTER TABLE dws.zipper DROP IF EXISTS PARTITION ({partition})")
        self.run_job(number, kind)

    def query(self, where="true"):
        return self.engine(f"SELECT {self.shown} FROM dws.zipper WHERE {where}")

    def ours(self, flags="", table="t"):
        lines = self.z.history(flags, table)
        return sorted(self.setup.spell(line.replace(",,", ",NULL,")) for line in lines)
