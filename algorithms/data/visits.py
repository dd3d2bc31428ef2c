"""`Visits`: which object was at which place, and when.

A place may be a zone, an H3 cell or a cluster of stays.

A gap is a time between two consecutive fixes that is too long to interpolate across. A `Space` is
the Earth or a plane, and points are 3-D Cartesian positions on it, in meters. A task is an optional
label of a fix, such as the job that its object was doing.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import (
    compute_group_centroids,
    compute_group_index,
    factorize,
)
from ..arrays.read_only import ReadOnlyFields, cached_array
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..errors import TrackMinerError
from ..geometry.geodesy import EARTH, Space
from ..geometry.shapes import Geometry
from .assembly import parse_time_column
from .input_columns import encode_ids, to_column_array
from .table import Table, TabularResult, make_time_span_columns


@dataclass(frozen=True, eq=False)
class Visits(TabularResult, ReadOnlyFields):
    """Visits as immutable columns, sorted by object and start time. Build them with `Visits.of`.

    Examples
    --------
    >>> visits = Visits.of(["tug", "tug"], ["yard", "pier"], [900, 0], [1200, 600])
    >>> visits.table["place_id"].tolist(), visits.table["duration_s"].tolist()
    (['pier', 'yard'], [600.0, 300.0])
    """

    object_ids: LabelArray
    """Shape (n_visits,): the id of the visiting object."""
    place_ids: LabelArray
    """Shape (n_visits,): the id of the visited place."""
    start: FloatArray
    """Shape (n_visits,): the arrival time, in Unix seconds."""
    end: FloatArray
    """Shape (n_visits,): the departure time, in Unix seconds."""
    row: IndexArray
    """Shape (n_visits,): the input row index of the visit, or of its first fix."""
    points: PointArray | None = None
    """Shape (n_visits, 3): Cartesian positions in metres, NaN where a position is missing."""
    space: Space = EARTH
    """The coordinate space of `points`."""
    trip_ids: LabelArray | None = None
    """Shape (n_visits,): the id of the trip that the visit belongs to."""
    tasks: LabelArray | None = None
    """Shape (n_visits,): the task label, or None for a visit that has none."""
    n_points: IndexArray | None = None
    """Shape (n_visits,): the number of fixes during the visit."""
    complete: BoolArray | None = None
    """Shape (n_visits,): false if a gap or an end of the track hides the arrival or the departure."""
    seen_arriving: BoolArray | None = None
    """Shape (n_visits,): false if the object was already there when its track started or resumed."""
    names: dict[str, str] = field(default_factory=dict)
    """The display name of each object that has one, keyed by the text of its id."""
    observed_fraction: FloatArray | None = None
    """Shape (n_visits,): the fraction of the visit's duration that is not inferred across gaps."""

    @classmethod
    def of(
        cls,
        object_ids: ArrayLike,
        place_ids: ArrayLike,
        start: ArrayLike,
        end: ArrayLike,
        points: PointArray | None = None,
        space: Space = EARTH,
        *,
        tasks: ArrayLike | None = None,
        complete: ArrayLike | None = None,
        seen_arriving: ArrayLike | None = None,
    ) -> Visits:
        """Build visits from columns with one value per visit, in any row order.

        Parameters
        ----------
        object_ids, place_ids : array, list or pandas column
            The visiting object and the visited place. No id may be missing.
        start, end : array, list or pandas column
            The arrival and departure times, in any form that `make_tracks` accepts.
        points : array of shape (n_visits, 3), optional
            Cartesian positions in metres, as from `space.embed(x, y)`.
        space : Space, default EARTH
            The coordinate space of `points`.
        tasks : array-like, optional
            The task label of each visit.
        complete : array-like of bool, optional
            Whether each visit was observed from arrival to departure. By default all were.
        seen_arriving : array-like of bool, optional
            Whether each arrival was observed.

        Returns
        -------
        Visits
            Sorted by object, start, end and place.
        """
        unique_object_ids, object_index = encode_ids(to_column_array(object_ids))
        unique_place_ids, place_index = encode_ids(to_column_array(place_ids))
        start_time = parse_time_column(start).unix_time
        end_time = parse_time_column(end).unix_time
        lengths = [len(column) for column in (object_index, place_index, start_time, end_time)]
        if len(set(lengths)) > 1:
            raise TrackMinerError(
                "`object_ids`, `place_ids`, `start` and `end` differ in length: {lengths}. Each "
                "must have one value per visit.",
                lengths=", ".join(map(str, lengths)),
            )
        has_missing_id = (object_index < 0).any() or (place_index < 0).any()
        if has_missing_id or not (start_time <= end_time).all():
            raise TrackMinerError(
                "Every visit needs values for `object_ids` and `place_ids`, and a `start` that is "
                "not after its `end`. Correct or remove the visits that lack them."
            )
        visits = cls(
            object_ids=unique_object_ids[object_index],
            place_ids=unique_place_ids[place_index],
            start=start_time,
            end=end_time,
            row=np.arange(len(start_time)),
            points=points,
            space=space,
            tasks=None if tasks is None else np.asarray(tasks, dtype=object),
            complete=None if complete is None else np.asarray(complete, dtype=bool),
            seen_arriving=None if seen_arriving is None else np.asarray(seen_arriving, dtype=bool),
        )
        return visits.select(np.lexsort((place_index, end_time, start_time, object_index)))

    def __len__(self) -> int:
        return len(self.start)

    def select(self, selection: IndexArray | BoolArray) -> Visits:
        """Return the visits in `selection`, which is a boolean mask or an array of indices."""
        columns = {name: column[selection] for name, column in self._array_fields.items()}
        return replace(self, **columns)

    @property
    def is_complete(self) -> BoolArray:
        """Shape (n_visits,): `complete`, or all true if that is None."""
        return np.ones(len(self), dtype=bool) if self.complete is None else self.complete

    @property
    def has_durations(self) -> bool:
        """Whether any visit ends after it starts. Check-ins and call records have no duration."""
        return bool((self.end > self.start).any())

    def until(self, time: float | None) -> Visits:
        """Return the visits as they were known at `time`, or all visits if it is None.

        A visit that is in progress at `time` ends then, and is marked as incomplete.
        """
        return self if time is None else self.select(self.start <= time).truncate_end_times(time)

    def select_time_range(self, start_time: float, stop_time: float) -> Visits:
        """Return the visits that end at or after `start_time` and start before `stop_time`.

        A visit that is in progress at `stop_time` ends then, and is marked as incomplete.
        """
        is_in_range = (self.end >= start_time) & (self.start < stop_time)
        return self.select(is_in_range).truncate_end_times(stop_time)

    def truncate_end_times(self, time: FloatArray | float) -> Visits:
        """Return a copy in which visits that end after `time` end at `time` and are incomplete."""
        is_complete = self.is_complete & (self.end <= time)
        return replace(self, end=np.minimum(self.end, time), complete=is_complete)

    def concatenate_visits(self, *others: Visits) -> Visits:
        """Return these visits followed by `others`, unsorted, with the columns that all parts have."""
        parts = (self, *others)
        part_columns = [part._array_fields for part in parts]
        common_fields = set(part_columns[0]).intersection(*part_columns)
        columns: dict[str, Any] = {
            name: np.concatenate([arrays[name] for arrays in part_columns])
            for name in common_fields
        }
        names = {id_text: name for part in parts for id_text, name in part.names.items()}
        return Visits(**columns, space=self.space, names=names)

    @property
    def _array_fields(self) -> dict[str, Any]:
        """The fields that hold an array, by name."""
        values = {column.name: getattr(self, column.name) for column in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    @property
    def table(self) -> Table:
        """A table with a row for each visit, and a point geometry if the visits have positions."""
        columns = {
            "object_id": self.object_ids,
            **({} if self.trip_ids is None else {"trip_id": self.trip_ids}),
            "place_id": self.place_ids,
            **make_time_span_columns(self.start, self.end),
            **({} if self.n_points is None else {"n_points": self.n_points}),
            **({} if self.complete is None else {"complete": self.complete}),
            **({} if self.seen_arriving is None else {"seen_enter": self.seen_arriving}),
        }
        if self.observed_fraction is not None:
            columns["observed_fraction"] = self.observed_fraction
        geometry = None if self.points is None else Geometry.from_points(self.points, self.space)
        notes = {
            "observed_fraction": "the fraction of the duration that is not inferred across gaps",
            "complete": "false if a gap or an end of the track hides the arrival or the departure",
            "seen_enter": "false if the object was already there when its track started or resumed",
        }
        return Table(columns, geometry, self.row, notes)

    @cached_array
    def object_index(self) -> IndexArray:
        """Shape (n_visits,): the index of each visit's object among the sorted distinct ids."""
        return factorize(self.object_ids)[1]

    @cached_property
    def _factorized_places(self) -> tuple[LabelArray, IndexArray]:
        """`place_labels` and `place_index`."""
        return factorize(self.place_ids)

    @property
    def place_labels(self) -> LabelArray:
        """Shape (n_places,): the distinct place ids, in ascending order."""
        return self._factorized_places[0]

    @property
    def place_index(self) -> IndexArray:
        """Shape (n_visits,): the index of each visit's place in `place_labels`."""
        return self._factorized_places[1]

    def compute_place_centroids(self) -> PointArray | None:
        """Return the mean position of each place's visits, of shape (n_places, 3).

        A place with no position gets NaN. The result is None if `points` is None.
        """
        if self.points is None:
            return None
        has_position = np.isfinite(self.points[:, 0])
        centroids = compute_group_centroids(
            self.points[has_position], self.place_index[has_position], len(self.place_labels)
        )
        return self.space.project_to_surface(centroids)

    def build_lines_through_places(
        self, place_index: IndexArray, offsets: IndexArray
    ) -> Geometry | None:
        """Return lines through the centroids of places, or None if `points` is None.

        Line `i` passes through `place_index[offsets[i]:offsets[i + 1]]`. If one of those places has
        no position, the whole line is NaN.
        """
        centroids = self.compute_place_centroids()
        if centroids is None:
            return None
        vertices = centroids[place_index]
        line_index = compute_group_index(offsets)
        incomplete_line_index = line_index[np.isnan(vertices[:, 0])]
        vertices[np.isin(line_index, incomplete_line_index)] = np.nan
        return Geometry.from_lines(vertices, self.space, offsets)
