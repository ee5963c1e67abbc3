"""The probability of a violation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from . import _core
from ._dispatcher import Dispatcher
from ._errors import SimulatorError
from ._options import to_list, validate_non_negative
from ._problem import Problem, to_problem
from ._types import FilePath, JsonObject


@dataclass(frozen=True)
class FirstViolation:
    """The first violation of a requirement that `falsum simulate` can reproduce."""

    seed: int
    input: str
    """The text of a CSV file for `falsum simulate --input`."""


@dataclass(frozen=True)
class Probability:
    """The estimated probability that one requirement is violated."""

    name: str
    violation_probability: tuple[float, float]
    estimate: float | None
    exact: bool
    """If not, the interval has its confidence only in the limit of many simulations."""
    precise: bool
    """Whether the interval is as narrow as requested."""
    verdict: Literal["below", "above", "undecided"] | None
    """The position of the interval relative to the threshold, if there is one."""
    simulations: int
    """The number of simulations that the interval is computed from."""
    violations: int
    undecided: int
    """The number that failed or were inconclusive. The interval is valid for either verdict on each."""
    search_simulations: int
    choices: dict[str, float | list[float]] | None
    """The result of the search: each parameter's value, and each input's values at its knots."""
    first_violation: FirstViolation | None


@dataclass(frozen=True, repr=False)
class Estimate:
    """The result of `estimate`. It prints as a summary."""

    requirements: dict[str, Probability]
    simulations: int
    """Including failed simulations and those of a search."""
    failed_simulations: int
    early_terminations: int
    """How many simulations the system ended before the horizon."""
    last_failure: str | None
    stop_reason: str
    _summary: str

    def __repr__(self) -> str:
        return self._summary.rstrip()


def estimate(
    problem: Problem | FilePath,
    *,
    half_width: float | None = None,
    confidence: float = 0.95,
    threshold: float | None = None,
    rare: bool = False,
    relative_error: float | None = None,
    choices: Literal["uniform", "max", "min"] = "uniform",
    search_budget: int | None = None,
    save_inputs: FilePath | None = None,
    input: FilePath | None = None,
    requirements: Sequence[str] = (),
    budget: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Estimate:
    """An interval for each requirement's probability of violation, with the options of `falsum estimate`."""
    validate_non_negative(search_budget=search_budget, budget=budget, seed=seed, jobs=jobs)
    options = {
        "half_width": half_width,
        "confidence": confidence,
        "threshold": threshold,
        "rare": rare,
        "relative_error": relative_error,
        "choices": choices,
        "save_inputs": save_inputs,
        "input": input,
        "requirements": to_list(requirements),
        "search_budget": search_budget,
        "budget": budget,
        "seed": seed,
        "jobs": jobs,
    }
    dispatcher = Dispatcher(jobs or 1)
    control = dispatcher.create_control(progress)
    bound_problem = dispatcher.bind_problem(to_problem(problem))
    result = _parse_estimate(dispatcher.run_operation(control, _core.estimate, bound_problem, options))
    if result.failed_simulations == result.simulations > 0 and not result.early_terminations:
        raise SimulatorError(f"every simulation failed; the last: {result.last_failure}")
    return result


def _parse_estimate(data: JsonObject) -> Estimate:
    return Estimate(
        requirements={entry["name"]: _parse_probability(entry) for entry in data["requirements"]},
        simulations=data["simulations"],
        failed_simulations=data["failed_simulations"],
        early_terminations=data["early_terminations"],
        last_failure=data["last_failure"],
        stop_reason=data["stop_reason"],
        _summary=data["summary"],
    )


def _parse_probability(data: JsonObject) -> Probability:
    first_violation = data.get("first_violation")
    return Probability(
        name=data["name"],
        violation_probability=tuple(data["violation_probability"]),
        estimate=data.get("estimate"),
        exact=data["exact"],
        precise=data["precise"],
        verdict=data.get("verdict"),
        simulations=data["simulations"],
        violations=data["violations"],
        undecided=data["undecided"],
        search_simulations=data["search_simulations"],
        choices=data.get("choices"),
        first_violation=first_violation and FirstViolation(first_violation["seed"], first_violation["input"]),
    )
