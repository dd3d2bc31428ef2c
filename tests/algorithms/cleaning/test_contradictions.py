"""Steps that contradict the reported motion are removed, unless the reports are wrong."""

import numpy as np
import pytest

from support.position_errors import make_path_tracks
from trackminer.algorithms.cleaning.screening import screen_tracks

INDEX = np.arange(300)
TIME_S = 5 * INDEX
SPEED_MPS = np.interp(INDEX, [0, 100, 120, 180, 200, 299], [20, 20, 4, 4, 20, 20])
POSITION_M = np.cumsum(5 * SPEED_MPS) + 0j
COURSE_DEG = np.full(300, 90.0)


def find_removed_rows(position_m, **reported_columns):
    tracks = screen_tracks(make_path_tracks(TIME_S, position_m, **reported_columns))
    return np.flatnonzero(tracks.faults).tolist()


def test_screen_tracks_removes_fix_that_contradicts_reported_speed():
    position_m = POSITION_M + 95j * (INDEX == 150)

    assert find_removed_rows(position_m) == []
    assert find_removed_rows(position_m, reported_speed_mps=SPEED_MPS) == [150]


def test_screen_tracks_removes_fix_that_contradicts_reported_course():
    position_m = POSITION_M + 130j * (INDEX == 50)

    removed_rows = find_removed_rows(
        position_m, reported_speed_mps=SPEED_MPS, reported_course_deg=COURSE_DEG
    )

    assert find_removed_rows(position_m, reported_speed_mps=SPEED_MPS) == []
    assert removed_rows == [50]


def test_screen_tracks_retains_contradiction_within_reported_error():
    position_m = POSITION_M + 95j * (INDEX == 150)
    error_m = np.where(INDEX == 150, 50.0, 5.0)

    assert find_removed_rows(position_m, reported_speed_mps=SPEED_MPS, error_m=error_m) == []


@pytest.mark.parametrize(
    "wrong_columns",
    [
        {"reported_speed_mps": 0 * SPEED_MPS},
        {"reported_speed_mps": 0 * SPEED_MPS - 1},
        {"reported_speed_mps": 0 * SPEED_MPS + 52.6},
        {"reported_speed_mps": np.nan * SPEED_MPS},
        {"reported_speed_mps": 3.6 * SPEED_MPS},
        {"reported_speed_mps": SPEED_MPS / 3.6},
        {"reported_speed_mps": SPEED_MPS * (INDEX < 240)},
        {"reported_speed_mps": SPEED_MPS * (INDEX % 20 != 7)},
        {"reported_course_deg": 0 * COURSE_DEG},
        {"reported_course_deg": COURSE_DEG * (INDEX < 240)},
        {"reported_course_deg": np.where(INDEX % 5, COURSE_DEG, 360)},
        {"error_m": np.zeros(300)},
        {"error_m": np.full(300, 9999.0)},
        {"error_m": np.where(INDEX % 5, 5.0, 9999.0)},
    ],
)
def test_screen_tracks_retains_all_fixes_when_reported_column_is_wrong(wrong_columns):
    columns = {"reported_speed_mps": SPEED_MPS, "reported_course_deg": COURSE_DEG} | wrong_columns

    assert find_removed_rows(POSITION_M, **columns) == []
