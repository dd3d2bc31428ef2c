"""Styles of predicted encounters and arrivals, whose color and size show their probability."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsSymbol, QgsVectorLayer

from .palette import RED, YELLOW_RED_RAMP
from .symbols import (
    build_object_label_expression,
    compute_top_n_threshold,
    create_line_symbol,
    create_marker_symbol,
    enable_labels,
    quote_field_name,
    set_graduated_renderer,
)

_MAX_LABELS = 12
"""Only about this many of the most probable events are labelled."""
_PROBABILITY_BREAKS = (0, 0.25, 0.5, 0.75, 1)
_PROBABILITY_COLORS = (*YELLOW_RED_RAMP[1:3], RED, YELLOW_RED_RAMP[4])


def apply_predicted_encounters_style(layer: QgsVectorLayer) -> None:
    """Draw each encounter as a diamond, and label the most probable with both objects."""
    _set_probability_renderer(
        layer, lambda color, level: create_marker_symbol(color, 2.6 + 2.6 * level, "diamond")
    )
    prefix = "name" if layer.fields().lookupField("name_a") >= 0 else "object"
    _label_most_probable(layer, f"""concat("{prefix}_a", ' + ', "{prefix}_b")""")


def apply_predicted_arrivals_style(layer: QgsVectorLayer) -> None:
    """Draw each arriving object as a dot, and label the most probable with the object and zone."""
    _set_probability_renderer(
        layer, lambda color, level: create_marker_symbol(color, 2 + 1.6 * level)
    )
    object_label = build_object_label_expression(layer)
    _label_most_probable(layer, f"""concat({object_label}, ' \u2192 ', "place_id")""")


def apply_event_paths_style(layer: QgsVectorLayer) -> None:
    """Draw each path to a predicted event as an arrow."""
    _set_probability_renderer(
        layer, lambda color, level: create_line_symbol(color, 0.25 + 0.45 * level, has_arrow=True)
    )


def _set_probability_renderer(
    layer: QgsVectorLayer, create_symbol: Callable[[str, float], QgsSymbol]
) -> None:
    """Draw `layer` in four classes of `probability`. `create_symbol` takes a color and a level."""
    set_graduated_renderer(
        layer,
        "probability",
        create_symbol,
        "{low:.0%} \u2013 {high:.0%}",
        _PROBABILITY_COLORS,
        _PROBABILITY_BREAKS,
    )


def _label_most_probable(layer: QgsVectorLayer, text_expression: str) -> None:
    """Label the most probable features with `text_expression` and their probability."""
    probability = quote_field_name(layer, "probability")
    threshold = compute_top_n_threshold(layer, "probability", _MAX_LABELS)
    label = f"concat({text_expression}, ': ', round(100 * {probability}), '%')"
    enable_labels(layer, f"if({probability} >= {threshold}, {label}, NULL)", size=7)
