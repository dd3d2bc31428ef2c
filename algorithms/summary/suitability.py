"""Assessment of which analyses a dataset can support, from its sampling, gaps and durations.

An object's record runs from its first fix to its last. A gap is a step between two fixes that is not
observed. In a *blind* gap, which is any but a stationary one, the object's path and stops are unknown.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.operations import divide_or_fill
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.formatting import Translator, format_rounded_duration, format_template
from ..data.tracks import Tracks
from ..errors import mark_for_translation
from ..geometry.geodesy import is_on_earth
from ..sampling.defaults import get_object_defaults
from ..sampling.object_statistics import compute_sampling_statistics
from ..sampling.observation import StepClass, classify_steps
from ..segmentation.trips import compute_object_end_times
from ..stats.quantiles import SortedGroups, compute_weighted_quantile
from ..timestamps.time_zones import DAY_S, HOUR_S

ANALYSIS_TOPICS = ("stays", "routes", "next places", "routines", "companions")
"""The kinds of analysis that are assessed."""
_MAX_DENSE_INTERVAL_S = 0.75 * HOUR_S
"""With a longer sampling interval, short stays, turns and meetings fall between the fixes."""
_MAX_STAY_INTERVAL_S = 1.75 * HOUR_S
"""A stay lasts three sampling intervals, so with a longer one, even a night's rest may be missed."""
_MAX_ROUTE_INTERVAL_S = 3 * HOUR_S
"""With a longer sampling interval, whole trips fall between two fixes."""
_MAX_REGULAR_INTERVAL_S = 12 * HOUR_S
"""With a longer sampling interval, an object may have been anywhere between two fixes."""
_MAX_IRREGULAR_INTERVAL_S = HOUR_S
"""The limit on all of these for irregular events, such as check-ins, which need not follow the route."""
_MAX_HARMLESS_BLIND_FRACTION = 0.25
"""With a larger fraction of the time or the distance in blind gaps, results are incomplete."""
_MAX_USABLE_BLIND_FRACTION = 0.5
"""With a larger fraction they are unusable, unless the gaps only separate long recorded periods."""
_MAX_HARMLESS_NOISE_M = 100.0
"""On the Earth, a larger position error hides stays and meetings, and distorts distances."""
_MIN_STAY_TRACKING_S = 3 * HOUR_S
"""In a shorter track, most stays begin before its start or finish after its end."""
_MIN_ROUTINE_DAYS = 3
_MIN_PARTLY_UNSUITABLE_FRACTION = 0.1
"""The fraction of all fixes that unsuitable objects must have for the verdict "partly".

Fixes are counted rather than objects, because a few briefly seen objects say little about a dataset.
"""
_MAX_PARTLY_UNSUITABLE_FRACTION = 0.5
"""If objects that prevent an analysis have a larger fraction, the verdict is "no"."""

_SUFFICIENT_REASON = mark_for_translation(
    "The sampling interval is about {time}, and {fraction:.0%} of the time is in gaps in which the "
    "objects may have moved."
)
_SUFFICIENT_DURATION_REASON = mark_for_translation("The objects were tracked for about {time}.")
_BLIND_TIME_REASON = mark_for_translation(
    "For {count:,} of {total:,} {total:object|objects}, {fraction:.0%} of the time is in gaps in "
    "which the object may have moved. These gaps typically last {time}."
)
_BLIND_DISTANCE_REASON = mark_for_translation(
    "For {count:,} of {total:,} {total:object|objects}, {fraction:.0%} of the distance is covered "
    "in gaps. These gaps typically last {time}."
)
_SPARSE_SAMPLING_REASON = mark_for_translation(
    "{count:,} of {total:,} {total:object|objects} {count:has|have} a long sampling interval of "
    "about {time}."
)
_SHORT_DURATION_REASON = mark_for_translation(
    "{count:,} of {total:,} {total:object|objects} {count:was|were} tracked only briefly, for a "
    "median of {time}."
)
_COARSE_NOISE_REASON = mark_for_translation(
    "{count:,} of {total:,} {total:object|objects} {count:has|have} position noise of about "
    "{noise:,.0f} m."
)
_NO_OVERLAP_REASON = mark_for_translation("No two objects were tracked at the same time.")
_UNDETECTABLE_STAYS_CONSEQUENCE = mark_for_translation(
    "Stays and their durations cannot be detected at this sampling interval. If the fixes are "
    "check-ins or phone call records, use them as a table of visits instead."
)
_MISSED_STAYS_CONSEQUENCE = mark_for_translation(
    "Stays between the fixes are missed, so their number and total duration are underestimated."
)
_UNKNOWN_ROUTES_CONSEQUENCE = mark_for_translation(
    "Straight lines between the fixes do not follow the actual routes, so distances and speeds are "
    "underestimated."
)
_MISSING_ROUTES_CONSEQUENCE = mark_for_translation(
    "The routes in the gaps are unknown, so total distances are lower bounds."
)
_MISSED_ENCOUNTERS_CONSEQUENCE = mark_for_translation(
    "Positions between the fixes are unknown, so only encounters at simultaneous fixes are found."
)
_MISSED_BRIEF_ENCOUNTERS_CONSEQUENCE = mark_for_translation(
    "Encounters that are shorter than this interval are missed."
)
_HIDDEN_STAYS_CONSEQUENCE = mark_for_translation(
    "Stays cannot be distinguished from movements of up to several times the position noise."
)
_APPROXIMATE_ROUTES_CONSEQUENCE = mark_for_translation(
    "Routes and distances are unreliable unless the trips are far longer than the position noise."
)
_HIDDEN_ENCOUNTERS_CONSEQUENCE = mark_for_translation(
    "An encounter distance smaller than the position noise cannot be resolved."
)
_MISSED_HOURS_CONSEQUENCE = mark_for_translation("A daily routine requires several fixes a day.")
_TRUNCATED_STAYS_CONSEQUENCE = mark_for_translation(
    "Most stays begin before the track starts or continue after it ends, so their durations are "
    "lower bounds."
)
_INSUFFICIENT_TRAINING_CONSEQUENCE = mark_for_translation(
    "Predicting the next place requires several days of training data."
)
_UNDETECTABLE_ROUTINES_CONSEQUENCE = mark_for_translation(
    "A daily routine requires several days of data, and a weekly routine several weeks."
)


