"""`WatchModel` and `WatchSettings`: the trained state of anomaly detection, and its settings.

A model's history is all training data that it has received. The reference model is the indexed
training data, and its spacing is the distance that objects typically travel between two fixes. The
height scale is the factor by which heights are multiplied before distances are measured.
`SegmentedTracks` are tracks in which each step between two fixes is classified as travel, stop, gap
or jump. A trailing gap is the time since the last fix of a track that ended while it was moving. A
scoring window is a trip together with its short stops. A raw score is comparable only within one
type of anomaly, and a calibrated score between all types. Screening is the removal of outlier
fixes. A kind is a type of object, such as "tanker".
"""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.types import FloatArray
from ..cleaning.screening import restore_removed_fixes, screen_tracks
from ..data.fix_store import require_same_space
from ..data.labels import find_label_indices
from ..data.retention import format_time
from ..data.settings import (
    Settings,
    declare_duration,
    declare_flag,
    declare_number,
    validate_argument,
)
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..modeling.base import PersistentState, TrackModel, apply_fix_limit, has_outgrown_fit
from ..modeling.history import HistoryUpdate, TrackHistory
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.outages import Outages
from ..segmentation.trips import compute_object_end_times, estimate_current_time
from .calibration import ScoreCalibrator
from .reference_model import ReferenceModel
from .results import WatchList
from .scoring import TrainingData, cross_score_anomalies, fit_score_calibrator, score_anomalies
from .segmented_tracks import SegmentedTracks
from .travel_segments import Resolution
from .zone_rules import ZoneRules

_MAX_CLOCK_SKEW_S = 600
"""A few objects that are further ahead of all others are assumed to have a wrong clock."""
_TARGET_HEIGHT_STD_SPACINGS = 3
"""Heights are scaled up until their standard deviation is this many sample spacings."""
_MAX_HEIGHT_SCALE = 10
"""The upper bound of that factor."""
_MIN_HEIGHT_STD_M = 1e-9
"""Prevents a division by zero if all heights are equal."""


@dataclass(frozen=True)
class WatchSettings(Settings):
    """The settings of anomaly detection.

    Parameters
    ----------
    alert_share : float, default 0.05
        The fraction of normal trips that may raise an alert (the false alarm rate), from 0.001
        to 1.
    use_z : bool, default False
        Whether heights are compared as well as horizontal positions.
    max_gap : float or timedelta, optional
        The time without fixes, in seconds, above which a moving object has a gap in its record. By
        default it is the longest time that is ordinary or routine for each object.

    Examples
    --------
    >>> WatchSettings().alert_share
    0.05
    """

    alert_share: float = declare_number(0.05, min_value=0.001, max_value=1)
    use_z: bool = declare_flag()
    max_gap: float | None = declare_duration()


@dataclass(frozen=True)
class _FittedState:
    """All that a `WatchModel` computes from its training data."""

    reference: ReferenceModel
    """The indexed training data, including later updates."""
    calibrator: ScoreCalibrator
    """Converts raw scores to calibrated scores. Only a full fit changes it."""
    n_fitted_windows: int
    """The number of scoring windows of `reference` that are from that fit. Updates follow them."""


