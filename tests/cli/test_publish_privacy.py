"""What is left out, erased or private stays so in every folder and output file."""

import os
import shutil
import struct
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from support.iceberg import by_path
from support.program import files_in, write
from support.values import holders, load

KINDS = {
    "text": "--format hive",
    "orc": "--format orc",
    "flat": "--format parquet --layout flat",
    "iceberg": "--format iceberg",
}
EACH_KIND = pytest.mark.parametrize("kind", KINDS)
NOBODY = 65534


@pytest.fixture
def users(z):
    z("init t --key id")
    z.load(1, "id,city,phone\n1,Beijing,secret\n2,Xian,secret\n")


@EACH_KIND
@pytest.mark.parametrize("again", ["", "--columns id,city"])
def test_a_column_that_the_table_gains_stays_out_until_the_list_names_it(z, users, kind, again):
    z(f"publish t out {KINDS[kind]} --columns id,city")
    z.load(2, "id,city,phone,passport\n1,Beijing,secret,E123\n", "--changes --evolve")
    assert z.json(f"publish t out {again}")["left_out_columns"] == ["phone", "passport"]
    assert holders("E123") == {"t"}
    assert z.json("publish t out --columns id,city,passport")["added_columns"] == ["passport"]
    assert (holders("E123"), holders("secret")) == ({"t", "out"}, {"t"})


def test_a_narrower_list_takes_the_column_out_of_older_snapshots_too(z, users):
    z("publish t out --format iceberg --with is_current")
    z("publish t out --columns id,city")
    assert holders("secret") == {"t"}
    assert by_path().schema().column_names == ["id", "city", "start_date", "end_date", "is_current"]


def test_the_columns_of_a_first_publish_that_failed_are_remembered(z, users):
    z.load(2, 'id,city,phone\n1,"a,b",secret\n')
    z.fails(3, "publish t out --format hive --delimiter , --columns id,city", saying=["ORC"])
    z("publish t out --format orc")
    assert (holders("Xian"), holders("secret")) == ({"t", "out"}, {"t"})


@EACH_KIND
@pytest.mark.parametrize("lost", ["_zipchain/published.json", "_zipchain"])
def test_a_folder_whose_record_is_lost_keeps_the_columns_that_it_shows(z, users, kind, lost):
    first = f"{KINDS[kind]} --columns id,city --with version"
    z(f"publish t out {first}")
    shutil.rmtree("out/_zipchain") if lost == "_zipchain" else os.remove(f"out/{lost}")
    for flags in ("", first):
        z.fails(3, f"publish t out {flags}", saying=["record", "--adopt"])
    # Text has no names, so it needs the flags again.
    z(f"publish t out --adopt {first if kind == 'text' else ''}")
    z.load(2, "id,city,phone,passport\n1,Wuhan,secret,secret\n", "--changes --evolve")
    z("publish t out")
    assert (holders("Wuhan"), holders("secret")) == ({"t", "out"}, {"t"})


def test_another_table_that_lacks_a_listed_column_must_give_its_own_list(z, users):
    z("publish t out --columns id,city")
    z("init u --key id")
    z.load(1, "id,town,phone\n1,Wuhan,secret\n", table="u")
    z.fails(3, "publish u out --adopt", saying=["--columns"])
    assert z.json("publish u out --adopt --columns id,town")["left_out_columns"] == ["phone"]


@EACH_KIND
def test_a_folder_that_has_seen_an_erase_refuses_an_older_copy(z, users, kind):
    shutil.copytree("t", "backup")
    for number in (2, 3, 4):
        z.load(number, f"id,city,phone\n2,{number},\n")
    z("erase t --key-value 1")
    z(f"publish t out {KINDS[kind]}")
    before = files_in("out")
    z.fails(3, "publish backup out", saying=["older copy", "--adopt"])
    assert files_in("out") == before
    z("erase backup --key-value 1")
    z("publish backup out --adopt")
    z("publish backup out")
    assert holders("Beijing") == {"t", "backup"}


def test_an_erase_in_a_backup_reaches_the_snapshots_of_the_lost_future(z, users):
    shutil.copytree("t", "backup")
    for number in (2, 3, 4):
        z.load(number, f"id,city,phone\n2,{number},\n")
    z("publish t out --format iceberg")
    z("erase backup --key-value 1")
    z("publish backup out")
    assert "out" not in holders("Beijing")


def test_a_record_that_is_put_back_brings_back_no_column_and_no_key(z, users):
    shutil.copytree("t", "backup")
    z("publish t out --format iceberg")
    stale = Path("out/_zipchain/published.json").read_bytes()
    z("erase t --key-value 1")
    z("publish t out --columns id,city")
    write("out/_zipchain/published.json", stale)
    z.fails(3, "publish backup out", saying=["older copy"])
    assert z.json("publish t out")["left_out_columns"] == ["phone"]
    os.remove("out/_zipchain/published.json")
    z.fails(3, "publish backup out", saying=["older copy"])


