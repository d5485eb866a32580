"""Many tables at once."""

from collections.abc import Callable, Sequence
from typing import Unpack

from zipchain import keywords, results
from zipchain.arguments import Path
from zipchain.calls import Progress, Runtime, call
from zipchain.errors import WrongCallError


def run(
    warehouse: Path,
    *,
    progress: Callable[[Progress], object] | None = None,
    on_step: Callable[[results.NightStep], object] | None = None,
    **flags: Unpack[keywords.Run],
) -> results.NightResult:
    """Does what is left of a night. A table's failure is in the result, and raises nothing."""
    given = dict(warehouse=warehouse, **flags) | {"events": True}
    tell = None if on_step is None else lambda step: on_step(step.parse(results.NightStep))
    return call("run", given, Runtime(progress=progress), on_step=tell).parse(results.NightResult)


def erase(warehouse: Path, **flags: Unpack[keywords.Erase]) -> results.NightResult:
    """Erases a `subject`, such as "customer=42", in each table that names it, and publishes."""
    if not flags.get("subject"):
        raise WrongCallError("erase needs a subject; for the keys of one table, use its method")
    return call("erase", dict(table=warehouse, **flags), Runtime()).parse(results.NightResult)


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
