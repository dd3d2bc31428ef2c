"""Conversion of arguments that hold a label for each row, such as the tasks of fixes or visits."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.types import LabelArray
from ..data.input_columns import to_column_array
from ..errors import TrackMinerError


def validate_label_count(argument: str, values: ArrayLike, min_count: int) -> None:
    """Raise an error that names `argument`, unless `values` is a column of at least `min_count`."""
    shape = np.shape(values)
    if len(shape) != 1 or shape[0] < min_count:
        raise TrackMinerError(
            "`{argument}` has the shape {shape}, but needs one value for each of {count:,} rows.",
            argument=argument,
            shape=shape,
            count=min_count,
        )


def to_label_column(argument: str, values: ArrayLike, min_count: int) -> LabelArray:
    """Return the validated `values` as objects, with None for each missing one, such as NaN."""
    validate_label_count(argument, values, min_count)
    labels = np.array(values, dtype=object)
    labels[np.ma.getmaskarray(to_column_array(values))] = None
    labels[labels != labels] = None
    return labels
