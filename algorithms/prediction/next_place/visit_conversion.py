"""Conversion of visits to named places into the stay records that the predictor reads.

`Visits` has a row for each period that an object spent at a place. The predictor was designed for
stays that are detected in tracks, so their properties get neutral values here. The spread of a stay
is the median distance of its fixes from its center, and a stay is swinging at anchor if it is long
and has a large spread. The stay radius is the distance within which an object counts as stationary.
The excursion of a stay is the farthest that the object moved from its previous stay on the way to
it. A transition is an object's arrival at a place (the destination) from its previous place (the
origin). A stay's serial number is its number in order of insertion, which never changes, and it
also identifies the trip that ended at that stay. `TripCellIndex` lists the trips through each grid
cell; it is empty, because visits have no tracks. The `IdRegistry` of place numbers is empty too,
because the places have their own ids.
"""

from __future__ import annotations

import numpy as np

from ...arrays.operations import mark_run_starts, norm
from ...arrays.types import IndexArray, PointArray
from ...data.visits import Visits
from ...geometry.geodesy import PLANE, Space
from ...geometry.grid import SquareGrid
from ...modeling.id_registry import IdRegistry
from ...places.detection import PlaceGrouping
from ...places.place_sets import NamedPlaces
from ...sampling.rounding import round_to_nice_number
from ...segmentation.stays import StayRule
from .stay_history import StayHistory
from .transitions import StayRecords
from .trip_cell_index import TripCellIndex

_PLACE_SIZE_FRACTION = 0.1
"""The place size, as a fraction of the median distance between consecutive visits.

Named places have no extent, but the features measure distances in place sizes.
"""


def make_stay_records_from_visits(
    visits: Visits, object_index: IndexArray, center: PointArray
) -> StayRecords:
    """Return one stay record for each visit, with the given `object_index` and `center`.

    `excursion_m` is infinite, so that every visit counts as a transition.
    """
    zeros = np.zeros(len(visits))
    return StayRecords(
        object_index=object_index,
        center=center,
        spread_m=zeros,
        is_swinging_at_anchor=np.zeros(len(visits), dtype=bool),
        stay_radius_m=zeros,
        start_time=visits.start,
        end_time=visits.end,
        excursion_m=np.full(len(visits), np.inf),
        max_stay_gap_s=zeros,
        is_arrival_observed=np.ones(len(visits), dtype=bool),
        is_departure_observed=visits.is_complete,
    )


def make_stay_history_from_visits(visits: Visits, place_size_m: float | None = None) -> StayHistory:
    """Return a stay history in which each visit is a stay at its named place.

    A place without coordinates is put at the centroid of the others, or at (0, 0, 0) if no place
    has any. By default `place_size_m` is derived from the distances between consecutive visits.
    """
    positions = visits.compute_place_centroids()
    n_places = len(visits.place_labels)
    filled_positions: PointArray = np.zeros((n_places, 3))
    space: Space = PLANE
    if positions is not None and (has_position := np.isfinite(positions[:, 0])).any():
        space = visits.space
        centroid = space.project_to_surface(positions[has_position].mean(axis=0))
        filled_positions = np.where(has_position[:, None], positions, centroid)
    else:
        positions = None
    stays = make_stay_records_from_visits(
        visits, visits.object_index, filled_positions[visits.place_index]
    )
    if place_size_m is None:
        place_size_m = _derive_place_size_m(stays)
    return StayHistory(
        stay_rule=StayRule(),
        max_gap_s=np.inf,
        # Nothing is clustered. The grouping only gives every place the same size.
        grouping=PlaceGrouping(method="grid", requested_size_m=place_size_m, size_m=place_size_m),
        object_ids=visits.object_ids[mark_run_starts(visits.object_index)],
        stays=stays,
        serial_number=np.arange(len(stays)),
        trip_cell_index=TripCellIndex(SquareGrid(place_size_m, space)),
        places=NamedPlaces(
            labels=visits.place_labels, positions=positions, peak_points=filled_positions
        ),
        place_index=visits.place_index,
        place_numbers=np.arange(n_places),
        id_registry=IdRegistry(),
        n_stays_at_last_grouping=len(stays),
    )


def _derive_place_size_m(stays: StayRecords) -> float:
    """Return a rounded fraction of the median distance between stays, or 1 if no object moves."""
    is_same_object = ~mark_run_starts(stays.object_index)[1:]
    distance_m = norm(np.diff(stays.center, axis=0))[is_same_object]
    if not distance_m.any():
        return 1.0
    return round_to_nice_number(_PLACE_SIZE_FRACTION * float(np.median(distance_m[distance_m > 0])))
