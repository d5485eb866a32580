"""A database has only the present, which run and status must bear in mind."""

import pytest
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
