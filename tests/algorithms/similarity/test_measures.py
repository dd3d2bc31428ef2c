"""The transformations of tracks that comparisons apply."""

import numpy as np
import pytest

from support.clustering import make_flights
from trackminer import algorithms as tm
from trackminer.algorithms.similarity.measures import rescale_to_unit_speed, reverse_tracks


def select_second_track(tracks):
    return tracks.select(np.array([1]))


def append_reversed_tracks(tracks):
    return tracks.concatenate_tracks(reverse_tracks(tracks))


@pytest.mark.parametrize(
    "transform_tracks",
    [reverse_tracks, rescale_to_unit_speed, select_second_track, append_reversed_tracks],
)
def test_transformation_keeps_heights_when_points_are_elevated(transform_tracks):
    flights = make_flights([1, 2], 9000.0).with_elevated_points()

    tracks = transform_tracks(flights)

    heights_m = np.linalg.norm(tracks.points - tm.EARTH.embed(tracks.x, tracks.y), axis=1)
    assert heights_m == pytest.approx(9000)
