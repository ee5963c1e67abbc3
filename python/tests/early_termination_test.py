"""Simulations that end before the horizon, and undecided verdicts."""

import numpy as np
import pytest

import falsum

PROBLEM = {"parameters": {"speed": (3, 3)}, "horizon": 10, "step": 1}


def collide(time, inputs, parameters):
    return {"gap": (10 - parameters["speed"] * time)[:5]}


def diverge(time, inputs, parameters):
    return {"gap": np.where(time < 5, 10 - parameters["speed"] * time, np.nan)}


def raise_after_collision(time, inputs, parameters):
    yield {"gap": np.array([10.0, 7.0, 4.0, 1.0, -2.0])}
    raise RuntimeError("the solver diverged")


@pytest.mark.parametrize("simulate", [collide, diverge])
def test_prefix_that_violates_is_a_counterexample(simulate):
    result = falsum.falsify(simulate, "always (gap > 0)", **PROBLEM)
    assert (result.robustness, result.early_terminations, result.failures) == (-2, 1, [])
    assert result.counterexample["time"][-1] == 4


@pytest.mark.parametrize(
    ("simulate", "policy", "expected_verdict"),
    [
        (collide, "undecided", "undecided"),
        (collide, "hold", "not-violated"),
        (collide, "violation", "violated"),
        (diverge, "hold", "undecided"),
        (raise_after_collision, "hold", "undecided"),
        (raise_after_collision, "violation", "violated"),
    ],
)
def test_policy_decides_what_the_prefix_leaves_open(simulate, policy, expected_verdict):
    result = falsum.falsify(
        simulate, "always (gap > -5)", outputs=["gap"], early_termination=policy, **PROBLEM
    )
    assert result.requirements["requirement"].verdict == expected_verdict
    assert result.early_terminations == 1


def test_tell_accepts_a_prefix():
    problem = falsum.Problem(None, "always (gap > 0)", outputs=["gap"], **PROBLEM)
    with falsum.Search(problem) as search:
        request = search.ask()
        search.tell(request, diverge(request.time, request.inputs, request.parameters))
        assert search.result.violated


def test_undecided_result_is_not_violated_and_gives_its_reason():
    result = falsum.falsify(collide, "always (gap > -5)", **PROBLEM)
    requirement = result.requirements["requirement"]
    assert (result.verdict, result.violated, requirement.violated) == ("undecided", False, False)
    assert requirement.undecided_simulations == 1
    assert requirement.remark in repr(result)


def test_unknown_policy_is_rejected():
    with pytest.raises(falsum.InputError, match="hold"):
        falsum.Problem(collide, "always (gap > 0)", early_termination="held", **PROBLEM)


def test_estimate_counts_early_terminations():
    problem = falsum.Problem(collide, {"r": "always (gap > -5)"}, noisy=True, **PROBLEM)
    result = falsum.estimate(problem, budget=5)
    assert (result.simulations, result.early_terminations, result.requirements["r"].undecided) == (5, 5, 5)


def test_mining_is_undecided_after_an_early_termination():
    problem = falsum.Problem(collide, "always (gap > limit)", constants={"limit": 0}, **PROBLEM)
    result = falsum.mine(problem, {"limit": (-10, 10)}, budget=1)
    assert (result.verdict, result.early_terminations, result.undecided_simulations) == ("undecided", 1, 1)


def test_conformance_is_undecided_if_the_prefixes_agree():
    problem = falsum.Problem(collide, {}, outputs=["gap"], **PROBLEM)
    result = falsum.conform(problem, collide, epsilon=1, budget=2)
    assert (result.verdict, result.violated, result.epsilon) == ("undecided", False, 0)
    assert result.early_terminations > 0
