"""Read a delimited-text layer in columns, if its settings and content are unambiguous."""

from __future__ import annotations

import codecs
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from qgis.core import QgsFields, QgsVectorLayer
from qgis.PyQt.QtCore import QByteArray, QMetaType, QUrl, QUrlQuery

from ...algorithms.arrays.types import IndexArray
from ...algorithms.parallel import map_in_threads
from ..geo.wkb import Vertices
from . import csv_parsing
from .batch import ColumnBatch, FastPathUnavailableError, ReadRequest
from .csv_parsing import CsvCells

CSV_CHUNK_BYTES = 2_000_000
_REQUIRED_SETTINGS = {
    "type": "csv",
    "quote": '"',
    "escape": '"',
    "skipEmptyFields": "n",
    "xyDms": "n",
    "subset": "",
}
"""URI settings that must be absent or have these values; see `_is_setting_equal`."""
_SUPPORTED_SETTINGS = (
    *("delimiter", "skipLines", "useHeader", "trimFields", "decimalPoint", "encoding"),
    *("xField", "yField", "zField", "mField", "geomType"),
)
_COORDINATE_SETTINGS = ("xField", "yField", "zField")
_IGNORED_SETTINGS = (
    *("crs", "field", "detectTypes", "maxFields", "quiet"),
    *("spatialIndex", "subsetIndex", "watchFile"),
)
"""URI settings that affect only the layer's metadata or indexes."""
_ASCII_COMPATIBLE_CODEC_PREFIXES = (
    "utf-8",
    "ascii",
    "iso8859",
    "cp125",
    "gb",
    "big5",
    "euc",
    "koi8",
)


