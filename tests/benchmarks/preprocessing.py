"""Section `raw`: robustness to merged data sets and outliers, and accuracy of stay detection.

Screening is TrackMiner's outlier removal. Its thresholds, and those of stays and trips, are derived for each
object, so merging data sets should not change their results. "first fix" is the published stay rule
(Li et al. 2014). A stay interval is a row of (track index, start time, end time), and a stay error is a
false positive or a false negative.
"""

import tempfile
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np

from support.raw import (
    compute_f1_score,
    count_matches_and_errors,
    detect_stay_intervals,
    get_true_stay_intervals,
    inject_outliers,
)
from support.tracks import load_dataset_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.cleaning.screening import restore_removed_fixes, screen_tracks
from trackminer.algorithms.sampling.defaults import get_object_defaults
from trackminer.algorithms.simulation.stays import SIMULATED_OBJECT_TYPES

from .harness import measure_time, print_header, print_row, run_experiments, run_library_job

_DATASET_NAMES = ("harbour", "trucks", "flights", "herd", "predators", "albatrosses")
_LIBRARY_STAY_SETTINGS = list(product((60, 120, 250, 500), (5, 12, 45)))
"""The pairs of (distance in metres, duration in minutes) that each third-party library is run with."""

_load_cached_tracks = cache(load_dataset_tracks)


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments(
        [
            evaluate_merged_datasets,
            evaluate_injected_outliers,
            evaluate_stay_detection,
            compare_stay_detection,
            measure_screening_time,
        ],
        options,
    )


def merge_datasets(tracks_by_name):
    """Return all of `tracks_by_name` as unscreened tracks, with object ids of the form `name/id`."""
    object_ids = [
        np.array([f"{name}/{object_id}" for object_id in tracks.object_ids])[tracks.track]
        for name, tracks in tracks_by_name.items()
    ]
    datasets = tracks_by_name.values()
    return tm.make_tracks(
        np.concatenate(object_ids),
        np.concatenate([tracks.time for tracks in datasets]),
        np.concatenate([tracks.x for tracks in datasets]),
        np.concatenate([tracks.y for tracks in datasets]),
        screen=False,
    )


def evaluate_merged_datasets(options):
    """Print each data set's number of stays and trips, alone and when merged with the others."""
    merged_tracks = screen_tracks(
        merge_datasets({name: _load_cached_tracks(name, screen=False) for name in _DATASET_NAMES})
    )
    merged_stays = tm.detect_stays(merged_tracks).visits
    merged_trips = tm.split_trips(merged_tracks)
    print_header("data set", "stays, alone", "stays, merged", "trips, alone", "trips, merged")
    for name in _DATASET_NAMES:
        tracks = _load_cached_tracks(name)
        print_row(
            name,
            len(tm.find_stays(tracks)),
            sum(object_id.startswith(name) for object_id in merged_stays.object_ids),
            len(tm.split_trips(tracks)),
            sum(object_id.startswith(name) for object_id in merged_trips.object_ids),
        )


def evaluate_injected_outliers(options):
    """Print the largest relative change that injected outliers cause in three totals, over three seeds."""
    print_header(
        "data set",
        "fixes removed from the original",
        "change in stay count",
        "change in total trip length",
        "change in hexagon count",
    )
    for name in _DATASET_NAMES:
        tracks = _load_cached_tracks(name)
        original_totals = _compute_totals(tracks)
        corrupted_totals = [_compute_totals(inject_outliers(tracks, seed)) for seed in range(3)]
        absolute_changes = np.abs(np.subtract(corrupted_totals, original_totals))
        max_changes = (absolute_changes / np.maximum(original_totals, 1)).max(axis=0)
        print_row(name, tracks.removed.n_fixes, *(f"{change:.1%}" for change in max_changes))


def _compute_totals(tracks):
    """Return the number of stays, the total trip length in metres, and the number of visited hexagons."""
    n_hexagons = len(tm.hex_density(tracks).cell)
    return len(tm.find_stays(tracks)), tm.split_trips(tracks).length_m.sum(), n_hexagons


