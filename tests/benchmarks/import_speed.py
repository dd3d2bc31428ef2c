"""Section `import`: the time of the tool 'Import tracks' on CSV files."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from trackminer.plugin.standalone import start

from .fleet_data import simulate_fleet
from .harness import measure_time, print_header, print_row
from .tool_speed import measure_qgis_process

_EXPORTS = ((10**4, False), (10**6, False), (10**6, True), (10**7, False))
"""The number of fixes of each file, and whether it has speeds and courses."""


def write_export(path, n_fixes, has_reported_values):
    """Write a simulated fleet to `path` in time order, and return the names of its columns."""
    object_ids, unix_time, lon, lat = simulate_fleet("mixed", n_fixes)
    columns = {
        "mmsi": object_ids + 367_000_000,
        "time": unix_time.astype("M8[s]"),
        "lon": lon.round(5),
        "lat": lat.round(5),
    }
    if has_reported_values:
        random = np.random.default_rng(0)
        columns["speed_knots"] = random.uniform(0, 20, len(lon)).round(1)
        columns["course"] = random.uniform(0, 359, len(lon)).round(1)
    order = np.argsort(unix_time, kind="stable")
    rows = zip(*(values[order].astype(str).tolist() for values in columns.values()), strict=True)
    path.write_text("\n".join(map(",".join, [columns, *rows])), encoding="utf-8")
    return list(columns)


def run_section(options):
    """Print the time to import each of `_EXPORTS` to a GeoPackage, through both interfaces."""
    start()
    import processing  # It can be imported only after QGIS has started.

    print_header("columns", "fixes", "processing.run, s", "qgis_process, s")
    for n_fixes, has_reported_values in _EXPORTS:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "export.csv")
            column_names = write_export(path, n_fixes, has_reported_values)
            parameters = {"FILES": [str(path)], "OUTPUT": f"{directory}/processing.gpkg"}
            run_s, _ = measure_time(partial(processing.run, "trackminer:importtracks", parameters))
            parameters["OUTPUT"] = f"{directory}/command.gpkg"
            command_s = measure_qgis_process("importtracks", parameters)
            print_row(", ".join(column_names), float(n_fixes), run_s, command_s)
