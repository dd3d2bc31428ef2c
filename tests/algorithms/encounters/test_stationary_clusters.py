"""Tests of the fast path for stationary clusters, against the comparison of all steps."""

import numpy as np
import pytest
from hypothesis import given, settings

from support.tracks import SEED_STRATEGY
from trackminer import algorithms as tm
from trackminer.algorithms.encounters import stationary_clusters
from trackminer.algorithms.encounters.proximity import ProximityIndex


def make_cluster_tracks(seed):
    """Return 40 noisy tracks at one location. Three leave, one passes through, one has an outlier."""
    rng = np.random.default_rng(seed)
    elapsed_s = 60.0 * np.arange(100)
    x, y = rng.normal(0, 5, (2, 40, len(elapsed_s)))
    x[:3] += np.maximum(elapsed_s - rng.uniform(0, 6000, (3, 1)), 0)
    x[3] = elapsed_s - 3000
    y[4, 50] = 45
    object_ids, time = np.broadcast_arrays(
        np.arange(40)[:, None], elapsed_s + rng.integers(60, size=(40, 1))
    )
    return tm.make_tracks(
        object_ids.ravel(), time.ravel(), x.ravel(), y.ravel(), space=tm.PLANE, screen=False
    )


@given(SEED_STRATEGY)
@settings(max_examples=3)
def test_find_encounters_matches_step_comparison_for_stationary_cluster(seed):
    tracks = make_cluster_tracks(seed)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(stationary_clusters, "_MIN_CLUSTER_SIZE", 1000)
        expected = tm.find_encounters(tracks, 50)
        expected_chance_s = tm.pair_totals(expected).expected_s.sum()
        assert ProximityIndex(expected.search.runs.tracks, 50).cluster_index.max() == -1

    actual = tm.find_encounters(tracks, 50)

    assert ProximityIndex(actual.search.runs.tracks, 50).cluster_index.max() == 0
    assert actual.spans.a.tolist() == expected.spans.a.tolist()
    assert actual.spans.b.tolist() == expected.spans.b.tolist()
    assert actual.spans.start == pytest.approx(expected.spans.start, abs=1e-3)
    assert actual.spans.end == pytest.approx(expected.spans.end, abs=1e-3)
    assert (actual.spans.closest_m >= expected.spans.closest_m - 1e-6).all()
    assert tm.pair_totals(actual).expected_s.sum() == pytest.approx(expected_chance_s)
