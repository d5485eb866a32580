"""A publish removes only what its record lists, and never begins a folder again unasked."""

import fcntl
import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.iceberg import arrow_rows, by_path, history
from support.program import files_in, write

KINDS = {
    "partitioned": "--format parquet",
    "flat": "--format parquet --layout flat",
    "iceberg": "--format iceberg --keep 0d",
}
EACH_KIND = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def z(z):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n2,a\n")
    return z


def data_file():
    return next(path for path in Path("out").rglob("*.parquet") if "_zipchain" not in path.parts)


def newest_metadata():
    return Path(f"out/metadata/v{Path('out/metadata/version-hint.text').read_text()}.metadata.json")


def commit_as_another_engine(properties, ending=".metadata.json", opener=open):
    table = json.loads(newest_metadata().read_text())
    table["properties"] |= properties
    version = int(Path("out/metadata/version-hint.text").read_text()) + 1
    with opener(f"out/metadata/v{version}{ending}", "wt") as file:
        json.dump(table, file)
    return Path(f"out/metadata/v{version}{ending}")


@EACH_KIND
@pytest.mark.parametrize("stray", ["table", "copy", "look-alike", "partition"])
def test_a_stray_stops_the_publish_until_it_is_adopted(z, kind, stray):
    z(f"publish t out {KINDS[kind]}")
    own = data_file()
    path = {
        "table": Path("out/orders"),
        "copy": own.with_suffix(".bak.parquet"),
        "look-alike": own.with_stem(
            ("0000000001" if kind == "iceberg" else "part") + "-" + "0" * 16
        ),
        "partition": Path("out/dt=2021-12-31"),
    }[stray]
    if stray == "table":
        z("init out/orders --key id")
    else:
        write(path / own.name if stray == "partition" else path, own.read_bytes())
    z.load(2, "id,v\n1,b\n")
    before = files_in("out")
    z.fails(3, "publish t out", saying=[str(path.relative_to("out")), "--adopt"])
    assert files_in("out") == before

    aside = z.json("publish t out --adopt")["moved_aside"] or "out"
    strays = {name: data for name, data in before.items() if name.is_relative_to(path)}
    assert strays and all(
        Path(aside, name.relative_to("out")).read_bytes() == data for name, data in strays.items()
    )
    z("publish t out")


@EACH_KIND
def test_hidden_files_stay_where_they_are(z, kind):
    z(f"publish t out {KINDS[kind]}")
    hidden = [write("out/.git/HEAD", "x"), write(data_file().with_name("_SUCCESS"), "x")]
    inodes = [path.stat().st_ino for path in hidden]
    z.load(2, "id,v\n1,b\n")
    assert z.json("publish t out")["rows"] > 0
    assert [path.stat().st_ino for path in hidden] == inodes
    assert sorted(os.listdir()) == ["out", "t"]


def test_an_empty_partition_that_an_engine_made_stops_nothing(z):
    z("publish t out")
    for day in ("2020-01-01", "2022-01-01"):
        os.mkdir(f"out/dt={day}")
    z.load(2, "id,v\n1,b\n")
    assert z.json("publish t out")["written"] == ["dt=2022-01-01", "dt=9999-12-31"]


def test_a_folder_of_the_table_is_never_published_into(z):
    z.fails(2, "publish t t/rows --adopt", saying=["its folders"])


