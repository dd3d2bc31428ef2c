"""Dwell times, occupancy, return intervals and home and work detection."""

from dataclasses import replace

import numpy as np
import pytest

from support.tracks import BASE_TIME
from trackminer import algorithms as tm
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S

MONDAY_START_TIME = 4 * DAY_S  # 5 January 1970
COMMUTER_NIGHT_FRACTIONS = [8 / 13, 0, 0]
"""For the commuter's places in the order of their ids: flat, gym and office."""
STANDARD_NORMAL_P90 = 1.2816


def make_commuter_visits(n_days, shift_hours=0):
    """Return one object's daily visits to an office, a gym and a flat, starting on a Monday."""
    schedule = (("office", 9, 17), ("gym", 17.5, 18.5), ("flat", 19, 32))
    rows = [
        (
            1,
            place_id,
            MONDAY_START_TIME + day * DAY_S + (start_hour + shift_hours) * HOUR_S,
            MONDAY_START_TIME + day * DAY_S + (end_hour + shift_hours) * HOUR_S,
        )
        for day in range(n_days)
        for place_id, start_hour, end_hour in schedule
    ]
    return tm.Visits.of(*map(list, zip(*rows, strict=True)))


def make_random_visits(seed):
    """Return 40 visits of 6 objects to 3 places, in whole seconds within 1200 s of `BASE_TIME`."""
    generator = np.random.default_rng(seed)
    object_ids = generator.integers(0, 6, 40)
    place_ids = generator.integers(0, 3, 40)
    start_time = BASE_TIME + generator.integers(0, 900, 40)
    end_time = start_time + generator.integers(1, 200, 40)
    return tm.Visits.of(object_ids, place_ids, start_time, end_time)


def count_objects_per_second(visits):
    """Return the number of objects at each place of `make_random_visits`, of shape (3, 1200)."""
    is_present = np.zeros((3, 6, 1200), dtype=bool)
    for place_id, object_id, start_time, end_time in zip(
        visits.place_ids, visits.object_ids, visits.start, visits.end, strict=True
    ):
        is_present[place_id, object_id, int(start_time - BASE_TIME) : int(end_time - BASE_TIME)] = (
            True
        )
    return is_present.sum(axis=1)


