"""Settings that have a separate value for each moving object.

A shard is a subset of the objects of a dataset that is too large for memory.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays.types import BoolArray, FloatArray, LabelArray
from .labels import format_label


class ObjectSetting(StrEnum):
    """The settings that are derived for each object. The values are stored in model files."""

    INTERVAL = "interval"
    """The median time between consecutive fixes, in seconds."""
    MAX_TYPICAL_INTERVAL = "slow_interval"
    """The longest time between consecutive fixes that occurs regularly, in seconds."""
    MEDIAN_STEP = "median_step"
    """The median time between fixes in seconds, also for fixes that come in bursts."""
    NOISE = "noise"
    """The standard deviation of the position error along one axis, in meters."""
    MAX_GAP = "max_gap"
    """The longest time between two fixes that is interpolated across, in seconds."""
    STAY_DURATION = "stay_duration"
    """The minimum duration of a stay, in seconds."""
    MAX_STAY_GAP = "max_silence"
    """The longest time without fixes that a stay may contain, in seconds."""
    STAY_RADIUS = "stay_radius"
    """The distance within which the object counts as stationary, in meters."""
    MAX_SPEED = "max_speed"
    """The speed above which a move between two fixes is an error, in m/s."""


@dataclass(frozen=True)
class DatasetDefaults:
    """Per-object defaults that were derived from a whole dataset, of which tracks may be a shard."""

    values: dict[ObjectSetting, FloatArray]
    """For each setting, an array of shape (n_objects,)."""
    has_enough_fixes: BoolArray
    """Shape (n_objects,): whether the object's values were derived from its own fixes."""

    def select_objects(self, object_slice: slice) -> DatasetDefaults:
        """Return the defaults of the objects in `object_slice`."""
        values = {setting: column[object_slice] for setting, column in self.values.items()}
        return DatasetDefaults(values, self.has_enough_fixes[object_slice])


def _apply_to_median(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method that calls `operation` with each `PerObjectValue` replaced by its median."""

    def apply_operation(*operands: Any) -> Any:
        return operation(
            *(float(item) if isinstance(item, PerObjectValue) else item for item in operands)
        )

    return apply_operation


class PerObjectValue:
    """A setting with one value for each object. In arithmetic, it acts as the median of the values.

    Parameters
    ----------
    setting_name : ObjectSetting
        The setting, from which an object that is not in `object_ids` derives its default.
    object_ids : array of shape (n_objects,)
        The distinct object ids.
    values : array of shape (n_objects,)
        The value of each object, in the setting's unit.
    median : float
        The result of `float(self)`.

    Examples
    --------
    >>> ids, values = np.array(["ant", "bus", "car"]), np.array([1.0, 200, 300])
    >>> radius = PerObjectValue.from_values(ObjectSetting.STAY_RADIUS, ids, values)
    >>> float(radius), radius.range, radius.lookup_values(np.array(["car", "van"])).tolist()
    (200.0, (1.0, 300.0), [300.0, nan])
    """

    def __init__(
        self, setting_name: ObjectSetting, object_ids: LabelArray, values: FloatArray, median: float
    ) -> None:
        self.setting_name = setting_name
        self.object_ids = object_ids
        self.values = values
        self._median = float(median)

    @classmethod
    def from_values(
        cls,
        setting_name: ObjectSetting,
        object_ids: LabelArray,
        values: FloatArray,
        fallback_median: float = 1.0,
    ) -> PerObjectValue:
        """Create an instance with the lower median of `values`, or `fallback_median` if it is empty."""
        median = np.sort(values)[(len(values) - 1) // 2] if len(values) else fallback_median
        return cls(setting_name, object_ids, values, median)

    @property
    def range(self) -> tuple[float, float]:
        """The minimum and the maximum over all objects."""
        median = self._median
        return float(self.values.min(initial=median)), float(self.values.max(initial=median))

    def lookup_values(self, object_ids: LabelArray) -> FloatArray:
        """Return the value for each of `object_ids`, or NaN for an unknown object."""
        if (
            len(object_ids) == len(self.object_ids)
            and object_ids.tolist() == self.object_ids.tolist()
        ):
            return self.values
        return np.array(
            [
                self._values_by_id.get(format_label(object_id), np.nan)
                for object_id in object_ids.tolist()
            ]
        )

    @cached_property
    def _values_by_id(self) -> dict[str, float]:
        """The values, keyed by the text of the object id."""
        return dict(
            zip(map(format_label, self.object_ids.tolist()), self.values.tolist(), strict=True)
        )

    def __float__(self) -> float:
        return self._median

    # Scripts use the value as a number. The operators are hidden from the type checker, so that
    # TrackMiner's own code has to request the median with `float`.
    if not TYPE_CHECKING:
        __repr__ = _apply_to_median(float.__repr__)
        __format__ = _apply_to_median(float.__format__)
        __hash__ = _apply_to_median(float.__hash__)
        __bool__ = _apply_to_median(float.__bool__)
        __int__ = _apply_to_median(float.__int__)
        __round__ = _apply_to_median(float.__round__)
        __trunc__ = _apply_to_median(float.__trunc__)
        __floor__ = _apply_to_median(float.__floor__)
        __ceil__ = _apply_to_median(float.__ceil__)
        __abs__ = _apply_to_median(float.__abs__)
        __neg__ = _apply_to_median(float.__neg__)
        __pos__ = _apply_to_median(float.__pos__)
        __eq__ = _apply_to_median(float.__eq__)
        __ne__ = _apply_to_median(float.__ne__)
        __lt__ = _apply_to_median(float.__lt__)
        __le__ = _apply_to_median(float.__le__)
        __gt__ = _apply_to_median(float.__gt__)
        __ge__ = _apply_to_median(float.__ge__)
        __add__ = _apply_to_median(float.__add__)
        __radd__ = _apply_to_median(float.__radd__)
        __sub__ = _apply_to_median(float.__sub__)
        __rsub__ = _apply_to_median(float.__rsub__)
        __mul__ = _apply_to_median(float.__mul__)
        __rmul__ = _apply_to_median(float.__rmul__)
        __truediv__ = _apply_to_median(float.__truediv__)
        __rtruediv__ = _apply_to_median(float.__rtruediv__)
        __floordiv__ = _apply_to_median(float.__floordiv__)
        __rfloordiv__ = _apply_to_median(float.__rfloordiv__)
        __mod__ = _apply_to_median(float.__mod__)
        __rmod__ = _apply_to_median(float.__rmod__)
        __divmod__ = _apply_to_median(float.__divmod__)
        __rdivmod__ = _apply_to_median(float.__rdivmod__)
        __pow__ = _apply_to_median(float.__pow__)
        __rpow__ = _apply_to_median(float.__rpow__)
        is_integer = _apply_to_median(float.is_integer)
        as_integer_ratio = _apply_to_median(float.as_integer_ratio)

        def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
            return np.array(self._median, dtype=dtype)


Real.register(PerObjectValue)

type FloatOrPerObject = float | PerObjectValue
"""A setting that is either one number for all objects, or has a value for each."""


def get_max_over_objects(value: FloatOrPerObject) -> float:
    """Return the largest value of a `PerObjectValue`, or a plain number unchanged."""
    return value.range[1] if isinstance(value, PerObjectValue) else value
