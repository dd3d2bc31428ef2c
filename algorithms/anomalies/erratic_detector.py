"""Detection of an erratic course, by the shape of the path. It has no list of known maneuvers.

A travel segment is a short part of a track. Its evidence is 0 for ordinary travel, and scaled so
that a moving average of 1 is the weakest event. Support strengthens or weakens an event, but cannot
create one. `ShapeMeasures` describes the terms of both, and the horizons at which they are measured.
Their weights were fitted to the development half of the benchmark's maneuvers, and then adjusted.
"""

from __future__ import annotations

from ..arrays.types import FloatArray
from .comparison import TravelComparison
from .events import AnomalyEvents, AnomalyType
from .evidence import find_evidence_runs
from .shape_measures import ShapeMeasures

_RANDOM_WALK_RESIDUAL = 0.5
"""If a window's ordinary residual is this high, its course is never steady, and evidence counts half."""


def detect_erratic_course(
    comparison: TravelComparison, measures: ShapeMeasures
) -> list[AnomalyEvents]:
    """Return the events whose changes of velocity neither the location nor the window explains."""
    segments = comparison.segments
    predictability = 1 / (1 + (measures.randomness / _RANDOM_WALK_RESIDUAL) ** 4)
    weights = predictability * comparison.is_window_covered
    events = []
    for anomaly_type, (evidence, support) in (
        (AnomalyType.WEAVING, _weigh_quick_changes(measures)),
        (AnomalyType.MANEUVER, _weigh_sustained_changes(measures)),
    ):
        runs = find_evidence_runs(
            segments, segments.passage_index, weights * evidence, weights * support
        )
        events.append(comparison.build_events(anomaly_type, runs, runs.max_average))
    return events


def _weigh_quick_changes(measures: ShapeMeasures) -> tuple[FloatArray, FloatArray]:
    """Return the evidence and the support for changes of velocity from one segment to the next."""
    evidence = (
        2.4 * measures.log_residuals[:, 0]
        + 0.9 * measures.log_residuals[:, 1]
        + 2.4 * measures.peak_residuals[:, 0]
        + 1.5 * measures.peak_residuals[:, 1]
        + 26 * measures.turns[:, 0]
        + 4 * measures.turns[:, 1]
    )
    support = 1 + 8.4 * measures.deviation - 1.6 * measures.acceleration - 1.8 * measures.sparsity
    return evidence, support


def _weigh_sustained_changes(measures: ShapeMeasures) -> tuple[FloatArray, FloatArray]:
    """Return the evidence and the support for a maneuver that lasts many segments."""
    evidence = (
        8.4 * measures.excess_turn
        + 5 * measures.turns[:, -1]
        + 3.9 * measures.peak_residuals[:, -1]
        + 6.5 * measures.delay
        + 15 * measures.reversal
        + 3.2 * measures.slowness
    )
    support = (
        1.9 * measures.forecast_residual
        + 3.9 * measures.deviation
        + 1.5 * measures.speed_deficit
        - 3 * (measures.acceleration - measures.usual_acceleration)
        - 0.7 * measures.sparsity
        - 1
    )
    return evidence, support
