"""What `make dist` gives, in an empty folder and with an empty environment."""

import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support import kafka, servers
from support.databases import PASSWORD, day_at_server
from support.program import ROOT, write

NIGHT = """
init {0}/t --key id
apply {0}/t day.csv --date 2022-01-01 --snapshot
publish {0}/t {0}/out --in-place
read {0}/t
"""
BESIDE_PYARROW = """
import numpy, pyarrow, pyarrow.parquet, zipchain
table = zipchain.open("t")
changes = pyarrow.table({"id": numpy.array(["1"]), "v": ["b"]})
table.apply(changes, date="2022-01-02", kind="changes")
rows = table.read(sort=True)
rows.write("rows.parquet")
print(rows.to_arrow()["v"].to_pylist(), pyarrow.parquet.read_table("rows.parquet")["v"].to_pylist())
"""
HISTORY = "id,v,start_date,end_date\n1,a,2022-01-01,9999-12-31\n"


@pytest.fixture(scope="module")
def dist():
    subprocess.run([ROOT / "scripts/dist"], check=True)
    return ROOT / "dist"


def run(*words, **env):
    return subprocess.run(words, env=env, capture_output=True, text=True)


def expect_a_night(program, root, **env):
    write("day.csv", "id,v\n1,a\n")
    for line in NIGHT.format(root).strip().splitlines():
        ran = run(program, *line.split(), **env)
        assert ran.returncode == 0, ran.stderr
    assert ran.stdout == HISTORY
    # An error of Arrow's own crosses from its C++ library to ours.
    write("cut.parquet", "PAR1 and no more PAR1")
    flags = "--date=2022-01-02", "--changes", "--input-format=parquet"
    ran = run(program, "apply", f"{root}/t", "cut.parquet", *flags, **env)
    assert (ran.returncode, "cannot be read as Parquet" in ran.stderr) == (3, True), ran.stderr


@pytest.fixture
def program(z, dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        archive.extractall(filter="data")
    return next(Path.cwd().glob("zipchain-*/bin/zipchain"))


def expect_bundled(program, *words):
    """The command must work, and load no client of the system's or of the build's."""
    ran = run(program, *words, LD_DEBUG="libs")
    assert ran.returncode == 0, ran.stderr[-2000:]
    loaded = re.findall(r"calling init: (\S+)", ran.stderr)
    assert [
        path
        for path in loaded
        if re.search("maria|pq|kafka|ssl", path) and str(Path.cwd()) not in path
    ] == []


@pytest.mark.parametrize("database", ["postgresql", "mysql8"], indirect=True)
def test_the_archive_reads_a_database(program, database):
    database(
        "CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (7);"
        f"GRANT SELECT ON users TO {database.reader};"
    )
    source = [database.uri_of("reader"), "--source-table=users"]
    expect_bundled(program, "init", "t", "--like", *source)
    expect_bundled(program, "apply", "t", *source, "--snapshot", f"--date={day_at_server(0)}")
    assert "\n7," in run(program, "read", "t").stdout
    assert "LGPL" in (program.parents[1] / "lib/licenses/INDEX.txt").read_text()
    assert list(program.parents[1].glob("lib/licenses/mariadb-connector-c/*"))


def test_the_archive_logs_in_to_kafka_with_scram(program, tmp_path):
    with kafka.broker(tmp_path) as broker:
        broker.create("users")
        broker.produce("users", ['{"id": 7}'])
        login = f"""security.protocol=SASL_SSL sasl.mechanism=SCRAM-SHA-512 sasl.username=reader
            sasl.password={PASSWORD} ssl.ca.location={broker.certificate}"""
        flags = ["--input-format=jsonl", "--kafka-config", write("login", "\n".join(login.split()))]
        run(program, "init", "t", "--key=id", "--grain=instant")
        expect_bundled(
            program, "follow", "t", broker.uri("users", broker.secure_port), "--until-idle", *flags
        )
    assert "\n7," in run(program, "read", "t").stdout


def test_the_archive_needs_only_an_old_system(program, tmp_path):
    expect_a_night(program, ".")
    (tmp_path / "s3").mkdir()
    with servers.seaweedfs(tmp_path / "s3") as port:
        expect_a_night(program, f"s3://{servers.BUCKET}", **servers.s3_settings(port))
    for binary in [program, *program.parent.parent.glob("lib/**/*.so*")]:
        headers = subprocess.check_output(["objdump", "-p", binary], text=True)
        needs = headers.partition("Version References")[2]
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs)), default=0) <= 28, binary
        assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needs)), default=0) <= 25, binary


@pytest.mark.parametrize("beside", [["pyarrow==17.*", "numpy==1.26.*"], ["pyarrow", "numpy"]])
def test_the_wheel_is_for_glibc_2_28_and_works_beside_any_pyarrow(z, dist, beside):
    [wheel] = dist.glob("*manylinux_2_28_x86_64.whl")
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    subprocess.run(["venv/bin/pip", "install", "--quiet", wheel, *beside], check=True)
    assert list(Path("venv").glob("lib/*/site-packages/zipchain/lib/licenses-of-arrow/NOTICE*"))
    expect_a_night("venv/bin/zipchain", ".")
    ran = run("venv/bin/python", "-c", BESIDE_PYARROW)
    assert ran.stdout == "['a', 'b'] ['a', 'b']\n", ran.stderr
    code = "import zipchain; zipchain.open('webhdfs://127.0.0.1:%d/t').log()"
    assert "no answer" in run("venv/bin/python", "-c", code % servers.free_ports(1)[0]).stderr
