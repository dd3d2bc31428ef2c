"""Frequent routes on H3 cells: segments that many trips share, or whole trips from the PS-Tree.

H3 is a global grid of hexagonal cells. A traversal is one pass of a track through an H3 cell, with
its entry and exit time. A segment is a sequence of cells that trips follow wherever they start and
end. The PS-Tree (Lai et al. 2013) is a published method that counts the sequences of H3 cells of
past trips in a prefix tree. A `TripRule` holds the thresholds at which gaps and stays split a track
into trips. A default of `DERIVED` (None) means that the value is derived from the data.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..arrays.operations import compute_offsets
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.settings import DERIVED, validate_argument
from ..data.table import Table, TabularResult, make_row_numbers, to_list_column
from ..data.tracks import Tracks
from ..geometry.geodesy import EARTH
from ..geometry.hexagons import compute_h3_centers, format_h3_cells
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.cell_traversals import CellTraversals, split_and_trace_trips
from ..segmentation.trips import TripRule
from .prefix_tree import PrefixTree
from .shared_segments import FrequentRoute, find_shared_segments

_ROUNDING_TOLERANCE = 1e-9
"""Keeps a rounding error from raising the minimum count by one."""
_MIN_DEFAULT_COUNT = 2
"""The lower bound of the default `min_count`."""
_DEFAULT_COUNT_DIVISOR = 3
"""The default `min_count` of a segment is the square root of the number of trips divided by this."""


@dataclass(frozen=True)
class FrequentRoutes(TabularResult):
    """The result of `frequent_routes`, in descending order of `count`."""

    cells: IndexArray
    """Shape (n_route_cells,): H3 cell ids. Route `i` is `cells[offsets[i]:offsets[i + 1]]`."""
    points: PointArray
    """Shape (n_route_cells, 3): the vertex of the route's line for each of `cells`."""
    offsets: IndexArray
    """Shape (n_routes + 1,): the bounds of the routes in `cells` and `points`."""
    count: IndexArray
    """Shape (n_routes,): the number of trips that follow the route."""
    fraction: FloatArray
    """Shape (n_routes,): `count` as a fraction of all trips."""
    n_objects: IndexArray
    """Shape (n_routes,): the number of distinct objects that follow the route."""
    min_count: int
    """The minimum `count` that was applied."""
    resolution: int
    """The H3 resolution of the cells."""
    rule: TripRule | None
    """The rule that split the tracks into trips, or None if the caller supplied the traversals."""

    @property
    def table(self) -> Table:
        """One row for each route, with its line as the geometry."""
        columns = {
            "route_id": make_row_numbers(len(self)),
            "cells": to_list_column(format_h3_cells(self.cells), self.offsets),
            "count": self.count,
            "share": self.fraction,
            "n_objects": self.n_objects,
        }
        return Table(columns, Geometry.from_lines(self.points, EARTH, self.offsets))

    def __len__(self) -> int:
        return len(self.count)


