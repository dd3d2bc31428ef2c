"""The reference model: the travel, stops and gaps of the training data, as tables.

A leg is uninterrupted travel, and a travel segment is a short part of a leg. A sample is a straight
line along a segment, about one spacing (`Resolution.spacing_m`) long at most. A scoring window is a
trip with its short stops, and its cruise speed is its median speed. An interruption is a stop or a
gap. A kind is a type of object, such as "tanker". All points have their height multiplied by
`ReferenceModel.height_scale`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    dot,
    enumerate_within_runs,
    find_in_sorted,
    find_unique_values,
    norm,
    normalize_vectors,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..geometry.geodesy import Space
from .neighbor_search import InterruptionSearch, LineSearch, MotionSearch, NearestLines, ShapeSearch
from .segmented_tracks import Interruptions, SegmentedTracks
from .travel_segments import Resolution, TravelSegments

_MAX_COVERED_DISTANCE_SPACINGS = 12
"""A location that is farther from all samples is not covered by the training data."""
_MIN_WINDOWS_PER_KIND = 20
"""The number of scoring windows with travel that a kind of object needs for a separate model."""
_MAX_SAMPLES_PER_SEGMENT = 8
"""Bounds the size of the model if a few objects are much faster than the others."""


@dataclass(frozen=True)
class ReferenceRows(ColumnarData):
    """The columns that all tables of a `ReferenceModel` have."""

    point: PointArray
    """Shape (n_rows, 3): the position."""
    time: FloatArray
    """Shape (n_rows,): the Unix time of the first fix."""
    scoring_window_index: IndexArray
    """Shape (n_rows,): the scoring window of that fix."""


@dataclass(frozen=True)
class ReferenceSamples(ReferenceRows):
    """Straight lines along the legs, each centered on its `point`."""

    direction: PointArray
    """Shape (n_samples, 3): the direction of the line and of travel, as a unit vector."""
    half_length_m: FloatArray
    """Shape (n_samples,): half of the length of the line."""
    speed_mps: FloatArray
    """Shape (n_samples,): the mean speed of the segment."""
    cruise_speed_mps: FloatArray
    """Shape (n_samples,): the cruise speed of the scoring window."""
    shape: FloatArray
    """Shape (n_samples, 4): the segment's `TravelSegments.shape` at the shortest horizon."""
    route_code: FloatArray
    """Shape (n_samples,): the assigned route, as in `Tracks.route_code`; NaN if there is none."""

    @classmethod
    def from_segments(
        cls, segmented_tracks: SegmentedTracks, segments: TravelSegments, spacing_m: float
    ) -> ReferenceSamples:
        """Divide the chord of each of `segments` into lines that are about `spacing_m` long."""
        start_points = segmented_tracks.scaled_points[segments.first_fix_index]
        chords = segmented_tracks.scaled_points[segments.last_fix_index] - start_points
        sample_counts = np.clip(np.round(norm(chords) / spacing_m), 1, _MAX_SAMPLES_PER_SEGMENT)
        segment_index = compute_group_index(compute_offsets(sample_counts.astype(np.int64)))
        lines = (chords / sample_counts[:, None])[segment_index]
        line_number = enumerate_within_runs(segment_index)
        fix_index = segments.first_fix_index[segment_index]
        return cls(
            start_points[segment_index] + (line_number[:, None] + 0.5) * lines,
            segmented_tracks.tracks.time[fix_index],
            segments.scoring_window_index[segment_index],
            normalize_vectors(lines),
            norm(lines) / 2,
            segments.speed_mps[segment_index],
            segments.cruise_speed_mps[segment_index],
            segments.shape[segment_index, 0],
            segmented_tracks.get_route_codes(fix_index),
        )

    def create_line_search(self) -> LineSearch:
        """Return a search structure over the lines."""
        return LineSearch(self.point, self.direction, self.half_length_m)


@dataclass(frozen=True)
class ReferenceShapes(ReferenceRows):
    """The shape of the path around the first fix of each travel segment."""

    shape: FloatArray
    """See `TravelSegments.shape`."""

    def mark_contained_fixes(self, time: FloatArray, points: PointArray) -> BoolArray:
        """Return whether there is a row for each fix with this Unix `time` and these `points`."""
        return find_in_sorted(self._sorted_keys, time + points.sum(axis=1)) >= 0

    @cached_property
    def _sorted_keys(self) -> FloatArray:
        """A number for each row, which two different fixes are very unlikely to share."""
        return np.sort(self.time + self.point.sum(axis=1))


@dataclass(frozen=True)
class ReferenceInterruptions(ReferenceRows):
    """The stops, or the gaps."""

    duration_s: FloatArray
    """Shape (n_rows,): the duration."""
    scored_duration_s: FloatArray
    """Shape (n_rows,): see `Interruptions.scored_duration_s`."""

    @classmethod
    def from_interruptions(
        cls, segmented_tracks: SegmentedTracks, interruptions: Interruptions
    ) -> ReferenceInterruptions:
        """Convert `interruptions`, which are stops or gaps of `segmented_tracks`."""
        return cls(
            interruptions.point,
            segmented_tracks.tracks.time[interruptions.first_fix_index],
            segmented_tracks.scoring_window_index[interruptions.first_fix_index],
            interruptions.duration_s,
            interruptions.scored_duration_s,
        )

    @cached_property
    def search(self) -> InterruptionSearch:
        """The search structure over these rows."""
        return InterruptionSearch(self.point, self.scored_duration_s)


