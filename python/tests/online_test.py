"""The online monitor and time robustness."""

import numpy as np
import pytest

import falsum


def test_stream_in_any_chunks_matches_the_offline_signal():
    rng = np.random.default_rng(0)
    time = np.cumsum(rng.integers(0, 3, 2000)) / 10
    x = rng.integers(-3, 4, 2000)
    formula = "(once (x > 2)) -> ((x < 3) until[0.2,1] (x[t+0.1] == 0))"
    monitor = falsum.OnlineMonitor(formula, ["x"])
    actual = []
    start = 0
    while start < len(time):
        end = start + rng.choice([0, 1, 1, 50])
        if end == start + 1:
            actual += [robustness for _, robustness, _ in monitor.push(time[start], {"x": x[start]})]
        else:
            actual += list(monitor.extend({"time": time[start:end], "x": x[start:end]}).robustness)
        start = end
    assert actual + list(monitor.waiting().robustness) == list(
        falsum.robustness_signal(formula, time, {"x": x})
    )
    assert monitor.verdict().verdict == falsum.monitor(formula, time, {"x": x}).verdict


def test_invalid_samples_leave_the_monitor_unchanged():
    monitor = falsum.OnlineMonitor("always (x < c)", "x", constants={"c": 5})
    assert monitor.push(1, {"x": 4}) == [(1, 1, "satisfied")]
    for call, expected_message in [
        (lambda: monitor.push(0, {"x": 9}), "goes back"),
        (lambda: monitor.push(2, {"y": 9}), "no `x`"),
        (lambda: monitor.push(2, {"x": "9"}), "not a number"),
        (lambda: monitor.extend([2, 3], {"x": [9, np.nan]}), "NaN at t = 3"),
        (lambda: monitor.extend([2, 3], {"x": [9]}), "1 values for 2"),
        (lambda: monitor.extend([2], {"y": [9]}), "no `x`"),
        (lambda: falsum.OnlineMonitor("always eventually (x > 0)", ["x"]), "give it a bound"),
    ]:
        with pytest.raises(falsum.InputError, match=expected_message):
            call()
    assert monitor.verdict().robustness == 1


def test_time_robustness_is_computed_for_each_side():
    time = np.arange(5)
    signals = {"x": [0, 1, 1, 1, 0]}
    sides = {"left": [-np.inf, 0, 1, 2, 0], "right": [-1, 3, 2, 1, -np.inf], "both": [-1, 0, 1, 1, 0]}
    for side, expected in sides.items():
        assert list(falsum.time_robustness_signal("x > 0", time, signals, side=side)) == expected
    with pytest.raises(falsum.InputError, match="did you mean `left`"):
        falsum.time_robustness("x > 0", time, signals, side="lift")
