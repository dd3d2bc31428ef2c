"""Learning a routine, and updating a routine that stores its fixes."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from support.tracks import SEED_STRATEGY, make_planar_tracks, make_random_walk_tracks
from support.updates import (
    PARTITION_KEY_STRATEGY,
    assert_fields_equal,
    make_multiday_random_tracks,
    make_overlapping_parts,
    make_parts_with_edge_outliers,
)
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.prediction.routine.learning import learn_routine, update_routine
from trackminer.algorithms.prediction.routine.ranking import rank_places
from trackminer.algorithms.prediction.routine.routine import RoutineSettings
from trackminer.algorithms.prediction.routine.slots import Slots
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S


def get_weights_by_key(routine):
    """Return the weights of `routine`, keyed by object id, time bin index and place index."""
    keys = zip(
        routine.object_ids[routine.object_index].tolist(),
        routine.time_bin_index.tolist(),
        routine.place_index.tolist(),
        strict=True,
    )
    return dict(zip(keys, routine.weight.tolist(), strict=True))


def apply_updates(routine, parts):
    for part in parts:
        routine = update_routine(routine, part).routine
    return routine


@pytest.fixture(scope="module")
def two_region_routine():
    """Return a k-means routine with 51 fixes at x = 0, one at x = 10 and one at x = 1000.

    In the second slot, each of the two regions has one fix.
    """
    first_slot_rows = [(1, time, 0, 0) for time in range(50)] + [(1, 60, 10, 0)]
    second_slot_rows = [(1, 25_000, 1000, 0), (1, 25_001, 0, 0)]
    tracks = make_planar_tracks(first_slot_rows + second_slot_rows)
    return learn_routine(tracks, RoutineSettings("k-means", "UTC"), k=2).routine


def test_learn_routine_clusters_distinct_positions_when_method_is_kmeans(two_region_routine):
    assert sorted(two_region_routine.place_centers[:, 0]) == [5, 1000]
    assert sorted(two_region_routine.place_boxes[:, 2]) == [10, 1000]


def test_rank_places_prefers_region_with_more_fixes_overall_when_slot_is_tied(two_region_routine):
    ranking = rank_places(two_region_routine)

    second_slot_place_index = ranking.place_index[ranking.time_bin_index == 1]
    assert two_region_routine.place_centers[second_slot_place_index, 0].tolist() == [5, 1000]


@given(SEED_STRATEGY, st.sampled_from([Slots().hours_text, "22,6,7:30"]))
def test_update_routine_adds_fix_counts_to_existing_regions_when_method_is_kmeans(seed, slots_text):
    tracks = make_random_walk_tracks(seed, n_fixes=400)
    slots = Slots.parse(slots_text)
    settings = RoutineSettings("k-means", "+21:00", slots)
    first_half = tracks.filter_fixes(tracks.time < np.median(tracks.time))
    initial = learn_routine(first_half, settings, k=4).routine

    updated = update_routine(initial, tracks).routine

    object_ids = tracks.object_ids[tracks.track].tolist()
    slot_index = [
        (sum(start_s <= time_of_day_s for start_s in slots.starts) - 1) % len(slots)
        for time_of_day_s in (tracks.time + 21 * HOUR_S) % DAY_S
    ]
    region_index = norm(tracks.points[:, None] - initial.place_centers).argmin(axis=1).tolist()
    expected_weights = Counter(zip(object_ids, slot_index, region_index, strict=True))
    assert np.array_equal(updated.place_centers, initial.place_centers)
    assert get_weights_by_key(updated) == expected_weights


@given(SEED_STRATEGY, PARTITION_KEY_STRATEGY, st.sampled_from([0, 60]))
@hypothesis_settings(max_examples=30)
def test_update_routine_matches_single_run_when_parts_overlap(seed, partition_key, place_size_m):
    tracks = make_multiday_random_tracks(seed)
    settings = RoutineSettings("auto", "Europe/Athens", Slots(), place_size_m)
    first_part, *other_parts = make_overlapping_parts(tracks, partition_key, seed)

    routine = apply_updates(learn_routine(first_part, settings).routine, other_parts)

    assert_fields_equal(routine, learn_routine(tracks, settings).routine)


@given(SEED_STRATEGY, PARTITION_KEY_STRATEGY)
def test_update_routine_matches_single_update_when_method_is_kmeans(seed, partition_key):
    tracks = make_multiday_random_tracks(seed)
    settings = RoutineSettings("k-means", "UTC")
    initial = learn_routine(tracks.select([0]), settings, k=3).routine

    routine = apply_updates(initial, make_overlapping_parts(tracks, partition_key, seed))

    assert_fields_equal(routine, update_routine(initial, tracks).routine)
    assert np.array_equal(routine.n_days, learn_routine(tracks, settings, k=3).routine.n_days)


@pytest.mark.parametrize("seed", range(4))
def test_update_routine_matches_single_run_when_parts_start_with_outliers(seed):
    (first_part, *other_parts), all_tracks = make_parts_with_edge_outliers(seed)

    routine = apply_updates(learn_routine(first_part).routine, other_parts)

    assert all_tracks.removed.n_fixes > 0
    assert routine.weight == pytest.approx(learn_routine(all_tracks).routine.weight)
