"""Route models that are fitted on trips along one lane with a right-angle bend."""

import pytest

from support.tracks import make_planar_tracks, make_waypoint_rows
from trackminer import algorithms as tm

BENT_LANE = [(0, 0), (6000, 0), (6000, 9000)]


@pytest.fixture(scope="module")
def lane_history():
    return make_planar_tracks(
        row for index in range(30) for row in make_waypoint_rows(index, 5000 * index, BENT_LANE)
    )


@pytest.fixture(scope="module")
def lane_model(lane_history):
    return tm.RouteModel(horizon=600).fit(lane_history)


@pytest.fixture(scope="module")
def straight_lane_model(lane_history):
    return tm.RouteModel("straight", horizon=600).fit(lane_history)
