"""The decision graph from the neighbor index, against one from the full distance matrix."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.clustering import compute_sthd_matrix, make_lattice_tracks
from support.tracks import SEED_STRATEGY
from trackminer.algorithms.clustering.density_peaks import compute_density_peaks
from trackminer.algorithms.similarity.neighbors import HausdorffIndex
from trackminer.algorithms.similarity.settings import Comparison
from trackminer.algorithms.similarity.windows import make_whole_track_windows, split_into_windows


def make_windows(tracks, method):
    if method in ("hausdorff", "mfhd"):
        return make_whole_track_windows(tracks, (1, 1, 1) if method == "mfhd" else ())
    comparison = Comparison(10, 2, by_route=method == "route", published=method == "sttca")
    return split_into_windows(tracks, comparison)


@given(
    SEED_STRATEGY,
    st.sampled_from(["auto", "sttca", "route", "hausdorff", "mfhd"]),
    st.integers(1, 6),
)
def test_compute_density_peaks_equals_brute_force_with_ties_and_duplicates(seed, method, k):
    windows = make_windows(make_lattice_tracks(seed, 120), method)
    distances = compute_sthd_matrix(windows)
    expected_lambdas = np.sort(distances, axis=1)[:, k]
    order = np.argsort(expected_lambdas, kind="stable")
    expected_parents = [
        order[distances[order[rank], order[:rank]].argmin()] for rank in range(1, len(order))
    ]
    expected_deltas = [distances[order[0]].max(), *distances[order[1:], expected_parents]]
    expected_link_count = (distances <= expected_lambdas[:, None]).sum() - len(windows)

    peaks = compute_density_peaks(HausdorffIndex(windows), k)

    assert peaks.lambda_m.tolist() == expected_lambdas.tolist()
    assert peaks.parent_index[order[1:]].tolist() == expected_parents
    assert peaks.delta_m[order].tolist() == expected_deltas
    assert len(peaks.links) == expected_link_count
    assert np.isfinite(peaks.gamma).all()
