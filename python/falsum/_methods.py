"""Base classes for search methods that are written in Python."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._types import Array

Batch: TypeAlias = dict[str, Array]
"""A matrix for each signal, with a row for each trace and a column for each timestamp."""


@dataclass(frozen=True)
class Task:
    """A problem, as a method sees it. A candidate has `dimension` decision variables, each in [0, 1]."""

    ranges: dict[str, tuple[float, float]]
    """The range of each input, then of each parameter."""
    blocks: dict[str, slice]
    """The indices of the decision variables of each input and parameter."""
    outputs: list[str]
    time: Array
    """The coarse grid on which traces are stored."""

    @property
    def dimension(self) -> int:
        return int(max(block.stop for block in self.blocks.values()))


@dataclass(frozen=True)
class Sample:
    """A simulated candidate."""

    decisions: Array
    robustness: Array
    """For each requirement; infinite if the simulation failed."""
    trace: dict[str, Array] | None
    """The inputs, parameters and outputs on the task's `time`; `None` if the simulation failed."""


@dataclass(frozen=True)
class Round:
    """The state of the search when a strategy proposes a candidate."""

    samples: Sequence[Sample]
    """All samples so far, including those that this strategy did not propose."""
    requirement: int
    """The requirement to falsify, as an index into a sample's `robustness`."""
    pending: Sequence[Array]
    """Candidates that are still being simulated."""
    rng: np.random.Generator
    """With no other source of randomness, a run repeats and resumes exactly."""


class Strategy(ABC):
    """Proposes candidates. Each run creates an instance, with the `options` as keyword arguments."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def observe(self, sample: Sample) -> None:
        """Receives each new sample."""

    @abstractmethod
    def propose(self, round: Round) -> ArrayLike:
        """The decision variables to simulate next. The engine projects them onto the feasible set."""


class Surrogate(ABC):
    """A cheap model of the simulator, which replaces the built-in surrogates in the refinement loop.

    Each signal is a matrix, with a row for each trace and a column for each of `task.time`. A parameter is
    an input with constant rows. Options that the constructor does not name go to the refinement loop.
    """

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def fit(self, inputs: Batch, outputs: Batch, rng: np.random.Generator) -> bool | None:
        """Fits the model to these traces only. It may return `False` if there are too few."""

    @abstractmethod
    def predict(self, inputs: Batch) -> Mapping[str, ArrayLike]:
        """A matrix for each of `task.outputs`. A row with a NaN marks a candidate that cannot be predicted."""


Method: TypeAlias = type[Strategy] | type[Surrogate]
