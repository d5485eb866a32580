"""What releases have stored, published and offered; see fixtures/README.md."""

import csv
import os
import shutil
from pathlib import Path

import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
import zipchain
from pyiceberg.io.pyarrow import PyArrowFileIO
from support.declared import COMMANDS, flags_of
from support.iceberg import arrow_rows, by_path, history
from support.program import ROOT, write

TABLES = sorted(path.parent for path in ROOT.glob("tests/fixtures/format-*/*/log"))
FOLDERS = sorted(ROOT.glob("tests/fixtures/format-*/published/*"))
ICEBERG = sorted(ROOT.glob("tests/fixtures/format-*/iceberg/*"))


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


@pytest.mark.parametrize("table", TABLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_can_be_erased_from_expired_and_altered(z, table):
    shutil.copytree(table, "t")
    rows = list(csv.DictReader(z("read t --sort").splitlines()))
    [key], last = z.json("describe t")["key"], z.json("stats t")["last_date"]
    key = key.split(":")[0]
    gone = z.json("describe t")["columns"][-1]["name"]
    z("erase t --key-value", rows[0][key] or "\\N")
    left = [row for row in rows if row[key] != rows[0][key]]
    assert list(csv.DictReader(z("read t --sort").splitlines())) == left != []
    present = z("read t --current --sort")
    z("expire t --before", last)
    assert z("read t --current --sort") == present
    z("alter t --remove", gone)
    assert gone not in z("read t").split()[0].split(",")
    assert len(z.history("--current")) == len(present.splitlines()) - 1
    assert z.json("verify t")["faults"] == []


@pytest.mark.parametrize("table", TABLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_vacuum_removes_its_old_entries_and_keeps_their_summaries(z, table):
    shutil.copytree(table, "t")
    commits, last_entry = z.json("log t"), max(Path("t/log").glob("*.json"))
    z("compact t")
    z("vacuum t --keep 0d")
    assert z.json("log t")[:-2] == commits
    assert z("read t --sort") == table.with_suffix(".csv").read_text()
    assert z.json("verify t")["faults"] == []
    # A writer of an older release, which knows no boundary, must find its next name taken.
    if table.parent.name in ("format-1", "format-2"):
        assert last_entry.exists()
    assert len([*Path("t/log").glob("*.json")]) <= 18


def test_parts_and_erased_keys_are_still_known(z):
    for name in ("parted", "forgotten"):
        shutil.copytree(ROOT / "tests/fixtures/format-2" / name, name)
    rows = "id,shard,v,seen\n1,a,x,wed\n"
    assert not z.load(3, rows, "--snapshot --part a", "parted")["committed"]
    assert z.load(4, rows, "--snapshot --part a", "parted")["closed"] == 0
    rows = "id,v,n,mail\n1,a,1,m\n4,a,4,m\n"
    assert z.load(3, rows, "--changes --amend", "forgotten")["blocked"] == 2
    assert z.load(4, rows, table="forgotten")["blocked"] == 1
    z.fails(3, "read forgotten --as-of 2022-01-01", saying=["expire"])


def test_load_times_and_receipts_are_still_known(z):
    fixture = ROOT / "tests/fixtures/format-3/nightly"
    shutil.copytree(fixture, "t")
    assert z("read t --sort --with loaded_at") == Path(f"{fixture}-loaded-at.csv").read_text()
    write("w.toml", '[tables.t]\npath = "t"\napply = { inputs = "{date}.csv", changes = true }')
    os.utime(write("2022-01-02.csv", "id,v,n\n3,2,1\n"), (0, 0))
    assert "nothing to do" in z("run w.toml --date 2022-01-02 --replace")


def names_of(owner):
    if owner in COMMANDS:
        return flags_of(owner)
    kind = zipchain if owner == "zipchain" else getattr(zipchain, owner)
    return {*dir(kind), *getattr(kind, "__dataclass_fields__", ())}


def test_every_documented_name_is_still_there():
    listed = (ROOT / "tests/fixtures/documented-names.txt").read_text().replace("\n  ", " ")
    entries = [line.split(": ") for line in listed.splitlines()]
    assert len(entries) > 40
    assert [
        (owner, lost) for owner, names in entries if (lost := {*names.split()} - names_of(owner))
    ] == []


def rows_in(folder):
    """Each published row as text, with its partition."""
    rows = []
    for path in Path(folder).rglob("part-*"):
        if path.suffix == ".txt":
            found = [line.split("\1") for line in path.read_text().splitlines()]
        else:
            read = orc.read_table(path) if path.suffix == ".orc" else pq.ParquetFile(path).read()
            found = [[*row.items()] for row in read.to_pylist()]
        rows += [f"{path.relative_to(folder).parent} {row}" for row in found]
    return sorted(rows)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_a_published_folder_keeps_its_shape_and_takes_a_day(z, folder):
    shutil.copytree(folder.parents[1] / folder.name.split("-")[0], "t")
    shutil.copytree(folder, "out")
    z("publish t out")
    assert rows_in("out") == rows_in(folder) != []
    z.load(200, "id\n99\n", "--changes --evolve")
    assert z.json("publish t out")["added_columns"] == []
    [added] = set(rows_in("out")) - set(rows_in(folder))
    assert "99" in added and set(rows_in(folder)) < set(rows_in("out"))
    assert z.json("publish t out")["written"] == []


@pytest.mark.parametrize("folder", ICEBERG, ids=lambda path: path.name)
def test_an_iceberg_folder_takes_a_day_and_keeps_its_files(z, folder, monkeypatch):
    def mounted(io, location, new_input=PyArrowFileIO.new_input):
        return new_input(io, location.replace("/warehouse/out", str(Path("out").absolute())))

    monkeypatch.setattr(PyArrowFileIO, "new_input", mounted)
    shutil.copytree(folder.parents[1] / folder.name, "t")
    shutil.copytree(folder, "out")
    assert z.json("publish t out")["written"] == []
    z.load(200, "id\n2\n", "--changes --evolve")
    result = z.json("publish t out")
    assert (result["rows"], result["deleted"], result["warnings"]) == (2, 1, [])
    rows = by_path().scan().to_arrow()
    derived = [
        name for name in ("is_current", "version", "end_reason") if name in rows.schema.names
    ]
    assert arrow_rows(rows) == history(with_=derived)


@pytest.mark.parametrize("folder", ["published/forgotten-text", "iceberg/forgotten"])
def test_a_folder_of_format_2_refuses_a_table_that_lacks_its_commit(z, folder):
    fixtures = ROOT / "tests/fixtures/format-2"
    shutil.copytree(fixtures / "forgotten", "t")
    shutil.copytree(fixtures / folder, "out")
    for entry in sorted(Path("t/log").iterdir())[4:]:
        entry.unlink()
    z.fails(3, "publish t out", saying=["older copy", "--adopt"])