@pytest.mark.parametrize("moved", ["dt=*", "dt=*/part-*"])
def test_a_link_in_the_place_of_published_rows_is_a_stray(z, users, moved):
    z("publish t out --format hive")
    path = next(Path("out").glob(moved))
    path.rename("cold")
    path.symlink_to(Path("cold").absolute())
    z.fails(3, "publish t out", saying=["dt=9999-12-31", "--adopt"])
    assert z.json("publish t out --adopt")["rows"] == 2
    assert not any(path.is_symlink() for path in Path("out").rglob("*"))


def acl(user):
    """The owner has all rights, this user may read and list, and nobody else has any."""
    entries = [(0x01, 7, -1), (0x02, 5, user), (0x04, 0, -1), (0x10, 5, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def permissions(path):
    status = os.stat(path)
    return (
        status.st_mode,
        status.st_gid,
        {name: os.getxattr(path, name) for name in os.listxattr(path)},
    )


def make_private(path):
    os.chown(path, -1, NOBODY if os.geteuid() == 0 else os.getgroups()[-1])
    os.chmod(path, 0o2700 if os.path.isdir(path) else 0o600)
    os.setxattr(path, "system.posix_acl_access", acl(NOBODY))
    if os.path.isdir(path):
        os.setxattr(path, "system.posix_acl_default", acl(NOBODY - 1))
    return permissions(path)


@pytest.mark.parametrize(
    ("layout", "folder"), [("flat", "out"), ("partitioned", "out/dt=9999-12-31")]
)
def test_a_folder_and_its_files_keep_their_mode_group_and_acl(z, users, layout, folder):
    z(f"publish t out --layout {layout}")
    of_file = {make_private(path)[0] for path in Path(folder).glob("part-*")}
    of_folder, of_record = make_private(folder), make_private("out/_zipchain/published.json")
    z.load(2, "id,city,phone\n1,Wuhan,secret\n")
    z("publish t out")
    files = list(Path("out").rglob("part-*"))
    assert all(permissions(path.parent) == of_folder for path in files)
    assert {permissions(path)[0] for path in files} == of_file
    assert permissions("out/_zipchain/published.json") == of_record


def test_the_new_files_of_an_iceberg_table_are_as_private_as_the_old(z, users):
    def holding_values():
        files = (path for path in Path("out").rglob("0*") if path.is_file())
        return {path: permissions(path) for path in files}

    z("publish t out --format iceberg")
    before = {path: make_private(path) for path in holding_values()}
    z("erase t --key-value 1")
    z("publish t out")
    assert holding_values().keys().isdisjoint(before)
    assert all(each in before.values() for each in holding_values().values())


def test_an_adopted_folder_and_its_old_files_stay_private(z, users):
    z("publish t out")
    shutil.rmtree("out/_zipchain")
    before = make_private("out")
    assert (
        permissions(z.json("publish t out --adopt")["moved_aside"]) == permissions("out") == before
    )


@pytest.mark.parametrize("command", ["read t -o", "report t -o"])
def test_an_output_file_keeps_its_permissions_and_a_link_its_target(z, users, command):
    before = make_private(write("old.csv", "old"))
    os.symlink("old.csv", "link.csv")
    z(command, "link.csv")
    assert permissions("old.csv") == before and "Beijing" in Path("old.csv").read_text()
    assert sorted(os.listdir()) == ["link.csv", "old.csv", "t"] and os.path.islink("link.csv")


@pytest.mark.parametrize(
    ("value", "shifted_in"),
    [
        (datetime(2022, 1, 2, 3), {"parquet"}),
        (datetime(1899, 1, 2, 3), {"parquet", "orc"}),
        (date(1500, 1, 1), {"parquet", "orc"}),
        ([date(1582, 10, 10)], {"parquet", "orc", "hive"}),
        (date(1582, 10, 15), set()),
    ],
    ids=str,
)
@pytest.mark.parametrize("form", ["parquet", "orc", "hive"])
def test_without_a_reader_a_value_that_one_would_shift_is_refused(z, value, shifted_in, form):
    load(z, pa.table({"id": [1, 2], "odd": [value, None]}))
    if form in shifted_in:
        z.fails(3, f"publish t out --format {form}", saying=["'odd'", "--reader", "--time-zone"])
        assert z.json(f"publish t out --format {form} --reader standard")["rows"] == 2
    else:
        z(f"publish t out --format {form}")
        assert z.json("publish t out --reader standard")["written"] == []


def test_a_location_with_a_password_is_not_stored(z, users):
    said = z.fails(2, "publish t out --format iceberg --location s3a://ann:SECRET@bucket/out")
    assert "SECRET" not in said and files_in("out") == {}
