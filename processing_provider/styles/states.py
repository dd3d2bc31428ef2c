"""The styles of points and segments with a movement state, and the colors and names of states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qgis.core import Qgis, QgsSymbol, QgsVectorLayer

from ...algorithms.arrays.types import LabelArray
from ..text import tr
from .palette import CATEGORICAL_COLORS, GRAY
from .symbols import (
    create_line_symbol,
    create_marker_symbol,
    enable_temporal_range,
    quote_field_name,
    set_categorized_renderer,
)

NO_STATE_COLOR = GRAY


class StateCategory(NamedTuple):
    """How one state is shown, alike on each map and in the report."""

    value: object
    """The value of the field `state`."""
    name: str
    color: str


def list_state_categories(states: LabelArray, are_labels: bool) -> list[StateCategory]:
    """Return a category for each of `states`. Names are translated unless they are users' labels."""
    translations = {
        "very slow": tr("very slow"),
        "slow": tr("slow"),
        "medium slow": tr("medium slow"),
        "medium": tr("medium"),
        "medium fast": tr("medium fast"),
        "fast": tr("fast"),
        "very fast": tr("very fast"),
    }
    return [
        StateCategory(state, str(state) if are_labels else translations[state], color)
        for state, color in zip(states.tolist(), CATEGORICAL_COLORS, strict=False)
    ]


def apply_states_style(categories: Sequence[StateCategory], layer: QgsVectorLayer) -> None:
    """Color points or segments by state, and filter segments by time."""
    is_line = layer.geometryType() == Qgis.GeometryType.Line

    def create_symbol(color: str) -> QgsSymbol:
        if is_line:
            return create_line_symbol(color, 0.5)
        return create_marker_symbol(color, 1.3, outline_color="transparent")

    legend_categories = [(value, create_symbol(color), name) for value, name, color in categories]
    if is_line:
        enable_temporal_range(layer)
    else:
        legend_categories.append((None, create_symbol(NO_STATE_COLOR), tr("No state")))
    set_categorized_renderer(layer, quote_field_name(layer, "state"), legend_categories)
