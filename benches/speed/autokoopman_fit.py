"""Times AutoKoopman for `cargo bench -- koopman`.

Reads the step, outputs and inputs of some traces as JSON. Fits the first one, the first two and so on,
with 20 Fourier features and a grid over length scale and rank. Prints the median CPU seconds of a fit.
"""

import contextlib
import importlib
import json
import statistics
import sys
import time

import numpy as np


def main() -> None:
    auto_koopman = importlib.import_module("autokoopman").auto_koopman
    data = json.load(sys.stdin)
    outputs = [np.array(trace).T for trace in data["outputs"]]
    inputs = [np.array(trace).T for trace in data["inputs"]]

    def measure_fit_seconds(trace_count: int) -> float:
        start = time.process_time()
        with contextlib.redirect_stdout(sys.stderr):
            auto_koopman(
                outputs[:trace_count],
                inputs[:trace_count],
                sampling_period=data["step"],
                obs_type="rff",
                n_obs=20,
                opt="grid",
                grid_param_slices=5,
                rank=(1, 20, 4),
                verbose=False,
            )
        return time.process_time() - start

    measure_fit_seconds(1)  # The first call also loads code.
    print(statistics.median(measure_fit_seconds(trace_count) for trace_count in range(1, len(outputs) + 1)))


if __name__ == "__main__":
    main()
