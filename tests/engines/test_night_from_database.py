"""A database has only the present, which run and status must bear in mind."""

import os

import pytest
from support.databases import postgres_in_time
from support.month import MonthWithDatabase
from support.program import write


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_changed_settings_need_replace_and_no_earlier_date_is_caught_up(z, database):
    def describe(more=""):
        uri = f"postgresql://postgres@127.0.0.1:{database.port}/shop"
        load = f'inputs = "{uri}", source-table = "users", snapshot = true{more}'
        write("w.toml", f'[tables.t]\npath = "t"\napply = {{ {load} }}')

    database("CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1), (2);")
    date = database.value("SELECT current_date")
    run, status = f"run w.toml --date {date}", f"status w.toml --expect {date}"
    describe()
    assert len(z.json(f"{run} --catch-up")["tables"][0]["loads"]) == 1
    assert "nothing to do" in z(run)
    describe(', skip-when = "id = 2"')
    assert z.run(status).returncode == 1
    assert "--replace" in z.run(run).stdout
    z(f"{run} --replace")
    assert z.current() == ["1"]
    z(status)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MONTHS", 2))))
def test_a_month_of_a_warehouse_with_a_database(z, tmp_path_factory, seed):
    with postgres_in_time(tmp_path_factory.mktemp("postgresql")) as database:
        month = MonthWithDatabase(z, seed, database)
        for _ in range(30):
            month.pass_a_day()
    assert month.green > 10 and len(month.whole["accounts"]) > 10
