"""Encoding and decoding of the routine layer and its sidecar of stored fixes.

The layer has one point for each combination of object, day type, time slot and place.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import Qgis

from ...algorithms.arrays.operations import factorize
from ...algorithms.arrays.types import AnyArray, FloatArray
from ...algorithms.data.fix_store import FixStore
from ...algorithms.data.labels import find_label_indices
from ...algorithms.data.table import Table
from ...algorithms.geometry.geodesy import EARTH, PLANE, is_on_earth
from ...algorithms.prediction.routine.learning import RoutineResult
from ...algorithms.prediction.routine.ranking import BOUNDING_BOX_COLUMNS
from ...algorithms.prediction.routine.routine import (
    IDENTITY_CALIBRATION,
    POOLED_DAY_TYPES,
    WEEKDAY_WEEKEND_DAY_TYPES,
    Routine,
    RoutineSettings,
)
from ...algorithms.prediction.routine.slots import Slots
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.time_zones import DAY_S
from ..schema.crs_adapter import CrsAdapter
from ..sources.source import InputSource
from .stored_layer import StoredLayer, StoredLayerFormat

_UNUSED_PLACE_COORDINATE_M = 1e12
"""A distant center for a place id that no row refers to, so that no fix is assigned to it."""
ROUTINE_LAYER_FORMAT = StoredLayerFormat(
    "dailyroutine",
    2,
    (
        "object_id",
        "day_type",
        "slot",
        "place_id",
        "weight",
        "kind",
        "n_days",
        "slot_total",
        *BOUNDING_BOX_COLUMNS,
    ),
    ("first_time", "last_time"),
    Qgis.GeometryType.Point,
    ("recent", "recent_sum"),
)


def encode_routine_table(result: RoutineResult) -> Table:
    """Return the table of `result`, with the format and settings columns."""
    routine = result.routine
    return ROUTINE_LAYER_FORMAT.add_metadata_columns(
        result.table,
        **_encode_settings(routine.settings),
        planar=not is_on_earth(routine.space),
        calibration=routine.calibration_weights,
    )


def save_routine_sidecar(routine: Routine, path: Path) -> None:
    """Write the fixes and the exact places of `routine`, which an update needs, to `path`."""
    if routine.fix_store is None:
        raise ValueError("The routine stores no fixes.")
    metadata = {
        "settings": _encode_settings(routine.settings),
        "derives_size": routine.is_place_size_derived,
        "planar": not is_on_earth(routine.space),
    }
    arrays = {
        **routine.fix_store.to_arrays(),
        "centres": routine.place_centers,
        "boxes": routine.place_boxes,
        "roaming": routine.is_roaming,
    }
    ROUTINE_LAYER_FORMAT.save_sidecar(path, _compute_checksums(routine), metadata, arrays)


def read_routine_for_update(source: InputSource, progress: ProgressCallback) -> Routine | None:
    """Return the complete routine, with the fixes from its sidecar if it has one.

    The settings of a layer without rows come from the sidecar. Return None if there is neither.
    """
    routine_and_crs = read_routine(source, progress, needs_all_rows=True)
    routine = routine_and_crs[0] if routine_and_crs else None

    def decode_sidecar(metadata: dict[str, Any], arrays: dict[str, AnyArray]) -> Routine:
        fix_store = FixStore.from_arrays(arrays, PLANE if metadata["planar"] else EARTH)
        settings = _decode_settings(metadata["settings"])
        tracks = fix_store.tracks
        # The layer's file format and CRS round the places, so the sidecar's replace them.
        return replace(
            routine or Routine.create_empty(settings, tracks.space, tracks.object_ids.dtype),
            fix_store=fix_store,
            is_place_size_derived=metadata["derives_size"],
            place_centers=arrays["centres"],
            place_boxes=arrays["boxes"],
            is_roaming=arrays["roaming"],
        )

    checksums = _compute_checksums(routine)
    return ROUTINE_LAYER_FORMAT.load_sidecar(source, checksums, decode_sidecar) or routine


def _compute_checksums(routine: Routine | None) -> list[float]:
    """Return three totals of `routine`, which match a sidecar to its layer."""
    if routine is None:
        return [0] * 3
    return [
        int((routine.weight > 0).sum()),
        float(routine.weight.sum()),
        float(routine.time_range.sum()),
    ]


def _encode_settings(settings: RoutineSettings) -> dict[str, Any]:
    """Return `settings` as a JSON object, whose keys are part of the stored format."""
    return {
        "method": settings.method,
        "zone": settings.zone_name,
        "slots": str(settings.slots),
        "place_size": settings.place_size or 0,
        "weekends": settings.weekends,
        **({"max_gap": settings.max_gap} if settings.max_gap else {}),
    }


def _decode_settings(stored: dict[str, Any]) -> RoutineSettings:
    """Decode the settings. Without the key "weekends", weekends are a separate day type."""
    return RoutineSettings(
        stored["method"],
        stored["zone"],
        Slots.parse(stored["slots"]),
        stored["place_size"],
        stored.get("weekends", "apart"),
        stored.get("max_gap"),
    )


def read_routine_for_prediction(
    source: InputSource, progress: ProgressCallback
) -> tuple[Routine, CrsAdapter]:
    """Return the stored routine and its CRS. An empty layer gives a routine without objects."""
    empty_routine = Routine.create_empty(
        RoutineSettings(zone_name="UTC"), PLANE, np.dtype(np.int64)
    )
    return read_routine(source, progress) or (
        empty_routine,
        CrsAdapter.from_source(source, planar=True),
    )


def read_routine(
    source: InputSource, progress: ProgressCallback, needs_all_rows: bool = False
) -> tuple[Routine, CrsAdapter] | None:
    """Return the stored routine, without its sidecar, and its CRS; None if there are no rows.

    With `needs_all_rows`, a filter or selection that omits rows is an error.
    """
    with ROUTINE_LAYER_FORMAT.open_layer(source, progress, needs_all_rows) as stored:
        if not stored.settings:
            return None
        metadata = stored.settings
        rows = stored.rows
        crs_adapter = stored.create_crs_adapter()
        settings = _decode_settings(metadata)
        object_ids, object_index = factorize(stored.get_ids("object_id"))
        day_types = (
            POOLED_DAY_TYPES
            if POOLED_DAY_TYPES[0] in stored.get_ids("day_type")
            else WEEKDAY_WEEKEND_DAY_TYPES
        )
        day_type_index = find_label_indices(np.array(day_types), stored.get_ids("day_type"))
        slot_index = find_label_indices(np.array(settings.slots.labels), stored.get_ids("slot"))
        place_index = stored.get_counts("place_id") - 1
        weight = rows.get_numbers("weight")
        points = crs_adapter.to_cartesian(rows.vertices)
        for name, values in (
            ("day_type", day_type_index),
            ("slot", slot_index),
            ("place_id", place_index),
            ("weight", weight),
            ("geometry", np.abs(points)),
        ):
            if not (values >= 0).all():  # also rejects NaN
                raise ValueError(name)

        time_bin_index = day_type_index * len(settings.slots) + slot_index
        routine = (
            Routine.create_empty(settings, crs_adapter.space, object_ids.dtype)
            .with_objects(object_ids)
            .with_cleared_counts(day_types)
        )
        routine.time_range[object_index] = np.column_stack(
            [stored.get_times("first_time"), stored.get_times("last_time")]
        )
        routine.n_days[object_index, time_bin_index] = stored.get_counts("n_days")
        routine.total_weight[object_index, time_bin_index] = rows.get_numbers("slot_total")
        recency_weight, total_recency_weight = _read_recency_weights(stored)
        routine.total_recency_weight[object_index, time_bin_index] = total_recency_weight

        place_count = place_index.max() + 1
        place_centers = np.full((place_count, 3), _UNUSED_PLACE_COORDINATE_M)
        place_centers[place_index] = points
        is_roaming = np.zeros(place_count, dtype=bool)
        is_roaming[place_index] = rows.get_labels("kind") == "roaming"
        place_boxes = np.zeros((place_count, 4))
        place_boxes[place_index] = np.column_stack(
            [rows.get_numbers(name) for name in BOUNDING_BOX_COLUMNS]
        )
        # Since format 2, which added "calibration", the roaming row of an observed time bin holds
        # the bin's center. It is kept even if its weight is 0 because all time was spent at places.
        is_bin_center = (
            is_roaming[place_index]
            & (routine.total_weight[object_index, time_bin_index] > 0)
            & ("calibration" in metadata)
        )
        row_order = np.lexsort((place_index, time_bin_index, object_index))
        row_order = row_order[((weight > 0) | is_bin_center)[row_order]]
        routine = replace(
            routine,
            object_index=object_index[row_order],
            time_bin_index=time_bin_index[row_order],
            place_index=place_index[row_order],
            weight=weight[row_order],
            recency_weight=recency_weight[row_order],
            calibration_weights=tuple(metadata.get("calibration", IDENTITY_CALIBRATION)),
            place_centers=place_centers,
            place_boxes=place_boxes,
            is_roaming=is_roaming,
        )
        return routine, crs_adapter


def _read_recency_weights(stored: StoredLayer) -> tuple[FloatArray, FloatArray]:
    """Return the recency weight of each row, and the total of the row's time bin.

    Format 1 stores neither, so all its weight is dated to the middle of the object's record.
    """
    rows = stored.rows
    if "calibration" in stored.settings:
        return rows.get_numbers("recent"), rows.get_numbers("recent_sum")
    middle_day = (stored.get_times("last_time") - stored.get_times("first_time")) / 2 / DAY_S + 1
    factor = middle_day if stored.settings["method"] == "auto" else 1
    return factor * rows.get_numbers("weight"), factor * rows.get_numbers("slot_total")
