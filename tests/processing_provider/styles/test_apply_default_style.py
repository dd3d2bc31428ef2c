"""Tests of saving a tool's style in its output GeoPackage, as the default style of the table."""

import pytest
from qgis.core import QgsVectorLayer

from support.layers import run_tool
from support.tool_inputs import make_scenario_layer


@pytest.mark.parametrize("table_option", ["", "|layername=stays"], ids=["file", "named table"])
def test_overwritten_geopackage_reopens_with_renderer_and_temporal_settings(table_option, tmp_path):
    points = make_scenario_layer()
    destination = f"{tmp_path / 'result.gpkg'}{table_option}"
    run_tool("detectstays", points, OUTPUT=destination)

    layer = QgsVectorLayer(run_tool("detectstays", points, OUTPUT=destination)["OUTPUT"])
    # QGIS Desktop makes this call too. The constructor alone resets the temporal settings.
    layer.loadDefaultStyle()

    assert layer.renderer().type() == "graduatedSymbol"
    assert layer.temporalProperties().isActive()
