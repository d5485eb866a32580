"""REST catalogs as companies run them: they choose the location, lend credentials, want headers
and signatures, and let tokens expire."""

import hashlib
import json
import os
import shutil
import time
import urllib.request
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pyarrow as pa
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from pyiceberg.catalog import load_catalog
from support import servers
from support.catalogs import drop_table, load_table, rename_table
from support.iceberg import arrow_rows, history, life
from support.program import files_in, write
from support.proxy import Proxy

SECRETS = ("access-key-id", "secret-access-key", "session-token")


def two_nights(z, publish):
    z("init t --key id")
    for number in (1, 2):
        z.load(number, f"id,v\n1,{number}\n")
        z(publish)


def rows_in(uri, name):
    return arrow_rows(load_table(uri, name).scan().to_arrow())


def pyiceberg_s3(settings):
    names = {"endpoint": "ENDPOINT_URL", "region": "REGION"}
    names |= {name: name.upper().replace("-", "_") for name in SECRETS}
    return {f"s3.{a}": settings[f"AWS_{b}"] for a, b in names.items() if f"AWS_{b}" in settings}


@pytest.fixture
def gateway(catalog_uri):
    with Proxy(urlsplit(catalog_uri("rest")).port) as proxy:
        proxy.uri = f"http://127.0.0.1:{proxy.server_port}"
        yield proxy


def test_the_catalog_of_seaweedfs_chooses_the_location(z, tmp_path_factory):
    [port] = servers.free_ports(1)
    with servers.seaweedfs(tmp_path_factory.mktemp("s3"), port) as s3_port:
        z.env = os.environ | servers.s3_settings(s3_port)
        uri = f"http://127.0.0.1:{port}"
        catalog = load_catalog(uri=uri, **pyiceberg_s3(z.env))
        catalog.create_namespace("dws")
        for step in life(z):
            z(f"publish t --catalog {uri} --name dws.users --keep 0d")
            if step != "a day":
                assert arrow_rows(catalog.load_table("dws.users").scan().to_arrow()) == history()
        table = catalog.load_table("dws.users")
        assert table.location() == f"s3://{servers.BUCKET}/dws/users"
        assert len(table.snapshots()) == 1


def test_minio_is_written_with_credentials_that_are_lent_anew(z, gateway, name, tmp_path_factory):
    """The catalog keeps its metadata on a disk, and the gateway lends for the files on MinIO."""
    with servers.minio(tmp_path_factory.mktemp("minio")) as port:
        location, lent = f"s3://{servers.BUCKET}/dws/users", []
        catalog = load_catalog(uri=gateway.uri)
        metadata = {"write.metadata.path": os.path.abspath("metadata")}
        catalog.create_table(name, pa.schema([("a", pa.int32())]), location, properties=metadata)

        def lend(method, path, headers):
            if headers["X-Iceberg-Access-Delegation"] != "vended-credentials":
                return None
            with urllib.request.urlopen(f"http://127.0.0.1:{gateway.target_port}{path}") as reply:
                table = json.load(reply)
            lent.append(servers.s3_settings(port) | servers.credentials_for(port, "dws/users"))
            expiry = {"s3.session-token-expires-at-ms": str(int(time.time() * 1000))}
            for_another = {"prefix": f"{location}2", "config": {"s3.access-key-id": "wrong"}}
            own = {"prefix": location, "config": pyiceberg_s3(lent[-1]) | expiry}
            table["storage-credentials"] = [own, for_another]
            return 200, json.dumps(table).encode()

        def slow_commits(method, path, headers):
            time.sleep(1.1 * (method == "POST"))
            return lend(method, path, headers)

        gateway.fault = slow_commits
        z.env = {k: v for k, v in os.environ.items() if not k.startswith("AWS_")}
        z.env["AWS_EC2_METADATA_DISABLED"] = "true"
        two_nights(z, f"publish t --catalog {gateway.uri} --name {name}")
        assert len(lent) >= 4
        gateway.fault = None
        table = load_catalog(uri=gateway.uri, **pyiceberg_s3(lent[-1])).load_table(name)
        assert arrow_rows(table.scan().to_arrow()) == history()
        secrets = [each["AWS_SECRET_ACCESS_KEY"].encode() for each in lent]
        assert not any(secret in file for secret in secrets for file in files_in("t").values())


