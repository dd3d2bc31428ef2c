"""Parsing, formatting and matching labels: object ids, place ids and task names."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping

import numpy as np

from ..arrays.operations import factorize
from ..arrays.types import BoolArray, IndexArray, LabelArray
from ..errors import TrackMinerError


def parse_label_list(text: str) -> tuple[str, ...]:
    """Split `text` into labels at commas, semicolons, their Chinese forms and line breaks.

    A label that contains a separator must be in double quotes. Square brackets around the whole
    list are ignored.

    >>> parse_label_list('007, "Smith, J", 拖轮')
    ('007', 'Smith, J', '拖轮')
    """
    csv_text = re.sub(r'("[^"]*")|[，;；、]', lambda match: match[1] or ",", text)
    csv_text = re.sub(r"^\s*\[(.*)\]\s*$", r"\1", csv_text, flags=re.S)
    try:
        rows = list(csv.reader(csv_text.splitlines(), skipinitialspace=True))
    except csv.Error as error:
        raise TrackMinerError(
            "The list '{text}' cannot be read: {reason}. Separate the items with commas, and put "
            "double quotes around an item that contains a comma.",
            text=text[:200],
            reason=error,
        ) from error
    return tuple(item.strip() for row in rows for item in row if item.strip())


def format_label(label: object) -> str:
    """Return `label` as the text that a user would type: the float 7.0 becomes "7"."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def mark_selected_labels(labels: LabelArray, selected_texts: tuple[str, ...]) -> BoolArray:
    """Return whether the text of each label is in `selected_texts`. An empty tuple selects all."""
    if not selected_texts:
        return np.ones(len(labels), dtype=bool)
    items = labels.tolist()
    selected_items = {
        item
        for item in set(items)
        if item is not None and format_label(item).strip() in selected_texts
    }
    return np.fromiter(map(selected_items.__contains__, items), bool, len(items))


def find_label_indices(labels: LabelArray, query_labels: LabelArray) -> IndexArray:
    """Return the index in `labels` of each of `query_labels`, or -1 if it is absent.

    Labels are compared as text, because one layer may hold 7 and another "7".

    >>> find_label_indices(np.array([7, 9]), np.array(["9", "07"])).tolist()
    [1, -1]
    """
    index_by_text = {format_label(label): index for index, label in enumerate(labels.tolist())}
    unique_queries, codes = factorize(query_labels)
    indices = [index_by_text.get(format_label(label), -1) for label in unique_queries.tolist()]
    return np.array(indices, dtype=np.int64)[codes]


def lookup_object_names(object_ids: LabelArray, names: Mapping[str, str]) -> LabelArray:
    """Return the name of each object, or the text of its id if `names` has none. None stays None.

    >>> lookup_object_names(np.array([7, 9]), {"7": "Liz"}).tolist()
    ['Liz', '9']
    """
    if object_ids.dtype.kind == "O":
        is_missing = np.array([object_id is None for object_id in object_ids.tolist()])
        if is_missing.any():
            object_names = np.full(len(object_ids), None)
            object_names[~is_missing] = lookup_object_names(object_ids[~is_missing], names)
            return object_names
    unique_ids, codes = factorize(object_ids)
    id_texts = map(format_label, unique_ids.tolist())
    return np.array([names.get(id_text, id_text) for id_text in id_texts], dtype=object)[codes]


def find_unmatched_labels(selected_texts: tuple[str, ...], *columns: LabelArray) -> list[str]:
    """Return the items of `selected_texts` that match no label in any of `columns`.

    >>> find_unmatched_labels(("7", "07"), np.array([7, 9]))
    ['07']
    """
    if not selected_texts:
        return []
    label_texts = {
        format_label(label).strip() for column in columns for label in set(column.tolist())
    }
    return [text for text in selected_texts if text not in label_texts]
