"""Reading a table of visits, or of trips between places, as `Visits`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import Qgis

from ...algorithms.arrays.operations import compute_offsets, mark_run_starts
from ...algorithms.arrays.types import IndexArray, LabelArray, PointArray
from ...algorithms.data.assembly import Fault
from ...algorithms.data.input_columns import encode_ids, find_most_common_per_object
from ...algorithms.data.visits import Visits
from ...algorithms.places.trip_building import merge_trip_ends_into_visits
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...algorithms.timestamps.repeated_hour import resolve_repeated_intervals
from ...algorithms.timestamps.time_zones import UTC
from ..schema.crs_adapter import CrsAdapter, is_georeferenced_crs
from ..schema.output_schema import OutputSchema
from ..schema.passthrough_fields import AttributeSource, PassthroughFields
from ..sources.batch import ReadRequest
from ..sources.rows import LayerRows
from ..sources.source import InputSource
from ..sources.source_features import read_rows_and_features
from .diagnostics import create_no_usable_rows_error
from .place_names import read_place_names
from .track_fields import TrackFields, resolve_name_field

_TRIP_PLACE_FIELDS = ("from_place", "to_place")


@dataclass(frozen=True)
class VisitLayer:
    """The visits of an input layer, with what outputs and the log need from that layer."""

    visits: Visits
    """The usable visits, without duplicates."""
    rows: LayerRows
    """All input rows, which `visits.row` indexes."""
    output_schema: OutputSchema
    """The CRS, id types, object names and passthrough fields for outputs."""
    faults: IndexArray
    """Shape (n_rows,): the `Fault` code of each input row."""

    def get_visit_labels(self, field_name: str) -> LabelArray:
        """Return the value of the field `field_name` for each visit, with None for NULL."""
        return self.rows.get_labels(field_name)[self.visits.row]


def is_trip_table(source: InputSource) -> bool:
    """Return whether `source` lists trips with origin and destination, as 'Build trips' writes."""
    return all(map(source.has_field, _TRIP_PLACE_FIELDS)) and not source.has_field("place_id")


def read_visits(
    source: InputSource,
    fields: TrackFields,
    place_field: str,
    end_field: str,
    label_fields: Sequence[str],
    progress: ProgressCallback,
) -> VisitLayer:
    """Read the visits in `source`. Raise an error if no row is usable.

    Parameters
    ----------
    source
        A layer or table with one row per visit, or per trip.
    fields
        The field mapping and the parsing options. `time_field` holds the start time.
    place_field
        The field with the place id. If empty, the rows are trips, and their ends are the visits.
    end_field
        The field with the end time. If empty, each visit ends at its start.
    label_fields
        Additional fields to read, for `VisitLayer.get_visit_labels`.
    progress
        Receives the completed fraction.
    """
    crs = source.feature_source.sourceCrs()
    has_geometry = source.geometry_type != Qgis.GeometryType.Null
    place_fields = (place_field,) if place_field else _TRIP_PLACE_FIELDS
    id_fields = tuple(filter(None, (fields.id_field, *place_fields, *label_fields)))
    flag_fields = tuple(filter(source.has_field, ["complete", "seen_enter"] if place_field else []))
    name_fields = tuple(filter(None, [resolve_name_field(source, fields)]))
    time_fields = tuple(filter(None, (fields.time_field, end_field)))
    request = ReadRequest(
        value_fields=(*id_fields, *flag_fields, *name_fields),
        time_fields=time_fields,
        needs_geometry=has_geometry,
        is_naive_time_utc=fields.time_zone is UTC,
        id_fields=(*id_fields, *name_fields),
        time_format=fields.time_format,
    )
    if fields.passthrough_field_names:
        rows, source_features = read_rows_and_features(
            source, request, create_subprogress(progress, 0, 0.9), fields.passthrough_field_names
        )
        source_features = source_features.restore_attributes(
            [name for name in fields.passthrough_field_names if name not in time_fields],
            create_subprogress(progress, 0.9, 0.9),
        )
    else:
        rows = source.read_rows(request, create_subprogress(progress, 0, 0.9))
        source_features = None
    crs_adapter = CrsAdapter.from_source(source, planar=not is_georeferenced_crs(crs))
    times = rows.parse_time_fields(
        fields.time_field,
        end_field or fields.time_field,
        time_format=fields.time_format,
        time_zone=fields.time_zone,
        progress=create_subprogress(progress, 0.9, 1),
    )
    row_object_ids = rows.columns.get(fields.id_field, np.ones(len(rows), dtype=int))
    object_ids, object_index = encode_ids(row_object_ids)
    times = resolve_repeated_intervals(times, object_index)
    start, end = times.unix_time.reshape(2, -1)
    faults = np.zeros(len(rows), dtype=np.uint8)
    faults[np.isnan(start) | (end < start)] = Fault.INVALID_TIME
    faults[times.is_ambiguous.reshape(2, -1).any(axis=0)] = Fault.AMBIGUOUS_LOCAL_TIME
    place_ids, place_index = encode_ids(rows.concatenate_columns(*place_fields))
    place_index = place_index.reshape(len(place_fields), -1)
    faults[(object_index < 0) | (place_index < 0).all(axis=0)] = Fault.MISSING_ID
    # For a trip, `field_index` is 0 at its origin and 1 at its destination.
    field_index, row_index = np.nonzero((faults == Fault.NONE) & (place_index >= 0))
    if len(rows) and not len(row_index):
        raise create_no_usable_rows_error(source, rows, fields, faults)

    flags = {name: ~rows.mark_false_values(name)[row_index] for name in flag_fields}
    is_complete = ~np.isnan(end[row_index]) & flags.get("complete", True)
    end = np.fmax(start, end)[row_index]
    start = start[row_index]
    if not place_field:
        start = end = np.where(field_index, end, start)
    points = None
    if has_geometry:
        points = _select_points(rows, crs_adapter, row_index, 0.5 if place_field else field_index)
    visits = Visits.of(
        object_ids[object_index[row_index]],
        place_ids[place_index[field_index, row_index]],
        start,
        end,
        points,
        crs_adapter.space,
        complete=is_complete,
        seen_arriving=flags.get("seen_enter"),
    )
    if not place_field:
        visits = merge_trip_ends_into_visits(visits, field_index[visits.row] > 0)
    object_names = {}
    if name_fields:
        object_names = find_most_common_per_object(row_object_ids, rows.columns[name_fields[0]])
    visits = replace(visits, row=row_index[visits.row], names=object_names)
    is_distinct = mark_run_starts(visits.object_index, visits.place_index, visits.start, visits.end)
    faults[visits.row[~is_distinct]] = Fault.DUPLICATE

    fields_by_label_kind = {
        "object": source.create_label_field(fields.id_field, rows),
        "place": source.create_label_field(place_fields[0], rows),
    }
    passthrough_fields = PassthroughFields()
    if source_features:
        passthrough_fields = PassthroughFields(
            fields.passthrough_field_names,
            (AttributeSource.from_rows(source_features, visits.object_ids, visits.row),),
            is_matched_by_row=False,
        )
    output_schema = OutputSchema(
        crs_adapter,
        fields_by_label_kind,
        visits.names if name_fields else None,
        passthrough_fields,
        read_place_names(source, place_fields),
    )
    return VisitLayer(visits.select(is_distinct), rows, output_schema, faults)


def _select_points(
    rows: LayerRows, crs_adapter: CrsAdapter, row_index: IndexArray, fraction: IndexArray | float
) -> PointArray:
    """Return one point for each row in `row_index`.

    For a line it is the vertex at `fraction` of the vertex list: 0 is first, 1 is last.
    """
    points = crs_adapter.to_cartesian(rows.vertices)
    vertex_counts = rows.vertices.vertex_counts
    if vertex_counts is None:
        return points[row_index]
    selected_counts = vertex_counts[row_index]
    vertex_index = np.minimum(selected_counts * fraction, selected_counts - 1).astype(np.int64)
    return points[compute_offsets(vertex_counts)[row_index] + vertex_index]
