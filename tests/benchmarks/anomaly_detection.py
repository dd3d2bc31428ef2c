"""Section `watch`: the accuracy and speed of anomaly detection.

`WatchModel` learns normal movement from training data. Its prediction has a `table` of alerts, and a
`ranking` of the objects by anomaly score. The tests are anomalies injected into real trips, and the ship
that ran aground in the Suez Canal in March 2021, a bus that left the network of Austin, and the alert
rates on unmodified data.
"""

import csv
import tempfile
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from support.tracks import DATA_DIRECTORY, load_dataset_columns, load_dataset_tracks
from trackminer import algorithms as tm

from .harness import measure_time, print_header, print_row, run_experiments, run_library_job
from .maneuvers import DEVELOPMENT_MANEUVERS, HELD_OUT_MANEUVERS, TripSplit
from .preprocessing import merge_datasets

_ANOMALY_TITLES = {"detour": "detour", "fast": "high speed", "stop": "stop", "silence": "gap"}
"""The column title for each label that the injection script writes. A normal trip has "none"."""
_N_SEEDS = 10
_TRIP_COLUMNS = {"harbour": "trip", "truck_trips": "id", "flights": "id"}
_UNMODIFIED_DATASETS = (
    "harbour", "halifax", "fishing", "trucks", "truck_trips", "buses", "flights", "predators",
    "buffalo", "caribou", "seal", "albatrosses", "herd",
)  # fmt: skip
_TRAINING_FRACTION = 0.7
_BUS_DAY_STARTS = ("2016-11-25T06:00", "2016-11-26T06:00", "2016-11-27T06:00", "2016-11-28T06:00")
"""Midnight in Austin before Friday, Saturday, Sunday and Monday, in UTC."""
_LIVE_BATCH_FIX_COUNT = 1000
_SUEZ_TEST_START = "2021-03-23"
_GROUNDED_VESSEL_ID = "235"
_GROUNDING_TIME = np.datetime64("2021-03-23T05:47").astype("M8[s]").astype(float)
"""The Unix time of the vessel's first fix aground."""
_N_TRACKS_PER_COPY = 190
"""The number of tracks in the data sets harbour (140) and trucks (50)."""


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments(
        [
            evaluate_injected_anomalies,
            evaluate_injected_maneuvers,
            measure_alert_rates,
            evaluate_suez_grounding,
            evaluate_bus_days,
            measure_detection_speed,
        ],
        options,
    )


def evaluate_injected_anomalies(options):
    """Print the area under the ROC curve (AUC) and the alert rates, as means over `_N_SEEDS` seeds."""
    print_header(
        "data set",
        "AUC: all",
        *(f"AUC: {title}" for title in _ANOMALY_TITLES.values()),
        "alert rate, unmodified trips",
        "alert rate, trips with an anomaly",
    )
    for dataset_name, trip_column in _TRIP_COLUMNS.items():
        with tempfile.TemporaryDirectory() as directory:
            run_library_job(
                "anomaly_injection",
                DATA_DIRECTORY.parent / "plant.py",
                DATA_DIRECTORY / f"{dataset_name}.csv.gz",
                trip_column,
                _N_SEEDS,
                directory,
            )
            # The training data is the same for every seed.
            training_tracks, _ = _load_labeled_tracks(Path(directory, "training-0.npz"))
            model = tm.WatchModel().fit(training_tracks)
            metrics_by_seed = [
                _compute_detection_metrics(
                    model,
                    *_load_labeled_tracks(Path(directory, f"test-{seed}.npz")),
                    _ANOMALY_TITLES,
                )
                for seed in range(_N_SEEDS)
            ]
        print_row(dataset_name, *np.nanmean(metrics_by_seed, axis=0).tolist())


def evaluate_injected_maneuvers(options):
    """Print the same figures for the development maneuvers, and for the held-out ones."""
    splits = {}
    for dataset_name, trip_column in _TRIP_COLUMNS.items():
        split = TripSplit(load_dataset_tracks(dataset_name, trip_column, screen=False))
        splits[dataset_name] = (split, tm.WatchModel().fit(split.training_tracks))
    for maneuvers in (DEVELOPMENT_MANEUVERS, HELD_OUT_MANEUVERS):
        print_header(
            "data set",
            "AUC: all",
            *(f"AUC: {name}" for name in maneuvers),
            "alert rate, unmodified trips",
            "alert rate, trips with a maneuver",
        )
        for dataset_name, (split, model) in splits.items():
            metrics_by_seed = [
                _compute_detection_metrics(
                    model, *split.make_test_tracks(maneuvers, seed), maneuvers
                )
                for seed in range(_N_SEEDS)
            ]
            print_row(dataset_name, *np.nanmean(metrics_by_seed, axis=0).tolist())


def measure_alert_rates(options):
    """Print the fraction of trips with an alert in the last 30% of the fixes of unmodified data."""
    print_header("data set", "scored trips", "trips with an alert", "alerts", "incidents")
    for dataset_name in _UNMODIFIED_DATASETS:
        tracks = load_dataset_tracks(dataset_name)
        start_time = np.quantile(tracks.time, _TRAINING_FRACTION)
        result = tm.watch_list(tracks, start=start_time)
        window_index = result.segmented_tracks.scoring_window_index
        scored_windows = np.unique(window_index[tracks.time > start_time])
        has_alert = np.isin(scored_windows, window_index[result.alerts.first_fix_index])
        counts = (len(result.alerts), len(result.incidents))
        print_row(dataset_name, len(scored_windows), float(has_alert.mean()), *counts)


