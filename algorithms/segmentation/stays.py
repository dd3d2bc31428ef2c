"""Detection of stays (stay points): periods in which an object remains at one location."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import compute_offsets, concatenate_ranges, norm
from ..arrays.read_only import ReadOnlyFields
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data import settings
from ..data.blocks import ObjectBlock, map_object_blocks
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue, get_max_over_objects
from ..data.settings import DERIVED, Settings
from ..data.tracks import Tracks
from ..display.summary import Summarized
from ..parallel import fill_in_chunks
from ..progress import ProgressCallback, discard_progress
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value, derive_stay_radius_m
from ..sampling.stationary_gaps import StayThresholds
from ..timestamps.time_zones import DAY_S
from .first_fix_stays import find_first_fix_stays
from .stay_merging import classify_stay_gaps, find_merged_stays

STAY_METHODS = ("auto", "first fix")
"""The values of `StayRule.method`. The first is the default."""
_N_MEDIAN_SAMPLES = 9
"""The number of evenly spaced fixes from which a stay's median center and radius are computed."""
_N_FIXES_PER_BLOCK = 750_000
"""The tracks of a block are scanned together, so larger blocks need fewer iterations in total."""


@dataclass(frozen=True)
class StayRule(Settings):
    """The thresholds that define a stay. A threshold that is None is derived for each object.

    Parameters
    ----------
    radius : float, optional
        The maximum distance in meters that an object may move during a stay. By default it is
        derived from the object's speed and position noise.
    duration : float or timedelta, optional
        The minimum duration of a stay in seconds. By default it is about three sampling intervals,
        and at least 5 minutes.
    max_silence : float or timedelta, optional
        The longest gap between fixes, in seconds, that a stay may contain. By default it is one
        day, or `duration` if that is longer. With the method "auto", it is a week for an object
        that is sampled at least every 15 minutes.
    method : {"auto", "first fix"}, default "auto"
        "first fix" is the published rule (Li et al. 2014), in which a single outlier ends a stay.
        "auto" also merges the stays that only outliers, drift or a stationary gap separate.
    trim_approach : bool, default True
        Whether the method "auto" gives the fixes of the approach and the departure to the adjacent
        trips, although they are within `radius`.

    Examples
    --------
    >>> from datetime import timedelta
    >>> StayRule(100, timedelta(minutes=5)).duration
    300.0
    """

    radius: FloatOrPerObject = settings.declare_distance()
    duration: FloatOrPerObject = settings.declare_duration()
    max_silence: FloatOrPerObject = settings.declare_duration()
    method: str = settings.declare_choice(STAY_METHODS)
    trim_approach: bool = settings.declare_flag(True)

    @classmethod
    def derive(
        cls,
        tracks: Tracks,
        radius: FloatOrPerObject = DERIVED,
        duration: FloatOrPerObject = DERIVED,
        max_silence: FloatOrPerObject = DERIVED,
    ) -> StayRule:
        """Return a rule with these thresholds, deriving from `tracks` each one that is None."""
        return cls(radius, duration, max_silence).resolve_defaults(tracks)

    def resolve_defaults(self, tracks: Tracks) -> StayRule:
        """Return a copy in which each field that is None is derived from `tracks`."""
        duration_s = self.duration or derive_per_object_value(tracks, ObjectSetting.STAY_DURATION)
        radius_m = self.radius or derive_stay_radius_m(tracks, duration_s)
        max_stay_gap_s = self.max_silence or _derive_max_stay_gap_s(tracks, duration_s, self.method)
        return replace(self, radius=radius_m, duration=duration_s, max_silence=max_stay_gap_s)


def _derive_max_stay_gap_s(
    tracks: Tracks, duration_s: FloatOrPerObject, method: str
) -> FloatOrPerObject:
    """Return the default of `StayRule.max_silence`, which is at least each object's `duration_s`."""
    max_stay_gap_s: FloatOrPerObject = DAY_S
    if method == "auto":
        max_stay_gap_s = derive_per_object_value(tracks, ObjectSetting.MAX_STAY_GAP)
    elif not isinstance(duration_s, PerObjectValue):
        return max(DAY_S, duration_s)
    if get_max_over_objects(duration_s) <= DAY_S:
        return max_stay_gap_s
    values_s = np.empty(len(tracks.unique_object_ids))
    values_s[tracks.object_index] = np.maximum(
        broadcast_to_tracks(max_stay_gap_s, tracks), broadcast_to_tracks(duration_s, tracks)
    )
    return PerObjectValue.from_values(
        ObjectSetting.MAX_STAY_GAP, tracks.unique_object_ids, values_s, DAY_S
    )


