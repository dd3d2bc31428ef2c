"""The interface through which a tool writes its layers, files and numeric results."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsVectorLayer

from ...algorithms.progress import ProgressCallback, create_subprogress
from ..datasources.locations import DataLocation
from ..reports.page import Report
from ..schema.output_layer import OutputLayer
from ..schema.output_schema import OutputLayerFactory
from ..storage.stored_rows import StoredRows
from ..styles.apply import StyleFunction
from ..styles.places import add_default_category
from ..writers.output_set import OutputSet
from .progress import ProgressSteps

_LAYER_CREATION_FRACTION = 0.2
"""The fraction of a write step that builds the geometries and reads the passthrough fields."""


class OutputWriter:
    """Writes the outputs that the user requested, and ignores the others.

    Everything is staged. It replaces its destination only after the tool has succeeded.
    """

    def __init__(self, output_set: OutputSet, progress: ProgressSteps) -> None:
        self._output_set = output_set
        self._progress = progress
        self.results: dict[str, float | None] = {}
        """The numeric outputs, by id."""

    def is_requested(self, output_id: str) -> bool:
        """Return whether the user set the destination parameter `output_id`."""
        return output_id in self._output_set.staged_outputs

    def get_destination(self, output_id: str) -> DataLocation | None:
        """Return the file or table that `output_id` replaces; None if it is unset or in memory."""
        staged = self._output_set.staged_outputs.get(output_id)
        return staged.locations[0] if staged and staged.locations else None

    def write_layer(
        self,
        output_id: str,
        create_layer: OutputLayerFactory,
        style: StyleFunction | None = None,
        progress_end: float = 1.0,
    ) -> None:
        """Write the layer that `create_layer` returns, in a step that ends at `progress_end`."""
        if not self.is_requested(output_id):
            return
        step = self._progress.start_step(progress_end)
        layer = create_layer(create_subprogress(step, 0, _LAYER_CREATION_FRACTION))
        self._output_set.write_layer(
            output_id, layer, style, create_subprogress(step, _LAYER_CREATION_FRACTION, 1)
        )

    def extend_layer(
        self,
        output_id: str,
        stored: StoredRows,
        create_added_layer: OutputLayerFactory,
        style: StyleFunction,
        progress_end: float,
    ) -> None:
        """Write the retained rows of `stored`, followed by those that `create_added_layer` returns.

        A GeoPackage table is extended in place if possible, so the time does not grow with its size.
        """

        def apply_style(layer: QgsVectorLayer) -> None:
            style(layer)
            add_default_category(layer)  # The stored style is derived from the added rows alone.

        def create_layer(progress: ProgressCallback) -> OutputLayer:
            added = create_added_layer(progress)
            if stored.can_append(added) and self._output_set.try_append(
                output_id, stored.replaced_ids
            ):
                return added
            return stored.merge_layers(added)

        self.write_layer(output_id, create_layer, apply_style, progress_end)

    def write_state(self, output_id: str, save: Callable[[Path], None]) -> bool:
        """Store the file that `save` writes with the written layer `output_id`, if its format can."""
        return self._output_set.write_state(output_id, save)

    def write_sidecar_file(self, output_id: str, save: Callable[[Path], None]) -> str:
        """Call `save` with the sidecar path of a layer that has been written, if it can have one.

        Return the name of the file if it is committed to the layer's directory, and else "".
        """
        return self._output_set.write_sidecar(output_id, save)

    def write_report(self, output_id: str, build_report: Callable[[], Report]) -> None:
        """Write the HTML report that `build_report` returns."""
        self.write_file(
            output_id, lambda path: path.write_text(build_report().render_html(), encoding="utf-8")
        )

    def write_file(
        self, output_id: str, save: Callable[[Path], object], style: StyleFunction | None = None
    ) -> None:
        """Call `save` with the staging path of the file output `output_id`. A raster has a `style`."""
        if self.is_requested(output_id):
            self._output_set.write_file(output_id, save, style)
