"""Section `nightly`: the accuracy and the speed of port calls and of nightly updates. Times are CPU time."""

import csv
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from support.port import make_port_zones, simulate_port
from support.tracks import BASE_TIME, DATA_DIRECTORY, load_dataset_tracks, make_geographic_tracks
from support.updates_in_batches import list_records, run_in_batches
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S
from trackminer.plugin import standalone

from .fleet_data import simulate_fleet, write_points
from .harness import print_header, print_row, run_experiments

_N_NIGHTS = 30


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    experiments = [
        evaluate_waits,
        count_real_calls,
        measure_call_speed,
        compare_with_one_run,
        measure_nights,
    ]
    run_experiments(experiments, options)


def _make_boxes(*boxes):
    """Return a zone for each (west, south, east, north)."""
    rings = [[np.array(box)[[(0, 1), (2, 1), (2, 3), (0, 3), (0, 1)],]] for box in boxes]
    return tm.Zones.of(rings, np.arange(len(rings)))


def evaluate_waits(_options):
    """Print the errors of the waits of 240 simulated ships that report every two minutes."""
    print_header("gaps, min", "polygons", "calls", "waits within 4 min", "largest error, min")
    for gap_s in (1200, HOUR_S):
        for name, zones in (("all", make_port_zones()), ("none", ())):
            n_calls = 0
            errors_s = []
            for seed in range(20):
                rows, expected_s = simulate_port(seed, gap_s=gap_s)
                calls = tm.port_calls(make_geographic_tracks(rows), *zones).table
                n_calls += len(calls)
                errors_s += list(abs(np.bincount(calls["object_id"], calls["wait_s"]) - expected_s))
            print_row(
                gap_s // 60,
                name,
                n_calls,
                f"{np.mean(np.array(errors_s) <= 240):.1%}",
                max(errors_s) / 60,
            )


def count_real_calls(_options):
    """Print the calls at a pier in Halifax, and the waits of the ships at the Suez Canal."""
    halifax = load_dataset_tracks("halifax")
    pier = _make_boxes((-63.5485, 44.6432, -63.5445, 44.6470))
    visit_s = tm.zone_visits(halifax, pier).table["duration_s"]
    print_header("Halifax pier", "rows", "median, h", "total, h")
    for name, durations_s in (
        ("zone visits", visit_s),
        ("zone visits over 5 min", visit_s[visit_s > 300]),
        ("port calls", tm.port_calls(halifax, pier).table["berth_s"]),
    ):
        print_row(
            name, len(durations_s), np.median(durations_s) / HOUR_S, durations_s.sum() / HOUR_S
        )
    with (DATA_DIRECTORY / "user_files" / "ais_suez.csv").open(encoding="utf-8-sig") as file:
        ids, times, lon, lat = map(np.array, zip(*list(csv.reader(file))[1:], strict=True))
    suez = tm.make_tracks(ids, times, lon.astype(float), lat.astype(float))
    calls = tm.port_calls(suez).table
    wait_s = np.bincount(np.searchsorted(suez.object_ids, calls["object_id"]), calls["wait_s"])
    wait_h = wait_s[wait_s > 0] / HOUR_S
    print_header("Suez ships", "calls", "ships that waited", "median wait, h", "longest wait, h")
    print_row(len(suez), len(calls), len(wait_h), np.median(wait_h), wait_h.max())


