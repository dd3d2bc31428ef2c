"""The planar approximation must never contradict the chord between the 3-D points."""

import numpy as np
import pytest

from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import dot
from trackminer.algorithms.segmentation.stay_circles import N_FIXES_PER_BLOCK, BlockBoxes, Circles

N_BLOCKS = 200
CENTERS = [(10, 0), (-63, 45), (20, -78), (0, 89.9), (0, 90), (179.9995, 30), (-180, -60)]


def make_ring_tracks(center, radius_m):
    """Return a track from `center` through blocks of fixes at about `radius_m` from it."""
    rng = np.random.default_rng(0)
    origin = tm.EARTH.embed(*np.array(center, dtype=float)[:, None])
    east, north = tm.EARTH.compute_east_north_axes(origin)
    relative_offset = rng.choice([-1, 1], N_BLOCKS) * 10 ** rng.uniform(-8, -0.5, N_BLOCKS)
    block_offsets = radius_m * (1 + relative_offset) * np.exp(2j * np.pi * rng.random(N_BLOCKS))
    offsets = np.repeat(block_offsets, N_FIXES_PER_BLOCK)
    offsets *= 1 + rng.normal(size=len(offsets)) * np.repeat(relative_offset, N_FIXES_PER_BLOCK) / 4
    x, y = tm.EARTH.coordinates(
        origin + np.outer(offsets.real, east) + np.outer(offsets.imag, north)
    )
    x[0], y[0] = center
    return tm.make_tracks(None, np.arange(len(x)), x, y, screen=False)


def mark_expected_inside(tracks, radius_m):
    chords = tracks.points - tracks.points[0]
    return dot(chords, chords) <= radius_m**2


@pytest.mark.parametrize("radius_m", [0.05, 150.0, 30_000.0, 2e6])
@pytest.mark.parametrize("center", CENTERS)
def test_circles_agree_with_chords_near_circumference(center, radius_m):
    tracks = make_ring_tracks(center, radius_m)
    circles = Circles(tracks, np.array([0]), np.array([radius_m]))
    boxes = BlockBoxes.from_tracks(tracks)

    [is_inside] = circles.mark_fixes_inside(np.arange(tracks.n_fixes)[None])
    [is_block_inside] = circles.mark_blocks_inside(boxes, np.arange(N_BLOCKS)[None])
    [is_block_outside] = circles.mark_blocks_outside(boxes, np.arange(N_BLOCKS)[None])

    expected = mark_expected_inside(tracks, radius_m)
    np.testing.assert_array_equal(is_inside, expected)
    assert expected.reshape(N_BLOCKS, -1)[is_block_inside].all()
    assert not expected.reshape(N_BLOCKS, -1)[is_block_outside].any()


def test_mark_blocks_inside_accepts_blocks_that_are_well_inside():
    tracks = make_ring_tracks((-63, 45), 100.0)
    circles = Circles(tracks, np.array([0]), np.array([200.0]))

    is_inside = circles.mark_blocks_inside(
        BlockBoxes.from_tracks(tracks), np.arange(N_BLOCKS)[None]
    )

    assert is_inside.all()


def test_mark_fixes_inside_includes_height_when_tracks_are_lifted():
    tracks = tm.make_tracks(None, [0, 1, 2], [8] * 3, [50] * 3, z=[0, 40, 60], screen=False)
    lifted_tracks = tracks.with_elevated_points()
    circles = Circles(lifted_tracks, np.array([0]), np.array([50.0]))

    assert circles.mark_fixes_inside(np.arange(3)[None]).tolist() == [[True, True, False]]
