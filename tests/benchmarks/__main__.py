"""The command line of `./run bench`.

A section is a group of benchmarks that is selected by name, and prints its results as Markdown tables.
"""

import argparse
import os
import pkgutil
import platform
import time
from typing import NamedTuple


class Section(NamedTuple):
    """A group of benchmarks."""

    entry_point: str
    """`module:function` in this package. The function receives the command-line options."""
    description: str


SECTIONS = {
    "tools": Section(
        "tool_speed:run_section",
        "speed of every tool through the Python API, processing.run and qgis_process",
    ),
    "models": Section(
        "model_speed:run_section", "speed of fitting, updating, loading and querying models"
    ),
    "explorer": Section(
        "explorer:run_section", "speed of frames, forecasts, recolouring and Live in the explorer"
    ),
    "races": Section("library_comparison:run_section", "speed compared with third-party libraries"),
    "predictions": Section(
        "prediction_accuracy:run_section",
        "accuracy of route, next-place and routine prediction on real data sets",
    ),
    "warnings": Section(
        "early_warning:run_section", "accuracy and speed of predicted encounters and arrivals"
    ),
    "accuracy": Section(
        "pattern_accuracy:run_section",
        "accuracy of clustering and encounter detection on real data sets",
    ),
    "raw": Section(
        "preprocessing:run_section",
        "robustness to merged data sets and outliers, and accuracy of stay detection",
    ),
    "gaps": Section(
        "observation_model:run_section",
        "cost of the observation model, and totals under satellite passes, sleep and outages",
    ),
    "ranges": Section(
        "home_ranges:run_section",
        "home ranges against published areas, simulated tracks and later fixes",
    ),
    "watch": Section(
        "anomaly_detection:run_section",
        "anomaly detection on injected anomalies and maneuvers, and on real events",
    ),
    "states": Section("movement_states:run_section", "accuracy and speed of movement states"),
    "nightly": Section(
        "daily_jobs:run_section", "accuracy and speed of port calls and of nightly updates"
    ),
    "papers": Section(
        "paper_experiments:run_section", "the experiments of the PS-Tree, LP-MT and STTCA papers"
    ),
    "limits": Section(
        "resource_limits:run_section", "oversized requests under a memory limit of 4 GB"
    ),
    "import": Section("import_speed:run_section", "speed of importing CSV files"),
    "cluster": Section("dask_scaling:run_section", "up to 100 million fixes on a Dask cluster"),
}
QUICK_SECTION_NAMES = ("tools", "races")
"""The sections that `--quick` runs if none is named."""


def parse_options():
    """Return the command-line options, or exit if they name an unknown section."""
    parser = argparse.ArgumentParser("./run bench", formatter_class=argparse.RawTextHelpFormatter)
    section_lines = [f"{name}: {section.description}" for name, section in SECTIONS.items()]
    parser.add_argument("sections", nargs="*", help="\n".join([*section_lines, "(default: all)"]))
    parser.add_argument(
        "--quick",
        action="store_true",
        help="use smaller inputs in the sections tools, races and cluster;\n"
        "if no section is named, run only tools and races",
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="REGEX",
        help="run only the tools, models or experiment functions whose names match",
    )
    parser.add_argument(
        "--inputs",
        nargs="+",
        metavar="INPUT",
        help="the inputs to use: in the section tools, such as mixed-1e6-gpkg;\n"
        "in the section races, such as phones or herd",
    )
    parser.add_argument(
        "--only-processing",
        action="store_true",
        help="section tools: skip the Python API and qgis_process",
    )
    options = parser.parse_args()
    if unknown_names := sorted(set(options.sections) - set(SECTIONS)):
        parser.error(
            f"unknown section: {', '.join(unknown_names)}. Choose from: {', '.join(SECTIONS)}"
        )
    return options


def run_sections(options):
    """Run each section that `options` selects, and print its heading and elapsed time."""
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in options.sections or (QUICK_SECTION_NAMES if options.quick else SECTIONS):
        section = SECTIONS[name]
        start_time = time.perf_counter()
        print(f"\n## {name}: {section.description}\n", flush=True)
        # Sections are imported on demand, so that none pays for the imports of another.
        pkgutil.resolve_name(f"benchmarks.{section.entry_point}")(options)
        print(f"\n({time.perf_counter() - start_time:.0f} s)")


if __name__ == "__main__":
    run_sections(parse_options())
