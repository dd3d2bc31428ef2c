"""Detection of each object's places from its dwell time."""

import numpy as np
import pytest
from hypothesis import given

from support.gaps import drop_rows, make_parked_rows
from support.tracks import (
    SEED_STRATEGY,
    make_geographic_tracks,
    make_planar_tracks,
    make_random_walk_tracks,
)
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.geometry.grid import SquareGrid
from trackminer.algorithms.prediction.routine.frequent_locations import (
    PLACE_RADIUS_FACTOR,
    compute_dwell_time,
    derive_routine_place_size,
    find_frequent_locations,
)
from trackminer.algorithms.prediction.routine.learning import learn_routine
from trackminer.algorithms.prediction.routine.ranking import rank_places
from trackminer.algorithms.prediction.routine.routine import FrequentLocations, RoutineSettings


def find_reference_centers(points, duration_s, place_size_m):
    """Return one object's place centers, by testing its grid cells in order of decreasing dwell time."""
    row_and_column = np.floor(points[:, 1::-1] / (place_size_m / 3))
    cell_index = np.unique(row_and_column, axis=0, return_inverse=True)[1].ravel()
    centers = []
    for cell in np.argsort(-np.bincount(cell_index, duration_s), kind="stable"):
        is_in_cell = cell_index == cell
        centroid = np.average(points[is_in_cell], axis=0, weights=duration_s[is_in_cell])
        if all(norm(centroid - center) > PLACE_RADIUS_FACTOR * place_size_m for center in centers):
            centers.append(centroid)
    return np.array(centers)


def test_derive_routine_place_size_separates_access_points_when_they_are_30_m_apart():
    # The object moves to the next of four access points every six hours.
    rows = [("a", 600 * fix_index, 30 * (fix_index // 36 % 4), 0) for fix_index in range(1440)]
    tracks = make_planar_tracks(rows)

    place_size_m = derive_routine_place_size(tracks)

    routine = learn_routine(
        tracks, RoutineSettings("auto", "UTC", "0,6,12,18", place_size_m)
    ).routine
    ranking = rank_places(routine)
    top_place_index = ranking.place_index[ranking.rank == 1]
    assert routine.place_centers[top_place_index, 0] == pytest.approx([0, 30, 60, 90])


@given(SEED_STRATEGY)
def test_find_frequent_locations_matches_sequential_greedy_reference(seed):
    place_size_m = 90
    tracks = make_random_walk_tracks(seed)
    dwell_time = compute_dwell_time(tracks, RoutineSettings("auto", "UTC", place_size=place_size_m))
    object_index = tracks.track[dwell_time.fix_index]
    points = tracks.points[dwell_time.fix_index]
    grid = SquareGrid.from_points(points, place_size_m / 3, tracks.space)
    no_locations = FrequentLocations(object_index[:0], points[:0])

    locations = find_frequent_locations(
        tracks, object_index, points, dwell_time, grid, no_locations
    )

    for track_index in range(len(tracks)):
        is_in_track = object_index == track_index
        expected_centers = find_reference_centers(
            points[is_in_track], dwell_time.duration_s[is_in_track], place_size_m
        )
        assert locations.center[locations.object_index == track_index] == pytest.approx(
            expected_centers
        )


def test_compute_dwell_time_credits_first_fix_with_interval_of_its_own_track():
    rows = [("a", 10 * index, 0, 0) for index in range(20)]
    rows += [("b", 600 * index, 0, 0) for index in range(20)]
    tracks = make_planar_tracks(rows)

    dwell_time = compute_dwell_time(tracks, RoutineSettings("auto", "UTC", place_size=100))

    total_s = np.bincount(tracks.track[dwell_time.fix_index], dwell_time.duration_s)
    assert total_s.tolist() == [200, 12_000]


@pytest.mark.parametrize(
    ("parked_s", "max_gap", "expected_s"),
    [
        (36_000, None, 36_000),
        (216_000, None, 3600),
        (216_000, 250_000, 216_000),
        (36_000, 7200, 0),
        (36_000, 40_000, 36_000),
    ],
)
def test_compute_dwell_time_counts_stationary_gap_unless_it_exceeds_max_gap(
    parked_s, max_gap, expected_s
):
    tracks = make_geographic_tracks(drop_rows(make_parked_rows(parked_s), 660, 600 + parked_s))
    settings = RoutineSettings("auto", "UTC", place_size=100, max_gap=max_gap)

    dwell_time = compute_dwell_time(tracks, settings)

    assert dwell_time.duration_s.sum() == pytest.approx(1200 + expected_s, abs=150)


def test_compute_dwell_time_omits_gap_when_bus_is_moving_at_both_ends():
    rows = [("bus", 30 * index, 300 * index, 0) for index in range(20)]
    rows += [("bus", 8000 + 30 * index, 6600 + 300 * index, 0) for index in range(20)]

    dwell_time = compute_dwell_time(
        make_geographic_tracks(rows), RoutineSettings("auto", "UTC", place_size=1000)
    )

    assert dwell_time.is_observed.all()
