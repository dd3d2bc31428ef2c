"""Selecting tracks with square brackets."""

import numpy as np
import pytest

from trackminer import algorithms as tm


@pytest.fixture(scope="module")
def tracks():
    return tm.make_tracks([7, 9, 11], [0] * 3, [1, 2, 3], [5] * 3, names=["Cilla", "Toni", "7"])


@pytest.mark.parametrize(
    ("key", "expected_ids"),
    [
        (9, [9]),
        ("9", [9]),
        ("Cilla", [7]),
        ("7", [7]),  # An id takes precedence over a name.
        ([11, "Toni"], [9, 11]),
        ([], []),
        (slice(1, None), [9, 11]),
        (np.array([True, False, True]), [7, 11]),
    ],
)
def test_getitem_selects_objects(tracks, key, expected_ids):
    assert tracks[key].object_ids.tolist() == expected_ids


def test_getitem_selects_every_trip_of_object():
    trips = tm.make_tracks(["a", "b", "a"], [0, 0, 60], [1] * 3, [5] * 3, trips=[1, 2, 3])

    assert trips["a"].trip_ids.tolist() == [1, 3]


def test_getitem_lists_ids_when_key_is_unknown(tracks):
    with pytest.raises(tm.TrackMinerError, match=r"'0'. The ids are: 7, 9, 11"):
        tracks[0]


def test_contains_tests_ids_and_names(tracks):
    assert [key in tracks for key in (7, "Toni", "Gabs")] == [True, True, False]


def test_iter_yields_each_track(tracks):
    assert [track.object_ids.tolist() for track in tracks] == [[7], [9], [11]]
