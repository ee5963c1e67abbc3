"""Calls a user's simulator, and turns its exceptions into error messages."""

import inspect
import traceback
from collections.abc import Callable, Collection, Generator
from functools import partial
from typing import Any, TypeAlias

from ._errors import InputError
from ._signals import to_reply
from ._types import Array, Signals, Simulate, SimulatorReply

_MAX_HEADLINE_LENGTH = 200
_MAX_TRACEBACK_LENGTH = 10_000

ChunkReader: TypeAlias = Callable[[bool], SimulatorReply | str | bool]
"""Returns a generator's next chunk, an error message, or `False` at its end. The argument `False` closes it."""


def wrap_simulator(simulate: Simulate) -> Callable[..., SimulatorReply | str | ChunkReader]:
    """Wraps `simulate` so that it returns a reply, an error message, or for a generator a `ChunkReader`."""
    if not callable(simulate):
        raise InputError(f"the simulator must be a function, not {type(simulate).__name__}")
    try:
        takes_seed = "seed" in inspect.signature(simulate).parameters
    except ValueError:  # Some compiled functions have no signature.
        takes_seed = False

    def call_simulator(
        time: Array, inputs: Signals, parameters: Any, seed: int, required_names: Collection[str] = ()
    ) -> SimulatorReply | str | ChunkReader:
        keywords = {"seed": seed} if takes_seed else {}
        try:
            outputs = simulate(time, inputs, parameters, **keywords)
        except Exception as error:  # noqa: BLE001 - any error fails only this simulation
            return describe_exception(error)
        if isinstance(outputs, Generator):
            return partial(_read_chunk, outputs, required_names)
        return _to_reply_or_message(outputs, required_names)

    return call_simulator


def _read_chunk(
    chunks: Generator[Signals, None, Any], required_names: Collection[str], should_continue: bool
) -> SimulatorReply | str | bool:
    try:
        if not should_continue:
            chunks.close()
        outputs = next(chunks)
    except StopIteration:
        return False
    except Exception as error:  # noqa: BLE001 - any error fails only this simulation
        return describe_exception(error)
    return _to_reply_or_message(outputs, required_names)


def _to_reply_or_message(outputs: Signals, required_names: Collection[str]) -> SimulatorReply | str:
    try:
        return to_reply(outputs, required_names)
    except InputError as error:
        return f"in what the function returned, {error}"


def describe_exception(error: BaseException) -> str:
    """A one-line summary of `error`, then its traceback without the frame that caught it."""
    frames = error.__traceback__ and (error.__traceback__.tb_next or error.__traceback__)
    details = "".join(traceback.format_exception(type(error), error, frames))
    headline = f"{type(error).__name__}: {error}".splitlines()[0][:_MAX_HEADLINE_LENGTH]
    text = f"{headline}\n{details[-_MAX_TRACEBACK_LENGTH:]}".rstrip()
    # A lone surrogate has no UTF-8 encoding.
    return text.encode(errors="replace").decode()
