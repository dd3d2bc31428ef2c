"""Tests that pair statistics, daily ranking and groups recover a simulated fleet's companions."""

from itertools import combinations

import numpy as np
import pytest

from trackminer import algorithms as tm
from trackminer.algorithms.simulation.fleet import simulate_fleet

N_OBJECTS = 40
CONVOY_LABELS = (4, 5)


@pytest.fixture(scope="module", params=range(3))
def fleet(request):
    return simulate_fleet(N_OBJECTS, request.param)


@pytest.fixture(scope="module")
def encounters(fleet):
    return tm.find_encounters(fleet.tracks, 400, tm.Continuity.derive(fleet.tracks))


@pytest.fixture(scope="module")
def companion_pairs(fleet):
    """Return the pairs of objects that the simulation moves together."""
    return {
        (index_a, index_b)
        for index_a, index_b in combinations(range(N_OBJECTS), 2)
        if fleet.label[index_a] == fleet.label[index_b] >= 0
    }


def test_pair_totals_ranks_simulated_companions_first(encounters, companion_pairs):
    statistics = tm.pair_totals(encounters)

    pairs = list(zip(statistics.object_index_a, statistics.object_index_b, strict=True))
    assert set(pairs[: len(companion_pairs)]) == companion_pairs


def test_rank_pairs_ranks_simulated_companions_first(fleet, companion_pairs):
    table = tm.daily_cooccurrence(fleet.tracks, tm.DailySettings(800, 1200))

    ranking = tm.rank_pairs(table)

    pairs = list(zip(ranking.object_a, ranking.object_b, strict=True))
    assert set(pairs[: len(companion_pairs)]) == companion_pairs


def test_find_groups_includes_simulated_convoys(fleet, encounters):
    convoys = {tuple(np.flatnonzero(fleet.label == label)) for label in CONVOY_LABELS}

    groups = tm.find_groups(fleet.tracks, encounters, 3600)

    member_sets = {tuple(members) for members in np.split(groups.members, groups.offsets[1:-1])}
    assert member_sets >= convoys
