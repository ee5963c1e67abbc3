"""Digests of the values that a function depends on besides its arguments.

Two functions with equal code are different systems if their closures, their globals, the attributes of their
instances or the files that they name differ.
"""

import dis
import hashlib
import io
import logging
import os
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ._code_hash import hash_code

MAX_VALUES = 200_000
"""The breadth-first traversal stops after this many values."""
MAX_ITEMS = 10_000
"""The number of items that count in one container."""
MAX_LIBRARY_DEPTH = 4
"""The number of levels that count below an instance of a library's class."""
MAX_HASHED_BYTES = 64 << 20
"""A larger file is identified by its size and modification time."""

_SCALAR_TYPES = (type(None), bool, int, float, complex, str, bytes, range, os.PathLike)
_IGNORED_TYPES = (logging.Logger, io.IOBase, ModuleType)


@dataclass(frozen=True)
class _Reference:
    """A value, and the variable whose digest it is a part of."""

    name: str
    value: Any
    is_anonymous: bool = False
    """Whether its members also count under `name`, as the items of a list do."""
    library_depth: int = 0


def read_variables(function: Any) -> dict[str, str]:
    """The digest of each variable, by a name such as `gain`, `self.mass`, `options['tau']` or `'gain.txt'`."""
    descriptions: dict[str, list[str]] = defaultdict(list)
    root_name = "" if isinstance(function, FunctionType | MethodType | partial) else "self"
    queue = deque([_Reference(root_name, function)])
    # The values are kept so that their ids stay unique.
    visited: dict[int, Any] = {}
    for _ in range(MAX_VALUES):
        if not queue:
            break
        reference = queue.popleft()
        value = reference.value
        if isinstance(value, _SCALAR_TYPES):
            descriptions[reference.name].append(repr(value))
            if isinstance(value, str | os.PathLike) and os.path.isfile(value):
                descriptions[repr(os.fspath(value))] = [_hash_file(value)]
        elif isinstance(value, tuple) or id(value) not in visited:
            visited[id(value)] = value
            # A user's object may raise anything. Its type still counts.
            with suppress(Exception):
                queue.extend(_list_members(reference))
            descriptions[reference.name].append(_describe_value(value))
    descriptions.pop("", None)
    return {name: _hash_bytes(repr(texts).encode()) for name, texts in descriptions.items()}


def _describe_value(value: Any) -> str:
    """The text that represents `value` in a digest, excluding its members."""
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return f"{value.dtype} {value.shape} {_hash_bytes(value.tobytes())}"
    if isinstance(value, FunctionType):
        return hash_code(value.__code__) if _is_user_code(value.__module__) else value.__qualname__
    if isinstance(value, list | tuple | set | frozenset | deque):
        return str(len(value))
    if isinstance(value, Mapping):
        # An empty one differs from the others, so that a cache counts as written once it has an entry.
        return "mapping" if value else "empty mapping"
    return str(getattr(value, "__qualname__", "") if callable(value) else "") + type(value).__qualname__


