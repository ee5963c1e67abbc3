"""Times the online monitor through Python, and through the command whose path is the argument.

Each figure is the minimum CPU time of five rounds.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np

import falsum

FORMULA = "always[0,100] ((x > 0.5) -> eventually[0,100] (y < 0.2))"
SAMPLE_COUNT = 1_000_000
ROUND_COUNT = 5


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_timing(
    name: str, run_benchmark: Callable[[], object], clock: Callable[[], float] = time.process_time
) -> None:
    def measure_seconds() -> float:
        start = clock()
        run_benchmark()
        return clock() - start

    print(
        f"| {name} | {min(measure_seconds() for _ in range(ROUND_COUNT)) * 1e9 / SAMPLE_COUNT:.0f} |",
        flush=True,
    )


def main() -> None:
    rng = np.random.default_rng(0)
    timestamps = np.arange(SAMPLE_COUNT, dtype=np.float64)
    x, y = (np.sin(rate * timestamps) + rng.uniform(-0.2, 0.2, SAMPLE_COUNT) for rate in (0.01, 0.007))
    rows = list(zip(timestamps.tolist(), x.tolist(), y.tolist()))

    def push_samples() -> None:
        monitor = falsum.OnlineMonitor(FORMULA, ["x", "y"])
        for timestamp, x_value, y_value in rows:
            monitor.push(timestamp, {"x": x_value, "y": y_value})

    print("| Through | ns a sample |\n|---|--:|")
    print_timing("`OnlineMonitor.push`", push_samples)
    print_timing(
        "`OnlineMonitor.extend`",
        lambda: falsum.OnlineMonitor(FORMULA, ["x", "y"]).extend(timestamps, {"x": x, "y": y}),
    )
    with tempfile.TemporaryFile("w+") as csv:
        csv.write(
            "time,x,y\n"
            + "".join(f"{timestamp},{x_value},{y_value}\n" for timestamp, x_value, y_value in rows)
        )

        def run_command() -> None:
            csv.seek(0)
            command = [sys.argv[1], "monitor", "-", "--formula", FORMULA]
            assert (
                subprocess.run(command, stdin=csv, capture_output=True, check=False).stdout.count(b"\n")
                > SAMPLE_COUNT
            )

        print_timing("`falsum monitor -`, from CSV to CSV", run_command, get_child_cpu_seconds)


if __name__ == "__main__":
    main()
