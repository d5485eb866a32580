"""Tables, inputs and published folders on S3 and on HDFS."""

import getpass
import itertools
import json
import os
import re
import subprocess
import uuid
from dataclasses import dataclass
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from pyiceberg.table import StaticTable
from support import cases, servers, stress
from support.iceberg import arrow_rows, history, life
from support.program import ROOT, Program, files_in
from support.proxy import Proxy


@dataclass
class Store:
    name: str
    port: int

    def connect(self, z, port=None):
        """Points the program at the server or at a proxy, and gives a new folder there."""
        port = port or self.port
        z.env = (
            os.environ
            | servers.s3_settings(port)
            | {"ZIPCHAIN_CACHE_DIR": os.path.abspath("cache")}
        )
        z.env["HADOOP_USER_NAME"] = getpass.getuser()
        root = f"s3://{servers.BUCKET}" if self.name == "s3" else f"webhdfs://127.0.0.1:{port}"
        return f"{root}/{uuid.uuid4().hex}"

    def is_commit(self, method, path):
        return method == "PUT" and (
            "op=RENAME" in path if self.name == "hdfs" else path.endswith(".json")
        )


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")) as port:
        yield Store("s3", port)


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with servers.hdfs(tmp_path_factory.mktemp("hdfs")) as port:
        yield Store("hdfs", port)


