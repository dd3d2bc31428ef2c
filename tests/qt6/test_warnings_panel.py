"""Tests of the table of warnings under PyQt6."""

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QAbstractItemModelTester, QSignalSpy, QTest

from trackminer.algorithms.playback.warning_list import (
    Detection,
    WarningKey,
    WarningKind,
    WarningList,
)
from trackminer.plugin.explorer.warnings_panel import WarningsPanel


def build_list(previous_list, time, object_ids):
    details = {"eta_earliest": 800, "eta_latest": 1000}
    detections = [
        Detection(WarningKey(WarningKind.ARRIVAL, (id_,), "pier"), 900, 0.8, np.zeros(3), details)
        for id_ in object_ids
    ]
    return previous_list.apply_detections(time, detections, 0.5, 600)


@pytest.mark.parametrize(
    ("time", "object_ids", "expected_names", "expected_selection"),
    [(60, "cd", "DCAB", ("b",)), (600, "bd", "DB", ("b",)), (600, "ac", "AC", None)],
)
def test_set_list_keeps_selection_on_its_warning(
    time, object_ids, expected_names, expected_selection
):
    panel = WarningsPanel(str.upper)
    QAbstractItemModelTester(panel.model, panel)
    first_list = build_list(WarningList(), 0, "abc")
    panel.set_list(first_list)
    panel.table.selectRow(1)
    spy = QSignalSpy(panel.warning_selected)

    panel.set_list(build_list(build_list(first_list, 30, object_ids), time, object_ids))
    panel.grab()

    names = [panel.model.index(row, 3).data() for row in range(panel.model.rowCount())]
    warning = panel.selected_warning
    assert "".join(names) == expected_names
    assert (warning and warning.detection.key.object_ids) == expected_selection
    assert len(spy) == 0


def test_warnings_panel_clears_selection_on_escape():
    panel = WarningsPanel(str)
    panel.set_list(build_list(WarningList(), 0, "a"))
    panel.table.selectRow(0)

    QTest.keyClick(panel.table, Qt.Key.Key_Escape)

    assert panel.selected_warning is None
