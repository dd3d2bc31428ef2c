"""Styles of clustered, scored and similar tracks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest, QgsProperty, QgsSymbol, QgsVectorLayer
from qgis.PyQt.QtGui import QColor

from ...algorithms.arrays.operations import subsample_indices
from ...algorithms.clustering.deviations import DEVIATION_REASONS
from ...algorithms.data.labels import format_label
from ..text import tr
from .anomaly_labels import get_anomaly_labels_and_colors
from .palette import CATEGORICAL_COLORS, GRAY, GREEN, ORANGE, RED, get_cluster_color
from .symbols import (
    LegendCategory,
    SymbolLayerProperty,
    build_object_label_expression,
    compute_top_n_threshold,
    create_geometry_generator,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    get_object_label_field,
    sample_field_values,
    set_categorized_renderer,
    set_data_defined_property,
    set_rendering_order,
)

_MAX_LEGEND_CLUSTERS = 20
_MAX_HIGHLIGHTED_TRIPS = 15
_MAX_VISIBLE_QUERY_TRIPS = 6
_MAX_QUERY_TRIPS_READ = 5000
"""The number of query trips among which the visible ones are chosen."""


def _set_cluster_renderer(
    layer: QgsVectorLayer,
    create_cluster_symbol: Callable[[str], QgsSymbol],
    create_small_cluster_symbol: Callable[[str], QgsSymbol],
    *extra_categories: LegendCategory,
    cluster_ids: Sequence[int] = (),
) -> None:
    """Categorize `layer` by `cluster_id`, with the same colors as in other layers and the report.

    `create_cluster_symbol` and `create_small_cluster_symbol` take a color. The second draws the
    clusters that do not fit in the legend. `extra_categories` follow those of the clusters. If
    `cluster_ids` is empty, the ids are read from the layer.
    """
    cluster_ids = cluster_ids or sorted(
        value
        for value in layer.uniqueValues(layer.fields().lookupField("cluster_id"))
        if isinstance(value, int)
    )
    categories: list[LegendCategory] = [
        (
            cluster_id,
            create_cluster_symbol(get_cluster_color(cluster_id)),
            tr("Cluster {number}").format(number=cluster_id),
        )
        for cluster_id in cluster_ids[:_MAX_LEGEND_CLUSTERS]
    ]
    if len(cluster_ids) > _MAX_LEGEND_CLUSTERS:
        categories.append((None, create_small_cluster_symbol(GRAY), tr("Smaller clusters")))
    set_categorized_renderer(layer, 'coalesce("cluster_id", 0)', [*categories, *extra_categories])


def _create_faint_line_symbol(color: str, feature_count: int) -> QgsSymbol:
    """Return a translucent line, which is thinner and fainter if `feature_count` is large."""
    symbol = create_line_symbol(color, 0.4 if feature_count < 100 else 0.18)
    symbol.setOpacity(0.8 if feature_count < 100 else 0.4)
    return symbol


def apply_clustered_tracks_style(layer: QgsVectorLayer, is_published_method: bool = False) -> None:
    """Color trips by cluster, and highlight the abnormal trips that most exceed their limit.

    If `is_published_method`, trips with the status "suspicious" have a category of their own.
    """
    create_symbol = partial(_create_faint_line_symbol, feature_count=layer.featureCount())
    lambda_m, limit_m = sample_field_values(layer, "lambda_m", "limit_m")
    excess_m = np.append(0, (lambda_m - limit_m)[lambda_m > limit_m])
    max_unhighlighted_excess_m = np.sort(excess_m)[-_MAX_HIGHLIGHTED_TRIPS - 1 :][0]
    is_highlighted_expression = f'("lambda_m" - "limit_m") > {max_unhighlighted_excess_m + 1e-3}'

    abnormal_symbol = create_line_symbol(RED, 0.15, is_dashed=True)
    abnormal_symbol.setOpacity(0.6 if layer.featureCount() < 500 else 0.1)
    highlighted_symbol = create_line_symbol("white", 0.9)
    highlighted_symbol.appendSymbolLayer(create_line_symbol(RED, 0.45).takeSymbolLayer(0))
    # Cluster ids start at 1, so these categories use the values 0, -1 and -2.
    extra_categories = [
        (-2, highlighted_symbol, tr("Most abnormal")),
        (0, abnormal_symbol, tr("Abnormal")),
    ]
    cluster_expression = '"cluster_id"'
    if is_published_method:
        suspicious_symbol = create_line_symbol(ORANGE, 0.25, is_dashed=True)
        extra_categories.append((-1, suspicious_symbol, tr("Suspicious (between clusters)")))
        cluster_expression = """if("status" = 'suspicious', -1, "cluster_id")"""
    _set_cluster_renderer(layer, create_symbol, create_symbol, *extra_categories)
    layer.renderer().setClassAttribute(
        f'if("cluster_id" IS NULL, if({is_highlighted_expression}, -2, 0), {cluster_expression})'
    )
    set_rendering_order(layer, f'coalesce(-"cluster_id", if({is_highlighted_expression}, 0, -1e9))')


def apply_cluster_preview_style(
    layer: QgsVectorLayer, cluster_expression: str, cluster_count: int
) -> None:
    """Color trips by `cluster_expression`, which gives 1 to `cluster_count`, or 0 if abnormal."""
    create_symbol = partial(_create_faint_line_symbol, feature_count=layer.featureCount())
    _set_cluster_renderer(
        layer,
        create_symbol,
        create_symbol,
        (0, create_line_symbol(RED, 0.25, is_dashed=True), tr("Abnormal")),
        cluster_ids=range(1, max(cluster_count, 1) + 1),
    )
    layer.renderer().setClassAttribute(cluster_expression)


def apply_cluster_centers_style(layer: QgsVectorLayer) -> None:
    """Draw each cluster's central trip as a bold arrow, labeled with its id and speed."""
    width = 1.1 if layer.featureCount() <= _MAX_LEGEND_CLUSTERS else 0.7

    def create_center_symbol(color: str) -> QgsSymbol:
        symbol = create_line_symbol(color, width, has_arrow=True)
        # The layers become: white casing, colored line, two arrowheads, and a start marker.
        symbol.appendSymbolLayer(symbol.symbolLayer(1).clone())
        symbol.symbolLayer(2).setPlacements(Qgis.MarkerLinePlacement.CentralPoint)
        symbol.insertSymbolLayer(1, create_line_symbol(color, width).takeSymbolLayer(0))
        symbol.symbolLayer(0).setWidth(width + 0.6)
        symbol.symbolLayer(0).setColor(QColor("white"))
        symbol.appendSymbolLayer(
            create_geometry_generator(
                "start_point($geometry)", create_marker_symbol("white", 2.4, outline_color=color)
            )
        )
        return symbol

    _set_cluster_renderer(
        layer, create_center_symbol, lambda color: create_line_symbol(color, 0.45)
    )
    set_rendering_order(layer, '"n_tracks"')
    has_speed = layer.fields().lookupField("speed_kmh") >= 0
    speed_suffix = (
        """ || ': ' || round("speed_kmh", if("speed_kmh" < 10, 1, 0)) || ' km/h'"""
        if has_speed
        else ""
    )
    enable_labels(
        layer,
        f'if("cluster_id" <= {_MAX_LEGEND_CLUSTERS}, to_string("cluster_id"){speed_suffix}, NULL)',
    )


