"""Detection of the fields that hold a layer's object ids, times and object names.

A run uses it to detect an id field that the user did not select. The dialogs use it to preselect
fields: from the previous run's selection, or else with the core's `detect_columns`.
"""

from __future__ import annotations

import json
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsMessageLog,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProject,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays.operations import sample_stratified_indices
from ...algorithms.arrays.types import AnyArray, FloatArray, LabelArray
from ...algorithms.column_detection.detection import detect_columns, sample_row_indices
from ...algorithms.column_detection.layouts import IMPORTED_LAYOUT_NAME, match_layout
from ...algorithms.column_detection.object_ids import (
    IdEvidence,
    NameRank,
    list_id_candidates,
    rank_id_name,
)
from ...algorithms.errors import TrackMinerError
from ...algorithms.geometry.geodesy import Space
from ..sources.feature_reader import format_attribute_value, iter_source_features
from ..sources.source import InputSource

REMEMBERED_PARAMETER_NAMES = (
    "ID_FIELD",
    "TIME_FIELD",
    "NAME_FIELD",
    "CLOCK_FIELD",
    "TIME_FORMAT",
    "TIME_ZONE",
    "ERROR_FIELD",
    "ERROR_KIND",
    "SPEED_FIELD",
    "SPEED_UNIT",
    "COURSE_FIELD",
)
"""The parameters whose values are stored on the input layer after a run."""
_SELECTION_PROPERTY = "trackminer/fields"
"""The key of the layer's custom property that holds those values as JSON."""
_ID_FIELD_TYPES = (QMetaType.Type.QString, QMetaType.Type.Int, QMetaType.Type.LongLong)
_MAX_ID_CANDIDATES = 12
_SAMPLE_HEAD_SIZE = 3000
"""The number of features that are sampled from the start of a layer."""
_SAMPLE_SCATTERED_SIZE = 2000
"""The number of features that are sampled from the rest of a layer."""
_CLOCK_SAMPLE_SIZE = 200
"""The number of features in which a time-of-day field is sought."""
_RANDOM_ACCESS_PROVIDERS = ("ogr", "memory", "delimitedtext")
"""The data providers from which scattered features are requested by id."""


def find_id_fields_by_name(field_names: Iterable[str]) -> list[str]:
    """Return those of `field_names` that are common names of an id field, the most likely first."""
    return [
        name for name in list_id_candidates(field_names) if rank_id_name(name) <= NameRank.TRACK
    ]


def list_candidate_id_fields(
    source: InputSource, excluded_names: Collection[str]
) -> tuple[str, ...]:
    """Return the fields that may hold object ids: by name first, then text and integer fields."""
    names = (
        field.name()
        for field in source.feature_source.fields()
        if field.name() not in excluded_names
        and (field.type() in _ID_FIELD_TYPES or find_id_fields_by_name([field.name()]))
    )
    return tuple(list_id_candidates(names))[:_MAX_ID_CANDIDATES]


def find_time_of_day_field(source: InputSource, date_field: str) -> str:
    """Return the field with the times of day of the dates in `date_field`, or "" if there is none."""
    request = QgsFeatureRequest().setLimit(_CLOCK_SAMPLE_SIZE)
    features = list(iter_source_features(source.feature_source, request))
    columns = _build_columns(source.feature_source.fields(), features)
    return detect_columns(columns, time=date_field, ids="").clock


def require_single_object(
    columns: dict[str, LabelArray], time: FloatArray, x: FloatArray, y: FloatArray, space: Space
) -> str:
    """Raise an error if one of `columns` separates the fixes into the tracks of several objects.

    Parameters
    ----------
    columns
        The values of each candidate id field, of shape (n_fixes,).
    time, x, y
        Shape (n_fixes,): the Unix time and the coordinates in `space`.
    space
        The Earth or the plane.

    Returns
    -------
    str
        A field that is named like an id field and has several values, for a warning; else "".
    """
    row_index = sample_row_indices(len(time))
    evidence = IdEvidence(
        {name: values[row_index] for name, values in columns.items()},
        time[row_index],
        x[row_index],
        y[row_index],
        space,
    )
    id_field = evidence.select_id_column()
    if not id_field or not evidence.has_several_values(id_field):
        return ""
    if evidence.has_simultaneous_objects(id_field):
        raise TrackMinerError(
            "ID_FIELD is not set, but the layer contains several objects, which the field "
            "'{field}' identifies. Select that field as ID_FIELD.",
            field=id_field,
        )
    return id_field


@dataclass(frozen=True)
class FieldSelection:
    """The field parameters that a run used for its track layer, to preselect them next time."""

    layer_id: str
    """The id of the track layer in the project."""
    values: dict[str, str]
    """The value of each of `REMEMBERED_PARAMETER_NAMES`."""

    @classmethod
    def from_parameters(
        cls,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        layers: dict[str, QgsVectorLayer],
    ) -> FieldSelection | None:
        """Return the selection, or None if `algorithm` reads no tracks or has no time field."""
        has_track_input = algorithm.parameterDefinition("PLANAR") and "INPUT" in layers
        if not has_track_input or not parameters.get("TIME_FIELD"):
            return None
        values = {
            name: algorithm.parameterAsString(parameters, name, context)
            for name in REMEMBERED_PARAMETER_NAMES
        }
        return cls(layers["INPUT"].id(), values)

    def store_in_project(self, project: QgsProject | None) -> None:
        """Store the selection on its layer, if `project` contains that layer."""
        if project is not None and (layer := project.mapLayer(self.layer_id)) is not None:
            store_field_selection(layer, self.values)


