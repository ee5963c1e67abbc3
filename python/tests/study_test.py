"""Mining and conformance, with functions as systems."""

import numpy as np
import pytest

import falsum

SETUP = {"horizon": 4, "step": 0.5, "inputs": {"u": falsum.Input((0, 1), segments=2)}}


def double(time, inputs, parameters):
    return {"y": 2 * inputs["u"], "z": time}


def triple(time, inputs, parameters):
    return {"y": 3 * inputs["u"], "z": time}


def test_undefined_name_is_mined_and_the_run_resumes():
    calls = []

    def count_calls(time, inputs, parameters):
        calls.append(1)
        return double(time, inputs, parameters)

    problem = falsum.Problem(count_calls, "always (y <= limit)", **SETUP)
    mined = falsum.mine(problem, {"limit": (0, 5)}, budget=8, progress=False)
    assert (mined.outcome, mined.unknowns, mined.simulations) == ("found", {"limit": 2}, len(calls))
    assert mined.trace["y"].max() == 2 and "z" in mined.trace
    assert "limit = 2 is the tightest" in repr(mined) and "iframe" in mined._repr_html_()
    assert falsum.resume_mining(mined.folder, count_calls, budget=11).simulations == len(calls) == 11
    with pytest.raises(falsum.InputError, match="resume_mining"):
        falsum.resume(mined.folder, count_calls)
    with pytest.raises(falsum.InputError, match="a run of `mine`"):
        falsum.resume_conformance(mined.folder)


def test_mining_finds_a_front_and_a_violated_range():
    problem = falsum.Problem(double, "always[0,T] (z <= limit)", constants={"T": 1, "limit": 1}, **SETUP)
    front = falsum.mine(problem, {"T": (0, 4), "limit": (0, 5)}, budget=2).front
    assert [point.unknowns["limit"] for point in front] == list(np.arange(0, 4.5, 0.5))
    violated = falsum.mine(problem, {"limit": (0, 0.5)})
    assert (violated.outcome, violated.unknowns, violated.simulations) == (
        "loosest-violated",
        {"limit": None},
        1,
    )
    with pytest.raises(falsum.InputError, match="not monotone"):
        falsum.mine(falsum.Problem(double, "always (y == limit)", **SETUP), {"limit": (0, 1)})


@pytest.mark.parametrize("jobs", [1, 2])
def test_conformance_of_two_functions_is_measured_and_resumes(jobs):
    problem = falsum.Problem(double, {}, outputs=["y", "z"], **SETUP)
    result = falsum.conform(problem, triple, outputs={"y": 0.5}, epsilon=1, budget=24, jobs=jobs)
    assert (result.epsilon, result.violated, result.simulations) == (2, True, 24)
    first, second = result.traces
    assert np.abs(first["y"] - second["y"]).max() == 1
    assert falsum.resume_conformance(result.folder, double, triple, budget=30).simulations == 30
    with pytest.raises(falsum.InputError, match="began with the function"):
        falsum.resume_conformance(result.folder, triple, double)


def test_conform_raises_if_a_system_always_fails():
    problem = falsum.Problem(double, "always (y < 1)", **SETUP)
    with pytest.raises(falsum.SimulatorError, match="the second system"):
        falsum.conform(problem, lambda time, inputs, parameters: 1 / 0)
