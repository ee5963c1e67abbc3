"""Mining a requirement's unknowns, and the conformance of two systems."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._dispatcher import Dispatcher
from ._errors import InputError, SimulatorError
from ._methods import Method
from ._options import RunOptions, build_run_arguments, read_job_count, to_list, validate_non_negative
from ._problem import Problem, to_problem
from ._results import Failure, StoredResult, parse_failure
from ._types import Array, FilePath, JsonObject, Range, SearchVerdict, Simulate

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, repr=False)
class _StudyResult(StoredResult):
    simulations: int
    """Including failed simulations."""
    failures: list[Failure]
    stop_reason: str | None
    verdict: SearchVerdict
    """Undecided if there is no violation, but a simulation failed or ended early."""
    early_terminations: int
    """How many simulations the system ended before the horizon."""
    undecided_simulations: int
    """The number of simulations that failed, or that ended early with the result still open."""


@dataclass(frozen=True)
class FrontPoint:
    """Values that no trace violates, and the trace that violates any tighter ones."""

    unknowns: dict[str, float]
    file: Path | None

    @property
    def trace(self) -> dict[str, Array] | None:
        return _read_optional_trace(self.file)


@dataclass(frozen=True, repr=False)
class Mined(_StudyResult):
    """The result of `mine`. It prints as a summary, and a notebook shows its report."""

    outcome: Literal["found", "tightest-not-violated", "loosest-violated", "no-trace"]
    unknowns: dict[str, float | None]
    """The tightest value, or the front's most balanced point. `None` if even the loosest is violated."""
    file: Path | None
    front: list[FrontPoint]
    passes_horizon: bool
    """Whether a window then reaches past the horizon, so that the true values may be looser."""

    @property
    def trace(self) -> dict[str, Array] | None:
        """The trace that sets `unknowns`, or that violates the loosest values."""
        return _read_optional_trace(self.file)


@dataclass(frozen=True, repr=False)
class Conformance(_StudyResult):
    """The result of `conform`. Its `simulations` are those of both systems."""

    tau: float
    epsilon: float | None
    """The smallest distance at which the traces of every input tried are close; `None` if no input was tried."""
    violated: bool
    """Whether that is above the limit given. `False` does not show that the systems conform."""
    files: list[Path]

    @property
    def traces(self) -> list[dict[str, Array]]:
        """Each system's trace on the input where they differ most."""
        return [_core.read_trace(file) for file in self.files]


def mine(problem: Problem | FilePath, unknowns: Mapping[str, Range], **options: Unpack[RunOptions]) -> Mined:
    """Finds the tightest thresholds and time bounds that no trace violates. Each unknown has a range."""
    if not isinstance(unknowns, Mapping):
        raise InputError("`unknowns` must map each name to its range, as in {'limit': (0, 200)}")
    for name, bounds in unknowns.items():
        if not isinstance(bounds, Sized) or len(bounds) != 2:
            raise InputError(f"the range of `{name}` must be (low, high), got {bounds!r}")
    ranges = [(name, low, high) for name, (low, high) in unknowns.items()]
    arguments = build_run_arguments(options)
    dispatcher = Dispatcher(options.get("jobs", 1))
    control = dispatcher.create_control(options.get("progress", True), [options.get("strategy")])
    source = dispatcher.bind_problem(problem) if isinstance(problem, Problem) else problem
    return _parse_mined(dispatcher.run_operation(control, _core.mine, source, ranges, arguments))


