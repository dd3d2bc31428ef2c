"""Styles of encounters, groups and frequent sequences."""

from __future__ import annotations

from qgis.core import QgsLineSymbol, QgsSymbol, QgsVectorLayer

from ..text import tr
from .palette import BLUE_RAMP, DARK_GRAY, GRAY, GREEN, ORANGE, PURPLE_RAMP, RED
from .symbols import (
    SymbolLayerProperty,
    create_curved_arrow_symbol,
    create_geometry_generator,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    enable_temporal_range,
    sample_field_values,
    set_categorized_renderer,
    set_data_defined_property,
    set_rendering_order,
    set_top_n_graduated_renderer,
)

_MAX_VISIBLE_SEQUENCES = 25
_MIDDLE_VERTEX_EXPRESSION = "point_n($geometry, ceil(num_points($geometry) / 2))"


def get_encounter_colors_and_labels() -> dict[str, tuple[str, str]]:
    """Return the color and the translated label for each value of the field `kind`."""
    return {
        "together": (ORANGE, tr("Travelling together")),
        "meeting": (RED, tr("Meeting away from sites that others use")),
        "alongside": (BLUE_RAMP[1], tr("Stationary at a site that others also use")),
        "passing": (GRAY, tr("Passing")),
    }


def _create_midpoint_symbol(marker: QgsSymbol) -> QgsSymbol:
    """Return a line symbol that draws `marker` at the middle vertex.

    The line of a stationary encounter or group is too short to be visible.
    """
    return QgsLineSymbol([create_geometry_generator(_MIDDLE_VERTEX_EXPRESSION, marker)])


def apply_encounters_style(layer: QgsVectorLayer) -> None:
    """Draw encounters by `kind`, with "passing" and "alongside" faint and below the others."""
    width_expression = 'min(0.35 + 0.25 * ln(1 + "duration_s" / 300), 1.2)'
    colors_and_labels = get_encounter_colors_and_labels()
    colors = {kind: color for kind, (color, _) in colors_and_labels.items()}

    def create_faint_symbol(color: str, size: float) -> QgsSymbol:
        # The prefix is the alpha channel of #AARRGGBB.
        return _create_midpoint_symbol(
            create_marker_symbol("#70" + color[1:], size, outline_color="transparent")
        )

    meeting_marker = set_data_defined_property(
        create_marker_symbol(colors["meeting"], 2.2),
        SymbolLayerProperty.Size,
        f"1 + 2.2 * {width_expression}",
    )
    symbols_by_kind = {
        "together": set_data_defined_property(
            create_line_symbol(colors["together"], 0.6),
            SymbolLayerProperty.StrokeWidth,
            width_expression,
        ),
        "meeting": _create_midpoint_symbol(meeting_marker),
        "alongside": create_faint_symbol(colors["alongside"], 1.8),
        "passing": create_faint_symbol(colors["passing"], 0.8),
    }
    categories = [
        (kind, symbols_by_kind[kind], label) for kind, (_, label) in colors_and_labels.items()
    ]
    set_categorized_renderer(layer, '"kind"', categories)
    set_rendering_order(
        layer, """array_find(array('passing', 'alongside', 'together', 'meeting'), "kind")"""
    )
    enable_temporal_range(layer)


def apply_groups_style(layer: QgsVectorLayer) -> None:
    """Draw moving groups as arrows labeled with their size, and stationary groups as squares."""
    categories = [
        (1, create_line_symbol(RED, 0.9, has_arrow=True), tr("Travelling together")),
        (
            0,
            _create_midpoint_symbol(create_marker_symbol(GREEN, 2.6, "square")),
            tr("Stationary together"),
        ),
    ]
    set_categorized_renderer(layer, 'if("moving", 1, 0)', categories)
    set_rendering_order(layer, '"moving"')
    enable_temporal_range(layer)
    enable_labels(layer, 'if("moving", "n_objects", NULL)')


def apply_sequences_style(layer: QgsVectorLayer) -> None:
    """Draw the most frequent sequences as curved arrows, graduated by `count`.

    Sequences of a single place are hidden, unless the layer has no longer ones.
    """

    def create_symbol(color: str, level: float) -> QgsSymbol:
        arrows = create_curved_arrow_symbol(color, 0.2 + 0.7 * level)
        arrows.appendSymbolLayer(
            create_geometry_generator(
                "nodes_to_points($geometry)", create_marker_symbol(DARK_GRAY, 1.5)
            )
        )
        return arrows

    has_several_places = sample_field_values(layer, "length")[0] > 1
    candidates = has_several_places if has_several_places.any() else slice(None)
    set_top_n_graduated_renderer(
        layer,
        "count",
        create_symbol,
        tr("{low:,.0f} \u2013 {high:,.0f} {high:occurrence|occurrences}"),
        PURPLE_RAMP,
        _MAX_VISIBLE_SEQUENCES,
        candidates,
    )
    if has_several_places.any():
        layer.renderer().setClassAttribute('"count" * ("length" > 1)')
