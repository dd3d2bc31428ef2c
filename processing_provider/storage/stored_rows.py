"""A result that updates extend: reading its state and its rows, and merging new rows with them.

The state is an `UpdateState`. A GeoPackage holds it in a system table, and a temporary layer in a
temporary file. A row is identified by its object id, its start time and its end time.
"""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import NULL, Qgis, QgsExpression, QgsFeature, QgsFeatureRequest, QgsField, QgsFields
from qgis.PyQt.QtCore import QDateTime, QMetaType

from ...algorithms.arrays.types import AnyArray, LabelArray
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.data.labels import format_label
from ...algorithms.data.table import Table, to_datetime_column
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, discard_progress
from ...algorithms.updates.state import STATE_FORMAT, UpdateState
from ..datasources import containers
from ..schema.output_layer import OutputColumn, OutputLayer, TypedColumn
from ..schema.output_schema import OutputSchema
from ..schema.passthrough_fields import PassthroughFields
from ..sources.batch import ReadRequest
from ..sources.feature_reader import format_attribute_value, iter_source_features
from ..sources.rows import LayerRows
from ..sources.source import InputSource

_NUMERIC_TYPES = (QMetaType.Type.Int, QMetaType.Type.LongLong, QMetaType.Type.Double)
"""Each of these field types can hold the values of those before it."""


def read_update_state(source: InputSource) -> UpdateState | None:
    """Return the state that is stored with the layer `source`, or None if it has none."""
    location = source.locations[0] if source.locations else None
    state_bytes = None
    if location and location.path and containers.is_container(location.path):
        state_bytes = containers.read_table_state(location.path, location.table)
    elif existing_paths := list(filter(Path.exists, source.sidecar_paths)):
        state_bytes = existing_paths[0].read_bytes()
    if state_bytes is None:
        return None
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "state.npz")
        path.write_bytes(state_bytes)
        try:
            return UpdateState.load(path)
        except TrackMinerError as error:
            raise TrackMinerError(
                "The data stored for later updates of the layer '{layer}' is damaged, or does not "
                "have the format {expected}. Update the plugin, or restore the file from a backup.",
                layer=source.name,
                expected=STATE_FORMAT,
            ) from error


