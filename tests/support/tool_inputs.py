"""Small inputs that the tests of several Processing tools share.

A fix row is (object id, seconds after `BASE_TIME`, meters east of an origin, meters north of it). A
feature row is a list of a WKT geometry and the attribute values. Objects move at 10 m/s.
"""

from support.layers import format_iso_time, make_memory_layer, make_point_rows
from support.scene import SCENARIO_ROWS
from support.square_route import PLACE_A, PLACE_B, PLACE_C
from support.tracks import make_daily_route_rows, make_waypoint_rows, to_lon_lat

ROAD_ROWS = make_waypoint_rows("cab", 0, [(0, 0), (6000, 0)], interval_s=60)
"""The 11 fix rows of a ten-minute trip to the east."""
STRAIGHT_ROWS = [(1, 60.0 * index, 300.0 * index, 0) for index in range(30)]
"""The fix rows of a trip at a constant 5 m/s, with no stay and no position noise."""
ONE_HOUR_ROWS = make_waypoint_rows(1, 0, [(0, 0), (36_000, 0)])
"""The fix rows of a trip that lasts one hour."""
BEND_WAYPOINTS = [(0, 0), (6000, 0), (6000, 9000)]
"""A route that runs 6 km east, and then 9 km north."""
BEND_ROWS = [
    row
    for trip_index in range(12)
    for row in make_waypoint_rows(f"v{trip_index % 3}", 5000 * trip_index, BEND_WAYPOINTS)
]
"""The fix rows of 12 trips along `BEND_WAYPOINTS`, by the objects "v0", "v1" and "v2" in turn."""
ROUND_TRIP_ROWS = make_daily_route_rows("a", [PLACE_A, PLACE_B, PLACE_C, PLACE_A], range(12))
"""The fix rows of 12 days of one round trip from 08:00, with a 20-minute stay at each place."""
STAY_PARAMETERS = {"STAY_RADIUS": 100, "STAY_DURATION": 10, "MAX_SILENCE": 60}
"""Parameters that detect the four stays of each day in `ROUND_TRIP_ROWS`."""
OUTLIER_FEATURE_ROWS = [
    ["Point(0 0)", "007", format_iso_time(8 * 3600 + 1531)],
    ["Point(0 0)", "07", format_iso_time(8 * 3600 + 1531)],
    ["Point(11 52)", "07", format_iso_time(8 * 3600 + 1411)],
    ["Point(10 50)", "07", "2099-01-01T00:00:00Z"],
]
"""Outliers for `SCENARIO_ROWS`: two positions (0, 0), a position jump, and an implausible date."""
OBJECT_NAMES = {"007": "Liz <b>", "拖轮": "Tug"}
"""The names of two objects of `SCENARIO_ROWS`, by id. The other objects have no name."""


def make_road_layer(field, values):
    """Return a layer of `ROAD_ROWS` with the further `field`, such as "n:integer", set to `values`."""
    rows = [[*row, value] for row, value in zip(make_point_rows(ROAD_ROWS), values, strict=True)]
    return make_memory_layer("Point", f"id:string,time:string,{field}", rows)


def make_two_altitude_layer():
    """Return two objects that both follow `ROAD_ROWS`, at 0 m and 3000 m in the field "altitude"."""
    rows = [
        [wkt, object_id, time, altitude_m]
        for object_id, altitude_m in (("low", 0), ("high", 3000))
        for wkt, _, time in make_point_rows(ROAD_ROWS)
    ]
    return make_memory_layer("Point", "id:string,time:string,altitude:double", rows)


def make_scenario_layer(extra_feature_rows=()):
    """Return a layer of `extra_feature_rows` followed by `SCENARIO_ROWS`."""
    rows = [*extra_feature_rows, *make_point_rows(SCENARIO_ROWS)]
    return make_memory_layer("Point", "id:string(0),time:string", rows)


def make_named_scenario_layer():
    """Return a layer of `SCENARIO_ROWS` with the fields "ship", from `OBJECT_NAMES`, and "size".

    The value of "size" is the length of the object id.
    """
    rows = [
        [wkt, object_id, time, OBJECT_NAMES.get(object_id), len(object_id)]
        for wkt, object_id, time in make_point_rows(SCENARIO_ROWS)
    ]
    return make_memory_layer("Point", "id:string(0),time:string,ship:string,size:integer", rows)


def make_untimed_line_layer():
    """Return 14 parallel lines without times, 11 m apart: seven run east, and then seven west."""
    lines = [
        f"LineString(10 50.000{offset}, {end_longitude} 50.000{offset})"
        for end_longitude in (10.1, 9.9)
        for offset in range(7)
    ]
    rows = [[line, object_id] for object_id, line in enumerate(lines)]
    return make_memory_layer("LineString", "id:long", rows)


def make_reversed_line_layer():
    """Return a layer of the first line of `make_untimed_line_layer`, in the opposite direction."""
    return make_memory_layer("LineString", "id:long", [["LineString(10.1 50, 10 50)", 1]])


def format_rectangle_ring(west_m, south_m, east_m, north_m):
    """Return the parenthesized WKT ring of a rectangle whose sides are offsets from the origin."""
    longitudes, latitudes = to_lon_lat(
        [west_m, east_m, east_m, west_m, west_m], [south_m, south_m, north_m, north_m, south_m]
    )
    vertices = ",".join(f"{x} {y}" for x, y in zip(longitudes, latitudes, strict=True))
    return f"({vertices})"
