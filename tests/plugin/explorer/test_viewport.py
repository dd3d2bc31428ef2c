"""Tests of the explorer's control of the map extent."""

from support.explorer_layers import FIRST_DAY_MOVING_TIME, make_named_layer


def test_viewport_follows_selected_object_when_it_leaves_the_map(harness):
    explorer = harness.open_layer(make_named_layer())
    viewport = explorer.overlay.viewport
    object_index = explorer.explorer_data.object_indices_by_id["007"]
    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME)
    explorer.select_objects([object_index])
    viewport.zoom_with_margin(explorer.overlay.frame.tail_points[object_index, :1], 100)

    explorer.clock.seek_to(FIRST_DAY_MOVING_TIME + 200)  # 2 km further on

    position = explorer.overlay.frame.tail_points[object_index, 0]
    assert viewport.is_visible(viewport.to_pixels(position))
