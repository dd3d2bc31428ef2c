"""Reading Movebank's quality flag, which marks rows as outliers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays.types import BoolArray, IndexArray

QUALITY_FIELD = "visible"
"""The Movebank field that is false where the study's owner or a filter has marked an outlier."""
_FALSE_TEXTS = ("false", "f", "0", "0.0")


def mark_false_values(labels: Sequence[object], codes: IndexArray) -> BoolArray:
    """Return, for each index in `codes`, whether that item of `labels` means false.

    The code -1 stands for NULL, which does not count as false.

    >>> mark_false_values(["TRUE", "False", 0], np.array([0, 1, 2, -1])).tolist()
    [False, True, True, False]
    """
    is_false = [str(label).strip().lower() in _FALSE_TEXTS for label in labels]
    return np.array([*is_false, False])[codes]
