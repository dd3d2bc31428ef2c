"""The training data of a track model, stored so that appending a few fixes is cheap.

A full fit (or refit) computes a model from all its fixes, and an update extends it with only the
new ones. A correction is a fix with the object and time of a stored fix, but another position. A
backfill is a change of the stored past, which requires a refit. `kinds` are the objects' types,
such as "tanker". A `Space` is the Earth or a plane, and points are 3-D Cartesian positions on it,
in meters.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays.operations import factorize, find_in_sorted
from ..arrays.types import AnyArray, FloatArray, LabelArray
from ..data.fix_store import (
    FixStore,
    MergeCounts,
    compute_retention_cutoff_time,
    merge_fix_stores,
    merge_tracks,
    require_compatible_tracks,
)
from ..data.id_types import sort_by_object, unify_track_ids
from ..data.labels import find_label_indices
from ..data.retention import DroppedFixes
from ..data.tracks import OPTIONAL_FIX_COLUMNS, Tracks
from ..geometry.geodesy import EARTH, PLANE, Space, is_on_earth
from .serialization import Serializer, deserialize_value


class ObjectEndTimes(NamedTuple):
    """The time of each object's last fix. Arrays have shape (n_objects,)."""

    object_ids: LabelArray
    """The distinct ids, in ascending order."""
    end_time: FloatArray
    """Unix seconds."""


@dataclass(frozen=True)
class HistoryUpdate:
    """The result of `TrackHistory.merge_rows`."""

    history: TrackHistory
    """The history including the new fixes."""
    new_tracks: Tracks
    """The fixes that are new or corrected."""
    merge_counts: MergeCounts
    """How many of the given fixes were new, corrections or duplicates."""
    needs_refit: bool
    """Whether a refit is needed: a fix was corrected or inserted, or the stored ids changed type."""


