"""Tests of the tool "Place statistics", which summarizes the stays at each place."""

from support.layers import make_point_layer, read_column, run_tool, save_and_reopen_layer
from support.tracks import make_waypoint_rows


def test_place_statistics_excludes_stays_truncated_by_record_from_dwell_time(tmp_path):
    # The record starts during the first stay, and ends during the last one.
    waypoints = [(0, 0, 9000), (3000, 0, 1200), (0, 0, 600), (3000, 0, 300)]
    points = make_point_layer(make_waypoint_rows(1, 0, waypoints))
    stays = run_tool("detectstays", points, STAY_RADIUS=50)["OUTPUT"]

    result = run_tool("placestatistics", save_and_reopen_layer(stays, tmp_path / "stays.gpkg"))

    assert read_column(result["OUTPUT"], "n_cut") == [1, 1]
    assert read_column(result["OUTPUT"], "median_dwell_s") == [600, 1200]
