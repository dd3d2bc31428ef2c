"""`RoutineModel`: a routine with the common model interface of `fit`, `update`, `predict` and `save`.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00. A model's history is all training data that it has received. `PersistentState`
holds what a refit must preserve: the derived settings and the assigned ids. An `IdRegistry` stores
the position of each numbered item, so that the item keeps its number when the model is fitted
again. Here the items are places, and a number is a zero-based place id. A roaming place is a
pseudo-place that stands for the time that an object spends at none of its places.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays.types import FloatArray, IndexArray
from ...data.settings import Arguments, validate_argument
from ...data.tracks import Tracks
from ...modeling.base import PersistentState, TrackModel
from ...modeling.history import HistoryUpdate
from ...modeling.id_registry import IdRegistry, compute_object_hash_coordinate
from ...progress import ProgressCallback, discard_progress
from .frequent_locations import derive_routine_place_size
from .learning import add_tracks_to_routine
from .queries import RoutinePrediction, ask, predict_routine_places
from .ranking import RoutineRanking, rank_places
from .routine import Routine, RoutineSettings


@dataclass(frozen=True)
class _FittedRoutine:
    """The fitted state of a `RoutineModel`."""

    routine: Routine
    """The routine that was learned from the history."""

    @cached_property
    def ranking(self) -> RoutineRanking:
        """The ranked places, computed on first use."""
        return rank_places(self.routine)


class RoutineModel(TrackModel[_FittedRoutine]):
    """A model of where each object usually is at each time of day, which can be updated with new days.

    Parameters
    ----------
    method : {"auto", "k-means"}, default "auto"
        `auto` detects places for each object and counts the dwell time at them. `k-means` counts fixes
        in regions that all objects share.
    k : int, default 8
        For `k-means`: the number of regions. `update` does not change the regions that `fit` found, as in
        the published method.
    **settings
        `zone_name`, `slots`, `place_size`, `weekends` and `max_gap`, as in `RoutineSettings`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> model = RoutineModel(zone_name="UTC").fit(simulate("fleet", 4).tracks)
    >>> model.predict([2], when="2024-01-09 10:00", top=1).table["slot"].tolist()
    ['09:00-12:00']
    """

    STORED_NAME = "RoutineModel"

    def __init__(
        self, method: str = RoutineSettings.method, *, k: int = Arguments.n_regions, **settings: Any
    ) -> None:
        self.requested_settings = RoutineSettings.from_keywords(method=method, **settings)
        super().__init__(
            method=self.requested_settings.method,
            k=validate_argument("n_regions", k=k),
            zone_name=self.requested_settings.zone_name,
            slots=str(self.requested_settings.slots),
            place_size=self.requested_settings.place_size,
            weekends=self.requested_settings.weekends,
            max_gap=self.requested_settings.max_gap,
        )

    @property
    def routine(self) -> Routine:
        """The fitted routine."""
        return self.fitted_state.routine

    def predict(
        self,
        current: Tracks | ArrayLike | None = None,
        *,
        when: Any = None,
        top: int = Arguments.top,
        progress: ProgressCallback = discard_progress,
    ) -> RoutinePrediction:
        """Predict where each object is at a specified time.

        Parameters
        ----------
        current : Tracks, scalar or sequence, optional
            The objects, as tracks or as ids. The default is all objects of the model.
        when : scalar or sequence, optional
            One time for all objects, or one for each. The default is the time of each track's last fix if
            `current` is tracks, and otherwise the time of the last fix in the training data.
        top : int, default 3
            The maximum number of places for each object.
        progress : callable, optional
            Not called. It is accepted so that all models have the same interface.

        Returns
        -------
        RoutinePrediction
            The predicted places, with their `table`.
        """
        routine = self.fitted_state.routine
        ranking = self.fitted_state.ranking
        if isinstance(current, Tracks):
            object_ids: Any = current.object_ids
        else:
            object_ids = routine.object_ids if current is None else current
        if when is not None:
            return ask(routine, ranking, object_ids, when, top)
        query_time = (
            current.end_time
            if isinstance(current, Tracks)
            else np.full(np.size(object_ids), self.history.end_time)
        )
        return predict_routine_places(
            ranking, np.atleast_1d(object_ids), query_time, validate_argument(top=top)
        )

    def _validate_dataset(self, tracks: Tracks) -> None:
        """Raise an error unless `tracks` has one track per object."""
        tracks.require_one_track_per_object()

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[_FittedRoutine, PersistentState]:
        """Fit a routine to `tracks`, keeping the time zone, regions and place ids of `persistent_state`."""
        id_registry = persistent_state.id_registry
        settings = replace(self.requested_settings, **persistent_state.settings)
        settings = settings.resolve_time_zone(tracks)
        if settings.method == "auto":
            settings = replace(
                settings, place_size=settings.place_size or derive_routine_place_size(tracks)
            )
        empty_routine = Routine.create_empty(settings, tracks.space, tracks.object_ids.dtype)
        if settings.method == "k-means" and len(id_registry):
            # The registry stores each region as a 3-D center followed by its bounding box.
            centers, boxes = np.split(id_registry.positions, [3], axis=1)
            empty_routine = replace(
                empty_routine,
                place_centers=centers,
                place_boxes=boxes,
                is_roaming=np.zeros(len(boxes), dtype=bool),
            )
        routine, _ = add_tracks_to_routine(empty_routine, tracks, self.parameters["k"], progress)
        n_places = len(routine.place_centers)
        zero_based_ids: IndexArray = np.arange(n_places)
        if settings.method == "auto":
            zero_based_ids = id_registry.assign_numbers(
                _build_registry_positions(routine),
                group_index=np.arange(n_places),
                n_groups=n_places,
                max_distance=settings.place_size,
            )
        routine, id_registry = _register_place_ids(routine, zero_based_ids, id_registry)
        return _FittedRoutine(routine), PersistentState(
            {"zone_name": settings.zone_name}, id_registry
        )

    def _update_state(
        self, fitted_state: _FittedRoutine, update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[_FittedRoutine, PersistentState]:
        """Add the new tracks of `update`. Existing places keep their ids, and new ones get unused ids."""
        previous_routine = fitted_state.routine
        id_registry = self._persistent_state.id_registry
        routine, _ = add_tracks_to_routine(
            previous_routine, update.new_tracks, self.parameters["k"], progress
        )
        n_existing_places = len(previous_routine.place_centers)
        n_new_places = len(routine.place_centers) - n_existing_places
        zero_based_ids = np.append(
            previous_routine.get_place_ids(np.arange(n_existing_places)) - 1,
            len(id_registry) + np.arange(n_new_places),
        )
        routine, id_registry = _register_place_ids(routine, zero_based_ids, id_registry)
        return _FittedRoutine(routine), self._with_id_registry(id_registry)


def _register_place_ids(
    routine: Routine, zero_based_ids: IndexArray, id_registry: IdRegistry
) -> tuple[Routine, IdRegistry]:
    """Return `routine` with `zero_based_ids` for its places, and `id_registry` with their positions."""
    id_registry = id_registry.with_positions(zero_based_ids, _build_registry_positions(routine))
    return replace(routine, zero_based_place_ids=zero_based_ids), id_registry


def _build_registry_positions(routine: Routine) -> FloatArray:
    """Return the row that the id registry stores for each place.

    For `k-means` it has 7 values: the region's center and bounding box. For `auto` it has 4: the place's
    center, and a coordinate that separates the places of different objects.
    """
    if routine.settings.method == "k-means":
        return np.hstack([routine.place_centers, routine.place_boxes])
    object_coordinate = compute_object_hash_coordinate(routine.object_ids)
    place_object_coordinate = np.zeros(len(routine.place_centers))
    place_object_coordinate[routine.place_index] = object_coordinate[routine.object_index]
    return np.column_stack([routine.place_centers, place_object_coordinate])