def conform(
    first: Problem | FilePath,
    second: Problem | FilePath | Simulate,
    *,
    tau: float = 0.0,
    epsilon: float | None = None,
    outputs: Mapping[str, float] | Sequence[str] = (),
    **options: Unpack[RunOptions],
) -> Conformance:
    """Searches the inputs of `first` for those on which `second` differs most.

    `outputs` names those to compare, optionally each with its scale. `epsilon` is a limit on the distance.
    """
    run_arguments = build_run_arguments(options)
    dispatcher = Dispatcher(options.get("jobs", 1))
    control = dispatcher.create_control(options.get("progress", True), [options.get("strategy")])
    first_problem = dispatcher.bind_problem(to_problem(first))
    second_problem: _core.ParsedProblem | FilePath
    if isinstance(second, str | os.PathLike):
        second_problem = second
    elif isinstance(second, Problem):
        second_problem = dispatcher.bind_problem(second)
    else:
        second_problem = first_problem.with_function(dispatcher.create_callbacks(second))
    scales = outputs if isinstance(outputs, Mapping) else dict.fromkeys(to_list(outputs), 1.0)
    conform_arguments = {"tau": tau, "epsilon": epsilon, "output_scales": list(scales.items())}
    data = dispatcher.run_operation(
        control, _core.conform, first_problem, second_problem, conform_arguments, run_arguments
    )
    return _parse_conformance(data)


def resume_mining(
    folder: FilePath,
    simulate: Simulate | None = None,
    *,
    budget: int | None = None,
    strategy: Method | None = None,
    trust_files: bool = False,
    progress: bool = True,
) -> Mined:
    """Continues `mine`, up to the new total `budget`. Pass again the function and strategy that it had."""
    return _parse_mined(_resume_study(folder, [simulate], budget, strategy, trust_files, progress))


def resume_conformance(
    folder: FilePath,
    first: Simulate | None = None,
    second: Simulate | None = None,
    *,
    budget: int | None = None,
    strategy: Method | None = None,
    trust_files: bool = False,
    progress: bool = True,
) -> Conformance:
    """Continues `conform`, up to the new total `budget`. Pass again the functions and strategy that it had."""
    return _parse_conformance(_resume_study(folder, [first, second], budget, strategy, trust_files, progress))


def _resume_study(
    directory: FilePath,
    functions: list[Simulate | None],
    budget: int | None,
    strategy: Method | None,
    trust_files: bool,
    progress: bool,
) -> JsonObject:
    validate_non_negative(budget=budget)
    directory = Path(directory).absolute()
    dispatcher = Dispatcher(read_job_count(directory))
    control = dispatcher.create_control(progress, [strategy])
    callbacks = [
        None if function is None else dispatcher.create_callbacks(function) for function in functions
    ]
    return dispatcher.run_operation(control, _core.resume_study, directory, callbacks, budget, trust_files)


def _read_optional_trace(file: Path | None) -> dict[str, Array] | None:
    return None if file is None else _core.read_trace(file)


def _parse_common_fields(data: JsonObject, directory: Path, has_trace: bool) -> dict[str, Any]:
    """The fields of `_StudyResult`. Raises `SimulatorError` if there are failures and no trace."""
    failures = [parse_failure(entry, directory) for entry in data["failures"]]
    if failures and not has_trace:
        raise SimulatorError(f"every simulation failed; the last: {failures[-1].message}")
    return {
        "folder": directory,
        "_summary": data["summary"],
        "simulations": data["simulations"],
        "failures": failures,
        "stop_reason": data["stop_reason"],
        "verdict": data["verdict"],
        "early_terminations": data["early_terminations"],
        "undecided_simulations": data["undecided_simulations"],
    }


def _get_trace_path(data: JsonObject, directory: Path) -> Path | None:
    return directory / data["trace"] if data["trace"] else None


def _parse_mined(data: JsonObject) -> Mined:
    directory = Path(data["directory"]).absolute()
    return Mined(
        **_parse_common_fields(data, directory, has_trace=data["outcome"] != "no-trace"),
        outcome=data["outcome"],
        unknowns=data["unknowns"],
        file=_get_trace_path(data, directory),
        front=[FrontPoint(point["unknowns"], _get_trace_path(point, directory)) for point in data["front"]],
        passes_horizon=data["passes_horizon"],
    )


def _parse_conformance(data: JsonObject) -> Conformance:
    directory = Path(data["directory"]).absolute()
    return Conformance(
        **_parse_common_fields(data, directory, has_trace=data["epsilon"] is not None),
        tau=data["tau"],
        epsilon=data["epsilon"],
        violated=data["violated"],
        files=[directory / file for file in data["traces"] or []],
    )
