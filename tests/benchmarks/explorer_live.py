"""The explorer's Live mode on a GeoPackage with a million fixes: latency, blocking and memory.

A batch is the rows that are appended at once. Blocking is the time that one pass of the main
thread's event loop takes. Its CPU time is that of the main thread only, and so excludes waiting.
"""

import os
import sqlite3
import time
from contextlib import closing

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QCoreApplication, QEvent

from .fleet_data import CACHE_DIRECTORY, _encode_geopackage_point, simulate_fleet, write_points
from .harness import print_header, print_row, read_memory_mb

HISTORY_FIX_COUNT = 10**6
BATCH_FIX_COUNT = 1000
FIX_COUNT_PER_DAY = 720_000
"""A batch every two minutes."""
TIMED_BATCH_COUNT = 10
ZONE_COUNT = 100
ZONE_HALF_WIDTH_DEG = 0.002
MEMORY_REPORT_COUNT = 8
BATCH_TARGET_S = 2
BLOCKING_TARGET_MS = 100


class GrowingFleet:
    """A GeoPackage of `object_count` simulated vehicles, to which a day of fixes can be appended."""

    def __init__(self, object_count):
        fix_count = HISTORY_FIX_COUNT + FIX_COUNT_PER_DAY + TIMED_BATCH_COUNT * BATCH_FIX_COUNT
        self.columns = simulate_fleet(
            "mixed",
            fix_count,
            interval_s=86_400 * object_count / FIX_COUNT_PER_DAY,
            n_fixes_per_object=fix_count // object_count,
        )
        self.path = CACHE_DIRECTORY / f"explorer-live-{object_count}-{os.getpid()}.gpkg"
        self._row_count = HISTORY_FIX_COUNT
        write_points(self.path, *(column[:HISTORY_FIX_COUNT] for column in self.columns))

    def append_fixes(self, count):
        """Append the next `count` fixes in one transaction, and return the time of the last."""
        rows = slice(self._row_count, self._row_count + count)
        self._row_count += count
        object_ids, unix_time, lon, lat = (column[rows] for column in self.columns)
        iso_times = np.char.add((1000 * unix_time).astype("M8[ms]").astype("U23"), "Z")
        geometries = map(_encode_geopackage_point, lon.tolist(), lat.tolist())
        with closing(sqlite3.connect(self.path, timeout=60)) as connection, connection:
            connection.executemany(
                "INSERT INTO points (geom, id, time) VALUES (?, ?, ?)",
                zip(geometries, object_ids.tolist(), iso_times.tolist(), strict=True),
            )
        return unix_time[-1]

    def create_zone_layer(self):
        """Return a layer of squares around randomly chosen fixes."""
        from support.layers import make_memory_layer

        index = np.random.default_rng(0).choice(HISTORY_FIX_COUNT, ZONE_COUNT)
        corners = ZONE_HALF_WIDTH_DEG * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
        rings = np.column_stack(self.columns[2:])[index, None] + corners
        rows = [
            [f"Polygon(({', '.join(f'{x} {y}' for x, y in ring)}))", f"zone {number}"]
            for number, ring in enumerate(rings)
        ]
        return make_memory_layer("Polygon", "name:string", rows)


class EventLoopMonitor:
    """Runs the event loop, and records the longest blocking in CPU time and in elapsed time."""

    def __init__(self):
        self.max_blocking_ms = np.zeros(2)

    def measure_call(self, function):
        """Call `function` on the main thread, and count its duration as blocking."""
        start_times = np.array([time.thread_time(), time.perf_counter()])
        function()
        blocking_ms = 1000 * ([time.thread_time(), time.perf_counter()] - start_times)
        self.max_blocking_ms = np.maximum(self.max_blocking_ms, blocking_ms)

    def wait_until(self, predicate):
        """Process events until `predicate()` is true, and then the repaints that are pending."""
        while not predicate():
            self.measure_call(QCoreApplication.processEvents)
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.01)
        self.measure_call(QCoreApplication.processEvents)


def measure_batch(fleet, explorer, monitor, fix_count):
    """Append a batch, and return the CPU and elapsed seconds until its fixes and its warnings show."""
    session = explorer.live.session
    last_time = fleet.append_fixes(fix_count)
    start_times = np.array([time.process_time(), time.perf_counter()])
    durations_s = []
    for predicate in (
        lambda: explorer.clock.time >= last_time,
        lambda: session.cursor_list.time >= last_time,
    ):
        monitor.wait_until(lambda: predicate() or session.error_message)  # noqa: B023
        assert not session.error_message, session.error_message
        durations_s.append([time.process_time(), time.perf_counter()] - start_times)
    return durations_s


def benchmark_live(harness, object_count, day_batch_fix_count):
    """Print the figures for `object_count` vehicles.

    After the timed batches, a day of fixes follows in batches of `day_batch_fix_count`, if not 0.
    """
    fleet = GrowingFleet(object_count)
    explorer = harness.open_layer(QgsVectorLayer(str(fleet.path)))
    explorer.live.form.layer_combo.setLayer(
        QgsProject.instance().addMapLayer(fleet.create_zone_layer())
    )
    monitor = EventLoopMonitor()
    start_time = time.perf_counter()
    monitor.measure_call(explorer.live.checkbox.click)
    session = explorer.live.session
    monitor.wait_until(lambda: session.cursor_list or session.error_message)
    assert not session.error_message, session.error_message
    start_duration_s = time.perf_counter() - start_time
    monitor.measure_call(lambda: explorer.live.panel.table.selectRow(0))
    explorer.overlay.viewport.zoom_to_points(explorer.explorer_data.tracks.points[::997])
    durations_s = [
        measure_batch(fleet, explorer, monitor, BATCH_FIX_COUNT) for _ in range(TIMED_BATCH_COUNT)
    ]
    warning_count = len(explorer.live.session.cursor_list.active_detections)
    memory_mb = []
    for _ in range(MEMORY_REPORT_COUNT if day_batch_fix_count else 0):
        samples_mb = []
        for _ in range(FIX_COUNT_PER_DAY // MEMORY_REPORT_COUNT // day_batch_fix_count):
            measure_batch(fleet, explorer, monitor, day_batch_fix_count)
            samples_mb.append(read_memory_mb("VmRSS"))
        memory_mb.append(f"{np.median(samples_mb):,.0f}")

    title = f"Live: {object_count:,} objects, {warning_count:,} warnings"
    print_header(title, "CPU time", "elapsed time", "target")
    print_row("From the switch to the first warnings, s", "", start_duration_s, "")
    for name, function in (("median", np.median), ("maximum", np.max)):
        fixes_s, warnings_s = function(durations_s, axis=0).tolist()
        print_row(f"A batch is on the map, {name}, s", *fixes_s, BATCH_TARGET_S)
        print_row(f"Its warnings are on the map, {name}, s", *warnings_s, BATCH_TARGET_S)
    print_row("Longest blocking, ms", *monitor.max_blocking_ms.tolist(), BLOCKING_TARGET_MS)
    if memory_mb:
        print(f"\nMedian resident memory in each 3 hours of a day, MB: {', '.join(memory_mb)}")
    explorer.source_form.layer_combo.setLayer(None)
    fleet.path.unlink()
