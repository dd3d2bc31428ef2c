"""The detection of warnings, the training on growing data, and the replay of past times.

Each hour, "east" and "west" travel a 12 km lane in opposite directions, and meet at its middle.
"""

import numpy as np
import pytest

from support.tracks import BASE_TIME, make_geographic_tracks, make_waypoint_rows, to_lon_lat
from trackminer.algorithms import Zones
from trackminer.algorithms.playback.warning_list import WarningKey, WarningKind, WarningList
from trackminer.algorithms.playback.warning_models import (
    WarningModels,
    WarningReplay,
    WarningSettings,
)
from trackminer.algorithms.progress import discard_progress

HORIZON_S = 300
LAST_HOUR = 11
MEETING_TIME = BASE_TIME + 3600 * LAST_HOUR + 600
PAIR_KEY = WarningKey(WarningKind.ENCOUNTER, ("east", "west"))
SETTINGS = WarningSettings(max_distance_m=200)


def make_lane_rows(hours):
    return [
        row
        for hour in hours
        for object_id, sign in (("east", 1), ("west", -1))
        for row in make_waypoint_rows(
            object_id, 3600 * hour, [(-6000 * sign, 20 * sign), (6000 * sign, 20 * sign)]
        )
    ]


@pytest.fixture(scope="module")
def tracks():
    return make_geographic_tracks(make_lane_rows(range(LAST_HOUR + 1)))


@pytest.fixture(scope="module")
def models(tracks):
    return WarningModels.fit(tracks, MEETING_TIME - 600, HORIZON_S, SETTINGS, discard_progress)


def detect_warnings(models, tracks, time, settings=SETTINGS):
    result = models.update_warnings(WarningList(), tracks, time, settings, discard_progress)
    return {detection.key: detection for detection in result.active_detections}


def test_update_warnings_reports_time_place_and_paths_of_encounter(models, tracks):
    detection = detect_warnings(models, tracks, MEETING_TIME - 170)[PAIR_KEY]

    midpoint = tracks.space.embed(*to_lon_lat(0, 0))
    start_distances_m = [np.linalg.norm(path[0] - midpoint) for path in detection.paths]
    assert detection.event_time == pytest.approx(MEETING_TIME, abs=15)
    assert np.linalg.norm(detection.point - midpoint) < 150
    assert start_distances_m == pytest.approx([1800, 1800], abs=5)  # at the last fixes


@pytest.mark.parametrize(("vertical_distance_m", "is_expected"), [(300, False), (3000, True)])
def test_update_warnings_applies_vertical_distance(
    models, tracks, vertical_distance_m, is_expected
):
    current = tracks.replace_columns(z=1000.0 * tracks.track)
    settings = WarningSettings(max_distance_m=200, vertical_distance_m=vertical_distance_m)

    detections = detect_warnings(models, current, MEETING_TIME - 170, settings)

    assert (PAIR_KEY in detections) == is_expected


def test_update_warnings_reports_arrival_in_named_zone(models, tracks):
    ring = np.column_stack(to_lon_lat([2000, 2500, 2500, 2000, 2000], [-500, -500, 500, 500, -500]))
    settings = WarningSettings(zones=Zones.of([[ring]], [7]), zone_points={"7": np.ones(3)})

    detections = detect_warnings(models, tracks, MEETING_TIME, settings)

    arrival = detections[WarningKey(WarningKind.ARRIVAL, ("east",), "7")]
    assert arrival.event_time == pytest.approx(MEETING_TIME + 200, abs=20)


def test_update_warnings_reports_alert_for_speeding_object(models):
    rows = make_waypoint_rows("fast", 3600 * LAST_HOUR, [(-6000, 20), (6000, 20)], speed_mps=25)
    current = make_geographic_tracks(rows)

    detections = detect_warnings(models, current, current.time[-1])

    alert = detections[WarningKey(WarningKind.ALERT, ("fast",), "too fast")]
    assert "90 km/h" in alert.details["explanation"]
    assert "49 kn" in alert.details["explanation_knots"]


def test_extend_training_adds_new_fixes_to_copies(models, tracks):
    fix_count = models.route_model.history.n_fixes

    extended = models.extend_training(tracks, MEETING_TIME, HORIZON_S, SETTINGS, discard_progress)

    assert extended.route_model.history.n_fixes == tracks.until(MEETING_TIME).n_fixes
    assert extended.watch_model.history.end_time == MEETING_TIME - 12 * HORIZON_S
    assert models.route_model.history.n_fixes == fix_count


def test_extend_training_releases_dropped_fixes_when_it_refits(models):
    later_tracks = make_geographic_tracks(make_lane_rows(range(20, 24)))

    extended = models.extend_training(
        later_tracks, later_tracks.time.max(), HORIZON_S, SETTINGS, discard_progress
    )

    assert extended.route_model.history.n_fixes == later_tracks.n_fixes


def test_replay_is_independent_of_later_fixes(tracks):
    time = MEETING_TIME - 3 * 3600 - 170

    results = [
        WarningReplay().seek_to(known_tracks, time, HORIZON_S, SETTINGS, discard_progress)
        for known_tracks in (tracks, tracks.until(time))
    ]

    details, expected = (
        result.warning_list.warnings[PAIR_KEY].detection.details for result in results
    )
    assert details == expected


def test_replay_discards_models_that_were_trained_on_later_fixes(models, tracks):
    time = models.end_time - 60

    replay = WarningReplay(models).seek_to(tracks, time, HORIZON_S, SETTINGS, discard_progress)

    assert replay.models.route_model.history.end_time <= time


@pytest.mark.parametrize("elapsed_s", [0, 30, 3600])
def test_models_fit_and_detect_nothing_at_start_of_data(tracks, elapsed_s):
    time = BASE_TIME + elapsed_s

    early_models = WarningModels.fit(tracks, time, None, SETTINGS, discard_progress)

    assert PAIR_KEY not in detect_warnings(early_models, tracks.select([0]), time)
