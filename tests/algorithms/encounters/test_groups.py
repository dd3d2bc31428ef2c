"""Tests of `find_groups`, against the connected components of encounters at single times."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from support.tracks import SEED_STRATEGY, make_herd_tracks, make_planar_tracks, make_waypoint_rows
from trackminer import algorithms as tm

PASSING_OBJECT_ID = 7


def make_site_switching_tracks(seed, n_objects=8):
    """Return objects that each stay at one of three sites, and occasionally move to another."""
    rng = np.random.default_rng(seed)
    shape = (n_objects, 12)
    is_move = rng.random(shape) < 0.15
    site_index = np.cumsum(is_move * rng.integers(1, 3, shape), axis=1) % 3
    x, y = 1000 * np.array([(0, 0), (1, 0), (0, 1)])[site_index].transpose(2, 0, 1)
    return make_planar_tracks(
        [
            (index, 600 * period + offset_s + 7 * index, x[index, period] + index, y[index, period])
            for index in range(n_objects)
            for period in range(12)
            for offset_s in (0, 590)
        ]
    )


def make_random_encounters(seed, is_herd):
    tracks = make_herd_tracks(seed, [6] * 8) if is_herd else make_site_switching_tracks(seed)
    return tm.find_encounters(tracks, 8 if is_herd else 20, tm.Continuity())


def sample_times(seed, tracks):
    return np.random.default_rng(seed).uniform(0, tracks.time.max(), 40)


def label_components_at(encounters, time):
    """Return, for each object, its connected component in the graph of encounters at `time`."""
    spans = encounters.spans
    n_objects = len(encounters.tracks)
    is_ongoing = (spans.start <= time) & (time <= spans.end)
    adjacency = np.zeros((n_objects, n_objects))
    adjacency[spans.a[is_ongoing], spans.b[is_ongoing]] = 1
    return connected_components(adjacency, directed=False)[1]


def list_groups_at(groups, time):
    """Return the sorted member lists of the `groups` that exist at `time`."""
    rows = zip(groups.table["objects"], groups.start_time, groups.end_time, strict=True)
    return sorted(members for members, start_time, end_time in rows if start_time < time < end_time)


def make_convoy_rows(object_ids, y):
    """Return the rows of a convoy that starts and ends at `y`, and follows y = 0 in between."""
    route = [(0, y), (6000, y), (12_000, 0), (24_000, 0), (30_000, y), (36_000, y)]
    return [
        row for object_id in object_ids for row in make_waypoint_rows(object_id, object_id, route)
    ]


@pytest.fixture(scope="module")
def convoy_encounters():
    """Return the encounters of two convoys that merge and split, and of an object that crosses."""
    rows = make_convoy_rows((1, 2, 3), 3000) + make_convoy_rows((4, 5, 6), -3000)
    rows += make_waypoint_rows(PASSING_OBJECT_ID, 1600, [(18_000, -2700), (18_000, 3000)])
    return tm.find_encounters(make_planar_tracks(rows), 100)


@given(SEED_STRATEGY, st.booleans())
@settings(max_examples=20)
def test_find_groups_equals_connected_components_when_min_duration_is_zero(seed, is_herd):
    encounters = make_random_encounters(seed, is_herd)

    groups = tm.find_groups(encounters.tracks, encounters, 0)

    for time in sample_times(seed, encounters.tracks):
        labels = label_components_at(encounters, time)
        components = [np.flatnonzero(labels == label).tolist() for label in set(labels)]
        expected_groups = sorted(members for members in components if len(members) >= 3)
        assert list_groups_at(groups, time) == expected_groups


@given(SEED_STRATEGY, st.booleans(), st.sampled_from([60, 300]))
@settings(max_examples=20)
def test_find_groups_returns_disjoint_connected_groups_of_min_duration(
    seed, is_herd, min_duration_s
):
    encounters = make_random_encounters(seed, is_herd)

    groups = tm.find_groups(encounters.tracks, encounters, min_duration_s)

    assert (groups.end_time - groups.start_time >= min_duration_s - 1e-3).all()
    for time in sample_times(seed, encounters.tracks):
        labels = label_components_at(encounters, time)
        member_lists = list_groups_at(groups, time)
        assert all(len(set(labels[members])) == 1 for members in member_lists)
        assert len(set().union(*member_lists)) == sum(map(len, member_lists))


def test_find_groups_ignores_passing_object(convoy_encounters):
    table = tm.find_groups(convoy_encounters.tracks, convoy_encounters, 300).table

    assert PASSING_OBJECT_ID in convoy_encounters.table["object_b"]
    assert table["objects"][2] == [1, 2, 3, 4, 5, 6]
    assert table["n_objects"].tolist() == [3, 3, 6, 3, 3]


def test_find_groups_lists_predecessors_after_merge_and_split(convoy_encounters):
    table = tm.find_groups(convoy_encounters.tracks, convoy_encounters, 300).table

    assert table["came_from"].tolist() == [[], [], [1, 2], [3], [3]]
