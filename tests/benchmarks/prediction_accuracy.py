"""Section `predictions`: the accuracy of route, next-place and routine prediction on real data sets.

The method `auto` is TrackMiner's default. It is compared with published methods (`ps-tree`, `lp-mt`, `ppm-c`,
`markov`, `k-means`) and with simple baselines, such as `straight` (constant velocity) and `stay-put` (no
movement). A routine predicts an object's position from the time of day and the type of day. Coverage is the
fraction of test cases within the predicted error radius or arrival interval; its target is 80%.
"""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from support.tracks import load_dataset_columns, load_dataset_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import subsample_indices
from trackminer.algorithms.prediction.route.cursors import LOOKBACK_HORIZONS

from .harness import print_header, print_row, run_experiments
from .paper_experiments import make_published_settings

_TIME_ZONE_BY_DATASET = {
    "checkins": "America/New_York",
    "trucks": "UTC",
    "harbour": "America/New_York",
    "predators": "America/Denver",
    "albatrosses": "-06:00",
}
_TRAINING_FRACTION = 0.7
_PS_TREE_RESOLUTIONS = range(4, 10)
_HORIZON_MULTIPLES = (1, 2, 4)


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments(
        [
            evaluate_routes_on_fixed_cases,
            evaluate_routes_by_backtest,
            evaluate_radius_after_gap,
            evaluate_next_places,
            evaluate_routines,
        ],
        options,
    )


def _load_degraded_trucks():
    """Return a random quarter of the trucks' fixes with position noise, to resemble a taxi's log.

    The standard deviation of the noise is 30 m, or 150 m for 5% of the coordinates.
    """
    rng = np.random.default_rng(0)
    tracks = load_dataset_tracks("trucks")
    tracks = tracks.filter_fixes(rng.random(tracks.n_fixes) < 0.25)
    noise_std_m = np.where(rng.random((2, tracks.n_fixes)) < 0.05, 150, 30)
    east_m, north_m = rng.normal(0, noise_std_m)
    # The divisors are the metres per degree in Athens.
    lon = tracks.x + east_m / 88_000
    lat = tracks.y + north_m / 111_000
    return tm.make_tracks(tracks.object_ids[tracks.track], tracks.time, lon, lat)


def _load_merged_datasets():
    """Return six data sets as one, with each data set's name as the prefix of its object ids."""
    columns_by_dataset = []
    for name in ("harbour", "trucks", "flights", "herd", "predators", "albatrosses"):
        tracks = load_dataset_tracks(name)
        object_ids = np.char.add(name, tracks.object_ids.astype(str))[tracks.track]
        columns_by_dataset.append((object_ids, tracks.time, tracks.x, tracks.y))
    return tm.make_tracks(*map(np.concatenate, zip(*columns_by_dataset, strict=True)))


def _load_venue_visits():
    """Return each check-in as a visit of zero duration, whose place is the venue."""
    columns = load_dataset_columns("checkins")
    points = tm.EARTH.embed(columns["lon"].astype(float), columns["lat"].astype(float))
    return tm.Visits.of(columns["id"], columns["venue"], columns["time"], columns["time"], points)


_TRACK_LOADERS: dict[str, Callable] = {
    **{
        name: partial(load_dataset_tracks, name)
        for name in (
            "trucks",
            "truck_trips",
            "harbour",
            "flights",
            "checkins",
            "herd",
            "predators",
            "albatrosses",
        )
    },
    "six data sets merged": _load_merged_datasets,
    "trucks, subsampled and noisy": _load_degraded_trucks,
}


def _format_fractions(fractions):
    return " ".join(f"{fraction:.2f}" for fraction in fractions)


def evaluate_routes_on_fixed_cases(options):
    """Print median route errors on test cases that no default affects, so that releases are comparable."""
    print_header(
        "data set",
        "test cases",
        "auto: median error, m",
        "straight, m",
        "ps-tree at its best resolution, m",
        "best H3 resolution",
    )
    for dataset_name, trip_column, horizon_s in (
        ("truck_trips", "id", 600),
        ("harbour", "trip", 600),
        ("flights", "id", 300),
    ):
        training_trips, current_trips, true_points = _make_fixed_cases(
            dataset_name, trip_column, horizon_s
        )
        models = [tm.RouteModel(method, horizon=horizon_s) for method in ("auto", "straight")]
        models += [
            tm.RouteModel("ps-tree", horizon=horizon_s, resolution=resolution)
            for resolution in _PS_TREE_RESOLUTIONS
        ]
        median_errors_m = []
        for model in models:
            forecast = model.fit(training_trips).predict(current_trips).forecast
            error_m = current_trips.space.distance(forecast.position, true_points)
            median_errors_m.append(float(np.median(error_m)))
        auto_error_m, straight_error_m, *tree_errors_m = median_errors_m
        print_row(
            dataset_name,
            len(true_points),
            auto_error_m,
            straight_error_m,
            min(tree_errors_m),
            _PS_TREE_RESOLUTIONS[int(np.argmin(tree_errors_m))],
        )


