"""Tests of the panel that previews other thresholds on a layer of clustered trips."""

import numpy as np
import pytest
from qgis.core import QgsProject
from qgis.PyQt.QtTest import QTest

from support.desktop import LEFT_BUTTON, drag_mouse, wait_until_idle
from support.layers import read_column, run_tool


@pytest.fixture(scope="module")
def tool_outputs():
    """Return all outputs, because pytest-qgis deletes a layer that a fixture returns after one test."""
    trip_layer = run_tool("simulatetracks", SCENARIO=0, COUNT=100)["OUTPUT"]
    return run_tool("clustertracks", trip_layer)


@pytest.fixture
def layer(harness, tool_outputs):
    return QgsProject.instance().addMapLayer(tool_outputs["OUTPUT"].clone())


@pytest.fixture
def panel(harness, layer):
    panel = harness.explorer.cluster_panel
    harness.explorer.tab_widget.setCurrentWidget(panel)
    panel.layer_combo.setLayer(layer)
    wait_until_idle()
    return panel


def read_cluster_indices(layer):
    """Return each feature's zero-based cluster index, or -1 if it has no cluster."""
    return [(cluster_id or 0) - 1 for cluster_id in read_column(layer, "cluster_id")]


def drag_abnormal_threshold_to_median(panel):
    clustering = panel.clustering
    start_x, _ = panel.graph.to_pixels(np.array([clustering.abnormal_threshold_m, 1]))
    end_x, _ = panel.graph.to_pixels(np.array([np.median(clustering.density_peaks.lambda_m), 1]))
    drag_mouse(panel.graph, (start_x, 6), (end_x, 6))


def test_dragging_threshold_recolors_layer_until_it_is_deselected(panel, layer):
    original_style = layer.renderer().dump()
    original_clustering = panel.clustering
    assert original_clustering.cluster_index.tolist() == read_cluster_indices(layer)

    drag_abnormal_threshold_to_median(panel)

    assert panel.clustering.n_abnormal > original_clustering.n_abnormal
    assert layer.renderer().dump() != original_style
    assert not panel.graph.grab().isNull()

    panel.layer_combo.setLayer(None)

    assert layer.renderer().dump() == original_style


def test_run_button_creates_layer_with_previewed_clusters(panel, layer):
    drag_abnormal_threshold_to_median(panel)

    QTest.mouseClick(panel.run_button, LEFT_BUTTON)
    wait_until_idle()

    [output_layer] = [
        project_layer
        for project_layer in QgsProject.instance().mapLayers().values()
        if project_layer is not layer and "gamma" in project_layer.fields().names()
    ]
    assert read_cluster_indices(output_layer) == panel.clustering.cluster_index.tolist()
    assert read_cluster_indices(output_layer) != read_cluster_indices(layer)
