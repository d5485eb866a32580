"""Partial rows, and the order of a key's events. The random test has them under corrections."""

import itertools
import json

import duckdb
import pytest

NOON = 1641124800  # 2022-01-02 12:00 in UTC
FEED = "--changes --input-format maxwell --time-zone UTC"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def event(seconds, data, kind="update", **more):
    return {"table": "u", "type": kind, "ts": NOON + seconds, "data": {"id": "1"} | data, **more}


@pytest.fixture
def z(z):
    z("init t --key id --drop n")
    z.load(1, "id,a,b\n1,a,b\n", "--snapshot")
    return z


@pytest.mark.parametrize(
    ("rows", "flags", "expected"),
    [
        ([{"a": "x"}, {"b": "y"}, {"a": "x", "b": "y"}], "", "1,x,y"),
        ([{"a": "y", "n": 2}, {"a": "x", "b": "x", "n": 1}], "--order-by n", "1,y,x"),
        ([{"a": "x"}, {"a": "y"}], "--last-wins", "1,y,b"),
        ([{"b": "x"}, {"op": "D"}, {"a": "y"}], "--last-wins --delete-when op=D", "1,y,"),
    ],
)
def test_those_of_one_instant_merge_in_their_order(z, rows, flags, expected):
    z.load(2, lines(*({"id": "1"} | row for row in rows)), f"--changes --partial absent {flags}")
    assert z.current() == [expected]


@pytest.mark.parametrize("other", [{"a": "y", "op": "U"}, {"a": None, "op": "U"}, {"op": "D"}])
def test_with_no_order_they_must_not_conflict(z, other):
    load = "apply t - --date 2022-01-02 --changes --partial absent --delete-when op=D"
    given = lines({"id": "1", "a": "x"}, {"id": "1"} | other)
    z.fails(3, load, given=given, saying=["line 1", "line 2", "--last-wins"])


def test_one_with_nothing_before_it_is_counted_and_one_that_adds_nothing_is_unchanged(z):
    result = z.load(2, "id,a\n1,a\n2,x\n", "--changes --partial absent")
    assert (result["incomplete"], result["unchanged"], result["opened"]) == (1, 1, 1)
    assert z.json("log t")[-1]["incomplete"] == 1


def test_a_rerun_is_the_same_load_whatever_it_inherits(z):
    z.load(3, "id,a\n1,x\n", "--changes --partial absent")
    z.load(2, "id,a,b\n1,a,late\n")
    assert not z.load(3, "id,a\n1,x\n", "--changes --partial absent")["committed"]
    z.fails(
        3,
        "apply t - --date 2022-01-03 --changes --partial absent",
        given="id,a,b\n1,x,\n",
        saying=["--replace"],
    )


def test_the_order_of_loading_and_of_columns_does_not_count(z):
    days = [
        (1, "id,a,b\n1,a,b\n", ""),
        (2, "id,c\n1,c\n", "--partial absent"),
        (3, "id,a\n1,x\n", "--partial absent"),
    ]
    for number, order in enumerate(itertools.permutations(days)):
        z(f"init t{number} --key id")
        for day, rows, flags in order:
            z.load(day, rows, f"--changes --evolve {flags}", f"t{number}")
            z(f"compact t{number}")
        assert z.history("--select id,a,b,c", f"t{number}")[-1] == "1,x,b,c,2022-01-03,9999-12-31"


def test_the_view_reads_completed_rows(z):
    z.load(2, "id,a\n1,x\n", "--changes --partial absent")
    db = duckdb.connect()
    db.execute(z("sql t view --dialect duckdb"))
    assert db.sql("SELECT a, b FROM t ORDER BY 1").fetchall() == [("a", "b"), ("x", "b")]


def test_in_a_feed_a_column_of_the_image_before_alone_is_null(z):
    z.load(2, lines(event(0, {"a": "a"}, old={"b": "b"})), FEED)
    assert z.current() == ["1,a,"]


def test_a_partial_update_of_the_key_is_refused(z):
    given = lines(event(0, {"id": "2"}, old={"id": "1"}))
    z.fails(
        3, f"apply t - --date 2022-01-02 {FEED}", given=given, saying=["changes the key", "FULL"]
    )


@pytest.mark.parametrize(("earlier_by", "winner"), [(60, "second"), (61, "first")])
def test_with_no_position_lines_decide_unless_an_event_is_really_late(z, earlier_by, winner):
    z.load(2, lines(event(0, {"a": "first"}), event(-earlier_by, {"a": "second"})), FEED)
    assert z.current() == [f"1,{winner},b"]


def test_positions_decide_after_a_wait_of_up_to_an_hour(z):
    z.load(
        2,
        lines(
            event(-3600, {"a": "second"}, position="b.2:4"),
            event(0, {"a": "first"}, position="b.1:90"),
        ),
        FEED,
    )
    assert z.current() == ["1,second,b"]


def test_across_loads_time_decides_and_such_rows_are_late(z):
    assert z.load(2, lines(event(0, {"a": "first"})), FEED)["late"] == 0
    assert z.load(3, lines(event(-2, {"a": "second"})), FEED)["late"] == 1
    assert z.current() == ["1,first,b"]


def test_a_time_column_goes_by_utc_in_the_hour_that_repeats(z):
    rows = "id,a,b,n\n1,second,b,2022-11-06T06:10:00Z\n1,first,b,2022-11-06T05:50:00Z\n"
    z.load(400, rows, "--changes --time-column n --time-zone America/New_York")
    assert z.current() == ["1,second,b"]


def test_messages_with_no_time_take_the_date_of_the_load(z):
    before, after = {"id": "1", "a": "a", "b": "b"}, {"id": "1", "a": "x", "b": "b"}
    z.load(
        5,
        lines({"before": before, "op": "d"}, {"after": after, "op": "c"}),
        "--changes --input-format debezium",
    )
    assert z.history()[-1] == "1,x,b,2022-01-05,9999-12-31"
