"""Tests of contour tracing by marching squares."""

import numpy as np
import pytest

from trackminer.algorithms.home_range.contours import trace_contours


def test_trace_contours_returns_outer_ring_then_hole_for_annulus():
    axis = np.arange(101.0) - 50
    radius = np.hypot(*np.meshgrid(axis, axis))
    grids = -np.abs(radius - 30)[None]

    rings = trace_contours(grids, np.array([-10.0]))

    assert rings.signed_areas == pytest.approx([np.pi * 40**2, -np.pi * 20**2], rel=0.005)
