"""Every quantity in an explanation is true of the alert's time span, as measured from the fixes."""

import re

import numpy as np
import pytest

from support.canal import (
    CANAL_END,
    DAY_S,
    HOUR_S,
    VOYAGE_START_S,
    fit_canal_model,
    make_canal_tracks,
    make_voyage,
    make_voyage_with_speed_change,
)
from support.tracks import make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm

QUANTITY = r"([\d.,]+) (km/h|km|min|days|m|s|h)\b"
UNIT_SIZES = {"km/h": 1 / 3.6, "km": 1000, "m": 1, "s": 1, "min": 60, "h": HOUR_S, "days": DAY_S}
PATTERNS_BY_QUANTITY = {
    "duration": rf"(?:Averaged .*? for|Stopped for|Data gap of|\. In) {QUANTITY}",
    "length": rf"[Mm]oved {QUANTITY}",
    "mean speed": rf"Averaged (?:only )?{QUANTITY}",
    "max speed": rf"km/h to {QUANTITY}",
    "min speed": rf", at {QUANTITY}",
    "peak speed": rf"peak of {QUANTITY}",
    "displacement": rf"ended {QUANTITY}",
    "distance from lane": rf"up to {QUANTITY} from",
}


def make_random_voyage(object_id, rng):
    """Return a voyage with a random excursion and stop, an uneven speed, and possibly a gap."""
    excursion = rng.uniform((12_000, -1500), (16_000, 1500), (rng.integers(4), 2))
    waypoints = [
        (0, 0),
        (11_000, 0),
        *excursion,
        (17_000, 0),
        (20_000, 0, rng.choice([0, 4000])),
        CANAL_END,
    ]
    _, time_s, east_m, north_m = np.array(make_voyage(waypoints)).T
    step_s = np.diff(time_s, prepend=time_s[0])
    step_s[8:28] *= rng.choice([0.4, 1, 3]) * rng.uniform(0.7, 1.3, 20)
    rows = [
        (object_id, *fix)
        for fix in zip(VOYAGE_START_S + step_s.cumsum(), east_m, north_m, strict=True)
    ]
    return rows[:-35] + rows[rng.choice([-35, -20]) :]


def measure_quantities(tracks, object_id, start_time, end_time, peak_duration_s):
    """Return the quantities of the fixes of `object_id` between two Unix times.

    The peak speed is the highest mean speed over `peak_duration_s`.
    """
    fix_index = np.flatnonzero(
        (tracks.object_ids[tracks.track] == object_id)
        & (tracks.time > start_time - 0.01)
        & (tracks.time < end_time + 0.01)
    )
    points = tracks.points[fix_index]
    step_m = np.linalg.norm(np.diff(points, axis=0), axis=1)
    step_s = np.diff(tracks.time[fix_index])
    cumulative_m = np.append(0, step_m.cumsum())
    span_m = cumulative_m[:, None] - cumulative_m
    span_s = tracks.time[fix_index, None] - tracks.time[fix_index]
    is_peak_span = (span_s > 0) & np.isclose(span_s, peak_duration_s, rtol=0.01)
    return {
        "duration": step_s.sum(),
        "length": step_m.sum(),
        "mean speed": step_m.sum() / step_s.sum(),
        "max speed": (step_m / step_s).max(),
        "min speed": (step_m / step_s).min(),
        "peak speed": (span_m[is_peak_span] / span_s[is_peak_span]).max(initial=0),
        "displacement": np.linalg.norm(points[-1] - points[0]),
        # The outermost training tracks are about 60 m from the axis of the canal.
        "distance from lane": np.abs(tracks.y[fix_index] - to_lon_lat(0, 0)[1]).max() * 111_200
        - 60,
    }


def test_explanation_states_quantities_of_its_time_span():
    rng = np.random.default_rng(0)
    tracks = make_canal_tracks(
        [row for index in range(40) for row in make_random_voyage(index, rng)]
    )
    alerts = fit_canal_model().predict(tracks).table

    checked_quantities = set()
    for row, explanation in enumerate(alerts["explanation"]):
        span = (alerts[name][row].astype(float) / 1000 for name in ("start_time", "end_time"))
        peak = re.search(rf"peak of .*? for {QUANTITY}", explanation)
        peak_duration_s = float(peak[1]) * UNIT_SIZES[peak[2]] if peak else 0
        expected = measure_quantities(tracks, alerts["object_id"][row], *span, peak_duration_s)
        for name, pattern in PATTERNS_BY_QUANTITY.items():
            if match := re.search(pattern, explanation):
                value = float(match[1].replace(",", "")) * UNIT_SIZES[match[2]]
                tolerance = {"min": 30, "days": DAY_S / 2, "m": 30}.get(match[2], 0)
                assert value == pytest.approx(expected[name], rel=0.07, abs=tolerance), explanation
                checked_quantities.add(name)
    assert checked_quantities == set(PATTERNS_BY_QUANTITY)


def test_explanation_quotes_no_peak_between_bunched_fixes():
    rows = make_voyage_with_speed_change(2.2)[:60]
    object_id, time_s, east_m, north_m = rows[-1]
    rows.append((object_id, time_s + 1, east_m + 25, north_m))

    [explanation] = fit_canal_model().predict(make_canal_tracks(rows)).table["explanation"]

    assert explanation.startswith("Averaged 40 km/h for 9 min. The median speed")


def test_explanation_counts_trip_once_when_it_passes_several_times():
    shuttle = [(0, 0, 900), (6000, 0, 900)] * 3
    rows = [
        row
        for index in range(40)
        for row in make_waypoint_rows(index, index * DAY_S / 2, shuttle, 5, 60)
    ]
    model = tm.WatchModel().fit(make_canal_tracks(rows))

    alerts = model.predict(
        make_canal_tracks(make_voyage([(0, 0), (3000, 0, HOUR_S), (6000, 0)]))
    ).table

    assert "none of the 40 trips" in alerts["explanation"][0]
