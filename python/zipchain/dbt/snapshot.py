"""One run of one snapshot: it loads the query's rows, and leaves a view of the history.

The load commits by itself, and the view with dbt's transaction. If that fails afterwards, the view
stays at the earlier commit, and the next run makes it anew.
"""

import datetime
import os
import re
import urllib.parse
from typing import Any

import zipchain
from zipchain.dbt import view
from zipchain.dbt.settings import SnapshotSettings, column_named
from zipchain.errors import FailedError, RefusedError, WrongCallError
from zipchain.table import Table

ZONED = "TIMESTAMP WITH TIME ZONE"
ROWS_IN_A_BATCH = 122_880  # one of DuckDB's row groups


class Snapshot:
    def __init__(
        self,
        cursor: Any,
        name: tuple[str, str, str],
        query: str,
        settings: SnapshotSettings,
        folder: str | None,
    ) -> None:
        self.cursor, self.name, self.settings = cursor, name, settings
        self.source = f"({query}\n) AS source"
        self.columns = self.columns_of(self.source)
        self.key = [column_named(part, self.columns, "unique_key") for part in settings.key]
        self.updated_at = settings.updated_at and column_named(
            settings.updated_at, self.columns, "updated_at"
        )
        self.checked = settings.checked and [
            column_named(column, self.columns, "check_cols") for column in settings.checked
        ]
        self.location = self.location_in(folder)
        self.aside = (*name[:2], f"{name[2]}__before_zipchain")

    def run(self) -> None:
        name, kind = view.quoted(*self.name), self.kind_of(self.name)
        if kind == "VIEW" and not self.has_history():
            raise RefusedError(
                f"{name} is a view, but its history is not at {self.location}; put that folder "
                "back, or to begin anew, drop the view"
            )
        table = self.open_table()
        if kind == "VIEW":
            self.require_commit_of_view(table)
        if kind == "BASE TABLE":
            self.take_over(table)
        self.load(table)
        if kind == "BASE TABLE":
            self.cursor.execute(f"ALTER TABLE {name} RENAME TO {view.quoted(self.aside[2])}")
        self.show(table)

    def refresh(self) -> None:
        """Brings the view up to date, and loads nothing."""
        if self.has_history():
            table = zipchain.open(self.location)
            self.require_commit_of_view(table)
            self.show(table)

    def show(self, table: Table) -> None:
        self.make_view(table)
        if self.kind_of(self.aside) and table.describe().erased_keys:
            self.cursor.execute(view.erasure_in(self.aside, self.name, self.key, self.settings))

    def in_catalog(self, column: str, listing: str, name: tuple[str, str, str]) -> Any:
        return self.one(
            f"SELECT any_value({column}) FROM information_schema.{listing} "
            "WHERE (lower(table_catalog), lower(table_schema), lower(table_name)) "
            "= (lower(?), lower(?), lower(?))",
            *name,
        )

    def kind_of(self, name: tuple[str, str, str]) -> str | None:
        kind: str | None = self.in_catalog("table_type", "tables", name)
        return kind

    def require_commit_of_view(self, table: Table) -> None:
        """A backup of the history may lack loads that the view has shown, and erasures."""
        made = re.search(
            view.STAMP.format(r"(\d+)", "([^']*)"),
            self.in_catalog("view_definition", "views", self.name),
        )
        if made and (int(made[1]), made[2]) not in {(c.commit, c.time) for c in table.log()}:
            raise RefusedError(
                f"{view.quoted(*self.name)} was made from commit {made[1]} of {made[2]}, which the "
                f"history at {self.location} lacks. If that is a backup, erase again what was "
                "erased since, and then drop the view"
            )

    def one(self, query: str, *parameters: object) -> Any:
        return self.cursor.execute(query, parameters).fetchall()[0][0]

    def stream(self, query: str) -> Any:
        return self.cursor.sql(query).arrow(ROWS_IN_A_BATCH)

    def columns_of(self, relation: str) -> dict[str, str]:
        described = self.cursor.execute(f"DESCRIBE SELECT * FROM {relation}").fetchall()
        return {name: kind for name, kind, *_ in described}

    def location_in(self, folder: str | None) -> str:
        """By default it lies beside the database, so that two targets never share a history."""
        parts = [urllib.parse.quote(part.lower(), " ").replace(".", "%2E") for part in self.name]
        if folder:
            return "/".join([folder if "://" in folder else os.path.abspath(folder), *parts])
        file = self.one(
            "SELECT any_value(path) FROM duckdb_databases() WHERE database_name = ?", self.name[0]
        )
        if not file or not os.path.isfile(file):
            raise WrongCallError("the database is no local file, so give the plugin a path")
        return os.path.join(os.path.abspath(file) + ".zipchain", *parts[1:])

    def has_history(self) -> bool:
        try:
            zipchain.open(self.location)
        except FailedError:
            return False
        return True

    def unchecked(self, columns: list[str]) -> list[str]:
        compared = {name.lower() for name in [*self.key, *(self.checked or columns)]}
        return [name for name in columns if name.lower() not in compared]

    def open_table(self) -> Table:
        if not self.has_history():
            zipchain.create(
                self.location,
                key=self.key,
                style="dbt",
                grain="instant"
                if self.columns.get(self.updated_at or "") == ZONED
                else "timestamp",
                no_compare=self.unchecked(list(self.columns)),
                time_zone=self.one("SELECT current_setting('TimeZone')"),
                if_not_exists=True,
            )
        table = zipchain.open(self.location, **self.settings.limits)
        described = table.describe()
        if [name.lower() for name in described.key] != [name.lower() for name in self.key]:
            raise RefusedError(
                f"unique_key is {', '.join(self.key)}, but the history at {self.location} has the "
                f"key {', '.join(described.key)}; for another key, begin another snapshot"
            )
        present = {name.lower() for name in self.columns}
        unchecked = self.unchecked([column.name for column in described.columns])
        for column in described.columns:
            role = "no-compare" if column.name in unchecked else "compared"
            if column.role not in (role, "key", "overwritten") and column.name.lower() in present:
                flag = "--no-compare" if column.name in unchecked else "--compare"
                raise RefusedError(
                    f"check_cols has changed for {column.name}; to change the whole history with "
                    f"it, run: zipchain alter '{self.location}' {flag} '{column.name}'"
                )
        return table

    def take_over(self, table: Table) -> None:
        """Imports the table that dbt has built, and makes sure that nothing of it is lost."""
        name = view.quoted(*self.name)
        rows = view.versions_in(name, self.columns_of(name), self.settings)
        if self.one(f"SELECT count(*) FROM {name}") == 0:
            return
        if self.kind_of(self.aside):
            raise RefusedError(
                f"{view.quoted(*self.aside)} is left from an earlier hand-over; rename or drop it"
            )
        advice = "Set meta.zipchain.repair to go on all the same; the old table is kept"
        # What a run that failed later has imported is imported again as nothing.
        if any(commit.operation != "init" for commit in table.log()):
            advice = f"If {self.location} is left from an earlier hand-over, move that folder aside"
        runs = self.runs_in(rows)
        try:
            table.import_(self.stream(rows), repair=self.settings.repair, **runs)
        except RefusedError as error:
            raise RefusedError(f"{name} cannot be imported: {error}. {advice}") from None
        # Such a run has compared them already.
        if self.settings.repair or any(commit.operation == "apply" for commit in table.log()):
            return
        if differences := table.diff(against=self.stream(rows)).to_arrow().slice(0, 1).to_pylist():
            raise RefusedError(
                f"{name} has versions that zipchain would show otherwise, as where two that follow "
                f"one another are the same. The first is {differences[0]}. {advice}"
            )

    def runs_in(self, rows: str) -> dict[str, Any]:
        """Where dbt's times are those of whole runs, a correction of one must end at the next."""
        if self.updated_at or self.settings.hard_deletes == "ignore" or self.settings.repair:
            return {}
        last = "CAST(max(greatest(dbt_valid_from, dbt_valid_to)) AS TIMESTAMP)"
        return {"snapshot": True, "date": str(self.one(f"SELECT {last} FROM ({rows})"))}

    def now(self, table: Table) -> datetime.datetime:
        """The time on the table's own clock, whatever the zone of this session."""
        described = table.describe()
        zone = "UTC" if described.grain == "instant" else described.time_zone or "UTC"
        now: datetime.datetime = self.one("SELECT timezone(?, now())", zone)
        if described.grain == "instant":
            return now.replace(tzinfo=datetime.UTC)
        # In the hour that clocks repeat, a run must still come after the one before it.
        dates = [commit.date for commit in table.log() if commit.operation == "apply"]
        last = datetime.datetime.fromisoformat(max(dates)) if dates else now
        is_repeated = now < last < now + datetime.timedelta(hours=2)
        return last + datetime.timedelta(microseconds=1) if is_repeated else now

    def require_compared_columns(self, table: Table) -> None:
        """A column that became NULL would start a version of every row."""
        present = {name.lower() for name in self.columns}
        for column in table.describe().columns:
            if column.role == "compared" and column.name.lower() not in present:
                raise RefusedError(
                    f"the query has lost the column {column.name}. To keep its history and make it "
                    f"NULL from now on, select NULL AS {view.quoted(column.name)}; to forget it, "
                    f"run: zipchain alter '{self.location}' --remove '{column.name}'"
                )

    def load(self, table: Table) -> None:
        known = {column.name.lower() for column in table.describe().columns}
        self.require_compared_columns(table)
        deletes = self.settings.hard_deletes != "ignore"
        date = self.now(table)
        timed: dict[str, Any] = {"time_column": self.updated_at} if self.updated_at else {}
        selected = ", ".join(view.stored(name, kind) for name, kind in self.columns.items())
        table.apply(
            self.stream(f"SELECT {selected} FROM {self.source}"),
            date=str(date),
            kind="snapshot" if deletes else "changes",
            skip_unchanged=not deletes,
            evolve=True,
            **self.settings.of_loads | timed,
        )
        described = table.describe().columns
        gained = [c.name for c in described if c.name.lower() not in known and c.role == "compared"]
        if unchecked := [name for name in gained if name in self.unchecked(gained)]:
            table.alter(no_compare=unchecked)
        # The commit of the last view stays for a week.
        due = zipchain.status(self.location).tables[0].due
        if "compact" in due:
            table.compact()
        if "vacuum" in due:
            table.vacuum()

    def make_view(self, table: Table) -> None:
        types = {name.lower(): kind for name, kind in self.columns.items()}
        columns = {c.name: types.get(c.name.lower(), "") for c in table.describe().columns}
        if columns:
            created = table.sql("view", dialect="duckdb", name="history")
            versions = created[created.index("\nWITH ") :].rstrip(";\n")
        else:
            columns, versions = self.columns, view.no_versions(self.columns)
        made = table.log()[-1]
        stamp = view.STAMP.format(made.commit, made.time)
        query = view.snapshot_of(versions, columns, self.key, self.settings, stamp)
        self.cursor.execute(f"CREATE OR REPLACE VIEW {view.quoted(*self.name)} AS {query}")
