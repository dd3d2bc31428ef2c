"""Objects that repeat one route every day, for the tests of tools that add days to earlier results."""

from typing import override

from .layers import RecordingFeedback, make_point_layer, run_tool
from .tracks import make_daily_route_rows

ROUTE_PLACES = [(0, 0), (6000, 0), (6000, 6000), (0, 0)]
"""The places at which each object stays, in order, as metres east and north."""
NUMBER_TO_TEXT_IDS = ([9, 10], ["9", "10", "X"])
"""The object ids of an earlier run, and those of a later run whose id field has another type."""
TEXT_TO_NUMBER_IDS = NUMBER_TO_TEXT_IDS[::-1]


class _WarningFeedback(RecordingFeedback):
    def __init__(self):
        super().__init__()
        self.warnings = []

    @override
    def pushWarning(self, text):
        self.warnings.append(text)
        self.pushInfo(text)


def make_route_rows(day_indices, object_ids=("a", "b")):
    """Return rows of (object id, seconds, x, y) in which each object visits `ROUTE_PLACES` daily."""
    return [
        row
        for object_id in object_ids
        for row in make_daily_route_rows(object_id, ROUTE_PLACES, day_indices)
    ]


def run_tool_on_days(tool_id, day_indices, object_ids=("a", "b"), **parameters):
    """Return the results of `tool_id` on `make_route_rows`, with a list under "warnings"."""
    layer = make_point_layer(make_route_rows(day_indices, object_ids))
    feedback = _WarningFeedback()
    results = run_tool(tool_id, layer, feedback, LOCAL_ZONE="UTC", **parameters)
    return {**results, "warnings": feedback.warnings}


def set_fix_limit(monkeypatch, fix_count):
    """Set the maximum number of fixes that a model or a `.fixes.npz` file stores."""
    monkeypatch.setattr("trackminer.algorithms.data.fix_store.MAX_STORED_FIXES", fix_count)
