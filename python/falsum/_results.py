"""The results of runs and of the monitor, and their construction from the extension's JSON."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _core
from ._types import Array, JsonObject, SearchVerdict, TraceVerdict

_IFRAME_STYLE = "width: 100%; height: 40em; border: 0; resize: vertical"


@dataclass(frozen=True, repr=False)
class StoredResult:
    """A result with an output directory. It prints as a summary, and a notebook shows its report."""

    folder: Path
    _summary: str = field(compare=False)

    def __repr__(self) -> str:
        return self._summary.rstrip()

    def _repr_html_(self) -> str | None:
        report_path = self.folder / "report.html"
        if not report_path.is_file():
            return None
        page = html.escape(report_path.read_text(encoding="utf-8"))
        # The iframe keeps the report's styles out of the notebook.
        return f'<iframe sandbox="allow-scripts" style="{_IFRAME_STYLE}" srcdoc="{page}"></iframe>'


@dataclass(frozen=True)
class Failure:
    """A failed simulation. The message of an exception ends with its traceback."""

    simulation: int
    message: str
    input: Path


@dataclass(frozen=True)
class Expectation:
    """Statistics, on new seeds, of the input with the lowest mean robustness. The intervals have 95% confidence."""

    input: Path
    simulations: int
    mean_robustness: float | None
    mean_interval: tuple[float, float] | None
    violations: int
    undecided: int
    violation_probability: tuple[float, float]


@dataclass(frozen=True)
class RequirementResult:
    """The result of a run for one requirement."""

    name: str
    verdict: SearchVerdict
    remark: str | None
    """Why the verdict is undecided."""
    robustness: float | None
    """That of the first counterexample, or else the lowest seen; `None` if no trace could be evaluated."""
    simulations: int
    """The run's simulation count at the first violation, or else at the end."""
    files: list[Path]
    """The counterexamples, as CSV."""
    triggers_never_held: list[str]
    inconclusive_traces: int
    undecided_simulations: int
    """The number of simulations that failed, or that ended early with the requirement still open."""
    explanation: list[str]
    """A few sentences on the violation, or else on the trace with the lowest robustness."""
    expectation: Expectation | None = None
    """In a run with `repeats`."""
    volume: dict[str, Any] | None = None
    """The fraction of inputs that violate it, as in `result.json`, if the strategy estimates that."""

    @property
    def violated(self) -> bool:
        """`False` also if the `verdict` is undecided."""
        return self.verdict == "violated"

    @property
    def counterexamples(self) -> list[dict[str, Array]]:
        """For each: `time`, the inputs, the parameters and the outputs."""
        return [_core.read_trace(file) for file in self.files]

    @property
    def counterexample(self) -> dict[str, Array] | None:
        """The first of the `counterexamples`."""
        return _core.read_trace(self.files[0]) if self.files else None


@dataclass(frozen=True, repr=False)
class Result(StoredResult):
    """The result of a run. It prints as a summary, and a notebook shows its report."""

    verdict: SearchVerdict
    """Violated if any requirement is, or else undecided if any is."""
    requirements: dict[str, RequirementResult]
    simulations: int
    """Including failed simulations."""
    failures: list[Failure]
    stop_reason: str | None
    """As in `result.json`; `None` while a `Search` is unfinished."""
    stopped_early: int
    """How many simulations were stopped once their requirements were decided."""
    early_terminations: int
    """How many simulations the system ended before the horizon."""
    own_seconds: float
    """falsum's CPU time."""
    simulator_seconds: float
    """The simulations' wall time."""
    files: list[Path]
    """Further files that the strategy has written, such as a learnt automaton."""

    @property
    def violated(self) -> bool:
        """Whether any requirement is violated. `False` also if the `verdict` is undecided."""
        return self.verdict == "violated"

    @property
    def robustness(self) -> float | None:
        """The lowest robustness of any requirement."""
        values = (requirement.robustness for requirement in self.requirements.values())
        return min((value for value in values if value is not None), default=None)

    @property
    def counterexample(self) -> dict[str, Array] | None:
        """The counterexample of the first violated requirement."""
        for requirement in self.requirements.values():
            if requirement.violated:
                return requirement.counterexample
        return None

    @property
    def failed_simulations(self) -> int:
        return len(self.failures)


@dataclass(frozen=True)
class Verdict:
    """A requirement evaluated on one trace."""

    name: str
    verdict: TraceVerdict
    robustness: float | None
    remark: str | None
    """Why the verdict is inconclusive, or how a replay differs from the stored trace."""
    triggers_never_held: list[str]
    explanation: list[str]

    @property
    def violated(self) -> bool:
        return self.verdict == "violated"


def parse_result(data: JsonObject) -> Result:
    directory = Path(data["directory"]).absolute()
    return Result(
        folder=directory,
        _summary=data["summary"],
        verdict=data["verdict"],
        requirements={entry["name"]: _parse_requirement(entry, directory) for entry in data["requirements"]},
        simulations=data["simulations"],
        failures=[parse_failure(entry, directory) for entry in data["failures"]],
        stop_reason=data["stop_reason"],
        stopped_early=data["stopped_early"],
        early_terminations=data["early_terminations"],
        own_seconds=data["own_seconds"],
        simulator_seconds=data["simulator_seconds"],
        files=[directory / file for file in data.get("files", [])],
    )


def parse_failure(data: JsonObject, directory: Path) -> Failure:
    return Failure(simulation=data["simulation"], message=data["message"], input=directory / data["input"])


def parse_verdict(data: JsonObject) -> Verdict:
    return Verdict(
        name=data["name"],
        verdict=data["verdict"],
        robustness=_parse_number(data["robustness"]),
        remark=data.get("remark"),
        triggers_never_held=data["triggers_never_held"],
        explanation=data["explanation"],
    )


def _parse_requirement(data: JsonObject, directory: Path) -> RequirementResult:
    return RequirementResult(
        name=data["name"],
        verdict=data["verdict"],
        remark=data.get("remark"),
        robustness=_parse_number(data["robustness"]),
        simulations=data["simulations"],
        files=[directory / file for file in data["counterexamples"]],
        triggers_never_held=data["triggers_never_held"],
        inconclusive_traces=data["inconclusive_traces"],
        undecided_simulations=data["undecided_simulations"],
        explanation=data["explanation"],
        expectation=_parse_expectation(data["expectation"], directory) if "expectation" in data else None,
        volume=data.get("volume"),
    )


def _parse_expectation(data: JsonObject, directory: Path) -> Expectation:
    return Expectation(
        input=directory / data["input"],
        simulations=data["simulations"],
        mean_robustness=_parse_number(data["mean_robustness"]),
        mean_interval=data["mean_interval"] and tuple(data["mean_interval"]),
        violations=data["violations"],
        undecided=data["undecided"],
        violation_probability=tuple(data["violation_probability"]),
    )


def _parse_number(value: float | str | None) -> float | None:
    """The JSON has infinite values as strings."""
    return None if value is None else float(value)
