"""Large errors among coarse positions are removed, and movement that resembles them is retained."""

import numpy as np
import pytest

from support.position_errors import (
    make_argos_path,
    make_path_tracks,
    sample_noise_m,
    sample_pass_times_s,
)
from trackminer.algorithms.cleaning.coarse_errors import mark_large_errors


@pytest.mark.parametrize("has_errors", [False, True])
@pytest.mark.parametrize(
    ("speed_mps", "interval_s"), [(0, None), (0.5, None), (0.5, 600), (0.3, 3600)]
)
def test_mark_large_errors_marks_large_errors_and_few_accurate_fixes(
    speed_mps, interval_s, has_errors
):
    path = make_argos_path(speed_mps, interval_s)
    tracks = make_path_tracks(
        path.time_s, path.position_m, error_m=path.error_m if has_errors else None
    )

    is_outlier = mark_large_errors(tracks)

    assert is_outlier[np.abs(path.position_m - path.true_position_m) > 15_000].mean() > 0.9
    assert is_outlier[path.error_m <= 1500].mean() < 0.05


def test_mark_large_errors_retains_fast_migration_of_resident_animal():
    path = make_argos_path(0)
    elapsed_s = np.clip(path.time_s - path.time_s[400], 0, path.time_s[440] - path.time_s[400])
    migration_m = 200_000 * np.exp(1j * elapsed_s * 15 / 200_000)

    is_outlier = mark_large_errors(make_path_tracks(path.time_s, path.position_m + migration_m))

    assert is_outlier[400:440].mean() < 0.25


def test_mark_large_errors_retains_gaussian_coarse_noise():
    position_m = sample_noise_m(np.random.default_rng(0), np.full(500, 400))

    assert not mark_large_errors(make_path_tracks(300 * np.arange(500), position_m)).any()


def test_mark_large_errors_retains_check_ins_at_distant_venues():
    rng = np.random.default_rng(0)
    venues_m = sample_noise_m(rng, rng.lognormal(7.5, 1, 40))
    position_m = rng.choice(venues_m, 500) + sample_noise_m(rng, np.full(500, 10))

    assert not mark_large_errors(make_path_tracks(sample_pass_times_s(rng, 500), position_m)).any()


@pytest.mark.parametrize("interval_s", [None, 3600, 14_400])
def test_mark_large_errors_retains_heavy_tailed_random_walk(interval_s):
    rng = np.random.default_rng(0)
    time_s = interval_s * np.arange(500) if interval_s else sample_pass_times_s(rng, 500)
    step_m = sample_noise_m(rng, rng.lognormal(-1, 1, 500) * np.diff(time_s, prepend=0))

    assert not mark_large_errors(make_path_tracks(time_s, np.cumsum(step_m))).any()


def test_mark_large_errors_marks_coarse_fixes_among_accurate_ones():
    position_m = 100.0 * np.arange(100) + 0j
    position_m[[20, 60]] += 3000j
    error_m = np.full(100, 10.0)
    error_m[20] = 2000
    tracks = make_path_tracks(3600 * np.arange(100), position_m, error_m=error_m)

    assert np.flatnonzero(mark_large_errors(tracks)).tolist() == [20]