@dataclass(frozen=True, eq=False)
class TrackHistory:
    """All fixes that a model has received, in two parts so that an update copies only the smaller."""

    fitted_data: Tracks
    """The fixes of the latest full fit."""
    appended_data: Tracks
    """The fixes added since: later fixes of the same objects, and those of new objects."""

    @classmethod
    def from_dataset(cls, tracks: Tracks) -> TrackHistory:
        """Create a history whose `fitted_data` is `tracks`, with nothing appended."""
        return cls(tracks, tracks.select(np.zeros(0, dtype=np.int64)))

    @classmethod
    def deserialize(cls, metadata: dict[str, Any], arrays: dict[str, AnyArray]) -> TrackHistory:
        """Create a history from the `metadata` and `arrays` of a model file."""
        space = PLANE if metadata["planar"] else EARTH
        parts = []
        for serialized_part in metadata["history"]:
            columns = {
                name: deserialize_value(value, arrays) for name, value in serialized_part.items()
            }
            optional_columns: dict[str, Any] = {
                name: columns.get(name) for name in OPTIONAL_FIX_COLUMNS
            }
            parts.append(
                Tracks(
                    time=columns["time"],
                    x=columns["x"],
                    y=columns["y"],
                    offsets=columns["offsets"],
                    object_ids=columns["object_ids"],
                    trip_ids=columns["trip_ids"],
                    row=np.arange(len(columns["time"])),
                    space=space,
                    is_timed=metadata["is_timed"],
                    is_screened=metadata["is_screened"],
                    names=metadata["names"],
                    kinds=metadata["kinds"],
                    **optional_columns,
                )
            )
        return cls(*parts)

    def serialize(self, serializer: Serializer) -> dict[str, Any]:
        """Return the history's metadata, and add its arrays to `serializer`.

        The keys are stored in model files, and must never change.
        """
        names, kinds = self.merge_labels(self.appended_data)
        return {
            "planar": not is_on_earth(self.space),
            "is_timed": self.fitted_data.is_timed,
            "is_screened": self.fitted_data.is_screened,
            "names": names,
            "kinds": kinds,
            "history": [
                {
                    "time": serializer.serialize_value(part.time),
                    "x": serializer.serialize_value(part.x),
                    "y": serializer.serialize_value(part.y),
                    "offsets": serializer.serialize_value(part.offsets),
                    "object_ids": serializer.serialize_value(part.object_ids),
                    "trip_ids": serializer.serialize_value(part.trip_ids),
                    **{
                        name: serializer.serialize_value(column)
                        for name, column in {
                            "z": None,
                            **part.select_optional_columns(slice(None)),
                        }.items()
                    },
                }
                for part in (self.fitted_data, self.appended_data)
            ],
        }

    def merge_for_refit(self) -> TrackHistory:
        """Return a history that has all fixes in `fitted_data`."""
        return TrackHistory.from_dataset(self.tracks)

    def apply_fix_limit(self) -> tuple[TrackHistory, DroppedFixes | None]:
        """Return the history with its latest `MAX_STORED_FIXES` fixes, and what was dropped."""
        tracks = self.tracks
        is_dropped = tracks.time <= compute_retention_cutoff_time(tracks)
        if not is_dropped.any():
            return self, None
        dropped = DroppedFixes.from_mask(tracks, is_dropped)
        return TrackHistory.from_dataset(tracks.filter_fixes(~is_dropped)), dropped

    @property
    def row_counts(self) -> tuple[int, int]:
        """The number of fixes in `fitted_data` and in `appended_data`."""
        return self.fitted_data.n_fixes, self.appended_data.n_fixes

    @property
    def space(self) -> Space:
        """The coordinate space of the fixes."""
        return self.fitted_data.space

    @property
    def names(self) -> dict[str, str]:
        """The latest display name of each object that has one, keyed by the text of its id."""
        return {**self.fitted_data.names, **self.appended_data.names}

    @property
    def tracks(self) -> Tracks:
        """All fixes. They are merged on each access."""
        return merge_tracks(self.fitted_data, self.appended_data)

    @property
    def n_fixes(self) -> int:
        """The total number of fixes."""
        return self.fitted_data.n_fixes + self.appended_data.n_fixes

    @cached_property
    def object_end_times(self) -> ObjectEndTimes:
        """The distinct object ids, and the time of each object's last fix."""
        object_ids, object_index = factorize(
            np.concatenate([self.fitted_data.object_ids, self.appended_data.object_ids])
        )
        track_end_time = np.append(self.fitted_data.end_time, self.appended_data.end_time)
        end_time = np.full(len(object_ids), -np.inf)
        np.maximum.at(end_time, object_index, track_end_time)
        return ObjectEndTimes(object_ids, end_time)

    @property
    def start_time(self) -> float:
        """The Unix time of the first fix, or infinity if there is none."""
        track_start_time = np.append(self.fitted_data.start_time, self.appended_data.start_time)
        return float(track_start_time.min(initial=np.inf))

    @property
    def end_time(self) -> float:
        """The Unix time of the last fix, or minus infinity if there is none."""
        return float(self.object_end_times.end_time.max(initial=-np.inf))

    def get_last_fix_times(self, object_ids: LabelArray) -> FloatArray:
        """Return the time of the last fix of each of `object_ids`; minus infinity if it has none."""
        stored_ids, end_time = self.object_end_times
        return np.append(end_time, -np.inf)[find_label_indices(stored_ids, object_ids)]

    def merge_labels(self, later: Tracks) -> tuple[dict[str, str], dict[str, str]]:
        """Return the `names` and the `kinds` of all objects. Those of `later` take precedence."""
        parts = (self.fitted_data, self.appended_data, later)
        names = {id_text: name for part in parts for id_text, name in part.names.items()}
        kinds = {id_text: kind for part in parts for id_text, kind in part.kinds.items()}
        return names, kinds

    def merge_rows(self, tracks: Tracks) -> HistoryUpdate:
        """Return the result of adding the fixes of `tracks`. Duplicates of stored fixes are skipped."""
        require_compatible_tracks(self.fitted_data, tracks)
        # `appended_data` has the id types of `fitted_data`, which is empty only if both are.
        unified_fitted_data, tracks = unify_track_ids(self.fitted_data, tracks)
        has_converted_ids = unified_fitted_data is not self.fitted_data
        tracks = sort_by_object(tracks)
        start_time = tracks.start_time.min(initial=np.inf)
        overlapping_tracks = merge_tracks(
            *(
                _select_fixes_from(part, np.full(len(part), start_time))
                for part in (self.fitted_data, self.appended_data)
            )
        )
        merge_result = merge_fix_stores(FixStore(overlapping_tracks), FixStore(tracks))
        merged_tracks = merge_result.fix_store.tracks
        is_new = merge_result.is_new_or_corrected
        # `step_s`, the time to the next fix, is infinite at the last fix of a track.
        is_before_stored_fix = is_new & np.roll(~is_new, -1) & np.isfinite(merged_tracks.step_s)
        new_tracks = merged_tracks.filter_fixes(is_new)
        is_backfill = bool(
            merge_result.counts.n_corrected or is_before_stored_fix.any() or has_converted_ids
        )
        if is_backfill:
            stored_tracks = sort_by_object(unify_track_ids(self.tracks, tracks)[0])
            history = TrackHistory.from_dataset(merge_tracks(stored_tracks, new_tracks))
        else:
            history = TrackHistory(self.fitted_data, merge_tracks(self.appended_data, new_tracks))
        return HistoryUpdate(history, new_tracks, merge_result.counts, is_backfill)

    def select_fixes_since(self, object_ids: LabelArray, start_time: FloatArray) -> Tracks:
        """Return the fixes of each of the sorted `object_ids` at or after its `start_time`."""
        # The index -1, for any other object, selects the appended infinity.
        padded_start_time = np.append(start_time, np.inf)
        return merge_tracks(
            *(
                _select_fixes_from(
                    part, padded_start_time[find_in_sorted(object_ids, part.object_ids)]
                )
                for part in (self.fitted_data, self.appended_data)
            )
        )


def _select_fixes_from(tracks: Tracks, start_time: FloatArray) -> Tracks:
    """Return each track's fixes at or after its `start_time`, which has shape (n_tracks,)."""
    track_index = np.flatnonzero(tracks.end_time >= start_time)
    start_index = (
        tracks.find_fix_at_or_after(track_index, start_time[track_index])
        if len(track_index)
        else track_index
    )
    return tracks.select_fix_ranges(start_index, tracks.last_fix_index[track_index] + 1)
