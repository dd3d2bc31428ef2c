"""Distances and headings on WGS 84, against known values."""

import numpy as np
import pytest

from trackminer.algorithms.geometry.geodesy import EARTH, compute_heading_deg


@pytest.mark.parametrize(
    ("start_lon_lat", "end_lon_lat", "expected_m"),
    [
        ((0, 0), (0, 1), 110_574),
        ((179.5, 0), (-179.5, 0), 111_319),
        ((0, 89.5), (180, 89.5), 111_694),
        ((0, 0), (0, 90), 10_001_966),
    ],
)
def test_distance_matches_ellipsoid(start_lon_lat, end_lon_lat, expected_m):
    start, end = EARTH.embed(*np.array([start_lon_lat, end_lon_lat], dtype=float).T)

    assert EARTH.distance(start, end) == pytest.approx(expected_m, rel=1e-3)


def test_compute_heading_deg_runs_clockwise_from_north_at_antimeridian():
    longitudes = np.array([180.0, 180, -179.99, 180, 179.99])
    latitudes = np.array([0, 0.01, 0, -0.01, 0])
    points = EARTH.embed(longitudes, latitudes)

    headings_deg = compute_heading_deg(EARTH, points[0], points[1:] - points[0])

    assert headings_deg == pytest.approx([0, 90, 180, 270])
