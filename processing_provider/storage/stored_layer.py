"""The common format of the output layers that a tool reads back.

Each row holds the format id and, as JSON, all settings of the run. A sidecar file beside the layer
may hold the fixes that an update needs.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsApplication

from ...algorithms.arrays.types import AnyArray, FloatArray, IndexArray, LabelArray
from ...algorithms.data.archive import read_archive, write_archive
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.data.per_object import FloatOrPerObject, PerObjectValue
from ...algorithms.data.table import Table
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ..schema.crs_adapter import CrsAdapter
from ..sources.batch import ReadRequest
from ..sources.rows import LayerRows
from ..sources.source import InputSource

_SIDECAR_FORMAT = "ledger/1"
"""The format id in a sidecar's archive."""


def encode_setting(value: FloatOrPerObject | None) -> float | None:
    """Return the value to store: None for a per-object value, which the reader derives again."""
    return None if isinstance(value, PerObjectValue) else value


@dataclass(frozen=True)
class StoredLayer:
    """A stored layer whose format has been validated."""

    rows: LayerRows
    """The values of the format's fields."""
    settings: dict[str, Any]
    """The decoded "settings" field; empty if the layer has no rows."""
    source: InputSource
    """The layer that was read."""

    def get_times(self, name: str) -> FloatArray:
        """Return the field `name` as Unix time."""
        return self.rows.parse_time_fields(name).unix_time

    def get_ids(self, name: str) -> LabelArray:
        """Return the field `name` as ids. Raise `ValueError` if one is missing."""
        labels, codes = encode_ids(self.rows.columns[name])
        if (codes < 0).any():
            raise ValueError(name)
        return labels[codes]

    def get_counts(self, name: str) -> IndexArray:
        """Return the field `name` as integers. Raise `ValueError` unless all are in [0, 1e9)."""
        values = self.rows.get_numbers(name)
        if not ((values >= 0) & (values < 1e9)).all():
            raise ValueError(name)
        return values.astype(np.int64)

    def create_crs_adapter(self) -> CrsAdapter:
        """Return the adapter for the layer's CRS, which is planar if the stored run was."""
        return CrsAdapter.from_source(self.source, self.settings.get("planar", False))


