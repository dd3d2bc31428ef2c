"""A panel that previews other thresholds on an output layer of the Processing tool 'Cluster tracks'.

The tool uses density-peak clustering with two thresholds: `abnormal`, the distance to the k-th nearest
trip above which a trip is an outlier, and `centre`, the score above which a trip is a cluster center.
The decision graph plots those two values for each trip.
"""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsFeatureRenderer,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from ...algorithms import PLANE, Thresholds, cluster_tracks
from ...algorithms.arrays.types import IndexArray
from ...algorithms.clustering.track_clustering import ClusteringResult
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...processing_provider.sources.source import InputSource
from ...processing_provider.storage.clusters import read_clustered_trips
from ...processing_provider.styles.clusters import apply_cluster_preview_style
from ...processing_provider.text import tr
from ..project_outputs import add_outputs_to_project
from .data import open_layer_source
from .decision_graph import DecisionGraph
from .layer_combo_box import LayerComboBox
from .tasks import TaskRunner, wait_for_canceled_reads

_COMPARE_BY_PATH_INDEX = 2
"""The option of the tool's parameter COMPARE for `Comparison.by_path`. Option 1 is `by_route`."""
_active_tool_runs: list[tuple[QgsProcessingContext, QgsProcessingFeedback]] = []
"""Prevents garbage collection of the context and the feedback of each running tool."""


class _LayerClustering(NamedTuple):
    """The clustering of a layer's trips, and the feature id of each trip."""

    clustering: ClusteringResult
    feature_ids: IndexArray


