"""Fitting and updating the `RouteState` of one or more route methods on the same fixes.

The methods share the trip segmentation and the derived settings, which are computed once. The forecast
horizon is how far ahead a position is predicted. A model's history is all training data that it has
received. `PersistentState` holds what a refit must preserve: the derived settings.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...data.tracks import Tracks
from ...modeling.base import PersistentState, TrackModel
from ...modeling.history import HistoryUpdate
from ...progress import ProgressCallback, create_subprogress
from ...segmentation.incremental_trips import TripSegmenter
from .choices import RouteChoices
from .error_radius import ErrorRadiusModel
from .event_forecaster import EventForecaster
from .forecast import RoutePredictor
from .gap_calibration import fit_gap_radius_factor
from .state import RouteState
from .straight_predictor import StraightPredictor


def fit_route_states(
    tracks: Tracks,
    predictor_classes: Sequence[type[RoutePredictor]],
    choices: RouteChoices,
    ranks_next_cells: bool,
    persistent_state: PersistentState,
    progress: ProgressCallback,
) -> tuple[list[RouteState], PersistentState]:
    """Fit one state for each of `predictor_classes`, of which the slowest should come first.

    The horizon and the resolution persist once a trip has finished.
    """
    choices = replace(choices, **persistent_state.settings)
    segmenter, segmentation = TripSegmenter.from_tracks(
        tracks, choices.max_gap, create_subprogress(progress, 0, 0.1)
    )
    has_finished_trips = len(segmentation.finished_trips) > 0
    trips = segmentation.finished_trips if has_finished_trips else segmentation.unfinished_trips
    settings = replace(
        choices.resolve_defaults(tracks, trips),
        ranks_next_cells=ranks_next_cells,
        stay_rule=segmenter.rule.stays,
    )
    if has_finished_trips:
        persistent_settings = {"horizon": settings.horizon, "resolution": settings.resolution}
        persistent_state = replace(persistent_state, settings=persistent_settings)
    straight_predictor = StraightPredictor(settings, ErrorRadiusModel())
    if tracks.reported_speed_mps is not None and tracks.reported_course_deg is not None:
        straight_predictor = StraightPredictor.fit(segmentation, settings)
    median_trip_s = float(np.median(trips.duration_s)) if len(trips) else 0.0

    states = []
    subprogresses = _split_progress(create_subprogress(progress, 0.1, 1), len(predictor_classes))
    for predictor_class, subprogress in zip(predictor_classes, subprogresses, strict=True):
        predictor = predictor_class.fit(segmentation, settings, subprogress)
        forecaster = EventForecaster(tracks, settings, predictor, straight_predictor, median_trip_s)
        state = RouteState(settings, segmenter, predictor, straight_predictor, forecaster)
        if not predictor.matches_from_trip_start:
            factor = fit_gap_radius_factor(
                tracks, settings.horizon, segmenter.max_gap_s, state.compute_forecast
            )
            state = replace(state, gap_radius_factor=factor)
        states.append(state)
    return states, persistent_state


def update_route_states(
    states: Sequence[RouteState], history_update: HistoryUpdate, progress: ProgressCallback
) -> list[RouteState]:
    """Return `states`, from one call of `fit_route_states`, with the later fixes of `history_update`."""
    segmenter, segmentation = states[0].segmenter.append_fixes(
        history_update.new_tracks, create_subprogress(progress, 0, 0.2)
    )
    recent_history = replace(segmentation, input_tracks=history_update.history.appended_data)
    subprogresses = _split_progress(create_subprogress(progress, 0.2, 1), len(states))
    return [
        replace(
            state,
            segmenter=segmenter,
            predictor=state.predictor.with_recent_history(recent_history, subprogress),
        )
        for state, subprogress in zip(states, subprogresses, strict=True)
    ]


class MultiMethodRouteModel(TrackModel[list[RouteState]]):
    """The states that a separate `RouteModel` for each of `predictor_classes` would have."""

    def __init__(
        self,
        predictor_classes: Sequence[type[RoutePredictor]],
        choices: RouteChoices,
        ranks_next_cells: bool,
    ) -> None:
        super().__init__()
        self.predictor_classes = predictor_classes
        self.choices = choices
        self.ranks_next_cells = ranks_next_cells

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[list[RouteState], PersistentState]:
        """Fit all methods on `tracks`."""
        return fit_route_states(
            tracks,
            self.predictor_classes,
            self.choices,
            self.ranks_next_cells,
            persistent_state,
            progress,
        )

    def _update_state(
        self, states: list[RouteState], history_update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[list[RouteState], PersistentState]:
        """Return `states` updated with the later fixes of `history_update`, without a refit."""
        return update_route_states(states, history_update, progress), self._persistent_state


def _split_progress(progress: ProgressCallback, n_parts: int) -> list[ProgressCallback]:
    """Return `n_parts` callbacks. Each but the last gets half of the remaining range of `progress`."""
    starts = [1 - 0.5**index for index in range(n_parts)]
    return [create_subprogress(progress, *bounds) for bounds in pairwise([*starts, 1])]
