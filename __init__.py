"""TrackMiner, a QGIS plugin and Python library that mines and predicts the tracks of moving objects."""

import re
import sys
from pathlib import Path

_METADATA = Path(__file__).with_name("metadata.txt").read_text(encoding="utf-8")
__version__ = re.findall(r"^version=(\S+)", _METADATA, re.MULTILINE)[0]
_MIN_PYTHON_VERSION = (3, 12)


def classFactory(iface: object) -> object:  # noqa: N802
    """Return the plugin instance for the QGIS interface `iface`. QGIS calls this entry point.

    The imports are local, so that `trackminer.algorithms` can be imported without QGIS.
    """
    if sys.version_info < _MIN_PYTHON_VERSION:
        from .plugin.unsupported_python import UnsupportedPythonPlugin

        return UnsupportedPythonPlugin(iface, _MIN_PYTHON_VERSION)

    from .plugin.main_plugin import TrackMinerPlugin

    return TrackMinerPlugin(iface)
