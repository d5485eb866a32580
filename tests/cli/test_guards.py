"""What a load is told to refuse, and what init tells of a table that is there."""

import pytest
from support.program import day, write


@pytest.fixture
def z(z):
    z("init t --key id")
    z.load(1, "id,v,w\n" + "".join(f"{n},a,a\n" for n in range(10)), "--snapshot")
    return z


@pytest.mark.parametrize(
    ("rows", "passes", "refuses", "saying"),
    [
        ("1,b,a", "--expect-rows 1", "--expect-rows 0", "1 row"),
        ("1,b,a", "--min-rows 1", "--min-rows 2", "1 row"),
        ("1,,a", "--not-null w", "--not-null w,v", "line 2"),
        ("1,,a", "--not-null v --partial nulls", "--not-null v", "'v'"),
        ("1,,a", "--not-null v --delete-when w=a", "--not-null v --skip-when w=b", "'v'"),
        ("1,b,a", "--max-gap 3", "--max-gap 2", "3 days"),
        ("1,b,a 2,b,b 11,b,b", "--max-change 20", "--max-change 19", "'v' (100%), 'w' (50%)"),
        ("1,,b", "--max-change 10 --partial nulls", "--max-change 9 --partial nulls", "'w' (100%)"),
        ("1,a,a", "--max-change 0", "--max-change 0 --delete-when w=a", "delete 1 of the 10"),
    ],
)
def test_each_guard_stops_just_what_it_names(z, rows, passes, refuses, saying):
    given = "id,v,w\n" + rows.replace(" ", "\n")
    for dry in ("--dry-run", ""):
        command = f"apply t - --changes --date {day(4)} {dry}"
        z.fails(3, f"{command} {refuses}", given=given, saying=[saying])
        z(f"{command} {passes}", given=given)


def test_backfill_waits_at_a_day_without_its_mark(z):
    for number in (2, 3):
        write(f"in/dt={day(number)}/0.csv", f"id,v,w\n1,{number},a\n")
    write(f"in/dt={day(2)}/_SUCCESS", "")
    ran = z.run("backfill t in --changes --require-success --json")
    assert ran.returncode == 3 and '"missing_input"' in ran.stdout
    assert z.json("status t")["tables"][0]["last_date"] == day(2)


def test_init_agrees_with_a_table_that_was_renamed_and_altered(z):
    flags = "--key id --no-compare note --types n:int --comment n=Count --if-not-exists"
    assert z.json(f"init u {flags}")["committed"]
    z.load(1, "id,note,n\n1,x,1\n", table="u")
    z("rename u id code")
    z("alter u --remove note")
    assert not z.json(f"init u {flags}")["committed"]
    z("init u --key CODE --if-not-exists")
    for other in (
        "--grain timestamp",
        "--types n:date",
        "--drop x",
        "--overwrite n",
        "--comment n=N",
    ):
        z.fails(2, f"init u --key id --if-not-exists {other}", saying=[other.split()[0]])
    described = z.json("describe u")
    assert (described["key"], described["drop"]) == (["code"], ["note"])
    assert "n       int     compared  Count" in z("describe u")
