"""Measure one run of one tool in a process of its own, and print the measurements as JSON.

Usage: `python -m benchmarks.tool_process INTERFACE TOOL_ID INPUT_NAME`

`INTERFACE` is `processing` for `processing.run`, or `core` for the Python API that needs no QGIS.
An input name is `SHAPE-FIXES-FORMAT`, such as `mixed-1e6-gpkg`: the arguments of `simulate_fleet`, and one
of the formats gpkg, text (a GeoPackage whose times are text), csv, memory and postgis.
Two tool ids are baselines: `loop` reads the features in a plain PyQGIS loop, and `savefeatures` copies
them with the QGIS tool of that name.
"""

import json
import os
import sys
import time
from typing import NamedTuple

import numpy as np
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)

from trackminer.algorithms.cleaning.construction import make_tracks
from trackminer.algorithms.errors import TrackMinerError
from trackminer.plugin.standalone import start
from trackminer.processing_provider.framework.progress import ProgressSteps
from trackminer.processing_provider.sources.source import InputSource
from trackminer.processing_provider.writers.output_set import OutputSet

from .core_calls import CORE_CALLS, INPUT_BUILDERS, make_gate_line, make_zone_rings
from .fleet_data import CACHE_DIRECTORY, ensure_fleet_file, simulate_fleet
from .harness import measure_time, read_memory_mb

UPSTREAM_TOOL_IDS = {
    "placeflows": "detectstays",
    "placestatistics": "detectstays",
    "frequentsequences": "detectstays",
    "predictbytime": "dailyroutine",
    "rankpairs": "dailycooccurrence",
    "scoretracks": "clustertracks",
}
"""For each tool that reads the output of another tool: the id of that other tool."""


class InputSpec(NamedTuple):
    """The parts of an input name."""

    shape: str
    n_fixes: int
    source_format: str


def parse_input_name(input_name):
    """Return the `InputSpec` of a name such as `mixed-1e6-gpkg`."""
    shape, n_fixes, source_format = input_name.split("-")
    return InputSpec(shape, int(float(n_fixes)), source_format)


def get_output_path(tool_id, input_name):
    """Return the path of the GeoPackage that `tool_id` writes for `input_name`."""
    return CACHE_DIRECTORY / f"out-{tool_id}-{input_name}.gpkg"


def ensure_input_source(input_name):
    """Return the Processing source string of `input_name`, and create its file if it is missing.

    For a memory layer, it is the GeoPackage to copy. For PostGIS, the table must already exist in the
    database whose connection string is the environment variable `BENCH_POSTGIS`.
    """
    shape, n_fixes, source_format = parse_input_name(input_name)
    file_format = "gpkg" if source_format in ("memory", "postgis") else source_format
    path = ensure_fleet_file(shape, n_fixes, file_format)
    if source_format == "postgis":
        return f'postgres://{os.environ["BENCH_POSTGIS"]} key=fid table="public"."points" (geom)'
    if source_format == "csv":
        return f"delimitedtext://{path.as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    return str(path)


def _ensure_gate_file(shape):
    """Return the path of a GeoJSON line across a fleet of `shape`, and create it if it is missing."""
    path = CACHE_DIRECTORY / f"gate-{shape}.geojson"
    if not path.exists():
        line = make_gate_line(make_tracks(*simulate_fleet(shape, 10_000)))
        path.write_text(json.dumps({"type": "LineString", "coordinates": line.tolist()}))
    return path


def _ensure_zone_file(shape):
    """Return the path of GeoJSON zones among a fleet of `shape`, and create it if it is missing."""
    path = CACHE_DIRECTORY / f"zones-{shape}.geojson"
    if not path.exists():
        rings = make_zone_rings(make_tracks(*simulate_fleet(shape, 10_000)))
        features = [
            {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}}
            for ring in rings.tolist()
        ]
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def build_tool_parameters(tool_id, input_name):
    """Return the parameters that run `tool_id` at its defaults, with its main output as a GeoPackage.

    A tool in `UPSTREAM_TOOL_IDS` requires that its upstream tool has run on `input_name`.
    """
    parameters = {"INPUT": ensure_input_source(input_name), "ID_FIELD": "id", "TIME_FIELD": "time"}
    if tool_id in UPSTREAM_TOOL_IDS:
        upstream_output = str(get_output_path(UPSTREAM_TOOL_IDS[tool_id], input_name))
        if tool_id == "scoretracks":
            parameters["CLUSTERS"] = upstream_output
        else:
            parameters = {"INPUT": upstream_output}
    if tool_id == "predictarrivals":
        parameters["ZONES"] = str(_ensure_zone_file(parse_input_name(input_name).shape))
    if tool_id == "gatecrossings":
        parameters["GATES"] = str(_ensure_gate_file(parse_input_name(input_name).shape))

    if tool_id == "points_to_rounds":
        output_id = "frequent_sequences"
    elif tool_id.startswith("evaluate"):
        output_id = "SUMMARY"
    else:
        output_id = "OUTPUT"
    return {
        **parameters,
        "LOCAL_ZONE": "UTC",
        "WHEN": "2024-03-05T10:00:00Z",
        output_id: str(get_output_path(tool_id, input_name)),
    }


