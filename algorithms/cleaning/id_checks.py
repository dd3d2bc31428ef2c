"""Heuristics that detect wrongly chosen id fields."""

from __future__ import annotations

import numpy as np

from ..arrays.types import LabelArray
from ..data.tracks import Tracks

_MAX_STATUS_CODES = 16
"""The number of navigational statuses in AIS."""
_MIN_FIXES_FOR_ROW_NUMBERS = 20
"""With fewer fixes, all ids may be distinct by chance."""


def find_near_duplicate_ids(ids: LabelArray) -> list[list[str]]:
    """Return the groups of distinct `ids` that differ only in case or whitespace.

    Examples
    --------
    >>> find_near_duplicate_ids(np.array(["Tug 1", "bus", "tug1 "], dtype=object))
    [['Tug 1', 'tug1 ']]
    """
    ids_by_normalized_id: dict[str, list[str]] = {}
    for object_id in ids.tolist() if ids.dtype.kind in "OU" else ():
        normalized_id = "".join(str(object_id).split()).casefold()
        ids_by_normalized_id.setdefault(normalized_id, []).append(object_id)
    return [group for group in ids_by_normalized_id.values() if len(group) > 1]


def has_status_codes_as_trip_ids(tracks: Tracks) -> bool:
    """Return whether the trip ids look like a status or a fare class rather than trips.

    Such a field has few values, and they recur, so that the trips of one object overlap in time.
    """
    if tracks.trip_ids is None or len(set(tracks.trip_ids.tolist())) > _MAX_STATUS_CODES:
        return False
    is_same_object = np.diff(tracks.object_index) == 0
    is_overlapping = is_same_object & (tracks.start_time[1:] < tracks.end_time[:-1])
    return bool(is_overlapping.sum() > is_same_object.sum() / 3)


def has_row_numbers_as_object_ids(tracks: Tracks) -> bool:
    """Return whether every fix has a different object id, with too many fixes for coincidence."""
    return (
        tracks.n_fixes >= _MIN_FIXES_FOR_ROW_NUMBERS
        and len(tracks.unique_object_ids) == tracks.n_fixes
    )
