"""Writes what follows from the library's declaration of its commands, options and results.

`make generate` runs it. With --check it writes nothing, and names the files that are out of date.
"""

import ast
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

from zipchain import _core

ROOT = Path(__file__).parents[1]
NOTICE = "`make generate` writes this from the declarations in src/."
Json = dict[str, Any]
PYTHON_TYPES = {
    "switch": "bool",
    "integer": "int",
    "number": "float",
    "text": "str",
    "path": "Path",
    "date": "Date",
    "duration": "Duration",
    "types": "Types",
    "names": "Names",
    "texts": "Texts",
    "paths": "Path | Sequence[Path]",
    "pairs": "Mapping[str, str] | Texts",
    "keys": "object",
    "parts": "object",
}
WIDER_TYPES = {"open-end": "Date | None", "memory-limit": "str | int", "against": "Data"}


def named_parameters() -> dict[str, set[str]]:
    """For each TypedDict, the keywords that its methods take as parameters of their own."""
    named: dict[str, set[str]] = {}
    for module in ("table", "warehouse", "spark"):
        for node in ast.walk(ast.parse((ROOT / f"python/zipchain/{module}.py").read_text())):
            if isinstance(node, ast.FunctionDef) and node.args.kwarg:
                typed = re.search(r"keywords\.(\w+)", ast.unparse(node.args.kwarg))
                own = {argument.arg for argument in [*node.args.args, *node.args.kwonlyargs]}
                named.setdefault(typed[1] if typed else "", set()).update(own)
    return named


def python_type(option: Json) -> str:
    choices = ", ".join(f'"{choice}"' for choice in option["choices"])
    plain = f"Literal[{choices}]" if choices else PYTHON_TYPES[option["type"]]
    return WIDER_TYPES.get(str(option["name"]), plain)


def keywords_module(commands: list[Json]) -> str:
    def keywords(options: list[Json], passed_over: set[str]) -> str:
        lines = ""
        for option in options:
            name = option["name"].replace("-", "_") + "_" * (option["name"] in ("from", "with"))
            if not (option["operand"] or option["command_line"] or name in passed_over):
                lines += f"    {name}: {python_type(option)}\n"
        return lines

    named = named_parameters()
    common = [option for option in commands[0]["options"] if option["heading"] == "Everywhere"]
    out = (
        f'"""The keywords of each command. {NOTICE}"""\n\n'
        "from collections.abc import Mapping, Sequence\nfrom typing import Literal, TypedDict\n\n"
        "from zipchain.arguments import Data, Date, Duration, Names, Path, Texts, Types\n\n\n"
        f"class Everywhere(TypedDict, total=False):\n{keywords(common, set())}"
    )
    for command in commands:
        name = command["name"].title().replace("-", "")
        own = [option for option in command["options"] if option not in common]
        body = keywords(own, named.get(name, set())) or "    pass\n"
        out += f"\n\nclass {name}(Everywhere, total=False):\n{body}"
    return out


def results_module(results: Json) -> str:
    out = f'"""What the methods return. {NOTICE}"""\n\nfrom dataclasses import dataclass\n'
    for name, result in results.items():
        base = f"({result['base']})" if result["base"] else ""
        out += f'\n\n@dataclass(frozen=True)\nclass {name}{base}:\n    """{result["help"]}"""\n\n'
        out += "".join(f"    {field['name']}: {field['type']}\n" for field in result["fields"])
    return out


def spelled(option: Json) -> str:
    value: str = option["value"] or "|".join(option["choices"])
    if option["operand"]:
        return value + "…" * bool(option["type"] == "paths")
    return f"--{option['name']} {value}".strip()


def flag_table(options: list[Json]) -> str:
    out = "| Flag | Meaning |\n| --- | --- |\n"
    for option in options:
        notes = [option["help"]]
        if option["choices"] and option["value"]:
            notes.append("It is one of " + ", ".join(option["choices"]))
        if option["operand"] and option["name"] != "table":
            notes.append(f"In a file it is `{option['name']}`")
        if option["letter"]:
            notes.append(f"Its short form is `-{option['letter']}`")
        if option["type"] in ("texts", "pairs", "keys", "parts"):
            notes.append("It may repeat")
        if option["own_section"]:
            notes.append("A file gives it only in the command's section")
        meaning = ". ".join(notes).replace("\\", "\\\\")
        out += f"| `{spelled(option)}` | {meaning} |\n"
    return re.sub(r"(?<=[^ \n])\|(?=[^ \n])", r"\\|", out)


