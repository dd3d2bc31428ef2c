"""Tests of the separation of seasonal ranges, migrations and distant excursions."""

import numpy as np
import pytest

from support.ranges import HOUR_S, make_path_tracks, simulate_hourly_positions
from trackminer import algorithms as tm

DENSITY_METHODS = ["autocorrelated kernel", "Brownian bridge", "kernel"]


def estimate_ranges(*paths, **settings):
    return tm.home_ranges(make_path_tracks(*paths), tm.RangeSettings(**settings)).table


def join_ranges(ranges, n_travel_hours):
    """Return a path through `ranges`, with a straight migration of `n_travel_hours` between each two."""
    parts = ranges[:1]
    for path in ranges[1:]:
        parts += [np.linspace(parts[-1][-1], path[0], n_travel_hours + 2)[1:-1], path]
    return np.concatenate(parts)


def add_excursions(path, distance_m, start_hours, n_hours):
    """Return `path` with an excursion to the east at each of `start_hours`."""
    path = path.copy()
    for hour in start_hours:
        path[hour : hour + n_hours, 0] += distance_m * np.sin(np.linspace(0, np.pi, n_hours))
    return path


@pytest.mark.parametrize("method", DENSITY_METHODS)
def test_migrant_has_sum_of_its_two_seasonal_ranges(method):
    summer = simulate_hourly_positions(1)
    winter = simulate_hourly_positions(2, sigma_m=1500) + np.array([0, 800_000])
    expected_km2 = estimate_ranges(summer, winter, method=method)["area_km2"].reshape(2, 2).sum(0)

    table = estimate_ranges(join_ranges([summer, winter], 20), method=method)

    assert table["area_km2"] == pytest.approx(expected_km2, rel=0.03)
    assert table["n_ranges"].tolist() == [2, 2]
    assert table["travel_s"].tolist() == [20 * HOUR_S] * 2


def test_migrant_has_two_ranges_when_it_returns_over_several_years():
    seasons = [
        simulate_hourly_positions(seed, 6) + np.array([0, seed % 2 * 60_000]) for seed in range(6)
    ]

    assert estimate_ranges(join_ranges(seasons, 30))["n_ranges"].tolist() == [2, 2]


@pytest.mark.parametrize("method", [*DENSITY_METHODS, "convex polygon"])
def test_distant_excursion_does_not_inflate_range(method):
    path = simulate_hourly_positions(3)

    table = estimate_ranges(path, add_excursions(path, 500_000, [200], 8), method=method)

    assert table["area_km2"][2:] == pytest.approx(table["area_km2"][:2], rel=0.15)


def test_regular_excursions_are_part_of_range():
    path = add_excursions(simulate_hourly_positions(4), 20_000, range(30, 450, 70), 12)

    assert estimate_ranges(path)["travel_s"].tolist() == [0, 0]


def test_den_within_range_is_not_separate_range():
    path = simulate_hourly_positions(5)
    path[:340] = path[340] + np.random.default_rng(0).normal(0, 8, (340, 2))

    table = estimate_ranges(path, method="kernel")

    assert (table["n_ranges"][0], table["travel_s"][0]) == (1, 0)


def test_use_all_fixes_keeps_excursion():
    path = add_excursions(simulate_hourly_positions(3), 20_000, [200], 8)

    assert estimate_ranges(path, use_all_fixes=True)["travel_s"].tolist() == [0, 0]
