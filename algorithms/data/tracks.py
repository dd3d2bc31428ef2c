"""`Tracks`: the fixes of many moving objects, with their tables, subsets and modified copies.

A fix is one timestamped position, and a step is the segment from a fix to the next one of its track.
A gap is a time between two consecutive fixes that is too long to interpolate across. The fields are
declared in `track_columns.py`, and interpolation is in `track_interpolation.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np

from ..arrays.operations import (
    compute_offsets,
    concatenate_ranges,
    find_unique_values,
)
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..display.summary import PREVIEW_ROW_COUNT, Summary, format_list, format_value
from ..errors import TrackMinerError
from ..geometry.geodesy import Space, is_on_earth
from ..geometry.shapes import LINE, POINT, Geometry
from ..progress import check_canceled
from .formatting import KMH_PER_MPS, format_template
from .labels import format_label, lookup_object_names, mark_selected_labels
from .table import Table, TabularResult, make_time_span_columns, to_datetime_column
from .track_interpolation import TrackInterpolation

_CLEAR_CACHE_FIX_COUNT = 2_000_000
"""`Tracks.clear_cache` has an effect only above this number of fixes."""
_MIN_REUSED_FIX_FRACTION = 0.9
"""`Tracks.filter_fixes` reuses the step lengths if it retains more than this fraction of the fixes."""
OPTIONAL_FIX_COLUMNS = ("z", "error_m", "reported_speed_mps", "reported_course_deg", "route_code")
"""The fields of `Tracks` that hold a value for each fix, or None. Model files store these names."""


@dataclass(frozen=True, eq=False)
class Tracks(TabularResult, TrackInterpolation):
    """Fixes sorted by object and time. Track `i` consists of the fixes `offsets[i]:offsets[i + 1]`.

    A track is either all fixes of an object, or one trip. No track is empty, and time strictly
    increases within each. Use `make_tracks` to build an instance from a data frame or from columns.

    `tracks["Cilla"]` selects an object by its id or name, and `tracks[["Cilla", "Toni"]]` several.
    A slice or a boolean mask selects tracks by position. Iteration yields each track as `Tracks`.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(["a", "a"], [0, 60], [0, 0.01], [0, 0])
    >>> tracks.lines["length_m"].round().tolist(), len(tracks.fixes)
    ([1113.0], 2)
    """

    def __getitem__(self, key: Any) -> Tracks:
        if isinstance(key, slice):
            return self.select(np.arange(len(self))[key])
        keys = np.ravel(np.asarray(key, dtype=object))
        if len(keys) == len(self) and all(isinstance(item, bool | np.bool_) for item in keys):
            return self.select(keys.astype(bool))
        is_selected = np.zeros(len(self), dtype=bool)
        for item in keys:
            is_match = self._mark_object_tracks(item)
            if not is_match.any():
                raise TrackMinerError(
                    "No object has the id or name '{key}'. The ids are: {ids}.",
                    key=format_value(item),
                    ids=format_list(self.unique_object_ids),
                )
            is_selected |= is_match
        return self.select(is_selected)

    def __contains__(self, key: object) -> bool:
        return bool(self._mark_object_tracks(key).any())

    def __iter__(self) -> Iterator[Tracks]:
        return (self.select(np.array([index])) for index in range(len(self)))

    def _mark_object_tracks(self, key: object) -> BoolArray:
        """Return whether each track's object has the id `key` or, if none has, the name `key`."""
        text = format_label(key)
        is_match = mark_selected_labels(self.object_ids, (text.strip(),))
        if is_match.any() or not self.names:
            return is_match
        return lookup_object_names(self.object_ids, self.names) == text

    def build_summary(self) -> Summary:
        """Return the numbers of objects and fixes, their period and extent, and the first fixes."""
        title = format_template(
            "Tracks: {objects:,} {objects:object|objects}, "
            + ("" if self.trip_ids is None else "{trips:,} {trips:trip|trips}, ")
            + "{fixes:,} {fixes:fix|fixes}",
            objects=len(self.unique_object_ids),
            trips=len(self),
            fixes=self.n_fixes,
        )
        if not self.n_fixes:
            return Summary(title)
        period = to_datetime_column(np.array([self.start_time.min(), self.end_time.max()]))
        period_text = " to ".join(np.datetime_as_string(period, "s")).replace("T", " ")
        x_name, y_name = ("lon", "lat") if is_on_earth(self.space) else ("x", "y")
        rejected_count = 0 if self.faults is None else np.count_nonzero(self.faults)
        properties = {
            "objects": format_list(lookup_object_names(self.unique_object_ids, self.names)),
            "time": f"{period_text} UTC" if self.is_timed else "",
            x_name: f"{format_value(self.x.min())} to {format_value(self.x.max())}",
            y_name: f"{format_value(self.y.min())} to {format_value(self.y.max())}",
            "input columns": ", ".join(
                f"{role}={name!r}" for role, name in (self.column_names or {}).items()
            ),
            "dropped rows": f"{rejected_count:,}" if rejected_count else "",
        }
        preview = self.filter_fixes(np.arange(self.n_fixes) <= PREVIEW_ROW_COUNT)
        preview = preview.filter_fixes(preview.row >= 0)
        fixes = preview.fixes
        fixes = replace(fixes, columns={**fixes.columns, x_name: preview.x, y_name: preview.y})
        return Summary(title, properties, fixes.build_summary().columns)

    def plot(self, column: str | None = None, ax: Any = None, **style: Any) -> Any:
        """Draw a line for each track as a matplotlib map.

        Parameters
        ----------
        column : str, optional
            A column of `lines` colors whole tracks. "time", "speed_kmh" or another column of the
            input frame colors each step by its first fix. By default each object has a color.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is created.
        **style
            The options of `Table.plot`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        table = self.lines.with_object_names(self.names)
        if column is None or column in list(table.columns):
            return table.plot(column or ("object_name" if self.names else None), ax, **style)
        start_index = np.flatnonzero(np.isfinite(self.step_s))
        vertex_index = np.column_stack([start_index, start_index + 1]).ravel()
        offsets = 2 * np.arange(len(start_index) + 1)
        columns = {
            "time": to_datetime_column(self.time[start_index]),
            "speed_kmh": KMH_PER_MPS * (self.step_m / self.step_s)[start_index],
        }
        steps = Table(
            columns,
            Geometry(LINE, self.space, self.x[vertex_index], self.y[vertex_index], offsets),
            np.maximum(self.row, ~self.row)[start_index],
            attributes=self.attributes,
        )
        return steps.plot(column, ax, **style)

    @property
    def table(self) -> Table:
        """The main table: `lines` if the tracks are trips, and otherwise `fixes`."""
        return self.fixes if self.trip_ids is None else self.lines

    @property
    def lines(self) -> Table:
        """A table with a row and a line geometry for each track."""
        columns = {
            **self.get_id_columns(),
            **make_time_span_columns(self.start_time, self.end_time),
            "length_m": self.length_m,
            "n_points": np.add.reduceat(self.row >= 0, self.first_fix_index, dtype=np.int64),
        }
        first_row = self.row[self.first_fix_index]
        return Table(columns, self.geometry, np.where(first_row < 0, ~first_row, first_row))

    @property
    def fixes(self) -> Table:
        """A table with a row and a point geometry for each fix that is not interpolated."""
        observed = self.filter_fixes(self.row >= 0)
        columns = {
            **observed.get_id_columns(observed.track),
            "time": to_datetime_column(observed.time),
        }
        points = Geometry(POINT, observed.space, observed.x, observed.y)
        return Table(columns, points, observed.row, attributes=self.attributes)

    @property
    def geometry(self) -> Geometry:
        """A line for each track, with heights and times if the tracks have them."""
        time = self.time if self.is_timed else None
        return Geometry(LINE, self.space, self.x, self.y, self.offsets, self.z, time)

    def get_id_columns(
        self, selection: IndexArray | BoolArray | slice = slice(None), prefix: str = ""
    ) -> dict[str, AnyArray]:
        """Return the table columns `object_id` and, for trips, `trip_id` of the selected tracks.

        `prefix` is prepended to both column names.
        """
        columns = {f"{prefix}object_id": self.object_ids[selection]}
        if self.trip_ids is not None:
            columns[f"{prefix}trip_id"] = self.trip_ids[selection]
        return columns

    def require_one_track_per_object(self, argument_name: str = "tracks") -> None:
        """Raise an error that names `argument_name` if any object has several tracks.

        Analyses of stays and gaps call this, because trips omit both.
        """
        if len(self) and self.object_index.max() + 1 < len(self):
            raise TrackMinerError(
                "`{argument}` is split into trips, but this analysis needs one track for each "
                "object, including its stays and gaps. Use the original tracks, without trip ids.",
                argument=argument_name,
            )

    def select_optional_columns(self, fix_index: IndexArray | slice) -> dict[str, Any]:
        """Return those of `OPTIONAL_FIX_COLUMNS` that are present, at `fix_index`, by field name."""
        columns = {name: getattr(self, name) for name in OPTIONAL_FIX_COLUMNS}
        return {name: column[fix_index] for name, column in columns.items() if column is not None}

    def clear_cache(self) -> None:
        """Free the cached per-fix columns of large tracks that are not trips.

        A job calls this before it continues with other tracks, to lower its peak memory.
        """
        if self.n_fixes > _CLEAR_CACHE_FIX_COUNT and self.trip_ids is None:
            self.derived_cache.clear_columns(min_row_count=self.n_fixes)

    def select_fix_ranges(self, start_index: IndexArray, stop_index: IndexArray) -> Tracks:
        """Return one track for each range of fixes `start_index[i]:stop_index[i]`.

        Each range must be non-empty and lie within one track.
        """
        if np.array_equal(start_index, self.first_fix_index) and np.array_equal(
            stop_index, self.last_fix_index + 1
        ):
            # The ranges are the present tracks, so the cache can be shared too.
            return self.with_metadata(faults=None, removed=None, unread=None)
        if np.array_equal(np.append(start_index, self.n_fixes), np.append(0, stop_index)):
            # The ranges cover all fixes in order, so the columns can be shared.
            fix_index: IndexArray | slice = slice(None)
        else:
            fix_index = concatenate_ranges(start_index, stop_index)
        result = self.regroup_fixes(fix_index, compute_offsets(stop_index - start_index))
        return result.with_step_classes_from(self, fix_index)

    def with_step_classes_from(self, source: Tracks, fix_index: IndexArray | slice) -> Tracks:
        """Return a copy in which step `i` has the class of step `fix_index[i]` of `source`, if any."""
        if source.step_classes is None:
            return self
        step_classes = source.step_classes[fix_index].copy()
        step_classes[self.last_fix_index] = 0
        return self.with_metadata(step_classes=step_classes)

    def select(self, selection: IndexArray | BoolArray) -> Tracks:
        """Return the tracks in `selection`, which is a boolean mask or an array of track indices."""
        return self.select_fix_ranges(
            self.first_fix_index[selection], self.last_fix_index[selection] + 1
        )

    def filter_fixes(self, is_selected: BoolArray) -> Tracks:
        """Return the fixes where `is_selected` is true. Tracks that become empty are omitted."""
        if is_selected.all():
            return self
        fix_index = np.flatnonzero(is_selected)
        offsets = find_unique_values(fix_index.searchsorted(self.offsets))
        result = self.regroup_fixes(fix_index, offsets)
        has_step_lengths = self.derived_cache.get_column(Tracks.step_m) is not None
        if has_step_lengths and len(fix_index) > _MIN_REUSED_FIX_FRACTION * self.n_fixes:
            result.reuse_step_lengths(self, fix_index)
        return result

    def until(self, time: float | None) -> Tracks:
        """Return the fixes at or before `time`, in Unix seconds, or all fixes if it is None."""
        return self if time is None else self.filter_fixes(self.time <= time)

    def select_time_range(self, start_time: float, stop_time: float) -> Tracks:
        """Return the fixes with `start_time <= time < stop_time`."""
        track_index = np.arange(len(self))
        start_index = self.find_fix_at_or_after(track_index, np.full(len(self), start_time))
        stop_index = self.find_fix_at_or_after(track_index, np.full(len(self), stop_time))
        has_fixes = start_index < stop_index
        return self.select_fix_ranges(start_index[has_fixes], stop_index[has_fixes])

    def regroup_fixes(self, fix_index: IndexArray | slice, offsets: IndexArray) -> Tracks:
        """Return the fixes in `fix_index` as new tracks, whose boundaries are `offsets`.

        Each new track has the ids of its first fix. With a slice, the columns are views.
        """
        check_canceled(offsets[-1])
        if isinstance(fix_index, slice):
            first_fix_index = offsets[:-1] + (fix_index.start or 0)
        else:
            first_fix_index = fix_index[offsets[:-1]]
        source_track_index = self.find_track_index(first_fix_index)
        result = Tracks(
            time=self.time[fix_index],
            x=self.x[fix_index],
            y=self.y[fix_index],
            row=self.row[fix_index],
            offsets=offsets,
            object_ids=self.object_ids[source_track_index],
            trip_ids=None if self.trip_ids is None else self.trip_ids[source_track_index],
            space=self.space,
            is_timed=self.is_timed,
            is_screened=self.is_screened,
            names=self.names,
            kinds=self.kinds,
            is_lifted=self.is_lifted,
            attributes=self.attributes,
            **self.select_optional_columns(fix_index),
        )
        if (points := self.derived_cache.get_column(Tracks.points)) is not None:
            points = (
                points[fix_index]
                if isinstance(fix_index, slice)
                else points.take(fix_index, axis=0)
            )
            result.derived_cache.set_column(Tracks.points, points)
        return result

    def reuse_step_lengths(self, source: Tracks, source_index: IndexArray) -> None:
        """Cache `step_m`, measuring only the steps that `source` does not have.

        Fix `i` must be the fix `source_index[i]` of `source`, or have -1 there if it is new.
        """
        step_m = source.step_m.take(source_index)
        is_new_step = (np.diff(source_index) != 1) | (source_index[:-1] < 0)
        step_index = np.flatnonzero(is_new_step)
        step_m[step_index] = self.space.distance(
            self.get_points(step_index), self.get_points(step_index + 1)
        )
        step_m[self.last_fix_index] = 0
        self.derived_cache.set_column(Tracks.step_m, step_m)

    def with_trip_ids(self, trip_ids: LabelArray | None) -> Tracks:
        """Return the same tracks with other `trip_ids`, of shape (n_tracks,)."""
        return self.with_metadata(trip_ids=trip_ids)

    def with_metadata(self, **field_values: Any) -> Tracks:
        """Return a copy with other `field_values`, which shares the cache.

        No cached value may depend on the fields that are replaced.
        """
        if "row" in field_values:
            field_values.setdefault("attributes", None)  # The new `row` does not index them.
        result = replace(self, **field_values)
        result.derived_cache.share_columns(self.derived_cache)
        result.derived_cache.share_results(self.derived_cache)
        return result

    def replace_columns(self, **columns: Any) -> Tracks:
        """Return a copy with other `columns`, without the statistics of the present ones."""
        return replace(
            self, motion_statistics=None, dataset_defaults=None, step_classes=None, **columns
        )

    def repeat_previous_positions(self, fix_index: IndexArray) -> Tracks:
        """Return a copy in which each fix in `fix_index` has the position of the fix before it.

        `fix_index` must not contain the first or last fix of a track, or two consecutive fixes.
        """

        def repeat_previous_rows(column: FloatArray) -> FloatArray:
            column = column.copy()
            column[fix_index] = column[fix_index - 1]
            return column

        result = self.replace_columns(
            x=repeat_previous_rows(self.x),
            y=repeat_previous_rows(self.y),
            z=None if self.z is None else repeat_previous_rows(self.z),
        )
        points = repeat_previous_rows(self.points)
        step_m = self.step_m.copy()
        step_m[fix_index - 1] = 0
        step_m[fix_index] = self.space.distance(points[fix_index], points[fix_index + 1])
        result.derived_cache.set_column(Tracks.points, points)
        result.derived_cache.set_column(Tracks.step_m, step_m)
        result.derived_cache.share_columns(
            self.derived_cache,
            Tracks.step_s,
            Tracks.monotonic_time,
            Tracks.track,
            Tracks.object_index,
        )
        return result

    def with_elevated_points(self) -> Tracks:
        """Return a copy whose `points` lie at the heights `z`, so that distances are 3-D."""
        return self.replace_columns(z=self.interpolate_heights_m(), is_lifted=True)

    def concatenate_tracks(self, *others: Tracks) -> Tracks:
        """Return these tracks followed by those of `others`, without sorting or merging them.

        The result has `trip_ids`, `z` and `step_classes` only if every part has them. A part that
        lacks a reported column, such as `error_m`, contributes NaN to it.
        """
        parts = (self, *others)
        has_one_input = all(part.attributes is self.attributes for part in others)

        def concatenate_optional(columns: list[Any]) -> AnyArray | None:
            return None if any(column is None for column in columns) else np.concatenate(columns)

        def concatenate_reported(columns: list[FloatArray | None]) -> FloatArray | None:
            if all(column is None for column in columns):
                return None
            return np.concatenate(
                [
                    np.full(part.n_fixes, np.nan) if column is None else column
                    for part, column in zip(parts, columns, strict=True)
                ]
            )

        result = Tracks(
            time=np.concatenate([part.time for part in parts]),
            x=np.concatenate([part.x for part in parts]),
            y=np.concatenate([part.y for part in parts]),
            row=np.concatenate([part.row for part in parts]),
            offsets=compute_offsets(np.concatenate([part.n_fixes_per_track for part in parts])),
            object_ids=np.concatenate([part.object_ids for part in parts]),
            trip_ids=concatenate_optional([part.trip_ids for part in parts]),
            z=concatenate_optional([part.z for part in parts]),
            space=self.space,
            is_timed=self.is_timed,
            is_screened=all(part.is_screened for part in parts),
            names={id_text: name for part in parts for id_text, name in part.names.items()},
            kinds={id_text: kind for part in parts for id_text, kind in part.kinds.items()},
            is_lifted=self.is_lifted,
            attributes=self.attributes if has_one_input else None,
            error_m=concatenate_reported([part.error_m for part in parts]),
            reported_speed_mps=concatenate_reported([part.reported_speed_mps for part in parts]),
            route_code=concatenate_reported([part.route_code for part in parts]),
            reported_course_deg=concatenate_reported([part.reported_course_deg for part in parts]),
            step_classes=concatenate_optional([part.step_classes for part in parts]),
        )
        if all(part.is_lifted == self.is_lifted for part in others):
            for column in (Tracks.points, Tracks.step_m):
                if self.derived_cache.get_column(column) is not None:
                    values = np.concatenate([column.__get__(part) for part in parts])
                    result.derived_cache.set_column(column, values)
        return result


def cache_on_tracks[Result](compute: Callable[..., Result]) -> Callable[..., Result]:
    """Decorate `compute(tracks, *arguments)` so that its result is cached on `tracks`.

    The arguments must be positional and hashable. The result should be small, because it lives as
    long as the tracks.
    """

    @wraps(compute)
    def get_or_compute(tracks: Tracks, *arguments: Hashable) -> Result:
        return tracks.derived_cache.get_or_compute(
            (compute, *arguments), lambda: compute(tracks, *arguments)
        )

    return get_or_compute


def build_tracks_from_points(
    points: PointArray, time: FloatArray, space: Space, offsets: IndexArray | None = None
) -> Tracks:
    """Return computed paths as tracks, whose object ids are 0, 1, 2 and so on.

    Parameters
    ----------
    points : array of shape (n_fixes, 3) or (n_tracks, n_fixes_per_track, 3)
        Cartesian positions in metres.
    time : array of shape (n_fixes,) or (n_tracks, n_fixes_per_track)
        Unix time in seconds.
    space : Space
        The coordinate space of `points`.
    offsets : array of int, of shape (n_tracks + 1,), optional
        The boundaries of the tracks. By default each row of `time` is a track.
    """
    if offsets is None:
        offsets = np.arange(len(time) + 1) * time.shape[1]
    x, y = space.coordinates(points.reshape(-1, 3))
    time = time.ravel()
    object_ids = np.arange(len(offsets) - 1)
    return Tracks(time, x, y, np.arange(len(time)), offsets, object_ids, space=space)
