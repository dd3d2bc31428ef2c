"""Converting the columns that callers pass to arrays, and encoding columns of ids."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays.operations import (
    factorize,
    sum_by_keys,
)
from ..arrays.types import AnyArray, IndexArray, LabelArray
from ..errors import TrackMinerError
from .labels import format_label


def to_column_array(values: Any) -> AnyArray:
    """Convert `values` to an array, which is masked where a pandas column has missing values."""
    if not hasattr(values, "isna") or not (is_missing := np.asarray(values.isna())).any():
        return np.asanyarray(values)
    present_values = np.asarray(values[~is_missing])
    column = np.ma.masked_all(len(is_missing), present_values.dtype)
    column[~is_missing] = present_values
    return column


def encode_ids(ids: LabelArray) -> tuple[LabelArray, IndexArray]:
    """Factorize `ids`, treating masked values, NaN, None and blank text as missing.

    Returns
    -------
    labels : array of shape (n_labels,)
        The distinct ids in ascending order. Text is returned as `str` objects.
    codes : array of int, of shape (n_rows,)
        The index of each row's id in `labels`, or -1 if the id is missing.
    """
    values = np.ma.getdata(ids)
    is_present = ~np.ma.getmaskarray(ids)
    if values.dtype.kind == "f":
        is_present &= ~np.isnan(values)
    elif values.dtype.kind == "O":
        is_present &= (values != None) & (values == values)  # noqa: E711 (element-wise)
    try:
        labels, codes = factorize(values if is_present.all() else values[is_present])
    except TypeError:
        raise TrackMinerError(
            "The id column contains both text and numbers. Convert all ids to text."
        ) from None
    if len(codes) < len(values):
        present_codes = codes
        codes = np.full(len(values), -1, dtype=np.int64)
        codes[is_present] = present_codes
    if labels.dtype.kind in "OSU":
        items = [item.decode() if isinstance(item, bytes) else item for item in labels.tolist()]
        labels = np.array(items, dtype=object)
        blank_codes = [
            code for code, item in enumerate(items) if isinstance(item, str) and not item.strip()
        ]
        if blank_codes:
            codes[np.isin(codes, blank_codes)] = -1
    return labels, codes


def find_most_common_per_object(
    object_ids: LabelArray, values: LabelArray | None
) -> dict[str, str]:
    """Return each object's most common non-missing value, as text keyed by the text of its id.

    `object_ids` and `values` have shape (n_rows,). The result is empty if `values` is None.
    """
    if values is None:
        return {}
    unique_ids, object_index = encode_ids(object_ids)
    unique_values, value_index = encode_ids(values)
    is_present = (object_index >= 0) & (value_index >= 0)
    object_index = object_index[is_present]
    value_index = value_index[is_present]
    pair_row_index, pair_counts = sum_by_keys(np.ones(len(value_index)), object_index, value_index)
    # In ascending order of count, an object's most common value overwrites its other values.
    pair_row_index = pair_row_index[np.argsort(pair_counts, kind="stable")]
    pairs = zip(
        unique_ids[object_index[pair_row_index]].tolist(),
        unique_values[value_index[pair_row_index]].tolist(),
        strict=True,
    )
    return {format_label(object_id): format_label(value).strip() for object_id, value in pairs}
