"""Tests that the explorer's forecasts equal those of the tool 'Predict route', and use no later data."""

from types import SimpleNamespace

import pytest
from qgis.core import QgsProject
from qgis.PyQt.QtTest import QTest

from support.desktop import LEFT_BUTTON, wait_until_idle
from support.explorer_layers import DAY_S, LAST_DAY_MOVING_TIME, make_named_layer
from support.layers import format_iso_time, read_records, run_tool
from support.port import make_box_layer
from support.tracks import BASE_TIME

TRAINING_END_TIME = BASE_TIME + 4 * DAY_S
HORIZON_MINUTES = 3


@pytest.fixture(scope="module")
def tool_result(tmp_path_factory):
    """Return the model that the tool saves, and its prediction radius for the object "007"."""
    layer = make_named_layer(day_count=5)
    model_path = str(tmp_path_factory.mktemp("model") / "routes.tmm")
    training_end = format_iso_time(TRAINING_END_TIME - BASE_TIME)
    run_tool(
        "predictroute", layer, AS_OF=training_end, HORIZON=HORIZON_MINUTES, SAVED_MODEL=model_path
    )
    prediction_time = format_iso_time(LAST_DAY_MOVING_TIME - BASE_TIME)
    outputs = run_tool("predictroute", MODEL=model_path, CURRENT=layer, AS_OF=prediction_time)
    [record] = [row for row in read_records(outputs["POSITIONS"]) if row["object_id"] == "007"]
    return SimpleNamespace(model_path=model_path, radius_m=record["radius_m"])


def test_forecast_equals_tool_prediction_and_is_hidden_inside_training_data(harness, tool_result):
    explorer = harness.open_layer(make_named_layer(day_count=5))
    explorer.select_objects(explorer.explorer_data.find_object_indices(["007"]))
    explorer.clock.seek_to(TRAINING_END_TIME)
    explorer.forecast_panel.horizon_spin_box.setValue(HORIZON_MINUTES)

    QTest.mouseClick(explorer.forecast_panel.use_cursor_button, LEFT_BUTTON)
    explorer.clock.seek_to(LAST_DAY_MOVING_TIME)
    wait_until_idle()

    snapshot = explorer.overlay.forecast
    trained_forecast = snapshot.route_prediction.forecast
    assert snapshot.error_m < 100
    assert len(snapshot.next_place_table) == 1
    assert trained_forecast.radius_m[0] == pytest.approx(tool_result.radius_m, rel=1e-3)
    assert not harness.canvas.grab().isNull()

    zone_layer = make_box_layer({"Harbour area": (-50_000, -50_000, 50_000, 50_000)})
    explorer.live.form.layer_combo.setLayer(QgsProject.instance().addMapLayer(zone_layer))
    wait_until_idle()
    explorer.clock.seek_to(LAST_DAY_MOVING_TIME + 1)
    explorer.clock.seek_to(LAST_DAY_MOVING_TIME)
    wait_until_idle()

    assert "Next place: Harbour area (" in explorer.forecast_panel.status_label.text()

    explorer.forecast_panel.load_model(tool_result.model_path)
    wait_until_idle()

    loaded_forecast = explorer.overlay.forecast.route_prediction.forecast
    assert loaded_forecast.position == pytest.approx(trained_forecast.position)

    explorer.clock.seek_to(LAST_DAY_MOVING_TIME - 2 * DAY_S)
    wait_until_idle()

    assert explorer.overlay.forecast is None
    assert "cursor is inside the training data" in explorer.forecast_panel.status_label.text()
