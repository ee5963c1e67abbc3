"""Ask and tell: a search whose caller runs the simulations."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from . import _core
from ._dispatcher import Dispatcher
from ._errors import InputError
from ._methods import Method
from ._options import RunOptions, build_run_arguments, validate_non_negative
from ._problem import Problem, to_problem
from ._results import Result, parse_result
from ._signals import to_reply
from ._simulator import describe_exception
from ._types import Array, FilePath, Signals

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    """An input to simulate."""

    id: int
    seed: int
    time: Array
    inputs: dict[str, Array]
    parameters: dict[str, float]


class Search:
    """A run in a directory, which `falsum ask` and `falsum tell` can also continue once it is closed."""

    def __init__(self, problem: Problem | FilePath, **options: Unpack[RunOptions]) -> None:
        arguments = build_run_arguments(options)
        strategy = options.get("strategy")
        progress = options.get("progress", True)
        dispatcher = Dispatcher()
        control = dispatcher.create_control(progress, [strategy])
        bound_problem = dispatcher.bind_problem(to_problem(problem))
        directory = dispatcher.run_operation(control, _core.create_run, bound_problem, arguments)
        self._open_session(directory, strategy, budget=None, trust_files=False, progress=progress)

    @classmethod
    def open(
        cls,
        folder: FilePath,
        *,
        budget: int | None = None,
        strategy: Method | None = None,
        trust_files: bool = False,
        progress: bool = True,
    ) -> Self:
        """Continues the run in `folder`, up to the new total `budget`."""
        validate_non_negative(budget=budget)
        search = cls.__new__(cls)
        search._open_session(folder, strategy, budget, trust_files, progress)
        return search

    def _open_session(
        self,
        directory: FilePath,
        strategy: str | Method | None,
        budget: int | None,
        trust_files: bool,
        progress: bool,
    ) -> None:
        self.folder = Path(directory).absolute()
        dispatcher = Dispatcher()
        self._control = dispatcher.create_control(progress, [strategy])
        self._session = dispatcher.run_operation(
            self._control, _core.AskTellSession, self.folder, budget, trust_files
        )

    def _run_operation(self, operation: Callable[..., T], *arguments: Any) -> T:
        try:
            return Dispatcher().run_operation(self._control, operation, *arguments)
        except InputError:
            raise
        except BaseException:
            # The journal is consistent, but the state in memory may not be.
            self._session.close()
            raise

    def ask_batch(self, count: int) -> list[Request]:
        """Up to `count` requests, pending ones first; none once the run has finished."""
        validate_non_negative(count=count)
        return [Request(**fields) for fields in self._run_operation(self._session.ask, count)]

    def ask(self) -> Request | None:
        """The next request, which stays the same until it is answered; `None` once the run has finished."""
        return next(iter(self.ask_batch(1)), None)

    def __iter__(self) -> Iterator[Request]:
        return iter(self.ask, None)

    def tell(self, request: Request | int, outputs: Signals) -> None:
        """Submits a trace, in the form that `simulate` returns. If it is invalid, the request stays pending."""
        reply = to_reply(outputs, self._session.output_names)
        self._run_operation(self._session.tell, _get_request_id(request), reply)

    def fail(self, request: Request | int, reason: str | BaseException) -> None:
        """Records that the simulation of `request` failed."""
        message = describe_exception(reason) if isinstance(reason, BaseException) else reason
        self._run_operation(self._session.tell_failure, _get_request_id(request), message)

    @property
    def result(self) -> Result:
        """The result so far, which is also written to the run directory."""
        return parse_result(self._run_operation(self._session.write_result))

    def close(self) -> None:
        """Writes the result so far and the report, and unlocks the run directory."""
        with contextlib.suppress(InputError):  # It may be closed already.
            self._run_operation(self._session.write_result)
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _get_request_id(request: Request | int) -> int:
    return request.id if isinstance(request, Request) else request
