"""Styles of visits, port calls, places, flows between places and next-place predictions."""

from __future__ import annotations

import numpy as np
from qgis.core import (
    NULL,
    QgsCategorizedSymbolRenderer,
    QgsCentroidFillSymbolLayer,
    QgsGraduatedSymbolRenderer,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..text import tr
from .palette import BLUE, BLUE_RAMP, DARK_GRAY, GRAY, GREEN, PURPLE_RAMP, RED, YELLOW_RED_RAMP
from .symbols import (
    SymbolLayerProperty,
    build_object_label_expression,
    compute_top_n_threshold,
    create_curved_arrow_symbol,
    create_fill_symbol,
    create_geometry_generator,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    enable_temporal_range,
    quote_field_name,
    set_categorized_renderer,
    set_data_defined_property,
    set_graduated_renderer,
    set_rendering_order,
    set_top_n_graduated_renderer,
    set_unique_value_renderer,
)

_MAX_LABELED_PLACES = 15
_MAX_VISIBLE_FLOWS = 60
_PLACE_NAME_EXPRESSION = """nullif("place_name", to_string("place_id"))"""
"""The name of a place, or NULL if it has none."""


def get_place_label_field(layer: QgsVectorLayer) -> str:
    """Return "place_name" if `layer` has that field, and otherwise "place_id"."""
    return "place_name" if layer.fields().lookupField("place_name") >= 0 else "place_id"


def add_default_category(layer: QgsVectorLayer) -> None:
    """Draw in gray the values that a categorized renderer of `layer` does not list."""
    renderer = layer.renderer()
    if isinstance(renderer, QgsCategorizedSymbolRenderer):
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(GRAY))
        renderer.addCategory(QgsRendererCategory(NULL, symbol, tr("Other")))


def apply_port_calls_style(layer: QgsVectorLayer) -> None:
    """Color calls by their wait, with longer waits larger. Calls without a berth are triangles."""
    wait_field = quote_field_name(layer, "wait_s")
    labels = (tr("No wait"), tr("Waited under 6 h"), tr("Waited 6 to 24 h"), tr("Waited over 24 h"))
    shape_expression = """if("berth" IS NULL, 'equilateral_triangle', 'circle')"""
    categories = [
        (
            class_index,
            set_data_defined_property(
                create_marker_symbol(color, 2 + 0.7 * class_index, outline_color="#80404040"),
                SymbolLayerProperty.Name,
                shape_expression,
            ),
            label,
        )
        for class_index, (color, label) in enumerate(
            zip((BLUE, *YELLOW_RED_RAMP[2:]), labels, strict=True)
        )
    ]
    # No row has this value: the category only explains the shape in the legend.
    categories.append(
        (-1, create_marker_symbol(GRAY, 3, "equilateral_triangle"), tr("Waited, but did not berth"))
    )
    class_expression = f"({wait_field} > 0) + ({wait_field} > 21600) + ({wait_field} > 86400)"
    set_categorized_renderer(layer, class_expression, categories)
    set_rendering_order(layer, wait_field, ascending=False)
    enable_temporal_range(layer, "arrival", "departure")


def apply_visits_style(layer: QgsVectorLayer) -> None:
    """Draw visits in four classes of `duration_s`, with longer visits larger and darker."""
    sizes_by_range_minutes = {(0, 15): 1.2, (15, 60): 1.7, (60, 360): 2.3, (360, np.inf): 3.0}
    ranges = [
        QgsRendererRange(
            60 * low_minutes, min(60 * high_minutes, 1e12), create_marker_symbol(color, size), label
        )
        for ((low_minutes, high_minutes), size), color, label in zip(
            sizes_by_range_minutes.items(), BLUE_RAMP[1:], _get_duration_labels(), strict=True
        )
    ]
    layer.setRenderer(QgsGraduatedSymbolRenderer("duration_s", ranges))
    set_rendering_order(layer, "duration_s", ascending=False)
    enable_temporal_range(layer)


def apply_zone_visits_style(layer: QgsVectorLayer) -> None:
    """Color visits by zone."""
    set_unique_value_renderer(
        layer, get_place_label_field(layer), lambda color: create_marker_symbol(color, 1.8)
    )
    enable_temporal_range(layer)


def apply_places_style(layer: QgsVectorLayer) -> None:
    """Draw each place's outline, and a disc that shows its number of visits at any map scale."""

    def create_symbol(color: str, level: float) -> QgsSymbol:
        outline = create_fill_symbol(f"#50{color[1:]}", outline_color=DARK_GRAY)
        disc = QgsCentroidFillSymbolLayer()
        disc.setSubSymbol(
            create_marker_symbol(color, 1.5 + 5.5 * level**1.5, outline_color="#80404040")
        )
        outline.appendSymbolLayer(disc)
        return outline

    set_graduated_renderer(
        layer,
        "n_visits",
        create_symbol,
        tr("{low:,.0f} \u2013 {high:,.0f} {high:visit|visits}"),
        YELLOW_RED_RAMP,
    )
    if get_place_label_field(layer) == "place_name":
        enable_labels(layer, _PLACE_NAME_EXPRESSION)


