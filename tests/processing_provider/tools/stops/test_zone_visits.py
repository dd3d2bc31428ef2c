"""Tests of the tool "Zone visits", which finds when each object enters and leaves each polygon."""

import pytest

from support.layers import (
    make_memory_layer,
    make_point_layer,
    read_column,
    reproject_layer,
    run_tool,
)
from support.tool_inputs import format_rectangle_ring
from support.tracks import make_waypoint_rows


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32632"])
def test_zone_visits_interpolates_times_for_zones_with_holes_parts_and_overlaps(crs):
    exterior = format_rectangle_ring(1000, -500, 3000, 500)
    hole = format_rectangle_ring(1500, -100, 2000, 100)
    overlapping_part = format_rectangle_ring(2500, -500, 4000, 500)
    separate_part = format_rectangle_ring(5000, -50, 5100, 50)
    zone_rows = [
        [f"MultiPolygon(({exterior},{hole}))", "<ring>"],
        [f"MultiPolygon(({overlapping_part}),({separate_part}))", "two parts"],
        [None, "no geometry"],
    ]
    zones = reproject_layer(make_memory_layer("MultiPolygon", "name:string", zone_rows), crs)
    # The object moves east at 10 m/s, with a fix every 3 km.
    track = make_point_layer(make_waypoint_rows("a", 0, [(0, 0), (6000, 0)], interval_s=300))

    result = run_tool("zonevisits", track, ZONES=zones, ZONE_FIELD="name")

    visits = result["OUTPUT"]
    assert read_column(visits, "place_id") == ["<ring>", "<ring>", "two parts", "two parts"]
    assert read_column(visits, "start_time") == pytest.approx([100, 200, 250, 500], abs=0.1)
    assert read_column(visits, "end_time") == pytest.approx([150, 300, 400, 510], abs=0.1)
    assert result["NUM_SKIPPED"] == 1


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_zone_visits_ignores_zone_at_greenwich_when_track_crosses_antimeridian(crs):
    longitude_ranges = {"Greenwich": (-10, 10), "west": (179.99, 180), "east": (-180, -179.99)}
    zone_rows = [
        [f"Polygon(({west} -1,{east} -1,{east} 1,{west} 1,{west} -1))", name]
        for name, (west, east) in longitude_ranges.items()
    ]
    zones = reproject_layer(make_memory_layer("Polygon", "name:string", zone_rows), crs)
    track = make_point_layer(make_waypoint_rows("a", 0, [(-3100, 0), (3000, 0)]), origin=(180, 0))

    visits = run_tool("zonevisits", track, ZONES=zones, ZONE_FIELD="name")["OUTPUT"]

    assert read_column(visits, "place_id") == ["west", "east"]
    assert read_column(visits, "duration_s") == pytest.approx([111.3, 111.3], abs=0.1)
