"""`None` means derived, `math.inf` means no limit, and flags are booleans."""

import math
from dataclasses import fields

import numpy as np
import pytest

from support.results import make_fleet, make_zones
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.data.settings import Settings

SETTINGS_CLASSES = Settings.__subclasses__()
FLAG_FIELDS = [
    (settings_class, field.name)
    for settings_class in SETTINGS_CLASSES
    for field in fields(settings_class)
    if "setting" in field.metadata and field.metadata["setting"].kind == "flag"
]


@pytest.fixture
def track_with_stay_and_gap():
    rows_before_gap = make_waypoint_rows(1, 0, [(0, 0), (6000, 0, 3600), (6000, 6000)])
    rows_after_gap = make_waypoint_rows(1, 20_000, [(20_000, 0), (26_000, 0)])
    return make_geographic_tracks(rows_before_gap + rows_after_gap)


@pytest.mark.parametrize("settings_class", SETTINGS_CLASSES)
def test_settings_use_default_when_field_is_none(settings_class):
    for field in fields(settings_class):
        assert settings_class(**{field.name: None}) == settings_class()


@pytest.mark.parametrize(
    ("rule", "expected_count"),
    [
        (None, 3),
        (tm.TripRule(), 3),
        (tm.TripRule(min_length=100), 3),
        (tm.TripRule(day_zone="UTC"), 3),
        (tm.TripRule(max_gap=600), 3),
        (tm.TripRule(stays=tm.StayRule(100, 300)), 3),
        (tm.TripRule(max_gap=math.inf), 2),
        (tm.TripRule(split_at_stays=False), 2),
        (tm.TripRule(stays=tm.StayRule(duration=math.inf)), 2),
        (tm.TripRule(math.inf, tm.StayRule(100, 300), split_at_stays=False), 1),
    ],
)
def test_trip_rule_derives_the_fields_that_are_none(rule, expected_count, track_with_stay_and_gap):
    assert len(tm.split_trips(track_with_stay_and_gap, rule)) == expected_count
    assert len(tm.build_trips(track_with_stay_and_gap, rule).trips) == expected_count


@pytest.mark.parametrize(
    ("rule", "expected_count"),
    [
        (tm.TripRule(min_length=100), 1),
        (tm.TripRule(max_gap=600), 2),
        (tm.TripRule(stays=tm.StayRule(100, 300)), 2),
    ],
)
def test_split_trips_splits_existing_trips_only_by_fields_that_are_set(
    rule, expected_count, track_with_stay_and_gap
):
    trip = track_with_stay_and_gap.with_trip_ids(np.array([7]))

    assert len(tm.split_trips(trip, rule)) == expected_count


def test_trip_rule_rejects_stays_of_another_type():
    with pytest.raises(tm.TrackMinerError, match="split_at_stays"):
        tm.TripRule(stays=False)


@pytest.mark.parametrize(
    ("continuity", "expected_count"),
    [
        (tm.Continuity(), 3),
        (tm.Continuity(max_gap=600), 3),
        (tm.Continuity(max_speed=math.inf), 2),
        (tm.Continuity(max_gap=math.inf), 2),
        (tm.Continuity(math.inf, math.inf), 1),
    ],
)
def test_continuity_derives_the_fields_that_are_none(continuity, expected_count):
    first_leg = make_waypoint_rows(1, 0, [(0, 0), (6000, 0)])
    leg_after_jump = make_waypoint_rows(1, 630, [(90_000, 0), (96_000, 0)])
    leg_after_gap = make_waypoint_rows(1, 20_000, [(97_000, 0), (103_000, 0)])

    continuous_tracks = continuity.split_at_discontinuities(
        make_geographic_tracks(first_leg + leg_after_jump + leg_after_gap)
    )

    assert len(continuous_tracks) == expected_count


def test_find_encounters_reports_the_derived_continuity():
    tracks = make_fleet()

    continuity = tm.find_encounters(tracks, 50, tm.Continuity(max_gap=600)).continuity

    assert continuity == tm.Continuity.derive(tracks, 600)


@pytest.mark.parametrize(
    "call",
    [
        lambda tracks, limit: tm.cluster_tracks(tracks, max_gap=limit).table,
        lambda tracks, limit: tm.detect_stays(tracks, tm.StayRule(max_silence=limit)).table,
        lambda tracks, limit: tm.find_encounters(tracks, 500, tm.Continuity(limit, limit)).table,
        lambda tracks, limit: tm.gate_crossings(tracks, make_zones(tracks), max_gap=limit).table,
        lambda tracks, limit: tm.hex_density(tracks, max_gap=limit).table,
        lambda tracks, limit: tm.home_ranges(tracks, tm.RangeSettings(max_gap=limit)).table,
        lambda tracks, limit: tm.resample_tracks(tracks, max_gap=limit).table,
        lambda tracks, limit: tm.trip_flows(tracks, max_gap=limit).table,
        lambda tracks, limit: tm.zone_visits(tracks, make_zones(tracks), max_gap=limit).table,
        lambda tracks, limit: (
            tm.RouteModel("ps-tree", max_gap=limit).fit(tracks).predict().positions
        ),
    ],
)
def test_infinite_limit_gives_same_table_as_very_large_limit(call):
    expected = call(make_fleet(), 1e9)

    actual = call(make_fleet(), math.inf)

    np.testing.assert_equal(actual.columns, expected.columns)


@pytest.mark.parametrize(("settings_class", "name"), FLAG_FIELDS)
def test_flag_accepts_booleans_zero_and_one(settings_class, name):
    for value in (False, np.False_, 0, True, np.True_, 1):
        assert getattr(settings_class(**{name: value}), name) is bool(value)


@pytest.mark.parametrize(("settings_class", "name"), FLAG_FIELDS)
def test_flag_rejects_other_values(settings_class, name):
    for value in ("false", "true", "0", "", 2, math.nan, [False], np.zeros(2)):
        with pytest.raises(tm.TrackMinerError, match=f"{name}.* must be the boolean"):
            settings_class(**{name: value})


@pytest.mark.parametrize(
    "call",
    [
        lambda tracks: tm.find_encounters(tracks, use_z="false"),
        lambda tracks: tm.similar_tracks(tracks, needs_geometry="false"),
        lambda tracks: tm.score_tracks(tracks, tm.cluster_tracks(tracks).norms, unfinished="false"),
        lambda tracks: tm.score_tracks(
            tracks, tm.cluster_tracks(tracks).norms, ["false"] * len(tracks)
        ),
        lambda tracks: tm.score_tracks(tracks, tm.cluster_tracks(tracks).norms, [True]),
        lambda tracks: tm.BehaviourModel().predict(tracks, unfinished="false"),
        lambda _: tm.RouteModel(ranks_next_cells="false"),
        lambda tracks: tm.make_tracks(None, tracks.time, tracks.x, tracks.y, screen="false"),
        lambda tracks: tm.rank_places(tm.learn_routine(tracks).routine, ignore_time="false"),
    ],
)
def test_boolean_argument_rejects_other_values(call):
    with pytest.raises(tm.TrackMinerError, match="boolean"):
        call(make_fleet())
