"""Encoding and decoding of the daily co-occurrence table and its sidecar of stored fixes."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...algorithms.arrays.types import AnyArray
from ...algorithms.cooccurrence.daily_coverage import DayCoverage
from ...algorithms.cooccurrence.daily_table import (
    METHOD_FIVE_INSTANTS,
    DailySettings,
    DailyTable,
    DailyTableInputs,
)
from ...algorithms.data.fix_store import FixStore
from ...algorithms.data.id_types import unify_ids
from ...algorithms.data.table import Table
from ...algorithms.data.visits import Visits
from ...algorithms.geometry.geodesy import EARTH, PLANE, is_on_earth
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.time_zones import DAY_S
from ..sources.source import InputSource
from .stored_layer import StoredLayerFormat, encode_setting

_LABEL_FIELDS = ("task_a", "task_b", "zone_a", "zone_b")
_NUMERIC_FIELDS = ("duration_s", "tracked_s", "distance_m")
COOCCURRENCE_LAYER_FORMAT = StoredLayerFormat(
    "dailycooccurrence",
    2,
    ("object_a", "object_b", *_LABEL_FIELDS, *_NUMERIC_FIELDS),
    ("date", "start_time", "end_time"),
)


def encode_cooccurrence_table(daily: DailyTable) -> Table:
    """Return the table of `daily`, with the format and settings columns."""
    return COOCCURRENCE_LAYER_FORMAT.add_metadata_columns(
        daily.table,
        **_encode_settings(daily.settings),
        days=daily.days,
        edge_days=daily.edge_days,
        basis=daily.visit_source,
    )


def save_cooccurrence_sidecar(daily: DailyTable, path: Path) -> None:
    """Write the inputs of `daily`, which a later update needs, to the sidecar file `path`."""
    inputs = daily.ledger
    if inputs is None or inputs.fix_store is None:
        raise ValueError("The daily table stores no fixes.")
    metadata = {
        "settings": _encode_settings(daily.settings),
        "days": daily.days,
        "asked": _encode_settings(inputs.requested_settings),
        "is_screened": inputs.is_screened,
        "basis": inputs.visit_source,
        "planar": not is_on_earth(inputs.fix_store.tracks.space),
    }
    arrays = {
        **inputs.fix_store.to_arrays(),
        "sealed": inputs.sealed_days,
        **_encode_visits(inputs.explicit_visits),
    }
    COOCCURRENCE_LAYER_FORMAT.save_sidecar(path, _compute_checksums(daily), metadata, arrays)


def read_cooccurrence_for_update(
    source: InputSource, progress: ProgressCallback
) -> DailyTable | None:
    """Return the complete table, with the inputs from its sidecar if it has one.

    The settings of a table without rows come from the sidecar. Return None if there is neither.
    """
    daily = read_cooccurrence_table(source, progress, needs_all_rows=True)

    def decode_sidecar(metadata: dict[str, Any], arrays: dict[str, AnyArray]) -> DailyTable:
        fix_store = FixStore.from_arrays(arrays, PLANE if metadata["planar"] else EARTH)
        empty_table = DailyTable(
            _decode_settings(metadata["settings"]), metadata["days"] and tuple(metadata["days"])
        )
        inputs = DailyTableInputs(
            _decode_settings(metadata["asked"]),
            fix_store,
            metadata["basis"],
            _decode_visits(arrays),
            arrays["sealed"],
            metadata["is_screened"],
        )
        return replace(empty_table if daily is None else daily, ledger=inputs)

    daily_with_inputs = COOCCURRENCE_LAYER_FORMAT.load_sidecar(
        source, _compute_checksums(daily), decode_sidecar
    )
    return daily if daily_with_inputs is None else daily_with_inputs


def _encode_settings(settings: DailySettings) -> dict[str, Any]:
    """Return `settings` as a JSON object, whose keys are part of the stored format."""
    return {
        "max_distance": encode_setting(settings.max_distance),
        "max_gap": encode_setting(settings.max_gap),
        "min_overlap": encode_setting(settings.min_overlap),
        "zone_name": settings.zone_name,
        "include_same_day": settings.include_same_day,
        "method": settings.method,
    }


def _decode_settings(stored: dict[str, Any]) -> DailySettings:
    """Decode the settings. Format 1 lacks the key "method": it had only one method."""
    return DailySettings(
        max_distance=stored["max_distance"],
        max_gap=stored["max_gap"],
        min_overlap=stored["min_overlap"],
        zone_name=stored["zone_name"],
        include_same_day=stored["include_same_day"],
        method=stored.get("method", METHOD_FIVE_INSTANTS),
    )


def _encode_visits(visits: Visits | None) -> dict[str, AnyArray]:
    """Return the sidecar's arrays for the visits of the `VISITS` parameter, if there are any."""
    if visits is None:
        return {}
    if visits.tasks is None:
        raise ValueError("The explicit visits have no task column.")
    return {
        "listed_object_ids": visits.object_ids,
        "listed_place_ids": visits.place_ids,
        "listed_start": visits.start,
        "listed_end": visits.end,
        "listed_row": visits.row,
        "listed_tasks": visits.tasks,
    }


