"""Runs a page's `console` and `python` blocks in order, in the working folder."""

import re
import subprocess
import sys

from support.program import on_path, write

BLOCK = re.compile(r"^```(console|python|sql)\n(.*?)^```", re.M | re.S)
SAVED = re.compile(r"^```(?:toml|yaml)\n(# (\S+)\n.*?)^```", re.M | re.S)


def play(page, run_sql=None):
    """A TOML or YAML block that begins with a file's name is saved as that file. Blocks of SQL go
    to `run_sql`, which must give the rows that their comments `-- gives ROW` show."""
    for content, name in SAVED.findall(page.read_text()):
        write(name, content)
    for kind, block in BLOCK.findall(page.read_text()):
        if kind == "sql":
            if run_sql:
                assert run_sql(block) == re.findall(r"^-- gives (.*)", block, re.M), block
            continue
        if kind == "python":
            subprocess.run([sys.executable, "-c", block], check=True)
            continue
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            ran = subprocess.run(
                command,
                shell=True,
                env=on_path(),
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            assert re.fullmatch(re.escape(shown).replace("…", ".*"), ran.stdout), (
                f"{command}\n{ran.stdout}"
            )
