"""The null model that replaces one object of a pair by any other that is tracked at the time.

A `BlockGrid` divides time into bins, of which each pair has a consecutive range as its blocks. A
*cell* is one object in one bin, and has the key `object_index * n_bins + bin_index`. The *partners* of
a cell are the other objects that are searched for encounters at the same time. A sparse fix can be
compared only with objects that have a simultaneous fix, so only that fraction of them counts.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.intervals import KeyedIntervals, split_intervals
from ..arrays.operations import divide_or_fill, find_in_sorted, find_run_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray
from .blocks import BlockGrid


@dataclass(frozen=True)
class PartnerCounts:
    """The number of partners of each cell in which the object is searched."""

    cell_keys: IndexArray
    """Shape (n_cells,): the keys, in ascending order."""
    counts: IndexArray
    """Shape (n_cells,): the number of partners."""

    @classmethod
    def from_intervals(
        cls, grid: BlockGrid, intervals: KeyedIntervals, compared_fraction: FloatArray
    ) -> PartnerCounts:
        """Count the partners in `grid`, from the sorted `intervals` in which objects are searched.

        `compared_fraction` is, for each object, the fraction of other objects that count.
        """
        interval_index, bin_index, start_time, end_time = split_intervals(
            grid.edge_times, intervals.start, intervals.end
        )
        object_index = intervals.keys[interval_index]
        offsets = find_run_offsets(object_index, bin_index)
        first_index = offsets[:-1]
        start_time = start_time[first_index]
        end_time = end_time[offsets[1:] - 1]
        n_overlapping = np.sort(start_time).searchsorted(end_time)
        n_overlapping -= np.sort(end_time).searchsorted(start_time, "right")
        counts = np.round((n_overlapping - 1) * compared_fraction[object_index[first_index]])
        return cls((object_index * grid.n_bins + bin_index)[first_index], counts.astype(np.int64))


@dataclass(frozen=True)
class PartnerDurations:
    """The time that each object spends with each of its partners in each bin of a grid."""

    grid: BlockGrid
    """The bins."""
    partner_counts: PartnerCounts
    """The number of partners of each cell."""
    duration_s: FloatArray
    """Shape (n_values,): the durations of the partners that are met, descending within each cell."""
    offsets: IndexArray
    """Shape (n_cells + 1,): where each of `partner_counts.cell_keys` starts in `duration_s`."""
    total_s: FloatArray
    """Shape (n_cells,): the sum of each cell's durations."""

    @classmethod
    def from_cells(
        cls,
        grid: BlockGrid,
        partner_counts: PartnerCounts,
        cell_keys: IndexArray,
        duration_s: FloatArray,
    ) -> PartnerDurations:
        """Group `duration_s`, which has a value for each partner that is met, by its `cell_keys`."""
        cell_index = find_in_sorted(partner_counts.cell_keys, cell_keys)
        duration_s = duration_s[cell_index >= 0]
        cell_index = cell_index[cell_index >= 0]
        order = np.lexsort((-duration_s, cell_index))
        n_cells = len(partner_counts.cell_keys)
        return cls(
            grid,
            partner_counts,
            duration_s[order].astype(np.float32),
            cell_index[order].searchsorted(np.arange(n_cells + 1)),
            np.bincount(cell_index, duration_s, n_cells),
        )

    def swap_partners(
        self, rows: IndexArray, pair_objects: IndexArray, observed_s: FloatArray, draws: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the time that some pairs' objects spend with other partners.

        Parameters
        ----------
        rows : ndarray of shape (n_pairs,)
            The pairs, as rows of `grid`.
        pair_objects : ndarray of shape (2, n_pairs)
            Their two objects.
        observed_s : ndarray of shape (n_pairs, n_blocks)
            Their time together in each block.
        draws : ndarray of shape (n_blocks, n_permutations)
            Uniform random numbers in [0, 1).

        Returns
        -------
        mean_s : ndarray of shape (n_pairs,)
            The mean time with each other partner, in the blocks in which both are searched.
        totals_s : ndarray of shape (n_pairs, n_permutations)
            The totals with a random partner in each block. Half of the draws keep either object.
        """
        grid = self.grid
        block_index = np.arange(grid.n_blocks)
        is_shared: BoolArray = block_index < grid.block_counts[rows, None]
        sides = []
        for object_index in pair_objects:
            first_keys, inverse_index = np.unique(
                object_index * grid.n_bins + grid.first_bin[rows], return_inverse=True
            )
            cell_index = find_in_sorted(
                self.partner_counts.cell_keys, first_keys[:, None] + block_index
            )
            is_shared &= cell_index[inverse_index] >= 0
            sides.append((np.maximum(cell_index, 0), inverse_index))

        mean_s = np.zeros(len(rows))
        totals_s = []
        for (cell_index, inverse_index), side_draws in zip(
            sides, np.array_split(draws, 2, axis=1), strict=True
        ):
            start_index = self.offsets[cell_index]
            n_met = self.offsets[cell_index + 1] - start_index
            n_partners = np.maximum(self.partner_counts.counts[cell_index], n_met)
            n_others = np.maximum(n_partners - 1, 0)[inverse_index] * is_shared
            with_others_s = np.maximum(self.total_s[cell_index][inverse_index] - observed_s, 0)
            mean_s += divide_or_fill(with_others_s, n_others).sum(axis=1) / 2
            rank = (side_draws * n_partners[..., None]).astype(np.int64)
            # A rank beyond the stored values is a partner with no time together.
            duration_s = self.duration_s.take(start_index[..., None] + rank, mode="clip")
            duration_s *= rank < n_met[..., None]
            is_swappable = (n_others > 0).astype(duration_s.dtype)
            totals_s.append(np.einsum("pb,pbd->pd", is_swappable, duration_s[inverse_index]))
        return mean_s, np.hstack(totals_s)
