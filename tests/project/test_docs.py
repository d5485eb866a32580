"""The pages say what the program does."""

import re
import subprocess
import sys

import pytest
from support.declared import COMMANDS, flags_of
from support.pages import BLOCK, play
from support.program import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
# These need a server, and are among the tests of the engines.
WITH_SERVERS = ("dbt", "guide", "moving-from-hive", "README", "README.zh-CN")
WITH_EXAMPLES = [
    page for page in PAGES if BLOCK.search(page.read_text()) and page.stem not in WITH_SERVERS
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(z, page):
    play(page)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for link, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {link}#{anchor}"


def test_what_is_generated_is_up_to_date():
    ran = subprocess.run(
        [sys.executable, ROOT / "scripts/generate.py", "--check"], capture_output=True, text=True
    )
    assert (ran.returncode, ran.stdout + ran.stderr) == (0, "")


def test_each_flag_that_a_page_or_a_message_names_is_declared():
    declared = {flag for command in COMMANDS for flag in flags_of(command)} | {
        "--help",
        "--version",
        "--hivevar",  # of beeline
    }
    manual = [
        page
        for page in PAGES
        if page.stem
        in (
            "cli",
            "concepts",
            "inputs",
            "warehouse",
            "forgetting",
            "databases",
            "follow",
            "questions",
        )
    ]
    texts = [page.read_text() for page in manual]
    texts += [
        " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', path.read_text()))
        for path in (ROOT / "src").rglob("*.cc")
        if path.parent.name != "report"
    ]
    assert {
        flag for text in texts for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z]", text)
    } - declared == set()


def test_the_chinese_readme_mirrors_the_english():
    def skeleton(name):
        text = (ROOT / name).read_text()
        return BLOCK.findall(text), re.findall(r"^#+ |\(docs/[\w.-]+\)|[\d.]+×", text, re.M)

    assert skeleton("README.zh-CN.md") == skeleton("README.md")
