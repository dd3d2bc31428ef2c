"""Styles of daily routines, their regions and routes, and the predictions from them."""

from __future__ import annotations

from bisect import bisect_right

from qgis.core import QgsVectorLayer

from ..text import tr
from .palette import BLUE_RAMP, GRAY, RED, YELLOW_RED_RAMP
from .places import get_place_label_field
from .symbols import (
    SymbolLayerProperty,
    build_object_label_expression,
    compute_top_n_threshold,
    create_fill_symbol,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    get_object_label_field,
    quote_field_name,
    set_categorized_renderer,
    set_data_defined_property,
    set_rendering_order,
    set_top_n_graduated_renderer,
    set_unique_value_renderer,
)

_MAX_DETAILED_OBJECTS = 12
_MAX_VISIBLE_ROUTES = 24
_MAX_LABELED_PREDICTIONS = 144
_MAX_VISIBLE_REGIONS = 30
_TIME_OF_DAY_COLORS = ("#3d3d8f", "#17becf", "#66a61e", "#e6c300", "#e8710a", "#9e1b55")


def apply_routine_style(layer: QgsVectorLayer) -> None:
    """Draw each object's top place in each time slot, except for weekend slots.

    Later slots have smaller markers, so that the markers at one place form concentric rings. With
    more than `_MAX_DETAILED_OBJECTS` objects, only the slots that contain 03:00 and 13:00 are
    visible at first.
    """
    object_ids = layer.uniqueValues(
        layer.fields().lookupField("object_id"), _MAX_DETAILED_OBJECTS + 1
    )
    has_many_objects = len(object_ids) > _MAX_DETAILED_OBJECTS
    slots = sorted(layer.uniqueValues(layer.fields().lookupField("slot")))
    categories = [
        (
            slot,
            create_marker_symbol(
                _TIME_OF_DAY_COLORS[slot_index * len(_TIME_OF_DAY_COLORS) // len(slots)],
                (5 - 4 * slot_index / len(slots)) * (0.55 if has_many_objects else 1),
            ),
            slot,
        )
        for slot_index, slot in enumerate(slots)
    ]
    set_categorized_renderer(
        layer,
        """if("rank" = 1 AND "basis" = 'slot' AND "day_type" != 'weekend', "slot", '')""",
        categories,
    )
    set_rendering_order(layer, '"slot"')
    if has_many_objects and slots:
        start_times = [slot[:5] for slot in slots]  # HH:MM
        visible_indices = {
            (bisect_right(start_times, time) - 1) % len(slots) for time in ("03:00", "13:00")
        }
        for slot_index in set(range(len(slots))) - visible_indices:
            layer.renderer().updateCategoryRenderState(slot_index, False)


def apply_routine_regions_style(layer: QgsVectorLayer) -> None:
    """Draw the regions with the highest `weight`, labeled with their names or ids."""
    set_top_n_graduated_renderer(
        layer,
        "weight",
        lambda color, _: create_fill_symbol("#70" + color[1:], outline_color=color),
        "",
        YELLOW_RED_RAMP[1:],
        _MAX_VISIBLE_REGIONS,
    )
    renderer = layer.renderer()
    labels = [tr("High use"), tr("Higher use"), tr("Very high use"), tr("Highest use")]
    visible_class_count = sum(class_range.renderState() for class_range in renderer.ranges())
    for class_index, label in enumerate([*labels[: visible_class_count - 1], labels[-1]]):
        renderer.updateRangeLabel(class_index, label)
    enable_labels(layer, quote_field_name(layer, get_place_label_field(layer)), size=7)


def apply_routine_routes_style(layer: QgsVectorLayer) -> None:
    """Color routes by object or, if there are many, show only those with the highest `regularity`."""
    if layer.featureCount() <= _MAX_VISIBLE_ROUTES:
        set_unique_value_renderer(
            layer,
            get_object_label_field(layer),
            lambda color: create_line_symbol(color, 0.5, has_arrow=True),
        )
        return
    min_regularity = compute_top_n_threshold(layer, "regularity", _MAX_VISIBLE_ROUTES)
    set_categorized_renderer(
        layer,
        f'"regularity" >= {min_regularity - 1e-9}',
        [
            (1, create_line_symbol(BLUE_RAMP[2], 0.35), tr("Objects with the highest regularity")),
            (0, create_line_symbol(GRAY, 0.15), tr("Objects with lower regularity")),
        ],
    )
    layer.renderer().updateCategoryRenderState(1, False)


def apply_routine_predictions_style(layer: QgsVectorLayer) -> None:
    """Color predicted places by `rank` and `basis`, and size them by `probability`."""
    size_expression = f"1.4 + 3.5 * sqrt(coalesce({quote_field_name(layer, 'probability')}, 0))"
    category_styles = [
        ("first", RED, tr("Most likely place")),
        ("fallback", GRAY, tr("Fallback (no training data for this object and time slot)")),
        ("other", BLUE_RAMP[1], tr("Other candidate places")),
    ]
    set_categorized_renderer(
        layer,
        """if("rank" > 1, 'other', if("basis" = 'slot', 'first', 'fallback'))""",
        [
            (
                value,
                set_data_defined_property(
                    create_marker_symbol(color, 3), SymbolLayerProperty.Size, size_expression
                ),
                label,
            )
            for value, color, label in category_styles
        ],
    )
    set_rendering_order(layer, '"rank"', ascending=False)
    if layer.featureCount() <= _MAX_LABELED_PREDICTIONS:
        enable_labels(
            layer, f'if("rank" = 1, {build_object_label_expression(layer)}, NULL)', size=7
        )
