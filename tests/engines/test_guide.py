"""The README and the guide, on real servers."""

import os
import shlex

import pytest
from support.pages import play
from support.program import ROOT, write


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_the_readme_leads_from_a_database_to_iceberg(z, database, monkeypatch):
    database(
        "CREATE TABLE users (id int PRIMARY KEY, city text);"
        "INSERT INTO users VALUES (1, 'Beijing'), (2, 'Xian');"
    )
    monkeypatch.setenv("PGPORT", str(database.port))
    monkeypatch.setenv("PGUSER", "postgres")
    play(ROOT / "README.md")


@pytest.mark.parametrize("database", ["mysql8"], indirect=True)
def test_the_guide_leads_from_a_database_to_iceberg(z, database, tmp_path, monkeypatch):
    write(
        ".my.cnf", f"[client]\nport={database.port}\nprotocol=tcp\nuser=cdc\npassword=cdc\n"
    ).chmod(0o600)
    client = shlex.join(map(str, database.client[:-1]))
    write("bin/mysql", f'#!/bin/sh\nexec {client} "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TZ", "Asia/Shanghai")  # as the server's
    play(ROOT / "docs/guide.md")
