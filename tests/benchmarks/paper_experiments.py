"""Section `papers`: the experiments of three papers, repeated with TrackMiner's implementations.

- PS-Tree (Lai et al. 2013) predicts a route from a prefix tree of past sequences of grid cells.
- LP-MT (Li et al. 2014) predicts the next place from a Markov model and the direction of movement. It
  returns a predicted list, of places that have followed the last place before, and a recommended list of
  other places. Its error rate is the distance from a list's first place to the true place, divided by the
  object's distance from the true place. PPM-C (prediction by partial matching) and Markov are baselines.
- STTCA (Jiang et al. 2021) clusters tracks by their spatio-temporal Hausdorff distance (STHD). A track's
  lambda is the distance to its k-th nearest track, and a high gamma marks a cluster center. The baseline
  distances are the plain and the multi-factor Hausdorff distance (MFHD).
"""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np

from support.tracks import compute_adjusted_rand_index, load_dataset_tracks
from trackminer.algorithms.arrays.operations import factorize
from trackminer.algorithms.clustering.density_peaks import compute_density_peaks
from trackminer.algorithms.clustering.quality import compute_purity, compute_silhouette
from trackminer.algorithms.clustering.thresholds import compute_global_lambda_limit
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.prediction.next_place.model import (
    NextPlaceModel,
    predict_trip_destinations,
)
from trackminer.algorithms.prediction.next_place.scoring import (
    NextPlaceCaseResults,
    score_place_predictions,
)
from trackminer.algorithms.prediction.next_place.settings import PlaceChoices
from trackminer.algorithms.segmentation.cell_traversals import trace_cells
from trackminer.algorithms.segmentation.stays import find_stays
from trackminer.algorithms.similarity.hausdorff import compute_sthd
from trackminer.algorithms.similarity.neighbors import HausdorffIndex
from trackminer.algorithms.similarity.settings import Comparison
from trackminer.algorithms.similarity.windows import make_whole_track_windows, split_into_windows
from trackminer.algorithms.simulation.behaviors import simulate_behaviors
from trackminer.algorithms.simulation.walks import simulate_walks
from trackminer.algorithms.traffic.prefix_tree import PrefixTree

from .fleet_data import CACHE_DIRECTORY
from .harness import measure_time, print_header, print_row, run_experiments, run_library_job

_H3_RESOLUTION = 7
_N_PREFIX_FIXES = 20
_LP_MT_PROTOCOLS: dict[str, list[tuple[float, float]]] = {
    "1: predict where the training data ends": [
        (fraction, fraction) for fraction in np.linspace(0.3, 0.85, 25)
    ],
    "2: always predict at 90%": [(fraction, 0.9) for fraction in np.linspace(0.3, 0.9, 25)],
    "3: predict at 45%, within the training data": [
        (fraction, 0.45) for fraction in np.linspace(0.5, 1, 11)
    ],
    "4: train on all fixes, predict at 30% to 90%": [
        (1, fraction) for fraction in np.linspace(0.3, 0.9, 25)
    ],
}
"""The test cases of section 4.2 of the paper, as (training fraction, query fraction) of a track's fixes."""
_N_CLUSTERED_TRACKS = 1500
_N_TRUE_CLUSTERS = 10


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments(
        [evaluate_prefix_tree, evaluate_lp_mt, measure_lp_mt_model_size, evaluate_sttca], options
    )


