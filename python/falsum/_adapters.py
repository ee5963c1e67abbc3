"""Adapts users' strategies and surrogates to the calls of the extension, and validates their results."""

import inspect
from collections.abc import Iterable
from functools import partial

import numpy as np

from ._code_hash import hash_code
from ._errors import InputError
from ._methods import Batch, Method, Round, Sample, Strategy, Surrogate, Task
from ._signals import get_signal_names, to_vector
from ._types import Array, JsonObject, MethodFactory


class _StrategyAdapter:
    def __init__(self, strategy: Strategy, task: Task) -> None:
        self._strategy = strategy
        self._dimension = task.dimension
        self._samples: list[Sample] = []

    def observe(
        self, decisions: list[float], robustness: list[float], trace: dict[str, Array] | None
    ) -> None:
        sample = Sample(np.array(decisions), np.array(robustness), trace)
        self._samples.append(sample)
        self._strategy.observe(sample)

    def propose(self, requirement_index: int, pending: list[list[float]], seed: int) -> Array:
        round = Round(
            samples=tuple(self._samples),
            requirement=requirement_index,
            pending=[np.array(decisions) for decisions in pending],
            rng=np.random.default_rng(seed),
        )
        method_name = f"{type(self._strategy).__name__}.propose()"
        decisions = to_vector(method_name, self._strategy.propose(round))
        if len(decisions) != self._dimension or np.isnan(decisions).any():
            raise InputError(f"{method_name} must return {self._dimension} numbers, got {decisions}")
        return decisions


class _SurrogateAdapter:
    def __init__(self, surrogate: Surrogate, task: Task) -> None:
        self._surrogate = surrogate
        self._output_names = task.outputs

    def fit(self, inputs: Batch, outputs: Batch, seed: int) -> bool:
        is_fitted = self._surrogate.fit(inputs, outputs, np.random.default_rng(seed))
        return is_fitted is None or bool(is_fitted)

    def predict(self, inputs: Batch) -> list[Array]:
        shape = next(iter(inputs.values())).shape
        outputs = self._surrogate.predict(inputs)
        for name in self._output_names:
            if name not in get_signal_names(outputs) or np.shape(outputs[name]) != shape:
                class_name = type(self._surrogate).__name__
                raise InputError(
                    f"{class_name}.predict() must return the output `{name}` with the shape {shape}"
                )
        return [np.asarray(outputs[name], dtype=np.float64) for name in self._output_names]


def get_method_name(method: str | Method) -> str:
    """The strategy name that selects `method`."""
    if isinstance(method, str):
        return method
    if not (isinstance(method, type) and issubclass(method, Strategy | Surrogate)):
        raise InputError(
            f"a strategy is a name or a subclass of falsum.Strategy or Surrogate, not {method!r}"
        )
    return method.__name__


def select_custom_methods(methods: Iterable[str | Method | None]) -> list[Method]:
    """The classes among `methods`, without duplicates."""
    classes: dict[str, Method] = {}
    for method in methods:
        if isinstance(method, str | None):
            continue
        name = get_method_name(method)
        if classes.setdefault(name, method) is not method:
            raise InputError(f"two strategies are called `{name}`")
    return list(classes.values())


def create_method_factory(method: Method) -> MethodFactory:
    """`method`, as the extension instantiates it."""
    return MethodFactory(get_method_name(method), hash_code(method), partial(_create_adapter, method))


def _create_adapter(
    method: Method, task_fields: JsonObject, options: JsonObject
) -> tuple[object, JsonObject | None]:
    task = Task(
        ranges=task_fields["ranges"],
        blocks={name: slice(*bounds) for name, bounds in task_fields["blocks"].items()},
        outputs=task_fields["outputs"],
        time=task_fields["time"],
    )
    if issubclass(method, Strategy):
        return _StrategyAdapter(method(task, **options), task), None
    parameter_names = inspect.signature(method).parameters
    constructor_options = {key: value for key, value in options.items() if key in parameter_names}
    loop_options = {key: value for key, value in options.items() if key not in parameter_names}
    return _SurrogateAdapter(method(task, **constructor_options), task), loop_options
