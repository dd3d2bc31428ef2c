"""Classification of encounters by the motion of their two objects.

The module also measures how long objects are stationary, and whether that is at a *shared site*:
a location, such as an anchorage, where several objects have stayed.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. The stay radius is the distance within which an
object counts as stationary. `Stays` holds the indices of the `first` and `last` fix of each stay.
`step_positions_a` and `step_positions_b` locate each sample on the track of either object, as a fix
index and the elapsed fraction of the step after it. `Tracks.monotonic_time` is the time of each
fix, shifted per track so that it increases over all tracks.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import compute_offsets, divide_or_fill, norm
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.per_object import ObjectSetting
from ..data.tracks import Tracks
from ..progress import ProgressCallback
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value
from ..segmentation.stays import find_stays
from .shared_sites import mark_shared_site_stays
from .spans import Spans, count_required_samples, iter_encounter_samples, limit_sample_counts

ENCOUNTER_KINDS = ("together", "meeting", "alongside", "passing")
"""The values of the `kind` column."""
KIND_TOGETHER = ENCOUNTER_KINDS.index("together")
"""Both objects travel, and not only while one overtakes the other."""
KIND_MEETING = ENCOUNTER_KINDS.index("meeting")
"""The objects are stationary outside shared sites, or remain close for the duration of a stay."""
KIND_ALONGSIDE = ENCOUNTER_KINDS.index("alongside")
"""The objects are stationary at a shared site."""
KIND_PASSING = ENCOUNTER_KINDS.index("passing")
"""Any other encounter."""

_MIN_TRAVEL_RADIUS_FACTOR = 3
"""The displacement above which two mostly stationary objects have traveled together.

It is in units of `StationaryPeriods.radius_m`, and exceeds the swing of a ship at anchor.
"""
_MOSTLY_STATIONARY_FRACTION = 0.5
"""A pair is mostly stationary if each object spends this fraction of the encounter in stays."""


@dataclass(frozen=True)
class StationaryPeriods:
    """The stays of all tracks, as cumulative durations that can be queried for any interval."""

    tracks: Tracks
    """The tracks in which the stays were detected."""
    radius_m: float
    """The larger of the encounter distance and the stay radius."""
    stay_centers: PointArray
    """Shape (n_stays, 3): the center of each stay."""
    stay_track_index: IndexArray
    """Shape (n_stays,): the track of each stay."""
    boundary_monotonic_time: FloatArray
    """Shape (2 * n_stays + 1,): 0, then each stay's start and end in `Tracks.monotonic_time`."""
    cumulative_stationary_s: FloatArray
    """Shape (2 * n_stays + 1,): the time spent in stays before each boundary."""
    cumulative_shared_site_s: FloatArray
    """Shape (2 * n_stays + 1,): the time spent in stays at shared sites before each boundary."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, distance_m: float) -> StationaryPeriods:
        """Detect the stays and shared sites of `tracks`, for the encounter distance `distance_m`."""
        stays = find_stays(tracks)
        stay_radius_m = float(derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS))
        radius_m = max(distance_m, stay_radius_m)
        centers = stays.compute_median_centers_and_radii(tracks)[0]
        track_index = tracks.find_track_index(stays.first)
        is_at_shared_site = mark_shared_site_stays(
            tracks, centers, track_index, np.full(len(tracks), radius_m), requires_concurrency=False
        )
        boundary_fix_index = np.column_stack([stays.first, stays.last]).ravel()
        boundary_time = np.append(0, tracks.monotonic_time[boundary_fix_index])
        return cls(
            tracks,
            radius_m,
            centers,
            track_index,
            boundary_time,
            _accumulate_stay_durations(boundary_time, is_counted=True),
            _accumulate_stay_durations(boundary_time, is_at_shared_site),
        )

    def restrict_to_concurrent_objects(self, distance_m: float) -> StationaryPeriods:
        """Return a copy in which an object shares a site only with those tracked at the same time.

        The size of a site then follows from `distance_m` and the object's own stay radius.
        """
        tracks = self.tracks
        stay_radius_m = broadcast_to_tracks(
            derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS), tracks
        )
        is_at_shared_site = mark_shared_site_stays(
            tracks,
            self.stay_centers,
            self.stay_track_index,
            np.maximum(stay_radius_m, distance_m),
            requires_concurrency=True,
        )
        cumulative_s = _accumulate_stay_durations(self.boundary_monotonic_time, is_at_shared_site)
        return replace(self, cumulative_shared_site_s=cumulative_s)

    def compute_stationary_fraction(
        self, track_index: IndexArray, start_time: FloatArray, end_time: FloatArray
    ) -> FloatArray:
        """Return the fraction of each interval that its track spends in stays."""
        return self._compute_fraction(
            self.cumulative_stationary_s, track_index, start_time, end_time
        )

    def compute_shared_site_fraction(
        self, track_index: IndexArray, start_time: FloatArray, end_time: FloatArray
    ) -> FloatArray:
        """Return the fraction of each interval that its track spends in stays at shared sites."""
        return self._compute_fraction(
            self.cumulative_shared_site_s, track_index, start_time, end_time
        )

    def _compute_fraction(
        self,
        cumulative_s: FloatArray,
        track_index: IndexArray,
        start_time: FloatArray,
        end_time: FloatArray,
    ) -> FloatArray:
        """Return the increase of `cumulative_s` in each interval, divided by its duration."""
        if not len(track_index):
            return np.zeros(0)
        monotonic_start = self.tracks.to_monotonic_time(track_index, start_time)
        monotonic_end = self.tracks.to_monotonic_time(track_index, end_time)
        counted_s = np.interp(monotonic_end, self.boundary_monotonic_time, cumulative_s)
        counted_s -= np.interp(monotonic_start, self.boundary_monotonic_time, cumulative_s)
        return np.clip(divide_or_fill(counted_s, monotonic_end - monotonic_start), 0, 1).round(6)


def _accumulate_stay_durations(
    boundary_time: FloatArray, is_counted: BoolArray | bool
) -> FloatArray:
    """Return the time in the counted stays before each of `StationaryPeriods`' boundaries."""
    duration_s = np.zeros(len(boundary_time))
    duration_s[2::2] = (boundary_time[2::2] - boundary_time[1::2]) * is_counted
    return np.cumsum(duration_s)


