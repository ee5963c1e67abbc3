"""Strategies and surrogates that are written in Python."""

from pathlib import Path

import numpy as np
import pytest
from helpers import FALSIFIABLE, PROBLEM, SAFE, integrate, read_decisions

import falsum


class Climb(falsum.Strategy):
    def __init__(self, task, stride=0.5):
        super().__init__(task)
        self.stride = stride

    def propose(self, round):
        if not round.samples:
            return round.rng.random(self.task.dimension)
        best = min(round.samples, key=lambda sample: sample.robustness[round.requirement])
        assert len(best.trace["y" if "y" in self.task.outputs else "rpm"]) == len(self.task.time)
        return best.decisions + self.stride * round.rng.standard_normal(self.task.dimension)


class UpperBound(falsum.Strategy):
    def propose(self, round):
        return np.ones(self.task.dimension)


def test_strategy_runs_and_resumes_exactly():
    options = {"strategy": Climb, "options": {"stride": 0.1}}
    falsum.falsify(integrate, SAFE, **PROBLEM, **options, budget=3, out="run")
    with pytest.raises(falsum.InputError, match="unknown strategy `Climb`"):
        falsum.resume("run", integrate, budget=6)
    resumed = falsum.resume("run", integrate, budget=6, strategy=Climb)
    assert read_decisions(resumed) == read_decisions(
        falsum.falsify(integrate, SAFE, **PROBLEM, **options, budget=6)
    )
    assert np.abs(np.diff(read_decisions(resumed)[:2], axis=0)).max() < 0.5


def test_strategy_error_is_raised_and_keeps_finished_simulations():
    class WrongLength(Climb):
        def propose(self, round):
            return super().propose(round) if len(round.samples) < 2 else [0.5]

    with pytest.raises(falsum.InputError, match=r"WrongLength.propose\(\) must return 10 numbers"):
        falsum.falsify(integrate, SAFE, **PROBLEM, strategy=WrongLength, out="run")
    assert (
        falsum.resume("run", integrate, budget=2, strategy=type("WrongLength", (Climb,), {})).simulations == 2
    )
    with pytest.raises(TypeError, match="strid"):
        falsum.compare(problems="at-2", strategies=[{"name": Climb, "options": {"strid": 1}}])
    with pytest.raises(falsum.InputError, match="must return 10 numbers"):
        falsum.compare(problems=falsum.Problem(integrate, SAFE, **PROBLEM), strategies=WrongLength)


def test_compare_accepts_classes_and_functions():
    problems = [falsum.Problem(integrate, requirement, **PROBLEM) for requirement in (FALSIFIABLE, SAFE)]
    strategies = ["random", UpperBound, {"name": Climb, "grid": {"stride": [0.1, 1]}}]
    comparison = falsum.compare(problems=problems, strategies=strategies, seeds=3, budget=4)
    assert list(comparison.variants) == ["random", "UpperBound", "Climb stride=0.1", "Climb stride=1"]
    assert [row["problem"] for row in comparison.rows] == ["integrate-1", "integrate-2"]
    assert [(cell["solved"], cell["mean"]) for cell in comparison.rows[0]["cells"][:2]] == [(0, None), (3, 1)]
    assert [cell["solved"] for cell in comparison.rows[1]["cells"]] == [0] * 4
    assert "UpperBound" in repr(comparison) and "UpperBound" in comparison._repr_html_()


def test_class_added_to_an_experiment_file_runs_again_after_a_change(capfd):
    Path("e.toml").write_text(
        "problems = [{problem = 'at-2', requirements = ['AT2']}]\nstrategies = ['random']\nseeds = 2\nbudget = 3"
    )
    changed = type(
        "UpperBound", (UpperBound,), {"propose": lambda self, round: np.zeros(self.task.dimension)}
    )
    for strategy, trial_count in [(UpperBound, 4), (UpperBound, 0), (changed, 2)]:
        assert list(falsum.compare("e.toml", strategies=[strategy]).variants) == ["random", "UpperBound"]
        assert f"{trial_count} trials to run" in capfd.readouterr().err


class Integrator(falsum.Surrogate):
    """The exact model of `integrate`, multiplied by `sign`."""

    def __init__(self, task, sign=1):
        super().__init__(task)
        self.sign = sign

    def fit(self, inputs, outputs, rng):
        assert np.allclose(self.predict(inputs)["y"], self.sign * outputs["y"])

    def predict(self, inputs):
        rows = [integrate(self.task.time, {"u": u}, {})["y"] for u in inputs["u"]]
        return {"y": self.sign * np.array(rows) + inputs["zero"]}


def test_accurate_surrogate_outperforms_an_inverted_one():
    # No corner of the inputs violates this, so only an accurate model finds a violation within the budget.
    requirement = "not always[4,8] (abs(y - 2.3) < 0.05)"
    problem = falsum.Problem(
        integrate, requirement, **{**PROBLEM, "horizon": 12}, parameters={"zero": (0, 0)}
    )
    entry = {"name": Integrator, "grid": {"sign": [1, -1]}, "options": {"effort": 1}}
    accurate, inverted = falsum.compare(problems=problem, strategies=[entry], seeds=2, budget=6).rows[0][
        "cells"
    ]
    assert (
        accurate["lowest_robustness"] < inverted["lowest_robustness"]
        and accurate["solved"] > inverted["solved"]
    )


def test_surrogate_error_is_raised():
    class WrongShape(Integrator):
        def fit(self, inputs, outputs, rng):
            pass

        def predict(self, inputs):
            return {"y": inputs["u"][0]}

    with pytest.raises(
        falsum.InputError, match=r"WrongShape.predict\(\) must return the output `y` with the shape"
    ):
        falsum.falsify(integrate, SAFE, **PROBLEM, strategy=WrongShape)
    with pytest.raises(falsum.InputError, match="unknown option `sing`"):
        falsum.falsify(integrate, SAFE, **PROBLEM, strategy=WrongShape, options={"sing": 1})
