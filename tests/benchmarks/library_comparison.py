"""Section `races`: TrackMiner's speed compared with third-party libraries, as two tables.

The libraries run in a venv of their own (see `library_jobs.py` and `file_jobs.py`). A slow library is timed
on a sample of the fixes, and its time is extrapolated linearly. The speedup is the library's time divided
by TrackMiner's, and the target is the speedup that the project aims for. A tool is a QGIS Processing
algorithm, and a script uses TrackMiner's Python API without QGIS.

Each comparison in the first table runs on every input of `library_data.py`, and its worst speedup is
reported. Those in the second table need data of their own.
"""

import gzip
from dataclasses import replace
from functools import partial, update_wrapper
from itertools import chain
from typing import NamedTuple

import numpy as np

from support.tracks import DATA_DIRECTORY, load_dataset_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import compute_offsets, subsample_indices
from trackminer.algorithms.sequences.prefixspan import prefixspan
from trackminer.algorithms.simulation.behaviors import simulate_behaviors
from trackminer.plugin.standalone import start

from .fleet_data import CACHE_DIRECTORY, N_VEHICLES_PER_TOWN
from .harness import measure_time, print_header, print_row, run_experiments, run_library_job
from .library_data import load_race_inputs


class FileTask(NamedTuple):
    """A task that both a tool and the jobs in `file_jobs.py` perform."""

    tool_id: str
    parameters: dict
    """The tool's parameters that match the constants in `file_jobs.py`. Durations are in minutes."""
    library_names: tuple[str, ...]


_N_TIMED_RUNS = 2
"""Each time is the minimum over this many runs."""
_N_IN_MEMORY_RUNS = 5
"""The same for jobs on data frames, which take only milliseconds on the real data sets."""
_SHARED_PARAMETERS = {"SCREEN": False, "MAX_GAP": 20}
"""No outlier removal, and a fixed maximum gap."""
_FILE_TASKS = {
    "stays": FileTask(
        "detectstays",
        # STAY_METHOD 1 is "first fix".
        {**_SHARED_PARAMETERS, "STAY_RADIUS": 150, "STAY_DURATION": 5, "STAY_METHOD": 1},
        ("fastmob",),
    ),
    "encounters": FileTask(
        "findencounters",
        {**_SHARED_PARAMETERS, "MAX_DISTANCE": 100, "MIN_DURATION": 0},
        ("kdtree", "duckdb", "pymeos"),
    ),
    "trips": FileTask("buildtrips", {**_SHARED_PARAMETERS, "SPLIT_AT_STAYS": False}, ("duckdb",)),
    "cleaning": FileTask("cleanpoints", {}, ("fastmob",)),
    "simplification": FileTask(
        "resampletracks", {"SCREEN": False, "METHOD": 2, "TOLERANCE": 25}, ("fastmob",)
    ),
    "smoothing": FileTask("resampletracks", {"SCREEN": False, "METHOD": 1}, ("fastmob",)),
}
_DATA_FRAME_TASKS = (
    ("stays", "stays", "fastmob"),
    ("default_stays", "stays", "fastmob"),
    ("cells", "cells", "fastmob"),
    ("encounters", "encounters", "kdtree"),
    ("encounters", "encounters", "duckdb"),
)
"""TrackMiner's task in `file_jobs.py`, the library's task, and the library."""
_SEQUENCE_DATABASES = {
    "bible": (728, 5293),
    "leviathan": (176, 12534),
    "sign": (110, 27213),
    "kosarak": (210, 4943),
    "bms2": (78, 23294),
}
"""For each SPMF benchmark database: the minimum support count, and the expected number of patterns."""


def run_section(options):
    """Run the comparisons of this module that match `options.only`."""
    start()
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    inputs = load_race_inputs(options.quick, options.inputs)
    input_names = [race_input.name for race_input in inputs]
    print("Each cell has the speedup, and in parentheses TrackMiner's time in seconds.")
    print_header("task", "library", *input_names, "worst speedup", "target speedup")
    comparisons = [
        compare_data_frame_tasks,
        compare_file_tasks,
        compare_trip_building,
        compare_track_operations,
        compare_stay_detection,
        compare_routine_learning,
    ]
    if inputs:
        run_experiments(
            [update_wrapper(partial(compare, inputs), compare) for compare in comparisons], options
        )
    print_header("task", "library", "TrackMiner, s", "library, s", "speedup", "target speedup")
    run_experiments(
        [compare_route_prediction, compare_pattern_mining, compare_track_clustering], options
    )


