"""The request and batch types that the columnar readers and the feature reader share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from ...algorithms.arrays.types import AnyArray, IndexArray
from ..geo.wkb import Vertices

READ_BATCH_SIZE = 65_536


class FastPathUnavailableError(Exception):
    """The data must be read feature by feature, as a columnar read might differ from QGIS's."""


@dataclass(frozen=True)
class ReadRequest:
    """The fields and geometry to read from a layer."""

    value_fields: tuple[str, ...]
    """Fields whose exact values are required."""
    time_fields: tuple[str, ...]
    """Fields that may be returned in any form that parses to the same times."""
    needs_geometry: bool
    """Whether to read geometries."""
    is_naive_time_utc: bool = False
    """Whether times without a UTC offset are in UTC."""
    id_fields: tuple[str, ...] = ()
    """The `value_fields` that hold identifiers, even if these look like numbers."""
    needs_feature_ids: bool = False
    """Whether the feature ids must equal those that QGIS assigns."""
    needs_exact_date_times: bool = False
    """Whether date-times must be formatted exactly as Qt formats them."""
    time_format: str = ""
    """The format of `time_fields`. With `excel`, their numbers depend on the workbook's epoch."""

    @property
    def field_names(self) -> list[str]:
        """The names in `value_fields` and `time_fields`, without duplicates."""
        return list(dict.fromkeys((*self.value_fields, *self.time_fields)))


@dataclass(frozen=True)
class ColumnBatch:
    """Consecutive features of a layer, as columns of shape (n_rows,)."""

    feature_ids: IndexArray
    """The feature id of each row."""
    columns: dict[str, AnyArray]
    """Masked integers, floats, text (UTF-8 bytes or objects) or packed date-times, by field name."""
    geometries: AnyArray | Vertices | None
    """WKB or decoded coordinates; None if geometry was not requested."""
    lossless_fields: frozenset[str] = frozenset()
    """Fields of a text file whose conversion to the field type lost no information."""

    def decode_vertices(self, decode: Callable[[AnyArray], Vertices]) -> Vertices:
        """Return the vertices of the geometries, applying `decode` if they are WKB."""
        if self.geometries is None:
            raise ValueError("The batch was read with needs_geometry=False.")
        return self.geometries if isinstance(self.geometries, Vertices) else decode(self.geometries)


class ColumnarReader(Protocol):
    """Reads an unfiltered, unedited layer directly from its storage, with the same result as QGIS."""

    def read_batches(self, request: ReadRequest) -> Iterator[ColumnBatch]:
        """Yield the columns of `request` in batches.

        Raise `FastPathUnavailableError`, possibly after some batches, if the layer must be read feature
        by feature.
        """