@pytest.fixture(params=["s3", "hdfs"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxied(z, store):
    with Proxy(store.port) as proxy:
        table = store.connect(z, proxy.server_port) + "/t"
        z(f"init {table} --key id")
        yield proxy, table


def test_the_storage_contract(z, store):
    folder = store.connect(z)
    subprocess.run(
        ["cmake", "--build", ROOT / "build/wheel", "--target", "zipchain_tests"], check=True
    )
    subprocess.run(
        [ROOT / "build/wheel/zipchain_tests", "--gtest_filter=StorageContract.*"],
        env=z.env | {"ZIPCHAIN_TEST_STORAGE": folder},
        check=True,
    )


@pytest.mark.parametrize("steps", list(cases.all_cases()))
def test_case(z, store, steps):
    cases.play(z, steps, store.connect(z) + "/t")


def test_races(z, store):
    stress.race(z, store.connect(z) + "/t", days_each=1)


def test_kills(z, store):
    stress.kill_at_random(z, store.connect(z) + "/t", rounds=8)


@pytest.mark.parametrize("layout", ["flat", "partitioned"])
def test_inputs_and_published_folders(z, store, layout):
    root = store.connect(z)
    z("init source --key id")
    z("init t --key id --drop start_date,end_date")
    for number, value in enumerate("ab", 1):
        z.load(number, f"id,v\n1,{value}\n", table="source")
        z(f"read source --current -o {root}/in/dt=2022-01-0{number}/0.parquet")
        z(f"backfill t {root}/in --changes")
        z(f"publish t {root}/out --layout {layout} --in-place")
    z("init back --key id")
    z(f"import back {root}/out")
    assert z.history(table="back") == z.history(table="source")


@pytest.mark.parametrize("layout", ["flat", "partitioned"])
def test_publishes_at_once_take_turns_and_leave_the_files_of_others(z, store, layout):
    root = store.connect(z)
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    z(f"publish t {root}/out --layout {layout} --in-place")
    z(f"read t -o {root}/out/_notes.csv")
    z.load(2, "id,v\n1,b\n")
    assert [rival.wait() for rival in [z.start(f"publish t {root}/out") for _ in range(3)]] == [
        0
    ] * 3
    assert z.json(f"audit {root}/out --key id")["rows"] == 2
    z(f"read t -o {root}/out/stray.csv")
    z.fails(3, f"publish t {root}/out", saying=["stray.csv"])
    aside = z.json(f"publish t {root}/out --adopt")["moved_aside"]
    for path, rows in (
        (f"{aside}/stray.csv", 2),
        (f"{root}/out/_notes.csv", 1),
        (f"{root}/out", 2),
    ):
        assert z.json(f"audit {path} --key id")["rows"] == rows


@pytest.mark.parametrize("store", ["hdfs"], indirect=True)
@pytest.mark.parametrize(("layout", "folder"), [("flat", ""), ("partitioned", "/dt=9999-12-31")])
def test_a_folder_and_its_files_keep_their_mode_group_and_acl(z, store, layout, folder):
    def call(method, path, operation):
        url = f"http://127.0.0.1:{store.port}/webhdfs/v1{urlsplit(path).path}?op={operation}"
        with urlopen(Request(f"{url}&user.name={getpass.getuser()}", method=method)) as reply:
            return json.loads(reply.read() or "{}")

    def paths():
        listed = call("GET", out + folder, "LISTSTATUS")["FileStatuses"]["FileStatus"]
        files = [f"{out}{folder}/{each['pathSuffix']}" for each in listed if each["type"] == "FILE"]
        return out + folder, files[0]

    out = store.connect(z) + "/out"
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    z(f"publish t {out} --layout {layout} --in-place")
    for path in paths():
        call("PUT", path, "SETOWNER&group=analysts")
        call("PUT", path, "SETACL&aclspec=user::rwx,user:ann:r-x,group::r--,other::---")
    before = [call("GET", path, "GETACLSTATUS") for path in paths()]
    z.load(2, "id,v\n1,b\n")
    assert z.json(f"publish t {out}")["rows"] == 2
    assert [call("GET", path, "GETACLSTATUS") for path in paths()] == before


def test_pyiceberg_reads_a_folder_there(z, store):
    folder = store.connect(z) + "/out"
    for _ in life(z):
        z(f"publish t {folder} --format iceberg --keep 0d")
    settings = {
        "s3.endpoint": z.env["AWS_ENDPOINT_URL"],
        "s3.access-key-id": z.env["AWS_ACCESS_KEY_ID"],
        "s3.secret-access-key": servers.SECRET,
        "s3.region": z.env["AWS_REGION"],
        "s3.resolve-region": "false",
    }
    table = StaticTable.from_metadata(
        folder, settings if store.name == "s3" else {"py-io-impl": "support.webhdfs.WebHdfs"}
    )
    assert arrow_rows(table.scan().to_arrow()) == history()


# HDFS sends a file's bytes from a DataNode, past the proxy that counts them.
@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_small_day_does_not_fetch_the_index_and_a_large_one_keeps_it(z, proxied):
    proxy, table = proxied

    def bytes_of_index_read(day, keys):
        proxy.requests.clear()
        rows = "".join(f"{key},{day}\n" for key in range(keys))
        assert z.load(day, "id,v\n" + rows, table=table)["opened"] == keys
        return sum(size for how, path, size in proxy.requests if how == "GET" and ".run" in path)

    bytes_of_index_read(1, 300_000)
    assert 0 < bytes_of_index_read(2, 5) < 300_000
    assert bytes_of_index_read(3, 1000) > 6_000_000
    assert bytes_of_index_read(4, 5) < 100_000


def test_a_commit_whose_reply_is_lost_lands_once(z, store, proxied):
    proxy, table = proxied
    faults = iter(["busy", "drop"])
    proxy.fault = lambda method, path, _: store.is_commit(method, path) and next(faults, None)
    result = z.load(1, "id,v\n1,a\n", table=table)
    assert (result["commit"], result["committed"], next(faults, None)) == (1, True, None)
    assert len(z.json(f"log {table}")) == 2


def test_a_flaky_server_is_borne_and_a_dead_one_is_given_up(z, store, proxied):
    proxy, table = proxied
    faults = itertools.cycle([None, None, "busy", None, None, None, "drop"])
    proxy.fault = lambda *_: next(faults)
    z.load(1, "id,v\n1,a\n", table=table)
    z.load(2, "id,v\n1,b\n", table=table)
    proxy.fault = lambda method, path, _: store.is_commit(method, path) and "busy"
    message = z.fails(1, f"rollback {table} --to 2022-01-01", saying=["unknown", "7 tries"])
    proxy.fault = None
    assert servers.SECRET not in message and len(z.history(table=table)) == 2
    assert z.json(f"verify {table}")["faults"] == []


def test_a_day_costs_few_requests_and_the_cache_is_bounded(z, proxied):
    proxy, table = proxied
    z.load(1, stress.csv_of(dict.fromkeys(range(100_000), "a")), table=table)

    def index_reads(number):
        proxy.requests.clear()
        z.load(number, stress.csv_of(dict.fromkeys(range(0, 100_000, 50), number)), table=table)
        assert len(proxy.requests) < 40
        return sum("statements/0000000001" in path for _, path, _ in proxy.requests)

    assert index_reads(2) > 0
    assert index_reads(3) == 0
    z.env["ZIPCHAIN_CACHE_MB"] = "1"
    index_reads(4)
    assert 0 < sum(map(len, files_in("cache").values())) <= 1 << 20


def test_a_long_log_is_not_listed_and_vacuum_shortens_it(z, proxied):
    proxy, table = proxied

    def listings_of_the_log():
        paths = [path.replace("%2F", "/") for _, path, _ in proxy.requests]
        return [path for path in paths if re.search(r"/log(/&|/$|\?op=LISTSTATUS)", path)]

    for number in range(18):
        if number == 8:
            assert listings_of_the_log() != []
            proxy.requests.clear()
        z.load(1, f"id,v\n{number},a\n", "--changes --amend", table)
    assert listings_of_the_log() == []
    assert "log/0000000017.json" in z.json(f"vacuum {table} --keep 0d")["files"]
    assert z.load(2, "id,v\n1,b\n", table=table)["commit"] == 20
    assert len(z.json(f"log {table}")) == 21
    assert z.json(f"verify {table}")["faults"] == []


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_store_that_ignores_the_condition_is_refused(z, proxied):
    proxy, table = proxied
    proxy.fault = lambda method, path, headers: "If-None-Match" in headers and "accept"
    z.fails(1, f"apply {table} - --date 2022-01-01 --changes", saying=["ignores If-None-Match"])
    assert len(z.json(f"log {table}")) == 1


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_no_credential_reaches_a_message(z, store):
    table = store.connect(z)
    z.env["AWS_SECRET_ACCESS_KEY"] = "wrong-secret"
    assert "wrong-secret" not in z.fails(1, f"init {table} --key id")
    assert "hush" not in z.fails(
        2, f"log s3://tests:hush/hush@{servers.BUCKET}/t", saying=["environment"]
    )


def test_without_libhdfs_the_way_to_webhdfs_is_shown(z):
    bare = Program({"ARROW_LIBHDFS_DIR": os.getcwd()})
    bare.fails(1, f"log hdfs://127.0.0.1:{servers.free_ports(1)[0]}/t", saying=["webhdfs://"])


def test_a_record_that_may_be_replaced_is_read_in_one_request(z, store):
    """Its size and then its bytes could be those of two publishes."""
    with Proxy(store.port) as proxy:
        out = store.connect(z, proxy.server_port) + "/out"
        z("init t --key id")
        z.load(1, "id,v\n1,a\n")
        z(f"publish t {out} --in-place")
        reads = []

        def note(method, path, headers):
            if method == "GET" and "published.json" in urlsplit(path).path:
                reads.append(headers["Range"] or "length=" in path)

        proxy.fault = note
        z(f"publish t {out}")
        assert reads != [] and not any(reads)
