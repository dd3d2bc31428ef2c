"""Merging later tracks into a model's history."""

from support.daily_routes import make_daily_tracks
from trackminer import algorithms as tm


def test_update_keeps_trips_apart_when_each_day_reuses_trip_ids():
    first_day_trips = tm.split_trips(make_daily_tracks(3, 4))
    second_day_trips = tm.split_trips(make_daily_tracks(4, 5))

    model = tm.RouteModel().fit(first_day_trips).update(second_day_trips)

    assert len(model.history.tracks) == 12
