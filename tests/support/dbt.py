"""A project of dbt-duckdb in the working folder, in which zipchain is installed as a plugin."""

import json
import os
import subprocess
from pathlib import Path

import duckdb
import zipchain

from support.program import write
from support.servers import INSTALLED

PROJECT = "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n"
OUTPUT = {"type": "duckdb", "path": "shop.duckdb"}
PLUGIN = {"plugins": [{"module": "zipchain.dbt", "alias": "zipchain"}]}


def environment(folder="."):
    """dbt has its own environment, which gets zipchain and no other package of this one."""
    packages = Path(folder).absolute() / ".packages"
    packages.mkdir(parents=True, exist_ok=True)
    if not (packages / "zipchain").exists():
        (packages / "zipchain").symlink_to(Path(zipchain.__file__).parent)
    path = f"{INSTALLED / 'dbt/bin'}:{os.environ['PATH']}"
    return {"PATH": path, "PYTHONPATH": str(packages), "DO_NOT_TRACK": "1"}


class Project:
    def __init__(self, folder="."):
        self.folder = Path(folder)
        write(self.folder / "dbt_project.yml", PROJECT)
        profile = {"shop": {"target": "dev", "outputs": {"dev": OUTPUT | PLUGIN}}}
        write(self.folder / "profiles.yml", json.dumps(profile))
        write(self.folder / "macros/zipchain.sql", self.call("python", "-m", "zipchain.dbt").stdout)

    def call(self, *words):
        env = os.environ | environment(self.folder)
        return subprocess.run(words, cwd=self.folder, env=env, capture_output=True, text=True)

    def snapshot(self, name, query="FROM source", zipchain=True, **config):
        config = {"unique_key": "id", "strategy": "check", "meta": {"zipchain": zipchain}} | config
        if config["strategy"] == "check":
            config.setdefault("check_cols", "all")
        settings = ", ".join(f"{key}={value!r}" for key, value in config.items())
        write(
            self.folder / f"snapshots/{name}.sql",
            f"{{% snapshot {name} %}}{{{{ config({settings}) }}}}\n{query}\n{{% endsnapshot %}}",
        )

    def build(self, *words):
        """Gives the message of each node that failed."""
        results = self.folder / "target/run_results.json"
        results.unlink(missing_ok=True)
        ran = self.call("dbt", *(words or ["build"]))
        assert results.exists(), ran.stdout + ran.stderr
        return {
            node["unique_id"].split(".")[-1]: node["message"]
            for node in json.loads(results.read_text())["results"]
            if node["status"] != "success"
        }

    def sql(self, query):
        """From a client that has no plugin."""
        with duckdb.connect(self.folder / "shop.duckdb") as connection:
            return connection.execute(query).fetchall()

    def source(self, columns, rows):
        self.sql(f"CREATE OR REPLACE TABLE source AS FROM (VALUES {rows}) AS _({columns})")

    def history(self, name):
        return str(self.folder / "shop.duckdb.zipchain/main" / name)
