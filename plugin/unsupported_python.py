"""The placeholder plugin that QGIS loads if its Python is too old for the rest of the package.

This module and its imports must run on Python 3.9, the oldest that QGIS 3.40 supports.
"""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from qgis.core import Qgis
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from .translation import install_translation

tr = partial(QCoreApplication.translate, "TrackMiner")


class UnsupportedPythonPlugin:
    """A plugin that registers no tools, and tells the user what to install."""

    def __init__(self, iface: Any, min_version: tuple[int, int]) -> None:
        self._iface = iface
        translator = QTranslator()
        install_translation(translator)
        self._message = tr(
            "TrackMiner needs Python {required} or later, and this QGIS has Python {installed}. "
            "On Windows or macOS, install the current QGIS release from qgis.org. On Linux, "
            "upgrade the distribution, or install the package qgis from conda-forge with "
            "Python {required} or later."
        ).format(
            required=".".join(map(str, min_version)),
            installed=".".join(map(str, sys.version_info[:2])),
        )
        QCoreApplication.removeTranslator(translator)

    def initProcessing(self) -> None:  # noqa: N802
        """Print the message. Only qgis_process calls this, and it has no message bar."""
        print(self._message, file=sys.stderr)

    def initGui(self) -> None:  # noqa: N802
        """Show the message until the user closes it."""
        self._iface.messageBar().pushMessage(
            "TrackMiner", self._message, Qgis.MessageLevel.Critical, 0
        )

    def unload(self) -> None:
        """Do nothing: QGIS requires this method, and nothing was registered."""
