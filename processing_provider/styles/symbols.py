"""The symbols, renderers, labels and temporal settings from which the styles are built.

Sizes and widths are in millimeters. No expression may use `is_selected()`: it calls the main
thread, which deadlocks a script that is waiting for the map to render.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence

import numpy as np
from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import QColor

from ...algorithms.arrays.types import BoolArray, FloatArray
from ..text import tr
from .palette import BLUE_RAMP, CATEGORICAL_COLORS, DARK_GRAY, GRAY

SymbolLayerProperty = QgsSymbolLayer.Property
type LegendCategory = tuple[object, QgsSymbol, str]
"""The value, symbol and label of a category. The value None matches all other values."""

_CLASS_SIZE_RATIO = 0.4
"""The approximate number of features in a graduated class, relative to the class below it."""
_MAX_CATEGORIES = 24
MAX_CLASSIFICATION_FEATURES = 50_000
"""The maximum number of features that are read to compute the classes of a style."""


def quote_field_name(layer: QgsVectorLayer, field_name: str) -> str:
    """Return `field_name` quoted for an expression.

    If `layer` has no such field, the name is truncated to 10 characters, as in a Shapefile.
    """
    return QgsExpression.quotedColumnRef(
        field_name if layer.fields().lookupField(field_name) >= 0 else field_name[:10]
    )


def get_object_label_field(layer: QgsVectorLayer) -> str:
    """Return the name of the object name field if `layer` has one, and otherwise "object_id"."""
    for field_name in ("object_name", "object_nam"):  # A Shapefile truncates the name.
        if layer.fields().lookupField(field_name) >= 0:
            return field_name
    return "object_id"


def build_object_label_expression(layer: QgsVectorLayer) -> str:
    """Return an expression for the object's name, or else its id, as text."""
    return f"to_string({quote_field_name(layer, get_object_label_field(layer))})"


def create_marker_symbol(
    color: str, size: float, shape: str = "circle", outline_color: str = "white"
) -> QgsMarkerSymbol:
    """Return a simple marker. `shape` is the name of a QGIS marker shape."""
    return QgsMarkerSymbol.createSimple(
        {
            "name": shape,
            "color": color,
            "size": str(size),
            "outline_color": outline_color,
            "outline_width": "0.25",
        }
    )


def create_line_symbol(
    color: str, width: float, *, has_arrow: bool = False, is_dashed: bool = False
) -> QgsLineSymbol:
    """Return a simple line. With `has_arrow`, its second symbol layer is an arrowhead at the end."""
    properties = {
        "line_style": "dash" if is_dashed else "solid",
        "capstyle": "round",
        "joinstyle": "round",
    }
    symbol = QgsLineSymbol.createSimple({"color": color, "width": str(width), **properties})
    if has_arrow:
        arrowhead = QgsMarkerLineSymbolLayer()
        arrowhead.setPlacements(Qgis.MarkerLinePlacement.LastVertex)
        arrowhead.setSubSymbol(
            create_marker_symbol(color, 2 + 1.6 * width, "filled_arrowhead", "transparent")
        )
        arrowhead.subSymbol().symbolLayer(0).setOffset(QPointF(0.5 * width + 0.3, 0))
        symbol.appendSymbolLayer(arrowhead)
    return symbol


def create_fill_symbol(
    color: str, outline_color: str = "transparent", opacity: float = 1.0
) -> QgsFillSymbol:
    """Return a simple fill with an `opacity` from 0 to 1."""
    symbol = QgsFillSymbol.createSimple(
        {"color": color, "outline_color": outline_color, "outline_width": "0.2"}
    )
    symbol.setOpacity(opacity)
    return symbol


def set_data_defined_property(
    symbol: QgsSymbol, property_key: QgsSymbolLayer.Property, expression: str
) -> QgsSymbol:
    """Set `property_key` of the first layer of `symbol` to `expression`, and return `symbol`."""
    symbol.symbolLayer(0).setDataDefinedProperty(
        property_key, QgsProperty.fromExpression(expression)
    )
    return symbol


