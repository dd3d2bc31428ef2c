"""Tests of `port_calls`, on simulated ships with known waits and times alongside."""

import numpy as np
import pytest

from support.port import (
    ANCHORAGE,
    BERTHS,
    HOUR_S,
    SEA,
    make_box_zones,
    make_call_rows,
    make_port_zones,
    simulate_port,
)
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer.algorithms import StayRule, port_calls

BERTH_ZONES, ANCHORAGE_ZONES, AREA_ZONES = make_port_zones()
NORTH = (*BERTHS["North"], 5 * HOUR_S)
SOUTH = (*BERTHS["South"], 3 * HOUR_S)
TOLERANCE_S = 240
"""Two sampling intervals."""
LAYOUTS = {
    "all polygons": (BERTH_ZONES, ANCHORAGE_ZONES, AREA_ZONES),
    "no area": (BERTH_ZONES, ANCHORAGE_ZONES, None),
    "no anchorages": (BERTH_ZONES, None, AREA_ZONES),
    "berths only": (BERTH_ZONES, None, None),
    "no polygons": (None, None, None),
}


def find_calls(rows, layout="all polygons"):
    return port_calls(make_geographic_tracks(rows), *LAYOUTS[layout]).table


@pytest.mark.parametrize("layout", LAYOUTS)
def test_port_calls_measures_waits_within_two_intervals_despite_gaps(layout):
    rows, expected_wait_s = simulate_port(1, gap_s=1200)

    calls = find_calls(rows, layout)

    assert np.count_nonzero(expected_wait_s) > 3
    assert calls["wait_s"] == pytest.approx(expected_wait_s, abs=TOLERANCE_S)


@pytest.mark.parametrize("layout", ["all polygons", "berths only"])
def test_port_calls_keeps_shift_between_berths_in_one_call(layout):
    calls = find_calls(make_call_rows(1, [NORTH, SOUTH]), layout)

    assert calls["berths"].tolist() == [["North", "South"]]
    assert calls["berth_s"] == pytest.approx([8 * HOUR_S], abs=2 * TOLERANCE_S)


def test_port_calls_separates_berths_that_are_closer_than_stay_radius():
    berths = make_box_zones({"1": (-50, -50, 50, 50), "2": (-50, 50, 50, 150)})
    tracks = make_geographic_tracks(make_call_rows(1, [(0, 0, 5 * HOUR_S), (0, 100, 3 * HOUR_S)]))

    calls = port_calls(tracks, berths).table

    assert calls["berths"].tolist() == [["1", "2"]]
    assert calls["berth_times_s"][0] == pytest.approx([5 * HOUR_S, 3 * HOUR_S], abs=TOLERANCE_S)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_port_calls_starts_new_call_when_ship_returns_from_sea(layout):
    assert len(find_calls(make_call_rows(1, [NORTH, SEA, NORTH]), layout)) == 2


def test_port_calls_does_not_split_call_at_gap_alongside():
    rows = make_call_rows(1, [(*BERTHS["North"], 40 * HOUR_S)])

    calls = find_calls([row for row in rows if not 5 * HOUR_S < row[1] < 35 * HOUR_S])

    assert calls["complete"].tolist() == [True]
    assert calls["berth_s"] == pytest.approx([40 * HOUR_S], abs=TOLERANCE_S)


def test_port_calls_estimates_wait_when_gap_hides_departure_from_anchorage():
    rows = make_call_rows(1, [(*ANCHORAGE, 6 * HOUR_S), NORTH])

    calls = find_calls([row for row in rows if not 4 * HOUR_S < row[1] < 6.9 * HOUR_S])

    assert calls["wait_s"] == pytest.approx([6 * HOUR_S], abs=TOLERANCE_S)
    assert calls["in_gap"].tolist() == [True]


@pytest.mark.parametrize("period_h", [(3, 99), (0, 3)])
def test_port_calls_marks_call_incomplete_when_record_cuts_it(period_h):
    rows = [
        row for row in make_call_rows(1, [NORTH]) if period_h[0] <= row[1] / HOUR_S < period_h[1]
    ]

    assert find_calls(rows)["complete"].tolist() == [False]


def test_port_calls_derives_arrival_and_departure_from_port_area():
    calls = find_calls(make_call_rows(1, [NORTH]))

    # The berth is 12 km inside the area, and the ship makes 5 m/s.
    assert calls["duration_s"] == pytest.approx([5 * HOUR_S + 2 * 2400], abs=5)


def test_port_calls_lists_wait_without_berth():
    calls = find_calls(make_call_rows(1, [(*ANCHORAGE, 6 * HOUR_S)]))

    assert calls["berth"].tolist() == [None]
    assert calls["wait_s"] == pytest.approx([6 * HOUR_S], abs=TOLERANCE_S)


def test_port_calls_excludes_anchoring_after_berth_from_wait():
    calls = find_calls(make_call_rows(1, [NORTH, (*ANCHORAGE, 6 * HOUR_S)]))

    assert calls["wait_s"].tolist() == [0]


def test_port_calls_ignores_passage_through_berth():
    assert not len(find_calls(make_call_rows(1, [BERTHS["North"]])))


def test_port_calls_separates_customer_sites_that_truck_reaches_at_cruise_speed():
    rows = make_waypoint_rows(1, 0, [(-3000, 0), (0, 0, 1200), (3000, 0, 1200), (6000, 0)], 15)

    assert len(find_calls(rows, "no polygons")) == 2


@pytest.mark.parametrize("layout", ["all polygons", "no polygons"])
def test_port_calls_counts_one_wait_when_ship_swings_beyond_stay_radius(layout):
    stops = [(*ANCHORAGE, 20 * HOUR_S), NORTH]
    _, time, x, y = np.array(make_call_rows(1, stops)).T
    is_anchored = np.hypot(x - ANCHORAGE[0], y - ANCHORAGE[1]) < 1
    anchored_h = (time - time[is_anchored][0]) / HOUR_S
    # The ship changes sides of its anchor after 40 minutes, and again after 10 hours.
    angle_rad = np.pi * np.interp(anchored_h, [0.7, 1.7, 10, 12], [0, 1, 1, 2])
    swing = 300 * (np.exp(1j * (angle_rad + 0.1 * np.sin(12 * anchored_h))) - 1) * is_anchored
    rows = [(1, *fix) for fix in zip(time, x + swing.real, y + swing.imag, strict=True)]

    calls = port_calls(make_geographic_tracks(rows), *LAYOUTS[layout], rule=StayRule(80, 900)).table

    assert calls["wait_s"] == pytest.approx([20 * HOUR_S], abs=TOLERANCE_S)
