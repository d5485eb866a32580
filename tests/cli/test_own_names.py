"""Users' columns may have any name that zipchain uses for something of its own."""

import duckdb
import pytest


def test_a_diff_gives_each_column_a_name_of_its_own(z):
    z("init t --key change,old_v,diff_change")
    z.load(1, "change,old_v,diff_change,v\n1,2,3,a\n")
    assert z("diff t --from 2021-01-01 --to 2022-01-01").splitlines() == [
        "change,old_v,diff_change,diff_diff_change,changed_columns,diff_old_v,new_v",
        "1,2,3,added,,,a",
    ]


def test_a_dotted_name_is_no_field_of_a_struct(z):
    z("init t --key id")
    z.load(1, '{"id":1,"a":{"b":"x"},"a.b":5}')
    assert z.history() == ['1,"{""b"":""x""}",5,2022-01-01,9999-12-31']


@pytest.mark.parametrize("source", ["n", "zc_old", "zc_stage"])
def test_the_job_keeps_its_aliases_apart(z, source):
    names = ["id", "zc_start", "zc_end", "zc_day", "zc_number", "o", "n"]
    types = ",".join(f"{name}:int" for name in names)
    z(f"init t --key id --types {types}")
    db = duckdb.connect()
    columns = types.replace(":", " ")
    db.execute(f"CREATE TABLE o ({columns}, start_date text, end_date text)")
    db.execute(f"CREATE TABLE {source} ({columns}, dt text)")
    for day in (1, 2):
        db.execute(f"INSERT INTO {source} VALUES (1{f', {day}' * 6}, '2022-01-0{day}')")
        db.execute(f"SET VARIABLE dt = '2022-01-0{day}'")
        db.execute(z(f"sql t job --dialect duckdb --layout flat --name o --source {source}"))
    assert db.sql("FROM o ORDER BY start_date").fetchall() == [
        (1, *[1] * 6, "2022-01-01", "2022-01-01"),
        (1, *[2] * 6, "2022-01-02", "9999-12-31"),
    ]


def test_the_view_keeps_its_aliases_apart_and_every_nanosecond(z):
    z("init t --key id --types at:timestamp(9)")
    z.load(1, '{"id":1,"zc_ends":{"_zc_end":5},"age":3,"at":"2022-01-01 00:00:00.000000001"}')
    z.load(2, '{"id":1,"zc_ends":null,"age":4,"at":null}')
    db = duckdb.connect()
    db.execute(z("sql t view --dialect duckdb --name zc_rows"))
    assert db.sql('SELECT age, "at"::text, end_date::text FROM zc_rows ORDER BY 1').fetchall() == [
        (3, "2022-01-01 00:00:00.000000001", "2022-01-01"),
        (4, None, "9999-12-31"),
    ]
    z.fails(2, "sql t view --dialect spark", saying=["nanoseconds", "'at'"])
