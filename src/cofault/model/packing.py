"""Dataclasses to JSON and plain arrays, and back.

Unpacking follows the type hints of the class that the caller asks for. The stored data names no
class and no function, so it cannot make anything run.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray


def pack(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """Return `value` as JSON data, in which each array is its position in `arrays`."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if is_dataclass(value):
        return {field.name: pack(getattr(value, field.name), arrays) for field in fields(value)}
    if isinstance(value, dict):
        return {key: pack(item, arrays) for key, item in value.items()}
    if isinstance(value, tuple):
        return [pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(kind: Any, data: Any, array_at: Callable[[int], NDArray[Any]]) -> Any:
    """Rebuild a value of type `kind`. Raise ValueError if `data` has another form."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        if data is None and NoneType in arguments:
            return None
        (present,) = (argument for argument in arguments if argument is not NoneType)
        return unpack(present, data, array_at)
    if origin is np.ndarray:
        return array_at(_expect(int, _expect(dict, data).get("array")))
    if origin is tuple:
        return tuple(unpack(arguments[0], item, array_at) for item in _expect(list, data))
    if origin is dict:
        items = _expect(dict, data).items()
        return {key: unpack(arguments[1], item, array_at) for key, item in items}
    if origin is Literal:
        if data not in arguments:
            raise ValueError(f"expected one of {arguments}")
        return data
    if is_dataclass(kind) and isinstance(kind, type):
        hints = _field_types(kind)
        if _expect(dict, data).keys() != hints.keys():
            raise ValueError(f"the fields of {kind.__name__} do not match")
        return kind(**{name: unpack(hint, data[name], array_at) for name, hint in hints.items()})
    return _expect((int, float) if kind is float else kind, data)


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _expect(kind: Any, data: Any) -> Any:
    if not isinstance(data, kind):
        raise ValueError(f"found a stray {type(data).__name__}")
    return data
