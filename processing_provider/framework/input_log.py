"""Log messages about an input layer: its time range, skipped rows, ids and suitability."""

from __future__ import annotations

import numpy as np

from ...algorithms import Tracks
from ...algorithms.arrays.types import FloatArray
from ...algorithms.cleaning.id_checks import (
    find_near_duplicate_ids,
    has_row_numbers_as_object_ids,
    has_status_codes_as_trip_ids,
)
from ...algorithms.cleaning.screening import count_faults_by_object
from ...algorithms.data.assembly import Fault
from ...algorithms.summary.suitability import evaluate_suitability
from ..readers.tracks import TrackLayer
from ..reports.description import format_suitability_reasons
from ..text import format_utc_time, tr
from .log import ToolLog
from .parameter_values import ParameterValues

_MAX_LISTED_EXAMPLES = 5
_MAX_LISTED_SHARED_IDS = 20


def log_faults_by_object(parameters: ParameterValues, log: ToolLog, tracks: Tracks) -> None:
    """Log the objects with the most skipped rows, and the ids that two sources seem to share."""
    object_ids, fault_counts = count_faults_by_object(tracks)
    skipped_counts = fault_counts.sum(axis=1)
    if len(object_ids) and parameters.read_string("ID_FIELD"):
        top_indices = np.argsort(-skipped_counts, kind="stable")[:_MAX_LISTED_EXAMPLES]
        object_list = ", ".join(
            f"{object_ids[index]} ({skipped_counts[index]:,})" for index in top_indices
        )
        template = tr("Objects with the most skipped rows (row count in brackets): {objects}.")
        log.info(template.format(objects=object_list))
    if len(shared_ids := object_ids[fault_counts[:, Fault.SECOND_SOURCE] > 0]):
        template = tr(
            "Each of these ids seems to be shared by two objects or data feeds, so the fixes of "
            "only one of the two were kept: {objects}."
        )
        object_list = ", ".join(map(str, shared_ids[:_MAX_LISTED_SHARED_IDS].tolist()))
        if len(shared_ids) > _MAX_LISTED_SHARED_IDS:
            object_list += ", \u2026"
        log.warn(template.format(objects=object_list))


def log_id_warnings(parameters: ParameterValues, log: ToolLog, layer: TrackLayer) -> None:
    """Warn if the object ids or trip ids of `layer` suggest a wrong or missing field selection."""
    if parameters.read_string("TRIP_FIELD") and has_status_codes_as_trip_ids(layer.tracks):
        log.warn_with_labels(
            tr(
                "The values of TRIP_FIELD recur like those of a status or a flag, so separate "
                "trips with the same value are merged into one. To end a trip whenever the value "
                "changes, run 'Build trips' with this field as SPLIT_FIELD instead."
            )
        )
    if has_row_numbers_as_object_ids(layer.tracks):
        log.warn_with_labels(
            tr(
                "Every fix has a different id, so no fixes are joined into tracks. Set ID_FIELD to "
                "the field that identifies the moving object, not the row."
            )
        )
    if layer.unused_id_field:
        template = tr(
            "All points are treated as one object, although the field '{field}' has several "
            "values. If that field identifies the objects, choose it as {parameter}."
        )
        log.warn(
            template.format(
                field=layer.unused_id_field, parameter=log.format_parameter_label("ID_FIELD")
            )
        )
    log_similar_ids(log, layer.tracks)


def log_similar_ids(log: ToolLog, tracks: Tracks) -> None:
    """Warn if object ids differ only in letter case or spaces."""
    if similar_id_groups := find_near_duplicate_ids(tracks.unique_object_ids):
        template = tr(
            "Some ids differ only in letter case or spaces, and are treated as different objects: "
            "{ids}."
        )
        group_texts = (
            " / ".join(f"'{object_id}'" for object_id in group)
            for group in similar_id_groups[:_MAX_LISTED_EXAMPLES]
        )
        log.warn(template.format(ids="; ".join(group_texts)))


def log_suitability_warnings(log: ToolLog, tracks: Tracks, topic: str = "") -> None:
    """Warn if `tracks` are unsuitable for the analysis `topic`, or for any topic if it is empty."""
    unsupported_analyses = [
        suitability
        for suitability in evaluate_suitability(tracks)
        if suitability.support_level == "no" and topic in ("", suitability.topic)
    ]
    for reason in format_suitability_reasons(unsupported_analyses):
        log.warn(reason)


def log_time_range(log: ToolLog, start_times: FloatArray, end_times: FloatArray) -> None:
    """Log the earliest and the latest Unix time, so that the user notices misparsed times."""
    if len(start_times):
        template = tr("Times run from {first} to {last}.")
        log.info(
            template.format(
                first=format_utc_time(float(start_times.min())),
                last=format_utc_time(float(end_times.max())),
            )
        )