@pytest.mark.parametrize(
    ("kind", "lease"), [("partitioned", "out/_zipchain"), ("flat", "_out.zipchain")]
)
def test_a_publish_waits_for_the_lease_and_then_reads_the_table(z, kind, lease):
    z(f"publish t out {KINDS[kind]}")
    z.load(2, "id,v\n1,b\n")
    with open(write(f"{lease}/lease", ""), "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        waiting = z.start("publish t out")
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(0.5)
        z("erase t --key-value 1")
    assert waiting.wait() == 0 and z.json("publish t out")["written"] == []
    assert list(Path().rglob("lease")) == []


@EACH_KIND
def test_first_publishes_at_once_all_end_well(z, kind):
    assert [
        rival.wait() for rival in [z.start(f"publish t out {KINDS[kind]}") for _ in range(4)]
    ] == [0] * 4
    assert (
        len([path for path in Path("out").rglob("*.parquet") if "_zipchain" not in path.parts]) == 1
    )


def test_a_table_that_is_gone_is_begun_anew_only_with_adopt_and_leaves_nothing(z):
    for number in range(2, 6):
        z.load(number, f"id,v\n1,secret{number}\n")
        z("publish t out --format iceberg")
    for path in Path("out/metadata").glob("v*"):
        path.unlink()
    before = files_in("out")
    z.fails(3, "publish t out", saying=["is gone", "--adopt"])
    assert files_in("out") == before
    z("publish t out --adopt")
    assert (
        set(files_in("out/data")).isdisjoint(before)
        and arrow_rows(by_path().scan().to_arrow()) == history()
    )


@pytest.mark.parametrize(
    "cut", ["metadata/v1.metadata.json", "_zipchain/0*.json", "_zipchain/published.json"]
)
def test_adopt_gets_past_a_file_that_is_cut(z, cut):
    z("publish t out --format iceberg")
    [path] = Path("out").glob(cut)
    path.write_bytes(path.read_bytes()[:100])
    z.load(2, "id,v\n1,b\n")
    z.fails(1 if "published" in cut else 3, "publish t out", saying=["damaged", "--adopt"])
    z("publish t out --adopt")
    z("publish t out")
    assert arrow_rows(by_path().scan().to_arrow()) == history()


def test_a_first_publish_that_fails_at_the_catalog_is_remembered(z):
    flags = "--format iceberg --catalog thrift://127.0.0.1:1 --name db.t"
    for command in (f"publish t out {flags}", "publish t out"):
        z.fails(1, command, saying=["cannot reach 127.0.0.1:1"])
    assert os.listdir("out") == ["_zipchain"]


def test_with_gc_disabled_no_snapshot_expires_and_no_file_goes(z):
    z("publish t out --format iceberg --keep 0d")
    commit_as_another_engine({"gc.enabled": "false"})
    before = set(files_in("out"))
    z("erase t --key-value 1")
    assert "gc.enabled" in z.json("publish t out")["warnings"][0]
    assert before <= set(files_in("out")) and len(by_path().snapshots()) == 2
    write("w.toml", '[tables.t]\npath = "t"\npublish.dir = "out"\nsubjects.user = "id"')
    assert z.run("erase w.toml --subject user=1").returncode == 3 and "gc.enabled" in z("status t")
    commit_as_another_engine({"gc.enabled": "true"})
    assert z.json("publish t out")["warnings"] == [] and len(by_path().snapshots()) == 1
    z("erase w.toml --subject user=1")


def test_another_engines_compressed_metadata_is_built_on_and_kept(z):
    z("publish t out --format iceberg")
    theirs = commit_as_another_engine({"owner": "them"}, ".gz.metadata.json", gzip.open)
    z.load(2, "id,v\n1,b\n")
    z("publish t out")
    assert newest_metadata().name == "v3.metadata.json" and by_path().properties["owner"] == "them"
    plain = commit_as_another_engine({"owner": "others"})
    for number in range(3, 17):
        z.load(number, f"id,v\n1,{number}\n")
        z("publish t out")
    assert theirs.exists() and plain.exists() and not Path("out/metadata/v3.metadata.json").exists()


def test_trino_is_given_the_newest_metadata_file(z):
    z("publish t out --format iceberg")
    shutil.copy(newest_metadata(), "out/metadata/00009-of-trino.metadata.json")
    z.load(2, "id,v\n1,b\n")
    z("publish t out")
    assert "metadata_file_name => 'v2.metadata.json'" in z(
        "sql t partitions --dialect trino --name db.t --location out"
    )


def test_a_publish_with_nothing_new_still_expires_snapshots(z):
    z("publish t out --format iceberg")
    z.load(2, "id,v\n1,b\n")
    z("publish t out")
    assert len(by_path().snapshots()) == 2
    assert z.json("publish t out --keep 0d")["written"] == [] and len(by_path().snapshots()) == 1


def test_a_folder_that_is_only_named_like_a_spill_stays(z):
    mine = write("tmp/zipchain-spill-backup/notes", "mine")
    z.load(2, "id,v\n1,b\n", "--changes --dry-run --temp-dir tmp")
    assert mine.exists()
