"""Grouping of alerts into incidents, so that an operator reads about one situation once.

An alert joins the incident of a higher-scoring alert that has the same reason at the same location,
at any time, or that concerns the same object at the same time. A spacing is the distance that
objects typically travel between two fixes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.graphs import label_connected_components
from ..arrays.intervals import group_overlapping_intervals
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    factorize,
    sum_by_keys,
)
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.tracks import Tracks
from .events import AnomalyEvents, AnomalyType

_POINT_TYPES = (AnomalyType.STOP, AnomalyType.GAP, AnomalyType.TRAILING_GAP, AnomalyType.JUMP)
"""The types whose location is a single fix. The location of any other type is its path."""
_POINT_RADIUS_SPACINGS = 0.25
"""The distance within which two single fixes have the same location."""
_PATH_RADIUS_SPACINGS = 0.6
"""The same distance for the fixes of two paths."""
_MAX_PAUSE_S = 1800.0
"""The alerts of one object count as simultaneous if at most this time lies between them."""
_MIN_SHARED_FRACTION = 0.4
"""The fraction of an alert's location that a higher-scoring alert must cover."""
_CELLS_PER_RADIUS = 3
"""Locations are rounded to this resolution, which bounds the number of neighbors of each."""
_MAX_NEIGHBOR_COUNT = 48
"""About that bound, on a surface."""


@dataclass(frozen=True)
class AlertFootprints:
    """The locations of alerts, as cells of a grid."""

    alert_index: IndexArray
    """Shape (n_cells,): the alert of each cell. Every alert has at least one."""
    cells: FloatArray
    """Shape (n_cells, 4): the integer x, y and z, and a coordinate that separates the reasons."""

    @classmethod
    def from_alerts(
        cls, alerts: AnomalyEvents, tracks: Tracks, spacing_m: float
    ) -> AlertFootprints:
        """Locate `alerts`, which are events of `tracks`. A forbidden zone is one location."""
        is_point = np.isin(alerts.anomaly_type, _POINT_TYPES)
        start_index = np.where(is_point, alerts.peak_fix_index, alerts.first_fix_index)
        stop_index = np.where(is_point, alerts.peak_fix_index, alerts.last_fix_index) + 1
        alert_index = compute_group_index(compute_offsets(stop_index - start_index))
        cell_size_m = (
            np.where(is_point, _POINT_RADIUS_SPACINGS, _PATH_RADIUS_SPACINGS)
            * spacing_m
            / _CELLS_PER_RADIUS
        )
        points = tracks.points[concatenate_ranges(start_index, stop_index)]
        cells = np.round(points / cell_size_m[alert_index, None])
        cells[alerts.anomaly_type[alert_index] == AnomalyType.FORBIDDEN_ZONE] = 0
        cause = alerts.cause_code[alert_index] * 2 * _CELLS_PER_RADIUS
        rows = np.unique(np.column_stack([alert_index, cells, cause]), axis=0)
        return cls(rows[:, 0].astype(np.int64), rows[:, 1:])


def assign_incident_ids(
    footprints: AlertFootprints,
    object_ids: LabelArray,
    start_time: FloatArray,
    end_time: FloatArray,
) -> IndexArray:
    """Return the incident of each alert, numbered from 1 in the order of their first alerts.

    The alerts must be sorted by descending score. `object_ids`, `start_time` and `end_time` have
    shape (n_alerts,).
    """
    n_alerts = len(object_ids)
    if not n_alerts:
        return np.zeros(0, dtype=np.int64)
    source_index, target_index = _link_by_location(footprints, n_alerts)

    # Only the top alert of an object's simultaneous alerts links by location. Otherwise one object
    # would join the incidents of two different reasons.
    order, offsets = group_overlapping_intervals(
        factorize(object_ids)[1], start_time, end_time, _MAX_PAUSE_S
    )
    top_index = np.empty(n_alerts, dtype=np.int64)
    top_index[order] = np.repeat(np.minimum.reduceat(order, offsets[:-1]), np.diff(offsets))
    is_linked = top_index[source_index] == source_index
    component_index = label_connected_components(
        np.append(np.arange(n_alerts), source_index[is_linked]),
        np.append(top_index, target_index[is_linked]),
        n_alerts,
    )
    _, first_alert_index = np.unique(component_index, return_index=True)
    return np.argsort(np.argsort(first_alert_index))[component_index] + 1


def _link_by_location(footprints: AlertFootprints, n_alerts: int) -> tuple[IndexArray, IndexArray]:
    """Return pairs of an alert and an earlier alert that is the first to cover much of it."""
    from scipy.spatial import cKDTree

    alert_index = footprints.alert_index
    cells, cell_index = np.unique(footprints.cells, axis=0, return_inverse=True)
    cell_index = cell_index.ravel()
    # The last element is for the index that the tree gives a missing neighbor.
    first_alert_by_cell = np.full(len(cells) + 1, n_alerts)
    np.minimum.at(first_alert_by_cell, cell_index, alert_index)
    _, neighbor_indices = cKDTree(cells).query(
        cells, _MAX_NEIGHBOR_COUNT, distance_upper_bound=_CELLS_PER_RADIUS + 0.5
    )
    covering_index = first_alert_by_cell[neighbor_indices].min(axis=1)[cell_index]
    fractions = 1 / np.bincount(alert_index)[alert_index]
    pair_index, pair_fractions = sum_by_keys(fractions, alert_index, covering_index)
    pair_index = pair_index[pair_fractions >= _MIN_SHARED_FRACTION]
    return alert_index[pair_index], covering_index[pair_index]