def _list_members(parent: _Reference) -> Iterator[_Reference]:
    value = parent.value

    def make_child(name: str, member: Any) -> _Reference:
        depth = parent.library_depth + bool(parent.library_depth)
        return _Reference(parent.name if parent.is_anonymous else name, member, parent.is_anonymous, depth)

    def make_anonymous(member: Any, depth: int = parent.library_depth) -> _Reference:
        return _Reference(parent.name or "arguments", member, True, depth)

    prefix = parent.name and f"{parent.name}."
    if parent.library_depth > MAX_LIBRARY_DEPTH or isinstance(value, _IGNORED_TYPES):
        return
    if isinstance(value, FunctionType):
        yield from (make_child(prefix + name, member) for name, member in _list_function_variables(value))
    elif isinstance(value, MethodType):
        yield from (make_child(parent.name, value.__func__), make_child(f"{prefix}self", value.__self__))
    elif isinstance(value, partial):
        yield from (make_child(parent.name, value.func), make_anonymous(value.args))
        yield from (make_child(prefix + name, member) for name, member in value.keywords.items())
    elif isinstance(value, Mapping):
        for key, member in list(islice(value.items(), MAX_ITEMS)):
            if isinstance(key, str) and not parent.is_anonymous:
                yield make_child(f"{parent.name}[{key!r}]", member)
            else:
                yield from (make_anonymous(key), make_anonymous(member))
    elif isinstance(value, set | frozenset):
        yield from map(make_anonymous, sorted(islice(value, MAX_ITEMS), key=repr))
    elif isinstance(value, list | tuple | deque):
        yield from map(make_anonymous, list(islice(value, MAX_ITEMS)))
    elif isinstance(value, np.ndarray | np.generic):
        yield from map(make_anonymous, value.flat[:MAX_ITEMS] if value.dtype.hasobject else ())
    elif isinstance(value, type):
        for base in (base for base in value.__mro__ if _is_user_code(base.__module__)):
            for name, member in list(vars(base).items()):
                function = getattr(member, "__func__", None) or getattr(member, "fget", member)
                if isinstance(function, FunctionType) or not name.startswith("_"):
                    yield make_child(prefix + name, function)
    elif _is_user_code(type(value).__module__):
        yield make_child(type(value).__name__, type(value))
        yield from (make_child(prefix + name, member) for name, member in _list_attributes(value))
    elif hasattr(type(value), "to_numpy"):
        yield make_anonymous(value.to_numpy())
    else:
        for name, member in _list_attributes(value):
            # A private integer or string is usually a handle, which differs in each process.
            if not (name.startswith("_") and isinstance(member, int | str)):
                yield make_anonymous(member, parent.library_depth + 1)


def _list_attributes(instance: Any) -> list[tuple[str, Any]]:
    slots = [name for base in type(instance).__mro__ for name in vars(base).get("__slots__", ())]
    attributes = {name: getattr(instance, name, None) for name in slots if not name.startswith("__")}
    return list({**attributes, **getattr(instance, "__dict__", {})}.items())


def _list_function_variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Its closure and defaults. For the user's own function also the globals and files that it names."""
    code = function.__code__
    variables = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is empty.
            variables[name] = cell.cell_contents
    variables.update(
        zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()))
    )
    variables.update(function.__kwdefaults__ or {})
    instructions = list(_list_instructions(code)) if _is_user_code(function.__module__) else []
    for instruction in instructions:
        name = instruction.argval
        if instruction.opname == "LOAD_GLOBAL" and name in function.__globals__ and not name.startswith("__"):
            variables[name] = function.__globals__[name]
        elif instruction.opname == "LOAD_CONST" and isinstance(name, str):
            paths = (name, os.path.join(os.path.dirname(code.co_filename), name))
            if path := next(filter(os.path.isfile, paths), None):
                variables[repr(name)] = _hash_file(path)
    attributes = {
        instruction.argval
        for instruction in instructions
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD")
    }
    for name, value in variables.items():
        yield name, value
        if isinstance(value, ModuleType) and _is_user_code(value.__name__):
            yield from (
                (f"{name}.{key}", vars(value)[key]) for key in sorted(attributes & vars(value).keys())
            )


def _list_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_instructions(constant)


def _is_user_code(module_name: str | None) -> bool:
    """Whether the module is neither in the standard library nor an installed package."""
    name = module_name or ""
    path = getattr(sys.modules.get(name), "__file__", None) or ""
    is_installed = "site-packages" in path or "dist-packages" in path
    return name == "__main__" or not (is_installed or name.partition(".")[0] in sys.stdlib_module_names)


def _hash_file(path: Any) -> str:
    try:
        status = os.stat(path)
        if status.st_size > MAX_HASHED_BYTES:
            return f"{status.st_size} {status.st_mtime_ns}"
        with open(path, "rb") as file:
            return _hash_bytes(file.read())
    except OSError:
        return "unreadable"


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
