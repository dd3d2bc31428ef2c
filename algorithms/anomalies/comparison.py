"""What all detectors of unusual travel share: the training data around each travel segment.

A travel segment is a short part of a track. A scoring window is a trip with its short stops. A
sample is a straight line along a track of the training data, and a spacing is the typical length of
one. An interval is the typical duration of a segment.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import compute_group_index, find_run_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..stats.quantiles import compute_group_quantiles
from .events import AnomalyEvents, AnomalyType
from .evidence import SegmentRuns
from .neighbor_search import NearestLines, SimilarSamples
from .reference_model import ReferenceModel
from .segmented_tracks import SegmentedTracks
from .travel_segments import TravelSegments

_LEARNED_WEIGHT = 1e-6
"""The relative weight, in a baseline, of a segment that is part of the training data."""


@dataclass(frozen=True)
class TravelComparison:
    """The comparison of `segments`, which are whole scoring windows, with `reference`."""

    segmented_tracks: SegmentedTracks
    segments: TravelSegments
    reference: ReferenceModel

    @cached_property
    def is_covered(self) -> BoolArray:
        """Whether there is training data near each segment."""
        return self.reference.mark_covered_points(self.points, self.nearest_lines)

    @cached_property
    def points(self) -> PointArray:
        """The position of each segment's first fix."""
        return self.segmented_tracks.scaled_points[self.segments.first_fix_index]

    @cached_property
    def nearest_lines(self) -> NearestLines:
        """The samples nearest to `points`."""
        return self.reference.line_search.find_nearest_lines(self.points)

    @cached_property
    def similar_samples(self) -> SimilarSamples:
        """The samples that are most similar to each segment in position, heading and cruise speed."""
        segments = self.segments
        midpoints = (self.points + self.segmented_tracks.scaled_points[segments.last_fix_index]) / 2
        return self.reference.motion_search.find_similar_samples(
            midpoints, segments.direction, segments.cruise_speed_mps
        )

    @cached_property
    def similar_speeds_mps(self) -> FloatArray:
        """The speeds of each segment's `similar_samples`, in ascending order."""
        return np.sort(self.reference.samples.speed_mps[self.similar_samples.sample_indices])

    @cached_property
    def is_window_covered(self) -> BoolArray:
        """Whether any segment of each segment's scoring window is covered."""
        window_index = self.segments.scoring_window_index
        return np.isin(window_index, window_index[self.is_covered])

    def compute_baselines(self, values: FloatArray, quantiles: ArrayLike) -> FloatArray:
        """Return, for each segment, the `quantiles` of `values` within its scoring window.

        The result has shape (*np.shape(quantiles), n_segments). The segments that are part of the
        training data match it perfectly, so they count only in a window that has no others.
        """
        offsets = find_run_offsets(self.segments.scoring_window_index)
        window_index = compute_group_index(offsets)
        weights = self.segments.weight * np.where(self._is_learned, _LEARNED_WEIGHT, 1)
        baselines = compute_group_quantiles(
            values, weights, window_index, len(offsets) - 1, quantiles
        )
        return baselines[..., window_index]

    @cached_property
    def _is_learned(self) -> BoolArray:
        """Whether each segment is part of the training data."""
        time = self.segmented_tracks.tracks.time[self.segments.first_fix_index]
        return self.reference.shapes.mark_contained_fixes(time, self.points)

    def build_events(
        self, anomaly_type: AnomalyType, runs: SegmentRuns, strength: FloatArray, **columns: Any
    ) -> AnomalyEvents:
        """Return an event for each of `runs`, with the log of `strength` as its raw score."""
        segments = self.segments
        return AnomalyEvents.from_candidates(
            anomaly_type,
            segments.first_fix_index[runs.first_index],
            segments.last_fix_index[runs.last_index],
            np.log(strength),
            peak_fix_index=segments.first_fix_index[runs.peak_index],
            **columns,
        )


def count_distinct_per_row(values: IndexArray) -> IndexArray:
    """Return the number of distinct non-negative values in each row of the 2-D array `values`."""
    return np.count_nonzero(np.diff(np.sort(values, axis=1), axis=1, prepend=-1), axis=1)