def evaluate_prefix_tree(options):
    """Print the cost and accuracy of PS-Tree on random walks, predicted from their first 20 fixes."""
    print_header(
        "tracks",
        "build time, ms",
        "memory, MB",
        "query time, ms",
        "training tracks: predicted",
        "training tracks: correct",
        "held-out tracks: predicted",
        "held-out tracks: correct",
    )
    for n_tracks in (500, 1000, 2000, 3000, 4000):
        training_walks = simulate_walks(n_tracks, 0).tracks
        held_out_walks = simulate_walks(n_tracks, 1).tracks
        sequences = _trace_cell_sequences(training_walks)
        build_s, tree = measure_time(partial(PrefixTree, sequences))
        tracemalloc.start()
        tree = PrefixTree(sequences)
        size_bytes, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        _, *held_out_scores = _score_prefix_tree(tree, held_out_walks)
        query_s, *training_scores = _score_prefix_tree(tree, training_walks)
        print_row(
            n_tracks,
            1000 * build_s,
            size_bytes / 1e6,
            1000 * query_s,
            *training_scores,
            *held_out_scores,
        )


def _trace_cell_sequences(tracks):
    """Return, for each track, the list of H3 cells that it passes through."""
    return list(trace_cells(tracks, _H3_RESOLUTION).iter_cell_sequences())


def _score_prefix_tree(tree, walks):
    """Return the seconds per query, and the fractions of `walks` that are predicted and correct.

    A prediction is correct if its first continuation equals the remaining cells of the walk.
    """
    walks = walks.select(walks.n_fixes_per_track > _N_PREFIX_FIXES)
    prefix_walks = walks.select_fix_ranges(
        walks.first_fix_index, walks.first_fix_index + _N_PREFIX_FIXES
    )
    cases = [
        (prefix, tuple(sequence[len(prefix) :]))
        for prefix, sequence in zip(
            _trace_cell_sequences(prefix_walks), _trace_cell_sequences(walks), strict=True
        )
        if len(sequence) > len(prefix)
    ]
    elapsed_s, predictions = measure_time(
        lambda: [tree.find_continuations(prefix) for prefix, _ in cases]
    )
    is_predicted = [bool(continuations) for continuations in predictions]
    is_correct = [
        bool(continuations) and continuations[0][0] == expected_cells
        for continuations, (_, expected_cells) in zip(predictions, cases, strict=True)
    ]
    return elapsed_s / len(cases), np.mean(is_predicted), np.mean(is_correct)


def evaluate_lp_mt(options):
    """Print the paper's metrics for each of its four protocols, on its two trucks."""
    trucks = load_dataset_tracks("trucks")
    print_header(
        "truck", "grid", "protocol", "test cases",
        "LP-MT: fraction with error rate < 0.1", "LP-MT: mean error rate",
        "PPM-C: fraction with error rate < 0.1", "PPM-C: mean error rate",
        "true place in predicted list", "top-1 accuracy in that list", "the same for Markov",
        "true place in recommended list", "top-1 accuracy in that list",
    )  # fmt: skip
    for truck_id, grid_shape in ((870, (10, 10)), (870, (30, 25)), (900, (10, 10))):
        truck = _select_truck(trucks, truck_id)
        settings = _derive_truck_settings(truck, grid_shape)
        for protocol_title, cases in _LP_MT_PROTOCOLS.items():
            results_by_case = [_score_lp_mt_case(truck, settings, *case) for case in cases]
            lp_mt_results, ppm_results, markov_results = (
                NextPlaceCaseResults.concatenate_rows(*method_results)
                for method_results in zip(*results_by_case, strict=True)
            )
            metrics = lp_mt_results.compute_lp_mt_metrics()
            ppm_error_rates = _get_single_list_error_rates(ppm_results)
            print_row(
                truck_id,
                "{} x {}".format(*grid_shape),
                protocol_title,
                len(lp_mt_results),
                metrics["error_rate_under_tenth"],
                metrics["error_rate_combined"],
                float(np.mean(ppm_error_rates < 0.1)),
                float(np.mean(ppm_error_rates)),
                metrics["n_predicted"],
                metrics["top1_predicted"],
                markov_results.compute_lp_mt_metrics()["top1_predicted"],
                metrics["n_recommended"],
                metrics["top1_recommended"],
            )


