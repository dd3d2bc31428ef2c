"""Labels: the states that a user has assigned to some of the fixes.

Labels are stored as the `tasks` of a `FixStore` that has only the labeled fixes. Merging two stores
therefore adds and corrects labels, and an unlabeled copy of a fix never erases one.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import factorize
from ..arrays.types import IndexArray, LabelArray
from ..data.fix_store import FixStore
from ..data.input_columns import encode_ids, to_column_array
from ..data.labels import find_label_indices, format_label
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from .steps import NO_STATE

MAX_STATE_COUNT = 20
"""The maximum number of distinct labels."""
_MISSING_LABEL_TEXTS = ("", "NA", "N/A", "NULL", "\\N")
"""How R, spreadsheets and databases write a missing value in a text file."""


def select_labeled_fixes(tracks: Tracks, labels: ArrayLike | None) -> FixStore | None:
    """Return the fixes of `tracks` that have a label, or None if there are none.

    `labels` has a value for each input row. If all labels are whole numbers or booleans, they become
    integers. Otherwise they become text, without surrounding white space.
    """
    if labels is None:
        return None
    column = to_column_array(labels)
    row_count = tracks.row.max(initial=-1) + 1 if tracks.faults is None else len(tracks.faults)
    has_all_rows = column.ndim == 1 and len(column) >= row_count
    if not has_all_rows or (tracks.faults is not None and len(column) > row_count):
        raise TrackMinerError(
            "`labels` has the shape {shape}, but the tracks were made from {row_count:,} rows. "
            "Pass one label for each of those rows, with None or NaN where it is unknown.",
            shape=column.shape,
            row_count=row_count,
        )
    try:
        unique_labels, codes = encode_ids(column)
    except TrackMinerError:
        raise TrackMinerError(
            "`labels` contains both text and numbers. Convert all labels to text."
        ) from None
    items = unique_labels.tolist()
    texts = [format_label(item).strip() for item in items]
    is_present = np.array([*(text not in _MISSING_LABEL_TEXTS for text in texts), False])
    fix_codes = np.where(tracks.row >= 0, codes[np.maximum(tracks.row, 0)], -1)
    is_labeled = is_present[fix_codes]
    if not is_labeled.any():
        return None
    are_integers = all(isinstance(item, (int, float)) and item % 1 == 0 for item in items)
    values = unique_labels.astype(np.int64) if are_integers else np.array(texts, dtype=object)
    return FixStore(tracks.filter_fixes(is_labeled), values[fix_codes[is_labeled]])


def list_states(labeled_fixes: FixStore) -> LabelArray:
    """Return the distinct labels in ascending order, or raise an error if they cannot be learned."""
    states = np.array(factorize(np.asarray(labeled_fixes.tasks))[0].tolist())
    if not 2 <= len(states) <= MAX_STATE_COUNT:
        raise TrackMinerError(
            "The number of distinct values in `labels` is {count:,}, and must be from 2 to "
            "{max_count}. The first is '{label}'. Label examples of each state, such as both "
            "'fishing' and 'not fishing', and leave the other rows empty.",
            count=len(states),
            max_count=MAX_STATE_COUNT,
            label=states[0],
        )
    return states if states.dtype.kind == "i" else states.astype(object)


def find_label_index(
    tracks: Tracks, labeled_fixes: FixStore | None, states: LabelArray
) -> IndexArray:
    """Return the index in `states` of the label of each fix of `tracks`, or `NO_STATE`.

    Fixes are matched to `labeled_fixes` by object and time.
    """
    label_index = np.full(tracks.n_fixes, NO_STATE)
    if labeled_fixes is None or not len(tracks):
        return label_index
    source = labeled_fixes.tracks
    track_index = find_label_indices(tracks.object_ids, source.object_ids)[source.track]
    fix_index = tracks.find_fix_at_or_before(np.maximum(track_index, 0), source.time)
    is_match = (track_index >= 0) & (tracks.time[fix_index] == source.time)
    labels = np.asarray(labeled_fixes.tasks)[is_match]
    state_index = find_label_indices(states, labels)
    if (state_index < 0).any():
        raise TrackMinerError(
            "`labels` has the value '{label}', which is not a state of the model. Add these "
            "labels to the model with update, or predict without them.",
            label=labels[state_index.argmin()],
        )
    label_index[fix_index[is_match]] = state_index
    return label_index
