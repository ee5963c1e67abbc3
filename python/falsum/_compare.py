"""Experiments."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _core
from ._adapters import get_method_name, select_custom_methods
from ._dispatcher import Dispatcher
from ._errors import InputError
from ._methods import Method
from ._options import to_list, validate_non_negative
from ._problem import Problem
from ._results import StoredResult
from ._types import FilePath, JsonObject


@dataclass(frozen=True, repr=False)
class Comparison(StoredResult):
    """An experiment's statistics, as in `falsum compare --json`. A notebook shows its report."""

    variants: dict[str, dict[str, Any]]
    """The summary of each strategy, by its label."""
    rows: list[dict[str, Any]]


def compare(
    experiment: FilePath | None = None,
    *,
    problems: Sequence[Problem | FilePath | Mapping[str, Any]] = (),
    strategies: Sequence[str | Method | Mapping[str, Any]] = (),
    seeds: int | Sequence[int] | None = None,
    budget: int | None = None,
    out: FilePath | None = None,
    jobs: int | None = None,
    fresh: bool | Sequence[str] = False,
    trust_builds: bool = False,
    trust_files: bool = False,
    progress: bool = True,
) -> Comparison:
    """Runs every strategy on every problem and seed. Trials already in the directory `out` are reused.

    The entries are those of an experiment file, where a `Problem` may replace a problem's path and a
    class a strategy's name. With an `experiment` file, `strategies` are classes to add to its own.
    """
    validate_non_negative(jobs=jobs)
    strategy_entries = to_list(strategies)
    problem_entries = [
        entry if isinstance(entry, Mapping) else {"problem": entry} for entry in to_list(problems)
    ]
    custom_methods = select_custom_methods(
        entry.get("name") if isinstance(entry, Mapping) else entry for entry in strategy_entries
    )
    problem_names = _assign_problem_names(problem_entries)
    if jobs is None and (custom_methods or any(problem._simulate is not None for problem in problem_names)):
        jobs = 1

    tables: JsonObject | None = None
    if experiment is None:
        path = Path("comparison").absolute()
        out = out or _choose_output_directory()
        tables = {
            "seeds": seeds,
            "budget": budget,
            "problems": [_convert_problem_entry(entry, problem_names) for entry in problem_entries],
            "strategies": [_convert_strategy_entry(entry) for entry in strategy_entries],
        }
    elif problem_entries or seeds is not None or budget is not None or custom_methods != strategy_entries:
        raise InputError(
            "with an experiment file, `problems`, `seeds` and `budget` must be omitted, "
            "and `strategies` may only list classes"
        )
    else:
        path = Path(experiment).absolute()

    arguments = {
        "out": out and Path(out).absolute(),
        "jobs": jobs,
        "fresh": _convert_fresh(fresh),
        "trust_builds": trust_builds,
        "trust_files": trust_files,
    }
    dispatcher = Dispatcher(jobs)
    control = dispatcher.create_control(progress, custom_methods)
    bound_problems = {
        _format_placeholder(name): dispatcher.bind_problem(problem) for problem, name in problem_names.items()
    }
    data = dispatcher.run_operation(control, _core.compare, path, tables, bound_problems, arguments)
    return Comparison(
        folder=data["directory"],
        _summary=data["summary"],
        variants={variant["label"]: variant for variant in data["variants"]},
        rows=data["rows"],
    )


def _assign_problem_names(entries: Sequence[Mapping[str, Any]]) -> dict[Problem, str]:
    """A name for each `Problem` among the `entries`. Equal names get the suffixes `-1`, `-2` and so on."""
    problems = dict.fromkeys(
        entry["problem"] for entry in entries if isinstance(entry.get("problem"), Problem)
    )
    names = {}
    for problem in problems:
        same_name = [other for other in problems if other.name == problem.name]
        suffix = f"-{same_name.index(problem) + 1}" if len(same_name) > 1 else ""
        names[problem] = problem.name + suffix
    return names


def _format_placeholder(problem_name: str) -> str:
    """The text that replaces the path of a problem that has no file."""
    return f"<{problem_name}>"


def _convert_problem_entry(entry: Mapping[str, Any], names: Mapping[Problem, str]) -> Mapping[str, Any]:
    problem = entry.get("problem")
    if not isinstance(problem, Problem):
        return entry
    return {"name": names[problem], **entry, "problem": _format_placeholder(names[problem])}


def _convert_strategy_entry(entry: str | Method | Mapping[str, Any]) -> str | Mapping[str, Any]:
    if not isinstance(entry, Mapping):
        return get_method_name(entry)
    return {**entry, "name": get_method_name(entry["name"])} if "name" in entry else entry


def _convert_fresh(fresh: bool | Sequence[str]) -> list[str] | None:
    """The names whose trials run again: an empty list for all, and `None` for none."""
    if fresh is True:
        return []
    return to_list(fresh) if fresh else None


def _choose_output_directory() -> Path:
    return Path("falsum-runs", f"comparison-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6}")
