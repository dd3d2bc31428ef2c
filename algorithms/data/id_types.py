"""Matching ids across inputs whose id columns have different types.

Two ids are equal if `format_label` gives the same text: 101, 101.0 and "101" are one object, and
"0101" is another.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import factorize
from ..arrays.types import LabelArray
from .labels import format_label
from .tracks import Tracks

_TEXT_KIND = "U"
"""The dtype kind that stands for any array of text, including one of dtype object."""
_NUMERIC_TYPES_BY_KIND = {"i": (int, np.int64), "u": (int, np.uint64), "f": (float, np.float64)}
"""For each numeric dtype kind, the function that parses text and the dtype of the result."""


def unify_ids(*columns: LabelArray) -> list[LabelArray]:
    """Return `columns` in the type of the first non-empty one, or as text if that would alter an id.

    A column that needs no conversion is returned as the same array.

    >>> [ids.tolist() for ids in unify_ids(np.array([7]), np.array(["7", "12"]))]
    [[7], [7, 12]]
    >>> [ids.tolist() for ids in unify_ids(np.array([7]), np.array(["7", "007"]))]
    [['7'], ['7', '007']]
    """
    dtype_kinds = [_get_dtype_kind(ids) for ids in columns if len(ids)]
    if len(set(dtype_kinds)) < 2:
        return list(columns)
    try:
        return [_convert_ids(ids, dtype_kinds[0]) for ids in columns]
    except (ValueError, OverflowError):
        return [_convert_ids(ids, _TEXT_KIND) for ids in columns]


def unify_track_ids(earlier: Tracks, later: Tracks) -> tuple[Tracks, Tracks]:
    """Return `earlier` and `later` with `unify_ids` applied to their ids, without sorting again."""
    object_ids = unify_ids(earlier.object_ids, later.object_ids)
    trip_ids: list[LabelArray | None] = [earlier.trip_ids, later.trip_ids]
    if earlier.trip_ids is not None and later.trip_ids is not None:
        trip_ids = [*unify_ids(earlier.trip_ids, later.trip_ids)]
    return (
        replace_ids(earlier, object_ids[0], trip_ids[0]),
        replace_ids(later, object_ids[1], trip_ids[1]),
    )


def replace_ids(tracks: Tracks, object_ids: LabelArray, trip_ids: LabelArray | None) -> Tracks:
    """Return `tracks` with the given ids, or `tracks` itself if it already holds both arrays."""
    if object_ids is tracks.object_ids and trip_ids is tracks.trip_ids:
        return tracks
    return tracks.replace_columns(object_ids=object_ids, trip_ids=trip_ids)


def sort_by_object(tracks: Tracks) -> Tracks:
    """Return `tracks` in order of object id, which a selection or an id conversion may have changed."""
    if (np.diff(tracks.object_index) >= 0).all():
        return tracks
    return tracks.select(np.argsort(tracks.object_index, kind="stable"))


def _get_dtype_kind(ids: LabelArray) -> str:
    """Return the dtype kind of the non-empty array `ids`, or `_TEXT_KIND` if it holds text."""
    return _TEXT_KIND if isinstance(ids[0], str) else ids.dtype.kind


def _convert_ids(ids: LabelArray, dtype_kind: str) -> LabelArray:
    """Convert `ids` to `dtype_kind`. Raise `ValueError` or `OverflowError` if an id would change."""
    if not len(ids) or _get_dtype_kind(ids) == dtype_kind:
        return ids
    labels, codes = factorize(ids)
    texts = [format_label(label) for label in labels.tolist()]
    if dtype_kind == _TEXT_KIND:
        return np.array(texts, dtype=object)[codes]
    if dtype_kind not in _NUMERIC_TYPES_BY_KIND:
        raise ValueError(dtype_kind)
    parse, dtype = _NUMERIC_TYPES_BY_KIND[dtype_kind]
    numbers = np.array([parse(text) for text in texts], dtype=dtype)
    if [format_label(number) for number in numbers.tolist()] != texts or np.isnan(numbers).any():
        raise ValueError(dtype_kind)
    return numbers[codes]