def _decode_visits(arrays: dict[str, AnyArray]) -> Visits | None:
    """Return the visits that `_encode_visits` stored in `arrays`, if there are any."""
    if "listed_object_ids" not in arrays:
        return None
    return Visits(
        object_ids=arrays["listed_object_ids"],
        place_ids=arrays["listed_place_ids"],
        start=arrays["listed_start"],
        end=arrays["listed_end"],
        row=arrays["listed_row"],
        tasks=arrays["listed_tasks"],
    )


def _compute_checksums(daily: DailyTable | None) -> list[float]:
    """Return the row count and four column sums, which match a sidecar to its table."""
    if daily is None or not len(daily):
        return [0] * 5
    columns = (daily.day, daily.duration_s, daily.tracked_s, daily.distance_m)
    return [len(daily), *(float(np.nansum(column)) for column in columns)]


def read_cooccurrence_table(
    source: InputSource, progress: ProgressCallback, needs_all_rows: bool = False
) -> DailyTable | None:
    """Return the stored table without its sidecar, or None if the layer has no rows.

    With `needs_all_rows`, a filter or selection that omits rows is an error.
    """
    with COOCCURRENCE_LAYER_FORMAT.open_layer(source, progress, needs_all_rows) as stored:
        if not stored.settings:
            return None
        metadata = stored.settings
        rows = stored.rows
        midnight = stored.get_times("date")
        for name, values in (
            ("date", midnight),
            ("duration_s", rows.get_numbers("duration_s")),
            ("tracked_s", rows.get_numbers("tracked_s")),
        ):
            if np.isnan(values).any():
                raise ValueError(name)
        # A format without field types can give numbers for one column, and text for the other.
        object_a, object_b = unify_ids(stored.get_ids("object_a"), stored.get_ids("object_b"))
        return DailyTable(
            _decode_settings(metadata),
            metadata["days"] and tuple(metadata["days"]),
            day=(midnight // DAY_S).astype(np.int64),
            object_a=object_a,
            object_b=object_b,
            start=stored.get_times("start_time"),
            end=stored.get_times("end_time"),
            ledger=None,
            change=None,
            edge_days=tuple(
                DayCoverage(*map(int, coverage)) for coverage in metadata.get("edge_days", ())
            ),
            visit_source=metadata.get("basis", ""),
            task_a=rows.get_labels("task_a"),
            task_b=rows.get_labels("task_b"),
            zone_a=rows.get_labels("zone_a"),
            zone_b=rows.get_labels("zone_b"),
            duration_s=rows.get_numbers("duration_s"),
            tracked_s=rows.get_numbers("tracked_s"),
            distance_m=rows.get_numbers("distance_m"),
        )
