"""Runs each page's `console` and `python` blocks in order, in one folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import interface
from support.program import ROOT

PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.M | re.S)
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_print_what_the_page_shows(z, page):
    for kind, block in BLOCK.findall(page.read_text()):
        if kind == "python":
            subprocess.run([sys.executable, "-c", block], check=True)
            continue
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            ran = subprocess.run(
                command,
                shell=True,
                env=ENV,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            assert re.fullmatch(re.escape(shown).replace("…", ".*"), ran.stdout), (
                f"{command}\n{ran.stdout}"
            )


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_reference_has_the_flags_that_the_program_has(z):
    commands = interface.commands(z)
    flag = re.compile(r"--[a-z][a-z-]+")
    real = {found for command in commands for found in flag.findall(z(command, "--help"))}
    assert set(flag.findall((ROOT / "docs/cli.md").read_text())) == real


def test_the_chinese_readme_mirrors_the_english():
    def skeleton(name):
        text = (ROOT / name).read_text()
        return BLOCK.findall(text), re.findall(r"^#+ |\(docs/[\w.-]+\)|[\d.]+×", text, re.M)

    assert skeleton("README.zh-CN.md") == skeleton("README.md")
