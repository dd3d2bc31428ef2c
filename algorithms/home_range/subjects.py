"""The subjects of home ranges, and the weight and the position error of each of their fixes.

A *subject* is what gets a home range: an object or, if the fixes have groups such as seasons, one
group of one object. A *final stay* is a stationary period at the end of an object's record that is
far longer than any earlier rest. A step is the move from one fix to the next, and has the index of
its first fix. *Coarse* noise is far larger than that of GPS.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import (
    compute_group_centroids,
    compute_group_index,
    find_run_offsets,
)
from ..arrays.types import AnyArray, FloatArray, IndexArray, LabelArray
from ..data.input_columns import encode_ids, to_column_array
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.equal_area import EqualAreaProjections
from ..geometry.geodesy import is_on_earth
from ..progress import ProgressCallback
from ..sampling.defaults import get_object_defaults
from ..sampling.object_statistics import compute_noise_statistics, get_valid_errors_m
from ..sampling.uncertainty import get_fix_errors_m
from ..segmentation.continuity import Continuity
from .final_stays import find_final_stay_starts
from .series import FixColumns, FixSeries
from .settings import RangeSettings

_GPS_ERROR_BOUNDS_M = (5.0, 30.0)
"""The bounds of an error on Earth that is neither reported nor coarse.

The noise that is measured between sparse fixes is mostly motion, or is hidden by it.
"""
_PLANAR_ERROR_FRACTION = 0.01
"""The unreported error on a plane, as a fraction of the radius of a stay."""
_MAX_ERROR_FACTOR = 2
"""A fitted error may be this many times the reported error or the measured noise."""
_MIN_FITTED_BOUND_FACTOR = 6
"""It may also be this many times the unreported error's lower bound, where motion hides the noise."""


@dataclass(frozen=True)
class Subjects:
    """The subjects, sorted by object and group. Arrays have shape (n_subjects,)."""

    object_ids: LabelArray
    """The id of the object."""
    groups: LabelArray | None
    """The group, which is None for the fixes that have none. None if the fixes are not grouped."""
    first_row: IndexArray
    """The input row of the first fix."""
    final_stay_time: FloatArray
    """The Unix time from which the fixes were left out as a final stay, or NaN."""
    projections: EqualAreaProjections
    """The projection of each subject, centered on its time-weighted mean position."""

    def __len__(self) -> int:
        return len(self.object_ids)

    def get_id_columns(
        self,
        subject_index: IndexArray,
        object_column: str = "object_id",
        group_column: str = "group",
    ) -> dict[str, AnyArray]:
        """Return the table columns that identify each subject in `subject_index`."""
        columns = {object_column: self.object_ids[subject_index]}
        if self.groups is not None:
            columns[group_column] = self.groups[subject_index]
        return columns


def collect_subjects(
    tracks: Tracks, settings: RangeSettings, groups: ArrayLike | None, progress: ProgressCallback
) -> tuple[Subjects, FixSeries]:
    """Return the subjects of `tracks`, and one series with all fixes of each.

    `groups` has one value for each input row, or is None.
    """
    fixes, final_stay_time = _describe_fixes(tracks, settings, progress)
    # An interpolated fix stores the bitwise complement of the preceding fix's row.
    row = np.maximum(tracks.row, ~tracks.row)
    group_labels, subject_key = (None, 0) if groups is None else _encode_groups(groups, tracks, row)
    n_groups = 1 if group_labels is None else len(group_labels)
    subject_key = subject_key + n_groups * tracks.fix_object_index
    if groups is not None or len(tracks) > len(final_stay_time):
        fixes = fixes.select_rows(np.lexsort((tracks.time, subject_key)))
    offsets = find_run_offsets(subject_key[fixes.fix_index])
    first_index = fixes.fix_index[offsets[:-1]]
    object_index, group_index = np.divmod(subject_key[first_index], n_groups)

    subject_index = compute_group_index(offsets)
    points = tracks.points.take(fixes.fix_index, axis=0)
    projections = EqualAreaProjections.from_centers(
        compute_group_centroids(points, subject_index, len(first_index), fixes.weight_s),
        tracks.space,
    )
    final_stay_time = final_stay_time[object_index]
    is_affected = fixes.time[offsets[1:] - 1] > final_stay_time
    subjects = Subjects(
        tracks.unique_object_ids[object_index],
        None if group_labels is None else group_labels[group_index],
        row[first_index],
        np.where(is_affected, final_stay_time, np.nan),
        projections,
    )
    xy = projections.project_points(points, subject_index)
    return subjects, FixSeries(fixes, offsets).replace_columns(xy=xy)


