"""A warehouse file of one table, w.toml, and the calls of its operator."""

import json

from support.program import day, write

TABLE = """[tables.u]
path = "t"
init = { key = ["id"], drop = ["op"] }
"""
DAILY = 'apply = { inputs = ["{date}.csv"], changes = true }\n'
SNAPSHOTS = DAILY.replace("changes", "snapshot")
LAKE = 'publish = { dir = "lake", format = "iceberg" }\n'


def deliver(number, rows):
    return write(f"{day(number)}.csv", f"id,v,op\n{rows}\n")


def run(z, number, flags=""):
    ran = z.run(f"run w.toml --date {day(number)} --json {flags}")
    [table] = json.loads(ran.stdout)["tables"]
    assert ran.returncode == table["exit_code"]
    return table


def loaded(z, number, flags=""):
    table = run(z, number, flags)
    assert table["exit_code"] == 0, table["error"]
    return [int(load["date"][-2:]) for load in table["loads"] if load["committed"]]


def status(z, number):
    ran = z.run(f"status w.toml --expect {day(number)} --json")
    [table] = json.loads(ran.stdout)["tables"]
    assert ran.returncode == table["behind"] and table["input_error"] == table["error"] == ""
    return table
