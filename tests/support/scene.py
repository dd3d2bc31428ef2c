"""A small scenario in which every tool finds something, and helpers that run any tool on it.

A tool is given by its Processing id without the prefix "trackminer:". Its upstream tool, if it has
one, turns the points into the layer that the tool takes as INPUT. A result is the dictionary that
`run_tool` returns.
"""

import math

import pytest
from qgis.core import QgsVectorLayer

from support.layers import make_memory_layer, read_records, run_tool
from support.tracks import make_daily_route_rows, make_waypoint_rows, to_lon_lat
from trackminer.algorithms.timestamps.time_zones import DAY_S
from trackminer.processing_provider.tools import TOOLS

PIER = (-3000, -2000)
"""A place, in meters east and north of the scenario's origin, like `YARD` and `DEPOT`."""
YARD = (3000, -2000)
DEPOT = (3000, 3000)
TOOL_IDS = [
    tool.tool_id for tool in TOOLS if tool.tool_id not in ("simulatetracks", "importtracks")
]
"""Every tool that has an input layer."""
UPSTREAM_TOOL_IDS = {
    "placeflows": "detectstays",
    "placestatistics": "detectstays",
    "frequentsequences": "detectstays",
    "predictbytime": "dailyroutine",
    "rankpairs": "dailycooccurrence",
}
"""The upstream tool of each tool that does not read points."""
_DAILY_ROUTES = [
    ("007", [PIER, YARD, DEPOT], 8),
    ("07", [PIER, YARD, DEPOT], 8),
    ("拖轮", [PIER, YARD, DEPOT], 8),
    ("<script>'\"%", [DEPOT, PIER], 13),
]
"""The object id, places and start hour of each route. Conversion or markup would corrupt the ids."""


def _make_scenario_rows():
    """Return the rows of `SCENARIO_ROWS`."""
    rows = []
    for object_index, (object_id, places, start_hour) in enumerate(_DAILY_ROUTES):
        # Each object is 25 m east of the previous one and 7.2 s behind it, with 3 m of noise.
        route_rows = make_daily_route_rows(
            object_id, places, range(5), start_hour + object_index / 500
        )
        for _, time, east_m, north_m in route_rows:
            noisy_east_m = east_m + 25.0 * object_index + 3 * math.sin(time)
            noisy_north_m = north_m + 3 * math.cos(0.7 * time)
            rows.append((object_id, time, noisy_east_m, noisy_north_m))
    unfinished_trip = [(*PIER, 1200), (0, -2000)]
    return rows + make_waypoint_rows("late", 4 * DAY_S + 15 * 3600, unfinished_trip, interval_s=60)


SCENARIO_ROWS = _make_scenario_rows()
"""Five days of fixes, as (object id, seconds after `BASE_TIME`, meters east, meters north).

Three objects travel together every morning, and a fourth travels alone every afternoon. The object
"late" appears on the last day, and its trip is in progress when the data ends.
"""


def make_gate_layer(is_planar=False, origin=(10.0, 50.0)):
    """Return a layer with one gate across the route from `PIER` to `YARD`.

    `origin` is the longitude and latitude of the scenario's origin, unless `is_planar` is true.
    """
    east_m = [100, 100]
    north_m = [-3000, -1000]
    x, y = (east_m, north_m) if is_planar else to_lon_lat(east_m, north_m, origin)
    gate_row = [f"LineString({x[0]} {y[0]}, {x[1]} {y[1]})", "gate"]
    return make_memory_layer("LineString", "name:string", [gate_row])


def make_yard_layer(is_planar=False, origin=(10.0, 50.0)):
    """Return a layer with one zone around `YARD`. The arguments are as in `make_gate_layer`."""
    east_m = [YARD[0] + offset_m for offset_m in (-1500, 500, 500, -1500, -1500)]
    north_m = [YARD[1] + offset_m for offset_m in (-500, -500, 500, 500, -500)]
    x, y = (east_m, north_m) if is_planar else to_lon_lat(east_m, north_m, origin)
    ring = ", ".join(f"{east} {north}" for east, north in zip(x, y, strict=True))
    return make_memory_layer("Polygon", "name:string", [[f"Polygon(({ring}))", "yard"]])


