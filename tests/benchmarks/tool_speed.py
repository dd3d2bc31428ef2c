"""Section `tools`: the time and memory of every tool, for several input sizes, formats and shapes.

An input name is `SHAPE-FIXES-FORMAT`, such as `mixed-1e6-gpkg`. The shape selects how a simulated fleet's
fixes are distributed (see `simulate_fleet`). The core is the Python API that needs no QGIS.
Each measurement runs in a new process (see `tool_process.py`).
"""

import json
import os
import re
import subprocess
import sys
from functools import partial

from support.postgis import find_postgres_bin_directory, run_postgis_server

from .core_calls import CORE_CALLS
from .fleet_data import CACHE_DIRECTORY, ensure_fleet_file
from .harness import measure_time, print_header, print_row, run_subprocess
from .tool_process import (
    UPSTREAM_TOOL_IDS,
    build_tool_parameters,
    ensure_input_source,
    get_output_path,
    parse_input_name,
)

_TOOL_IDS = (*CORE_CALLS, "points_to_rounds")
"""The last is a Processing model that ships with the plugin. It has no equivalent in the core."""
_INPUT_NAMES = (
    "mixed-1e4-gpkg",
    "mixed-1e4-csv",
    "mixed-1e4-memory",
    "mixed-1e4-postgis",
    "mixed-1e6-gpkg",
    "mixed-1e7-gpkg",
    "mixed-1e6-text",
    "mixed-1e6-csv",
    "mixed-1e6-memory",
    "mixed-1e6-postgis",
    "dense-1e6-gpkg",
    "long-1e6-gpkg",
    "short-1e6-gpkg",
    "spot-1e6-gpkg",
)
_QUICK_INPUT_NAMES = ("mixed-1e6-gpkg",)
_PLUGIN_LOAD_SCRIPT = """
import sys, time, qgis.core, qgis.utils
sys.dont_write_bytecode = False  # as in the desktop, where only the first start compiles
application = qgis.core.QgsApplication([], False)
application.initQgis()
from processing.core.Processing import Processing
Processing.initialize()
start_time = time.perf_counter()
import trackminer
plugin = trackminer.classFactory(None)
plugin.initProcessing()
print(time.perf_counter() - start_time)
"""


def run_section(options):
    """Print the load time of the plugin, and a table of all tools for each input."""
    load_s = min(run_subprocess(sys.executable, "-c", _PLUGIN_LOAD_SCRIPT) for _ in range(3))
    print(f"Loading the plugin takes {1000 * load_s:.0f} ms.")
    for input_name in options.inputs or (_QUICK_INPUT_NAMES if options.quick else _INPUT_NAMES):
        shape, n_fixes, source_format = parse_input_name(input_name)
        if source_format != "postgis":
            _measure_tools(input_name, options)
        elif find_postgres_bin_directory():
            with run_postgis_server() as connection_string:
                os.environ["BENCH_POSTGIS"] = connection_string  # read by `ensure_input_source`
                _load_postgis_table(connection_string, ensure_fleet_file(shape, n_fixes, "csv"))
                _measure_tools(input_name, options)
        else:
            print(f"\nSkipped {input_name}: it requires Debian's PostGIS package.")


def _load_postgis_table(connection_string, csv_path):
    """Create the table `points` from the fixes in `csv_path`."""
    statements = (
        "CREATE TEMP TABLE rows (id int8, time timestamptz, lon float8, lat float8)",
        f"\\copy rows FROM '{csv_path}' CSV HEADER",
        "CREATE TABLE points (fid serial PRIMARY KEY, id int8, time timestamptz, geom geometry(Point, 4326))",
        "INSERT INTO points (id, time, geom) SELECT id, time, ST_Point(lon, lat, 4326) FROM rows",
        "VACUUM ANALYZE points",
    )
    arguments = [argument for statement in statements for argument in ("-c", statement)]
    psql_path = find_postgres_bin_directory() / "psql"
    subprocess.run([psql_path, "-q", connection_string, *arguments], check=True, env={})


def _measure_tools(input_name, options):
    """Print two baselines and a row for each tool that matches `options.only`, then delete the outputs."""
    ensure_input_source(input_name)  # otherwise a measured process would create the file
    loop_s = _measure_in_subprocess("processing", "loop", input_name)["total_s"]
    copy_s = _measure_in_subprocess("processing", "savefeatures", input_name)["total_s"]
    print(
        f"\n### {input_name}\n\n"
        f"A plain PyQGIS loop reads this input in {loop_s:.3g} s, and native:savefeatures copies it "
        f"in {copy_s:.3g} s."
    )
    print_header(
        "tool",
        "processing.run, s",
        "ratio to the loop",
        "reading, s",
        "computing, s",
        "writing, s",
        "peak memory, bytes per fix",
        "maximum cancellation latency, s",
        "Python API, s",
        "qgis_process, s",
    )
    for tool_id in _TOOL_IDS:
        if re.search(options.only, tool_id):
            print_row(tool_id, *_measure_tool(tool_id, input_name, loop_s, options))
    for output_path in CACHE_DIRECTORY.glob("out-*"):
        output_path.unlink()


def _measure_tool(tool_id, input_name, loop_s, options):
    """Return the cells of the row of `tool_id`. `loop_s` is the time of the plain PyQGIS loop."""
    _, n_fixes, source_format = parse_input_name(input_name)
    upstream_tool_id = UPSTREAM_TOOL_IDS.get(tool_id)
    if upstream_tool_id and not get_output_path(upstream_tool_id, input_name).exists():
        _measure_in_subprocess("processing", upstream_tool_id, input_name)
    measurements = _measure_in_subprocess("processing", tool_id, input_name)
    if "error" in measurements:
        return [f"error: {measurements['error'][:70]}"]

    core_cell = ""
    qgis_process_cell = ""
    if not options.only_processing and (not options.quick or tool_id == "detectstays"):
        # The core receives arrays, so its time is the same for every format.
        if source_format == "gpkg" and tool_id in CORE_CALLS:
            core_cell = _measure_in_subprocess("core", tool_id, input_name)["total_s"]
        if source_format != "memory":
            qgis_process_cell = measure_qgis_process(
                tool_id, build_tool_parameters(tool_id, input_name)
            )

    total_s = measurements["total_s"]
    read_s = measurements["read_s"]
    write_s = measurements["write_s"]
    compute_s = total_s - read_s - write_s
    return [
        total_s,
        total_s / loop_s,
        *(round(float(phase_s), 2) for phase_s in (read_s, compute_s, write_s)),
        measurements["peak_memory_mb"] * 2**20 / n_fixes,
        round(measurements["max_cancel_latency_s"], 2),
        core_cell,
        qgis_process_cell,
    ]


def _measure_in_subprocess(interface, tool_id, input_name):
    """Return the measurements that `tool_process.py` prints for these arguments."""
    return run_subprocess(
        sys.executable, "-m", "benchmarks.tool_process", interface, tool_id, input_name
    )


def measure_qgis_process(tool_id, parameters):
    """Return the seconds that `qgis_process` takes to run `tool_id`, including the start of QGIS."""
    profile_directory = CACHE_DIRECTORY / "profile"
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(profile_directory)}
    run_command = partial(
        subprocess.run, env=environment, capture_output=True, text=True, check=True
    )
    if not profile_directory.exists():
        run_command(["qgis_process", "plugins", "enable", "trackminer"])
    request_json = json.dumps({"inputs": parameters})
    elapsed_s, _ = measure_time(
        lambda: run_command(
            ["qgis_process", "run", f"trackminer:{tool_id}", "-"], input=request_json
        )
    )
    return elapsed_s
