"""The spatio-temporal Hausdorff distance against a direct implementation of its definition."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.clustering import compute_sthd_matrix, make_lattice_tracks
from support.tracks import SEED_STRATEGY
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.similarity.settings import Comparison
from trackminer.algorithms.similarity.windows import split_into_windows


def compute_reference_hausdorff(first_points, second_points):
    distances = norm(first_points[:, None] - second_points)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def compute_reference_sthd(tracks, first_index, second_index, comparison):
    window_duration_s = comparison.step * comparison.window_points
    fix_slices = [
        slice(*tracks.offsets[index : index + 2]) for index in (first_index, second_index)
    ]
    elapsed_times = [tracks.time[fixes] - tracks.time[fixes][0] for fixes in fix_slices]
    paths = [tracks.points[fixes] for fixes in fix_slices]
    durations_s = [elapsed_s[-1] for elapsed_s in elapsed_times]
    if comparison.published:
        window_count = int(min(durations_s) // window_duration_s) + 1
    else:
        window_count = math.ceil(max(durations_s) / window_duration_s) + 1
        sample_times = comparison.step * np.arange(window_count * comparison.window_points)
        paths = [
            np.column_stack([np.interp(sample_times, elapsed_s, axis) for axis in path.T])
            for elapsed_s, path in zip(elapsed_times, paths, strict=True)
        ]
        elapsed_times = [sample_times] * 2
    window_pairs = [
        [
            path[elapsed_s // window_duration_s == window_number]
            for elapsed_s, path in zip(elapsed_times, paths, strict=True)
        ]
        for window_number in range(window_count)
    ]
    return max(compute_reference_hausdorff(*pair) for pair in window_pairs if all(map(len, pair)))


@given(SEED_STRATEGY, st.booleans(), st.sampled_from([1, 3, 5]))
def test_compute_sthd_equals_reference_implementation(seed, is_published, window_size):
    tracks = make_lattice_tracks(seed, 6)
    comparison = Comparison(10, window_size, published=is_published)
    expected = [
        [compute_reference_sthd(tracks, row, column, comparison) for column in range(6)]
        for row in range(6)
    ]

    distances = compute_sthd_matrix(split_into_windows(tracks, comparison))

    np.testing.assert_allclose(distances, expected, atol=1e-2)
