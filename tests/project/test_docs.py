"""The pages say what the program does."""

import re

import pytest
from support import interface
from support.pages import BLOCK, play
from support.program import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
# The guide needs MySQL, and is among the tests of the engines.
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text()) and page.stem != "guide"]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(z, page):
    play(page)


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
