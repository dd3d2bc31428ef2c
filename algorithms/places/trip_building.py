"""Trips with their origin and destination places, optionally split by an attribute and clipped to an area.

A `TripRule` holds the thresholds at which gaps and stays split a track into trips. A gap is a time
between two consecutive fixes that is too long to interpolate across. `Stays` holds the indices of
the `first` and `last` fix of each stay. A `PlaceGrouping` holds the method and the size with which
stays are clustered into places. `StayPoints` is the input of that clustering; a trip end is passed
to it as a stay with no extent (`spread_m` is 0, and it is not swinging like a ship at anchor).
`NO_PLACE_INDEX` (-1) stands for a position outside all known places. A default of `DERIVED` (None)
means that the value is derived from the data.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.intervals import split_intervals
from ..arrays.operations import find_in_sorted, mark_run_starts
from ..arrays.types import BoolArray, IndexArray, LabelArray
from ..data.clipping import clip_to_time_ranges, split_at_midnight
from ..data.input_columns import encode_ids, to_column_array
from ..data.settings import DERIVED, Arguments
from ..data.table import Table, TabularResult
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..data.zones import Zones
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.coverage import compute_gap_distances_m
from ..sampling.defaults import broadcast_to_tracks
from ..sampling.observation import attach_step_classes, classify_steps
from ..segmentation.stays import StayRule, find_stays
from ..segmentation.trip_paths import remove_path_noise
from ..segmentation.trips import TripRule, ensure_trip_ids, find_trip_ranges
from ..segmentation.zone_crossings import find_zone_intervals
from .detection import PlaceGrouping, StaysAtPlaces, assign_stays_to_places
from .label_columns import validate_label_count
from .naming import PlaceLocations
from .place_sets import NO_PLACE_INDEX, PlaceSet, StayPoints


@dataclass(frozen=True)
class TripResult(TabularResult):
    """The result of `build_trips`. Each array has the shape (n_trips,).

    A trip that was clipped to an area or split at midnight has the origin and destination of the whole trip.
    """

    trips: Tracks
    """One track per trip."""
    origin_index: IndexArray
    """The place at which the trip starts, or `NO_PLACE_INDEX`."""
    destination_index: IndexArray
    """The place at which the trip ends, or `NO_PLACE_INDEX`."""
    value: LabelArray | None
    """The value of `split_by` during the trip. The field is None if `split_by` was not passed."""
    value_row_index: IndexArray | None
    """The input row that `value` was read from. The field is None if `split_by` was not passed."""
    place_set: PlaceSet
    """The places that `origin_index` and `destination_index` refer to."""
    rule: TripRule
    """The rule that split the tracks, with derived values filled in."""

    def select_trips(self, is_selected: BoolArray) -> TripResult:
        """Return the result for the trips where `is_selected` is true."""
        return replace(
            self,
            trips=self.trips.select(is_selected),
            origin_index=self.origin_index[is_selected],
            destination_index=self.destination_index[is_selected],
            value=None if self.value is None else self.value[is_selected],
            value_row_index=None
            if self.value_row_index is None
            else self.value_row_index[is_selected],
        )

    @property
    def locations(self) -> PlaceLocations:
        """The id, center and radius of each place, for `Gazetteer.find_names`."""
        return PlaceLocations.from_place_set(self.place_set, self.trips.space)

    @property
    def table(self) -> Table:
        """A line for each trip, with the ids of its origin and destination places."""
        lines = self.trips.lines
        columns = {
            **lines.columns,
            "from_place": np.ma.masked_array(
                self.origin_index + 1, self.origin_index == NO_PLACE_INDEX
            ),
            "to_place": np.ma.masked_array(
                self.destination_index + 1, self.destination_index == NO_PLACE_INDEX
            ),
            "gap_distance_m": compute_gap_distances_m(self.trips, classify_steps(self.trips)),
        }
        notes = {
            "gap_distance_m": "the part of length_m that lies in gaps, where the path is a straight line",
            "to_place": "place id as in detectstays; NULL if the data end or have a gap outside any place",
        }
        return replace(lines, columns=columns, notes=notes)


def build_trips(
    tracks: Tracks,
    rule: TripRule | None = None,
    *,
    split_by: ArrayLike | None = None,
    area: Zones | None = None,
    place_size: float = DERIVED,
    place_method: str = Arguments.grouping,
    progress: ProgressCallback = discard_progress,
) -> TripResult:
    """Split tracks into trips, as `split_trips` does, and find each trip's origin and destination place.

    Parameters
    ----------
    tracks : Tracks
        The tracks to split.
    rule : TripRule, optional
        The gaps and stays that end a trip. By default they are derived from `tracks`.
    split_by : array, optional
        One value for each input row, such as whether a taxi has a passenger. The first fix with a
        different value ends one trip and starts the next. A missing value continues the previous one.
    area : Zones, optional
        Keep only the parts of trips inside these polygons. Entry and exit times are interpolated.
    place_size : float, optional
        The maximum width of a place, in metres. By default it is derived, as in `detect_stays`.
    place_method : {"auto", "grid"}, default "auto"
        How stays are grouped into places, as in `detect_stays`.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    TripResult
        The `trips` and their `table`.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> taxi = make_tracks(None, [0, 60, 120, 180, 240], [0, 0.01, 0.02, 0.03, 0.04], [9] * 5)
    >>> result = build_trips(taxi, split_by=[0, 1, 1, 0, 0])
    >>> result.table["duration_s"].tolist(), result.value.tolist(), result.table["to_place"].tolist()
    ([60.0, 120.0, 60.0], [0, 1, 0], [1, 2, None])
    """
    rule = (rule or TripRule()).resolve_defaults(tracks)
    # Places are detected from stays even if stays do not end trips.
    stay_rule = rule.stays or StayRule().resolve_defaults(tracks)
    stays = find_stays(tracks, stay_rule, create_subprogress(progress, 0, 0.5))
    grouping = PlaceGrouping.from_settings(place_method, place_size, stay_rule)
    stays_at_places = assign_stays_to_places(
        tracks, stays, stay_rule, grouping, create_subprogress(progress, 0.5, 0.7)
    )
    return build_trips_between_stays(
        tracks, rule, stays_at_places, split_by, area, create_subprogress(progress, 0.7, 1)
    )


def build_trips_between_stays(
    tracks: Tracks,
    rule: TripRule,
    stays_at_places: StaysAtPlaces,
    split_by: ArrayLike | None,
    area: Zones | None,
    progress: ProgressCallback,
) -> TripResult:
    """Compute the result of `build_trips` from the stays of `tracks`. `rule` must be resolved."""
    first_fix_index, stop_fix_index = find_trip_ranges(
        tracks, rule, stays_at_places.stays if rule.stays else None
    )

    change_fix_index = np.zeros(0, dtype=np.int64)
    value = None
    value_row_index = None
    if split_by is not None:
        validate_label_count("split_by", split_by, int(tracks.row.max(initial=-1)) + 1)
        # A missing value has the code -1.
        labels, row_codes = encode_ids(to_column_array(split_by))
        filled_row_index = tracks.row[_find_latest_valid_fixes(row_codes[tracks.row] >= 0, tracks)]
        fix_codes = row_codes[filled_row_index]
        change_fix_index = np.flatnonzero(
            mark_run_starts(fix_codes) & ~mark_run_starts(tracks.track)
        )
        _, _, part_start, part_end = split_intervals(
            change_fix_index, first_fix_index, stop_fix_index - 1
        )
        first_fix_index = part_start.astype(np.int64)
        stop_fix_index = part_end.astype(np.int64) + 1
        value = np.append(labels.astype(object), [None])[fix_codes[first_fix_index]]
        value_row_index = filled_row_index[first_fix_index]

    endpoint_fix_index = np.append(first_fix_index, stop_fix_index - 1)
    # An endpoint that the input defines, by `split_by` or a trip id, is a true origin or destination.
    is_explicit_endpoint = np.isin(endpoint_fix_index, change_fix_index) | (
        tracks.trip_ids is not None
    )
    place_set, place_index = assign_trip_ends_to_places(
        tracks, endpoint_fix_index, is_explicit_endpoint, stays_at_places
    )
    origin_index, destination_index = place_index.reshape(2, -1)

    trips = extract_trip_paths(tracks, first_fix_index, stop_fix_index)
    # For each of `trips`, the index of the unclipped trip that it is a part of.
    whole_trip_index: IndexArray = np.arange(len(first_fix_index))
    if area is not None:
        # Assign all polygons to zone 0, so that a trip is not split where it moves between them.
        single_zone = replace(area, zone=0 * area.zone)
        trip_index, _, entry_time, exit_time = find_zone_intervals(trips, single_zone, progress)
        trips, whole_trip_index = clip_to_time_ranges(trips, trip_index, entry_time, exit_time)
    if rule.day_zone is not None:
        trips, unsplit_trip_index = split_at_midnight(trips, rule.day_zone)
        whole_trip_index = whole_trip_index[unsplit_trip_index]
    has_min_length = trips.length_m >= rule.min_length
    if not has_min_length.all():
        trips = trips.select(has_min_length)
        whole_trip_index = whole_trip_index[has_min_length]
    return TripResult(
        trips=ensure_trip_ids(trips),
        origin_index=origin_index[whole_trip_index],
        destination_index=destination_index[whole_trip_index],
        value=None if value is None else value[whole_trip_index],
        value_row_index=None if value_row_index is None else value_row_index[whole_trip_index],
        place_set=place_set,
        rule=rule,
    )


def extract_trip_paths(tracks: Tracks, start_index: IndexArray, stop_index: IndexArray) -> Tracks:
    """Return these fix ranges of `tracks`, with the whole tracks' step classes and without noise."""
    trips = attach_step_classes(tracks).select_fix_ranges(start_index, stop_index)
    return remove_path_noise(trips, tracks)


