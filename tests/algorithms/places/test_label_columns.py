"""Arguments that hold a label for each row."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm

PAIR_ROWS = [(object_id, 60 * minute, 0, 0) for object_id in (1, 2) for minute in range(30)]


def test_daily_cooccurrence_treats_nan_task_as_missing():
    settings = tm.DailySettings(method="five instants")

    table = tm.daily_cooccurrence(make_geographic_tracks(PAIR_ROWS), settings, tasks=[np.nan] * 60)

    assert table.duration_s.tolist() == [29 * 60]
    assert table.task_a.tolist() == [None]


@pytest.mark.parametrize(
    ("function", "argument"), [(tm.daily_cooccurrence, "tasks"), (tm.build_trips, "split_by")]
)
def test_function_rejects_too_few_labels(function, argument):
    with pytest.raises(tm.TrackMinerError, match=f"`{argument}` has the shape .* 60 rows"):
        function(make_geographic_tracks(PAIR_ROWS), **{argument: ["tow"]})
