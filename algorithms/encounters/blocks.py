"""The time blocks in which the permutation test resamples each pair of objects.

An object's *tracking period* runs from its first fix to its last, and two objects are *concurrent* if
their tracking periods overlap. A pair's blocks cover the period in which both of its objects are
tracked. Their length is a day times a power of two, and they start at multiples of it in Unix time.
They therefore depend only on the pair and on the objects that are concurrent with it, and many pairs
can share them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays.operations import concatenate_ranges, find_unique_values
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..timestamps.time_zones import DAY_S

MAX_BLOCKS = 17
"""The limit on the number of blocks of one pair, of which the first and last may be partial."""
_MIN_PERIOD_FOR_DAY_BLOCKS_S = 3 * DAY_S
"""If a pair and its concurrent objects span a longer period, a block consists of whole days."""
_N_SHORT_PERIOD_BLOCKS = 6
"""The approximate number of blocks into which any other period is divided."""


@dataclass(frozen=True)
class BlockGrid:
    """The blocks of all pairs that have one block length.

    A *bin* is the time between two consecutive `edge_times`, and is numbered by the count of edges
    at or before its start. Each block is a bin.
    """

    pair_index: IndexArray
    """Shape (n_grid_pairs,): the pairs, in ascending order."""
    edge_times: FloatArray
    """The start and end of every block, as ascending Unix times."""
    first_bin: IndexArray
    """Shape (n_grid_pairs,): the bin of each pair's first block. The others follow it."""
    block_counts: IndexArray
    """Shape (n_grid_pairs,): the number of blocks of each pair."""

    @property
    def n_bins(self) -> int:
        """The number of bins, including those before the first edge and after the last."""
        return len(self.edge_times) + 1

    @property
    def n_blocks(self) -> int:
        """The highest number of blocks of any pair."""
        return int(self.block_counts.max())


def iter_block_grids(
    tracks: Tracks, object_index_a: IndexArray, object_index_b: IndexArray
) -> Iterator[BlockGrid]:
    """Yield a grid for each block length of the pairs, whose tracking periods must overlap."""
    pair_objects = np.stack([object_index_a, object_index_b])
    start_time = tracks.start_time[pair_objects].max(axis=0)
    end_time = tracks.end_time[pair_objects].min(axis=0)
    latest_end_time = _find_latest_concurrent_ends(tracks.start_time, tracks.end_time)
    # With time reversed, the latest end is the earliest start.
    earliest_start_time = -_find_latest_concurrent_ends(-tracks.end_time, -tracks.start_time)
    period_s = latest_end_time[pair_objects].max(axis=0)
    period_s -= earliest_start_time[pair_objects].min(axis=0)
    exponents = np.where(
        period_s > _MIN_PERIOD_FOR_DAY_BLOCKS_S,
        np.ceil(np.log2(np.maximum((end_time - start_time) / DAY_S / (MAX_BLOCKS - 1), 1))),
        np.round(np.log2(period_s / DAY_S / _N_SHORT_PERIOD_BLOCKS)),
    )
    for exponent in find_unique_values(exponents).tolist():
        pair_index = np.flatnonzero(exponents == exponent)
        block_s = DAY_S * 2**exponent
        first_edge = np.floor(start_time[pair_index] / block_s).astype(np.int64)
        last_edge = np.ceil(end_time[pair_index] / block_s).astype(np.int64)
        edges = find_unique_values(concatenate_ranges(first_edge, last_edge + 1))
        yield BlockGrid(
            pair_index, block_s * edges, edges.searchsorted(first_edge) + 1, last_edge - first_edge
        )


def _find_latest_concurrent_ends(start_time: FloatArray, end_time: FloatArray) -> FloatArray:
    """Return, for each period, the latest end of itself and of the periods that overlap it."""
    order = np.argsort(start_time)
    latest_end_time = np.append(-np.inf, np.maximum.accumulate(end_time[order]))
    return np.maximum(latest_end_time[start_time[order].searchsorted(end_time)], end_time)
