"""What is settled before any server is asked. The rest is among the tests of the engines."""

import os
import subprocess

import pytest
from support.program import write
from support.servers import free_ports

NOWHERE = f"127.0.0.1:{free_ports(1)[0]}"
LOAD = f"apply t postgresql://{NOWHERE}/shop --date 2022-01-01"
FOLLOW = f"follow t kafka://{NOWHERE}/users"


@pytest.mark.parametrize(
    ("command", "saying"),
    [
        (f"{LOAD} --snapshot", "--source-table or --query"),
        (f"{LOAD} --snapshot --source-table a --query b", "--source-table or --query"),
        (f"{LOAD} --snapshot --source-table a --delimiter ,", "--delimiter"),
        (f"{LOAD} --snapshot --source-table a --cursor at", "excludes"),
        (f"{LOAD} --changes --source-table a --find-deleted", "need --cursor"),
        (
            f"{LOAD} --changes --source-table a --cursor at --find-deleted --batch b",
            "other batches",
        ),
        ("apply t day.csv --date 2022-01-01 --changes --cursor at", "URI of a database"),
        ("apply t day.csv --date 2022-01-01 --changes --query x", "URI of a database"),
        (f"apply t kafka://{NOWHERE}/a --date 2022-01-01 --changes", "follow"),
        (f"backfill t mysql://{NOWHERE}/shop --snapshot --source-table a", "--date-column"),
        (f"init u --like mysql://{NOWHERE}/shop", "--source-table"),
        ("init u --like folder --source-table a", "postgresql://"),
        ("follow t", "SOURCE"),
        (f"follow t mysql://{NOWHERE}/shop --source-table a", "through Kafka"),
        (f"follow t postgresql://{NOWHERE}/shop", "--source-table"),
        (FOLLOW, "--input-format"),
        (f"{FOLLOW} --input-format csv", "JSON"),
        (f"{FOLLOW} --input-format maxwell --every 0s", "--every"),
        (f"{FOLLOW} --input-format maxwell --skip-message 7", "PARTITION:OFFSET"),
    ],
)
def test_a_wrong_call(z, command, saying):
    z("init t --key id --time-zone UTC")
    write("day.csv", "id,at\n")
    z.fails(2, command, saying=[saying])


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_server_that_is_not_there_has_a_reason_of_its_own(z, scheme):
    z("init t --key id")
    uri = f"{scheme}://ann:s3/cr@t?@{NOWHERE}/shop"
    ran = z.run(f"apply t {uri} --source-table a --date 2022-01-01 --snapshot --json")
    assert (ran.returncode, '"reason":"disconnected"' in ran.stdout) == (1, True)
    assert "127.0.0.1" in ran.stderr and "s3" not in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    "address",
    [
        f"postgresql:/ann:s3cret@{NOWHERE}/shop",
        f"postgresql//ann:s3cret@{NOWHERE}/shop",
        f"postgresq://ann:s3cret@{NOWHERE}/shop",
        f"mysql+pymysql://ann:s3cret@{NOWHERE}/shop",
        f"jdbc:mysql://{NOWHERE}/shop?password=s3cret",
        "host=127.0.0.1 password=s3cret",
    ],
)
def test_an_address_with_a_slip_is_a_wrong_call_and_is_not_shown(z, address):
    z("init t --key id")
    load = "apply t --source-table a --date 2022-01-01 --snapshot"
    assert "s3cret" not in z.fails(2, load, address, saying=["postgresql://USER"])


def test_a_local_day_loads_no_client(z):
    z("init t --key id")
    words = z.words("apply t --date 2022-01-01 --snapshot", write("day.csv", "id\n1\n"))
    traced = subprocess.run(
        words, env=os.environ | {"LD_DEBUG": "files"}, capture_output=True, text=True
    )
    assert "libzipchain.so" in traced.stderr
    assert [name for name in ("libpq", "libmariadb", "librdkafka") if name in traced.stderr] == []


@pytest.mark.parametrize(
    "command",
    [
        f"apply t 'postgresql://{NOWHERE}/shop?password=p@SECRET' --date 2022-01-01 --snapshot",
        "apply t 'host=x password=SECRET' --date 2022-01-01 --snapshot",
        "apply t postgres:ann:SECRET@host/shop --date 2022-01-01 --snapshot",
        "run w.toml --date 2022-01-01 --set publish.catalog-option=token=SECRET",
    ],
)
def test_the_options_are_shown_without_a_secret(z, command):
    z("init t --key id")
    shown = z(f"{command} --show-options")
    assert "***" in shown and "SECRET" not in shown