class ClusterPanel(QWidget):
    """Recolors the selected layer as a threshold is dragged, and restores its style on deselection.

    Attributes
    ----------
    clustering : ClusteringResult or None
        The clustering of the selected layer with the current thresholds.
    """

    def __init__(self) -> None:
        super().__init__()
        self.clustering: ClusteringResult | None = None
        self._thresholds = Thresholds()
        self._feature_ids: IndexArray = np.zeros(0, dtype=int)
        self._layer: QgsVectorLayer | None = None
        self._original_renderer: QgsFeatureRenderer | None = None

        self.layer_combo = LayerComboBox(Qgis.LayerFilter.LineLayer)
        self.layer_combo.layerChanged.connect(self._load_layer)
        self.graph = DecisionGraph()
        self.graph.threshold_dragged.connect(self.set_threshold)
        self.run_button = QPushButton(tr("Create layers"), enabled=False)
        self.run_button.setToolTip(
            tr(
                "Run 'Cluster tracks' with these thresholds, and add its outputs as temporary layers."
            )
        )
        self.run_button.clicked.connect(self._run_tool)
        self.status_label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._task_runner = TaskRunner(self.status_label.setText, "clustertracks")

        layout = QGridLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.addWidget(self.layer_combo, 0, 0)
        layout.addWidget(self.run_button, 0, 1)
        layout.addWidget(self.graph, 1, 0, 1, 2)
        layout.addWidget(self.status_label, 2, 0, 1, 2)
        layout.setRowStretch(1, 1)

    def set_threshold(self, name: str, value: float) -> None:
        """Set the threshold `name`, "abnormal" or "centre", to `value`, and recolor the layer."""
        if self.clustering is None or self._layer is None:
            return
        # An explicit center threshold keeps `with_thresholds` fast, because it need not be derived.
        center_threshold = self._thresholds.centre
        if center_threshold is None:
            center_threshold = self.clustering.center_threshold
        changes: dict[str, Any] = {
            "centre": float(np.nan_to_num(center_threshold, nan=1)),
            name: value,
        }
        self._thresholds = replace(self._thresholds, **changes)
        clustering = self.clustering.with_thresholds(self._thresholds)
        self._set_clustering(clustering)
        self._apply_preview_style(self._layer, clustering)
        self.run_button.setEnabled(True)

    def _apply_preview_style(self, layer: QgsVectorLayer, clustering: ClusteringResult) -> None:
        """Color `layer` by `clustering` with an expression, without changing its attributes."""
        if self._original_renderer is None:
            self._original_renderer = layer.renderer().clone()
        cluster_ids = (clustering.cluster_index + 1).tolist()  # 0 for a trip without a cluster
        lookup_json = json.dumps(dict(zip(self._feature_ids.tolist(), cluster_ids, strict=True)))
        expression = f"map_get(from_json('{lookup_json}'), to_string($id))"
        apply_cluster_preview_style(layer, expression, len(clustering.centres))
        layer.triggerRepaint()

    def _release_layer(self) -> None:
        """Stop reading the current layer, restore its style, and reset the panel."""
        self._task_runner.cancel_task(reads_layer=True)
        wait_for_canceled_reads()
        if self._layer is not None and not sip.isdeleted(self._layer):
            if self._original_renderer is not None:
                self._layer.setRenderer(self._original_renderer)
                self._layer.triggerRepaint()
            self._layer.layerModified.disconnect(self._clear_layer_selection)
        self._layer = None
        self._original_renderer = None
        self._thresholds = Thresholds()
        self._set_clustering(None)
        self.run_button.setEnabled(False)

    def _clear_layer_selection(self) -> None:
        self.layer_combo.setLayer(None)

    def _load_layer(self, layer: QgsVectorLayer | None) -> None:
        """Release the current layer, and start clustering the trips of `layer` in the background."""
        self._release_layer()
        if layer is None or not layer.isValid():
            return
        try:
            source = open_layer_source(layer)
        except TrackMinerError as error:
            self._task_runner.report_error(error)
            return
        self._layer = layer
        layer.layerModified.connect(
            self._clear_layer_selection
        )  # an edit invalidates the clustering
        description = tr("Computing the distances between trips\u2026")
        self.status_label.setText(description)
        self._task_runner.start_task(
            description, partial(_cluster_source, source), self._set_layer_clustering
        )

    def _set_layer_clustering(self, result: _LayerClustering) -> None:
        self._feature_ids = result.feature_ids
        self._set_clustering(result.clustering)

    def _set_clustering(self, clustering: ClusteringResult | None) -> None:
        """Show `clustering` in the graph and the status label."""
        self.clustering = clustering
        self.graph.set_clustering(clustering)
        if not clustering:
            self.status_label.clear()
            return
        template = tr(
            "{clusters:,} {clusters:cluster|clusters} and {abnormal:,} abnormal "
            "{abnormal:trip|trips}."
        )
        self.status_label.setText(
            template.format(clusters=len(clustering.centres), abnormal=clustering.n_abnormal)
        )

    def _run_tool(self) -> None:
        """Run 'Cluster tracks' in the background, and then show its outputs instead of the layer."""
        if self.clustering is None or self._layer is None:
            return
        project = QgsProject.instance()
        context = QgsProcessingContext()
        context.setProject(project)
        feedback = QgsProcessingFeedback()
        outputs = {
            name: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
            for name in ("OUTPUT", "CENTERS")
        }
        layer_id = self._layer.id()
        # The tool reads a clone, because the user may remove the layer while it runs.
        input_layer = context.temporaryLayerStore().addMapLayer(self._layer.clone())
        parameters = {
            "INPUT": input_layer.id(),
            **_build_tool_parameters(self.clustering, self._thresholds),
            **outputs,
        }
        algorithm = QgsApplication.processingRegistry().algorithmById("trackminer:clustertracks")
        task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)

        def handle_executed(is_successful: bool, results: dict[str, Any]) -> None:
            if is_successful and project.mapLayer(layer_id) is not None:
                add_outputs_to_project(project, {name: results[name] for name in outputs}, context)
                if layer_node := project.layerTreeRoot().findLayer(layer_id):
                    layer_node.setItemVisibilityChecked(False)
            elif not sip.isdeleted(self):
                last_log_line = feedback.textLog().strip().rpartition("\n")[2]
                self.status_label.setText(last_log_line)
            _active_tool_runs.remove((context, feedback))

        _active_tool_runs.append((context, feedback))
        task.executed.connect(handle_executed)
        QgsApplication.taskManager().addTask(task)


def _cluster_source(source: InputSource, progress: ProgressCallback) -> _LayerClustering:
    """Cluster the trips of `source` with its stored distance settings and with derived thresholds."""
    stored = read_clustered_trips(source, create_subprogress(progress, 0, 0.2))
    clustering = cluster_tracks(
        stored.trips, stored.comparison, stored.k, progress=create_subprogress(progress, 0.2, 1)
    )
    return _LayerClustering(clustering, stored.feature_ids)


def _build_tool_parameters(clustering: ClusteringResult, thresholds: Thresholds) -> dict[str, Any]:
    """Return the parameters of 'Cluster tracks' that reproduce `clustering` with `thresholds`."""
    comparison = clustering.comparison
    return {
        "ID_FIELD": "object_id",
        "TRIP_FIELD": "trip_id",
        "SCREEN": False,
        "PLANAR": clustering.trips.space is PLANE,
        "METHOD": int(comparison.published),
        "COMPARE": _COMPARE_BY_PATH_INDEX if comparison.by_path else int(comparison.by_route),
        "EITHER_WAY": comparison.either_way,
        "USE_Z": comparison.use_z,
        "WINDOW_POINTS": comparison.window_points,
        "K": clustering.density_peaks.k,
        "ABNORMAL_THRESHOLD": thresholds.abnormal,
        "CENTER_THRESHOLD": thresholds.centre,
    }
