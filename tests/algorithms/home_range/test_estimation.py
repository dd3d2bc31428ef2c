"""Tests of `home_ranges`, against exact areas and the formulas of its methods."""

import itertools

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from support.ranges import make_path_tracks, simulate_hourly_positions
from support.tracks import make_geographic_tracks, make_planar_tracks
from trackminer import algorithms as tm

DEFAULT_LEVELS = np.array([0.5, 0.95])
METHODS = tm.RangeSettings.setting("method").options


def make_normal_rows(seed, n_fixes, sigma_m=(1000, 1000), object_id=1):
    """Return hourly rows whose positions are independent and normally distributed."""
    xy = np.random.default_rng(seed).normal((0, 0), sigma_m, (n_fixes, 2))
    return [(object_id, 3600.0 * hour, x, y) for hour, (x, y) in enumerate(xy)]


def estimate_areas_m2(tracks, **settings):
    return 1e6 * tm.home_ranges(tracks, tm.RangeSettings(**settings)).table["area_km2"]


def compute_normal_areas_m2(sigma_m=(1000, 1000)):
    """Return the areas of the ellipses that contain `DEFAULT_LEVELS` of a normal distribution."""
    return -2 * np.pi * np.prod(sigma_m) * np.log(1 - DEFAULT_LEVELS)


def integrate_bridge_areas_m2(fixes, motion_variance, error_m):
    """Return the areas at `DEFAULT_LEVELS` of the Brownian bridge density, integrated numerically.

    Each row of `fixes` is a time, x and y.
    """
    cell_size_m = 10.0
    axis_m = np.arange(-1200, 2400, cell_size_m)
    x, y = np.meshgrid(axis_m, axis_m)
    density = np.zeros_like(x)
    for start_fix, end_fix in itertools.pairwise(fixes):
        duration_s = end_fix[0] - start_fix[0]
        for fraction in (np.arange(150) + 0.5) / 150:
            mean_x, mean_y = (1 - fraction) * start_fix[1:] + fraction * end_fix[1:]
            variance_m2 = duration_s * fraction * (1 - fraction) * motion_variance
            variance_m2 += ((1 - fraction) ** 2 + fraction**2) * error_m**2
            squared_distance_m2 = (x - mean_x) ** 2 + (y - mean_y) ** 2
            density += duration_s / variance_m2 * np.exp(-squared_distance_m2 / (2 * variance_m2))
    cumulative_fraction = np.cumsum(-np.sort(-density.ravel())) / density.sum()
    return cell_size_m**2 * cumulative_fraction.searchsorted(DEFAULT_LEVELS)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["kernel", "convex polygon"])
def test_home_ranges_matches_exact_area_for_normal_distribution(method, seed):
    tracks = make_geographic_tracks(make_normal_rows(seed, 10_000))

    areas_m2 = estimate_areas_m2(tracks, method=method)

    assert areas_m2 == pytest.approx(compute_normal_areas_m2(), rel=0.05)


def test_home_ranges_kernel_matches_exact_area_for_elongated_distribution():
    sigma_m = (3000, 500)
    tracks = make_planar_tracks(make_normal_rows(5, 10_000, sigma_m))

    areas_m2 = estimate_areas_m2(tracks, method="kernel")

    assert areas_m2 == pytest.approx(compute_normal_areas_m2(sigma_m), rel=0.05)


@pytest.mark.parametrize(("motion_variance", "error_m"), [(20, 30), (2, 60), (200, 10)])
def test_home_ranges_bridge_matches_numerical_integral(motion_variance, error_m):
    fixes = np.array([(0, 0, 0), (1200, 900, 100), (1800, 1100, 700), (3600, 300, 900)], float)
    tracks = make_planar_tracks([(1, *fix) for fix in fixes])
    expected_m2 = integrate_bridge_areas_m2(fixes, motion_variance, error_m)

    areas_m2 = estimate_areas_m2(
        tracks,
        method="Brownian bridge",
        location_error=error_m,
        motion_variance=motion_variance,
        max_gap=4000,
    )

    assert areas_m2 == pytest.approx(expected_m2, rel=0.02)


def test_home_ranges_recovers_motion_variance_of_brownian_motion():
    xy = np.random.default_rng(1).normal(0, np.sqrt(600 * 3), (3000, 2)).cumsum(axis=0)
    tracks = make_planar_tracks([(1, 600 * index, x, y) for index, (x, y) in enumerate(xy)])

    table = tm.home_ranges(tracks, tm.RangeSettings("Brownian bridge", location_error=1)).table

    assert table["motion_variance"] == pytest.approx([3, 3], rel=0.08)


