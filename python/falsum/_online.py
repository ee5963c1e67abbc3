"""Evaluates a formula on a stream of samples."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError
from ._monitor import Constants
from ._results import Verdict, parse_verdict
from ._signals import get_signal_names, resolve_trace_arguments, to_vector
from ._types import Array, Dialect, SampleEvaluation, Signals


class Judgements(NamedTuple):
    """The evaluations of several samples. A sample that is neither violated nor satisfied is inconclusive."""

    time: Array
    robustness: Array
    violated: NDArray[np.bool_]
    satisfied: NDArray[np.bool_]


class OnlineMonitor:
    """Evaluates samples of the named `signals` as they arrive, in memory bounded by the formula's windows.

    Each sample is returned once, in order, as soon as no later sample can change its result.
    """

    def __init__(
        self,
        formula: str,
        signals: Iterable[str],
        *,
        constants: Constants | None = None,
        dialect: Dialect | None = None,
    ) -> None:
        signal_names = [signals] if isinstance(signals, str) else list(signals)
        parsed = _core.ParsedFormula(formula, signal_names, dict(constants or {}), dialect)
        self._formula_text = formula
        self._referenced_names = parsed.signal_names
        self._monitor = _core.StreamMonitor(parsed)

    def push(self, time: float, sample: Mapping[str, float]) -> list[SampleEvaluation]:
        """Adds one sample, and returns the time, robustness and verdict of each sample that it completes."""
        return self._monitor.push(time, sample)

    def extend(self, time: ArrayLike | Signals, signals: Signals | None = None) -> Judgements:
        """Adds many samples, given as to `falsum.robustness`, and returns those that they complete."""
        timestamps, signals = resolve_trace_arguments(time, signals)
        available_names = get_signal_names(signals)
        for name in self._referenced_names:
            if name not in available_names:
                raise InputError(f"the signals have no `{name}`")
        columns = [to_vector(name, signals[name]) for name in self._referenced_names]
        return Judgements(**self._monitor.extend(timestamps, columns))

    def waiting(self) -> Judgements:
        """The samples not returned yet, evaluated as if the stream ended now. The stream may continue."""
        return Judgements(**self._monitor.evaluate_pending())

    def verdict(self) -> Verdict:
        """What `falsum.monitor` returns for all samples so far, without the explanation."""
        return parse_verdict(self._monitor.compute_verdict(self._formula_text))