def evaluate_stay_detection(options):
    """Print the F1 score of the default stay rule and of "first fix", on five simulations."""
    print_header("seed", "true stays", "default: F1", "default: errors", "first fix: F1")
    for seed in range(11, 16):
        simulation = tm.simulate("stays", 40, seed)
        true_stays = get_true_stay_intervals(simulation)
        default_stays = detect_stay_intervals(simulation.tracks)
        first_fix_stays = detect_stay_intervals(simulation.tracks, tm.StayRule(method="first fix"))
        n_matches, n_errors = count_matches_and_errors(default_stays, true_stays)
        first_fix_f1 = compute_f1_score(*count_matches_and_errors(first_fix_stays, true_stays))
        print_row(
            seed, len(true_stays), compute_f1_score(n_matches, n_errors), n_errors, first_fix_f1
        )


def compare_stay_detection(options):
    """Print the stay errors of TrackMiner's defaults, and of two libraries at their best settings.

    Each library is run on the raw fixes, and on the fixes that TrackMiner has screened.
    """
    simulation = tm.simulate("stays", 12, seed=11)
    true_stays = get_true_stay_intervals(simulation)
    print_header(
        "library", "fixes", "errors, one setting for all", "errors, best setting per object type"
    )
    _, n_errors = count_matches_and_errors(detect_stay_intervals(simulation.tracks), true_stays)
    print_row("TrackMiner", "raw", n_errors, "")
    for library_name in ("trackintel", "movingpandas"):
        for title, tracks in (
            ("raw", restore_removed_fixes(simulation.tracks)),
            ("screened", simulation.tracks),
        ):
            error_counts = _count_library_errors(library_name, tracks, simulation.label, true_stays)
            print_row(
                library_name,
                title,
                int(error_counts.sum(axis=1).min()),
                int(error_counts.min(axis=0).sum()),
            )


def _count_library_errors(library_name, tracks, type_index_by_track, true_stays):
    """Return the stay errors of a library, as an array of shape (n_settings, n_object_types)."""
    with tempfile.TemporaryDirectory() as directory:
        fixes_path = Path(directory, "fixes.npy")
        np.save(fixes_path, np.column_stack([tracks.track, tracks.time, tracks.x, tracks.y]))
        _, stays_by_setting = run_library_job(
            "stay_grid_search", library_name, fixes_path, _LIBRARY_STAY_SETTINGS
        )

    def select_stays(stays, type_index):
        return stays[type_index_by_track[stays[:, 0].astype(int)] == type_index]

    def count_errors(stays, type_index):
        return count_matches_and_errors(
            select_stays(stays, type_index), select_stays(true_stays, type_index)
        )[1]

    type_indices = range(len(SIMULATED_OBJECT_TYPES))
    return np.array(
        [
            [count_errors(np.array(stays), type_index) for type_index in type_indices]
            for stays in stays_by_setting
        ]
    )


def measure_screening_time(options):
    """Print the time to screen real fixes and derive each object's thresholds, per million fixes."""
    original_tracks = merge_datasets(
        {
            f"{copy_prefix}{name}": _load_cached_tracks(name)
            for copy_prefix in "abc"
            for name in ("harbour", "trucks")
        }
    )
    print_header("real fixes", "outlier removal and per-object defaults, s per million fixes")
    for title, tracks in (
        ("original", original_tracks),
        ("with injected outliers", restore_removed_fixes(inject_outliers(original_tracks))),
    ):
        # Every tool needs the Cartesian points anyway, so they are cached before the timing starts.
        _ = tracks.points
        elapsed_s, _ = measure_time(partial(_screen_and_derive_defaults, tracks), n_runs=5)
        print_row(title, elapsed_s * 1e6 / tracks.n_fixes)


def _screen_and_derive_defaults(tracks):
    """Screen a copy of `tracks` that shares only the cached points, and return three thresholds."""
    tracks_copy = tracks.regroup_fixes(slice(None), tracks.offsets)
    defaults = get_object_defaults(screen_tracks(tracks_copy))
    return defaults.max_gap_s, defaults.max_speed_mps, defaults.stay_radius_m
