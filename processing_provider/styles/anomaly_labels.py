"""The label and color of each anomaly type, which all maps and reports share."""

from __future__ import annotations

from ..text import tr
from .palette import BLUE, DARK_GRAY, GREEN, ORANGE, RED


def get_anomaly_labels_and_colors() -> dict[str, tuple[str, str]]:
    """Return the translated label and the color for each value of the field `reason`."""
    return {
        "off route": (tr("Off route"), RED),
        "wrong way": (tr("Wrong direction"), "#9c4fb8"),
        "too fast": (tr("Too fast"), ORANGE),
        "too slow": (tr("Too slow"), BLUE),
        "unusual stop": (tr("Unusual stop"), "#9e1b55"),
        "silence": (tr("Gap in the record"), DARK_GRAY),
        "jump": (tr("Position jump"), GREEN),
        "erratic course": (tr("Erratic course"), "#0e7a85"),
        "speed limit": (tr("Speed limit exceeded"), "#a88600"),
        "forbidden zone": (tr("Forbidden zone"), "#e7548f"),
    }
