"""`TrackColumns`: the fields of `Tracks`, and the columns that are computed from them.

A fix is one timestamped position, and a step is the segment from a fix to the next one of its track.
Screening is the removal of outlier fixes. A `Fault` is an integer code for the reason why an input
row was rejected. A shard is a subset of the objects of a dataset that is too large for memory. A
`CachedColumn` is a property whose array is computed on first access, and stored in `derived_cache`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ..arrays.cache import CachedColumn, CacheOwner
from ..arrays.columns import ColumnarData
from ..arrays.operations import compute_group_index, factorize
from ..arrays.read_only import ReadOnlyFields
from ..arrays.types import FloatArray, IndexArray, LabelArray, PointArray
from ..geometry.geodesy import EARTH, Space, compute_up_axes
from ..parallel import fill_in_chunks
from .per_object import DatasetDefaults


@dataclass(frozen=True, eq=False)
class TrackColumns(ReadOnlyFields, CacheOwner):
    """The base class of `Tracks` that holds its columns."""

    time: FloatArray
    """Shape (n_fixes,): Unix time in seconds."""
    x: FloatArray
    """Shape (n_fixes,): longitude in degrees, or planar x."""
    y: FloatArray
    """Shape (n_fixes,): latitude in degrees, or planar y."""
    row: IndexArray
    """Shape (n_fixes,): the input row index. An interpolated fix has `~row` of the preceding fix."""
    offsets: IndexArray
    """Shape (n_tracks + 1,): the index of each track's first fix, followed by `n_fixes`."""
    object_ids: LabelArray
    """Shape (n_tracks,): the id of each track's object, as in the input."""
    trip_ids: LabelArray | None = None
    """Shape (n_tracks,): the id of each trip. None if the tracks are not split into trips."""
    z: FloatArray | None = None
    """Shape (n_fixes,): height in metres, NaN where it is missing."""
    space: Space = EARTH
    """The coordinate space of `x` and `y`: `EARTH` or `PLANE`."""
    is_timed: bool = True
    """False for lines without timestamps, whose `time` only numbers the vertices."""
    faults: IndexArray | None = None
    """Shape (n_input_rows,): the `Fault` of each input row. None for subsets of the tracks."""
    removed: Self | None = None
    """The fixes that outlier screening removed. None for subsets of the tracks."""
    unread: tuple[LabelArray, IndexArray] | None = None
    """The object id and the `Fault` of each input row that has an id but did not become a fix.

    These rows were rejected while the input was read, before outlier screening.
    """
    is_screened: bool = False
    """Whether outlier screening has been applied."""
    names: dict[str, str] = field(default_factory=dict)
    """The display name of each object that has one, keyed by the text of its id."""
    kinds: dict[str, str] = field(default_factory=dict)
    """The type (such as "tanker") of each object that has one, keyed by the text of its id."""
    is_lifted: bool = False
    """Whether `points` lie at the heights `z` instead of on the surface."""
    motion_statistics: ColumnarData | None = None
    """The per-object speed statistics that screening measured before it removed the outliers."""
    dataset_defaults: DatasetDefaults | None = None
    """The per-object defaults of the whole dataset. Only the tracks of a shard have them."""
    screening_max_speed_mps: float | None = None
    """The speed limit that produced `removed`. None if it was derived."""
    error_m: FloatArray | None = None
    """Shape (n_fixes,): the reported standard deviation of the position along one axis, or NaN."""
    reported_speed_mps: FloatArray | None = None
    """Shape (n_fixes,): the speed over ground that the object reported, or NaN."""
    reported_course_deg: FloatArray | None = None
    """Shape (n_fixes,): the course that the object reported, clockwise from north, or NaN."""
    route_code: FloatArray | None = None
    """Shape (n_fixes,): a hash of the name of the route that the object is assigned to, or NaN."""
    step_classes: IndexArray | None = None
    """Shape (n_fixes,): the `StepClass` of each step, as classified in the tracks that these are
    ranges of. It is 0 at the last fix of a track. If None, the steps are classified on demand."""
    attributes: Any = None
    """The other columns of the input, as a pandas `DataFrame` that `row` indexes. Only tracks that
    were made from a data frame have them."""
    column_names: dict[str, str] | None = None
    """The column of the input frame that `make_tracks` used for each of its arguments. None for
    subsets of the tracks."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_fixes(self) -> int:
        """The total number of fixes."""
        return len(self.time)

    @property
    def first_fix_index(self) -> IndexArray:
        """Shape (n_tracks,): the index of each track's first fix."""
        return self.offsets[:-1]

    @CachedColumn
    def last_fix_index(self) -> IndexArray:
        """Shape (n_tracks,): the index of each track's last fix."""
        return self.offsets[1:] - 1

    @CachedColumn
    def n_fixes_per_track(self) -> IndexArray:
        """Shape (n_tracks,): the number of fixes in each track."""
        return np.diff(self.offsets)

    @CachedColumn
    def start_time(self) -> FloatArray:
        """Shape (n_tracks,): the Unix time of each track's first fix."""
        return self.time[self.first_fix_index]

    @CachedColumn
    def end_time(self) -> FloatArray:
        """Shape (n_tracks,): the Unix time of each track's last fix."""
        return self.time[self.last_fix_index]

    @CachedColumn
    def duration_s(self) -> FloatArray:
        """Shape (n_tracks,): the time from each track's first fix to its last."""
        return self.end_time - self.start_time

    @CachedColumn
    def length_m(self) -> FloatArray:
        """Shape (n_tracks,): the sum of each track's step lengths."""
        return np.add.reduceat(self.step_m, self.first_fix_index)

    @CachedColumn
    def object_index(self) -> IndexArray:
        """Shape (n_tracks,): the index of each track's object in `unique_object_ids`."""
        return factorize(self.object_ids)[1]

    @CachedColumn
    def unique_object_ids(self) -> LabelArray:
        """Shape (n_objects,): the distinct object ids, in ascending order."""
        return factorize(self.object_ids)[0]

    @CachedColumn
    def fix_object_index(self) -> IndexArray:
        """Shape (n_fixes,): the index of each fix's object in `unique_object_ids`."""
        has_one_track_per_object = np.array_equal(self.object_index, np.arange(len(self)))
        return self.track if has_one_track_per_object else self.object_index[self.track]

    @CachedColumn
    def track(self) -> IndexArray:
        """Shape (n_fixes,): the index of each fix's track."""
        return compute_group_index(self.offsets)

    def find_track_index(self, fix_index: IndexArray) -> IndexArray:
        """Return `track[fix_index]` without computing `track` for all fixes."""
        return self.offsets.searchsorted(fix_index, side="right") - 1

    def broadcast_to_fixes(self, track_values: FloatArray) -> FloatArray | float:
        """Return `track_values[track]`, or one float if all tracks have the same value."""
        if len(track_values) and (track_values == track_values[0]).all():
            return float(track_values[0])
        return np.repeat(track_values, self.n_fixes_per_track)

    @CachedColumn
    def points(self) -> PointArray:
        """Shape (n_fixes, 3): Cartesian positions in metres; see `geometry.geodesy`."""
        return fill_in_chunks(np.empty((self.n_fixes, 3)), self.compute_points)

    def get_points(self, fix_index: IndexArray) -> PointArray:
        """Return `points[fix_index]`: from the cache if it has `points`, or else for these fixes alone."""
        points = self.derived_cache.get_column(TrackColumns.points)
        return self.compute_points(fix_index) if points is None else points.take(fix_index, axis=0)

    def compute_points(self, fix_index: IndexArray | slice) -> PointArray:
        """Return `points[fix_index]` without computing `points` for all fixes."""
        points = self.space.embed(self.x[fix_index], self.y[fix_index])
        if self.is_lifted and self.z is not None:
            up_axes = compute_up_axes(self.space, points)
            points += self.z[fix_index][..., None] * up_axes
        return points

    @CachedColumn
    def step_m(self) -> FloatArray:
        """Shape (n_fixes,): the distance to the next fix, or 0 for the last fix of a track."""
        step_m = np.empty(self.n_fixes)
        start_points = self.points[:-1]
        end_points = self.points[1:]
        fill_in_chunks(
            step_m[:-1], lambda chunk: self.space.distance(start_points[chunk], end_points[chunk])
        )
        step_m[self.last_fix_index] = 0
        return step_m

    @CachedColumn
    def step_s(self) -> FloatArray:
        """Shape (n_fixes,): the time to the next fix, or infinity for the last fix of a track."""
        step_s = np.empty(self.n_fixes)
        np.subtract(self.time[1:], self.time[:-1], out=step_s[:-1])
        step_s[self.last_fix_index] = np.inf
        return step_s

    @CachedColumn
    def cumulative_distance_m(self) -> FloatArray:
        """Shape (n_fixes,): the distance travelled up to each fix. It is not reset between tracks."""
        return np.cumsum(np.append(0.0, self.step_m))[:-1]
