"""The switch Live, on a CSV file in which two objects approach each other head-on."""

import pytest
from qgis.core import QgsProject, QgsVectorLayer

from support.delimited_text import POINT_SETTINGS
from support.desktop import wait_until
from support.explorer_layers import make_named_layer
from support.layers import format_iso_time, make_memory_layer
from support.tracks import BASE_TIME, to_lon_lat
from trackminer.plugin.explorer import live_session

MEETING_S = 1200
START_S = 1020


class LiveFeed:
    """Appends fixes to the file of `explorer`, which follows it from `START_S`."""

    def __init__(self, harness, path):
        self._path = path
        self._next_s = 0
        path.write_text("id,time,x,y\n")
        self.append_fixes(START_S)
        self.layer = QgsVectorLayer(f"{path.as_uri()}?{POINT_SETTINGS}", "feed", "delimitedtext")
        self.explorer = harness.explorer
        self.live = self.explorer.live
        self.explorer.source_form.layer_combo.setLayer(
            QgsProject.instance().addMapLayer(self.layer)
        )
        self.live.form.distance_spin_box.setValue(300)
        self.live.form.probability_spin_box.setValue(10)
        self.live.checkbox.click()
        wait_until(lambda: self.explorer.explorer_data, 30)
        self.explorer.forecast_panel.horizon_spin_box.setValue(5)
        self.wait_for_warnings(START_S)

    def append_fixes(self, end_s, object_ids=("east", "west")):
        with self._path.open("a") as file:
            for elapsed_s in range(self._next_s, end_s + 1, 30):
                for index, object_id in enumerate(object_ids):
                    east_m = 10 * (elapsed_s - MEETING_S) * (-1) ** index
                    lon, lat = to_lon_lat(east_m, 5000 * (index // 2))
                    file.write(f"{object_id},{format_iso_time(elapsed_s)},{lon},{lat}\n")
        self._next_s = end_s + 30

    def wait_for_warnings(self, elapsed_s):
        session = self.live.session
        wait_until(
            lambda: session.cursor_list and session.cursor_list.time == BASE_TIME + elapsed_s, 30
        )

    def read_rows(self):
        """Return the title, the time and the objects in each row of the table of warnings."""
        model = self.live.panel.model
        return [
            [model.index(row, column).data() for column in (0, 1, 3)]
            for row in range(model.rowCount())
        ]


@pytest.fixture
def feed(harness, tmp_path, monkeypatch):
    monkeypatch.setattr(live_session, "POLL_INTERVAL_MS", 20)
    return LiveFeed(harness, tmp_path / "feed.csv")


def test_live_updates_selected_warning_in_place_when_rows_and_objects_are_added(feed):
    explorer = feed.explorer
    feed.live.panel.table.selectRow(0)

    feed.append_fixes(MEETING_S - 60, ("east", "west", "another"))
    feed.wait_for_warnings(MEETING_S - 60)

    overlay = explorer.overlay
    location = overlay.viewport.to_pixels(feed.live.panel.selected_warning.detection.point)
    assert feed.read_rows() == [["Encounter", "in 60 s", "east, west"]]
    assert explorer.clock.time == BASE_TIME + MEETING_S - 60
    assert overlay.selected_object_indices == [1, 2]
    assert overlay.viewport.is_visible(location)


def test_live_replays_logged_and_earlier_warnings_when_cursor_moves_back(feed):
    feed.append_fixes(MEETING_S)
    feed.wait_for_warnings(MEETING_S)
    latest_rows = feed.read_rows()

    feed.explorer.clock.seek_to(BASE_TIME + START_S)
    logged_rows = feed.read_rows()
    feed.explorer.clock.seek_to(BASE_TIME + START_S - 60)
    feed.wait_for_warnings(START_S - 60)

    assert latest_rows == [["Encounter", "ended", "east, west"]]
    assert logged_rows == [["Encounter", "in 3 min", "east, west"]]
    assert feed.read_rows() == [["Encounter", "in 4 min", "east, west"]]


def test_live_leaves_earlier_cursor_in_place_when_rows_are_added(feed):
    clock = feed.explorer.clock
    clock.seek_to(BASE_TIME + 60)

    feed.append_fixes(MEETING_S)
    wait_until(lambda: clock.time_range[1] == BASE_TIME + MEETING_S)

    assert clock.time == BASE_TIME + 60


def test_live_lists_arrival_by_zone_name(feed):
    corners = zip(
        *to_lon_lat([-900, -600, -600, -900, -900], [-900, -900, 900, 900, -900]), strict=True
    )
    wkt = f"Polygon(({', '.join(f'{x} {y}' for x, y in corners)}))"
    zone_layer = make_memory_layer("Polygon", "name:string", [[wkt, "Pier 5"]])

    feed.live.form.layer_combo.setLayer(QgsProject.instance().addMapLayer(zone_layer))
    wait_until(lambda: len(feed.read_rows()) > 1, 30)

    assert ["Arrival: Pier 5", "east"] in [row[::2] for row in feed.read_rows()]


def test_live_stops_when_layer_is_removed(feed):
    QgsProject.instance().removeMapLayer(feed.layer)

    assert feed.live.session is None
    assert not feed.live.checkbox.isChecked()
    assert feed.read_rows() == []


def test_live_shows_error_and_unticks_for_unsupported_layer(harness):
    explorer = harness.open_layer(make_named_layer())

    explorer.live.checkbox.click()

    assert not explorer.live.checkbox.isChecked()
    assert "Live needs a point layer" in explorer.status_label.text()
