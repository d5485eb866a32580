"""Each way out that a refusal of `run` names works from there, and lasts."""

import json
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from support.program import day, keys, write

NEW = keys(200, "new")
MEND = "a whole extract"


def deliver(content):
    return lambda z: write(f"in/{day(2)}/0.csv", content)


def after(*steps):
    """A step is a command, or a function of the program."""
    return lambda z: [z(step) if isinstance(step, str) else step(z) for step in steps]


def by_hand(rows, flags):
    return lambda z: z.load(2, rows, flags)


@dataclass
class Refusal:
    """A way is flags of `run`, a command, or MEND. After it, the key 0 has the value `new`."""

    saying: str
    mishap: Callable
    ways: list
    apply: str = "snapshot = true"
    init: str = ""


def feed(*events):
    head = {"database": "d", "table": "t", "ts": 1641124800}
    return deliver("".join(json.dumps(head | event) + "\n" for event in events))


INSERT = {"type": "insert", "data": {"id": 0, "v": "new"}}
CHANGES = "changes = true"
REFUSALS = [
    Refusal("would delete", deliver(keys(1, "new")), ["--set max-delete=100", "--set changes"]),
    Refusal("has no rows", deliver("id,v\n"), [MEND, "--set max-delete=100"]),
    Refusal("--max-change 5", deliver(NEW), ["--set max-change=100"], CHANGES + ", max-change = 5"),
    Refusal("--min-rows", deliver(keys(3)), [MEND], CHANGES + ", min-rows = 9"),
    Refusal("--expect-rows", deliver(keys(3)), [MEND], CHANGES + ", expect-rows = 200"),
    Refusal("--not-null", deliver(NEW + "x,\n"), [MEND], CHANGES + ', not-null = "v"'),
    Refusal(
        "which the table lacks",
        deliver(NEW.replace("\n", ",more\n")),
        ["--set evolve", "alter t --drop more"],
    ),
    Refusal("lacks", deliver("id,w\n0,new\n"), ["rename t v w", "--set evolve"], CHANGES),
    Refusal(
        "differ",
        deliver(keys(200) + "0,new\n"),
        ["--set last-wins", "--set order-by=v", MEND],
    ),
    Refusal("is NULL", deliver(NEW + ",a\n"), ["--set skip-when=id=", MEND]),
    Refusal("row of sums", deliver(NEW + "Total,a\n"), ["--set skip-when=id=Total"]),
    Refusal("spreadsheet", deliver(NEW + "1.10101E+17,a\n"), [MEND]),
    Refusal("3 fields", deliver(NEW + "x,a,b\n"), ["--set ragged", MEND]),
    Refusal("no header", deliver(NEW.replace(",", "^")), ["--set delimiter=^"]),
    Refusal(
        "no header",
        deliver(NEW.removeprefix("id,v\n")),
        ["--set input-format=csv --set columns=id,v"],
    ),
    Refusal(
        "--encoding", deliver((NEW + "x,张三\n").encode("gb18030")), ["--set encoding=gb18030"]
    ),
    Refusal("is repeated", deliver(NEW.replace("id,v", "id,ID")), [MEND]),
    Refusal("_SUCCESS", deliver(NEW), ["touch"], CHANGES + ", require-success = true"),
    Refusal(
        "region=north",
        lambda z: write(f"in/{day(2)}/region=north/0.csv", NEW),
        ["--set evolve", "alter t --drop region"],
    ),
    Refusal(
        "already has a load",
        after(deliver(NEW), by_hand(keys(1, "x"), "--changes")),
        ["--replace", "--set amend", "--set discard-later"],
        CHANGES,
    ),
    Refusal(
        "days after the load's date",
        deliver("id,v,at\n0,new,2024-01-01 00:00:00\n"),
        ["--set max-gap=800"],
        CHANGES + ', time-column = "at"',
        "--drop at",
    ),
    Refusal(
        "--date-format",
        deliver("id,v,at\n0,new,02/01/2022\n"),
        ["--set date-format=%d/%m/%Y"],
        CHANGES + ', time-column = "at"',
        "--drop at",
    ),
    Refusal(
        "in which days are counted",
        feed(INSERT),
        ["--set time-zone=UTC"],
        CHANGES + ', input-format = "maxwell"',
    ),
    Refusal(
        "has no row in the part",
        deliver(NEW),
        ["--set max-delete=100", "--set parts-present"],
        init="--part-by v",
    ),
    Refusal(
        "did not write",
        after(deliver(NEW), lambda z: write("out/stray", "x")),
        ["--set publish.adopt", "remove out/stray"],
    ),
    Refusal(
        "has no record",
        after(deliver(NEW), lambda z: shutil.rmtree("out/_zipchain")),
        ["--set publish.adopt"],
    ),
    Refusal(
        "another table",
        after(
            deliver(NEW),
            "init u --key id",
            f"apply u in/{day(2)} --date {day(1)} --changes",
            "publish u out --adopt",
        ),
        ["--set publish.adopt"],
    ),
    Refusal(
        "older copy",
        after(
            deliver(NEW),
            lambda z: shutil.copytree("t", "u"),
            "erase u --key-value 5",
            "publish u out",
        ),
        ["--set publish.adopt"],
    ),
]


def night(z, flags=""):
    [table] = json.loads(z.run(f"run w.toml --date {day(2)} --json {flags}").stdout)["tables"]
    return table


def follow_way(z, way, error):
    if way.startswith("--"):
        for flag in re.findall(r"--set [\w.-]+|--replace", way):
            assert flag in error
        [call] = re.findall(r"call it again with (.*?) and --", error)
        z(f"run w.toml {call} {way}")
    elif way == MEND:
        deliver(NEW)(z)
    elif way == "touch":
        write(f"in/{day(2)}/_SUCCESS", "")
    elif way.startswith("remove "):
        os.remove(way.split()[1])
    else:
        assert way.split()[0] in error
        z(way)


@pytest.mark.parametrize(
    ("refusal", "way"),
    [pytest.param(one, way, id=f"{one.saying}: {way}") for one in REFUSALS for way in one.ways],
)
def test_a_way_out_works_from_run_and_lasts(z, refusal, way):
    write(
        "w.toml",
        f"""[tables.t]
        path = "t"
        apply = {{ inputs = "in/{{date}}", {refusal.apply} }}
        publish = {{ dir = "out" }}""",
    )
    z(f"init t --key id {refusal.init}")
    z.load(1, keys(200), "--snapshot")
    z("publish t out")
    refusal.mishap(z)
    refused = night(z)
    assert refused["exit_code"] in (3, 5) and refusal.saying in refused["error"], refused
    follow_way(z, way, refused["error"])
    assert night(z)["error"] == ""
    z(f"status w.toml --expect {day(2)}")
    assert ("new" in "".join(z.history("--key-value 0"))) == (
        refusal.saying != "has no rows" or way == MEND
    )


def test_a_flag_that_caused_a_refusal_is_not_its_way_out(z):
    load = 'apply = { inputs = "in/{date}", changes = true, min-rows = 9 }'
    write("w.toml", f'[tables.t]\npath = "t"\ninit.key = "id"\n{load}')
    deliver(keys(1))(z)
    assert "--set" not in night(z)["error"]