def groups_of(command: Json) -> dict[str, list[Json]]:
    groups: dict[str, list[Json]] = {}
    for option in command["options"]:
        if option["name"] not in ("table", "json"):
            groups.setdefault("Options" if option["operand"] else option["heading"], []).append(
                option
            )
    return groups


def reference_page(commands: list[Json], results: Json) -> str:
    every = [group for command in commands for group in groups_of(command).items()]
    shared = {
        title: group
        for title, group in every
        if title != "Options" and every.count((title, group)) > 1
    }
    out = f"# Reference\n\n<!-- {NOTICE} -->\n\n"
    out += "Defaults stand in brackets. [The command line](cli.md) has what all commands share.\n"
    for command in commands:
        groups = groups_of(command)
        out += f"\n## {command['name']}\n\n{command['summary']}.\n\n"
        out += f"```\nzipchain {command['name']} {command['example']}\n```\n"
        own = [option for title, group in groups.items() if title not in shared for option in group]
        out += f"\n{flag_table(own)}" if own else ""
        links = [
            f"[{title}](#{anchor(title)})".replace(" ", "\xa0")
            for title in groups
            if title in shared and title != "Everywhere"
        ]
        out += (
            f"\n{wrapped('It also takes the flags of ' + ', '.join(links) + '.')}\n"
            if links
            else ""
        )
    out += "\n## Shared flags\n"
    out += "".join(f"\n### {title}\n\n{flag_table(group)}" for title, group in shared.items())
    out += "\n## Results\n\nThese are the fields of `--json`, and of Python's dataclasses.\n"
    for name, result in results.items():
        base = (
            f" It also has the fields of [{result['base']}](#{anchor(result['base'])})."
            if result["base"]
            else ""
        )
        out += f"\n### {name}\n\n{wrapped(result['help'] + base)}\n\n"
        out += "| Field | Type | Meaning |\n| --- | --- | --- |\n"
        out += "".join(
            "| `{name}` | `{type}` | {help} |\n".format(**field) for field in result["fields"]
        )
    return out


def anchor(title: str) -> str:
    return title.lower().replace("'", "").replace(" ", "-")


def wrapped(text: str, indent: str = "") -> str:
    """A no-break space keeps its words on one line, and becomes a plain one."""
    lines = textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)
    return lines.replace("\xa0", " ")


def synopsis(commands: list[Json]) -> str:
    """Each command with its operands and its flags, but for those of every command and input."""
    lines, group = [], commands[0]["group"]
    for command in commands:
        words: list[str] = []
        alternatives: set[str] = set()
        for option in sorted(command["options"], key=lambda option: not option["operand"]):
            is_shared = option["heading"] in ("Everywhere", "Input", "Output")
            if is_shared or option["name"] in alternatives | {"json"}:
                continue
            word = spelled(option)
            if option["required"] and option["excludes"]:
                alternatives |= set(option["excludes"])
                others = [
                    spelled(other)
                    for other in command["options"]
                    if other["name"] in option["excludes"]
                ]
                word = f"({' | '.join([word, *others])})"
            words.append((word if option["required"] else f"[{word}]").replace(" ", "\xa0"))
        head = f"zipchain {command['name']:9} ".replace(" ", "\xa0")
        lines += [""] * (command["group"] != group) + [wrapped(head + " ".join(words), " " * 19)]
        group = command["group"]
    return "\n".join(lines)


def generated() -> dict[str, str]:
    described = json.loads(_core.describe())
    commands, results = described["commands"], described["results"]
    block = f"```\n{synopsis(commands)}\nzipchain completions bash|zsh\n```\n"
    page = (ROOT / "docs/cli.md").read_text()
    start = page.index("```\nzipchain init ")
    before, after = page[:start], page[start:].split("```\n", 2)[2]
    return {
        "python/zipchain/keywords.py": formatted(keywords_module(commands)),
        "python/zipchain/results.py": formatted(results_module(results)),
        "docs/reference.md": reference_page(commands, results),
        "docs/cli.md": before + block + after,
    }


def formatted(source: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(command, input=source, text=True, cwd=ROOT)


def main() -> int:
    stale = {
        name: text
        for name, text in generated().items()
        if not (ROOT / name).exists() or (ROOT / name).read_text() != text
    }
    if "--check" in sys.argv:
        print(*(f"{name} is out of date; run make generate" for name in stale), sep="\n", end="")
        return 1 if stale else 0
    for name, text in stale.items():
        (ROOT / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
