"""Zipper tables (SCD type 2) in which a day costs only what changed.

>>> table = zipchain.create("users", key="id")
>>> table.apply("ods/user_update/dt=2022-01-02", date="2022-01-02", kind="changes")
>>> table.read(as_of="2022-01-02").to_arrow()
"""

import pathlib

from zipchain._core import version as __version__
from zipchain.calls import Progress
from zipchain.errors import (
    CommitUnknownError,
    DisconnectedError,
    Error,
    FailedError,
    LostRaceError,
    MissingInputError,
    RefusedError,
    WrongCallError,
)
from zipchain.results import (
    AuditResult,
    BackfillResult,
    ColumnChurn,
    ColumnDescription,
    CommitResult,
    Description,
    Finding,
    FollowedTable,
    FollowResult,
    FollowStep,
    ImportResult,
    LoadStats,
    NightResult,
    NightStep,
    PublishResult,
    Stats,
    TableNight,
    TableStatus,
    VacuumResult,
    VerifyResult,
    WarehouseStatus,
)
from zipchain.rows import Joined, Rows, Sides
from zipchain.table import Table, audit, create, open
from zipchain.warehouse import erase, follow, report, run, status

__all__ = [
    "AuditResult",
    "BackfillResult",
    "ColumnChurn",
    "ColumnDescription",
    "CommitResult",
    "CommitUnknownError",
    "Description",
    "DisconnectedError",
    "Error",
    "FailedError",
    "Finding",
    "FollowResult",
    "FollowStep",
    "FollowedTable",
    "ImportResult",
    "Joined",
    "LoadStats",
    "LostRaceError",
    "MissingInputError",
    "NightResult",
    "NightStep",
    "Progress",
    "PublishResult",
    "RefusedError",
    "Rows",
    "Sides",
    "Stats",
    "Table",
    "TableNight",
    "TableStatus",
    "VacuumResult",
    "VerifyResult",
    "WarehouseStatus",
    "WrongCallError",
    "__version__",
    "audit",
    "cmake_dir",
    "create",
    "erase",
    "follow",
    "open",
    "report",
    "run",
    "status",
]


def cmake_dir() -> pathlib.Path:
    """The value of `zipchain_DIR` with which CMake's find_package finds the C++ library."""
    return pathlib.Path(__file__).parent / "cmake"
