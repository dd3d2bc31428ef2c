"""The latency of the explorer dock: animation frames, forecasts, recoloring of clusters and Live."""

import time
from contextlib import contextmanager

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer

from trackminer.plugin.standalone import start

from .explorer_live import benchmark_live
from .fleet_data import CACHE_DIRECTORY, simulate_fleet, write_points
from .harness import print_header, print_row, run_experiments

FIX_COUNT = 10**6
FIXES_PER_OBJECT = 1000
CLUSTERED_TRIP_COUNT = 10_000
FRAME_TARGET_MS = 33
INTERACTION_TARGET_MS = 200


def measure_latency_ms(function, arguments):
    """Call `function` with each of `arguments`, and return the median and the maximum duration."""
    durations_ms = []
    for argument in arguments:
        start_time = time.perf_counter()
        function(argument)
        durations_ms.append(1000 * (time.perf_counter() - start_time))
    return float(np.median(durations_ms)), max(durations_ms)


def create_fleet_layer():
    """Return a point layer of simulated vehicles, and the time before which 75% of its fixes lie."""
    object_ids, unix_time, x, y = simulate_fleet(
        "mixed", FIX_COUNT, n_fixes_per_object=FIXES_PER_OBJECT
    )
    # Give all objects the same centroid, so that all are visible at a scale that shows movement.
    for coordinate in (x, y):
        object_means = np.bincount(object_ids, coordinate) / np.bincount(object_ids)
        coordinate -= object_means[object_ids] - coordinate.mean()
    path = CACHE_DIRECTORY / "explorer.gpkg"
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        write_points(path, object_ids, unix_time, x, y)
    return QgsVectorLayer(str(path)), float(np.quantile(unix_time, 0.75))


def benchmark_frames(harness, start_time):
    """Print the time that drawing one frame of the animation takes."""
    explorer = harness.explorer

    def draw_frame(frame_time):
        explorer.clock.seek_to(frame_time)
        harness.canvas.viewport().repaint()
        explorer.timeline.repaint()

    draw_frame(start_time)
    label = f"A frame with {len(explorer.overlay.frame.object_index):,} objects"
    print_row(
        label, *measure_latency_ms(draw_frame, start_time + 2 * np.arange(90)), FRAME_TARGET_MS
    )


def benchmark_forecasts(harness, start_time):
    """Train the models up to the current time, and print the time from a seek to its forecast."""
    from support.desktop import wait_until, wait_until_idle

    explorer = harness.explorer
    overlay = explorer.overlay

    def draw_forecast(forecast_time):
        explorer.clock.seek_to(forecast_time)
        wait_until(lambda: overlay.forecast and overlay.forecast.time == forecast_time)
        harness.canvas.viewport().repaint()

    explorer.forecast_panel.use_cursor_button.click()
    wait_until_idle()
    forecast_times = start_time + 600 + 97 * np.arange(20)
    print_row(
        "A forecast", *measure_latency_ms(draw_forecast, forecast_times), INTERACTION_TARGET_MS
    )


def benchmark_recoloring(panel):
    """Print the time that the cluster `panel` takes to apply a new threshold."""
    from support.desktop import wait_until_idle
    from support.layers import run_tool

    def apply_threshold(threshold_m):
        panel.set_threshold("abnormal", threshold_m)
        panel.graph.grab()

    trip_layer = run_tool("simulatetracks", SCENARIO=0, COUNT=CLUSTERED_TRIP_COUNT)["OUTPUT"]
    clustered_layer = run_tool("clustertracks", trip_layer)["OUTPUT"]
    panel.layer_combo.setLayer(QgsProject.instance().addMapLayer(clustered_layer))
    wait_until_idle()
    thresholds_m = np.quantile(panel.clustering.density_peaks.lambda_m, np.linspace(0.5, 0.99, 10))
    print_row(
        f"Recolouring {CLUSTERED_TRIP_COUNT:,} tracks, before QGIS redraws them",
        *measure_latency_ms(apply_threshold, thresholds_m.tolist()),
        INTERACTION_TARGET_MS,
    )


@contextmanager
def open_harness():
    """Yield an explorer on a map canvas, and then delete it and clear the project."""
    from support.desktop import ExplorerHarness

    harness = ExplorerHarness((1400, 800))
    yield harness
    harness.explorer.delete_dock()
    harness.canvas.close()
    QgsProject.instance().clear()


def benchmark_playback(options):
    """Print the latency of frames, forecasts and recoloring."""
    layer, start_time = create_fleet_layer()
    with open_harness() as harness:
        explorer = harness.open_layer(layer)
        explorer.select_objects([0])
        print_header("operation", "median, ms", "maximum, ms", "target, ms")
        benchmark_frames(harness, start_time)
        benchmark_forecasts(harness, start_time)
        explorer.source_form.layer_combo.setLayer(None)
        benchmark_recoloring(explorer.cluster_panel)


def benchmark_live_batches(options):
    """Print the latency of Live for a harbor's number of objects, and for ten times as many."""
    for object_count in (100, 1000):
        with open_harness() as harness:
            benchmark_live(harness, object_count, day_batch_fix_count=0)


def benchmark_live_day(options):
    """Print the memory of Live over a simulated day, with a batch for every ten minutes."""
    with open_harness() as harness:
        benchmark_live(harness, 100, day_batch_fix_count=5000)


def run_section(options):
    """Run the benchmarks that `options.only` selects, and print Markdown tables."""
    start()  # the modules of `support` can be imported only after QGIS has started
    run_experiments([benchmark_playback, benchmark_live_batches, benchmark_live_day], options)
