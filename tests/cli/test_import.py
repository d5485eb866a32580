import csv
import json

import pytest
from support.program import files_in, write

HEADER = "id,v,start_date,end_date\n"
OPEN = "9999-12-31"

# For each fault: its rows, what is left of them after a repair, and how many were touched.
FAULTS = {
    "overlap": (
        ["a,2022-01-01,2022-01-09", f"b,2022-01-05,{OPEN}"],
        ["a,2022-01-01,2022-01-04", f"b,2022-01-05,{OPEN}"],
        1,
    ),
    "several_open": (
        [f"a,2022-01-01,{OPEN}", f"b,2022-01-05,{OPEN}"],
        ["a,2022-01-01,2022-01-04", f"b,2022-01-05,{OPEN}"],
        1,
    ),
    "end_before_start": (
        ["a,2022-01-05,2022-01-04", f"b,2022-01-05,{OPEN}"],
        [f"b,2022-01-05,{OPEN}"],
        1,
    ),
    "duplicate": ([f"a,2022-01-01,{OPEN}"] * 3, [f"a,2022-01-01,{OPEN}"], 2),
    "unreadable_date": (
        ["a,2022-01-01,soon", "b,2022-01-05,2022-01-06", f"c,,{OPEN}"],
        ["a,2022-01-01,2022-01-04", "b,2022-01-05,2022-01-06", f"c,2022-01-07,{OPEN}"],
        2,
    ),
}


def audit(z, *more):
    ran = z.run("audit in --key id --json", *more)
    result = json.loads(ran.stdout)
    assert ran.returncode == (1 if result["faults"] else 0)
    return result


def kinds(findings):
    return {finding["kind"]: finding["count"] for finding in findings}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_found_refused_and_repaired(z, kind):
    rows, mended, touched = FAULTS[kind]
    write("in", HEADER + "".join(f"k7,{row}\n" for row in rows))
    [fault] = audit(z)["faults"]
    assert fault["kind"] == kind and "k7" in fault["examples"][0]
    z("init t --key id")
    z.fails(3, "import t in", saying=[kind, "--repair"])
    result = z.json("import t in --repair")
    assert z.history() == [f"k7,{row}" for row in mended]
    with open(result["repair_file"]) as file:
        listed = [",".join(row[1:4]) for row in csv.reader(file)][1:]
    assert len(listed) == result["repaired"] == touched and set(listed) <= set(rows)
    assert z.json("verify t")["faults"] == []


def test_null_keys_and_rows_in_the_wrong_partition(z):
    write("in/dt=2022-01-01/0", f"{HEADER}1,a,2022-01-01,2022-01-02\n,a,2022-01-01,2022-01-01\n")
    write(f"in/dt={OPEN}/0", f"{HEADER}1,b,2022-01-03,{OPEN}\n")
    assert kinds(audit(z)["faults"]) == {"null_key": 1, "wrong_partition": 1}
    z("init t --key id")
    assert z.json("import t in --repair --repair-file r.csv")["repaired"] == 1
    assert len(z.history()) == 2


def test_gaps_and_equal_neighbours_are_only_notices(z):
    write(
        "in",
        f"{HEADER}1,a,2022-01-01,2022-01-01\n1,a,2022-01-02,2022-01-03\n1,a,2022-01-09,9999-99-99\n",
    )
    result = audit(z)
    assert (result["faults"], kinds(result["notices"])) == ([], {"gap": 1, "same_as_previous": 1})
    z("init t --key id")
    z("import t in")
    assert z.history() == ["1,a,2022-01-01,2022-01-03", f"1,a,2022-01-09,{OPEN}"]
    assert not z.json("import t in")["committed"]
    z.fails(3, "import t -", given=f"{HEADER}2,a,2022-01-01,{OPEN}\n", saying=["empty"])


def test_the_conventions_of_the_table_must_be_named(z):
    write(
        "in",
        "id,v,s,e\n1,a,20220101,20220105\n1,b,20220105,29991231\n2,a,20220101,20220105\n2,b,20220105,20220106\n",
    )
    z.fails(3, "audit in --key id", saying=["--start-column"])
    names = ["--start-column", "s", "--end-column", "e"]
    assert kinds(audit(z, *names)["faults"]) == {"overlap": 1, "unreadable_date": 1}
    assert audit(z, *names, "--interval", "half-open", "--open-end", "2999-12-31")["faults"] == []


def test_imported_snapshots_hold_every_day(z):
    write("in", f"{HEADER}1,a,2022-01-01,{OPEN}\n2,a,2022-01-01,2022-01-03\n")
    z("init t --key id")
    z.fails(3, "import t in --snapshot --date 2022-01-03", saying=["2022-01-04"])
    assert z.json("import t in --snapshot --date 2022-01-05")["loads"] == 5
    assert not z.load(2, "id,v\n1,a\n2,a\n", "--snapshot")["committed"]
    z.load(2, "id,v\n1,b\n2,a\n", "--snapshot --replace")
    assert [line[2] for line in z.history("--key-value 1")] == ["a", "b", "a"]


