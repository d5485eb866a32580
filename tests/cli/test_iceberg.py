"""Iceberg folders as pyiceberg reads them."""

import datetime
import shutil
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
import zipchain
from pyiceberg.conversions import to_bytes
from support.iceberg import arrow_rows, by_path, history, life
from support.program import day, files_in, write
from support.values import EVERY_TYPE

PUBLISH = "publish t out --format iceberg"


def published(folder="out", **scan):
    return arrow_rows(by_path(folder).scan(**scan).to_arrow())


def load(number, rows, **options):
    zipchain.open("t").apply(pa.table(rows), date=day(number), kind="changes", **options)


@pytest.fixture
def two_days(z):
    z("init t --key id")
    z.load(1, "id,city,phone\n1,A,secret\n2,B,secret\n")
    z.load(2, "id,city,phone\n1,C,secret\n")


@pytest.mark.parametrize("current", [False, True])
def test_each_step_of_a_life_is_one_snapshot(z, current):
    for count, step in enumerate(life(z), 1):
        result = z.json(PUBLISH + " --current" * current)
        assert result["warnings"] == [] and len(by_path().snapshots()) == count, step
        assert published() == history(current=current), step
    schema = by_path().schema()
    assert [(field.field_id, field.name, str(field.field_type)) for field in schema.fields] == [
        (1, "id", "int"),
        (2, "town", "string"),
        (3, "visits", "long"),
        (4, "paid", "decimal(11, 2)"),
        (5, "start_date", "date"),
        (6, "end_date", "date"),
        (7, "tier", "string"),
    ]
    assert len(published(row_filter="visits > 1000000 or paid > 1000")) == 1


def test_with_nothing_new_nothing_is_written(z, two_days):
    z(PUBLISH)
    before = files_in("out")
    z("compact t")
    z("vacuum t --keep 0d")
    assert z.json("publish t out")["written"] == [] and files_in("out") == before


def test_a_query_for_the_present_skips_the_closed_versions(z, two_days):
    z(PUBLISH)
    scans = [by_path().scan(f"end_date {sign} '9999-12-31'") for sign in "=<"]
    assert [[task.file.record_count for task in scan.plan_files()] for scan in scans] == [[2], [1]]


def test_an_older_snapshot_stays_readable_until_it_expires(z, two_days):
    first, before = z.json(PUBLISH)["snapshot"], history()
    z("rollback t --to", day(1))
    z("publish t out")
    assert published(snapshot_id=int(first)) == before != history()
    z.load(3, "id,city,phone\n1,D,\n")
    z("publish t out --keep 0d")
    assert len(by_path().snapshots()) == 1 and published() == history()


def test_every_type_and_a_struct_that_grows(z):
    z("init t --key id --grain timestamp --open-end null --version-column version")
    zoned = pa.array([1, None, 2**50], pa.timestamp("us", "UTC"))
    load(
        1,
        EVERY_TYPE.append_column("at", zoned).append_column(
            "count", pa.array([2**64 - 1, 0, None], pa.uint64())
        ),
    )
    z(PUBLISH)
    load(
        2,
        {"id": pa.array([1], pa.int32()), "place": [{"city": "A", "zip": [3], "floor": 2}]},
        evolve=True,
    )
    assert z.json("publish t out")["warnings"] == []
    assert published() == history()


def test_nanoseconds_are_refused_by_name(z):
    z("init t --key id --types 'seen:timestamp(9)'")
    load(1, {"id": [1], "seen": pa.array([1000], pa.timestamp("ns"))})
    z(PUBLISH)
    load(2, {"id": [1], "seen": pa.array([1001], pa.timestamp("ns"))}, evolve=True)
    z.fails(3, "publish t out", saying=["seen"])
    assert by_path().scan().to_arrow()["seen"].to_pylist() == [
        datetime.datetime(1970, 1, 1, microsecond=1)
    ]


def test_a_widening_that_iceberg_lacks_writes_all_anew(z):
    z("init t --key id")
    load(1, {"id": [1, 2], "paid": [Decimal("1.5"), None]})
    z(PUBLISH)
    load(2, {"id": [2], "paid": [Decimal("0.125")]}, evolve=True)
    assert "paid" in z.json("publish t out")["warnings"][0]
    assert published() == history()


def test_a_column_that_is_left_out_is_in_no_file(z, two_days):
    z(f"{PUBLISH} --keep 0d")
    z("publish t out --columns id,city")
    z("rename t phone mobile")
    z.load(3, "id,city,mobile\n1,D,secret\n")
    z("publish t out")
    assert published() == history(select="id,city")
    assert not any(b"secret" in content for content in files_in("out").values())