@dataclass(frozen=True)
class EncounterClassification:
    """The kind of each encounter, and its midline: the path midway between the two objects."""

    midline_points: PointArray
    """Shape (n_vertices, 3): the vertices of all midlines."""
    midline_offsets: IndexArray
    """Shape (n_encounters + 1,): where each midline starts in `midline_points`."""
    kind_index: IndexArray
    """Shape (n_encounters,): an index into `ENCOUNTER_KINDS`."""

    @classmethod
    def from_spans(
        cls,
        tracks: Tracks,
        spans: Spans,
        distance_m: float,
        stationary_periods: StationaryPeriods,
        progress: ProgressCallback,
    ) -> EncounterClassification:
        """Classify the encounters `spans`, which were found within `distance_m` in `tracks`."""
        # Each fraction is the lower of the two objects' values.
        stationary_fraction = np.minimum(
            stationary_periods.compute_stationary_fraction(spans.a, spans.start, spans.end),
            stationary_periods.compute_stationary_fraction(spans.b, spans.start, spans.end),
        )
        shared_site_fraction = np.minimum(
            stationary_periods.compute_shared_site_fraction(spans.a, spans.start, spans.end),
            stationary_periods.compute_shared_site_fraction(spans.b, spans.start, spans.end),
        )
        # A pair that is stationary throughout needs only 2 samples: its start and its end.
        sample_counts = limit_sample_counts(
            np.where(stationary_fraction < 1, count_required_samples(tracks, spans), 2)
        )

        midlines = [np.zeros((0, 3))]
        # The lower of the two objects' maximum distances from their start positions.
        displacement_m = np.zeros(len(spans))
        # The change, from start to end, of the position of one object relative to the other.
        relative_displacement_m = np.zeros(len(spans))
        for samples in iter_encounter_samples(tracks, spans, sample_counts, progress):
            points_a = tracks.interpolate_points_in_step(*samples.step_positions_a)
            points_b = tracks.interpolate_points_in_step(*samples.step_positions_b)
            first_sample_index = samples.offsets[:-1]
            last_sample_index = samples.offsets[1:] - 1
            start_sample_index = first_sample_index[samples.local_span_index]
            max_displacements_m = (
                np.maximum.reduceat(norm(points - points[start_sample_index]), first_sample_index)
                for points in (points_a, points_b)
            )
            displacement_m[samples.span_slice] = np.minimum(*max_displacements_m)
            separation = points_a - points_b
            relative_displacement_m[samples.span_slice] = norm(
                separation[last_sample_index] - separation[first_sample_index]
            )
            midlines.append((points_a + points_b) / 2)

        stay_duration_s = broadcast_to_tracks(
            derive_per_object_value(tracks, ObjectSetting.STAY_DURATION), tracks
        )
        is_long = spans.end - spans.start >= np.minimum(
            stay_duration_s[spans.a], stay_duration_s[spans.b]
        )
        min_travel_m = np.where(
            stationary_fraction < _MOSTLY_STATIONARY_FRACTION,
            distance_m,
            _MIN_TRAVEL_RADIUS_FACTOR * stationary_periods.radius_m,
        )
        # An object that approaches on one side and soon leaves on the other has only overtaken.
        is_together = (
            (displacement_m > min_travel_m)
            & (stationary_fraction < 1)
            & (is_long | (relative_displacement_m <= distance_m))
        )
        stationary_kind_index = np.where(
            shared_site_fraction > stationary_fraction / 2, KIND_ALONGSIDE, KIND_MEETING
        )
        kind_index = np.where(
            is_together,
            KIND_TOGETHER,
            np.where(
                is_long | (stationary_fraction >= _MOSTLY_STATIONARY_FRACTION),
                stationary_kind_index,
                KIND_PASSING,
            ),
        )
        return cls(np.concatenate(midlines), compute_offsets(sample_counts), kind_index)