def _encode_groups(
    groups: ArrayLike, tracks: Tracks, row: IndexArray
) -> tuple[LabelArray, IndexArray]:
    """Return the distinct `groups` followed by None, and the index among them of each `row`."""
    labels, codes = encode_ids(to_column_array(groups))
    has_surplus_values = tracks.faults is not None and len(codes) > len(tracks.faults)
    if has_surplus_values or len(codes) <= row.max(initial=-1):
        raise TrackMinerError(
            "`groups` has {count:,} values, but needs one for each row that the tracks were made from.",
            count=len(codes),
        )
    # A missing value has the code -1.
    return np.append(labels.astype(object), [None]), codes[row].astype(np.int64) % (len(labels) + 1)


def _describe_fixes(
    tracks: Tracks, settings: RangeSettings, progress: ProgressCallback
) -> tuple[FixColumns, FloatArray]:
    """Return the columns of all fixes, without positions, and the start of each object's final stay."""
    has_enough_fixes = get_object_defaults(tracks).has_enough_fixes
    if has_enough_fixes.any() and not has_enough_fixes.all():
        # An object with few fixes would take its defaults from another, unless none has enough.
        final_stay_time = np.empty(len(has_enough_fixes))
        parts = []
        fix_indices = []
        for is_selected in (has_enough_fixes, ~has_enough_fixes):
            selected_tracks = tracks.select(is_selected[tracks.object_index])
            part, final_stay_time[is_selected] = _describe_fixes(
                selected_tracks, settings, progress
            )
            parts.append(part)
            fix_indices.append(np.flatnonzero(is_selected[tracks.fix_object_index]))
        fixes = FixColumns.concatenate_rows(*parts).select_rows(
            np.argsort(np.concatenate(fix_indices))
        )
        fixes.fix_index[:] = np.arange(tracks.n_fixes)
        return fixes, final_stay_time

    is_bridged = Continuity.derive(tracks, settings.max_gap).bridged(tracks)
    # A fix represents half of the step on each side. A sampling interval replaces a gap.
    interval_s = get_object_defaults(tracks).interval_s[tracks.fix_object_index]
    weight_s = np.where(is_bridged, tracks.step_s, interval_s) / 2
    weight_s += np.where(np.roll(is_bridged, 1), np.roll(tracks.step_s, 1), interval_s) / 2
    fixes = FixColumns(
        np.arange(tracks.n_fixes),
        tracks.time,
        np.empty((tracks.n_fixes, 0)),
        weight_s,
        is_bridged,
        *_get_error_columns(tracks, settings.location_error),
    )
    if settings.use_all_fixes:
        return fixes, np.full(len(has_enough_fixes), np.nan)
    return fixes, find_final_stay_starts(tracks, progress)


def _get_error_columns(tracks: Tracks, location_error_m: float | None) -> list[FloatArray]:
    """Return `error_m`, `min_error_m` and `max_error_m` of `FixColumns`."""
    if location_error_m is not None:
        return [np.full(tracks.n_fixes, location_error_m)] * 3
    error_m = get_fix_errors_m(tracks, np.arange(tracks.n_fixes))
    is_reported = ~np.isnan(get_valid_errors_m(tracks))
    is_trusted = is_reported | compute_noise_statistics(tracks).is_coarse[tracks.fix_object_index]
    lower_m: FloatArray | float
    upper_m: FloatArray | float
    if is_on_earth(tracks.space):
        lower_m, upper_m = _GPS_ERROR_BOUNDS_M
    else:
        stay_radius_m = get_object_defaults(tracks).stay_radius_m[tracks.fix_object_index]
        lower_m = upper_m = _PLANAR_ERROR_FRACTION * stay_radius_m
    return [
        np.where(is_trusted, error_m, np.clip(error_m, lower_m, upper_m)),
        error_m * is_reported,
        np.maximum(_MAX_ERROR_FACTOR * error_m, _MIN_FITTED_BOUND_FACTOR * lower_m * ~is_reported),
    ]
