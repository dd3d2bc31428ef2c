"""Tests of the overlap between home ranges."""

import pytest

from support.tracks import make_planar_tracks
from trackminer import algorithms as tm


def make_square_rows(object_id, min_x, side_m):
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    return [
        (object_id, 600 * index, min_x + side_m * x, side_m * y)
        for index, (x, y) in enumerate(corners)
    ]


def test_overlap_returns_intersection_area_and_fractions_for_squares():
    rows = make_square_rows("a", 0, 1000)
    rows += make_square_rows("b", 750, 2000)
    rows += make_square_rows("distant", 9000, 1000)
    ranges = tm.home_ranges(make_planar_tracks(rows), tm.RangeSettings("convex polygon", [1]))

    table = ranges.overlap()

    assert table["object_a"].tolist() == ["a"]
    assert table["object_b"].tolist() == ["b"]
    assert table["area_km2"].item() == pytest.approx(0.25, rel=0.02)
    assert table["share_a"].item() == pytest.approx(0.25, rel=0.02)
    assert table["share_b"].item() == pytest.approx(0.0625, rel=0.02)