@pytest.mark.parametrize("mishap", ["lost file", "backup", "hint", "vacuum"])
def test_the_next_run_mends(z, two_days, mishap):
    shutil.copytree("t", "backup")
    z.load(3, "id,city,phone\n2,D,\n")
    written = z.json(PUBLISH)["written"]
    if mishap == "lost file":
        Path("out", written[0]).unlink()
    elif mishap == "backup":
        shutil.rmtree("t")
        shutil.move("backup", "t")
    elif mishap == "hint":
        write("out/metadata/version-hint.text", "0")
    else:
        z.load(3, "id,city,phone\n1,E,\n", "--changes --replace")
        z("vacuum t --keep 0d")
    assert len(z.json("publish t out")["warnings"]) == (mishap in ("lost file", "backup"))
    assert published() == history()


def test_a_moved_folder_and_another_table_need_adopt(z, two_days):
    z(PUBLISH)
    shutil.move("out", "moved 表")
    z.fails(3, "publish t", "moved 表", saying=["has moved", "--adopt"])
    z("publish t --adopt", "moved 表")
    assert published("moved 表") == history()
    z("init other --key code")
    z.load(1, "code\n7\n", table="other")
    z.fails(3, "publish other", "moved 表", saying=["another table"])
    z("publish other --adopt", "moved 表")
    assert published("moved 表") == history("other")


def test_publishes_at_once_all_end_well(z, two_days):
    for number in range(3, 8):
        z.load(number, f"id,city,phone\n1,{number},\n")
        assert [rival.wait() for rival in [z.start(PUBLISH) for _ in range(4)]] == [0] * 4
        assert published() == history()
    assert len(by_path().snapshots()) == 5


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ("out --format iceberg --layout flat", "--layout"),
        ("out --format iceberg --keep soon", "soon"),
        ("out --format iceberg --name a.b", "go together"),
        ("out --format iceberg --name a.b --catalog ftp://127.0.0.1", "thrift://"),
        ("out --keep 1d", "--format iceberg"),
        ("100% --format iceberg", "%"),
    ],
)
def test_wrong_calls_write_nothing(z, two_days, flags, saying):
    z.fails(2, f"publish t {flags}", saying=[saying])
    assert files_in(flags.split()[0]) == {}


def test_a_folder_keeps_its_kind(z, two_days):
    z(PUBLISH)
    z("publish t hive")
    write("taken/notes.txt", "mine")
    z.fails(2, "publish t out --format orc", saying=["another folder"])
    z.fails(2, "publish t out --current", saying=["another folder"])
    z.fails(2, "publish t hive --format iceberg", saying=["another folder"])
    z.fails(3, "publish t taken --format iceberg", saying=["empty folder"])


@pytest.mark.parametrize("layout", ["flat", "partitioned"])
def test_current_in_hives_formats(z, two_days, layout):
    z(f"publish t out --current --format hive --delimiter , --layout {layout}")
    z.load(3, "id,city,phone\n2,D,x\n")
    z("publish t out")
    lines = [line for path in Path("out").rglob("part-*") for line in path.read_text().split()]
    assert sorted(lines) == z.history("--current")


def test_python_has_the_same(z, two_days):
    result = zipchain.open("t").publish(Path("out"), format="iceberg", current=True, keep="0d")
    assert (result.rows, result.snapshot) == (2, str(by_path().current_snapshot().snapshot_id))
    assert published() == history(current=True)


def test_a_config_file_of_other_commands_changes_no_folder(z, two_days):
    write("t.toml", 'current = true\nkeep = "1d"\nname = "dws.users"\n')
    z("publish t hive --config t.toml")
    assert len(list(Path("hive").glob("dt=*"))) == 2


def test_the_statistics_of_a_file_are_true(z):
    z("init t --key id")
    load(1, EVERY_TYPE)
    z(PUBLISH)
    table = by_path()
    [task] = table.scan().plan_files()
    bounded = ["id", "tiny", "big", "money", "huge", "name", "bytes", "born"]
    for name in bounded:
        field, values = table.schema().find_field(name), EVERY_TYPE[name].drop_null().to_pylist()
        assert task.file.null_value_counts[field.field_id] == EVERY_TYPE[name].null_count
        assert task.file.lower_bounds[field.field_id] == to_bytes(field.field_type, min(values))
        assert task.file.upper_bounds[field.field_id] == to_bytes(field.field_type, max(values))
