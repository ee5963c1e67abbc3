"""The package's exceptions."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Result


class Error(Exception):
    """The base class of falsum's errors."""


class InputError(Error, ValueError):
    """An argument, a formula or a file is invalid, or a file cannot be read or written."""


class SimulatorError(Error):
    """The simulator cannot start, or none of its simulations succeeds."""

    result: "Result | None" = None
    """The run's result, if it lists failed simulations."""
