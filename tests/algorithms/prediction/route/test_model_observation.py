"""Route forecasts from an old fix, between satellite passes, and from a reported speed and course."""

import numpy as np
import pytest

from support.gaps import add_noise
from support.satellite import N_FIXES_PER_PASS, make_satellite_rows
from support.tracks import BASE_TIME, make_geographic_tracks, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.geometry.geodesy import EARTH

SPEED_MPS = 6


def make_lane_rows():
    """Return four ships that sail east from the time 0 to 3,000 s, and report every 10 s."""
    return [
        (ship, time, SPEED_MPS * time, 50 * ship)
        for ship in range(4)
        for time in range(0, 3001, 10)
    ]


def compute_error_m(position, east_m, north_m):
    return float(EARTH.distance(position, EARTH.embed(*to_lon_lat(east_m, north_m))))


def attach_reported_motion(tracks, speed_mps, course_deg):
    return tracks.replace_columns(
        reported_speed_mps=np.full(tracks.n_fixes, speed_mps, dtype=float),
        reported_course_deg=np.full(tracks.n_fixes, course_deg, dtype=float),
    )


@pytest.mark.parametrize("method", ["auto", "straight"])
def test_predict_extends_lead_time_and_radius_with_age_of_last_fix(method):
    model = tm.RouteModel(method, horizon=600).fit(make_geographic_tracks(make_lane_rows()))
    ages_s = (0, 30, 90)

    forecasts = [model.predict(as_of=BASE_TIME + 3000 + age_s).forecast for age_s in ages_s]

    for age_s, forecast in zip(ages_s, forecasts, strict=True):
        assert compute_error_m(forecast.position[0], SPEED_MPS * (3600 + age_s), 0) < 100
    assert forecasts[0].radius_m[0] < forecasts[1].radius_m[0] < forecasts[2].radius_m[0]


@pytest.mark.parametrize("has_current", [False, True])
@pytest.mark.parametrize(
    ("max_gap", "age_s", "expected_count"), [(None, 5000, 1), (None, 50_000, 0), (600, 5000, 0)]
)
def test_predict_applies_timeout_of_training_data_between_satellite_passes(
    has_current, max_gap, age_s, expected_count
):
    rows = make_satellite_rows(20)
    model = tm.RouteModel("straight", horizon=600, max_gap=max_gap).fit(
        make_geographic_tracks(rows)
    )
    current = make_geographic_tracks(rows[-5:]) if has_current else None

    prediction = model.predict(current, as_of=BASE_TIME + rows[-1][1] + age_s)

    assert len(prediction.positions) == expected_count


@pytest.mark.parametrize("method", ["auto", "ps-tree", "straight"])
@pytest.mark.parametrize("has_current", [False, True])
def test_predict_extrapolates_reported_velocity_when_object_has_single_fix(method, has_current):
    rows = [(-1, 3000, 9000, 0), *make_lane_rows()]
    tracks = make_geographic_tracks(rows)
    tracks = attach_reported_motion(tracks, SPEED_MPS, np.where(tracks.track == 0, 0, 90))
    model = tm.RouteModel(method, horizon=600).fit(tracks)

    prediction = model.predict(tracks if has_current else None)

    assert prediction.positions["object_id"].tolist() == [-1, 0, 1, 2, 3]
    assert prediction.positions["basis"][0] == "motion"
    assert compute_error_m(prediction.forecast.position[0], 9000, 600 * SPEED_MPS) < 20


@pytest.mark.parametrize(("reported_speed_mps", "reported_course_deg"), [(6, 90), (12, 0)])
def test_fit_uses_reported_motion_only_when_it_predicts_better(
    reported_speed_mps, reported_course_deg
):
    noisy_tracks = make_geographic_tracks(add_noise(make_lane_rows(), 20))
    tracks = attach_reported_motion(noisy_tracks, reported_speed_mps, reported_course_deg)

    position = tm.RouteModel("straight", horizon=600).fit(tracks).predict().forecast.position

    if reported_speed_mps == SPEED_MPS:
        assert compute_error_m(position[0], 3600 * SPEED_MPS, 0) < 100
    else:
        expected = tm.RouteModel("straight", horizon=600).fit(noisy_tracks).predict().forecast
        assert position == pytest.approx(expected.position)


def test_predict_covers_position_after_gap_when_ship_turns_only_between_passes():
    rows = make_satellite_rows(120)
    north_m = np.cumsum(np.random.default_rng(0).normal(0, 8000, 120))
    tracks = make_geographic_tracks(
        [(*row[:3], north_m[index // N_FIXES_PER_PASS]) for index, row in enumerate(rows)]
    )
    fix_index = np.arange(60, 120) * N_FIXES_PER_PASS - 1
    model = tm.RouteModel("straight", horizon=300).fit(tracks.until(tracks.time[fix_index[0]]))

    forecast = model.fitted_state.compute_forecast(
        tracks.select_fix_ranges(fix_index - 10, fix_index + 1), tracks.step_s[fix_index]
    )

    error_m = EARTH.distance(forecast.position, tracks.points[fix_index + 1])
    assert np.mean(error_m <= forecast.radius_m) == pytest.approx(0.8, abs=0.12)
