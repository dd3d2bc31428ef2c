"""Tests of the explorer's list of objects."""

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest

from support.explorer_layers import make_named_layer


def test_search_selects_and_shows_object_on_return_key(harness):
    explorer = harness.open_layer(make_named_layer())

    QTest.keyClicks(explorer.object_list.search_edit, "liz")
    QTest.keyClick(explorer.object_list.search_edit, Qt.Key.Key_Return)

    [object_index] = explorer.overlay.selected_object_indices
    assert explorer.explorer_data.object_names[object_index] == "Liz"
    assert object_index in explorer.overlay.frame.object_index
    assert len(explorer.explorer_data.stays.find_object_rows(object_index)) > 0
    assert not explorer.timeline.grab().isNull()
