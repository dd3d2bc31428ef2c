"""Running all anomaly detectors, against a fitted reference model or by cross-validation.

The reference model is the indexed training data. A scoring window is a trip together with its short
stops. A travel segment is a short part of a track. A segment or a stop is covered if there is
training data nearby. An interruption is a stop or a gap. A kind is a type of object, such as
"tanker", and a route is a named service that an object is assigned to, such as a bus line.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays.operations import find_run_offsets, partition_by_cost, subsample_indices
from ..arrays.types import BoolArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_subprogress, iter_slices
from ..timestamps.time_zones import DAY_S
from .calibration import ScoreCalibrator
from .comparison import TravelComparison
from .erratic_detector import detect_erratic_course
from .events import AnomalyEvents
from .interruption_detector import (
    detect_gap_anomalies,
    detect_stop_anomalies,
    detect_trailing_gap_anomalies,
)
from .jump_detector import detect_jump_anomalies
from .neighbor_search import N_NEAREST_LINES
from .off_route_detector import detect_off_route
from .reference_model import ReferenceModel, ReferenceRows
from .route_detector import detect_route_deviations
from .segmented_tracks import SegmentedTracks
from .shape_measures import measure_shapes
from .speed_detector import detect_unusual_speeds
from .travel_segments import Resolution, TravelSegments
from .wrong_way_detector import detect_wrong_way

_N_TIME_FOLDS = 5
"""The number of consecutive periods in the cross-validation that calibrates the scores."""
_N_OBJECT_FOLDS = 10
"""The number of groups of objects when each object is scored against the others."""
_MAX_CALIBRATION_SAMPLES = 60_000
"""The approximate amount of travel that calibration scores. It is enough to estimate rarity."""
_SEGMENT_BATCH_SIZE = 6000
"""The approximate number of travel segments that one thread scores at once."""
_INTERRUPTION_BATCH_SIZE = 600
"""The number of stops or gaps that are scored at once."""


@dataclass(frozen=True)
class DetectionResult:
    """The events of all detectors, and how much of each scoring window could be scored."""

    events: AnomalyEvents
    """The events, with uncalibrated scores."""
    n_segments: IndexArray
    """Shape (n_windows,): the number of travel segments and stops in each window."""
    n_covered_segments: IndexArray
    """Shape (n_windows,): the number of those that are covered."""


class TrainingData(NamedTuple):
    """Tracks, their travel segments, and the reference model that is built from both."""

    segmented_tracks: SegmentedTracks
    segments: TravelSegments
    reference: ReferenceModel

    @classmethod
    def from_segmented_tracks(
        cls, segmented_tracks: SegmentedTracks, resolution: Resolution
    ) -> TrainingData:
        """Divide `segmented_tracks` at `resolution`, and build their reference model."""
        segments = TravelSegments.from_segmented_tracks(segmented_tracks, resolution)
        reference = ReferenceModel.from_segments(segmented_tracks, segments, resolution)
        return cls(segmented_tracks, segments, reference)


class _ScoringTask(NamedTuple):
    """A set of fixes, and the model against which they are scored."""

    is_fix_selected: BoolArray
    """Shape (n_fixes,): whether each fix belongs to the set."""
    reference: ReferenceModel
    """The training data with which those fixes are compared."""


def score_anomalies(
    segmented_tracks: SegmentedTracks, reference: ReferenceModel, progress: ProgressCallback
) -> DetectionResult:
    """Detect the events in all of `segmented_tracks`, relative to `reference`."""
    folds = [_ScoringTask(np.ones(segmented_tracks.tracks.n_fixes, dtype=bool), reference)]
    segments = TravelSegments.from_segmented_tracks(segmented_tracks, reference.resolution)
    return _score_folds(segmented_tracks, segments, folds, progress)


def cross_score_anomalies(
    training_data: TrainingData, progress: ProgressCallback
) -> DetectionResult:
    """Detect each object's events relative to the other objects, by grouped cross-validation.

    There are up to `_N_OBJECT_FOLDS` folds.
    """
    segmented_tracks, segments, reference = training_data
    fold_by_fix = segmented_tracks.tracks.fix_object_index % _N_OBJECT_FOLDS
    fold_by_window = fold_by_fix[segmented_tracks.scoring_window_starts]
    folds = (
        _ScoringTask(
            fold_by_fix == fold_index,
            reference.select_scoring_windows(fold_by_window != fold_index),
        )
        for fold_index in np.unique(fold_by_window)
    )
    return _score_folds(segmented_tracks, segments, folds, progress, _N_OBJECT_FOLDS)


def fit_score_calibrator(
    training_data: TrainingData,
    alert_fraction: float,
    progress: ProgressCallback,
) -> ScoreCalibrator:
    """Fit the score calibration by cross-validation over `_N_TIME_FOLDS` consecutive periods.

    The periods have equal amounts of travel. They also divide the scoring windows, so that no
    object is compared with its companions of the same moment. Of a large dataset, only an evenly
    spaced sample of the windows is scored.
    """
    segmented_tracks, segments, reference = training_data
    n_windows = len(segmented_tracks.scoring_window_starts)
    max_windows = n_windows * _MAX_CALIBRATION_SAMPLES // max(len(reference.samples), 1)
    sampled_window_indices = subsample_indices(n_windows, max(max_windows, _N_TIME_FOLDS))
    is_sampled = np.isin(segmented_tracks.scoring_window_index, sampled_window_indices)
    time = segmented_tracks.tracks.time
    travel_time = np.sort(reference.shapes.time)
    split_times = travel_time[subsample_indices(len(travel_time), _N_TIME_FOLDS)[1:]]

    def create_fold(start_time: float, stop_time: float) -> _ScoringTask:
        def mark_other_periods(rows: ReferenceRows) -> BoolArray:
            return (rows.time < start_time) | (rows.time >= stop_time)

        is_in_period = (time >= start_time) & (time < stop_time)
        return _ScoringTask(is_sampled & is_in_period, reference.filter_rows(mark_other_periods))

    folds = (create_fold(*period) for period in pairwise([-np.inf, *split_times, np.inf]))
    events = _score_folds(segmented_tracks, segments, folds, progress, _N_TIME_FOLDS).events
    event_window_index = segmented_tracks.scoring_window_index[events.first_fix_index]
    # The folds share their days, but a new day brings services that no earlier one had.
    period_s = float(travel_time[-1] - travel_time[0]) if len(travel_time) else 0
    return ScoreCalibrator.from_events(
        events,
        sampled_window_indices.searchsorted(event_window_index),
        segmented_tracks.scoring_window_length_m[sampled_window_indices],
        alert_fraction,
        novelty_factor=1 + DAY_S / max(period_s, DAY_S),
    )


def _score_folds(
    segmented_tracks: SegmentedTracks,
    segments: TravelSegments,
    folds: Iterable[_ScoringTask],
    progress: ProgressCallback,
    n_folds: int = 1,
) -> DetectionResult:
    """Run all detectors on each of `folds`, which select from the travel `segments`.

    `folds` may be lazy, so that their models are built one at a time. `n_folds` scales `progress`.
    """
    jumps = detect_jump_anomalies(segmented_tracks)
    event_batches = []
    is_covered = np.zeros(segmented_tracks.tracks.n_fixes, dtype=bool)
    for fold_index, fold in enumerate(folds):
        fold_progress = create_subprogress(
            progress, fold_index / n_folds, (fold_index + 1) / n_folds
        )
        event_batches.append(jumps.select_rows(fold.is_fix_selected[jumps.first_fix_index]))
        tasks = _split_task_by_kind(fold, segmented_tracks)
        for task_index, task in enumerate(tasks):
            task_progress = create_subprogress(
                fold_progress, task_index / len(tasks), (task_index + 1) / len(tasks)
            )
            batches = _iter_event_batches(segmented_tracks, segments, task, task_progress)
            for events, covered_fix_indices in batches:
                event_batches.append(events)
                is_covered[covered_fix_indices] = True

    n_windows = len(segmented_tracks.scoring_window_starts)
    first_fix_indices = np.append(segments.first_fix_index, segmented_tracks.stops.first_fix_index)
    window_index = segmented_tracks.scoring_window_index[first_fix_indices]
    return DetectionResult(
        AnomalyEvents.create_empty().concatenate_rows(*event_batches),
        n_segments=np.bincount(window_index, minlength=n_windows),
        n_covered_segments=np.bincount(
            window_index[is_covered[first_fix_indices]], minlength=n_windows
        ),
    )


def _split_task_by_kind(
    task: _ScoringTask, segmented_tracks: SegmentedTracks
) -> list[_ScoringTask]:
    """Return a task for each kind of object that has a separate model, and one for all others.

    Tasks without fixes, or with too little training data, are omitted.
    """
    is_remaining = task.is_fix_selected
    tasks = []
    for kind, kind_reference in task.reference.models_by_kind.items():
        is_of_kind = segmented_tracks.scoring_window_kinds == kind
        is_selected = is_remaining & is_of_kind[segmented_tracks.scoring_window_index]
        tasks.append(_ScoringTask(is_selected, kind_reference))
        is_remaining = is_remaining & ~is_selected
    tasks.append(_ScoringTask(is_remaining, task.reference))
    return [
        task
        for task in tasks
        if task.is_fix_selected.any()
        and len(task.reference.samples) >= N_NEAREST_LINES
        and np.ptp(task.reference.samples.scoring_window_index) > 0
    ]


def _iter_event_batches(
    segmented_tracks: SegmentedTracks,
    all_segments: TravelSegments,
    task: _ScoringTask,
    progress: ProgressCallback,
) -> Iterator[tuple[AnomalyEvents, IndexArray]]:
    """Run the travel, stop and gap detectors on the fixes of `task`, in batches.

    Yields each batch's events, and the first fixes of its covered segments or stops.
    """
    is_fix_selected, reference = task
    segments = all_segments.select_rows(is_fix_selected[all_segments.first_fix_index])
    # Batches hold whole windows, because a segment is also compared with the rest of its window.
    window_offsets = find_run_offsets(segments.scoring_window_index)
    segment_batches = [
        slice(window_offsets[window_batch.start], window_offsets[window_batch.stop])
        for window_batch in partition_by_cost(np.diff(window_offsets), _SEGMENT_BATCH_SIZE)
    ]
    route_events, is_route_scored = detect_route_deviations(
        segmented_tracks, segments, reference, create_subprogress(progress, 0, 0.1)
    )
    yield route_events, segments.first_fix_index[is_route_scored]

    def score_segment_batch(batch: slice) -> tuple[AnomalyEvents, IndexArray]:
        comparison = TravelComparison(segmented_tracks, segments.select_rows(batch), reference)
        measures = measure_shapes(comparison)
        is_off_route_scored = comparison.is_window_covered & ~is_route_scored[batch]
        events = detect_off_route(comparison, is_off_route_scored).concatenate_rows(
            detect_wrong_way(comparison),
            *detect_unusual_speeds(comparison, measures.log_residuals[:, -1]),
            *detect_erratic_course(comparison, measures),
        )
        return events, segments.first_fix_index[batch][comparison.is_covered]

    # The caches are filled before several threads read them.
    _ = reference.line_search, reference.motion_search, reference.shape_search
    yield from map_in_threads(
        score_segment_batch, segment_batches, create_subprogress(progress, 0.1, 0.9)
    )

    stops = segmented_tracks.stops
    stops = stops.select_rows(is_fix_selected[stops.first_fix_index])
    is_covered = reference.mark_covered_points(stops.point)
    stops = stops.select_rows(is_covered)
    yield AnomalyEvents.create_empty(), stops.first_fix_index
    for detect_anomalies, interruptions in (
        (detect_stop_anomalies, stops),
        (detect_gap_anomalies, segmented_tracks.gaps),
        (detect_trailing_gap_anomalies, segmented_tracks.trailing_gaps),
    ):
        rows = np.flatnonzero(is_fix_selected[interruptions.first_fix_index])
        batch_progress = create_subprogress(progress, 0.9, 0.9)
        for batch in iter_slices(len(rows), _INTERRUPTION_BATCH_SIZE, batch_progress):
            interruption_batch = interruptions.select_rows(rows[batch])
            yield detect_anomalies(segmented_tracks, interruption_batch, reference), rows[:0]
