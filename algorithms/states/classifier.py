"""Movement states learned from labels: a network on window features, with Markov smoothing.

A *bout* is a period in which an object has one state. The typical duration of the labeled bouts sets
the windows and the smoothing, so the method applies at any time scale. `steps.py` defines thinned
fixes, known steps and stationary gaps.

`label_index` has shape (n_fixes,), and holds the state of each labeled fix, or `NO_STATE`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays.operations import (
    find_run_offsets,
    find_unique_values,
    mark_run_starts,
    sample_stratified_indices,
)
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..progress import ProgressCallback, create_subprogress, iter_slices
from ..stats.quantiles import compute_weighted_quantile
from ..timestamps.time_zones import DAY_S
from .features import FeatureExtractor, FeatureSettings
from .markov_chain import MarkovChain
from .network import Network
from .steps import NO_STATE, ClassifiedSteps, StateAssignment

_SHORTEST_WINDOW_BOUT_FRACTION = 1 / 32
_SHORTEST_WINDOW_STEP_RANGE = (2, 30)
"""The shortest window is that fraction of a bout, within this range of median steps."""
_WINDOW_GROWTH_FACTOR = 2.5
"""The approximate ratio of consecutive windows, unless `_MAX_WINDOW_COUNT` raises it."""
_MAX_WINDOW_COUNT = 8
_MIN_BOUT_STEPS = 8
_BOUT_TIME_QUANTILE = 0.1
"""The time-weighted quantile that is the typical bout: near the median, for exponential durations."""
_MAX_ISOLATED_LABEL_FRACTION = 0.25
"""Up to this fraction, labels that differ from both neighbors are taken as errors and not as bouts."""
_MAX_LABEL_SPACING_FACTOR = 5
"""Time between labels counts up to this multiple of its 90th percentile. The rest is unlabeled."""
_SPEED_FLOOR_FRACTION = 0.05
"""`FeatureSettings.speed_floor_mps`, as a fraction of the distance-weighted median speed."""
_MIN_DAYS_FOR_TIME_OF_DAY = 5
_MIN_DAYS_FOR_WEEKEND = 12
"""With labels on fewer days, these features would identify single bouts."""
_MAX_SAMPLES_PER_STATE = 10_000
_EVIDENCE_BOUT_FRACTION = 0.08
_EVIDENCE_WINDOWS = 3
"""Windows overlap, so the predictions within that fraction of a bout count as one observation. The
period is at most this multiple of the shortest window."""
_SMOOTHED_WEIGHT = 0.5
"""The weight of the smoothed probabilities, which alone are overconfident, against the network's."""
_MIN_RESET_PROBABILITY = 1e-6
_CHUNK_SIZE = 8192
"""The number of fixes whose features are in memory at a time."""