@dataclass(frozen=True)
class StoredRows:
    """The layer that an update extends."""

    source: InputSource
    time_fields: tuple[str, str]
    """The fields with the start time and the end time of a row."""
    replaced: Table
    """`Update.replaced`."""

    @cached_property
    def fields(self) -> list[QgsField]:
        """The layer's own fields, without its primary key and any joined or virtual fields."""
        fields = self.source.feature_source.fields()
        return [
            field
            for index, field in enumerate(fields)
            if fields.fieldOrigin(index) not in (Qgis.FieldOrigin.Join, Qgis.FieldOrigin.Expression)
            and field.name() != "fid"
        ]

    @cached_property
    def replaced_features(self) -> list[QgsFeature]:
        """The features that the update removes, without their geometries."""
        for name in ("object_id", *self.time_fields):
            self.source.get_field(name)  # raises an error if the field is missing
        if not len(self.replaced):
            return []
        columns = (self.replaced[name].astype(np.int64).tolist() for name in ("start", "end"))
        keys = set(zip(self.replaced["object_id"].tolist(), *columns, strict=True))
        # SQLite evaluates this comparison of ISO 8601 text, so that old rows are not converted.
        min_time = self.replaced["end"].min().astype("M8[s]")
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        recent_request = QgsFeatureRequest(request).setFilterExpression(
            f"{QgsExpression.quotedColumnRef(self.time_fields[1])} >= '{min_time}'"
        )

        def find_features(request: QgsFeatureRequest) -> list[QgsFeature]:
            features = iter_source_features(self.source.feature_source, request)
            return [feature for feature in features if self._get_key(feature) in keys]

        features = find_features(recent_request)
        # The filter misses a row whose time an editor has saved with another UTC offset.
        return features if len(features) >= len(keys) else find_features(request)

    def _get_key(self, feature: QgsFeature) -> tuple[Any, ...]:
        """Return the object id of `feature` as text, and its start and end in Unix milliseconds."""
        times = (feature[name] for name in self.time_fields)
        times_ms = (
            time.toMSecsSinceEpoch() if isinstance(time, QDateTime) else None for time in times
        )
        return (format_label(feature["object_id"]), *times_ms)

    @property
    def replaced_ids(self) -> list[int]:
        """The feature ids of `replaced_features`."""
        return [feature.id() for feature in self.replaced_features]

    @property
    def retained_count(self) -> int:
        """The number of rows that the update leaves unchanged."""
        return self.source.feature_source.featureCount() - len(self.replaced_features)

    def build_added_layer(
        self,
        schema: OutputSchema,
        table: Table,
        copied_columns: dict[str, OutputColumn],
        progress: ProgressCallback,
    ) -> OutputLayer:
        """Return the new rows `table` as a layer that has all the stored fields.

        A row that replaces one with the same object and start keeps that row's values in the fields
        that were copied from the input or added by the user.
        """
        columns = {**schema.passthrough_fields.read_columns(table, progress), **copied_columns}
        schema = replace(schema, passthrough_fields=PassthroughFields())
        layer = schema.build_layer(table, columns, discard_progress)
        if self.source.feature_source.featureCount() and len(table):
            self._require_same_geometry(layer)
        names = layer.fields.names()
        columns = dict(
            zip(names[layer.copied_field_indices.start :], columns.values(), strict=True)
        )
        for field in self.fields:
            if layer.fields.lookupField(field.name()) < 0:
                columns[field.name()] = TypedColumn([None] * len(table), field)
        if not columns:
            return layer
        features_by_key = {
            self._get_key(feature)[:2]: feature for feature in self.replaced_features
        }
        start_ms = table[self.time_fields[0]].astype(np.int64).tolist()
        row_keys = zip(_format_labels(table["object_id"]).tolist(), start_ms, strict=True)
        matches = [
            (row, features_by_key[key])
            for row, key in enumerate(row_keys)
            if key in features_by_key
        ]
        for name, column in columns.items():
            if isinstance(column, TypedColumn) and self.source.has_field(name):
                values = list(column.values)
                for row, feature in matches:
                    values[row] = None if feature[name] == NULL else feature[name]
                field_type = _find_common_type(
                    self.source.get_field(name).type(), column.field.type()
                )
                columns[name] = TypedColumn(
                    [_convert_value(value, field_type) for value in values],
                    QgsField(name, field_type),
                )
        return schema.build_layer(table, columns, discard_progress)

    def _require_same_geometry(self, layer: OutputLayer) -> None:
        """Raise an error unless the new rows `layer` have the stored CRS and geometry type."""
        stored = self.source.feature_source
        has_same_crs = layer.crs == stored.sourceCrs() or not layer.crs.isValid()
        if not has_same_crs or layer.wkb_type != stored.wkbType():
            raise TrackMinerError(
                "The new rows ({crs}, {geometry}) do not match those of PREVIOUS ({stored_crs}, "
                "{stored_geometry}). Use the same CRS and the same heights as in the earlier runs.",
                crs=layer.crs.userFriendlyIdentifier(),
                geometry=layer.wkb_type.name,
                stored_crs=stored.sourceCrs().userFriendlyIdentifier(),
                stored_geometry=stored.wkbType().name,
            )

    def _merge_fields(self, added: OutputLayer) -> QgsFields:
        """Return the fields of `added`, with types that can hold the stored values too."""
        fields = QgsFields()
        for field in added.fields:
            if self.source.has_field(field.name()) and self.source.feature_source.featureCount():
                stored_type = self.source.get_field(field.name()).type()
                field.setType(
                    _find_common_type(stored_type, field.type())
                    if added.n_features
                    else stored_type
                )
            fields.append(field)
        return fields

    def can_append(self, added: OutputLayer) -> bool:
        """Return whether the stored table, if it has rows, can take the rows `added` as it is."""
        stored_types = {field.name(): field.type() for field in self.fields}
        merged_types = {field.name(): field.type() for field in self._merge_fields(added)}
        return bool(self.source.feature_source.featureCount()) and merged_types == stored_types

    def merge_layers(self, added: OutputLayer) -> OutputLayer:
        """Return the retained rows, followed by `added`."""
        stored = self.source.feature_source
        if not stored.featureCount():
            return added
        fields = self._merge_fields(added)
        field_types = [field.type() for field in fields]
        replaced_ids = set(self.replaced_ids)

        def convert_features(
            features: Iterator[QgsFeature], source_fields: QgsFields
        ) -> Iterator[QgsFeature]:
            source_indices = [source_fields.lookupField(name) for name in fields.names()]
            for feature in features:
                values = [*feature.attributes(), None]
                converted = QgsFeature()
                converted.setGeometry(feature.geometry())
                converted.setAttributes(
                    [
                        _convert_value(values[index], field_type)
                        for index, field_type in zip(source_indices, field_types, strict=True)
                    ]
                )
                yield converted

        stored_features = iter_source_features(stored, QgsFeatureRequest())
        retained = [feature for feature in stored_features if feature.id() not in replaced_ids]
        return replace(
            added,
            fields=fields,
            wkb_type=stored.wkbType(),
            crs=stored.sourceCrs(),
            n_features=len(retained) + added.n_features,
            features=chain(
                convert_features(iter(retained), stored.fields()),
                convert_features(added.features, added.fields),
            ),
            iter_chunks=None,
        )


