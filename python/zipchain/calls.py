"""The one way in which a method reaches the library, and in which its result comes back."""

import json
import os
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, TypeVar

from zipchain import _core
from zipchain.arguments import Data, Options, Path, options_of, text
from zipchain.errors import WrongCallError
from zipchain.frames import as_stream

T = TypeVar("T")
DEFAULT_MEMORY = "2GB"


@dataclass(frozen=True)
class Progress:
    """How far one stage of a call has come. `total` is 0 where it is not known."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class Runtime:
    """What each call may use. `progress` is called on the caller's thread, and may raise."""

    threads: int = 0
    memory_limit: str | int = DEFAULT_MEMORY
    temp_dir: Path | None = None
    progress: Callable[[Progress], object] | None = None

    def options(self, keywords: Mapping[str, object]) -> Options:
        """Adds the limits to a call's keywords. A file may give those that have their defaults."""
        limits = {
            "threads": self.threads or None,
            "memory_limit": None if self.memory_limit == DEFAULT_MEMORY else self.memory_limit,
            "temp_dir": self.temp_dir or None,
        }
        return options_of({**limits, **keywords})

    def reporter(self) -> Callable[[str, int, int], object] | None:
        progress = self.progress
        return None if progress is None else lambda *now: progress(Progress(*now))


@dataclass(frozen=True)
class Reply:
    text: str
    query: _core.Query | None

    def parse(self, kind: type[T]) -> T:
        return typing.cast(T, _build(kind, json.loads(self.text)))


def call(
    command: str,
    keywords: Mapping[str, object],
    runtime: Runtime,
    data: tuple[str, Data | None] = ("", None),
    on_step: Callable[[Reply], object] | None = None,
    split: tuple[int, int] = (0, 1),
) -> Reply:
    """`data` is the input, with the name of the option that takes it if it is paths."""
    name, given = data
    paths = given if isinstance(given, list | tuple) else [given]
    if not paths:
        raise WrongCallError("the list of paths is empty")
    rows = None
    if all(isinstance(path, str | os.PathLike) for path in paths):
        keywords = dict(**keywords, **{name: paths})
    elif given is not None:
        rows = as_stream(given, text(runtime.temp_dir) or None).__arrow_c_stream__()
    tell = None if on_step is None else lambda step: on_step(Reply(step, None))
    options = runtime.options(keywords)
    return Reply(*_core.call(command, options, rows, runtime.reporter(), tell, split))


def _build(kind: Any, value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_build(typing.get_args(kind)[0], item, name) for item in value]
    if isinstance(kind, type) and is_dataclass(kind):
        fields = kind.__dataclass_fields__
        return kind(**{key: _build(fields[key].type, item, key) for key, item in value.items()})
    return _core.with_keywords(value) if name in ("warnings", "error", "left_to_do") else value