@dataclass(frozen=True)
class CsvReader:
    """A `ColumnarReader` for layers of the delimited-text provider."""

    path: Path
    fields: QgsFields
    delimiter: bytes
    decimal_point: bytes
    encoding: str
    """The Python codec name; empty if the encoding is unsupported."""
    n_skipped_lines: int
    """Number of lines before the header or, without a header, before the data."""
    has_header: bool
    is_trimming_fields: bool
    coordinate_fields: tuple[str, ...]
    """The names of the x, y and optional z fields; empty for a layer without geometry."""

    @classmethod
    def from_layer(cls, layer: QgsVectorLayer) -> CsvReader | None:
        """Return a reader for `layer`, or None if its provider, filter or settings are unsupported.

        Call this on the thread that owns `layer`.
        """
        if layer.providerType() != "delimitedtext" or layer.subsetString():
            return None
        url = QUrl.fromEncoded(QByteArray(layer.source().encode()))
        # As in QGIS, values are only partly percent-decoded, and the first duplicate is used.
        settings = dict(reversed(QUrlQuery(url).queryItems()))
        for name, value in settings.items():
            has_required_value = name in _REQUIRED_SETTINGS and _is_setting_equal(
                value, _REQUIRED_SETTINGS[name]
            )
            if not has_required_value and name not in (*_SUPPORTED_SETTINGS, *_IGNORED_SETTINGS):
                return None
        delimiter = settings.get("delimiter", ",").replace("\\t", "\t").encode()
        decimal_point = (settings.get("decimalPoint") or ".").encode()
        if delimiter not in (b",", b";", b"\t", b"|") or decimal_point not in (b".", b","):
            return None
        return cls(
            path=Path(url.toLocalFile()),
            fields=layer.dataProvider().fields(),
            delimiter=delimiter,
            decimal_point=decimal_point,
            encoding=_resolve_codec(settings.get("encoding") or "utf-8"),
            n_skipped_lines=max(QByteArray(settings.get("skipLines", "").encode()).toInt()[0], 0),
            has_header=not _is_setting_equal(settings.get("useHeader", "y"), "n"),
            is_trimming_fields=not _is_setting_equal(settings.get("trimFields", "n"), "n"),
            coordinate_fields=tuple(
                unquote(settings[axis])
                for axis in _COORDINATE_SETTINGS
                if settings.get(axis) and layer.isSpatial()
            ),
        )

    def read_batches(self, request: ReadRequest) -> Iterator[ColumnBatch]:
        """Yield the columns of `request` in batches; see `ColumnarReader.read_batches`."""
        axes = self.coordinate_fields if request.needs_geometry else ()
        if any(
            self.fields.indexOf(name) < 0
            for name in (*request.field_names, *self.coordinate_fields)
        ):
            raise FastPathUnavailableError
        if not self.encoding or (
            request.needs_geometry and self.coordinate_fields and len(axes) < 2
        ):
            raise FastPathUnavailableError
        try:
            n_lines, byte_ranges = self._find_chunks()
            for batch, n_chunk_lines in map_in_threads(
                lambda byte_range: self._read_chunk(byte_range, request), byte_ranges
            ):
                if batch:
                    # The feature id is the one-based line number.
                    yield replace(batch, feature_ids=batch.feature_ids + n_lines + 1)
                n_lines += n_chunk_lines
        except (OSError, UnicodeError) as error:
            raise FastPathUnavailableError from error

    def _find_chunks(self) -> tuple[int, list[tuple[int, int]]]:
        """Return the number of lines before the data, and the byte ranges of chunks of whole lines."""
        file_size = self.path.stat().st_size
        with self.path.open("rb") as file:
            has_bom = file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
            file.seek(has_bom * len(codecs.BOM_UTF8))
            leading_lines = [file.readline() for _ in range(min(self.n_skipped_lines, file_size))]
            if self.has_header:
                leading_lines.append(file.readline())
                header = CsvCells.from_bytes(
                    leading_lines[-1].rstrip(b"\n") + b"\n", self.delimiter
                )
                if len(header.line_index) != 1:
                    raise FastPathUnavailableError
            if (has_bom and self.encoding != "utf-8") or any(
                b"\r" in line[:-2] for line in leading_lines
            ):
                raise FastPathUnavailableError
            offsets = [file.tell()]
            while offsets[-1] < file_size:
                file.seek(offsets[-1] + CSV_CHUNK_BYTES)
                file.readline()
                offsets.append(min(file.tell(), file_size))
        return len(leading_lines), list(itertools.pairwise(offsets))

    def _read_chunk(
        self, byte_range: tuple[int, int], request: ReadRequest
    ) -> tuple[ColumnBatch | None, int]:
        """Return the batch in `byte_range` (None if it has no rows) and its number of lines."""
        with self.path.open("rb") as file:
            file.seek(byte_range[0])
            text = file.read(byte_range[1] - byte_range[0])
        if not text.isascii():
            text = text.decode(self.encoding).encode()
        coordinate_indices = [self.fields.indexOf(name) for name in self.coordinate_fields]
        text_indices = [self.fields.indexOf(name) for name in request.field_names]
        if self.decimal_point != b".":
            text_indices += coordinate_indices
        cells = CsvCells.from_bytes(
            text if text.endswith(b"\n") else text + b"\n",
            self.delimiter,
            text_indices,
            coordinate_indices,
        )
        if not len(cells.line_index):
            return None, cells.n_lines
        row_index, vertices = self._parse_positions(cells)
        columns = {}
        lossless_fields = set()
        for name in request.field_names:
            index = self.fields.indexOf(name)
            field_type = self.fields.field(name).type()
            texts = cells.columns[index][row_index]
            # QGIS treats a last cell that holds only spaces as absent.
            is_trimmable = self.is_trimming_fields or index == cells.n_columns - 1
            if (
                field_type == QMetaType.Type.QString
                and is_trimmable
                and csv_parsing.has_surrounding_whitespace(texts)
            ):
                raise FastPathUnavailableError
            columns[name] = csv_parsing.parse_typed_column(texts, field_type, self.decimal_point)
            if columns[name].dtype.kind in "if" or name in request.id_fields:
                is_integer = columns[name].dtype.kind == "i"
                is_lossless = is_integer and csv_parsing.has_only_canonical_integers(texts)
            else:
                is_lossless = True
            if is_lossless:
                lossless_fields.add(name)
        geometries = vertices if request.needs_geometry else None
        batch = ColumnBatch(
            cells.line_index[row_index], columns, geometries, frozenset(lossless_fields)
        )
        return batch, cells.n_lines

    def _parse_positions(self, cells: CsvCells) -> tuple[IndexArray | slice, Vertices]:
        """Return the indices and vertices of the rows that QGIS includes in the layer.

        QGIS omits a row whose coordinates are invalid, unless both x and y are empty.
        """
        if not self.coordinate_fields:
            return slice(None), Vertices(*np.full((2, len(cells.line_index)), np.nan))
        columns = [cells.columns[self.fields.indexOf(name)] for name in self.coordinate_fields]
        x, y, *z = (csv_parsing.parse_coordinates(column, self.decimal_point) for column in columns)
        has_position = np.isfinite(x) & np.isfinite(y)
        if has_position.all():
            return slice(None), Vertices(x, y, z[0] if z else None)
        is_empty = (columns[0].astype("S1") == b"") & (columns[1].astype("S1") == b"")
        row_index = np.flatnonzero(has_position | is_empty)
        return row_index, Vertices(
            *(np.where(has_position, axis, np.nan)[row_index] for axis in (x, y, *z))
        )


def _is_setting_equal(value: str, expected: str) -> bool:
    """Return whether `value` equals `expected`. An `expected` of "n" matches a leading n or N."""
    return value.lower().startswith(expected) if expected == "n" else value == expected


def _resolve_codec(encoding: str) -> str:
    """Return the Python codec for `encoding`, or an empty string if it is not ASCII-compatible.

    Qt's encoding System maps to ASCII, so any other byte raises a decoding error.
    """
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        return "ascii" if encoding == "System" else ""
    return codec if codec.startswith(_ASCII_COMPATIBLE_CODEC_PREFIXES) else ""
