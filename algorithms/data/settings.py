"""Declaring and validating settings.

Each default and bound is declared once here, and serves both scripts and the tools' dialogs.

A `PerObjectValue` is a setting with a separate value for each moving object. A task is an optional
label of a fix, such as the job that its object was doing.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from datetime import date, datetime, timedelta, tzinfo
from numbers import Real
from typing import Any, Self

import numpy as np

from ..display.summary import HtmlSummarized
from ..errors import TrackMinerError
from ..timestamps.parsing import parse_times
from ..timestamps.time_zones import DAY_S, UTC, parse_time_zone
from .labels import format_label, parse_label_list
from .per_object import PerObjectValue
from .reported_values import ERROR_KINDS, SPEED_UNITS

DERIVED: Any = None
"""The default of a setting whose value is derived from the data.

In every settings class `None` equals omitting the field, and `math.inf` disables an upper limit.
"""
_MIN_POSITIVE_VALUE = 1e-3
"""The lower bound of distances (m) and durations (s) that must be positive."""
_NUMERIC_KINDS = ("distance", "duration", "count", "number")
"""The values of `SettingSpec.kind` that have bounds."""


@dataclass(frozen=True)
class SettingSpec:
    """The kind, default and bounds of one setting. Distances are in metres, durations in seconds.

    Examples
    --------
    >>> SettingSpec("count", default=3).validate_value("top", 5.0)
    5
    """

    kind: str
    """One of distance, duration, count, number, flag, choice, instant, day, labels and zone."""
    default: Any = None
    """The value that replaces None. If it is None too, the setting is derived or unset."""
    min_value: float = 0
    """The inclusive lower bound of a numeric setting."""
    most: float = math.inf
    """The inclusive upper bound of a numeric setting."""
    options: tuple[str, ...] = ()
    """The allowed values of a choice."""

    def validate_value(self, name: str, value: Any) -> Any:
        """Return `value` converted to the setting's type. A `PerObjectValue` is returned unchanged.

        Raises
        ------
        TrackMinerError
            If `value` is invalid. The message calls the argument `name`.
        """
        if value is None:
            if self.default is None:
                return None
            value = self.default
        if isinstance(value, PerObjectValue):
            return value
        parsed_value = _PARSERS_BY_KIND[self.kind](value)
        if self.options and parsed_value not in self.options:
            raise TrackMinerError(
                "`{argument}` is '{value}', and must be one of: {options}.",
                argument=name,
                value=value,
                options=", ".join(self.options),
            )
        if self.kind == "flag" and parsed_value is None:
            raise TrackMinerError(
                "`{argument}` is {value}, and must be the boolean True or False.",
                argument=name,
                value=repr(value),
            )
        if self.kind in _NUMERIC_KINDS and (
            parsed_value is None or not self.min_value <= parsed_value <= self.most
        ):
            raise TrackMinerError(
                "`{argument}` is {value}, and must be a number from {min_value:g} to {max_value:g}.",
                argument=name,
                value=value,
                min_value=self.min_value,
                max_value=self.most,
            )
        if parsed_value is None:
            raise TrackMinerError(
                "`{argument}` is '{value}', which is not a valid time, or is a local time that "
                "daylight saving skips or repeats. Write it with its UTC offset, such as "
                "2024-03-31T14:30:00+02:00.",
                argument=name,
                value=value,
            )
        return parsed_value


class Settings(HtmlSummarized):
    """Base class of frozen dataclasses that validate the fields made by the `declare_*` functions."""

    def __post_init__(self) -> None:
        for dataclass_field in fields(self):  # type: ignore[arg-type]
            name = dataclass_field.name
            if spec := dataclass_field.metadata.get("setting"):
                object.__setattr__(self, name, spec.validate_value(name, getattr(self, name)))
            elif getattr(self, name) is None and dataclass_field.default is not MISSING:
                object.__setattr__(self, name, dataclass_field.default)
            elif dataclass_field.type == "str":
                # The name of a time zone may be passed as a `tzinfo`.
                object.__setattr__(self, name, str(getattr(self, name)))

    @classmethod
    def from_keywords(cls, **values: Any) -> Self:
        """Create an instance, or raise an error that lists the fields if a keyword is unknown."""
        require_known_keywords(values, [item.name for item in fields(cls)])  # type: ignore[arg-type]
        return cls(**values)

    @classmethod
    def setting(cls, name: str) -> SettingSpec:
        """Return the kind, default and bounds of the field `name`."""
        return cls.__dataclass_fields__[name].metadata["setting"]  # type: ignore[attr-defined]


def require_known_keywords(keywords: Iterable[str], known_names: Sequence[str]) -> None:
    """Raise an error that lists `known_names` if one of `keywords` is not among them."""
    for keyword in keywords:
        if keyword not in known_names:
            raise TrackMinerError(
                "There is no argument `{argument}`. Choose from: {options}.",
                argument=keyword,
                options=", ".join(name for name in known_names if name != "self"),
            )


def _create_field(spec: SettingSpec) -> Any:
    """Return a dataclass field that has the default of `spec`, and `spec` in its metadata."""
    return field(default=spec.default, metadata={"setting": spec})


def declare_distance(default: float | None = None, min_value: float = _MIN_POSITIVE_VALUE) -> Any:
    """Declare a field for a distance in metres."""
    return _create_field(SettingSpec("distance", default, min_value))


def declare_duration(default: float | None = None, min_value: float = _MIN_POSITIVE_VALUE) -> Any:
    """Declare a field for a duration in seconds, which also accepts a `timedelta`."""
    return _create_field(SettingSpec("duration", default, min_value))


def declare_count(default: int | None = None, min_value: int = 1, max_value: int = 10**9) -> Any:
    """Declare a field for an integer from `min_value` to `max_value`."""
    return _create_field(SettingSpec("count", default, min_value, max_value))


def declare_number(
    default: float | None = None, min_value: float = 0, max_value: float = math.inf
) -> Any:
    """Declare a field for a float from `min_value` to `max_value`."""
    return _create_field(SettingSpec("number", default, min_value, max_value))


def declare_flag(default: bool | None = False) -> Any:
    """Declare a field for a boolean."""
    return _create_field(SettingSpec("flag", default))


def declare_choice(options: Sequence[str], default: str | None = None) -> Any:
    """Declare a field for one of `options`. Without `default`, the first is the default."""
    return _create_field(SettingSpec("choice", default or options[0], options=tuple(options)))


def declare_timestamp() -> Any:
    """Declare a field for Unix seconds, which also accepts a `datetime` or text (by default UTC)."""
    return _create_field(SettingSpec("instant"))


def declare_date() -> Any:
    """Declare a field for days since 1970-01-01, which also accepts a date."""
    return _create_field(SettingSpec("day"))


def declare_labels() -> Any:
    """Declare a field for ids or tasks: one label, a sequence, or comma-separated text."""
    return _create_field(SettingSpec("labels", ()))


def declare_time_zone(default: tzinfo | None = None) -> Any:
    """Declare a field for a `tzinfo`, which also accepts a name such as Europe/Athens."""
    return _create_field(SettingSpec("zone", default))


def declare_nested_settings(settings_class: type[Settings], **field_names: str) -> Any:
    """Declare a field for an instance of `settings_class`, or None.

    `field_names` maps each keyword that a public function accepts to a field of that class.
    """
    return field(default=None, metadata={"nested": (settings_class, field_names)})


def _parse_number(value: Any) -> float | None:
    """Return `value` as a float, or None if it is a boolean or not a real number."""
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else None


def _parse_flag(value: Any) -> bool | None:
    """Accept booleans, 0 and 1. Text is rejected, because "false" would be truthy."""
    return bool(value) if isinstance(value, (Real, np.bool_)) and value in (0, 1) else None


def _parse_integer(value: Any) -> int | None:
    """Return `value` as an int, or None if it is not a whole number."""
    number = _parse_number(value)
    return int(number) if number is not None and number.is_integer() else None


def _parse_duration_s(value: Any) -> float | None:
    """Return a number or a time delta as seconds, or None for any other `value`."""
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    return value.total_seconds() if isinstance(value, timedelta) else _parse_number(value)


def _parse_timestamp(value: Any) -> float | None:
    """Return `value` as Unix seconds, or None if it is not a valid, unambiguous time."""
    raw_value = value.isoformat() if isinstance(value, (date, datetime)) else value
    unix_time = parse_times(np.array([raw_value]), allow_relative_times=True).unix_time[0]
    return float(unix_time) if np.isfinite(unix_time) else None


def _parse_epoch_day(value: Any) -> int | None:
    """Return `value` as days since 1970-01-01, or None if it is not a date or a whole number."""
    if isinstance(value, Real):
        return _parse_integer(value)
    unix_time = _parse_timestamp(value.date() if isinstance(value, datetime) else value)
    return None if unix_time is None else int(unix_time // DAY_S)


def _parse_labels(value: Any) -> tuple[str, ...]:
    """Return one label, a sequence of labels or comma-separated text as a tuple of texts."""
    if isinstance(value, str):
        return parse_label_list(value)
    items = value if isinstance(value, Iterable) else [value]
    return tuple(format_label(item).strip() for item in items)


_PARSERS_BY_KIND: dict[str, Any] = {
    "distance": _parse_number,
    "duration": _parse_duration_s,
    "count": _parse_integer,
    "number": _parse_number,
    "flag": _parse_flag,
    "choice": str,
    "instant": _parse_timestamp,
    "day": _parse_epoch_day,
    "labels": _parse_labels,
    "zone": lambda value: value if isinstance(value, tzinfo) else parse_time_zone(str(value)),
}
"""For each `SettingSpec.kind`, the function that converts a value. None means an invalid value."""


@dataclass(frozen=True)
class Arguments(Settings):
    """The defaults and bounds of function arguments that belong to no settings class.

    A default of None means that the function derives the value from the data, or does not use it.

    Examples
    --------
    >>> Arguments.top, Arguments.setting("resolution").most
    (3, 15)
    """

    top: int = declare_count(3, max_value=1000)
    """The number of ranked predictions to return for each query."""
    k: int = declare_count(5, max_value=1000)
    """The number of nearest neighbours in track clustering and similarity search."""
    as_of: float | None = declare_timestamp()
    """The time at which a prediction is made, in Unix seconds."""
    max_gap: float = declare_duration()
    """The longest time between two fixes that is interpolated across, in seconds."""
    max_speed: float = declare_number(min_value=_MIN_POSITIVE_VALUE / 10)
    """The speed between two consecutive fixes above which one is an outlier, in m/s."""
    min_duration: float = declare_duration(min_value=0)
    """The minimum duration of an encounter or a group, in seconds."""
    max_distance: float = declare_distance()
    """The separation at which two objects have an encounter, in metres."""
    min_probability: float = declare_number(0.1, max_value=1)
    """The probability below which a predicted encounter or arrival is not listed."""
    vertical_distance: float = declare_distance(250)
    """The difference in height within which two objects have a predicted encounter, in metres."""
    place_size: float = declare_distance()
    """The maximum width of a place, in metres."""
    name_distance: float = declare_distance(200, min_value=0)
    """The maximum distance from a place to the point or polygon that names it, in metres."""
    resolution: int = declare_count(min_value=0, max_value=15)
    """The H3 resolution."""
    min_count: int | None = declare_count()
    """The minimum support of a pattern or a flow, as a count."""
    min_share: float | None = declare_number(max_value=1)
    """The minimum support of a pattern, as a fraction."""
    train_share: float = declare_number(0.7, min_value=0.01, max_value=0.99)
    """The fraction of the trips, visits or days that an evaluation uses as training data."""
    split: str = declare_choice(("auto", "one date", "each object"))
    """Whether training and test data are split at one date, or at a date for each object."""
    seen_share: float = declare_number(0.5, max_value=1)
    """The fraction of a test trip that is observed before its destination is predicted."""
    route_cases: int = declare_count(5000)
    """The maximum number of test cases in a route evaluation."""
    place_cases: int = declare_count(3000)
    """The maximum number of test cases in a next-place evaluation."""
    rebuild_after: int = declare_count(20, min_value=0)
    """The number of new stays of one object after which places are clustered again; 0 for never."""
    training_days: int | None = declare_count()
    """The number of days of fixes that a learning watch list keeps at each refit."""
    n_regions: int = declare_count(8, max_value=1000)
    """The number of regions of the k-means routine method."""
    weight: float = declare_number(1)
    """The weight of one term in a combined score or distance."""
    metric: str = declare_choice(("sthd", "hausdorff", "mfhd"))
    """The distance between tracks in similarity search.

    The options are the spatio-temporal, the classic and the multi-factor Hausdorff distance.
    """
    frequent_method: str = declare_choice(("stretches", "ps-tree"))
    """The method that finds frequent routes.

    "stretches" finds the path sections that many trips share, and "ps-tree" counts sequences of
    hexagonal cells in a prefix tree.
    """
    route_method: str = declare_choice(("auto", "ps-tree", "straight"))
    """The route prediction method.

    "auto" follows similar past trips, "ps-tree" follows a prefix tree of hexagonal cells, and
    "straight" extrapolates the current velocity.
    """
    place_method: str = declare_choice(("auto", "lp-mt", "ppm-c", "markov"))
    """The next-place prediction method.

    "auto" is a learned ranking of candidate places. The others are published methods: a Markov
    chain plus a movement tendency, prediction by partial matching, and a plain Markov chain.
    """
    zone: tzinfo = declare_time_zone(UTC)
    """The time zone of local days and hours."""
    grouping: str = declare_choice(("auto", "grid"))
    """The method that clusters stays into places."""
    period: float = declare_duration()
    """The length of the time bins of aggregated counts, in seconds."""
    interval: float = declare_duration()
    """The sampling interval of resampled tracks, in seconds."""
    resampling: str = declare_choice(("regular", "smooth", "simplify"))
    """The resampling method."""
    tolerance: float = declare_distance()
    """The maximum deviation of a simplified track from the original, in metres."""
    noise: float = declare_distance()
    """The standard deviation of the position error that smoothing assumes, in metres."""
    margin: float = declare_distance(min_value=0)
    """The distance in metres within which an object can turn back at a gate or at the edge of a zone."""
    error_kind: str = declare_choice(ERROR_KINDS)
    """What a column of reported position errors holds."""
    speed_unit: str = declare_choice(SPEED_UNITS)
    """The unit of a column of reported speeds."""
    n_flows: int | None = declare_count()
    """The number of largest origin-destination flows to return."""
    scenario: str = declare_choice(("behaviours", "walks", "fleet", "stays"))
    """The simulation scenario."""
    n_tracks: int | None = declare_count(max_value=250_000)
    """The number of tracks to simulate."""
    seed: int = declare_count(0, min_value=0, max_value=2**31 - 1)
    """The seed of the random number generator."""
    boolean: bool = declare_flag()
    """The specification of any boolean argument."""
    distance: float = declare_distance()
    """The maximum distance between two objects in an encounter, in metres."""


def validate_argument(spec_name: str = "", **argument: Any) -> Any:
    """Validate one keyword `argument` against a field of `Arguments`, and return the converted value.

    The field is `spec_name`, or by default the one with the keyword's name. An error message always
    names the keyword.

    >>> validate_argument(max_gap=timedelta(minutes=2))
    120.0
    >>> validate_argument("route_method", method="straight")
    'straight'
    """
    [(name, value)] = argument.items()
    return Arguments.setting(spec_name or name).validate_value(name, value)
