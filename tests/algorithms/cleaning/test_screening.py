"""Screening removes outliers, and retains valid fixes that resemble outliers."""

import numpy as np
import pytest

from support.position_errors import make_path_tracks
from support.raw import inject_outliers
from support.tracks import BASE_TIME, make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.cleaning.screening import (
    count_faults_by_object,
    restore_removed_fixes,
    screen_tracks,
)
from trackminer.algorithms.data.assembly import Fault

YEAR_S = 365 * 86_400
TIME_COLUMN = 1
EAST_COLUMN = 2
NORTH_COLUMN = 3
OUTLIER_INDICES = [
    [0],
    [1],
    [20],
    [38],
    [39],
    [10, 11, 12],
    [0, 1],
    [5, 7, 30],
    [*range(12, 24)],
]
NULL_ISLAND = (0, 0)
DISTANT_POSITION = (10.3, 51.2)


def make_eastbound_rows(n_fixes=80, object_id=1, speed_mps=10, north_m=0, start_s=0):
    """Return mutable rows of id, time, east and north, at constant speed and 30 s intervals."""
    return [
        [object_id, start_s + 30 * index, 30 * speed_mps * index, north_m]
        for index in range(n_fixes)
    ]


def make_screened_tracks(rows):
    object_ids, time_s, east_m, north_m = map(np.array, zip(*rows, strict=True))
    return tm.make_tracks(object_ids, BASE_TIME + time_s, *to_lon_lat(east_m, north_m))


def make_eastbound_columns():
    """Return the time, longitude and latitude of 40 fixes at 10 m/s."""
    return 30 * np.arange(40), *to_lon_lat(300 * np.arange(40), 0)


def make_tracks_with_outliers(outlier_index, outlier_position):
    time_s, x, y = make_eastbound_columns()
    x[outlier_index], y[outlier_index] = outlier_position
    return tm.make_tracks(None, time_s, x, y)


def get_faults_by_row(tracks):
    return {int(row): Fault(tracks.faults[row]) for row in np.flatnonzero(tracks.faults)}


@pytest.fixture(scope="module")
def null_island_tracks():
    """Return three objects with a fix at (0, 0) at the same time. Only the third really passes there."""
    x = np.concatenate([np.full(21, 8.0), np.full(21, 20.0), np.linspace(-0.05, 0.05, 21)])
    y = np.repeat([50.0, 50.0, 0.0], 21)
    x[[10, 31, 52]] = 0
    y[[10, 31, 52]] = 0
    return tm.make_tracks(np.repeat([1, 2, 3], 21), np.tile(60 * np.arange(21), 3), x, y)


@pytest.fixture(scope="module")
def frozen_tracks():
    """Return a moving object whose fixes 30 to 49 repeat the position of fix 29."""
    rows = make_eastbound_rows()
    for row in rows[30:50]:
        row[EAST_COLUMN] = rows[29][EAST_COLUMN]
    return make_screened_tracks(rows)


@pytest.fixture(scope="module", params=[0, 7], ids=["same_times", "offset_times"])
def shared_id_tracks(request):
    """Return two distant objects with the id 1, of 80 and 50 fixes, and one object with the id 2."""
    second_source_rows = make_eastbound_rows(50, north_m=90_000, start_s=request.param)
    return make_screened_tracks(
        make_eastbound_rows() + second_source_rows + make_eastbound_rows(object_id=2)
    )


@pytest.fixture(scope="module")
def clean_fleet():
    return tm.simulate("fleet", 10).tracks


@pytest.fixture(scope="module")
def corrupted_fleet(clean_fleet):
    return inject_outliers(clean_fleet)


@pytest.mark.parametrize("outlier_index", OUTLIER_INDICES)
@pytest.mark.parametrize(
    ("position", "expected_fault"),
    [(NULL_ISLAND, Fault.NULL_ISLAND), (DISTANT_POSITION, Fault.IMPOSSIBLE_JUMP)],
)
def test_screen_tracks_removes_only_outliers(outlier_index, position, expected_fault):
    tracks = make_tracks_with_outliers(outlier_index, position)

    assert get_faults_by_row(tracks) == dict.fromkeys(outlier_index, expected_fault)


@pytest.mark.parametrize("outlier_index", OUTLIER_INDICES)
@pytest.mark.parametrize("position", [NULL_ISLAND, DISTANT_POSITION])
def test_screen_tracks_preserves_derived_defaults_despite_outliers(outlier_index, position):
    clean_columns = [np.delete(column, outlier_index) for column in make_eastbound_columns()]
    expected_rule = tm.TripRule.derive(tm.make_tracks(None, *clean_columns))

    tracks = make_tracks_with_outliers(outlier_index, position)

    assert tm.TripRule.derive(tracks) == expected_rule


