"""Encounters: the intervals in which two objects are within a distance.

`Spans` is a table of such intervals, for the objects `a` and `b`. A step is the move from one fix
to the next fix of its track, and has the index of its first fix. `Continuity` holds the longest
time and the highest speed of a step that may be interpolated. A contact is a part of an encounter
that rests either on interpolation or on simultaneous fixes. The kind of an encounter is "together"
(traveling), "meeting", "alongside" (stationary where others stay too) or "passing", and its midline
is the path midway between the two objects. The permutation test searches time-shifted tracks, to
measure encounters by chance. The stay radius is the distance within which an object counts as
stationary. A default of `DERIVED` (None) means that the value is derived from the data.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray
from ..data.formatting import KMH_PER_MPS
from ..data.settings import DERIVED, validate_argument
from ..data.table import Table, TabularResult, format_category_note, to_category_column
from ..data.tracks import Tracks
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.continuity import Continuity
from .classification import (
    ENCOUNTER_KINDS,
    KIND_TOGETHER,
    EncounterClassification,
    StationaryPeriods,
)
from .contacts import Contacts, find_contacts
from .coverage import SearchCoverage
from .default_distance import derive_encounter_distance
from .relative_motion import measure_relative_motion
from .search import SearchTracks
from .spans import Spans
from .steps import SearchSteps

ENCOUNTER_BASES = ("interpolated", "simultaneous fixes")
"""The values of the `basis` column."""


@dataclass(frozen=True)
class Encounters(TabularResult):
    """The result of `find_encounters`, sorted by pair of objects and start time."""

    tracks: Tracks
    """The input, with one track for each object."""
    spans: Spans
    """One row for each encounter. Its `a` and `b` are indices into `object_ids`."""
    min_duration_s: float
    """The duration below which encounters were discarded."""
    continuity: Continuity
    """The limits on interpolation, with their defaults resolved."""
    search: SearchTracks
    """The steps of `tracks` by how they were searched. The permutation test searches them again."""
    contacts: Contacts
    """The parts of which the encounters consist."""

    @cached_property
    def stationary_periods(self) -> StationaryPeriods:
        """The stays of `tracks`, detected on first access."""
        return StationaryPeriods.from_tracks(self.tracks, self.distance_m)

    @cached_property
    def classification(self) -> EncounterClassification:
        """The kind and the midline of each encounter, computed on first access."""
        return EncounterClassification.from_spans(
            self.tracks, self.spans, self.distance_m, self.stationary_periods, discard_progress
        )

    @property
    def object_ids(self) -> LabelArray:
        """The id of each object, of shape (n_objects,)."""
        return self.tracks.object_ids

    @property
    def distance_m(self) -> float:
        """The encounter distance."""
        return self.search.distance_m

    @property
    def has_significant_height_spread(self) -> bool:
        """Whether the tracks have heights whose standard deviation exceeds `distance_m`."""
        return self.tracks.z is not None and bool(np.nanstd(self.tracks.z) > self.distance_m)

    @property
    def kind_index(self) -> IndexArray:
        """For each encounter, an index into `ENCOUNTER_KINDS`."""
        return self.classification.kind_index

    @property
    def moving(self) -> BoolArray:
        """For each encounter, whether the two objects travel together."""
        return self.kind_index == KIND_TOGETHER

    @property
    def uncertainty_m(self) -> FloatArray:
        """For each encounter, the mean uncertainty of the distance that is due to interpolation."""
        return self.contacts.compute_mean_uncertainty_m(self.spans, self.search.runs)

    @property
    def uses_simultaneous_fixes(self) -> BoolArray:
        """For each encounter, whether any part of it rests on fixes that stand for their interval."""
        return self.contacts.mark_sampled_encounters(self.spans)

    @cached_property
    def coverage(self) -> SearchCoverage:
        """How much of each object's tracked time was searched, and how much had to be omitted."""
        return SearchCoverage.from_search(self.search)

    @property
    def table(self) -> Table:
        """One row for each encounter. Its geometry is the line midway between the two objects."""
        motion = measure_relative_motion(self.spans, self.stationary_periods)
        columns = {
            **self.spans.to_columns(self.object_ids),
            "moving": self.moving,
            "kind": to_category_column(ENCOUNTER_KINDS, self.kind_index),
            "uncertainty_m": self.uncertainty_m.round(2),
            "relative_speed_kmh": (KMH_PER_MPS * motion.speed_mps).round(2),
            "crossing_angle": motion.crossing_angle_deg.round(1),
            "basis": to_category_column(ENCOUNTER_BASES, self.uses_simultaneous_fixes),
        }
        notes = {
            "kind": format_category_note(ENCOUNTER_KINDS),
            "uncertainty_m": "uncertainty of the distance, due to interpolation between fixes",
            "relative_speed_kmh": "speed of one object relative to the other, at closest_time",
            "crossing_angle": "degrees between the courses at closest_time: 0 same, 180 opposite",
            "basis": format_category_note(ENCOUNTER_BASES),
        }
        midlines = Geometry.from_lines(
            self.classification.midline_points,
            self.tracks.space,
            self.classification.midline_offsets,
        )
        return Table(columns, midlines, notes=notes)

    def __len__(self) -> int:
        return len(self.spans)


