"""Evaluates formulas on traces in memory."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, TypeAlias

from numpy.typing import ArrayLike

from . import _core
from ._results import Verdict, parse_verdict
from ._signals import get_signal_names, resolve_trace_arguments, to_vector
from ._types import Array, Dialect, Signals

_MAX_CACHED_FORMULAS = 256

Side: TypeAlias = Literal["left", "right", "both"]
Constants: TypeAlias = Mapping[str, float]


def robustness(
    formula: str,
    time: ArrayLike | Signals,
    signals: Signals | None = None,
    *,
    constants: Constants | None = None,
    dialect: Dialect | None = None,
) -> float:
    """The formula's robustness at the first sample.

    `signals` is a dict of arrays or a data frame. One that holds its own `time` may be given alone.
    """
    parsed, timestamps, columns = _prepare_arguments(formula, time, signals, constants, dialect)
    return float(parsed.compute_robustness(timestamps, columns, first_only=True)[0])


def robustness_signal(
    formula: str,
    time: ArrayLike | Signals,
    signals: Signals | None = None,
    *,
    constants: Constants | None = None,
    dialect: Dialect | None = None,
) -> Array:
    """The formula's robustness at every sample. The arguments are those of `robustness`."""
    parsed, timestamps, columns = _prepare_arguments(formula, time, signals, constants, dialect)
    return parsed.compute_robustness(timestamps, columns, first_only=False)


def monitor(
    formula: str,
    time: ArrayLike | Signals,
    signals: Signals | None = None,
    *,
    constants: Constants | None = None,
    dialect: Dialect | None = None,
) -> Verdict:
    """The exact verdict, which also decides a robustness of 0 and is inconclusive if the trace is too short."""
    parsed, timestamps, columns = _prepare_arguments(formula, time, signals, constants, dialect)
    return parse_verdict(parsed.compute_verdict(formula, timestamps, columns))


def time_robustness(
    formula: str,
    time: ArrayLike | Signals,
    signals: Signals | None = None,
    *,
    side: Side = "both",
    constants: Constants | None = None,
    dialect: Dialect | None = None,
) -> float:
    """How many seconds events may shift before the verdict at the first sample changes; negative if violated."""
    parsed, timestamps, columns = _prepare_arguments(formula, time, signals, constants, dialect)
    return float(parsed.compute_time_robustness(timestamps, columns, side, first_only=True)[0])


def time_robustness_signal(
    formula: str,
    time: ArrayLike | Signals,
    signals: Signals | None = None,
    *,
    side: Side = "both",
    constants: Constants | None = None,
    dialect: Dialect | None = None,
) -> Array:
    """The time robustness at every sample. The arguments are those of `time_robustness`."""
    parsed, timestamps, columns = _prepare_arguments(formula, time, signals, constants, dialect)
    return parsed.compute_time_robustness(timestamps, columns, side, first_only=False)


def _prepare_arguments(
    formula: str,
    time: ArrayLike | Signals,
    signals: Signals | None,
    constants: Constants | None,
    dialect: Dialect | None,
) -> tuple[_core.ParsedFormula, Array, list[Array]]:
    """The parsed formula, the timestamps, and the values of each signal that the formula references."""
    timestamps, signals = resolve_trace_arguments(time, signals)
    constant_items = tuple(constants.items()) if constants else ()
    parsed, referenced_names = _parse_formula(formula, get_signal_names(signals), constant_items, dialect)
    return parsed, timestamps, [to_vector(name, signals[name]) for name in referenced_names]


@lru_cache(maxsize=_MAX_CACHED_FORMULAS)
def _parse_formula(
    text: str, keys: tuple[object, ...], constants: tuple[tuple[str, float], ...], dialect: Dialect | None
) -> tuple[_core.ParsedFormula, list[str]]:
    signal_names = [key for key in keys if isinstance(key, str)]
    parsed = _core.ParsedFormula(text, signal_names, dict(constants), dialect)
    return parsed, parsed.signal_names
