"""Tracing of tracks through H3 cells."""

from itertools import groupby

import h3.api.basic_int as h3
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support.tracks import SEED_STRATEGY, make_geographic_tracks, make_planar_tracks
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.geometry.hexagons import compute_h3_spacing_m, find_h3_cells
from trackminer.algorithms.segmentation.cell_traversals import trace_cells

PENTAGON_LON_LAT = h3.cell_to_latlng(h3.get_pentagons(0)[0])[::-1]
SAMPLE_COUNT = 2000


@example(10441, PENTAGON_LON_LAT, 3)
@given(
    SEED_STRATEGY,
    st.sampled_from([(10, 50), (180, -17), (0, 90), PENTAGON_LON_LAT]),
    st.sampled_from([3, 7, 8, 13]),
)
def test_trace_cells_returns_adjacent_cells_that_match_dense_sampling(seed, origin, resolution):
    spacing_m = compute_h3_spacing_m(resolution)
    waypoints_m = np.random.default_rng(seed).normal(size=(5, 2)) * 2 * spacing_m
    tracks = make_geographic_tracks(
        [(1, 1000 * index, *waypoint) for index, waypoint in enumerate(waypoints_m)], origin
    )
    sample_times = np.linspace(tracks.time[0], tracks.time[-1], SAMPLE_COUNT)
    sample_points = tracks.interpolate_points_at_time(np.zeros(SAMPLE_COUNT, int), sample_times)
    expected_cells = find_h3_cells(*EARTH.coordinates(sample_points), resolution)

    traversals = trace_cells(tracks, resolution)

    cells = traversals.cell
    assert all(map(h3.are_neighbor_cells, cells[:-1].tolist(), cells[1:].tolist()))
    traversal_index = np.searchsorted(traversals.entry_time, sample_times, side="right") - 1
    assert (cells[traversal_index] == expected_cells).mean() > 0.995
    assert abs(len(list(groupby(expected_cells))) - len(traversals)) <= 3


def test_trace_cells_does_not_interpolate_across_gap():
    tracks = make_geographic_tracks([(1, 0, 0, 0), (1, 10, 1, 0), (1, 9000, 50_000, 0)])

    traversals = trace_cells(tracks, 8, tracks.step_s < 600)

    assert traversals.sequence_offsets.tolist() == [0, 1, 2]
    assert (traversals.exit_time - traversals.entry_time).tolist() == [10, 0]


def test_trace_cells_raises_naming_resolution_when_step_crosses_too_many_cells():
    tracks = make_geographic_tracks([(1, 0, 0, 0), (1, 9, 4e6, 0)])

    with pytest.raises(TrackMinerError, match="`resolution`"):
        trace_cells(tracks, 15)


def test_trace_cells_raises_naming_space_when_tracks_are_planar():
    tracks = make_planar_tracks([(1, 0, 0, 0)])

    with pytest.raises(TrackMinerError, match="`space`"):
        trace_cells(tracks, 15)