@dataclass(frozen=True)
class StoredLayerFormat:
    """The fields and the version of one tool's stored layer."""

    tool_id: str
    """The id of the tool that writes the layer."""
    version: int
    """The version that is written. Every version from 1 to this one can be read."""
    value_fields: tuple[str, ...]
    """The required fields, other than times."""
    time_fields: tuple[str, ...] = ()
    """The required date and date-time fields."""
    geometry_type: Qgis.GeometryType | None = None
    """The required geometry type; None if the geometry is not read."""
    optional_fields: tuple[str, ...] = ()
    """Fields that earlier versions lack."""

    @property
    def tool_display_name(self) -> str:
        """The title of the tool, or its id if the provider is not registered."""
        tool = QgsApplication.processingRegistry().algorithmById(f"trackminer:{self.tool_id}")
        return tool.displayName() if tool else self.tool_id

    def add_metadata_columns(self, table: Table, **settings: Any) -> Table:
        """Return `table` with the columns "format" and "settings", which includes the row count."""
        settings_json = json.dumps(
            {**settings, "rows": len(table)}, separators=(",", ":"), ensure_ascii=False
        )
        metadata = {"format": f"{self.tool_id}/{self.version}", "settings": settings_json}
        metadata_columns = {
            name: np.full(len(table), value, dtype=object) for name, value in metadata.items()
        }
        return replace(table, columns={**table.columns, **metadata_columns})

    def save_sidecar(
        self,
        path: Path,
        checksums: list[float],
        metadata: dict[str, Any],
        arrays: dict[str, AnyArray],
    ) -> None:
        """Write a sidecar to `path`. `checksums` are totals that identify the matching layer."""
        metadata = {**metadata, "tool": self.tool_id, "mark": checksums}
        write_archive(path, _SIDECAR_FORMAT, metadata, arrays)

    def load_sidecar[Decoded](
        self,
        source: InputSource,
        checksums: list[float],
        decode: Callable[[dict[str, Any], dict[str, AnyArray]], Decoded],
    ) -> Decoded | None:
        """Return `decode(metadata, arrays)` for the sidecar of `source`, or None if it has none.

        A sidecar that does not match `checksums` is an error, because an update would delete or
        orphan it.
        """
        for path in filter(Path.exists, source.sidecar_paths):
            with read_archive(path, _SIDECAR_FORMAT) as (metadata, arrays):
                if metadata["tool"] == self.tool_id and np.allclose(
                    metadata["mark"], checksums, rtol=1e-9, atol=0.01
                ):
                    return decode(metadata, arrays)
        if source.sidecar_paths and source.sidecar_paths[0].exists():
            raise TrackMinerError(
                "The stored fixes in {path} do not match the layer '{layer}': the file or the "
                "layer was edited or replaced. Restore both from the same run. To update the layer "
                "without its stored fixes, move that file to another directory.",
                path=source.sidecar_paths[0],
                layer=source.name,
            )
        return None

    @contextmanager
    def open_layer(
        self, source: InputSource, progress: ProgressCallback, needs_all_rows: bool = False
    ) -> Iterator[StoredLayer]:
        """Validate and read `source`, and yield it to a block that decodes it.

        With `needs_all_rows`, a filter or selection that omits rows is an error. A decoding error in
        the block, such as `ValueError(field_name)`, is reported to the user as a modified layer.
        """
        required_fields = ("format", "settings", *self.value_fields)
        missing_fields = [
            name for name in (*required_fields, *self.time_fields) if not source.has_field(name)
        ]
        if (
            missing_fields
            and not len(source.feature_source.fields())
            and not source.feature_source.featureCount()
        ):
            # Some file formats store no field definitions if there are no rows.
            yield StoredLayer(source.read_rows(ReadRequest((), (), False), progress), {}, source)
            return
        if missing_fields or (
            self.geometry_type is not None and source.geometry_type != self.geometry_type
        ):
            raise TrackMinerError(
                "The layer '{layer}' is not the complete main output of '{tool}': it lacks "
                "{missing}. Run that tool first, and use its first output with all fields.",
                layer=source.name,
                tool=self.tool_display_name,
                missing=", ".join(missing_fields[:6]) or "geometry",
            )
        request = ReadRequest(
            (*required_fields, *filter(source.has_field, self.optional_fields)),
            self.time_fields,
            needs_geometry=self.geometry_type is not None,
            is_naive_time_utc=True,
            id_fields=tuple(name for name in self.value_fields if name.startswith("object")),
        )
        rows = source.read_rows(request, progress)
        try:
            settings = self._parse_settings(source, rows, needs_all_rows) if len(rows) else {}
            yield StoredLayer(rows, settings, source)
        except TrackMinerError:
            raise
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            raise TrackMinerError(
                "The layer '{layer}' has been changed since '{tool}' wrote it, and cannot be read. "
                "Use the unedited layer, or run that tool again. Invalid or missing data: {reason}",
                layer=source.name,
                tool=self.tool_display_name,
                reason=error,
            ) from error

    def _parse_settings(
        self, source: InputSource, rows: LayerRows, needs_all_rows: bool
    ) -> dict[str, Any]:
        """Return the settings, after checking the format id, the row count and that runs agree."""
        format_ids = set(rows.get_labels("format").tolist())
        settings_texts = set(rows.get_labels("settings").tolist())
        versions = range(1, self.version + 1)
        if format_ids not in [{f"{self.tool_id}/{version}"} for version in versions]:
            raise TrackMinerError(
                "The layer '{layer}' has the format {actual}, but this release of TrackMiner "
                "expects {expected} or an earlier version of it. Check that you selected the "
                "right layer, or update the plugin.",
                layer=source.name,
                actual=", ".join(sorted(map(str, format_ids)))[:80],
                expected=f"{self.tool_id}/{self.version}",
            )
        if len(settings_texts) > 1:
            raise TrackMinerError(
                "The layer '{layer}' mixes rows from several runs of '{tool}'. Use the output of "
                "one run.",
                layer=source.name,
                tool=self.tool_display_name,
            )
        settings = json.loads(settings_texts.pop())
        if (needs_all_rows or source.is_unfiltered) and settings["rows"] != len(rows):
            raise TrackMinerError(
                "The row count of the layer '{layer}' is {count:,}, but '{tool}' wrote "
                "{expected_count:,}. The layer is truncated, filtered or edited. Use the whole "
                "layer, without a filter or selection.",
                layer=source.name,
                count=len(rows),
                tool=self.tool_display_name,
                expected_count=settings["rows"],
            )
        return settings
