"""A REST catalog behind a gateway that loses, delays, repeats and redirects."""

import json
import os
import time
import urllib.request
from urllib.parse import urlsplit

import pytest
from support.catalogs import load_table
from support.iceberg import arrow_rows, history, life
from support.program import files_in
from support.proxy import Proxy


class Gateway(Proxy):
    def __init__(self, uri, name):
        super().__init__(urlsplit(uri).port)
        self.uri, self.name = uri, name
        self.table_url = f"{uri}/v1/namespaces/{name.replace('.', '/tables/')}"
        own_uri = f"http://127.0.0.1:{self.server_port}"
        self.command = f"publish t out --format iceberg --catalog {own_uri} --name {name}"

    def table(self):
        return load_table(self.uri, self.name)

    def published(self, **scan):
        return arrow_rows(self.table().scan(**scan).to_arrow())

    def on_commits(self, *faults):
        """Each is for one commit, and may be a function that gives it."""
        self.faults = iter(faults)

        def fault(method, path, _):
            found = method == "POST" and "/tables/" in path and next(self.faults, None)
            return found() if callable(found) else found

        self.fault = fault


@pytest.fixture
def gateway(catalog_uri, name):
    with Gateway(catalog_uri("rest"), name) as gateway:
        yield gateway


@pytest.fixture
def second_night(z, gateway):
    """The first is published, and the second loaded. Gives the rows of the first."""
    steps = life(z)
    next(steps)
    z(gateway.command, "--keep", "0d")
    before = history()
    next(steps)
    return before


def test_a_lost_reply_commits_once_and_a_dead_catalog_loses_nothing(z, gateway):
    steps = life(z)
    for _ in zip(range(2), steps, strict=False):
        gateway.on_commits("busy", "drop")
        z(gateway.command)
        assert next(gateway.faults, None) is None and gateway.published() == history()
    before = history()
    next(steps)
    complaint = json.dumps({"error": {"message": "the database is down"}}).encode()
    gateway.fault = lambda method, *_: method == "POST" and (500, complaint)
    z.fails(1, gateway.command, saying=["unknown", "publish again", "the database is down"])
    assert gateway.published() == before
    gateway.fault = None
    z(gateway.command)
    assert len(gateway.table().snapshots()) == 3 and gateway.published() == history()


def test_a_commit_that_lands_after_its_timeout_finds_its_files(z, gateway, second_night):
    gateway.on_commits((504, b""), lambda: late.append(gateway.body) or (409, b""))
    late = []
    z.fails(1, gateway.command, saying=["unknown"])
    headers = {"Content-Type": "application/json"}
    urllib.request.urlopen(urllib.request.Request(gateway.table_url, late[0], headers)).close()
    assert gateway.published() == history()
    assert z.json(gateway.command)["written"] == []


def test_a_stale_load_after_a_commit_removes_nothing(z, gateway, second_night):
    with urllib.request.urlopen(gateway.table_url) as reply:
        stale = [(200, reply.read())]
    has_committed = lambda: any(method == "POST" for method, *_ in gateway.requests)  # noqa: E731
    gateway.requests.clear()
    gateway.fault = lambda method, *_: method == "GET" and has_committed() and stale and stale.pop()
    z(gateway.command)
    assert stale == [] and gateway.published() == history()


def test_a_tag_that_is_made_during_a_publish_keeps_its_snapshot(z, gateway, second_night):
    first = gateway.table().current_snapshot().snapshot_id
    gateway.on_commits(
        lambda: gateway.table().manage_snapshots().create_tag(first, "audit").commit()
    )
    z(gateway.command)
    assert gateway.table().refs()["audit"].snapshot_id == first
    assert gateway.published(snapshot_id=first) == second_night

    z("erase t --key-value 1")
    for _ in range(2):
        assert "tag" in z.json(gateway.command)["warnings"][0]
    gateway.table().manage_snapshots().remove_tag("audit").commit()
    assert z.json(gateway.command)["warnings"] == [] and len(gateway.table().snapshots()) == 1


def test_it_waits_as_long_as_a_429_says_and_follows_a_307(z, gateway, second_night):
    times = []
    gateway.on_commits(
        lambda: times.append(time.monotonic()) or (429, b"", ("Retry-After", "2")),
        lambda: times.append(time.monotonic()) or (307, b"", ("Location", gateway.table_url)),
    )
    z(gateway.command)
    assert times[1] - times[0] >= 2 and gateway.published() == history()


def test_a_refused_commit_leaves_no_file(z, gateway, second_night):
    before = files_in("out")
    gateway.on_commits((403, b'{"error": {"message": "no right to write"}}'))
    assert "unknown" not in z.fails(1, gateway.command, saying=["no right to write"])
    assert files_in("out") == before


@pytest.mark.parametrize(
    ("variable", "value", "token"),
    [
        ("TOKEN", "hush", "hush"),
        ("CREDENTIAL", "nightly:hush", "client-credentials-token:sub=nightly"),
    ],
)
def test_credentials_reach_the_catalog_and_no_file(z, gateway, variable, value, token):
    next(life(z))
    seen = set()
    gateway.fault = lambda _, path, headers: (
        "oauth" not in path and seen.add(headers["Authorization"])
    )
    z.env = os.environ | {f"ZIPCHAIN_CATALOG_{variable}": value}
    z(gateway.command)
    assert seen == {f"Bearer {token}"}
    assert not any(b"hush" in content for content in files_in("out").values())


def test_another_writers_branch_keeps_its_files(z, gateway):
    z("init t --key id")
    z.load(1, "id,v\n1,a\n")
    first, before = int(z.json(gateway.command, "--keep", "0d")["snapshot"]), history()
    table = gateway.table()
    table.manage_snapshots().create_branch(first, "audit").commit()
    table.append(table.scan().to_arrow(), branch="audit")
    for number in (2, 3):
        z.load(number, f"id,v\n1,{number}\n")
        z(gateway.command)
    table.refresh()
    assert arrow_rows(table.scan().use_ref("audit").to_arrow()) == before * 2
    assert arrow_rows(table.scan().to_arrow()) == history()