class _Requirement(NamedTuple):
    """A condition that an analysis imposes on each object."""

    is_violated: BoolArray
    """Shape (n_objects,): whether the object fails it."""
    prevents_analysis: bool
    """Whether the results for such an object are unusable, and not only incomplete."""
    measured_s: FloatArray
    """Shape (n_objects,): the sampling interval, the duration or the typical gap."""
    reason_template: str
    """The template of `SuitabilityVerdict.reason`."""
    consequence: str
    """See `SuitabilityVerdict.consequence`."""
    measured_fraction: FloatArray | None = None
    """Shape (n_objects,): the fraction that was tested, if any."""
    measured_noise_m: FloatArray | None = None
    """Shape (n_objects,): the position noise, if that was tested."""


class _BlindGaps(NamedTuple):
    """The blind gaps of each object. Each array has shape (n_objects,)."""

    time_fraction: FloatArray
    """The fraction of the duration of its tracks that they last."""
    distance_fraction: FloatArray
    """The fraction of the length of its tracks that they cover."""
    typical_duration_s: FloatArray
    """Their median duration, weighted by time."""
    mean_period_s: FloatArray
    """The mean duration of the recorded periods that they separate."""


@dataclass(frozen=True)
class SuitabilityVerdict:
    """The assessment of a dataset for one kind of analysis."""

    topic: str
    """One of `ANALYSIS_TOPICS`."""
    support_level: str
    """One of "yes", "partly" and "no"."""
    reason: str
    """The reason, in English. The constructor takes a template, and fills in the last five fields."""
    consequence: str = ""
    """The effect on the analysis, if the reason needs it."""
    n_unsuitable_objects: int = 0
    """The number of objects that the reason applies to."""
    n_objects: int = 0
    """The number of objects in the dataset, if the reason needs it."""
    median_duration_s: float = 0
    """The median sampling interval, tracked duration or gap of the objects in the reason."""
    median_fraction: float = 0
    """The median fraction of their time or distance that is in blind gaps."""
    median_noise_m: float = 0
    """Their median position noise."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "_reason_template", self.reason)
        object.__setattr__(self, "reason", self.format_reason())

    def format_reason(self, tr: Translator = str) -> str:
        """Return `reason`, translated by `tr`."""
        return format_template(
            tr(self._reason_template),  # type: ignore[attr-defined]
            count=self.n_unsuitable_objects,
            total=self.n_objects,
            time=format_rounded_duration(self.median_duration_s, tr),
            fraction=self.median_fraction,
            noise=self.median_noise_m,
        )


def evaluate_suitability(
    tracks: Tracks, step_classes: IndexArray | None = None
) -> list[SuitabilityVerdict]:
    """Return a verdict for each of `ANALYSIS_TOPICS`, or an empty list if `tracks` is empty.

    `step_classes` replaces the `StepClass` of each step, for example under a user's maximum gap.
    """
    if not len(tracks):
        return []
    sampling = compute_sampling_statistics(tracks)
    n_fixes_per_object = np.bincount(tracks.object_index, tracks.n_fixes_per_track)
    n_objects = len(n_fixes_per_object)
    start_time = np.full(n_objects, np.inf)
    np.minimum.at(start_time, tracks.object_index, tracks.start_time)
    end_time = compute_object_end_times(tracks)
    span_s = end_time - start_time
    # In the tracked time, a gap of more than a day counts as one day.
    gap_index = np.flatnonzero(np.isfinite(tracks.step_s) & (tracks.step_s > DAY_S))
    gap_object_index = tracks.object_index[tracks.find_track_index(gap_index)]
    tracked_s = span_s - np.bincount(gap_object_index, tracks.step_s[gap_index] - DAY_S, n_objects)
    gaps = _measure_blind_gaps(
        tracks, classify_steps(tracks) if step_classes is None else step_classes
    )

    def require_sampling(
        max_interval_s: float, consequence: str, dense_consequence: str
    ) -> list[_Requirement]:
        """Return the limits on the interval: `max_interval_s`, and `_MAX_DENSE_INTERVAL_S`."""
        interval_s = sampling.interval_s
        limit_s = np.where(sampling.is_irregular, _MAX_IRREGULAR_INTERVAL_S, max_interval_s)
        is_coarse = interval_s > _MAX_DENSE_INTERVAL_S
        return [
            _Requirement(
                interval_s > limit_s, True, interval_s, _SPARSE_SAMPLING_REASON, consequence
            ),
            _Requirement(is_coarse, False, interval_s, _SPARSE_SAMPLING_REASON, dense_consequence),
        ]

    def require_coverage(consequence: str) -> list[_Requirement]:
        """Return the limits on the time and on the distance in blind gaps."""
        is_fragmented = gaps.mean_period_s < _MIN_STAY_TRACKING_S
        requirements = []
        for fraction, reason, can_prevent in (
            (gaps.time_fraction, _BLIND_TIME_REASON, is_fragmented),
            (gaps.distance_fraction, _BLIND_DISTANCE_REASON, True),
        ):
            is_incomplete = fraction > _MAX_HARMLESS_BLIND_FRACTION
            is_unusable = (fraction > _MAX_USABLE_BLIND_FRACTION) & can_prevent
            details = (gaps.typical_duration_s, reason, consequence, fraction)
            requirements += [
                _Requirement(is_unusable, True, *details),
                _Requirement(is_incomplete, False, *details),
            ]
        return requirements

    def require_duration(
        duration_s: FloatArray, min_duration_s: float, consequence: str
    ) -> _Requirement:
        is_short = duration_s < min_duration_s
        return _Requirement(is_short, True, duration_s, _SHORT_DURATION_REASON, consequence)

    def require_precision(prevents_analysis: bool, consequence: str) -> _Requirement:
        noise_m = get_object_defaults(tracks).noise_m
        is_coarse = (noise_m > _MAX_HARMLESS_NOISE_M) & is_on_earth(tracks.space)
        return _Requirement(
            is_coarse,
            prevents_analysis,
            span_s,
            _COARSE_NOISE_REASON,
            consequence,
            measured_noise_m=noise_m,
        )

    stay_requirements = [
        require_precision(True, _HIDDEN_STAYS_CONSEQUENCE),
        *require_sampling(
            _MAX_STAY_INTERVAL_S, _UNDETECTABLE_STAYS_CONSEQUENCE, _MISSED_STAYS_CONSEQUENCE
        ),
        *require_coverage(_MISSED_STAYS_CONSEQUENCE),
    ]
    # Irregular events sample every hour of the day in time, but a daily fix has a fixed hour.
    misses_hours = ~sampling.is_irregular & (sampling.interval_s > _MAX_REGULAR_INTERVAL_S)
    requirements_by_topic = {
        "stays": [
            *stay_requirements,
            require_duration(span_s, _MIN_STAY_TRACKING_S, _TRUNCATED_STAYS_CONSEQUENCE),
        ],
        "routes": [
            require_precision(False, _APPROXIMATE_ROUTES_CONSEQUENCE),
            *require_sampling(
                _MAX_ROUTE_INTERVAL_S, _UNKNOWN_ROUTES_CONSEQUENCE, _UNKNOWN_ROUTES_CONSEQUENCE
            ),
            *require_coverage(_MISSING_ROUTES_CONSEQUENCE),
        ],
        "next places": [
            require_duration(span_s, DAY_S, _INSUFFICIENT_TRAINING_CONSEQUENCE),
            *stay_requirements,
        ],
        "routines": [
            require_duration(
                tracked_s, _MIN_ROUTINE_DAYS * DAY_S, _UNDETECTABLE_ROUTINES_CONSEQUENCE
            ),
            _Requirement(
                misses_hours,
                True,
                sampling.interval_s,
                _SPARSE_SAMPLING_REASON,
                _MISSED_HOURS_CONSEQUENCE,
            ),
        ],
        "companions": [
            require_precision(False, _HIDDEN_ENCOUNTERS_CONSEQUENCE),
            *require_sampling(
                _MAX_REGULAR_INTERVAL_S,
                _MISSED_ENCOUNTERS_CONSEQUENCE,
                _MISSED_BRIEF_ENCOUNTERS_CONSEQUENCE,
            ),
            *require_coverage(_MISSED_ENCOUNTERS_CONSEQUENCE),
        ],
    }

    def compute_typical_value(values: FloatArray) -> float:
        return float(compute_weighted_quantile(values, n_fixes_per_object, 0.5))

    def make_positive_verdict(topic: str) -> SuitabilityVerdict:
        is_about_duration = topic == "routines"
        return SuitabilityVerdict(
            topic,
            "yes",
            _SUFFICIENT_DURATION_REASON if is_about_duration else _SUFFICIENT_REASON,
            median_duration_s=compute_typical_value(
                tracked_s if is_about_duration else sampling.interval_s
            ),
            median_fraction=compute_typical_value(gaps.time_fraction),
        )

    verdicts = {
        topic: _find_objection(topic, requirements_by_topic[topic], n_fixes_per_object)
        or make_positive_verdict(topic)
        for topic in ANALYSIS_TOPICS
    }
    start_order = np.argsort(start_time)
    latest_end_time = np.maximum.accumulate(end_time[start_order])
    has_overlap = (start_time[start_order][1:] <= latest_end_time[:-1]).any()
    if not has_overlap:
        verdicts["companions"] = SuitabilityVerdict("companions", "no", _NO_OVERLAP_REASON)
    return list(verdicts.values())


def _measure_blind_gaps(tracks: Tracks, step_classes: IndexArray) -> _BlindGaps:
    """Return the statistics of each object's blind gaps."""
    n_objects = len(tracks.unique_object_ids)
    gap_index = np.flatnonzero(step_classes > StepClass.STATIONARY_GAP)
    object_index = tracks.object_index[tracks.find_track_index(gap_index)]

    def compute_fraction(step_values: FloatArray, track_totals: FloatArray) -> FloatArray:
        return divide_or_fill(
            np.bincount(object_index, step_values[gap_index], n_objects),
            np.bincount(tracks.object_index, track_totals, n_objects),
        )

    durations = SortedGroups(tracks.step_s[gap_index], object_index, n_objects)
    time_fraction = compute_fraction(tracks.step_s, tracks.duration_s)
    recorded_s = (1 - time_fraction) * np.bincount(tracks.object_index, tracks.duration_s)
    return _BlindGaps(
        time_fraction,
        compute_fraction(tracks.step_m, tracks.length_m),
        durations.compute_value_weighted_median(),
        recorded_s / (durations.group_sizes + np.bincount(tracks.object_index)),
    )


