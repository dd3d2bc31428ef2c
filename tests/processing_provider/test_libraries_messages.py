"""Tests of the messages about outdated libraries, and of the instructions for installing one."""

import sys

import numpy as np
import pytest
import scipy
from osgeo import gdal
from qgis.core import QgsProcessingException

from support.layers import get_algorithm, make_point_layer, run_tool
from trackminer.processing_provider.libraries import get_install_instructions

OUTDATED_REQUIRED_LIBRARIES = [(np, "numpy", "1.25.2"), (gdal, "GDAL", "3.7.3")]


@pytest.mark.parametrize(
    ("module", "name", "version"), [*OUTDATED_REQUIRED_LIBRARIES, (scipy, "scipy", "1.10.1")]
)
def test_tool_error_names_outdated_library_and_remedy(module, name, version, monkeypatch):
    layer = make_point_layer([("a", 0, 0, 0), ("a", 60, 100, 0)])
    monkeypatch.setattr(module, "__version__", version)

    with pytest.raises(QgsProcessingException, match=f"has {name} {version}.*install a newer QGIS"):
        run_tool("findencounters", layer)


@pytest.mark.parametrize(("module", "name", "version"), OUTDATED_REQUIRED_LIBRARIES)
def test_provider_warning_names_outdated_library(module, name, version, monkeypatch):
    monkeypatch.setattr(module, "__version__", version)

    assert f"{name} {version}" in get_algorithm("findencounters").provider().warningMessage()


@pytest.mark.parametrize(
    ("platform", "is_flatpak", "expected_text"),
    [
        ("win32", False, "OSGeo4W Shell"),
        ("darwin", False, "qpip"),
        ("linux", True, "flatpak run"),
        ("linux", False, "--target"),
    ],
)
def test_get_install_instructions_matches_platform(
    platform, is_flatpak, expected_text, monkeypatch, tmp_path
):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))  # not a conda environment
    monkeypatch.setattr(sys, "platform", platform)
    if is_flatpak:
        monkeypatch.setenv("FLATPAK_ID", "org.qgis.qgis")

    instructions = get_install_instructions("h3")

    assert expected_text in instructions
    assert "--user" not in instructions