def prepare_tool_inputs(tool, layer, **parameters):
    """Return the INPUT layer and the other parameters with which `tool` analyzes the points `layer`.

    This runs any tool whose output `tool` needs, and adds the required parameters to `parameters`.
    """
    parameters = {"LOCAL_ZONE": "UTC", "WHEN": "2024-03-12T08:10:00Z", **parameters}
    upstream_parameters = {
        parameter_id: value
        for parameter_id, value in parameters.items()
        if parameter_id not in ("OUTPUT", "SUMMARY", "REPORT", "feedback")
    }
    if tool == "scoretracks":
        parameters["CLUSTERS"] = run_tool("clustertracks", layer, **upstream_parameters)["OUTPUT"]
    if tool == "gatecrossings":
        parameters.setdefault("GATES", make_gate_layer(parameters.get("PLANAR")))
    if tool == "predictarrivals":
        parameters.setdefault("ZONES", make_yard_layer(parameters.get("PLANAR")))
    if tool == "predictencounters":
        # The three objects that follow each other close up when they stop at the yard.
        parameters = {"AS_OF": "2024-03-05T08:30:00Z", "MAX_DISTANCE": 60, **parameters}
    if tool == "watchlist":
        parameters["ALERT_SHARE"] = 1  # The scenario has no event that is rare enough otherwise.
    if tool in UPSTREAM_TOOL_IDS:
        layer = run_tool(UPSTREAM_TOOL_IDS[tool], layer, **upstream_parameters)["OUTPUT"]
        # These parameters describe the fields of the points, not those of the upstream output.
        parameters = {
            parameter_id: value
            for parameter_id, value in parameters.items()
            if not parameter_id.startswith(("ID_", "TIME_", "NAME_"))
        }
    return layer, parameters


def run_tool_with_prerequisites(tool, layer, **parameters):
    """Run `tool` on the points `layer`, after `prepare_tool_inputs`, and return its result."""
    layer, parameters = prepare_tool_inputs(tool, layer, **parameters)
    return run_tool(tool, layer, **parameters)


def get_output_layers(result):
    """Return the layers in `result`, by output id."""
    return {
        output_id: value for output_id, value in result.items() if isinstance(value, QgsVectorLayer)
    }


def _compute_sort_key(record):
    """Return a key that orders records by their exact values first, so that rounding rarely matters."""
    values = list(record.values())
    exact_values = [value for value in values if not isinstance(value, float)]
    rounded_values = [round(value) for value in values if isinstance(value, float)]
    return str(exact_values + rounded_values + values)


def read_sorted_outputs(result, without=()):
    """Return the records of each layer in `result`, by output id, in a canonical order.

    The fields that are named in `without` are omitted.
    """
    records_by_output = {}
    for output_id, layer in get_output_layers(result).items():
        records = [
            {field: value for field, value in record.items() if field not in without}
            for record in read_records(layer)
        ]
        records_by_output[output_id] = sorted(records, key=_compute_sort_key)
    return records_by_output


def assert_outputs_close(actual, expected, tolerance=1e-6):
    """Assert that two return values of `read_sorted_outputs` are equal, except for rounding.

    Numbers may differ by the fraction `tolerance`, or by the absolute amount `10 * tolerance`.
    """
    assert actual.keys() == expected.keys()
    for output_id, expected_records in expected.items():
        assert len(actual[output_id]) == len(expected_records), output_id
        for actual_record, expected_record in zip(actual[output_id], expected_records, strict=True):
            if actual_record == expected_record:
                continue  # `pytest.approx` is slow
            # `pytest.approx` raises a TypeError if it gets a relative tolerance for text or None.
            approximate_record = {
                field: pytest.approx(value, rel=tolerance, abs=10 * tolerance)
                if isinstance(value, (int, float)) and not isinstance(value, bool)
                else value
                for field, value in expected_record.items()
            }
            assert actual_record == approximate_record, (output_id, actual_record, expected_record)
