"""Detection of travel away from the route to which an object is assigned, such as a bus line.

A travel segment is a short part of a track. A sample is a straight line along a track of the
training data. `Tracks.route_code` identifies the assigned route at each fix.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays.operations import find_unique_values
from ..arrays.types import BoolArray, IndexArray
from ..progress import ProgressCallback
from .comparison import TravelComparison
from .events import AnomalyEvents
from .neighbor_search import N_NEAREST_LINES
from .off_route_detector import detect_off_route
from .reference_model import ReferenceModel, ReferenceSamples
from .segmented_tracks import SegmentedTracks
from .travel_segments import TravelSegments

_MIN_ROUTE_TRIPS = 2
"""The number of trips on a route that are needed to know its path."""
_N_OBJECT_FOLDS = 5
"""The number of groups into which the objects on a new route are divided."""


def detect_route_deviations(
    segmented_tracks: SegmentedTracks,
    segments: TravelSegments,
    reference: ReferenceModel,
    progress: ProgressCallback,
) -> tuple[AnomalyEvents, BoolArray]:
    """Compare each of `segments` that has an assigned route with the other travel on that route.

    Returns the events, and whether each segment could be compared in this way.
    """
    route_code = segmented_tracks.get_route_codes(segments.first_fix_index)
    distinct_codes = find_unique_values(route_code[np.isfinite(route_code)])
    events = []
    is_scored = np.zeros(len(segments), dtype=bool)
    for route_number, code in enumerate(distinct_codes):
        progress(route_number / len(distinct_codes))
        route_samples = reference.samples.select_rows(reference.samples.route_code == code)
        for rows, samples in _iter_route_references(
            segmented_tracks, segments, np.flatnonzero(route_code == code), route_samples, reference
        ):
            is_scored[rows] = True
            comparison = TravelComparison(segmented_tracks, segments.select_rows(rows), reference)
            events.append(detect_off_route(comparison, route_search=samples.create_line_search()))
    return AnomalyEvents.create_empty().concatenate_rows(*events), is_scored


def _iter_route_references(
    segmented_tracks: SegmentedTracks,
    segments: TravelSegments,
    rows: IndexArray,
    route_samples: ReferenceSamples,
    reference: ReferenceModel,
) -> Iterator[tuple[IndexArray, ReferenceSamples]]:
    """Yield subsets of the `rows` of `segments` on one route, each with the samples to compare with.

    `route_samples` are those of the route in the training data. If they are too few, as for a
    service that runs on one day of the week, each object is compared with the route's other objects.
    """
    if _has_enough_trips(route_samples):
        yield rows, route_samples
        return
    object_index = segmented_tracks.tracks.fix_object_index[segments.first_fix_index[rows]]
    fold_index = np.unique(object_index, return_inverse=True)[1] % _N_OBJECT_FOLDS
    for fold in find_unique_values(fold_index):
        peer_samples = ReferenceSamples.from_segments(
            segmented_tracks, segments.select_rows(rows[fold_index != fold]), reference.spacing_m
        )
        if _has_enough_trips(peer_samples):
            yield rows[fold_index == fold], peer_samples


def _has_enough_trips(samples: ReferenceSamples) -> bool:
    """Return whether `samples` suffice to define the path of a route."""
    n_trips = len(find_unique_values(samples.scoring_window_index))
    return len(samples) >= N_NEAREST_LINES and n_trips >= _MIN_ROUTE_TRIPS
