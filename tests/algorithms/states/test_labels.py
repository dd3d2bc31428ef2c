"""The conversion and validation of users' labels."""

import numpy as np
import pytest

from trackminer import algorithms as tm
from trackminer.algorithms.states.labels import select_labeled_fixes

TRACKS = tm.make_tracks(None, [180, 120, 60, 0], [0.003, 0.002, 0.001, 0], [1] * 4)
"""Four rows, in reverse order of time."""


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1.0, np.nan, 0.0, np.nan], [0, 1]),
        ([True, None, False, None], [0, 1]),
        ([1.5, None, 2.0, None], ["2", "1.5"]),
        (["捕鱼 ", "NA", " 007", " "], ["007", "捕鱼"]),
        (np.ma.masked_equal([5, 9, 7, 9], 9), [7, 5]),
    ],
)
def test_select_labeled_fixes_normalizes_labels_and_skips_missing_ones(labels, expected):
    labeled_fixes = select_labeled_fixes(TRACKS, labels)

    assert repr(labeled_fixes.tasks.tolist()) == repr(expected)
    assert labeled_fixes.tracks.row.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a", "b", "a"], "made from 4 rows"),
        (["a"] * 5, "made from 4 rows"),
        ("label", "must be the name of a column"),
        ([None] * 4, "empty for every fix"),
        (["a", None, "a", None], "is 1, and must be from 2 to 20"),
        (["a", 1, None, None], "both text and numbers"),
    ],
)
def test_fit_rejects_invalid_labels(labels, message):
    with pytest.raises(tm.TrackMinerError, match=message):
        tm.StateModel().fit(TRACKS, labels=labels)


def test_fit_rejects_continuous_labels():
    values = np.arange(30)

    with pytest.raises(tm.TrackMinerError, match="is 30, and must be from 2 to 20"):
        tm.StateModel().fit(tm.make_tracks(None, values, values / 1e4, [1] * 30), labels=values / 7)
