"""Problems, with the keys of the problem file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _core
from ._code_hash import get_function_name
from ._errors import InputError
from ._types import Dialect, FilePath, JsonObject, Range, Simulate

TerminationPolicy: TypeAlias = Literal["undecided", "hold", "violation"]
"""How to evaluate a requirement that is still undecided when a simulation ends before the horizon."""


@dataclass(frozen=True)
class Parameter:
    """A value that is constant during a simulation: in a `range`, or one of the `values`."""

    range: Range | None = None
    type: Literal["real", "integer", "boolean"] | None = None
    values: Sequence[float] | None = None


@dataclass(frozen=True)
class Input:
    """A signal to search: `segments` equal segments, or segments of `every` seconds."""

    range: Range | None = None
    segments: int | None = None
    every: float | None = None
    interpolation: Literal["constant", "linear", "pchip"] | None = None
    span: float | None = None
    """The time that the segments cover, if not the horizon."""
    type: Literal["real", "integer", "boolean"] | None = None
    values: Sequence[float] | None = None
    rate: float | None = None
    """The maximum change per second."""
    dwell: float | None = None
    """Makes the switching times searchable, at least this far apart."""
    file: FilePath | None = None
    """A CSV file that fixes the signal, so that it is not searched."""
    column: str | None = None


@dataclass(frozen=True)
class Import:
    """Requirements in a file of Breach or RTAMT: the named ones, or else its top-level formulas."""

    file: FilePath
    requirements: Sequence[str] | None = None
    dialect: Dialect | None = None


Requirements: TypeAlias = Mapping[str, str] | FilePath | Import
"""Formulas by name, a single formula, or a file of Breach or RTAMT."""


class Problem:
    """A system, its inputs and its requirements. Without `simulate`, it is for a `Search`."""

    def __init__(
        self,
        simulate: Simulate | None,
        requirements: Requirements,
        *,
        horizon: float,
        step: float,
        inputs: Mapping[str, Input] | None = None,
        parameters: Mapping[str, Parameter | Range] | None = None,
        outputs: Sequence[str] | None = None,
        constants: Mapping[str, float] | None = None,
        definitions: Mapping[str, str] | None = None,
        constraints: Mapping[str, str] | None = None,
        fitness: Mapping[str, str] | str | None = None,
        noisy: bool = False,
        early_termination: TerminationPolicy = "undecided",
    ) -> None:
        if simulate is None and outputs is None:
            raise InputError("a problem with no function needs its `outputs`")
        name = "search" if simulate is None else get_function_name(simulate)
        system = {
            "function": None if simulate is None else name,
            "horizon": horizon,
            "step": step,
            "outputs": outputs,
            # Defaults are left out, so that they do not change the fingerprint.
            "noisy": bool(noisy) or None,
            "early_termination": None if early_termination == "undecided" else early_termination,
        }
        if isinstance(requirements, str) and not requirements.endswith(".stl"):
            requirements = {"requirement": requirements}
        elif isinstance(requirements, str | os.PathLike):
            requirements = Import(requirements)
        tables = {
            "system": system,
            "inputs": _to_tables(inputs),
            "parameters": _to_tables(parameters),
            "constraints": constraints,
            "constants": constants,
            "definitions": definitions,
            "import": vars(requirements) if isinstance(requirements, Import) else None,
            "requirements": None if isinstance(requirements, Import) else requirements,
            "fitness": {"requirement": fitness} if isinstance(fitness, str) else fitness,
        }
        self._simulate = simulate
        self._parsed = _core.ParsedProblem(f"{name}.problem", tables, Path.cwd())

    @classmethod
    def load(cls, source: FilePath, simulate: Simulate | None = None) -> "Problem":
        """A problem file, or the built-in benchmark of that name. `simulate` replaces its system."""
        problem = cls.__new__(cls)
        problem._simulate = simulate
        problem._parsed = _core.ParsedProblem.load(source)
        return problem

    @property
    def name(self) -> str:
        """The name of its function, file or benchmark."""
        return Path(self._parsed.origin).stem

    @property
    def requirements(self) -> dict[str, str]:
        """The formula of each requirement."""
        return dict(self._parsed.requirements)

    def __repr__(self) -> str:
        """The text of its problem file."""
        return self._parsed.text


def _to_tables(entries: Mapping[str, Any] | None) -> JsonObject | None:
    return {name: _to_table(entry) for name, entry in entries.items()} if entries else None


def _to_table(entry: Input | Parameter | Mapping[str, Any] | Range) -> Mapping[str, Any]:
    if isinstance(entry, Input | Parameter):
        return vars(entry)
    return entry if isinstance(entry, Mapping) else {"range": entry}


def to_problem(problem: Problem | FilePath) -> Problem:
    """`problem` itself, or the problem file or benchmark that it names."""
    if callable(problem):
        raise InputError("a function has no inputs to search; make a falsum.Problem of it")
    return problem if isinstance(problem, Problem) else Problem.load(problem)


def benchmarks() -> list[str]:
    """The names of the built-in problems."""
    return _core.list_benchmarks()
