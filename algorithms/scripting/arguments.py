"""Checking the arguments of public calls against their annotations, and converting data frames.

A `Space` is the Earth or a plane. A settings class is a frozen dataclass, such as `StayRule`, that
holds defaults and checks.
"""

from __future__ import annotations

import os
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ..cleaning.construction import make_tracks
from ..data.frames import (
    VISIT_COLUMN_NAMES,
    get_geometry_column,
    is_data_frame,
    read_visits,
    read_zones,
)
from ..data.id_types import sort_by_object
from ..data.per_object import PerObjectValue
from ..data.settings import Settings
from ..data.table import require_column_name
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..data.zones import Zones
from ..display.summary import get_field_values
from ..errors import TrackMinerError
from ..geometry.geodesy import EARTH, Earth, Plane, Space
from ..modeling.base import BaseModel

_CORE_PACKAGE = __name__.rsplit(".", 2)[0]
"""The qualified name of the package `algorithms`."""
_ARRAY_LIKE_MEMBERS = set(typing.get_args(ArrayLike) or [ArrayLike])
"""What `ArrayLike` contributes to a union. It is a union or an alias, depending on numpy's version."""


@dataclass(frozen=True)
class ParameterType:
    """What the annotation of one parameter of a public call accepts."""

    name: str
    """The name of the parameter."""
    classes: tuple[type, ...]
    """The classes that the annotation lists."""
    is_exhaustive: bool
    """Whether any other value is an error. If not, the function validates the value itself."""
    is_column: bool = False
    """Whether it accepts an array, for which the name of a column of the input frame may stand."""

    @classmethod
    def from_annotation(cls, name: str, annotation: Any) -> ParameterType:
        """Create the type of the parameter `name`. It is exhaustive for the core's classes and paths."""
        if name == "progress":
            return cls(name, (typing.cast(type, Callable),), is_exhaustive=True)
        if annotation is Space:
            return cls(name, (Earth, Plane), is_exhaustive=True)
        is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
        members = typing.get_args(annotation) if is_union else (annotation,)
        origins = [typing.get_origin(member) or member for member in members]
        classes = tuple(origin for origin in origins if _is_checkable_class(origin))
        is_column = _ARRAY_LIKE_MEMBERS.issubset(members)
        has_core_class = any(
            item is os.PathLike or item.__module__.startswith(_CORE_PACKAGE) for item in classes
        )
        is_exhaustive = has_core_class and len(classes) == len(members) and not is_column
        return cls(name, classes, is_exhaustive, is_column)

    def find_subclass(self, base_class: type) -> Any:
        """Return the first of `classes` that derives from `base_class`, or None."""
        return next((item for item in self.classes if issubclass(item, base_class)), None)

    def convert_value(self, value: Any, earlier_arguments: dict[str, Any]) -> Any:
        """Return `value`, or the tracks, visits, zones or column that it stands for.

        `earlier_arguments` are the converted arguments before this one, including a model's `self`.
        Whole tracks are put in order of object id, which the analyses assume.
        """
        if isinstance(value, Tracks) and value.trip_ids is None:
            value = sort_by_object(value)
        if self.is_exhaustive and isinstance(value, self.classes):
            return value
        if is_data_frame(value):
            if Visits in self.classes and set(VISIT_COLUMN_NAMES) <= set(value.columns):
                return read_visits(value, self.name)
            if Tracks in self.classes:
                return self._convert_frame_to_tracks(value)
        if Zones in self.classes and get_geometry_column(value) is not None:
            space = _find_space(earlier_arguments)
            return read_zones(value, space, self.name, is_gates=self.name == "gates")
        if self.is_exhaustive:
            raise self._create_type_error(value)
        if self.name != "frame":
            require_no_data_frame(self.name, value)
        if self.is_column and isinstance(value, str) and Tracks not in self.classes:
            for tracks in earlier_arguments.values():
                if isinstance(tracks, Tracks):
                    column_names = [] if tracks.attributes is None else list(tracks.attributes)
                    require_column_name(self.name, value, column_names)
                    return tracks.attributes[value]
        return value

    def _convert_frame_to_tracks(self, frame: Any) -> Tracks:
        """Call `make_tracks`. Its errors name its own arguments, so they are given that context."""
        try:
            return make_tracks(frame=frame)
        except TrackMinerError as error:
            raise TrackMinerError(
                "`{argument}` is a data frame that make_tracks cannot read with its defaults. Call "
                "make_tracks yourself. It reports: {reason}",
                argument=self.name,
                reason=error,
            ) from None

    def _create_type_error(self, value: Any) -> TrackMinerError:
        """Return the error for a `value` of none of `classes`, with the remedy that fits it."""
        names = {
            "argument": self.name,
            "actual_type": type(value).__name__,
            "expected_type": " or ".join(
                item.__name__ for item in self.classes if item is not types.NoneType
            ),
        }
        for field_name, field_value in get_field_values(value).items():
            if field_value is not None and isinstance(field_value, self.classes):
                return TrackMinerError(
                    "`{argument}` has the type {actual_type}, and must be {expected_type}. Pass "
                    "its attribute {attribute}.",
                    attribute=field_name,
                    **names,
                )
        if settings_class := self.find_subclass(Settings):
            return TrackMinerError(
                "`{argument}` has the type {actual_type}, and must be {expected_type}. Instead, "
                "you can pass each setting as a keyword: {options}.",
                options=", ".join(get_field_values(settings_class())),
                **names,
            )
        if Zones in self.classes:
            return TrackMinerError(
                "`{argument}` has the type {actual_type}, and must be {expected_type}, or a "
                "GeoDataFrame. To read a file, use geopandas.read_file().",
                **names,
            )
        if Tracks in self.classes:
            return TrackMinerError(
                "`{argument}` has the type {actual_type}, and must be {expected_type}, or a pandas "
                "DataFrame of fixes. To read a file, use pandas.read_csv().",
                **names,
            )
        if Visits in self.classes:
            return TrackMinerError(
                "`{argument}` has the type {actual_type}, and must be {expected_type}, or a pandas "
                "DataFrame with the columns {options}. detect_stays(tracks).visits has the visits "
                "of tracks.",
                options=", ".join(VISIT_COLUMN_NAMES),
                **names,
            )
        return TrackMinerError(
            "`{argument}` has the type {actual_type}, and must be {expected_type}.", **names
        )


def require_no_data_frame(argument_name: str, value: Any) -> None:
    """Raise an error if `value`, which must be a scalar or one column, is a data frame."""
    if is_data_frame(value):
        raise TrackMinerError(
            "`{argument}` is a data frame, and must be a single value or one column.",
            argument=argument_name,
        )


def _is_checkable_class(value: Any) -> bool:
    """Return whether an argument that is annotated with `value` must be an instance of it.

    A `PerObjectValue` is not, because it stands for any number.
    """
    return (
        isinstance(value, type)
        and value not in (Any, PerObjectValue)
        and not getattr(value, "_is_protocol", False)
    )


def _find_space(arguments: dict[str, Any]) -> Space:
    """Return the space of the first tracks or trained model among `arguments`, or else the Earth."""
    for value in arguments.values():
        if isinstance(value, Tracks):
            return value.space
        if isinstance(value, BaseModel) and (space := value.get_training_space()):
            return space
    return EARTH
