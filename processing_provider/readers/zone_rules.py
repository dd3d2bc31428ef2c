"""Reading a polygon layer of speed limits and forbidden zones as `ZoneRules`."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from ...algorithms.anomalies.zone_rules import ZoneRules
from ...algorithms.data.assembly import Fault
from ...algorithms.data.formatting import KMH_PER_MPS
from ...algorithms.data.labels import format_label
from ...algorithms.data.reported_values import find_speed_unit_mps
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ..sources.batch import ReadRequest
from ..sources.source import InputSource
from .zones import ZoneLayer, read_zones

_SPEED_PATTERN = re.compile(r"(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)\s*(.*)")
_TRUE_TEXTS = ("true", "t", "yes", "y", "1", "x", "是")
_FALSE_TEXTS = ("false", "f", "no", "n", "0", "", "否")


class RuleFields(NamedTuple):
    """The names of the fields of a layer of rules. An empty name is unset."""

    name_field: str
    speed_limit_field: str
    forbidden_field: str


def read_zone_rules(
    source: InputSource,
    fields: RuleFields,
    unit_mps: float | None,
    is_planar: bool,
    progress: ProgressCallback,
) -> tuple[ZoneRules, ZoneLayer]:
    """Return the rules of the polygons of `source`, and the layer with the faults of its rows.

    Each feature is a zone. With neither a speed limit field nor a forbidden field, all are
    forbidden. A limit is in the unit that its text states, or else in `unit_mps`, or else in the unit
    that its field's name states, or else in km/h. `is_planar` ignores the CRS.
    """
    layer = read_zones(source, "", is_planar, create_subprogress(progress, 0, 0.8))
    zones = layer.zones
    # The polygons are in the order of their rows.
    zone_names = list(dict.fromkeys(zones.names[zones.zone].tolist()))
    field_names = tuple(dict.fromkeys(filter(None, fields)))
    rows = source.read_rows(
        ReadRequest(field_names, (), needs_geometry=False), create_subprogress(progress, 0.8, 1)
    )
    row_index = np.flatnonzero(layer.faults == Fault.NONE)

    def read_texts(field_name: str) -> dict[object, str]:
        values = rows.get_labels(field_name)[row_index].tolist()
        texts = ("" if value is None else format_label(value).strip() for value in values)
        return dict(zip(zone_names, texts, strict=True))

    default_unit_mps = unit_mps or find_speed_unit_mps(fields.speed_limit_field) or 1 / KMH_PER_MPS
    limits_mps = {
        name: _parse_speed_limit_mps(text, default_unit_mps)
        for name, text in read_texts(fields.speed_limit_field).items()
    }
    is_all_forbidden = not fields.speed_limit_field and not fields.forbidden_field
    rules = ZoneRules(
        zones,
        speed_limits={name: limit_mps for name, limit_mps in limits_mps.items() if limit_mps},
        forbidden=[
            name
            for name, text in read_texts(fields.forbidden_field).items()
            if is_all_forbidden or _parse_forbidden_flag(text)
        ],
        display_names={name: text for name, text in read_texts(fields.name_field).items() if text},
    )
    return rules, layer


def _parse_speed_limit_mps(text: str, default_unit_mps: float) -> float:
    """Return the speed in `text`, such as "30" or "8 kn". An empty text gives 0, for no limit."""
    if not text:
        return 0.0
    match = _SPEED_PATTERN.fullmatch(unicodedata.normalize("NFKC", text))
    if not match or (match[2] and not find_speed_unit_mps(match[2])):
        raise TrackMinerError(
            "SPEED_LIMIT_FIELD contains '{value}', which is not a speed. Use a positive number, "
            "optionally followed by km/h, kn, mph or m/s, or leave it empty for no limit.",
            value=text,
        )
    return float(match[1].replace(",", ".")) * (find_speed_unit_mps(match[2]) or default_unit_mps)


def _parse_forbidden_flag(text: str) -> bool:
    """Return whether `text` means true. Raise `TrackMinerError` unless it means true or false."""
    if text.lower() not in _TRUE_TEXTS + _FALSE_TEXTS:
        raise TrackMinerError(
            "FORBIDDEN_FIELD contains '{value}'. Use true, yes or 1 for a forbidden zone, and "
            "false, no, 0 or an empty value for any other.",
            value=text,
        )
    return text.lower() in _TRUE_TEXTS