def _build_top_score_expression(layer: QgsVectorLayer, top_value: float, other_value: float) -> str:
    """Return an expression that gives `top_value` for the highest scores, and else `other_value`."""
    min_score = compute_top_n_threshold(layer, "score", _MAX_HIGHLIGHTED_TRIPS)
    return f'if("score" >= {min_score!r}, {top_value}, {other_value})'


def apply_scored_tracks_style(layer: QgsVectorLayer) -> None:
    """Color abnormal trips by `reason`, with the highest scores bold and the others pale."""
    has_many_features = layer.featureCount() >= 500
    width_expression = _build_top_score_expression(layer, 0.7, 0.18 if has_many_features else 0.3)
    opacity_expression = _build_top_score_expression(layer, 100, 22 if has_many_features else 60)

    def create_abnormal_symbol(color: str) -> QgsSymbol:
        symbol = set_data_defined_property(
            create_line_symbol(color, 0.5), SymbolLayerProperty.StrokeWidth, width_expression
        )
        symbol.setDataDefinedProperty(
            QgsSymbol.Property.Opacity, QgsProperty.fromExpression(opacity_expression)
        )
        return symbol

    abnormal_categories = [
        (reason, create_abnormal_symbol(color), label)
        for reason, (label, color) in get_anomaly_labels_and_colors().items()
        if reason in DEVIATION_REASONS
    ]
    normal_categories = [
        ("member", _create_faint_line_symbol(GRAY, layer.featureCount()), tr("Normal")),
        (
            "suspicious",
            _create_faint_line_symbol(GREEN, layer.featureCount()),
            tr("Between clusters"),
        ),
    ]
    set_categorized_renderer(
        layer,
        'coalesce(nullif("reason", \'\'), "status")',
        [*abnormal_categories, *normal_categories],
    )
    set_rendering_order(layer, '"score"')


