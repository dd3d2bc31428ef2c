"""Permutation tests of the time that each pair of objects spends together.

A pair must be significant under two null models:

- *Time shifts* move one of the two tracks to another day, which preserves routes and timetables.
- *Partner swaps* replace one of the two by any other object, which preserves a herd that travels
  as a unit.

A pair's period is divided into blocks, and each is shifted or swapped independently. Stays at a
shared site, such as an anchorage, are no evidence of association. A pair must therefore also be
significant for its *informative* time, which excludes them.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. An object's partners are the other objects. A
`BlockGrid` holds the blocks of some pairs, as consecutive bins of time. A pair's shifts, blocks,
partners and shared sites depend on no object whose tracking period overlaps neither of theirs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.intervals import split_intervals
from ..arrays.operations import (
    divide_or_fill,
    factorize,
    find_in_sorted,
    find_unique_values,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback, create_subprogress, iter_slices
from .blocks import MAX_BLOCKS, BlockGrid, iter_block_grids
from .contacts import find_contacts
from .detection import Encounters
from .partner_swaps import PartnerCounts, PartnerDurations
from .spans import Spans
from .time_shifts import N_SHIFTS, count_shifts, shift_tracks

_N_PERMUTATIONS = 199
"""The number of random draws from each null model. The lowest possible p-value is 1 / 200."""
_TIE_FACTOR = 1 - 1e-4
"""A permuted total of this fraction of the observed total is a tie, to allow for rounding."""
_PAIRS_PER_BATCH = 2000
"""The number of pairs that are tested at once."""
_TOTAL, _INFORMATIVE = range(2)
"""The indices of the two measures of time together, on the first axis of an array."""


@dataclass(frozen=True)
class PermutationTest:
    """The result of the permutation tests for each pair of objects."""

    expected_s: FloatArray
    """Shape (n_pairs,): the higher of the two null models' mean times together."""
    excess_s: FloatArray
    """Shape (n_pairs,): the observed minus the expected informative time."""
    p_value: FloatArray
    """Shape (n_pairs,): the maximum over both null models, for total and for informative time."""

    @classmethod
    def from_encounters(
        cls, encounters: Encounters, pair_keys: IndexArray, progress: ProgressCallback
    ) -> PermutationTest:
        """Test the pairs that have `encounters`.

        `pair_keys` identifies each of them as `a * n_objects + b`, in ascending order.
        """
        if not len(pair_keys):
            return cls(*np.zeros((3, 0)))  # three empty fields
        design = _PermutationDesign(encounters, pair_keys)
        # Each grid has a list of the observed durations, followed by those of each shift.
        durations_s = [
            [design.sum_durations_by_block(grid, encounters.spans)] for grid in design.grids
        ]
        for shift_index in range(N_SHIFTS):
            shift_progress = create_subprogress(
                progress, 0.9 * shift_index / N_SHIFTS, 0.9 * (shift_index + 1) / N_SHIFTS
            )
            for spans in design.find_shifted_spans(shift_index, shift_progress):
                for grid, grid_durations_s in zip(design.grids, durations_s, strict=True):
                    grid_durations_s.append(design.sum_durations_by_block(grid, spans))

        observed_s, expected_s, p_value = np.zeros((3, 2, len(pair_keys)))
        for grid, grid_durations_s in zip(design.grids, durations_s, strict=True):
            observed_s[:, grid.pair_index] = grid_durations_s[0].sum(axis=2)
            expected_s[:, grid.pair_index], p_value[:, grid.pair_index] = design.run_tests(
                grid, grid_durations_s, create_subprogress(progress, 0.9, 0.9)
            )
        return cls(
            expected_s=expected_s[_TOTAL],
            excess_s=observed_s[_INFORMATIVE] - expected_s[_INFORMATIVE],
            p_value=p_value.max(axis=0),
        )