def set_single_symbol_renderer(layer: QgsVectorLayer, symbol: QgsSymbol) -> None:
    """Draw all features of `layer` with `symbol`."""
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def set_categorized_renderer(
    layer: QgsVectorLayer, expression: str, categories: Sequence[LegendCategory]
) -> None:
    """Draw each feature with the one of `categories` whose value matches `expression`."""
    # A print layout evaluates "[% ... %]" in a legend as an expression. A word joiner prevents that.
    renderer_categories = [
        QgsRendererCategory(value, symbol, label.replace("[%", "[\N{WORD JOINER}%"))
        for value, symbol, label in categories
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer(expression, renderer_categories))


def set_unique_value_renderer(
    layer: QgsVectorLayer, field_name: str, create_symbol: Callable[[str], QgsSymbol]
) -> None:
    """Color features by their value of `field_name`. `create_symbol` takes the color.

    With more than `_MAX_CATEGORIES` values, the color is data-defined and the legend does not list
    the values.
    """
    values = layer.uniqueValues(layer.fields().lookupField(field_name), _MAX_CATEGORIES + 1)
    if len(values) <= _MAX_CATEGORIES:
        sorted_values = sorted(
            (value for value in values if isinstance(value, (int, float, str))),
            key=lambda value: (isinstance(value, str), value),
        )
        categories = [
            (value, create_symbol(CATEGORICAL_COLORS[index % len(CATEGORICAL_COLORS)]), str(value))
            for index, value in enumerate(sorted_values)
        ]
        set_categorized_renderer(layer, quote_field_name(layer, field_name), categories)
        return
    palette = ", ".join(f"'{color}'" for color in CATEGORICAL_COLORS)
    # A random number that is seeded with the value gives equal values the same color.
    seed_expression = f"to_string({quote_field_name(layer, field_name)})"
    color_expression = (
        f"array({palette})[rand(0, {len(CATEGORICAL_COLORS) - 1}, {seed_expression})]"
    )
    is_line = layer.geometryType() == Qgis.GeometryType.Line
    set_single_symbol_renderer(
        layer,
        set_data_defined_property(
            create_symbol(CATEGORICAL_COLORS[0]),
            SymbolLayerProperty.StrokeColor if is_line else SymbolLayerProperty.FillColor,
            color_expression,
        ),
    )


def set_graduated_renderer(
    layer: QgsVectorLayer,
    field_name: str,
    create_symbol: Callable[[str, float], QgsSymbol],
    label_template: str = "{low:,.3g} \u2013 {high:,.3g}",
    colors: Sequence[str] = BLUE_RAMP,
    breaks: Sequence[float] = (),
) -> None:
    """Draw features in classes of a numeric field, with the highest values on top.

    Parameters
    ----------
    layer : QgsVectorLayer
        The layer to style.
    field_name : str
        The numeric field.
    create_symbol : callable
        Returns a class's symbol from its color and its level, from 0 (lowest) to 1 (highest).
    label_template : str, optional
        The legend label, with the placeholders `low` and `high`. By default just the range.
    colors : sequence of str, default BLUE_RAMP
        The color ramp, from the lowest class to the highest.
    breaks : sequence of float, optional
        The class boundaries, including both ends. By default they are computed from the values.
    """
    if not breaks:
        values = sample_field_values(layer, field_name)[0]
        breaks = _compute_geometric_breaks(values[~np.isnan(values)], len(colors))
    has_integer_breaks = all(isinstance(boundary, int) for boundary in breaks)
    class_ranges = []
    for class_index, (low, high) in enumerate(itertools.pairwise(breaks)):
        level = class_index / (len(breaks) - 2) if len(breaks) > 2 else 0.5
        symbol = create_symbol(colors[round(level * (len(colors) - 1))], level)
        if has_integer_breaks and class_index > 0:
            low += 1  # The boundary belongs to the class below.
        label = label_template.format(low=low, high=high)
        # Show a range whose two ends are equal as a single number.
        label = re.sub(r"(?<![\d.,])([\d.,]+) \u2013 \1(?![\d.,])", r"\1", label)
        if not has_integer_breaks and class_index > 0:
            label = f"> {label}"
        class_ranges.append(QgsRendererRange(low, high, symbol, label))
    layer.setRenderer(QgsGraduatedSymbolRenderer(quote_field_name(layer, field_name), class_ranges))
    set_rendering_order(layer, quote_field_name(layer, field_name))