@pytest.mark.parametrize("outlier_index", OUTLIER_INDICES)
@pytest.mark.parametrize("position", [NULL_ISLAND, DISTANT_POSITION])
def test_restore_removed_fixes_returns_all_input_rows(outlier_index, position):
    tracks = make_tracks_with_outliers(outlier_index, position)

    restored_tracks = restore_removed_fixes(tracks)

    assert restored_tracks.row.tolist() == list(range(40))


def test_screen_tracks_removes_null_island_unless_track_passes_through_it(null_island_tracks):
    assert list(get_faults_by_row(null_island_tracks)) == [10, 31]


def test_screen_tracks_prevents_encounters_at_null_island(null_island_tracks):
    assert len(tm.find_encounters(null_island_tracks)) == 0


def test_screen_tracks_removes_backward_jump_along_path():
    rows = make_eastbound_rows()
    rows[40][EAST_COLUMN] = rows[37][EAST_COLUMN]

    tracks = make_screened_tracks(rows)

    assert get_faults_by_row(tracks) == {40: Fault.IMPOSSIBLE_JUMP}


def test_screen_tracks_removes_spike_during_stay_when_speed_is_below_limit():
    waypoints = [(0, 0), (9000, 0, 1800), (9000, 9000)]
    rows = [list(row) for row in make_waypoint_rows(1, 0, waypoints)]
    rows[60][NORTH_COLUMN] += 500

    tracks = make_screened_tracks(rows)

    assert get_faults_by_row(tracks) == {60: Fault.IMPOSSIBLE_JUMP}


def test_screen_tracks_removes_frozen_positions(frozen_tracks):
    assert get_faults_by_row(frozen_tracks) == dict.fromkeys(range(30, 50), Fault.FROZEN_POSITION)


def test_screen_tracks_prevents_stay_at_frozen_position(frozen_tracks):
    assert len(tm.find_stays(frozen_tracks)) == 0


def test_screen_tracks_retains_repeated_positions_of_real_stay():
    rows = make_waypoint_rows(1, 0, [(0, 0), (9000, 0, 600), (18_000, 0)])

    tracks = make_screened_tracks(rows)

    assert get_faults_by_row(tracks) == {}
    assert len(tm.find_stays(tracks)) == 1


def test_screen_tracks_retains_one_feed_when_two_are_out_of_sync():
    delayed_rows = [
        [1, time_s + 10, east_m - 1500, north_m]
        for _, time_s, east_m, north_m in make_eastbound_rows()
    ]

    tracks = make_screened_tracks(make_eastbound_rows() + delayed_rows)

    assert tracks.length_m.sum() == pytest.approx(79 * 300, rel=0.07)


def test_screen_tracks_retains_longer_track_when_two_objects_share_id(shared_id_tracks):
    expected_faults = dict.fromkeys(range(80, 130), Fault.SECOND_SOURCE)

    assert get_faults_by_row(shared_id_tracks) == expected_faults


def test_count_faults_by_object_reports_shared_id(shared_id_tracks):
    object_ids, counts = count_faults_by_object(shared_id_tracks)

    assert object_ids.tolist() == [1]
    assert counts[0, Fault.SECOND_SOURCE] == 50


def test_require_one_object_per_id_raises_when_several_objects_have_no_ids():
    rows = [
        row
        for index in range(4)
        for row in make_eastbound_rows(north_m=50_000 * index, start_s=5 * index)
    ]
    _, time_s, east_m, north_m = map(np.array, zip(*rows, strict=True))

    with pytest.raises(tm.TrackMinerError, match=r"share an id.* of 320 fixes\. Set `ids`"):
        tm.make_tracks(None, BASE_TIME + time_s, *to_lon_lat(east_m, north_m))


@pytest.mark.parametrize("time_s", [-20 * YEAR_S, 75 * YEAR_S])
def test_screen_tracks_removes_date_outlier(time_s):
    rows = make_eastbound_rows()
    rows[40][TIME_COLUMN] = time_s

    tracks = make_screened_tracks(rows)

    assert get_faults_by_row(tracks) == {40: Fault.DATE_OUTLIER}


def test_screen_tracks_retains_second_tracking_season():
    rows = make_eastbound_rows() + make_eastbound_rows(25, start_s=YEAR_S)

    tracks = make_screened_tracks(rows)

    assert get_faults_by_row(tracks) == {}


@pytest.mark.parametrize("n_flight_fixes", [100, 0], ids=["recorded", "unrecorded"])
def test_screen_tracks_retains_flight_of_pedestrian(n_flight_fixes):
    departure_rows = make_eastbound_rows(speed_mps=1.4)
    flight_rows = [
        [1, 2400 + 30 * index, 3360 + 7000 * index, 0] for index in range(n_flight_fixes)
    ]
    arrival_rows = [
        [1, 5400 + time_s, 703_360 + east_m, 0] for _, time_s, east_m, _ in departure_rows
    ]

    tracks = make_screened_tracks(departure_rows + flight_rows + arrival_rows)

    assert get_faults_by_row(tracks) == {}


