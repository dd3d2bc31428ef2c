"""Tests of `RouteModel.predict_encounters`."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import stdtr

from support.tracks import BASE_TIME, make_geographic_tracks, make_planar_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.prediction.events import encounters
from trackminer.algorithms.progress import discard_progress

NOW = 1_000_000.0


def make_approach_rows(object_id, start, end):
    """Return the rows of an object that travels at 10 m/s from `start`, and is at `end` at `NOW`."""
    duration_s = np.hypot(*np.subtract(end, start)) / 10
    return [
        (
            object_id,
            NOW - duration_s * (1 - fraction),
            *np.add(start, fraction * np.subtract(end, start)),
        )
        for fraction in np.linspace(0, 1, 11)
    ]


def make_stationary_rows(object_id, position):
    return [(object_id, NOW - age_s, *position) for age_s in range(600, -1, -30)]


def test_predict_encounters_describes_right_angle_crossing(straight_lane_model):
    current = make_planar_tracks(
        make_approach_rows(100, (-6000, 0), (-3000, 0))
        + make_approach_rows(101, (0, -6000), (0, -3000))
    )

    result = straight_lane_model.predict_encounters(current, 1000)

    row = {name: column[0] for name, column in result.table.columns.items()}
    assert len(result.table) == 1
    assert (row["object_a"], row["object_b"]) == (100, 101)
    assert row["closest_time"].astype(float) / 1000 == pytest.approx(NOW + 300, abs=0.01)
    assert (row["closest_m"], row["cpa_m"], row["tcpa_s"]) == pytest.approx((0, 0, 300), abs=0.01)
    assert row["crossing_angle"] == 90
    assert row["relative_speed_kmh"] == pytest.approx(36 * np.sqrt(2), abs=0.01)
    assert result.paths["object_id"].tolist() == [100, 101]
    assert result.paths["other_object_id"].tolist() == [101, 100]


def test_predict_encounters_follows_bend_to_stationary_object(lane_model):
    current = make_planar_tracks(
        make_approach_rows(100, (0, 0), (3000, 0))
        + make_stationary_rows(101, (6100, 2000))
        + make_stationary_rows(102, (8000, 0))
    )

    table = lane_model.predict_encounters(current, 200).table

    assert (table["object_a"].tolist(), table["object_b"].tolist()) == ([100], [101])
    assert table["probability"][0] > 0.8
    assert table["closest_m"][0] == pytest.approx(100, abs=5)
    assert table["cpa_m"][0] == pytest.approx(2000, abs=1)
    assert np.isnan(table["crossing_angle"][0])


def test_predict_encounters_omits_pair_that_is_already_together(lane_model):
    current = make_planar_tracks(
        make_approach_rows(100, (0, 0), (3000, 0)) + make_approach_rows(101, (0, 50), (3000, 50))
    )

    assert len(lane_model.predict_encounters(current, 200, min_probability=0).table) == 0


def test_predict_encounters_does_not_pair_two_trips_of_one_object(straight_lane_model):
    rows = make_approach_rows(100, (-6000, 0), (-3000, 0)) + make_stationary_rows(100, (0, 0))
    trip_ids = [1] * 11 + [2] * 21
    current = tm.make_tracks(*zip(*rows, strict=True), trips=trip_ids, space=tm.PLANE, screen=False)

    assert len(straight_lane_model.predict_encounters(current, 200, min_probability=0).table) == 0


def test_predict_encounters_is_empty_when_all_tracks_timed_out(lane_model):
    result = lane_model.predict_encounters(None, 200, as_of=NOW)

    assert (len(result.table), len(result.paths)) == (0, 0)


def test_predict_encounters_derives_distance_as_find_encounters_does(lane_model, lane_history):
    result = lane_model.predict_encounters()

    assert result.max_distance == tm.find_encounters(lane_history).distance_m


@pytest.mark.parametrize(
    ("other_height_m", "climb_mps", "vertical_distance", "is_listed"),
    [
        (10_100, 0, 250, True),
        (10_305, 0, 250, False),
        (10_305, 0, math.inf, True),
        (9000, 4.2, 250, True),
        (9000, -4.2, 250, False),
        (math.nan, 0, 250, True),
    ],
)
def test_predict_encounters_requires_vertical_proximity_when_tracks_have_heights(
    straight_lane_model, other_height_m, climb_mps, vertical_distance, is_listed
):
    rows = make_approach_rows(100, (-6000, 0), (-3000, 0))
    rows += make_approach_rows(101, (0, -6000), (0, -3000))
    ids, time, x, y = map(np.array, zip(*rows, strict=True))
    z = np.where(ids == 100, 10_000, other_height_m + climb_mps * (time - NOW))
    current = tm.make_tracks(ids, time, x, y, z=z, space=tm.PLANE, screen=False)

    result = straight_lane_model.predict_encounters(
        current, 1000, min_probability=0.2, vertical_distance=vertical_distance
    )

    assert len(result.table) == is_listed


def test_predict_encounters_is_unchanged_after_saving_and_loading(lane_model, tmp_path):
    current = make_planar_tracks(
        make_approach_rows(100, (0, 0), (3000, 0)) + make_stationary_rows(101, (6100, 2000))
    )
    expected = lane_model.predict_encounters(current, 200).table["probability"]
    lane_model.save(tmp_path / "lane.tmm")

    table = tm.load(tmp_path / "lane.tmm").predict_encounters(current, 200).table

    assert table["probability"] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["auto", "ps-tree", "straight"])
def test_detect_events_matches_comparison_of_all_paths(method, monkeypatch):
    monkeypatch.setattr(encounters, "_PAIRS_PER_BATCH", 3)
    monkeypatch.setattr(encounters, "_KERNEL_CUTOFF_SCALES", 10)
    monkeypatch.setattr(encounters, "_MIN_RELATIVE_PROBABILITY", 0)
    rng = np.random.default_rng(0)
    terminals = [(0, 6000), (6000, 0), (0, -6000), (-6000, 0)]
    rows = []
    for object_id in range(40):
        start, end = rng.permutation(terminals)[:2]
        start_time = 2000 * object_id if object_id < 32 else NOW - rng.uniform(200, 500)
        rows += make_waypoint_rows(object_id, start_time, [start, (0, 0), end], rng.uniform(8, 12))
    tracks = make_geographic_tracks(rows).until(BASE_TIME + NOW)
    model = tm.RouteModel(method, horizon=600).fit(tracks)
    detector = encounters.EncounterDetector(300, 250)

    raw_events = model.fitted_state.predict_events(
        model.history, detector, tracks, BASE_TIME + NOW, discard_progress
    ).raw_events

    events = detector.detect_events(raw_events.ensemble, discard_progress)
    expected = compute_reference_probabilities(raw_events.ensemble, 300)
    pairs = zip(events.query_index.tolist(), events.target_index.tolist(), strict=True)
    actual = dict.fromkeys(expected, 0) | dict(zip(pairs, events.probability, strict=True))
    assert max(expected.values()) > 0.1
    assert actual == pytest.approx(expected, abs=0.08)


def compute_reference_probabilities(ensemble, max_distance_m):
    """Return the probability of each pair of queries, from all pairs of densely sampled paths."""
    n_stages = ensemble.queries.n_stages
    points = ensemble.queries.last_point[:, None, None] + ensemble.paths.offset_m
    fraction = np.linspace(0, 1, 11)[:, None]
    probabilities = {}
    for a, b in itertools.combinations(range(len(points)), 2):
        slots_a, slots_b = (np.flatnonzero(ensemble.paths.probability[i] > 1e-4) for i in (a, b))
        separation = (points[a, slots_a][:, None] - points[b, slots_b])[..., None, :]
        samples = separation[:, :, :-1] + fraction * np.diff(separation, axis=2)
        closest_m = np.linalg.norm(samples, axis=-1).min(axis=-1)
        growth = ensemble.queries.kernel_growth[:, 1 : n_stages + 1]
        scale_m = np.hypot(
            ensemble.kernel_scale_m[a, slots_a][:, None, None] * growth[a],
            ensemble.kernel_scale_m[b, slots_b][:, None] * growth[b],
        )
        upper, lower = (
            stdtr(2, (bound_m - closest_m) / (scale_m + 1e-9))
            for bound_m in (max_distance_m, -max_distance_m)
        )
        weights = np.outer(
            ensemble.paths.probability[a, slots_a], ensemble.paths.probability[b, slots_b]
        )
        probabilities[a, b] = (weights * (upper - lower).max(axis=-1)).sum()
    return probabilities
