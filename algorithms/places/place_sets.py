"""The interface of a set of places, the stays from which places are detected, and two simple place sets.

`GridPlaces` groups stays on a square grid (Li et al. 2014), and `NamedPlaces` holds the places of a
visits table. The default, density-based place set is in `density_places`.

The stay radius is the distance within which an object counts as stationary. Points are 3-D
Cartesian positions in meters. A visits table has a row for each period that an object spent at a
named place.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import factorize, find_in_sorted
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..display.summary import Summarized
from ..geometry.grid import SquareGrid
from ..progress import ProgressCallback, discard_progress, iter_slices

NO_PLACE_INDEX = -1
"""The place index of a point that lies in no place."""
PLACE_SIZE_IN_STAY_RADII = 3
"""The default width of a place, as a multiple of the stay radius."""
GRID_CELLS_PER_PLACE_WIDTH = 3
"""A place of `GridPlaces` covers at most 3 x 3 cells."""
_CELLS_PER_BATCH = 20_000
"""The number of grid cells that are assigned to places between two progress reports."""


def _make_empty_indices() -> IndexArray:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True)
class StayPoints(ColumnarData):
    """The properties of stays that place detection uses."""

    center: PointArray
    """Shape (n_stays, 3): the position of the stay."""
    spread_m: FloatArray
    """Shape (n_stays,): the median distance of the stay's fixes from its center."""
    is_swinging_at_anchor: BoolArray
    """Shape (n_stays,): whether the stay is long, has a large spread, and may be that of a ship."""
    object_index: IndexArray
    """Shape (n_stays,): the object that stayed."""
    stay_radius_m: FloatArray
    """Shape (n_stays,): the stay radius that was used for that object."""
    duration_s: FloatArray = field(default_factory=lambda: np.zeros(0))
    """Shape (n_stays,): the duration of the stay. If it is omitted, it is 0 for every stay."""

    def __post_init__(self) -> None:
        if not len(self.duration_s):
            object.__setattr__(self, "duration_s", np.zeros(len(self.center)))


class PlaceSet(Protocol):
    """An immutable set of places with an extent. Its length is the number of places."""

    def __len__(self) -> int: ...

    def locate_points(self, points: PointArray) -> IndexArray:
        """Return the index of the place that contains each of `points`, or `NO_PLACE_INDEX`."""

    def assign_stays(
        self, stay_points: StayPoints, progress: ProgressCallback = discard_progress
    ) -> tuple[PlaceSet, IndexArray]:
        """Return a set with new places for the stays that lie in none, and the place index of each stay."""

    def compute_outlines(self) -> PointArray:
        """Return the outline of each place, of shape (n_places, n_vertices, 3)."""

    @property
    def peak_points(self) -> PointArray:
        """Shape (n_places, 3): the point in each place where the stays are densest."""


@dataclass(frozen=True, eq=False)
class NamedPlaces:
    """The places that a visits table names. They are not detected, and have no extent."""

    labels: LabelArray
    """Shape (n_places,): the place ids."""
    positions: PointArray | None
    """Shape (n_places, 3): the positions, with NaN where one is missing; None if the table has none."""
    peak_points: PointArray
    """Shape (n_places, 3): `positions`, with a central point substituted for each missing one."""

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class GridPlaces(Summarized):
    """Places that consist of grid cells (Li et al. 2014).

    The unassigned cell with the most stays becomes the seed of a new place, which also gets the seed's
    unassigned neighbors. This repeats until every stay has a place. A place thus has at most 3 x 3 cells,
    each a third of the place size wide, and a row of stays cannot chain into one very large place.
    """

    grid: SquareGrid
    """The grid that the cell ids refer to."""
    seed_cells: IndexArray = field(default_factory=_make_empty_indices)
    """Shape (n_places,): the id of each place's seed cell."""
    assigned_cells: IndexArray = field(default_factory=_make_empty_indices)
    """Shape (n_cells,): the sorted ids of all cells that belong to a place."""
    place_index: IndexArray = field(default_factory=_make_empty_indices)
    """Shape (n_cells,): the place of each of `assigned_cells`."""

    def __len__(self) -> int:
        return len(self.seed_cells)

    def locate_points(self, points: PointArray) -> IndexArray:
        """Return the index of the place that contains each of `points`, or `NO_PLACE_INDEX`."""
        return self._lookup_places(self.grid.find_cells_at_points(points))

    def assign_stays(
        self, stay_points: StayPoints, progress: ProgressCallback = discard_progress
    ) -> tuple[GridPlaces, IndexArray]:
        """Return a set with new places for the stays that lie in none, and the place index of each stay."""
        stay_cells = self.grid.find_cells_at_points(stay_points.center)
        free_cells, free_cell_index = factorize(
            stay_cells[self._lookup_places(stay_cells) == NO_PLACE_INDEX]
        )
        n_stays = np.bincount(free_cell_index, minlength=len(free_cells))
        candidate_cells = free_cells[np.argsort(-n_stays, kind="stable")]
        seed_cells = self.seed_cells.tolist()
        new_place_by_cell: dict[int, int] = {}
        for batch in iter_slices(len(candidate_cells), _CELLS_PER_BATCH, progress):
            batch_cells = candidate_cells[batch]
            neighborhoods = self.grid.find_neighborhoods(batch_cells).reshape(-1, 9)
            # Neighbors that belong to an existing place are replaced by the candidate itself.
            is_free = self._lookup_places(neighborhoods) == NO_PLACE_INDEX
            neighborhoods = np.where(is_free, neighborhoods, batch_cells[:, None])
            for cell, neighborhood in zip(
                batch_cells.tolist(), neighborhoods.tolist(), strict=True
            ):
                if cell not in new_place_by_cell:
                    for member_cell in (cell, *neighborhood):
                        new_place_by_cell.setdefault(member_cell, len(seed_cells))
                    seed_cells.append(cell)
        assigned_cells = np.append(self.assigned_cells, np.fromiter(new_place_by_cell, np.int64))
        place_index = np.append(self.place_index, np.fromiter(new_place_by_cell.values(), np.int64))
        order = np.argsort(assigned_cells)
        places = GridPlaces(
            self.grid,
            np.array(seed_cells, dtype=np.int64),
            assigned_cells[order],
            place_index[order],
        )
        return places, places.locate_points(stay_points.center)

    @property
    def peak_points(self) -> PointArray:
        """Shape (n_places, 3): the center of each place's seed cell."""
        return self.grid.compute_cell_centers(self.seed_cells)

    def compute_outlines(self) -> PointArray:
        """Return the outline of each place's cells, of shape (n_places, n_vertices, 3)."""
        neighborhoods = self.grid.find_neighborhoods(self.seed_cells)
        is_in_place = self._lookup_places(neighborhoods) == np.arange(len(self))[:, None, None]
        return self.grid.compute_neighborhood_outlines(neighborhoods, is_in_place)

    def _lookup_places(self, cells: IndexArray) -> IndexArray:
        """Return the place index of each cell id in `cells`, or `NO_PLACE_INDEX`."""
        return np.append(self.place_index, NO_PLACE_INDEX)[
            find_in_sorted(self.assigned_cells, cells)
        ]
