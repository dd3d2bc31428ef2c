"""Statistics of each pair of objects: encounter totals, significance, association and lead time.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Encounters.spans` is a table of such intervals, and `Encounters.moving` marks those
in which the two travel together. A step is the move from one fix to the next fix of its track, and
has the index of its first fix. A pair is observed while the distance between its objects is known,
from interpolation or from simultaneous fixes. `step_positions_a` and `step_positions_b` locate each sample
on the track of either object, as a fix index and the elapsed fraction of the step after it. The
permutation test compares a pair's time together with that of time-shifted tracks and of other
partners. A herd is a set of objects that always keep close.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import divide_or_fill, dot, factorize
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.table import Table, TabularResult
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.uncertainty import compute_step_velocities
from .contacts import compute_compared_durations_s
from .detection import Encounters
from .significance import PermutationTest
from .spans import (
    count_required_samples,
    iter_encounter_samples,
    limit_sample_counts,
)

SIGNIFICANCE_LEVEL = 0.05
"""A pair is significant if its p-value is below this level."""
_STRONG_SIGNIFICANCE_LEVEL = 0.011
"""The exclusive upper bound of the first class of p-values, chosen so that it includes 0.01."""


@dataclass(frozen=True)
class PairStatistics(TabularResult):
    """The result of `pair_totals`: one row for each pair of objects that has an encounter.

    Rows are sorted by class of p-value (up to 0.01, below 0.05, all others), and then by
    descending time together in excess of chance.
    """

    object_ids: LabelArray
    """Shape (n_objects,): the id of each object."""
    object_index_a: IndexArray
    """Shape (n_pairs,): the pair's lower index into `object_ids`."""
    object_index_b: IndexArray
    """Shape (n_pairs,): the pair's higher index into `object_ids`."""
    n_encounters: IndexArray
    """Shape (n_pairs,): the number of encounters."""
    duration_s: FloatArray
    """Shape (n_pairs,): the total duration of the encounters."""
    moving_s: FloatArray
    """Shape (n_pairs,): the total duration of the encounters in which they travel together."""
    closest_m: FloatArray
    """Shape (n_pairs,): the minimum distance."""
    expected_s: FloatArray
    """Shape (n_pairs,): the total duration that is expected by chance."""
    p_value: FloatArray
    """Shape (n_pairs,): the p-value of `duration_s` in the permutation test."""
    association: FloatArray
    """Shape (n_pairs,): `duration_s` divided by `observed_s`."""
    observed_s: FloatArray
    """Shape (n_pairs,): the time in which the pair is observed."""
    leads_s: FloatArray
    """Shape (n_pairs,): the time by which a is ahead of b. NaN if they never travel together."""

    @property
    def table(self) -> Table:
        """One row for each pair. The last four columns are an edge list for network tools."""
        object_ids_a = self.object_ids[self.object_index_a]
        object_ids_b = self.object_ids[self.object_index_b]
        columns = {
            "object_a": object_ids_a,
            "object_b": object_ids_b,
            "n_encounters": self.n_encounters,
            "duration_s": self.duration_s,
            "moving_s": self.moving_s,
            "closest_m": self.closest_m,
            "expected_s": self.expected_s,
            "p_value": self.p_value,
            "association": self.association,
            "leads_s": self.leads_s,
            "observed_s": self.observed_s,
            "source": object_ids_a,
            "target": object_ids_b,
            "weight": self.association,
            "type": np.full(len(object_ids_a), "Undirected", dtype=object),
        }
        notes = {
            "association": "simple ratio index: duration_s divided by observed_s",
            "observed_s": "time in which the distance between the two objects is known",
            "leads_s": "time by which object_a is ahead of object_b while they travel together",
            "type": "source, target, weight and type form an edge list for network analysis tools",
        }
        return Table(columns, notes=notes)


