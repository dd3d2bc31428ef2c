"""Reading object names and passthrough fields from a stored result, to copy them to a new one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...algorithms.data.input_columns import encode_ids, find_most_common_per_object
from ...algorithms.data.table import OBJECT_NAME_COLUMNS
from ...algorithms.progress import ProgressCallback
from ..readers.place_names import read_place_names
from ..schema.output_schema import OutputSchema
from ..schema.passthrough_fields import AttributeSource, PassthroughFields
from ..sources.batch import ReadRequest
from ..sources.source import InputSource
from ..sources.source_features import read_rows_and_features

OBJECT_ID_COLUMNS = ("object_id", "object_a", "object_b")
"""The columns that identify the object, or the pair of objects, of a row."""


def read_object_attributes(
    source: InputSource, passthrough_field_names: Sequence[str], progress: ProgressCallback
) -> OutputSchema:
    """Return the names in `source`, and its passthrough fields if it has all of them."""
    place_names = read_place_names(source, ("place_id",)) or read_place_names(
        source, ("zone_a", "zone_b")
    )
    name_fields_by_id_field = {
        id_field: OBJECT_NAME_COLUMNS[id_field]
        for id_field in OBJECT_ID_COLUMNS
        if source.has_field(id_field) and source.has_field(OBJECT_NAME_COLUMNS[id_field])
    }
    name_fields = tuple(name_fields_by_id_field.values())
    has_passthrough_fields = bool(passthrough_field_names) and all(
        map(source.has_field, ("object_id", *passthrough_field_names))
    )
    if not name_fields and not has_passthrough_fields:
        return OutputSchema(place_names=place_names)
    id_fields = tuple(name_fields_by_id_field) or ("object_id",)
    request = ReadRequest((*id_fields, *name_fields), (), needs_geometry=False, id_fields=id_fields)
    passthrough_fields = PassthroughFields()
    if has_passthrough_fields:
        rows, source_features = read_rows_and_features(source, request, progress)
        object_ids, object_index = encode_ids(rows.columns["object_id"])
        row_index = np.flatnonzero(object_index >= 0)
        attribute_source = AttributeSource.from_rows(
            source_features, object_ids[object_index[row_index]], row_index
        )
        passthrough_fields = PassthroughFields(
            tuple(passthrough_field_names), (attribute_source,), is_matched_by_row=False
        )
    else:
        rows = source.read_rows(request, progress)
    object_names = None
    if name_fields:
        object_names = find_most_common_per_object(
            rows.concatenate_columns(*id_fields), rows.concatenate_columns(*name_fields)
        )
    return OutputSchema(
        object_names=object_names, passthrough_fields=passthrough_fields, place_names=place_names
    )
