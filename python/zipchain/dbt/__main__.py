"""Prints the macro that a dbt project needs."""

from pathlib import Path

print(Path(__file__).with_name("snapshot.sql").read_text(), end="")
