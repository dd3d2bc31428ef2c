"""The table `outages` of `describe_tracks`."""

import numpy as np
import pytest

from support.outages import make_fleet_fixes, make_tracks_without, mark_period
from trackminer import algorithms as tm


def test_outages_has_row_for_feed_outage():
    fixes = make_fleet_fixes(8)
    is_removed = mark_period(fixes, 7200, 9900) | (
        mark_period(fixes, 7200, 20_000) & (fixes[:, 0] == 0)
    )

    table = tm.describe_tracks(make_tracks_without(fixes, is_removed)).outages

    expected_values = {"scope": "feed", "ongoing": False, "n_objects": 8, "n_explained": 7}
    assert {name: table[name].item() for name in expected_values} == expected_values
    assert table["duration_s"] == pytest.approx([2700], abs=60)
    assert table.geometry.x == pytest.approx([10.4], abs=0.3)


def test_outages_is_empty_without_outage():
    fixes = make_fleet_fixes(8)

    table = tm.describe_tracks(make_tracks_without(fixes, np.zeros(len(fixes), bool))).outages

    assert len(table) == 0
    assert table["start_time"].dtype == "M8[ms]"
