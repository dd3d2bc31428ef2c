"""Styles of traffic density, of gate crossings, and of origin-destination flows and their endpoints."""

from __future__ import annotations

from qgis.core import QgsSymbol, QgsVectorLayer

from ...algorithms.traffic.gates import CROSSING_DIRECTIONS
from ..text import tr
from .palette import BLUE, GRAY, ORANGE, PURPLE_RAMP, YELLOW_RED_RAMP
from .symbols import (
    SymbolLayerProperty,
    create_curved_arrow_symbol,
    create_fill_symbol,
    create_geometry_generator,
    create_marker_symbol,
    enable_temporal_instant,
    enable_temporal_range,
    quote_field_name,
    sample_field_values,
    set_categorized_renderer,
    set_data_defined_property,
    set_graduated_renderer,
    set_rendering_order,
    set_top_n_graduated_renderer,
)

_MAX_VISIBLE_FLOWS = 40


def apply_hours_density_style(layer: QgsVectorLayer) -> None:
    """Fill cells by `hours_per_km2`, and let the temporal controller step through any periods."""
    set_graduated_renderer(
        layer,
        "hours_per_km2",
        lambda color, _: create_fill_symbol(color),
        tr("{low:,.3g} \u2013 {high:,.3g} h/km\u00b2"),
        YELLOW_RED_RAMP,
    )
    if layer.fields().lookupField("period_end") >= 0:
        enable_temporal_range(layer, "period", "period_end")


def apply_gate_crossings_style(layer: QgsVectorLayer) -> None:
    """Draw each crossing as an arrow along its `heading`, colored by `direction`.

    The arrow starts at the gate, so the two directions appear on opposite sides of it.
    """

    def create_arrow_symbol(color: str) -> QgsSymbol:
        symbol = set_data_defined_property(
            create_marker_symbol(color, 4, "arrow"),
            SymbolLayerProperty.Angle,
            quote_field_name(layer, "heading"),
        )
        symbol.symbolLayer(0).setVerticalAnchorPoint(
            symbol.symbolLayer(0).VerticalAnchorPoint.Bottom
        )
        return symbol

    labels = (tr("Left to right"), tr("Right to left"))
    set_categorized_renderer(
        layer,
        "direction",
        list(
            zip(CROSSING_DIRECTIONS, map(create_arrow_symbol, (BLUE, ORANGE)), labels, strict=True)
        ),
    )
    enable_temporal_instant(layer)


def apply_trip_flows_style(layer: QgsVectorLayer) -> None:
    """Draw the largest flows as curved arrows, or as rings if they end where they start."""

    def create_flow_symbol(color: str, level: float) -> QgsSymbol:
        symbol = create_curved_arrow_symbol(color, 0.3 + 1.6 * level**1.5, 0.85)
        ring = create_marker_symbol("transparent", 3 + 6 * level, outline_color=color)
        ring.symbolLayer(0).setStrokeWidth(0.3 + 0.9 * level)
        symbol.appendSymbolLayer(
            create_geometry_generator(
                'if("from_place" = "to_place", start_point($geometry), NULL)', ring
            )
        )
        return symbol

    set_top_n_graduated_renderer(
        layer,
        "count",
        create_flow_symbol,
        tr("{low:,.0f} \u2013 {high:,.0f} {high:trip|trips}"),
        PURPLE_RAMP,
        _MAX_VISIBLE_FLOWS,
    )


def apply_trip_endpoints_style(layer: QgsVectorLayer) -> None:
    """Size endpoints by their number of trips, and color them by departures versus arrivals."""
    departures_field = quote_field_name(layer, "n_departures")
    arrivals_field = quote_field_name(layer, "n_arrivals")
    max_trip_count = (
        sample_field_values(layer, "n_departures", "n_arrivals").sum(axis=0).max(initial=1)
    )
    classes = (
        (BLUE, tr("Mostly departures")),
        (GRAY, tr("Similar numbers of departures and arrivals")),
        (ORANGE, tr("Mostly arrivals")),
    )
    size_expression = f"0.8 + 5 * sqrt(({departures_field} + {arrivals_field}) / {max_trip_count})"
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
        layer,
        f"1 + ({arrivals_field} > 1.5 * {departures_field}) - ({departures_field} > 1.5 * {arrivals_field})",
        categories,
    )
    set_rendering_order(layer, f"{departures_field} + {arrivals_field}", ascending=False)
