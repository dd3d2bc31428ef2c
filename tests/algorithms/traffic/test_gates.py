"""Crossings of gates."""

from collections import Counter

import numpy as np
import pytest

from support.tracks import (
    BASE_TIME,
    make_geographic_tracks,
    make_planar_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
    to_lon_lat,
)
from trackminer import algorithms as tm


def make_northward_gate(x, min_y, max_y):
    return tm.Zones.of([[np.array([(x, min_y), (x, max_y)], dtype=float)]], ["gate"])


def count_crossings_by_brute_force(tracks, gate_x, min_y, max_y):
    """Return the number of steps that cross a northward gate in each direction, excluding gaps."""
    counts = Counter()
    continuous_tracks = tm.Continuity.derive(tracks).split_at_discontinuities(tracks)
    for fix_index in np.flatnonzero(np.isfinite(continuous_tracks.step_s)):
        x, next_x = continuous_tracks.x[fix_index : fix_index + 2]
        y, next_y = continuous_tracks.y[fix_index : fix_index + 2]
        if (x < gate_x) == (next_x < gate_x):
            continue
        crossing_y = y + (gate_x - x) / (next_x - x) * (next_y - y)
        if min_y < crossing_y < max_y:
            counts["left to right" if x < gate_x else "right to left"] += 1
    return counts


@pytest.fixture(scope="module")
def round_trip_crossings():
    """Return the crossings of two objects that travel at 36 km/h.

    Object 1 crosses eastward, returns, and then passes north of the gate. Object 2 has a gap in its
    data while it passes the gate.
    """
    rows = make_waypoint_rows(1, 0, [(-3000, 0), (3000, 0), (-3000, 0), (-3000, 900), (3000, 900)])
    rows += make_waypoint_rows(2, 0, [(-3000, 0), (-600, 0)])
    rows += make_waypoint_rows(2, 9000, [(600, 0), (3000, 0)])
    gate = make_northward_gate(0, -500, 500)
    return tm.gate_crossings(make_planar_tracks(rows), gate, period=600)


@pytest.mark.parametrize("seed", range(5))
def test_gate_crossings_matches_brute_force_with_zero_margin(seed):
    tracks = make_random_walk_tracks(seed, n_fixes=300)
    gate_x = np.median(tracks.x) + 0.123
    min_y, max_y = np.quantile(tracks.y, [0.1, 0.9]) + 0.123
    expected_counts = count_crossings_by_brute_force(tracks, gate_x, min_y, max_y)

    crossings = tm.gate_crossings(tracks, make_northward_gate(gate_x, min_y, max_y), margin=0)

    assert expected_counts
    assert Counter(crossings.table["direction"]) == expected_counts
    assert crossings.counts["count"].sum() == len(crossings)


@pytest.mark.parametrize(("final_x", "expected_count"), [(3000, 1), (-3000, 0)])
def test_gate_crossings_counts_only_net_crossing_when_object_oscillates_within_margin(
    final_x, expected_count
):
    oscillation = [(12 * (-1) ** index, 0, 60) for index in range(9)]
    tracks = make_planar_tracks(make_waypoint_rows(1, 0, [(-3000, 0), *oscillation, (final_x, 0)]))

    crossings = tm.gate_crossings(tracks, make_northward_gate(0, -500, 500))

    assert len(crossings) == expected_count
    assert crossings.n_within_margin >= 8


def test_gate_crossings_lists_direction_and_speed_of_both_legs_of_round_trip(round_trip_crossings):
    table = round_trip_crossings.table

    assert table["bound"].tolist() == ["east", "west"]
    assert table["speed_kmh"] == pytest.approx([36, 36])


def test_gate_crossings_excludes_intersection_during_gap(round_trip_crossings):
    assert round_trip_crossings.table["object_id"].tolist() == [1, 1]
    assert round_trip_crossings.n_in_gaps == 1


def test_gate_crossings_counts_by_period_and_direction_including_zeros(round_trip_crossings):
    assert round_trip_crossings.counts["count"][:6].tolist() == [1, 0, 0, 1, 0, 0]


def test_gate_crossings_starts_daily_periods_at_local_midnight():
    gate = tm.Zones.of([[np.column_stack(to_lon_lat([0, 0], [-500, 500]))]], [1])
    tracks = make_geographic_tracks(make_waypoint_rows(1, 3600, [(-3000, 0), (3000, 0)]))

    crossings = tm.gate_crossings(tracks, gate, period=86_400, zone="-05:00")

    assert crossings.counts["period"][0].astype(int) / 1000 == BASE_TIME - 19 * 3600
