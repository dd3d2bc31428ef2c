"""Grouping stays into places."""

import numpy as np
import pytest

from support.tracks import make_daily_route_rows, make_geographic_tracks
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.geometry.geodesy import PLANE
from trackminer.algorithms.places.detection import detect_stays, group_places
from trackminer.algorithms.segmentation.stays import StayRule


def test_group_places_does_not_chain_row_of_stays_when_method_is_grid():
    centers = PLANE.embed(np.array([50.0, 150, 150, 250, 350, 450, 450]), np.full(7, 50.0))

    _, place_index = group_places(centers, 300, PLANE, place_method="grid")

    assert place_index.tolist() == [0, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    "origin", [(10, 50), (180, -20), (40, 89.99)], ids=["mid-latitude", "antimeridian", "pole"]
)
def test_detect_stays_limits_places_to_requested_size_anywhere_on_earth(origin):
    rows = make_daily_route_rows("a", [(0, 0), (6000, 0), (6000, 6000)], range(2))
    tracks = make_geographic_tracks(rows, origin)

    result = detect_stays(tracks, StayRule(100, 600), place_size=600)

    centroids = result.visits.compute_place_centroids()
    vertex_distance_m = norm(result.places.compute_outlines() - centroids[:, None])
    assert result.places.table["n_visits"].tolist() == [2, 2, 2]
    assert vertex_distance_m.max() < 700
