"""Tests of the tool "Daily routine", which learns where each object is in each slot of the day.

A slot is an interval of local time, and a region is a cluster of positions.
"""

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_point_layer, read_column, run_tool
from support.report_pages import find_labeled_value, run_tool_for_report
from support.scene import SCENARIO_ROWS
from trackminer.algorithms.timestamps.time_zones import DAY_S

K_MEANS_METHOD = 1
SEPARATE_WEEKENDS = 1
POOLED_WEEKENDS = 2


def test_daily_routine_raises_without_local_time_zone():
    with pytest.raises(QgsProcessingException, match=r"\(LOCAL_ZONE\) is empty"):
        run_tool("dailyroutine", make_point_layer(SCENARIO_ROWS))


def test_daily_routine_uses_requested_slots_and_region_count():
    result = run_tool(
        "dailyroutine",
        make_point_layer(SCENARIO_ROWS),
        LOCAL_ZONE="Asia/Shanghai",
        SLOTS="22,16,16:30,17",
        METHOD=K_MEANS_METHOD,
        K=3,
    )

    assert result["REGIONS"].featureCount() == 3
    assert "22:00-16:00" in read_column(result["OUTPUT"], "slot")


def test_daily_routine_report_distinguishes_data_without_weekend(tmp_path):
    def read_weekend_setting(day_count, **parameters):
        layer = make_point_layer([row for row in SCENARIO_ROWS if row[1] < day_count * DAY_S])
        body = run_tool_for_report("dailyroutine", layer, tmp_path, LOCAL_ZONE="UTC", **parameters)
        return find_labeled_value(body, "Weekends")

    # The scenario starts on a Friday.
    friday_setting = read_weekend_setting(day_count=1)

    assert friday_setting != read_weekend_setting(day_count=2, WEEKENDS=SEPARATE_WEEKENDS)
    assert friday_setting != read_weekend_setting(day_count=2, WEEKENDS=POOLED_WEEKENDS)
