"""An optimiser for psy-taliro 3: `staliro.test(model, specification, Falsum(), options)`.

psy-taliro gives an optimiser only a cost for each sample. The traces, the formula and the signals' shapes
are read from its objective's private attributes, and without them the search uses only the cost.
"""

import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from staliro import optimizers, signals

from ._errors import InputError
from ._methods import Method
from ._problem import Import, Input, Problem
from ._run import run
from ._types import Array

__all__ = ["Falsum", "FalsumResult"]

_MIN_STEPS = 600
_MAX_STEPS = 100_000
_MAX_COST = 1e300
"""Costs are clipped to this magnitude, because an infinite output would end the trace."""


@dataclass(frozen=True)
class FalsumResult:
    """The `result` of a psy-taliro run."""

    sample: optimizers.Sample
    """The sample with the lowest cost."""
    cost: float
    used_traces: bool
    """If not, the search used only the cost."""


class Falsum(optimizers.Optimizer[float, FalsumResult]):
    """Stops at the first cost below `min_cost`; with `None`, it uses the whole budget.

    `formula` is the requirement in RTAMT's syntax, for a specification that does not keep its text.
    `strategy` and `options` are those of `falsum.run`.
    """

    def __init__(
        self,
        min_cost: float | None = 0.0,
        *,
        formula: str | None = None,
        strategy: str | Method = "auto",
        options: Mapping[str, Any] | None = None,
        use_traces: bool = True,
    ) -> None:
        self.min_cost = min_cost
        self.formula = formula
        self.strategy = strategy
        self.options = dict(options or {})
        self.use_traces = use_traces

    def optimize(self, func: optimizers.ObjFunc[float], params: optimizers.Optimizer.Params) -> FalsumResult:
        objective = _Objective(func, params, self.min_cost)
        with tempfile.TemporaryDirectory() as directory:
            problem = objective.build_trace_problem(self.formula, directory) if self.use_traces else None
            try:
                run(
                    problem or objective.build_cost_problem(),
                    strategy=self.strategy,
                    options=self.options,
                    budget=params.budget,
                    seed=int(params.seed),
                    # psy-taliro's cost decides when to stop, and falsum's monitor only guides the search.
                    counterexamples=params.budget,
                    out=f"{directory}/run",
                    progress=False,
                )
            except _StopSearch as stop:
                if stop.__cause__:
                    raise stop.__cause__ from None
        assert objective.best_sample is not None
        return FalsumResult(objective.best_sample, objective.best_cost, used_traces=problem is not None)


class _StopSearch(BaseException):
    """Ends the run. An `Exception` would only fail one simulation."""


