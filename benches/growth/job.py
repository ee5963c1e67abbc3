"""Runs one job through the Python package, on the files in the working directory.

The system is a cheap NumPy function in place of the model file, so each trace crosses into Rust.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tomllib
from numpy.typing import NDArray

import falsum

Signals = dict[str, NDArray[np.float64]]
FALSIFIABLE_PROBLEM = tomllib.loads(Path("fails.toml").read_text())
FORMULAS = FALSIFIABLE_PROBLEM["requirements"].values()
OUTPUTS = FALSIFIABLE_PROBLEM["system"]["outputs"]


def simulate_tanks(time: NDArray[np.float64], inputs: Signals, parameters: dict[str, float]) -> Signals:
    level = np.cumsum(inputs["u"]) * time[1]
    return {name: np.clip(level / (1 + i / len(OUTPUTS)), -1, 1) for i, name in enumerate(OUTPUTS)}


def simulate_attenuated_tanks(
    time: NDArray[np.float64], inputs: Signals, parameters: dict[str, float]
) -> Signals:
    return simulate_tanks(time, {"u": 0.9 * inputs["u"]}, parameters)


def load_problem(name: str) -> falsum.Problem:
    return falsum.Problem.load(f"{name}.toml", simulate_tanks)


def main(job: str, strategy: str, count: int) -> None:
    trace: Signals = {}
    if Path("trace.csv").exists():
        trace = dict(zip(["time", *OUTPUTS], np.loadtxt("trace.csv", delimiter=",", skiprows=1).T.copy()))
    timestamps = trace.pop("time", np.zeros(0))
    constants = FALSIFIABLE_PROBLEM["constants"]

    def ask_and_tell(should_tell: bool) -> None:
        with falsum.Search.open("run", budget=count + 1) as search:
            request = search.ask()
            assert request
            if should_tell:
                search.tell(request, trace)

    def monitor_stream(formula: str) -> object:
        return falsum.OnlineMonitor(formula, OUTPUTS, constants=constants).extend(timestamps, trace)

    options: dict[str, Any] = {"strategy": strategy, "budget": count, "out": "run"}
    jobs: dict[str, Callable[[], object]] = {
        "run": lambda: falsum.run(load_problem("holds"), **options),
        "violate": lambda: falsum.run(load_problem("fails"), keep_going=True, **options),
        "resume": lambda: falsum.resume("run", simulate_tanks, budget=count + 1),
        "replay": lambda: falsum.replay("run", simulate_tanks),
        "shrink": lambda: falsum.shrink("run", simulate_tanks, budget=count),
        "ask": lambda: ask_and_tell(should_tell=False),
        "tell": lambda: ask_and_tell(should_tell=True),
        "monitor": lambda: [
            falsum.monitor(formula, timestamps, trace, constants=constants) for formula in FORMULAS
        ],
        "stream": lambda: [monitor_stream(formula) for formula in FORMULAS],
        "compare": lambda: falsum.compare(
            problems=[load_problem("holds")], strategies=["random", "cmaes"], seeds=3, budget=count
        ),
        "estimate": lambda: falsum.estimate(load_problem("fails"), half_width=0.001, budget=count),
        "mine": lambda: falsum.mine(load_problem("holds"), {"limit": (-2, 2)}, **options),
        "conform": lambda: falsum.conform(load_problem("holds"), simulate_attenuated_tanks, tau=1, **options),
    }
    # The package imports its modules on first use, which is not part of the job.
    for name in falsum.__all__:
        getattr(falsum, name)
    start = time.process_time()
    jobs[job]()
    print("job's seconds:", time.process_time() - start, file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