@dataclass(frozen=True)
class Stays(ReadOnlyFields, Summarized):
    """Stays as ranges of fixes, sorted by track and time.

    Each method takes the `tracks` in which the stays were found.
    """

    first: IndexArray
    """Shape (n_stays,): the index of the first fix."""
    last: IndexArray
    """Shape (n_stays,): the index of the last fix, which is part of the stay."""
    approach_first: IndexArray | None = None
    """Shape (n_stays,): the first fix of the approach within the stay radius. None means `first`."""
    departure_last: IndexArray | None = None
    """Shape (n_stays,): the last fix of the departure within the stay radius. None means `last`."""

    def __len__(self) -> int:
        return len(self.first)

    def compute_median_centers_and_radii(self, tracks: Tracks) -> tuple[PointArray, FloatArray]:
        """Return each stay's median position, and the median distance from it, from sampled fixes.

        The fixes include the approach and the departure, whose manoeuvres show how large the site
        is. Unlike means, the medians are not biased by a few of them. The shapes are (n_stays, 3) and
        (n_stays,), and the unit is meters.
        """
        sample_fractions = (np.arange(_N_MEDIAN_SAMPLES) + 0.5) / _N_MEDIAN_SAMPLES
        first_index = self.first if self.approach_first is None else self.approach_first
        last_index = self.last if self.departure_last is None else self.departure_last
        n_fixes = last_index - first_index + 1
        sample_index = first_index[:, None] + (n_fixes[:, None] * sample_fractions).astype(np.int64)
        median_rank = _N_MEDIAN_SAMPLES // 2

        def compute_medians(chunk: slice) -> FloatArray:
            """Return a row of center x, y, z and radius for each stay in `chunk`."""
            points = tracks.get_points(sample_index[chunk])
            centers = tracks.space.project_to_surface(np.sort(points, axis=1)[:, median_rank])
            distances_m = np.sort(norm(points - centers[:, None]), axis=1)
            return np.column_stack([centers, distances_m[:, median_rank]])

        medians = fill_in_chunks(np.empty((len(sample_index), 4)), compute_medians)
        return medians[:, :3].copy(), medians[:, 3].copy()

    def centres(self, tracks: Tracks) -> PointArray:
        """Return the mean position of each stay's fixes, with shape (n_stays, 3)."""
        n_fixes = self.last - self.first + 1
        points = tracks.points.take(concatenate_ranges(self.first, self.last + 1), axis=0)
        return tracks.space.project_to_surface(
            np.add.reduceat(points, compute_offsets(n_fixes)[:-1]) / n_fixes[:, None]
        )


def find_stays(
    tracks: Tracks, rule: StayRule | None = None, progress: ProgressCallback = discard_progress
) -> Stays:
    """Find the stays in each track.

    Starting at a fix, the scan takes the run of fixes within `rule.radius` of it. If the run lasts
    at least `rule.duration`, it is a stay and the scan continues after it. Otherwise the scan
    continues at the next fix. The method "auto" then merges the stays that only outliers, drift or
    a gap separate.

    Parameters
    ----------
    tracks : Tracks
        The tracks to scan.
    rule : StayRule, optional
        The thresholds and the method. By default all thresholds are derived for each object.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    Stays
        The indices of each stay's `first` and `last` fix. For a table of stays with their places,
        use `detect_stays`.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> tracks = make_tracks(None, [0, 60, 300, 400, 460], [7.99, 8, 8, 8, 8.01], [0] * 5)
    >>> stays = find_stays(tracks, StayRule(radius=100, duration=300))
    >>> stays.first.tolist(), stays.last.tolist()
    ([1], [3])
    """
    rule = (rule or StayRule()).resolve_defaults(tracks)
    thresholds = StayThresholds(
        radius_m=broadcast_to_tracks(rule.radius, tracks),
        min_duration_s=broadcast_to_tracks(rule.duration, tracks),
        max_stay_gap_s=broadcast_to_tracks(rule.max_silence, tracks),
    )

    def find_all_stays() -> Stays:
        if rule.method == "first fix":
            return Stays(*find_first_fix_stays(tracks, thresholds, progress))
        is_stationary_gap, is_excluded_step = classify_stay_gaps(tracks, thresholds)

        def find_block_stays(block: ObjectBlock) -> IndexArray:
            """Return the bounds of the stays in `block`, as indices into all fixes of `tracks`."""
            return block.fix_slice.start + find_merged_stays(
                block.tracks,
                thresholds.select_rows(block.track_slice),
                is_stationary_gap[block.fix_slice],
                is_excluded_step[block.fix_slice],
                block.progress,
            )

        block_bounds = map_object_blocks(tracks, find_block_stays, progress, _N_FIXES_PER_BLOCK)
        bounds = np.hstack(block_bounds)
        # The last two rows are the untrimmed bounds.
        return Stays(*(bounds if rule.trim_approach else bounds[-2:]))

    cache_key = (
        find_stays,
        rule.method,
        rule.trim_approach,
        thresholds.radius_m.tobytes(),
        thresholds.min_duration_s.tobytes(),
        thresholds.max_stay_gap_s.tobytes(),
    )
    return tracks.derived_cache.get_or_compute(cache_key, find_all_stays)
