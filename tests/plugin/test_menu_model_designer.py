"""Tests of the menu action that opens one of the plugin's Processing models in the model designer."""

import importlib
import sys

import pytest
from qgis.PyQt import sip

from support.dialogs import open_main_window
from support.layers import get_algorithm
from trackminer.plugin import menu
from trackminer.processing_provider.models import MODEL_FILES


@pytest.fixture
def main_window():
    with open_main_window() as window:
        yield window


@pytest.fixture(params=["3.44", "4.4"])
def opened_designers(request, monkeypatch, main_window):
    """Yield a list that collects the designers that open, with the interface of each QGIS release."""
    modeler_module = importlib.import_module("processing.modeler.ModelerDialog")
    designers = []
    monkeypatch.setattr(modeler_module, "iface", None)
    monkeypatch.setattr(modeler_module.ModelerDialog, "dlgs", designers)
    if request.param == "4.4":
        # Without `ModelerDialog`, the menu uses `QgsModelDesignerDialog`. That class is abstract in
        # QGIS 3, so its subclass substitutes for it.
        def create_designer(parent):
            designers.append(modeler_module.ModelerDialog(parent=parent))
            return designers[-1]

        monkeypatch.setattr(menu, "QgsModelDesignerDialog", create_designer)
        monkeypatch.setitem(sys.modules, modeler_module.__name__, None)
    yield designers
    for designer in designers:
        sip.delete(designer)


def test_open_model_shows_copy_without_file_path_in_designer(opened_designers, main_window):
    model_path = MODEL_FILES[0]

    menu._open_model(model_path, main_window)

    [designer] = opened_designers
    expected_step_ids = get_algorithm(model_path.stem).childAlgorithms().keys()
    assert designer.isWindow()
    assert designer.isVisible()
    assert designer.model().sourceFilePath() == ""
    assert designer.model().childAlgorithms().keys() == expected_step_ids