def _print_speedups(task_title, library_title, trackminer_times_s, library_times_s, target_speedup):
    """Print a row of the first table. Both lists of times have a value for each input."""
    speedups = np.divide(library_times_s, trackminer_times_s)
    cells = [
        f"{_format_speedup(speedup)} ({time_s:.2g})"
        for speedup, time_s in zip(speedups, trackminer_times_s, strict=True)
    ]
    print_row(task_title, library_title, *cells, _format_speedup(speedups.min()), target_speedup)


def _format_speedup(speedup):
    return f"{speedup:,.0f}" if speedup >= 10 else f"{speedup:.2g}"


def _print_comparison(task_title, library_title, trackminer_s, library_s, target_speedup=""):
    speedup = library_s / trackminer_s
    print_row(task_title, library_title, trackminer_s, library_s, speedup, target_speedup)


def _measure_tool(tool_id, inputs, **parameters):
    """Return, for each of `inputs`, the seconds that `tool_id` takes from GeoPackage to GeoPackage."""
    import processing

    def measure_input(race_input):
        all_parameters = {
            "INPUT": str(race_input.ensure_file("gpkg")),
            "ID_FIELD": "id",
            "TIME_FIELD": "time",
            "OUTPUT": str(CACHE_DIRECTORY / "comparison.gpkg"),
            **parameters,
        }
        run_tool = partial(processing.run, f"trackminer:{tool_id}", all_parameters)
        return measure_time(run_tool, _N_TIMED_RUNS)[0]

    return list(map(measure_input, inputs))


def _measure_file_job(library_name, task_name, inputs, file_format, is_in_memory=False):
    """Return, for each of `inputs`, the seconds of a job in `file_jobs.py`."""
    return [
        run_library_job(
            f"{library_name}:{task_name}",
            race_input.ensure_file(file_format),
            is_in_memory,
            _N_IN_MEMORY_RUNS if is_in_memory else _N_TIMED_RUNS,
            script_name="file_jobs.py",
        )[0]
        for race_input in inputs
    ]


def _estimate_library_time(job_name, race_input, n_objects, *arguments, **keywords):
    """Return a job's seconds for `race_input`, extrapolated from a sample of `n_objects` objects."""
    sample_path, sample_fraction = race_input.write_sample(n_objects)
    return run_library_job(job_name, sample_path, *arguments, **keywords)[0] / sample_fraction


def compare_data_frame_tasks(inputs, options):
    """Compare stay detection, H3 indexing and encounter detection on data frames in memory."""
    for task_name, library_task_name, library_name in _DATA_FRAME_TASKS:
        _print_speedups(
            f"{task_name}, from a data frame",
            library_name,
            _measure_file_job("trackminer", task_name, inputs, "csv", is_in_memory=True),
            _measure_file_job(library_name, library_task_name, inputs, "csv", is_in_memory=True),
            target_speedup=1,
        )


def compare_file_tasks(inputs, options):
    """Compare each file task as a tool (GeoPackage to GeoPackage) and as a script (CSV to Parquet)."""
    for task_name, task in _FILE_TASKS.items():
        runs = (
            ("tool", "gpkg", _measure_tool(task.tool_id, inputs, **task.parameters)),
            ("script", "csv", _measure_file_job("trackminer", task_name, inputs, "csv")),
        )
        for library_name in task.library_names:
            # I/O is a negligible part of PyMEOS's time, so one format suffices.
            for interface, file_format, times_s in runs[:1] if library_name == "pymeos" else runs:
                _print_speedups(
                    f"{task_name}, as a {interface}",
                    library_name,
                    times_s,
                    _measure_file_job(library_name, task_name, inputs, file_format),
                    target_speedup=2,
                )