class _Objective:
    """psy-taliro's objective function as the system of a problem."""

    def __init__(self, function: Any, params: optimizers.Optimizer.Params, min_cost: float | None) -> None:
        bounds = np.array([bound.as_tuple() for bound in params.input_bounds])
        self.function = function
        self.lower_bounds = bounds[:, 0]
        self.upper_bounds = bounds[:, 1]
        self.min_cost = min_cost
        self.best_sample: optimizers.Sample | None = None
        self.best_cost = math.nan

    def evaluate_cost(self, normalized_values: Any) -> float:
        """The cost of a point in the unit cube. Raises `_StopSearch` below `min_cost` or on an exception."""
        values = self.lower_bounds + np.asarray(normalized_values) * (self.upper_bounds - self.lower_bounds)
        sample = optimizers.Sample(np.clip(values, self.lower_bounds, self.upper_bounds))
        try:
            cost = float(self.function.eval_sample(sample))
        except Exception as error:
            raise _StopSearch from error
        if cost < self.best_cost or math.isnan(self.best_cost):
            self.best_sample = sample
            self.best_cost = cost
        if self.min_cost is not None and cost < self.min_cost:
            raise _StopSearch
        return cost

    def build_cost_problem(self) -> Problem:
        """A problem with a parameter for each decision variable, and the cost as its only output."""

        def simulate(time: Array, _: Any, parameters: dict[str, float]) -> dict[str, Array]:
            cost = self.evaluate_cost(list(parameters.values()))
            return {"cost": np.full_like(time, np.clip(cost, -_MAX_COST, _MAX_COST))}

        return Problem(
            simulate,
            "always[1,1] (cost >= min_cost)",
            constants={"min_cost": self.min_cost or 0.0},
            parameters={f"x{index}": (0, 1) for index in range(len(self.lower_bounds))},
            outputs=["cost"],
            horizon=1,
            step=1,
        )

    def build_trace_problem(self, formula: str | None, directory: str) -> Problem | None:
        """A problem with the model's signals and formula, or `None` if the objective does not expose them."""
        options = getattr(self.function, "_options", None)
        specification = getattr(getattr(self.function, "_func", None), "spec", None)
        text = formula or getattr(specification, "requirement", None)
        if not (
            options and specification and isinstance(text, str) and hasattr(self.function, "_evaluations")
        ):
            return None
        start_time = options.tspan.start
        horizon = options.tspan.end - start_time
        if not math.isfinite(horizon):
            return None
        point_counts = [len(signal.control_points) for signal in options.signals.values()]
        # Every control point lies on a sample, from which its decision variable can be read.
        common_multiple = math.lcm(*point_counts)
        step_count = common_multiple * math.ceil(_MIN_STEPS / common_multiple)
        if step_count > _MAX_STEPS:
            return None
        state_names = {index: name for name, index in getattr(specification, "columns", {}).items()}

        def simulate(_: Array, inputs: dict[str, Array], parameters: dict[str, float]) -> dict[str, Any]:
            control_points = [
                values[: step_count : step_count // count]
                for values, count in zip(inputs.values(), point_counts)
            ]
            self.evaluate_cost(np.concatenate([list(parameters.values()), *control_points]))
            return _convert_trace(
                self.function._evaluations[-1].extra.trace, state_names, start_time, horizon
            )

        requirement_path = Path(directory, "requirement.stl")
        requirement_path.write_text(text, encoding="utf-8")
        try:
            return Problem(
                simulate,
                Import(requirement_path, dialect="rtamt"),
                inputs={
                    f"signal {name}": _convert_input(signal, horizon)
                    for name, signal in options.signals.items()
                },
                parameters={f"static {name}": (0, 1) for name in options.static_inputs},
                horizon=horizon,
                step=horizon / step_count,
            )
        except InputError:
            if formula:
                raise
            return None


def _convert_input(signal: signals.SignalInput, horizon: float) -> Input:
    """The most similar `Input`. Only the surrogate uses its interpolation: psy-taliro builds the real signal."""
    point_count = len(signal.control_points)
    if point_count == 1 or signal.factory not in (signals.pchip, signals.piecewise_linear):
        return Input((0, 1), segments=point_count)
    return Input(
        (0, 1),
        segments=point_count - 1,
        span=horizon * (point_count - 1) / point_count,
        interpolation="pchip" if signal.factory is signals.pchip else "linear",
    )


def _convert_trace(
    trace: Any, state_names: dict[int, str], start_time: float, horizon: float
) -> dict[str, Any]:
    """psy-taliro's trace by signal, from time 0. If it starts late or ends early, its ends are held."""
    time = [timestamp - start_time for timestamp in trace.times]
    states = list(trace.states)
    if time[0] != 0:
        time = [0.0, *(max(timestamp, 0.0) for timestamp in time)]
        states.insert(0, states[0])
    if time[-1] < horizon:
        time.append(horizon)
        states.append(states[-1])
    keys = states[0].keys() if isinstance(states[0], Mapping) else range(len(states[0]))
    columns = {}
    for key in keys:
        name = key if isinstance(key, str) else state_names.get(key, f"state {key}")
        columns[name] = [state[key] for state in states]
    return {**columns, "time": time}
