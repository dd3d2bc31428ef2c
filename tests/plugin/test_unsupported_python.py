"""Tests of the plugin that QGIS loads on a Python older than 3.12, which only shows a message."""

import ast
import importlib.util
import sys
from unittest.mock import MagicMock

import pytest
from qgis.core import Qgis

from support.tracks import REPOSITORY_ROOT

ENTRY_POINT_PATHS = [
    "__init__.py",
    "plugin/__init__.py",
    "plugin/translation.py",
    "plugin/unsupported_python.py",
]
"""The modules that an unsupported Python imports."""
PACKAGE_ALIAS = "reimported"
"""The name under which the tests import the package again, to observe which modules it loads."""


def list_reimported_modules():
    """Return the names of the modules that have been imported under `PACKAGE_ALIAS`."""
    return [name for name in sys.modules if name.partition(".")[0] == PACKAGE_ALIAS]


@pytest.fixture
def iface():
    return MagicMock()


@pytest.fixture
def plugin_on_python_3_11(iface):
    """Yield the plugin that `classFactory` returns if `sys.version_info` is 3.11."""
    spec = importlib.util.spec_from_file_location(PACKAGE_ALIAS, REPOSITORY_ROOT / "__init__.py")
    package = importlib.util.module_from_spec(spec)
    sys.modules[PACKAGE_ALIAS] = package
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 11, 7, "final", 0))
        spec.loader.exec_module(package)
        plugin = package.classFactory(iface)
    yield plugin
    for module_name in list_reimported_modules():
        del sys.modules[module_name]


@pytest.mark.parametrize("path", ENTRY_POINT_PATHS)
def test_entry_point_module_parses_on_python_3_9(path):
    source = (REPOSITORY_ROOT / path).read_text(encoding="utf-8")

    assert ast.parse(source, feature_version=(3, 9)).body


@pytest.mark.usefixtures("plugin_on_python_3_11")
def test_class_factory_imports_only_entry_point_modules():
    imported_paths = {sys.modules[name].__file__ for name in list_reimported_modules()}

    assert imported_paths == {str(REPOSITORY_ROOT / path) for path in ENTRY_POINT_PATHS}


def test_init_gui_shows_required_version_without_timeout(plugin_on_python_3_11, iface):
    plugin_on_python_3_11.initGui()
    plugin_on_python_3_11.unload()

    _, message, level, timeout_s = iface.messageBar().pushMessage.call_args.args
    assert "needs Python 3.12 or later, and this QGIS has Python 3.11" in message
    assert level == Qgis.MessageLevel.Critical
    assert timeout_s == 0


def test_init_processing_prints_upgrade_instructions_to_stderr(plugin_on_python_3_11, capsys):
    plugin_on_python_3_11.initProcessing()

    output = capsys.readouterr()
    assert "install the current QGIS release" in output.err
    assert output.out == ""  # `qgis_process --json` writes its result to stdout.
