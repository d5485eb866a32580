"""The guide, on a real server."""

import os
import shlex

from support import databases
from support.pages import play
from support.program import ROOT, write


def test_the_guide_leads_from_mysql_to_iceberg(z, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("mysql")
    with databases.mysql(8, folder) as database:
        # It stands for the reader's own ~/.my.cnf.
        client = shlex.join(map(str, database.client[:-1]))
        write(folder / "bin/mysql", f'#!/bin/sh\nexec {client} "$@"\n').chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
        play(ROOT / "docs/guide.md")
