"""What a terminal, a spreadsheet and --json are given."""

import os
import pty
import subprocess

from support.program import keys


def on_terminal(z, command):
    ours, theirs = pty.openpty()
    subprocess.run(z.words(command), stdout=theirs, check=True)
    return os.read(ours, 1 << 16).decode()


def test_json_of_a_commit_and_of_the_log(z):
    assert z.json("init t --key id")["commit"] == 0
    z.load(1, keys(3))
    result = z.load(2, "id,v\n0,a\n1,b\n9,b\n")
    assert [result[name] for name in ("commit", "opened", "closed", "unchanged")] == [2, 2, 1, 1]
    assert z.json("log t")[-1] == result
    assert z.load(2, "v,id\nb,9\nb,1\na,0\n")["committed"] is False


def test_a_terminal_gets_an_aligned_table_and_no_control_characters(z):
    z("init t --key id")
    z.load(1, "id,\x1b[2Jv\n张三,\x1b]0;x\x07\n1,\n")
    lines = on_terminal(z, "read t --sort --select id").splitlines()
    assert lines[2:] == ["1     2022-01-01  9999-12-31", "张三  2022-01-01  9999-12-31"]
    for command in ("read t", "read t --format csv", "stats t"):
        assert "\x1b" not in on_terminal(z, command)
    assert "\x1b" not in z.fails(2, "read t --select nope")


def test_formulas_are_escaped_only_on_request(z):
    z("init t --key id --types n:int")
    z.load(1, "id,n\n=1+1,-5\n")
    assert z.history()[0].startswith("=1+1,-5,")
    assert z.history("--escape-formulas")[0].startswith("'=1+1,-5,")
