"""The similarity of a current trip to indexed trips, compared with a cell-by-cell reference."""

import numpy as np
import pytest
from hypothesis import given

from support.tracks import SEED_STRATEGY, make_planar_tracks
from trackminer.algorithms.arrays.operations import mark_run_starts, normalize_vectors
from trackminer.algorithms.geometry.geodesy import PLANE
from trackminer.algorithms.geometry.grid import SquareGrid
from trackminer.algorithms.prediction.next_place.trip_cell_index import (
    LONG_DECAY_CELLS,
    TripCellIndex,
)

GRID = SquareGrid(100, PLANE)


def make_random_paths(seed):
    """Return nine paths of seven axis-parallel 100 m steps from (40, 40), of shape (9, 8, 2)."""
    directions = np.array([(100, 0), (0, 100), (-100, 0), (0, -100)])
    steps = directions[np.random.default_rng(seed).choice(4, (9, 7), p=[0.5, 0.3, 0.1, 0.1])]
    return np.cumsum(np.insert(steps, 0, (40, 40), axis=1), axis=1)


def interpolate_path(path, distance_m):
    """Return the points at each `distance_m` along `path`."""
    vertex_distance_m = 100 * np.arange(len(path))
    return PLANE.embed(
        *(np.interp(distance_m, vertex_distance_m, coordinate) for coordinate in path.T)
    )


def get_entry_directions(path):
    """Return, for each cell, the direction of the 50 m step with which `path` first reaches it."""
    points = interpolate_path(path, 50 * np.arange(15))
    directions = {}
    for step_index, cell in enumerate(GRID.find_cells_at_points(points[1:])):
        directions.setdefault(cell, normalize_vectors(points[step_index + 1] - points[step_index]))
    return directions


def list_recent_cells(lookback_points):
    """Return each cell of `lookback_points`, which go back in time, with the direction of travel in it."""
    cells = GRID.find_cells_at_points(lookback_points[:-1])
    steps = lookback_points[:-1] - lookback_points[1:]
    indices = np.flatnonzero(mark_run_starts(cells) & steps.any(axis=1))
    return [(cells[index], normalize_vectors(steps[index])) for index in indices]


def compute_reference_similarities(lookback_points, paths):
    """Return, by path index, the decay-weighted mean agreement in direction over the recent cells."""
    recent_cells = list_recent_cells(lookback_points)
    weights = np.exp(-np.arange(len(recent_cells)) / LONG_DECAY_CELLS)
    similarities = {}
    for path_index, path in enumerate(paths):
        entry_directions = get_entry_directions(path)
        agreement = weights @ [
            max(entry_directions.get(cell, np.zeros(3)) @ direction, 0)
            for cell, direction in recent_cells
        ]
        if agreement > 1e-6:
            similarities[path_index] = agreement / weights.sum()
    return similarities


@given(SEED_STRATEGY)
def test_find_matching_trips_matches_cell_by_cell_reference(seed):
    current_path, *indexed_paths = make_random_paths(seed)
    trips = make_planar_tracks(
        [
            (trip_id, 10 * vertex_index, *vertex)
            for trip_id, path in enumerate(indexed_paths)
            for vertex_index, vertex in enumerate(path)
        ]
    )
    index = TripCellIndex(GRID).append_trips(
        trips, np.arange(8), trips.start_time, trips.end_time, np.arange(8)
    )
    lookback_points = interpolate_path(
        current_path, np.clip(700 - index.lookback_distances_m, 0, None)
    )
    n_earlier_trips = 6  # Trips with this serial number or a higher one must not match.

    matches = index.find_matching_trips(lookback_points[None], np.array([n_earlier_trips]))

    actual = dict(zip(matches.serial_number.tolist(), matches.overall_similarity, strict=True))
    expected = compute_reference_similarities(lookback_points, indexed_paths[:n_earlier_trips])
    assert actual == pytest.approx(expected, abs=1e-3)
