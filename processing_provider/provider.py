"""The Processing provider."""

from __future__ import annotations

from typing import override

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .framework.tool import ICON_DIRECTORY
from .libraries import describe_outdated_libraries
from .models import MODEL_FILES, BundledModel
from .tools import TOOLS
from .writers.formats import list_writable_extensions
from .writers.staged_rasters import GEOTIFF_EXTENSIONS


class TrackMinerProvider(QgsProcessingProvider):
    """Registers the tools and the bundled models with Processing."""

    @override
    def id(self) -> str:
        return "trackminer"

    @override
    def name(self) -> str:
        return "TrackMiner"

    @override
    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    @override
    def svgIconPath(self) -> str:
        return str(ICON_DIRECTORY / "trackminer.svg")

    @override
    def warningMessage(self) -> str:
        return describe_outdated_libraries()

    @override
    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return list_writable_extensions()

    @override
    def supportedOutputTableExtensions(self) -> list[str]:
        return list_writable_extensions()

    @override
    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(GEOTIFF_EXTENSIONS)

    @override
    def loadAlgorithms(self) -> None:
        for tool_class in TOOLS:
            self.addAlgorithm(tool_class())
        for path in MODEL_FILES:
            self.addAlgorithm(BundledModel(path))
