"""Cases written as dialogues with the program. A case starts at `## title`, in an empty folder.

$ zipchain ...   a command, which must exit with 0
< text           a line of its standard input
> text           a line that it must print
? 3 word...      it must exit with this code instead, and name these words
"""

import re
import shlex
from dataclasses import dataclass, field

import pytest

from support.program import ROOT


@dataclass
class Step:
    command: str
    given: str = ""
    printed: list = field(default_factory=list)
    code: int = 0
    words: list = field(default_factory=list)


def all_cases():
    for path in sorted((ROOT / "tests/cli/cases").glob("*.case")):
        for case in path.read_text().split("\n## ")[1:]:
            title, *lines = case.splitlines()
            yield pytest.param(steps_of(lines), id=title)


def steps_of(lines):
    steps = []
    for mark, _, text in (line.partition(" ") for line in lines):
        if mark == "$":
            steps.append(Step(text.removeprefix("zipchain ")))
        elif mark == "<":
            steps[-1].given += text + "\n"
        elif mark == ">":
            steps[-1].printed.append(text)
        elif mark == "?":
            code, *steps[-1].words = shlex.split(text)
            steps[-1].code = int(code)
    return steps


def play(z, steps, table="t"):
    for step in steps:
        command = re.sub(r"^(\S+) t\b", rf"\1 {table}", step.command)
        if step.code != 0:
            z.fails(step.code, command, saying=step.words, given=step.given)
            continue
        printed = z(command, given=step.given).splitlines()
        assert not step.printed or printed == step.printed, command
