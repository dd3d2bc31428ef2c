"""Tests of the kinds of encounters, and of their effect on the significance of pairs."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import HOUR_S


def make_anchored_rows(berth_index):
    """Return the rows of a ship that swings once around its anchor in 12 hours."""
    time = np.arange(0, 12 * HOUR_S, 60.0)
    angle = 2 * np.pi * time / (12 * HOUR_S)
    x = 90_000 + 150 * berth_index + 80 * np.cos(angle)
    y = 80 * np.sin(angle)
    return [(f"anchor {berth_index}", *fix) for fix in zip(time, x, y, strict=True)]


@pytest.fixture(scope="module")
def harbor_encounters():
    """Return the encounters of an anchorage, a tow, a crossing, an overtaking and a transfer."""
    rows = [row for berth_index in range(5) for row in make_anchored_rows(berth_index)]
    rows += make_waypoint_rows("tug", 0, [(0, 0), (20_000, 0)])
    rows += make_waypoint_rows("barge", 5, [(0, 0), (20_000, 0)])
    rows += make_waypoint_rows("crossing", 0, [(9000, -9000), (9000, 9000)])
    rows += make_waypoint_rows("slow", 0, [(3000, 50_000), (20_000, 50_000)], 5)
    rows += make_waypoint_rows("fast", 0, [(0, 50_030), (20_000, 50_030)])
    tanker_route = [(50_000, 5000), (50_000, 40, 2 * HOUR_S), (50_000, 5000)]
    lighter_route = [(50_000, -5000), (50_000, 0, 2 * HOUR_S), (50_000, -5000)]
    rows += make_waypoint_rows("tanker", 0, tanker_route)
    rows += make_waypoint_rows("lighter", 0, lighter_route)
    return tm.find_encounters(make_geographic_tracks(rows), 200)


@pytest.fixture(scope="module")
def harbor_pairs(harbor_encounters):
    return tm.pair_totals(harbor_encounters).table


def test_find_encounters_assigns_each_kind(harbor_encounters):
    table = harbor_encounters.table

    assert set(zip(table["object_a"], table["object_b"], table["kind"], strict=True)) == {
        *((f"anchor {index}", f"anchor {index + 1}", "alongside") for index in range(4)),
        ("barge", "tug", "together"),
        ("barge", "crossing", "passing"),
        ("crossing", "tug", "passing"),
        ("fast", "slow", "passing"),
        ("lighter", "tanker", "meeting"),
    }


def test_pair_totals_ranks_kinds_together_and_meeting_first(harbor_pairs):
    assert set(harbor_pairs["object_a"][:2]) == {"barge", "lighter"}


def test_pair_totals_returns_p_value_one_for_kind_alongside(harbor_pairs):
    is_anchored_pair = harbor_pairs["duration_s"] > 10 * HOUR_S

    assert harbor_pairs["p_value"][is_anchored_pair].tolist() == [1] * 4
