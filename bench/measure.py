"""Times the program and its peers, and prints each figure beside its target."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(sys.executable).parent / "zipchain"
REPEATS = 3


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # of peak resident memory
    printed: str

    def json(self) -> Any:
        return json.loads(self.printed)


def zipchain(*words: object, env: dict[str, str] | None = None, binary: Path = BINARY) -> Run:
    """The whole process. GNU time starts it, since a child inherits its parent's peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        command = ["/usr/bin/time", "-f", "%M", "-o", usage.name, *map(str, [binary, *words])]
        began = time.perf_counter()
        printed = subprocess.check_output(command, env=env, text=True)
        return Run(time.perf_counter() - began, int(usage.read()) / 1024, printed)


def timed(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"{what} differ: {ours} and {theirs}")


def row(
    what: str, ours: str, other: str = "", ratio: str = "", target: str = "", met: bool = True
) -> None:
    print(
        f"| {what} | {ours} | {other} | {ratio} | {target}{'' if met else ', **missed**'} |",
        flush=True,
    )


def faster(what: str, ours: float, peer: float, target: float) -> None:
    row(
        what,
        f"{ours:.3g} s",
        f"{peer:.3g} s",
        f"{peer / ours:.3g}× as fast",
        f"{target:g}×",
        peer / ours >= target,
    )


def at_most(what: str, ours: float, base: float, target: float, unit: str = "s") -> None:
    row(
        what,
        f"{ours:.3g} {unit}",
        f"{base:.3g} {unit}",
        f"{ours / base:.3g}×",
        f"≤ {target:g}×",
        ours / base <= target,
    )


def within(what: str, megabytes: float, limit: int) -> None:
    row(what, f"{megabytes:.0f} MB", target=f"≤ {limit} MB", met=megabytes <= limit)