class _BinDurations(NamedTuple):
    """The time together of each pair in each bin in which it has an encounter."""

    pair_index: IndexArray
    """Shape (n_rows,): the pair."""
    bin_index: IndexArray
    """Shape (n_rows,): the bin."""
    duration_s: FloatArray
    """Shape (2, n_rows): all time, and the part in which `a` is not staying at a shared site."""


def _sample_shifted_totals(
    duration_s: FloatArray, has_shift: BoolArray, draws: FloatArray
) -> FloatArray:
    """Return totals of shape (n_pairs, n_permutations), with a random shift in each block.

    `duration_s` has shape (n_pairs, n_blocks, n_shifts), and includes the shift of zero. `has_shift`
    has shape (n_pairs, n_shifts), and marks the shifts that exist. `draws` holds uniform random
    numbers, with shape (n_blocks, n_permutations).
    """
    n_pairs, _, n_shifts = duration_s.shape
    totals_s = np.empty((n_pairs, draws.shape[1]), dtype=duration_s.dtype)
    patterns = has_shift @ (1 << np.arange(n_shifts))
    for pattern in find_unique_values(patterns):
        pair_index = np.flatnonzero(patterns == pattern)
        candidates = np.flatnonzero(has_shift[pair_index[0]])
        shift_index = candidates[(draws * len(candidates)).astype(np.int64)]
        is_selected = shift_index[:, None] == np.arange(n_shifts)[:, None]
        selection_matrix = is_selected.reshape(-1, draws.shape[1]).astype(duration_s.dtype)
        totals_s[pair_index] = (
            duration_s[pair_index].reshape(len(pair_index), -1) @ selection_matrix
        )
    return totals_s


