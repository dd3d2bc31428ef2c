"""Injection of realistic outliers into tracks, and scoring of detected stays against the truth.

A stay interval is a row of (track index, start time, end time).
"""

import numpy as np

from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import find_run_offsets
from trackminer.algorithms.cleaning.screening import restore_removed_fixes

_METERS_PER_DEGREE = 111_000
_ZERO_RUN_LENGTH = 5


def inject_outliers(tracks, seed=0, fraction=0.003):
    """Corrupt the geographic `tracks`, and return them as `make_tracks` reads and cleans them.

    Each of three faults affects `fraction` of the fixes: position spikes, runs of five fixes at
    longitude and latitude 0, and dates that are wrong by decades.
    """
    rng = np.random.default_rng(seed)
    n_fixes = tracks.n_fixes
    time = tracks.time.copy()
    x = tracks.x.copy()
    y = tracks.y.copy()

    spike_index = rng.choice(n_fixes, round(fraction * n_fixes), replace=False)
    spike_size_deg = np.exp(rng.uniform(np.log(0.05), np.log(5), len(spike_index)))
    # A spike shorter than a few of the object's long steps is indistinguishable from movement.
    steps_by_track = np.split(tracks.step_m, tracks.first_fix_index[1:])
    long_step_m = np.array([np.quantile(steps_m, 0.99) for steps_m in steps_by_track])
    spike_size_deg += 5 * long_step_m[tracks.track[spike_index]] / _METERS_PER_DEGREE
    offset_deg = spike_size_deg * np.exp(2j * np.pi * rng.random(len(spike_index)))
    x[spike_index] = (x[spike_index] + offset_deg.real + 180) % 360 - 180
    y[spike_index] = np.clip(y[spike_index] + offset_deg.imag, -89, 89)

    n_zero_runs = round(fraction * n_fixes / _ZERO_RUN_LENGTH)
    run_starts = rng.choice(n_fixes - _ZERO_RUN_LENGTH, n_zero_runs)
    zero_index = run_starts[:, None] + np.arange(_ZERO_RUN_LENGTH)
    x[zero_index] = 0
    y[zero_index] = 0

    wrong_date_index = rng.choice(n_fixes, round(fraction * n_fixes), replace=False)
    wrong_times = rng.choice([1e5, 4.08e9], len(wrong_date_index))  # in 1970 and 2099
    time[wrong_date_index] = wrong_times + rng.uniform(0, 1e5, len(wrong_date_index))
    return tm.make_tracks(tracks.object_ids[tracks.track], time.round(3), x, y, time_format="unix")


def get_true_stay_intervals(simulation):
    """Return the true stay intervals of a `simulation` of the scenario "stays"."""
    tracks = restore_removed_fixes(simulation.tracks)
    stay_number = simulation.extra_columns["stay"]
    fix_index = np.flatnonzero(~np.ma.getmaskarray(stay_number))
    stay_offsets = find_run_offsets(tracks.track[fix_index], stay_number.data[fix_index])
    first_fix_index = fix_index[stay_offsets[:-1]]
    last_fix_index = fix_index[stay_offsets[1:] - 1]
    return np.column_stack(
        [tracks.track[first_fix_index], tracks.time[first_fix_index], tracks.time[last_fix_index]]
    )


def detect_stay_intervals(tracks, stay_rule=None):
    """Return the stay intervals that `find_stays` detects in `tracks` with `stay_rule`."""
    stays = tm.find_stays(tracks, stay_rule)
    return np.column_stack(
        [tracks.track[stays.first], tracks.time[stays.first], tracks.time[stays.last]]
    )


def count_matches_and_errors(detected_intervals, true_intervals):
    """Return the number of matched stays, and the sum of false positives and false negatives.

    Two intervals of one track match if their intersection over union in time exceeds 0.5.
    """
    n_matches = 0
    for track_index in np.unique(true_intervals[:, 0]):
        _, detected_start, detected_end = detected_intervals[
            detected_intervals[:, 0] == track_index
        ].T[..., None]
        _, true_start, true_end = true_intervals[true_intervals[:, 0] == track_index].T
        intersection_s = np.minimum(detected_end, true_end) - np.maximum(detected_start, true_start)
        union_s = np.maximum(detected_end, true_end) - np.minimum(detected_start, true_start)
        n_matches += int((2 * intersection_s > union_s).any(axis=0).sum())
    return n_matches, len(detected_intervals) + len(true_intervals) - 2 * n_matches


def compute_f1_score(n_matches, n_errors):
    """Return the F1 score from the results of `count_matches_and_errors`."""
    return 2 * n_matches / (2 * n_matches + n_errors)
