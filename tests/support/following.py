"""What the tests of `follow` share."""

import json
import random
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from support.databases import wait_until


@contextmanager
def following(z, command, *more):
    """Runs it with its messages in follow.log, and expects SIGTERM to end it well."""
    with open("follow.log", "w") as log:
        process = z.start(command, *more, stderr=log)
    try:
        yield process
        assert process.poll() is None, Path("follow.log").read_text()
        process.terminate()
        assert process.wait(10) == 0, Path("follow.log").read_text()
    finally:
        process.kill()
        process.wait()


def await_rows(z, rows, columns="id,v"):
    has_them = f"read t --select {columns}"
    wait_until(lambda: z.run(has_them).returncode == 0 and z.current(columns) == rows, "follow.log")


@contextmanager
def working(workload):
    """Runs its transactions all along."""
    is_done = threading.Event()

    def work():
        while not is_done.wait(0.3):
            workload.run_together([workload.session(8) for _ in range(2)])

    worker = threading.Thread(target=work)
    worker.start()
    try:
        yield
    finally:
        is_done.set()
        worker.join()


def kill_often(z, words, restart, restarts):
    """Kills `follow` 100 times, and now and then restarts its server under it."""
    chance = random.Random(1)
    for number in range(100):
        process = z.start(*words, stderr=subprocess.PIPE)
        time.sleep(chance.random() ** 2 * 0.7)
        if number % (100 // restarts) == 100 // restarts // 2:
            time.sleep(2)
            restart()
            time.sleep(2)
        assert process.poll() is None, process.stderr.read()
        process.kill()
        process.communicate()


def versions(z, table):
    """The history, in which the time of the first snapshot does not count."""
    rows = [json.loads(line) for line in z(f"read {table} --sort --format jsonl").splitlines()]
    first = min(row["start_time"] for row in rows)
    return [row | {"start_time": None} if row["start_time"] == first else row for row in rows]


def followed_users(z, database, more="", init="--grain instant"):
    """Creates a table in PostgreSQL, and gives the command that follows it up to the present."""
    database(
        f"CREATE TABLE users (id int PRIMARY KEY, v text {more});"
        "INSERT INTO users (id, v) VALUES (1, 'a'), (2, 'a');"
    )
    z(f"init t --like {database.uri} --source-table users {init}")
    return f"follow t {database.uri} --source-table users --until-idle"


def refused(z, command, *saying):
    """The command may note its progress, but must commit nothing."""
    before = z("log t")
    ran = z.run(command)
    assert ran.returncode == 3 and all(word in ran.stderr for word in saying), ran.stderr
    assert z("log t") == before


def slots(database):
    return database.value("SELECT count(*) FROM pg_replication_slots")
