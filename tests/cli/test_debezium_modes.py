"""Debezium's real output in each of its modes is loaded right, or refused."""

import json
import shutil

import pytest
from support.program import ROOT, Program, write

SAMPLES = ROOT / "tests/samples/debezium-modes"
FILES = sorted(path.name for path in SAMPLES.glob("*.jsonl"))
TYPES = (
    "--source-types 'id:int,name:text,amt:numeric(12,2),dy:date,ts:timestamp(6),ts0:timestamp(0),"
    "tz:timestamptz,tm:time,bin:bytea,body:text,st:text'"
)
CONFIG = "--connector-config c.properties"
SETTINGS = {
    "decimal-double": "decimal.handling.mode=double\nbinary.handling.mode=base64",
    "flat-decimal-string": "decimal.handling.mode=string",
    "strings-and-hex": "decimal.handling.mode=string\nbinary.handling.mode=hex",
} | {
    f"time-{mode}": f"time.precision.mode={mode}"
    for mode in ("connect", "isostring", "microseconds", "nanoseconds")
}


def shortened(rows):
    """One value has 9,000 letters, which would hide the difference that a failure shows."""
    return [row.replace("x" * 100, "#") for row in rows]


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """The typed table before the events, and the rows that the source had after them."""
    z, folder = Program(), tmp_path_factory.mktemp("dumps")
    for name in ("first", "second"):
        z("init --key id --time-zone Asia/Shanghai", folder / name)
        flags = f"--snapshot --date 2026-12-29 --input-format postgres {TYPES}"
        z(f"apply {flags}", folder / name, SAMPLES / f"{name}.csv")
    rows = z.history("--current", table=folder / "second")
    return folder / "first", shortened(row.rsplit(",", 2)[0] for row in rows)


def prepare(dumps, name):
    """Gives the command that loads a sample, and the rows that are in force after it."""
    shutil.copytree(dumps[0], "t")
    mode = name.split(".")[0]
    write(
        "c.properties",
        f"connector.class=PostgresConnector\n{SETTINGS.get(mode, '')}\n"
        f"value.converter.replace.null.with.default={str(mode != 'keeps-null').lower()}\n",
    )
    shutil.copy(SAMPLES / name, "feed")
    lost = "" if mode == "keeps-null" else "new"
    dialect = "debezium-flat" if mode.startswith("flat") else "debezium"
    command = f"apply t feed --changes --date 2026-12-30 --input-format {dialect}"
    return command, [row + lost * row.startswith("3,") for row in dumps[1]]


def test_the_dump_gives_the_values_that_the_feeds_are_held_to(dumps):
    assert [row.split(",")[0] for row in dumps[1]] == ["1", "3", "4", "999"]
    assert dumps[1][2] == (
        "4,d,100.00,2022-03-04,2022-03-04 20:30:00.5,2022-03-04 20:30:00,"
        "2022-03-04 12:30:00Z,20:30:00.5,yv66vg==,s,x"
    )


@pytest.mark.parametrize("name", FILES)
def test_each_mode_loads_right_with_its_settings_and_types(z, dumps, name):
    command, expected = prepare(dumps, name)
    z(f"{command} {CONFIG} {TYPES}")
    assert shortened(z.current()) == expected


@pytest.mark.parametrize("flags", [CONFIG, TYPES, ""], ids=["settings", "types", "neither"])
@pytest.mark.parametrize("name", FILES)
def test_with_less_each_mode_is_right_or_names_the_flag_that_it_lacks(z, dumps, name, flags):
    command, expected = prepare(dumps, name)
    ran = z.run(f"{command} {flags}")
    if ran.returncode != 0:
        lacking = {"--connector-config", "--source-types", "--decimals"} - set(flags.split())
        assert ran.returncode == 3 and any(flag in ran.stderr for flag in lacking), ran.stderr
        z(f"{command} {CONFIG} {TYPES}")
    assert shortened(z.current()) == expected


