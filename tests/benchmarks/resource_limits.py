"""Section `limits`: oversized requests, which a tool must either complete or reject with an error.

Each request runs in a process of its own, `python -m benchmarks.resource_limits REQUEST_NAME`, whose
address space may grow by at most 4 GB.
"""

import json
import resource
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.layers import format_iso_time, make_memory_layer, make_point_layer, run_tool
from support.scene import SCENARIO_ROWS
from trackminer.algorithms.timestamps.time_zones import DAY_S
from trackminer.plugin.standalone import start

from .harness import measure_time, print_header, print_row, read_memory_mb, run_subprocess

_MAX_ADDED_MEMORY_MB = 4096
_MAX_MESSAGE_LENGTH = 160
_OFFSET_TO_1900_S = -3.9e9
"""A time near the year 1900, relative to the base time of the test layers, which is in 2024."""


class ToolRequest(NamedTuple):
    """The arguments of one run of a tool."""

    tool_id: str
    source: QgsVectorLayer | list[tuple]
    """The input layer, or its fixes as rows of (object id, seconds, metres east, metres north)."""
    parameters: dict


def _make_fine_grid_request():
    """Return a request for the density of a 5,000 km track in the smallest H3 cells."""
    rows = [("a", 600.0 * fix_index, 5000.0 * fix_index, 0) for fix_index in range(1000)]
    return ToolRequest("hexdensity", rows, {"RESOLUTION": 15})


def _make_low_support_request():
    """Return a request for all sequences that occur in 100 days of 60 visits to random places."""
    place_ids = np.random.default_rng(0).integers(30, size=6000).tolist()
    visit_times = [
        day_index * DAY_S + 600 * visit_index
        for day_index, visit_index in product(range(100), range(60))
    ]
    rows = [
        [None, 1, place_id, format_iso_time(time)]
        for time, place_id in zip(visit_times, place_ids, strict=True)
    ]
    layer = make_memory_layer("None", "object_id:long,place_id:long,start_time:string", rows)
    return ToolRequest("frequentsequences", layer, {"MIN_SHARE": 1e-9, "KIND": 2})  # 2 is "all"


def _make_colocated_objects_request(tool_id):
    """Return a request with 10,000 objects that are all within a few metres of each other."""
    rows = [
        (object_id, 60.0 * fix_index, object_id % 7, fix_index % 5)
        for object_id in range(10_000)
        for fix_index in range(20)
    ]
    return ToolRequest(tool_id, rows, {})


def _make_long_gap_request(tool_id):
    """Return a request with one fix in 1900, and a `MAX_GAP` that lets the tool interpolate from it."""
    object_id, _, east_m, north_m = SCENARIO_ROWS[0]
    rows = [(object_id, _OFFSET_TO_1900_S, east_m, north_m), *SCENARIO_ROWS]
    return ToolRequest(tool_id, rows, {"MAX_GAP": 1e8, "LOCAL_ZONE": "UTC"})


_REQUEST_FACTORIES: dict[str, Callable[[], ToolRequest]] = {
    "H3 resolution 15 for a 5,000 km track": _make_fine_grid_request,
    "sequences with a minimum support near zero": _make_low_support_request,
    **{
        f"10,000 objects at one location, {tool_id}": partial(
            _make_colocated_objects_request, tool_id
        )
        for tool_id in ("findencounters", "dailycooccurrence")
    },
    **{
        f"a fix in 1900 and no effective maximum gap, {tool_id}": partial(
            _make_long_gap_request, tool_id
        )
        for tool_id in (
            "findencounters",
            "dailycooccurrence",
            "clustertracks",
            "dailyroutine",
            "predictroute",
        )
    },
}


def run_section(options):
    """Print the time, peak memory and outcome of each request. No option applies."""
    print_header("request", "time, s", "peak memory, MB", "outcome")
    for request_name in _REQUEST_FACTORIES:
        cells = run_subprocess(sys.executable, "-m", "benchmarks.resource_limits", request_name)
        print_row(request_name, *cells)


def _run_and_describe_outcome(tool_id, layer, parameters):
    """Run a tool, and return "completed" or the end of its error message."""
    try:
        run_tool(tool_id, layer, **parameters)
    except QgsProcessingException as error:
        return str(error)[-_MAX_MESSAGE_LENGTH:]
    return "completed"


def _measure_request(request_name):
    """Limit the memory of this process, and return a request's seconds, peak memory and outcome."""
    start()
    tool_id, source, parameters = _REQUEST_FACTORIES[request_name]()
    max_address_space_bytes = int((read_memory_mb("VmSize") + _MAX_ADDED_MEMORY_MB) * 2**20)
    resource.setrlimit(resource.RLIMIT_AS, (max_address_space_bytes, max_address_space_bytes))
    layer = make_point_layer(source) if isinstance(source, list) else source
    elapsed_s, outcome = measure_time(lambda: _run_and_describe_outcome(tool_id, layer, parameters))
    return elapsed_s, read_memory_mb("VmHWM"), outcome


if __name__ == "__main__":
    print(json.dumps(_measure_request(sys.argv[1])))
