"""Passthrough fields: input fields whose values are copied to the rows of an output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import NULL

from ...algorithms.arrays.operations import factorize
from ...algorithms.arrays.types import IndexArray, LabelArray
from ...algorithms.data.labels import find_label_indices
from ...algorithms.data.table import Table
from ...algorithms.progress import ProgressCallback
from ..sources.feature_reader import format_attribute_value
from ..sources.source_features import SourceFeatures
from .output_layer import OutputColumn, TypedColumn


@dataclass(frozen=True)
class AttributeSource:
    """An input layer from which field values are copied."""

    source_features: SourceFeatures
    """The features of the layer."""
    object_ids: LabelArray
    """Shape (n_objects,): the distinct object ids."""
    first_row_index: IndexArray
    """Shape (n_objects,): the row, or the line vertex, of each object's first fix or visit."""
    vertex_row_index: IndexArray | None = None
    """Shape (n_vertices,): the input row of each vertex of a line layer; None for points."""

    @classmethod
    def from_rows(
        cls,
        source_features: SourceFeatures,
        object_ids: LabelArray,
        row_index: IndexArray,
        vertex_row_index: IndexArray | None = None,
    ) -> AttributeSource:
        """Return a source from parallel `object_ids` and `row_index`, using each id's first row."""
        unique_ids, object_index = factorize(object_ids)
        first_row_index = row_index[np.unique(object_index, return_index=True)[1]]
        return cls(source_features, unique_ids, first_row_index, vertex_row_index)

    def read_columns(
        self, field_names: Sequence[str], row_index: IndexArray, progress: ProgressCallback
    ) -> dict[str, TypedColumn]:
        """Return the values of `field_names` at `row_index`, which indexes vertices for lines."""
        unique_row_index, inverse_index = np.unique(
            row_index if self.vertex_row_index is None else self.vertex_row_index[row_index],
            return_inverse=True,
        )
        columns = self.source_features.read_field_values(
            list(field_names), unique_row_index, progress
        )
        indices = inverse_index.tolist()
        return {
            name: TypedColumn(
                [values[index] for index in indices], self.source_features.get_field(name)
            )
            for name, values in zip(field_names, columns, strict=False)
        }


@dataclass(frozen=True)
class PassthroughFields:
    """The input fields to copy to outputs, and the layers to copy them from."""

    field_names: tuple[str, ...] = ()
    """The names of the fields."""
    attribute_sources: tuple[AttributeSource, ...] = ()
    """The layers. An object gets its values from the first layer that contains it."""
    is_matched_by_row: bool = True
    """Whether `Table.rows` indexes the first layer. Otherwise rows are matched by object id."""

    def merge_by_object(self, *others: PassthroughFields) -> PassthroughFields:
        """Return fields that are matched by object id in these layers, then in those of `others`."""
        parts = (self, *others)
        return PassthroughFields(
            next((part.field_names for part in parts if part.field_names), ()),
            tuple(source for part in parts for source in part.attribute_sources),
            is_matched_by_row=False,
        )

    def read_columns(self, table: Table, progress: ProgressCallback) -> dict[str, OutputColumn]:
        """Return the passthrough columns for `table`; none if it has no "object_id" column."""
        if not self.attribute_sources or "object_id" not in table.columns:
            return {}
        first_source = self.attribute_sources[0]
        if self.is_matched_by_row and table.rows is not None:
            # An interpolated fix stores the bitwise complement of the preceding fix's row.
            row_index = np.maximum(table.rows, ~table.rows)
            return {**first_source.read_columns(self.field_names, row_index, progress)}
        values_by_name: dict[str, list[Any]] = {
            name: [None] * len(table) for name in self.field_names
        }
        for source in reversed(self.attribute_sources):
            object_index = find_label_indices(source.object_ids, table["object_id"])
            matched_index = np.flatnonzero(object_index >= 0)
            columns = source.read_columns(
                self.field_names, source.first_row_index[object_index[matched_index]], progress
            )
            for name, column in columns.items():
                for row, value in zip(matched_index.tolist(), column.values, strict=True):
                    values_by_name[name][row] = value
        return {
            name: TypedColumn(values, first_source.source_features.get_field(name))
            for name, values in values_by_name.items()
        }


def format_column_labels(column: OutputColumn) -> list[str | None]:
    """Return the values of a passthrough `column` as text, with None for NULL."""
    values = column.values if isinstance(column, TypedColumn) else column
    return [
        None if value is None or value == NULL else format_attribute_value(value)
        for value in values
    ]
