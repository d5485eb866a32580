"""ClickHouse reads what is published to Iceberg. It answers count(*) from a snapshot's totals."""

import datetime
from pathlib import Path

import chdb
import pytest
from support.iceberg import arrow_rows, history, life


def query(statement):
    return chdb.query(statement.format(f"icebergLocal('{Path('out').absolute()}')"), "ArrowTable")


def count(condition="true"):
    where = "" if condition == "true" else f" WHERE {condition}"
    return query("SELECT count(*) AS n FROM {}" + where)["n"][0].as_py()


@pytest.mark.parametrize("current", [False, True])
def test_it_counts_and_reads_each_step_of_a_life(z, current):
    for step in life(z):
        z("publish t out --format iceberg --keep 0d" + " --current" * current)
        assert count() == len(history(current=current)), step
        assert arrow_rows(query("SELECT * FROM {}")) == history(current=current), step
    z("erase t --key-value 7")
    z("publish t out")
    assert count() == len(history(current=current))
    assert count(f"end_date = '{datetime.date.max}'") == len(history(current=True))


def test_a_null_open_end_serves_the_versions_that_cannot_hold_the_year_9999(z):
    z("init t --key id --open-end null")
    for number in (1, 2):
        z.load(number, f"id,v\n1,{number}\n")
        z("publish t out --format iceberg")
    assert (count(), count("end_date IS NULL")) == (2, 1)