def store_field_selection(layer: QgsVectorLayer, values: dict[str, str]) -> None:
    """Store the parameter `values` as a property of `layer`, which is saved with the project."""
    layer.setCustomProperty(_SELECTION_PROPERTY, json.dumps(values))


@contextmanager
def suppress_preselection_errors() -> Iterator[None]:
    """Log any exception instead of raising it. The user can always select the fields manually."""
    try:
        yield
    except Exception:
        QgsMessageLog.logMessage(
            traceback.format_exc(), "TrackMiner", Qgis.MessageLevel.Warning, notifyUser=False
        )


def detect_field_selection(layer: QgsVectorLayer) -> dict[str, str]:
    """Return the stored or inferred values of `REMEMBERED_PARAMETER_NAMES` for `layer`.

    A parameter without a value is omitted. The result is empty if `layer` cannot be inspected.
    """
    with suppress_preselection_errors():
        return _load_remembered_fields(layer) or _infer_fields(layer)
    return {}


def _load_remembered_fields(layer: QgsVectorLayer) -> dict[str, str]:
    """Return what `store_field_selection` stored, unless it is invalid or names a missing field."""
    with suppress_preselection_errors():
        stored_values = json.loads(layer.customProperty(_SELECTION_PROPERTY) or "{}")
        values = {
            key: str(stored_values[key])
            for key in REMEMBERED_PARAMETER_NAMES
            if stored_values.get(key)
        }
        field_names = {value for key, value in values.items() if key.endswith("_FIELD")}
        if field_names.issubset(layer.fields().names()):
            return values
    return {}


def _infer_fields(layer: QgsVectorLayer) -> dict[str, str]:
    """Infer the field parameters from the field names and a sample of the features."""
    if layer.geometryType() == Qgis.GeometryType.Point:
        features = _sample_features(layer)
        vertices = [feature.geometry().vertexAt(0) for feature in features]
        x, y = np.reshape([(vertex.x(), vertex.y()) for vertex in vertices], (-1, 2)).T
        mapping = detect_columns(_build_columns(layer.fields(), features), (x, y))
    else:  # Each line is a whole trip, so only the names are evidence.
        id_field = next(iter(find_id_fields_by_name(layer.fields().names())), "")
        mapping = replace(
            detect_columns(_build_columns(layer.fields(), []), ids=id_field), time="", clock=""
        )
    selection = {
        "ID_FIELD": mapping.ids,
        "TIME_FIELD": mapping.time,
        "CLOCK_FIELD": mapping.clock,
        "TIME_FORMAT": mapping.time_format,
        "NAME_FIELD": mapping.names,
    }
    # In other layers, such fields may have no-value codes, or be derived from the positions.
    if mapping.layout == IMPORTED_LAYOUT_NAME:
        layout = match_layout(layer.fields().names())
        selection["ERROR_FIELD"] = layout.error
        selection["SPEED_FIELD"] = layout.speed
        selection["COURSE_FIELD"] = layout.course
    return {key: value for key, value in selection.items() if value}


def _sample_features(layer: QgsVectorLayer) -> list[QgsFeature]:
    """Return a sample of the features that have a geometry.

    The first features may all belong to one object, so later ones are added.
    """
    features = list(layer.getFeatures(QgsFeatureRequest().setLimit(_SAMPLE_HEAD_SIZE)))
    remaining_count = layer.featureCount() - len(features)
    if features and remaining_count > 0 and layer.providerType() in _RANDOM_ACCESS_PROVIDERS:
        offsets = sample_stratified_indices(remaining_count, _SAMPLE_SCATTERED_SIZE)
        feature_ids = (features[-1].id() + 1 + offsets).tolist()
        features += layer.getFeatures(QgsFeatureRequest().setFilterFids(feature_ids))
    return [feature for feature in features if feature.hasGeometry()]


def _build_columns(fields: QgsFields, features: list[QgsFeature]) -> dict[str, AnyArray]:
    """Return each of `fields` as text that is empty for NULL. An empty date-time keeps its type."""
    columns: dict[str, AnyArray] = {}
    for index, field in enumerate(fields):
        values = (feature[index] for feature in features)
        texts = [
            "" if QgsVariantUtils.isNull(value) else format_attribute_value(value)
            for value in values
        ]
        if field.type() == QMetaType.Type.QDateTime and not any(texts):
            columns[field.name()] = np.ma.masked_all(len(texts), "M8[ms]")
        else:
            columns[field.name()] = np.array(texts, dtype=object)
    return columns