def compare_trip_building(inputs, options):
    """Compare the tool `buildtrips` with MovingPandas."""
    n_objects = 2 if options.quick else 5
    _print_speedups(
        "buildtrips",
        "MovingPandas (extrapolated)",
        _measure_tool("buildtrips", inputs),
        [
            _estimate_library_time("movingpandas_trips", race_input, n_objects)
            for race_input in inputs
        ],
        target_speedup=20,
    )


def compare_track_operations(inputs, options):
    """Compare smoothing, simplification and clipping with MovingPandas, on tracks in memory."""
    n_objects = 2 if options.quick else 5
    for operation_name in ("smooth", "simplify", "clip"):
        time_pairs_s = [
            _measure_track_operation(operation_name, race_input, n_objects) for race_input in inputs
        ]
        _print_speedups(
            operation_name,
            "MovingPandas (extrapolated)",
            *zip(*time_pairs_s, strict=True),
            target_speedup=20,
        )


def _measure_track_operation(operation_name, race_input, n_objects):
    """Return the seconds of TrackMiner and of MovingPandas for an operation on `race_input`.

    The clip area is one rhombus for each group of `N_VEHICLES_PER_TOWN` objects. MovingPandas processes
    only objects of the first group, so it receives only that group's rhombus.
    """
    tracks = race_input.tracks
    unit_rhombus = np.array([(-1, 0), (0, -1), (1, 0), (0, 1), (-1, 0)])
    rings = []
    for start_index in range(0, len(tracks), N_VEHICLES_PER_TOWN):
        group = tracks[start_index : start_index + N_VEHICLES_PER_TOWN]
        half_diagonals = (1.5 * group.x.std(), 1.5 * group.y.std())
        rings.append(unit_rhombus * half_diagonals + (group.x.mean(), group.y.mean()))
    clip_area = tm.Zones.of([[ring] for ring in rings], np.zeros(len(rings)))
    # `replace` returns a copy with an empty cache, so that no run profits from an earlier one.
    operations = {
        "smooth": lambda: tm.resample_tracks(replace(tracks), "smooth"),
        "simplify": lambda: tm.resample_tracks(replace(tracks), "simplify", tolerance=25),
        "clip": lambda: tm.build_trips(replace(tracks), area=clip_area),
    }
    library_s = _estimate_library_time(
        "movingpandas_operation", race_input, n_objects, operation_name, rings[0].tolist()
    )
    return measure_time(operations[operation_name], _N_TIMED_RUNS)[0], library_s


def compare_stay_detection(inputs, options):
    """Compare the tool `detectstays` with MovingPandas, PyMEOS and, unless `options.quick`, trackintel."""
    radius_m = 150
    times_s = _measure_tool(
        "detectstays", inputs, STAY_RADIUS=radius_m, STAY_DURATION=5, PLACES="memory:"
    )
    n_objects = 2 if options.quick else 5
    library_times_s = [
        _estimate_library_time("movingpandas_stays", race_input, n_objects, 2 * radius_m)
        for race_input in inputs
    ]
    _print_speedups(
        "detectstays", "MovingPandas (extrapolated)", times_s, library_times_s, target_speedup=200
    )
    # PyMEOS needs a sample too, because it is very slow on long, densely sampled stays.
    library_times_s = [
        _estimate_library_time(
            "pymeos:stays", race_input, n_objects, False, _N_TIMED_RUNS, script_name="file_jobs.py"
        )
        for race_input in inputs
    ]
    _print_speedups(
        "detectstays", "PyMEOS (extrapolated)", times_s, library_times_s, target_speedup=2
    )
    if not options.quick:
        library_times_s = [
            _estimate_library_time("trackintel_places", race_input, 250, radius_m)
            for race_input in inputs
        ]
        _print_speedups(
            "detectstays", "trackintel (extrapolated)", times_s, library_times_s, target_speedup=10
        )


def compare_routine_learning(inputs, options):
    """Compare the k-means method of the tool `dailyroutine` with a typical pandas script."""
    _print_speedups(
        "dailyroutine, k-means",
        "GeoPandas, scikit-learn, pandas",
        _measure_tool("dailyroutine", inputs, METHOD=1, LOCAL_ZONE="UTC"),
        [
            run_library_job("pandas_routine", race_input.ensure_file("gpkg"))[0]
            for race_input in inputs
        ],
        target_speedup=3,
    )


