"""The offline monitor."""

import numpy as np
import pandas as pd
import pytest

import falsum

TIME = [0, 1, 2]


def test_window_matches_numpy_across_blocks():
    x = np.random.default_rng(0).standard_normal(30_000)
    actual = falsum.robustness_signal("always[0,1] (x < 2)", np.arange(len(x)) / 100, {"x": x})
    windows = np.lib.stride_tricks.sliding_window_view(np.concatenate([2 - x, [np.inf] * 100]), 101)
    assert np.array_equal(actual, windows.min(axis=1))


@pytest.mark.parametrize(
    "formula",
    [
        "x > 0 or y > 0 -> x > 1 -> y < 1",
        "x > 0 -> y > 0 and x < 1 or y < -1",
        "x > -1 until[0,3] y > 0 until[1,2] x > 0",
        "always[0,2] x > -1 and not y > 0 since[0,3] x > 0",
        "high = x > 1\nout = historically[0,4] (high -> once[1,2] y)",
    ],
)
def test_rtamt_dialect_matches_rtamt(formula):
    signals = dict(zip("xy", np.random.default_rng(1).standard_normal((2, 60))))
    specification = pytest.importorskip("rtamt").StlDiscreteTimeSpecification()
    for name in ["x", "y", "high", "out"]:
        specification.declare_var(name, "float")
    specification.spec = formula
    specification.parse()
    expected = specification.evaluate(
        {"time": list(range(60)), **{name: list(values) for name, values in signals.items()}}
    )
    actual = falsum.robustness_signal(formula, range(60), signals, dialect="rtamt")
    assert list(actual[:50]) == [value for _, value in expected[:50]]


@pytest.mark.parametrize(
    "arguments",
    [
        (TIME, {"x": [1, 9, 1], "unused": ["a", "b"], 3: None}),
        (np.arange(6.0)[::2] / 2, {"x": np.array([[1], [9], [1]], dtype=">f4")}),
        (pd.Series(TIME), pd.DataFrame({"x": pd.array([1, 9, 1], dtype="Int64")})),
        (pd.DataFrame({"time": TIME, "x": [1, 9, 1]}),),
        (pd.DataFrame({"x": [1, 9, 1]}, index=[0.0, 1, 2]),),
        (pd.DataFrame({"x": [1, 9, 1]}, index=pd.date_range("2020", periods=3, freq="s", tz="CET")),),
        (np.array([0, 1000, 2000], dtype="timedelta64[ms]"), {"x": (1, 9, 1)}),
    ],
)
def test_all_trace_representations_give_the_same_robustness(arguments):
    assert falsum.robustness("always[0,1] (x < 5)", *arguments) == -4
    assert list(falsum.robustness_signal("once[0,0.5] (x > 5)", *arguments)) == [-4, 4, 4]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("always (vv > 0)", TIME, {"v": TIME}), "unknown name `vv`; did you mean `v`"),
        (("x > 0", TIME, {"x": [1, np.nan, 1]}), "`x` is NaN at t = 1"),
        (("x > 0", TIME, {"x": np.ma.array([1, 2, 3], mask=[0, 1, 0])}), "`x` is NaN at t = 1"),
        (("x > 0", TIME, {"x": [1, 2]}), "2 values for 3"),
        (("x > 0", [0, 2, 1], {"x": TIME}), "time goes back from 2 to 1"),
        (("x > 0", [0, np.nan, 1], {"x": TIME}), "timestamp number 2"),
        (("x > 0", [], {"x": []}), "no samples"),
        (("x > 0", TIME, {"x": ["1", "2", "3"]}), "must hold real numbers"),
        (("x > 0", TIME, np.ones(3)), "expected a dict of arrays"),
        (("x > 0", pd.DataFrame({"x": TIME})), "no `time`"),
        (("always sqrt(x) < 9", TIME, {"x": [1, -1, 1]}), "undefined (NaN) at t = 1"),
    ],
)
def test_invalid_trace_is_rejected(arguments, expected_message):
    for function in (falsum.robustness, falsum.robustness_signal, falsum.monitor):
        with pytest.raises(falsum.InputError) as error_info:
            function(*arguments)
        assert expected_message in str(error_info.value)


def test_verdict_distinguishes_zero_robustness_and_short_traces():
    signals = {"time": TIME, "x": [5, 5, 5]}
    assert falsum.monitor("always (x < limit)", signals, constants={"limit": 5}).violated
    assert falsum.monitor("always (x <= 5)", signals).verdict == "satisfied"
    assert falsum.monitor("eventually[0,10] (x > 5)", signals).remark == "10 s needed, 2 s given"