def test_the_list_of_repairs_overwrites_nothing(z):
    rows = "id,start_date,end_date\n1,2022-01-01,2022-01-05\n1,2022-01-04,9999-12-31\n"
    z("init t --key id")
    z.fails(
        2, f"import t {write('old.csv', rows)} --repair --repair-file old.csv", saying=["exists"]
    )
    assert z.json("import t old.csv --repair --repair-file new.csv")["repaired"] == 1


def test_a_start_that_stands_for_always_makes_one_load_and_not_one_a_day(z):
    z("init u --key id")
    rows = "id,start_date,end_date\n1,0001-01-01,9999-12-31\n2,2021-12-30,9999-12-31\n"
    assert z.json("import u - --snapshot --date 2022-01-01", given=rows)["loads"] == 4
    assert z.json("stats u")["missing_dates"] == []
    assert not z.load(1, "id\n1\n2\n", "--snapshot", "u")["committed"]


def test_an_import_refuses_folders_that_are_no_column(z):
    write("old/region=north/0.csv", f"{HEADER}1,a,2022-01-01,{OPEN}\n")
    z("init t --key id")
    z.fails(3, "import t old", saying=["'region=north'", "--type region:string"])
    z("alter t --type region:string")
    z("import t old")
    assert z.current("region") == ["north"]


def test_the_list_of_repairs_has_no_dropped_column(z):
    z("init t --key id --drop ssn")
    rows = f"id,ssn,start_date,end_date\n1,secret,2022-01-01,{OPEN}\n1,secret,2022-01-05,{OPEN}\n"
    assert z.json("import t --repair", write("old.csv", rows))["repaired"] == 1
    assert not any(b"secret" in content for content in files_in("t").values())


def test_an_amendment_at_its_start_corrects_an_imported_version(z):
    z("init t --key id --style dbt")
    rows = "1,a,2022-01-01 09:00:00.5,2022-01-01 15:00:00\n1,b,2022-01-01 15:00:00,\n"
    z("import t -", given="id,v,dbt_valid_from,dbt_valid_to\n" + rows)
    z("apply t - --changes --amend --date", "2022-01-01 09:00:00.5", given="id,v\n1,right\n")
    assert [line.split(",")[1] for line in z.history()] == ["right", "b"]


def test_a_table_whose_rows_have_times_of_their_own_is_no_series_of_snapshots(z):
    z("init t --key id --style dbt")
    rows = "".join(f"{key},2022-01-01 09:00:00.{key:06},\n" for key in range(100_100))
    write("in.csv", "id,dbt_valid_from,dbt_valid_to\n" + rows)
    z.fails(3, "import t in.csv --snapshot --date 2022-01-02", saying=["without --snapshot"])
    assert z.json("import t in.csv")["loads"] == 1


@pytest.mark.parametrize(
    "starts",
    [
        ["01:50-04", "01:10-05"],
        ["01:10-04", "01:30-04", "01:50-04", "01:20-05"],
        ["01:50-04", "01:10-05", "01:20-05", "03:00-05"],
    ],
)
def test_a_repair_keeps_the_last_version_of_the_repeated_hour(z, starts):
    times = [f"2022-11-06 {time[:5]}:00{time[5:]}:00" for time in ["00:00-04", *starts]]
    rows = enumerate(zip(times, [*times[1:], OPEN], strict=True))
    header = HEADER.replace("_date", "_time")
    write("in", header + "".join(f"1,{v},{start},{end}\n" for v, (start, end) in rows))
    z("init t --key id --grain timestamp --interval half-open --time-zone America/New_York")
    z.fails(3, "import t in", saying=["--repair", "--grain instant"])
    z("import t in --repair")
    assert z.current() == [f"1,{len(starts)}"]
    last_of_the_hour = sum(time < "02" for time in starts)
    [after] = z.history("--as-of '2022-11-06 02:30:00'")
    assert after.startswith(f"1,{last_of_the_hour},2022-11-06 01:50:00.000001,")
    assert z.json("verify t")["faults"] == []


def test_a_closed_end_of_the_repeated_hours_first_pass_closes_no_key(z):
    rows = ["a,2022-11-06 01:35:00,2022-11-06 01:59:59.999999", f"b,2022-11-06 01:00:00,{OPEN}"]
    write("in", HEADER.replace("_date", "_time") + "".join(f"1,{row}\n" for row in rows))
    z("init t --key id --grain timestamp --interval closed --time-zone America/New_York")
    z("import t in --repair")
    assert z.history() == [f"1,{rows[0]}", f"1,b,2022-11-06 02:00:00,{OPEN} 00:00:00"]
