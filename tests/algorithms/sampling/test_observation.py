"""Tests of the classification of steps, and of the totals and uncertainties that follow from it."""

import numpy as np
import pytest

from support.gaps import add_noise, drop_rows, make_parked_rows
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.sampling.coverage import compute_observed_fractions
from trackminer.algorithms.sampling.observation import StepClass, classify_steps
from trackminer.algorithms.sampling.uncertainty import (
    estimate_gap_uncertainty_m,
    estimate_position_uncertainty_m,
)
from trackminer.algorithms.segmentation.continuity import compute_timeout_s
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

STRAIGHT_ROWS = make_waypoint_rows("ship", 0, [(0, 0), (100_000, 0)])


def list_gap_classes(rows, continuity=None):
    tracks = make_geographic_tracks(rows)
    classes = continuity.classify_steps(tracks) if continuity else classify_steps(tracks)
    return [StepClass(value) for value in classes[classes > StepClass.OBSERVED]]


def make_satellite_rows():
    """Return a ship at 5 m/s that is received for 5 minutes after gaps of 1 to 4 hours."""
    pass_start_times = np.cumsum(np.random.default_rng(0).uniform(1, 4, 40) * HOUR_S).round()
    times = (pass_start_times[:, None] + np.arange(0, 300, 20)).ravel()
    return [("ship", time, 5 * time - 900_000, 0) for time in times]


def test_classify_steps_finds_no_gap_when_a_few_fixes_are_missed():
    assert list_gap_classes(drop_rows(STRAIGHT_ROWS, 3000, 3150)) == []


def test_classify_steps_finds_no_gap_when_the_device_lowers_its_rate():
    slow_rows = [("ship", 10_000 + 1800 * index, 100_000, 0) for index in range(1, 8)]

    assert list_gap_classes(STRAIGHT_ROWS + slow_rows) == []


def test_classify_steps_finds_transit_when_displacement_fits_the_speed():
    assert list_gap_classes(drop_rows(STRAIGHT_ROWS, 3000, 6600)) == [StepClass.TRANSIT_GAP]


@pytest.mark.parametrize("parked_s", [1800, 10 * HOUR_S])
def test_classify_steps_finds_stationary_gap_when_tracker_sleeps_on_arrival(parked_s):
    rows = drop_rows(make_parked_rows(parked_s), 600, 600 + parked_s)

    assert list_gap_classes(rows) == [StepClass.STATIONARY_GAP]


@pytest.mark.parametrize(
    ("awake_s", "expected_class"), [(60, StepClass.STATIONARY_GAP), (0, StepClass.UNKNOWN)]
)
def test_classify_steps_needs_rest_for_a_stationary_gap_over_a_weekend(awake_s, expected_class):
    rows = drop_rows(make_parked_rows(2.5 * DAY_S), 600 + awake_s, 600 + 2.5 * DAY_S)

    assert list_gap_classes(rows) == [expected_class]


def test_classify_steps_finds_unknown_when_a_bus_reappears_nearby_the_next_day():
    rows = make_waypoint_rows("bus", 0, [(0, 0), (9000, 0)])
    rows += make_waypoint_rows("bus", 20 * HOUR_S, [(9000, 2000), (0, 2000)])

    assert list_gap_classes(rows) == [StepClass.UNKNOWN]


def test_find_stays_finds_none_when_a_ferry_passes_one_spot_on_both_sides_of_a_short_gap():
    rows = drop_rows(make_waypoint_rows("ferry", 0, [(0, 0), (6000, 0), (0, 0)]), 300, 900)

    assert len(tm.find_stays(make_geographic_tracks(rows))) == 0


@pytest.mark.parametrize(("speed_mps", "expected_count"), [(np.nan, 1), (0, 1), (10, 0)])
def test_find_stays_uses_reported_speed_at_the_ends_of_a_gap(speed_mps, expected_count):
    tracks = make_geographic_tracks(drop_rows(make_parked_rows(HOUR_S), 600, 600 + HOUR_S))
    tracks = tracks.replace_columns(reported_speed_mps=np.full(tracks.n_fixes, speed_mps, float))

    assert len(tm.find_stays(tracks)) == expected_count


