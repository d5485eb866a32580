"""A table of every common type, and seeded transactions that contend for its rows."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.program import write

TEXTS = [
    "",
    "plain",
    "two\nlines",
    "a\tb\r",
    'say "hi"',
    "C:\\temp\\N",
    "张三 😀",
    "it's",
    " padded ",
    "1200",
]
INTS = ["0", "-1", "127", "-128"]
DECIMALS = ["0", "1200", "99.99", "-0.05", "-26590.20", "9999999999.99"]
DATES = ["'1000-01-01'", "'1960-01-01'", "'2022-01-02'", "'9999-12-31'"]
TIMES = [
    "'1975-03-04 05:06:07.000008'",
    "'1960-01-01 00:00:00.5'",
    "'2022-01-02 03:04:05'",
    "'9999-12-31 23:59:59'",
]
INSTANTS = ["'1988-07-01 12:00:00.678'", "'2022-01-02 00:00:00'"]
JSONS = [
    """'{"k": 1, "n": {"a": [1.5, "é\\\\n", null]}}'""",
    "'[]'",
    """'["a"]'""",
    "'5'",
    """'"text"'""",
]
BYTES = ["", "00ff10", "5c4e", "0a0d095c00", "61626364"]


def quoted(text, backslash):
    return "'" + text.replace("\\", backslash).replace("'", "''") + "'"


MYSQL = {
    "tiny": ("tinyint", INTS),
    "flag": ("tinyint(1)", ["0", "1"]),
    "count": ("int unsigned", ["0", "4294967295"]),
    "huge": ("bigint unsigned", ["1", "9223372036854775808", "18446744073709551615"]),
    "money": ("decimal(12,2)", DECIMALS),
    "fine": ("decimal(30,10)", ["0", "0.0000000001", "-12345678901234567890.5"]),
    "ratio": ("float", ["0", "1.1", "-2.5e10"]),
    "score": ("double", ["0", "0.1", "1e-7", "0.30000000000000004", "1e22"]),
    "born": ("date", DATES),
    "seen": ("datetime", TIMES[2:]),
    "exact": ("datetime(6)", TIMES),
    "paid": ("timestamp(3) NULL", INSTANTS),
    "span": ("time", ["'08:00:00'", "'838:59:59'", "'00:00:00'"]),
    "lap": ("time(3)", ["'00:00:01.5'", "'23:59:59'"]),
    "built": ("year", ["1901", "2022"]),
    "one_bit": ("bit(1)", ["0", "1"]),
    "bits": ("bit(12)", ["0", "49", "2652"]),
    "size": ("enum('s','it''s','2')", ["'s'", "'it''s'", "'2'"]),
    "tags": ("set('x','y','z')", ["''", "'x'", "'x,z'"]),
    "doc": ("json", JSONS),
    "code": ("char(5)", ["''", "'007'", "'a b'"]),
    "name": ("varchar(20)", [quoted(text, "\\\\") for text in TEXTS]),
    "token": ("varbinary(8)", [f"x'{one}'" for one in BYTES]),
    "digest": ("binary(6)", [f"x'{one}'" for one in BYTES]),
    "scan": ("blob", [f"x'{one}'" for one in BYTES]),
    "body": ("mediumtext", ["repeat('x', 9000)", "repeat('长', 7000)"]),
}
POSTGRES = {
    "tiny": ("smallint", INTS),
    "flag": ("boolean", ["true", "false"]),
    "huge": ("bigint", ["1", "-9223372036854775807"]),
    "money": ("numeric(12,2)", DECIMALS),
    "loose": ("numeric", ["0", "1.50", "-123456789012345678901234567890.000000001"]),
    "price": ("money", ["3.5", "-1234.56"]),
    "ratio": ("real", ["0", "1.1", "-2.5e10", "'NaN'"]),
    "score": ("double precision", ["0.1", "0.30000000000000004", "'-Infinity'"]),
    "born": ("date", [*DATES, "'infinity'", "'-infinity'"]),
    "seen": ("timestamp(0)", TIMES[2:]),
    "exact": ("timestamp", [*TIMES, "'infinity'", "'-infinity'"]),
    "paid": ("timestamptz", [*INSTANTS, "'infinity'"]),
    "clock": ("time", ["'08:30:00'", "'00:00:01.5'"]),
    "span": ("interval", ["'0'", "'1 day 2 hours'", "'3 days'", "'-90 minutes'"]),
    "bits": ("bit(12)", ["B'000000000000'", "B'101001011100'"]),
    "doc": ("jsonb", [one.replace("\\\\", "\\") for one in JSONS]),
    "token": ("uuid", ["'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"]),
    "code": ("char(5)", ["''", "'007'"]),
    "name": ("text", [quoted(text, "\\") for text in TEXTS]),
    "tags": (
        "text[]",
        ["'{}'", "ARRAY['a', 'b c', NULL, 'NULL', '\"\\', '']", "ARRAY[repeat('x', 9000)]"],
    ),
    "counts": ("int[]", ["'{1,NULL}'", "array_fill(7, ARRAY[900])"]),
    "prices": ("numeric(6,2)[]", ["'{1.50,-2.25}'"]),
    "days": ("date[]", ["'{2022-01-02}'"]),
    "scan": ("bytea", [*(f"'\\x{one}'" for one in BYTES), "repeat('x', 9000)::bytea"]),
    "body": ("text", ["repeat('x', 9000)", "repeat('长', 7000)"]),
}
LARGE = ["tags", "counts", "scan", "body"]
KEYS = 40
ZONES = {True: "--time-zone +08:00", False: "--time-zone Asia/Shanghai"}  # by is_mysql


class Workload:
    def __init__(self, database, columns, random, images=("FULL",)):
        self.database, self.columns, self.random, self.images = (
            database,
            dict(columns),
            random,
            images,
        )
        self.is_mysql = columns is MYSQL

    def source_types(self):
        return ",".join(["id:int", *(f"{name}:{kind}" for name, (kind, _) in self.columns.items())])

    def create(self):
        columns = ", ".join(f"{name} {kind}" for name, (kind, _) in self.columns.items())
        self.database(f"CREATE TABLE users (id int PRIMARY KEY, {columns});")
        if not self.is_mysql:
            self.database(
                "".join(f"ALTER TABLE users ALTER {name} SET STORAGE EXTERNAL;" for name in LARGE)
            )
            self.database("CREATE PUBLICATION everything FOR ALL TABLES;")
        self.database("".join(self.insert(key) for key in range(1, KEYS)))

    def add_column(self):
        self.database("ALTER TABLE users ADD COLUMN extra varchar(9);")
        self.columns["extra"] = ("varchar(9)", ["'new'"])

    def stamp_changes(self, name):
        """Adds a column in which the server notes when each row was last written."""
        self.database(
            f"ALTER TABLE users ADD {name} timestamp(6) NOT NULL DEFAULT now(6) ON UPDATE now(6);"
            if self.is_mysql
            else f"""ALTER TABLE users ADD {name} timestamptz DEFAULT now();
                CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN NEW.{name} = now(); RETURN NEW; END';
                CREATE TRIGGER stamp BEFORE UPDATE ON users
                  FOR EACH ROW EXECUTE FUNCTION stamp();"""
        )

    def value(self, name):
        return "NULL" if self.random.random() < 0.15 else self.random.choice(self.columns[name][1])

    def insert(self, key):
        names, values = ", ".join(self.columns), ", ".join(map(self.value, self.columns))
        return f"INSERT INTO users (id, {names}) VALUES ({key}, {values});\n"

    def statement(self, image):
        key, other, draw = (
            self.random.randint(1, KEYS),
            self.random.randint(1, KEYS),
            self.random.random(),
        )
        names = self.random.sample(sorted(self.columns), 3)
        if draw < 0.1:
            return f"DELETE FROM users WHERE id = {key};\n"
        if draw < 0.3:
            return self.insert(key)
        # A row that moves to another key must be sent whole.
        moves = draw < 0.5 and image == "FULL"
        changes = [
            f"{name} = {self.value(name)}"
            for name in sorted({*names, *LARGE * (moves and not self.is_mysql)})
        ]
        where = f"id = {key}" if draw < 0.9 else f"id BETWEEN {key} AND {key + 3}"
        return f"UPDATE users SET {', '.join(changes + [f'id = {other}'] * moves)} WHERE {where};\n"

    def session(self, transactions=60):
        script = ""
        for _ in range(transactions):
            image = self.random.choice(self.images)
            script += f"SET binlog_row_image = {image};\n" * self.is_mysql + "BEGIN;\n"
            script += "".join(self.statement(image) for _ in range(self.random.randint(1, 3)))
            script += "ROLLBACK;\n" if self.random.random() < 0.1 else "COMMIT;\n"
        return script

    def run_together(self, scripts):
        """Duplicate keys and deadlocks are part of it."""
        client = [*self.database.client, *["--force"] * self.is_mysql]
        with ThreadPoolExecutor(len(scripts)) as pool:
            list(
                pool.map(
                    lambda script: subprocess.run(
                        client, input=script.encode(), capture_output=True
                    ),
                    scripts,
                )
            )

    def run(self):
        self.run_together([self.session() for _ in range(4)])

    def update_one_column(self, key):
        """With a partial image. A random one may be completed by a whole row of the same day."""
        image = f"SET binlog_row_image = {self.images[-1]};" * self.is_mysql
        self.database(f"{image} UPDATE users SET name = 'partial' WHERE id = {key};")

    def wait_for_a_lock(self, key):
        """The second update begins two seconds before the first, and is applied after it."""
        self.database(self.insert(key))
        sleep = "SELECT sleep({});" if self.is_mysql else "SELECT pg_sleep({});"
        update = f"UPDATE users SET name = '{{}}' WHERE id = {key};"
        holder = (
            f"BEGIN; SELECT id FROM users WHERE id = {key} FOR UPDATE;"
            f" {sleep.format(3)} {update.format('paid')} COMMIT;"
        )
        self.run_together([holder, sleep.format(1) + update.format("shipped")])


def dump(workload, path, with_header):
    """Gives the flags that read it. Each database has two ways."""
    database, names = workload.database, ",".join(["id", *workload.columns])
    if not workload.is_mysql:
        write(path, database(f"COPY users TO STDOUT {'CSV HEADER' * with_header};"))
    elif with_header:
        write(path, database("SELECT * FROM users", "-B"))
    else:
        database(f"SELECT * FROM users INTO OUTFILE '{Path(path).absolute()}'")
    flags = (
        f"{path} --input-format"
        f" {'mysql' if workload.is_mysql else 'postgres'} {ZONES[workload.is_mysql]}"
    )
    return flags + f" --columns {names}" * (not with_header)
