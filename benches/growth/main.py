"""Times every command and strategy on a baseline input, and on one that is larger in each dimension in turn.

`scripts/bench.sh` builds what this needs, and runs it.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import inputs
from inputs import Size

DIMENSIONS = ("samples", "outputs", "decisions", "simulations", "formula", "requirements")
MONITOR_DIMENSIONS = ("samples", "outputs", "formula", "requirements")
# No job needs more than linear growth. This factor allows for noise and caches.
GROWTH_TOLERANCE = 1.5

# The command line of each job. job.py and ../speed/job.rs do the same jobs through Python and Rust.
COMMANDS = {
    "run": "run holds.toml --strategy {strategy} --budget {simulations} --out run",
    "violate": "run fails.toml --strategy {strategy} --budget {simulations} --keep-going --out run",
    "resume": "resume run --budget {resumed_budget}",
    "replay": "replay run",
    "shrink": "shrink run --budget {simulations}",
    "report": "report run",
    "ask": "ask run --budget {resumed_budget}",
    "tell": "tell run trace.csv",
    "check": "check holds.toml --simulate",
    "simulate": "simulate holds.toml --input input.csv",
    "monitor": "monitor trace.csv --problem fails.toml",
    "stream": "monitor - --problem fails.toml",
    "compare": "compare experiment.toml",
    "validate": "validate claims.csv",
    "estimate": "estimate fails.toml --half-width 0.001 --budget {simulations}",
    "reach": "reach overflow.toml --depth {depth}",
    "mine": "mine holds.toml --unknown limit=-2..2 --budget {simulations}",
    "conform": "conform holds.toml other.toml --tau 1 --budget {simulations}",
}
NOT_IN_PYTHON = {"report", "check", "simulate", "validate", "reach"}


@dataclass(frozen=True)
class Case:
    job: str
    setup_jobs: tuple[str, ...] = ()
    """Jobs that prepare the directory, and are not timed."""
    dimensions: tuple[str, ...] = DIMENSIONS
    baseline: Size = field(default_factory=Size)
    strategy: str = "auto"


CASES = [
    Case("resume", ("run",)),
    Case("replay", ("violate",), strategy="random"),
    Case("shrink", ("violate",), strategy="random"),
    Case("report", ("violate",), strategy="random"),
    Case("ask", ("run",), strategy="random"),
    Case("tell", ("run", "ask"), strategy="random"),
    Case("check", dimensions=(*MONITOR_DIMENSIONS, "decisions")),
    Case("simulate", dimensions=("samples", "outputs", "decisions"), baseline=Size(samples=10_000)),
    Case("monitor", dimensions=MONITOR_DIMENSIONS, baseline=Size(samples=10_000)),
    Case("stream", dimensions=MONITOR_DIMENSIONS, baseline=Size(samples=10_000)),
    Case("compare"),
    Case("validate", dimensions=("decisions", "simulations")),
    Case("estimate", baseline=Size(simulations=300)),
    Case("reach", dimensions=("outputs", "formula", "requirements", "depth")),
    Case("mine"),
    Case("conform", dimensions=("samples", "outputs", "decisions", "simulations")),
]


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    megabytes: float


def measure_command(command: list[str], directory: Path) -> Cost:
    trace = directory / "trace.csv"
    with open(trace if trace.exists() else os.devnull) as stdin, tempfile.TemporaryFile("w+") as stderr_file:
        child = subprocess.Popen(
            command, cwd=directory, stdin=stdin, stdout=subprocess.DEVNULL, stderr=stderr_file
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        stderr_file.seek(0)
        stderr = stderr_file.read()
    # The status 1 is for a violation, and for an exception in Python. An estimate on a budget is undecided.
    expected_statuses = (0, 1, 3) if "estimate" in command else (0, 1)
    if child.returncode not in expected_statuses or "Traceback" in stderr:
        sys.exit(f"{' '.join(command)} ended with the status {child.returncode}:\n{stderr}")
    reported_seconds = re.search(r"job's seconds: (\S+)", stderr)
    seconds = float(reported_seconds[1]) if reported_seconds else usage.ru_utime + usage.ru_stime
    return Cost(1e3 * seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def build_arguments(job: str, strategy: str, size: Size, is_cli: bool) -> list[str]:
    if is_cli:
        return (
            COMMANDS[job].format(strategy=strategy, resumed_budget=size.simulations + 1, **vars(size)).split()
        )
    return [job, strategy, str(size.depth if job == "reach" else size.simulations)]


def measure_case(case: Case, size: Size, program: list[str], is_cli: bool) -> Cost:
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        inputs.write_files(directory, size, case.job)
        for job in case.setup_jobs:
            measure_command(program + build_arguments(job, case.strategy, size, is_cli), directory)
        return measure_command(program + build_arguments(case.job, case.strategy, size, is_cli), directory)


def format_cell(cost: Cost, baseline: Cost, factor: int) -> str:
    time_ratio = cost.milliseconds / baseline.milliseconds
    memory_ratio = cost.megabytes / baseline.megabytes
    flag = " **!**" if max(time_ratio, memory_ratio) > GROWTH_TOLERANCE * factor else ""
    return f"{time_ratio:.1f}x, {cost.megabytes:.0f}{flag}"


def list_strategies(falsum: str) -> list[str]:
    help_text = subprocess.run([falsum, "run", "--help"], capture_output=True, text=True, check=True).stdout
    return help_text.partition("The search method: ")[2].partition("[default")[0].replace(",", " ").split()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    parser.add_argument(
        "filter", nargs="?", default="", help="a regular expression, as in 'cli run auto samples'"
    )
    parser.add_argument("--factor", type=int, default=10, help="how much larger the large inputs are")
    parser.add_argument("--falsum", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rust", required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    programs = {
        "cli": [arguments.falsum],
        "rust": [arguments.rust, "--job"],
        "python": [sys.executable, str(Path(__file__).resolve().with_name("job.py"))],
    }
    columns = (*DIMENSIONS, "depth")
    print("Each larger input has its CPU time over the baseline one's, and its peak memory in MB.\n")
    print("| Case | Baseline: ms, MB |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
    for case in [Case("run", strategy=name) for name in list_strategies(arguments.falsum)] + CASES:
        for interface, program in programs.items():
            name = f"{interface} {case.job}" + (f" {case.strategy}" if case.job == "run" else "")
            selected_dimensions = [
                dimension
                for dimension in case.dimensions
                if re.search(arguments.filter, f"{name} {dimension}")
            ]
            if not selected_dimensions or (interface == "python" and case.job in NOT_IN_PYTHON):
                continue
            baseline = measure_case(case, case.baseline, program, interface == "cli")
            cells = dict.fromkeys(columns, "")
            for dimension in selected_dimensions:
                size = replace(
                    case.baseline, **{dimension: arguments.factor * getattr(case.baseline, dimension)}
                )
                cells[dimension] = format_cell(
                    measure_case(case, size, program, interface == "cli"), baseline, arguments.factor
                )
            row = [name, f"{baseline.milliseconds:.0f}, {baseline.megabytes:.0f}", *cells.values()]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
