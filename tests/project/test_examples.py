import os
import subprocess
import sys
from pathlib import Path

from support.program import ROOT, on_path, run_cpp, write

EXAMPLES = ROOT / "examples"


def output(*words):
    return subprocess.check_output(words, text=True, env=on_path())


def test_the_demo_can_be_run_twice(z):
    assert output(EXAMPLES / "demo.sh", "demo") == output(EXAMPLES / "demo.sh", "demo")
    assert (
        z.history("--key-value 002", "demo/users")[1] == "002,Li,Suzhou,basic,2022-01-02,2022-01-03"
    )


def test_the_nightly_job_tries_again_and_catches_up(z):
    write("in/dt=2022-01-01/0", "id,v\n1,a\n")
    write("in/dt=2022-01-03/0", "id,v\n1,b\n")
    z("init late --key id")
    words = [sys.executable, EXAMPLES / "nightly.py", "t", "in", "out", "2022-01-03"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout.readline().startswith("trying again")
        os.rename("late", "t")
        assert job.stdout.read().endswith(
            "no extract for 2022-01-02\n2022-01-03: 1 opened, 1 closed\n"
        )
    assert job.returncode == 0 and "dt = '2022-01-02'" in Path("out.sql").read_text()


def test_the_polars_session(z):
    assert output(sys.executable, EXAMPLES / "session.py") == "[('basic', 10), ('gold', 25)]\n"


def test_the_report_of_the_readme_shows_its_faulty_day(z):
    output(sys.executable, EXAMPLES / "realistic_report.py", ".")
    assert "Unusual days: 2025-03-30 " in Path("customers.html").read_text()


def test_a_program_builds_against_the_installed_library(z):
    z("init t --key id")
    printed = run_cpp(EXAMPLES / "cpp", "load_day", "t", write("day.csv", "id\n7\n"), "2022-01-01")
    assert printed == "1 opened\nid,start_date,end_date\n7,2022-01-01,9999-12-31\n"