def _make_fixed_cases(dataset_name, trip_column, horizon_s):
    """Return the training trips, the observed part of each test case, and its true position.

    Each test trip is observed up to 25%, 50% and 75% of its fixes. The true position is the one
    `horizon_s` later. A case is omitted if its trip ends before that.
    """
    trips = load_dataset_tracks(dataset_name, trip_column)
    trips = trips.select(trips.n_fixes_per_track >= 10)
    split_time = np.sort(trips.start_time)[int(_TRAINING_FRACTION * len(trips))]
    test_trips = trips.select(trips.start_time >= split_time)

    trip_index = np.arange(len(test_trips)).repeat(3)
    observed_fraction = np.tile([0.25, 0.5, 0.75], len(test_trips))
    index_in_trip = (observed_fraction * test_trips.n_fixes_per_track[trip_index]).astype(int)
    fix_index = test_trips.first_fix_index[trip_index] + index_in_trip
    is_within_trip = test_trips.time[fix_index] + horizon_s <= test_trips.end_time[trip_index]
    trip_index = trip_index[is_within_trip]
    fix_index = fix_index[is_within_trip]
    return (
        trips.filter_fixes(trips.time < split_time),
        test_trips.select_fix_ranges(test_trips.first_fix_index[trip_index], fix_index + 1),
        test_trips.interpolate_points_at_time(trip_index, test_trips.time[fix_index] + horizon_s),
    )


def evaluate_routes_by_backtest(options):
    """Print the results of `tm.evaluate_routes` at default settings for each data set."""
    print_header(
        "data set", "objects tested", "horizon, s", "test cases",
        "auto: median error, m", "ps-tree, m", "straight, m", "stay-put, m",
        "auto: next-cell accuracy", "straight: next-cell accuracy",
        "radius coverage", "coverage by tercile of radius", "calibration warning",
    )  # fmt: skip
    for title, load_tracks in _TRACK_LOADERS.items():
        evaluation = tm.evaluate_routes(load_tracks())
        auto_results = evaluation.results["auto"]
        print_row(
            title,
            f"{evaluation.is_tested.sum()} of {len(evaluation.is_tested)}",
            evaluation.settings.horizon,
            len(evaluation.object_index),
            *(results.score.median_error_m for results in evaluation.results.values()),
            auto_results.score.top1,
            evaluation.results["straight"].score.top1,
            auto_results.radius_coverage,
            _format_fractions(auto_results.compute_radius_coverage_by_tercile()),
            evaluation.is_radius_miscalibrated,
        )


def evaluate_radius_after_gap(options):
    """Print the radius coverage of forecasts for several horizons after the last fix, as after a gap."""
    print_header(
        "data set",
        "method",
        *(f"coverage at {multiple} x horizon" for multiple in _HORIZON_MULTIPLES),
    )
    for dataset_name, method in product(
        ("trucks", "harbour", "herd", "predators", "flights", "albatrosses"), ("auto", "straight")
    ):
        coverages = _compute_radius_coverages(load_dataset_tracks(dataset_name), method)
        print_row(dataset_name, method, *coverages)


