"""Tests of the synchronization between the explorer's clock and QGIS's Temporal Controller."""

import pytest
from qgis.PyQt.QtTest import QTest

from support.desktop import LEFT_BUTTON, drag_mouse, wait_until
from support.explorer_layers import FIRST_DAY_MOVING_TIME, make_named_layer
from trackminer.plugin.explorer.date_times import to_unix_time


@pytest.fixture
def explorer(harness):
    return harness.open_layer(make_named_layer())


def test_clock_and_controller_follow_timeline_drag(harness, explorer):
    target_time = FIRST_DAY_MOVING_TIME + 3600

    drag_mouse(explorer.timeline, (500, 20), (float(explorer.timeline.to_x(target_time)), 20))

    frame = harness.canvas.temporalRange()
    assert explorer.clock.time == pytest.approx(target_time, abs=60)
    assert to_unix_time(frame.begin()) <= explorer.clock.time <= to_unix_time(frame.end())


def test_clock_follows_controller_frame(harness, explorer):
    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME + 3600)

    harness.controller.setCurrentFrameNumber(7)

    assert explorer.clock.time == to_unix_time(harness.canvas.temporalRange().begin())
    assert explorer.clock.time != FIRST_DAY_MOVING_TIME + 3600


def test_clock_interpolates_between_frames_until_controller_pauses(harness, explorer):
    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME)
    emitted_times = set()
    explorer.clock.time_changed.connect(emitted_times.add)
    start_frame_number = harness.controller.currentFrameNumber()

    QTest.mouseClick(explorer.playback_bar.play_button, LEFT_BUTTON)
    wait_until(lambda: harness.controller.currentFrameNumber() > start_frame_number)
    harness.controller.pause()

    assert len(emitted_times) > 2
    assert not explorer.playback_bar.play_button.isChecked()


def test_clock_reaches_last_fix_when_playback_ends(harness, explorer):
    clock = explorer.clock
    harness.controller.setFramesPerSecond(20)
    clock.seek_to(clock.time_range[1] - 10)

    clock.set_playing(True)
    wait_until(lambda: not clock.is_playing)

    assert clock.time == clock.time_range[1]
