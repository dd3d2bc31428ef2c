"""Predictions from a routine."""

import numpy as np
import pytest

from support.routine_tracks import (
    COMMUTER_ZONE_NAME,
    HOME,
    PARK,
    WORK,
    make_commuter_rows,
    make_nightly_rows,
)
from support.tracks import BASE_TIME, make_geographic_tracks, make_planar_tracks, to_lon_lat
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.prediction.routine.learning import learn_routine
from trackminer.algorithms.prediction.routine.queries import ask
from trackminer.algorithms.prediction.routine.ranking import ROUTINE_BASIS_LABELS, rank_places
from trackminer.algorithms.prediction.routine.routine import RoutineSettings
from trackminer.algorithms.timestamps.parsing import parse_times
from trackminer.algorithms.timestamps.time_zones import DAY_S


def learn_first_slot_routine(method="auto"):
    """Return the routine of the object "a", which has fixes only from 00:00 to 01:20."""
    tracks = make_planar_tracks([("a", 600 * fix_index, 0, 0) for fix_index in range(9)])
    return learn_routine(tracks, RoutineSettings(method, "UTC", place_size=50)).routine


def test_ask_returns_usual_places_across_daylight_saving_when_sampling_is_denser_in_motion():
    tracks = make_geographic_tracks(make_commuter_rows(n_days=21, moving_interval_s=10))
    routine = learn_routine(
        tracks, RoutineSettings("auto", COMMUTER_ZONE_NAME, place_size=200)
    ).routine
    expected_position_by_time = {
        "2024-03-05T09:10": WORK,
        "2024-04-02T09:10": WORK,
        "2024-04-02T08:00": HOME,
        "2024-04-02T17:50": WORK,
        "2024-04-02T18:10": HOME,
        "2024-04-06T13:00": PARK,
    }
    local_times = np.array(list(expected_position_by_time))
    query_time = parse_times(local_times, time_zone=routine.settings.zone).unix_time

    prediction = ask(
        routine, rank_places(routine), np.full(len(query_time), "a"), query_time, top=1
    )

    east_m, north_m = np.transpose(list(expected_position_by_time.values()))
    expected_points = EARTH.embed(*to_lon_lat(east_m, north_m))
    assert norm(routine.place_centers[prediction.place_index] - expected_points).max() < 60
    assert prediction.probability.min() > 0.6


@pytest.mark.parametrize("method", ["auto", "k-means"])
def test_ask_reports_fallback_basis_when_slot_or_object_was_not_observed(method):
    routine = learn_first_slot_routine(method)
    object_ids = np.array(["a", "a", "b"])
    query_time = np.array([60.0, 50_000, 60])

    prediction = ask(routine, rank_places(routine), object_ids, query_time)

    basis_labels = [ROUTINE_BASIS_LABELS[code] for code in prediction.basis_code]
    assert basis_labels == ["slot", "overall", "fleet"]


def test_ask_returns_new_home_when_object_has_moved():
    tracks = make_geographic_tracks(make_nightly_rows([HOME] * 12 + [PARK] * 9))
    routine = learn_routine(tracks, RoutineSettings("auto", "UTC", place_size=200)).routine

    points = ask(routine, None, "a", BASE_TIME + 30 * DAY_S, top=1).table.geometry

    assert (points.x[0], points.y[0]) == pytest.approx(to_lon_lat(*PARK))


def test_ask_raises_error_with_value_when_time_is_invalid():
    routine = learn_first_slot_routine()

    with pytest.raises(TrackMinerError, match="`instants` contains 'noon'"):
        ask(routine, None, "a", ["2024-01-09 10:00", "noon"])


def test_ask_raises_error_with_lengths_when_times_and_ids_differ_in_number():
    routine = learn_first_slot_routine()

    with pytest.raises(TrackMinerError, match="`instants` has 3 times, but `object_ids` has 2 ids"):
        ask(routine, None, ["a", "b"], [0, 60, 120])
