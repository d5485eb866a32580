"""A warehouse of many tables, night after night."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.program import day, files_in, write

NAMES = [f"t{number:02}" for number in range(40)]
DEFAULTS = """
[defaults.init]
key = ["id"]

[defaults.apply]
inputs = ["ods/{table}/dt={date:%Y%m%d}"]
snapshot = true
require-success = true
max-change = 50

[defaults.publish]
dir = "dw/{table}"
format = "iceberg"
"""


def warehouse(names, more=""):
    tables = "".join(f'[tables.{name}]\npath = "tables/{name}"\n' for name in names)
    write("site/w.toml", DEFAULTS + tables + more)


def deliver(name, number, value=None, count=10):
    folder = f"site/ods/{name}/dt={day(number).replace('-', '')}"
    rows = "".join(f"{key},{value or number if key == 0 else 'same'}\n" for key in range(count))
    write(f"{folder}/0.csv", "id,v\n" + rows)
    return write(f"{folder}/_SUCCESS", "")


def night(z, number, flags=""):
    """The exit code, the tables that changed, and why any failed."""
    ran = z.run(f"run site/w.toml --date {day(number)} --json {flags}")
    tables = json.loads(ran.stdout)["tables"]
    changed = [t["name"] for t in tables if any(load["committed"] for load in t["loads"])]
    return ran.returncode, changed, {t["name"]: t["reason"] for t in tables if t["exit_code"]}


def behind(z, number):
    ran = z.run(f"status site/w.toml --expect {day(number)} --json")
    names = [table["name"] for table in json.loads(ran.stdout)["tables"] if table["behind"]]
    assert ran.returncode == int(bool(names))
    return names


def test_forty_tables_over_three_nights(z):
    warehouse(NAMES)
    marks = {(name, number): deliver(name, number) for name in NAMES for number in (1, 2, 3)}
    assert night(z, 1, "--dry-run") == (0, [], {}) and not Path("site/tables").exists()
    assert behind(z, 1) == NAMES
    assert night(z, 1, "--jobs 2") == (0, NAMES, {})

    marks["t07", 2].unlink()
    deliver("t21", 2, count=3)
    others = [name for name in NAMES if name not in ("t07", "t21")]
    assert night(z, 2) == (3, others, {"t07": "missing_input", "t21": "refused"})
    assert behind(z, 2) == ["t07", "t21"]
    deliver("t21", 2)
    assert night(z, 2) == (5, ["t21"], {"t07": "missing_input"})

    assert night(z, 3) == (0, NAMES, {})
    assert (behind(z, 2), behind(z, 3)) == (["t07"], [])
    assert "missing 2022-01-02" in z("status site/tables")
    deliver("t07", 2)
    deliver("t30", 2, "mended")
    assert night(z, 2) == (3, ["t07"], {"t30": "refused"})
    assert night(z, 2, "--replace --only t30") == (0, ["t30"], {})
    assert z.history("--as-of 2022-01-02", "site/tables/t30")[0].startswith("0,mended")

    assert z.history(table="site/tables/t07") == z.history(table="site/tables/t00")
    assert z.json("publish site/tables/t30 site/dw/t30")["written"] == []
    shutil.rmtree("site/ods/t00")
    before = files_in("site")
    lines = z(f"run site/w.toml --date {day(3)}").splitlines()
    assert [re.sub(r" +[\d.]+ s ", "", line) for line in lines] == [
        f"{name}  done nothing to do" for name in NAMES
    ]
    assert files_in("site") == before and behind(z, 2) == []


def test_a_second_run_reads_no_input_that_is_as_it_was(z):
    warehouse(["a"])
    deliver("a", 1)
    assert z.json(f"run site/w.toml --date {day(1)}")["tables"][0]["loads"][0]["rows"] == 10
    assert z.json(f"run site/w.toml --date {day(1)}")["tables"][0]["loads"][0]["rows"] == 0


def test_upkeep_is_done_when_it_is_due_unless_it_is_turned_off(z):
    warehouse(["a", "b"], 'compact = false\nvacuum = false\n[defaults.vacuum]\nkeep = "0d"\n')
    done = []
    for number in (1, 30, 31, 32):
        for name in "ab":
            deliver(name, number)
        done.append(
            [t["upkeep"] for t in z.json(f"run site/w.toml --date {day(number)}")["tables"]]
        )
    assert done == [[[], []], [[], []], [["compact", "vacuum"], []], [[], []]]
    assert [table["due"] for table in z.json("status site/tables")["tables"]] == [[], ["compact"]]


def test_a_tables_own_flags_overrule_the_defaults(z):
    own = """init = { types = { v = "int" }, comment = { v = "A count" } }
        apply = [{ changes = true, require_success = false, batch = "{date:%H}", inputs = "a.csv" }]
        publish = [{ dir = "one" }, { dir = "two", format = "orc" }]"""
    warehouse(["a"], own)
    write("site/a.csv", "id,v\n1,01\n")
    z(f"run site/w.toml --date {day(1)}")
    assert z.history(table="site/tables/a") == ["1,1,2022-01-01,9999-12-31"]
    assert z.json("log site/tables/a")[-1]["detail"] == "changes, batch 00"
    assert Path("site/one/metadata").exists() and Path("site/two/dt=9999-12-31").exists()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("apply = { max-chang = 1 }", "did you mean max-change"),
        ("aply = {}", "'aply'"),
        ('apply = { date = "2022-01-01" }', "--date"),
        ('apply = { inputs = ["{day}"] }', "{day}"),
        ('apply = { min-rows = "many" }', "min-rows takes a whole number"),
        ("apply = 7", "must be a table"),
        ('[tables.c]\npath = "tables/a"', "the path of 'a'"),
        ("[tables.c]", "needs its path"),
        ("oops", "line 18"),
    ],
)
def test_a_slip_in_the_file_stops_the_night_before_it_begins(z, more, cause):
    warehouse(["a", "b"], more)
    deliver("a", 1)
    z.fails(2, f"run site/w.toml --date {day(1)}", saying=[cause])
    assert not Path("site/tables").exists()


def test_a_table_that_lacks_one_of_its_shards_is_behind(z):
    loads = ", ".join(f'{{ inputs = "{name}.csv", part = "{name}" }}' for name in "xy")
    warehouse(["a"], f'init.part-by = "shard"\napply = [{loads}]')
    write("site/x.csv", "id,shard\n1,x\n")
    assert (night(z, 1)[0], behind(z, 1)) == (5, ["a"])
    write("site/y.csv", "id,shard\n2,y\n")
    assert (night(z, 1)[0], behind(z, 1)) == (0, [])


def test_lines_are_aligned_by_their_width_on_a_terminal(z):
    for name in ("用户表", "orders"):
        z(f"init all/{name} --key id")
    assert [line.split("-")[0] for line in z("status all").splitlines()[1:]] == [
        "orders  ",
        "用户表  ",
    ]
