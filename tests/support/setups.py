"""The two typical warehouses: external tables in which every column is a string."""

from dataclasses import dataclass
from pathlib import Path

from support.program import day


@dataclass(frozen=True)
class Setup:
    columns: tuple
    start: str
    end: str
    layout: str
    source_format: str
    input_flags: str = ""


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
        flags = f"--dialect {engine.name} --name dws.zipper --layout {setup.layout} --types {types}"
        self.jobs = {
            kind: z(f"sql t job {flags} --source ods.src --{kind}")
            for kind in ("changes", "snapshot")
        }
        for database in ("ods", "dws"):
            engine(f"DROP SCHEMA IF EXISTS {database} CASCADE; CREATE SCHEMA {database}")
        columns = types.replace(":", " ")
        if engine.name == "duckdb":
            partition = ", dt string" * (setup.layout == "partitioned")
            engine(f"""CREATE TABLE ods.src ({columns}, dt string);
                CREATE TABLE dws.zipper
                    ({columns}, {setup.start} string, {setup.end} string{partition})""")
        else:
            engine(f"""CREATE EXTERNAL TABLE ods.src ({columns}) PARTITIONED BY (dt string)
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
        if self.engine.name == "duckdb":
            self.engine(f"""DELETE FROM ods.src WHERE dt = '{day(number)}';
                INSERT INTO ods.src SELECT *, '{day(number)}' FROM ({select});
                COPY (SELECT * EXCLUDE dt FROM ods.src WHERE dt = '{day(number)}')
                TO '{self.folder}/day.parquet'""")
            return "day.parquet"
        listed = ", ".join(f"({row})" for row in values)
        self.engine(
            f"INSERT OVERWRITE TABLE ods.src PARTITION (dt = '{day(number)}') VALUES {listed}"
        )
        return f"src/dt={day(number)} {self.setup.input_flags}"

    def run_job(self, number, kind):
        self.engine(self.jobs[kind], dt=day(number), prev_dt=day(number - 1))

    def query(self, where="true"):
        return self.engine(f"SELECT {self.shown} FROM dws.zipper WHERE {where}")

    def ours(self, flags="", table="t"):
        return sorted(line.replace(",,", ",NULL,") for line in self.z.history(flags, table))
