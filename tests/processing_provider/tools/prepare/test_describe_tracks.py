"""Tests of the tool "Describe tracks", which summarizes each object (OUTPUT) and day (DAYS)."""

import re

import pytest

from support.layers import make_point_layer, read_column, read_records, run_tool
from support.report_pages import run_tool_for_report
from support.scene import SCENARIO_ROWS
from support.tool_inputs import ONE_HOUR_ROWS, OUTLIER_FEATURE_ROWS, make_scenario_layer


@pytest.fixture(scope="module")
def outlier_result():
    return run_tool("describetracks", make_scenario_layer(OUTLIER_FEATURE_ROWS))


def test_describe_tracks_counts_outliers_by_object_and_type(outlier_result):
    records = {record["object_id"]: record for record in read_records(outlier_result["OUTPUT"])}

    assert [records["07"][field] for field in ("n_zero", "n_jump", "n_wild_date")] == [1, 1, 1]


def test_describe_tracks_excludes_outliers_from_daily_fix_counts(outlier_result):
    assert sum(read_column(outlier_result["DAYS"], "n_fixes")) == len(SCENARIO_ROWS)


def test_describe_tracks_logs_short_record_once_with_each_unsupported_analysis():
    log = run_tool("describetracks", make_point_layer(ONE_HOUR_ROWS))["log"]

    assert log.count("1 of 1 object was tracked only briefly, for a median of 60 min") == 1
    assert "Predicting the next place requires several days of training data" in log
    assert "A daily routine requires" in log


def test_describe_tracks_report_lists_unsupported_analyses(tmp_path):
    body = run_tool_for_report("describetracks", make_point_layer(ONE_HOUR_ROWS), tmp_path)

    assert "A daily routine requires" in body.partition("Suitability of the data")[2]


def test_describe_tracks_report_has_day_sheet_for_each_object_in_local_time(tmp_path):
    body = run_tool_for_report(
        "describetracks", make_scenario_layer(), tmp_path, LOCAL_ZONE="Asia/Tokyo"
    )

    sheets = body.split(' new-page">')[1:]
    assert len(sheets) == 5
    assert "<h2>007</h2>" in sheets[0]
    assert sheets[0].count(">17:20<") == 5


def test_describe_tracks_report_shows_speeds_in_knots_on_request(tmp_path):
    body = run_tool_for_report("describetracks", make_scenario_layer(), tmp_path, KNOTS=True)

    assert re.search(r"\bkn\b", body)
    assert "km/h" not in body
