"""The scenario "walks": the random walks of the PS-Tree paper (Lai et al. 2013).

A scenario is one kind of simulated data, and a label is the true class of a track. The PS-Tree is a
prefix tree that finds frequent routes.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import compute_offsets
from .base import Simulation, make_georeferenced_tracks

WALK_AREA_SIDE_M = 20_000.0
"""The side of the square that contains the walks."""
MAX_WALK_STEP_M = 1000.0
"""Each step is uniformly distributed in a disk of this radius."""
MAX_WALK_POINTS = 50
"""The maximum number of fixes in a walk."""
_SAMPLING_INTERVAL_S = 60.0
"""The time between fixes, and between the starts of consecutive walks."""


def simulate_walks(n_tracks: int, seed: int = 0) -> Simulation:
    """Simulate `n_tracks` random walks in a square, with the random seed `seed`.

    A walk starts in a strip along one side, and ends at its first fix outside the square or after
    `MAX_WALK_POINTS` fixes. The label is that side: 0 for south, 1 east, 2 north and 3 west.
    """
    rng = np.random.default_rng(seed)
    half_side_m = WALK_AREA_SIDE_M / 2
    side_index = rng.integers(4, size=n_tracks)

    # Positions are complex numbers, east + 1j * north, so a factor of 1j rotates by 90 degrees.
    start_east_m = rng.uniform(-half_side_m, half_side_m, n_tracks)
    start_north_m = rng.uniform(0, 2 * MAX_WALK_STEP_M, n_tracks) - half_side_m
    shape = (n_tracks, MAX_WALK_POINTS)
    steps = MAX_WALK_STEP_M * np.sqrt(rng.random(shape)) * np.exp(2j * np.pi * rng.random(shape))
    steps[:, 0] = (start_east_m + 1j * start_north_m) * 1j**side_index
    positions = np.cumsum(steps, axis=1)

    # A fix belongs to the walk if all earlier fixes are inside the square.
    is_inside = np.maximum(np.abs(positions.real), np.abs(positions.imag)) <= half_side_m
    is_in_walk = np.logical_and.accumulate(
        np.column_stack([np.ones(n_tracks, dtype=bool), is_inside[:, :-1]]), axis=1
    )
    elapsed_s = _SAMPLING_INTERVAL_S * (np.arange(n_tracks)[:, None] + np.arange(MAX_WALK_POINTS))
    east_north_m = np.column_stack([positions[is_in_walk].real, positions[is_in_walk].imag])
    tracks = make_georeferenced_tracks(
        east_north_m, elapsed_s[is_in_walk], compute_offsets(is_in_walk.sum(axis=1))
    )
    return Simulation(tracks, side_index)
