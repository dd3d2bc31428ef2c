"""The result of a route prediction, and its output tables.

The forecast horizon is how far ahead a position is predicted. The basis of a route is "history" if
it follows past tracks, and "motion" if it only extrapolates the current motion. `radius_m` is the
distance from the predicted position that contains the true position in 80% of cases. A last fix has
timed out if it is too old to predict from.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...arrays.types import FloatArray
from ...data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ...data.tracks import Tracks
from ...geometry.hexagons import format_h3_cells
from ...geometry.shapes import Geometry
from ...segmentation.cell_traversals import build_hexagon_geometry, require_hexagon_support
from ...segmentation.trips import TripRule
from .forecast import RouteForecast, RouteSettings

ROUTE_BASIS_LABELS = ("motion", "history")
"""The values of the `basis` column, indexed by `is_from_history`."""


@dataclass(frozen=True)
class RoutePrediction(TabularResult):
    """Predicted routes and positions, as the tables `routes`, `cells` and `positions`."""

    current_tracks: Tracks
    """The tracks for which a forecast was made."""
    current_time: FloatArray
    """Shape (n_tracks,): the Unix time at which the forecast horizon starts."""
    forecast: RouteForecast
    """The forecast as arrays, in the order of `current_tracks`."""
    n_stale: int
    """The number of input tracks that were skipped because their last fix had timed out."""
    rule: TripRule
    """The rule by which the training data was split into trips."""
    settings: RouteSettings
    """The model's settings, including the derived values."""

    @property
    def table(self) -> Table:
        """The main table, which is `routes`."""
        return self.routes

    @property
    def routes(self) -> Table:
        """One line for each predicted route of each track, ranked by probability."""
        routes = self.forecast.routes
        columns = {
            **self.current_tracks.get_id_columns(routes.track_index),
            "rank": routes.rank,
            "probability": routes.probability,
            "basis": to_category_column(ROUTE_BASIS_LABELS, routes.is_from_history),
        }
        notes = {"basis": format_category_note(ROUTE_BASIS_LABELS)}
        return Table(columns, routes.paths.geometry, notes=notes)

    @property
    def cells(self) -> Table:
        """One polygon for each track and H3 cell, with the probability and time of entry."""
        require_hexagon_support(self.current_tracks)
        cells = self.forecast.cell_probabilities
        entry_time = np.maximum(cells.entry_time, self.current_time[cells.track_index])
        columns = {
            **self.current_tracks.get_id_columns(cells.track_index),
            "cell": format_h3_cells(cells.cell),
            "probability": cells.probability,
            "eta": to_datetime_column(entry_time),
        }
        return Table(columns, partial(build_hexagon_geometry, cells.cell))

    @property
    def positions(self) -> Table:
        """One point for each track: its predicted position at the end of the forecast horizon."""
        columns = {
            **self.current_tracks.get_id_columns(),
            "time": to_datetime_column(self.current_time + self.settings.horizon),
            "radius_m": self.forecast.radius_m,
            "basis": to_category_column(ROUTE_BASIS_LABELS, self.forecast.is_from_history),
            "last_seen": to_datetime_column(self.current_tracks.end_time),
        }
        points = Geometry.from_points(self.forecast.position, self.current_tracks.space)
        return Table(columns, points)
