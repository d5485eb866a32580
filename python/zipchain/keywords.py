"""The keywords of each command. `make generate` writes this from the declarations in src/."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from zipchain.arguments import Data, Date, Duration, Names, Path, Texts, Types


class Everywhere(TypedDict, total=False):
    threads: int
    memory_limit: str | int
    temp_dir: Path
    config: Path


class Init(Everywhere, total=False):
    if_not_exists: bool
    like: str
    source_table: str
    key: Names
    types: Types
    no_compare: Names
    overwrite: Names
    part_by: str
    drop: Names
    style: Literal["dbt", "fivetran"]
    grain: Literal["day", "timestamp", "instant"]
    interval: Literal["closed", "half-open"]
    open_end: Date | None
    start_column: str
    end_column: str
    version_column: str
    comment: Mapping[str, str] | Texts
    table_comment: str
    time_zone: str


class Apply(Everywhere, total=False):
    date: Date
    show: bool
    dry_run: bool
    changes: bool
    snapshot: bool
    part: object
    parts_present: bool
    taken_at: Date
    batch: str
    replace: bool
    amend: bool
    discard_later: bool
    delete_when: Texts
    skip_when: Texts
    partial: Literal["absent", "nulls"]
    time_column: str
    order_by: Names
    last_wins: bool
    skip_unchanged: bool
    evolve: bool
    require_success: bool
    expect_rows: int
    min_rows: int
    max_delete: float
    max_change: float
    not_null: Names
    max_gap: int
    cursor: str
    overlap: Duration
    find_deleted: bool
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Backfill(Everywhere, total=False):
    date_column: str
    from_: Date
    to: Date
    dry_run: bool
    changes: bool
    snapshot: bool
    part: object
    parts_present: bool
    taken_at: Date
    batch: str
    replace: bool
    amend: bool
    discard_later: bool
    delete_when: Texts
    skip_when: Texts
    partial: Literal["absent", "nulls"]
    time_column: str
    order_by: Names
    last_wins: bool
    skip_unchanged: bool
    evolve: bool
    require_success: bool
    expect_rows: int
    min_rows: int
    max_delete: float
    max_change: float
    not_null: Names
    max_gap: int
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Follow(Everywhere, total=False):
    every: Duration
    until_idle: bool
    publish: Path | Sequence[Path]
    resync: bool
    stop: bool
    kafka_config: Path
    skip_message: Texts
    source_table: str
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    time_zone: str
    source_table_column: str
    source_types: Types
    null: Texts
    date_format: str
    decimals: Literal["base64", "text"]
    connector_config: Path
    evolve: bool
    delete_when: Texts
    skip_when: Texts
    partial: Literal["absent", "nulls"]
    last_wins: bool
    not_null: Names
    max_delete: float
    max_gap: int


class Run(Everywhere, total=False):
    date: Date
    only: Names
    replace: bool
    catch_up: bool
    set: Mapping[str, str] | Texts
    events: bool
    jobs: int
    dry_run: bool


class Status(Everywhere, total=False):
    expect: Date


class Read(Everywhere, total=False):
    current: bool
    as_of: Date
    from_: Date
    to: Date
    key_value: object
    where: str
    every: Literal["day", "week", "month", "quarter", "year"]
    commit: int
    limit: int
    select: Names
    collapse: bool
    with_: Names
    sort: bool


class Diff(Everywhere, total=False):
    commits: str
    against: Data
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Changes(Everywhere, total=False):
    column: Names


class Timeline(Everywhere, total=False):
    on: Names


class Join(Everywhere, total=False):
    at: str
    on: Names
    select: Names
    prefix: str
    earliest: bool
    unordered: bool
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Describe(Everywhere, total=False):
    pass


class Log(Everywhere, total=False):
    pass


class Stats(Everywhere, total=False):
    pass


class Report(Everywhere, total=False):
    key_value: object
    expect: Date


class Publish(Everywhere, total=False):
    adopt: bool
    format: Literal["orc", "parquet", "hive", "iceberg"]
    columns: Names
    with_: Names
    current: bool
    layout: Literal["partitioned", "flat"]
    delimiter: str
    typed_dates: bool
    compact_dates: bool
    partition_name: str
    reader: Literal["hive2", "hive3", "hive4", "spark2", "spark3", "spark4", "standard"]
    time_zone: str
    in_place: bool
    catalog: str
    catalog_option: Mapping[str, str] | Texts
    name: str
    keep: Duration
    location: Path


class Audit(Everywhere, total=False):
    key: Names
    types: Types
    no_compare: Names
    overwrite: Names
    part_by: str
    drop: Names
    style: Literal["dbt", "fivetran"]
    grain: Literal["day", "timestamp", "instant"]
    interval: Literal["closed", "half-open"]
    open_end: Date | None
    start_column: str
    end_column: str
    version_column: str
    comment: Mapping[str, str] | Texts
    table_comment: str
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Import(Everywhere, total=False):
    snapshot: bool
    date: Date
    style: Literal["dbt", "fivetran"]
    repair: bool
    repair_file: Path
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Sql(Everywhere, total=False):
    dialect: Literal["hive", "spark", "duckdb", "trino"]
    name: str
    location: Path
    folder: Path
    source: str
    changes: bool
    snapshot: bool
    commit: int
    types: Types
    format: Literal["orc", "parquet", "hive", "iceberg"]
    columns: Names
    with_: Names
    current: bool
    layout: Literal["partitioned", "flat"]
    delimiter: str
    typed_dates: bool
    compact_dates: bool
    partition_name: str
    reader: Literal["hive2", "hive3", "hive4", "spark2", "spark3", "spark4", "standard"]
    time_zone: str


class Rollback(Everywhere, total=False):
    dry_run: bool


class DropLoad(Everywhere, total=False):
    part: object
    batch: str
    dry_run: bool


class Restore(Everywhere, total=False):
    pass


class Rename(Everywhere, total=False):
    pass


class Erase(Everywhere, total=False):
    where: Texts
    subject: str
    forever: bool
    dry_run: bool
    input_format: Literal[
        "parquet",
        "orc",
        "jsonl",
        "csv",
        "hive",
        "mysql",
        "postgres",
        "maxwell",
        "canal",
        "debezium",
        "debezium-flat",
        "delta-changes",
    ]
    columns: Names
    delimiter: str
    null: Texts
    escape: str
    date_format: str
    rows_at: str
    partition_name: str
    encoding: str
    ragged: bool
    source_table: str
    query: str
    source_table_column: str
    source_types: Types
    decimals: Literal["base64", "text"]
    connector_config: Path
    time_zone: str


class Expire(Everywhere, total=False):
    keep: Duration
    dry_run: bool


class Alter(Everywhere, total=False):
    remove: Names
    compare: Names
    no_compare: Names
    overwrite: Names
    type: Types
    part_by: str
    version_column: str
    comment: Mapping[str, str] | Texts
    drop: Names
    time_zone: str
    dry_run: bool


class Verify(Everywhere, total=False):
    pass


class Compact(Everywhere, total=False):
    pass


class Vacuum(Everywhere, total=False):
    keep: Duration
    dry_run: bool
