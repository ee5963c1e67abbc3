"""Compares falsum with psy-taliro's optimisers on three ODE models. It needs `pip install psy-taliro`.

All methods search the same ten constant segments, with psy-taliro's default of 400 simulations, and stop at
the first violation. A run that finds none counts as 400.
"""

import argparse
import math
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import staliro
from staliro import optimizers, signals
from staliro.specifications import rtamt

import falsum
from falsum.staliro import Falsum

HORIZON = 10.0
STEP = 0.05
SEGMENTS = 10
BUDGET = 400


@dataclass(frozen=True)
class Model:
    """Two states under one input."""

    derivative: Callable[[float, float, float], tuple[float, float]]
    initial_state: tuple[float, float]
    input_range: tuple[float, float]
    requirement: str

    def simulate(self, inputs: Sequence[float]) -> dict[str, list[float]]:
        """The classical Runge-Kutta method, with the input held over each step."""
        x, y = self.initial_state
        f = self.derivative
        h = STEP
        states = {"x": [x], "y": [y]}
        for u in inputs[:-1]:
            k1 = f(x, y, u)
            k2 = f(x + h / 2 * k1[0], y + h / 2 * k1[1], u)
            k3 = f(x + h / 2 * k2[0], y + h / 2 * k2[1], u)
            k4 = f(x + h * k3[0], y + h * k3[1], u)
            x += h / 6 * (k1[0] + 2 * k2[0] + 2 * k3[0] + k4[0])
            y += h / 6 * (k1[1] + 2 * k2[1] + 2 * k3[1] + k4[1])
            states["x"].append(x)
            states["y"].append(y)
        return states


def pendulum_derivative(angle: float, speed: float, torque: float) -> tuple[float, float]:
    return speed, -4 * math.sin(angle) - 0.3 * speed + torque


def van_der_pol_derivative(position: float, speed: float, force: float) -> tuple[float, float]:
    return speed, (1 - position**2) * speed - position + force


def two_tanks_derivative(upper: float, lower: float, inflow: float) -> tuple[float, float]:
    transfer = 0.5 * math.sqrt(max(upper, 0))
    outflow = 0.5 * math.sqrt(max(lower, 0))
    return inflow - transfer, transfer - outflow


# About 1 in 1,000 uniformly random inputs violates the first limit. The second is 99% of the way from the
# median random input's value to the maximum that 6,000 simulations of differential evolution found.
FAMILIES = {
    "pendulum": (Model(pendulum_derivative, (0, 0), (-1, 1), "always (abs(x) < {})"), [1.09, 1.562]),
    "Van der Pol": (Model(van_der_pol_derivative, (0.5, 0), (-1, 1), "always (abs(y) < {})"), [3.77, 3.844]),
    "two tanks": (
        Model(two_tanks_derivative, (1, 1), (0, 1), "always[0,7] (eventually[0,3] (y < {}))"),
        [1.63, 1.942],
    ),
}
MODELS = {
    f"{name}, {limit}": replace(model, requirement=model.requirement.format(limit))
    for name, (model, limits) in FAMILIES.items()
    for limit in limits
}


class TrialResult(NamedTuple):
    simulation_count: int
    is_violated: bool


def make_staliro_runner(create_optimizer: Callable[[], Any]) -> Callable[[Model, int], TrialResult]:
    def run_trial(model: Model, seed: int) -> TrialResult:
        timestamps = np.linspace(0, HORIZON, round(HORIZON / STEP) + 1).tolist()

        @staliro.model
        def system(inputs: staliro.Inputs[staliro.Sample]) -> staliro.Trace[dict[str, float]]:
            states = model.simulate(inputs.signals["u"].at_times(timestamps))
            return staliro.Trace(
                times=timestamps, states=[{"x": x, "y": y} for x, y in zip(*states.values())]
            )

        signal = staliro.SignalInput(
            control_points=[model.input_range] * SEGMENTS, factory=signals.piecewise_constant
        )
        options = staliro.TestOptions(tspan=(0, HORIZON), signals={"u": signal}, seed=seed)
        [run] = staliro.test(system, rtamt.parse_discrete(model.requirement), create_optimizer(), options)
        costs = [evaluation.cost for evaluation in run.evaluations[:BUDGET]]
        for count, cost in enumerate(costs, 1):
            if cost < 0:
                return TrialResult(count, True)
        return TrialResult(BUDGET, False)

    return run_trial


def run_native_trial(model: Model, seed: int) -> TrialResult:
    with tempfile.TemporaryDirectory() as directory:
        result = falsum.falsify(
            lambda _time, inputs, _parameters: model.simulate(inputs["u"].tolist()),
            model.requirement,
            inputs={"u": falsum.Input(model.input_range, SEGMENTS)},
            horizon=HORIZON,
            step=STEP,
            budget=BUDGET,
            seed=seed,
            out=directory,
            progress=False,
        )
    return TrialResult(result.simulations, result.violated)


METHODS = {
    "DualAnnealing": make_staliro_runner(lambda: optimizers.DualAnnealing(min_cost=0)),
    "UniformRandom": make_staliro_runner(lambda: optimizers.UniformRandom(min_cost=0)),
    "Falsum": make_staliro_runner(Falsum),
    "Falsum, no traces": make_staliro_runner(lambda: Falsum(use_traces=False)),
    "falsum.falsify": run_native_trial,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--method", action="append", choices=METHODS)
    arguments = parser.parse_args()
    print(
        "| Model, limit | Method | Violated | Mean simulations | Median | Mean wall time, s | Mean CPU time, s |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, model in MODELS.items():
        for method in arguments.method or METHODS:
            wall_start = time.perf_counter()
            cpu_start = time.process_time()
            trials = [METHODS[method](model, seed + 1) for seed in range(arguments.seeds)]
            wall_seconds = (time.perf_counter() - wall_start) / len(trials)
            cpu_seconds = (time.process_time() - cpu_start) / len(trials)
            counts = [trial.simulation_count for trial in trials]
            violated_count = sum(trial.is_violated for trial in trials)
            print(
                f"| {name} | {method} | {violated_count}/{len(trials)} | {statistics.mean(counts):.1f} "
                f"| {statistics.median(counts):g} | {wall_seconds:.2f} | {cpu_seconds:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