class WatchModel(TrackModel[_FittedState]):
    """An anomaly detector that learns the normal movement at each location.

    If `make_tracks` was called with `kinds`, an object is compared only with objects of its kind,
    provided that the training data has at least 20 trips of that kind. If it was called with
    `routes`, an object's position is compared only with the other trips on its route.

    Parameters
    ----------
    **settings
        The fields of `WatchSettings`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> fleet = simulate("fleet", 8).tracks
    >>> len(WatchModel().fit(fleet).predict(fleet.select([0])).ranking)
    1
    """

    STORED_NAME = "WatchModel"

    def __init__(self, **settings: Any) -> None:
        self.settings = WatchSettings.from_keywords(**settings)
        super().__init__(
            alert_share=self.settings.alert_share,
            use_z=self.settings.use_z,
            max_gap=self.settings.max_gap,
        )
        self._input_screening: tuple[Tracks, Tracks] | None = None
        """The latest screened input with and without its outliers, so that it is screened once."""

    def fit(self, tracks: Tracks, progress: ProgressCallback = discard_progress) -> WatchModel:
        """Train on `tracks`, discarding all earlier training data, and return this model."""
        return super().fit(self._prepare_history(tracks), progress)

    def update(self, tracks: Tracks, progress: ProgressCallback = discard_progress) -> WatchModel:
        """Add `tracks` to the training data, and return this model."""
        return super().update(self._prepare_history(tracks), progress)

    def predict(
        self,
        current: Tracks | None = None,
        *,
        since: float | None = None,
        rules: ZoneRules | None = None,
        progress: ProgressCallback = discard_progress,
    ) -> WatchList:
        """Detect and score anomalies.

        Parameters
        ----------
        current : Tracks, optional
            The tracks to score. By default, each object in the training data is scored against the
            other objects.
        since : float, datetime or str, optional
            Only events that end after this time are reported; a number is Unix seconds. By default
            all are.
        rules : ZoneRules, optional
            Speed limits and forbidden zones. Each violation is an alert.
        progress : callable, optional
            Called with the completed fraction, from 0 to 1.

        Returns
        -------
        WatchList
            It has the `table` of alerts, their `paths` and `incidents`, the `ranking` of objects,
            and their tracks as `context`.
        """
        since = validate_argument("as_of", since=since)
        if current is not None:
            current_time = estimate_scoring_time(compute_object_end_times(current))
            return self.predict_at_time(current, since, current_time, progress, rules=rules)
        previous_reference = self._fitted_state.reference if self._fitted_state else None
        training_data = self._build_training_data(
            self.history.tracks, previous_reference, create_subprogress(progress, 0, 0.1)
        )
        segmented_tracks, _, reference = training_data
        detection = cross_score_anomalies(training_data, create_subprogress(progress, 0.1, 0.9))
        calibrator = ScoreCalibrator.from_events(
            detection.events,
            segmented_tracks.scoring_window_index[detection.events.first_fix_index],
            segmented_tracks.scoring_window_length_m,
            self.settings.alert_share,
        )
        return WatchList.from_detection_result(
            segmented_tracks,
            reference,
            detection,
            calibrator,
            since,
            rules,
            create_subprogress(progress, 0.9, 1),
        )

    def predict_at_time(
        self,
        current: Tracks,
        since: float | None,
        current_time: float,
        progress: ProgressCallback,
        outages: Outages | None = None,
        rules: ZoneRules | None = None,
    ) -> WatchList:
        """Score `current` as `predict` does, but measure trailing gaps up to `current_time`.

        This is for a part of a larger dataset, whose `outages` replace those of `current`. `since`
        and `current_time` are Unix times.
        """
        _require_timestamps(current, "current")
        require_same_space(self.history.fitted_data.space, current.space)
        names, kinds = self.history.merge_labels(current)
        current = current.with_metadata(names=names, kinds=kinds)
        state = self.fitted_state
        progress(0)
        segmented_tracks = SegmentedTracks.from_tracks(
            current,
            current_time,
            state.reference.height_scale,
            create_subprogress(progress, 0, 0.2),
            outages,
            self.settings.max_gap,
        )
        detection = score_anomalies(
            segmented_tracks, state.reference, create_subprogress(progress, 0.2, 0.9)
        )
        return WatchList.from_detection_result(
            segmented_tracks,
            state.reference,
            detection,
            state.calibrator,
            since,
            rules,
            create_subprogress(progress, 0.9, 1),
        )

    @property
    def has_history(self) -> bool:
        """Whether the model has received training data."""
        return self._history is not None

    def add_training_data(self, tracks: Tracks, progress: ProgressCallback) -> None:
        """Add `tracks` as `update` does, but defer a first fit, which cross-scoring does not need."""
        self._update_lazily(self._prepare_history(tracks), progress)

    def ensure_fitted_state(self, progress: ProgressCallback) -> None:
        """Run a deferred fit."""
        if self._fitted_state is None:
            self._fit_history(self.history.merge_for_refit(), self._persistent_state, progress)

    def schedule_refit(self, max_age_s: float) -> None:
        """If a refit is due, discard the fitted state, and the fixes that are older than `max_age_s`.

        The age counts back from the latest fix.
        """
        if self._fitted_state is not None and not has_outgrown_fit(self.history):
            return
        tracks = self.history.tracks
        if len(tracks) and np.isfinite(max_age_s):
            tracks = tracks.filter_fixes(
                tracks.time >= estimate_scoring_time(tracks.end_time) - max_age_s
            )
            self._file_start_times = {}  # The caller has asked to delete the old fixes.
        self._history, dropped = apply_fix_limit(TrackHistory.from_dataset(tracks))
        self.dropped = self.dropped or dropped
        self._fitted_state = None

    def append_scored_tracks(self, tracks: Tracks, progress: ProgressCallback) -> None:
        """Add `tracks` without a refit, so that `exclude_fixes` can restore the present state."""
        if not self.history.n_fixes:
            self.fit(tracks, progress)
            return
        self._merge_dataset(self._prepare_history(tracks), progress, is_growth_ignored=True)

    def exclude_fixes(self, tracks: Tracks) -> WatchModel:
        """Return a model whose history lacks the period that `tracks` cover for each object.

        That is this model if it has no fix in those periods, and otherwise a copy, which is
        unfitted if the last full fit included such a fix.
        """
        require_same_space(self.history.space, tracks.space)
        if not (tracks.start_time <= self.history.get_last_fix_times(tracks.object_ids)).any():
            return self
        fitted_data = self.history.fitted_data
        retained = TrackHistory(
            _remove_periods(fitted_data, tracks),
            _remove_periods(self.history.appended_data, tracks),
        )
        if retained.row_counts == self.history.row_counts:
            return self
        model = copy.copy(self)
        if self._fitted_state is None or retained.fitted_data is not fitted_data:
            model._history = retained.merge_for_refit()
            model._fitted_state = None
        else:
            model._history = retained
            model._fitted_state = self._append_to_state(
                self._fitted_state, retained.appended_data, discard_progress
            )
        return model

    def require_no_history_after(self, start: float) -> None:
        """Raise `TrackMinerError` if the training data has a fix after the Unix time `start`."""
        if self._history is not None and start < self._history.end_time:
            raise TrackMinerError(
                "`start` is {start}, which is before the model's last fix at {end}. The training "
                "data would overlap the period to be scored. Choose a later time, or train a model "
                "only on earlier data.",
                start=format_time(start),
                end=format_time(self._history.end_time),
            )

    def _prepare_history(self, tracks: Tracks) -> Tracks:
        """Return `tracks` with their outliers restored, and cache the screened version."""
        if tracks.removed is None:
            return tracks
        raw_tracks = restore_outliers(tracks)
        if tracks.screening_max_speed_mps is None:  # A history is screened with derived limits.
            self._input_screening = (raw_tracks, tracks)
        return raw_tracks

    def _screen_history(self, history_tracks: Tracks) -> Tracks:
        """Return `history_tracks` without outliers, from the cache if they are the latest input."""
        if self._input_screening is not None:
            raw_tracks, screened_tracks = self._input_screening
            if history_tracks is raw_tracks:
                return screened_tracks
        return _remove_outliers(history_tracks)

    def _validate_dataset(self, tracks: Tracks) -> None:
        """Raise `TrackMinerError` if the training data `tracks` has no timestamps."""
        _require_timestamps(tracks, "tracks")

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[_FittedState, PersistentState]:
        """Build the reference model and the score calibration from all `tracks`."""
        training_data = self._build_training_data(
            tracks, previous_reference=None, progress=create_subprogress(progress, 0, 0.2)
        )
        calibrator = fit_score_calibrator(
            training_data,
            self.settings.alert_share,
            create_subprogress(progress, 0.3, 1),
        )
        reference = training_data.reference
        n_windows = len(reference.scoring_window_kinds)
        return _FittedState(reference, calibrator, n_windows), persistent_state

    def _build_training_data(
        self, tracks: Tracks, previous_reference: ReferenceModel | None, progress: ProgressCallback
    ) -> TrainingData:
        """Screen and segment `tracks`, and build a reference model from them.

        The sample spacing and the height scale are those of `previous_reference`, or else derived.
        """
        tracks = self._screen_history(tracks)
        height_scale = previous_reference.height_scale if previous_reference else 0
        segmented_tracks = _segment_tracks(tracks, height_scale, self.settings.max_gap, progress)
        if previous_reference:
            resolution = previous_reference.resolution
        else:
            resolution = Resolution.from_segmented_tracks(segmented_tracks)
            if self.settings.use_z and len(tracks):
                height_scale = _derive_height_scale(tracks, resolution.spacing_m)
                segmented_tracks = _segment_tracks(
                    tracks, height_scale, self.settings.max_gap, discard_progress
                )
        return TrainingData.from_segmented_tracks(segmented_tracks, resolution)

    def _update_state(
        self, state: _FittedState, history_update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[_FittedState, PersistentState]:
        """Return `state` with the fixes since the last full fit added to its reference model."""
        appended_data = history_update.history.appended_data
        return self._append_to_state(state, appended_data, progress), self._persistent_state

    def _append_to_state(
        self, state: _FittedState, appended_data: Tracks, progress: ProgressCallback
    ) -> _FittedState:
        """Return the state of the last full fit, with `appended_data` added to its reference model.

        All those fixes are segmented again, so that a stop is not split between two updates.
        """
        recent_tracks = _remove_outliers(appended_data)
        segmented_tracks = _segment_tracks(
            recent_tracks, state.reference.height_scale, self.settings.max_gap, progress
        )
        recent_reference = TrainingData.from_segmented_tracks(
            segmented_tracks, state.reference.resolution
        ).reference
        reference = state.reference.replace_scoring_windows_from(
            state.n_fitted_windows, recent_reference
        )
        return replace(state, reference=reference)


def estimate_scoring_time(end_times: FloatArray) -> float:
    """Return the latest of the objects' Unix `end_times`, ignoring a few clocks that run fast."""
    return estimate_current_time(end_times, _MAX_CLOCK_SKEW_S)


def _remove_periods(history_tracks: Tracks, tracks: Tracks) -> Tracks:
    """Return `history_tracks` without the period that `tracks` cover for each object."""
    # The extra last element is for the objects that are not in `tracks`, whose index is -1.
    start_time = np.full(len(tracks.unique_object_ids) + 1, np.inf)
    end_time = -start_time
    np.minimum.at(start_time, tracks.object_index, tracks.start_time)
    np.maximum.at(end_time, tracks.object_index, tracks.end_time)
    object_index = find_label_indices(tracks.unique_object_ids, history_tracks.object_ids)
    object_index = object_index[history_tracks.track]
    return history_tracks.filter_fixes(
        (history_tracks.time < start_time[object_index])
        | (history_tracks.time > end_time[object_index])
    )


def _require_timestamps(tracks: Tracks, argument_name: str) -> None:
    """Raise a `TrackMinerError` that names `argument_name` if `tracks` has no timestamps."""
    if not tracks.is_timed:
        raise TrackMinerError(
            "`{argument}` has no timestamps, which the watch list needs to measure speeds, stops "
            "and gaps. Use points with a time field, or lines with times as M values.",
            argument=argument_name,
        )


def restore_outliers(tracks: Tracks) -> Tracks:
    """Return `tracks` with their removed outliers, from which the frequency of jumps is learned."""
    return restore_removed_fixes(tracks).with_metadata(is_screened=tracks.is_screened, removed=None)


def _remove_outliers(tracks: Tracks) -> Tracks:
    """Screen `tracks` again after `restore_outliers`, unless screening was disabled for them."""
    if not tracks.is_screened:
        return tracks
    return screen_tracks(tracks.with_metadata(row=np.arange(tracks.n_fixes), faults=None))


def _derive_height_scale(tracks: Tracks, spacing_m: float) -> float:
    """Return the factor that makes the heights of `tracks` span several times `spacing_m`."""
    height_std_m = max(float(np.std(tracks.interpolate_heights_m())), _MIN_HEIGHT_STD_M)
    height_scale = _TARGET_HEIGHT_STD_SPACINGS * spacing_m / height_std_m
    return float(np.clip(height_scale, 1, _MAX_HEIGHT_SCALE))


def _segment_tracks(
    tracks: Tracks, height_scale: float, max_gap_s: float | None, progress: ProgressCallback
) -> SegmentedTracks:
    """Segment `tracks`, measuring trailing gaps up to their latest reliable fix."""
    progress(0)
    current_time = estimate_scoring_time(compute_object_end_times(tracks))
    return SegmentedTracks.from_tracks(
        tracks, current_time, height_scale, progress, max_gap_s=max_gap_s
    )
