"""Next place prediction and stay detection give a place the same id."""

import pytest

from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S


@pytest.mark.parametrize("place_method", ["auto", "grid"])
def test_predict_next_places_returns_place_ids_of_detect_stays(place_method):
    tracks = tm.simulate("fleet", 10).tracks
    tracks = tracks.until(tracks.start_time.min() + 6 * DAY_S + 4 * HOUR_S)
    visits = tm.detect_stays(tracks, place_method=place_method).visits

    table = tm.predict_next_places(tracks, choices=tm.PlaceChoices(place_method=place_method)).table

    predicted_points = tm.EARTH.embed(table.shapes.x, table.shapes.y)
    expected_points = visits.compute_place_centroids()[table["place_id"] - 1]
    assert len(table) > 0
    assert norm(predicted_points - expected_points).max() < 100
