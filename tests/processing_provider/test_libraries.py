"""Tests of the minimum library versions, and of the installation instructions for each platform.

qpip is a QGIS plugin that installs the packages in another plugin's requirements.txt.
"""

import re
import sys
import tomllib
from importlib import metadata

import numpy as np
import pytest

import trackminer
from support.tracks import REPOSITORY_ROOT
from trackminer.processing_provider import libraries
from trackminer.processing_provider.libraries import MIN_LIBRARY_VERSIONS, get_install_instructions

MIN_PYTHON_VERSION = ".".join(map(str, trackminer._MIN_PYTHON_VERSION))


@pytest.fixture
def set_platform(monkeypatch, tmp_path):
    """Return a function that simulates "flatpak" or a value of `sys.platform`, without conda or apt."""

    def patch_platform(platform):
        monkeypatch.setattr(sys, "prefix", str(tmp_path))
        monkeypatch.setattr(sys, "platform", "linux" if platform == "flatpak" else platform)
        monkeypatch.setattr(libraries, "_DEBIAN_PACKAGES", ())
        if platform == "flatpak":
            monkeypatch.setenv("FLATPAK_ID", "org.qgis.qgis")

    return patch_platform


def test_minimum_versions_match_pyproject():
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"]

    assert project["requires-python"] == f">={MIN_PYTHON_VERSION}"
    for package in ("numpy", "scipy"):
        assert f"{package}>={MIN_LIBRARY_VERSIONS[package]}" in project["dependencies"]


def test_minimum_versions_match_oldest_test_environment():
    environment = (REPOSITORY_ROOT / "tests" / "environments" / "oldest.yml").read_text()

    pinned_versions = dict(re.findall(r"- (\w+)=([\d.]+)", environment))

    assert pinned_versions == {
        "python": MIN_PYTHON_VERSION,
        "numpy": MIN_LIBRARY_VERSIONS["numpy"],
        "scipy": MIN_LIBRARY_VERSIONS["scipy"],
        "gdal": MIN_LIBRARY_VERSIONS["GDAL"],
    }


def test_qpip_packages_match_requirements_file():
    requirements = (REPOSITORY_ROOT / "requirements.txt").read_text()

    assert tuple(re.findall(r"^[\w-]+", requirements, re.MULTILINE)) == libraries._QPIP_PACKAGES


@pytest.mark.parametrize("package", libraries._QPIP_PACKAGES)
def test_qpip_package_has_no_required_dependencies(package):
    # qpip would install them too, and a second numpy would shadow the one that QGIS uses.
    requirements = metadata.requires(package) or []

    assert [requirement for requirement in requirements if "extra ==" not in requirement] == []


@pytest.mark.parametrize("package", ["scipy", "pandas"])
@pytest.mark.parametrize(
    ("platform", "expected_option"),
    [("win32", f" numpy=={np.__version__}"), ("linux", " --no-deps"), ("flatpak", " --no-deps")],
)
def test_get_install_instructions_keeps_installed_numpy(
    set_platform, platform, expected_option, package
):
    set_platform(platform)

    assert expected_option in get_install_instructions(package)


@pytest.mark.parametrize(
    ("numpy_version", "expected_requirement"),
    [("1.26.4", '"scipy<1.17"'), ("2.0.2", '"scipy<1.19"'), ("2.10.0", '"scipy"')],
)
def test_get_install_instructions_selects_scipy_compatible_with_installed_numpy(
    set_platform, monkeypatch, numpy_version, expected_requirement
):
    set_platform("flatpak")
    monkeypatch.setattr(np, "__version__", numpy_version)

    assert expected_requirement in get_install_instructions("scipy")


@pytest.mark.parametrize(
    ("package", "expected_text"),
    [
        ("h3", "Install the plugin qpip"),
        ("scipy", "Install the current QGIS release from qgis.org"),
        ("plotly", "pip install --upgrade --target"),
    ],
)
def test_get_install_instructions_selects_installer_by_package_on_macos(
    set_platform, package, expected_text
):
    set_platform("darwin")

    assert expected_text in get_install_instructions(package)
