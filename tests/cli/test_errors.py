"""Wrong calls, exit codes and their messages."""

import json
import re

import pytest
from support.program import day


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