def test_a_table_with_no_dir_may_be_renamed_but_not_dropped(z, catalog_uri, name):
    uri = catalog_uri("rest")
    publish = f"publish t --catalog {uri} --name"
    z("init t --key id --table-comment Users")
    z.load(1, "id,v,phone\n1,a,138\n")
    z.fails(2, f"{publish} {name} --layout flat")
    assert not load_catalog(uri=uri).table_exists(name)
    z(f"{publish} {name} --columns id,v")
    assert load_catalog(uri=uri).load_table(name).properties["comment"] == "Users"
    rename_table(uri, name, f"{name}2")
    z.fails(3, f"{publish} {name}", saying=["renamed", "--adopt"])
    z.load(2, "id,v,phone\n1,b,139\n")
    assert z.json(f"{publish} {name}2")["warnings"] == []
    drop_table(uri, f"{name}2")
    z.fails(3, f"{publish} {name}2", saying=["dropped", "--adopt"])
    z(f"{publish} {name}2 --adopt")
    assert rows_in(uri, f"{name}2") == history(select="id,v")


def test_a_table_with_no_dir_tells_whose_it_is_and_what_it_may_show(z, catalog_uri, name):
    uri = catalog_uri("rest")
    to_table = f"--catalog {uri} --name {name}"
    z("init t --key id")
    z.load(1, "id,v,phone\n1,a,138\n2,a,139\n")
    shutil.copytree("t", "backup")
    z.load(2, "id,v,phone\n1,b,138\n")
    z("erase t --key-value 2")
    z(f"publish t {to_table} --columns id,v --current")
    shown = rows_in(uri, name)

    z("init other --key id")
    z.load(1, "id,v\n7,x\n", table="other")
    z.fails(3, f"publish other {to_table}", saying=["--adopt"])
    z.fails(3, f"publish backup {to_table}", saying=["erase"])
    assert rows_in(uri, name) == shown

    shutil.rmtree("t/published")
    z(f"publish t {to_table} --adopt")
    assert rows_in(uri, name) == shown == history(select="id,v", current=True)


def test_a_table_that_was_published_with_its_dir_is_found_by_name(z, catalog_uri, name):
    publish = f"--catalog {catalog_uri('rest')} --name {name}"
    two_nights(z, f"publish t out --format iceberg {publish}")
    assert z.json(f"publish t {publish}")["written"] == []


def test_a_rivals_first_commit_that_is_not_shown_yet_is_waited_for(z, gateway, name):
    two_nights(z, f"publish t out --format iceberg --catalog {gateway.uri} --name {name}")
    record = json.loads(files_in("out")[path := Path("out/_zipchain/published.json")])
    write(path, json.dumps(record | {"has_table": False}))
    hidden = [(404, b"{}")] * 2
    gateway.fault = lambda method, url, headers: (
        hidden.pop() if hidden and "/tables/" in url else None
    )
    assert z.json("publish t out")["written"] == [] == hidden


def test_status_asks_the_catalog_and_creates_no_table(z, catalog_uri, name):
    uri = catalog_uri("rest")
    write("w.toml", f'[tables.t]\npath = "t"\npublish = {{ catalog = "{uri}", name = "{name}" }}')
    z("init t --key id")
    for number in (1, 2):
        z.load(number, f"id,v\n1,{number}\n")
        assert z.json("status w.toml")["tables"][0]["folders_behind"] != []
        assert load_catalog(uri=uri).table_exists(name) == (number == 2)
        z("publish w.toml:t")
        assert z.json("status w.toml")["tables"][0]["folders_behind"] == []


