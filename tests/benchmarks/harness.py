"""Helpers of all benchmarks: time and memory measurement, Markdown tables and subprocesses.

An experiment is a function that receives the command-line options and prints results.
"""

import json
import math
import os
import re
import subprocess
import time
from pathlib import Path

_QGIS_ENVIRONMENT_VARIABLES = ("PYTHONPATH", "PROJ_DATA", "GDAL_DATA", "GDAL_DRIVER_PATH")
"""Paths into the QGIS environment, which the third-party libraries must not inherit."""
_MAX_STDERR_LENGTH = 2000


def measure_time(function, n_runs=1):
    """Call `function` `n_runs` times, and return the minimum time in seconds and the last result."""
    min_elapsed_s = math.inf
    for _ in range(n_runs):
        start_time = time.perf_counter()
        result = function()
        min_elapsed_s = min(min_elapsed_s, time.perf_counter() - start_time)
    return min_elapsed_s, result


def read_memory_mb(field_name):
    """Return a memory statistic of this process in MiB, or NaN on a system without /proc.

    `field_name` is "VmRSS" (resident size), "VmHWM" (peak resident size) or "VmSize" (address space).
    """
    status_path = Path("/proc/self/status")
    if not status_path.exists():
        return math.nan
    size_kb = re.findall(rf"{field_name}:\s*(\d+)", status_path.read_text())[0]
    return int(size_kb) / 1024


def print_header(*column_names):
    """Start a Markdown table with `column_names`."""
    print()
    print_row(*column_names)
    print("|" + "---|" * len(column_names))


def print_row(*cells):
    """Print `cells` as a row of a Markdown table."""
    print(f"| {' | '.join(map(_format_cell, cells))} |", flush=True)


def _format_cell(cell):
    """Return `cell` as text. A float has three significant digits, or no decimals from 100 up."""
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"


def run_experiments(experiments, options):
    """Run the `experiments` whose names match `options.only`. Skip those that lack a data file."""
    for experiment in experiments:
        if re.search(options.only, experiment.__name__):
            try:
                experiment(options)
            except FileNotFoundError as error:
                print(
                    f"Skipped {experiment.__name__}: {error.filename} does not exist. "
                    "Set TRACKMINER_DATA to the directory of the data sets."
                )


def run_subprocess(*command, environment=None):
    """Run `command`, and return the last line of its standard output, parsed as JSON.

    By default the process inherits this one's `environment`. Raise `RuntimeError` if it fails.
    """
    arguments = list(map(str, command))
    process = subprocess.run(arguments, capture_output=True, text=True, env=environment)
    if process.returncode:
        raise RuntimeError(
            f"{arguments} exited with code {process.returncode}:\n"
            f"{process.stderr[-_MAX_STDERR_LENGTH:]}"
        )
    return json.loads(process.stdout.splitlines()[-1])


def run_library_job(job_name, *arguments, script_name="library_jobs.py"):
    """Run a job in the third-party libraries' venv, and return its time in seconds and its result.

    `script_name` is the script in this directory that defines `job_name`. `arguments` are passed as
    JSON. `./run bench` creates the venv, and sets `RIVAL_PYTHON` to its interpreter.
    """
    environment = {
        name: value for name, value in os.environ.items() if name not in _QGIS_ENVIRONMENT_VARIABLES
    }
    return run_subprocess(
        os.environ["RIVAL_PYTHON"],
        "-P",  # the modules of this directory must not shadow a library
        Path(__file__).with_name(script_name),
        job_name,
        json.dumps(arguments, default=str),
        environment=environment,
    )
