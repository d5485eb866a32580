"""Tables that releases have stored. They are never written again; see fixtures/README.md."""

import shutil
from pathlib import Path

import pytest
from support.program import ROOT

TABLES = sorted(path.parent for path in ROOT.glob("tests/fixtures/format-*/*/log"))


def test_the_present_format_has_its_tables(z):
    z("init t --key id")
    written = Path("t/log/0000000000.json").read_text().split('"format":')[1].split(",")[0]
    assert f"format-{written}" in {table.parent.name for table in TABLES}


@pytest.mark.parametrize("table", TABLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_opens_whole_and_takes_a_day(z, table):
    shutil.copytree(table, "t")
    expected = table.with_suffix(".csv").read_text()
    assert z("read t --sort") == expected
    assert z.json("verify t")["faults"] == []

    # Only the same hashes find every row unchanged.
    columns = [name for name in expected.split()[0].split(",")[:-2] if name != "version"]
    current = z("read t --current --select", ",".join(columns)).splitlines()
    rows = "".join(line.rsplit(",", 2)[0] + "\n" for line in current)
    result = z.load(200, rows + "99" + "," * (len(columns) - 1) + "\n", "--snapshot")
    assert (result["opened"], result["closed"], result["unchanged"]) == (1, 0, len(current) - 1)
    z("rollback t --to 2022-06-01")
    z("compact t")
    assert z("read t --sort") == expected
