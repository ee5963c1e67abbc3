"""Writes the seeded problems, traces and result files of one size."""

import math
from dataclasses import dataclass
from pathlib import Path
from random import Random

HORIZON = 10


@dataclass(frozen=True)
class Size:
    """The size of a workload in each dimension."""

    samples: int = 500
    outputs: int = 3
    decisions: int = 10
    simulations: int = 30
    formula: int = 3
    """Clauses in each requirement."""
    requirements: int = 2
    depth: int = 10
    """Jumps, for `reach`."""


def format_lag_model(size: Size, rng: Random) -> str:
    """First-order lags of one saturated input. They stay between -1 and 1."""
    lines = [f"variables.y{i} = 0" for i in range(size.outputs)]
    for i in range(size.outputs):
        smoothing = rng.uniform(1, 3) * HORIZON / size.samples
        gain = rng.uniform(1, 2)
        lines.append(f"update.y{i} = 'y{i} + {smoothing} * (max(-1, min(1, {gain} * u)) - y{i})'")
    return "\n".join(lines)


def format_problem(size: Size, rng: Random, model: str, limit: float) -> str:
    def format_clause() -> str:
        cause = rng.randrange(size.outputs)
        effect = rng.randrange(size.outputs)
        response = f"eventually[0,{rng.uniform(0.2, 1):.2f}] (y{effect} < limit + {rng.uniform(0, 0.2):.3f})"
        return f"(always[0,8] ((y{cause} > {rng.uniform(-0.5, 0):.3f}) -> {response}))"

    outputs = [f"y{i}" for i in range(size.outputs)]
    lines = [
        f"system = {{ {model} horizon = {HORIZON}, step = {HORIZON / size.samples}, outputs = {outputs} }}",
        f"inputs.u = {{ range = [-1, 1], segments = {size.decisions} }}",
        f"constants.limit = {limit}",
    ]
    for i in range(size.requirements):
        lines.append(f"requirements.r{i} = '{' and '.join(format_clause() for _ in range(size.formula))}'")
        lines.append(f"fitness.r{i} = '-mean(y0)'")
    return "\n".join(lines)


def format_tank_model(size: Size, rng: Random) -> str:
    """Tanks that fill and drain at uncertain rates, alternating about every second."""
    lines = ["variables.clock = 0", "flow.clock = 1"]
    lines += [f"variables.y{i} = [0, {rng.uniform(0.1, 1)}]" for i in range(size.outputs)]
    edges = []
    for source, target, sign in [("fill", "drain", 1), ("drain", "fill", -1)]:
        lines.append(f"locations.{source}.invariant = 'clock <= 1'")
        for i in range(size.outputs):
            lines.append(f"locations.{source}.flow.y{i} = [{sign - rng.uniform(0.01, 0.1)}, {sign}]")
        edges.append(f"{{ from = '{source}', to = '{target}', guard = 'clock >= 0.9', reset.clock = 0 }}")
    return "\n".join([*lines, f"edges = [{', '.join(edges)}]"])


def format_overflow_problem(size: Size, rng: Random) -> str:
    lines = [f"system = {{ model = 'tanks.toml', horizon = {2 * size.depth}, step = 1 }}"]
    for i in range(size.requirements):
        limits = (2 + size.depth * rng.uniform(0.1, 0.2) for _ in range(size.formula))
        bounds = " and ".join(f"y{rng.randrange(size.outputs)} < {limit}" for limit in limits)
        lines.append(f"requirements.r{i} = 'always ({bounds})'")
    return "\n".join(lines)


def format_claims(size: Size, rng: Random) -> str:
    """A result file of the competition, with a line for each simulation."""

    def format_input_rows() -> str:
        times = (33 * k / size.decisions for k in range(size.decisions + 1))
        return "; ".join(f"{time} {rng.uniform(0, 100)} {rng.uniform(0, 325)}" for time in times)

    lines = (f"AT,AT1,yes,[{format_input_rows()}]" for _ in range(size.simulations))
    return "\n".join(["system,property,falsified,input", *lines])


def write_files(directory: Path, size: Size, job: str) -> None:
    """Large files are only for the jobs that read them, as a child's peak memory is never below its parent's."""
    input_rng = Random(0)
    steps = (f"{HORIZON * k / size.decisions},{input_rng.uniform(-1, 1)}" for k in range(size.decisions))
    files = {
        "lags.toml": format_lag_model(size, Random(1)),
        "other-lags.toml": format_lag_model(size, Random(2)),
        "holds.toml": format_problem(size, Random(3), "model = 'lags.toml',", 2),
        "fails.toml": format_problem(size, Random(3), "model = 'lags.toml',", -0.1),
        "other.toml": format_problem(size, Random(3), "model = 'other-lags.toml',", 2),
        "tanks.toml": format_tank_model(size, Random(4)),
        "overflow.toml": format_overflow_problem(size, Random(5)),
        "input.csv": "\n".join(["time,u", *steps]),
        "experiment.toml": "problems = ['holds.toml']\nstrategies = ['random', 'cmaes']\n"
        f"seeds = 3\nbudget = {size.simulations}",
    }
    if job == "validate":
        files["claims.csv"] = format_claims(size, Random(6))
    for name, text in files.items():
        (directory / name).write_text(text + "\n")
    if job in ("tell", "monitor", "stream"):
        write_trace(directory, size)


def write_trace(directory: Path, size: Size) -> None:
    """Noisy sines, written a row at a time."""
    rng = Random(7)
    rates = [rng.uniform(1, 5) for _ in range(size.outputs)]
    with (directory / "trace.csv").open("w") as file:
        print("time", *(f"y{i}" for i in range(size.outputs)), sep=",", file=file)
        for k in range(size.samples + 1):
            time = HORIZON * k / size.samples
            print(
                time,
                *(f"{math.sin(rate * time) + 0.1 * rng.random():.6f}" for rate in rates),
                sep=",",
                file=file,
            )
