"""Visits to user-defined zones."""

import itertools

import numpy as np
from hypothesis import given

from support.tracks import SEED_STRATEGY, make_random_walk_tracks
from trackminer.algorithms.data.zones import Zones
from trackminer.algorithms.places.zone_visits import zone_visits
from trackminer.algorithms.segmentation.continuity import Continuity


def is_inside_polygon(x, y, rings):
    """Return whether the point (`x`, `y`) is inside `rings`, by the even-odd rule."""
    n_crossings = sum(
        (start_y > y) != (end_y > y)
        and start_x + (y - start_y) / (end_y - start_y) * (end_x - start_x) > x
        for ring in rings
        for (start_x, start_y), (end_x, end_y) in itertools.pairwise(ring)
    )
    return n_crossings % 2 == 1


def make_random_ring(generator):
    """Return a closed ring of five random vertices, which may intersect itself."""
    return generator.normal(0, 250, (5, 2))[[0, 1, 2, 3, 4, 0]]


@given(SEED_STRATEGY)
def test_zone_visits_matches_point_in_polygon_reference_at_random_times(seed):
    generator = np.random.default_rng(seed)
    tracks = make_random_walk_tracks(seed, 2, 25)
    polygons = [[make_random_ring(generator), make_random_ring(generator)] for _ in range(3)]
    zone_names = [0, 1, 1]  # The last two polygons form one zone.

    visits = zone_visits(tracks, Zones.of(polygons, zone_names), max_gap=100, margin=0).visits

    is_interpolated_step = Continuity.derive(tracks, 100).bridged(tracks)
    for fix_index in np.flatnonzero(is_interpolated_step):
        time = tracks.time[fix_index] + generator.uniform(0.01, 0.99) * tracks.step_s[fix_index]
        x, y, _ = tracks.interpolate_points_at_time(tracks.track[[fix_index]], np.array([time]))[0]
        expected_zones = {
            name
            for name, rings in zip(zone_names, polygons, strict=True)
            if is_inside_polygon(x, y, rings)
        }
        is_active_visit = (
            (visits.object_ids == tracks.track[fix_index])
            & (visits.start <= time)
            & (time <= visits.end)
        )
        assert sorted(visits.place_ids[is_active_visit]) == sorted(expected_zones)


def test_zone_visits_retains_object_names():
    tracks = make_random_walk_tracks(0).with_metadata(names={"0": "Ada"})
    zones = Zones.of([[np.array([(0, 0), (9, 0), (9, 9), (0, 0)])]], ["yard"])

    assert zone_visits(tracks, zones).visits.names == {"0": "Ada"}
