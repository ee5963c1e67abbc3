"""Names and code hashes of users' functions and classes. Run directories store both."""

import hashlib
import inspect
from collections.abc import Iterator
from functools import partial
from types import CodeType
from typing import Any

_HASH_LENGTH = 8


def get_function_name(function: Any) -> str:
    """A name for `function` that is valid in a directory name."""
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def hash_code(value: Any) -> str:
    """A hash of a function's own code, or of all methods of a class. Comments do not affect it."""
    return hashlib.sha256(repr(list(_flatten_code(value))).encode()).hexdigest()[:_HASH_LENGTH]


def _flatten_code(value: Any) -> Iterator[object]:
    """The bytecode, names and constants in `value`."""
    if isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _flatten_code(value.co_consts)
    elif isinstance(value, partial):
        yield from _flatten_code(value.func)
        yield from _flatten_code((*value.args, *value.keywords.items()))
    elif isinstance(value, type):
        for base in value.__mro__[:-1]:
            for name, member in vars(base).items():
                if inspect.isfunction(member) or not name.startswith("_"):
                    yield from _flatten_code(member)
    elif inspect.isfunction(value) or inspect.ismethod(value):
        function = inspect.unwrap(value)
        yield from _flatten_code(getattr(function, "__code__", None))
        yield from _flatten_code(getattr(function, "__defaults__", None))
    elif isinstance(value, tuple | frozenset):
        for item in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _flatten_code(item)
    elif isinstance(value, int | float | str):
        yield value
    elif callable(value):
        yield from _flatten_code(type(value))