def test_sigv4_is_that_of_botocore(z, gateway, name):
    prefix = quote("arn:aws:s3tables:us-east-1:1:bucket/lake", safe="")
    keys = Credentials("key", "hush", "session")
    checked = []

    def check(method, path, headers):
        signed = headers["Authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
        request = AWSRequest(method, gateway.uri + path, {h: headers[h] for h in signed})
        request.context["timestamp"] = headers["x-amz-date"]
        signer = SigV4Auth(keys, "s3tables", "cn-north-1")
        text = signer.string_to_sign(request, signer.canonical_request(request))
        checked.append(
            headers["Authorization"].endswith("Signature=" + signer.signature(text, request))
            and headers["x-amz-content-sha256"] == hashlib.sha256(gateway.body).hexdigest()
            and headers["x-amz-security-token"] == "session"
        )
        if "/config" in path:
            return 200, json.dumps({"defaults": {}, "overrides": {"prefix": prefix}}).encode()
        if json.loads(gateway.body or "{}").get("stage-create"):
            return 400, b'{"message": "Stage-create is currently not supported"}'
        return None

    gateway.fault, gateway.rewrite = check, lambda path: path.replace(f"/{prefix}", "")
    z.env = os.environ | servers.s3_settings(0)
    z.env |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "hush"}
    z.env["AWS_SESSION_TOKEN"] = "session"
    options = f"""rest.sigv4-enabled=true rest.signing-name=s3tables rest.signing-region=cn-north-1
        warehouse={unquote(prefix)}"""
    flags = " ".join(f"--catalog-option {option}" for option in options.split())
    two_nights(z, f"publish t --catalog {gateway.uri} --name {name} {flags}")
    assert len(checked) > 10 and all(checked)
    assert rows_in(f"http://127.0.0.1:{gateway.target_port}", name) == history()


def test_one_run_reaches_two_catalogs_and_stores_no_secret(z, gateway, catalog_uri, name):
    with Proxy(urlsplit(catalog_uri("rest")).port) as other:
        seen = {gateway: set(), other: set()}
        for proxy, headers_seen in seen.items():
            proxy.fault = lambda _, __, headers, into=headers_seen: into.add(
                (headers["Authorization"], headers["Polaris-Realm"])
            )
        write("day.csv", "id,v\n1,a\n")
        write(
            "w.toml",
            f"""[tables.t]
            path = "t"
            init = {{ key = ["id"] }}
            apply = {{ inputs = ["day.csv"], changes = true }}
            [[tables.t.publish]]
            dir = "out"
            format = "iceberg"
            catalog = "{gateway.uri}"
            name = "{name}"
            catalog-option = {{ token = "${{FIRST}}", "header.Polaris-Realm" = "hush-realm" }}
            [[tables.t.publish]]
            catalog = "http://127.0.0.1:{other.server_port}"
            name = "{name}2"
            catalog-option = ["token=hush-2"]
            """,
        )
        z.env = os.environ | {"FIRST": "hush-1", "ZIPCHAIN_CATALOG_TOKEN": "hush-of-a-third"}
        z("run w.toml --date 2022-01-01")
    assert seen[gateway] == {("Bearer hush-1", "hush-realm")}
    assert seen[other] == {("Bearer hush-2", None)}
    assert not any(b"hush" in file for file in (files_in("out") | files_in("t")).values())
    assert "hush" not in z("publish w.toml:t out --show-options")
    assert "hush" not in z.fails(2, "publish t out --catalog-option tokn=hush")
    z.fails(2, "publish t out", saying=["header.Polaris-Realm", "again"])
    z("publish t out --catalog-option header.Polaris-Realm=")
    z("publish t out")


@pytest.mark.parametrize(("status", "life_given"), [(401, {}), (403, {"expires_in": 1})])
def test_a_token_that_expires_is_renewed(z, gateway, name, status, life_given):
    tokens = []

    def guard(method, path, headers):
        if "oauth" in path:
            assert b"scope=PRINCIPAL_ROLE%3AALL" in gateway.body
            tokens.append(0)
            return 200, json.dumps({"access_token": str(len(tokens))} | life_given).encode()
        tokens[-1] += 1
        is_valid = headers["Authorization"] == f"Bearer {len(tokens)}" and tokens[-1] <= 2
        return None if is_valid else (status, b"{}")

    gateway.fault = guard
    flags = "--catalog-option credential=etl:hush --catalog-option scope=PRINCIPAL_ROLE:ALL"
    two_nights(z, f"publish t --catalog {gateway.uri} --name {name} {flags}")
    assert len(tokens) > 4
    assert rows_in(f"http://127.0.0.1:{gateway.target_port}", name) == history()
