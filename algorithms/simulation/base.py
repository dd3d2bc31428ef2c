"""The result type of all scenarios, and their common origin in space and time.

A scenario is one kind of simulated data, and a label is the true class of a track.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..arrays.types import AnyArray, FloatArray, IndexArray
from ..cleaning.screening import restore_removed_fixes
from ..data.table import Table, TabularResult
from ..data.tracks import Tracks, build_tracks_from_points
from ..geometry.geodesy import EARTH

SIMULATION_START_TIME = 1_704_067_200.0
"""1 January 2024, 00:00 UTC, in Unix seconds."""
_ORIGIN_POINT = EARTH.embed(np.array(124.0), np.array(30.0))
"""The center of every scenario: open water in the East China Sea."""


@dataclass(frozen=True)
class Simulation(TabularResult):
    """Simulated tracks and their ground truth."""

    tracks: Tracks
    """The tracks, after outlier removal if the scenario injects outliers."""
    label: IndexArray
    """Shape (n_tracks,): the true class of each track. Each scenario defines the classes."""
    extra_columns: dict[str, AnyArray] = field(default_factory=dict)
    """Further columns of `table`, by name."""

    @property
    def table(self) -> Table:
        """A row for each simulated fix, including the outliers that were removed from `tracks`."""
        raw_tracks = restore_removed_fixes(self.tracks)
        fixes = raw_tracks.fixes
        columns = {
            "id": fixes["object_id"],
            "time": fixes["time"],
            "label": self.label[raw_tracks.track],
        }
        return Table({**columns, **self.extra_columns}, fixes.shapes)


def make_georeferenced_tracks(
    east_north_m: FloatArray, elapsed_s: FloatArray, track_offsets: IndexArray
) -> Tracks:
    """Return tracks on the Earth from local coordinates and times.

    Parameters
    ----------
    east_north_m : array of shape (n_fixes, 2)
        The offsets east and north from the origin of the scenarios.
    elapsed_s : array of shape (n_fixes,)
        The times since `SIMULATION_START_TIME`.
    track_offsets : array of shape (n_tracks + 1,)
        The offsets of each track's fixes.
    """
    points = _ORIGIN_POINT + east_north_m @ np.stack(EARTH.compute_east_north_axes(_ORIGIN_POINT))
    return build_tracks_from_points(points, SIMULATION_START_TIME + elapsed_s, EARTH, track_offsets)
