"""Tests of the map overlay that draws the moving objects."""

from qgis.PyQt.QtCore import QPoint

from support.explorer_layers import FIRST_DAY_MOVING_TIME, make_named_layer


def test_overlay_draws_objects_at_their_positions_except_in_gaps(harness):
    explorer = harness.open_layer(make_named_layer(day_count=2))
    overlay = explorer.overlay

    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME)
    moving_frame = overlay.frame
    moving_image = harness.canvas.grab().toImage()
    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME + 19 * 3600)
    gap_frame = overlay.frame
    gap_image = harness.canvas.grab().toImage()

    marker_position = overlay.viewport.to_pixels(moving_frame.tail_points[0, 0])
    marker_pixel = QPoint(*marker_position.astype(int).tolist())
    assert len(moving_frame.object_index) == 3
    assert len(gap_frame.object_index) == 0
    assert moving_image.pixel(marker_pixel) != gap_image.pixel(marker_pixel)
