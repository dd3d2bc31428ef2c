"""Styles of the watch list: alerts, their paths, and the faint tracks behind them."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from .anomaly_labels import get_anomaly_labels_and_colors
from .palette import GRAY
from .symbols import (
    SymbolLayerProperty,
    build_object_label_expression,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    enable_temporal_range,
    set_categorized_renderer,
    set_data_defined_property,
    set_rendering_order,
    set_single_symbol_renderer,
)

_N_LABELED_INCIDENTS = 15
_MAX_THICK_PATHS = 50


def apply_alerts_style(layer: QgsVectorLayer) -> None:
    """Color alerts or incidents by `reason`, size them by `score`, and label the first incidents."""
    size_expression = 'clamp(2.4, 1.2 * "score", 6)'
    categories = [
        (
            reason,
            set_data_defined_property(
                create_marker_symbol(color, 3.2), SymbolLayerProperty.Size, size_expression
            ),
            label,
        )
        for reason, (label, color) in get_anomaly_labels_and_colors().items()
    ]
    set_categorized_renderer(layer, '"reason"', categories)
    set_rendering_order(layer, '"score"')
    # Only the top alert of an incident is labeled.
    is_labeled = (
        f'"incident_id" <= {_N_LABELED_INCIDENTS} AND "score" = maximum("score", "incident_id")'
    )
    enable_labels(layer, f"if({is_labeled}, {build_object_label_expression(layer)}, NULL)")
    enable_temporal_range(layer)


def apply_alert_paths_style(layer: QgsVectorLayer) -> None:
    """Color the paths of alerts by `reason`.

    Gaps and jumps are dashed, because the path between their fixes was not observed.
    """
    categories = [
        (
            reason,
            create_line_symbol(
                color,
                0.7 if layer.featureCount() <= _MAX_THICK_PATHS else 0.2,
                is_dashed=reason in ("silence", "jump"),
            ),
            label,
        )
        for reason, (label, color) in get_anomaly_labels_and_colors().items()
    ]
    set_categorized_renderer(layer, '"reason"', categories)
    set_rendering_order(layer, '"score"')
    enable_temporal_range(layer)


def apply_background_tracks_style(layer: QgsVectorLayer) -> None:
    """Draw tracks as faint gray lines, as context for the alerts."""
    set_single_symbol_renderer(layer, create_line_symbol(GRAY, 0.15))
    layer.setOpacity(0.45)
    enable_temporal_range(layer)
