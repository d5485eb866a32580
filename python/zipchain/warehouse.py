"""Many tables at once."""

from collections.abc import Callable, Sequence

from zipchain import _core, results
from zipchain.arguments import Date, Names, Path, names, text
from zipchain.errors import WrongCallError
from zipchain.results import Progress, parse
from zipchain.table import Runtime


def run(
    warehouse: Path,
    *,
    date: Date,
    only: Names | None = None,
    replace: bool = False,
    jobs: int = 1,
    dry_run: bool = False,
    threads: int = 0,
    memory_limit: str | int = "2GB",
    temp_dir: Path | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> results.NightResult:
    """Does what is left of a night. A table's failure is in the result, and raises nothing."""
    if only is not None and not only:
        raise WrongCallError("only is empty; leave it out to run every table")
    runtime = Runtime(threads, memory_limit, temp_dir, progress)._native()
    answer = _core.run(text(warehouse), text(date), names(only), replace, jobs, dry_run, runtime)
    return parse(results.NightResult, answer)


def status(paths: Path | Sequence[Path], *, expect: Date | None = None) -> results.WarehouseStatus:
    """How far the tables of warehouse files or of folders have come."""
    listed = paths if isinstance(paths, list | tuple) else [paths]
    answer = _core.status([*map(text, listed)], text(expect), Runtime()._native())
    return parse(results.WarehouseStatus, answer)


def report(
    path: Path,
    output: Path,
    *,
    expect: Date | None = None,
    threads: int = 0,
    memory_limit: str | int = "2GB",
) -> None:
    """Writes a page that lists the tables of a warehouse file or a folder, and links to theirs."""
    _core.report(text(path), text(output), text(expect), Runtime(threads, memory_limit)._native())
