"""The method "exact": the time together on a day is the duration of the pair's encounters.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A visit is an interval in which an object is
compared with others: by default a part of its track between two gaps, or else a time in a zone, or
a row of the user's table. A match is an interval in which the objects of two visits count as
together. A step is the move from one fix to the next fix of its track, and has the index of its
first fix. Interpolated and sampled contacts are defined in `encounters.contacts`. `step_positions_a`
and `step_positions_b` locate each sample on the track of either object, as a fix index and the
elapsed fraction of the step after it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.intervals import compute_union_length, find_interval_overlaps
from ..arrays.operations import factorize, norm
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..encounters.contacts import find_contacts
from ..encounters.search import SearchTracks
from ..encounters.spans import (
    Spans,
    count_required_samples,
    iter_encounter_samples,
    limit_sample_counts,
)
from ..progress import ProgressCallback, create_subprogress
from .daily_table import DailySettings
from .visits import VisitMatches

_SAMPLES_PER_STEP = 4
"""The number of distance samples for each step of an encounter."""
_EXTRA_SAMPLES_PER_SPAN = 12
"""Additional samples, so that an encounter within a single step is measured accurately too."""


def find_exact_matches(
    search: SearchTracks, visits: Visits, settings: DailySettings, progress: ProgressCallback
) -> VisitMatches:
    """Return the parts of encounters during which each of the two objects has a visit.

    Parameters
    ----------
    search : SearchTracks
        One track for each object.
    visits : Visits
        The visits of one day. Their `object_ids` are indices into `search.tracks`.
    settings : DailySettings
        The settings, with their defaults resolved.
    progress : callable
        Receives the completed fraction.

    Returns
    -------
    VisitMatches
        The matches of the pairs whose total time together exceeds `settings.min_overlap`.
    """
    tracks = search.tracks
    start_time = float(visits.start.min(initial=np.inf))
    end_time = float(visits.end.max(initial=-np.inf))
    period_search = search.select_period(start_time, end_time)
    if reach_s := period_search.sample_reach_s:
        # A sample outside the period may stand for a part of it.
        period_search = search.select_period(start_time - reach_s, end_time + reach_s)
    contacts = find_contacts(period_search, progress=create_subprogress(progress, 0, 0.8))
    spans = contacts.interpolated.concatenate_rows(contacts.sampled)
    spans, contact_index, visit_index_a = _clip_spans_to_visits(spans, spans.a, visits)
    spans, source_span_index, visit_index_b = _clip_spans_to_visits(spans, spans.b, visits)
    pair_keys, pair_index = factorize(spans.a * len(tracks) + spans.b)
    pair_duration_s = compute_union_length(pair_index, spans.start, spans.end, len(pair_keys))
    is_retained = pair_duration_s[pair_index] > settings.min_overlap
    spans = spans.select_rows(is_retained)
    source_span_index = source_span_index[is_retained]
    # A sampled contact has the distance at its fix throughout.
    is_interpolated = contact_index[source_span_index] < len(contacts.interpolated)
    mean_distance_m = spans.closest_m.copy()
    mean_distance_m[is_interpolated] = _compute_mean_distances(
        tracks, spans.select_rows(is_interpolated), create_subprogress(progress, 0.8, 1)
    )
    return VisitMatches(
        visit_index_a[source_span_index],
        visit_index_b[is_retained],
        spans.start,
        spans.end,
        np.minimum(mean_distance_m, settings.max_distance),
    )


def _clip_spans_to_visits(
    spans: Spans, track_index: IndexArray, visits: Visits
) -> tuple[Spans, IndexArray, IndexArray]:
    """Intersect each span with the visits of its track in `track_index`.

    Return the intersections, and for each of them its index in `spans` and its index in `visits`.
    """
    span_index, visit_index = find_interval_overlaps(
        (track_index, spans.start, spans.end), (visits.object_ids, visits.start, visits.end)
    )
    start_time = np.maximum(spans.start[span_index], visits.start[visit_index])
    end_time = np.minimum(spans.end[span_index], visits.end[visit_index])
    clipped_spans = replace(spans.select_rows(span_index), start=start_time, end=end_time)
    return clipped_spans, span_index, visit_index


def _compute_mean_distances(tracks: Tracks, spans: Spans, progress: ProgressCallback) -> FloatArray:
    """Return the mean distance in metres during each span, by the trapezoidal rule."""
    sample_counts = limit_sample_counts(
        count_required_samples(tracks, spans, _SAMPLES_PER_STEP) + _EXTRA_SAMPLES_PER_SPAN
    )
    mean_distance_m = np.zeros(len(spans))
    for samples in iter_encounter_samples(tracks, spans, sample_counts, progress):
        distance_m = norm(
            tracks.interpolate_points_in_step(*samples.step_positions_a)
            - tracks.interpolate_points_in_step(*samples.step_positions_b)
        )
        first_sample_index = samples.offsets[:-1]
        last_sample_index = samples.offsets[1:] - 1
        endpoint_sum_m = distance_m[first_sample_index] + distance_m[last_sample_index]
        weighted_sum_m = np.add.reduceat(distance_m, first_sample_index) - endpoint_sum_m / 2
        n_intervals = sample_counts[samples.span_slice] - 1
        mean_distance_m[samples.span_slice] = weighted_sum_m / n_intervals
    return mean_distance_m
