"""One interface to all track distances, and the construction of the index that a `Comparison` selects.

It also holds the transformations of tracks that the comparisons need: reversal and unit speed.

A `Comparison` selects the distance between tracks: by default it depends on position and timing,
with `by_route` on the route only, and with `by_path` on the parts that run side by side.
`either_way` ignores the direction of travel, `use_z` includes heights, and `published` follows
Jiang et al. (2021) exactly. The distances other than `by_path` are STHDs. STHD, the spatio-temporal
Hausdorff distance, splits two tracks into time windows from their starts, and is the largest
Hausdorff distance between corresponding windows. `TrackWindows` holds the windows of tracks, each
with a few positions, called samples. A link is an edge from a query `track` to one of its nearest
neighbors, `other`. A step is the move from one fix to the next fix of its track, and has the index
of its first fix.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

import numpy as np

from ..arrays.operations import enumerate_within_runs
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..progress import ProgressCallback, discard_progress
from .local_axes import LocalAxes
from .neighbors import HausdorffIndex, NeighborLinks
from .path_distance import PathIndex, SampledPaths
from .settings import Comparison
from .windows import TrackWindows, split_into_windows

_MIN_STEP_DURATION_S = 1e-4
"""Added to each step at unit speed, so that time increases strictly even between equal positions."""


def rescale_to_unit_speed(trips: Tracks) -> Tracks:
    """Return `trips` retimed to 1 m/s, so that time windows become windows of distance traveled."""
    traveled_m = (
        trips.cumulative_distance_m
        - trips.cumulative_distance_m[trips.first_fix_index][trips.track]
    )
    return trips.replace_columns(
        time=traveled_m + _MIN_STEP_DURATION_S * enumerate_within_runs(trips.track)
    )


def reverse_tracks(trips: Tracks) -> Tracks:
    """Return each track traversed from its end to its start, with the same speeds and time span."""
    end_index_sum = trips.first_fix_index + trips.last_fix_index
    mirrored_fix_index = end_index_sum[trips.track] - np.arange(trips.n_fixes)
    reversed_trips = trips.regroup_fixes(mirrored_fix_index, trips.offsets)
    return replace(
        reversed_trips, time=(trips.start_time + trips.end_time)[trips.track] - reversed_trips.time
    )


class TrackDistanceIndex(Protocol):
    """A set of tracks that supports pairwise distances and nearest-neighbor search."""

    n_tracks: int
    """The number of indexed tracks."""

    def compute_distances(
        self,
        first_index: IndexArray,
        second_index: IndexArray,
        progress: ProgressCallback = discard_progress,
    ) -> FloatArray:
        """Return the distance between the tracks `first_index[i]` and `second_index[i]`."""

    def find_neighbors(
        self,
        track_index: IndexArray,
        k: int,
        track_rank: IndexArray | None = None,
        progress: ProgressCallback = discard_progress,
    ) -> NeighborLinks:
        """Return the `k` nearest other tracks of each of `track_index`.

        With `track_rank`, which has a number for every indexed track, only tracks of a lower rank than
        the query are considered.
        """


class BidirectionalIndex:
    """A `TrackDistanceIndex` for the smaller of the STHDs to another track and to its reverse.

    Parameters
    ----------
    windows : TrackWindows
        The windows of the tracks, followed by those of their reverses in the same order.
    """

    def __init__(self, windows: TrackWindows) -> None:
        self._directed_index = HausdorffIndex(windows)
        self.n_tracks = len(windows) // 2

    def compute_distances(
        self,
        first_index: IndexArray,
        second_index: IndexArray,
        progress: ProgressCallback = discard_progress,
    ) -> FloatArray:
        """Return the distance between the tracks `first_index[i]` and `second_index[i]`."""
        directed_distances = self._directed_index.compute_distances(
            np.tile(first_index, 2), np.append(second_index, second_index + self.n_tracks), progress
        )
        return directed_distances.reshape(2, -1).min(axis=0)

    def find_neighbors(
        self,
        track_index: IndexArray,
        k: int,
        track_rank: IndexArray | None = None,
        progress: ProgressCallback = discard_progress,
    ) -> NeighborLinks:
        """Return the `k` nearest other tracks, as `TrackDistanceIndex.find_neighbors` describes."""
        directed_rank = None if track_rank is None else np.tile(track_rank, 2)
        # Each neighbor can appear in both directions, and the query's reverse can appear too.
        links = self._directed_index.find_neighbors(track_index, 2 * k + 1, directed_rank, progress)
        is_other_track = links.other != links.track + self.n_tracks
        return links.select_rows(is_other_track).merge_reversed_neighbors(self.n_tracks, k)


def append_reversed_if_bidirectional(trips: Tracks, comparison: Comparison) -> Tracks:
    """Return `trips`, followed by their reverses if `comparison.either_way` is set."""
    return trips.concatenate_tracks(reverse_tracks(trips)) if comparison.either_way else trips


def build_hausdorff_index(windows: TrackWindows, comparison: Comparison) -> TrackDistanceIndex:
    """Return an index of `windows`, which are those of `append_reversed_if_bidirectional`."""
    return BidirectionalIndex(windows) if comparison.either_way else HausdorffIndex(windows)


def sample_paths(
    trips: Tracks, comparison: Comparison, axes: LocalAxes | None = None
) -> SampledPaths:
    """Resample `trips` for the path distance, in the frame `axes` or by default in a new one."""
    return SampledPaths.from_tracks(
        trips.with_elevated_points() if comparison.use_z else trips, axes
    )


def build_path_index(trips: Tracks, comparison: Comparison) -> PathIndex:
    """Return an index of `trips` for the path distance."""
    return PathIndex(sample_paths(trips, comparison), comparison.either_way, comparison.heading_m)


def build_distance_index(
    trips: Tracks, comparison: Comparison, progress: ProgressCallback = discard_progress
) -> tuple[TrackDistanceIndex, Comparison]:
    """Return the index of `trips` that `comparison` selects, and `comparison` with any derived value.

    For the path distance, the returned comparison has the `heading_m` that the index uses.
    """
    if comparison.by_path:
        path_index = build_path_index(trips, comparison)
        return path_index, replace(comparison, heading_m=path_index.heading_m)
    windows = split_into_windows(
        append_reversed_if_bidirectional(trips, comparison), comparison, progress=progress
    )
    return build_hausdorff_index(windows, comparison), comparison


def compute_distance_matrix(
    distance_index: TrackDistanceIndex,
    track_index: IndexArray,
    progress: ProgressCallback = discard_progress,
) -> FloatArray:
    """Return the symmetric matrix of distances between the tracks `track_index`."""
    if isinstance(distance_index, PathIndex):
        return distance_index.compute_matrix(track_index, progress)
    matrix = np.zeros((len(track_index), len(track_index)))
    rows, columns = np.triu_indices(len(track_index), 1)
    distances = distance_index.compute_distances(track_index[rows], track_index[columns], progress)
    matrix[rows, columns] = distances
    matrix[columns, rows] = distances
    return matrix
