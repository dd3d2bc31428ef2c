"""Initialization of QGIS and TrackMiner for a script that runs outside QGIS Desktop."""

from __future__ import annotations

import atexit
import gc
import importlib.util
import sys
from functools import cache
from pathlib import Path

from qgis.core import QgsApplication, QgsMapLayer
from qgis.PyQt import sip

from .main_plugin import TrackMinerPlugin


def close_layers() -> None:
    """Delete the C++ object of every map layer that Python owns.

    A layer that outlives the QGIS application crashes the interpreter at exit.
    """
    for instance in gc.get_objects():
        if (
            issubclass(type(instance), QgsMapLayer)
            and not sip.isdeleted(instance)
            and sip.ispyowned(instance)
        ):
            sip.delete(instance)


@cache
def start() -> tuple[QgsApplication, TrackMinerPlugin]:
    """Start QGIS if it is not running, and register Processing and TrackMiner's tools.

    After this call, `import processing` and `processing.run("trackminer:...")` work.

    Returns
    -------
    tuple of QgsApplication and TrackMinerPlugin
        The application and the plugin. Later calls return the same objects.
    """
    application = QgsApplication.instance()
    if application is None:
        application = QgsApplication([], False)
        application.initQgis()
        # Exit handlers run in reverse order, so the layers are deleted before QGIS exits.
        atexit.register(application.exitQgis)
        atexit.register(close_layers)
    if importlib.util.find_spec("processing") is None:
        sys.path.append(str(Path(QgsApplication.pkgDataPath(), "python", "plugins")))
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = TrackMinerPlugin()
    if QgsApplication.processingRegistry().providerById("trackminer") is None:
        plugin.initProcessing()
    return application, plugin
