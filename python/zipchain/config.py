"""The keyword `config`: a file of flags, as for the command line's --config."""

import functools
import inspect
import json
import typing
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from zipchain import _core
from zipchain.arguments import text

P = ParamSpec("P")
T = TypeVar("T")
KINDS = ("changes", "snapshot")


def configured(command: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Lets the file give the keywords that a call leaves out, also those that it needs."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(function)
        def call(*operands: P.args, **given: P.kwargs) -> T:
            if (path := given.pop("config", None)) is not None:
                given.update(_flags_in(text(path), command, function, operands, given))
            return function(*operands, **given)

        return call

    return decorate


def _flags_in(
    path: str,
    command: str,
    function: Callable[..., object],
    operands: tuple[Any, ...],
    keywords: dict[str, Any],
) -> dict[str, object]:
    signature = inspect.signature(function)
    given = {**signature.bind_partial(*operands).arguments, **keywords}
    # The first operand is the table, except of `audit`.
    first = next(iter(given.values()), "")
    table = "" if command in ("audit", "init") else text(getattr(first, "location", first))
    spelled = {
        name.rstrip("_").replace("_", "-"): text(value)
        for name, value in given.items()
        if value is not None and value is not False
    }
    if given.get("kind") in KINDS:
        spelled[given["kind"]] = "true"
    answer = json.loads(_core.config(path, command, table, spelled, (0, "2GB", "", None)))
    for warning in answer["warnings"]:
        warnings.warn(warning, stacklevel=3)

    unpacked = typing.get_args(typing.get_type_hints(function)["flags"])[0]
    known = {*signature.parameters, *unpacked.__annotations__}
    flags: dict[str, object] = {}
    for flag, value in answer["flags"].items():
        name = flag.replace("-", "_") + "_" * (flag in ("from", "with"))
        if flag in KINDS and command in ("apply", "backfill"):
            name, value = "kind", flag
        if name in known and name not in given:
            flags[name] = value
    return flags
