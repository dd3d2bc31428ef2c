"""The contents of an object's timeline: its events, its encounters and its speed profile.

An alert is a detected anomaly. An encounter is a time interval in which two objects are close;
`spans` holds the intervals, and `moving` marks those in motion. A step is the move from one fix to
the next fix of its track, and has the index of its first fix. Continuous tracks are split wherever
a step cannot be interpolated.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anomalies.results import WatchList
from ..arrays.types import FloatArray, IndexArray
from ..data.formatting import Translator
from ..data.labels import find_label_indices
from ..data.table import Table
from ..data.tracks import Tracks
from ..encounters.detection import find_encounters
from ..progress import ProgressCallback


@dataclass(frozen=True)
class TimelineEvents:
    """A table of stays, trips or alerts, with the object and the time range of each row."""

    table: Table
    """The events. It has the columns `object_id`, `start_time` and `end_time`."""
    object_index: IndexArray
    """Shape (n_rows,): the index of the object in `Tracks.unique_object_ids`, or -1."""
    start_time: FloatArray
    """Shape (n_rows,): the start of the event, in Unix seconds."""
    end_time: FloatArray
    """Shape (n_rows,): the end of the event, in Unix seconds."""

    @classmethod
    def from_table(cls, table: Table, tracks: Tracks) -> TimelineEvents:
        """Return the events of `table`, with object indices that refer to `tracks`."""
        return cls(
            table=table,
            object_index=find_label_indices(tracks.unique_object_ids, table["object_id"]),
            # The columns are of type datetime64[ms].
            start_time=table["start_time"].astype(np.int64) / 1000,
            end_time=table["end_time"].astype(np.int64) / 1000,
        )

    def find_object_rows(self, object_index: int) -> IndexArray:
        """Return the indices of the rows of the object at `object_index`."""
        return np.flatnonzero(self.object_index == object_index)


def build_alert_table(watch_list: WatchList, translate: Translator) -> Table:
    """Return the alerts of `watch_list`, with a second explanation that has its speeds in knots."""
    table = replace(watch_list, translate=translate).table
    knots_table = replace(watch_list, translate=translate, is_speed_in_knots=True).table
    return replace(table, columns=table.columns | {"explanation_knots": knots_table["explanation"]})


def find_longest_encounter_time(
    tracks: Tracks, object_indices: list[int], progress: ProgressCallback
) -> float | None:
    """Return the middle time of the longest encounter of the two objects at `object_indices`.

    Encounters in motion take precedence over stationary ones. The result is in Unix seconds, or
    None if the objects have no encounter.
    """
    pair_tracks = tracks.select(np.isin(tracks.object_index, object_indices))
    encounters = find_encounters(pair_tracks, progress=progress)
    if not len(encounters):
        return None
    spans = encounters.spans
    longest_index = np.lexsort((spans.end - spans.start, encounters.moving))[-1]
    return float(spans.start[longest_index] + spans.end[longest_index]) / 2


def compute_peak_speeds(object_tracks: Tracks, bin_edges: FloatArray) -> FloatArray:
    """Return one object's maximum speed in each time bin.

    Parameters
    ----------
    object_tracks : Tracks
        The continuous tracks of the object, in order of time.
    bin_edges : array of shape (n_bins + 1,)
        The ascending edges of the bins, in Unix seconds.

    Returns
    -------
    array of shape (n_bins,)
        The speed in m/s of the fastest step that overlaps the bin, or NaN if none does.
    """
    # The first and the last element collect the steps outside all bins.
    peak_speed_mps = np.full(len(bin_edges) + 1, np.nan)
    fix_index = np.flatnonzero(np.isfinite(object_tracks.step_s))
    speed_mps = object_tracks.step_m[fix_index] / object_tracks.step_s[fix_index]
    step_start_time = object_tracks.time[fix_index]
    np.fmax.at(peak_speed_mps, bin_edges.searchsorted(step_start_time, "right"), speed_mps)
    if len(fix_index):
        # A step that is in progress at the start of a bin also counts for that bin.
        step_index = np.maximum(step_start_time.searchsorted(bin_edges, "right") - 1, 0)
        step_end_time = object_tracks.time[fix_index[step_index] + 1]
        is_in_progress = (step_start_time[step_index] <= bin_edges) & (bin_edges < step_end_time)
        edge_speed_mps = np.where(is_in_progress, speed_mps[step_index], np.nan)
        peak_speed_mps[1:] = np.fmax(peak_speed_mps[1:], edge_speed_mps)
    return peak_speed_mps[1:-1]
