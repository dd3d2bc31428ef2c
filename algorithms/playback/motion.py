"""The interpolated positions of all objects at any time, for animating tracks.

A step is the move from one fix to the next fix of its track, and has the index of its first fix. A
discontinuity is a step that takes too long (a gap) or is too fast to interpolate across;
`Continuity` holds both limits.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.clipping import clip_to_time_ranges
from ..data.tracks import Tracks
from ..segmentation.continuity import Continuity, compute_timeout_s

N_TAIL_SEGMENTS = 8
"""The number of line segments in a tail, which is the recent path drawn behind an object."""


@dataclass(frozen=True)
class PlaybackFrame:
    """The state at one time of the objects that are tracked then. Each array has a row for each."""

    object_index: IndexArray
    """The index of the object in `Tracks.unique_object_ids`."""
    tail_points: PointArray
    """Shape (n_objects, N_TAIL_SEGMENTS + 1, 3): the current position, then ever earlier ones."""
    step_endpoints: PointArray
    """Shape (n_objects, 2, 3): the fixes before and after the frame's time, for the heading."""
    speed_mps: FloatArray
    """The speed between those two fixes."""


@dataclass(frozen=True)
class TrackPlayback:
    """Tracks that are prepared for interpolation at any time."""

    continuous_tracks: Tracks
    """The tracks, split at their discontinuities so that no position is interpolated in a gap."""
    hide_time: FloatArray
    """Shape (n_continuous_tracks,): the time after which each of them is not shown."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, is_live: bool = False) -> TrackPlayback:
        """Return the playback of `tracks`, split with thresholds that are derived from them.

        If `is_live`, more fixes are expected, so an object stays at its last fix until it times out.
        `tracks` must then have one track per object.
        """
        continuity = Continuity.derive(tracks)
        continuous_tracks = continuity.split_at_discontinuities(tracks)
        hide_time = continuous_tracks.end_time.copy()
        if is_live:
            last_part_index = continuous_tracks.find_track_index(tracks.last_fix_index)
            hide_time[last_part_index] += compute_timeout_s(tracks, continuity.max_gap)
        playback = cls(continuous_tracks, hide_time)
        # This fills the caches, so that the first displayed frame is fast.
        playback.compute_frame(time=0, tail_duration_s=1)
        return playback

    def compute_frame(self, time: float, tail_duration_s: float) -> PlaybackFrame:
        """Return each object's position at `time`, and its path over the last `tail_duration_s`.

        An object that is in a gap at `time` is omitted, and a tail never extends across a gap.
        """
        tracks = self.continuous_tracks
        track_index = np.flatnonzero((tracks.start_time <= time) & (time <= self.hide_time))
        head_time = np.minimum(time, tracks.end_time[track_index])[:, None]
        fix_index, step_fraction = tracks.locate_in_steps(
            track_index[:, None], head_time - np.linspace(0, tail_duration_s, N_TAIL_SEGMENTS + 1)
        )
        first_fix_index = tracks.first_fix_index[track_index]
        last_fix_index = tracks.last_fix_index[track_index]
        step_start_index = np.maximum(
            np.minimum(fix_index[:, 0], last_fix_index - 1), first_fix_index
        )
        step_end_index = np.minimum(step_start_index + 1, last_fix_index)
        return PlaybackFrame(
            object_index=tracks.object_index[track_index],
            tail_points=tracks.interpolate_points_in_step(fix_index, step_fraction),
            step_endpoints=tracks.points[np.column_stack([step_start_index, step_end_index])],
            speed_mps=tracks.step_m[step_start_index] / tracks.step_s[step_start_index],
        )

    def select_object_tracks(self, object_index: int) -> Tracks:
        """Return the continuous tracks of the object at `object_index`."""
        return self.continuous_tracks.select(self.continuous_tracks.object_index == object_index)

    def clip_object_tracks(self, object_index: int, start_time: float, end_time: float) -> Tracks:
        """Return one object's continuous tracks, clipped from `start_time` to `end_time`."""
        tracks = self.continuous_tracks
        is_overlapping = (tracks.end_time > start_time) & (tracks.start_time < end_time)
        track_index = np.flatnonzero((tracks.object_index == object_index) & is_overlapping)
        return clip_to_time_ranges(
            tracks,
            track_index,
            np.maximum(tracks.start_time[track_index], start_time),
            np.minimum(tracks.end_time[track_index], end_time),
        )[0]
