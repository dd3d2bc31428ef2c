"""The layers that are loaded in QGIS while a run replaces their data."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial

from qgis.core import (
    QgsDataProvider,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, pyqtSignal, pyqtSlot

from ...algorithms.errors import TrackMinerError
from ..datasources.locations import DataLocation

_DISPATCH_TIMEOUT_S = 10


class _Dispatcher(QObject):
    """Runs functions on the thread that created it."""

    _requested = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self._requested.connect(self._run_function)

    def post_function(self, function: Callable[[], None]) -> None:
        """Run `function` at once on that thread, and queue it from any other."""
        self._requested.emit(function)

    def call_function(self, function: Callable[[], None]) -> None:
        """Wait for `function`. It is skipped if that thread is blocked, as by a script that waits."""
        future: Future[None] = Future()

        def run_function() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    function()
                    future.set_result(None)
                except Exception as error:
                    future.set_exception(error)

        self.post_function(run_function)
        wait([future], _DISPATCH_TIMEOUT_S)
        if not future.cancel():
            future.result()

    @pyqtSlot(object)
    def _run_function(self, function: Callable[[], None]) -> None:
        function()


class LoadedLayers:
    """The layers of the project and of the Processing context, and the inputs of one run.

    Create it on the thread that owns the layers. `require_unedited` and `close_files` may be called
    from any thread.
    """

    def __init__(self, context: QgsProcessingContext) -> None:
        projects = filter(None, (context.project(), QgsProject.instance()))
        self._stores = [context.temporaryLayerStore(), *(item.layerStore() for item in projects)]
        self._inputs: list[weakref.ref[QgsVectorLayer]] = []
        self._dispatcher = _Dispatcher()

    def add_layer(self, layer: QgsVectorLayer) -> None:
        """Register an input `layer`, which may be in neither the project nor the context."""
        self._inputs.append(weakref.ref(layer))

    def require_unedited(self, locations: Sequence[DataLocation]) -> None:
        """Refuse to replace a layer in edit mode, whose edits would apply to other features."""

        def check_layers() -> None:
            for layer in self._find_layers(locations, lambda layer: layer.isEditable()):
                raise TrackMinerError(
                    "The output would replace the layer '{layer}', which is being edited. Save or "
                    "discard the edits and switch off editing, or choose another output.",
                    layer=layer.name(),
                )

        if locations:
            self._dispatcher.call_function(check_layers)

    def require_replaceable(self, locations: Sequence[DataLocation]) -> None:
        """Raise `OSError` if Windows would refuse to replace a file that `close_files` cannot close."""
        paths = [item.path for item in locations if item.path and item.path.is_file()]
        if paths and not self._find_layers(locations[:1]):
            _close_released_connections()
            for path in paths:
                path.rename(path)

    @contextmanager
    def close_files(self, locations: Sequence[DataLocation]) -> Iterator[None]:
        """Detach the layers at `locations` for the block, as Windows cannot replace an open file."""
        reattachments: list[Callable[[], None]] = []

        def detach_layers() -> None:
            for layer in self._find_layers(locations):
                provider = layer.providerType()
                source = layer.source()
                reattachments.append(partial(_set_source, layer, provider, source))
                _set_source(layer, provider, "")
            _close_released_connections()

        try:
            if any(location.path and location.path.exists() for location in locations):
                self._dispatcher.call_function(detach_layers)
            yield
        finally:
            for reattach_layer in reattachments:
                self._dispatcher.post_function(reattach_layer)

    def reload_layers(self, locations: Sequence[DataLocation]) -> None:
        """Reload and repaint the layers whose data is at `locations`."""
        for layer in self._find_layers(locations):
            layer.reload()
            layer.triggerRepaint()

    def _find_layers(
        self,
        locations: Sequence[DataLocation],
        is_candidate: Callable[[QgsMapLayer], bool] = QgsMapLayer.isValid,
    ) -> list[QgsMapLayer]:
        """Return the layers that satisfy `is_candidate` and use one of `locations`."""
        layers = [reference() for reference in self._inputs]
        for store in self._stores:
            layers += [] if sip.isdeleted(store) else store.mapLayers().values()
        return [
            layer
            for layer in dict.fromkeys(layers)
            if isinstance(layer, (QgsVectorLayer, QgsRasterLayer))
            and not sip.isdeleted(layer)
            and is_candidate(layer)
            and any(location.is_used_by_layer(layer) for location in locations)
        ]


def _set_source(layer: QgsMapLayer, provider: str, source: str) -> None:
    """Change the data source of `layer`, which keeps its id, its name and its style."""
    if not sip.isdeleted(layer):
        layer.setDataSource(source, layer.name(), provider, QgsDataProvider.ProviderOptions())


def _close_released_connections() -> None:
    """Run pending `deleteLater` calls, by which QGIS closes a deleted layer's connections."""
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
