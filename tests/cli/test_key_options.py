"""Keys without case and keys that may be NULL are one key to every command."""

import json

import pytest
import zipchain
from support.program import day, write

OPEN = "9999-12-31"
ANN = [f"änn,,a,{day(1)},{day(1)}", f"ÄNN,,b,{day(2)},{OPEN}"]


@pytest.fixture
def people(z):
    z("init t --key login:nocase,site:nullable --time-zone UTC")
    z.load(1, "login,site,v\nänn,,a\nänn,x,a\nBob,,a\nal,,a\n", "--snapshot")
    z.load(2, "login,site,v\nÄNN,,b\nänn,x,a\nbob,,a\nal,,a\n", "--snapshot")
    return z


def test_sorting_keeps_the_spellings_of_a_key_together(people):
    logins = [row.split(",")[0] for row in people.history() if ",x," not in row]
    assert logins == ["al", "Bob", "bob", "änn", "ÄNN"]
    people("compact t")
    people("verify t")
    assert people.load(3, "login,site,v\nÄNN,,b\n")["unchanged"] == 1


@pytest.mark.parametrize("key", ["änn,", "Änn,", r"ÄNN,\N"])
def test_any_spelling_reads_and_erases_every_version(people, key):
    assert people.history(f"--key-value '{key}'") == ANN
    assert people.json("erase t --key-value", key)["removed"] == 2
    people.load(1, "login,site,v\näNN,,c\n", "--changes --amend")
    assert sorted(people.current()) == ["al,,a", "bob,,a", "änn,x,a"]
    assert len(people.history()) == 4
    people("verify t")


@pytest.mark.parametrize("command", ["diff t --from 2022-01-01", "changes t --from 2022-01-02"])
def test_another_spelling_is_a_change_and_no_new_key(people, command):
    lines = people(f"{command} --to {day(2)} --format jsonl").splitlines()
    changes = sorted((row["login"].lower(), row["change"]) for row in map(json.loads, lines))
    assert changes == [("bob", "changed"), ("änn", "changed")]


def test_facts_find_their_version_in_any_spelling(people):
    facts = f"login,site,at\nÄnn,,{day(1)}\nÄnn,,{day(2)}\nÄNN,x,{day(2)}\nänn,X,{day(2)}\n"
    lines = people("join t - --at at --format jsonl", given=facts).splitlines()
    assert [json.loads(line).get("v") for line in lines] == ["a", "b", "a", None]


def test_a_timeline_follows_a_key_through_its_spellings(people):
    people("init orders --key id")
    people.load(1, "id,login,site\n7,Änn,\n", table="orders")
    rows = map(json.loads, people("timeline orders t --format jsonl").splitlines())
    assert sorted((row["start_date"], row["v"]) for row in rows) == [(day(1), "a"), (day(2), "b")]


@pytest.mark.parametrize(
    ("old", "new", "logins"),
    [
        ({"login": "al"}, {"login": "AL", "site": None}, ["AL,"]),
        ({"login": "AL"}, {"login": "alf", "site": None}, ["alf,"]),
        ({"site": None}, {"login": "al", "site": "y"}, ["al,y"]),
    ],
)
def test_a_feed_that_changes_the_key_leaves_one_row(people, old, new, logins):
    event = {"database": "d", "table": "u", "type": "update", "ts": 1641200000, "old": old}
    people.load(
        3, json.dumps(event | {"data": new | {"v": "c"}}), "--changes --input-format maxwell"
    )
    assert [row for row in people.current("login,site") if row[0] in "aA"] == logins
    people("verify t")


def test_two_spellings_in_one_snapshot_are_a_repeated_key(people):
    rows = "login,site,v\nal,,a\nAL,,b\n"
    people.fails(3, f"apply t - --snapshot --date {day(3)}", given=rows, saying=["line 3"])


def test_null_and_empty_text_are_two_keys(z):
    z("init t --key k:nullable")
    z.load(1, '{"k":null,"v":"a"}\n{"k":"","v":"b"}\n')
    assert sorted(z.current("v")) == ["a", "b"]


def test_a_collation_without_case_is_sent_to_nocase(z):
    z("init t --key login")
    flags = "--changes --input-format mysql --source-types 'login:text collate utf8mb4_0900_ai_ci'"
    ran = z.run(f"apply t - --date {day(1)} {flags}", given="login\tv\nann\ta\n")
    assert ran.returncode in (2, 3) and "login:nocase" in ran.stderr
    z("init u --key login:nocase")
    for number, login in enumerate(["ann", "Ann"], 1):
        z.load(number, f"login\tv\n{login}\ta\n", flags, table="u")
    assert z.history("--current", table="u") == [f"Ann,a,{day(2)},{OPEN}"]


@pytest.mark.parametrize("types", ["", "--types id:bigint", "--types 'id:decimal(18,0)'"])
def test_a_key_that_a_spreadsheet_has_rounded_is_refused(z, types):
    z(f"init t --key id {types}")
    write("in.csv", "id,v\n1.10101E+17,a\n")
    z.fails(3, f"apply t in.csv --changes --date {day(1)}", saying=["1.10101E+17"])
    z.load(1, "id,v\n110101199003071234,a\n")
    assert z.current() == ["110101199003071234,a"]


def test_a_spelling_that_is_not_shown_does_not_part_collapsed_versions(people):
    assert len(people.history("--collapse --select v --key-value bob,")) == 1


def test_python_names_a_null_column_of_a_key_as_none(z):
    z("init t --key a,b:nullable")
    z.load(1, "a,b\n1,None\n1,\n")
    zipchain.open("t").erase(("1", None))
    assert z.current() == ["1,None"]
