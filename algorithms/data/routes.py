"""The assigned route of each fix, such as a bus line, stored as a number in `Tracks.route_code`."""

from __future__ import annotations

import hashlib

import numpy as np

from ..arrays.types import AnyArray
from .input_columns import encode_ids
from .labels import format_label
from .tracks import Tracks

_CODE_SIZE_BYTES = 6
"""A float holds an integer of this size exactly."""


def attach_routes(tracks: Tracks, routes: AnyArray | None) -> Tracks:
    """Return `tracks` with the `route_code` of `routes`, which has a label for each input row.

    The code is a hash of the label's text, so it is the same in every dataset. Model files store
    it, so the hash must never change. A missing label becomes NaN.
    """
    if routes is None:
        return tracks
    labels, label_index = encode_ids(routes)
    codes = [
        int.from_bytes(
            hashlib.sha256(format_label(label).strip().encode()).digest()[:_CODE_SIZE_BYTES]
        )
        for label in labels.tolist()
    ]
    return tracks.replace_columns(route_code=np.array([*codes, np.nan])[label_index[tracks.row]])
