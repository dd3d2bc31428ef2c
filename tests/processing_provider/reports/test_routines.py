"""Tests of the report of 'Daily routine'."""

from dataclasses import replace

import numpy as np

from support.tracks import make_daily_route_rows, make_geographic_tracks
from trackminer import algorithms
from trackminer.algorithms.prediction.routine.routine import RoutineSettings
from trackminer.processing_provider.reports.page import GridSection
from trackminer.processing_provider.reports.routines import build_routine_report


def test_build_routine_report_shows_the_place_ids_of_the_output_table():
    tracks = make_geographic_tracks(make_daily_route_rows("ferry", [(0, 0)], range(3)))
    result = algorithms.learn_routine(tracks, RoutineSettings(zone_name="UTC"))
    stored_place_ids = 40 + np.arange(len(result.routine.place_centers))
    result = replace(result, routine=replace(result.routine, zero_based_place_ids=stored_place_ids))

    report = build_routine_report(result, {}, {})

    [grid] = [section for section in report.sections if isinstance(section, GridSection)]
    shown_ids = {int(cell.text) for _, cells in grid.rows for cell in cells if cell.text}
    assert shown_ids == {result.table["place_id"][0]} == {41}
