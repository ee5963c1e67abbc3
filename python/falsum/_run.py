"""Starting a search, continuing one, and checking its counterexamples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._dispatcher import Dispatcher
from ._errors import SimulatorError
from ._methods import Method
from ._options import RunOptions, build_run_arguments, read_job_count, validate_non_negative
from ._problem import Input, Parameter, Problem, Requirements, TerminationPolicy, to_problem
from ._results import Result, Verdict, parse_result, parse_verdict
from ._types import FilePath, Range, Simulate

if TYPE_CHECKING:
    from typing_extensions import Unpack


def falsify(
    simulate: Simulate,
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
    **options: Unpack[RunOptions],
) -> Result:
    """Searches for inputs on which `simulate(time, inputs, parameters)` violates the requirements.

    The function returns a dict of arrays or a data frame. An exception in it fails only that simulation.
    """
    problem = Problem(
        simulate,
        requirements,
        horizon=horizon,
        step=step,
        inputs=inputs,
        parameters=parameters,
        outputs=outputs,
        constants=constants,
        definitions=definitions,
        constraints=constraints,
        fitness=fitness,
        noisy=noisy,
        early_termination=early_termination,
    )
    return run(problem, **options)


def run(problem: Problem | FilePath, **options: Unpack[RunOptions]) -> Result:
    """Searches a `Problem`, a problem file or a built-in benchmark, and stores the run in a directory."""
    arguments = build_run_arguments(options)
    dispatcher = Dispatcher(options.get("jobs", 1))
    control = dispatcher.create_control(options.get("progress", True), [options.get("strategy")])
    bound_problem = dispatcher.bind_problem(to_problem(problem))
    result = parse_result(dispatcher.run_operation(control, _core.run, bound_problem, arguments))
    _raise_if_all_failed(result)
    return result


def resume(
    folder: FilePath,
    simulate: Simulate | None = None,
    *,
    budget: int | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
    strategy: Method | None = None,
    trust_files: bool = False,
    progress: bool = True,
) -> Result:
    """Continues a run, up to the new total `budget`. Pass again the function and strategy that it had."""
    validate_non_negative(budget=budget, jobs=jobs, time_limit=time_limit)
    directory = Path(folder).absolute()
    dispatcher = Dispatcher(jobs or read_job_count(directory))
    control = dispatcher.create_control(progress, [strategy], simulate)
    data = dispatcher.run_operation(control, _core.resume, directory, budget, jobs, time_limit, trust_files)
    result = parse_result(data)
    _raise_if_all_failed(result)
    return result


def replay(folder: FilePath, simulate: Simulate | None = None, *, progress: bool = True) -> list[Verdict]:
    """Simulates each counterexample of a run again, on the current system, and evaluates its requirement."""
    dispatcher = Dispatcher()
    control = dispatcher.create_control(progress, simulate=simulate)
    data = dispatcher.run_operation(control, _core.replay, Path(folder).absolute())
    return [parse_verdict(verdict) for verdict in data["requirements"]]


def shrink(
    folder: FilePath,
    simulate: Simulate | None = None,
    *,
    budget: int | None = None,
    trust_files: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Simplifies a run's counterexamples, and returns what `falsum shrink --json` prints."""
    validate_non_negative(budget=budget)
    dispatcher = Dispatcher()
    control = dispatcher.create_control(progress, simulate=simulate)
    return dispatcher.run_operation(control, _core.shrink, Path(folder).absolute(), budget, trust_files)


def _raise_if_all_failed(result: Result) -> None:
    """Raises `SimulatorError` for a run without any trace, which could be mistaken for one without a violation."""
    has_trace = result.failed_simulations < result.simulations or result.early_terminations > 0
    if result.failures and not has_trace and not result.violated:
        error = SimulatorError(f"every simulation failed; the last: {result.failures[-1].message}")
        error.result = result
        raise error
