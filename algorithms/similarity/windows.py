"""Tracks split into windows of samples: the input of the Hausdorff distances.

The time windows are those of the spatio-temporal Hausdorff distance (STHD) of Jiang, Liu, Tan, Sun
and Dong (2021). The plain and the multi-factor Hausdorff distance (MFHD) use one window per track.

A sample is one position of a track, and STHD is the largest Hausdorff distance between the
corresponding windows of two tracks. In a `Comparison`, `step` is the time between samples and
`window_points` the number of samples per window; `by_route` spaces them by distance instead,
`published` uses the recorded fixes, and `use_z` includes heights. A factor of MFHD is position,
speed or heading.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next.

`Tracks.track` is the index of each fix's track. The `method` of the public functions chooses
between interpolated samples, which are the default, and the recorded fixes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    enumerate_within_runs,
    partition_by_cost,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.geodesy import compute_heading_deg
from ..parallel import map_in_threads
from ..progress import ProgressCallback, discard_progress
from .local_axes import LocalAxes
from .settings import Comparison

N_ROUTE_SAMPLES = 40
"""The number of samples per track under `Comparison.by_route`, rounded up to whole windows."""
MAX_WINDOWS = 4000
"""The maximum number of windows per track."""
MAX_SAMPLES_PER_WINDOW = 10_000
"""The maximum number of samples per window. The cost of a comparison is quadratic in it."""
MAX_SAMPLES = 40_000_000
"""The maximum number of interpolated samples of all tracks together."""
_SAMPLES_PER_BATCH = 50_000
"""The approximate number of samples that a thread interpolates at once."""
_ROUNDING_TOLERANCE = 1e-9
"""Keeps rounding errors from moving a time on a window boundary into the wrong window."""


@dataclass(frozen=True, eq=False)
class TrackWindows:
    """A two-level ragged array: each track has windows, and each window has zero or more samples."""

    samples: FloatArray
    """Shape (n_axes, n_samples), float32: coordinates in `axes` in meters, or the factors of MFHD."""
    sample_offsets: IndexArray
    """Shape (n_windows + 1,). Window `w` has the samples `sample_offsets[w]:sample_offsets[w + 1]`."""
    window_offsets: IndexArray
    """Shape (n_tracks + 1,). Track `i` has the windows `window_offsets[i]:window_offsets[i + 1]`."""
    is_padded_at_end: BoolArray
    """Shape (n_tracks,). If true, the track's last window is repeated to match a longer track.

    If false, a comparison stops at the track's last window.
    """
    axes: LocalAxes
    """The frame of `samples`. Windows can be compared only if they share it."""
    axis_splits: tuple[int, ...] = ()
    """For MFHD: the rows at which `samples` splits into factors, whose distances are summed."""

    def __post_init__(self) -> None:
        max_window_size = self.samples_per_window.max(initial=0)
        if max_window_size > MAX_SAMPLES_PER_WINDOW:
            raise TrackMinerError(
                "A track has {count:,} fixes in one comparison window, and the limit is {limit:,}. "
                "Split the tracks into trips, or use the sthd distance with the default `method`.",
                count=int(max_window_size),
                limit=MAX_SAMPLES_PER_WINDOW,
            )

    def __len__(self) -> int:
        return len(self.window_offsets) - 1

    def slice_tracks(self, start: int, stop: int) -> TrackWindows:
        """Return the windows of the tracks `start:stop`, with a view of their samples."""
        window_offsets = self.window_offsets[start : stop + 1]
        sample_offsets = self.sample_offsets[window_offsets[0] : window_offsets[-1] + 1]
        return TrackWindows(
            samples=self.samples[:, sample_offsets[0] : sample_offsets[-1]],
            sample_offsets=sample_offsets - sample_offsets[0],
            window_offsets=window_offsets - window_offsets[0],
            is_padded_at_end=self.is_padded_at_end[start:stop],
            axes=self.axes,
            axis_splits=self.axis_splits,
        )

    def append_windows(self, other: TrackWindows) -> TrackWindows:
        """Return these tracks followed by those of `other`, which must have the same `axes`."""
        return replace(
            self,
            samples=np.hstack([self.samples, other.samples]),
            sample_offsets=compute_offsets(
                np.append(self.samples_per_window, other.samples_per_window)
            ),
            window_offsets=compute_offsets(
                np.append(self.windows_per_track, other.windows_per_track)
            ),
            is_padded_at_end=np.append(self.is_padded_at_end, other.is_padded_at_end),
        )

    @cached_property
    def windows_per_track(self) -> IndexArray:
        """The number of windows of each track."""
        return np.diff(self.window_offsets)

    @cached_property
    def samples_per_window(self) -> IndexArray:
        """The number of samples in each window."""
        return np.diff(self.sample_offsets)

    @cached_property
    def mean_window_sizes(self) -> FloatArray:
        """The mean number of samples in the windows of each track."""
        return np.diff(self.sample_offsets[self.window_offsets]) / self.windows_per_track

    @cached_property
    def uniform_window_size(self) -> int:
        """The number of samples in every window, or 0 if the windows differ in size."""
        sizes = self.samples_per_window
        return int(sizes[0]) if len(sizes) and not np.ptp(sizes) else 0

    @cached_property
    def samples_by_window(self) -> FloatArray:
        """The samples of equally sized windows, contiguous, of shape (n_windows, size * n_axes)."""
        return np.ascontiguousarray(self.samples.T).reshape(len(self.samples_per_window), -1)


def split_into_windows(
    trips: Tracks,
    comparison: Comparison,
    is_finished: BoolArray | None = None,
    progress: ProgressCallback = discard_progress,
    axes: LocalAxes | None = None,
) -> TrackWindows:
    """Return the windows of `trips` for STHD.

    Parameters
    ----------
    trips : Tracks
        The tracks to split.
    comparison : Comparison
        Its `step` must be set, unless it is `by_route`.
    is_finished : BoolArray of shape (n_tracks,), optional
        An unfinished track is compared only up to its last complete window. By default all tracks
        are finished.
    progress : callable, optional
        Receives the completed fraction of the work.
    axes : LocalAxes, optional
        The frame of the windows that these will be compared with. By default a new one.
    """
    trips = trips.with_elevated_points() if comparison.use_z else trips
    is_finished = np.ones(len(trips), dtype=bool) if is_finished is None else is_finished
    axes = axes or LocalAxes.from_points(trips.points)
    if comparison.published and not comparison.by_route:
        return _group_fixes_into_windows(trips, comparison.step * comparison.window_points, axes)

    window_counts = _count_interpolated_windows(trips, comparison, is_finished)
    sample_counts = window_counts.astype(np.int64) * comparison.window_points
    if sample_counts.sum() > MAX_SAMPLES:
        raise TrackMinerError(
            "Comparing the tracks would need {count:,} interpolated positions, and the limit is "
            "{limit:,}. Decrease `window_points`, or use fewer tracks.",
            count=int(sample_counts.sum()),
            limit=MAX_SAMPLES,
        )

    def interpolate_samples(batch: slice) -> FloatArray:
        track_index = batch.start + compute_group_index(compute_offsets(sample_counts[batch]))
        sample_number = enumerate_within_runs(track_index)
        if comparison.by_route:
            traveled_m = (
                sample_number / (sample_counts[track_index] - 1) * trips.length_m[track_index]
            )
            start_m = trips.cumulative_distance_m[trips.first_fix_index[track_index]]
            time = trips.interpolate_time_at_distance(track_index, start_m + traveled_m)
        else:
            time = trips.start_time[track_index] + sample_number * comparison.step
        return axes.project_points(trips.interpolate_points_at_time(track_index, time))

    axis_count = len(interpolate_samples(slice(0, 0)))
    # In Fortran order, `TrackWindows.samples_by_window` needs no copy.
    samples = np.empty((axis_count, sample_counts.sum()), np.float32, order="F")
    batches = partition_by_cost(sample_counts, _SAMPLES_PER_BATCH)
    track_offsets = compute_offsets(sample_counts)
    for batch, batch_samples in zip(
        batches, map_in_threads(interpolate_samples, batches, progress), strict=True
    ):
        samples[:, track_offsets[batch.start] : track_offsets[batch.stop]] = batch_samples
    return TrackWindows(
        samples=samples,
        sample_offsets=np.arange(window_counts.sum() + 1) * comparison.window_points,
        window_offsets=compute_offsets(window_counts),
        is_padded_at_end=is_finished,
        axes=axes,
    )


def _group_fixes_into_windows(
    trips: Tracks, window_duration_s: float, axes: LocalAxes
) -> TrackWindows:
    """Return the windows of the published method, whose samples are the recorded fixes."""
    window_counts = _validate_window_counts(
        np.floor(trips.duration_s / window_duration_s + _ROUNDING_TOLERANCE) + 1
    )
    window_number = np.floor(
        (trips.time - trips.start_time[trips.track]) / window_duration_s + _ROUNDING_TOLERANCE
    ).astype(np.int64)
    window_offsets = compute_offsets(window_counts)
    samples_per_window = np.bincount(
        window_offsets[trips.track] + window_number, minlength=window_offsets[-1]
    )
    return TrackWindows(
        samples=axes.project_points(trips.points),
        sample_offsets=compute_offsets(samples_per_window),
        window_offsets=window_offsets,
        is_padded_at_end=np.zeros(len(trips), dtype=bool),
        axes=axes,
    )


def _count_interpolated_windows(
    trips: Tracks, comparison: Comparison, is_finished: BoolArray
) -> IndexArray:
    """Return the number of windows of each track, for samples that are interpolated."""
    window_size = comparison.window_points
    if comparison.by_route:
        return np.full(len(trips), -(-N_ROUTE_SAMPLES // window_size))  # ceiling division
    step_counts = trips.duration_s / comparison.step
    # A finished track gets one more window, whose samples all lie at its end point.
    finished_counts = np.ceil(step_counts / window_size - _ROUNDING_TOLERANCE) + 1
    unfinished_counts = np.maximum(
        np.floor((step_counts + 1 + _ROUNDING_TOLERANCE) / window_size), 1
    )
    return _validate_window_counts(np.where(is_finished, finished_counts, unfinished_counts))


def _validate_window_counts(window_counts: FloatArray) -> IndexArray:
    """Return `window_counts` as integers, or raise an error if one exceeds `MAX_WINDOWS`."""
    if window_counts.max(initial=0) > MAX_WINDOWS:
        raise TrackMinerError(
            "The longest track would have {count:,.0f} time windows, and the limit is {limit:,}. "
            "Check its timestamps, split it into trips, increase `window_points`, or set "
            "`by_route` to compare only the routes.",
            count=window_counts.max(),
            limit=MAX_WINDOWS,
        )
    return window_counts.astype(np.int64)


def make_whole_track_windows(
    trips: Tracks, weights: Sequence[float] = (), use_z: bool = False
) -> TrackWindows:
    """Return one window per track with all its fixes, for the plain Hausdorff distance or MFHD.

    Parameters
    ----------
    trips : Tracks
        The tracks to convert.
    weights : sequence of float, default ()
        For MFHD: the weights of position, speed and heading. Each factor is divided by its standard
        deviation, and the weights by their sum. Without weights, only positions are compared.
    use_z : bool, default False
        Include the heights in the positions.
    """
    trips = trips.with_elevated_points() if use_z else trips
    axes = LocalAxes.from_points(trips.points)
    factors = [axes.project_points(trips.points)]
    if len(weights):
        factors += _compute_speed_and_heading_factors(trips)
        if len(trips):
            factors = [
                divide_or_fill(weight / sum(weights) * factor, np.sqrt(factor.var(axis=1).sum()))
                for weight, factor in zip(weights, factors, strict=True)
            ]
    axis_splits = np.cumsum([len(factor) for factor in factors[:-1]], dtype=int)
    return TrackWindows(
        samples=np.vstack(factors).astype(np.float32),
        sample_offsets=trips.offsets,
        window_offsets=np.arange(len(trips) + 1),
        is_padded_at_end=np.ones(len(trips), dtype=bool),
        axes=axes,
        axis_splits=tuple(axis_splits.tolist()),
    )


def _compute_speed_and_heading_factors(trips: Tracks) -> list[FloatArray]:
    """Return the speed, of shape (1, n_fixes), and the heading's sine and cosine, (2, n_fixes).

    Each fix has the values of the move to the next fix, and a last fix those of the move before it.
    """
    step_index = np.where(
        np.isfinite(trips.step_s),
        np.arange(trips.n_fixes),
        np.maximum(np.arange(trips.n_fixes) - 1, trips.first_fix_index[trips.track]),
    )
    displacement = trips.points.take(step_index + 1, axis=0, mode="clip") - trips.points[step_index]
    heading_rad = np.radians(compute_heading_deg(trips.space, trips.points, displacement))
    return [
        (trips.step_m / trips.step_s)[None, step_index],
        np.nan_to_num([np.sin(heading_rad), np.cos(heading_rad)]),
    ]
