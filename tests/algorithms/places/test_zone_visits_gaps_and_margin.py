"""Tests of zone visits and gate crossings across gaps and at a zone's edge."""

import numpy as np
import pytest

from support.gaps import (
    add_noise,
    drop_rows,
    make_box_zones,
    make_north_south_gate,
    make_parked_rows,
)
from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.geometry.hexagons import compute_h3_boundaries, find_h3_cells
from trackminer.algorithms.timestamps.time_zones import HOUR_S

PARKED_S = 8 * HOUR_S
DEPOT = make_box_zones(depot=(-100, -100, 100, 100))
SLEEPING_ROWS = drop_rows(make_parked_rows(PARKED_S), 600, 600 + PARKED_S)
STRAIGHT_ROWS = drop_rows(make_waypoint_rows("ship", 0, [(0, 0), (90_000, 0)]), 3000, 6000)
"""A ship that is not received from x = 30 km to x = 60 km."""
DETOUR_ROWS = drop_rows(
    make_waypoint_rows("ship", 0, [(0, -30_000), (45_000, 15_000), (90_000, -30_000)]), 4240, 8490
)
"""A ship that turns by 90 degrees in a gap, whose chord runs along the x axis."""


def list_visits(rows, zones, *columns, **options):
    table = tm.zone_visits(make_geographic_tracks(rows), zones, **options).table
    return list(zip(*(table[column].tolist() for column in columns), strict=True))


def test_zone_visits_finds_one_visit_when_parked_just_inside():
    zones = make_box_zones(depot=(-200, -100, 5, 100))
    rows = add_noise(make_parked_rows(PARKED_S), 5)

    assert list_visits(rows, zones, "duration_s") == [(pytest.approx(PARKED_S, abs=120),)]
    assert len(list_visits(rows, zones, "duration_s", margin=0)) > 50


def test_zone_visits_finds_none_when_parked_just_outside():
    zones = make_box_zones(depot=(-200, -100, -5, 100))

    assert list_visits(add_noise(make_parked_rows(PARKED_S), 5), zones, "place_id") == []


def test_zone_visits_assigns_parking_to_one_of_two_adjacent_zones():
    zones = make_box_zones(yard=(-900, -100, 5, 100), road=(5, -100, 900, 100))

    visits = list_visits(add_noise(make_parked_rows(PARKED_S), 5), zones, "place_id", "duration_s")

    assert [place_id for place_id, _ in visits] == ["road", "yard", "road"]
    assert sum(duration_s for _, duration_s in visits) == pytest.approx(PARKED_S + 180, abs=60)


def test_zone_visits_finds_few_hexagon_visits_when_parked_on_an_edge():
    cell = find_h3_cells(np.array([10.0]), np.array([50.0]), 8)
    origin = tm.EARTH.coordinates(compute_h3_boundaries(cell)[0][:2].mean(axis=0)[None])
    rows = add_noise([("van", time, 0, 0) for time in range(0, PARKED_S, 30)], 5)

    visits = tm.zone_visits(make_geographic_tracks(rows, np.ravel(origin)), resolution=8).table

    assert visits["duration_s"].tolist() == [pytest.approx(PARKED_S, abs=300)]


@pytest.mark.parametrize(("margin_m", "expected_count"), [(50, 1), (20, 2)])
def test_zone_visits_merges_an_exit_only_within_the_margin(margin_m, expected_count):
    rows = make_waypoint_rows("van", 0, [(0, 0, 600), (130, 0, 3600), (0, 0, 600)])

    assert len(list_visits(rows, DEPOT, "place_id", margin=margin_m)) == expected_count


def test_zone_visits_keeps_two_visits_when_crossing_between_parts_of_one_zone():
    parts = make_box_zones(a=(0, -100, 1000, 100), b=(2000, -100, 3000, 100))
    zones = tm.Zones(**{**vars(parts), "zone": 0 * parts.zone, "names": parts.names[:1]})
    rows = make_waypoint_rows("van", 0, [(-500, 0), (3500, 0)])

    assert len(list_visits(rows, zones, "place_id", margin=50)) == 2


def test_zone_visits_drops_visits_below_min_duration():
    rows = make_waypoint_rows("van", 0, [(-900, 0), (900, 0), (0, 0, 600), (-900, 0)])

    assert list_visits(rows, DEPOT, "duration_s", min_duration=60) == [(pytest.approx(620, abs=1),)]


def test_zone_visits_continues_while_the_tracker_sleeps():
    (visit,) = list_visits(SLEEPING_ROWS, DEPOT, "duration_s", "observed_fraction", "complete")

    assert visit == (
        pytest.approx(PARKED_S + 20, abs=1),
        pytest.approx(20 / PARKED_S, rel=0.1),
        True,
    )


def test_zone_visits_ends_at_a_gap_longer_than_a_set_max_gap():
    assert list_visits(SLEEPING_ROWS, DEPOT, "complete", max_gap=600) == [(False,), (False,)]


def test_zone_visits_continues_when_the_object_resumes_elsewhere_in_the_zone():
    rows = make_waypoint_rows("ship", 0, [(9000, 0), (0, 0, 600)])
    rows += make_waypoint_rows("ship", 10 * HOUR_S, [(0, 1500, 600), (9000, 1500)])

    assert list_visits(rows, make_box_zones(port=(-2000, -2000, 2000, 2000)), "complete") == [
        (True,)
    ]


def test_zone_visits_reports_an_inferred_visit_when_the_path_in_a_gap_is_certain():
    zones = make_box_zones(area=(44_000, -1000, 46_000, 1000))

    assert list_visits(STRAIGHT_ROWS, zones, "observed_fraction", "complete") == [(0, False)]


def test_zone_visits_leaves_out_a_visit_when_the_path_in_a_gap_is_uncertain():
    zones = make_box_zones(area=(44_000, -1000, 46_000, 1000))

    result = tm.zone_visits(make_geographic_tracks(DETOUR_ROWS), zones)

    assert (len(result.visits), result.n_uncertain) == (0, 1)


def test_detect_stays_reports_the_observed_fraction_of_a_stay():
    rows = drop_rows(make_parked_rows(PARKED_S), 600 + 2 * HOUR_S, 600 + PARKED_S)

    stays = tm.detect_stays(make_geographic_tracks(rows)).table

    assert (stays["observed_fraction"].tolist(), stays["complete"].tolist()) == ([0.25], [True])


@pytest.mark.parametrize(
    ("rows", "half_length_m", "expected_in_gap", "expected_left_out"),
    [
        (STRAIGHT_ROWS, 1000, [True], 0),
        (DETOUR_ROWS, 1000, [], 1),
        (DETOUR_ROWS, 30_000, [True], 0),
    ],
    ids=["straight", "detour", "detour and long gate"],
)
def test_gate_crossings_counts_a_crossing_in_a_gap_only_when_it_is_certain(
    rows, half_length_m, expected_in_gap, expected_left_out
):
    gate = make_north_south_gate(45_000, half_length_m)

    result = tm.gate_crossings(make_geographic_tracks(rows), gate)

    assert (result.table["in_gap"].tolist(), result.n_in_gaps) == (
        expected_in_gap,
        expected_left_out,
    )


@pytest.mark.parametrize(("rows", "expected_m"), [(STRAIGHT_ROWS, 0), (DETOUR_ROWS, 30_000)])
def test_hex_density_reports_the_distance_that_it_cannot_assign(rows, expected_m):
    density = tm.hex_density(make_geographic_tracks(rows), resolution=7)

    assert density.unassigned_distance_m == pytest.approx(expected_m, abs=400)
