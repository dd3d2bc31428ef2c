"""Converting a model's state to JSON and arrays, and back. Unlike pickle, loading runs no code.

The core is the package `algorithms`. A `PerObjectValue` is a setting with a separate value for each
moving object. Its type tag in stored files is "each_own".
"""

from __future__ import annotations

import hashlib
import importlib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays.types import AnyArray
from ..data.per_object import ObjectSetting, PerObjectValue

_CORE_PACKAGE = __name__.rsplit(".", 2)[0]
"""The qualified name of the package `algorithms`, the only source of deserialized classes."""


@cache
def compute_source_hash() -> str:
    """Return a hash of the core's source files.

    A stored fitted state is valid only for the code that wrote it, which this hash identifies.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class Serializer:
    """Converts values to JSON-compatible ones, and collects the arrays that those refer to."""

    def __init__(self) -> None:
        self.arrays: dict[str, AnyArray] = {}
        """The arrays of all values that were serialized so far, by generated name."""
        self._array_names_by_layout: dict[tuple[Any, ...], str] = {}

    def serialize_value(self, value: Any) -> Any:
        """Return a JSON-compatible form of `value`, which `deserialize_value` converts back.

        `value` may be None, a number, text, an array, a list, a plain tuple, a dict, or an instance
        of one of the core's classes whose attributes are such values. Cached properties are omitted.
        Anything but a scalar becomes a dict with a single key, which tags its type.
        """
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, PerObjectValue):
            arguments = [value.setting_name, value.object_ids, value.values, float(value)]
            return {"each_own": self.serialize_value(arguments)}
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if isinstance(value, np.ndarray):
            return {"array": self._register_array(value)}
        if isinstance(value, tuple) and type(value) is not tuple:
            raise TypeError(f"A fitted state cannot hold the named tuple {type(value).__name__}.")
        if isinstance(value, (list, tuple)):
            return {type(value).__name__: [self.serialize_value(item) for item in value]}
        if isinstance(value, dict):
            return {"dict": {key: self.serialize_value(item) for key, item in value.items()}}
        value_class = type(value)
        attributes = {
            name: self.serialize_value(item)
            for name, item in vars(value).items()
            if not isinstance(getattr(value_class, name, None), cached_property)
        }
        relative_module_name = value_class.__module__[len(_CORE_PACKAGE) :]
        return {"object": [relative_module_name, value_class.__name__, attributes]}

    def _register_array(self, array: AnyArray) -> str:
        """Add `array` to `arrays` and return its name. Identical views of one buffer share a name."""
        layout = (array.ctypes.data, array.shape, array.strides, array.dtype)
        new_name = f"array_{len(self._array_names_by_layout)}"
        name = self._array_names_by_layout.setdefault(layout, new_name)
        self.arrays[name] = array
        return name


def deserialize_value(serialized: Any, arrays: dict[str, AnyArray]) -> Any:
    """Rebuild a value from the result of `Serializer.serialize_value` and `Serializer.arrays`."""
    if not isinstance(serialized, dict):
        return serialized
    [(type_tag, content)] = serialized.items()
    if type_tag == "array":
        return arrays[content]
    if type_tag == "each_own":
        setting_name, *arguments = deserialize_value(content, arrays)
        return PerObjectValue(ObjectSetting(setting_name), *arguments)
    if type_tag == "dict":
        return {key: deserialize_value(item, arrays) for key, item in content.items()}
    if type_tag == "object":
        module_name, class_name, attributes = content
        instance: Any = object.__new__(_import_core_class(module_name, class_name))
        for name, item in attributes.items():
            # The `__init__` of a frozen dataclass sets its fields in the same way.
            object.__setattr__(instance, name, deserialize_value(item, arrays))
        return instance
    sequence_class = {"list": list, "tuple": tuple}[type_tag]
    return sequence_class(deserialize_value(item, arrays) for item in content)


def _import_core_class(relative_module_name: str, class_name: str) -> type:
    """Return the named class, or raise `ValueError` if it is not a class that the core defines."""
    module = importlib.import_module(f"{_CORE_PACKAGE}.{relative_module_name.lstrip('.')}")
    attribute = getattr(module, class_name)
    if not isinstance(attribute, type) or not attribute.__module__.startswith(f"{_CORE_PACKAGE}."):
        raise ValueError(class_name)
    return attribute
