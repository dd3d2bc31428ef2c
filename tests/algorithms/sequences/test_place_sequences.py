"""Frequent sequences of places in visits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.tracks import SEED_STRATEGY
from trackminer import algorithms as tm
from trackminer.algorithms.sequences.prefixspan import PATTERN_KINDS
from trackminer.algorithms.timestamps.time_zones import DAY_S

N_FERRY_DAYS = 30
N_FERRY_VISITS_PER_DAY = 80
N_FERRY_VISITS = N_FERRY_DAYS * N_FERRY_VISITS_PER_DAY


def make_ferry_visits(place_ids):
    """Return one object's visits to the `N_FERRY_VISITS` places in `place_ids`, 10 minutes apart."""
    day_start_s = np.arange(N_FERRY_DAYS)[:, None] * DAY_S
    time_s = (day_start_s + 600.0 * np.arange(N_FERRY_VISITS_PER_DAY)).ravel()
    return tm.Visits.of(np.zeros(N_FERRY_VISITS, dtype=int), place_ids, time_s, time_s)


def make_daily_visits(daily_places, daily_tasks=None):
    """Return one object's visits. `daily_places` has a string for each day, with a letter per place."""
    time_s = [
        DAY_S * day + 60 * index
        for day, places in enumerate(daily_places)
        for index in range(len(places))
    ]
    tasks = None
    if daily_tasks is not None:
        tasks = [
            task for task, places in zip(daily_tasks, daily_places, strict=True) for _ in places
        ]
    return tm.Visits.of([1] * len(time_s), list("".join(daily_places)), time_s, time_s, tasks=tasks)


def list_patterns(visits, **query_arguments):
    """Return the places, as a string, the support fraction and the task of each pattern."""
    table = tm.frequent_sequences(visits, tm.SequenceQuery(**query_arguments)).table
    return list(zip(map("".join, table["places"]), table["share"], table["task"], strict=True))


@pytest.fixture(scope="module")
def visits_with_repeats():
    return make_daily_visits(["aaab", "abbb", "aacb", "dd"])


@pytest.fixture(scope="module")
def visits_with_tasks():
    return make_daily_visits(["ab"] * 9 + ["xy"], daily_tasks=["tow"] * 9 + ["survey"])


@pytest.fixture(scope="module")
def random_place_ids():
    """Return the places of a ferry that calls at random, by the number of distinct places."""
    rng = np.random.default_rng(0)
    return {n_places: rng.integers(0, n_places, N_FERRY_VISITS) for n_places in (4, 9)}


def test_frequent_sequences_returns_whole_day_when_two_places_alternate():
    visits = make_ferry_visits(np.arange(N_FERRY_VISITS) % 2)

    result = tm.frequent_sequences(visits, tm.SequenceQuery())

    assert np.diff(result.offsets).tolist() == [N_FERRY_VISITS_PER_DAY]


def test_frequent_sequences_disables_skips_when_maximal_patterns_exceed_limit(random_place_ids):
    visits = make_ferry_visits(random_place_ids[4])

    result = tm.frequent_sequences(visits, tm.SequenceQuery())

    assert result.is_mined_without_skips.all()


def test_frequent_sequences_raises_when_all_patterns_exceed_limit(random_place_ids):
    visits = make_ferry_visits(random_place_ids[9])

    with pytest.raises(tm.TrackMinerError, match=r"too many frequent patterns.*`min_share`"):
        tm.frequent_sequences(visits, tm.SequenceQuery(min_share=1e-9, kind="all"))


def test_frequent_sequences_merges_repeats_and_omits_patterns_seen_once(visits_with_repeats):
    patterns = list_patterns(visits_with_repeats)

    assert patterns == [("ab", 0.75, None)]


def test_frequent_sequences_lists_patterns_seen_once_when_min_count_is_one(visits_with_repeats):
    patterns = list_patterns(visits_with_repeats, min_count=1)

    assert [places for places, _, _ in patterns] == ["acb", "d"]


def test_frequent_sequences_mines_all_tasks_of_object_together(visits_with_tasks):
    patterns = list_patterns(visits_with_tasks, min_count=1)

    assert patterns == [("ab", 0.9, None)]


def test_frequent_sequences_filters_visits_when_tasks_are_set(visits_with_tasks):
    patterns = list_patterns(visits_with_tasks, min_count=1, tasks="survey")

    assert patterns == [("xy", 1, "survey")]


@given(SEED_STRATEGY, st.sampled_from(PATTERN_KINDS), st.integers(1, 2), st.sampled_from([None, 1]))
def test_frequent_sequences_is_independent_of_other_objects(seed, kind, min_count, max_skip):
    rng = np.random.default_rng(seed)
    time_s = np.sort(rng.uniform(0, 8 * DAY_S, 120))
    object_ids = rng.integers(5, size=120) ** 2 // 4
    visits = tm.Visits.of(object_ids, rng.integers(4, size=120), time_s, time_s)

    def list_rows(objects):
        query = tm.SequenceQuery(objects=objects, kind=kind, min_count=min_count, max_skip=max_skip)
        columns = tm.frequent_sequences(visits, query).table.columns.values()
        return list(zip(*(column.tolist() for column in columns), strict=True))

    expected_rows = [row for object_id in range(5) for row in list_rows([object_id])]

    rows = list_rows(())

    assert rows == expected_rows


def test_sequence_query_raises_when_end_is_before_start():
    with pytest.raises(tm.TrackMinerError, match=r"`end` is before.*2024-03-02.* to 2024-03-01"):
        tm.SequenceQuery(start="2024-03-02", end="2024-03-01")


def test_frequent_sequences_accepts_lists_for_sequence_and_task():
    visits = tm.Visits.of([1] * 4, list("abab"), [0, 10, 20, 30], [5, 15, 25, 35])

    table = tm.frequent_sequences(visits, sequence=[0, 0, 1, 1], task=[np.nan] * 4).table

    assert table["places"].tolist() == [["a", "b"]]
    assert table["task"].tolist() == [None]