def read_all_rows(
    stored: StoredRows | None, added: Table, id_fields: Sequence[str], other_fields: Sequence[str]
) -> Table:
    """Return columns of the retained rows of `stored`, if it is set, and of `added`.

    The `id_fields` become text, or None. Each of `other_fields` holds numbers, booleans, times or lists.
    """
    columns = {name: added[name] for name in other_fields}
    columns.update({name: _format_labels(added[name]) for name in id_fields})
    if stored is None or not stored.retained_count:
        return Table(columns)
    time_fields = tuple(name for name in other_fields if added[name].dtype.kind == "M")
    request = ReadRequest(
        tuple(
            name for name in columns if name not in time_fields and stored.source.has_field(name)
        ),
        time_fields,
        needs_geometry=False,
        is_naive_time_utc=True,
        id_fields=tuple(filter(stored.source.has_field, id_fields)),
        needs_feature_ids=True,
    )
    rows = stored.source.read_rows(request, discard_progress)
    is_retained = ~np.isin(rows.feature_ids, stored.replaced_ids)
    for name, column in columns.items():
        if name in id_fields:
            stored_column = _format_labels(rows.columns.get(name, np.full(len(rows), None)))
        else:
            stored.source.get_field(name)  # raises an error if the field is missing
            stored_column = _decode_column(rows, name, column.dtype.kind)
        columns[name] = np.concatenate([stored_column[is_retained], column])
    return Table(columns)


def _decode_column(rows: LayerRows, name: str, dtype_kind: str) -> AnyArray:
    """Return the stored field `name` as a column of `dtype_kind`. Objects are lists in JSON."""
    if dtype_kind == "M":
        return to_datetime_column(rows.parse_time_fields(name).unix_time)
    if dtype_kind == "b":
        return ~rows.mark_false_values(name)
    if dtype_kind == "O":
        return np.frompyfunc(lambda text: json.loads(text or "[]"), 1, 1)(rows.get_labels(name))
    return rows.get_numbers(name)


def _format_labels(ids: LabelArray) -> LabelArray:
    """Return the text of each of `ids`, or None where it is missing."""
    labels, codes = encode_ids(ids)
    return np.array([*map(format_label, labels.tolist()), None], dtype=object)[codes]


def _find_common_type(first: QMetaType.Type, second: QMetaType.Type) -> QMetaType.Type:
    """Return a field type that holds the values of both types."""
    if first == second:
        return first
    if first in _NUMERIC_TYPES and second in _NUMERIC_TYPES:
        return max(first, second, key=_NUMERIC_TYPES.index)
    return QMetaType.Type.QString


def _convert_value(value: Any, field_type: QMetaType.Type) -> Any:
    """Return the attribute `value` for a field of `field_type`, which is its own or a wider type."""
    if (
        field_type != QMetaType.Type.QString
        or value is None
        or isinstance(value, str)
        or value == NULL
    ):
        return value
    return format_attribute_value(value)
