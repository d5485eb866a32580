"""Text files as people really save them."""

import bz2
import gzip
import json
import resource
import shutil

import pyarrow as pa
import pytest
from support.program import write

CLEAN = 'id,name,born\n007,张三,2022-01-02\n2,"a,""b""",\n'
HISTORY = ["007,张三,2022-01-02,2022-01-01,9999-12-31", '2,"a,""b""",,2022-01-01,9999-12-31']
FIRST = "--date 2022-01-01 --snapshot"
APPLY = "apply t in --date 2022-01-01 --changes"


def separated(by):
    return CLEAN.replace(",", by).replace(f"a{by}", "a,")


ORDINARY = {
    "bom": ("\ufeff" + CLEAN, ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "no last newline": (CLEAN[:-1], ""),
    "tabs": (separated("\t"), ""),
    "semicolons": ("sep=;\n" + separated(";"), ""),
    "spaced": (separated(", "), ""),
    "bars": (separated("|"), ""),
    "two characters": (separated("^^"), "--delimiter ^^"),
    "title": ('Users of the 5" screen, by id\n\n' + CLEAN, ""),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n\n,,\n  \n"), ""),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), ""),
    "header": (CLEAN.replace("id,name,born", ' ID ,"Name", born'), ""),
    "slashes": (CLEAN.replace("2022-01-02", "2022/1/2"), ""),
    "digits": (CLEAN.replace("2022-01-02", "20220102"), ""),
    "null word": (CLEAN.replace(",\n", ",NULL\n"), "--null NULL"),
    "no header": (CLEAN.partition("\n")[2], "--input-format csv --columns id,name,born"),
    "gzip": (gzip.compress(CLEAN.encode()), ""),
    "bzip2": (bz2.compress(CLEAN.encode()), ""),
    "zstd": (pa.compress(CLEAN.encode(), "zstd", asbytes=True), ""),
    "gbk": (CLEAN.encode("gbk"), "--encoding gbk"),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding utf-16"),
    "hive": (
        '007\x01张三\x012022-01-02\n2\x01a,"b"\x01\\N\n',
        "--input-format hive --columns id,name,born",
    ),
    "jsonl": (
        '{"id":"007","name":"张三","born":"2022-01-02"}\r\n\n{"Name":"a,\\"b\\"","id":2}',
        "",
    ),
}

AMBIGUOUS = {
    "unclosed quote": ('id,n,v\n1,1,"a\n2,2,b\n', "", ["line 2", "unclosed quote"]),
    "unclosed before a quoted": ('id,n,v\n1,1,"a\n2,2,"b"\n', "", ["line 2", "unclosed quote"]),
    "decimal comma": ("id;n\n1;1,5\n", "", ["line 2", "decimal comma"]),
    "line after a quoted break": ('id,n,v\n1,1,"a\nb"\n2,x,c\n', "", ["line 4", "'x'"]),
    "gbk": ("id,n,v\n1,1,张三\n".encode("gbk"), "", ["line 2", "--encoding"]),
    "utf-16": ("id,n\n1,1\n".encode("utf-16"), "", ["--encoding"]),
    "not gbk": (b"id,n,v\n1,1,\xff\xff\n", "--encoding gbk", ["line 2", "encoding"]),
    "repeated name": ("id,n,N\n1,1,2\n", "", ["'N'", "repeated"]),
    "repeated json name": ('{"id":1,"n":1,"n":2}\n', "", ["line 1", "repeated"]),
    "unnamed column": (",id,n\n0,1,1\n", "", ["line 2", "no name"]),
    "short row": ("id,n\n1,1\n2\n", "", ["line 3", "--ragged"]),
    "no header": ("1,1\n", "", ["'id'", "--columns"]),
    "json array": ('[["id","n"],[1,1]]', "", ["objects"]),
    "broken json": ('{"id":1,"n":1}\n{"id":', "", ["line 2", "malformed"]),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "", ["cut short"]),
    "workbook": (b"PK\x03\x04....", "", ["workbook"]),
    "reserved name": ("id,n,start_date\n1,1,x\n", "", ["start_date", "import"]),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_gives_the_same_table_as_a_clean_one(z, name):
    content, flags = ORDINARY[name]
    z("init t --key id --types born:date")
    write("in/HIVE_UNION_SUBDIR_1/000000_0", content)
    for beside in ("_SUCCESS", ".000000_0.crc", "_logs/0"):
        write(f"in/{beside}", "junk")
    write("in/000001_0", "")
    z(f"{APPLY} {flags}")
    assert z.history() == HISTORY
    assert z.load(1, CLEAN)["committed"] is False


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_ambiguous_file_is_refused_with_its_cause(z, name):
    content, flags, words = AMBIGUOUS[name]
    z("init t --key id --types n:double")
    write("in/data", content)
    z.fails(3, f"{APPLY} {flags}", saying=["in/data", *words])


@pytest.mark.parametrize(
    ("sign", "kind"),
    [
        ("delta_0000001_0000001_0000/bucket_00000", "ACID"),
        ("base_0000005/bucket_00000", "ACID"),
        ("_delta_log/0.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_the_folder_of_a_table_format_is_refused(z, sign, kind):
    z("init t --key id")
    write("in/data.csv", CLEAN)
    write(f"in/{sign}", "x")
    z.fails(3, APPLY, saying=[kind])


def test_quoted_line_breaks_survive_the_edges_of_blocks(z):
    z("init t --key id")
    write("in", "id,v\r\n" + "".join(f'{key},"a\r\n""b"",\n"\r\n' for key in range(60_000)))
    assert z.json(f"{APPLY} --memory-limit 16MB")["opened"] == 60_000
    assert z("read t").count('"a\r\n""b"",\n"') == 60_000


def test_json_keeps_every_digit_and_finds_late_columns(z):
    z("init t --key id")
    rows = [f'{{"id":{key},"mixed":1,"day":"2022-01-02"}}' for key in range(60_000)]
    last = '{"id":9007199254740993,"mixed":"x","huge":123456789012345678901,"late":[{"a":1.5}]}'
    z.load(1, "\n".join([*rows, last]))
    assert z("read t --format jsonl --key-value 9007199254740993").startswith(
        '{"id":9007199254740993,"mixed":"x","day":null,"huge":"123456789012345678901","late":[{"a":1.5}]'
    )


PAST_A_LIMIT = {
    "field": lambda: "id,v\n1," + "x" * (65 << 20),
    "unclosed": lambda: 'id,v\n1,"' + "x\n" * (40 << 20),
    "columns": lambda: "id," + ",".join(f"c{i}" for i in range(5000)) + "\n1" + "," * 5000,
    "json columns": lambda: "".join(f'{{"id":1,"c{i}":1}}\n' for i in range(50_000)),
    "depth": lambda: '{"id":1,"v":' + "[" * 100_000 + "]" * 100_000 + "}",
    "json values": lambda: '{"id":1,"v":[' + "0," * 5_000_000 + "0]}",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_within_caps(z, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))

    z("init t --key id")
    write("in", gzip.compress(PAST_A_LIMIT[name]().encode(), 1))
    z.fails(3, APPLY, saying=["limit"], preexec_fn=cap)


def test_input_within_the_limits_loads(z):
    z("init t --key id")
    wide = "id," + ",".join(f"c{i}" for i in range(2000))
    z.load(1, f"{wide}\n1,{'x' * (20 << 20)}{',' * 1999}\n")
    assert len(z.history("--select c0")[0]) > 20 << 20


def test_a_last_row_is_not_taken_for_the_header(z):
    z("init t --key id")
    z.fails(
        3,
        "apply t - --date 2022-01-01 --changes",
        given="ident,v\n1,z\n2,id\n",
        saying=["no header"],
    )


@pytest.mark.parametrize("above", ["user,v\n", "title\nuser,v\n1,a\n"])
def test_a_row_that_spells_the_key_is_no_header(z, above):
    z("init t --key id")
    z.fails(
        3,
        "apply t - --date 2022-01-01 --changes",
        given=above + "id,b\n3,c\n",
        saying=["no header"],
    )


def test_a_header_past_the_limit_is_refused_as_that(z):
    z("init t --key id")
    z.fails(
        3, "apply t - --date 2022-01-01 --changes", given="id" + ",c" * 100_000, saying=["4096"]
    )


def test_a_json_number_that_a_double_would_change_is_kept_as_written(z):
    z("init t --key id")
    z.load(1, '{"id":1,"v":99999999999999.99,"w":0.30000000000000004}')
    assert '"v":"99999999999999.99","w":0.30000000000000004' in z("read t --format jsonl")


def test_json_that_is_only_partly_kept_in_memory_loads_whole(z):
    values = [(f"{key:06}", str(key) * 30) for key in range(100_000)]
    write("in.jsonl", "".join(f'{{"id":"{key}","v":"{value}"}}\n' for key, value in values))
    z("init t --key id")
    z("apply t in.jsonl --date 2022-01-01 --changes --memory-limit 16MB")
    assert z.history() == [f"{key},{value},2022-01-01,9999-12-31" for key, value in values]


def test_folders_are_columns_where_the_table_names_them(z):
    z("init t --key region,id --types tier:int")
    write("in/region=a%2Fb/tier=__HIVE_DEFAULT_PARTITION__/hour=1/0.csv", "id,v\n1,x\n")
    write("in/region=c/tier=2/hour=2/0.json", '{"id":"1","v":"y"}')
    z.fails(3, f"apply t in {FIRST}", saying=["'hour=1'", "--partition-name", "alter --drop hour"])
    z("alter t --drop hour")
    z(f"apply t in {FIRST}")
    rows = z.history("--select region,tier,v")
    assert [row.rsplit(",", 2)[0] for row in rows] == ["a/b,,x", "c,2,y"]
    z.fails(3, f"apply t in {FIRST} --partition-name hour", saying=["spans several days"])
    shutil.rmtree("in/region=c")
    assert z.json("apply t in/region=a%2Fb --date 2022-01-02 --changes")["unchanged"] == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"SEQ\x06\x22org.apache.hadoop.io.BytesWritable", "SequenceFile"),
        (b"RCF\x01\x00\x00", "RCFile"),
        ("id,v\n1,张\n".encode("utf-16"), "--encoding utf-16"),
        ('{"id":1,"v":"张"}'.encode("gb18030"), "gb18030"),
        (b'{\n  "items": [{"id": 1}]\n}', "--rows-at"),
        (b'[{"id": 1},\n {"id": 2}', "cut short"),
        (b'[{"id": 1},\n 5]', "line 2"),
        (b'[{"id": 1}] x', "outside"),
        (b'id,v\n1,"say \\"hi\\""\n', "--escape"),
    ],
)
def test_a_message_names_what_the_file_is(z, content, words):
    z("init t --key id")
    z.fails(3, f"apply t - {FIRST}", given=content, saying=[words])


def test_rows_are_found_in_each_of_many_long_documents(z):
    z("init t --key id")
    rows = [{"id": key, "v": '}],"items":[' * 5} for key in range(60_000)]
    pages = [
        {"items": 1, "x": {"page": {"items": [0]}}, "page": {"items": part}}
        for part in (rows[:9], rows[9:])
    ]
    text = "\n".join(json.dumps(page, indent=1) for page in pages)
    assert z.load(1, text, "--snapshot --rows-at page.items --memory-limit 16MB")["opened"] == len(
        rows
    )
    z.fails(3, f"apply t - {FIRST} --rows-at page.rows", given=text, saying=["no array"])


@pytest.mark.parametrize("limit", ["16MB", "2GB"])
def test_json_is_the_same_whether_its_rows_are_kept_or_parsed_again(z, limit):
    rows = [
        {"id": key, f"c{key // 7000}": "x" * (key % 300), "n": None} for key in range(1, 40_000)
    ]
    rows = [dict(reversed(row.items())) if row["id"] % 3 == 0 else row for row in rows]
    write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    z("init t --key id")
    z(f"apply t rows.jsonl {FIRST} --memory-limit {limit}")
    read = map(json.loads, z("read t --sort --format jsonl").splitlines())
    assert [
        {name: value for name, value in row.items() if value is not None and "date" not in name}
        for row in read
    ] == [{name: value for name, value in row.items() if name != "n"} for row in rows]


def test_a_header_that_differs_from_the_given_columns_is_not_a_row(z):
    z("init t --key id")
    write("in", "id,start_date\n1,x\n")
    z.fails(3, APPLY, saying=["in the header"])
    z.fails(3, f"{APPLY} --input-format csv --columns id,began", saying=["looks like a header"])


@pytest.mark.parametrize(
    ("dump", "flags", "rows"),
    [
        ("id,v\n,\n\n1,a\n", "postgres", [",", "1,a"]),
        ("\na\n", "postgres --columns id", ['""', "a"]),
        ("id\tv\n1\tNULL\n", "mysql --columns id,v", ["1,"]),
        ("id\tv\n1\t1.50E+10\n", "postgres --source-types v:numeric", ["1,1.50E+10"]),
    ],
)
def test_a_dump_loses_no_row_and_changes_no_value(z, dump, flags, rows):
    z("init t --key id:nullable")
    z.load(1, dump, f"--snapshot --input-format {flags}")
    assert sorted(z.current()) == rows


def test_the_name_of_a_file_is_no_partition(z):
    z("init t --key id --types region:string")
    write("region=eu.csv", "id,v\n1,a\n")
    z.fails(3, "apply t region=eu.csv --date 2022-01-01 --changes", saying=["no column 'region'"])


def test_a_key_called_total_may_change_among_the_others(z):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n2,a\ntotal,a\n3,a\n", "--snapshot")
    assert z.load(2, "id,v\n1,b\n2,a\ntotal,b\n3,a\n", "--snapshot")["opened"] == 2


@pytest.mark.parametrize(
    ("older", "newer"), [("0xff", "0x100"), ("9a", "9B"), ("1.2.9", "1.2.10"), ("1.25", "1.3")]
)
def test_order_by_knows_hexadecimal_numbers_and_versions(z, older, newer):
    z("init t --key id")
    z.load(1, f"id,v\n1,{newer}\n1,{older}\n", "--changes --order-by v")
    assert z.current() == [f"1,{newer}"]


def test_a_misspelt_source_type_is_refused_and_that_of_a_later_column_is_not(z):
    z("init t --key id")
    load = "apply t - --date 2022-01-01 --changes --input-format mysql"
    load += " --columns id,flags --source-types"
    z.fails(3, load, "flgas:bit(8)", given="1\tA\n", saying=["did you mean flags?"])
    write("c.toml", 'source-types = ["flgas:bit(8)"]')
    from_file = load.replace("--source-types", "--config c.toml")
    z.fails(3, from_file, given="1\tA\n", saying=["did you mean flags?"])
    z(load, "flags:bit(8),flags2:bit(8),note:text", given="1\tA\n")
    assert z.current() == ["1,65"]
