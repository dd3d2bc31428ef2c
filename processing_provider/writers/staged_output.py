"""An output that is written to a staging location, and replaces its destination on commit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from qgis.core import QgsProcessingContext

from ...algorithms.progress import ProgressCallback
from ..datasources.locations import DataLocation
from ..schema.output_layer import OutputLayer
from .formats import FileFormat


class StagedOutput:
    """The lifecycle is `open`, `write`, `commit_output` and, in any case, `close`."""

    file_format: FileFormat
    """The format of the destination."""
    locations: tuple[DataLocation, ...] = ()
    """Everything that the commit replaces, the layer itself first."""
    uri = ""
    """The URI of the layer after the commit."""
    staging_uri = ""
    """The URI to which a step of a model may write the layer; empty if there is none."""
    commit_order = 0
    """The position of `commit_output` among the nested commits of a run; 0 is outermost."""
    is_overwrite = True
    """False if the output is appended to its destination."""

    @property
    def display_name(self) -> str:
        """The destination, for messages. It never shows the password of a connection."""
        location = self.locations[0] if self.locations else DataLocation()
        return " ".join(str(part) for part in (location.path, location.table) if part)

    def read_version(self) -> str:
        """Return a text that changes whenever a run replaces the destination."""
        return ""

    def open(self, context: QgsProcessingContext) -> None:
        """Lock the destination, and check before any work that it can be written."""

    def write(self, output: OutputLayer, progress: ProgressCallback) -> None:
        """Write `output` to the staging location."""
        raise NotImplementedError

    def write_sidecar(self, save: Callable[[Path], object]) -> str:
        """Call `save` with the path of the layer's sidecar, if the layer can have one.

        Return the name of the file if it is stored beside the layer, and else an empty text.
        """
        return ""

    def write_state(self, save: Callable[[Path], object]) -> bool:
        """Store the file that `save` writes as the layer's update state. Return False if it cannot."""
        return False

    def commit_output(self) -> AbstractContextManager[None]:
        """Return a context that replaces the destination, and restores it if its block fails."""
        return nullcontext()

    def close(self) -> None:
        """Remove the staged data, and unlock the destination."""
