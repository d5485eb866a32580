"""Help, exit codes, configuration, backfill and what a terminal shows."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from support import interface
from support.program import day, keys, write


def on_terminal(z, command):
    ours, theirs = pty.openpty()
    subprocess.run(z.words(command), stdout=theirs, check=True)
    return os.read(ours, 1 << 16).decode()


def test_each_command_has_help_with_an_example(z):
    commands = interface.commands(z)
    assert len(commands) == 29
    for command in commands:
        assert f"Example:\n  zipchain {command} " in z(command, "--help")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("apply t - --changes", "--date"),
        ("apply t - --date 2022-01-01", "--changes or --snapshot"),
        ("apply t - --date 2022-01-01 --changes --snapshot", "excludes"),
        ("apply t - --date 01/02/2022 --changes", "ambiguous"),
        ("apply t - --date 2022-01-01 --snapshot --amend", "--amend"),
        ("read t --current --as-of 2022-01-01", "only one"),
        ("read t --select nope", "nope"),
        ("read t -o out.xlsx", "--format"),
        ("read t --memory-limit lots", "--memory-limit"),
        ("vacuum t --keep soon", "--keep"),
        ("init t --key id", "already"),
        ("init u --key id --types id:text4", "text4"),
        ("frobnicate t", "no command 'frobnicate'"),
        ("aply t", "did you mean apply?"),
        ("read t --as-off 2022-01-01", "did you mean --as-of?"),
        ("log t u", "does not take the word 'u'"),
        ("read t --with number", "end_reason"),
    ],
)
def test_a_wrong_call_names_its_cause(z, command, cause):
    z("init t --key id")
    z.fails(2, command, saying=[cause])


def test_a_missing_table_fails_and_a_missing_input_is_refused(z):
    z.fails(1, "read t", saying=["no zipchain table"])
    z("init t --key id")
    z.fails(3, "apply t nowhere --date 2022-01-01 --changes", saying=["nowhere"])


def test_json_of_a_commit_and_of_the_log(z):
    assert z.json("init t --key id")["commit"] == 0
    z.load(1, keys(3))
    result = z.load(2, "id,v\n0,a\n1,b\n9,b\n")
    assert [result[name] for name in ("commit", "opened", "closed", "unchanged")] == [2, 2, 1, 1]
    assert z.json("log t")[-1] == result
    assert z.load(2, "v,id\nb,9\nb,1\na,0\n")["committed"] is False


def test_one_config_file_serves_every_command_and_flags_overrule_it(z):
    write(
        "c.toml",
        'key = ["id"]\ntypes = "n:decimal(4,1)"\nmemory_limit = "64MB"\nevolve = false\n'
        'changes = true\ndate = "2022-01-01"\n[read]\nselect = ["n"]\nsort = true\n',
    )
    z("init t --config c.toml")
    z("apply t - --config c.toml", given="id,n\n1,1\n")
    z("apply t - --config c.toml --date 2022-01-02 --snapshot", given="id,n\n2,2\n")
    assert z("read t --config c.toml").split()[1:] == [
        "1.0,2022-01-01,2022-01-01",
        "2.0,2022-01-02,9999-12-31",
    ]
    z.fails(2, "log t --config", write("bad.toml", "kye = 1\n"), saying=["kye"])


def test_backfill_goes_on_where_it_stopped_and_lists_missing_days(z):
    z("init t --key id")
    write("in/dt=2022-01-01/000000_0", keys(1))
    write("in/dt=20220102/000000_0", "id,v\n,b\n")
    write("in/dt=2022-01-04/000000_0", keys(1, "d"))
    z.fails(3, "apply t in --date 2022-01-01 --changes", saying=["backfill"])
    assert z.run("backfill t in --changes").returncode == 3
    write("in/dt=20220102/000000_0", keys(1, "b"))
    result = z.json("backfill t in --changes --to 2022-01-05")
    assert (result["skipped"], result["missing"]) == ([day(1)], [day(3), day(5)])
    assert [line[2] for line in z.history()] == ["a", "b", "d"]

    write("in/dt=20220102/000000_0", keys(1, "x"))
    assert [d["committed"] for d in z.json("backfill t in --changes --replace")["days"]] == [
        False,
        True,
        False,
    ]
    z("backfill t in --changes --discard-later --to 2022-01-02")
    assert [line[2] for line in z.history()] == ["a", "x"]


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


def test_vacuum_keeps_young_commits_and_verify_names_damage(z, tmp_path):
    z("init t --key id")
    z.load(1, keys(2))
    z.load(2, keys(2, "b"))
    z("compact t")
    assert z.json("vacuum t")["files"] == []
    planned = z.json("vacuum t --keep 0d --dry-run")["files"]
    assert len(z.history("--commit 1")) == 2
    assert z.json("vacuum t --keep 0d")["files"] == planned != []
    z.fails(1, "read t --commit 1", saying=["vacuum"])
    lost = next(tmp_path.glob("t/rows/*"))
    lost.unlink()
    ran = z.run("verify t")
    assert ran.returncode == 1 and lost.name in ran.stdout


@pytest.mark.parametrize(
    "words",
    ["read t --as-of", "restore t --commit", "apply t - --changes --date 2022-01-01 --delete-when"],
)
def test_an_empty_value_is_not_a_flag_left_out(z, words):
    z("init t --key id")
    z.fails(2, words, "", saying=[words.split()[-1], "empty"])


def test_with_json_an_error_is_an_object_too(z):
    ran = z.run("stats nowhere --json")
    assert json.loads(ran.stdout) == {
        "error": ran.stderr[10:-1],
        "reason": "failed",
        "exit_code": 1,
    }


def test_a_replace_mends_a_column_that_is_not_compared(z):
    z("init u --key id --no-compare n")
    z.load(1, "id,n\n1,wrong\n", table="u")
    assert not z.load(1, "id,n\n1,right\n", table="u")["committed"]
    for commits in (True, False):
        assert z.load(1, "id,n\n1,right\n", "--changes --replace", "u")["committed"] == commits
    assert z.history(table="u") == ["1,right,2022-01-01,9999-12-31"]


def test_a_config_for_inputs_leaves_other_formats_alone_and_tells_of_another_key(z):
    write("c.toml", 'key = ["id"]\ndelimiter = ";"\ntime-zone = "Asia/Shanghai"\n')
    z("init t --config c.toml")
    assert (
        z.run("apply t - --date 2022-01-01 --changes --config c.toml", given="id\n1\n").stderr == ""
    )
    z("publish t orc --config c.toml")
    assert "orc" in z("sql t ddl --dialect hive --location orc --config c.toml").lower()
    z("publish t text --format hive --config c.toml")
    assert [path.read_text()[:2] for path in Path("text").glob("dt=*/*")] == ["1;"]
    assert z.history(f"--as-of 2021-12-31 --config {write('now.toml', 'current = true')}") == []
    ran = z.run("read t --config", write("other.toml", 'key = ["code"]'))
    assert ran.returncode == 0 and "'code', but the table's is 'id'" in ran.stderr


def test_what_would_mislead_gets_a_warning(z):
    z("init t --key id")
    Path(f"in/dt={day(1)}").mkdir(parents=True)
    z("backfill t in --changes")
    assert z.json("backfill t in --changes")["warnings"] == []
    write(f"in/dt={day(1)}/late.csv", keys(1))
    again = z.json("backfill t in --changes")
    assert again["skipped"] == [day(1)] and "--replace" in again["warnings"][0]
    flags = "--changes --delete-when op=D,DELETE"
    assert "op=D'" in z.load(2, "id,op\n1,D\n", flags)["warnings"][0]
    assert z.load(3, 'id,op\n1,"D,DELETE"\n', flags)["warnings"] == []


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("--evolve", "id,n,d\n1,x,\n"),
        ("--delimiter ;", "id,n,d\n1,1,\n"),
        ("--input-format csv --columns a,b,c", "1,1,\n"),
        ("--date-format %d/%m/%Y", "id,n,d\n1,1,soon\n"),
    ],
)
def test_no_message_advises_a_flag_that_was_given(z, flags, rows):
    z("init t --key id --types n:int,d:date")
    message = z.fails(3, f"apply t - --date {day(1)} --changes {flags}", given=rows)
    assert [flag for flag in re.findall(r"--[a-z-]+", flags) if flag in message] == []


def test_a_wrong_command_line_and_missing_input_have_their_reasons(z):
    z("init t --key id")
    for command, reason in (
        ("log t --nope", "wrong_call"),
        (f"apply t in --changes --date {day(1)}", "missing_input"),
    ):
        assert json.loads(z.run(command, "--json").stdout)["reason"] == reason


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ti", ["timeline"]), ("read --col", ["--collapse"]), ("init --grain t", ["timestamp"])],
)
def test_bash_and_zsh_complete(z, typed, offered):
    for shell in ("bash", "zsh"):
        write(f"script.{shell}", z("completions", shell))
    script = f"""source script.bash; COMP_WORDS=(zipchain {typed}); COMP_CWORD={len(typed.split())}
        _zipchain; echo "${{COMPREPLY[@]}}\""""
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offered
    # Only a terminal makes zsh complete. Enter then runs the line, and the function prints it.
    script = f"""zmodload zsh/zpty; zpty shell zsh -f -i
        zpty -w shell 'autoload compinit; compinit -D -u; source ./script.zsh'
        zpty -w shell 'zipchain() print got:$@[-1]:'
        zpty -w shell $'zipchain {typed}\\t'; zpty -r shell line '*got:[-a-z]*:*'; print -r $line"""
    assert f"got:{offered[0]}:" in subprocess.check_output(
        ["zsh", "-c", script], text=True, timeout=30
    )