def frequent_routes(
    trips: Tracks,
    passages: CellTraversals | None = None,
    method: str = "stretches",
    min_count: int | None = None,
    min_share: float | None = None,
    progress: ProgressCallback = discard_progress,
    *,
    resolution: int = DERIVED,
    max_gap: float = DERIVED,
) -> FrequentRoutes:
    """Find the routes that many trips follow.

    Parameters
    ----------
    trips : Tracks
        The trips. Without `passages`, tracks that have no trip ids are first split into trips.
    passages : CellTraversals, optional
        The result of `trace_cells` for `trips`, if it has been computed already. `resolution` and
        `max_gap` are then ignored.
    method : {"stretches", "ps-tree"}, default "stretches"
        "stretches" finds sequences of cells that trips share, wherever those trips start and end.
        "ps-tree" finds whole trips with identical cell sequences, as in Lai et al. (2013).
    min_count : int, optional
        The minimum number of trips on a route. If neither this nor `min_share` is set, it is 2 for
        "ps-tree", and otherwise a third of the square root of the number of trips, but at least 2.
    min_share : float, optional
        The minimum fraction of all trips on a route, up to 1. A route must reach both minimums.
    progress : callable, optional
        Receives the completed fraction, and may raise to cancel.
    resolution : int, optional
        The H3 resolution, from 0 to 15. By default, a typical trip crosses about 25 cells.
    max_gap : float or timedelta, optional
        The longest time between consecutive fixes that is interpolated, in seconds. By default, it
        is derived from the data.

    Returns
    -------
    FrequentRoutes
        The routes, most frequent first, also available as `table`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> int(frequent_routes(simulate("fleet", 2).tracks).table["n_objects"].max())
    2
    """
    is_ps_tree = validate_argument("frequent_method", method=method) == "ps-tree"
    min_count = validate_argument(min_count=min_count)
    min_share = validate_argument(min_share=min_share)
    rule = None
    if passages is None:
        trips, passages, rule = split_and_trace_trips(
            trips, resolution, max_gap, create_subprogress(progress, 0, 0.5)
        )
        progress = create_subprogress(progress, 0.5, 1)
    # The PS-Tree counts each unbroken cell sequence of a trip as a trip.
    n_trips = len(passages.sequence_offsets) - 1 if is_ps_tree else len(trips)
    if min_count or min_share:
        min_trip_count = max(
            min_count or 1, math.ceil((min_share or 0) * n_trips - _ROUNDING_TOLERANCE)
        )
    else:
        min_trip_count = (
            _MIN_DEFAULT_COUNT
            if is_ps_tree
            else max(_MIN_DEFAULT_COUNT, round(math.sqrt(n_trips) / _DEFAULT_COUNT_DIVISOR))
        )
    if is_ps_tree:
        routes = _find_frequent_whole_trips(passages, min_trip_count, progress)
    else:
        routes = find_shared_segments(trips, passages, min_trip_count, progress)
    routes.sort(key=lambda route: (-route.count, -len(route.cells), route.cells.tolist()))
    trip_counts = np.array([route.count for route in routes], dtype=np.int64)
    object_counts = [len(set(trips.object_index[route.trip_indices].tolist())) for route in routes]
    return FrequentRoutes(
        cells=np.concatenate([np.zeros(0, dtype=np.int64), *(route.cells for route in routes)]),
        points=np.concatenate([np.zeros((0, 3)), *(route.points for route in routes)]),
        offsets=compute_offsets([len(route.cells) for route in routes]),
        count=trip_counts,
        fraction=trip_counts / max(n_trips, 1),
        n_objects=np.array(object_counts, dtype=np.int64),
        min_count=min_trip_count,
        resolution=passages.resolution,
        rule=rule,
    )


def _find_frequent_whole_trips(
    traversals: CellTraversals, min_trip_count: int, progress: ProgressCallback
) -> list[FrequentRoute]:
    """Return the complete cell sequences that occur at least `min_trip_count` times."""
    trip_indices_by_sequence = defaultdict(list)
    grouping_progress = create_subprogress(progress, 0, 0.8)
    sequence_starts = traversals.sequence_offsets[:-1].tolist()
    for start, sequence in zip(sequence_starts, traversals.iter_cell_sequences(), strict=True):
        grouping_progress(start / len(traversals))
        trip_indices_by_sequence[tuple(sequence)].append(traversals.track_index[start])
    tree = PrefixTree(
        cells for cells, trip_indices in trip_indices_by_sequence.items() for _ in trip_indices
    )
    routes = []
    for cells, trip_count in tree.find_continuations(min_count=min_trip_count):
        progress(0.9)
        cell_array = np.array(cells)
        routes.append(
            FrequentRoute(
                cells=cell_array,
                points=compute_h3_centers(cell_array),
                trip_indices=np.array(trip_indices_by_sequence[cells]),
                count=trip_count,
            )
        )
    return routes
