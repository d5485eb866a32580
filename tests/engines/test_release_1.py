"""Release 1, built from its commit, must refuse what it would damage."""

import shutil
import subprocess

import pytest
from support.program import ROOT, files_in, write

COMMANDS = [
    "apply t in.csv --date 2030-01-02 --changes",
    "compact t",
    "vacuum t --keep 0d",
    "restore t --commit 1",
    "publish t out",
]


@pytest.fixture(scope="module")
def release_1():
    return subprocess.check_output([ROOT / "scripts/build-release", "5f034a5"], text=True).split()[
        -1
    ]


def test_it_refuses_a_table_after_one_commit_of_this_release(z, release_1):
    shutil.copytree(ROOT / "tests/fixtures/format-1/corrected", "t")
    write("in.csv", "id\n99\n")
    subprocess.run([release_1, "verify", "t"], check=True)
    z("apply t in.csv --date 2030-01-01 --changes --evolve")
    before = files_in(".")
    for command in COMMANDS:
        ran = subprocess.run([release_1, *command.split()], capture_output=True, text=True)
        assert ran.returncode == 1 and "format 3" in ran.stderr
    assert files_in(".") == before
