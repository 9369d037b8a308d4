"""Any tracker's attributes to JSON and one block of bytes, and back.

Only plain data and instances of cofault's own classes are rebuilt. No constructor is called, so a
snapshot cannot make anything run. What belongs to the model is stored as a reference to it.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from importlib import import_module
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter)}
_OWN_MODULE = re.compile(r"cofault(\.(?!cli\b)[a-z]\w*)+")


def parts_of(value: Any) -> Iterator[Any]:
    """Yield the objects that a model is made of, in an order that saving it does not change."""
    if is_dataclass(value):
        inner = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, tuple | dict):
        inner = list(value.values() if isinstance(value, dict) else value)
    elif isinstance(value, np.ndarray):
        inner = []
    else:
        return
    yield value
    for part in inner:
        yield from parts_of(part)


def freeze(value: Any, shared: Sequence[Any]) -> tuple[Any, bytes]:
    """Return `value` as JSON data and the bytes of its arrays. `shared` objects are left out."""
    freezer = _Freezer(shared)
    return freezer.freeze(value), bytes(freezer.block)


def thaw(data: Any, block: bytes, shared: Sequence[Any]) -> Any:
    """Undo `freeze`, given the same `shared` objects or their equals."""
    return _Thawer(block, shared).thaw(data)


class _Freezer:
    """Writes each object as [number, kind, ...] when it is first met, and later as [number]."""

    def __init__(self, shared: Sequence[Any]) -> None:
        self.block = bytearray()
        # Holding the objects keeps their ids from being used again.
        self._objects = list(shared)
        self._numbers = {id(part): number for number, part in enumerate(shared)}

    def freeze(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if id(value) in self._numbers:
            return [self._numbers[id(value)]]
        number = self._numbers[id(value)] = len(self._objects)
        self._objects.append(value)
        return [number, *self._contents(value)]

    def _contents(self, value: Any) -> list[Any]:
        kind = type(value)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            # The order in memory decides the last bits of a matrix product.
            order: Any = "F" if value.flags.f_contiguous and value.ndim > 1 else "C"
            start = len(self.block)
            self.block += value.tobytes(order)
            name = "array" if isinstance(value, np.ndarray) else "scalar"
            return [name, value.dtype.str, value.shape, order, start, value.size]
        if kind is datetime:
            return ["datetime", value.isoformat()]
        if kind is deque:
            return ["deque", value.maxlen, *map(self.freeze, value)]
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(self.freeze, value)]
        if kind in _MAPPINGS.values():
            return [kind.__name__, *([self.freeze(k), self.freeze(v)] for k, v in value.items())]
        if not _OWN_MODULE.fullmatch(kind.__module__):
            raise TypeError(f"a {kind.__qualname__} cannot be saved")
        path = [kind.__module__, kind.__qualname__]
        if isinstance(value, tuple):
            return ["record", *path, *map(self.freeze, value)]
        names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
        return ["object", *path, {name: self.freeze(getattr(value, name)) for name in names}]


class _Thawer:
    def __init__(self, block: bytes, shared: Sequence[Any]) -> None:
        self._block, self._objects = block, dict(enumerate(shared))

    def thaw(self, data: Any) -> Any:
        if not isinstance(data, list):
            return data
        number, *contents = data
        if contents:
            self._objects[number] = self._build(number, *contents)
        return self._objects[number]

    def _build(self, number: int, kind: str, *parts: Any) -> Any:
        if kind in ("array", "scalar"):
            dtype, shape, order, start, size = parts
            array = np.frombuffer(self._block, dtype, size, start).reshape(shape, order=order)
            return array.copy(order) if kind == "array" else array[()]
        if kind == "datetime":
            return datetime.fromisoformat(*parts)
        if kind == "deque":
            return deque(map(self.thaw, parts[1:]), parts[0])
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](map(self.thaw, parts))
        if kind in _MAPPINGS:
            return _MAPPINGS[kind]({self.thaw(key): self.thaw(item) for key, item in parts})
        own = _own_class(*parts[:2])
        if kind == "record":
            return tuple.__new__(own, map(self.thaw, parts[2:]))
        # It is entered first, since its attributes may lead back to it.
        built = self._objects[number] = object.__new__(own)
        for name, attribute in parts[2].items():
            if name.startswith("__"):
                raise ValueError(f"{name} is no attribute")
            object.__setattr__(built, name, self.thaw(attribute))
        return built


def _own_class(module: str, name: str) -> Any:
    found = vars(import_module(module)).get(name) if _OWN_MODULE.fullmatch(module) else None
    if not isinstance(found, type) or found.__module__ != module:
        raise ValueError(f"{module}.{name} is not one of cofault's classes")
    return found
