"""Place detection: finding the stays in tracks, and grouping them into places that all objects share.

A `StayRule` holds the radius and the minimum duration that define a stay. That stay radius is a
setting, whereas the spread of a stay is measured: it is the median distance of the stay's fixes
from its center. A stay is swinging at anchor if it is long, has a large spread, and its object may
be a ship. `Stays` holds the indices of the `first` and `last` fix of each stay, and
`StayPoints` its center and spread. A `PlaceSet` assigns positions to numbered places. `Visits` has
a row for each period that an object spent at a place. A default of `DERIVED` (None) means that the
value is derived from the data. A `Space` is the Earth or a plane, and points are 3-D Cartesian
positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import count_unique_per_group, factorize, norm
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import Table, TabularResult
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..geometry.geodesy import EARTH, Space, is_on_earth
from ..geometry.grid import SquareGrid
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.coverage import compute_observed_fractions
from ..sampling.defaults import broadcast_to_tracks
from ..sampling.object_statistics import get_motion_statistics
from ..sampling.observation import StepClass, classify_steps
from ..segmentation.continuity import Continuity
from ..segmentation.stays import StayRule, Stays, find_stays
from ..timestamps.time_zones import HOUR_S
from .density_places import DensityPlaces
from .naming import PlaceLocations
from .place_sets import (
    GRID_CELLS_PER_PLACE_WIDTH,
    PLACE_SIZE_IN_STAY_RADII,
    GridPlaces,
    PlaceSet,
    StayPoints,
)

_MIN_ANCHOR_DURATION_S = HOUR_S
"""The minimum duration of a stay that counts as swinging at anchor."""
_MIN_ANCHOR_SPREAD_M = 15.0
"""The minimum spread of such a stay. A ship at a berth, or a phone on a table, moves less."""
_MIN_SHIP_TOP_SPEED_MPS = 2.5
"""A ship reaches 5 knots on its way to an anchorage. An animal that grazes at its sites is slower."""
_MIN_ANCHORED_RECORD_FRACTION = 0.5
"""If a stay is this fraction of its track, the track may not show how fast the object travels."""


@dataclass(frozen=True)
class PlaceGrouping:
    """The method and the place size with which stays are grouped into places."""

    method: str
    """'auto' for `DensityPlaces`, or 'grid' for `GridPlaces`."""
    requested_size_m: float | None
    """The place size that the user has set, if any."""
    size_m: float
    """`requested_size_m`, or else the default for the stay radius. A grid cell is a third as wide."""

    @classmethod
    def from_settings(cls, method: str, place_size: float | None, rule: StayRule) -> PlaceGrouping:
        """Validate `method` and `place_size`, and derive the size from `rule.radius` if it is None."""
        method = validate_argument("grouping", place_method=method)
        requested_size_m = validate_argument(place_size=place_size)
        size_m = requested_size_m or PLACE_SIZE_IN_STAY_RADII * float(rule.radius)
        return cls(method, requested_size_m, size_m)

    def make_stay_points(self, tracks: Tracks, stays: Stays, rule: StayRule) -> StayPoints:
        """Return the clustering input for `stays`, which were found in `tracks` with `rule`.

        A stay's center is the mean of its fixes for the method 'grid', and otherwise their median.
        """
        track_index = tracks.find_track_index(stays.first)
        median_center, spread_m = stays.compute_median_centers_and_radii(tracks)
        duration_s = tracks.time[stays.last] - tracks.time[stays.first]
        return StayPoints(
            center=stays.centres(tracks) if self.method == "grid" else median_center,
            spread_m=spread_m,
            is_swinging_at_anchor=_mark_swinging_stays(tracks, track_index, duration_s, spread_m),
            object_index=track_index,
            stay_radius_m=broadcast_to_tracks(rule.radius, tracks)[track_index],
            duration_s=duration_s,
        )

    def make_grid(self, centers: PointArray, space: Space) -> SquareGrid:
        """Return a grid for the area of `centers`, with cells a third of the place size wide."""
        return SquareGrid.from_points(centers, self.size_m / GRID_CELLS_PER_PLACE_WIDTH, space)

    def make_empty_places(self, grid: SquareGrid) -> PlaceSet:
        """Return a set with no places, of the class that implements `method`."""
        if self.method == "grid":
            return GridPlaces(grid)
        return DensityPlaces(grid.space, self.requested_size_m)

    def cluster_stays(
        self, stay_points: StayPoints, space: Space, progress: ProgressCallback
    ) -> tuple[PlaceSet, IndexArray]:
        """Return the places that `stay_points` form, and the place index of each stay."""
        empty_places = self.make_empty_places(self.make_grid(stay_points.center, space))
        return empty_places.assign_stays(stay_points, progress)

    def compute_place_sizes(self, stay_radius_m: FloatArray) -> FloatArray:
        """Return, for each `stay_radius_m`, how many metres an object must travel to have left a place."""
        if self.method == "auto" and self.requested_size_m is None:
            return PLACE_SIZE_IN_STAY_RADII * stay_radius_m
        return np.full(len(stay_radius_m), self.size_m)


def _mark_swinging_stays(
    tracks: Tracks, track_index: IndexArray, duration_s: FloatArray, spread_m: FloatArray
) -> BoolArray:
    """Return whether each stay is swinging at anchor. The arrays have one element per stay."""
    is_swinging = (duration_s >= _MIN_ANCHOR_DURATION_S) & (spread_m >= _MIN_ANCHOR_SPREAD_M)
    if not is_on_earth(tracks.space) or not is_swinging.any():
        return np.zeros(len(track_index), dtype=bool)
    top_speed_mps = get_motion_statistics(tracks).top_speed_mps[tracks.object_index[track_index]]
    return is_swinging & (
        (top_speed_mps >= _MIN_SHIP_TOP_SPEED_MPS)
        | (duration_s >= _MIN_ANCHORED_RECORD_FRACTION * tracks.duration_s[track_index])
    )


def group_places(
    centres: PointArray,
    place_size: float,
    space: Space = EARTH,
    progress: ProgressCallback = discard_progress,
    *,
    place_method: str = Arguments.grouping,
) -> tuple[PlaceSet, IndexArray]:
    """Group stays into places.

    `detect_stays` includes this step. Call it directly to combine stays that were detected separately.

    Parameters
    ----------
    centres : array of shape (n_stays, 3)
        The Cartesian centers of the stays, as `Stays.centres` returns them.
    place_size : float
        The maximum width of a place, in metres.
    space : Space, default EARTH
        The space that `centres` are in: `EARTH` or `PLANE`.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.
    place_method : {"auto", "grid"}, default "auto"
        `auto` clusters the stays by density. `grid` groups square cells, as in Li et al. (2014).

    Returns
    -------
    places : PlaceSet
        The places.
    place_index : array of shape (n_stays,)
        The index of each stay's place.

    Examples
    --------
    >>> group_places(EARTH.embed(np.array([10, 10, 11]), np.array([50, 50, 50])), 300)[1].tolist()
    [0, 0, 1]
    """
    # The rule only determines the default size, which applies if `place_size` is None.
    grouping = PlaceGrouping.from_settings(place_method, place_size, StayRule(radius=1))
    n_stays = len(centres)
    stay_points = StayPoints(
        center=centres,
        spread_m=np.zeros(n_stays),
        is_swinging_at_anchor=np.zeros(n_stays, dtype=bool),
        object_index=np.zeros(n_stays, dtype=np.int64),
        stay_radius_m=np.full(n_stays, grouping.size_m / PLACE_SIZE_IN_STAY_RADII),
    )
    return grouping.cluster_stays(stay_points, space, progress)


@dataclass(frozen=True)
class VisitedPlaces(TabularResult):
    """Detected places with the visits to them. The place with the index `i` has the id `i + 1`."""

    place_set: PlaceSet
    """The extents of the places."""
    visits: Visits
    """The visits to the places."""

    def __len__(self) -> int:
        return len(self.place_set)

    def compute_outlines(self) -> PointArray:
        """Return the outline of each place, of shape (n_places, n_vertices, 3)."""
        return self.place_set.compute_outlines()

    @property
    def locations(self) -> PlaceLocations:
        """The id, center and radius of each place, for `Gazetteer.find_names`."""
        return PlaceLocations.from_place_set(self.place_set, self.visits.space)

    @property
    def table(self) -> Table:
        """A polygon for each place, with its numbers of visits and objects, dwell time and width."""
        visits = self.visits
        return self.summarize_visits(
            visits.place_ids, visits.object_index, visits.end - visits.start
        )

    def summarize_visits(
        self, place_ids: AnyArray, object_ids: LabelArray, duration_s: FloatArray
    ) -> Table:
        """Return `table` for other visits, with one element each in the arguments.

        A visit whose place id is not one of this set, as after an edit, is ignored.
        """
        is_known = np.isin(place_ids, np.arange(1, len(self) + 1))
        visited_ids, place_index = factorize(place_ids[is_known].astype(np.int64))
        object_index = factorize(object_ids[is_known])[1]
        outlines = self.compute_outlines()[visited_ids - 1]
        columns = {
            "place_id": visited_ids,
            "n_visits": np.bincount(place_index),
            "n_objects": count_unique_per_group(place_index, object_index, len(visited_ids)),
            "duration_s": np.bincount(place_index, duration_s[is_known]).astype(float),
            "width_m": _compute_diameters_m(outlines),
        }
        notes = {"width_m": "greatest distance across the outline of the place"}
        return Table(
            columns, lambda _: Geometry.from_polygons(outlines, self.visits.space), notes=notes
        )


def _compute_diameters_m(outlines: PointArray) -> FloatArray:
    """Return the greatest distance between two vertices of each of `outlines`."""
    diameters_m = np.zeros(len(outlines))
    for shift in range(1, outlines.shape[1] // 2 + 1):
        distance_m = norm(outlines - np.roll(outlines, shift, axis=1))
        diameters_m = np.maximum(diameters_m, distance_m.max(axis=1))
    return diameters_m


@dataclass(frozen=True)
class StaysAtPlaces(TabularResult):
    """The result of `detect_stays`."""

    stays: Stays
    """The range of fixes of each stay."""
    visits: Visits
    """One visit for each stay, with its place."""
    places: VisitedPlaces
    """The places that the stays were grouped into."""
    rule: StayRule
    """The stay detection settings, with derived values filled in."""
    grouping: PlaceGrouping
    """The place detection settings."""
    tracks: Tracks | None = None
    """The tracks of the stays, which `plot` draws behind them."""

    @property
    def place_size(self) -> float:
        """The requested or derived place size, in metres."""
        return self.grouping.size_m

    @property
    def table(self) -> Table:
        """A point for each stay."""
        return self.visits.table


def detect_stays(
    tracks: Tracks,
    rule: StayRule | None = None,
    place_size: float = DERIVED,
    progress: ProgressCallback = discard_progress,
    *,
    place_method: str = Arguments.grouping,
    max_gap: float = DERIVED,
) -> StaysAtPlaces:
    """Detect the stays of each object, and group them into places that all objects share.

    Parameters
    ----------
    tracks : Tracks
        One track per object.
    rule : StayRule, optional
        The radius and duration that define a stay. By default they are derived from `tracks`.
    place_size : float, optional
        The maximum width of a place, in metres. By default the width of an `auto` place adapts to its
        stays, and a `grid` place is three stay radii wide.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.
    place_method : {"auto", "grid"}, default "auto"
        `auto` clusters the stays by density. `grid` groups square cells, as in Li et al. (2014).
    max_gap : float or timedelta, optional
        A longer time between two fixes, in seconds, is unknown. It makes the stay next to it
        incomplete, and is the default of `rule.max_silence`. By default gaps are classified from the data.

    Returns
    -------
    StaysAtPlaces
        The `visits` and `places`, and the `rule` and `place_size` that were used.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> minutes = np.arange(60)
    >>> tracks = make_tracks(None, 60 * minutes, np.clip(minutes - 20, 0, 20) / 200, [50] * 60)
    >>> detect_stays(tracks).visits.table["duration_s"].tolist()
    [1200.0, 1140.0]
    """
    tracks.require_one_track_per_object()
    tracks, rule = resolve_stay_settings(tracks, rule, max_gap)
    grouping = PlaceGrouping.from_settings(place_method, place_size, rule)
    stays = find_stays(tracks, rule, create_subprogress(progress, 0, 0.8))
    return assign_stays_to_places(
        tracks, stays, rule, grouping, create_subprogress(progress, 0.8, 1)
    )


def resolve_stay_settings(
    tracks: Tracks, rule: StayRule | None, max_gap: float
) -> tuple[Tracks, StayRule]:
    """Return `tracks` and the resolved `rule`, both with the limit `max_gap` applied if it is set."""
    rule = rule or StayRule()
    if max_gap_s := validate_argument(max_gap=max_gap):
        rule = replace(rule, max_silence=rule.max_silence or max_gap_s)
        tracks = tracks.with_metadata(step_classes=Continuity(max_gap_s).classify_steps(tracks))
    return tracks, rule.resolve_defaults(tracks)


def assign_stays_to_places(
    tracks: Tracks,
    stays: Stays,
    rule: StayRule,
    grouping: PlaceGrouping,
    progress: ProgressCallback,
) -> StaysAtPlaces:
    """Group `stays`, which were found in `tracks` with `rule`, into places as `grouping` specifies."""
    stay_points = grouping.make_stay_points(tracks, stays, rule)
    place_set, place_index = grouping.cluster_stays(stay_points, tracks.space, progress)
    visits = convert_stays_to_visits(tracks, stays, stay_points, place_index)
    return StaysAtPlaces(stays, visits, VisitedPlaces(place_set, visits), rule, grouping, tracks)


def convert_stays_to_visits(
    tracks: Tracks, stays: Stays, stay_points: StayPoints, place_index: IndexArray
) -> Visits:
    """Return a visit for each stay, with the place id `place_index + 1`.

    A visit is complete if neither a gap nor an end of the track hides its arrival or its departure.
    """
    step_classes = classify_steps(tracks)
    is_arrival_observed = step_classes[stays.first - 1] == StepClass.OBSERVED
    is_departure_observed = step_classes[stays.last] == StepClass.OBSERVED
    track_index = tracks.find_track_index(stays.first)
    start_time = tracks.time[stays.first]
    end_time = tracks.time[stays.last]
    return Visits(
        object_ids=tracks.object_ids[track_index],
        place_ids=place_index + 1,
        start=start_time,
        end=end_time,
        row=tracks.row[stays.first],
        points=stay_points.center,
        space=tracks.space,
        n_points=stays.last - stays.first + 1,
        complete=is_arrival_observed & is_departure_observed,
        seen_arriving=is_arrival_observed,
        names=tracks.names,
        observed_fraction=compute_observed_fractions(
            tracks, step_classes, track_index, start_time, end_time
        ),
    )
