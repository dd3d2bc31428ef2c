"""The styles of home ranges and of their utilization distributions.

A range's level is the fraction of its object's time that it contains.
"""

from __future__ import annotations

import numpy as np
from qgis.core import (
    QgsColorRampShader,
    QgsExpression,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..datasources.gdal_access import require_result, use_gdal
from ..text import tr
from .palette import BLUE, CATEGORICAL_COLORS, DARK_GRAY, YELLOW_RED_RAMP
from .symbols import (
    build_object_label_expression,
    create_fill_symbol,
    enable_labels,
    quote_field_name,
    sample_field_values,
    set_rendering_order,
)

MAX_PROBABILITY_KEY = "MAX_MEAN_PROBABILITY"
"""The raster metadata item with the maximum of band 1, which a sample of the pixels could miss."""
_MAX_COLORED_RANGES = 24
_OPACITY_BOUNDS = (0.55, 0.2)
"""The opacities of the lowest and of the highest level."""
_RAMP_FRACTIONS = (0.001, 0.03, 0.15, 0.45, 1)
"""The fractions of a distribution's maximum that have the colors of the ramp."""


def apply_home_ranges_style(layer: QgsVectorLayer) -> None:
    """Draw each object's or group's range in its own color, with a legend entry for each level.

    The lowest level is darkest. With more than `_MAX_COLORED_RANGES` ranges, all have one color, and
    only the lowest level is visible at first.
    """
    levels = np.unique(sample_field_values(layer, "level")[0]).tolist()
    is_core_expression = f'"level" <= {min(levels, default=1)}'
    label_expression = build_object_label_expression(layer)
    if layer.fields().lookupField("group") >= 0:
        label_expression += """ || coalesce(' (' || "group" || ')', '')"""
    root = QgsRuleBasedRenderer.Rule(None)
    if layer.featureCount() <= _MAX_COLORED_RANGES * len(levels):
        for index, label in enumerate(_list_range_labels(layer, label_expression)):
            rule = _create_rule(
                None, f"{label_expression} = {QgsExpression.quotedString(label)}", label
            )
            _append_level_rules(rule, levels, CATEGORICAL_COLORS[index % len(CATEGORICAL_COLORS)])
            root.appendChild(rule)
        enable_labels(layer, f"if({is_core_expression}, {label_expression}, NULL)")
    else:
        _append_level_rules(root, levels, BLUE)
        for rule in root.children()[1:]:
            rule.setActive(False)
    layer.setRenderer(QgsRuleBasedRenderer(root))
    set_rendering_order(layer, quote_field_name(layer, "area_km2"), ascending=False)


def _list_range_labels(layer: QgsVectorLayer, label_expression: str) -> list[str]:
    """Return the distinct values of `label_expression` among the features that have a geometry."""
    expression = QgsExpression(label_expression)
    context = layer.createExpressionContext()
    labels: dict[str, None] = {}
    for feature in layer.getFeatures():
        if feature.hasGeometry():
            context.setFeature(feature)
            labels[str(expression.evaluate(context))] = None
    return list(labels)


def _create_rule(
    symbol: QgsSymbol | None, expression: str, label: str
) -> QgsRuleBasedRenderer.Rule:
    """Return a rule that draws the features that match `expression` with `symbol`, if there is one."""
    return QgsRuleBasedRenderer.Rule(symbol, filterExp=expression, label=label)


def _append_level_rules(parent: QgsRuleBasedRenderer.Rule, levels: list[float], color: str) -> None:
    """Give `parent` a child rule in `color` for each of `levels`."""
    for level, opacity in zip(levels, np.linspace(*_OPACITY_BOUNDS, len(levels)), strict=True):
        symbol = create_fill_symbol(color, DARK_GRAY, opacity)
        label = tr("{level:g}% range").format(level=100 * level)
        parent.appendChild(_create_rule(symbol, f'abs("level" - {level}) < 1e-9', label))


def apply_distribution_style(layer: QgsRasterLayer) -> None:
    """Draw band 1 from transparent yellow, for a low probability, to dark red."""
    with use_gdal() as gdal:
        max_value = float(
            require_result(gdal.Open(layer.source())).GetMetadataItem(MAX_PROBABILITY_KEY)
        )
    ramp = QgsColorRampShader(0, max_value)
    items: list[QgsColorRampShader.ColorRampItem] = []
    for fraction, color_name in zip(_RAMP_FRACTIONS, YELLOW_RED_RAMP, strict=True):
        color = QColor(color_name)
        color.setAlpha(255 if items else 0)
        items.append(
            QgsColorRampShader.ColorRampItem(
                fraction * max_value, color, f"{fraction * max_value:.2g}"
            )
        )
    ramp.setColorRampItemList(items)
    shader = QgsRasterShader()
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(max_value)
    layer.setRenderer(renderer)
