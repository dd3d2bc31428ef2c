"""Checks of the required Python packages, and installation instructions for each platform."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
from qgis.core import QgsApplication

from ..algorithms.errors import TrackMinerError, import_dependency
from .text import tr

MIN_LIBRARY_VERSIONS = {"numpy": "1.26", "scipy": "1.11", "GDAL": "3.8", "h3": "4.0"}
_CONDA_PACKAGE_NAMES = {"h3": "h3-py", "GDAL": "gdal"}
"""The conda-forge names of the packages that have a different name there."""
_DEBIAN_PACKAGES = ("scipy", "plotly", "jinja2")
"""The packages that apt can install as python3-<package>."""
_QPIP_PACKAGES = ("h3",)
"""The contents of requirements.txt. qpip installs dependencies too, so none may depend on numpy."""
_MACOS_BUNDLED_PACKAGES = ("scipy", "jinja2")
_NUMPY_INDEPENDENT_PACKAGES = ("h3", "plotly", "jinja2")
_SCIPY_REQUIREMENTS = {(2, 0): "scipy<1.17", (2, 8): "scipy<1.19"}
"""The scipy releases that run on a numpy older than the key. Later ones may need a later numpy."""


def has_library(package: str) -> bool:
    """Return whether `package` is installed, without importing it."""
    try:
        return importlib.util.find_spec(package) is not None
    except (ImportError, ValueError):
        return False


def require_libraries(*packages: str, has_report: bool = False) -> None:
    """Raise `TrackMinerError` if one of `packages` is missing or outdated, or numpy or GDAL is.

    With `has_report`, jinja2 must be installed too. Call this before the computation starts.
    """
    for package in (*packages, *(["jinja2"] if has_report else [])):
        import_dependency(package)
    if problem := describe_outdated_libraries(*packages):
        raise TrackMinerError("{problem}", problem=problem)


def describe_outdated_libraries(*packages: str) -> str:
    """Return a message on those of numpy, GDAL and `packages` that are below their minimum version.

    The message includes upgrade instructions. It is empty if no package is outdated.
    """
    installed_versions = {
        package: _get_installed_version(package) for package in ("numpy", "GDAL", *packages)
    }
    outdated_packages = [
        package
        for package, version in installed_versions.items()
        if _parse_version(version) < _parse_version(MIN_LIBRARY_VERSIONS.get(package, "0"))
    ]
    if not outdated_packages:
        return ""
    problem = tr("TrackMiner needs {required}, and this QGIS has {installed}.").format(
        required=", ".join(
            f"{package} \u2265 {MIN_LIBRARY_VERSIONS[package]}" for package in outdated_packages
        ),
        installed=", ".join(
            f"{package} {installed_versions[package]}" for package in outdated_packages
        ),
    )
    if outdated_packages == ["h3"]:
        return f"{problem} {get_install_instructions('h3')}"
    remedy = tr(
        "These libraries are part of the QGIS installation, so install a newer QGIS: the current "
        "release from qgis.org, or the package qgis from conda-forge."
    )
    return f"{problem} {remedy}"


def _get_installed_version(package: str) -> str:
    if package == "GDAL":
        from osgeo import gdal

        return str(gdal.__version__)
    if package == "numpy":
        return np.__version__
    return str(
        getattr(import_dependency(package), "__version__", None) or metadata.version(package)
    )


def _parse_version(version: str) -> tuple[int, ...]:
    """Return the major and minor numbers of `version`."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def get_install_instructions(package: str) -> str:
    """Return instructions for installing `package` into the running QGIS installation.

    No command installs a second numpy, which would shadow the one that QGIS and GDAL were built with.
    """
    if Path(sys.prefix, "conda-meta").is_dir():
        conda_name = _CONDA_PACKAGE_NAMES.get(package, package)
        return _format_terminal_instructions(
            f'conda install -c conda-forge -p "{sys.prefix}" {conda_name}'
        )
    if sys.platform == "win32":
        text = tr("In the OSGeo4W Shell, run: {command} Then restart QGIS.")
        # The installed numpy satisfies the pin, so pip selects a release of `package` that fits it.
        command = f"python -m pip install --upgrade {package} numpy=={np.__version__}"
        return text.format(command=f"`{command}`.")
    if "FLATPAK_ID" in os.environ:
        sandbox_python = f"flatpak run --command=python3 {os.environ['FLATPAK_ID']}"
        return _format_terminal_instructions(
            f"{sandbox_python} {_format_profile_pip_arguments(package)}"
        )
    if sys.platform == "darwin":
        if package in _QPIP_PACKAGES:
            return tr(
                "Install the plugin qpip (Plugins > Manage and Install Plugins), and let it install "
                "{package}. Then restart QGIS."
            ).format(package=package)
        if package in _MACOS_BUNDLED_PACKAGES:
            return tr(
                "Install the current QGIS release from qgis.org, which includes {package}."
            ).format(package=package)
    elif Path("/etc/debian_version").exists() and package in _DEBIAN_PACKAGES:
        return _format_terminal_instructions(f"sudo apt install python3-{package}")
    return _format_terminal_instructions(f"python3 {_format_profile_pip_arguments(package)}")


def _format_profile_pip_arguments(package: str) -> str:
    """Return the Python arguments that install `package` into the QGIS profile directory.

    Linux distributions reject `pip install --user`, but QGIS also imports from its profile.
    """
    target_directory = Path(QgsApplication.qgisSettingsDirPath(), "python")
    # With --target, pip ignores installed packages and would install every dependency again.
    options = "" if package in _NUMPY_INDEPENDENT_PACKAGES else " --no-deps"
    requirement = _get_requirement(package)
    return f'-m pip install --upgrade{options} --target "{target_directory}" "{requirement}"'


def _get_requirement(package: str) -> str:
    """Return the pip requirement for the releases of `package` that run on the installed numpy."""
    if package == "scipy":
        for numpy_limit, requirement in _SCIPY_REQUIREMENTS.items():
            if _parse_version(np.__version__) < numpy_limit:
                return requirement
    return package


def _format_terminal_instructions(command: str) -> str:
    return tr("In a terminal, run: {command} Then restart QGIS.").format(command=f"`{command}`.")
