"""Writes the tables that pin the present format: `python -m support.fixtures FOLDER`."""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from support.catalogs import SERVERS
from support.databases import postgres_in_time
from support.program import ROOT, Program, day, write


def upgraded(z):
    shutil.copytree(ROOT / "tests/fixtures/format-1/compacted", "upgraded")
    z("drop-load upgraded --date 2022-01-03")
    z.load(100, "id\n98\n", "--changes --evolve", "upgraded")


def amended(z):
    z("init amended --key id --no-compare note")
    for number in range(52):
        rows = f"id,v,note\n{number % 5},{number},n\n"
        z.load(1 + number // 40, rows, "--changes --amend", "amended")
    z.load(1, "id,v,note\n7,7,m\n", "--changes --replace", "amended")
    z("vacuum amended --keep 0d")
    z("publish amended published/amended-orc --columns id,v")
    z("publish amended published/amended-flat --layout flat --format parquet")


def partial(z):
    z("init partial --key id")
    z.load(1, "id,v,note\n" + "".join(f"{n},{n},n\n" for n in range(1, 9)), "--snapshot", "partial")
    z.load(3, "id,v\n1,three\n", "--changes --partial absent", "partial")
    z("publish partial iceberg/partial --format iceberg --location /warehouse/out --keep 0d")
    z.load(2, "id,v,note\n1,,two\n", "--changes --partial nulls", "partial")
    z("publish partial iceberg/partial")


def parted(z):
    z("init parted --key id --part-by shard --overwrite seen --comment v=Tier")
    rows = "id,shard,v,seen\n1,a,x,mon\n2,a,x,mon\n3,b,x,mon\n4,,x,mon\n"
    z.load(1, rows, "--snapshot --parts-present", "parted")
    flags = "--location /warehouse/out --keep 0d --with is_current,version,end_reason"
    z(f"publish parted iceberg/parted --format iceberg {flags}")
    z.load(3, "id,shard,v,seen\n1,a,x,wed\n", "--snapshot --part a", "parted")
    z.load(2, "id,shard,v,seen\n1,b,y,tue\n", "--changes --batch 0900", "parted")
    z.load(3, "id,shard,v,seen\n2,b,x,wed\n3,b,x,wed\n", "--snapshot --part b", "parted")
    z("publish parted iceberg/parted")
    z("publish parted published/parted-noted --with version --compact-dates --partition-name ds")


def timed(z):
    """A late snapshot takes back the backdating of key 1, and a late batch moves an event."""
    z("init timed --key id:nocase:nullable --drop at --grain instant --time-zone Asia/Shanghai")
    snapshot = "--snapshot --time-column at"
    z.load(1, "id,v,at\nann,a,\n,a,2021-12-30 08:00:00\n", snapshot, "timed")
    z.load(5, "id,v,at\nAnn,b,2022-01-02 08:00:00\n,b,2022-01-04 08:00:00\n", snapshot, "timed")
    z.load(3, "id,v\nann,a\n,a\n", "--snapshot --taken-at '2022-01-03 02:00:00'", "timed")
    for batch, second, position, value in (("a", 5, 200, "later"), ("b", 9, 100, "earlier")):
        event = {"table": "u", "type": "insert", "ts": 1641434400 + second}
        event |= {"position": f"log.1:{position}", "data": {"id": "ann", "v": value}}
        z.load(6, json.dumps(event), f"--changes --batch {batch} --input-format maxwell", "timed")


def forgotten(z):
    """Loaded by `run`. The key 1 is erased for ever, and 4 until the third day."""
    night = 'apply = { inputs = "in.csv", snapshot = true }'
    write("w.toml", f'[tables.t]\npath = "forgotten"\ninit.key = "id"\n{night}')
    for number in (1, 2, 3):
        write(
            "in.csv", "id,v,n,mail\n" + "".join(f"{n},{number // n},{n},m\n" for n in range(1, 7))
        )
        z(f"run w.toml --date {day(number)}")
    z("publish forgotten iceberg/forgotten --format iceberg --location /warehouse/out --keep 0d")
    z("publish forgotten published/forgotten-text --format hive")
    for command in (
        "erase {} --key-value 1 --forever",
        "erase {} --key-value 4",
        "expire {} --before 2022-01-02",
        "alter {} --remove mail --type n:int",
        "publish {0} iceberg/{0}",
        "publish {0} published/{0}-text",
        "vacuum {} --keep 0d",
    ):
        z(command.format("forgotten"))
    os.remove("w.toml")
    os.remove("in.csv")


def nightly(z):
    """It has stamps that outlived a compaction, receipts, and a night corrected by hand."""
    night = 'apply = { inputs = "{date}.csv", changes = true }'
    write(
        "w.toml", f'[tables.t]\npath = "nightly"\ninit = {{ key = "id", style = "dbt" }}\n{night}'
    )
    for number in range(1, 7):
        path = write(f"{day(number)}.csv", f"id,v,n\n{number % 3 + 1},{number},1\n")
        os.utime(path, (0, 0))
        z(f"run w.toml --date {day(number)}")
        path.unlink()
    z.load(2, "id,v,n\n3,right,1\n", "--changes --replace", "nightly")
    z("compact nightly")
    z("vacuum nightly --keep 0d")
    z("publish nightly published/nightly-orc")
    z("read nightly --sort --with loaded_at -o nightly-loaded-at.csv")
    os.remove("w.toml")


def cursor(z):
    """Read by a cursor, and published through a metastore that switches locations."""
    with TemporaryDirectory() as folder, postgres_in_time(Path(folder)) as database:
        database("CREATE TABLE users (id int PRIMARY KEY, v text, n int);")
        source = f"{database.uri} --source-table users"
        z(f"init cursor --like {source}")
        with SERVERS["metastore23"](Path(folder)) as uri:
            for number in (1, 2):
                database.go_to(day(number))
                rows = f"SELECT generate_series({number}, 4), 'v{number}', {number}"
                database(f"DELETE FROM users; INSERT INTO users {rows};")
                z(f"apply cursor {source} --date {day(number)} --changes --cursor n --find-deleted")
                z(f"publish cursor switched --catalog {uri} --name dws.users --columns id,v")
    shutil.rmtree("cursor/receipts")  # which names the folder's absolute path


def followed(z):
    with TemporaryDirectory() as folder, postgres_in_time(Path(folder)) as database:
        database(
            "CREATE TABLE users (id int PRIMARY KEY, v text);"
            "INSERT INTO users VALUES (1, 'a'), (2, 'a');"
        )
        source = f"{database.uri} --source-table users"
        z(f"init followed --like {source}")
        for number in (1, 2):
            database.go_to(day(number))
            database(f"UPDATE users SET v = 'v{number}' WHERE id = 1;")
            z(f"follow followed {source} --until-idle")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    program = Program()
    for make in (upgraded, amended, partial, parted, forgotten, timed, nightly, cursor, followed):
        make(program)
        program(f"read {make.__name__} --sort -o {make.__name__}.csv")