@dataclass(frozen=True)
class StateClassifier:
    """A fitted classifier."""

    feature_settings: FeatureSettings
    network: Network
    sample_frequencies: FloatArray
    """Shape (n_states,): the frequency of each state in the network's sample."""
    state_frequencies: FloatArray
    """Shape (n_states,): its frequency before the common states were subsampled."""

    @classmethod
    def fit(
        cls,
        steps: ClassifiedSteps,
        label_index: IndexArray,
        n_states: int,
        progress: ProgressCallback,
    ) -> StateClassifier | None:
        """Learn from the labeled fixes. Return None if none is in a track with a known step."""
        tracks = steps.tracks
        fix_index = np.flatnonzero((label_index != NO_STATE) & steps.has_known_step[tracks.track])
        if not len(fix_index):
            return None
        progress(0)
        bout_s = _estimate_bout_s(steps, fix_index, label_index[fix_index])
        settings = _derive_feature_settings(steps, fix_index, bout_s)
        # One sample for each interval, so that a burst of fixes has the weight of one fix.
        time_bin = np.floor(tracks.monotonic_time[fix_index] / settings.interval_s)
        fix_index = fix_index[mark_run_starts(time_bin, label_index[fix_index])]
        groups = [fix_index[label_index[fix_index] == state] for state in range(n_states)]
        sample_index = np.sort(
            np.concatenate(
                [
                    group[sample_stratified_indices(len(group), _MAX_SAMPLES_PER_STATE)]
                    for group in groups
                ]
            )
        )
        progress(0.1)
        paths = _select_paths(tracks, steps.thin_fixes(settings.interval_s))
        features = FeatureExtractor(paths, settings).compute_features(
            tracks.track[sample_index], tracks.time[sample_index]
        )
        network = Network.fit(
            features, label_index[sample_index], n_states, create_subprogress(progress, 0.4, 1)
        )

        def compute_frequencies(index: IndexArray) -> FloatArray:
            counts = np.bincount(label_index[index], minlength=n_states) + 1
            return counts / counts.sum()

        return cls(
            settings,
            network,
            compute_frequencies(sample_index),
            compute_frequencies(fix_index),
        )

    @property
    def interval_s(self) -> float:
        """The interval to which fixes are thinned."""
        return self.feature_settings.interval_s

    @property
    def bout_s(self) -> float:
        """The duration of a typical bout, which is the longest window."""
        return float(self.feature_settings.windows_s[-1])

    def assign_states(
        self, steps: ClassifiedSteps, label_index: IndexArray, progress: ProgressCallback
    ) -> StateAssignment:
        """Return the most probable states. A labeled fix keeps its state, and informs its neighbors.

        An unlabeled fix gets no state if its track has no known step.
        """
        fix_index = steps.thin_fixes(self.interval_s)
        paths = _select_paths(steps.tracks, fix_index)
        has_state = steps.has_known_step[paths.track]
        log_ratios = self._compute_log_ratios(
            paths, np.flatnonzero(has_state), create_subprogress(progress, 0.1, 0.8)
        )
        unsmoothed = np.exp(log_ratios) * self.state_frequencies[:, None]
        unsmoothed /= unsmoothed.sum(axis=0)

        shortest_window_s = self.feature_settings.windows_s[0]
        evidence_s = min(
            _EVIDENCE_BOUT_FRACTION * self.bout_s, _EVIDENCE_WINDOWS * shortest_window_s
        )
        step_weight = np.minimum(paths.step_s / evidence_s, 1)
        log_likelihoods = log_ratios * (step_weight + np.roll(step_weight, 1)) / 2
        labeled_index = np.flatnonzero(label_index != NO_STATE)
        column_index = fix_index.searchsorted(labeled_index, "right") - 1
        log_likelihoods[:, column_index] = -np.inf
        log_likelihoods[label_index[labeled_index], column_index] = 0
        # The state changes as a Poisson process. The step before a track's first fix is infinite.
        reset_probabilities = -np.expm1(-np.roll(paths.step_s, 1) / self.bout_s)
        chain = MarkovChain(self.state_frequencies, np.eye(len(self.state_frequencies)))
        smoothed = chain.compute_posterior(
            log_likelihoods,
            np.maximum(reset_probabilities, _MIN_RESET_PROBABILITY),
            create_subprogress(progress, 0.8, 1),
        ).probabilities

        probabilities = _SMOOTHED_WEIGHT * smoothed + (1 - _SMOOTHED_WEIGHT) * unsmoothed
        assignment = StateAssignment.from_probabilities(steps, fix_index, probabilities, has_state)
        is_labeled = label_index != NO_STATE
        fix_state_index = np.where(is_labeled, label_index, assignment.fix_state_index)
        return StateAssignment(
            fix_state_index,
            np.where(is_labeled, 1, assignment.probability),
            np.where(steps.is_known, fix_state_index, NO_STATE),
        )

    def _compute_log_ratios(
        self, paths: Tracks, fix_index: IndexArray, progress: ProgressCallback
    ) -> FloatArray:
        """Return each state's log-likelihood up to a constant, of shape (n_states, paths.n_fixes).

        It is 0 except at `fix_index`.
        """
        extractor = FeatureExtractor(paths, self.feature_settings)
        log_ratios = np.zeros((len(self.state_frequencies), paths.n_fixes))
        log_prior = np.log(self.sample_frequencies)[:, None]
        for chunk in iter_slices(len(fix_index), _CHUNK_SIZE, progress):
            index = fix_index[chunk]
            features = extractor.compute_features(paths.track[index], paths.time[index])
            log_ratios[:, index] = self.network.predict_log_probabilities(features) - log_prior
        return log_ratios


