"""Tests of the explorer dock: loading a layer, reloading it after an edit, and cleaning up."""

import pytest
from qgis.core import Qgis, QgsProject

from support.desktop import wait_until, wait_until_idle
from support.explorer_layers import FIRST_DAY_MOVING_TIME, make_named_layer
from support.layers import make_memory_layer, run_tool

CLEANUP_ACTIONS = {
    "remove layer": lambda explorer, layer: QgsProject.instance().removeMapLayer(layer),
    "clear project": lambda explorer, layer: QgsProject.instance().clear(),
    "close dock": lambda explorer, layer: explorer.close(),
    "delete dock": lambda explorer, layer: explorer.delete_dock(),
}


def test_dock_loads_each_object_once_from_trip_lines(harness):
    trip_layer = run_tool("buildtrips", make_named_layer())["OUTPUT"]

    explorer = harness.open_layer(trip_layer)

    assert trip_layer.featureCount() > 4
    assert len(explorer.explorer_data.object_names) == 4


def test_dock_shows_error_when_layer_has_no_time_field(harness):
    layer = make_memory_layer("Point", "depth:double", [["Point(1 1)", 2.5]])

    explorer = harness.open_layer(layer)

    assert explorer.explorer_data is None
    assert "'Time field' (TIME_FIELD)" in explorer.status_label.text()


def test_dock_keeps_selection_and_playback_when_layer_is_edited(harness):
    layer = make_named_layer(day_count=2)
    explorer = harness.open_layer(layer)
    explorer.select_objects(explorer.explorer_data.find_object_indices(["拖轮"]))
    explorer.clock.set_playing(True)

    layer.startEditing()
    layer.deleteFeatures([feature.id() for feature in layer.getFeatures("id = '007'")])
    wait_until(lambda: "007" not in explorer.explorer_data.object_indices_by_id)

    expected_index = explorer.explorer_data.object_indices_by_id["拖轮"]
    assert explorer.overlay.selected_object_indices == [expected_index]
    assert explorer.clock.is_playing
    layer.rollBack()


@pytest.mark.parametrize("state", ["reading", "playing"])
@pytest.mark.parametrize("action", CLEANUP_ACTIONS)
def test_dock_releases_overlay_and_temporal_controller(harness, action, state):
    explorer = harness.explorer
    overlay = explorer.overlay
    QgsProject.instance().addMapLayer(make_named_layer())  # must not be selected as a replacement
    layer = QgsProject.instance().addMapLayer(make_named_layer())
    explorer.source_form.layer_combo.setLayer(layer)
    if state == "playing":
        wait_until_idle()
        explorer.select_objects([0])
        explorer.clock.set_playing(True)
        explorer.forecast_panel.enable_checkbox.setChecked(True)

    CLEANUP_ACTIONS[action](explorer, layer)
    wait_until_idle()

    assert overlay.explorer_data is None
    assert (overlay.scene() is None) == (action == "delete dock")
    assert harness.controller.animationState() == Qgis.AnimationState.Idle
    assert harness.controller.navigationMode() == Qgis.TemporalNavigationMode.Disabled


def test_dock_shows_all_controls_when_narrow(harness):
    explorer = harness.open_layer(make_named_layer())

    explorer.resize(900, 350)
    wait_until_idle()

    assert explorer.widget().horizontalScrollBar().maximum() == 0


def test_dock_shows_local_time_and_current_speed_in_knots(harness):
    explorer = harness.open_layer(make_named_layer())
    explorer.select_objects([0])
    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME)

    explorer.display_form.time_zone_edit.setText("America/New_York")
    explorer.display_form.knots_checkbox.click()

    assert explorer.playback_bar.time_label.text() == "2024-03-01 03:23:20 EST \u00b7 19 kn"


def test_dock_names_time_filtered_layer_until_filter_is_disabled(harness):
    explorer = harness.open_layer(make_named_layer())
    result_layer = QgsProject.instance().addMapLayer(make_named_layer())
    result_layer.setName("<Alerts>")
    result_layer.temporalProperties().setIsActive(True)
    harness.canvas.setLayers([result_layer])
    hint = explorer.time_filter_hint

    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME)
    assert hint.isVisible()
    assert "&lt;Alerts&gt;" in hint.text()

    hint.linkActivated.emit("#")
    assert not hint.isVisible()
    assert explorer.clock.time == FIRST_DAY_MOVING_TIME
