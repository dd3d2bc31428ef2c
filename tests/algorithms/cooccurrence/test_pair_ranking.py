"""Tests of `rank_pairs` and `PairQuery`."""

import numpy as np
import pytest

from support.tracks import make_herd_tracks
from trackminer.algorithms.cooccurrence.daily_table import DailySettings, DailyTable
from trackminer.algorithms.cooccurrence.daily_update import daily_cooccurrence
from trackminer.algorithms.cooccurrence.pair_ranking import PairQuery, rank_pairs
from trackminer.algorithms.errors import TrackMinerError


def compute_mean_distance(tracks, index_a, index_b):
    """Return the mean distance between two planar tracks, sampled every second for an hour."""
    time = np.arange(3600.0)

    def interpolate_xy(track_index):
        fixes = slice(*tracks.offsets[track_index : track_index + 2])
        x = np.interp(time, tracks.time[fixes], tracks.x[fixes])
        y = np.interp(time, tracks.time[fixes], tracks.y[fixes])
        return np.stack([x, y])

    return np.hypot(*(interpolate_xy(index_a) - interpolate_xy(index_b))).mean()


@pytest.fixture(scope="module")
def daily_table():
    """Return four days, in which 1 and 2 are together twice, and 1 and 3 share one day."""
    return DailyTable(
        DailySettings(100, 600),
        days=(0, 3),
        day=np.array([0, 1, 1]),
        object_a=np.array([1, 1, 1]),
        object_b=np.array([2, 2, 3]),
        task_a=np.array(["x", "y", "y"]),
        task_b=np.full(3, None),
        zone_a=np.full(3, None),
        zone_b=np.full(3, None),
        start=np.zeros(3),
        end=np.zeros(3),
        duration_s=np.array([100, 300, 0]),
        tracked_s=np.array([400, 400, 900]),
        distance_m=np.array([10, 30, np.nan]),
    )


@pytest.fixture(scope="module")
def herd_tracks():
    """Return a herd whose animals keep farther from its center the higher their id is."""
    return make_herd_tracks(0, spread_m=np.linspace(1, 12, 12))


@pytest.fixture(scope="module")
def herd_table(herd_tracks):
    return daily_cooccurrence(herd_tracks)


def test_rank_pairs_returns_mean_of_three_scores_as_strength(daily_table):
    pairs = rank_pairs(daily_table)

    assert pairs.strength == pytest.approx([(0.5 + 0.5 + 0.8) / 3, 0.25 / 3])


def test_rank_pairs_assigns_absolute_tiers_for_few_pairs(daily_table):
    pairs = rank_pairs(daily_table)

    assert pairs.tier_index.tolist() == [1, 0]


def test_rank_pairs_applies_period_objects_and_weights(daily_table):
    query = PairQuery(first_day=1, last_day=1, objects=("2",), weights=(0, 1, 0))

    pairs = rank_pairs(daily_table, query)

    assert pairs.strength.tolist() == [0.75]


def test_rank_pairs_counts_only_rows_with_selected_task(daily_table):
    pairs = rank_pairs(daily_table, PairQuery(tasks=("x",)))

    assert pairs.n_days.tolist() == [1]


@pytest.mark.parametrize(
    ("query", "expected_count"), [(PairQuery(min_days=2), 1), (PairQuery(min_duration=401), 0)]
)
def test_rank_pairs_omits_pairs_below_threshold(daily_table, query, expected_count):
    pairs = rank_pairs(daily_table, query)

    assert len(pairs.tier_index) == expected_count


def test_rank_pairs_returns_true_mean_distances_for_herd(herd_tracks, herd_table):
    pairs = rank_pairs(herd_table)

    expected_m = [
        compute_mean_distance(herd_tracks, index_a, index_b)
        for index_a, index_b in zip(pairs.object_a, pairs.object_b, strict=True)
    ]
    assert pairs.distance_m == pytest.approx(expected_m, rel=0.02)


def test_rank_pairs_fills_every_tier_for_herd(herd_table):
    pairs = rank_pairs(herd_table)

    assert np.bincount(pairs.tier_index, minlength=3).min() >= 5


def test_rank_pairs_assigns_tiers_before_filtering_objects(herd_table):
    pairs = rank_pairs(herd_table, PairQuery(objects=[11]))

    assert pairs.tier_index.max() < 2


@pytest.mark.parametrize(
    ("weights", "expected_text"),
    [((0, 0, 0), "0, 0, 0"), ((1, -1, 1), "1, -1, 1"), ((1, 2), "1, 2")],
)
def test_pair_query_reports_values_when_weights_are_invalid(weights, expected_text):
    with pytest.raises(TrackMinerError, match=rf"Invalid `weights`.* are {expected_text}\."):
        PairQuery(weights=weights)


def test_pair_query_reports_dates_when_period_is_reversed():
    expected_message = r"`last_day` \(1970-01-02\) is before `first_day` \(1970-01-03\)"

    with pytest.raises(TrackMinerError, match=expected_message):
        PairQuery(first_day=2, last_day=1)