def _find_latest_valid_fixes(is_valid: BoolArray, tracks: Tracks) -> IndexArray:
    """Return the index that forward-fills each fix: its track's latest valid fix, or else its first fix."""
    return np.maximum.accumulate(
        np.arange(len(is_valid)) * (is_valid | mark_run_starts(tracks.track))
    )


def assign_trip_ends_to_places(
    tracks: Tracks,
    endpoint_fix_index: IndexArray,
    is_explicit_endpoint: BoolArray,
    stays_at_places: StaysAtPlaces,
) -> tuple[PlaceSet, IndexArray]:
    """Return all places, and the place index of each trip endpoint, or `NO_PLACE_INDEX`.

    An endpoint that is the first or last fix of a stay gets that stay's place. Any other endpoint gets the
    place that contains it.

    Parameters
    ----------
    tracks : Tracks
        The tracks that contain the trips.
    endpoint_fix_index : array of shape (n_endpoints,)
        The fixes at which trips start or end.
    is_explicit_endpoint : array of shape (n_endpoints,)
        True if the input defines the endpoint, so that it is not just a break in the data. Such endpoints
        are grouped into new places if no place contains them.
    stays_at_places : StaysAtPlaces
        The stays and places of `tracks`.
    """
    stays = stays_at_places.stays
    place_set = stays_at_places.places.place_set
    stay_index = np.maximum(
        find_in_sorted(stays.first, endpoint_fix_index),
        find_in_sorted(stays.last, endpoint_fix_index),
    )
    place_index = np.append(stays_at_places.visits.place_ids - 1, NO_PLACE_INDEX)[stay_index]
    unassigned_rows = np.flatnonzero(place_index == NO_PLACE_INDEX)
    place_index[unassigned_rows] = place_set.locate_points(
        tracks.points[endpoint_fix_index[unassigned_rows]]
    )
    new_place_rows = np.flatnonzero((place_index == NO_PLACE_INDEX) & is_explicit_endpoint)
    if len(new_place_rows):
        # A fix that ends one trip and starts the next is clustered once.
        fix_index, inverse_index = np.unique(
            endpoint_fix_index[new_place_rows], return_inverse=True
        )
        track_index = tracks.track[fix_index]
        endpoints = StayPoints(
            center=tracks.points[fix_index],
            spread_m=np.zeros(len(fix_index)),
            is_swinging_at_anchor=np.zeros(len(fix_index), dtype=bool),
            object_index=track_index,
            stay_radius_m=broadcast_to_tracks(stays_at_places.rule.radius, tracks)[track_index],
        )
        place_set, new_place_index = place_set.assign_stays(endpoints)
        place_index[new_place_rows] = new_place_index[inverse_index]
    return place_set, place_index


def merge_trip_ends_into_visits(endpoints: Visits, is_arrival: BoolArray) -> Visits:
    """Return visits in which each arrival lasts until the object's next trip departs from the same place.

    `endpoints` has an instantaneous visit for the origin and the destination of each trip, and `is_arrival`
    is true for the destinations. An endpoint with no such counterpart remains instantaneous.

    >>> endpoints = Visits.of(["taxi"] * 4, list("abbc"), [0, 10, 15, 30], [0, 10, 15, 30])
    >>> is_arrival = np.array([False, True, False, True])
    >>> merge_trip_ends_into_visits(endpoints, is_arrival).table["duration_s"].tolist()
    [0.0, 5.0, 0.0]
    """
    order = np.lexsort((~is_arrival, endpoints.start, endpoints.object_index))
    endpoints = endpoints.select(order)
    is_arrival = is_arrival[order]
    is_same_object_and_place = ~mark_run_starts(endpoints.object_index, endpoints.place_index)
    is_matching_departure = is_same_object_and_place & ~is_arrival & np.roll(is_arrival, 1)
    end_time = np.where(
        np.roll(is_matching_departure, -1), np.roll(endpoints.end, -1), endpoints.end
    )
    return replace(endpoints, end=end_time).select(~is_matching_departure)
