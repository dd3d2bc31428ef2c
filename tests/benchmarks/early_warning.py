"""Section `warnings`: the accuracy and the speed of predicted encounters and arrivals."""

from functools import partial

import numpy as np

from support.tracks import load_dataset_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.prediction.route.cursors import LOOKBACK_HORIZONS

from .harness import measure_time, print_header, print_row, run_experiments

_METERS_PER_DEGREE = 111_195
_SETTINGS_BY_DATASET = {
    "harbour": (600, 200, 400),
    "trucks": (600, 400, 400),
    "flights": (300, 9260, 9260),
    "buses": (300, 200, 300),
    "halifax": (900, 200, 300),
}
"""The forecast horizon in seconds, and the encounter distance and the zone radius in metres."""
_METRIC_NAMES = (
    "n_events", "precision", "recall", "lead_time_s", "false_per_hour", "average_precision",
    "calibration_error", "within_interval",
)  # fmt: skip


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments([evaluate_warnings, measure_warning_time], options)


def _sample_moving_fixes(tracks, count):
    """Return `count` random fixes that follow a step faster than 2 m/s."""
    fix_index = np.flatnonzero(tracks.step_m > 2 * tracks.step_s) + 1
    return np.random.default_rng(0).choice(fix_index, count, replace=False)


def make_traffic_zones(tracks, count, radius_m):
    """Return `count` circular zones, each around a random position of a moving object."""
    angle_rad = np.arange(65) % 64 * np.pi / 32
    circle_deg = np.column_stack([np.cos(angle_rad), np.sin(angle_rad)]) * radius_m
    circle_deg /= _METERS_PER_DEGREE * np.array([np.cos(np.radians(np.median(tracks.y))), 1])
    fix_index = _sample_moving_fixes(tracks, count)
    centers = np.column_stack([tracks.x[fix_index], tracks.y[fix_index]])
    return tm.Zones.of([[center + circle_deg] for center in centers], np.arange(count))


def evaluate_warnings(options):
    """Print the table `warnings` of `tm.evaluate_routes` for each data set, with 30 zones."""
    print_header("data set", "event", "method", *_METRIC_NAMES)
    for name, (horizon_s, distance_m, radius_m) in _SETTINGS_BY_DATASET.items():
        tracks = load_dataset_tracks(name)
        zones = make_traffic_zones(tracks.until(np.median(tracks.time)), 30, radius_m)
        evaluation = tm.evaluate_routes(
            tracks, horizon=horizon_s, max_distance=distance_m, zones=zones
        )
        for row in evaluation.warning_scores:
            print_row(name, row.event, row.method, *map(row.metrics.get, _METRIC_NAMES))


def measure_warning_time(options):
    """Print the time of the first and of a later prediction, with many ships in one harbour."""
    horizon_s = 600
    tracks = load_dataset_tracks("harbour")
    zones = make_traffic_zones(tracks, 100, 200)
    print_header("moving objects", "event", "listed events", "first call, s", "later calls, s")
    for n_objects in (100, 1000):
        end_index = _sample_moving_fixes(tracks, n_objects)
        start_index = tracks.find_fix_at_or_before(
            tracks.track[end_index], tracks.time[end_index] - LOOKBACK_HORIZONS * horizon_s
        )
        parts = tracks.select_fix_ranges(start_index, end_index + 1)
        time = parts.time - parts.end_time[parts.track] + tracks.time.max()
        model = tm.RouteModel(horizon=horizon_s).fit(tracks)

        def predict(method, target, parts=parts, time=time):
            return method(tm.make_tracks(parts.track, time, parts.x, parts.y, screen=False), target)

        for event, call in (
            ("encounter", partial(predict, model.predict_encounters, 200)),
            ("arrival", partial(predict, model.predict_arrivals, zones)),
        ):
            first_s, result = measure_time(call)
            print_row(n_objects, event, len(result.table), first_s, measure_time(call, 3)[0])