def test_build_trips_counts_distance_between_satellite_passes_as_gap_distance():
    rows = make_satellite_rows()
    tracks = make_geographic_tracks(rows)

    trips = tm.build_trips(tracks).table

    assert trips["length_m"].tolist() == pytest.approx(tracks.length_m.tolist())
    assert trips["gap_distance_m"].tolist() == pytest.approx(
        [tracks.step_m[tracks.step_s > 20].sum()]
    )


def test_compute_timeout_covers_the_time_between_satellite_passes():
    tracks = make_geographic_tracks(make_satellite_rows())

    (timeout_s,) = compute_timeout_s(tracks, tm.Continuity.derive(tracks).max_gap)

    assert 4 * HOUR_S < timeout_s < 9 * HOUR_S


def test_compute_timeout_is_max_gap_when_it_is_set():
    assert compute_timeout_s(make_geographic_tracks(make_satellite_rows()), 90).tolist() == [90]


def test_continuity_makes_a_gap_unknown_when_it_exceeds_a_set_max_gap():
    rows = drop_rows(STRAIGHT_ROWS, 3000, 6600)

    assert list_gap_classes(rows, tm.Continuity(max_gap=600)) == [StepClass.UNKNOWN]
    assert len(tm.split_trips(make_geographic_tracks(rows), tm.TripRule(max_gap=600))) == 2


def test_continuity_bridges_a_gap_only_within_the_tolerance():
    rows = drop_rows(
        make_waypoint_rows("ship", 0, [(0, 0), (40_000, 0), (40_000, 40_000)]), 3000, 5000
    )
    tracks = make_geographic_tracks(rows)

    n_parts = [
        len(tm.Continuity().split_at_discontinuities(tracks, tolerance_m))
        for tolerance_m in (500, 10_000)
    ]

    assert n_parts == [2, 1]


def test_split_trips_keeps_the_step_classes_of_the_whole_track():
    tracks = make_geographic_tracks(drop_rows(STRAIGHT_ROWS, 3000, 6600))

    trips = tm.split_trips(tracks)

    assert trips.step_classes.tolist() == classify_steps(tracks).tolist()


def test_estimate_gap_uncertainty_matches_the_deviation_of_a_parabola():
    times = np.r_[0:600:10, 2400:3000:10]
    rows = [("ship", time, 10 * time, 1e-3 * (time - 1500) ** 2) for time in times]

    (uncertainty_m,) = estimate_gap_uncertainty_m(make_geographic_tracks(rows), np.array([59]))

    assert uncertainty_m == pytest.approx(1e-3 * 905**2, rel=0.02)


def test_estimate_gap_uncertainty_uses_reported_course():
    tracks = make_geographic_tracks(drop_rows(STRAIGHT_ROWS, 3000, 4200))
    tracks = tracks.replace_columns(
        reported_speed_mps=np.full(tracks.n_fixes, 10.0),
        reported_course_deg=np.where(np.arange(tracks.n_fixes) == 100, 30.0, 90.0),
    )

    (uncertainty_m,) = estimate_gap_uncertainty_m(tracks, np.array([100]))

    assert uncertainty_m == pytest.approx(10 * 1200 / 4, rel=0.02)


def test_estimate_position_uncertainty_is_the_reported_error_at_each_fix():
    tracks = make_geographic_tracks(drop_rows(STRAIGHT_ROWS, 3000, 6600))
    tracks = tracks.replace_columns(error_m=np.arange(tracks.n_fixes) / 10)

    uncertainty_m = estimate_position_uncertainty_m(tracks, np.array([100, 100]), np.array([0, 1]))

    assert uncertainty_m.tolist() == pytest.approx([10, 10.1])


@pytest.mark.parametrize("seed", range(3))
def test_compute_observed_fractions_matches_sampling_each_second(seed):
    generator = np.random.default_rng(seed)
    rows = drop_rows(drop_rows(add_noise(STRAIGHT_ROWS, 3), 1000, 2500), 6000, 6900)
    tracks = make_geographic_tracks(rows)
    classes = classify_steps(tracks)
    start_time, end_time = tracks.time[0] + np.sort(generator.integers(0, 9900, (2, 20)), axis=0)

    fractions = compute_observed_fractions(tracks, classes, np.zeros(20, int), start_time, end_time)

    expected_fractions = [
        np.mean(classes[tracks.time.searchsorted(np.arange(start, end) + 0.5) - 1] == 1)
        for start, end in zip(start_time, end_time, strict=True)
    ]
    assert fractions.tolist() == pytest.approx(expected_fractions, abs=1e-6)
