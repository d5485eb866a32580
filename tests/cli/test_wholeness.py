"""An input that is cut, unfinished or changing is refused, and no column is lost unsaid."""

import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zipchain
from support.program import day, keys, write

SNAPSHOT = f"--snapshot --date {day(2)}"


@pytest.fixture
def z(z):
    z("init t --key id")
    return z


@pytest.mark.parametrize("path", ["dump", "-"])
@pytest.mark.parametrize(("form", "mark"), [("mysql", "\t"), ("postgres", ",")])
def test_a_dump_without_its_last_line_break_is_cut(z, form, mark, path):
    whole, command = f"id{mark}v\n1{mark}1250\n", f"apply t {path} {SNAPSHOT} --input-format {form}"
    write("dump", whole[:-3])
    z.fails(3, command, given=whole[:-3], saying=["cut short"])
    write("dump", whole)
    z(command, given=whole)
    assert z.current() == ["1,1250"]


@pytest.mark.parametrize(
    ("before", "after", "refused"),
    [(100, 1, True), (21, 10, True), (22, 11, False), (11, 1, False)],
)
def test_a_snapshot_may_not_delete_over_ten_keys_and_over_half(z, before, after, refused):
    z.load(1, keys(before), "--snapshot")
    if refused:
        z.fails(3, f"apply t - {SNAPSHOT}", given=keys(after), saying=["--max-delete"])
    z.load(2, keys(after), "--snapshot" + " --max-delete 100" * refused)
    assert len(z.current()) == after


def test_an_empty_snapshot_that_deletes_nothing_is_loaded(z):
    z.load(1, keys(1), "--snapshot")
    z.load(2, keys(0), "--snapshot --max-delete 100")
    assert z.load(3, keys(0), "--snapshot")["committed"]
    assert z.history() == [f"0,a,{day(1)},{day(1)}"]


@pytest.mark.parametrize("name", ["_temporary/0/1.csv", "1.csv._COPYING_"])
def test_a_folder_that_is_being_written_has_not_come(z, name):
    write("in/0.csv", "id,v\n1,a\n")
    write(f"in/{name}", "id,v\n2,b\n")
    ran = z.run(f"apply t in {SNAPSHOT} --json")
    assert ran.returncode == 3 and '"missing_input"' in ran.stdout
    Path("in", name).rename("in/1.csv")
    shutil.rmtree("in/_temporary", ignore_errors=True)
    z(f"apply t in {SNAPSHOT}")
    assert z.current() == ["1,a", "2,b"]


def test_no_advice_for_a_late_snapshot_leads_to_deleting_every_key(z):
    z.load(1, keys(3), "--snapshot")
    assert "empty folder" not in z.fails(3, f"apply t in {SNAPSHOT}", saying=["has come"])
    Path("in").mkdir()
    z.fails(3, f"apply t in {SNAPSHOT}", saying=["has come", "only if the source itself is empty"])
    z(f"apply t in --changes --date {day(2)}")
    assert len(z.current()) == 3


@pytest.mark.parametrize("count", [1000, 1001], ids=["same size", "longer"])
def test_a_file_that_is_rewritten_during_its_load_is_refused(z, count):
    path = write("in.csv", keys(1000, "old"))
    # An old time tells the two apart even where the clock of the file system is coarse.
    os.utime(path, (0, 0))

    def rewrite(progress):
        if path.stat().st_mtime == 0:
            path.write_text(keys(count, "new"))

    with pytest.raises(zipchain.RefusedError, match=r"in\.csv.*changed"):
        zipchain.open("t", progress=rewrite).apply("in.csv", date=day(2), kind="snapshot")
    z(f"apply t in.csv {SNAPSHOT}")
    assert z.current("v") == ["new"] * count


@pytest.mark.parametrize(
    ("backup", "form", "rows"),
    [
        ("--\n-- PostgreSQL database dump\n--\n\nSET a = 0;\n", "postgres", "id,v\n1,a\n"),
        ("PGDMP\x01\x0e\x00\x04\x08\x01", "postgres", "id,v\n1,a\n"),
        ("-- MySQL dump 10.13  Distrib 8.0.36, for Linux\n--\n", "mysql", "id\tv\n1\ta\n"),
        ("/*M!999999\\- enable the sandbox mode */\n-- MariaDB dump\n", "mysql", "id\tv\n1\ta\n"),
    ],
)
def test_a_backup_is_told_from_a_dump_of_rows(z, backup, form, rows):
    advice = f"--input-format {form}"
    write("backup.sql", backup)
    for flags in ("", advice):
        said = z.fails(3, f"apply t backup.sql {SNAPSHOT} {flags}", saying=[advice])
        assert "--delimiter" not in said
    z.load(2, rows, f"--snapshot {advice}")
    assert z.current() == ["1,a"]


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize(
    ("advice", "row"), [("--type region:string", "1,a,south"), ("--drop region", "1,a")]
)
def test_a_folders_value_is_a_column_or_is_dropped_by_name(z, advice, row, loaded):
    if loaded:
        z.load(1, "id,v\n1,a\n")
    write("in/region=south/0.csv", "id,v\n1,a\n")
    # A table that has rows gains its columns by --evolve.
    evolves = loaded and "--type" in advice
    z.fails(3, f"apply t in {SNAPSHOT}", saying=["--evolve" if evolves else advice])
    if not evolves:
        z(f"alter t {advice}")
    z(f"apply t in {SNAPSHOT}" + " --evolve" * evolves)
    assert [sorted(line.split(",")) for line in z.current()] == [sorted(row.split(","))]


def test_evolve_reports_what_it_added_omitted_and_widened(z):
    table = zipchain.open("t")
    first = pa.table({"id": [1], "n": pa.array([1], pa.int32()), "caption": ["a"]})
    table.apply(first, date=day(1), kind="snapshot")
    pq.write_table(pa.table({"id": [1], "n": [2**40], "headline": ["a"]}), "in.parquet")
    z.fails(3, f"apply t in.parquet {SNAPSHOT}", saying=["--evolve"])
    result = z.json(f"apply t in.parquet {SNAPSHOT} --evolve")
    expected = {"added": ["headline"], "omitted": ["caption"], "widened": ["n"]}
    for report in (result, table.log()[-1].__dict__):
        assert {kind: report[f"{kind}_columns"] for kind in expected} == expected
    assert "headline" in z("log t") and "caption" in z("log t")
    assert z.current("n,headline") == [f"{2**40},a"]