def _select_paths(tracks: Tracks, fix_index: IndexArray) -> Tracks:
    """Return the thinned fixes `fix_index` as tracks, which have the same indices as `tracks`."""
    return tracks.regroup_fixes(fix_index, fix_index.searchsorted(tracks.offsets))


def _estimate_bout_s(steps: ClassifiedSteps, fix_index: IndexArray, labels: IndexArray) -> float:
    """Return the duration of a typical bout, from the `labels` of the fixes `fix_index`.

    Only known steps count, other than stationary gaps.
    """
    tracks = steps.tracks
    is_retained = (labels == np.roll(labels, 1)) | (labels == np.roll(labels, -1))
    is_retained |= 1 - is_retained.mean() > _MAX_ISOLATED_LABEL_FRACTION
    fix_index = fix_index[is_retained]
    counted_s = np.where(steps.is_known & ~steps.is_stationary_gap, tracks.step_s, 0)
    spacing_s = np.add.reduceat(counted_s, fix_index)
    max_spacing_s = _MAX_LABEL_SPACING_FACTOR * np.quantile(spacing_s, 0.9)
    spacing_s = np.minimum(spacing_s, np.maximum(max_spacing_s, counted_s[fix_index]))
    bout_offsets = find_run_offsets(tracks.track[fix_index], labels[is_retained])
    bouts_s = np.add.reduceat(spacing_s, bout_offsets[:-1])
    return float(compute_weighted_quantile(bouts_s, bouts_s, _BOUT_TIME_QUANTILE))


def _derive_feature_settings(
    steps: ClassifiedSteps, fix_index: IndexArray, bout_s: float
) -> FeatureSettings:
    """Return the settings for the labeled fixes `fix_index`. The longest window is about `bout_s`."""
    tracks = steps.tracks
    step_index = np.flatnonzero(steps.is_known)
    step_index = step_index[sample_stratified_indices(len(step_index), _MAX_SAMPLES_PER_STATE)]
    step_m = tracks.step_m[step_index]
    step_s = tracks.step_s[step_index]
    typical_speed_mps = float(compute_weighted_quantile(step_m / step_s, step_m, 0.5))
    median_step_s = float(np.median(step_s))
    bout_steps = max(bout_s / median_step_s, _MIN_BOUT_STEPS)
    shortest_steps = np.clip(
        _SHORTEST_WINDOW_BOUT_FRACTION * bout_steps, *_SHORTEST_WINDOW_STEP_RANGE
    )
    n_windows = 1 + math.ceil(math.log(bout_steps / shortest_steps, _WINDOW_GROWTH_FACTOR))
    window_steps = np.geomspace(shortest_steps, bout_steps, min(n_windows, _MAX_WINDOW_COUNT))
    n_days = len(find_unique_values(np.floor(tracks.time[fix_index] / DAY_S)))
    reported_mps = tracks.reported_speed_mps
    return FeatureSettings(
        windows_s=median_step_s * window_steps,
        speed_floor_mps=_SPEED_FLOOR_FRACTION * typical_speed_mps or 1.0,
        uses_time_of_day=n_days >= _MIN_DAYS_FOR_TIME_OF_DAY,
        uses_weekend=n_days >= _MIN_DAYS_FOR_WEEKEND,
        uses_reported_speed=reported_mps is not None
        and bool(np.isfinite(reported_mps[fix_index]).any()),
    )
