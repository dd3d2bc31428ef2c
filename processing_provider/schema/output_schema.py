"""Conversion of the core's tables to layers that have the input's CRS and id types."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from qgis.core import QgsField
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays.types import AnyArray, LabelArray
from ...algorithms.data.labels import format_label
from ...algorithms.data.table import Table
from ...algorithms.progress import ProgressCallback, create_subprogress
from .crs_adapter import CrsAdapter
from .output_layer import OutputColumn, OutputLayer, TypedColumn, build_output_layer
from .passthrough_fields import PassthroughFields

OutputLayerFactory = Callable[[ProgressCallback], OutputLayer]
"""A function that builds an output layer. It is called only if the user requested that output."""
_COLUMNS_BY_LABEL_KIND = {
    "object": ("object_id", "object_a", "object_b", "settings_of", "source", "target"),
    "trip": ("trip_id",),
    "other_object": ("other_object_id",),
    "other_trip": ("other_trip_id",),
    "place": ("place_id", "from_place", "to_place", "zone_a", "zone_b", "berth"),
    "gate": ("gate_id",),
    "task": ("task", "task_a", "task_b", "group", "group_a", "group_b"),
}
"""The names of the output columns that hold each kind of label (id)."""
_DTYPES_BY_FIELD_TYPE = {
    QMetaType.Type.Int: np.int32,
    QMetaType.Type.LongLong: np.int64,
    QMetaType.Type.Double: np.float64,
}


@dataclass(frozen=True)
class OutputSchema:
    """The properties that outputs inherit from an input."""

    crs_adapter: CrsAdapter | None = None
    """The CRS of the outputs. If None, they have no geometry."""
    label_fields: dict[str, QgsField] = field(default_factory=dict)
    """The input field of each kind of label, by the keys of `_COLUMNS_BY_LABEL_KIND`."""
    object_names: dict[str, str] | None = None
    """The display name for each object id. If None, outputs get no name columns."""
    passthrough_fields: PassthroughFields = field(default_factory=PassthroughFields)
    """The input fields to copy to the outputs."""
    place_names: dict[str, str] | None = None
    """The display name for each place id. If None, outputs get no place name columns."""

    def with_label_fields(self, **label_fields: QgsField) -> OutputSchema:
        """Return a copy with `label_fields` added or replaced."""
        return replace(self, label_fields={**self.label_fields, **label_fields})

    def with_object_names(self, names: dict[str, str]) -> OutputSchema:
        """Return a copy with `names` added. Existing names take precedence."""
        return replace(self, object_names={**names, **(self.object_names or {})}) if names else self

    def with_place_names(self, names: dict[str, str]) -> OutputSchema:
        """Return a copy with `names` added. They take precedence over existing names."""
        return replace(self, place_names={**(self.place_names or {}), **names})

    def with_fallback_attributes(self, fallback: OutputSchema) -> OutputSchema:
        """Return a copy that takes missing names and passthrough values from `fallback`."""
        return replace(
            self.with_object_names(fallback.object_names or {}),
            place_names=(fallback.place_names or {}) | (self.place_names or {}) or self.place_names,
            passthrough_fields=self.passthrough_fields.merge_by_object(fallback.passthrough_fields),
        )

    def create_layer_factory(self, table: Table) -> OutputLayerFactory:
        """Return a factory that converts `table` to a layer."""
        return partial(self.build_layer, table, {})

    def build_layer(
        self, table: Table, copied_columns: dict[str, OutputColumn], progress: ProgressCallback
    ) -> OutputLayer:
        """Convert `table` to a layer, appending the passthrough fields and `copied_columns`."""
        copied_columns = {
            **self.passthrough_fields.read_columns(table, create_subprogress(progress, 0, 0.5)),
            **copied_columns,
        }
        table = table if self.object_names is None else table.with_object_names(self.object_names)
        table = table if self.place_names is None else table.with_place_names(self.place_names)
        geometry = table.build_geometry(create_subprogress(progress, 0.5, 1))
        geometries = (
            self.crs_adapter.build_output_geometries(geometry)
            if self.crs_adapter and geometry
            else None
        )
        json_comments = {
            name: "JSON" for name, values in table.columns.items() if _is_list_column(values)
        }
        field_comments = {**json_comments, **table.notes}
        return build_output_layer(
            self.convert_columns(table), geometries, copied_columns, field_comments
        )

    def convert_columns(self, table: Table) -> dict[str, OutputColumn]:
        """Return the columns of `table` for writing.

        Lists become JSON, ids get the input's field type, and `from_x` and `from_y` get its CRS.
        """
        columns: dict[str, OutputColumn] = {
            name: _encode_lists(values) for name, values in table.columns.items()
        }
        for kind, input_field in self.label_fields.items():
            for name in columns.keys() & _COLUMNS_BY_LABEL_KIND[kind]:
                columns[name] = _convert_labels(table[name], input_field)
        if self.crs_adapter and "from_x" in columns:
            columns["from_x"], columns["from_y"] = self.crs_adapter.to_layer_coordinates(
                table["from_x"], table["from_y"]
            )
        return columns


def _is_list_column(values: AnyArray) -> bool:
    """Return whether the elements of `values` are lists."""
    return len(values) > 0 and isinstance(values[0], list)


def _encode_lists(values: AnyArray) -> OutputColumn:
    """Return a column of lists as JSON text, and any other column unchanged."""
    if _is_list_column(values):
        return [json.dumps(items, ensure_ascii=False) for items in values]
    return values


def _convert_labels(values: LabelArray, input_field: QgsField) -> OutputColumn:
    """Return the ids `values` in the type of `input_field`, if that type can hold them.

    Ids that come from a previous result may need another type.
    """
    if values.dtype.kind != "O":
        if not len(values) or _can_hold_numbers(input_field, values):
            return TypedColumn(values, input_field)
        return values
    items = values.tolist()
    if input_field.isNumeric() and not any(isinstance(item, str) for item in items):
        numbers = np.array([item for item in items if item is not None])
        if _can_hold_numbers(input_field, numbers):
            return TypedColumn(items, input_field)
    return np.array([None if item is None else format_label(item) for item in items], dtype=object)


def _can_hold_numbers(input_field: QgsField, numbers: AnyArray) -> bool:
    """Return whether `input_field` is numeric and stores all `numbers` unchanged."""
    if not input_field.isNumeric():
        return False
    dtype = _DTYPES_BY_FIELD_TYPE.get(input_field.type(), numbers.dtype)
    with np.errstate(invalid="ignore"):
        converted = numbers.astype(dtype).astype(numbers.dtype)
    return bool(np.ma.filled(converted == numbers, True).all())
