"""Tests of the navigation from a row of a tool's output to its objects on the map."""

from dataclasses import replace

import numpy as np
import pytest
from qgis.core import QgsProject

from support.desktop import wait_until_idle
from support.explorer_layers import FIRST_DAY_MOVING_TIME, make_named_layer
from support.layers import make_memory_layer, read_records, run_tool
from trackminer.algorithms.data.table import Table, to_datetime_column
from trackminer.algorithms.playback.timeline import TimelineEvents


def create_result_layer(tool_id, track_layer):
    if tool_id == "rankpairs":
        return run_tool(tool_id, run_tool("dailycooccurrence", track_layer)["OUTPUT"])["OUTPUT"]
    if tool_id == "watchlist":
        return run_tool(tool_id, track_layer, ALERT_SHARE=1)["OUTPUT"]
    return run_tool(tool_id, track_layer)["OUTPUT"]


def select_first_row(explorer, result_layer):
    panel = explorer.results_panel
    panel.layer_combo.setLayer(QgsProject.instance().addMapLayer(result_layer))
    panel.table.setCurrentItem(panel.table.topLevelItem(0))
    wait_until_idle()


@pytest.mark.parametrize(
    ("tool_id", "day_count"), [("watchlist", 5), ("findencounters", 1), ("rankpairs", 2)]
)
def test_selecting_row_shows_its_objects_on_map(harness, tool_id, day_count):
    track_layer = make_named_layer(day_count)
    explorer = harness.open_layer(track_layer)
    result_layer = create_result_layer(tool_id, track_layer)

    select_first_row(explorer, result_layer)

    overlay = explorer.overlay
    record = read_records(result_layer)[0]
    expected_indices = [
        explorer.explorer_data.object_indices_by_id[record[field_name]]
        for field_name in ("object_id", "object_a", "object_b")
        if field_name in record
    ]
    positions = overlay.frame.tail_points[np.isin(overlay.frame.object_index, expected_indices), 0]
    assert overlay.selected_object_indices == expected_indices
    assert len(positions) == len(expected_indices)
    assert overlay.viewport.is_visible(overlay.viewport.to_pixels(positions)).all()


def test_selecting_row_shows_message_when_object_is_unknown(harness):
    explorer = harness.open_layer(make_named_layer())

    select_first_row(explorer, make_memory_layer("None", "object_id:string", [[None, "unknown"]]))

    assert explorer.overlay.selected_object_indices == []
    assert "has no object with the id of the selected row" in explorer.status_label.text()


def test_results_panel_lists_explorer_alerts_when_no_layer_is_selected(harness):
    explorer = harness.open_layer(make_named_layer())
    data = explorer.explorer_data
    columns = {"object_id": ["007"], "reason": ["jump"], "explanation": ["It jumped."]}
    times = to_datetime_column(np.array([FIRST_DAY_MOVING_TIME], dtype=float))
    columns |= {"start_time": times, "end_time": times}
    table = Table({name: np.array(values) for name, values in columns.items()})
    panel = explorer.results_panel

    panel.set_alerts(replace(data, alerts=TimelineEvents.from_table(table, data.tracks)))
    explorer.tab_widget.setCurrentWidget(panel)
    panel.table.setCurrentItem(panel.table.topLevelItem(0))

    assert panel.layer_combo.currentText() == "Alerts detected by the explorer"
    assert [panel.table.currentItem().text(column) for column in (0, 1)] == ["Liz", "Position jump"]
    assert explorer.clock.time == FIRST_DAY_MOVING_TIME
