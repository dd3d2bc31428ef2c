"""Section `accuracy`: track clustering against known labels, and encounter detection on real data.

Clustering compares tracks by route and speed (the default), by route only, or by path, which also
tolerates tracks that cover only a part of a route. An abnormal track belongs to no cluster, and has the
label -1. `k` is the number of neighbors from which the density at a track is estimated. STTCA is the
published method (Jiang et al. 2021). An encounter is a period in which two objects are close, and a group
is three or more objects that encounters connect.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.stats import spearmanr

from support.tracks import (
    compute_adjusted_rand_index,
    compute_normalized_mutual_information,
    load_dataset_columns,
    load_dataset_tracks,
)
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.clustering.thresholds import Thresholds
from trackminer.algorithms.clustering.track_clustering import cluster_tracks
from trackminer.algorithms.cooccurrence.daily_update import daily_cooccurrence
from trackminer.algorithms.cooccurrence.pair_ranking import rank_pairs
from trackminer.algorithms.encounters.detection import find_encounters
from trackminer.algorithms.encounters.groups import find_groups
from trackminer.algorithms.encounters.pair_statistics import pair_totals
from trackminer.algorithms.similarity.settings import Comparison, derive_default_step
from trackminer.algorithms.simulation.behaviors import simulate_behaviors

from .harness import print_header, print_row, run_experiments

_DEFAULT_K = 5
_MIN_GROUP_SIZE = 3


class ClusteringScores(NamedTuple):
    """The agreement of a clustering with the true labels."""

    n_clusters: int
    n_recovered_classes: int
    """The number of true classes that are the most frequent class of some cluster."""
    adjusted_rand_index: float
    abnormal_f1: float
    """The F1 score of the detection of abnormal tracks, or NaN if no track is labelled abnormal."""


def run_section(options):
    """Run the experiments of this module that match `options.only`."""
    run_experiments(
        [
            evaluate_behavior_clustering,
            evaluate_path_clustering,
            evaluate_herd_companions,
            summarize_encounters,
        ],
        options,
    )


def evaluate_behavior_clustering(options):
    """Print clustering scores by route and speed for several `k`, and by route only at junctions."""
    print_header(
        "data set", "k", "clusters", "true classes recovered", "adjusted Rand index",
        "F1 of abnormal tracks",
    )  # fmt: skip
    simulations = [simulate_behaviors(1500, seed) for seed in range(100, 110)]
    for k in (5, 15, 25, 35):
        for title, is_published in (("behaviours", False), ("behaviours, STTCA", True)):
            tracks, labels = _load_labeled_tracks("behaviours")
            print_row(title, k, *_score_clustering(tracks, labels, k, published=is_published))
        simulation_scores = [
            _score_clustering(simulation.tracks, simulation.label, k) for simulation in simulations
        ]
        cluster_counts, *other_scores = zip(*simulation_scores, strict=True)
        print_row(
            "worst of ten simulations",
            k,
            f"{min(cluster_counts)} to {max(cluster_counts)}",
            *map(min, other_scores),
        )

    for dataset_name in ("junction_cross", "junction_traffic"):
        tracks, labels = _load_labeled_tracks(dataset_name)
        is_sampled = np.random.default_rng(0).random(len(labels)) < np.where(labels % 2, 1, 0.35)
        variants = {
            "complete": (tracks, labels),
            "every second route subsampled to 35%": (tracks.select(is_sampled), labels[is_sampled]),
            "20% of tracks truncated": (_truncate_random_tracks(tracks, 0.2), labels),
        }
        for title, (variant_tracks, variant_labels) in variants.items():
            scores = _score_clustering(variant_tracks, variant_labels, _DEFAULT_K, by_route=True)
            print_row(f"{dataset_name} by route, {title}", _DEFAULT_K, *scores)


def _load_labeled_tracks(dataset_name):
    """Return the tracks of a data set, and the true class of each."""
    tracks = load_dataset_tracks(dataset_name)
    first_row_index = tracks.row[tracks.first_fix_index]
    return tracks, load_dataset_columns(dataset_name)["label"][first_row_index].astype(int)


def _truncate_random_tracks(tracks, probability):
    """Return `tracks`, each cut with `probability` to its first 70% to 100% of fixes."""
    rng = np.random.default_rng(0)
    is_truncated = rng.random(len(tracks)) < probability
    retained_fraction = np.where(is_truncated, rng.uniform(0.7, 1, len(tracks)), 1)
    n_retained_fixes = np.ceil(retained_fraction * tracks.n_fixes_per_track).astype(int)
    return tracks.select_fix_ranges(
        tracks.first_fix_index, tracks.first_fix_index + n_retained_fixes
    )


def _score_clustering(tracks, labels, k, **comparison_settings):
    """Cluster `tracks`, each as one trip, and return the `ClusteringScores` against `labels`."""
    trips = tracks.with_trip_ids(np.arange(len(tracks)))
    comparison = Comparison(derive_default_step(trips), **comparison_settings)
    clustering = cluster_tracks(trips, comparison, k)
    n_clusters = len(clustering.centres)
    recovered_classes = {
        Counter(labels[clustering.cluster_index == cluster_index]).most_common(1)[0][0]
        for cluster_index in range(n_clusters)
    } - {-1}

    is_flagged = clustering.cluster_index < 0
    is_abnormal = labels < 0
    abnormal_f1 = math.nan
    if is_abnormal.any():
        abnormal_f1 = 2 * (is_flagged & is_abnormal).sum() / (is_flagged.sum() + is_abnormal.sum())
    return ClusteringScores(
        n_clusters,
        len(recovered_classes),
        float(compute_adjusted_rand_index(clustering.cluster_index, labels)),
        float(abnormal_f1),
    )


def evaluate_path_clustering(options):
    """Print the normalized mutual information (NMI) of clustering by path, with trimmed tracks."""
    print_header(
        "data set",
        "tracks",
        "by path: NMI",
        "by path, with the true cluster count: NMI",
        "by route and speed: adjusted Rand index",
    )
    for dataset_name in ("pedestrians", "junction_cross", "junction_traffic"):
        tracks, labels = _load_labeled_tracks(dataset_name)
        trips = tracks.with_trip_ids(np.arange(len(tracks)))
        max_trimmed_fixes = trips.n_fixes_per_track / 3
        random_fractions = np.random.default_rng(5).random((2, len(trips)))
        # Shape (2, n_trips): the fraction of `max_trimmed_fixes` to remove at the start and the end.
        trim_fractions_by_title = {
            "complete": 0 * random_fractions,
            "up to a third removed at each end": random_fractions,
            "a third removed at one end": [random_fractions[0] < 0.5, random_fractions[0] >= 0.5],
        }
        comparison = Comparison(by_path=True, either_way=dataset_name == "pedestrians")
        for title, trim_fractions in trim_fractions_by_title.items():
            n_leading_fixes, n_trailing_fixes = (max_trimmed_fixes * trim_fractions).astype(int)
            trimmed_trips = trips.select_fix_ranges(
                trips.first_fix_index + n_leading_fixes, trips.last_fix_index + 1 - n_trailing_fixes
            )
            nmi_scores = []
            for n_clusters in (None, len(set(labels))):
                thresholds = Thresholds(n_clusters=n_clusters)
                clustering = cluster_tracks(trimmed_trips, comparison, thresholds=thresholds)
                nmi_scores.append(
                    float(compute_normalized_mutual_information(clustering.cluster_index, labels))
                )
            default_clustering = cluster_tracks(trimmed_trips)
            rand_index = compute_adjusted_rand_index(default_clustering.cluster_index, labels)
            print_row(dataset_name, title, *nmi_scores, float(rand_index))


def evaluate_herd_companions(options):
    """Compare the pair distances and groups of a herd with a brute-force result for every second."""
    herd = load_dataset_tracks("herd")
    sample_times = np.arange(herd.start_time.max(), herd.end_time.min()) + 0.5
    points = herd.interpolate_points_at_time(
        np.arange(len(herd))[:, None], np.tile(sample_times, (len(herd), 1))
    )
    distance_m = norm(points[:, None] - points)  # shape (n_objects, n_objects, n_times)
    encounters = find_encounters(herd)

    pairs = rank_pairs(daily_cooccurrence(herd))
    index_a = herd.object_ids.searchsorted(pairs.object_a)
    index_b = herd.object_ids.searchsorted(pairs.object_b)
    correlation = spearmanr(distance_m.mean(axis=-1)[index_a, index_b], pairs.distance_m)[0]

    groups = find_groups(herd, encounters, min_duration=0)
    members_by_group = np.split(groups.members, groups.offsets[1:-1])
    is_matching = []
    for time_index, time in enumerate(sample_times):
        expected_groups = _find_connected_groups(
            distance_m[..., time_index] <= encounters.distance_m
        )
        active_index = np.flatnonzero((groups.start_time < time) & (time < groups.end_time))
        detected_groups = {tuple(members_by_group[group_index]) for group_index in active_index}
        is_matching.append(detected_groups == expected_groups)

    print_header(
        "herd: encounter distance, m",
        "rank correlation of pair distances",
        "pairs by tier: weak, medium, strong",
        "seconds with identical groups",
    )
    print_row(
        encounters.distance_m,
        f"{correlation:.4f}",
        np.bincount(pairs.tier_index),
        f"{np.mean(is_matching):.2%}",
    )


def _find_connected_groups(adjacency_matrix):
    """Return the connected components of at least `_MIN_GROUP_SIZE` objects, as tuples of indices."""
    n_components, component_index = connected_components(adjacency_matrix)
    components = (np.flatnonzero(component_index == index) for index in range(n_components))
    return {tuple(members) for members in components if len(members) >= _MIN_GROUP_SIZE}


def summarize_encounters(options):
    """Print the number of encounters by type, and of pairs that meet more often than by chance."""
    print_header(
        "data set",
        "encounters",
        "by type: together, meeting, alongside, passing",
        "maximum duration, h",
        "pairs",
        "pairs with p < 0.05",
    )
    for dataset_name in ("herd", "harbour", "trucks", "checkins"):
        encounters = find_encounters(load_dataset_tracks(dataset_name))
        p_values = pair_totals(encounters).p_value
        print_row(
            dataset_name,
            len(encounters),
            np.bincount(encounters.kind_index),
            (encounters.spans.end - encounters.spans.start).max() / 3600,
            len(p_values),
            int((p_values < 0.05).sum()),
        )
