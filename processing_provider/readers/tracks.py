"""Reading a point or line layer as `Tracks`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from qgis.core import Qgis
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays.types import FloatArray, LabelArray
from ...algorithms.data.assembly import Fault, assemble_tracks
from ...algorithms.data.quality import QUALITY_FIELD
from ...algorithms.data.reported_values import attach_reported_values
from ...algorithms.data.routes import attach_routes
from ...algorithms.data.table import Table
from ...algorithms.data.tracks import Tracks
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...algorithms.timestamps.parsing import ParsedTimes, parse_times
from ...algorithms.timestamps.time_zones import HOUR_S, UTC
from ..geo.wkb import Vertices
from ..schema.crs_adapter import CrsAdapter
from ..schema.output_layer import build_extended_input_layer
from ..schema.output_schema import OutputLayerFactory, OutputSchema
from ..schema.passthrough_fields import AttributeSource, PassthroughFields
from ..sources.batch import ReadRequest
from ..sources.dropped_lines import DroppedLines
from ..sources.rows import LayerRows
from ..sources.source import InputSource
from ..sources.source_features import read_rows_and_features
from .diagnostics import create_no_usable_rows_error
from .field_detection import (
    find_id_fields_by_name,
    find_time_of_day_field,
    list_candidate_id_fields,
    require_single_object,
)
from .track_fields import TrackFields, resolve_name_field, resolve_track_fields

MAX_INPUT_FIXES = 50_000_000
"""A layer with more features is refused before it is read."""


@dataclass(frozen=True)
class TrackLayer:
    """The tracks of an input layer, with what outputs and the log need from that layer."""

    tracks: Tracks
    """The tracks. Their `row` indexes the input's points, or the vertices of its lines."""
    source: InputSource
    """The layer that was read."""
    output_schema: OutputSchema
    """The CRS, id types, object names and passthrough fields for outputs."""
    attribute_source: AttributeSource | None = None
    """Access to the input's features; None unless they were needed for copying or filtering."""
    tasks: LabelArray | None = None
    """Shape (n_rows,): the task of each row, with None for NULL."""
    split_values: LabelArray | None = None
    """Shape (n_rows,): the values of `TrackFields.split_field`."""
    unused_id_field: str = ""
    """An unselected field that is named like an id field and has several values."""
    n_marked_bad: int = 0
    """The number of rows whose quality field is false."""
    dropped_lines: DroppedLines = field(default_factory=DroppedLines)
    """The lines of a text file that QGIS did not load."""

    def create_layer_factory(self, table: Table) -> OutputLayerFactory:
        """Return a factory that converts `table` to a layer with this input's output schema."""
        return self.output_schema.create_layer_factory(table)

    def is_date_time_field(self, name: str) -> bool:
        """Return whether a copy of the input's field `name` has the date-time type."""
        return (
            self.attribute_source is not None
            and self.attribute_source.source_features.get_field(name).type()
            == QMetaType.Type.QDateTime
        )

    def create_point_copy_factory(self, table: Table, *column_names: str) -> OutputLayerFactory:
        """Return a factory that copies the input points at `table.rows`, adding `column_names`."""
        attribute_source = self.attribute_source
        row_index = table.rows
        if attribute_source is None or row_index is None:
            raise ValueError(
                "Copying requires `needs_source_features=True` and a table with `rows`."
            )
        if (
            self.output_schema.object_names is not None
            and "object_id" in table.columns
            and not self.source.has_field("object_name")
        ):
            table = table.with_object_names(self.output_schema.object_names)
            column_names = ("object_name", *column_names)
        return lambda _: build_extended_input_layer(
            attribute_source.source_features,
            row_index,
            self.output_schema.convert_columns(table.select_columns(*column_names)),
        )


