"""Section `cluster`: the time and memory of `mine_folder` on two local Dask workers.

`mine_folder` derives stays, encounters, alerts and other tables from a directory of files. The input is a
simulated fleet with a million fixes a day, for 10 days and for 100.
"""

import tempfile
from functools import partial
from pathlib import Path

import pyarrow
from pyarrow import dataset, parquet

from support.cluster import start_dask_client
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S

from .fleet_data import simulate_fleet
from .harness import measure_time, print_header, print_row, read_memory_mb

_TABLE_NAMES = ("stays", "encounters", "alerts")


def write_daily_files(directory, n_days):
    """Write a Parquet file for each of `n_days` days to `directory`.

    Each day is the previous day in reverse, so that no object jumps at midnight.
    """
    object_ids, time, lon, lat = simulate_fleet(
        "mixed", 1_008_000, interval_s=60, n_fixes_per_object=1440
    )
    first_midnight = time.min() // DAY_S * DAY_S
    forward_s = time - first_midnight
    for day_index in range(n_days):
        time_of_day_s = DAY_S - 1 - forward_s if day_index % 2 else forward_s
        timestamps = (first_midnight + day_index * DAY_S + time_of_day_s).astype("M8[s]")
        table = pyarrow.table({"id": object_ids, "time": timestamps, "lon": lon, "lat": lat})
        parquet.write_table(table, directory / f"{day_index:03}.parquet")


def run_section(options):
    """Print a row for 10 days and, unless `options.quick` is set, for 100."""
    print_header(
        "fixes", "time, s", "peak worker memory, MB", "peak client memory, MB", *_TABLE_NAMES
    )
    for n_days in (10,) if options.quick else (10, 100):
        with tempfile.TemporaryDirectory() as temporary_directory, start_dask_client() as client:
            input_directory = Path(temporary_directory, "input")
            output_directory = Path(temporary_directory, "output")
            input_directory.mkdir()
            # A worker writes the input, so that this does not raise the client's peak memory.
            client.submit(write_daily_files, input_directory, n_days).result()
            elapsed_s, result = measure_time(
                partial(tm.mine_folder, input_directory, output_directory, client)
            )
            worker_peak_mb = max(client.run(read_memory_mb, "VmHWM").values())
            client_peak_mb = read_memory_mb("VmHWM")
            # Counts are converted to floats, which are printed with thousands separators.
            row_counts = [
                float(dataset.dataset(result.tables[name]).count_rows()) for name in _TABLE_NAMES
            ]
            print_row(float(result.n_fixes), elapsed_s, worker_peak_mb, client_peak_mb, *row_counts)
