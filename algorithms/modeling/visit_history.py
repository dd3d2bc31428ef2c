"""The training data of a visit model, with the same interface as `TrackHistory`.

`Visits` has a row for each period that an object spent at a place. `BaseModel` uses either history
class through that interface. A full fit (or refit) computes a model from all its training data, and
an update extends it with only the new data. Before a refit, `BaseModel` calls `merge_for_refit` to
count all data as fitted, and `apply_fix_limit` to drop the oldest data above a size limit, which
only tracks have. It then fits the model to `fitted_data`. A `Space` is the Earth or a plane, and
points are 3-D Cartesian positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.operations import mark_run_starts
from ..arrays.types import AnyArray
from ..data.fix_store import MergeCounts, require_same_space
from ..data.id_types import unify_ids
from ..data.visits import Visits
from ..geometry.geodesy import EARTH, PLANE, Space, is_on_earth
from .serialization import Serializer, deserialize_value


@dataclass(frozen=True)
class VisitHistoryUpdate:
    """The result of `VisitHistory.merge_rows`."""

    history: VisitHistory
    """The history including the new visits."""
    merge_counts: MergeCounts
    """How many of the given visits were new, corrections or duplicates."""
    needs_refit: bool = False
    """Whether a refit is needed because the stored ids changed type.

    Visits that arrive out of order need none, because every update reads all visits.
    """


@dataclass(frozen=True, eq=False)
class VisitHistory:
    """All visits that a model has received."""

    visits: Visits
    """The visits, sorted by object and start time."""
    n_fitted_visits: int
    """The number of visits at the latest full fit."""

    @classmethod
    def from_dataset(cls, visits: Visits) -> VisitHistory:
        """Create a history in which all `visits` count as fitted."""
        return cls(visits, len(visits))

    @classmethod
    def deserialize(cls, metadata: dict[str, Any], arrays: dict[str, AnyArray]) -> VisitHistory:
        """Create a history from the `metadata` and `arrays` of a model file."""
        columns = {
            name: deserialize_value(value, arrays) for name, value in metadata["visits"].items()
        }
        visits = Visits(
            object_ids=columns["object_ids"],
            place_ids=columns["place_ids"],
            start=columns["start"],
            end=columns["end"],
            points=columns["points"],
            complete=columns["complete"],
            row=np.arange(len(columns["start"])),
            space=PLANE if metadata["planar"] else EARTH,
            names=metadata["names"],
        )
        return cls(visits, metadata["n_learned"])

    def serialize(self, serializer: Serializer) -> dict[str, Any]:
        """Return the history's metadata, and add its arrays to `serializer`.

        The keys are stored in model files, and must never change.
        """
        return {
            "planar": not is_on_earth(self.space),
            "names": self.names,
            "n_learned": self.n_fitted_visits,
            "visits": {
                "object_ids": serializer.serialize_value(self.visits.object_ids),
                "place_ids": serializer.serialize_value(self.visits.place_ids),
                "start": serializer.serialize_value(self.visits.start),
                "end": serializer.serialize_value(self.visits.end),
                "points": serializer.serialize_value(self.visits.points),
                "complete": serializer.serialize_value(self.visits.complete),
            },
        }

    def merge_for_refit(self) -> VisitHistory:
        """Return a history in which all visits count as fitted."""
        return VisitHistory.from_dataset(self.visits)

    def apply_fix_limit(self) -> tuple[VisitHistory, None]:
        """Return the history unchanged: visits have no limit."""
        return self, None

    @property
    def fitted_data(self) -> Visits:
        """The data for a full fit, which are all visits."""
        return self.visits

    @property
    def row_counts(self) -> tuple[int, int]:
        """The number of visits at the latest full fit, and the number added since."""
        return self.n_fitted_visits, len(self.visits) - self.n_fitted_visits

    @property
    def space(self) -> Space:
        """The coordinate space of the visits."""
        return self.visits.space

    @property
    def names(self) -> dict[str, str]:
        """The display name of each object that has one, keyed by the text of its id."""
        return self.visits.names

    @property
    def start_time(self) -> float:
        """The Unix time of the first arrival, or infinity if there are no visits."""
        return float(self.visits.start.min(initial=np.inf))

    @property
    def end_time(self) -> float:
        """The Unix time of the last departure, or minus infinity if there are no visits."""
        return float(self.visits.end.max(initial=-np.inf))

    def merge_rows(self, new_visits: Visits) -> VisitHistoryUpdate:
        """Return the result of adding `new_visits`.

        A new visit replaces a stored one with the same object, place and start time. It counts as
        a correction if its end time differs.
        """
        stored_visits = self.visits
        if not len(new_visits):
            return VisitHistoryUpdate(self, MergeCounts())
        stored_object_ids, new_object_ids = unify_ids(
            stored_visits.object_ids, new_visits.object_ids
        )
        stored_place_ids, new_place_ids = unify_ids(stored_visits.place_ids, new_visits.place_ids)
        has_converted_ids = (
            stored_object_ids is not stored_visits.object_ids
            or stored_place_ids is not stored_visits.place_ids
        )
        stored_visits = replace(
            stored_visits, object_ids=stored_object_ids, place_ids=stored_place_ids
        )
        new_visits = replace(new_visits, object_ids=new_object_ids, place_ids=new_place_ids)
        if stored_visits.points is not None and new_visits.points is not None:
            require_same_space(stored_visits.space, new_visits.space)
        combined = _fill_optional_columns(stored_visits, new_visits).concatenate_visits(
            _fill_optional_columns(new_visits, stored_visits)
        )
        order = np.lexsort((combined.place_index, combined.start, combined.object_index))
        is_first_version = mark_run_starts(
            combined.object_index[order], combined.start[order], combined.place_index[order]
        )
        is_last_version = np.roll(is_first_version, -1)
        n_replaced = int((~is_first_version).sum())
        n_corrected = int((~is_first_version & mark_run_starts(combined.end[order])).sum())
        merge_counts = MergeCounts(
            n_new=len(new_visits) - n_replaced,
            n_corrected=n_corrected,
            n_duplicates=n_replaced - n_corrected,
        )
        visits = replace(
            combined.select(order[is_last_version]),
            space=new_visits.space if stored_visits.points is None else stored_visits.space,
        )
        history = VisitHistory(visits, self.n_fitted_visits)
        return VisitHistoryUpdate(history, merge_counts, needs_refit=has_converted_ids)


def _fill_optional_columns(visits: Visits, other_visits: Visits) -> Visits:
    """Return `visits` with `complete`, and with `points` if `other_visits` has them.

    `Visits.concatenate_visits` would drop a column that only one part has.
    """
    if visits.points is None and other_visits.points is not None:
        visits = replace(visits, points=np.full((len(visits), 3), np.nan))
    return replace(visits, complete=visits.is_complete)
