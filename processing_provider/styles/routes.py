"""Styles of traffic density, frequent routes, route predictions and their evaluation."""

from __future__ import annotations

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest, QgsLineSymbol, QgsVectorLayer

from ..text import format_distance, tr
from .palette import BLUE_RAMP, CATEGORICAL_COLORS, DARK_GRAY, GRAY, ORANGE, RED, YELLOW_RED_RAMP
from .symbols import (
    MAX_CLASSIFICATION_FEATURES,
    SymbolLayerProperty,
    build_object_label_expression,
    create_fill_symbol,
    create_geometry_generator,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    quote_field_name,
    round_class_break,
    set_categorized_renderer,
    set_data_defined_property,
    set_graduated_renderer,
    set_rendering_order,
    set_single_symbol_renderer,
)

_MAX_ERROR_ARROWS = 40
_MAX_UNCERTAINTY_CIRCLES = 15
"""With more predictions than this, an uncertainty circle is drawn only at large map scales."""


def _get_trip_count_label() -> str:
    """Return the translated template for the legend label of a range of trip counts."""
    return tr("{low:,.0f} \u2013 {high:,.0f} {high:trip|trips}")


def apply_density_style(layer: QgsVectorLayer) -> None:
    """Fill cells from yellow to red by their number of trips."""
    set_graduated_renderer(
        layer,
        "n_trips",
        lambda color, _: create_fill_symbol(color, opacity=0.85),
        _get_trip_count_label(),
        YELLOW_RED_RAMP,
    )


def apply_frequent_routes_style(layer: QgsVectorLayer) -> None:
    """Draw routes as arrows that are wider and darker for a higher `count`."""
    set_graduated_renderer(
        layer,
        "count",
        lambda color, level: create_line_symbol(color, 0.45 + 1.1 * level, has_arrow=True),
        _get_trip_count_label(),
        BLUE_RAMP[1:],
    )


def apply_predicted_routes_style(layer: QgsVectorLayer) -> None:
    """Color predicted routes by `basis`, with a width that grows with `probability`."""
    width_expression = f"0.25 + 0.9 * {quote_field_name(layer, 'probability')}"
    basis_styles = [
        ("history", ORANGE, False, tr("Predicted from similar past trips")),
        ("motion", DARK_GRAY, True, tr("Extrapolated from current motion")),
    ]
    set_categorized_renderer(
        layer,
        "basis",
        [
            (
                value,
                set_data_defined_property(
                    create_line_symbol(color, 0.6, is_dashed=is_dashed),
                    SymbolLayerProperty.StrokeWidth,
                    width_expression,
                ),
                label,
            )
            for value, color, is_dashed, label in basis_styles
        ],
    )


def apply_predicted_cells_style(layer: QgsVectorLayer) -> None:
    """Fill predicted cells with an opacity that grows with `probability`."""
    set_graduated_renderer(
        layer,
        "probability",
        lambda _, level: create_fill_symbol(ORANGE, opacity=0.08 + 0.4 * level),
        "{low:.0%} \u2013 {high:.0%}",
        breaks=(0, 0.2, 0.5, 0.8, 1),
    )


def apply_predicted_positions_style(layer: QgsVectorLayer) -> None:
    """Draw each predicted position as a dot inside its uncertainty circle of `radius_m`."""
    disc = create_marker_symbol("215,25,28,14", 100, outline_color="215,25,28,90")
    set_data_defined_property(disc, SymbolLayerProperty.Size, '2 * "radius_m"').setSizeUnit(
        Qgis.RenderUnit.MetersInMapUnits
    )
    if layer.featureCount() > _MAX_UNCERTAINTY_CIRCLES:
        # Many circles would overlap, so each is drawn only if it is over 60 mm wide on the map.
        is_large_expression = """coalesce(2000 * "radius_m" / @map_scale, 0) > 60"""
        set_data_defined_property(disc, SymbolLayerProperty.LayerEnabled, is_large_expression)
    symbol = create_marker_symbol(
        RED, 2.4 if layer.featureCount() <= _MAX_UNCERTAINTY_CIRCLES else 1.6
    )
    symbol.insertSymbolLayer(0, disc.takeSymbolLayer(0))
    set_single_symbol_renderer(layer, symbol)
    if layer.featureCount() <= 4 * _MAX_UNCERTAINTY_CIRCLES:
        enable_labels(layer, build_object_label_expression(layer), size=7)


def apply_evaluation_cases_style(layer: QgsVectorLayer) -> None:
    """Draw the test cases of the method "auto" by their prediction error.

    Errors up to the median are dots, and the largest errors are arrows from the predicted to the
    true position. The other methods are in categories that are hidden at first.
    """
    if not layer.isSpatial():
        return
    request = QgsFeatureRequest().setFilterExpression(""" "method" = 'auto' AND "error_m" >= 0""")
    features = layer.getFeatures(request.setLimit(MAX_CLASSIFICATION_FEATURES))
    # The 0.0 ensures that the array is not empty.
    errors_m = np.sort([0.0, *(feature["error_m"] for feature in features)])
    arrow_count = min(_MAX_ERROR_ARROWS, len(errors_m) // 10 + 1)
    small_error_m = round_class_break(np.median(errors_m))
    large_error_m = round_class_break(errors_m[-arrow_count])
    dot_symbol = QgsLineSymbol(
        [
            create_geometry_generator(
                "end_point($geometry)",
                create_marker_symbol(BLUE_RAMP[2], 1.1, outline_color="transparent"),
            )
        ]
    )
    faint_symbol = create_line_symbol(GRAY, 0.15)
    faint_symbol.setOpacity(0.8 if len(errors_m) < 500 else 0.35)
    error_categories = [
        (
            "far",
            create_line_symbol(RED, 0.35, has_arrow=True),
            tr("Error greater than {distance}").format(distance=format_distance(large_error_m)),
        ),
        ("between", faint_symbol, tr("Intermediate error")),
        (
            "near",
            dot_symbol,
            tr("Error up to {distance}").format(distance=format_distance(small_error_m)),
        ),
    ]
    other_methods = sorted(layer.uniqueValues(layer.fields().lookupField("method")) - {"auto"})
    method_categories = [
        (method, create_line_symbol(color, 0.2), method)
        for method, color in zip(other_methods, CATEGORICAL_COLORS, strict=False)
    ]
    error_class_expression = (
        f"""if("error_m" <= {small_error_m}, 'near', """
        f"""if("error_m" > {large_error_m}, 'far', 'between'))"""
    )
    set_categorized_renderer(
        layer,
        f"""if("method" = 'auto', {error_class_expression}, "method")""",
        [*error_categories, *method_categories],
    )
    for index in range(len(error_categories), len(error_categories) + len(method_categories)):
        layer.renderer().updateCategoryRenderState(index, False)
    set_rendering_order(
        layer, f'("error_m" > {large_error_m}) + ("error_m" <= {small_error_m}) / 2'
    )
