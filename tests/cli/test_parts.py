"""Parts, batches and overwritten columns, beyond what the model test covers."""

from pathlib import Path

from support.program import day, write


def shard(name, count):
    return "".join(f"{name}{n},{name}\n" for n in range(count))


def test_the_limit_on_deletions_holds_for_each_part(z):
    z("init t --key id --part-by shard")
    z.load(1, "id,shard\n" + shard("a", 5000) + shard("b", 300), "--snapshot --parts-present")
    cut = "id,shard\n" + shard("b", 100)
    for flags, rows in (
        (f"--date {day(2)}", cut + shard("a", 5000)),
        (f"--date {day(2)} --part b", cut),
        (f"--date {day(1)} --part b --replace", cut),
    ):
        z.fails(3, f"apply t - --snapshot {flags}", given=rows, saying=["of the 300", "'b'"])
    command = f"apply t - --snapshot --date {day(2)} --part a"
    z.fails(3, command, given=cut, saying=["line 2", "'b'"])
    z.fails(3, command + " --part b", given=cut, saying=["no rows of the part 'a'"])
    z.fails(3, f"apply t - --snapshot --date {day(2)} --parts-present", given="id,shard\n")


def test_a_part_is_a_value_in_any_spelling_and_may_be_null(z):
    z("init t --key id --part-by shard --types shard:int")
    z.load(1, "id,shard\n1,1\n2,\n", "--snapshot --part 01 --part '\\N'")
    z.load(2, '{"id":"3","shard":5000000000}', "--changes --evolve")
    assert not z.load(1, "id,shard\n1,1\n", "--snapshot --part 1")["committed"]
    assert [load["name"] for load in z.json("stats t")["loads"]] == ["1", "\\N", ""]
    assert z.json(f"drop-load t --date {day(1)} --part '\\N'")["removed"] == 1
    z.fails(2, f"drop-load t --date {day(1)} --part north")


def test_too_many_parts_are_refused(z):
    z("init t --key id --part-by id")
    rows = "id\n" + "".join(f"{n}\n" for n in range(1025))
    z.fails(3, f"apply t - --date {day(1)} --changes", given=rows, saying=["1,024"])


def test_backfill_loads_the_parts_and_batches_that_are_missing(z):
    z("init t --key id --part-by shard")
    for number in (1, 2):
        write(f"ods/dt={day(number)}/a.csv", f"id,shard,v\n1,a,{number}\n")
    assert len(z.json("backfill t ods --snapshot --parts-present")["days"]) == 2
    write(f"ods/dt={day(1)}/a.csv", "id,shard,v\n1,a,other\n")
    z.fails(3, "backfill t ods --snapshot --parts-present", saying=["the part 'a'", "--replace"])
    write(f"ods/dt={day(1)}/a.csv", "id,shard,v\n1,a,1\n")
    write(f"ods/dt={day(1)}/b.csv", "id,shard,v\n2,b,late\n")
    again = z.json("backfill t ods --snapshot --parts-present")
    assert (again["skipped"], again["opened"]) == ([day(2)], 1)
    assert z.history("--as-of 2022-01-01 --select v")[0].startswith("1,")
    assert len(z.json("backfill t ods --snapshot --part a")["skipped"]) == 2
    for loaded in (2, 0):
        assert len(z.json("backfill t ods --changes --batch fix")["days"]) == loaded


def test_flags_that_contradict_each_other_are_a_wrong_call(z):
    z("init t --key id")
    for flags in ("--snapshot --part a", "--snapshot --batch a", "--changes --batch a --amend"):
        z.fails(2, f"apply t - --date {day(1)} {flags}", given="id\n1\n")
    for flags in ("--overwrite id", "--overwrite v --no-compare v", "--overwrite v --part-by v"):
        z.fails(2, f"init u --key id {flags}")


def test_an_overwritten_value_is_kept_counted_and_published(z):
    z("init t --key id --overwrite seen")
    z.load(1, "id,v,seen\n1,a,mon\n")
    z("publish t out --format hive --delimiter ,")
    result = z.load(2, "id,v,seen\n1,a,tue\n", "--changes --skip-unchanged")
    assert (result["overwritten"], result["opened"], result["unchanged"]) == (1, 0, 0)
    z("publish t out")
    assert [path.read_text() for path in Path("out").glob("dt=*/*")] == [
        "1,a,tue,2022-01-01,9999-12-31\n"
    ]
    z.fails(3, f"apply t - --date {day(3)} --changes", given="id,v,seen\n1,a,x\n1,a,y\n")


def test_a_part_that_never_had_rows_may_be_empty_beside_a_replaced_one(z):
    z("init t --key id --part-by shard")
    z.load(1, "id,shard,v\n1,eu,a\n", "--snapshot --part eu")
    z.load(1, "id,shard,v\n1,eu,b\n", "--snapshot --part eu --part us --replace")
    assert z.current() == ["1,eu,b"]
    write("none.toml", "part = []")
    z.fails(2, f"drop-load t --date {day(1)} --config none.toml", saying=["empty list"])
