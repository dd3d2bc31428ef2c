"""Read-only views of the arrays that results share with inputs, caches and models."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import cached_property, wraps
from typing import Any

import numpy as np

from .types import AnyArray


def make_read_only(array: AnyArray) -> AnyArray:
    """Return a read-only view of `array`, including its mask. `array` itself stays writable."""
    if isinstance(array, np.ma.MaskedArray):
        mask = make_read_only(np.ma.getmaskarray(array))
        return np.ma.MaskedArray(make_read_only(array.data), mask)
    if not array.flags.writeable:
        return array
    view = array.view()
    view.flags.writeable = False
    return view


def freeze_arrays[Value](value: Value) -> Value:
    """Make every array in the dataclass `value` read-only, recursively and in place.

    Results call this on the state that they share with a model. Returns `value`.
    """
    pending_items: list[Any] = [value]
    visited_ids = set()
    while pending_items:
        item = pending_items.pop()
        if isinstance(item, np.ndarray):
            item.flags.writeable = False
        elif isinstance(item, tuple):
            pending_items += item
        elif hasattr(item, "__dict__") and not callable(item) and id(item) not in visited_ids:
            visited_ids.add(id(item))
            pending_items += vars(item).values()
    return value


def cached_array[Instance](compute: Callable[[Instance], AnyArray]) -> cached_property[AnyArray]:
    """Decorate `compute` as a `cached_property` whose array is read-only."""

    @wraps(compute)
    def compute_read_only(instance: Instance) -> AnyArray:
        return make_read_only(compute(instance))

    return cached_property(compute_read_only)


class ReadOnlyFields:
    """Base class of frozen dataclasses that hold their array fields as read-only views."""

    def __post_init__(self) -> None:
        instance: Any = self
        for field in fields(instance):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                object.__setattr__(self, field.name, make_read_only(value))
