"""The optimiser inside the real psy-taliro."""

import numpy as np
import pytest

# psy-taliro loads RTAMT, whose parser does not load on Python 3.13.
pytest.importorskip("rtamt")

import staliro
from staliro import signals
from staliro.specifications import Banquo, rtamt

from falsum.staliro import Falsum


@staliro.blackbox(step_size=0.25)
def tank(inputs):
    time = np.array(list(inputs.times))
    flow = np.array([values["flow"] for values in inputs.times.values()])
    level = inputs.static["start"] + np.concatenate([[0], np.cumsum(flow[:-1] * np.diff(time))])
    return staliro.Trace(times=time, states=[{"level": value, "flow": f} for value, f in zip(level, flow)])


def make_options(factory=signals.piecewise_constant, points=([-1, 1],) * 8, iterations=15, **overrides):
    flow = staliro.SignalInput(control_points=points, factory=factory)
    return staliro.TestOptions(
        tspan=(2, 10),
        static_inputs={"start": (0, 1)},
        signals={"flow": flow},
        iterations=iterations,
        seed=1,
        **overrides,
    )


@pytest.mark.parametrize(
    "signal_options",
    [{}, {"factory": signals.pchip}, {"points": {2: (0, 1), 3: (-2, 0.5), 4: (0, 1.2)}}],
)
def test_optimizer_stops_at_the_first_negative_cost(signal_options):
    [run] = staliro.test(
        tank, rtamt.parse_discrete("always (level < 8.5)"), Falsum(), make_options(**signal_options)
    )
    costs = [evaluation.cost for evaluation in run.evaluations]
    assert run.result.used_traces and min(costs[:-1], default=0) >= 0 > costs[-1] == run.result.cost
    for evaluation in run.evaluations:
        bounds = make_options(**signal_options).intervals()
        assert all(
            interval.start <= value <= interval.end
            for value, interval in zip(evaluation.inputs.sample.values, bounds, strict=True)
        )


def test_optimizer_uses_the_whole_budget_and_is_deterministic():
    specification = rtamt.parse_dense("always (level < 3)")
    runs = [staliro.test(tank, specification, Falsum(None), make_options(iterations=6))[0] for _ in range(2)]
    costs = [[evaluation.cost for evaluation in run.evaluations] for run in runs]
    assert len(costs[0]) == 6 and costs[0] == costs[1] and runs[0].result.cost == min(costs[0]) < 0


def test_ode_model_with_indexed_states_runs_in_other_processes():
    @staliro.ode("RK45")
    def spring(inputs):
        return {"x": inputs.state["v"], "v": inputs.signals["flow"] - inputs.state["x"]}

    options = make_options(runs=2)
    options.static_inputs = {"x": (0, 0.1), "v": (0, 0.1)}
    runs = staliro.test(
        spring, rtamt.parse_dense("always (pos < 3)", {"pos": 0}), Falsum(), options, processes=2
    )
    assert all(run.result.used_traces and run.result.cost < 0 for run in runs)


def test_optimizer_uses_only_the_cost_without_a_formula():
    specification = Banquo.parse_stl("always level <= 7.0")
    [without_formula] = staliro.test(tank, specification, Falsum(), make_options(iterations=60))
    [with_formula] = staliro.test(tank, specification, Falsum(formula="always level <= 7"), make_options())
    assert (without_formula.result.used_traces, with_formula.result.used_traces) == (False, True)
    assert without_formula.result.cost < 0 and with_formula.result.cost < 0


def test_cost_function_is_minimised_and_its_exception_is_raised():
    @staliro.costfunc
    def cost(inputs):
        if inputs.static["x"] > 1.5:
            raise OverflowError("too far")
        return 1 - inputs.static["x"]

    [run] = staliro.test(cost, Falsum(), staliro.TestOptions(static_inputs={"x": (0, 1.1)}, seed=1))
    assert run.result.sample[0] > 1
    with pytest.raises(OverflowError, match="too far"):
        staliro.test(cost, Falsum(), staliro.TestOptions(static_inputs={"x": (2, 3)}, seed=1))
