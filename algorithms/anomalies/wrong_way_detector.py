"""Detection of travel against the direction of the nearby traffic.

A travel segment is a short part of a track. Its evidence is 0 for ordinary travel, and scaled so
that a moving average of 1 is the weakest event. A sample is a straight line along a track of the
training data, and a spacing is the typical length of one.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import dot
from .comparison import TravelComparison, count_distinct_per_row
from .events import AnomalyEvents, AnomalyType
from .evidence import find_evidence_runs

_MAX_OPPOSING_COSINE = -0.5
"""A sample opposes a segment if their directions differ by more than 120 degrees."""
_MIN_OPPOSING_TRIPS = 5
"""A segment goes the wrong way if the samples of this many trips oppose it."""
_MAX_OPPOSING_DISTANCE_SPACINGS = 2
"""An opposing sample counts only within this distance."""
_OPPOSING_DISTANCE_RATIO = 3
"""An opposing sample counts only if it is this many times nearer than any other sample."""
_WRONG_WAY_EVIDENCE = 4.0
"""The evidence of a segment that goes the wrong way."""


def detect_wrong_way(comparison: TravelComparison) -> AnomalyEvents:
    """Return the events in which the samples much nearer than all others oppose the travel."""
    samples = comparison.reference.samples
    sample_indices = comparison.nearest_lines.sample_indices
    distances_m = comparison.nearest_lines.distances_m
    cosines = dot(
        samples.direction.take(sample_indices, axis=0), comparison.segments.direction[:, None]
    )
    is_opposing = cosines < _MAX_OPPOSING_COSINE
    max_distance_m = np.minimum(
        np.where(is_opposing, np.inf, distances_m).min(axis=1) / _OPPOSING_DISTANCE_RATIO,
        _MAX_OPPOSING_DISTANCE_SPACINGS * comparison.reference.spacing_m,
    )
    is_opposing &= distances_m < max_distance_m[:, None]
    n_trips = count_distinct_per_row(
        np.where(is_opposing, samples.scoring_window_index.take(sample_indices), -1)
    )
    evidence = _WRONG_WAY_EVIDENCE * (n_trips >= _MIN_OPPOSING_TRIPS)
    runs = find_evidence_runs(comparison.segments, comparison.segments.leg_index, evidence)
    return comparison.build_events(
        AnomalyType.WRONG_WAY,
        runs,
        np.maximum(runs.max_average, runs.total),
        n_compared=n_trips[runs.peak_index],
    )
