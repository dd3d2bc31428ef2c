"""The choice whether a routine counts weekends separately."""

import numpy as np
import pytest

from support.routine_tracks import COMMUTER_ZONE_NAME, make_commuter_rows
from support.tracks import make_geographic_tracks
from trackminer.algorithms.prediction.routine.learning import learn_routine
from trackminer.algorithms.prediction.routine.routine import RoutineSettings
from trackminer.algorithms.timestamps.time_zones import HOUR_S


@pytest.fixture(scope="module")
def commuter_tracks():
    return make_geographic_tracks(make_commuter_rows(n_days=21, moving_interval_s=600))


@pytest.fixture(scope="module")
def animal_tracks():
    """Return four animals that each choose one of three dens at random on each of 70 days."""
    daily_x = 3000 * np.random.default_rng(0).integers(3, size=(4, 70))
    return make_geographic_tracks(
        [
            (object_id, HOUR_S * hour, x, 0)
            for object_id, hourly_x in enumerate(daily_x.repeat(24, axis=1))
            for hour, x in enumerate(hourly_x)
        ]
    )


def learn_day_types(tracks, **settings):
    table = learn_routine(tracks, RoutineSettings(zone_name=COMMUTER_ZONE_NAME, **settings)).table
    return set(table["day_type"])


def test_learn_routine_separates_weekends_when_they_differ(commuter_tracks):
    assert learn_day_types(commuter_tracks) == {"weekday", "weekend"}


def test_learn_routine_pools_days_when_weekends_do_not_differ(animal_tracks):
    assert learn_day_types(animal_tracks) == {"all"}


def test_learn_routine_separates_weekends_when_requested(animal_tracks):
    assert learn_day_types(animal_tracks, weekends="apart") == {"weekday", "weekend"}


def test_learn_routine_pools_days_when_requested(commuter_tracks):
    assert learn_day_types(commuter_tracks, weekends="like weekdays") == {"all"}
