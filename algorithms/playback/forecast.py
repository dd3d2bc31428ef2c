"""The forecast for one object at one time, together with its actual movement afterwards.

The forecast horizon is how far ahead a position is predicted. A `RouteModel` predicts an object's
path up to that horizon, and a `NextPlaceModel` the place of its next stay. A model's history is its
training data. `TrackPlayback` interpolates the recorded tracks.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.types import PointArray
from ..data.table import Table
from ..data.tracks import Tracks
from ..prediction.next_place.model import NextPlaceModel
from ..prediction.route.model import RouteModel
from ..prediction.route.results import RoutePrediction
from ..progress import ProgressCallback, create_subprogress
from .motion import TrackPlayback

_CIRCLE_ANGLES_RAD = np.linspace(0, 2 * np.pi, 73)[:, None]
"""Shape (73, 1): the angles of the vertices of a closed circle, 5 degrees apart."""
_TIME_TOLERANCE_S = 0.01
"""An actual track that ends this close to the forecast horizon counts as reaching it."""


@dataclass(frozen=True)
class ForecastSnapshot:
    """The predictions for one object at one time."""

    time: float
    """The time of the forecast, in Unix seconds."""
    route_prediction: RoutePrediction | None
    """The predicted route. None if the object's last fix is too old, or there is no route model."""
    actual_tracks: Tracks | None
    """The object's actual movement up to the forecast horizon. None without `route_prediction`."""
    next_place_table: Table | None
    """One row with the top-ranked next place, or None if there is none."""

    @property
    def error_circle(self) -> PointArray:
        """Shape (n_vertices, 3): the 80% prediction circle around the predicted position.

        It has no vertices if there is no route prediction.
        """
        if self.route_prediction is None:
            return np.zeros((0, 3))
        space = self.route_prediction.current_tracks.space
        forecast = self.route_prediction.forecast
        east, north = space.compute_east_north_axes(forecast.position)
        directions = np.cos(_CIRCLE_ANGLES_RAD) * east + np.sin(_CIRCLE_ANGLES_RAD) * north
        return space.project_to_surface(forecast.position + forecast.radius_m * directions)

    @property
    def error_m(self) -> float:
        """The distance from the predicted to the actual position at the forecast horizon.

        It is NaN if there is no route prediction, or the object was not tracked at that time.
        """
        prediction = self.route_prediction
        actual = self.actual_tracks
        if prediction is None or not actual:
            return np.nan
        if actual.time[-1] < self.time + prediction.settings.horizon - _TIME_TOLERANCE_S:
            return np.nan
        return float(actual.space.distance(actual.points[-1:], prediction.forecast.position)[0])


@dataclass(frozen=True)
class Forecaster:
    """The fitted models that produce a `ForecastSnapshot`."""

    route_model: RouteModel | None = None
    """Predicts the route. If it is None, snapshots have no route."""
    next_place_model: NextPlaceModel | None = None
    """Predicts the next place. If it is None, snapshots have no next place."""

    @classmethod
    def fit(
        cls, history: Tracks, horizon_s: float | None, progress: ProgressCallback
    ) -> Forecaster:
        """Fit both models to `history`. A forecast horizon `horizon_s` of None is derived from it."""
        return cls(
            RouteModel(horizon=horizon_s).fit(history, create_subprogress(progress, 0, 0.5)),
            NextPlaceModel().fit(history, create_subprogress(progress, 0.5, 1)),
        )

    def with_model(self, model: RouteModel | NextPlaceModel) -> Forecaster:
        """Return a copy in which `model` replaces the model of the same class."""
        if isinstance(model, RouteModel):
            return replace(self, route_model=model)
        return replace(self, next_place_model=model)

    @property
    def history_end_time(self) -> float:
        """The time of the last fix in either model's training data, or -inf if there is no model."""
        models = (self.route_model, self.next_place_model)
        return max((model.history.end_time for model in models if model), default=-np.inf)

    def make_snapshot(
        self, tracks: Tracks, playback: TrackPlayback, object_index: int, time: float
    ) -> ForecastSnapshot:
        """Predict the route and the next place of one object from its fixes up to `time`.

        Parameters
        ----------
        tracks : Tracks
            The tracks of all objects.
        playback : TrackPlayback
            The playback of `tracks`, which supplies the actual movement.
        object_index : int
            The index of the object in `tracks.unique_object_ids`.
        time : float
            The time of the forecast, in Unix seconds.

        Raises
        ------
        TrackMinerError
            If the training data of a model extends past `time`.
        """
        observed_tracks = tracks.select(tracks.object_index == object_index).until(time)
        route_prediction = None
        actual_tracks = None
        next_place_table = None
        for model in (self.route_model, self.next_place_model):
            if model is not None:
                model.require_as_of_not_before_history(time)
        if self.route_model and len(observed_tracks):
            prediction = self.route_model.predict(observed_tracks, as_of=time)
            if len(prediction.current_tracks):
                route_prediction = prediction
                end_time = time + prediction.settings.horizon
                actual_tracks = playback.clip_object_tracks(object_index, time, end_time)
        if self.next_place_model and len(observed_tracks):
            table = self.next_place_model.predict(observed_tracks, as_of=time, top=1).table
            if len(table):
                next_place_table = table
        return ForecastSnapshot(time, route_prediction, actual_tracks, next_place_table)