def set_top_n_graduated_renderer(
    layer: QgsVectorLayer,
    field_name: str,
    create_symbol: Callable[[str, float], QgsSymbol],
    label_template: str,
    colors: Sequence[str],
    top_count: int,
    candidates: BoolArray | slice = slice(None),
) -> None:
    """Call `set_graduated_renderer` for about the `top_count` features with the highest values.

    Lower values are in a gray class that is hidden at first. `candidates` selects the values of
    `sample_field_values` from which the threshold is computed.
    """
    values = sample_field_values(layer, field_name)[0]
    threshold = _compute_sample_threshold(values, layer, top_count, candidates)
    set_graduated_renderer(
        layer,
        field_name,
        create_symbol,
        label_template,
        colors,
        _compute_geometric_breaks(values[values >= threshold], len(colors)),
    )
    hidden_range = QgsRendererRange(
        0,
        float(np.nextafter(threshold, 0)),
        create_symbol(GRAY, 0),
        tr("Values below these classes (hidden)"),
        False,
    )
    layer.renderer().addClassRange(hidden_range)


def _compute_geometric_breaks(values: FloatArray, class_count: int) -> list[float]:
    """Return the boundaries of up to `class_count` classes of `values`, including both ends.

    The classes shrink geometrically by `_CLASS_SIZE_RATIO`, so that the highest values stand out.
    The boundaries are integers if all `values` are whole numbers.
    """
    if not len(values):
        return [0, 1]
    low = float(values.min())
    high = float(values.max())
    quantiles = np.quantile(values, 1 - _CLASS_SIZE_RATIO ** np.arange(1, class_count)).tolist()
    if (values == values.round()).all():
        integer_breaks = {int(quantile) for quantile in quantiles if quantile < high}
        return [int(low), *sorted(integer_breaks), int(high)]
    rounded_breaks = {value for value in map(round_class_break, quantiles) if low < value < high}
    return [low, *sorted(rounded_breaks), high]


def round_class_break(value: float) -> float:
    """Round `value` to two significant digits, for display in a legend."""
    return float(f"{value:.2g}")


def set_rendering_order(layer: QgsVectorLayer, expression: str, ascending: bool = True) -> None:
    """Draw features in the order of `expression`, the last on top. Set the renderer first."""
    layer.renderer().setOrderBy(
        QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(expression, ascending)])
    )
    layer.renderer().setOrderByEnabled(True)


def enable_labels(layer: QgsVectorLayer, expression: str, size: float = 8) -> None:
    """Label features with `expression`, in buffered text of `size` points."""
    text_format = QgsTextFormat()
    text_format.setSize(size)
    text_format.setColor(QColor(DARK_GRAY))
    text_format.buffer().setEnabled(True)
    text_format.buffer().setSize(0.7)
    settings = QgsPalLayerSettings()
    settings.fieldName = expression
    settings.isExpression = True
    settings.dist = 1.5
    if layer.geometryType() == Qgis.GeometryType.Line:
        settings.placement = Qgis.LabelPlacement.Line
    settings.setFormat(text_format)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


def enable_temporal_range(
    layer: QgsVectorLayer, start_field: str = "start_time", end_field: str = "end_time"
) -> None:
    """Let the temporal controller show each feature from `start_field` to `end_field`."""
    properties = layer.temporalProperties()
    properties.setMode(Qgis.VectorTemporalMode.FeatureDateTimeStartAndEndFromFields)
    properties.setStartField(start_field)
    properties.setEndField(end_field)
    properties.setIsActive(True)


