"""The spots of one residence form one place, and adjacent homes and berths do not."""

import numpy as np
import pytest

from support.tracks import to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.places.density_places import DensityPlaces
from trackminer.algorithms.places.place_sets import StayPoints

NIGHT_S = 10 * 3600
N_STAYS = 40
SPOT_EAST_M = 31.0 * (np.arange(N_STAYS) % 2)


def assign_places(east_m, object_index, duration_s=NIGHT_S, error_m=2, is_swinging=False):
    """Return the place index of `N_STAYS` stays of pedestrians, at `east_m` plus a random error."""
    east_error_m, north_error_m = np.random.default_rng(0).normal(scale=error_m, size=(2, N_STAYS))
    stay_points = StayPoints(
        center=tm.EARTH.embed(*to_lon_lat(east_m + east_error_m, north_error_m)),
        spread_m=np.full(N_STAYS, 20.0 if is_swinging else 3.0),
        is_swinging_at_anchor=np.full(N_STAYS, is_swinging),
        object_index=np.broadcast_to(object_index, N_STAYS),
        stay_radius_m=np.full(N_STAYS, 55.0),
        duration_s=np.full(N_STAYS, float(duration_s)),
    )
    return DensityPlaces(tm.EARTH).assign_stays(stay_points)[1]


@pytest.mark.parametrize("n_objects", [1, 3])
def test_assign_stays_returns_one_place_for_two_spots_of_one_home(n_objects):
    place_index = assign_places(SPOT_EAST_M, np.arange(N_STAYS) % n_objects)

    assert not place_index.any()


def test_assign_stays_returns_one_place_when_position_error_differs_each_night():
    assert not assign_places(0, object_index=0, error_m=15).any()


def test_assign_stays_separates_adjacent_homes_of_different_objects():
    place_index = assign_places(SPOT_EAST_M, np.arange(N_STAYS) % 2)

    assert place_index.tolist() == [0, 1] * (N_STAYS // 2)


def test_assign_stays_separates_adjacent_berths_at_which_one_ferry_calls():
    place_index = assign_places(SPOT_EAST_M, object_index=0, duration_s=600)

    assert place_index.tolist() == [0, 1] * (N_STAYS // 2)


def test_assign_stays_does_not_merge_homes_with_indoor_drift_into_anchorage():
    object_index = np.arange(N_STAYS) % 4

    place_index = assign_places(100.0 * object_index, object_index, error_m=8, is_swinging=True)

    assert place_index.tolist() == object_index.tolist()