@pytest.mark.parametrize("has_seen_arriving", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_place_statistics_estimates_unbiased_dwell_when_visits_are_censored(
    seed, has_seen_arriving
):
    generator = np.random.default_rng(seed)
    observation_s = 70 * HOUR_S
    start_s = generator.uniform(-300 * HOUR_S, observation_s, 30_000)
    end_s = start_s + 10 * HOUR_S * generator.lognormal(0, 0.9, len(start_s))
    is_observed = end_s > 0
    start_s = start_s[is_observed]
    end_s = end_s[is_observed]
    is_complete = (start_s > 0) & (end_s < observation_s)
    assert 0.3 < 1 - is_complete.mean() < 0.4
    object_ids = np.arange(len(start_s))
    visits = tm.Visits.of(
        object_ids,
        np.zeros_like(object_ids),
        BASE_TIME + start_s.clip(0),
        BASE_TIME + end_s.clip(0, observation_s),
        complete=is_complete,
        seen_arriving=start_s > 0 if has_seen_arriving else None,
    )

    table = tm.place_statistics(visits).table

    expected_p90_s = 10 * HOUR_S * np.exp(0.9 * STANDARD_NORMAL_P90)
    assert table["median_dwell_s"].item() == pytest.approx(10 * HOUR_S, rel=0.05)
    assert table["p90_dwell_s"].item() == pytest.approx(expected_p90_s, rel=0.08)


def test_place_statistics_returns_nan_dwell_when_too_few_departures_are_observed():
    visits = tm.Visits.of(
        [1, 2, 3],
        ["a"] * 3,
        [0, 10, 20],
        [5, 900, 900],
        complete=[1, 0, 0],
        seen_arriving=[1, 1, 1],
    )

    table = tm.place_statistics(visits).table

    assert np.isnan(table["median_dwell_s"]).all()


@pytest.mark.parametrize("seed", range(5))
def test_place_statistics_returns_ordinary_median_dwell_when_no_visit_is_censored(seed):
    visits = make_random_visits(seed)

    table = tm.place_statistics(visits).table

    duration_s = visits.end - visits.start
    expected_s = [np.median(duration_s[visits.place_ids == place_id]) for place_id in range(3)]
    assert table["median_dwell_s"] == pytest.approx(expected_s)


@pytest.mark.parametrize("seed", range(5))
def test_place_statistics_occupancy_matches_per_second_reference(seed):
    visits = make_random_visits(seed)

    statistics = tm.place_statistics(visits, period=100)

    n_objects = count_objects_per_second(visits).reshape(3, 12, 100)  # place, period, second
    is_occupied = n_objects.any(axis=2)
    occupancy = statistics.occupancy
    assert occupancy["mean_occupancy"] == pytest.approx(n_objects.mean(axis=2)[is_occupied])
    assert occupancy["peak_occupancy"].tolist() == n_objects.max(axis=2)[is_occupied].tolist()
    assert statistics.table["peak_occupancy"].tolist() == n_objects.max(axis=(1, 2)).tolist()


def test_place_statistics_labels_home_and_work_when_five_days_are_observed():
    by_object = tm.place_statistics(make_commuter_visits(n_days=5)).by_object

    assert by_object["role"].tolist() == ["home", "other", "work"]


def test_place_statistics_labels_no_home_or_work_when_two_days_are_observed():
    by_object = tm.place_statistics(make_commuter_visits(n_days=2)).by_object

    assert set(by_object["role"]) == {"other"}


def test_place_statistics_measures_return_interval_from_departure_to_next_arrival():
    table = tm.place_statistics(make_commuter_visits(n_days=5)).table

    assert table["return_interval_s"] / HOUR_S == pytest.approx([11, 23, 16])


def test_place_statistics_defines_night_in_utc_when_visits_have_no_zone_or_position():
    table = tm.place_statistics(make_commuter_visits(n_days=5)).table

    assert table["night_share"] == pytest.approx(COMMUTER_NIGHT_FRACTIONS)


def test_place_statistics_defines_night_by_time_zone_when_zone_is_set():
    visits = make_commuter_visits(n_days=5, shift_hours=-8)

    table = tm.place_statistics(visits, zone="Asia/Shanghai").table

    assert table["night_share"] == pytest.approx(COMMUTER_NIGHT_FRACTIONS)


def test_place_statistics_defines_night_by_longitude_when_zone_is_not_set():
    shanghai_points = EARTH.embed(np.full(15, 121.0), np.full(15, 31.0))
    visits = replace(make_commuter_visits(n_days=5, shift_hours=-8), points=shanghai_points)

    table = tm.place_statistics(visits).table

    assert table["night_share"] == pytest.approx(COMMUTER_NIGHT_FRACTIONS)


def test_place_statistics_counts_no_arrival_when_object_was_already_present():
    visits = tm.Visits.of([1, 2, 3], ["pier"] * 3, [0, 0, 100], [900, 900, 900])
    visits = replace(visits, seen_arriving=np.array([False, False, True]))

    occupancy = tm.place_statistics(visits, period=600).occupancy

    assert occupancy["n_arrivals"].tolist() == [1, 0]


def test_place_statistics_returns_nan_dwell_and_mean_occupancy_when_visits_are_instantaneous():
    visits = tm.Visits.of([1, 2], ["bar"] * 2, [0, 100], [0, 100])

    statistics = tm.place_statistics(visits)

    assert np.isnan(statistics.table["median_dwell_s"]).all()
    assert np.isnan(statistics.occupancy["mean_occupancy"]).all()
