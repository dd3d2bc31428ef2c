"""The default resolution of the H3 grid, from the length of trips and the uncertainty of their paths."""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    norm,
    subsample_indices,
)
from ..arrays.types import BoolArray
from ..data.tracks import Tracks
from ..geometry.hexagons import (
    compute_h3_spacing_m,
)
from ..sampling.observation import StepClass, classify_steps
from ..sampling.uncertainty import estimate_gap_uncertainty_m
from ..stats.quantiles import compute_group_medians, compute_weighted_quantile

_TARGET_CELLS_PER_TRIP = 25
"""The number of cells that the median trip crosses at the default resolution."""
_MIN_TRACED_TIME_FRACTION = 2 / 3
"""For this fraction of the travel time, the position is known to within half a default cell."""
_MIN_CELLS_PER_DATASET_RADIUS = 10
"""Gaps do not enlarge the cells beyond this number within the median distance of fixes from the center."""
_RADIUS_SAMPLE_SIZE = 10_000
"""The maximum number of fixes from which that distance is measured."""
_MAX_CELLS_PER_AREA_RADIUS = 50
"""The radius of an object's area is at most this many default cells, so that a map can show them."""
_STATIONARY_RESOLUTION = 9
"""The default resolution if no track moves."""
_MAX_DEFAULT_RESOLUTION = 13


def derive_h3_resolution(trips: Tracks, is_bridged: BoolArray) -> int:
    """Return the H3 resolution at which the median trip crosses about 25 cells.

    The cells are no smaller than the median step or `compute_min_cell_width_m`. If the fixes come in
    short passes, the cells are also large enough to trace most gaps between them. `is_bridged` has
    shape (n_fixes,), and selects the steps that count toward the lengths of trips and steps.
    """
    step_m = trips.step_m * is_bridged
    length_m = np.add.reduceat(step_m, trips.first_fix_index)
    if not length_m.any():
        return _STATIONARY_RESOLUTION
    points = trips.points[subsample_indices(trips.n_fixes, _RADIUS_SAMPLE_SIZE)]
    dataset_radius_m = float(np.median(norm(points - np.median(points, axis=0))))
    target_width_m = max(
        float(np.median(length_m[length_m > 0])) / _TARGET_CELLS_PER_TRIP,
        float(np.median(step_m[step_m > 0])),
        compute_min_cell_width_m(trips),
        min(
            2 * _estimate_path_uncertainty_m(trips),
            dataset_radius_m / _MIN_CELLS_PER_DATASET_RADIUS,
        ),
    )
    # Each resolution divides the area of a cell by 7.
    resolution = np.round(2 * np.log(compute_h3_spacing_m(0) / target_width_m) / np.log(7))
    return int(np.clip(resolution, 0, _MAX_DEFAULT_RESOLUTION))


def compute_min_cell_width_m(trips: Tracks) -> float:
    """Return the width of the smallest default cells that suit the area which the objects cover.

    The radius of that area is the median distance of a trip's start from the median start of its
    object. Fleets in distant cities, and objects that seldom travel far, thus keep small cells.
    """
    if not len(trips):
        return 0.0
    starts = trips.points[trips.first_fix_index]
    n_objects = len(trips.unique_object_ids)
    centers = np.column_stack(
        [compute_group_medians(axis, trips.object_index, n_objects) for axis in starts.T]
    )
    return float(np.median(norm(starts - centers[trips.object_index]))) / _MAX_CELLS_PER_AREA_RADIUS


def _estimate_path_uncertainty_m(trips: Tracks) -> float:
    """Return the uncertainty that is not exceeded in `_MIN_TRACED_TIME_FRACTION` of the time of `trips`.

    The uncertainty is that of the gap in which the object travels, and 0 in an observed step.
    """
    step_classes = classify_steps(trips)
    gap_index = np.flatnonzero(
        (step_classes == StepClass.ROUTINE_GAP) | (step_classes == StepClass.TRANSIT_GAP)
    )
    gap_s = trips.step_s[gap_index]
    total_s = trips.duration_s.sum()
    observed_s = total_s - gap_s.sum()
    if observed_s >= _MIN_TRACED_TIME_FRACTION * total_s:
        return 0.0
    uncertainty_m = np.append(0, estimate_gap_uncertainty_m(trips, gap_index))
    return float(
        compute_weighted_quantile(
            uncertainty_m, np.append(observed_s, gap_s), _MIN_TRACED_TIME_FRACTION
        )
    )
