"""`FixSeries`: the projected fixes from which home ranges are estimated, as a ragged array.

A series is a sequence of fixes in order of time, such as all fixes of one object.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import compute_group_index, compute_offsets, concatenate_ranges
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray


@dataclass(frozen=True)
class FixColumns(ColumnarData):
    """The values of each fix. An error is a standard deviation along one axis."""

    fix_index: IndexArray
    """The index of the fix in the input tracks."""
    time: FloatArray
    """Unix time in seconds."""
    xy: FloatArray
    """Shape (n_fixes, 2): the projected position in metres."""
    weight_s: FloatArray
    """The time that the fix represents."""
    is_bridged: BoolArray
    """Whether positions are interpolated between this fix and the next one of the input tracks."""
    error_m: FloatArray
    """The position error, for the methods that do not fit one."""
    min_error_m: FloatArray
    """The lower bound of a fitted error. It is 0 unless the error was reported or set."""
    max_error_m: FloatArray
    """The upper bound of a fitted error."""


@dataclass(frozen=True)
class FixSeries:
    """Series of fixes, none of them empty."""

    fixes: FixColumns
    """The fixes of all series."""
    offsets: IndexArray
    """Shape (n_series + 1,): series `i` consists of the fixes `offsets[i]:offsets[i + 1]`."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def series_index(self) -> IndexArray:
        """Shape (n_fixes,): the series of each fix."""
        return compute_group_index(self.offsets)

    @cached_property
    def fix_counts(self) -> IndexArray:
        """Shape (n_series,): the number of fixes."""
        return np.diff(self.offsets)

    @property
    def duration_s(self) -> FloatArray:
        """Shape (n_series,): the time from the first fix to the last."""
        return self.fixes.time[self.offsets[1:] - 1] - self.fixes.time[self.offsets[:-1]]

    @property
    def total_weight_s(self) -> FloatArray:
        """Shape (n_series,): the time that the fixes represent."""
        return self.sum_by_series(self.fixes.weight_s)

    @cached_property
    def elapsed_s(self) -> FloatArray:
        """Shape (n_fixes,): the time since the previous fix; infinity for the first of a series."""
        elapsed_s = np.diff(self.fixes.time, prepend=0.0)
        elapsed_s[self.offsets[:-1]] = np.inf
        return elapsed_s

    def sum_by_series(self, values: FloatArray) -> FloatArray:
        """Return each series' sum of `values`, whose first axis has one element for each fix."""
        return np.add.reduceat(values, self.offsets[:-1])

    def average_by_series(self, values: FloatArray) -> FloatArray:
        """Return each series' mean of `values`, weighted by time, along the first axis."""
        weighted_sums = self.sum_by_series((values.T * self.fixes.weight_s).T)
        return (weighted_sums.T / self.total_weight_s).T

    def repeat_for_fixes(self, values: AnyArray) -> AnyArray:
        """Return `values[series_index]`."""
        return np.repeat(values, self.fix_counts, axis=0)

    def accumulate_weights(self) -> FloatArray:
        """Return, for each fix, the fraction of its series' weight up to and including the fix."""
        fractions = self.fixes.weight_s / self.repeat_for_fixes(self.total_weight_s)
        # Integers make the sums independent of the preceding series.
        units = np.ceil(fractions * 2.0**36).astype(np.int64)
        cumulative_units = np.cumsum(units)
        cumulative_units -= self.repeat_for_fixes((cumulative_units - units)[self.offsets[:-1]])
        return cumulative_units / self.repeat_for_fixes(cumulative_units[self.offsets[1:] - 1])

    def replace_columns(self, **columns: FloatArray) -> FixSeries:
        """Return a copy whose fixes have other `columns`."""
        return FixSeries(replace(self.fixes, **columns), self.offsets)  # type: ignore[arg-type]

    def select_series(self, selection: IndexArray | BoolArray | slice) -> FixSeries:
        """Return the series in `selection`: indices, a mask or a slice."""
        start_index = self.offsets[:-1][selection]
        stop_index = self.offsets[1:][selection]
        return FixSeries(
            self.fixes.select_rows(concatenate_ranges(start_index, stop_index)),
            compute_offsets(stop_index - start_index),
        )

    def filter_fixes(self, is_selected: BoolArray) -> FixSeries:
        """Return the fixes where `is_selected` is true, which must include one of each series."""
        if is_selected.all():
            return self
        fix_index = np.flatnonzero(is_selected)
        return FixSeries(self.fixes.select_rows(fix_index), fix_index.searchsorted(self.offsets))

    def compute_covariances(self, vectors: FloatArray) -> FloatArray:
        """Return each series' time-weighted mean outer product of `vectors`: (n_series, 2, 2)."""
        x, y = vectors.T
        xx, xy, yy = (self.average_by_series(product) for product in (x * x, x * y, y * y))
        return np.column_stack([xx, xy, xy, yy]).reshape(-1, 2, 2)

    def center_positions(self) -> FloatArray:
        """Return each fix's position relative to the time-weighted mean of its series."""
        return self.fixes.xy - self.repeat_for_fixes(self.average_by_series(self.fixes.xy))

    def transform_positions(self, matrices: FloatArray) -> FixSeries:
        """Return a copy with each position multiplied by its series' matrix, of (n_series, 2, 2)."""
        x, y = self.fixes.xy.T
        xy = self.repeat_for_fixes(matrices[:, :, 0]) * x[:, None]
        xy += self.repeat_for_fixes(matrices[:, :, 1]) * y[:, None]
        return self.replace_columns(xy=xy)
