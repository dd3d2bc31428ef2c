"""The field mapping and parsing options of a track layer, and the filter that rejects rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
from qgis.core import Qgis, QgsExpression, QgsExpressionContext, QgsFeatureRequest

from ...algorithms.arrays.types import BoolArray
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.time_zones import UTC
from ..sources.source import InputSource
from ..sources.source_features import SourceFeatures


@dataclass(frozen=True)
class RejectionFilter:
    """The expression of the `REJECT_IF` parameter."""

    expression: str
    """A QGIS expression that is true for the rows to reject."""
    context: QgsExpressionContext
    """The variables and functions that the expression may use."""

    def mark_rejected_rows(
        self, source_features: SourceFeatures, progress: ProgressCallback
    ) -> BoolArray:
        """Return, for each row, whether the expression is true. NULL counts as false."""
        context = QgsExpressionContext(self.context)
        context.setFields(source_features.source.feature_source.fields())
        expression = QgsExpression(self.expression)
        _validate_expression(expression)
        for name in expression.referencedColumns() - {QgsFeatureRequest.ALL_ATTRIBUTES}:
            source_features.source.get_field(name)  # raises an error for a missing field
        expression.prepare(context)
        request = QgsFeatureRequest()
        if not expression.needsGeometry():
            request.setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        row_count = len(source_features.feature_ids)
        is_rejected = np.zeros(row_count, dtype=bool)
        evaluated_count = 0
        batches = source_features.iter_feature_batches(np.arange(row_count), request)
        for features, row_index in batches:
            for feature, row in zip(features, row_index.tolist(), strict=False):
                context.setFeature(feature)
                is_rejected[row] = bool(expression.evaluate(context))
                _validate_expression(expression)
            evaluated_count += len(features)
            progress(evaluated_count / row_count)
        return is_rejected


def _validate_expression(expression: QgsExpression) -> None:
    """Raise an error if parsing `expression`, or its latest evaluation, failed."""
    if expression.hasParserError() or expression.hasEvalError():
        reason = expression.parserErrorString() or expression.evalErrorString()
        raise TrackMinerError(
            "The expression in REJECT_IF cannot be evaluated. Correct this error in it: {reason}",
            reason=reason.strip(),
        )


@dataclass(frozen=True)
class TrackFields:
    """The names of a layer's fields by role, and the parsing options. An empty name is unset."""

    id_field: str = ""
    """The object id. If unset, all rows belong to one object."""
    time_field: str = ""
    """The timestamp, or only the date if `time_of_day_field` is set."""
    trip_field: str = ""
    """The trip id."""
    time_of_day_field: str = ""
    """The time of day, for layers that store it separately from the date."""
    task_field: str = ""
    """The task of the object, for co-occurrence."""
    name_field: str = ""
    """The display name of the object."""
    kind_field: str = ""
    """The category of the object, such as the ship type."""
    route_field: str = ""
    """The route to which the object is assigned, such as a bus line."""
    z_field: str = ""
    """The height in meters. If unset, the Z values of the geometry are used."""
    error_field: str = ""
    """The reported position error."""
    error_kind: str = "auto"
    """What `error_field` holds; one of `ERROR_KINDS`."""
    speed_field: str = ""
    """The reported speed."""
    speed_unit: str = "auto"
    """The unit of `speed_field`; one of `SPEED_UNITS`."""
    course_field: str = ""
    """The reported course, in degrees."""
    split_field: str = ""
    """A field whose changes of value start a new trip."""
    passthrough_field_names: tuple[str, ...] = ()
    """The fields to copy to the outputs."""
    rejection_filter: RejectionFilter | None = None
    """The expression that rejects rows."""
    time_format: str = ""
    """The format of the times. If empty, it is detected."""
    time_zone: tzinfo = UTC
    """The time zone of times without a UTC offset."""
    is_planar: bool = False
    """Whether the coordinates are planar, so that the CRS is ignored."""
    has_input_checks: bool = False
    """Whether to detect an unselected id field, and to reject rows whose quality field is false."""


def resolve_name_field(source: InputSource, fields: TrackFields) -> str:
    """Return the name field, which defaults to "object_name" for an output of TrackMiner."""
    is_named_output = fields.id_field == "object_id" and source.has_field("object_name")
    return fields.name_field or ("object_name" if is_named_output else "")


def resolve_track_fields(source: InputSource, fields: TrackFields) -> TrackFields:
    """Return `fields` adapted to the geometry type of `source`.

    Raise an error unless `source` has lines, or points and a time field.
    """
    if source.geometry_type == Qgis.GeometryType.Line:
        # 'Build trips' writes the ids of the points as "object_id" and "trip_id".
        id_field, trip_field = (
            fallback if source.has_field(fallback) and not source.has_field(name) else name
            for name, fallback in ((fields.id_field, "object_id"), (fields.trip_field, "trip_id"))
        )
        return replace(
            fields,
            id_field=id_field,
            trip_field=trip_field,
            time_field="",
            time_of_day_field="",
            error_field="",
            speed_field="",
            course_field="",
        )
    # QGIS cannot detect the geometry type of a text file that has only a header.
    if source.geometry_type != Qgis.GeometryType.Point and source.feature_source.featureCount():
        raise TrackMinerError(
            "The layer '{name}' has no points. If it is a table with coordinates, run 'Import "
            "tracks' on its file, and use the output.",
            name=source.name,
        )
    if not fields.time_field:
        raise TrackMinerError(
            "TIME_FIELD is not set. Select the field that holds the time of each point, or run "
            "'Import tracks' on the layer's file, which detects its fields."
        )
    return fields
