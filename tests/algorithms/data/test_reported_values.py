"""Tests of reading the error, speed and course that a device reports."""

import numpy as np
import pytest

from trackminer import algorithms as tm
from trackminer.algorithms.data.fix_store import FixStore, merge_tracks
from trackminer.algorithms.data.reported_values import attach_reported_values


def make_straight_track(n_fixes, start_time=0, **columns):
    """Return an object that moves at 10 m/s, with a fix every 10 s."""
    time = start_time + 10 * np.arange(n_fixes)
    return tm.make_tracks(None, time, 10 * time, 0 * time, space=tm.PLANE, screen=False, **columns)


@pytest.mark.parametrize(
    ("name", "values", "expected_m"),
    [
        ("x", ["3", "b", " A", None], [250, 8000, 3000, np.nan]),
        ("argos:lc", [3, 2, 1, 0], [250, 500, 1500, 4000]),
        ("gps:hdop", [1, 2, 3, 0], [5, 10, 15, np.nan]),
        ("accuracy", [1, 2, 3, -1], [1, 2, 3, np.nan]),
        ("argos:error-radius", [100, 200, 3, 1], [100, 200, 3, 1]),
        ("x", ["12,5", "NA", "7", ""], [12.5, np.nan, 7, np.nan]),
    ],
)
def test_attach_reported_values_detects_the_kind_of_error(name, values, expected_m):
    tracks = attach_reported_values(make_straight_track(4), np.array(values), error_name=name)

    assert tracks.error_m.tolist() == pytest.approx(expected_m, nan_ok=True)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"error": [1, 2, 3] * 4}, "may be Argos classes, HDOP or metres"),
        ({"error": ["A", "Q", "3"] * 4}, "contains the value 'Q'"),
        ({"speed": ["fast"] * 12}, "`speed` contains the value 'fast'"),
        ({"speed": [1000] * 12}, "The unit of `speed` cannot be detected"),
        ({"course": [1]}, "`course` and `x` differ in length"),
    ],
)
def test_make_tracks_names_the_cause_when_a_reported_column_is_unusable(columns, message):
    with pytest.raises(tm.TrackMinerError, match=message):
        make_straight_track(12, **columns)


@pytest.mark.parametrize("speed", [10, 19.44, 22.37, 36])
def test_make_tracks_detects_the_speed_unit_from_the_positions(speed):
    tracks = make_straight_track(12, speed=[speed] * 12)

    assert tracks.reported_speed_mps.tolist() == pytest.approx([10] * 12, rel=1e-3)


def test_make_tracks_reads_no_value_codes_as_missing():
    tracks = make_straight_track(
        3, speed=[102.3, -1, 0], speed_unit="knots", course=[360, 511, -90]
    )

    assert tracks.reported_speed_mps.tolist() == pytest.approx([np.nan, np.nan, 0], nan_ok=True)
    assert tracks.reported_course_deg.tolist() == pytest.approx([np.nan, np.nan, 270], nan_ok=True)


def test_merge_tracks_keeps_errors_when_only_one_part_has_them():
    merged = merge_tracks(make_straight_track(1), make_straight_track(1, 60, error=[7]))

    assert merged.error_m.tolist() == pytest.approx([np.nan, 7], nan_ok=True)


def test_fix_store_round_trip_keeps_reported_columns():
    arrays = FixStore(make_straight_track(2, error=[7, 8], course=[90, 91])).to_arrays()

    tracks = FixStore.from_arrays(arrays, tm.PLANE).tracks

    assert (tracks.error_m.tolist(), tracks.reported_course_deg.tolist()) == ([7, 8], [90, 91])


def test_saved_model_keeps_reported_columns(tmp_path):
    tracks = make_straight_track(60, error=[7] * 60)
    tm.RouteModel(method="straight").fit(tracks).save(tmp_path / "model.tmm")

    assert tm.load(tmp_path / "model.tmm").history.tracks.error_m.tolist() == [7] * 60


def test_fix_store_round_trip_keeps_route_codes():
    tracks = make_straight_track(2, routes=["7", "9A"])

    restored = FixStore.from_arrays(FixStore(tracks).to_arrays(), tm.PLANE).tracks

    assert restored.route_code.tolist() == tracks.route_code.tolist()
