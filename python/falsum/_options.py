"""Validates the options of operations, and converts them for the extension."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ._adapters import get_method_name
from ._errors import InputError
from ._methods import Method
from ._problem import Problem
from ._types import FilePath, JsonObject


class RunOptions(TypedDict, total=False):
    """The options of `falsum run`, with the same defaults."""

    budget: int
    seed: int
    strategy: str | Method
    options: Mapping[str, Any]
    attack: Sequence[str]
    counterexamples: int
    repeats: int
    confirmations: int
    keep_going: bool
    jobs: int
    asynchronous: bool
    time_limit: float | None
    history: Sequence[FilePath]
    trust_files: bool
    out: FilePath | None
    progress: bool


def build_run_arguments(options: RunOptions) -> JsonObject:
    """The fields of the extension's `RunArguments`."""
    settings: JsonObject = dict(options)
    known_names = RunOptions.__annotations__
    for name in settings:
        if name not in known_names:
            raise TypeError(f"unknown option `{name}`; the options are {', '.join(known_names)}")
    validate_non_negative(**{name: settings.get(name) for name in ("budget", "seed", "jobs", "time_limit")})
    if "strategy" in settings:
        settings["strategy"] = get_method_name(settings["strategy"])
    settings.pop("progress", None)
    return {
        "requirements": to_list(settings.pop("attack", [])),
        "history": to_list(settings.pop("history", [])),
        "jobs": settings.pop("jobs", 1),
        "trust_files": settings.pop("trust_files", False),
        "out": settings.pop("out", None),
        "settings": settings,
    }


def to_list(items: Any) -> list[Any]:
    """`items` as a list. A single name, path, problem or class becomes a list of one."""
    return [items] if isinstance(items, str | os.PathLike | Problem | type) else list(items)


def validate_non_negative(**values: float | None) -> None:
    """Raises `InputError` for a value that is negative or does not fit in a signed 64-bit integer."""
    for name, value in values.items():
        if value is not None and not 0 <= value < 2**63:
            raise InputError(f"`{name}` must be from 0 to 2^63, got {value}")


def read_job_count(run_directory: Path) -> int:
    """The run's stored `jobs`, or 1 if that is unreadable. Opening the run then reports the cause."""
    try:
        return int(json.loads((run_directory / "run.json").read_bytes())["jobs"])
    except (OSError, ValueError, LookupError, TypeError):
        return 1
