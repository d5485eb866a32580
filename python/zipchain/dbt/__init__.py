"""The plugin of dbt-duckdb that lets zipchain keep a project's snapshots; see docs/dbt.md."""

import threading
from typing import Any

from dbt.adapters.duckdb.plugins import BasePlugin
from dbt_common.exceptions import DbtRuntimeError

from zipchain.dbt.settings import SnapshotSettings
from zipchain.dbt.snapshot import Snapshot
from zipchain.errors import Error


class Plugin(BasePlugin):  # type: ignore[misc]
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        self._folder = plugin_config.get("path")
        self._thread = threading.local()

    def configure_cursor(self, cursor: Any) -> None:
        """Only dbt's own cursor sees what a snapshot's hooks have done and not yet committed."""
        self._thread.cursor = cursor

    def store(self, target_config: Any) -> None:
        model, relation = target_config.config.model, target_config.relation
        try:
            settings = SnapshotSettings.of(model.config.to_dict())
            name = (relation.database, relation.schema, relation.identifier)
            cursor = self._thread.cursor
            snapshot = Snapshot(cursor, name, model.compiled_code, settings, self._folder)
            if model.config.meta.get("zipchain") in (None, False):
                snapshot.refresh()
            else:
                snapshot.run()
        except Error as error:
            raise DbtRuntimeError(f"zipchain: {error}") from None