def _compute_radius_coverages(tracks, method):
    """Return the coverage at each of `_HORIZON_MULTIPLES`, from up to 1,500 fixes of the test trips."""
    split_time = np.quantile(tracks.time, _TRAINING_FRACTION)
    trips = tm.split_trips(tracks)
    model = tm.RouteModel(method).fit(tracks.until(split_time))
    horizon_s = model.settings.horizon

    fix_index = np.flatnonzero(np.isin(tracks.row, trips.row[trips.time > split_time]))
    fix_index = fix_index[subsample_indices(len(fix_index), 1500)]
    track_index = tracks.track[fix_index]
    lookback_time = tracks.time[fix_index] - LOOKBACK_HORIZONS * horizon_s
    current_tracks = tracks.select_fix_ranges(
        tracks.find_fix_at_or_before(track_index, lookback_time), fix_index + 1
    )

    coverages = []
    for multiple in _HORIZON_MULTIPLES:
        lead_time_s = multiple * horizon_s
        forecast = model.fitted_state.compute_forecast(
            current_tracks, np.full(len(fix_index), lead_time_s)
        )
        target_time = tracks.time[fix_index] + lead_time_s
        # The true position is unknown within a long gap, and after the last fix.
        target_step_s = tracks.step_s[tracks.find_fix_at_or_before(track_index, target_time)]
        has_true_position = target_step_s < 2 * horizon_s
        true_points = tracks.interpolate_points_at_time(track_index, target_time)
        error_m = tracks.space.distance(true_points, forecast.position)
        coverages.append((error_m <= forecast.radius_m)[has_true_position].mean())
    return coverages


def evaluate_next_places(options):
    """Print the results of `tm.evaluate_next_places` for each data set."""
    print_header(
        "data set", "test cases",
        "auto: top-1 accuracy", "lp-mt", "ppm-c", "markov", "fleet lp-mt", "recency", "stay-put",
        "auto: mean top probability", "arrival time error, s", "interval coverage",
        "cases with the correct place", "coverage by tercile of interval length",
        "calibration warning",
    )  # fmt: skip
    # Each value is a function that loads the input, and the keyword arguments of the evaluation.
    configurations: dict[str, tuple[Callable, dict]] = {
        "trucks, published settings": (
            _TRACK_LOADERS["trucks"],
            {"choices": make_published_settings(400, 300, 1200)},
        ),
        "harbour, published settings": (
            _TRACK_LOADERS["harbour"],
            {"choices": make_published_settings(200, 600, 900)},
        ),
        **{title: (loader, {}) for title, loader in _TRACK_LOADERS.items() if title != "flights"},
        "checkins by venue, split at one date": (_load_venue_visits, {"max_cases": 50_000}),
        "checkins by venue, split per person": (
            _load_venue_visits,
            {"max_cases": 50_000, "split": "each object"},
        ),
    }
    for title, (load_input, keywords) in configurations.items():
        evaluation = tm.evaluate_next_places(load_input(), other_shares=(), **keywords)
        auto_results = evaluation.results_by_method["auto"]
        print_row(
            title,
            len(evaluation.object_index),
            *(results.score.top1 for results in evaluation.results_by_method.values()),
            float(np.nanmean(auto_results.top_probability)),
            auto_results.eta_error_s,
            auto_results.interval_coverage,
            int((auto_results.rank == 1).sum()),
            _format_fractions(auto_results.compute_interval_coverage_by_tercile()),
            ("probabilities " if evaluation.is_probability_miscalibrated else "")
            + ("interval" if evaluation.is_interval_miscalibrated else ""),
        )


def evaluate_routines(options):
    """Print the results of `tm.evaluate_routines`, and the lowest error of k-means over four `k`."""
    print_header(
        "data set", "test cases", "day types",
        "auto: top-1 accuracy, median error", "k-means, k = 8", "raw", "ignore-time", "own-median",
        "k-means at its best k: median error, m", "best k",
        "auto: cases with a probability", "their mean probability", "their top-1 accuracy",
        "calibration warning",
    )  # fmt: skip
    for dataset_name, zone_name in _TIME_ZONE_BY_DATASET.items():
        tracks = load_dataset_tracks(dataset_name)
        settings = tm.RoutineSettings(zone_name=zone_name)
        evaluation_by_k = {k: tm.evaluate_routines(tracks, settings, k) for k in (8, 50, 200, 1000)}
        best_error_m, best_k = min(
            (evaluation.results["k-means"].score.median_error_m, k)
            for k, evaluation in evaluation_by_k.items()
        )
        evaluation = evaluation_by_k[8]
        print_row(
            dataset_name,
            len(evaluation.object_index),
            ", ".join(evaluation.day_types),
            *(
                f"{results.score.top1:.0%}, {results.score.median_error_m:,.0f} m"
                for results in evaluation.results.values()
            ),
            best_error_m,
            best_k,
            int(np.isfinite(evaluation.results["auto"].top_probability).sum()),
            *evaluation.compute_extra_metrics("auto").values(),
            evaluation.is_probability_miscalibrated,
        )