def _make_fleet_zones(lon, lat):
    """Return 100 berths around fixes of a fleet, and a port area that covers half of its fixes."""
    centers = np.column_stack([lon, lat])[:: len(lon) // 100]
    berths = _make_boxes(*np.hstack([centers - 0.002, centers + 0.002]))
    return berths, _make_boxes((lon.min(), lat.min(), np.median(lon), lat.max()))


def measure_call_speed(_options):
    """Print the time of `port_calls` on a million fixes, including the derivation of its settings."""
    columns = simulate_fleet("mixed", 1_000_000)
    berths, area = _make_fleet_zones(*columns[2:])
    print_header("polygons", "calls", "time, s")
    for name, zones in (
        ("none", ()),
        ("berths", (berths,)),
        ("berths and area", (berths, None, area)),
    ):
        durations_s = []
        for _ in range(3):
            tracks = tm.make_tracks(*columns)
            start_time = time.process_time()
            calls = tm.port_calls(tracks, *zones).table
            durations_s.append(time.process_time() - start_time)
        print_row(name, len(calls), min(durations_s))


def compare_with_one_run(_options):
    """Print the fraction of the rows of one run whose exact times daily updates reproduce."""
    print_header("data set", "settings", "stays", "trips", "zone visits", "crossings", "calls")
    for name in ("harbour", "buses", "trucks"):
        tracks = load_dataset_tracks(name)
        west, middle, east = np.quantile(tracks.x, [0.2, 0.5, 0.8])
        south, north = np.quantile(tracks.y, [0.2, 0.8])
        zones = _make_boxes((west, south, middle, north), (middle, south, east, north))
        gates = tm.Zones.of([[np.array([(middle, south), (middle, north)])]], ["gate"])
        cut_times_s = DAY_S * np.unique(tracks.time // DAY_S) - BASE_TIME
        for label, rule, max_gap, margin in (
            ("set", tm.StayRule(150, 600), 1800, 30),
            ("derived", None, None, None),
        ):
            cells = []
            for run, update, arguments in (
                (tm.detect_stays, tm.update_stays, {"rule": rule, "max_gap": max_gap}),
                (tm.build_trips, tm.update_trips, {"rule": tm.TripRule(max_gap, rule)}),
                (
                    tm.zone_visits,
                    tm.update_zone_visits,
                    {"zones": zones, "max_gap": max_gap, "margin": margin},
                ),
                (
                    tm.gate_crossings,
                    tm.update_gate_crossings,
                    {"gates": gates, "max_gap": max_gap, "margin": margin},
                ),
                (tm.port_calls, tm.update_port_calls, {"rule": rule, "max_gap": max_gap}),
            ):
                expected = {
                    record["key"] for record in list_records(run(tracks, **arguments).table)
                }
                records, _ = run_in_batches(partial(update, **arguments), tracks, cut_times_s)
                actual = {record["key"] for record in records}
                cells.append(
                    f"{len(actual & expected) / len(expected):.1%} of {len(expected):,} ({len(actual):,})"
                )
            print_row(name, label, *cells)


def measure_nights(options):
    """Print the time of the second and of the last nights, for 100 vehicles and 72,000 fixes a day."""
    standalone.start()
    import processing

    n_fixes_per_object = 720 * (_N_NIGHTS + 2)
    object_ids, fix_time, lon, lat = simulate_fleet(
        "mixed", 100 * n_fixes_per_object, n_fixes_per_object=n_fixes_per_object
    )
    day = (fix_time - fix_time.min()) // DAY_S - 1
    print_header("algorithm", "night 2, s", f"night {_N_NIGHTS}, s", "ratio", "GeoPackage, MB")
    with tempfile.TemporaryDirectory() as directory:
        for night in range(_N_NIGHTS):
            columns = (column[day == night] for column in (object_ids, fix_time, lon, lat))
            write_points(Path(directory, f"{night}.gpkg"), *columns)
        for tool_id in (
            "detectstays",
            "buildtrips",
            "portcalls",
            *(() if options.quick else ("nightly_update",)),
        ):
            path = Path(directory, f"{tool_id}.gpkg")
            parameters = {
                "ID_FIELD": "id",
                "TIME_FIELD": "time",
                **dict.fromkeys(("PREVIOUS", "OUTPUT", "GEOPACKAGE"), str(path)),
            }
            durations_s = []
            for night in range(_N_NIGHTS):
                start_time = time.process_time()
                processing.run(
                    f"trackminer:{tool_id}", {**parameters, "INPUT": f"{directory}/{night}.gpkg"}
                )
                durations_s.append(time.process_time() - start_time)
            print_row(
                tool_id,
                durations_s[1],
                durations_s[-1],
                durations_s[-1] / durations_s[1],
                path.stat().st_size / 1e6,
            )