def measure_lp_mt_model_size(options):
    """Print the number of Markov states, and the times to fit and predict, by training fraction."""
    truck = _select_truck(load_dataset_tracks("trucks"), 870)
    settings = _derive_truck_settings(truck, (30, 25))
    print_header(
        "truck 870, 30 x 25: training fraction",
        "states",
        "with 1 successor",
        "with 2",
        "with 3 or more",
        "fit, ms",
        "predict, ms",
    )
    for training_fraction in (0.3, 0.5, 0.7, 0.85):
        training_track = truck.until(truck.time[int(training_fraction * truck.n_fixes)])
        model = NextPlaceModel("lp-mt", **vars(settings))
        fit_s, _ = measure_time(partial(model.fit, training_track), n_runs=3)
        last_fix_index = training_track.last_fix_index
        current_track = training_track.select_fix_ranges(last_fix_index - 100, last_fix_index + 1)
        predict_s, _ = measure_time(
            partial(predict_trip_destinations, model, current_track), n_runs=3
        )
        # The first row is the truck's first stay, which has no origin.
        transitions = model.stay_history.transitions
        origin_index, _ = np.unique(
            [transitions.origin_index[1:], transitions.destination_index[1:]], axis=1
        )
        n_successors = np.bincount(origin_index)
        n_states_by_successor_count = np.bincount(np.minimum(n_successors, 3), minlength=4)
        print_row(
            training_fraction,
            len(model.stay_history.places),
            *n_states_by_successor_count[1:],
            1000 * fit_s,
            1000 * predict_s,
        )


def make_published_settings(stay_radius_m, stay_duration_s, place_size_m):
    """Return next-place settings that detect stays and places by the rules of the LP-MT paper."""
    return PlaceChoices(
        stay_radius=stay_radius_m,
        stay_duration=stay_duration_s,
        place_size=place_size_m,
        stay_method="first fix",
        place_method="grid",
    )


def _select_truck(trucks, truck_id):
    return trucks.select(trucks.object_ids.astype(int) == truck_id)


def _derive_truck_settings(truck, grid_shape):
    """Return the paper's settings for `grid_shape`, the numbers of cells across the extent of `truck`.

    A place is at most three cells wide.
    """
    east_north_axes = np.stack(EARTH.compute_east_north_axes(truck.points[0]), axis=1)
    extent_m = np.ptp(truck.points @ east_north_axes, axis=0)
    cell_size_m = float(np.sqrt(np.prod(extent_m / grid_shape)))
    return make_published_settings(400, 300, 3 * cell_size_m)


def _score_lp_mt_case(truck, settings, training_fraction, query_fraction):
    """Return the results of LP-MT, PPM-C and Markov for one test case.

    The model is fitted on the first `training_fraction` of the fixes of `truck`. It predicts the next
    stay from the fix at `query_fraction`.
    """
    training_track = truck.until(truck.time[int(training_fraction * (truck.n_fixes - 1))])
    model = NextPlaceModel("lp-mt", **vars(settings)).fit(training_track)
    stays = find_stays(truck, model.stay_history.stay_rule)
    query_fix_index = int(query_fraction * (truck.n_fixes - 1))
    next_stay_index = stays.first.searchsorted(query_fix_index, "right")
    current_track = truck.select_fix_ranges(
        stays.first[[next_stay_index - 1]], np.array([query_fix_index + 1])
    )
    # The query is shifted to after the training data, so that the model uses all of it, as in the paper.
    shifted_track = replace(current_track, time=current_track.time + 10 * np.ptp(truck.time))
    prediction = predict_trip_destinations(model, shifted_track)

    next_stay_points = truck.points[stays.first[next_stay_index] : stays.last[next_stay_index] + 1]
    true_position = next_stay_points.mean(axis=0, keepdims=True)
    true_place_index = model.stay_history.places.locate_points(true_position)
    return [
        score_place_predictions(
            prediction.with_method(method),
            true_place_index,
            true_position,
            arrival_time=np.zeros(1),
            needs_times=np.zeros(1, dtype=bool),
        )
        for method in ("lp-mt", "ppm-c", "markov")
    ]