class _PermutationDesign:
    """The blocks and time shifts with which the pairs `pair_keys` of `encounters` are tested."""

    def __init__(self, encounters: Encounters, pair_keys: IndexArray) -> None:
        self.encounters = encounters
        self.pair_keys = pair_keys
        self.n_objects = len(encounters.tracks)
        self.pair_objects = np.stack(np.divmod(pair_keys, self.n_objects))
        self.grids = list(iter_block_grids(encounters.tracks, *self.pair_objects))
        self.shift_counts = count_shifts(encounters.tracks)
        self.stationary_periods = encounters.stationary_periods.restrict_to_concurrent_objects(
            encounters.distance_m
        )

    def find_shifted_spans(self, shift_index: int, progress: ProgressCallback) -> list[Spans]:
        """Return the encounters with each pair's first object delayed, and with its second."""
        search = self.encounters.search
        shifted = shift_tracks(search, shift_index)
        if not len(shifted.tracks):
            return [Spans.merged([])] * 2
        spans = find_contacts(search, shifted, progress).merge_into_encounters(
            self.encounters.min_duration_s
        )
        return [spans.select_rows(spans.a > spans.b), spans.select_rows(spans.a < spans.b)]

    def sum_durations_by_block(self, grid: BlockGrid, spans: Spans) -> FloatArray:
        """Sum the durations of `spans` for the pairs of `grid`, with shape (2, n_pairs, n_blocks)."""
        durations = self._sum_durations_by_bin(grid, spans, self.pair_keys[grid.pair_index])
        block_index = durations.bin_index - grid.first_bin[durations.pair_index]
        is_block = (block_index >= 0) & (block_index < grid.block_counts[durations.pair_index])
        duration_s = np.zeros((2, len(grid.pair_index), grid.n_blocks), dtype=np.float32)
        duration_s[:, durations.pair_index[is_block], block_index[is_block]] = durations.duration_s[
            :, is_block
        ]
        return duration_s

    def run_tests(
        self, grid: BlockGrid, durations_s: list[FloatArray], progress: ProgressCallback
    ) -> tuple[FloatArray, FloatArray]:
        """Return the expected time and the p-value, each the higher of the two null models'.

        `durations_s` has the results of `sum_durations_by_block` for the observed encounters, and
        then for the spans of `find_shifted_spans`. The results have shape (2, n_pairs).
        """
        draws = np.random.default_rng(0).random((MAX_BLOCKS, _N_PERMUTATIONS))[: grid.n_blocks]
        n_pairs = len(grid.pair_index)
        expected_s, p_value = np.zeros((2, 2, n_pairs))
        partner_durations = self._build_partner_durations(grid)
        for batch in iter_slices(n_pairs, _PAIRS_PER_BATCH, progress):
            pair_objects = self.pair_objects[:, grid.pair_index[batch]]
            rows = np.arange(n_pairs)[batch]
            is_shifted = np.arange(N_SHIFTS)[:, None, None] < self.shift_counts[pair_objects]
            has_shift = np.vstack([np.ones(len(rows), bool), is_shifted.reshape(-1, len(rows))]).T
            for measure in (_TOTAL, _INFORMATIVE):
                duration_s = np.stack([values[measure, batch] for values in durations_s], axis=2)
                observed_s = duration_s[..., 0]
                swapped_mean_s, swapped_totals_s = partner_durations[measure].swap_partners(
                    rows, pair_objects, observed_s, draws
                )
                shifted_mean_s = duration_s[..., 1:].sum(axis=(1, 2)) / is_shifted.sum(axis=(0, 1))
                expected_s[measure, batch] = np.maximum(shifted_mean_s, swapped_mean_s)
                shifted_totals_s = _sample_shifted_totals(duration_s, has_shift, draws)
                threshold_s = _TIE_FACTOR * observed_s.sum(axis=1, keepdims=True)
                exceedance_count = np.maximum(
                    (shifted_totals_s >= threshold_s).sum(axis=1),
                    (swapped_totals_s >= threshold_s).sum(axis=1),
                )
                p_value[measure, batch] = (1 + exceedance_count) / (1 + _N_PERMUTATIONS)
        return expected_s, p_value

    def _sum_durations_by_bin(
        self, grid: BlockGrid, spans: Spans, pair_keys: IndexArray
    ) -> _BinDurations:
        """Sum the durations of `spans` by bin and by index into `pair_keys`, and ignore the rest."""
        pair_index = find_in_sorted(
            pair_keys, np.minimum(spans.a, spans.b) * self.n_objects + np.maximum(spans.a, spans.b)
        )
        spans = spans.select_rows(pair_index >= 0)
        pair_index = pair_index[pair_index >= 0]
        span_index, bin_index, start_time, end_time = split_intervals(
            grid.edge_times, spans.start, spans.end
        )
        shared_site_fraction = self.stationary_periods.compute_shared_site_fraction(
            spans.a[span_index], start_time, end_time
        )
        keys, row_index = factorize(pair_index[span_index] * grid.n_bins + bin_index)
        duration_s = end_time - start_time
        sums_s = [
            np.bincount(row_index, part_s, len(keys))
            for part_s in (duration_s, duration_s * (1 - shared_site_fraction))
        ]
        return _BinDurations(keys // grid.n_bins, keys % grid.n_bins, np.stack(sums_s))

    def _build_partner_durations(self, grid: BlockGrid) -> list[PartnerDurations]:
        """Return the time that the objects of `grid` spend with each partner, for both measures."""
        is_included = np.isin(self.pair_objects, self.pair_objects[:, grid.pair_index]).any(axis=0)
        durations = self._sum_durations_by_bin(
            grid, self.encounters.spans, self.pair_keys[is_included]
        )
        object_index = self.pair_objects[:, is_included][:, durations.pair_index]
        cell_keys = (object_index * grid.n_bins + durations.bin_index).ravel()
        coverage = self.encounters.coverage
        compared_s = coverage.interpolated_s + coverage.sampled_s
        partner_counts = PartnerCounts.from_intervals(
            grid,
            self.encounters.search.searched_intervals,
            divide_or_fill(compared_s, compared_s + coverage.unsynchronized_s),
        )
        return [
            PartnerDurations.from_cells(grid, partner_counts, cell_keys, np.tile(duration_s, 2))
            for duration_s in durations.duration_s
        ]
