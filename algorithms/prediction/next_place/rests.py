"""`Rests`: whole stationary periods, from which departures are predicted.

Stay detection splits one period into several stays if the object drifts or shifts a little. A rest is
a run of consecutive stays between which the object did not leave, which means to move farther than
the place size. A rest is censored if its arrival or its departure was not observed, because of a gap
or an end of the data. Its duration is then a lower bound. `StayRecords` is a table of stays.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import mark_run_starts, norm
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...places.detection import PlaceGrouping
from .transitions import StayRecords


@dataclass(frozen=True)
class Rests(ColumnarData):
    """A table of rests, sorted by group and time. Each array has one row for each rest."""

    group_index: IndexArray
    """The index of the object or, in the rests of queries, of the query."""
    stay_index: IndexArray
    """The index of the rest's first stay in the `StayRecords`."""
    place_index: IndexArray
    """The place of its last stay, or `NO_PLACE_INDEX`."""
    start_time: FloatArray
    """The start of its first stay."""
    end_time: FloatArray
    """The end of its last stay."""
    is_censored: BoolArray
    """Whether the true duration may be longer than `end_time - start_time`."""

    @classmethod
    def from_stay_records(
        cls, stays: StayRecords, place_index: IndexArray, grouping: PlaceGrouping
    ) -> Rests:
        """Return the rests of `stays`, whose places are `place_index`, grouped by object."""
        shift_m = norm(stays.center - np.roll(stays.center, 1, axis=0))
        is_rest_start = (
            mark_run_starts(stays.object_index)
            | (
                np.maximum(stays.excursion_m, shift_m)
                > grouping.compute_place_sizes(stays.stay_radius_m)
            )
            | (stays.start_time - stays.previous_end_time > stays.max_stay_gap_s)
        )
        first_index = np.flatnonzero(is_rest_start)
        last_index = np.flatnonzero(np.roll(is_rest_start, -1))
        return cls(
            group_index=stays.object_index[first_index],
            stay_index=first_index,
            place_index=place_index[last_index],
            start_time=stays.start_time[first_index],
            end_time=stays.end_time[last_index],
            is_censored=~(
                stays.is_arrival_observed[first_index] & stays.is_departure_observed[last_index]
            ),
        )

    def find_rest_index(self, stay_index: IndexArray) -> IndexArray:
        """Return the index of the rest that contains each stay in `stay_index`."""
        return self.stay_index.searchsorted(stay_index, "right") - 1
