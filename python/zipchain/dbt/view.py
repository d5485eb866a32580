"""The SQL between zipchain's versions and the rows that dbt's own snapshot would have."""

from collections.abc import Mapping

from zipchain.dbt.settings import SnapshotSettings

# Arrow has no type that holds all their values as DuckDB means them, so they are kept as text.
AS_TEXT = ("HUGEINT", "UHUGEINT", "UUID", "INTERVAL", "BIT", "TIME WITH TIME ZONE", "JSON")
WIDENED = ("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "TIME")
# The view has this text, which tells the commit that it was made from.
STAMP = "zipchain commit {} of {} UTC"


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def is_kept_as_text(kind: str) -> bool:
    return kind in AS_TEXT or (kind.startswith("ENUM(") and kind.endswith(")"))


def stored(column: str, kind: str) -> str:
    name = quoted(column)
    return f"CAST({name} AS VARCHAR) AS {name}" if is_kept_as_text(kind) else name


def shown(column: str, kind: str) -> str:
    """An ENUM stays text, since the history may have labels that the source has lost."""
    name = quoted(column)
    return f"CAST({name} AS {kind}) AS {name}" if kind in AS_TEXT + WIDENED else name


def no_versions(columns: Mapping[str, str]) -> str:
    typed = {**columns, "dbt_valid_from": "TIMESTAMP", "dbt_valid_to": "TIMESTAMP"}
    nulls = (f"CAST(NULL AS {kind}) AS {quoted(name)}" for name, kind in typed.items())
    return f"SELECT {', '.join(nulls)} WHERE false"


def versions_in(table: str, columns: Mapping[str, str], settings: SnapshotSettings) -> str:
    """Selects a snapshot that dbt has built, under the names that the style dbt knows."""
    usual = {name.lower(): usual for usual, name in settings.names.items()}
    selected = []
    for column, kind in columns.items():
        name = usual.get(column.lower())
        value = quoted(column)
        if name == "dbt_valid_to" and settings.open_end:
            value = f"nullif({value}, {settings.open_end})"
        selected.append(f"{value} AS {name}" if name else stored(column, kind))
    return f"SELECT {', '.join(selected)} FROM {table}"


def snapshot_of(
    versions: str,
    columns: Mapping[str, str],
    key: list[str],
    settings: SnapshotSettings,
    stamp: str,
) -> str:
    """`versions` is a query of the history, and `columns` has the source's type of each column."""
    names = ", ".join(map(quoted, columns))
    rows = f"SELECT {names}, dbt_valid_from, dbt_valid_to, 'False' AS dbt_is_deleted FROM versions"
    meta = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"]
    if settings.hard_deletes == "new_record":
        # Each gap after a version is a record of a deletion, with that version's values.
        meta.append("dbt_is_deleted")
        rows += f"""
            UNION ALL SELECT {names}, dbt_valid_to, lead(dbt_valid_from) OVER by_key, 'True'
            FROM versions
            WINDOW by_key AS (PARTITION BY {", ".join(map(quoted, key))} ORDER BY dbt_valid_from)
            QUALIFY dbt_valid_to IS NOT NULL
                AND dbt_valid_to IS DISTINCT FROM lead(dbt_valid_from) OVER by_key"""
    parts = (f"coalesce(CAST({quoted(name)} AS VARCHAR), '')" for name in [*key, "dbt_valid_from"])
    separator = " || '|' || "
    end = f"coalesce(dbt_valid_to, {settings.open_end})" if settings.open_end else "dbt_valid_to"
    values = {
        "dbt_scd_id": f"md5({separator.join(parts)})",
        "dbt_updated_at": "dbt_valid_from",
        "dbt_valid_to": end,
    }
    selected = [shown(name, kind) for name, kind in columns.items()]
    selected += [f"{values.get(name, name)} AS {quoted(settings.names[name])}" for name in meta]
    return f"""WITH made AS (SELECT '{stamp}'), versions AS ({versions})
        SELECT {", ".join(selected)} FROM ({rows})"""


def erasure_in(
    copy: tuple[str, ...], snapshot: tuple[str, ...], key: list[str], settings: SnapshotSettings
) -> str:
    """Deletes from the old table each key of which the history has nothing from that time."""
    start = quoted(settings.names["dbt_valid_from"])
    same = " AND ".join(f"kept.{quoted(part)} = old.{quoted(part)}" for part in key)
    return f"""DELETE FROM {quoted(*copy)} AS old WHERE NOT EXISTS (
        FROM {quoted(*snapshot)} AS kept
        WHERE {same} AND kept.{start} <= (SELECT max({start}) FROM {quoted(*copy)}))"""
