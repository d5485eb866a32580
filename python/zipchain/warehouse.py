"""Many tables at once."""

from collections.abc import Callable, Sequence
from typing import Unpack

from zipchain import keywords, results
from zipchain.arguments import Path
from zipchain.calls import Progress, Runtime, call


def run(
    warehouse: Path,
    *,
    progress: Callable[[Progress], object] | None = None,
    **flags: Unpack[keywords.Run],
) -> results.NightResult:
    """Does what is left of a night. A table's failure is in the result, and raises nothing."""
    given = dict(warehouse=warehouse, **flags)
    return call("run", given, Runtime(progress=progress)).parse(results.NightResult)


def follow(
    warehouse: Path,
    *,
    on_step: Callable[[results.FollowStep], object] | None = None,
    **flags: Unpack[keywords.Follow],
) -> results.FollowResult:
    """Follows each table that has a section `follow`, and creates and publishes it too."""
    tell = None if on_step is None else lambda step: on_step(step.parse(results.FollowStep))
    reply = call("follow", dict(table=warehouse, **flags), Runtime(), on_step=tell)
    return reply.parse(results.FollowResult)


def status(
    paths: Path | Sequence[Path], **flags: Unpack[keywords.Status]
) -> results.WarehouseStatus:
    """How far the tables of warehouse files or of folders have come."""
    return call("status", dict(paths=paths, **flags), Runtime()).parse(results.WarehouseStatus)


def report(path: Path, output: Path | None = None, **flags: Unpack[keywords.Report]) -> None:
    """Writes a page that lists the tables of a warehouse file or a folder, and links to theirs."""
    call("report", dict(table=path, output=output, **flags), Runtime())