def measure_core_call(tool_id, input_name):
    """Return `total_s`, the time of the core's equivalent of `tool_id` on tracks in memory."""
    shape, n_fixes, _ = parse_input_name(input_name)
    tracks = make_tracks(*simulate_fleet(shape, n_fixes))
    call_input = INPUT_BUILDERS[tool_id](tracks) if tool_id in INPUT_BUILDERS else tracks
    total_s, _ = measure_time(lambda: CORE_CALLS[tool_id](call_input))
    return {"total_s": total_s}


def measure_processing_run(tool_id, input_name):
    """Run `tool_id` through `processing.run` on a layer that is already open.

    Return the total time, the parts of it spent reading and writing layers, the longest interval
    between two checks for cancellation, and the peak memory above that at the start of the run.
    """
    start()
    import processing

    parameters = build_tool_parameters(tool_id, input_name)
    feedback = QgsProcessingFeedback()
    layer = _open_layer(parameters["INPUT"])
    if parse_input_name(input_name).source_format == "memory":
        layer = layer.materialize(QgsFeatureRequest())
    parameters["INPUT"] = layer

    read_durations_s = _record_call_durations(InputSource, "read_rows")
    write_durations_s = _record_call_durations(OutputSet, "write_layer")
    initial_memory_mb = read_memory_mb("VmRSS")
    start_time = time.perf_counter()
    cancel_check_times = _record_call_times(ProgressSteps, "report_progress")
    if tool_id == "loop":
        total_s, _ = measure_time(lambda: _read_features_in_loop(layer))
    else:
        provider_id = "native" if tool_id == "savefeatures" else "trackminer"
        total_s, _ = measure_time(
            lambda: processing.run(f"{provider_id}:{tool_id}", parameters, feedback=feedback)
        )
    return {
        "total_s": total_s,
        "read_s": sum(read_durations_s),
        "write_s": sum(write_durations_s),
        "max_cancel_latency_s": np.diff([start_time, *cancel_check_times]).max(initial=0),
        "peak_memory_mb": read_memory_mb("VmHWM") - initial_memory_mb,
    }


def _open_layer(source):
    """Return the vector layer of `source`, which is `provider://uri` or a file path."""
    provider, uri = source.split("://", 1) if "://" in source else ("ogr", source)
    return QgsVectorLayer(uri, "input", provider)


def _read_features_in_loop(layer):
    """Return the ids, times and coordinates of `layer`, read as a typical PyQGIS script does."""
    object_ids = []
    times = []
    x_values = []
    y_values = []
    for feature in layer.getFeatures():
        point = feature.geometry().asPoint()
        timestamp = feature["time"]
        object_ids.append(feature["id"])
        times.append(timestamp if isinstance(timestamp, str) else timestamp.toMSecsSinceEpoch())
        x_values.append(point.x())
        y_values.append(point.y())
    return object_ids, times, x_values, y_values


def _record_call_durations(target_class, method_name):
    """Patch a method of `target_class`, and return a list that receives each call's duration."""
    method = getattr(target_class, method_name)
    durations_s = []

    def call_and_record(*arguments):
        duration_s, result = measure_time(lambda: method(*arguments))
        durations_s.append(duration_s)
        return result

    setattr(target_class, method_name, call_and_record)
    return durations_s


def _record_call_times(target_class, method_name):
    """Patch a method of `target_class`, and return a list that receives each call's start time."""
    method = getattr(target_class, method_name)
    call_times = []

    def record_and_call(*arguments):
        call_times.append(time.perf_counter())
        return method(*arguments)

    setattr(target_class, method_name, record_and_call)
    return call_times


def print_measurements(interface, tool_id, input_name):
    """Print the measurements of one run as JSON, or the key `error` if the tool rejects the input."""
    measure_run = {"core": measure_core_call, "processing": measure_processing_run}[interface]
    try:
        print(json.dumps(measure_run(tool_id, input_name)))
    except (TrackMinerError, QgsProcessingException) as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    print_measurements(*sys.argv[1:])
