"""Each shape of data stays within --memory-limit and the 200 MB that docs/cli.md adds."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
from support.program import write

FIRST = "--date 2022-01-01 --snapshot"
NOWHERE = "-o /dev/null --format parquet"


@pytest.fixture
def within(z):
    def run(megabytes, command):
        words = z.words(command, "--memory-limit", f"{megabytes}MB")
        subprocess.run(["/usr/bin/time", "-o", "peak", "-f", "%M", *words], check=True)
        assert int(Path("peak").read_text()) / 1024 <= megabytes + 200, command

    z("init t --key id --drop at --grain timestamp")
    return run


@pytest.mark.parametrize("form", ["orc", "parquet"])
def test_long_texts_that_compress_well(z, within, form):
    count, texts = 40_000, pa.array([str(i) + "x" * 10_000 for i in range(4)])
    doc = pa.DictionaryArray.from_arrays(np.arange(count, dtype="int32") % 4, texts)
    rows = pa.table({"id": np.arange(count), "doc": doc})
    if form == "orc":
        orc.write_table(
            rows.set_column(1, "doc", doc.dictionary_decode()), "in", compression="zstd"
        )
    else:
        pq.write_table(rows, "in", store_schema=False)
    within(64, f"apply t in {FIRST}")
    for command in ("read t --sort", "diff t --from 2021-01-01 --to 2022-01-01"):
        within(64, f"{command} {NOWHERE}")
    within(64, "publish t out")
    assert sum(orc.ORCFile(path).nrows for path in Path("out").rglob("part-*")) == count


def test_cells_of_ten_megabytes_in_each_command_that_sorts(z, within):
    count, schema = 32, pa.schema([("id", pa.int64()), ("doc", pa.string())])
    with pq.ParquetWriter("in", schema, use_dictionary=False) as file:
        for key in range(count):
            file.write_table(pa.table({"id": [key * 7 % count], "doc": [f"{key}" + "x" * 10**7]}))
    within(64, f"apply t in {FIRST}")
    z.load(2, "id,doc\n0,short\n", "--snapshot --max-delete 100")
    within(64, "read t --sort -o out.parquet")
    assert pq.read_table("out.parquet", columns=["id"])["id"].to_pylist() == [0, *range(count)]
    for command in (f"changes t {NOWHERE}", "publish t out --format parquet", "compact t"):
        within(64, command)


def test_erasing_three_million_keys_and_blocking_them_later(z, within):
    held = pa.table({"id": np.arange(3_000_000), "v": np.zeros(3_000_000, "int8")})
    pq.write_table(held, "in")
    pq.write_table(pa.table({"id": np.arange(1_000_000, 4_000_000)}), "keys")
    z(f"apply t in {FIRST}")
    within(32, "erase t --keys keys --forever")
    assert z.json("erase t --keys keys --forever")["never_held"] == 1_000_000
    within(32, "apply t in --date 2022-01-02 --snapshot")
    assert (z.json("log t")[-1]["blocked"], z.json("log t")[-1]["opened"]) == (2_000_000, 0)
    within(32, "restore t --commit 1")
    assert z.json("verify t")["versions"] == 1_000_000


def test_many_columns_as_orc(z, within):
    values = np.random.default_rng(1).integers(0, 1000, 2000, dtype="int32")
    pq.write_table(
        pa.table({"id": np.arange(2000), **{f"c{i}": values for i in range(1999)}}), "in"
    )
    within(64, f"apply t in {FIRST}")
    z.fails(3, "publish t out --memory-limit 64MB", saying=["--memory-limit to 1564MB", "Parquet"])
    within(1564, "publish t out")
    within(64, "publish t other --format parquet")


@pytest.mark.parametrize("form", ["json", "ragged", "absent"])
def test_rows_that_name_few_of_many_columns(z, within, form):
    header = "id," + ",".join(f"c{i}" for i in range(2000))
    ids = "".join(f"{i}\n" for i in range(30_000))
    if form == "json":
        write("in", "".join(json.dumps({"id": i, f"c{i % 2000}": 1}) + "\n" for i in range(30_000)))
    elif form == "ragged":
        write("in", f"{header}\n{ids}")
    else:
        z.load(0, f"{header}\n0\n", "--changes --ragged")
        write("in", f"id\n{ids}")
    within(64, f"apply t in {FIRST} --ragged --evolve")
    assert z.json("verify t")["versions"] == 30_000


def test_one_key_with_a_million_changes_loads_and_one_with_more_is_refused(z, within):
    count = 1_200_000
    times = pa.array(1640995200 * 10**6 + np.arange(count)).cast(pa.timestamp("us"))
    rows = pa.table({"id": np.zeros(count, "int64"), "v": np.arange(count), "at": times})
    pq.write_table(rows, "in")
    load = "apply t in --date 2022-01-02 --changes --time-column at"
    z.fails(3, f"{load} --memory-limit 16MB", saying=["one key", "raise --memory-limit"])
    pq.write_table(rows.slice(0, 1_000_000), "in")
    within(16, load)
    assert z.json("verify t")["versions"] == 1_000_000


def test_a_correction_of_every_key(z, within):
    for number, flags in enumerate([FIRST, "--date 2022-01-02 --snapshot", f"{FIRST} --replace"]):
        pq.write_table(
            pa.table({"id": np.arange(4_000_000), "v": np.full(4_000_000, number)}), "in"
        )
        within(32, f"apply t in {flags}")


def test_a_long_version_that_many_facts_meet(z, within):
    z.load(1, f"id,doc\n1,{'x' * 10_000}\n")
    write("facts", "id,at\n" + "1,2022-01-02\n" * 50_000)
    within(64, f"join t facts --at at {NOWHERE}")
    within(64, f"join t facts --at at --unordered {NOWHERE}")


@pytest.mark.parametrize("value", [lambda: b"x" * (65 << 20), lambda: ["x" * (1 << 20)] * 65])
def test_a_value_of_any_type_past_the_limit_is_refused(z, value):
    z("init t --key id")
    pq.write_table(pa.table({"id": [1], "v": [value()]}), "in", compression="zstd")
    z.fails(3, f"apply t in {FIRST}", saying=["row 1", "'v'", "64 MB"])


@pytest.mark.parametrize(
    "command",
    ["timeline t t --on other", "timeline t t", "changes t", "read t --collapse --with version"],
)
def test_questions_that_sort_a_table_of_300_megabytes(z, within, command):
    ids = np.arange(300_000)
    texts = [f"{key:010}" * 100 for key in ids]
    pq.write_table(pa.table({"id": ids, "other": ids * 7 % len(ids), "v": texts}), "in.parquet")
    z(f"apply t in.parquet {FIRST}")
    within(64, f"{command} -o out.parquet")
    assert pq.read_metadata("out.parquet").num_rows == len(ids)
