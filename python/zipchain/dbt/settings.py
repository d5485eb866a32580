"""A snapshot's configuration in dbt, with what zipchain cannot follow refused by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from zipchain.errors import WrongCallError

META_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_is_deleted")
GUARDS = ("max_delete", "max_change", "min_rows", "not_null", "max_gap")
OF_LOADS = (*GUARDS, "order_by", "last_wins")
LIMITS = ("memory_limit", "threads", "temp_dir")


@dataclass(frozen=True)
class SnapshotSettings:
    key: list[str]
    checked: list[str] | None  # the columns that start a version, or None for all
    updated_at: str | None
    hard_deletes: str
    names: dict[str, str]  # what the project calls each of META_COLUMNS
    open_end: str | None  # in SQL
    of_loads: dict[str, Any]
    limits: dict[str, Any]
    repair: bool

    @staticmethod
    def of(config: Mapping[str, Any]) -> "SnapshotSettings":
        strategy, own = config["strategy"], config["meta"].get("zipchain")
        if strategy not in ("check", "timestamp"):
            raise WrongCallError(f"the strategy {strategy} is neither check nor timestamp")
        own = {} if own is None or isinstance(own, bool) else own
        known = (*OF_LOADS, *LIMITS, "repair")
        if not isinstance(own, Mapping) or not set(own) <= set(known):
            raise WrongCallError(f"meta.zipchain is true, or has some of {', '.join(known)}")
        key, checked = config["unique_key"], config.get("check_cols")
        older = "invalidate" if config.get("invalidate_hard_deletes") else "ignore"
        names = config.get("snapshot_meta_column_names") or {}
        return SnapshotSettings(
            key=[key] if isinstance(key, str) else list(key),
            checked=list(checked or []) if strategy == "check" and checked != "all" else None,
            updated_at=config.get("updated_at"),
            hard_deletes=config.get("hard_deletes") or older,
            names={name: names.get(name) or name for name in META_COLUMNS},
            open_end=config.get("dbt_valid_to_current"),
            of_loads={name: own[name] for name in OF_LOADS if name in own},
            limits={name: own[name] for name in LIMITS if name in own},
            repair=bool(own.get("repair")),
        )


def column_named(text: str, columns: Mapping[str, str], setting: str) -> str:
    """dbt puts such a setting into its SQL as it is, so it may be quoted, or be any expression."""
    name = text.strip()
    name = name[1:-1].replace('""', '"') if name.startswith('"') and name.endswith('"') else name
    for column in columns:
        if column.lower() == name.lower():
            return column
    raise WrongCallError(
        f"{setting} has {text!r}, which is no column of the snapshot's query; if it is an "
        "expression, make it a column there, and for several columns give a list"
    )
