"""Converts users' arrays and data frames to the vectors that the extension takes."""

from collections.abc import Collection
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ._errors import InputError
from ._types import Array, Signals, SimulatorReply

_FLOAT64 = np.dtype(np.float64)
_CONTIGUOUS_STRIDES = (_FLOAT64.itemsize,)


def to_vector(name: str, values: Any) -> Array:
    """`values` as a contiguous float64 vector. Dates and durations become seconds, and masked values NaN."""
    if type(values) is np.ndarray and values.dtype is _FLOAT64 and values.strides == _CONTIGUOUS_STRIDES:
        return values
    try:
        if getattr(getattr(values, "dtype", None), "kind", "") == "M":
            dates = np.asarray(values, dtype="datetime64[ns]")
            values = dates - dates[:1]
        array = np.asanyarray(values)
        if array.dtype.kind == "m":
            array = array / np.timedelta64(1, "s")
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        array = np.ma.filled(array.astype(np.float64, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must hold real numbers: {error}") from None
    if array.ndim == 0 or sum(length != 1 for length in array.shape) > 1:
        raise InputError(f"`{name}` must have one value for each sample, but its shape is {array.shape}")
    return np.ascontiguousarray(array).reshape(-1)


def get_signal_names(signals: Signals) -> tuple[Any, ...]:
    """The keys of `signals`, which need not all be strings."""
    if not hasattr(signals, "keys"):
        raise InputError(f"expected a dict of arrays or a data frame, found {type(signals).__name__}")
    return tuple(signals.keys())


def find_timestamps(signals: Signals) -> Array | None:
    """The column `time`, or else a frame's index if that is named `time` or has floats, durations or dates."""
    if "time" in get_signal_names(signals):
        return to_vector("time", signals["time"])
    index = getattr(signals, "index", None)
    if index is not None and (index.name == "time" or index.dtype.kind in "fmM"):
        return to_vector("time", index)
    return None


def resolve_trace_arguments(time: ArrayLike | Signals, signals: Signals | None) -> tuple[Array, Signals]:
    """The timestamps and the signals. If `signals` is `None`, `time` holds both."""
    if signals is not None:
        return to_vector("time", time), signals
    signals = cast(Signals, time)
    timestamps = find_timestamps(signals)
    if timestamps is None:
        raise InputError("the signals have no `time`; pass the timestamps before them")
    return timestamps, signals


def to_reply(outputs: Signals, required_names: Collection[str]) -> SimulatorReply:
    """A simulator's `outputs` as vectors. An entry that is not one is dropped, unless it is required."""
    vectors = []
    for name in get_signal_names(outputs):
        if not isinstance(name, str) or name == "time":
            continue
        try:
            vectors.append((name, to_vector(name, outputs[name])))
        except InputError:
            if name in required_names:
                raise
    return SimulatorReply(find_timestamps(outputs), vectors)