def _find_objection(
    topic: str, requirements: list[_Requirement], n_fixes_per_object: FloatArray
) -> SuitabilityVerdict | None:
    """Return the verdict "no" or "partly" on `topic`, or None if it is supported.

    The reason is the requirement, of those that decide the verdict, that affects the most fixes.
    """

    def compute_fix_fraction(*violated: _Requirement) -> float:
        is_violated = np.any([requirement.is_violated for requirement in violated], axis=0)
        return float(n_fixes_per_object[is_violated].sum() / n_fixes_per_object.sum())

    if compute_fix_fraction(*requirements) < _MIN_PARTLY_UNSUITABLE_FRACTION:
        return None
    preventing = [requirement for requirement in requirements if requirement.prevents_analysis]
    is_prevented = compute_fix_fraction(*preventing) > _MAX_PARTLY_UNSUITABLE_FRACTION
    requirement = max(preventing if is_prevented else requirements, key=compute_fix_fraction)
    is_unsuitable = requirement.is_violated
    fraction = requirement.measured_fraction
    return SuitabilityVerdict(
        topic=topic,
        support_level="no" if is_prevented else "partly",
        reason=requirement.reason_template,
        consequence=requirement.consequence,
        n_unsuitable_objects=int(is_unsuitable.sum()),
        n_objects=len(n_fixes_per_object),
        median_duration_s=float(np.median(requirement.measured_s[is_unsuitable])),
        median_fraction=0 if fraction is None else float(np.median(fraction[is_unsuitable])),
        median_noise_m=0
        if requirement.measured_noise_m is None
        else float(np.median(requirement.measured_noise_m[requirement.is_violated])),
    )