def pair_totals(
    encounters: Encounters, progress: ProgressCallback = discard_progress
) -> PairStatistics:
    """Sum the encounters of each pair of objects, and compare the total with chance.

    `association` is the simple ratio index: the fraction of the time in which both objects are
    observed that they spend together. `p_value` comes from permutations that preserve routes,
    timetables and herds. Time in which a pair is stationary at a site that other objects also use,
    such as an anchorage, does not make it significant. Objects that were not tracked at the same
    time as either of the two have no influence on it.

    Parameters
    ----------
    encounters : Encounters
        The result of `find_encounters`.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1. By default progress is not reported.

    Returns
    -------
    PairStatistics
        One row for each pair that has an encounter, the most significant first.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> from trackminer.algorithms import find_encounters
    >>> pairs = pair_totals(find_encounters(simulate("fleet", 4).tracks)).table
    >>> int(pairs["object_a"][0]), int(pairs["object_b"][0])
    (0, 1)
    """
    spans = encounters.spans
    n_objects = max(len(encounters.tracks), 1)
    pair_keys, pair_index = factorize(spans.a * n_objects + spans.b)
    n_pairs = len(pair_keys)
    permutation_test = PermutationTest.from_encounters(
        encounters, pair_keys, create_subprogress(progress, 0, 0.85)
    )
    object_index_a, object_index_b = np.divmod(pair_keys, n_objects)
    closest_m = np.full(n_pairs, np.inf)
    np.minimum.at(closest_m, pair_index, spans.closest_m)
    span_duration_s = spans.end - spans.start
    # `np.bincount` returns integers for empty input, so the factor 1.0 ensures floats.
    duration_s = 1.0 * np.bincount(pair_index, span_duration_s, n_pairs)
    moving_s = 1.0 * np.bincount(pair_index, span_duration_s * encounters.moving, n_pairs)
    observed_s = compute_compared_durations_s(
        encounters.search, object_index_a, object_index_b, create_subprogress(progress, 0.85, 0.95)
    )
    # An encounter is observed, so a lower value is a rounding error.
    observed_s = np.maximum(observed_s, duration_s)
    leads_s = _estimate_lead_times(
        encounters, pair_index, n_pairs, create_subprogress(progress, 0.95, 1)
    )
    significance_class = np.digitize(
        permutation_test.p_value, (_STRONG_SIGNIFICANCE_LEVEL, SIGNIFICANCE_LEVEL)
    )
    order = np.lexsort(
        (-duration_s.round(1), -permutation_test.excess_s.round(), significance_class)
    )
    return PairStatistics(
        object_ids=encounters.object_ids,
        object_index_a=object_index_a[order],
        object_index_b=object_index_b[order],
        n_encounters=np.bincount(pair_index, minlength=n_pairs)[order],
        duration_s=duration_s[order],
        moving_s=moving_s[order],
        closest_m=closest_m[order],
        expected_s=permutation_test.expected_s[order],
        p_value=permutation_test.p_value[order],
        association=(duration_s / observed_s)[order],
        observed_s=observed_s[order],
        leads_s=leads_s[order],
    )


def _estimate_lead_times(
    encounters: Encounters, pair_index: IndexArray, n_pairs: int, progress: ProgressCallback
) -> FloatArray:
    """Return, for each pair, the seconds after which b is where a was, by least squares.

    The model is `separation = lead_time * velocity`. `pair_index` is the pair of each encounter.
    The result is NaN for a pair that never travels together.
    """
    tracks = encounters.tracks
    spans = encounters.spans.select_rows(encounters.moving)
    pair_index = pair_index[encounters.moving]
    sample_counts = limit_sample_counts(count_required_samples(tracks, spans, samples_per_step=2))
    separation_velocity_sum = np.zeros(n_pairs)
    squared_speed_sum = np.zeros(n_pairs)
    for samples in iter_encounter_samples(tracks, spans, sample_counts, progress):
        separation = tracks.interpolate_points_in_step(*samples.step_positions_a)
        separation -= tracks.interpolate_points_in_step(*samples.step_positions_b)
        velocity_a = compute_step_velocities(tracks, samples.step_positions_a[0])
        velocity_b = compute_step_velocities(tracks, samples.step_positions_b[0])
        sample_duration_s = (spans.end - spans.start) / sample_counts
        weight = sample_duration_s[samples.span_slice][samples.local_span_index]
        sample_pair_index = pair_index[samples.span_slice][samples.local_span_index]
        separation_velocity_sum += np.bincount(
            sample_pair_index, weight * dot(separation, velocity_a + velocity_b) / 2, n_pairs
        )
        # Noise biases the square of one velocity, but not the product of two independent ones.
        squared_speed_sum += np.bincount(
            sample_pair_index, weight * dot(velocity_a, velocity_b), n_pairs
        )
    lead_s = divide_or_fill(separation_velocity_sum, np.maximum(squared_speed_sum, 0), np.nan)
    return lead_s.round(2)
