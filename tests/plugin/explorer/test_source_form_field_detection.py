"""Tests of field detection in the form that selects the input of the explorer, the plugin's dock."""

from support.dialogs import add_track_layer, open_main_window, raise_injected_error
from trackminer.plugin.explorer.source_form import SourceForm
from trackminer.processing_provider.readers import field_detection


def test_source_form_accepts_layer_when_field_detection_fails(monkeypatch):
    monkeypatch.setattr(field_detection, "detect_columns", raise_injected_error)
    with open_main_window() as window:
        form = SourceForm()
        form.setParent(window)
        layer = add_track_layer()

        form.preselect_layer(layer)
        form.layer_combo.setLayer(layer)

        assert form.layer is layer
        assert form.get_track_fields().time_field == ""


def test_source_form_restores_height_field_and_keeps_fields_that_only_tools_use():
    with open_main_window() as window:
        form = SourceForm()
        form.setParent(window)
        layer = add_track_layer()
        field_detection.store_field_selection(
            layer, {"TIME_FIELD": "timestamp", "ERROR_FIELD": "mmsi"}
        )
        form.layer_combo.setLayer(layer)

        form._field_combos["Z_FIELD"].setField("note")
        form.layer_combo.setLayer(None)
        form.layer_combo.setLayer(layer)

        assert field_detection.detect_field_selection(layer).get("ERROR_FIELD") == "mmsi"
        assert form.get_track_fields().z_field == "note"
