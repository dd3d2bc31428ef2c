"""Styles of object summaries, trips, and cleaned, resampled and simulated points."""

from __future__ import annotations

from qgis.core import QgsSymbol, QgsVectorLayer

from ..text import tr
from .palette import BLUE_RAMP, DARK_GRAY, GRAY, ORANGE, PURPLE_RAMP, RED
from .symbols import (
    SymbolLayerProperty,
    build_object_label_expression,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    enable_temporal_instant,
    enable_temporal_range,
    get_object_label_field,
    quote_field_name,
    set_categorized_renderer,
    set_data_defined_property,
    set_graduated_renderer,
    set_rendering_order,
    set_unique_value_renderer,
)


def apply_point_speed_style(layer: QgsVectorLayer) -> None:
    """Color points by `speed_kmh`. Points without a speed are in the lowest class."""
    speed_field = quote_field_name(layer, "speed_kmh")
    set_graduated_renderer(
        layer,
        "speed_kmh",
        lambda color, _: create_marker_symbol(color, 1.1, outline_color="transparent"),
        "{low:,.1f} \u2013 {high:,.1f} km/h",
        (GRAY, *BLUE_RAMP[1:]),
    )
    layer.renderer().setClassAttribute(
        f"coalesce({speed_field}, {layer.renderer().ranges()[0].lowerValue()})"
    )
    layer.renderer().setOrderByEnabled(False)


def apply_outages_style(layer: QgsVectorLayer) -> None:
    """Color outages by their scope, size them by their number of objects, and filter them by time."""
    objects_field = quote_field_name(layer, "n_objects")
    size_expression = f"3 + 6 * sqrt({objects_field} / maximum({objects_field}))"
    categories = [
        (
            scope,
            set_data_defined_property(
                create_marker_symbol(color, 5, "diamond"), SymbolLayerProperty.Size, size_expression
            ),
            label,
        )
        for scope, color, label in (
            ("feed", DARK_GRAY, tr("Whole data feed")),
            ("area", PURPLE_RAMP[2], tr("One area")),
        )
    ]
    set_categorized_renderer(layer, quote_field_name(layer, "scope"), categories)
    enable_temporal_range(layer)


def apply_object_summary_style(layer: QgsVectorLayer) -> None:
    """Size objects by their number of fixes, and color them by their fraction of skipped rows."""
    fixes_field = quote_field_name(layer, "n_fixes")
    skipped_field = quote_field_name(layer, "n_skipped")
    size_expression = f"1.6 + 4.4 * sqrt({fixes_field} / maximum({fixes_field}))"
    fraction_expression = f"{skipped_field} / ({fixes_field} + {skipped_field})"
    classes = (
        (BLUE_RAMP[2], tr("Under 0.1% of rows skipped")),
        (ORANGE, tr("0.1% to 5% of rows skipped")),
        (RED, tr("Over 5% of rows skipped")),
    )
    categories = [
        (
            class_index,
            set_data_defined_property(
                create_marker_symbol(color, 3), SymbolLayerProperty.Size, size_expression
            ),
            label,
        )
        for class_index, (color, label) in enumerate(classes)
    ]
    set_categorized_renderer(
        layer, f"({fraction_expression} >= 0.001) + ({fraction_expression} > 0.05)", categories
    )
    set_rendering_order(layer, fixes_field, ascending=False)
    enable_labels(layer, build_object_label_expression(layer), size=7)


def apply_rejected_points_style(layer: QgsVectorLayer) -> None:
    """Color rejected points by `reason`, with a red ring to distinguish them from clean points."""

    def create_ringed_symbol(color: str) -> QgsSymbol:
        symbol = create_marker_symbol(color, 1.8)
        ring = create_marker_symbol("white", 4, outline_color=RED).takeSymbolLayer(0)
        ring.setStrokeWidth(0.6)
        symbol.insertSymbolLayer(0, ring)
        return symbol

    set_unique_value_renderer(layer, "reason", create_ringed_symbol)


def apply_trips_style(layer: QgsVectorLayer) -> None:
    """Color trips by object, with thinner lines and no arrowheads if there are many."""
    has_few_trips = layer.featureCount() <= 200
    set_unique_value_renderer(
        layer,
        get_object_label_field(layer),
        lambda color: create_line_symbol(
            color, 0.5 if has_few_trips else 0.2, has_arrow=layer.featureCount() <= 24
        ),
    )
    layer.setOpacity(1 if has_few_trips else 0.6)
    enable_temporal_range(layer)


def apply_trip_points_style(layer: QgsVectorLayer) -> None:
    """Color points by `trip_id`."""
    set_unique_value_renderer(
        layer,
        "trip_id",
        lambda color: create_marker_symbol(color, 1.1, outline_color="transparent"),
    )


def apply_resampled_points_style(layer: QgsVectorLayer, interval_s: float) -> None:
    """Color points by object, and show each for `interval_s` seconds in an animation."""
    set_unique_value_renderer(
        layer,
        get_object_label_field(layer),
        lambda color: create_marker_symbol(color, 1.1, outline_color="transparent"),
    )
    enable_temporal_instant(layer, interval_s)


def apply_simulated_points_style(layer: QgsVectorLayer) -> None:
    """Color points by their ground-truth `label`."""
    set_unique_value_renderer(
        layer,
        "label",
        lambda color: create_marker_symbol(color, 0.9, outline_color="transparent"),
    )
