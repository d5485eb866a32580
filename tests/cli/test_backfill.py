"""Many days from one folder."""

from pathlib import Path

from support.program import day, keys, write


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


def test_a_day_that_was_loaded_empty_and_now_has_rows_is_pointed_out(z):
    z("init t --key id")
    Path(f"in/dt={day(1)}").mkdir(parents=True)
    z(f"apply t in/dt={day(1)} --date {day(1)} --changes")
    assert z.json("backfill t in --changes")["warnings"] == []
    write(f"in/dt={day(1)}/late.csv", keys(1))
    again = z.json("backfill t in --changes")
    assert again["skipped"] == [day(1)] and "--replace" in again["warnings"][0]
