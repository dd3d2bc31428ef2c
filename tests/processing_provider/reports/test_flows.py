"""Tests of the report of 'Trip flows'."""

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms
from trackminer.processing_provider.reports.flows import build_trip_flow_report


def test_build_trip_flow_report_names_no_largest_flow_when_all_trips_are_round_trips():
    tracks = make_geographic_tracks(make_waypoint_rows("ferry", 0, [(0, 0), (6000, 0), (0, 0)]))

    report = build_trip_flow_report(algorithms.trip_flows(tracks, resolution=5), {})

    assert "Every trip ends in the place where it started." in report.summary
    assert "largest flow" not in report.summary