SECRETS = {"database.password": "hunter2", "database.hostname": "hunter3"}
WHOLE = SECRETS | {"decimal.handling.mode": "precise"}


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (0, json.dumps({"name": "n", "config": WHOLE})),
        (0, "".join(f"debezium.source.{name} = {value}\r\n" for name, value in WHOLE.items())),
        (2, json.dumps(WHOLE)[:-9]),
        (2, '{"database.password": hunter2}'),
        (2, "database.password=hunter2\n"),
        (2, "binary.handling.mode=hex database.password=hunter2\n"),
        (2, b"\xff\xfedatabase.password=hunter2\x00"),
    ],
    ids=["json", "properties", "cut", "unquoted", "no setting", "one line", "binary"],
)
def test_nothing_else_of_a_connectors_file_is_printed_or_kept(z, tmp_path, code, text):
    z("init t --key id --time-zone UTC")
    write("c", text)
    command = "apply t - --changes --date 2022-01-01 --input-format debezium --connector-config c"
    event = '{"op":"c","after":{"id":1,"b":"BOI="}}\n'
    for more in ("--show-options", "--dry-run", "--json"):
        ran = z.run(f"{command} --source-types 'b:numeric(12,2)' {more}", given=event)
        assert "hunter" not in ran.stdout + ran.stderr
    assert ran.returncode == code, ran.stderr
    assert z.current() == ["1,12.50"] * (code == 0)
    assert not any(b"hunter" in p.read_bytes() for p in tmp_path.glob("t/**/*") if p.is_file())


def test_flat_rows_as_plain_json_are_sent_to_their_format_which_keeps_the_long_value(z):
    z("init t --key id --drop __op")
    z.load(1, "id,name,body\n1,a,long\n", "--snapshot")
    write("f", '{"id":1,"name":"b","body":"__debezium_unavailable_value","__op":"u"}\n')
    command = "apply t f --changes --date 2022-01-02"
    z.fails(3, command, saying=["--input-format debezium-flat"])
    z(f"{command} --input-format debezium-flat")
    assert z.current() == ["1,b,long"]


def test_a_count_of_days_for_a_column_of_text_waits_for_its_type(z):
    z("init t --key id --time-zone UTC")
    z.load(1, "id,born\n1,2022-01-01\n", "--snapshot")
    source = {"connector": "mysql", "ts_ms": 1641117600000}
    write("f", json.dumps({"op": "u", "after": {"id": 1, "born": 18993}, "source": source}))
    command = "apply t f --changes --date 2022-01-02 --input-format debezium"
    z.fails(3, command, saying=["--source-types born:date"])
    z(f"{command} --source-types born:date")
    assert z.history() == ["1,2022-01-01,2022-01-01,9999-12-31"]


@pytest.mark.parametrize("flag", ["--decimals base64", "--source-types amt:date", CONFIG])
def test_a_flag_that_plain_json_would_ignore_is_a_wrong_call(z, flag):
    z("init t --key id")
    write("c.properties", "decimal.handling.mode=precise\n")
    command = f"apply t - --changes --date 2022-01-01 {flag}"
    z.fails(2, command, given='{"id":1,"amt":"BOI="}\n', saying=[flag.split()[0], "debezium-flat"])


@pytest.mark.parametrize("source", [{"connector": "postgresql", "ts_ms": 1641000000000}, None])
@pytest.mark.parametrize("digits", ["cafebabe", "CAFEBABE"])
def test_the_setting_for_hexadecimal_holds_for_every_message(z, digits, source):
    z("init t --key id --time-zone UTC")
    write("c.properties", "binary.handling.mode=hex\n")
    event = {"op": "c", "after": {"id": 1, "b": digits}} | ({"source": source} if source else {})
    z.load(
        1, json.dumps(event), f"--changes --input-format debezium {CONFIG} --source-types b:bytea"
    )
    assert z.current() == ["1,yv66vg=="]