def apply_deviations_style(layer: QgsVectorLayer) -> None:
    """Color deviations by `reason`, and enlarge and label those with the highest scores."""
    size_expression = _build_top_score_expression(layer, 3.4, 1.3)
    categories = [
        (
            reason,
            set_data_defined_property(
                create_marker_symbol(color, 3, "diamond"), SymbolLayerProperty.Size, size_expression
            ),
            label,
        )
        for reason, (label, color) in get_anomaly_labels_and_colors().items()
        if reason in DEVIATION_REASONS
    ]
    set_categorized_renderer(layer, '"reason"', categories)
    set_rendering_order(layer, '"score"')
    enable_labels(
        layer,
        f"if({_build_top_score_expression(layer, 1, 0)}, {build_object_label_expression(layer)}, NULL)",
        size=7,
    )


def apply_similar_tracks_style(layer: QgsVectorLayer) -> None:
    """Draw the nearest neighbors of a few query trips, in one color for each query trip.

    The neighbors of the other query trips are in a category that is hidden at first.
    """
    key_expression = """ concat("object_id", ' / ', "trip_id")"""
    request = (
        QgsFeatureRequest()
        .setFilterExpression('"rank" = 1')
        .setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    )
    labels_by_key = {}
    for feature in layer.getFeatures(request.setLimit(_MAX_QUERY_TRIPS_READ)):
        key = f"{format_label(feature['object_id'])} / {format_label(feature['trip_id'])}"
        labels_by_key[key] = tr("Similar to trip {trip} of {object}").format(
            object=feature[get_object_label_field(layer)], trip=feature["trip_id"]
        )
    keys = list(labels_by_key)
    sample_index = np.arange(len(keys))[subsample_indices(len(keys), _MAX_VISIBLE_QUERY_TRIPS)]
    visible_keys = [keys[index] for index in sample_index[:_MAX_VISIBLE_QUERY_TRIPS]]
    categories: list[LegendCategory] = [
        (
            key,
            set_data_defined_property(
                create_line_symbol(color, 0.5),
                SymbolLayerProperty.StrokeWidth,
                'if("rank" = 1, 0.8, 0.25)',
            ),
            labels_by_key[key],
        )
        for key, color in zip(visible_keys, CATEGORICAL_COLORS, strict=False)
    ]
    set_categorized_renderer(
        layer,
        key_expression,
        [
            *categories,
            (
                None,
                _create_faint_line_symbol(GRAY, layer.featureCount()),
                tr("Similar to a trip not listed above"),
            ),
        ],
    )
    layer.renderer().updateCategoryRenderState(len(categories), False)
    set_rendering_order(layer, '"rank"', ascending=False)
