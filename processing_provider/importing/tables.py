"""The options of an import, and a table as it was read from a file, before its columns have roles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem

from ...algorithms.arrays.types import AnyArray, IndexArray
from ...algorithms.data.labels import format_label
from ..geo.transform import DatumSettings
from ..geo.wkb import Vertices

ID_SOURCES = ("auto", "file name", "directory name", "one object")
"""Where object ids come from. "auto" is the id column, or the file name if there is none."""
VERTEX_TIME_COLUMN = "time"
"""The column that holds the times of the vertices, in a table that was read from lines."""
_MAX_FIXED_WIDTH_BYTES = 96
"""Longer texts are stored as Python strings, which need no padding."""


@dataclass(frozen=True)
class ImportOptions:
    """What the user has specified about the files. Everything else is detected."""

    choices: dict[str, str] = field(default_factory=dict)
    """The keyword arguments of `detect_columns`."""
    id_source: str = "auto"
    """One of `ID_SOURCES`."""
    time_zone: tzinfo | None = None
    """The time zone of times without a UTC offset. None means UTC, except for local times."""
    crs: QgsCoordinateReferenceSystem = field(default_factory=QgsCoordinateReferenceSystem)
    """The CRS of coordinates for which the file states none; invalid means WGS 84."""
    is_planar: bool = False
    """Whether the coordinates are planar, and have no CRS."""
    delimiter: str = ""
    """The delimiter of text files."""
    encoding: str = ""
    """The encoding of text files; empty means UTF-8."""
    datum_settings: DatumSettings = field(default_factory=DatumSettings)
    """The project's datum transformations."""


@dataclass(frozen=True)
class SourceTable:
    """A text file, a sheet or a layer, with one row per fix. Arrays have shape (n_rows,)."""

    path: Path
    """The file."""
    columns: dict[str, AnyArray]
    """Numbers, or text as UTF-8 bytes or objects. Text is empty or masked where it is missing."""
    row_count: int
    """The number of rows."""
    layer_name: str = ""
    """The name of the sheet or layer."""
    vertices: Vertices | None = None
    """The position of each row, if the format has geometries."""
    crs: QgsCoordinateReferenceSystem = field(default_factory=QgsCoordinateReferenceSystem)
    """The CRS that the file states for `vertices`."""
    track_names: AnyArray | None = None
    """The name of each row's line, in a format that groups fixes into lines."""
    intact_cell_counts: IndexArray | None = None
    """For a text file, the number of leading cells of each row that are complete and in place."""
    is_untyped: bool = False
    """Whether the format stores numbers as text, so that the types of fields must be inferred."""


def build_text_column(texts: Sequence[str]) -> AnyArray:
    """Return `texts` as UTF-8 bytes, or as objects if one is long."""
    if max(map(len, texts), default=0) > _MAX_FIXED_WIDTH_BYTES:
        return np.array(texts, dtype=object)
    return np.array([text.encode(errors="replace") for text in texts], dtype="S")


def concatenate_columns(parts: Sequence[AnyArray]) -> AnyArray:
    """Concatenate `parts`, as text objects if their types differ. Fully masked parts fit any type."""
    if len(parts) == 1:
        return parts[0]
    typed_parts = [part for part in parts if not np.ma.getmaskarray(part).all()] or parts[:1]
    kinds = {part.dtype.kind for part in typed_parts}
    if len(kinds) > 1 and kinds != {"i", "f"}:
        return np.ma.concatenate([_convert_to_objects(part) for part in parts])
    dtype = typed_parts[0].dtype
    parts = [
        part if part.dtype.kind in kinds else create_null_column(len(part), dtype) for part in parts
    ]
    has_mask = any(np.ma.is_masked(part) for part in parts)
    return np.ma.concatenate(parts) if has_mask else np.concatenate(list(map(np.ma.getdata, parts)))


def create_null_column(row_count: int, dtype: np.typing.DTypeLike = bool) -> AnyArray:
    """Return a fully masked column."""
    is_object = np.dtype(dtype).kind == "O"
    return np.ma.masked_array(
        np.full(row_count, "", object) if is_object else np.zeros(row_count, dtype), True
    )


def _convert_to_objects(values: AnyArray) -> AnyArray:
    """Return `values` as masked Python strings."""
    items = np.ma.getdata(values).tolist()
    texts = [item.decode() if isinstance(item, bytes) else format_label(item) for item in items]
    return np.ma.masked_array(np.array(texts, dtype=object), np.ma.getmaskarray(values))