def _get_single_list_error_rates(results):
    """Return each case's error rate in the predicted list or, if it has none, the recommended list."""
    predicted_rates, recommended_rates = results.error_rates.T
    return np.where(np.isfinite(predicted_rates), predicted_rates, recommended_rates)


def evaluate_sttca(options):
    """Print the cluster quality of each distance with each algorithm, on simulated tracks.

    Every algorithm except DBSCAN receives the true number of clusters.
    """
    simulation = simulate_behaviors(_N_CLUSTERED_TRACKS, 100)
    tracks = simulation.tracks
    windows_by_distance = {
        "sthd": split_into_windows(tracks, Comparison(10, published=True)),
        "hausdorff": make_whole_track_windows(tracks),
        "mfhd": make_whole_track_windows(tracks, weights=(1, 1, 1)),
    }
    print_header("distance", "algorithm", "clusters", "silhouette", "purity", "adjusted Rand index")
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    matrix_path = CACHE_DIRECTORY / "matrix.npy"
    for distance_name, windows in windows_by_distance.items():
        distance_matrix = np.zeros((_N_CLUSTERED_TRACKS, _N_CLUSTERED_TRACKS))
        index_a, index_b = np.triu_indices(_N_CLUSTERED_TRACKS, 1)
        distance_matrix[index_a, index_b] = compute_sthd(windows, index_a, index_b)
        distance_matrix[index_b, index_a] = distance_matrix[index_a, index_b]
        np.save(matrix_path, distance_matrix)
        labels_by_algorithm = {
            "sttca": _cluster_by_sttca(windows, _N_TRUE_CLUSTERS),
            "density peaks": _cluster_by_density_peaks(distance_matrix, _N_TRUE_CLUSTERS),
            **run_library_job("matrix_clustering", matrix_path, _N_TRUE_CLUSTERS)[1],
        }
        for algorithm_name, labels in labels_by_algorithm.items():
            # Number the clusters consecutively from 0. Outliers keep the label -1.
            cluster_index = factorize(np.append(labels, -1))[1][:-1] - 1
            print_row(
                distance_name,
                algorithm_name,
                cluster_index.max() + 1,
                compute_silhouette(HausdorffIndex(windows), cluster_index),
                compute_purity(cluster_index, simulation.label + 1),
                compute_adjusted_rand_index(cluster_index, simulation.label),
            )


def _cluster_by_sttca(windows, n_clusters):
    """Return STTCA's label for each track in `windows`. The centers have the highest gammas."""
    peaks = compute_density_peaks(HausdorffIndex(windows), k=5)
    is_outlier = peaks.lambda_m > compute_global_lambda_limit(peaks, length_m=np.zeros(1))
    center_index = np.argsort(-peaks.gamma * ~is_outlier)[:n_clusters]
    is_center = np.isin(np.arange(len(is_outlier)), center_index)
    return peaks.assign_to_centers(is_center, is_outlier)


def _cluster_by_density_peaks(distance_matrix, n_clusters):
    """Return the labels of density peaks clustering (Rodriguez and Laio 2014).

    The kernel is Gaussian, and its cutoff is the second percentile of the distances. No maintained
    library implements the method.
    """
    density = np.exp(-((distance_matrix / np.percentile(distance_matrix, 2)) ** 2)).sum(axis=1)
    density_order = np.argsort(-density)
    density_rank = np.argsort(density_order)
    distance_to_denser = np.where(
        density_rank[:, None] > density_rank, distance_matrix, distance_matrix.max()
    )
    center_index = np.argsort(-density * distance_to_denser.min(axis=1))[:n_clusters]
    labels = np.full(len(distance_matrix), -1)
    labels[center_index] = range(n_clusters)
    for track_index in density_order[labels[density_order] < 0]:
        labels[track_index] = labels[distance_to_denser[track_index].argmin()]
    return labels