def read_tracks(
    source: InputSource,
    fields: TrackFields,
    progress: ProgressCallback,
    needs_time: bool = True,
    needs_source_features: bool = False,
) -> TrackLayer:
    """Read tracks from points, or from lines whose M values are times. Each line is one trip.

    Parameters
    ----------
    source
        The point or line layer.
    fields
        The field mapping and the parsing options.
    progress
        Receives the completed fraction.
    needs_time
        Whether lines without times are an error (the default). If not, they give untimed tracks.
    needs_source_features
        Whether an output will copy the input's features with all their fields. Default False.
    """
    fields = resolve_track_fields(source, fields)
    fields = replace(fields, name_field=resolve_name_field(source, fields))
    if source.feature_source.featureCount() > MAX_INPUT_FIXES:
        raise TrackMinerError(
            "The layer '{name}' has more than {max_count:,} points, which is the maximum for one "
            "run. Filter it to fewer objects or a shorter period.",
            name=source.name,
            max_count=MAX_INPUT_FIXES,
        )
    crs_adapter = CrsAdapter.from_source(source, fields.is_planar)
    candidate_id_fields: tuple[str, ...] = ()
    if (
        fields.has_input_checks
        and fields.time_field
        and not fields.id_field
        and not fields.trip_field
    ):
        candidate_id_fields = list_candidate_id_fields(
            source, (fields.time_field, fields.time_of_day_field, fields.task_field)
        )
    has_points = source.geometry_type == Qgis.GeometryType.Point
    quality_field = QUALITY_FIELD if has_points and source.has_field(QUALITY_FIELD) else ""
    request = _create_read_request(source, fields, candidate_id_fields, quality_field)
    needs_all_fields = needs_source_features or fields.rejection_filter
    if needs_all_fields or fields.passthrough_field_names:
        copied_fields = None if needs_all_fields else fields.passthrough_field_names
        rows, source_features = read_rows_and_features(
            source, request, create_subprogress(progress, 0, 0.6), copied_fields
        )
    else:
        rows = source.read_rows(request, create_subprogress(progress, 0, 0.8))
        source_features = None

    is_marked_bad = (
        rows.mark_false_values(quality_field) if quality_field else np.zeros(len(rows), dtype=bool)
    )
    faults = np.uint8(Fault.MARKED_BAD) * (is_marked_bad & fields.has_input_checks)
    if fields.rejection_filter and source_features:
        is_rejected = fields.rejection_filter.mark_rejected_rows(
            source_features, create_subprogress(progress, 0.6, 0.8)
        )
        faults[is_rejected] = Fault.REJECTED_BY_EXPRESSION

    object_ids = rows.columns.get(fields.id_field)
    trip_ids = rows.columns.get(fields.trip_field)
    vertices = rows.vertices
    if source_features:
        source_features = source_features.restore_attributes(
            [name for name in fields.passthrough_field_names if name not in request.time_fields],
            create_subprogress(progress, 0.8, 0.8),
        )
    if source_features and needs_source_features:
        field_names = source.feature_source.fields().names()
        source_features = source_features.restore_attributes(
            [name for name in field_names if name not in request.time_fields],
            create_subprogress(progress, 0.8, 0.8),
            np.zeros(len(rows), dtype=int) if object_ids is None else object_ids,
        )

    times: ParsedTimes | None
    if vertices.vertex_counts is None:
        vertex_row_index = None
        times = rows.parse_time_fields(
            fields.time_field,
            time_of_day_field=fields.time_of_day_field,
            time_format=fields.time_format,
            time_zone=fields.time_zone,
            allow_relative_times=fields.is_planar,
            progress=create_subprogress(progress, 0.8, 0.9),
        )
    else:
        vertex_row_index = np.repeat(np.arange(len(rows)), vertices.vertex_counts)
        times = _parse_line_times(source, vertices, fields, needs_time)
        object_ids = None if object_ids is None else object_ids[vertex_row_index]
        trip_ids = vertex_row_index + 1 if trip_ids is None else trip_ids[vertex_row_index]

    names = rows.columns.get(fields.name_field)
    kinds = rows.columns.get(fields.kind_field)
    routes = rows.columns.get(fields.route_field)
    z = _parse_heights(rows, fields.z_field) if fields.z_field else None
    tasks = rows.get_labels(fields.task_field) if fields.task_field else None
    if vertex_row_index is not None:
        names, kinds, routes, z, tasks = (
            None if column is None else column[vertex_row_index]
            for column in (names, kinds, routes, z, tasks)
        )
    x, y = crs_adapter.to_core_coordinates(vertices.x, vertices.y)
    progress(0.9)
    unused_id_field = ""
    if candidate_id_fields and times:
        columns = {name: rows.columns[name] for name in candidate_id_fields}
        unused_id_field = require_single_object(columns, times.unix_time, x, y, crs_adapter.space)
    tracks = assemble_tracks(
        object_ids,
        times or make_sequential_times(len(x)),
        x,
        y,
        trips=trip_ids,
        z=vertices.z if z is None else z,
        names=names,
        kinds=kinds,
        space=crs_adapter.space,
        faults=faults if vertex_row_index is None else None,
    )
    if fields.time_field and not fields.time_of_day_field:
        _require_time_of_day(source, fields, tracks)
    tracks = attach_reported_values(
        tracks,
        *map(rows.columns.get, (fields.error_field, fields.speed_field, fields.course_field)),
        error_kind=fields.error_kind,
        speed_unit=fields.speed_unit,
        error_name=fields.error_field,
        speed_name=fields.speed_field,
    )
    tracks = attach_routes(tracks, routes)
    if len(rows) and not len(tracks) and not (fields.rejection_filter and faults.all()):
        raise create_no_usable_rows_error(source, rows, fields, tracks.faults)

    label_field_names = {"object": fields.id_field, "trip": fields.trip_field}
    if fields.task_field:
        label_field_names["task"] = fields.task_field
    attribute_source = None
    passthrough_fields = PassthroughFields()
    if source_features:
        attribute_source = AttributeSource.from_rows(
            source_features, tracks.object_ids, tracks.row[tracks.first_fix_index], vertex_row_index
        )
        if fields.passthrough_field_names:
            passthrough_fields = PassthroughFields(
                fields.passthrough_field_names, (attribute_source,)
            )
    output_schema = OutputSchema(
        crs_adapter,
        {kind: source.create_label_field(name, rows) for kind, name in label_field_names.items()},
        tracks.names if fields.name_field else None,
        passthrough_fields,
    )
    return TrackLayer(
        tracks if times else replace(tracks, is_timed=False),
        source,
        output_schema,
        attribute_source,
        split_values=rows.columns.get(fields.split_field),
        n_marked_bad=int(is_marked_bad.sum()),
        tasks=tasks,
        unused_id_field=unused_id_field,
        dropped_lines=rows.dropped_lines,
    )