@pytest.mark.parametrize("method", METHODS)
def test_home_ranges_keeps_area_when_burst_of_fixes_is_added(method):
    rows = make_normal_rows(2, 1500)
    _, time, x, y = max(rows, key=lambda row: row[2])
    burst_rows = [(1, time + second, x + second % 3, y + second % 2) for second in range(1, 500)]
    expected_m2 = estimate_areas_m2(make_planar_tracks(rows), method=method)

    areas_m2 = estimate_areas_m2(make_planar_tracks(rows + burst_rows), method=method)

    assert areas_m2 == pytest.approx(expected_m2, rel=0.05)


def test_home_ranges_excludes_area_crossed_during_gap():
    western_rows = make_normal_rows(1, 300, (300, 300))
    eastern_rows = [(1, time + 900 * 3600, x + 20_000, y) for _, time, x, y in western_rows]
    tracks = make_planar_tracks(western_rows + eastern_rows)

    geometry = tm.home_ranges(
        tracks, tm.RangeSettings("Brownian bridge", [0.99], use_all_fixes=True)
    ).table.geometry

    assert not ((geometry.x > 4000) & (geometry.x < 16_000)).any()


def test_home_ranges_convex_polygon_equals_convex_hull_at_level_one():
    rows_by_object = [make_normal_rows(3, 200), make_normal_rows(4, 50, object_id=2)]
    tracks = make_planar_tracks(rows_by_object[0] + rows_by_object[1])
    # The `volume` of a two-dimensional hull is its area.
    expected_m2 = [ConvexHull([row[2:] for row in rows]).volume for rows in rows_by_object]

    areas_m2 = estimate_areas_m2(tracks, method="convex polygon", levels=[1])

    assert areas_m2 == pytest.approx(expected_m2)


@pytest.mark.parametrize("method", METHODS)
def test_home_ranges_gives_same_areas_alone_and_among_other_objects(method):
    rng = np.random.default_rng(0)
    rows = make_normal_rows(1, 60)
    # This object has too few irregular fixes to derive its own sampling interval.
    rows += [(2, time, *rng.normal(0, 500, 2)) for time in (0, 50, 900, 1000, 9000, 9300, 40_000)]
    other_rows = [(3 + index // 30, 60 * index, *rng.normal(0, 5, 2)) for index in range(900)]
    expected_m2 = [
        estimate_areas_m2(
            make_geographic_tracks([row for row in rows if row[0] == object_id]), method=method
        )
        for object_id in (1, 2)
    ]

    areas_m2 = estimate_areas_m2(make_geographic_tracks(rows + other_rows), method=method)

    assert areas_m2[:4] == pytest.approx(np.concatenate(expected_m2), rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_fixes", [1, 2])
def test_home_ranges_gives_no_range_for_one_or_two_fixes(method, n_fixes):
    tracks = make_planar_tracks(make_normal_rows(0, n_fixes))

    assert tm.home_ranges(tracks, tm.RangeSettings(method)).has_range.tolist() == [False]


@pytest.mark.parametrize("method", METHODS)
def test_home_ranges_gives_each_group_the_range_of_its_own_fixes(method):
    small = simulate_hourly_positions(1, 10, sigma_m=200)
    large = simulate_hourly_positions(2, 10, sigma_m=600)
    expected_m2 = estimate_areas_m2(make_path_tracks(large, small), method=method)
    tracks = make_path_tracks(np.concatenate([small, large]))

    table = tm.home_ranges(
        tracks, tm.RangeSettings(method), groups=["winter"] * 240 + ["summer"] * 240
    ).table

    assert table["group"].tolist() == ["summer", "summer", "winter", "winter"]
    assert 1e6 * table["area_km2"] == pytest.approx(expected_m2, rel=0.05)


@pytest.mark.parametrize("missing_value", [None, np.nan])
def test_home_ranges_puts_fixes_without_group_in_last_group(missing_value):
    tracks = make_path_tracks(simulate_hourly_positions(1, 4))

    table = tm.home_ranges(tracks, groups=[missing_value] * 48 + [2024] * 48).table

    assert table["group"].tolist() == [2024, 2024, None, None]


@pytest.mark.parametrize("value_count", [2, 999])
def test_home_ranges_rejects_groups_with_wrong_length(value_count):
    with pytest.raises(tm.TrackMinerError, match=f"`groups` has {value_count} values"):
        tm.home_ranges(make_planar_tracks(make_normal_rows(0, 5)), groups=["a"] * value_count)


@pytest.mark.parametrize("levels", ["", "half", "0, 0.5", "0.5, 95"])
def test_range_settings_rejects_invalid_levels(levels):
    with pytest.raises(tm.TrackMinerError, match=f"`levels` is '{levels}'"):
        tm.RangeSettings(levels=levels)


def test_range_settings_rejects_level_one_for_density_method():
    with pytest.raises(tm.TrackMinerError, match=r"`levels` includes 1 .*only a convex polygon"):
        tm.RangeSettings(levels="1")
