"""Filters, period ends, load times, comparisons and the styles of other tools."""

import datetime
from pathlib import Path

import pyarrow.parquet
import pytest
from support.program import day, files_in, write


@pytest.fixture
def two_days(z):
    z("init t --key id --types id:int,n:int")
    z.load(1, "id,city,n\n1,Xian,1\n2,Wuhan,2\n3,Dali,3\n")
    z.load(40, "id,city,n\n1,Sanya,1\n")


@pytest.mark.parametrize(
    ("flags", "saying"),
    [
        ("--where 'n = ten'", "'ten'"),
        ("--where 'city = null'", "IS NULL"),
        ("--where 'n = 1 OR n = 2'", "OR"),
        ("--where 'version = 1'", "--with"),
        ("--select id,n --collapse --where 'city = Xian'", "--select"),
        ("--every month", "--from"),
        (f"--every month --as-of {day(1)}", "--from"),
        ("--with loaded_at --collapse", "--collapse"),
    ],
)
def test_a_question_that_cannot_be_meant_is_refused(z, two_days, flags, saying):
    z.fails(2, f"read t {flags}", saying=[saying])


def test_a_filter_changes_no_derived_column_and_comes_before_the_limit(z, two_days):
    assert z.history("--select id --with version --where city=Sanya --limit 1") == [
        "1,2022-02-09,9999-12-31,2"
    ]
    assert len(z.history("--with end_reason --where end_reason=changed")) == 1


def test_no_statistics_keep_an_erased_value(z):
    z("init t --key id")
    z.load(1, "id,city\naaa-secret,zzz-secret\nm,Xian\n")
    z.load(2, "id,city\naaa-secret,aaa-secret\nm,Dali\n")

    def bounds():
        files = map(pyarrow.parquet.read_metadata, Path("t").rglob("*.parquet"))
        return str([file.to_dict() for file in files])

    assert "zzz-secret" in bounds()
    z("erase t --key-value aaa-secret")
    z("vacuum t --keep 0d")
    assert "Xian" in bounds() and "secret" not in bounds()
    assert not any(b"secret" in content for content in files_in("t").values())


@pytest.mark.parametrize(
    ("every", "ends"),
    [
        ("week", ["2022-01-02", "2022-01-09"]),
        ("month", ["2022-01-31", "2022-02-28"]),
        ("quarter", ["2022-03-31", "2022-06-30"]),
        ("year", ["2022-12-31", "2023-12-31"]),
    ],
)
def test_each_period_end_is_the_state_as_of_that_day(z, two_days, every, ends):
    rows = z.history(f"--every {every} --from {day(1)} --to {ends[1]}")
    expected = [f"{end},{row[:-22]}" for end in ends for row in z.history(f"--as-of {end}")]
    assert sorted(rows) == expected


def test_loaded_at_shows_just_what_a_correction_changed(z, two_days):
    def times():
        return dict(row.rsplit(",", 1) for row in z.history("--with loaded_at"))

    before = times()
    now = datetime.datetime.now(datetime.UTC)
    assert abs(datetime.datetime.fromisoformat(max(before.values())) - now).total_seconds() < 600
    z.load(20, "id,city,n\n2,Lhasa,2\n")
    after = times()
    assert [row for row, time in after.items() if time != before.get(row)] == [
        "2,Wuhan,2,2022-01-01,2022-01-19",
        "2,Lhasa,2,2022-01-20,9999-12-31",
    ]
    z("compact t")
    z("vacuum t --keep 0d")
    assert times() == after
    later = z("read t --with loaded_at --where", f"loaded_at > '{max(before.values())}'")
    assert len(later.splitlines()) == 3


def test_against_exits_1_and_gives_what_only_one_side_has(z, two_days):
    theirs = z("read t").replace("Dali", "Tali") + "2,Wuhan,2,2022-01-01,9999-12-31\n"
    ran = z.run("diff t --against", write("theirs.csv", theirs))
    assert (ran.returncode, ran.stdout.splitlines()[1:]) == (
        1,
        [
            "old,2,Wuhan,2,2022-01-01,9999-12-31",
            "old,3,Tali,3,2022-01-01,9999-12-31",
            "new,3,Dali,3,2022-01-01,9999-12-31",
        ],
    )


def test_a_preview_changes_nothing_and_needs_a_dry_run(z, two_days):
    before = files_in("t")
    apply, rows = f"apply t - --date {day(2)} --changes --show", "id,city,n\n3,Dali,4\n"
    assert len(z(f"{apply} --dry-run", given=rows).splitlines()) == 4
    assert files_in("t") == before
    z.fails(2, apply, given=rows, saying=["--dry-run"])


def test_the_deletions_of_dbt_become_gaps(z):
    z("init t --key id --style dbt")
    rows = """id,v,dbt_scd_id,dbt_updated_at,dbt_valid_from,dbt_valid_to,dbt_is_deleted
1,a,x,2022-01-01,2022-01-01 10:00:00,2022-01-02 10:00:00,False
1,a,y,2022-01-02,2022-01-02 10:00:00,2022-01-03 10:00:00,True
1,a,z,2022-01-03,2022-01-03 10:00:00,,False
"""
    z("import t -", given=rows)
    assert z.history() == [
        "1,a,2022-01-01 10:00:00,2022-01-02 10:00:00",
        "1,a,2022-01-03 10:00:00,",
    ]
    z("diff t --against -", given=rows)


def test_the_ends_of_fivetran_leave_no_gaps(z):
    z("init t --key id --style fivetran")
    rows = """id,v,_fivetran_start,_fivetran_end,_fivetran_active,_fivetran_synced
1,a,2022-01-01T10:00:00Z,2022-01-02T09:59:59.999Z,false,2022-01-03T00:00:00Z
1,b,2022-01-02T10:00:00Z,9999-12-31T23:59:59.999Z,true,2022-01-03T00:00:00Z
2,c,2022-01-01T10:00:00Z,2022-01-02T09:59:59.999Z,false,2022-01-03T00:00:00Z
"""
    z("import t -", given=rows)
    reasons = [row.rsplit(",", 1)[1] for row in z.history("--with end_reason")]
    assert reasons == ["changed", "", "deleted"]
    z("diff t --against -", given=rows)


def test_commits_are_compared_across_a_restore_that_narrows_a_type(z, two_days):
    z("alter t --type n:bigint")
    wide = z.load(41, "id,city,n\n2,Wuhan,9999999999\n")["commit"]
    z("restore t --commit 2")
    assert "old,2,Wuhan,9999999999" in z(f"diff t --commits {wide}..{wide + 1}")


def test_a_comparison_shows_a_column_that_a_restore_took_away(z, two_days):
    gained = z.load(41, "id,city,n,tier\n2,Wuhan,1,gold\n", "--changes --evolve")["commit"]
    z("restore t --commit 2")
    assert "old,2,Wuhan,1,gold" in z(f"diff t --commits {gained}..{gained + 1}")


def test_a_derived_column_never_has_the_name_of_a_stored_one(z):
    z("init t --key id")
    z.load(1, "id,v,version\n1,a,9\n")
    assert z("read t --select v --with version").split()[0].endswith(",zc_version")
