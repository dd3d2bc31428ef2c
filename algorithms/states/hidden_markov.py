"""Movement states without labels: a hidden Markov model of step length and turning angle.

It is the model of Michelot, Langrock and Patterson (2016). In each state, a step's length has a gamma
distribution with a point mass at zero, and the turn at its start has a von Mises distribution.
Lengths are divided by the steps' durations, which permits irregular sampling.

The model's steps connect thinned fixes; `steps.py` defines them, known steps and stationary gaps.
All distributions are exponential families, so a log-likelihood is linear in the step's sufficient
statistics, and expectation-maximization (EM) needs only their sums.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..arrays.operations import concatenate_ranges, subsample_indices
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback, create_subprogress, discard_progress, iter_slices
from ..sampling.defaults import get_object_defaults
from ..sampling.object_statistics import get_motion_statistics
from ..stats.quantiles import compute_weighted_quantile
from .markov_chain import MarkovChain, Posterior
from .steps import (
    ClassifiedSteps,
    StateAssignment,
    compute_turning_angles_rad,
    mark_regular_steps,
    measure_thinned_steps_m,
)

_MIN_STEPS_PER_STATE = 30
"""With fewer training steps for each state, the states are unreliable."""
_MAX_TRAINING_STEPS = 30_000
"""A larger training set is sampled, in blocks of `_BLOCK_STEP_COUNT` consecutive steps."""
_BLOCK_STEP_COUNT = 100
_MAX_TRIAL_STEPS = 6000
_TRIAL_ITERATIONS = 15
"""The likelihood has local maxima, so initializations compete on a short run and a small sample."""
_RANDOM_TRIAL_COUNT = 6
_MAX_ITERATIONS = 150
_TOLERANCE_PER_STEP = 1e-6
"""EM has converged when the log-likelihood rises by less than this for each step."""
_PRIOR_STEP_COUNT = 0.01
"""The weight of the prior, in steps. It keeps the parameters of a state without steps finite."""
_MAX_GAMMA_SHAPE = 400.0
_MAX_RESULTANT_LENGTH = 0.995
"""These two bounds keep the likelihood finite for a constant speed and for a straight line."""
_MIN_TOP_SPEED_STEP_SIGMAS = 10
"""At top speed, a derived interval covers this many standard deviations of position noise."""
_MAX_ZERO_STEP_M = 1e-6
"""A shorter step is a rounding error."""


class _Statistic(IntEnum):
    """The rows of an array of sufficient statistics. A statistic that does not apply is 0."""

    IS_ZERO = 0
    IS_POSITIVE = 1
    SPEED = 2
    LOG_SPEED = 3
    HAS_TURN = 4
    COS_TURN = 5
    SIN_TURN = 6


@dataclass(frozen=True)
class _Observations:
    """The step that starts at each thinned fix."""

    statistics: FloatArray
    """Shape (n_statistics, n): the values of `_Statistic`. They are 0 for an unknown step."""
    is_known: BoolArray
    """Shape (n,): whether the step is known."""
    is_stationary_gap: BoolArray
    """Shape (n,): whether the step is a stationary gap."""
    is_sequence_start: BoolArray
    """Shape (n,): whether the step is independent of the previous one."""

    @classmethod
    def from_steps(cls, steps: ClassifiedSteps, fix_index: IndexArray) -> _Observations:
        """Measure the steps between the thinned fixes `fix_index`."""
        tracks = steps.tracks
        length_m = measure_thinned_steps_m(tracks, fix_index)
        time = tracks.time[fix_index]
        is_known = steps.is_known[fix_index]
        is_stationary_gap = steps.is_stationary_gap[fix_index]
        is_positive = is_known & ~is_stationary_gap & (length_m > _MAX_ZERO_STEP_M)
        speed_mps = np.divide(
            length_m, np.roll(time, -1) - time, out=np.ones(len(time)), where=is_positive
        )
        has_turn = is_positive & np.roll(is_positive, 1)
        turn_rad = compute_turning_angles_rad(tracks, fix_index)
        statistics = np.stack(
            [
                is_known & ~is_positive,
                is_positive,
                speed_mps * is_positive,
                np.log(speed_mps),
                has_turn,
                np.cos(turn_rad) * has_turn,
                np.sin(turn_rad) * has_turn,
            ]
        )
        return cls(statistics, is_known, is_stationary_gap, ~np.roll(is_known, 1))

    def sample_known_steps(self, max_count: int) -> _Observations:
        """Return the known steps or, above `max_count`, evenly spaced blocks of them.

        The sample includes the fastest step, so it has movement if any step has.
        """
        known_index = np.flatnonzero(self.is_known)
        block_starts = np.arange(0, len(known_index), _BLOCK_STEP_COUNT)
        if len(known_index) > max_count:
            fastest_index = self.statistics[_Statistic.SPEED, known_index].argmax()
            block_index = subsample_indices(len(block_starts), max_count // _BLOCK_STEP_COUNT)
            block_starts = block_starts[np.union1d(block_index, fastest_index // _BLOCK_STEP_COUNT)]
        block_stops = np.minimum(block_starts + _BLOCK_STEP_COUNT, len(known_index))
        index = known_index[concatenate_ranges(block_starts, block_stops)]
        return _Observations(
            self.statistics.take(index, axis=1),
            self.is_known[index],
            self.is_stationary_gap[index],
            self.is_sequence_start[index] | (np.diff(index, prepend=-2) > 1),
        )


@dataclass(frozen=True)
class HiddenMarkovModel:
    """A fitted model, stored as the expected counts from which its parameters follow.

    The states are in ascending order of mean speed.
    """

    interval_s: float
    """The interval to which fixes are thinned."""
    median_step_s: float
    """The median duration of a known step after thinning."""
    statistic_sums: FloatArray
    """Shape (n_statistics, n_states): the sum of each `_Statistic` over each state's steps."""
    transition_counts: FloatArray
    """Shape (n_states, n_states): the number of transitions from each row's state."""

    @classmethod
    def fit(
        cls, steps: ClassifiedSteps, n_states: int, interval_s: float, progress: ProgressCallback
    ) -> HiddenMarkovModel | None:
        """Return the maximum likelihood model, or None if `steps` has no movement."""
        fix_index = steps.thin_fixes(interval_s)
        observations = _Observations.from_steps(steps, fix_index)
        sample = observations.sample_known_steps(_MAX_TRAINING_STEPS)
        if not sample.statistics[_Statistic.IS_POSITIVE].any():
            return None
        step_s = np.diff(steps.tracks.time[fix_index])[observations.is_known[:-1]]
        median_step_s = float(np.median(step_s))
        trial_sample = sample.sample_known_steps(_MAX_TRIAL_STEPS)
        partitions = _list_initial_partitions(trial_sample, n_states)
        trials = []
        for trial_index, state_index in enumerate(partitions):
            progress(0.2 + 0.3 * trial_index / len(partitions))
            membership = np.eye(n_states)[state_index]
            transition_counts = membership[:-1].T @ membership[1:] + 1
            model = cls(
                interval_s, median_step_s, trial_sample.statistics @ membership, transition_counts
            )
            trials.append(model._run_em(trial_sample, _TRIAL_ITERATIONS, discard_progress))
        model, _ = max(trials, key=lambda trial: trial[1])
        model, _ = model._run_em(sample, _MAX_ITERATIONS, create_subprogress(progress, 0.5, 1))
        scale = observations.is_known.sum() / len(sample.is_known)
        return model._with_counts(scale * model.statistic_sums, scale * model.transition_counts)

    def with_steps(self, steps: ClassifiedSteps, progress: ProgressCallback) -> HiddenMarkovModel:
        """Return the model after one iteration of incremental EM on the new `steps`."""
        progress(0)
        observations = _Observations.from_steps(steps, steps.thin_fixes(self.interval_s))
        observations = observations.sample_known_steps(steps.tracks.n_fixes)
        posterior = self._compute_posterior(observations, progress)
        return self._with_counts(
            self.statistic_sums + observations.statistics @ posterior.probabilities.T,
            self.transition_counts + posterior.transition_counts,
        )

    def assign_states(self, steps: ClassifiedSteps, progress: ProgressCallback) -> StateAssignment:
        """Return the most probable states. A fix has the state of the step that starts at it.

        The last fix of a sequence has the state of the step that ends at it.
        """
        fix_index = steps.thin_fixes(self.interval_s)
        observations = _Observations.from_steps(steps, fix_index)
        posterior = self._compute_posterior(observations, create_subprogress(progress, 0.4, 1))
        probabilities = posterior.probabilities
        end_index = np.flatnonzero(~observations.is_known)
        probabilities[:, end_index] = probabilities[:, end_index - 1]
        has_state = observations.is_known | ~observations.is_sequence_start
        return StateAssignment.from_probabilities(steps, fix_index, probabilities, has_state)

    @property
    def chain(self) -> MarkovChain:
        """The transition probabilities. A sequence starts in each state at its overall frequency."""
        step_counts = self._step_counts
        transition_counts = self.transition_counts + _PRIOR_STEP_COUNT
        return MarkovChain(
            step_counts / step_counts.sum(),
            transition_counts / transition_counts.sum(axis=1, keepdims=True),
        )

    @property
    def has_few_steps(self) -> bool:
        """Whether the training data was too short for this number of states."""
        return bool(self._step_counts.sum() < _MIN_STEPS_PER_STATE * len(self.transition_counts))

    @property
    def zero_probability(self) -> FloatArray:
        """Shape (n_states,): the probability that a step has zero length."""
        return self._regularized_sums[_Statistic.IS_ZERO] / self._step_counts

    @property
    def mean_turn_rad(self) -> FloatArray:
        """Shape (n_states,): the mean turning angle, counterclockwise."""
        sums = self.statistic_sums
        return np.arctan2(sums[_Statistic.SIN_TURN], sums[_Statistic.COS_TURN])

    @property
    def turn_concentration(self) -> FloatArray:
        """Shape (n_states,): the von Mises concentration, by the approximation of Best and Fisher."""
        sums = self._regularized_sums
        length = np.hypot(sums[_Statistic.COS_TURN], sums[_Statistic.SIN_TURN])
        length = np.clip(length / sums[_Statistic.HAS_TURN], 1e-9, _MAX_RESULTANT_LENGTH)
        return np.select(
            [length < 0.53, length < 0.85],
            [2 * length + length**3 + 5 * length**5 / 6, 1.39 * length - 0.4 + 0.43 / (1 - length)],
            1 / (length**3 - 4 * length**2 + 3 * length),
        )

    def estimate_gamma_parameters(self) -> tuple[FloatArray, FloatArray]:
        """Return each state's gamma shape, by Minka's approximation, and mean, in m/s."""
        sums = self._regularized_sums
        mean_mps = sums[_Statistic.SPEED] / sums[_Statistic.IS_POSITIVE]
        spread = np.log(mean_mps) - sums[_Statistic.LOG_SPEED] / sums[_Statistic.IS_POSITIVE]
        spread = np.maximum(spread, 0.5 / _MAX_GAMMA_SHAPE)
        return (3 - spread + np.sqrt((spread - 3) ** 2 + 24 * spread)) / (12 * spread), mean_mps

    @property
    def _regularized_sums(self) -> FloatArray:
        """`statistic_sums` plus the prior: the average speed, both kinds of step, and no direction."""
        totals = self.statistic_sums.sum(axis=1)
        prior = totals / totals[_Statistic.IS_POSITIVE]
        prior[[_Statistic.IS_ZERO, _Statistic.HAS_TURN]] = 1
        prior[[_Statistic.COS_TURN, _Statistic.SIN_TURN]] = 0
        return self.statistic_sums + _PRIOR_STEP_COUNT * prior[:, None]

    @property
    def _step_counts(self) -> FloatArray:
        """Shape (n_states,): the number of steps in each state, including the prior."""
        sums = self._regularized_sums
        return sums[_Statistic.IS_ZERO] + sums[_Statistic.IS_POSITIVE]

    def _compute_log_likelihoods(self, observations: _Observations) -> FloatArray:
        """Return the log-likelihood of each step in each state, of shape (n_states, n)."""
        from scipy.special import gammaln, i0e

        shape, mean_mps = self.estimate_gamma_parameters()
        rate = shape / mean_mps
        concentration = self.turn_concentration
        coefficients = np.column_stack(
            [
                np.log(self.zero_probability),
                np.log1p(-self.zero_probability) + shape * np.log(rate) - gammaln(shape),
                -rate,
                shape - 1,
                -np.log(2 * np.pi * i0e(concentration)) - concentration,
                concentration * np.cos(self.mean_turn_rad),
                concentration * np.sin(self.mean_turn_rad),
            ]
        )
        log_likelihoods = coefficients @ observations.statistics
        # A stationary gap is in the slowest state.
        log_likelihoods[1:, observations.is_stationary_gap] = -np.inf
        return log_likelihoods

    def _compute_posterior(
        self, observations: _Observations, progress: ProgressCallback
    ) -> Posterior:
        return self.chain.compute_posterior(
            self._compute_log_likelihoods(observations),
            observations.is_sequence_start.astype(float),
            progress,
        )

    def _run_em(
        self, observations: _Observations, max_iterations: int, progress: ProgressCallback
    ) -> tuple[HiddenMarkovModel, float]:
        """Return the model after at most `max_iterations`, and its approximate log-likelihood."""
        model = self
        log_likelihood = -np.inf
        for _ in iter_slices(max_iterations, 1, progress):
            posterior = model._compute_posterior(observations, discard_progress)
            model = model._with_counts(
                observations.statistics @ posterior.probabilities.T, posterior.transition_counts
            )
            change = abs(posterior.log_likelihood - log_likelihood)
            log_likelihood = posterior.log_likelihood
            if change < _TOLERANCE_PER_STEP * len(observations.is_known):
                break
        return model, log_likelihood

    def _with_counts(
        self, statistic_sums: FloatArray, transition_counts: FloatArray
    ) -> HiddenMarkovModel:
        """Return a model with these counts, and its states in ascending order of mean speed."""
        step_counts = statistic_sums[_Statistic.IS_ZERO] + statistic_sums[_Statistic.IS_POSITIVE]
        mean_speed_mps = statistic_sums[_Statistic.SPEED] / (step_counts + _PRIOR_STEP_COUNT)
        order = np.argsort(mean_speed_mps, kind="stable")
        return replace(
            self,
            statistic_sums=statistic_sums[:, order],
            transition_counts=transition_counts[np.ix_(order, order)],
        )


