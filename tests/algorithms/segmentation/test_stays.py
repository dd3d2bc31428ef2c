"""The bounds, accuracy and completeness of detected stays."""

import numpy as np
import pytest
from hypothesis import given

from support.raw import (
    compute_f1_score,
    count_matches_and_errors,
    detect_stay_intervals,
    get_true_stay_intervals,
)
from support.tracks import (
    SEED_STRATEGY,
    make_geographic_tracks,
    make_planar_tracks,
    make_random_walk_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm
from trackminer.algorithms.segmentation import stays as stays_module


@pytest.fixture(scope="module")
def noisy_simulation():
    """Return simulated tracks with known stays and with receiver faults."""
    return tm.simulate("stays", 8, seed=3)


def score_stay_detection(simulation, rule):
    """Return the F1 score of the stays that `rule` detects in `simulation`."""
    detected_intervals = detect_stay_intervals(simulation.tracks, rule)
    true_intervals = get_true_stay_intervals(simulation)
    return compute_f1_score(*count_matches_and_errors(detected_intervals, true_intervals))


def test_find_stays_recovers_simulated_stays_with_default_method(noisy_simulation):
    f1_score = score_stay_detection(noisy_simulation, rule=None)

    assert f1_score >= 0.97


def test_find_stays_misses_simulated_stays_with_first_fix_method(noisy_simulation):
    f1_score = score_stay_detection(noisy_simulation, tm.StayRule(method="first fix"))

    assert f1_score < 0.9


def test_find_stays_includes_all_fixes_when_adjacent_stays_fill_track():
    tracks = make_planar_tracks([(1, 100 * index, 500 * (index >= 5), 0) for index in range(10)])

    stays = tm.find_stays(tracks, tm.StayRule(50, 300))

    assert stays.first.tolist() == [0, 5]
    assert stays.last.tolist() == [4, 9]


@given(SEED_STRATEGY)
def test_find_stays_returns_sorted_disjoint_stays_of_min_duration(seed):
    tracks = make_random_walk_tracks(seed, n_fixes=200)

    stays = tm.find_stays(tracks, tm.StayRule(50, 120))

    assert (tracks.track[stays.first] == tracks.track[stays.last]).all()
    assert (tracks.time[stays.last] - tracks.time[stays.first] >= 120).all()
    assert (stays.first[1:] > stays.last[:-1]).all()


def test_detect_stays_marks_stay_incomplete_when_next_to_gap_or_track_end():
    rows = make_waypoint_rows(1, 0, [(0, 0, 900), (3000, 0, 900), (6000, 0, 900)])
    rows += make_waypoint_rows(1, 3 * 86_400, [(9000, 0), (12_000, 0, 900)])

    table = tm.detect_stays(make_geographic_tracks(rows)).table

    assert table["complete"].tolist() == [False, True, False, False]


@pytest.mark.parametrize(("method", "expected_days"), [("auto", [7, 3]), ("first fix", [1, 3])])
def test_default_max_silence_of_an_object_does_not_depend_on_other_objects(method, expected_days):
    index = np.tile(np.arange(20), 2)
    time = index * np.repeat([60, 86_400], 20)
    tracks = tm.make_tracks(np.repeat(["bus", "elk"], 20), time, index / 100, 0 * index)

    rule = tm.StayRule(method=method).resolve_defaults(tracks)

    assert (rule.max_silence.values / 86_400).tolist() == expected_days


def test_find_stays_uses_fallback_object_from_another_block(monkeypatch):
    # Object 2 has too few fixes, so the interval of object 1 makes its step of 2 hours ordinary.
    time = [*(1800 * np.arange(20)), 0, 60, 200, 7400, 7460, 7600]
    x = [*(5000 * np.arange(20)), 0, 3000, 9000, 9005, 12_000, 18_000]
    columns = ([1] * 20 + [2] * 6, time, x, np.zeros(26))
    rule = tm.StayRule(50, 3600)
    expected = tm.find_stays(tm.make_tracks(*columns, space=tm.PLANE, screen=False), rule)
    monkeypatch.setattr(stays_module, "_N_FIXES_PER_BLOCK", 10)

    stays = tm.find_stays(tm.make_tracks(*columns, space=tm.PLANE, screen=False), rule)

    assert stays.first.tolist() == expected.first.tolist() == [22]
