"""Types that the package and its extension share."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
FilePath: TypeAlias = str | os.PathLike[str]
JsonObject: TypeAlias = dict[str, Any]
Range: TypeAlias = Sequence[float]
Dialect: TypeAlias = Literal["breach", "rtamt"]
TraceVerdict: TypeAlias = Literal["violated", "satisfied", "inconclusive"]
SearchVerdict: TypeAlias = Literal["violated", "not-violated", "undecided"]

SampleEvaluation: TypeAlias = tuple[float, float, TraceVerdict]
"""A sample's time, robustness and verdict."""


class Signals(Protocol):
    """Arrays by name, such as a dict or a pandas frame."""

    def keys(self) -> Iterable[Any]: ...
    def __getitem__(self, name: str, /) -> Any: ...


Simulate: TypeAlias = Callable[..., Signals | Generator[Signals, None, Any]]
"""`simulate(time, inputs, parameters)`, which may also take `seed`, and may yield its trace in chunks."""


class SimulatorReply(NamedTuple):
    """The outputs of a simulation, or one chunk of them."""

    time: Array | None
    """The simulator's own timestamps, if it has any."""
    outputs: list[tuple[str, Array]]


class FunctionCallbacks(NamedTuple):
    """A user's simulator, as the extension calls it."""

    name: str
    """The function's name and a hash of its code."""
    simulate: Callable[..., Any]
    read_variables: Callable[[], dict[str, str]]


class MethodFactory(NamedTuple):
    """A user's strategy or surrogate class, as the extension instantiates it."""

    name: str
    version: str
    """A hash of the class's code."""
    create_adapter: Callable[[JsonObject, JsonObject], tuple[object, JsonObject | None]]
    """Takes the task and the options. Returns an adapter and, for a surrogate, the refinement loop's options."""
