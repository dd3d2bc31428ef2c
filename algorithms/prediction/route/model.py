"""The public interface of route prediction: `RouteModel` and `predict_routes`.

The forecast horizon is how far ahead a position is predicted. The lead time is the time from a
track's last fix to its predicted position: the horizon plus the age of that fix. The lookback
period is the past that a prediction may read: `LOOKBACK_HORIZONS` horizons before the last fix. A
predictor that `matches_from_trip_start` reads the current trip instead. A track has timed out (is
stale) if its last fix is too old to predict from. A model's history is all training data that it has
received. `PersistentState` holds what a refit must preserve: the derived settings.
"""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from ...arrays.operations import mark_run_starts
from ...arrays.read_only import freeze_arrays
from ...data.fix_store import require_same_space
from ...data.id_types import sort_by_object
from ...data.settings import Arguments, validate_argument
from ...data.tracks import Tracks
from ...data.zones import Zones
from ...modeling.base import PersistentState, TrackModel
from ...modeling.history import HistoryUpdate
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...segmentation.cell_traversals import require_hexagon_support
from ...segmentation.continuity import is_recently_observed
from ...segmentation.trips import estimate_current_time
from ..events.arrivals import ArrivalDetector
from ..events.results import ArrivalPrediction, EncounterPrediction
from .blend_predictor import BlendPredictor
from .choices import RouteChoices
from .cursors import LOOKBACK_HORIZONS, has_reported_velocity
from .fitting import fit_route_states, update_route_states
from .forecast import RoutePredictor, RouteSettings
from .results import RoutePrediction
from .state import RouteState, compute_start_times
from .straight_predictor import StraightPredictor
from .tree_predictor import PrefixTreePredictor

ROUTE_PREDICTOR_CLASSES: dict[str, type[RoutePredictor]] = {
    "auto": BlendPredictor,
    "ps-tree": PrefixTreePredictor,
    "straight": StraightPredictor,
}
"""The implementation of each value of the `method` parameter."""