def test_screen_tracks_retains_fast_object_among_stationary_objects():
    stationary_rows = [
        row
        for object_id in range(40)
        for row in make_eastbound_rows(object_id=object_id, speed_mps=0, north_m=50 * object_id)
    ]

    tracks = make_screened_tracks(stationary_rows + make_eastbound_rows(object_id=99, speed_mps=25))

    assert get_faults_by_row(tracks) == {}


def test_screen_tracks_retains_single_fast_step_between_long_stays():
    rows = [(1, 300 * index, 12_000 * (index >= 50), index % 3) for index in range(100)]

    tracks = make_screened_tracks(rows)

    assert get_faults_by_row(tracks) == {}


def test_screen_tracks_preserves_stay_count_despite_outliers(clean_fleet, corrupted_fleet):
    expected_count = len(tm.find_stays(clean_fleet))

    stays = tm.find_stays(corrupted_fleet)

    assert len(stays) == pytest.approx(expected_count, rel=0.01)


def test_screen_tracks_preserves_trip_length_despite_outliers(clean_fleet, corrupted_fleet):
    expected_length_m = tm.split_trips(clean_fleet).length_m.sum()

    trips = tm.split_trips(corrupted_fleet)

    assert trips.length_m.sum() == pytest.approx(expected_length_m, rel=0.01)


def make_excursion_tracks(interval_s, excursion_m, period):
    """Return 480 fixes at one spot, of which one in each `period` is `excursion_m` away."""
    rng = np.random.default_rng(0)
    index = np.arange(480)
    position_m = excursion_m * (index % period == 12) + [1, 1j] @ rng.normal(0, 3, (2, 480))
    return screen_tracks(make_path_tracks(interval_s * index, position_m))


@pytest.mark.parametrize(
    ("interval_s", "excursion_m", "period"),
    [(3600, 20_000, 48), (900, 7000, 96), (86_400, 1000, 30)],
    ids=["nesting_bird", "van", "collar"],
)
def test_screen_tracks_retains_slow_excursions_seen_in_one_fix(interval_s, excursion_m, period):
    tracks = make_excursion_tracks(interval_s, excursion_m, period)

    assert get_faults_by_row(tracks) == {}


@pytest.mark.parametrize(("interval_s", "excursion_m"), [(3600, 300_000), (900, 30_000), (30, 300)])
def test_screen_tracks_removes_fast_excursions_seen_in_one_fix(interval_s, excursion_m):
    tracks = make_excursion_tracks(interval_s, excursion_m, 96)

    assert list(get_faults_by_row(tracks)) == [12, 108, 204, 300, 396]


def test_screen_tracks_removes_excursion_far_above_known_travel_speed():
    position_m = 1000.0 * np.arange(200) + 0j
    position_m[100] += 20_000j

    tracks = screen_tracks(make_path_tracks(3600 * np.arange(200), position_m))

    assert get_faults_by_row(tracks) == {100: Fault.IMPOSSIBLE_JUMP}


def test_screen_tracks_preserves_trip_length_when_fix_repeats_start_position():
    rows = [[1, 30 * index, 400 * max(index - 40, 0), 0] for index in range(81)]

    tracks = make_screened_tracks([*rows, [1, 1335, 0, 0]])

    assert get_faults_by_row(tracks) == {81: Fault.IMPOSSIBLE_JUMP}
    assert tm.build_trips(tracks).table["length_m"] == pytest.approx([16_000], rel=0.002)


@pytest.mark.parametrize(("infinite_index", "expected_rows"), [([3, 7], [3, 7]), (slice(None), [])])
def test_screen_tracks_removes_fixes_with_infinite_error_unless_most_have_one(
    infinite_index, expected_rows
):
    error_m = np.full(40, 10.0)
    error_m[infinite_index] = np.inf
    tracks = make_path_tracks(30 * np.arange(40), 300 * np.arange(40), error_m=error_m)

    faults = get_faults_by_row(screen_tracks(tracks))

    assert faults == dict.fromkeys(expected_rows, Fault.INVALID_POSITION)


def make_daily_planar_tracks(spike_m=0):
    """Return daily moves of 3 km, 1 km and then 100 m, with an excursion of 3.15 km in two fixes."""
    x = np.cumsum(np.repeat([3000.0, 1000, 100], [8, 52, 40]))
    y = np.random.default_rng(0).normal(0, 1, 100)
    y[70:72] += 3150
    y[88] += spike_m
    return tm.make_tracks(None, 86_400 * np.arange(100), x, y, space=tm.PLANE, screen=False)


def test_wild_fixes_retains_sparse_excursion_at_about_the_top_speed():
    assert not tm.wild_fixes(make_daily_planar_tracks()).any()


@pytest.mark.parametrize("spike_m", [3150, 20_000])
def test_wild_fixes_marks_sparse_spike_at_or_above_the_top_speed(spike_m):
    assert np.flatnonzero(tm.wild_fixes(make_daily_planar_tracks(spike_m))).tolist() == [88]
