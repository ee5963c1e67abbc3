"""Violation probabilities."""

import csv
import math
import random

import numpy as np
import pytest

import falsum


def simulate(time, inputs, parameters, seed):
    return {"y": np.full_like(time, parameters["a"] + random.Random(seed).random())}


def make_problem(function=simulate):
    return falsum.Problem(
        function, {"r": "always (y < 1.5)"}, parameters={"a": (0, 1)}, horizon=1, step=1, noisy=True
    )


def test_interval_contains_the_probability_and_is_independent_of_jobs():
    result = falsum.estimate(make_problem(), half_width=0.04, confidence=0.99)
    probability = result.requirements["r"]
    low, high = probability.violation_probability
    assert low < 1 / 8 < high <= low + 0.08
    assert probability.exact and probability.precise and probability.simulations == result.simulations
    assert "r: violation probability" in repr(result)
    assert falsum.estimate(make_problem(), half_width=0.04, confidence=0.99, jobs=2) == result


def test_threshold_gives_a_verdict_and_choices_are_searched():
    assert falsum.estimate(make_problem(), threshold=0.4).requirements["r"].verdict == "below"
    highest = falsum.estimate(make_problem(), choices="max", half_width=0.1).requirements["r"]
    assert highest.choices["a"] > 0.9 and highest.estimate > 0.3


def test_rare_event_of_the_parameters_is_estimated():
    def sum_parameters(time, inputs, parameters):
        return {"y": np.full_like(time, sum(parameters.values()))}

    parameters = dict.fromkeys("abc", (0, 1))
    problem = falsum.Problem(sum_parameters, {"r": "y > 0.1"}, parameters=parameters, horizon=1, step=1)
    probability = falsum.estimate(problem, rare=True).requirements["r"]
    assert math.isclose(probability.estimate, 0.1**3 / 6, rel_tol=0.2) and not probability.exact


def test_invalid_options_and_failing_simulator_raise():
    with pytest.raises(falsum.InputError, match="confidence"):
        falsum.estimate(make_problem(), confidence=95)
    with pytest.raises(falsum.InputError, match="uniform"):
        falsum.estimate(make_problem(), choices="worst")
    with pytest.raises(falsum.SimulatorError, match="ZeroDivisionError"):
        falsum.estimate(make_problem(lambda time, inputs, parameters: 1 / 0))


def test_run_with_repeats_confirms_its_expectation():
    result = falsum.run(make_problem(), repeats=5, confirmations=20, budget=80)
    expectation = result.requirements["r"].expectation
    assert result.violated and result.simulations == 80 and expectation.simulations == 20
    assert expectation.mean_interval[0] < expectation.mean_robustness < 0.3
    assert expectation.input.is_file()


def test_first_violation_has_the_seed_and_input_of_a_violating_simulation():
    violation = falsum.estimate(make_problem(), half_width=0.1).requirements["r"].first_violation
    first_row = next(csv.DictReader(violation.input.splitlines()))
    outputs = simulate(np.zeros(1), {}, {"a": float(first_row["a"])}, violation.seed)
    assert outputs["y"][0] >= 1.5
