"""Runs an operation of the extension on a background thread, and the user's function on the calling thread.

The function then runs on the same thread as without falsum, and Ctrl-C interrupts both it and the operation.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from . import _core
from ._adapters import create_method_factory, select_custom_methods
from ._code_hash import get_function_name, hash_code
from ._methods import Method
from ._problem import Problem
from ._simulator import wrap_simulator
from ._types import FunctionCallbacks, Simulate
from ._variables import read_variables

T = TypeVar("T")
CallQueue: TypeAlias = "SimpleQueue[Callable[[], object] | None]"
"""Calls for one thread to execute. `None` marks the end."""

_POLL_SECONDS = 0.1
"""On Windows, Ctrl-C does not interrupt a blocking wait."""


class Dispatcher:
    """Dispatches the callbacks of one operation. Unless `jobs` is 1, each worker gets a Python thread."""

    def __init__(self, jobs: int | None = 1) -> None:
        self._is_serial = jobs == 1
        self._caller_queue: CallQueue = SimpleQueue()
        self._worker_queues: dict[int, CallQueue] = {}
        self._interrupted: Future[None] = Future()

    def create_control(
        self, progress: bool, methods: Iterable[str | Method | None] = (), simulate: Simulate | None = None
    ) -> _core.OperationControl:
        """The control of an operation that may use the classes among `methods`, and reopen a run of `simulate`."""
        factories = [create_method_factory(method) for method in select_custom_methods(methods)]
        function = None if simulate is None else self.create_callbacks(simulate)
        return _core.OperationControl(progress, function, factories)

    def bind_problem(self, problem: Problem) -> _core.ParsedProblem:
        """The parsed `problem`, with its function, if it has one, called through this dispatcher."""
        if problem._simulate is None:
            return problem._parsed
        return problem._parsed.with_function(self.create_callbacks(problem._simulate))

    def create_callbacks(self, simulate: Simulate) -> FunctionCallbacks:
        """`simulate`, called through this dispatcher."""
        call_simulator = wrap_simulator(simulate)
        return FunctionCallbacks(
            name=f"{get_function_name(simulate)} {hash_code(simulate)}",
            simulate=partial(self._dispatch_call, call_simulator),
            read_variables=partial(read_variables, simulate),
        )

    def run_operation(
        self, control: _core.OperationControl, operation: Callable[..., T], *arguments: Any
    ) -> T:
        """Returns `operation(control, *arguments)`, and executes its callbacks in the meantime."""
        result: Future[T] = Future()
        call = partial(operation, control, *arguments)
        thread = threading.Thread(target=self._run_in_background, args=[call, result], daemon=True)
        try:
            thread.start()
            while not result.done():
                self._execute_next_call()
        except BaseException:
            control.interrupt()
            self._interrupted.set_result(None)
            # Waits until the run directory can be resumed. A second Ctrl-C ends the wait.
            while thread.is_alive():
                thread.join(_POLL_SECONDS)
            raise
        return result.result()

    def _run_in_background(self, call: Callable[[], T], result: Future[T]) -> None:
        try:
            result.set_result(call())
        except BaseException as error:  # noqa: BLE001 - the calling thread raises it
            result.set_exception(error)
        for queue in [self._caller_queue, *self._worker_queues.values()]:
            queue.put(None)

    def _execute_next_call(self) -> None:
        call = None
        with suppress(Empty):
            call = self._caller_queue.get(timeout=_POLL_SECONDS)
        if call:
            call()

    def _dispatch_call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls `function` on the current worker's Python thread. Returns `None` after an interrupt."""
        future: Future[Any] = Future()
        if not self._interrupted.done():
            self._get_queue().put(lambda: future.set_result(function(*arguments)))
            wait([future, self._interrupted], return_when=FIRST_COMPLETED)
        result = future.result() if future.done() else None
        # A generator's chunks are read on the same thread.
        return partial(self._dispatch_call, result) if callable(result) else result

    def _get_queue(self) -> CallQueue:
        if self._is_serial:
            return self._caller_queue
        worker_id = threading.get_ident()
        if worker_id not in self._worker_queues:
            self._worker_queues[worker_id] = SimpleQueue()
            # A daemon thread, so that a simulation that still runs after Ctrl-C does not delay the exit.
            threading.Thread(
                target=self._execute_calls, args=[self._worker_queues[worker_id]], daemon=True
            ).start()
        return self._worker_queues[worker_id]

    def _execute_calls(self, queue: CallQueue) -> None:
        try:
            while call := queue.get():
                call()
        except BaseException as error:  # noqa: BLE001 - such as SystemExit; the calling thread raises it
            failure: Future[None] = Future()
            failure.set_exception(error)
            self._caller_queue.put(failure.result)
