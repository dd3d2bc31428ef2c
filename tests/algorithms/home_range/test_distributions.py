"""Tests of utilization distributions and their Bhattacharyya coefficient."""

import numpy as np
import pytest

from support.ranges import make_path_tracks, simulate_hourly_positions
from trackminer import algorithms as tm


def test_iter_distributions_has_level_of_its_volume_within_area_of_range():
    ranges = tm.home_ranges(make_path_tracks(simulate_hourly_positions(1, 3)))

    [site] = ranges.iter_distributions()

    cumulative_probability = np.cumsum(np.sort(site.probabilities, axis=None)[::-1])
    areas_m2 = site.cell_area_m2 * cumulative_probability.searchsorted([0.5, 0.95])
    assert areas_m2 == pytest.approx(ranges.area_m2, rel=0.03)


def test_iter_distributions_raises_for_convex_polygons():
    tracks = make_path_tracks(simulate_hourly_positions(1, 1))

    with pytest.raises(tm.TrackMinerError, match="no utilization distribution"):
        list(tm.home_ranges(tracks, tm.RangeSettings("convex polygon")).iter_distributions())


@pytest.mark.parametrize(("distance_m", "sigma_m"), [(0, 500), (1000, 500), (500, 1500)])
def test_overlap_has_bhattacharyya_coefficient_of_normal_distributions(distance_m, sigma_m):
    rng = np.random.default_rng(0)
    paths = rng.normal(0, 500, (2000, 2)), rng.normal((distance_m, 0), sigma_m, (2000, 2))
    variance_sum_m2 = 500**2 + sigma_m**2
    expected = (
        2 * 500 * sigma_m / variance_sum_m2 * np.exp(-(distance_m**2) / (4 * variance_sum_m2))
    )

    table = tm.home_ranges(make_path_tracks(*paths)).overlap()

    assert table["bhattacharyya"] == pytest.approx([expected] * 2, abs=0.04)
