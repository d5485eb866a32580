"""The language of --delete-when and --skip-when."""

import pytest
from support.program import day

ROWS = """id,op,n,x,d
1,D,9,True,2022-01-09
2,X,10,false,2022-01-10
3,"a,b",,TRUE,
4,it's,-1,,2021-12-31
5,,100,False,2022-02-01
"""


@pytest.fixture
def z(z):
    z("init t --key id --types n:int,d:date")
    return z


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("op=D", "1"),
        ("op != 'D'", "234"),
        ("op IN ('D', 'X')", "12"),
        ("op not in ('D','X')", "34"),
        ("op IS NULL", "5"),
        ("n is not null", "1245"),
        ("n < 10", "14"),
        ("n>=10", "25"),
        ("n = 09", "1"),
        ("n > -1 AND n <= 10 AND op = 'X'", "2"),
        ("d < '2022-01-10'", "14"),
        ("op = 'a,b'", "3"),
        ("op = 'it''s'", "4"),
        ("op=it's", "4"),
        ("\"op\" = 'X'", "2"),
        ("x=true", "13"),
    ],
)
def test_a_condition_skips_or_deletes_just_the_rows_that_it_matches(z, condition, matches):
    others = [key for key in "12345" if key not in matches]
    z(f"apply t - --changes --date {day(1)} --skip-when", condition, given=ROWS)
    assert z.current("id") == others
    z.load(2, ROWS)
    z(f"apply t - --changes --date {day(3)} --delete-when", condition, given=ROWS)
    assert z.current("id") == others


@pytest.mark.parametrize(
    ("condition", "advice"),
    [("op=D,X", "IN ("), ("op = 'D' OR op = 'X'", "OR"), ("op=D OR op=X", "OR")],
)
def test_a_list_or_an_alternative_is_refused_and_not_taken_for_one_value(z, condition, advice):
    z.load(1, ROWS)
    command = f"apply t - --changes --date {day(2)} --delete-when"
    z.fails(2, command, condition, given=ROWS, saying=[advice])
    z(f"{command} op=D --delete-when op=X", given=ROWS)
    assert z.current("id") == ["3", "4", "5"]


@pytest.mark.parametrize(
    "condition", ["op IN ('D'", "op = 'D", "n < ten", "nope=1", "op = 'D' AND"]
)
def test_a_condition_that_cannot_be_meant_loads_nothing(z, condition):
    ran = z.run(f"apply t - --changes --date {day(1)} --delete-when", condition, given=ROWS)
    assert ran.returncode in (2, 3) and "--delete-when" in ran.stderr, ran.stderr
    assert z.history() == []


def test_a_fraction_for_a_column_of_integers_is_compared_or_gets_advice_that_works(z):
    command = f"apply t - --changes --date {day(1)} --skip-when"
    ran = z.run(command, "n < 9.5", given=ROWS)
    if "--evolve" in ran.stderr:
        z(command, "n < 9.5", "--evolve", given=ROWS)
    elif ran.returncode != 0:
        z(command, "n < 10", given=ROWS)
    assert z.current("id") == ["2", "3", "5"]
