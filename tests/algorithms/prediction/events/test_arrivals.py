"""Tests of `RouteModel.predict_arrivals`."""

from unittest.mock import create_autospec

import numpy as np
import pytest

from support.tracks import make_planar_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.prediction.events import arrivals
from trackminer.algorithms.prediction.route import event_forecaster
from trackminer.algorithms.prediction.route.blend_predictor import BlendPredictor

START_TIME = 1_000_000.0
SQUARE = 300 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
CENTERS = {"after bend": (6000, 2000), "ahead": (8000, 0), "here": (3000, 0)}
ZONES = tm.Zones.of([[SQUARE + center] for center in CENTERS.values()], list(CENTERS))


def make_current_tracks(*object_ids):
    """Return tracks that reach the zone 'here' along the lane, 300 s after `START_TIME`."""
    return make_planar_tracks(
        row
        for object_id in object_ids
        for row in make_waypoint_rows(object_id, START_TIME, [(0, 0), (6000, 0)])
    ).until(START_TIME + 300)


def test_predict_arrivals_follows_bend_and_omits_current_zone(lane_model):
    table = lane_model.predict_arrivals(make_current_tracks(100), ZONES).table

    assert (table["object_id"].tolist(), table["place_id"].tolist()) == ([100], ["after bend"])
    assert table["probability"][0] > 0.8
    assert table["eta"].astype(float) / 1000 == pytest.approx([START_TIME + 770], abs=5)
    assert table["eta_earliest"][0] <= table["eta"][0] <= table["eta_latest"][0]


def test_predict_arrivals_sums_unlisted_probabilities_by_zone(lane_model):
    current = make_current_tracks(100, 101)
    table = lane_model.predict_arrivals(current, ZONES, min_probability=0).table

    by_zone = lane_model.predict_arrivals(current, ZONES, min_probability=1).by_zone

    expected = [table["probability"][table["place_id"] == name].sum() for name in CENTERS]
    assert by_zone["place_id"].tolist() == list(CENTERS)
    assert by_zone["expected_arrivals"] == pytest.approx(expected)
    assert expected[0] > 1.6


def test_predict_arrivals_of_object_does_not_depend_on_others(straight_lane_model, monkeypatch):
    monkeypatch.setattr(arrivals, "_VERTICES_PER_BATCH", 1)
    alone = straight_lane_model.predict_arrivals(make_current_tracks(100), ZONES).table

    table = straight_lane_model.predict_arrivals(make_current_tracks(100, 101, 102), ZONES).table

    assert table["object_id"].tolist() == [100, 101, 102]
    assert table["place_id"].tolist() == ["ahead"] * 3
    assert table["probability"] == pytest.approx(np.repeat(alone["probability"], 3))


def test_predict_arrivals_starts_at_each_last_fix_by_default(straight_lane_model):
    current = make_planar_tracks(
        row
        for object_id, start_time in enumerate([START_TIME, 2 * START_TIME])
        for row in make_waypoint_rows(object_id, start_time, [(0, 0), (3000, 0)])
    )

    eta = straight_lane_model.predict_arrivals(current, ZONES).table["eta"]

    assert np.diff(eta).astype(float) / 1000 == pytest.approx([START_TIME], abs=0.01)


def test_predict_arrivals_lists_every_zone_when_all_tracks_timed_out(lane_model):
    result = lane_model.predict_arrivals(None, ZONES, as_of=START_TIME)

    assert len(result.table) == 0
    assert result.by_zone["expected_arrivals"].tolist() == [0, 0, 0]


def test_predict_arrivals_rejects_list_of_rings(lane_model):
    with pytest.raises(tm.TrackMinerError, match="`zones` has the type list, and must be Zones"):
        lane_model.predict_arrivals(None, [SQUARE])


def test_predict_arrivals_returns_path_that_ends_at_zone_edge(lane_model):
    geometry = lane_model.predict_arrivals(make_current_tracks(100), ZONES).paths.geometry

    assert (geometry.x[0], geometry.y[0]) == pytest.approx((3000, 0))
    assert (geometry.x[-1], geometry.y[-1]) == pytest.approx((6000, 1700), abs=60)


def test_predict_arrivals_includes_sleeping_tracker_when_horizon_outlasts_trips():
    rows = []
    for day in range(12):
        # The tracker sleeps while parked, from about 08:20 to 12:00 and from 12:20 to 08:00.
        for hour, waypoints in ((8, [(0, 0), (6000, 0)]), (12, [(6000, 0), (0, 0)])):
            stops = [(*waypoint, 300) for waypoint in waypoints]
            rows += make_waypoint_rows("van", 86_400 * day + 3600 * hour, stops)
    as_of = 86_400 * 11 + 3600 * 11
    tracks = make_planar_tracks(rows).until(as_of)
    depot = tm.Zones.of([[SQUARE]], ["depot"])

    short, long = (
        tm.RouteModel(horizon=horizon_s).fit(tracks).predict_arrivals(None, depot, as_of=as_of)
        for horizon_s in (300, 4 * 3600)
    )

    assert (len(short.table), short.n_stale) == (0, 1)
    assert (long.table["place_id"].tolist(), long.n_stale) == (["depot"], 0)
    assert long.table["probability"][0] > 0.8
    assert long.table["eta"].astype(float) / 1000 == pytest.approx([as_of + 4500], abs=900)


def test_sample_improbable_paths_preserves_probable_paths_and_total():
    probability = np.array([[0.5, *[0.002] * 50, 0.4]])

    sampled = arrivals._sample_improbable_paths(probability)

    assert sampled[0, [0, -1]].tolist() == [0.5, 0.4]
    assert np.count_nonzero(sampled) == 12
    assert sampled.sum() == pytest.approx(1)


@pytest.mark.parametrize(("shift_m", "expected_call_count"), [(0, 1), (50, 2)])
def test_predict_arrivals_reuses_paths_of_encounters_only_for_equal_tracks(
    lane_model, monkeypatch, shift_m, expected_call_count
):
    predict_paths = create_autospec(
        BlendPredictor.predict_paths, side_effect=BlendPredictor.predict_paths
    )
    monkeypatch.setattr(BlendPredictor, "predict_paths", predict_paths)
    current = make_current_tracks(200 + shift_m)

    lane_model.predict_encounters(current, 100, as_of=START_TIME + 300)
    lane_model.predict_arrivals(
        current.replace_columns(y=current.y + shift_m), ZONES, as_of=START_TIME + 300
    )

    assert predict_paths.call_count == expected_call_count


def test_predict_arrivals_gives_similar_probability_when_calibration_is_subsampled(
    lane_model, lane_history, monkeypatch
):
    expected = lane_model.predict_arrivals(make_current_tracks(100), ZONES).table["probability"]
    monkeypatch.setattr(event_forecaster, "_MIN_POSITIVE_QUERIES", 50)
    model = tm.RouteModel(horizon=600).fit(lane_history)

    table = model.predict_arrivals(make_current_tracks(100), ZONES).table

    (past_queries,) = model.fitted_state.event_forecaster._past_queries.values()
    assert min(past_queries.predicted_by_step) > 1
    assert table["probability"] == pytest.approx(expected, abs=0.1)