def enable_temporal_instant(layer: QgsVectorLayer, duration_s: float = 0) -> None:
    """Let the temporal controller show each feature from its `time` for just under `duration_s`."""
    properties = layer.temporalProperties()
    properties.setMode(Qgis.VectorTemporalMode.FeatureDateTimeInstantFromField)
    properties.setStartField("time")
    properties.setDurationUnits(Qgis.TemporalUnit.Seconds)
    properties.setFixedDuration(max(duration_s - 1, 0))  # QGIS compares whole seconds
    properties.setIsActive(True)


def sample_field_values(layer: QgsVectorLayer, *field_names: str) -> FloatArray:
    """Return the numeric values of `field_names`, of shape (n_fields, n_samples), with NaN for NULL.

    For more than `MAX_CLASSIFICATION_FEATURES` features, the samples are the minimum and maximum of
    each field, followed by evenly spaced features.
    """
    field_indices = [
        layer.fields().lookupField(quote_field_name(layer, field_name).strip('"'))
        for field_name in field_names
    ]
    request = (
        QgsFeatureRequest()
        .setSubsetOfAttributes(field_indices)
        .setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    )
    values = []
    if layer.featureCount() > MAX_CLASSIFICATION_FEATURES:
        request.setFilterFids(
            np.linspace(1, layer.featureCount(), MAX_CLASSIFICATION_FEATURES // 5)
            .astype(int)
            .tolist()
        )
        values = [
            value
            for extremes in zip(*map(layer.minimumAndMaximumValue, field_indices), strict=True)
            for value in extremes
        ]
    values += [feature[index] for feature in layer.getFeatures(request) for index in field_indices]
    numbers = [value if isinstance(value, (int, float)) else np.nan for value in values]
    return np.array(numbers, dtype=float).reshape(-1, len(field_names)).T


def compute_top_n_threshold(layer: QgsVectorLayer, field_name: str, top_count: int) -> float:
    """Return the lowest value of `field_name` that at most about `top_count` features reach.

    If more features than that are tied at the maximum, the result is the maximum.
    """
    return _compute_sample_threshold(
        sample_field_values(layer, field_name)[0], layer, top_count, slice(None)
    )


def _compute_sample_threshold(
    values: FloatArray, layer: QgsVectorLayer, top_count: int, candidates: BoolArray | slice
) -> float:
    """Return `compute_top_n_threshold` for `values[candidates]`, where `values` is a sample of `layer`."""
    values = np.nan_to_num(values)
    sample_top_count = max(top_count * len(values) // max(layer.featureCount(), 1), 1)
    values = -np.sort(-values[candidates])
    top_values = (
        values[values > values[sample_top_count]] if len(values) > sample_top_count else values
    )
    return float(top_values[-1] if len(top_values) else values.max(initial=0))


def create_geometry_generator(expression: str, symbol: QgsSymbol) -> QgsSymbolLayer:
    """Return a symbol layer that draws the geometry of `expression` with `symbol`."""
    symbol_layer = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": expression})
    symbol_layer.setSymbolType(symbol.type())
    symbol_layer.setSubSymbol(symbol)
    return symbol_layer


def create_curved_arrow_symbol(color: str, width: float, opacity: float = 1.0) -> QgsLineSymbol:
    """Return a line symbol that draws each segment as an arrow that curves to the right.

    The curve keeps the arrows of opposite directions from overlapping.
    """
    start = "start_point(@element)"
    end = "end_point(@element)"
    control_point = (
        f"project(centroid(@element), 0.12 * length(@element), azimuth({start}, {end}) + pi() / 2)"
    )
    arc = (
        f"if(length(@element) > 0, smooth(make_line({start}, {control_point}, {end}), 3), @element)"
    )
    segments = "geometries_to_array(segments_to_lines($geometry))"
    arcs = f"collect_geometries(array_foreach({segments}, {arc}))"
    arrow = create_line_symbol(color, width, has_arrow=True)
    arrow.symbolLayer(1).setPlacements(Qgis.MarkerLinePlacement.CentralPoint)
    symbol = QgsLineSymbol([create_geometry_generator(arcs, arrow)])
    symbol.setOpacity(opacity)
    return symbol
