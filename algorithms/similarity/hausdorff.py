"""The spatio-temporal Hausdorff distance (STHD) between tracks, and lower bounds on it.

STHD, the spatio-temporal Hausdorff distance, splits two tracks into time windows from their starts,
and is the largest Hausdorff distance between corresponding windows. `TrackWindows` holds the
windows of tracks, each with a few positions, called samples. A track that is padded at its end
repeats its last window to match a longer track. A factor is a group of axes, such as position or
speed, whose distances are summed; `axis_splits` delimits them.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_offsets,
    concatenate_ranges,
    find_unique_values,
    partition_by_cost,
)
from ..arrays.types import FloatArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback, discard_progress, iter_slices
from .windows import TrackWindows

_PROJECTION_DIRECTIONS = np.array(
    [[1, 0], [0, 1], [0.7071, 0.7071], [0.7071, -0.7071]], dtype=np.float32
)
"""The horizontal unit vectors onto which windows are projected for the lower bounds."""
_SAMPLES_PER_CHUNK = 40_000
"""The number of samples that are compared at once, so that they fit in the CPU cache."""
_SAMPLE_PAIRS_PER_BATCH = 1e7
"""The amount of work that a thread receives at once."""
_MIN_COST_PER_SAMPLE = 32
"""The lowest cost of a sample, in pairs of samples. It bounds the memory of a batch."""
_MAX_EXHAUSTIVE_SIZE = 16
"""If either window has at most this many samples, comparing all samples is fastest."""
_MAX_PADDING_RATIO = 1.25
"""The largest factor by which the larger window of a pair is padded."""


def compute_sthd(
    windows: TrackWindows,
    first_index: IndexArray,
    second_index: IndexArray,
    progress: ProgressCallback = discard_progress,
    second_windows: TrackWindows | None = None,
    max_distances: FloatArray | None = None,
) -> FloatArray:
    """Return, for each pair of tracks, the largest Hausdorff distance between corresponding windows.

    Parameters
    ----------
    windows : TrackWindows
        The tracks that `first_index` refers to.
    first_index, second_index : IndexArray of shape (n_pairs,)
        The two tracks of each pair.
    progress : callable, optional
        Receives the completed fraction of the work.
    second_windows : TrackWindows, optional
        The tracks that `second_index` refers to. By default `windows`.
    max_distances : FloatArray of shape (n_pairs,), optional
        The result may be infinite for a pair whose distance exceeds this bound.
    """
    other_windows = windows if second_windows is None else second_windows
    bounds = np.full(len(first_index), np.inf) if max_distances is None else max_distances
    first_sizes = windows.mean_window_sizes[first_index]
    second_sizes = other_windows.mean_window_sizes[second_index]
    max_sizes = np.maximum(first_sizes, second_sizes)
    costs = max_sizes * np.maximum(np.minimum(first_sizes, second_sizes), _MIN_COST_PER_SAMPLE)
    costs *= _count_compared_windows(windows, first_index, other_windows, second_index)
    # In this order, a batch has few padded sizes, and so few and large arrays.
    order = np.argsort(max_sizes, kind="stable")

    def compute_batch(batch: slice) -> FloatArray:
        index = order[batch]
        window_distances, pair_offsets = _compute_window_distances(
            windows, first_index[index], other_windows, second_index[index], bounds[index]
        )
        return np.maximum.reduceat(window_distances, pair_offsets[:-1])

    batches = partition_by_cost(costs[order].astype(np.int64), _SAMPLE_PAIRS_PER_BATCH)
    distances = np.empty(len(order))
    distances[order] = np.concatenate([[], *map_in_threads(compute_batch, batches, progress)])
    return distances


def _count_compared_windows(
    first_windows: TrackWindows,
    first_index: IndexArray,
    second_windows: TrackWindows,
    second_index: IndexArray,
) -> IndexArray:
    """Return the number of windows to compare for each pair of tracks.

    It is that of the longer track if the shorter one is padded at its end, and else the shorter's.
    """
    first_counts = first_windows.windows_per_track[first_index]
    second_counts = second_windows.windows_per_track[second_index]
    max_counts = np.maximum(first_counts, second_counts)
    return np.minimum(
        np.where(first_windows.is_padded_at_end[first_index], max_counts, first_counts),
        np.where(second_windows.is_padded_at_end[second_index], max_counts, second_counts),
    )


def _compute_window_distances(
    first_windows: TrackWindows,
    first_index: IndexArray,
    second_windows: TrackWindows,
    second_index: IndexArray,
    max_distances: FloatArray,
) -> tuple[FloatArray, IndexArray]:
    """Return the Hausdorff distances of corresponding windows, and the offsets of each track pair.

    The distance is 0 if either window is empty, and may be infinite above its pair's `max_distances`.
    """
    window_counts = _count_compared_windows(
        first_windows, first_index, second_windows, second_index
    )
    first_window_index = _list_window_indices(first_windows, first_index, window_counts)
    second_window_index = _list_window_indices(second_windows, second_index, window_counts)
    distances = np.zeros(len(first_window_index), dtype=np.float32)
    max_distances = np.repeat(max_distances, window_counts)
    for chunk_index, first_size, second_size in _iter_chunks(
        first_windows, first_window_index, second_windows, second_window_index
    ):
        distances[chunk_index] = _compute_hausdorff(
            _gather_padded_samples(first_windows, first_window_index[chunk_index], first_size),
            _gather_padded_samples(second_windows, second_window_index[chunk_index], second_size),
            first_windows.axis_splits,
            max_distances[chunk_index],
        )
    return distances, compute_offsets(window_counts)


def _list_window_indices(
    windows: TrackWindows, track_index: IndexArray, window_counts: IndexArray
) -> IndexArray:
    """Return the first `window_counts` windows of each track, repeating its last one as needed."""
    first_window_index = windows.window_offsets[track_index]
    last_window_index = windows.window_offsets[track_index + 1] - 1
    return np.minimum(
        concatenate_ranges(first_window_index, first_window_index + window_counts),
        np.repeat(last_window_index, window_counts),
    )


def _iter_chunks(
    first_windows: TrackWindows,
    first_window_index: IndexArray,
    second_windows: TrackWindows,
    second_window_index: IndexArray,
) -> Iterator[tuple[IndexArray, int, int]]:
    """Yield the indices of pairs of windows of similar sizes, and the maximum size on each side.

    Padding them to those sizes wastes little. Pairs with an empty window are omitted.
    """
    size = first_windows.uniform_window_size
    if size and size == second_windows.uniform_window_size:
        pair_index = np.arange(len(first_window_index))
        for chunk in iter_slices(len(pair_index), max(_SAMPLES_PER_CHUNK // size, 1)):
            yield pair_index[chunk], size, size
        return

    first_sizes = first_windows.samples_per_window[first_window_index]
    second_sizes = second_windows.samples_per_window[second_window_index]
    min_sizes = np.minimum(first_sizes, second_sizes)
    max_sizes = np.maximum(np.maximum(first_sizes, second_sizes), 1)
    size_classes = (np.log(max_sizes) / np.log(_MAX_PADDING_RATIO)).astype(np.int64)
    group_keys = np.where(min_sizes > 0, 2 * size_classes + (first_sizes > second_sizes), -1)
    for group_key in find_unique_values(group_keys[group_keys >= 0]).tolist():
        pair_index = np.flatnonzero(group_keys == group_key)
        pair_index = pair_index[argsort_stable(min_sizes[pair_index])]
        chunk_size = max(_SAMPLES_PER_CHUNK // max_sizes[pair_index].max(), 1)
        for chunk in iter_slices(len(pair_index), chunk_size):
            index = pair_index[chunk]
            yield index, int(first_sizes[index].max()), int(second_sizes[index].max())


def _gather_padded_samples(
    windows: TrackWindows, window_index: IndexArray, padded_size: int
) -> FloatArray:
    """Return the samples of the windows `window_index`, of shape (n_axes, padded_size, n_windows).

    A window is padded by repeating its last sample, which changes no Hausdorff distance.
    """
    if windows.uniform_window_size == padded_size:
        samples = windows.samples_by_window.take(window_index, axis=0)
        return np.ascontiguousarray(samples.reshape(len(window_index), padded_size, -1).T)
    sample_index = windows.sample_offsets[window_index] + np.minimum(
        np.arange(padded_size)[:, None], windows.samples_per_window[window_index] - 1
    )
    return np.stack([coordinates[sample_index] for coordinates in windows.samples])


def _compute_hausdorff(
    first_samples: FloatArray,
    second_samples: FloatArray,
    axis_splits: tuple[int, ...],
    max_distances: FloatArray,
) -> FloatArray:
    """Return the Hausdorff distance of each pair of windows, from (n_axes, size, n_pairs) arrays.

    The result may be infinite for a pair that exceeds its `max_distances`.
    """
    smaller, larger = sorted((first_samples, second_samples), key=lambda samples: samples.shape[1])
    if smaller.shape[1] > _MAX_EXHAUSTIVE_SIZE:
        return _compute_hausdorff_by_bounds(smaller, larger, axis_splits, max_distances)
    smaller_to_larger = np.zeros(smaller.shape[2], dtype=np.float32)
    larger_to_nearest = np.full(larger.shape[1:], np.inf, dtype=np.float32)
    for sample_index in range(smaller.shape[1]):
        separations = _compute_separations(larger, smaller[:, sample_index, None], axis_splits)
        np.minimum(larger_to_nearest, separations, out=larger_to_nearest)
        np.maximum(smaller_to_larger, separations.min(axis=0), out=smaller_to_larger)
    return _to_distances(np.maximum(smaller_to_larger, larger_to_nearest.max(axis=0)), axis_splits)


def _compute_hausdorff_by_bounds(
    first_samples: FloatArray,
    second_samples: FloatArray,
    axis_splits: tuple[int, ...],
    max_distances: FloatArray,
) -> FloatArray:
    """Return the result of `_compute_hausdorff`, usually from a few samples of each window.

    Each sample has an upper bound on its separation from the other window. Measuring the sample
    with the largest bound gives a lower bound on the result, and tightens the other window's upper
    bounds. A pair is finished when no upper bound exceeds its lower bound.
    """
    # Shape (n_axes, n_pairs, size), in which dropping pairs copies whole rows.
    samples = [values.transpose(0, 2, 1).copy() for values in (first_samples, second_samples)]
    upper_bounds = []
    for source, target in (samples, samples[::-1]):
        aligned_index = np.arange(source.shape[2]) * target.shape[2] // source.shape[2]
        bounds = _compute_separations(source, target.take(aligned_index, axis=2), axis_splits)
        # A repeated sample, as in padding, need not be measured again.
        bounds[:, 1:] *= (source[..., 1:] != source[..., :-1]).any(axis=0)
        upper_bounds.append(bounds)

    distances = np.full(len(max_distances), np.inf, dtype=np.float32)
    pair_index = np.arange(len(distances))
    lower_bounds = np.zeros(len(distances), dtype=np.float32)
    while len(pair_index):
        rows = np.arange(len(pair_index))
        for side, other_side in ((0, 1), (1, 0)):
            sample_index = upper_bounds[side].argmax(axis=1)
            separations = _compute_separations(
                samples[other_side], samples[side][:, rows, sample_index, None], axis_splits
            )
            upper_bounds[side][rows, sample_index] = 0
            np.minimum(upper_bounds[other_side], separations, out=upper_bounds[other_side])
            np.maximum(lower_bounds, separations.min(axis=1), out=lower_bounds)
        lower_distances = _to_distances(lower_bounds, axis_splits)
        is_pending = np.maximum(*(bounds.max(axis=1) for bounds in upper_bounds)) > lower_bounds
        distances[pair_index[~is_pending]] = lower_distances[~is_pending]
        is_pending &= lower_distances <= max_distances[pair_index]
        if not is_pending.all():
            pending_index = np.flatnonzero(is_pending)
            pair_index = pair_index[pending_index]
            lower_bounds = lower_bounds[pending_index]
            samples = [values.take(pending_index, axis=1) for values in samples]
            upper_bounds = [bounds.take(pending_index, axis=0) for bounds in upper_bounds]
    return distances


def _compute_separations(
    first_samples: FloatArray, second_samples: FloatArray, axis_splits: tuple[int, ...]
) -> FloatArray:
    """Return the squared distances between samples, whose coordinates are on the first axis.

    With `axis_splits`, return instead the sums of the Euclidean distances of their factors.
    """
    squares = np.subtract(first_samples, second_samples, order="C")
    squares *= squares
    if not axis_splits:
        return squares.sum(axis=0)
    for start, stop in pairwise((0, *axis_splits, len(squares))):
        factor = squares[start]
        for axis in range(start + 1, stop):
            factor += squares[axis]
        np.sqrt(factor, out=factor)
        if start:
            squares[0] += factor
    return squares[0]


def _to_distances(separations: FloatArray, axis_splits: tuple[int, ...]) -> FloatArray:
    """Convert the result of `_compute_separations` to distances."""
    return separations if axis_splits else np.sqrt(separations)


def compute_lower_bound_keys(windows: TrackWindows, window_numbers: IndexArray) -> FloatArray:
    """Return a vector per track, such that the Chebyshev distance of two is at most their STHD.

    If two windows have the Hausdorff distance d, then the minima, maxima and midpoints of their
    projections onto any direction differ by at most d. A key holds the minima and maxima for one or
    two windows, and the midpoints for more.

    Parameters
    ----------
    windows : TrackWindows
        The tracks.
    window_numbers : IndexArray
        The windows to use, counted from each track's start. They must be part of every comparison,
        and not be empty. A shorter track uses its last window.

    Returns
    -------
    FloatArray of shape (n_tracks, key_length)
    """
    window_index = np.minimum(
        windows.window_offsets[:-1, None] + window_numbers, windows.window_offsets[1:, None] - 1
    ).ravel()
    directions = _build_projection_directions(windows.axis_splits)
    samples = windows.samples[: directions.shape[1]].take(
        concatenate_ranges(
            windows.sample_offsets[window_index], windows.sample_offsets[window_index + 1]
        ),
        axis=1,
    )
    projections = directions @ samples
    window_starts = compute_offsets(windows.samples_per_window[window_index])[:-1]
    minima = np.minimum.reduceat(projections, window_starts, axis=1)
    maxima = np.maximum.reduceat(projections, window_starts, axis=1)
    keys = np.vstack([minima, maxima]) if len(window_numbers) < 3 else (minima + maxima) / 2
    return keys.T.reshape(len(windows), -1).astype(float)


def _build_projection_directions(axis_splits: tuple[int, ...]) -> FloatArray:
    """Return vectors onto which no two samples project farther apart than their distance.

    For MFHD, whose factors' distances are summed, each has a unit vector in every factor.
    """
    if not axis_splits:
        return _PROJECTION_DIRECTIONS
    positions = np.pad(_PROJECTION_DIRECTIONS, ((0, 0), (0, axis_splits[0] - 2)))
    directions = [
        [*position, speed, *(sign * heading)]
        for position, heading in zip(positions, _PROJECTION_DIRECTIONS, strict=True)
        for speed in (1, -1)
        for sign in (1, -1)
    ]
    return np.array(directions, dtype=np.float32)