def evaluate_bus_days(options):
    """Print the result of scoring and then learning each day of buses, with and without routes."""
    columns = load_dataset_columns("buses")
    x, y = (columns[axis].astype(float) for axis in ("lon", "lat"))
    day_starts = np.array(_BUS_DAY_STARTS, dtype="M8[s]").astype(float)
    print_header("routes", "day", "alerts", "incidents", "first vehicle", "reason")
    for routes in (None, columns["route"]):
        tracks = tm.make_tracks(columns["id"], columns["time"], x, y, routes=routes)
        model = tm.WatchModel().fit(tracks.until(day_starts[0]))
        for day_name, period in zip(
            ("Friday", "Saturday", "Sunday"), pairwise(day_starts), strict=True
        ):
            day_tracks = tracks.select_time_range(*period)
            result = tm.watch_list(None, day_tracks, model=model, learn_current=True)
            first_row = (result.ranking[name][0] for name in ("object_id", "reason"))
            counts = (len(result.alerts), len(result.incidents))
            print_row(routes is not None, day_name, *counts, *first_row)


def _load_labeled_tracks(path):
    """Return the tracks in the .npz file at `path`, and the label of each object by its id."""
    with np.load(path) as arrays:
        tracks = tm.make_tracks(*(arrays[name] for name in ("id", "time", "lon", "lat")))
        return tracks, dict(zip(arrays["id"].tolist(), arrays["label"].tolist(), strict=True))


def _compute_detection_metrics(model, test_tracks, label_by_object_id, anomaly_labels):
    """Return the AUC overall and by anomaly type, then the alert rates of normal and anomalous trips."""
    ranking = model.predict(test_tracks).ranking
    labels = np.array([label_by_object_id[object_id] for object_id in ranking["object_id"]])
    is_normal = labels == "none"
    scores = ranking["score"]
    has_alert = ranking["n_events"] > 0
    return [
        _compute_auc(scores[~is_normal], scores[is_normal]),
        *(_compute_auc(scores[labels == label], scores[is_normal]) for label in anomaly_labels),
        has_alert[is_normal].mean(),
        has_alert[~is_normal].mean(),
    ]


def _compute_auc(anomalous_scores, normal_scores):
    """Return the area under the ROC curve, or NaN if `anomalous_scores` is empty."""
    if not len(anomalous_scores):
        return np.nan
    return float(np.mean(np.sign(anomalous_scores[:, None] - normal_scores)) + 1) / 2


def evaluate_suez_grounding(options):
    """Print the five most anomalous vessels, and the delay until the first alert for the grounding."""
    with (DATA_DIRECTORY / "user_files" / "ais_suez.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    object_ids, time, lon, lat = zip(*rows, strict=True)
    tracks = tm.make_tracks(object_ids, time, lon, lat)
    model = tm.WatchModel()
    # This call also fits `model`, on the fixes before `start`.
    ranking = tm.watch_list(tracks, start=_SUEZ_TEST_START, model=model).ranking

    print_header("rank", "vessel", "reason", "score")
    columns = [ranking[name] for name in ("rank", "object_id", "reason", "score")]
    for cells in islice(zip(*columns, strict=True), 5):
        print_row(*cells)

    for delay_minutes in range(5, 180, 5):
        observed_tracks = tracks.until(_GROUNDING_TIME + 60 * delay_minutes)
        alerts = model.predict(observed_tracks, since=_SUEZ_TEST_START).table
        is_grounded_vessel = alerts["object_id"] == _GROUNDED_VESSEL_ID
        if (is_grounded_vessel & (alerts["reason"] == "unusual stop")).any():
            print(
                f"\nVessel {_GROUNDED_VESSEL_ID} has an alert {delay_minutes} minutes after its "
                "first fix aground."
            )
            break


def measure_detection_speed(options):
    """Print the time to fit a million real fixes, to load that model and score, and to score again."""
    copies = merge_datasets(
        {
            f"{copy_prefix}{name}": load_dataset_tracks(name)
            for copy_prefix in "abcd"
            for name in ("harbour", "trucks")
        }
    )
    # Each copy lies one degree east of the previous one, so that the copies do not coincide.
    shifted_lon = copies.x + copies.track // _N_TRACKS_PER_COPY
    training_tracks = tm.make_tracks(copies.track, copies.time, shifted_lon, copies.y)

    def copy_first_fixes(fix_count):
        """Return new tracks of the first fixes, which share no cache with `training_tracks`."""
        columns = (copies.track, copies.time, shifted_lon, copies.y)
        return tm.make_tracks(*(column[:fix_count] for column in columns))

    fit_s, model = measure_time(lambda: tm.WatchModel().fit(training_tracks))
    with tempfile.TemporaryDirectory() as directory:
        model_path = Path(directory, "model.tmm")
        model.save(model_path)
        predict_s, _ = measure_time(
            lambda: tm.load(model_path).predict(copy_first_fixes(100_000)).table, n_runs=3
        )
    # The first run also builds the search structures of the model, which later batches reuse.
    batch_s, _ = measure_time(
        lambda: model.predict(copy_first_fixes(_LIVE_BATCH_FIX_COUNT)).table, n_runs=3
    )
    print_header(
        "fit, s per million real fixes",
        "load and score 100,000 fixes, s",
        f"score {_LIVE_BATCH_FIX_COUNT:,} more fixes, s",
    )
    print_row(fit_s * 1e6 / training_tracks.n_fixes, predict_s, batch_s)
