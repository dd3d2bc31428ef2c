"""The user's own rules for the watch list: speed limits and forbidden zones.

A broken rule is always an alert, however common it is in the training data. Its raw score is its
severity. A step is the move from one fix to the next, and has the index of its first fix.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..arrays.operations import compute_group_index, compute_offsets, concatenate_ranges
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.labels import find_label_indices, format_label
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..display.summary import Summarized
from ..errors import TrackMinerError
from ..places.zone_visits import zone_visits
from ..progress import ProgressCallback
from ..sampling.uncertainty import estimate_position_uncertainty_m, get_fix_errors_m
from .events import AnomalyEvents, AnomalyType
from .evidence import find_member_runs
from .segmented_tracks import SegmentedTracks

_SPEED_TOLERANCE_FACTOR = 1.05
"""A speed must exceed this multiple of the limit, which allows for rounding."""
_MIN_AVERAGING_S = 20.0
"""A measured speed must also be too high on average over this time."""
_NOISE_SIGMAS = 3
"""The distance must also be too long by this many standard deviations of its error."""
_TIMESTAMP_ERROR_S = 1.0
"""Added to a duration in that test, because timestamps are often rounded to seconds."""
_MAX_SPEED_SEVERITY = 2
"""The severity of speeding is the excess as a fraction of the limit, up to this value."""
_SEVERITY_DURATION_S = 600
"""The severity of a forbidden visit is 1, plus log10(1 + its duration in these units)."""
_MIN_CROSSING_UNCERTAINTIES = 2
"""A crossing with no fix in the zone must be this many times longer than the path is uncertain."""


@dataclass(frozen=True)
class ZoneRules(Summarized):
    """Speed limits and forbidden zones for `watch_list` and `WatchModel.predict`.

    Parameters
    ----------
    zones : Zones
        The polygons. They may overlap.
    speed_limits : mapping, optional
        The maximum speed in m/s, by zone name.
    forbidden : collection, optional
        The names of the zones that no object may enter.
    display_names : mapping, optional
        The text for a zone in the explanations, by zone name. By default it is the name.

    Examples
    --------
    >>> zones = Zones.of([[np.array([(0, 0), (1, 0), (0, 1), (0, 0)])]], ["basin"])
    >>> ZoneRules(zones, speed_limits={"basin": 4}).labels
    ['basin']
    """

    zones: Zones
    speed_limits: Mapping[Any, float] = field(default_factory=dict)
    forbidden: Collection[Any] = ()
    display_names: Mapping[Any, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.forbidden, str):
            object.__setattr__(self, "forbidden", (self.forbidden,))
        _find_zone_indices(self.zones, self.forbidden, "forbidden")
        _find_zone_indices(self.zones, self.speed_limits, "speed_limits")
        for name, limit_mps in self.speed_limits.items():
            if not (isinstance(limit_mps, Real) and float(limit_mps) > 0):
                raise TrackMinerError(
                    "`{argument}` is {value} for the zone '{name}'. Use a speed above 0.",
                    argument="speed_limits",
                    value=limit_mps,
                    name=name,
                )

    @property
    def labels(self) -> list[str]:
        """The display name of each zone, in the order of `zones.names`."""
        names = self.zones.names.tolist()
        return [self.display_names.get(name, format_label(name)) for name in names]


class _Visits(NamedTuple):
    """The visits of tracks to zones. Each array has shape (n_visits,)."""

    zone_index: IndexArray
    track_index: IndexArray
    entry_time: FloatArray
    exit_time: FloatArray
    start_index: IndexArray
    """The first fix at or after the entry."""
    stop_index: IndexArray
    """The first fix after the exit. It equals `start_index` if no fix is in the zone."""

    def select(self, is_selected: BoolArray) -> _Visits:
        """Return the visits marked in `is_selected`."""
        return _Visits._make(column[is_selected] for column in self)


def detect_rule_violations(
    segmented_tracks: SegmentedTracks, rules: ZoneRules, progress: ProgressCallback
) -> AnomalyEvents:
    """Return an event for each forbidden visit, and for each run of fixes above a speed limit."""
    tracks = segmented_tracks.tracks
    if not len(tracks) or not len(rules.zones.names):
        return AnomalyEvents.create_empty()
    # The row of a visit is then the index of one of its fixes.
    indexed_tracks = tracks.with_metadata(row=np.arange(tracks.n_fixes))
    zone_rows = zone_visits(indexed_tracks, rules.zones, progress=progress).visits
    track_index = tracks.track[zone_rows.row]
    visits = _Visits(
        find_label_indices(rules.zones.names, zone_rows.place_ids),
        track_index,
        zone_rows.start,
        zone_rows.end,
        tracks.find_fix_at_or_after(track_index, zone_rows.start),
        tracks.find_fix_at_or_before(track_index, zone_rows.end) + 1,
    )
    forbidden_indices = _find_zone_indices(rules.zones, rules.forbidden, "forbidden")
    limit_by_zone_mps = np.full(len(rules.zones.names), np.inf)
    limited_indices = _find_zone_indices(rules.zones, rules.speed_limits, "speed_limits")
    limit_by_zone_mps[limited_indices] = list(rules.speed_limits.values())
    limited_visits = visits.select(np.isin(visits.zone_index, limited_indices))
    return _detect_forbidden_visits(
        tracks, visits.select(np.isin(visits.zone_index, forbidden_indices))
    ).concatenate_rows(*_detect_speeding(segmented_tracks, limited_visits, limit_by_zone_mps))


def _detect_forbidden_visits(tracks: Tracks, visits: _Visits) -> AnomalyEvents:
    """Return an event for each of `visits`, unless it may be an artifact of interpolation."""
    is_certain = visits.stop_index > visits.start_index
    crossings = visits.select(~is_certain)
    step_index = crossings.start_index - 1
    middle_s = (crossings.entry_time + crossings.exit_time) / 2 - tracks.time[step_index]
    uncertainty_m = estimate_position_uncertainty_m(
        tracks, step_index, middle_s / tracks.step_s[step_index]
    )
    speed_mps = tracks.step_m[step_index] / tracks.step_s[step_index]
    length_m = speed_mps * (crossings.exit_time - crossings.entry_time)
    is_certain[~is_certain] = length_m >= _MIN_CROSSING_UNCERTAINTIES * uncertainty_m

    visits = visits.select(is_certain)
    first_fix_index = tracks.find_fix_at_or_before(visits.track_index, visits.entry_time)
    last_fix_index = tracks.find_fix_at_or_after(visits.track_index, visits.exit_time)
    return AnomalyEvents.from_candidates(
        AnomalyType.FORBIDDEN_ZONE,
        first_fix_index,
        last_fix_index,
        1 + np.log10(1 + (visits.exit_time - visits.entry_time) / _SEVERITY_DURATION_S),
        start_offset_s=visits.entry_time - tracks.time[first_fix_index],
        end_offset_s=visits.exit_time - tracks.time[last_fix_index],
        n_similar=visits.stop_index - visits.start_index,
        zone_index=visits.zone_index,
    )


def _detect_speeding(
    segmented_tracks: SegmentedTracks, visits: _Visits, limit_by_zone_mps: FloatArray
) -> list[AnomalyEvents]:
    """Return the runs within `visits` whose measured speed, and those whose reported one, is too high.

    A speed is measured between two fixes in the zone, if the first has no reported speed.
    """
    tracks = segmented_tracks.tracks
    fix_index = concatenate_ranges(visits.start_index, visits.stop_index)
    visit_index = compute_group_index(compute_offsets(visits.stop_index - visits.start_index))
    zone_index = visits.zone_index[visit_index]
    limit_mps = limit_by_zone_mps[zone_index]
    tolerated_mps = _SPEED_TOLERANCE_FACTOR * limit_mps
    reported_mps = np.full(len(fix_index), np.nan)
    if tracks.reported_speed_mps is not None:
        reported_mps = tracks.reported_speed_mps[fix_index]

    def build_events(
        anomaly_type: AnomalyType, speed_mps: FloatArray, first: IndexArray, last: IndexArray
    ) -> AnomalyEvents:
        """Return an event for each run from the element `first` of `fix_index` to `last`."""
        return AnomalyEvents.from_candidates(
            anomaly_type,
            fix_index[first],
            fix_index[last],
            np.minimum(speed_mps / limit_mps[first] - 1, _MAX_SPEED_SEVERITY),
            peak_fix_index=fix_index[(first + last) // 2],
            observed_value=speed_mps,
            expected_value=limit_mps[first],
            zone_index=zone_index[first],
        )

    step_m = tracks.step_m[fix_index]
    step_s = tracks.step_s[fix_index]
    is_measurable = (
        segmented_tracks.is_travel[fix_index]
        & (fix_index + 1 < visits.stop_index[visit_index])
        & np.isnan(reported_mps)
    )
    # Between dense fixes, noise dominates the speed, so it must also be high over a longer time.
    middle_time = tracks.time[fix_index] + np.where(is_measurable, step_s, 0) / 2
    chord_start, chord_end = (
        tracks.interpolate_points_at_time(tracks.track[fix_index], middle_time + shift_s)
        for shift_s in (-_MIN_AVERAGING_S / 2, _MIN_AVERAGING_S / 2)
    )
    chord_mps = tracks.space.distance(chord_start, chord_end) / _MIN_AVERAGING_S
    is_fast = is_measurable & (np.minimum(step_m / step_s, chord_mps) > tolerated_mps)
    members, offsets = find_member_runs(is_fast, visit_index)
    starts = offsets[:-1]
    # Noise across the track lengthens every step. Along the track, it cancels except at the ends.
    error_m = np.sqrt(2) * get_fix_errors_m(tracks, fix_index[members])
    distance_m = np.add.reduceat(np.sqrt(np.maximum(step_m[members] ** 2 - error_m**2, 0)), starts)
    duration_s = np.add.reduceat(step_s[members], starts) + _TIMESTAMP_ERROR_S
    # A run is an event only if this lower bound of its mean speed exceeds the limit.
    min_speed_mps = (distance_m - _NOISE_SIGMAS * error_m[starts]) / duration_s
    measured = build_events(
        AnomalyType.SPEED_LIMIT, min_speed_mps, members[starts], members[offsets[1:] - 1] + 1
    )

    members, offsets = find_member_runs(reported_mps > tolerated_mps, visit_index)
    starts = offsets[:-1]
    max_reported_mps = np.maximum.reduceat(reported_mps[members], starts)
    reported = build_events(
        AnomalyType.REPORTED_SPEED_LIMIT,
        max_reported_mps,
        members[starts],
        members[offsets[1:] - 1],
    )
    return [measured, reported]


def _find_zone_indices(zones: Zones, names: Collection[Any], argument_name: str) -> IndexArray:
    """Return the index in `zones.names` of each of `names`. An error names `argument_name`."""
    name_texts = np.array([format_label(name) for name in names], dtype=object)
    zone_indices = find_label_indices(zones.names, name_texts)
    if (zone_indices < 0).any():
        raise TrackMinerError(
            "`{argument}` names the zone '{name}', which does not exist. Use the names of the "
            "polygons.",
            argument=argument_name,
            name=name_texts[zone_indices.argmin()],
        )
    return zone_indices
