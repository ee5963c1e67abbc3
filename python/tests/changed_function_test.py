"""Functions with equal code that are different systems."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

import falsum

SETUP = {"inputs": {"u": falsum.Input(range=(0.9, 1), segments=1)}, "horizon": 1, "step": 0.5}
REQUIREMENT = "always (y < 1.5)"
GAIN = 1.0


def make_closure(gain):
    return lambda time, inputs, parameters: {"y": gain * inputs["u"]}


def apply_gain(gain, time, inputs, parameters):
    return {"y": gain * inputs["u"]}


class Plant:
    def __init__(self, gain):
        self.options = {"gain": gain}
        self.calls = []

    def __call__(self, time, inputs, parameters):
        self.calls.append(time)
        return {"y": self.options["gain"] * inputs["u"]}


def read_global(time, inputs, parameters):
    return apply_gain(GAIN, time, inputs, parameters)


def make_global_reader(gain):
    global GAIN
    GAIN = gain
    return lambda *arguments: read_global(*arguments)


def make_file_reader(gain):
    Path("gain.txt").write_text(str(gain))
    return lambda *arguments: apply_gain(float(Path("gain.txt").read_text()), *arguments)


FACTORIES = [
    make_closure,
    lambda gain: make_closure(np.array([gain])),
    lambda gain: partial(apply_gain, np.array([gain])),
    Plant,
    lambda gain: Plant(gain).__call__,
    make_global_reader,
    make_file_reader,
]


def count_solved(*functions, **options):
    problems = [falsum.Problem(function, REQUIREMENT, **SETUP) for function in functions]
    comparison = falsum.compare(problems=problems, strategies=["random"], seeds=2, budget=2, **options)
    return [row["cells"][0]["solved"] for row in comparison.rows]


def test_compare_runs_each_closure():
    assert count_solved(make_closure(2.0), make_closure(1.0), out="results") == [2, 0]
    assert count_solved(make_closure(1.0), make_closure(2.0), out="results") == [0, 2]


@pytest.mark.parametrize("make", FACTORIES)
def test_compare_keeps_trials_until_a_variable_changes(make, capfd):
    for gain, solved_count, trial_count in [(2.0, 2, 2), (2.0, 2, 0), (1.0, 0, 2), (2.0, 2, 0)]:
        assert count_solved(make(gain), out="results") == [solved_count]
        assert f"{trial_count} trials to run" in capfd.readouterr().err


@pytest.mark.parametrize("make", FACTORIES)
def test_resume_refuses_a_changed_variable(make):
    function = make(1.0)
    directory = falsum.falsify(function, REQUIREMENT, **SETUP, budget=1).folder
    assert falsum.resume(directory, function, budget=2).simulations == 2
    assert falsum.resume(directory, make(1.0), budget=3).simulations == 3
    with pytest.raises(falsum.InputError, match=r"(?i)(gain|arguments).* has changed"):
        falsum.resume(directory, make(2.0), budget=4)
    assert falsum.resume(directory, make(2.0), budget=4, trust_files=True).violated


@pytest.mark.parametrize(
    ("start", "reopen"),
    [
        (falsum.run, partial(falsum.shrink, budget=2)),
        (partial(falsum.mine, unknowns={"limit": (0, 5)}), partial(falsum.resume_mining, budget=3)),
        (
            partial(falsum.conform, second=make_closure(1.0)),
            partial(falsum.resume_conformance, second=make_closure(1.0), budget=4),
        ),
    ],
    ids=["shrink", "resume_mining", "resume_conformance"],
)
def test_operation_accepts_a_changed_variable_only_with_trust_files(start, reopen):
    problem = falsum.Problem(make_closure(2.0), "always (y < limit)", constants={"limit": 1.5}, **SETUP)
    directory = start(problem, budget=2).folder
    with pytest.raises(falsum.InputError, match="`gain` has changed"):
        reopen(directory, make_closure(3.0))
    assert reopen(directory, make_closure(3.0), trust_files=True)
