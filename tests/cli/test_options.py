"""Options mean the same on the command line, in both kinds of file and in Python."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
import zipchain
from support.declared import COMMANDS
from support.program import day, keys, write
from zipchain import _core

# For each type a value that TOML's own rules matter to, and the words that give it.
SAMPLES = {
    "switch": (True, []),
    "integer": (3, ["3"]),
    "number": (2.5, ["2.5"]),
    "text": ('#a \\N "b"', ['#a \\N "b"']),
    "path": ("/x/a b", ["/x/a b"]),
    "date": ("2022-01-02", ["2022-01-02"]),
    "duration": ("3d", ["3d"]),
    "types": ({"b": "int", "a": "decimal(4,1)"}, ["`b`:int,`a`:decimal(4,1)"]),
    "names": (["a", "b"], ["a,b"]),
    "texts": (["a,b", "#c"], ["a,b", "#c"]),
    "paths": (["/x/a"], ["/x/a"]),
    "pairs": ({"a": "x, y"}, ["a=x, y"]),
    "keys": (["1,2", "3"], ["1,2", "3"]),
    "parts": (["a,b", ""], ["a,b", ""]),
}
FUNCTIONS = {"init": zipchain.create, "run": zipchain.run, "status": zipchain.status}


def sample(option):
    if option["choices"]:
        return option["choices"][-1], option["choices"][-1:]
    if option["name"] == "catalog-option":  # any other key would be hidden as a secret
        return {"prefix": "x, y"}, ["prefix=x, y"]
    return ("64MB", ["64MB"]) if option["name"] == "memory-limit" else SAMPLES[option["type"]]


def words_of(option):
    flag = f"--{option['name']}"
    return [word for value in sample(option)[1] for word in (flag, value)] or [flag]


def toml_of(options):
    def spelled(value):
        if isinstance(value, dict):
            return (
                "{ " + ", ".join(f"{key} = {spelled(item)}" for key, item in value.items()) + " }"
            )
        return json.dumps(value)

    return "".join(f"{option['name']} = {spelled(sample(option)[0])}\n" for option in options)


def compatible_sets(command):
    """Sets of options that do not exclude each other, and that together have every option."""
    flags = [option for option in command["options"] if not option["operand"]]
    left = [option for option in flags if option["name"] not in ("config", "show-options")]
    while left:
        chosen = []
        for option in left + [option for option in flags if option["required"]]:
            if option not in chosen and not {other["name"] for other in chosen} & {
                *option["excludes"]
            }:
                chosen.append(option)
        yield chosen
        left = [option for option in left if option not in chosen]


class ResolvedError(Exception):
    """Carries the options that a method would have run with."""


def python_options(monkeypatch, name, operands, keywords):
    def resolve(command, options, rows, *_):
        raise ResolvedError(_core.resolve(command, options, rows))

    table = zipchain.Table("/x/t", zipchain.table.Runtime())
    method = getattr(table, {"import": "import_"}.get(name, name.replace("-", "_")), None)
    if keywords.get("show"):
        method = table.preview
    with monkeypatch.context() as patch, pytest.raises(ResolvedError) as resolved:
        patch.setattr(_core, "call", resolve)
        if name in FUNCTIONS or name == "audit":
            FUNCTIONS.get(name, zipchain.audit)(*operands, **keywords)
        method(*operands[1:], **keywords)
    return resolved.value.args[0]


def as_texts(shown):
    def texts(value):
        if isinstance(value, list):
            return value
        return [value if isinstance(value, str) else json.dumps(value)]

    return {name: texts(value) for name, value in shown.items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_agrees_everywhere_and_an_unknown_one_is_refused(z, monkeypatch, name):
    command = COMMANDS[name]
    operands = [
        "/x/t" if option["name"] == "table" else sample(option)[1][0]
        for option in command["options"]
        if option["operand"]
    ]
    has_table = command["options"][0]["name"] == "table" or name == "report"

    def shown(*words):
        return json.loads(z(name, *words, "--show-options"))

    def in_warehouse(section):
        write("w.toml", f'[tables.t]\npath = "/x/t"\n[tables.t.{name}]\n{section}')
        return ["w.toml:t", *operands[1:]]

    for chosen in compatible_sets(command):
        expected = shown(*operands, *(word for option in chosen for word in words_of(option)))
        for option in chosen:
            value, words = sample(option)
            assert expected[option["name"]] in (value, words, *words[:1])
        assert (
            shown(*operands, "--config", write("c.toml", f"[{name}]\n{toml_of(chosen)}"))
            == expected
        )
        if has_table:
            date = [option for option in chosen if (name, option["name"]) == ("apply", "date")]
            listed = in_warehouse(toml_of(option for option in chosen if option not in date))
            assert (
                shown(*listed, *(word for option in date for word in words_of(option))) == expected
            )
        keywords = {
            option["name"].replace("-", "_") + "_" * (option["name"] in ("from", "with")): sample(
                option
            )[0]
            for option in chosen
            if not option["command_line"]
        }
        for option in chosen:
            if option["command_line"]:
                del expected[option["name"]]
        assert python_options(monkeypatch, name, operands, keywords) == as_texts(expected)

    z.fails(2, name, *operands, "--no-such", saying=["no-such"])
    for text in ("no-such = 1", f"[{name}]\nno-such = 1"):
        z.fails(2, name, *operands, "--config", write("c.toml", text), saying=["no-such"])
    if has_table:
        z.fails(2, name, *in_warehouse("no-such = 1"), saying=["no-such"])
    with pytest.raises(zipchain.WrongCallError, match="no_such"):
        python_options(monkeypatch, name, operands, {**keywords, "no_such": 1})


def options(z, command, text=None):
    more = ["--config", write("c.toml", text)] if text is not None else []
    return json.loads(z(command, *more, "--show-options"))


def test_a_config_file_is_toml(z):
    write(
        "c.toml",
        'key = [\n  "id",  # the key\n]\ntypes = { n = "int" }\nnull = ["#N/A", "\\\\N"]\n',
    )
    z("init t --config c.toml")
    z.load(1, "id,n\n1,#N/A\n2,\\N\n3,03\n", "--changes --config c.toml")
    assert z.current() == ["1,", "2,", "3,3"]
    z.fails(2, "log t --config", write("c.toml", "key = id"), saying=["line 1", "quotes"])
    z.fails(2, "log t --config nowhere.toml", saying=["no file nowhere.toml"])
    assert len(z("log t --config /dev/stdin", given="threads = 1").splitlines()) == 3


def test_each_layer_overrules_those_beneath_it(z):
    write(
        "w.toml",
        "[defaults.apply]\nmin-rows = 1\nmax-gap = 1\nevolve = true\nsnapshot = true\n"
        '[tables.t]\npath = "t"\n'
        'apply = { inputs = "in/{date}", max-gap = 2, expect-rows = 2, evolve = false }',
    )
    text = (
        "expect-rows = 3\nmax-delete = 3\nchanges = true\n[apply]\nmax-delete = 4\nmax-change = 4"
    )
    assert options(z, f"apply w.toml:t --date {day(1)} --max-change 5", text) == {
        "table": str(Path("t").absolute()),
        "inputs": [str(Path("in/2022-01-01").absolute())],
        "date": day(1),
        "changes": True,
        "evolve": False,
        "min-rows": 1,
        "max-gap": 2,
        "expect-rows": 3,
        "max-delete": 4,
        "max-change": 5,
    }


def test_the_keys_of_an_input_do_not_reach_a_published_folder(z):
    text = 'key = "id"\ninput-format = "csv"\ncolumns = "id,v,op"\n'
    text += 'delete-when = "op=D"\npartition-name = "ds"\n'
    write(
        "c.toml",
        text + 'delimiter = ";"\ntime-zone = "Asia/Shanghai"\ntypes = "id:int"\ncurrent = true',
    )
    z("init t --config c.toml")
    z.load(1, "1;a;I\n", "--changes --config c.toml")
    z("publish t lake --format iceberg --config c.toml")
    z("publish t orc --config c.toml")
    assert "orc" in z("sql t ddl --dialect hive --location orc --config c.toml").lower()
    z("publish t text --format hive --config c.toml")
    assert [path.read_text()[:2] for path in Path("text").glob("dt=*/*")] == ["1;"]
    assert z.history("--as-of 2021-12-31 --config c.toml") == []


def test_columns_that_may_have_been_meant_to_keep_one_private_are_refused(z):
    z("init t --key id")
    z.load(1, "id,phone\n1,555\n")
    z.fails(
        2,
        "publish t out --config",
        write("c.toml", 'columns = ["id"]'),
        saying=["'phone'", "[publish]"],
    )
    write("c.toml", '[publish]\ncolumns = ["id"]')
    assert z.json("publish t out --config c.toml")["left_out_columns"] == ["phone"]


def test_the_settings_of_a_table_with_another_key_are_refused(z):
    z("init t --key id")
    z.load(1, "id,code\n1,a\n2,b\n", "--snapshot")
    write("w.toml", '[defaults.init]\nkey = "code"\n[tables.t]\npath = "t"')
    write("c.toml", 'key = ["code"]')
    for table in ("w.toml:t", "t --config c.toml"):
        z.fails(
            2,
            f"apply {table} - --date {day(2)} --snapshot",
            given="id,code\n1,a\n",
            saying=["'code', but the table's is 'id'"],
        )
    z("rename t id code2")
    z("log t --config", write("c.toml", 'key = "CODE2"'))


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("${ZC_NAME}-{table}-{date:%Y%m%d}", "{day}-t-20220101"),
        ("{{table}} ${{ZC_NAME}} {} {1,2} $5", "{table} ${ZC_NAME} {} {1,2} $5"),
    ],
)
def test_placeholders_are_filled_in_once(z, monkeypatch, text, filled):
    monkeypatch.setenv("ZC_NAME", "{day}")
    assert (
        options(z, "apply x/t - --changes", f'batch = "{text}"\ndate = 2022-01-01')["batch"]
        == filled
    )


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('path = "${ZC_UNSET}/t"', "ZC_UNSET is not set"),
        ('path = "${ZC_EMPTY}/t"', "ZC_EMPTY is empty"),
        ('path = "{tabel}"', "{tabel}"),
        ('path = "t-{date}"', "no --date"),
        ('path = "t"\ninit = { key = "id", table-comment = "{owner}" }', "{{owner}}"),
        ('path = "t"\n[tables.b]\npath = "./x/../t/"', "has the path of 'a'"),
        ('path = "t"\n[tables.b]\npath = "link/t"', "has the path of 'a'"),
    ],
)
def test_a_path_or_a_placeholder_that_is_in_doubt_is_refused(z, monkeypatch, entry, cause):
    monkeypatch.setenv("ZC_EMPTY", "")
    Path("link").symlink_to(".")
    write("w.toml", f"[tables.a]\n{entry}")
    z.fails(2, f"run w.toml --date {day(1)}", saying=[cause])


def test_every_command_takes_a_table_of_a_warehouse_file(z, monkeypatch):
    monkeypatch.setenv("ZC_ROOT", "prod")
    write(
        "site/w.toml",
        """[defaults]
        apply = { delimiter = ";", snapshot = true }
        [tables.users]
        path = "${ZC_ROOT}/{table}"
        init = { key = ["id"] }
        apply = { inputs = ["${ZC_INPUT}/dt={date}"] }
        publish = [{ dir = "all" }, { dir = "some", columns = ["id"] }]""",
    )
    users = "site/w.toml:users"
    write("site/in/dt=2022-01-01/0.csv", "id;v\n1;a,b\n")
    write("site/in/dt=2022-01-02/0.csv", "id;v\n1;c\n")
    z("init", users)
    z.fails(2, f"apply {users} --date {day(1)}", saying=["ZC_INPUT"])
    assert z.json(f"backfill {users} site/in --to {day(1)}")["opened"] == 1
    assert z.json("status site/w.toml")["tables"] == z.json("status", users)["tables"] != []
    monkeypatch.setenv("ZC_INPUT", "in")
    assert z.json(f"apply {users} --date {day(2)}")["closed"] == 1
    assert z.history(table=users) == z.history(table="site/prod/users") != []
    assert len(z("timeline", users, users).splitlines()) == 3
    z.fails(2, "publish", users, saying=["list of 2", "DIR"])
    assert z.json("publish", users, "site/./some")["left_out_columns"] == ["v"]
    z.fails(2, "read site/w.toml:user", saying=["did you mean users?"])

    table = zipchain.open(users)
    monkeypatch.chdir("site")
    assert table.location == str(Path("prod/users").absolute())
    assert not table.apply(date=day(2)).committed
    assert table.apply(pa.table({"id": ["2"], "v": ["d"]}), date=day(3)).closed == 1


def test_a_message_spells_an_option_as_its_caller_does(z):
    table = zipchain.create("t", key="id")
    table.apply(write("a.csv", keys(1)), date=day(1), kind="snapshot")
    with pytest.raises(zipchain.RefusedError, match="add max_delete=100"):
        table.apply(write("none.csv", keys(0)), date=day(2), kind="snapshot")
    with pytest.raises(zipchain.WrongCallError, match='amend=True is for kind="changes"'):
        table.apply("a.csv", date=day(1), kind="snapshot", amend=True)
    with pytest.raises(
        zipchain.WrongCallError, match=r"^column: the table has no column 'a --key b'"
    ):
        table.changes(column="a --key b")
    z.fails(2, "read t --config", write("c.toml", 'limit = "x"'), saying=["c.toml: limit takes"])
    z.fails(2, "read t --limit x", saying=["--limit takes"])


def test_words_need_not_be_utf_8(z):
    z("init t --key id")
    name = write(b"\xd6\xd0.csv".decode(errors="surrogateescape"), keys(1))
    assert z.json(f"apply t --date {day(1)} --changes", name)["opened"] == 1


@pytest.mark.parametrize("uri", ["http://bob:SECRET@h/", "http://b:SE/CRET@h", "http://h?p=SECRET"])
def test_a_password_in_a_file_is_not_shown(z, uri):
    z("init t --key id")
    write("c.toml", f'[publish]\ncatalog = "{uri}"\n')
    assert "CRET" not in z("publish t out --config c.toml --show-options")
    write("w.toml", f'[tables.u]\npath = "{uri.replace("http", "s3")}"\n')
    ran = z.run("status w.toml --json")
    assert ran.returncode == 1 and "CRET" not in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("command", "text", "saying"),
    [
        ("erase t", "[erase]\nkey-value = [1.10]", "quotes"),
        ("publish t out", "[publish]\ncolumns = []", "empty list"),
        ("compact t", "show-options = true", "command line"),
        ("compact t", "[aply]\nsnapshot = true", "did you mean apply"),
        ("sql t ddl --dialect hive", '[sql]\nlocation = "s3://a:b@c/d"', "password"),
    ],
)
def test_a_value_of_a_file_that_would_mislead_is_refused(z, command, text, saying):
    z("init t --key id")
    z.load(1, "id,v\n1.1,a\n1.10,b\n")
    write("c.toml", text)
    z.fails(2, f"{command} --config c.toml", saying=[saying])


def test_a_night_is_not_made_dry_by_its_file(z):
    write("in.csv", keys(1))
    apply = 'apply = { inputs = ["in.csv"], snapshot = true, dry-run = true }'
    write("w.toml", f'[tables.t]\npath = "t"\ninit.key = "id"\n{apply}\n')
    z.fails(2, "run w.toml --date 2022-01-01", saying=["dry-run"])
