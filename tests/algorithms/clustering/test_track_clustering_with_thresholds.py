"""Applying new thresholds to a finished clustering."""

from trackminer import algorithms as tm


def test_with_thresholds_equals_clustering_with_those_thresholds():
    tracks = tm.simulate("behaviours", 300).tracks
    thresholds = tm.Thresholds(abnormal=40, centre=3)
    expected = tm.cluster_tracks(tracks, thresholds=thresholds)

    actual = tm.cluster_tracks(tracks).with_thresholds(thresholds)

    assert actual.cluster_index.tolist() == expected.cluster_index.tolist()
