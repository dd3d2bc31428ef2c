"""Zones, gates and visits that are passed as data frames."""

import numpy as np
import pytest

from support.frames import make_fix_frame, make_geoframe
from trackminer import algorithms as tm

pandas = pytest.importorskip("pandas")

WEST_RING = "(9.99 49.99, 10.025 49.99, 10.025 50.01, 9.99 50.01, 9.99 49.99)"
EAST_RING = "(10.075 49.99, 10.11 49.99, 10.11 50.01, 10.075 50.01, 10.075 49.99)"
OUTER_RING = "(9 49, 11 49, 11 50.05, 9 50.05, 9 49)"
POLYGONS = [f"POLYGON ({WEST_RING})", f"MULTIPOLYGON (({EAST_RING}))"]


@pytest.fixture(scope="module")
def tracks():
    return tm.make_tracks(make_fix_frame())


@pytest.mark.parametrize("crs", [4326, 32632, 3857])
def test_zone_visits_reads_polygons_in_any_crs(tracks, crs):
    zones = make_geoframe(POLYGONS, Name=["west", "east"]).to_crs(crs)

    table = tm.zone_visits(tracks, zones).table

    assert table["place_id"].tolist() == ["west", "east"]
    np.testing.assert_allclose(table["duration_s"], [25 * 60, 24 * 60], atol=0.5)


def test_zone_visits_excludes_holes(tracks):
    zones = make_geoframe([f"POLYGON ({OUTER_RING}, {WEST_RING})"]).geometry

    np.testing.assert_allclose(
        tm.zone_visits(tracks, zones).table["duration_s"], [34 * 60], atol=0.5
    )


@pytest.mark.parametrize(
    ("index", "names", "expected"),
    [
        (["a", "b"], ["west", "east"], ["a", "b"]),
        ([4, 9], ["west", "east"], ["west", "east"]),
        ([4, 9], ["west", None], [4, 9]),
        ([0, 0], ["west", " "], [0, 1]),
    ],
)
def test_zone_visits_names_zones_by_first_complete_candidate(tracks, index, names, expected):
    zones = make_geoframe(POLYGONS, name=names).set_axis(index)

    assert tm.zone_visits(tracks, zones).table["place_id"].tolist() == expected


def test_zone_visits_warns_about_zone_without_geometry(tracks):
    with pytest.warns(tm.DroppedRowsWarning, match="1 of the 2 rows of `zones` has no geometry"):
        table = tm.zone_visits(tracks, make_geoframe([None, POLYGONS[0]])).table

    assert table["place_id"].tolist() == [1]


def test_zone_visits_finds_no_visit_on_other_side_of_world_from_antimeridian():
    tracks = tm.make_tracks(None, [0, 60], [179.999, -179.999], [50, 50])

    assert not len(tm.zone_visits(tracks, make_geoframe(POLYGONS).to_crs(3857)).table)


def test_zone_visits_uses_projected_coordinates_for_planar_tracks():
    tracks = tm.make_tracks(None, [0, 60], [400, 401], [300, 300], space=tm.PLANE)
    zones = make_geoframe(["POLYGON ((0 0, 900 0, 900 900, 0 0))"], crs=32632)

    assert tm.zone_visits(tracks, zones).table["duration_s"].tolist() == [60]


def test_zone_visits_rejects_geographic_zones_for_planar_tracks():
    tracks = tm.make_tracks(None, [0, 60], [400, 401], [300, 300], space=tm.PLANE)

    with pytest.raises(tm.TrackMinerError, match="tracks are planar"):
        tm.zone_visits(tracks, make_geoframe(POLYGONS))


def test_zone_visits_rejects_projected_zones_without_crs(tracks):
    with pytest.raises(tm.TrackMinerError, match="`zones` has no CRS"):
        tm.zone_visits(tracks, make_geoframe(["POLYGON ((0 0, 900 0, 900 900, 0 0))"], crs=None))


def test_gate_crossings_reads_lines(tracks):
    gates = make_geoframe(["LINESTRING (10.052 49.9, 10.052 50.05)"], name=["weir"]).to_crs(32632)

    table = tm.gate_crossings(tracks, gates).table

    assert (table["object_id"].tolist(), table["gate_id"].tolist()) == (["Cilla"], ["weir"])


def test_gate_crossings_rejects_polygons(tracks):
    with pytest.raises(tm.TrackMinerError, match="`gates` contains a Polygon"):
        tm.gate_crossings(tracks, make_geoframe(POLYGONS))


@pytest.mark.parametrize("method_name", ["to_frame", "to_geoframe"])
def test_place_statistics_is_equal_for_visits_and_their_frame(tracks, method_name):
    if method_name == "to_geoframe":
        pytest.importorskip("geopandas")
    visits = tm.detect_stays(tracks).visits

    actual = tm.place_statistics(getattr(visits, method_name)())

    pandas.testing.assert_frame_equal(actual.to_frame(), tm.place_statistics(visits).to_frame())
