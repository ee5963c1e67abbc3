"""Times `robustness_signal` against SENTIL and RTAMT. It needs `pip install sentil rtamt`.

Each figure is the minimum CPU time of several rounds, in which the tools alternate.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import rtamt
import sentil
from numpy.typing import NDArray

import falsum

FORMULAS = {
    "flat": "always[0,1] (x < 0.9)",
    "nested": "always[0,2] ((x > 0.5) -> eventually[0,1] (y < 0.2))",
    "until": "(x < 0.9) until[0,1] (y > 0.5)",
}
STEP = 0.01
TAIL_SAMPLES = 301  # The tools differ where a window passes the trace's end.
MAX_RTAMT_SAMPLES = {"flat": 100_000, "nested": 100_000, "until": 1_000}  # more takes too long

Array = NDArray[np.float64]


def measure_min_seconds(calls: list[Callable[[], Any]], sample_count: int) -> list[float]:
    repeats = max(1, 20_000 // sample_count)  # Reading the clock takes a microsecond.

    def measure_seconds(call: Callable[[], Any]) -> float:
        start = time.process_time()
        for _ in range(repeats):
            call()
        return (time.process_time() - start) / repeats

    rounds = range(max(5, 1_000_000 // (sample_count * repeats)))
    return [min(times) for times in zip(*([measure_seconds(call) for call in calls] for _ in rounds))]


def evaluate_with_rtamt(formula: str, timestamps: Array, signals: dict[str, Array]) -> tuple[Array, float]:
    """RTAMT's robustness signal, and the CPU time of evaluation alone."""
    specification = rtamt.StlDiscreteTimeSpecification()
    for name in signals:
        specification.declare_var(name, "float")
    specification.spec = formula
    specification.set_sampling_period(int(STEP * 1000), "ms", 0.1)
    specification.parse()
    data = {"time": timestamps.tolist(), **{name: values.tolist() for name, values in signals.items()}}
    start = time.process_time()
    values = specification.evaluate(data)
    seconds = time.process_time() - start
    return np.array(values)[:, 1], seconds


def check_agreement(formula_name: str, timestamps: Array, signals: dict[str, Any]) -> str:
    """Checks that the tools agree, and returns RTAMT's milliseconds."""
    formula = FORMULAS[formula_name]
    values = falsum.robustness_signal(formula, timestamps, signals)[:-TAIL_SAMPLES]
    # Rounding in the timestamps would move SENTIL's windows, so it is checked on integers.
    integer_formula = sentil.Formula.parse(formula.replace("1]", "100]").replace("2]", "200]"))
    trace = sentil.Trace(np.arange(len(timestamps)), signals)
    assert np.array_equal(values, integer_formula.robustness_signal(trace)[:-TAIL_SAMPLES])
    if len(timestamps) > MAX_RTAMT_SAMPLES[formula_name]:
        return "not run"
    expected, seconds = evaluate_with_rtamt(formula, timestamps, signals)
    assert np.array_equal(values, expected[:-TAIL_SAMPLES])
    return f"{seconds * 1e3:.3g}"


def measure_row(formula_name: str, formula: str, sample_count: int, noise: float, jitter: float = 0) -> str:
    rng = np.random.default_rng(0)
    timestamps = (np.arange(sample_count, dtype=np.float64) + jitter * rng.random(sample_count)) * STEP
    waves = {"x": np.sin(timestamps), "y": np.cos(0.7 * timestamps)}
    signals: dict[str, Any] = {
        name: values + noise * rng.standard_normal(sample_count)
        for name, values in waves.items()
        if f"({name} " in formula
    }
    parsed = sentil.Formula.parse(formula)
    trace = sentil.Trace(timestamps, signals)
    calls: list[Callable[[], Any]] = [
        lambda: falsum.robustness_signal(formula, timestamps, signals),
        lambda: parsed.robustness_signal(trace),
        lambda: parsed.robustness_signal(sentil.Trace(timestamps, signals)),
    ]
    falsum_seconds, prepared, from_arrays = measure_min_seconds(calls, sample_count)
    sentil_cells = (
        f"{seconds * 1e3:.3g} ({seconds / falsum_seconds:.1f}x)" for seconds in (prepared, from_arrays)
    )
    rtamt_cell = check_agreement(formula_name, timestamps, signals) if formula_name in FORMULAS else "not run"
    return f"| {formula_name} | {sample_count:,} | {falsum_seconds * 1e3:.3g} | {' | '.join(sentil_cells)} | {rtamt_cell} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=float, default=0.1, help="on sines of amplitude 1")
    noise = parser.parse_args().noise
    print("| Formula | Samples | falsum, ms | SENTIL, trace prepared | SENTIL, from arrays | RTAMT |")
    print("|---|--:|--:|--:|--:|--:|")
    for formula_name, formula in FORMULAS.items():
        for sample_count in (1_000, 10_000, 100_000, 1_000_000):
            print(measure_row(formula_name, formula, sample_count, noise), flush=True)
    print(measure_row("nested, unbounded", FORMULAS["nested"].replace("[0,2]", ""), 100_000, noise))
    print(measure_row("nested, uneven timestamps", FORMULAS["nested"], 100_000, noise, jitter=0.9))


if __name__ == "__main__":
    main()