def find_encounters(
    tracks: Tracks,
    distance: float = DERIVED,
    continuity: Continuity | None = None,
    min_duration: float = 0.0,
    use_z: bool = False,
    progress: ProgressCallback = discard_progress,
) -> Encounters:
    """Find the intervals in which two objects are within `distance` of each other.

    Positions are interpolated linearly between fixes, and across gaps in which an object stayed
    where it was, unless their uncertainty exceeds `distance`. Where fixes that are five minutes or
    more apart leave the positions too uncertain, the distance at nearly simultaneous fixes is used,
    and each fix stands for its interval. `Encounters.coverage` has the time that was omitted.

    Parameters
    ----------
    tracks : Tracks
        One track for each object.
    distance : float, optional
        The encounter distance, in metres. By default it is the derived stay radius, at least 50 m
        on Earth. That is reduced for objects that always keep much closer, such as a herd.
    continuity : Continuity, optional
        The maximum gap and speed of a step that is interpolated. By default, and for each field
        that is None, they are derived from `tracks`.
    min_duration : float or timedelta, default 0
        The minimum duration of an encounter, in seconds.
    use_z : bool, default False
        Whether to measure distances in 3-D, with the heights of the fixes.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1. By default progress is not reported.

    Returns
    -------
    Encounters
        The encounters, sorted by pair of objects and start time.

    Examples
    --------
    >>> from trackminer.algorithms import PLANE
    >>> from trackminer.algorithms import make_tracks
    >>> crossing = make_tracks([1, 1, 2, 2], [0, 100] * 2, [-50, 50, 0, 0], [0, 0, -50, 50], space=PLANE)
    >>> spans = find_encounters(crossing, 10, Continuity()).spans
    >>> spans.start.round().tolist(), spans.end.round().tolist(), spans.closest_time.tolist()
    ([43.0], [57.0], [50.0])
    """
    tracks.require_one_track_per_object()
    distance_m = validate_argument(distance=distance) or derive_encounter_distance(tracks)
    continuity = (continuity or Continuity()).resolve_defaults(tracks)
    use_z = validate_argument("boolean", use_z=use_z)
    min_duration_s = validate_argument(min_duration=min_duration) or 0.0
    steps = SearchSteps.from_tracks(tracks, continuity)
    search = SearchTracks.from_tracks(tracks, steps, distance_m, use_z)
    contacts = find_contacts(search, progress=create_subprogress(progress, 0.1, 1))
    spans = contacts.merge_into_encounters(min_duration_s)
    return Encounters(tracks, spans, min_duration_s, continuity, search, contacts)
