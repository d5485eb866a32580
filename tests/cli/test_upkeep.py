"""Vacuum, verify and the mending of stale columns."""

import zipchain
from support.program import day, keys, write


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


def test_a_replace_mends_a_column_that_is_not_compared(z):
    z("init u --key id --no-compare n")
    z.load(1, "id,n\n1,wrong\n", table="u")
    assert not z.load(1, "id,n\n1,right\n", table="u")["committed"]
    for commits in (True, False):
        assert z.load(1, "id,n\n1,right\n", "--changes --replace", "u")["committed"] == commits
    assert z.history(table="u") == ["1,right,2022-01-01,9999-12-31"]


def test_many_small_commits_leave_few_files_and_a_whole_log(z, tmp_path):
    table = zipchain.create("t", key="id")
    for number in range(256):
        table.apply(write("a.csv", f"id\n{number}\n"), date=day(1), kind="changes", amend=True)
    assert zipchain.status("t").tables[0].due == []
    commits = z.json("log t")
    z("vacuum t --keep 0d")
    assert len([*tmp_path.glob("t/log/*.json")]) == 2
    assert len([*tmp_path.glob("t/rows/*")]) < 16
    assert z.json("log t")[:-1] == commits
    assert sorted(int(row.split(",")[0]) for row in z.history()) == [*range(256)]
    assert z.json("verify t")["faults"] == []