class RouteModel(TrackModel[RouteState]):
    """A route prediction model that is fitted once, updated with new fixes, and queried quickly.

    Parameters
    ----------
    method : {"auto", "ps-tree", "straight"}, default "auto"
        `auto` blends similar past tracks with the current motion. `ps-tree` matches sequences of
        H3 cells in a prefix tree. `straight` extrapolates at constant velocity.
    ranks_next_cells : bool, default False
        Whether to also learn which H3 cell is entered next, for `forecast.next_cells`.
    **choices
        The fields of `RouteChoices`. A horizon and a resolution that `fit` derives do not change
        in later updates.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("fleet", 4).tracks
    >>> model = RouteModel(horizon=600).fit(tracks.until(np.median(tracks.time)))
    >>> len(model.update(tracks).predict(tracks).positions)
    4
    """

    STORED_NAME = "RouteModel"

    def __init__(
        self,
        method: str = Arguments.route_method,
        *,
        ranks_next_cells: bool = False,
        **choices: Any,
    ) -> None:
        self.method = validate_argument("route_method", method=method)
        self.choices = RouteChoices.from_keywords(**choices)
        super().__init__(
            method=self.method,
            ranks_next_cells=validate_argument("boolean", ranks_next_cells=ranks_next_cells),
            horizon=self.choices.horizon,
            resolution=self.choices.resolution,
            max_gap=self.choices.max_gap,
            min_count=self.choices.min_count,
            min_share=self.choices.min_share,
        )

    @property
    def predictor_class(self) -> type[RoutePredictor]:
        """The class that implements `method`."""
        return ROUTE_PREDICTOR_CLASSES[self.method]

    @property
    def settings(self) -> RouteSettings:
        """The settings of the fitted model, including the derived values."""
        return self.fitted_state.settings

    def predict(
        self,
        current: Tracks | None = None,
        *,
        as_of: Any = None,
        progress: ProgressCallback = discard_progress,
    ) -> RoutePrediction:
        """Predict the route of each track, and its position at the end of the forecast horizon.

        Parameters
        ----------
        current : Tracks, optional
            The tracks to continue. By default, the trips in progress in the training data.
        as_of : float, datetime or str, optional
            The time at which the horizon starts; a number is Unix seconds. Later fixes of
            `current` are ignored, and its tracks that have timed out by then are skipped. By
            default it is each track's last fix or, without `current`, the dataset's latest fix.
        progress : callable, optional
            Called with the completed fraction, from 0 to 1.

        Returns
        -------
        RoutePrediction
            It has the tables `routes`, `cells` and `positions`.
        """
        state = self.fitted_state
        as_of = validate_argument(as_of=as_of)
        n_stale = 0
        if current is None:
            as_of = self._resolve_history_time(as_of)
            current = self._select_trips_in_progress(as_of)
        else:
            require_same_space(self.history.space, current.space)
            current, is_active = state.trim_tracks(current.until(as_of), as_of)
            current = current.select(is_active)
            n_stale = int((~is_active).sum())

        current_time = compute_start_times(current, as_of)
        lead_time_s = current_time - current.end_time + state.settings.horizon
        forecast = state.compute_forecast(current, lead_time_s, progress)
        trip_rule = state.segmenter.rule
        freeze_arrays((trip_rule, state.settings))
        return RoutePrediction(current, current_time, forecast, n_stale, trip_rule, state.settings)

    def predict_encounters(
        self,
        current: Tracks | None = None,
        max_distance: float | None = None,
        *,
        as_of: Any = None,
        min_probability: float = Arguments.min_probability,
        vertical_distance: float = Arguments.vertical_distance,
        progress: ProgressCallback = discard_progress,
    ) -> EncounterPrediction:
        """Predict which pairs of objects come within `max_distance` inside the forecast horizon.

        Stationary objects are included. A pair that is already that close is not listed. The first
        call with each distance calibrates the probabilities on the training data.

        Parameters
        ----------
        current : Tracks, optional
            The recent tracks of the objects. By default, the end of the training data.
        max_distance : float, optional
            The horizontal separation, in metres, at which two objects have an encounter. By default
            it is derived from the training data, as in `find_encounters`.
        as_of : float, datetime or str, optional
            The time at which the horizon starts, as in `predict`. By default it is the latest fix.
        min_probability : float, default 0.1
            Less probable encounters are not listed.
        vertical_distance : float, default 250
            Two objects with heights must also be within this many metres vertically. With
            `math.inf`, heights are ignored.
        progress : callable, optional
            Called with the completed fraction, from 0 to 1.

        Returns
        -------
        EncounterPrediction
            It has the tables `encounters` and `paths`.
        """
        min_probability = validate_argument(min_probability=min_probability)
        current, as_of = self._select_latest_tracks(current, as_of)
        detector = self.fitted_state.create_encounter_detector(max_distance, vertical_distance)
        if as_of is None and len(current):
            max_gap_s = float(self.fitted_state.segmenter.max_gap_s)
            as_of = estimate_current_time(current.end_time, max_gap_s)
            current = current.until(as_of)
        forecast = self.fitted_state.predict_events(
            self.history, detector, current, as_of, progress
        )
        return EncounterPrediction.from_forecast(forecast, detector.max_distance_m, min_probability)

    def predict_arrivals(
        self,
        current: Tracks | None,
        zones: Zones,
        *,
        as_of: Any = None,
        min_probability: float = Arguments.min_probability,
        progress: ProgressCallback = discard_progress,
    ) -> ArrivalPrediction:
        """Predict which objects enter each of `zones` inside the forecast horizon, and when.

        An object is not listed for a zone that it is already in. The first call with each set of
        zones calibrates the probabilities and the time intervals on the training data. If the
        horizon is longer than a typical trip, a next-place model is consulted too.

        Parameters
        ----------
        current : Tracks or None
            The recent tracks of the objects. With None, the end of the training data is used.
        zones : Zones
            The named polygons, such as berths, depots or restricted areas.
        as_of : float, datetime or str, optional
            The time at which the horizon starts, with the same default as in `predict`.
        min_probability : float, default 0.1
            Less probable arrivals are not listed. They still count in the table `by_zone`.
        progress : callable, optional
            Called with the completed fraction, from 0 to 1.

        Returns
        -------
        ArrivalPrediction
            It has the tables `arrivals`, `paths` and `by_zone`.
        """
        min_probability = validate_argument(min_probability=min_probability)
        current, as_of = self._select_latest_tracks(current, as_of)
        forecast = self.fitted_state.predict_events(
            self.history, ArrivalDetector(zones), current, as_of, progress
        )
        return ArrivalPrediction.from_forecast(forecast, zones, min_probability)

    def _resolve_history_time(self, as_of: float | None) -> float:
        """Return `as_of`, which must not precede the history's end, or by default that end."""
        self.require_as_of_not_before_history(as_of)
        if as_of is not None:
            return as_of
        max_gap_s = float(self.fitted_state.segmenter.max_gap_s)
        return estimate_current_time(self.history.object_end_times.end_time, max_gap_s)

    def _select_latest_tracks(
        self, current: Tracks | None, as_of: Any
    ) -> tuple[Tracks, float | None]:
        """Return each object's latest track in `current` or the history, and the resolved `as_of`."""
        as_of = validate_argument(as_of=as_of)
        if current is None:
            as_of = self._resolve_history_time(as_of)
            object_ids, end_time = self.history.object_end_times
            lookback_s = LOOKBACK_HORIZONS * self.settings.horizon
            current = self.history.select_fixes_since(object_ids, end_time - lookback_s)
        require_same_space(self.history.space, current.space)
        current = current.until(as_of)
        order = np.lexsort((-current.end_time, current.object_index))
        return current.select(order[mark_run_starts(current.object_index[order])]), as_of

    def _select_trips_in_progress(self, current_time: float) -> Tracks:
        """Return the history's trips that have not timed out, with the past that a forecast reads.

        They include the trips that have only their first fix, if that reports a velocity.
        """
        state = self.fitted_state
        segmenter = state.segmenter
        trips = segmenter.unfinished_trips
        trips = trips.select(is_recently_observed(trips, current_time, segmenter.max_gap_s))
        tracks = trips
        if (
            not self.predictor_class.matches_from_trip_start
            and self.history.fitted_data.trip_ids is None
        ):
            lookback_start_time = trips.end_time - LOOKBACK_HORIZONS * self.settings.horizon
            tracks = self.history.select_fixes_since(
                trips.object_ids, np.minimum(trips.start_time, lookback_start_time)
            )
        tracks = state.trim_tracks(tracks, None)[0].with_trip_ids(trips.trip_ids)

        starting_trips = segmenter.select_starting_trips()
        starting_trips = starting_trips.select(
            has_reported_velocity(starting_trips, starting_trips.last_fix_index)
            & is_recently_observed(starting_trips, current_time, segmenter.max_gap_s)
        )
        if not len(starting_trips):
            return tracks
        return sort_by_object(tracks.concatenate_tracks(starting_trips))

    def _validate_dataset(self, tracks: Tracks) -> None:
        """Raise `TrackMinerError` if the model needs H3 cells and `tracks` cannot have them."""
        if self.predictor_class.requires_hexagons or self.parameters["ranks_next_cells"]:
            require_hexagon_support(tracks)

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[RouteState, PersistentState]:
        """Fit on all `tracks`. The horizon and resolution persist once a trip has finished."""
        ranks_next_cells = self.parameters["ranks_next_cells"]
        (state,), persistent_state = fit_route_states(
            tracks,
            [self.predictor_class],
            self.choices,
            ranks_next_cells,
            persistent_state,
            progress,
        )
        return state, persistent_state

    def _update_state(
        self, state: RouteState, history_update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[RouteState, PersistentState]:
        """Return `state` updated with the later fixes of `history_update`, without a refit."""
        return update_route_states([state], history_update, progress)[0], self._persistent_state


def predict_routes(
    tracks: Tracks,
    current: Tracks | None = None,
    *,
    as_of: float | None = None,
    method: str = Arguments.route_method,
    choices: RouteChoices | None = None,
    progress: ProgressCallback = discard_progress,
) -> RoutePrediction:
    """Learn routes from `tracks`, and predict the routes and positions of trips in progress.

    Use `RouteModel` to reuse the fitted model.

    Parameters
    ----------
    tracks : Tracks
        The training data.
    current : Tracks, optional
        The tracks to continue. By default, the trips in progress in `tracks`.
    as_of : float, datetime or str, optional
        The time at which the forecast horizon starts; a number is Unix seconds. Later fixes are
        ignored. By default it is the end of `tracks` or, with `current`, each track's last fix.
    method : {"auto", "ps-tree", "straight"}, default "auto"
        The prediction method; see `RouteModel`.
    choices : RouteChoices, optional
        The forecast horizon and the other settings. By default they are derived from `tracks`.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    RoutePrediction
        It has the tables `routes`, `cells` and `positions`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("walks", 20).tracks
    >>> len(predict_routes(tracks, tracks.select([0]), method="straight").positions)
    1
    """
    model = RouteModel(method, **asdict(choices or RouteChoices()))
    model.fit(tracks.until(validate_argument(as_of=as_of)), create_subprogress(progress, 0, 0.8))
    return model.predict(current, as_of=as_of, progress=create_subprogress(progress, 0.8, 1))
