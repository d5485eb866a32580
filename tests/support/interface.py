"""Describes the installed interface as a set of facts. A later release may only add to them.

`python -m support.interface` prints them, which is how a release's are recorded.
"""

import ast
import dataclasses
import inspect
import json
import os
import re
import tempfile
import typing

import zipchain

from support.program import ROOT, Program, write

HISTORY = "id,v,start_date,end_date\n1,a,2022-01-01,9999-12-31\n1,b,2022-01-02,9999-12-31\n"
JSON_COMMANDS = [
    "init t --key id",
    "backfill t in --changes",
    "apply t in/dt=2022-01-01 --date 2022-01-05 --snapshot",
    "stats t",
    "publish t out",
    "drop-load t --date 2022-01-05",
    "rollback t --to 2022-01-01",
    "restore t --commit 2",
    "rename t v w",
    "compact t",
    "vacuum t --keep 0d",
    "verify t",
    "log t",
    "audit history.csv --key id",
    "init u --key id",
    "import u history.csv --repair",
    "describe u",
    "status u --expect 2022-01-02",
    "run w.toml --date 2022-01-01",
    "alter u --overwrite v",
    "expire u --before 2022-01-01",
    "erase u --key-value 1",
]
FAILING_COMMANDS = [
    "read nowhere",
    "read t --as-of soon",
    "read t --no-such-flag",
    "apply t nowhere --date 2022-01-09 --changes",
    "apply t history.csv --date 2022-01-09 --changes",
    "init t --key id",
    "restore t --commit 1",
    "restore t --commit 99",
]


def commands(z):
    return re.findall(r"^  ([a-z][a-z-]+) ", z("--help"), re.M)


def flags(z):
    for command in commands(z):
        text = z(command, "--help")
        operands = re.findall(r"\b[A-Z]+\b", re.search(r"Usage: (.*)", text)[1])
        yield f"{command}: {' '.join(name for name in operands if name != 'OPTIONS')}"
        for names, value in re.findall(r"^  (-[\w,-]+)( (?!Excludes)\S)?", text, re.M):
            for name in names.split(","):
                yield f"{command} {name}{' VALUE' * bool(value)}"


def shapes(path, value):
    if isinstance(value, dict):
        for name, member in value.items():
            yield from shapes(f"{path}.{name}", member)
    else:
        yield f"{path}: {type(value).__name__}"
        for item in value if isinstance(value, list) else []:
            yield from shapes(f"{path}[]", item)


def results(z):
    write("in/dt=2022-01-01/0.csv", "id,v\n1,a\n")
    write("in/dt=2022-01-03/0.csv", "id,v\n1,b\n")
    write("history.csv", HISTORY)
    night = (
        'init.key = "id"\napply = { inputs = "in/dt={date}", changes = true }\npublish.dir = "d"'
    )
    write("w.toml", f'[tables.w]\npath = "w"\n{night}')
    for command in JSON_COMMANDS:
        ran = z.run(command, "--json")
        yield f"exit {ran.returncode}: {command}"
        yield from shapes(f"{command.split()[0]} --json ", json.loads(ran.stdout))
    for command in FAILING_COMMANDS:
        yield f"exit {z.run(command).returncode}: {command}"


def parameters(name, function):
    hints = typing.get_type_hints(function)
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords = typing.get_args(hints[parameter.name])[0].__annotations__
            yield from (f"{name}({keyword}=)" for keyword in keywords)
            continue
        where = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}: "
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name}({where}{parameter.name}{default})"


def members(name, kind):
    yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:])
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else []
    for place, field in enumerate(field for field in fields if not field.kw_only):
        yield f"{name}({place}: {field.name})"
    for member, value in inspect.getmembers(kind):
        if member.startswith("_") and member not in ("__iter__", "__arrow_c_stream__"):
            continue
        if inspect.isfunction(value):
            yield f"{name}.{member}"
            yield from parameters(f"{name}.{member}", value)
        elif isinstance(value, property) or member == "exit_code":
            yield f"{name}.{member}" + f" = {value}" * isinstance(value, int)


def python():
    for name in zipchain.__all__:
        value = getattr(zipchain, name)
        yield f"zipchain.{name}"
        if inspect.isfunction(value):
            yield from parameters(name, value)
        elif inspect.isclass(value):
            yield from members(name, value)


def spark():
    """Read from the source, since the module needs pyspark."""
    for node in ast.parse((ROOT / "python/zipchain/spark.py").read_text()).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            for place, argument in enumerate(node.args.args):
                yield f"spark.{node.name}({place}: {argument.arg})"
            yield from (f"spark.{node.name}({argument.arg})" for argument in node.args.kwonlyargs)
            yield f"spark.{node.name}(**{ast.unparse(node.args.kwarg.annotation)})"


def facts(z):
    """The working folder must be empty."""
    return {*flags(z), *results(z), *python(), *spark()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(*sorted(facts(Program())), sep="\n")
