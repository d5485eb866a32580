"""Hive tables by name, as inputs and as what is published, and what can go wrong with them."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
import zipchain
from hive_metastore import ttypes
from support.catalogs import SERVERS, drop_table, hive_table, rename_table, thrift_client
from support.program import ROOT, day, files_in, write

HIVE = "org.apache.hadoop.hive."
TEXT = ("org.apache.hadoop.mapred.TextInputFormat", f"{HIVE}serde2.lazy.LazySimpleSerDe")
ORC = (f"{HIVE}ql.io.orc.OrcInputFormat", f"{HIVE}ql.io.orc.OrcSerde")
PARQUET = (
    f"{HIVE}ql.io.parquet.MapredParquetInputFormat",
    f"{HIVE}ql.io.parquet.serde.ParquetHiveSerDe",
)
EVERY_VERSION = pytest.mark.parametrize(
    "uri", [name for name in SERVERS if name.startswith("metastore")], indirect=True
)


@pytest.fixture(params=["metastore23"])
def uri(request, catalog_uri):
    return catalog_uri(request.param)


def fields(columns):
    return [ttypes.FieldSchema(*column.split(":", 1)) for column in columns.split()]


class HiveTable:
    def __init__(self, uri, name):
        self.uri, self.name = uri, name
        self.source = f"{uri} --source-table {name}"
        self.publish = f"publish t --catalog {uri} --name {name}"

    def call(self, method, *arguments):
        with thrift_client(self.uri) as client:
            return getattr(client, method)(*arguments)

    def storage(self, place, columns, kind=TEXT, serde=None):
        return ttypes.StorageDescriptor(
            cols=fields(columns),
            location=f"file:{Path(place).absolute()}",
            inputFormat=kind[0],
            outputFormat=f"{HIVE}ql.io.HiveIgnoreKeyTextOutputFormat",
            serdeInfo=ttypes.SerDeInfo(None, kind[1], serde or {}),
        )

    def create(self, columns, keys="dt:string", kind=TEXT, serde=None, properties=None):
        database, table = self.name.split(".")
        self.call(
            "create_table",
            ttypes.Table(
                table,
                database,
                sd=self.storage("table", columns, kind, serde),
                partitionKeys=fields(keys),
                parameters={"EXTERNAL": "TRUE"} | (properties or {}),
                tableType="EXTERNAL_TABLE",
            ),
        )

    def add(self, values, place, *storage):
        sd = self.storage(place, *storage) if storage else self.get().sd
        sd.location = f"file:{Path(place).absolute()}"
        partition = ttypes.Partition(values.split("/"), *self.name.split("."), sd=sd, parameters={})
        self.call("add_partition", partition)

    def get(self):
        return hive_table(self.uri, self.name)

    def alter(self, change):
        table = self.get()
        change(table)
        self.call("alter_table", *self.name.split("."), table)

    def partitions(self):
        return {p.values[0]: p for p in self.call("get_partitions", *self.name.split("."), -1)}

    def folder(self):
        return Path(self.get().sd.location.removeprefix("file:").split("/_zipchain")[0])

    def unshown_files(self):
        shown = sum(int(part.parameters["numFiles"]) for part in self.partitions().values())
        return len(list(self.folder().rglob("part-*"))) - shown

    def rows(self):
        """As an engine finds them, and checked against the counts."""
        rows = []
        for part in list(self.partitions().values()) or [self.get()]:
            files = Path(part.sd.location.removeprefix("file:")).glob("[!_.]*")
            found = [row for file in files for row in pyarrow.orc.read_table(file).to_pylist()]
            assert int(part.parameters["numRows"]) == len(found)
            assert json.loads(part.parameters["COLUMN_STATS_ACCURATE"]) == {"BASIC_STATS": "true"}
            rows += [",".join(str(row.get(c.name) or "") for c in part.sd.cols) for row in found]
        return sorted(rows)


@pytest.fixture
def table(uri, name):
    return HiveTable(uri, name)


def save(path, **columns):
    write(path, "")
    writer = pyarrow.orc if str(path).endswith("orc") else pyarrow.parquet
    writer.write_table(pa.table(columns), path)


@EVERY_VERSION
def test_each_partition_is_read_as_hive_would(z, table):
    serde = {"field.delim": "\t", "escape.delim": "\\", "serialization.encoding": "GBK"}
    columns = "id:int city:string paid:decimal(6,2)"
    table.create(columns, "ds:string", TEXT, serde, {"serialization.null.format": "-"})
    write("elsewhere/a=b/0", "1\t北京\\\tx\n2\t-\n".encode("gbk"))
    table.add("20220101", "elsewhere/a=b", "id:int city:string", TEXT, serde)
    save("b/0.orc", _col0=[1], _col1=["Xian"])
    table.add("20220102", "b", columns, ORC)
    save("c/0.parquet", CITY=["Wuhan"], id=[2], paid=["1.5"], gone=["x"])
    table.add("20220104", "c", columns, PARQUET)

    z("init t --key id")
    assert z.json(f"backfill t {table.source} --changes")["missing"] == [day(3)]
    assert z.history() == [
        "1,北京\tx,,2022-01-01,2022-01-01",
        "1,Xian,,2022-01-02,9999-12-31",
        "2,,,2022-01-01,2022-01-03",
        "2,Wuhan,1.50,2022-01-04,9999-12-31",
    ]
    schema = zipchain.open("t").read().to_arrow().schema
    assert schema.types[:3] == [pa.int32(), pa.string(), pa.decimal128(6, 2)]
    ran = z.run(f"apply t {table.source} --date {day(3)} --changes --json")
    assert "missing_input" in ran.stdout + ran.stderr and ran.returncode == 3


def test_other_partition_keys_are_columns(z, table):
    table.create("id:int", "region:int dt:string")
    for region in (1, 2):
        write(f"r{region}/0", f"{region}0\n")
        table.add(f"{region}/{day(1)}", f"r{region}")
    z(f"init t --key id --like {table.source}")
    z(f"apply t {table.source} --date {day(1)} --snapshot")
    assert z.current() == ["10,1", "20,2"]


def test_a_night_catches_up_by_name_and_status_sees_the_metastore(z, table):
    table.create("id:int v:string")
    source = f'inputs = "{table.uri}", source-table = "{table.name}", changes = true'
    target = f'catalog = "{table.uri}", name = "{table.name}_his"'
    steps = f"apply = {{ {source} }}\npublish = {{ {target} }}"
    write("w.toml", f'[tables.t]\npath = "t"\ninit.key = "id"\n{steps}')
    status = f"status w.toml --expect {day(3)}"
    for number in (1, 3, 2):
        write(f"p{number}/0", f"1\1{number}\n")
        table.add(day(number), f"p{number}")
        assert z.run(status).returncode == 1
        z(f"run w.toml --date {day(1 if number == 1 else 3)} --catch-up")
    z(status)
    published = HiveTable(table.uri, table.name + "_his")
    assert published.rows() == z.history() and len(z.history()) == 3
    published.call("drop_partition", *published.name.split("."), ["9999-12-31"], False)
    assert "does not show" in z.run(status).stdout
    z(f"run w.toml --date {day(3)}")
    z(status)
    drop_table(table.uri, published.name)
    assert "no such table" in z.run(status).stdout


def test_partitions_that_are_no_whole_days_are_not_taken_for_one(z, table):
    table.create("id:int", "month:string")
    write("m/0", "1\n")
    table.add("1", "m")
    z("init t --key id")
    apply = f"apply t {table.source} --date {day(1)} --snapshot"
    z.fails(3, apply, saying=["month", "--partition-name", "--drop month"])
    table.add(f"{day(1)} 00:00:00", "m")
    z.fails(3, apply, "--partition-name", "month", saying=["not a whole day"])


def test_a_column_that_may_have_been_renamed_is_refused(z, table):
    table.create("id:int town:string", "", ORC)
    save("table/0.orc", id=[1], city=["Xian"])
    z("init t --key id")
    z.fails(3, f"apply t {table.source} --date {day(1)} --snapshot", saying=["city", "town"])


@pytest.mark.parametrize(
    ("kind", "properties", "saying"),
    [
        ((TEXT[0], f"{HIVE}serde2.OpenCSVSerde"), {}, "OpenCSVSerde"),
        (("org.apache.hadoop.mapred.SequenceFileInputFormat", TEXT[1]), {}, "SequenceFile"),
        (TEXT, {"skip.header.line.count": "1"}, "skip.header.line.count"),
        (PARQUET, {"spark.sql.sources.provider": "delta"}, "delta"),
    ],
)
def test_what_would_be_misread_is_refused_by_name(z, table, kind, properties, saying):
    table.create("id:int", "", kind, None, properties)
    z.fails(3, f"audit {table.source} --key id", saying=[table.name, saying])


@pytest.mark.parametrize("uri", ["metastore31"], indirect=True)
@pytest.mark.parametrize("kind", ["default", "insert_only"])
def test_an_acid_table_is_refused_by_name(z, table, kind):
    sd = table.storage("table", "id:int", ORC)
    sd.outputFormat = f"{HIVE}ql.io.orc.OrcOutputFormat"
    properties = {"transactional": "true", "transactional_properties": kind}
    database, name = table.name.split(".")
    acid = ttypes.Table(name, database, sd=sd, parameters=properties, tableType="MANAGED_TABLE")
    acid.partitionKeys = []
    table.call("create_table", acid)
    z("init t --key id --types id:int")
    for command in (f"audit {table.source} --key id", f"{table.publish} --adopt"):
        z.fails(3, command, saying=[table.name, "ACID"])


@pytest.fixture
def published(z, table):
    """Two nights are published."""
    z("init t --key id --types id:int,n:int")
    for number in (1, 2):
        z.load(number, f"id,n,phone\n1,{number},138\n{number + 1},7,139\n")
        z(f"{table.publish} --columns id,n")
    return lambda: sorted(z.history("--select id,n"))


@EVERY_VERSION
@pytest.mark.parametrize("flags", ["", "--layout flat", "--in-place", "--in-place --layout flat"])
def test_the_metastore_follows_a_table(z, table, flags):
    z("init t --key id --types id:int,n:int")
    z.load(1, "id,n\n1,1\n2,1\n")
    assert z.json(f"{table.publish} {flags}")["partitions_due"] is False
    target = f'catalog = "{table.uri}", name = "{table.name}"'
    write("w.toml", f'[tables.t]\npath = "t"\npublish = {{ {target} }}')
    steps = [
        lambda: z.load(2, "id,n\n1,2\n"),
        lambda: z.load(3, "id,n\n2,3\n"),
        lambda: z(f"drop-load t --date {day(2)}"),
        lambda: z("alter t --type n:string"),
        lambda: z("alter t --type n:bigint"),
    ]
    for step in steps:
        step()
        z(table.publish)
        assert table.rows() == sorted(z.history())
        assert z.json("status w.toml")["tables"][0]["folders_behind"] == []
    assert [column.type for column in table.get().sd.cols] == ["int", "bigint", "string", "string"]
    before = table.get(), table.partitions(), files_in(table.folder())
    assert z.json(table.publish)["written"] == []
    assert (table.get(), table.partitions(), files_in(table.folder())) == before


def test_old_files_stay_for_keep_unless_a_key_is_erased(z, table, published):
    assert table.unshown_files() > 0
    z(f"{table.publish} --keep 0d")
    assert table.unshown_files() == 0
    z("erase t --key-value 1")
    z(f"{table.publish} --keep 7d")
    assert table.unshown_files() == 0 and table.rows() == published()


def test_a_renamed_table_needs_its_name_and_a_dropped_one_adopt(z, table, published):
    folder, renamed = table.folder(), HiveTable(table.uri, table.name + "2")
    rename_table(table.uri, table.name, renamed.name)
    z.load(3, "id,n,phone\n1,3,138\n")
    z.fails(3, table.publish, saying=["renamed", "--name"])
    z(renamed.publish)
    assert renamed.rows() == published()
    drop_table(table.uri, renamed.name)
    z.fails(3, f"publish t {folder}", saying=["--adopt"])
    z(f"publish t {folder} --adopt")
    assert renamed.rows() == published()


def test_an_erasure_names_the_folder_that_a_dropped_table_has_left(z, table, published):
    write("w.toml", '[tables.t]\npath = "t"\nsubjects = { customer = "id" }')
    erase, folder = "erase w.toml --subject customer=1", table.folder()
    renamed = HiveTable(table.uri, table.name + "2")
    rename_table(table.uri, table.name, renamed.name)
    assert str(folder) in z.run(erase).stdout
    z(renamed.publish)
    z(erase)
    drop_table(table.uri, renamed.name)
    assert str(folder) in z.run(erase.replace("=1", "=2")).stdout
    shutil.rmtree(folder)
    z(erase)


def test_a_folder_of_format_3_whose_locations_are_switched_takes_a_day(z, table):
    fixtures = ROOT / "tests/fixtures/format-3"
    shutil.copytree(fixtures / "cursor", "t")
    shutil.copytree(fixtures / "switched", "out")
    files = {*Path("out").rglob("part-*")}
    z(f"publish t out --catalog {table.uri} --name {table.name} --adopt")
    assert table.rows() == z.history("--select id,v") and files <= {*Path("out").rglob("part-*")}
    z("apply t - --date 2022-06-01 --changes --evolve", given="id,v\n1,later\n")
    z("publish t out")
    assert table.rows() == sorted(z.history("--select id,v"))


def test_a_table_that_is_dropped_with_its_files_keeps_its_columns(z, table, published):
    folder = table.folder()
    drop_table(table.uri, table.name)
    shutil.rmtree(folder)
    z.fails(3, table.publish, saying=["dropped", "--adopt"])
    z(f"{table.publish} --adopt")
    assert "phone" not in [column.name for column in table.get().sd.cols]
    assert table.rows() == published()


def test_a_folder_is_not_published_under_two_names(z, table, published):
    second = f"publish t {table.folder()} --catalog {table.uri} --name {table.name}2 --adopt"
    z.fails(3, second, saying=[table.name, "only one table"])
    assert table.rows() == published()


def test_a_lost_record_needs_adopt_and_keeps_the_columns(z, table, published):
    (table.folder() / "_zipchain/published.json").unlink()
    for command in (table.publish, f"publish t {table.folder()} --adopt"):
        z.fails(3, command, saying=["lost", "--columns"])
    z(f"{table.publish} --adopt --keep 0d")
    assert table.rows() == published()
    assert table.unshown_files() == 0


def test_what_others_did_stops_the_publish_until_adopt(z, table, published):
    open_folder = Path(table.partitions()["9999-12-31"].sd.location.removeprefix("file:"))

    def rename_column(hive):
        hive.sd.cols[1].name = "m"

    mishaps = {
        "000000_0": lambda: shutil.copy(next(open_folder.glob("part-*")), open_folder / "000000_0"),
        "dt=2020-01-01": lambda: table.add("2020-01-01", write("theirs/0", "kept").parent),
        "'m'": lambda: table.alter(rename_column),
    }
    for saying, mishap in mishaps.items():
        mishap()
        z.fails(3, table.publish, saying=[saying, "--adopt"])
        z(f"{table.publish} --adopt")
        assert table.rows() == published()
    assert Path("theirs/0").read_text() == "kept"
    assert list(table.folder().parent.glob(f"{table.folder().name}.before-*/**/000000_0"))


def test_a_folder_that_is_read_by_its_path_stays_in_place_until_keep(z, table):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    z("publish t out")
    z(f"publish t out --catalog {table.uri} --name {table.name}")
    z.load(2, "id,v\n1,b\n")
    z("publish t out")
    assert len(list(Path("out").glob("dt=*"))) == 2 and table.rows() == z.history()
    z("publish t out --keep 0d")
    assert not list(Path("out").glob("dt=*")) and table.rows() == z.history()
    z.fails(2, "sql t ddl --dialect duckdb --location out", saying=["--in-place"])
    z("publish t out --in-place")
    assert len(list(Path("out").glob("dt=*"))) == 2 and table.rows() == z.history()
    assert table.unshown_files() == 0


def test_an_empty_table_gives_its_shape_unless_it_would_misread(z, table):
    columns = "v:varchar(3) id:bigint start_date:date end_date:date"
    table.create(columns, "ds:string", TEXT, {"field.delim": ";", "serialization.null.format": ""})
    z("init t --key id")
    z.load(1, "id,v\n1,longer\n")
    z.fails(3, table.publish, saying=["serialization.null.format"])
    table.alter(lambda hive: hive.sd.serdeInfo.parameters.pop("serialization.null.format"))
    z(table.publish)
    [file] = Path("table").rglob("ds=9999-12-31/part-*")
    assert file.read_text() == "longer;1;2022-01-01;9999-12-31\n"
    assert table.get().sd.cols[0].type == "string"