def _list_initial_partitions(observations: _Observations, n_states: int) -> list[IndexArray]:
    """Return several assignments of the steps to `n_states` ranges of speed, to start EM from.

    The ranges have equal step counts, equal widths on a logarithmic scale, or random step counts.
    """
    speed_mps = observations.statistics[_Statistic.SPEED]
    fractions = np.arange(1, n_states) / n_states
    random_fractions = np.sort(np.random.default_rng(0).random((_RANDOM_TRIAL_COUNT, n_states - 1)))
    low_mps, high_mps = np.quantile(speed_mps[speed_mps > 0], [0.02, 0.98])
    thresholds_mps = (
        np.quantile(speed_mps, fractions),
        low_mps * (high_mps / low_mps) ** fractions,
        *np.quantile(speed_mps, random_fractions),
    )
    return [thresholds.searchsorted(speed_mps) for thresholds in thresholds_mps]


def derive_interval_s(steps: ClassifiedSteps) -> float | None:
    """Return the interval to which fixes are thinned, or None if no step is regular.

    It is half of the time-weighted median step, which merges bursts of fixes and retains all
    regular ones. It is longer if position noise would otherwise dominate the steps.
    """
    step_s = steps.tracks.step_s[mark_regular_steps(steps.tracks, steps.step_classes)]
    if not len(step_s):
        return None
    interval_s = float(compute_weighted_quantile(step_s, step_s, 0.5)) / 2
    top_speed_mps = get_motion_statistics(steps.tracks).top_speed_mps
    is_moving = top_speed_mps > 0
    if not is_moving.any():
        return interval_s
    noise_s = get_object_defaults(steps.tracks).noise_m[is_moving] / top_speed_mps[is_moving]
    return max(interval_s, _MIN_TOP_SPEED_STEP_SIGMAS * float(np.median(noise_s)))
