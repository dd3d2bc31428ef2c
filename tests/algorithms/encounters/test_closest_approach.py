"""Encounters that last for many time windows, in most of which no step is solved."""

import numpy as np
import pytest

from trackminer import algorithms as tm


@pytest.mark.parametrize("seed", range(5))
def test_find_encounters_returns_exact_closest_approach_of_long_encounter(seed):
    rng = np.random.default_rng(seed)
    n_fixes = 2000
    positions = (rng.normal(size=(2, n_fixes, 2)) @ [0.3, 0.3j]).cumsum(axis=1)
    positions[1] += 40
    time = np.tile(np.arange(n_fixes), 2)
    x = positions.real.ravel()
    y = positions.imag.ravel()
    tracks = tm.make_tracks(np.repeat([1, 2], n_fixes), time, x, y, space=tm.PLANE, screen=False)
    separation = positions[0] - positions[1]
    change = np.diff(separation)
    fraction = np.clip(-(separation[:-1] / change).real, 0, 1)
    step_closest_m = np.abs(separation[:-1] + fraction * change)

    spans = tm.find_encounters(tracks, 200, tm.Continuity(10, np.inf)).spans

    assert (spans.start.tolist(), spans.end.tolist()) == ([0], [n_fixes - 1])
    assert spans.closest_m == pytest.approx([step_closest_m.min()], abs=1e-9)
    assert spans.closest_time == pytest.approx([step_closest_m.argmin()], abs=1.01)
