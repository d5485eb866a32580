"""Writes the tables that pin the present format: `python -m support.fixtures FOLDER`."""

import os
import shutil
import sys
from pathlib import Path

from support.program import ROOT, Program


def upgraded(z):
    shutil.copytree(ROOT / "tests/fixtures/format-1/compacted", "upgraded")
    z("drop-load upgraded --date 2022-01-03")
    z.load(100, "id\n98\n", "--changes --evolve", "upgraded")


def amended(z):
    z("init amended --key id --no-compare note")
    for number in range(52):
        rows = f"id,v,note\n{number % 5},{number},n\n"
        z.load(1 + number // 40, rows, "--changes --amend", "amended")
    z.load(1, "id,v,note\n7,7,m\n", "--changes --replace", "amended")
    z("vacuum amended --keep 0d")
    z("publish amended published/amended-orc --columns id,v")
    z("publish amended published/amended-flat --layout flat --format parquet")


def partial(z):
    z("init partial --key id")
    z.load(1, "id,v,note\n" + "".join(f"{n},{n},n\n" for n in range(1, 9)), "--snapshot", "partial")
    z.load(3, "id,v\n1,three\n", "--changes --partial absent", "partial")
    z("publish partial iceberg/partial --format iceberg --location /warehouse/out --keep 0d")
    z.load(2, "id,v,note\n1,,two\n", "--changes --partial nulls", "partial")
    z("publish partial iceberg/partial")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    program = Program()
    for write in (upgraded, amended, partial):
        write(program)
        program(f"read {write.__name__} --sort -o {write.__name__}.csv")
