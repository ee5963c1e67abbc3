"""Searches with a function as the system."""

import json
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FALSIFIABLE, PROBLEM, SAFE, integrate, read_decisions, run_cli

import falsum


def test_fitness_guides_athena_where_robustness_is_flat():
    def step_function(time, inputs, parameters):
        return {"y": np.full(len(time), float(inputs["u"].min() > 0.5))}

    problem = {**PROBLEM, "strategy": "athena", "budget": 300}
    assert falsum.falsify(step_function, "y < 0.5", fitness="-mean(u)", **problem).violated
    with pytest.raises(falsum.InputError, match="must be listed in `outputs`"):
        falsum.falsify(step_function, "y < 0.5", fitness="mean(z)", **problem)


def test_falsify_counts_every_call_and_keeps_every_output():
    calls = []

    def simulate(time, inputs, parameters):
        calls.append(threading.current_thread())
        return {**integrate(time, inputs, parameters), "extra": time**2, "note": "text", **inputs}

    result = falsum.falsify(simulate, FALSIFIABLE, **PROBLEM, budget=20, out="run")
    trace = result.counterexample
    assert result.violated is True and result.folder == Path("run").absolute()
    assert calls == [threading.main_thread()] * result.simulations
    assert list(trace) == ["time", "u", "y", "extra"]
    assert np.array_equal(trace["y"], integrate(trace["time"], trace, {})["y"])
    assert result.robustness == 9.9 - trace["y"].max() == falsum.robustness(FALSIFIABLE["r"], trace)
    assert "r: violated after" in repr(result)
    assert json.loads(Path("run/result.json").read_text())["simulations"] == len(calls)


def test_listing_outputs_does_not_change_the_search():
    runs = [
        falsum.falsify(integrate, SAFE, **PROBLEM, budget=4, outputs=outputs) for outputs in (None, ["y"])
    ]
    assert len(read_decisions(runs[0])) == 4 and read_decisions(runs[0]) == read_decisions(runs[1])
    assert not runs[0].violated and runs[0].counterexample is None


def test_function_takes_typed_parameters_and_seed_and_returns_a_frame():
    calls = []

    def simulate(time, inputs, parameters, seed):
        calls.append((parameters, seed))
        return pd.DataFrame(
            {"F": parameters["n"] * parameters["k"]}, index=pd.to_timedelta([0, 300, 1000], "ms")
        )

    parameters = {"n": falsum.Parameter((1, 3), type="integer"), "k": np.array([0, 1.0])}
    result = falsum.falsify(
        simulate,
        {"F": "G F < limit"},
        parameters=parameters,
        constants={"limit": np.float32(2.5)},
        horizon=1,
        step=0.5,
    )
    assert list(result.counterexample["time"]) == [0, 0.3, 1]
    assert type(calls[-1][0]["n"]) is int and calls[-1][0]["n"] == 3 and calls[-1][1] < 2**31


def test_exception_fails_one_simulation_and_keeps_its_traceback():
    calls = []

    def simulate(time, inputs, parameters):
        calls.append(1)
        if len(calls) in (1, 3):
            raise ZeroDivisionError("the solver diverged")
        return {"y": np.full_like(time, np.nan)} if len(calls) == 4 else integrate(time, inputs, parameters)

    result = falsum.falsify(simulate, SAFE, **PROBLEM, budget=6)
    assert (result.simulations, len(calls)) == (6, 6)
    assert [failure.simulation for failure in result.failures] == [1, 3, 4]
    assert result.failures[0].message.startswith("ZeroDivisionError: the solver diverged\nTraceback")
    assert "in simulate\n" in result.failures[1].message and result.failures[1].input.is_file()
    assert "`y` is NaN at t = 0" in result.failures[2].message


@pytest.mark.parametrize(
    ("outputs", "expected_message"),
    [
        (None, "expected a dict of arrays"),
        ({"y": np.ones(102)}, "`y` has 102 values for 101"),
        ({"y": np.ones((101, 2))}, "its shape is (101, 2)"),
        ({"y": np.ones(101) * 1j}, "must hold real numbers"),
        ({"y": [0, 1], "time": [5, 10]}, "must start at 0"),
    ],
)
def test_run_without_any_trace_raises_simulator_error(outputs, expected_message):
    with pytest.raises(falsum.SimulatorError) as error_info:
        falsum.falsify(lambda *_: outputs, SAFE, **PROBLEM)
    assert expected_message in str(error_info.value) and error_info.value.result.simulations == 5


def test_misspelt_output_stops_the_run_after_one_simulation():
    with pytest.raises(falsum.SimulatorError, match="unknown output `yy`; did you mean `y`"):
        falsum.falsify(integrate, "always (yy < 1)", **PROBLEM, out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"requirements": "always (y <"}, "the formula ends here"),
        ({"requirements": "always (u < 1)"}, "no requirement names an output"),
        ({"requirements": "absent.stl"}, "absent.stl"),
        ({"inputs": {"u": falsum.Input((1, -1), 2)}}, "the first number is the larger"),
        ({"inputs": {"u": (0, 1)}}, "needs `segments`"),
        ({"horizon": float("nan")}, "`horizon` must be finite"),
        ({"budget": -1}, "`budget` must be from 0"),
        ({"budget": 2.5}, "`budget`"),
        ({"jobs": 0}, "number of jobs"),
        ({"strategy": "randm"}, "did you mean `random`"),
        ({"strategy": object}, "subclass of falsum.Strategy"),
        ({"options": {"efort": 2}}, "did you mean `effort`"),
        ({"attack": "s"}, "unknown requirement `s`"),
    ],
)
def test_invalid_argument_is_rejected_before_any_simulation(overrides, expected_message):
    with pytest.raises(falsum.InputError) as error_info:
        falsum.falsify(lambda *_: sys.exit(), **{"requirements": SAFE, **PROBLEM, **overrides})
    assert expected_message in str(error_info.value) and not list(Path().iterdir())


def test_function_may_change_the_working_directory(tmp_path):
    (tmp_path / "model").mkdir()

    def simulate(*arguments):
        os.chdir(tmp_path / "model")
        return integrate(*arguments)

    assert falsum.falsify(simulate, FALSIFIABLE, **PROBLEM).counterexample is not None
    assert not os.listdir(tmp_path / "model")


def test_requirements_are_imported_from_a_breach_file():
    Path("spec.stl").write_text("param limit = 20\nlow := y[t] < limit\nstays_low := alw low\n")
    result = falsum.falsify(integrate, "spec.stl", **PROBLEM, constants={"limit": 9})
    assert list(result.requirements) == ["stays_low"] and result.violated
    process = run_cli("monitor", str(result.requirements["stays_low"].files[0]), "--import", "spec.stl")
    assert process.returncode == 0 and "stays_low: satisfied" in process.stdout
    Path("spec.stl").unlink()
    assert falsum.replay(result.folder, integrate)[0].violated


def test_result_has_the_volume_and_files_of_its_strategy():
    def run_strategy(strategy):
        return falsum.falsify(
            lambda time, inputs, parameters: {"y": inputs["u"]},
            {"r": "always (y < 0.5)"},
            **{**PROBLEM, "inputs": {"u": falsum.Input(range=(-1, 1), segments=1)}},
            strategy=strategy,
            keep_going=True,
            budget=60,
        )

    volume = run_strategy("partx").requirements["r"].volume
    assert 0.1 < volume["low"] < 0.25 < volume["high"] < 0.5
    assert run_strategy("falcaun").files[0].read_text().startswith("digraph")