def apply_place_statistics_style(layer: QgsVectorLayer) -> None:
    """Size places by their number of visits, and color them by their median dwell time.

    The most visited places are labeled with both values.
    """
    if not layer.isSpatial():
        return
    visits_field = quote_field_name(layer, "n_visits")
    dwell_field = quote_field_name(layer, "median_dwell_s")
    full_size_count = max(compute_top_n_threshold(layer, "n_visits", 1), 30)
    size_expression = f"1.5 + 7.5 * sqrt({visits_field} / {full_size_count})"
    labels = [*_get_duration_labels(), tr("Dwell time unknown (too few departures observed)")]
    categories = [
        (
            class_index,
            set_data_defined_property(
                create_marker_symbol(color, 3, outline_color="#80404040"),
                SymbolLayerProperty.Size,
                size_expression,
            ),
            label,
        )
        for class_index, (color, label) in enumerate(
            zip((*YELLOW_RED_RAMP[1:], GRAY), labels, strict=True)
        )
    ]
    class_expression = f"({dwell_field} > 900) + ({dwell_field} > 3600) + ({dwell_field} > 21600)"
    set_categorized_renderer(layer, f"if({dwell_field} IS NULL, 4, {class_expression})", categories)
    set_rendering_order(layer, visits_field, ascending=False)
    minutes_expression = f"round({dwell_field} / 60) || ' min'"
    hours_expression = f"round({dwell_field} / 3600, 1) || ' h'"
    dwell_expression = f"if({dwell_field} < 5400, {minutes_expression}, {hours_expression})"
    place_field = quote_field_name(layer, get_place_label_field(layer))
    label_expression = (
        f"""concat({place_field}, ': ', {visits_field}, ' \u00d7 ' || {dwell_expression})"""
    )
    min_labeled_count = compute_top_n_threshold(layer, "n_visits", _MAX_LABELED_PLACES)
    enable_labels(layer, f"if({visits_field} >= {min_labeled_count}, {label_expression}, NULL)")


def apply_home_and_work_style(layer: QgsVectorLayer) -> None:
    """Draw places by `role`, and label each home with its object."""
    if not layer.isSpatial():
        return
    categories = [
        ("home", create_marker_symbol(GREEN, 4, "triangle"), tr("Main place at night")),
        ("work", create_marker_symbol(BLUE, 3.2, "square"), tr("Main place in weekday daytime")),
        ("other", create_marker_symbol(GRAY, 1), tr("Other places")),
    ]
    set_categorized_renderer(layer, "role", categories)
    set_rendering_order(layer, """ "role" <> 'other'""")
    enable_labels(
        layer, f"""if("role" = 'home', {build_object_label_expression(layer)}, NULL)""", size=7
    )


def _get_duration_labels() -> list[str]:
    """Return the translated labels of the four duration classes, shortest first."""
    return [tr("Under 15 min"), tr("15 to 60 min"), tr("1 to 6 h"), tr("Over 6 h")]


def apply_place_flows_style(layer: QgsVectorLayer) -> None:
    """Draw the largest flows between places as curved arrows, graduated by `count`."""
    set_top_n_graduated_renderer(
        layer,
        "count",
        lambda color, level: create_curved_arrow_symbol(color, 0.25 + 1.3 * level**2, 0.9),
        tr("{low:,.0f} \u2013 {high:,.0f} {high:move|moves}"),
        PURPLE_RAMP,
        _MAX_VISIBLE_FLOWS,
    )


def apply_next_places_style(layer: QgsVectorLayer) -> None:
    """Draw a line from each object to each of its predicted places, sized by `probability`.

    The predictions for stationary objects are gray, and only the most likely is visible at first.
    """
    if not layer.isSpatial():
        return
    probability_field = quote_field_name(layer, "probability")
    origin_expression = 'make_point("from_x", "from_y")'

    def create_symbol(color: str, is_most_likely: bool, origin_shape: str) -> QgsSymbol:
        marker = set_data_defined_property(
            create_marker_symbol(color, 3),
            SymbolLayerProperty.Size,
            f"1.6 + 4 * sqrt({probability_field})",
        )
        line = set_data_defined_property(
            create_line_symbol(color, 0.3, is_dashed=not is_most_likely),
            SymbolLayerProperty.StrokeWidth,
            f"0.15 + 0.9 * {probability_field}",
        )
        marker.insertSymbolLayer(
            0, create_geometry_generator(f"make_line({origin_expression}, $geometry)", line)
        )
        marker.appendSymbolLayer(
            create_geometry_generator(
                origin_expression, create_marker_symbol(DARK_GRAY, 2.2, origin_shape)
            )
        )
        return marker

    set_categorized_renderer(
        layer,
        """ "state" || if("rank" = 1, '', ', other')""",
        [
            (
                "under way",
                create_symbol(RED, True, "diamond"),
                tr("Moving object: most likely next place"),
            ),
            (
                "under way, other",
                create_symbol(BLUE_RAMP[1], False, "diamond"),
                tr("Moving object: other candidate places"),
            ),
            (
                "at rest",
                create_symbol(GRAY, True, "square"),
                tr("Stationary object: most likely next place"),
            ),
            (
                "at rest, other",
                create_symbol(GRAY, False, "square"),
                tr("Stationary object: other candidate places"),
            ),
        ],
    )
    layer.renderer().updateCategoryRenderState(3, False)
    set_rendering_order(layer, """ "rank" + if("state" = 'at rest', 1000, 0)""", ascending=False)
    label_expression = (
        f"{build_object_label_expression(layer)} || ': ' || round(100 * {probability_field}) || '%'"
    )
    if get_place_label_field(layer) == "place_name":
        label_expression = f"concat({label_expression}, ' \u2192 ' || {_PLACE_NAME_EXPRESSION})"
    enable_labels(
        layer, f"""if("rank" = 1 AND "state" = 'under way', {label_expression}, NULL)""", size=7
    )
