"""S3 over TLS, with a profile and with narrow credentials; and Aliyun's OSS, as a mock of its docs
in front of SeaweedFS."""

import os
import subprocess
import uuid

import pytest
from support import servers
from support.program import write
from support.proxy import Proxy

TAKEN = b"<Error><Code>FileAlreadyExists</Code></Error>"
UNKNOWN = b"<Error><Code>NotImplemented</Code></Error>"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")) as opened:
        yield opened


@pytest.fixture
def table(z, port):
    z.env = os.environ | servers.s3_settings(port) | {"ZIPCHAIN_CACHE_DIR": "cache"}
    return f"s3://{servers.BUCKET}/{uuid.uuid4().hex}"


def two_days(z, table):
    z(f"init {table} --key id")
    for number in (1, 2):
        z.load(number, f"id,v\n1,{number}\n", table=table)
    assert (
        z.json(f"publish {table} {table}-out --in-place")["rows"]
        == len(z.history(table=table))
        == 2
    )


def test_s3_over_tls_trusts_a_private_authority_only_if_it_is_named(z, port, table):
    for words in (
        "-keyout ca.key -out ca.pem -subj /CN=authority",
        "-keyout key.pem -out server.pem -subj /CN=127.0.0.1 -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1",
    ):
        request = f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 {words}"
        subprocess.run(request.split(), check=True, capture_output=True)
    with Proxy(port, tls=("server.pem", "key.pem")) as proxy:
        z.env["AWS_ENDPOINT_URL"] = f"https://127.0.0.1:{proxy.server_port}"
        z.env.pop("AWS_CA_BUNDLE", None)
        z.fails(1, f"init {table} --key id", saying=["certificate"])
        z.env["AWS_CA_BUNDLE"] = os.path.abspath("ca.pem")
        two_days(z, table)


def test_s3_a_profile_gives_both_clients_their_region_and_keys(z, port, table):
    keys = [f"{name.lower()} = {z.env.pop(name)}" for name in sorted(z.env) if "ACCESS_KEY" in name]
    write("config", "\n".join(["[profile etl]", "region = eu-north-1", *keys, ""]))
    del z.env["AWS_REGION"]
    z.env |= {"AWS_CONFIG_FILE": os.path.abspath("config"), "AWS_PROFILE": "etl"}
    regions = set()
    with Proxy(port) as proxy:
        proxy.fault = lambda _, path, headers: regions.add(headers["Authorization"].split("/")[2])
        z.env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{proxy.server_port}"
        two_days(z, table)
    assert regions == {"eu-north-1"}


@pytest.mark.parametrize("versioned", [False, True])
def test_oss_commits_by_its_own_header_unless_the_bucket_ignores_that(z, port, table, versioned):
    written = set()

    def oss(method, path, headers):
        if not headers["Host"].startswith(f"{servers.BUCKET}."):
            return 403, b"<Error><Code>SecondLevelDomainForbidden</Code></Error>"
        if method == "PUT" and "If-None-Match" in headers:
            return 501, UNKNOWN
        if headers["x-oss-forbid-overwrite"] == "true" and not versioned:
            return (409, TAKEN) if path in written else written.add(path)
        return None

    with Proxy(port) as proxy:
        proxy.fault = oss
        z.env["AWS_ENDPOINT_URL"] = f"http://localhost:{proxy.server_port}"
        z.env["ZIPCHAIN_S3_ADDRESSING"] = "virtual"
        if versioned:
            z.fails(1, f"init {table} --key id", saying=["ignores x-oss-forbid-overwrite"])
        else:
            two_days(z, table)
            assert sum(path.endswith(".json") for path in written) == 3


def test_minio_credentials_that_are_held_to_one_path_are_enough(z, tmp_path_factory):
    with servers.minio(tmp_path_factory.mktemp("minio")) as port:

        def only(path):
            z.env = os.environ | servers.s3_settings(port) | servers.credentials_for(port, path)
            z.env["ZIPCHAIN_CACHE_DIR"] = "cache"
            return f"s3://{servers.BUCKET}/{path}"

        z("init t --key id")
        for number in (1, 2):
            z.load(number, f"id,v\n1,{number}\n")
            for path, flags in enumerate(
                ["--in-place", "--in-place --layout flat", "--format iceberg --keep 0d"]
            ):
                assert z.json(f"publish t {only(f'dws/out{path}')} {flags}")["rows"] == number
        z("init back --key id")
        z(f"import back {only('dws/out0')}")
        assert z.history(table="back") == z.history()

        table = only("dws/table")
        z(f"init {table} --key id")
        assert z.load(1, "id,v\n1,a\n", table=table)["opened"] == 1
        z.fails(1, f"publish t s3://{servers.BUCKET}/dws/out0", saying=["ACCESS_DENIED"])