def _create_read_request(
    source: InputSource,
    fields: TrackFields,
    candidate_id_fields: tuple[str, ...],
    quality_field: str,
) -> ReadRequest:
    """Return the request for the geometry and for every field that `read_tracks` uses."""
    label_fields = tuple(filter(None, (fields.id_field, fields.trip_field, fields.task_field)))
    other_fields = (
        fields.name_field,
        fields.kind_field,
        fields.route_field,
        fields.z_field,
        fields.error_field,
        fields.speed_field,
        fields.course_field,
        fields.split_field,
        quality_field,
    )
    # A boolean has one spelling per value in a column, so it need not be read as an id.
    is_split_by_id = (
        fields.split_field and source.get_field(fields.split_field).type() != QMetaType.Type.Bool
    )
    category_fields = (
        fields.name_field,
        fields.kind_field,
        fields.route_field,
        fields.split_field if is_split_by_id else "",
    )
    value_fields = filter(None, (*label_fields, *candidate_id_fields, *other_fields))
    return ReadRequest(
        value_fields=tuple(dict.fromkeys(value_fields)),
        time_fields=tuple(filter(None, (fields.time_field, fields.time_of_day_field))),
        needs_geometry=True,
        is_naive_time_utc=fields.time_zone is UTC and not fields.time_of_day_field,
        id_fields=(
            *label_fields,
            *find_id_fields_by_name(candidate_id_fields),
            *filter(None, category_fields),
        ),
        time_format=fields.time_format,
    )


def _require_time_of_day(source: InputSource, fields: TrackFields, tracks: Tracks) -> None:
    """Raise an error if fixes were lost as duplicates because their time of day was not selected."""
    if (
        tracks.faults is not None
        and (tracks.faults == Fault.DUPLICATE).any()
        and not (np.diff(tracks.time) % HOUR_S).any()
        and (name := find_time_of_day_field(source, fields.time_field))
    ):
        raise TrackMinerError(
            "The time field holds dates without a time of day, but objects have several fixes per "
            "day. Select the field '{field}' as CLOCK_FIELD.",
            field=name,
        )


def _parse_heights(rows: LayerRows, field_name: str) -> FloatArray:
    """Return the height of each row in meters. Raise an error for non-numeric text."""
    try:
        return rows.get_numbers(field_name)
    except ValueError:
        raise TrackMinerError(
            "The field '{field}', selected as Z_FIELD, contains text that is not a number. Select "
            "a field with heights in metres.",
            field=field_name,
        ) from None


def _parse_line_times(
    source: InputSource, vertices: Vertices, fields: TrackFields, needs_time: bool
) -> ParsedTimes | None:
    """Return the M values as times, or None if there are no times and none are needed."""
    if vertices.m is not None:
        is_trip_output = source.has_field("trip_id") and source.has_field("object_id")
        time_format = "unix" if is_trip_output else fields.time_format
        try:
            return parse_times(
                vertices.m, time_format=time_format, allow_relative_times=fields.is_planar
            )
        except TrackMinerError:
            if needs_time:
                raise
    elif needs_time and len(vertices.x):
        raise TrackMinerError(
            "The lines of '{name}' have no times (M values). If its file has a time for each "
            "vertex, as KML tracks, GeoJSON and GPX can, run 'Import tracks' on that file. "
            "Otherwise use the original points, or the lines from 'Build trips'. If the tool has "
            "the parameter COMPARE, you can instead set it to 'route only' or 'path', which need "
            "no times.",
            name=source.name,
        )
    return None


def make_sequential_times(vertex_count: int) -> ParsedTimes:
    """Return placeholder times one second apart, which preserve the order of untimed vertices."""
    return parse_times(np.arange(vertex_count), time_format="unix")
