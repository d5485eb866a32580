"""Whenever status is content, every table and folder equals the model. MONTHS gives more seeds."""

import os

import pytest
from support.month import Month


@pytest.mark.parametrize("seed", range(int(os.environ.get("MONTHS", 3))))
def test_a_month_of_a_warehouse(z, seed):
    month = Month(z, seed)
    for _ in range(30):
        month.pass_a_day()
    assert month.green > 10
