"""Merging fixes that correct stored ones."""

from support.tracks import make_planar_tracks
from trackminer.algorithms.data.fix_store import FixStore, merge_fix_stores


def test_merge_fix_stores_replaces_stored_fix_when_time_is_equal_and_position_differs():
    stored_tracks = make_planar_tracks([("a", 0, 0, 0), ("a", 60, 10, 0), ("a", 120, 20, 0)])
    new_tracks = make_planar_tracks([("a", 60, 15, 0), ("a", 120, 20, 0)])

    merged = merge_fix_stores(FixStore(stored_tracks), FixStore(new_tracks))

    assert merged.fix_store.tracks.x.tolist() == [0, 15, 20]
    assert merged.is_new_or_corrected.tolist() == [False, True, False]
    assert merged.counts.n_corrected == 1
    assert merged.counts.n_duplicates == 1