@dataclass(frozen=True, eq=False)
class ReferenceModel:
    """A nonparametric model of normal behavior. Its search structures are built on first use."""

    resolution: Resolution
    """The scales at which the training data was divided."""
    samples: ReferenceSamples
    """The location, direction and speed of travel."""
    shapes: ReferenceShapes
    """The shape of travel."""
    stops: ReferenceInterruptions
    """The stops."""
    gaps: ReferenceInterruptions
    """The gaps, including those from the last fix of a moving object to the end of the data."""
    scoring_window_kinds: LabelArray
    """Shape (n_windows,): the kind of each window's object, or an empty string."""
    space: Space
    """The coordinate space of the points."""
    height_scale: float
    """The factor by which heights are multiplied in all points; 0 if heights are ignored."""

    @classmethod
    def from_segments(
        cls, segmented_tracks: SegmentedTracks, segments: TravelSegments, resolution: Resolution
    ) -> ReferenceModel:
        """Build a model of `segmented_tracks`, whose travel `segments` have `resolution`."""
        shapes = ReferenceShapes(
            segmented_tracks.scaled_points[segments.first_fix_index],
            segmented_tracks.tracks.time[segments.first_fix_index],
            segments.scoring_window_index,
            segments.shape,
        )
        all_gaps = segmented_tracks.gaps.concatenate_rows(segmented_tracks.trailing_gaps)
        return cls(
            resolution,
            ReferenceSamples.from_segments(segmented_tracks, segments, resolution.spacing_m),
            shapes,
            ReferenceInterruptions.from_interruptions(segmented_tracks, segmented_tracks.stops),
            ReferenceInterruptions.from_interruptions(segmented_tracks, all_gaps),
            segmented_tracks.scoring_window_kinds,
            segmented_tracks.tracks.space,
            segmented_tracks.height_scale,
        )

    @property
    def spacing_m(self) -> float:
        """The typical length of a sample."""
        return self.resolution.spacing_m

    def mark_covered_points(
        self, points: PointArray, lines: NearestLines | None = None
    ) -> BoolArray:
        """Return whether there are samples near each of `points`, at any height.

        `lines` are those nearest to `points`, if they are already known.
        """
        lines = lines or self.line_search.find_nearest_lines(points)
        offsets_m = self.line_search.compute_offsets_m(points, lines.nearest_index)
        east_axes, north_axes = self.space.compute_east_north_axes(points)
        distance_m = np.hypot(dot(offsets_m, east_axes), dot(offsets_m, north_axes))
        return distance_m <= _MAX_COVERED_DISTANCE_SPACINGS * self.spacing_m

    def filter_rows(self, mark_selected: Callable[[ReferenceRows], BoolArray]) -> ReferenceModel:
        """Return a model of the rows that `mark_selected` marks in each table."""
        tables: dict[str, Any] = {
            name: rows.select_rows(mark_selected(rows)) for name, rows in self._get_tables().items()
        }
        return replace(self, **tables)

    def select_scoring_windows(self, is_selected: BoolArray) -> ReferenceModel:
        """Return a model of the windows marked in `is_selected`, without renumbering them."""
        return self.filter_rows(lambda rows: is_selected[rows.scoring_window_index])

    def replace_scoring_windows_from(
        self, n_retained_windows: int, replacement: ReferenceModel
    ) -> ReferenceModel:
        """Return a model of the first `n_retained_windows`, followed by all those of `replacement`."""
        retained = self.filter_rows(lambda rows: rows.scoring_window_index < n_retained_windows)
        tables: dict[str, Any] = {
            name: retained._get_tables()[name].concatenate_rows(
                replace(rows, scoring_window_index=rows.scoring_window_index + n_retained_windows)
            )
            for name, rows in replacement._get_tables().items()
        }
        kinds = np.append(
            self.scoring_window_kinds[:n_retained_windows], replacement.scoring_window_kinds
        )
        return replace(self, scoring_window_kinds=kinds, **tables)

    @cached_property
    def models_by_kind(self) -> dict[str, ReferenceModel]:
        """A separate model for each kind that has enough windows with travel, but not all of them."""
        sampled_window_indices = find_unique_values(self.samples.scoring_window_index)
        sampled_window_kinds = self.scoring_window_kinds[sampled_window_indices].tolist()
        window_counts = Counter(filter(None, sampled_window_kinds))
        return {
            kind: self.select_scoring_windows(self.scoring_window_kinds == kind)
            for kind, n_windows in window_counts.items()
            if _MIN_WINDOWS_PER_KIND <= n_windows < len(sampled_window_kinds)
        }

    @cached_property
    def line_search(self) -> LineSearch:
        """Finds the samples nearest to a position."""
        return self.samples.create_line_search()

    @cached_property
    def motion_search(self) -> MotionSearch:
        """Finds the samples that are most similar in position, heading and cruise speed."""
        samples = self.samples
        return MotionSearch(
            samples.point, samples.direction, samples.cruise_speed_mps, self.spacing_m
        )

    @cached_property
    def shape_search(self) -> ShapeSearch:
        """Finds the most similar maneuver near a position."""
        return ShapeSearch(self.shapes.point, self.shapes.shape, self.spacing_m)

    def _get_tables(self) -> dict[str, ReferenceRows]:
        """Return each table by the name of its field."""
        return {
            "samples": self.samples,
            "shapes": self.shapes,
            "stops": self.stops,
            "gaps": self.gaps,
        }
