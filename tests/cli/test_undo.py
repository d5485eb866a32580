"""An erase holds in every commit, and ends no undo."""

import duckdb
import pytest
import zipchain
from support.values import holders


@pytest.fixture
def z(z):
    z("init t --key id")
    for number in (1, 2, 3):
        z.load(number, f"id,v\n1,secret{number}\n2,{number}\n", "--snapshot")
    return z


def test_an_earlier_commit_is_read_and_restored_without_the_erased_key(z):
    z("rollback t --to 2022-01-01")
    z("erase t --key-value 1")
    expected = ["2,1,2022-01-01,2022-01-01", "2,2,2022-01-02,9999-12-31"]
    assert z.history("--commit 2") == expected
    assert z.history("--commit 2 --key-value 1") == []
    view = z("sql t view --dialect duckdb --name v --commit 2")
    assert duckdb.sql(f"{view} SELECT id, v FROM v ORDER BY v").fetchall() == [
        ("2", "1"),
        ("2", "2"),
    ]
    z("restore t --commit 2")
    assert z.history() == expected and z.json("verify t")["faults"] == []
    z("vacuum t --keep 0d")
    assert holders("secret") == set()


def test_a_key_that_came_back_is_in_the_commits_since_until_it_is_erased_again(z):
    z("erase t --key-value 1")
    back = z.load(4, "id,v\n1,again\n")["commit"]
    z("erase t --key-value 2")
    assert z.history(f"--commit {back}") == ["1,again,2022-01-04,9999-12-31"]
    z("rollback t --to 2022-01-03")
    z("erase t --key-value 2")
    assert z.json("erase t --key-value 1")["committed"]
    assert z.history(f"--commit {back}") == []
    z("vacuum t --keep 0d")
    assert holders("again") == set()


@pytest.mark.parametrize("undo", ["rollback t --to 2022-01-01", "restore t --commit 1"])
def test_a_key_is_blocked_up_to_the_newest_date_that_the_table_ever_had(z, undo):
    z(undo)
    z("erase t --key-value 1")
    assert z.load(3, "id,v\n1,secret\n2,3\n", "--snapshot")["blocked"] == 1
    assert z.load(4, "id,v\n1,again\n")["blocked"] == 0


def test_a_restore_of_the_empty_table_keeps_the_type_in_which_a_key_was_erased(z):
    z("erase t --key-value 1 --forever")
    z("restore t --commit 0")
    assert z.load(4, '{"id":1,"v":"secret"}\n{"id":2,"v":"b"}')["blocked"] == 1


def test_an_expire_a_removal_and_another_key_type_still_end_undo(z):
    z("alter t --type id:int")
    z("erase t --key-value 1")
    z.fails(1, "restore t --commit 3", saying=["erased keys", "alter"])
    z("expire t --before 2022-01-02")
    z("erase t --key-value 2")
    z.fails(1, "read t --commit 5", saying=["expire of commit 6"])
    assert z.history("--commit 6") == []


def test_an_erase_counts_the_keys_that_the_table_never_held(z):
    z.load(4, "id,v\n3,dropped\n")
    z("drop-load t --date 2022-01-04")
    for flags in ("--dry-run", "", ""):
        result = z.json(f"erase t --keys - {flags}", given="id\n1\n3\n2 \n9\n")
        assert result["never_held"] == 2 and "2 of the 4 keys" in result["warnings"][0]


def test_a_misspelled_keyword_erases_nothing(z):
    with pytest.raises(TypeError, match="dryrun"):
        zipchain.open("t").erase(1, dryrun=True)
    assert len(z.history()) == 6


def test_an_erase_says_so_if_a_mistyped_year_blocks_its_keys_for_long(z):
    z("apply t - --date 9022-01-04 --changes --max-gap 9999999", given="id,v\n2,x\n")
    z("rollback t --to 2022-01-03")
    assert "up to 9022-01-04" in z.json("erase t --key-value 1")["warnings"][0]
