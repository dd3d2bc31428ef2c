"""The object id of each imported row: the value of its id column, or else the name of its file."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ...algorithms.arrays.operations import encode_composite_key, find_unique_values
from ...algorithms.arrays.types import IndexArray, LabelArray
from ...algorithms.batch.object_ids import derive_file_ids, resolve_object_ids
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.data.labels import format_label
from .groups import GroupFixes
from .tables import SourceTable


def assign_object_ids(all_fixes: list[GroupFixes], id_source: str) -> tuple[LabelArray, IndexArray]:
    """Return the sorted object ids, and the index of each row's id in them, or -1 if it has none.

    `id_source` is one of `ID_SOURCES`. The ids are integers if those of all readable rows are.
    """
    table_names = _derive_table_ids([table for fixes in all_fixes for table in fixes.group.tables])
    encoded = [_encode_labels(fixes, table_names, id_source) for fixes in all_fixes]
    labels_by_table = []
    for fixes, (labels, codes) in zip(all_fixes, encoded, strict=True):
        is_readable = (codes >= 0) & np.isfinite(fixes.values["x"])
        is_readable &= np.isfinite(fixes.times.unix_time) | fixes.times.is_ambiguous
        bounds = np.cumsum([table.row_count for table in fixes.group.tables])[:-1]
        for table_codes in np.split(np.where(is_readable, codes, -1), bounds):
            labels_by_table.append(
                {labels[code] for code in find_unique_values(table_codes).tolist() if code >= 0}
            )
    id_by_label = resolve_object_ids(labels_by_table)
    object_ids = sorted(set(id_by_label.values()))
    index_by_id = {object_id: index for index, object_id in enumerate(object_ids)}
    index_by_label = {label: index_by_id[object_id] for label, object_id in id_by_label.items()}
    # A label that only unreadable rows have, such as "Total", gets any index: its rows are skipped.
    object_index = [
        np.array([*(index_by_label.get(label, 0) for label in labels), -1])[codes]
        for labels, codes in encoded
    ]
    has_integers = all(isinstance(object_id, int) for object_id in object_ids)
    return np.array(object_ids, dtype=np.int64 if has_integers else object), np.concatenate(
        object_index
    )


def _derive_table_ids(tables: list[SourceTable]) -> dict[int, str]:
    """Return a distinct name for each of `tables`, by its `id`: the file's, and any sheet's."""
    table_counts = Counter(table.path for table in tables)
    names_by_path = dict(zip(table_counts, derive_file_ids(list(table_counts)), strict=True))
    return {
        id(table): names_by_path[table.path]
        + (f"/{table.layer_name}" if table_counts[table.path] > 1 else "")
        for table in tables
    }


def _encode_labels(
    fixes: GroupFixes, table_names: dict[int, str], id_source: str
) -> tuple[list[str], IndexArray]:
    """Return the ids of one group as text, and each row's index among them, or -1."""
    group = fixes.group
    if id_source != "auto":
        labels = [
            {"file name": table_names[id(table)], "directory name": table.path.parent.name}.get(
                id_source, "1"
            )
            for table in group.tables
        ]
        return labels, group.table_index
    sources, source_index = group.encode_sources()
    # The names of lines and tracks need the file's name only if there are several files.
    prefixes = [
        f"{table_names[id(table)]}/" if len(table_names) > 1 else "" for table, _ in sources
    ]
    source_names = [
        prefix + name if name else table_names[id(table)]
        for prefix, (table, name) in zip(prefixes, sources, strict=True)
    ]
    if not group.mapping.ids:
        return source_names, source_index
    values, codes = encode_ids(fixes.values["ids"])
    labels = [format_label(value) for value in values.tolist()]
    if not group.mapping.has_ids_per_source:
        return labels, codes
    keys = encode_composite_key(source_index, codes + 1)
    _, row_index, pair_codes = np.unique(keys, return_index=True, return_inverse=True)
    pair_labels = [prefixes[source_index[row]] + labels[codes[row]] for row in row_index]
    return pair_labels, np.where(codes < 0, -1, pair_codes)