def compare_route_prediction(options):
    """Compare the time per track of a 10-minute forecast with Tracktable. Training is not timed."""
    horizon_minutes = 10
    trips = load_dataset_tracks("truck_trips", "id")
    is_training = trips.start_time < np.quantile(trips.start_time, 0.7)
    training_trips = trips.select(is_training)
    test_trips = trips.select(~is_training & (trips.n_fixes_per_track >= 10))
    current_trips = test_trips.select_fix_ranges(
        test_trips.first_fix_index, test_trips.first_fix_index + test_trips.n_fixes_per_track // 2
    )
    model = tm.RouteModel(horizon=60 * horizon_minutes, resolution=8).fit(training_trips)

    n_sampled_trips = 5 if options.quick else 20
    sampled_trips = current_trips.select(subsample_indices(len(current_trips), n_sampled_trips))
    trips_path = CACHE_DIRECTORY / "trips.npz"
    np.savez(
        trips_path,
        training=np.column_stack([training_trips.time, training_trips.x, training_trips.y]),
        training_offsets=training_trips.offsets,
        current=np.column_stack([sampled_trips.time, sampled_trips.x, sampled_trips.y]),
        current_offsets=sampled_trips.offsets,
    )
    trackminer_s, _ = measure_time(lambda: model.predict(current_trips), _N_TIMED_RUNS)
    library_s, _ = run_library_job("tracktable_prediction", trips_path, horizon_minutes)
    _print_comparison(
        "route prediction, per track",
        "Tracktable",
        trackminer_s / len(current_trips),
        library_s / n_sampled_trips,
        target_speedup=100,
    )


def compare_pattern_mining(options):
    """Compare PrefixSpan with the package `prefixspan`, and check that both find the expected count."""
    time_pairs_s = []
    for database_name in ["kosarak"] if options.quick else _SEQUENCE_DATABASES:
        min_count, n_expected_patterns = _SEQUENCE_DATABASES[database_name]
        database_path = DATA_DIRECTORY / "sequences" / f"{database_name}.txt.gz"
        with gzip.open(database_path, "rt") as file:
            sequences = [list(map(int, line.split())) for line in file]
        items = np.array(list(chain(*sequences)))
        offsets = compute_offsets(list(map(len, sequences)))
        trackminer_s, patterns = measure_time(
            partial(prefixspan, items, offsets, min_count), _N_TIMED_RUNS
        )
        library_s, n_library_patterns = run_library_job("prefixspan", database_path, min_count)
        assert len(patterns) == n_library_patterns == n_expected_patterns
        task_title = f"PrefixSpan, {database_name} ({n_expected_patterns:,} patterns)"
        _print_comparison(task_title, "prefixspan", trackminer_s, library_s)
        time_pairs_s.append((trackminer_s, library_s))
    trackminer_mean_s, library_mean_s = np.exp(np.log(time_pairs_s).mean(axis=0))
    _print_comparison(
        "PrefixSpan, geometric mean",
        "prefixspan",
        trackminer_mean_s,
        library_mean_s,
        target_speedup=50,
    )


def compare_track_clustering(options):
    """Compare the clustering of 15,000 simulated tracks with HDBSCAN."""
    tracks = simulate_behaviors(15_000, 100).tracks
    east_north_axes = np.stack(tm.EARTH.compute_east_north_axes(tracks.points[0]), axis=1)
    tracks_path = CACHE_DIRECTORY / "planar_tracks.npz"
    np.savez(
        tracks_path, xy=(tracks.points - tracks.points[0]) @ east_north_axes, offsets=tracks.offsets
    )
    _print_comparison(
        "clustering, 15,000 tracks",
        "HDBSCAN",
        # `replace` returns a copy with an empty cache.
        measure_time(lambda: tm.cluster_tracks(replace(tracks)), _N_TIMED_RUNS)[0],
        run_library_job("hdbscan", tracks_path)[0],
        target_speedup=2,
    )
