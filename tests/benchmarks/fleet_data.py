"""Simulated vehicle fleets of any size, as arrays and as files.

Each town has 25 vehicles and 12 places. A larger fleet has more towns, so its density is the same.
The shape of a fleet is the way in which its fixes are distributed over objects, time and space.
"""

import csv
import math
import os
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import numpy as np

from support.tracks import BASE_TIME

CACHE_DIRECTORY = (
    Path(os.environ.get("TRACKMINER_CACHE", Path.home() / ".cache" / "trackminer")) / "bench"
)
"""The directory of the benchmarks' inputs and outputs. It persists between runs."""
N_VEHICLES_PER_TOWN = 25
_N_PLACES_PER_TOWN = 12
_TOWN_HALF_WIDTH_M = 6000
_TOWN_SPACING_M = 30_000
_N_PLACES_PER_ROUTE = 5
_RANDOM_VISIT_PROBABILITY = 0.2
"""The probability that a vehicle visits a random place instead of the next one on its route."""
_MIN_STAY_S = 1200
_MAX_STAY_S = 2400
_PARKING_OFFSET_STD_M = 40
_POSITION_NOISE_STD_M = 5
_WGS84_EPSG = 4326


def simulate_fleet(shape, n_fixes, seed=0, interval_s=120.0, n_fixes_per_object=2000):
    """Simulate vehicles that repeat a route of five places, and stay at each.

    Parameters
    ----------
    shape : {"mixed", "dense", "long", "short", "spot"}
        "mixed" uses `interval_s` and `n_fixes_per_object`. "dense" has a fix every second, and up to
        ten times as many fixes per object. "long" has four objects. "short" has 20 fixes per object.
        "spot" has all objects parked within a few metres of one point.
    n_fixes : int
        The total number of fixes. It is rounded down to whole vehicles.
    seed : int, default 0
        The seed of the random number generator.
    interval_s : float, default 120
        The sampling interval.
    n_fixes_per_object : int, default 2000
        The number of fixes of each vehicle.

    Returns
    -------
    object_ids, time, lon, lat : ndarray
        One element for each fix, sorted by `time`, which is in Unix seconds.
    """
    rng = np.random.default_rng(seed)
    if shape == "dense":
        interval_s = 1.0
        n_fixes_per_object = min(10 * n_fixes_per_object, n_fixes // 4)
    elif shape == "long":
        n_fixes_per_object = n_fixes // 4
    n_vehicles = n_fixes // n_fixes_per_object
    n_towns = n_vehicles // N_VEHICLES_PER_TOWN + 1
    places_by_town = rng.uniform(
        -_TOWN_HALF_WIDTH_M, _TOWN_HALF_WIDTH_M, (n_towns, _N_PLACES_PER_TOWN, 2)
    )
    n_towns_per_row = math.ceil(math.sqrt(n_towns))
    n_visits = int(n_fixes_per_object * interval_s / _MIN_STAY_S) + 2

    vehicle_columns = []
    for vehicle_index in range(n_vehicles):
        town_index = vehicle_index // N_VEHICLES_PER_TOWN
        town_origin = _TOWN_SPACING_M * np.array(divmod(town_index, n_towns_per_row))
        waypoint_s, waypoints = _simulate_waypoints(
            rng, places_by_town[town_index], town_origin, n_visits
        )
        fix_s = interval_s * np.arange(n_fixes_per_object) + rng.integers(interval_s)
        coordinates = [
            np.interp(fix_s, waypoint_s, axis_values) * (shape != "spot")
            + rng.normal(0, _POSITION_NOISE_STD_M, n_fixes_per_object)
            for axis_values in waypoints.T
        ]
        vehicle_columns.append(np.stack([fix_s, *coordinates]))

    elapsed_s, east_m, north_m = np.hstack(vehicle_columns)
    object_ids = np.arange(len(elapsed_s)) // (20 if shape == "short" else n_fixes_per_object)
    time_order = np.argsort(elapsed_s, kind="stable")
    return (
        object_ids[time_order],
        BASE_TIME + elapsed_s[time_order],
        (10 + east_m[time_order] / 111_320).round(7),
        (north_m[time_order] / 110_574).round(7),
    )


def _simulate_waypoints(rng, places, town_origin, n_visits):
    """Return the elapsed seconds and the position of a vehicle at each arrival and departure.

    `places` has the shape (n_places, 2), in metres from `town_origin`.
    """
    route = rng.choice(_N_PLACES_PER_TOWN, _N_PLACES_PER_ROUTE, replace=False)
    is_random_visit = rng.random(n_visits) < _RANDOM_VISIT_PROBABILITY
    random_place_index = rng.integers(_N_PLACES_PER_TOWN, size=n_visits)
    place_index = np.where(is_random_visit, random_place_index, np.resize(route, n_visits))
    stay_positions = places[place_index] + rng.normal(0, _PARKING_OFFSET_STD_M, (n_visits, 2))
    waypoints = np.repeat(stay_positions, 2, axis=0) + town_origin
    speed_mps = rng.uniform(3, 5)
    # The segments between waypoints alternate: a stay, a trip, a stay and so on.
    segment_s = np.hypot(*np.diff(waypoints, axis=0).T) / speed_mps + 1
    segment_s[::2] = rng.uniform(_MIN_STAY_S, _MAX_STAY_S, n_visits)
    return np.append(0, np.cumsum(segment_s)), waypoints


def ensure_fleet_file(shape, n_fixes, file_format):
    """Return the path of a file of `simulate_fleet(shape, n_fixes)`, and create it if it is missing.

    `file_format` is "gpkg", "text" (a GeoPackage whose times are text) or "csv".
    """
    extension = "csv" if file_format == "csv" else "gpkg"
    path = CACHE_DIRECTORY / f"{shape}-{n_fixes}-{file_format}.{extension}"
    if not path.exists():
        object_ids, time, lon, lat = simulate_fleet(shape, n_fixes)
        write_points(path, object_ids, time, lon, lat, has_text_times=file_format == "text")
    return path


def write_points(path, object_ids, time, lon, lat, has_text_times=False):
    """Write fixes with the fields `id` and `time` to `path`, a CSV file or a GeoPackage.

    `time` is in Unix seconds. With `has_text_times`, a GeoPackage declares that field as text.
    """
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    # An interrupted run must not leave an incomplete file at `path`, where it would be reused.
    temporary_path = path.with_name(f"incomplete-{path.name}")
    temporary_path.unlink(missing_ok=True)
    iso_times = np.char.add((1000 * time).astype("M8[ms]").astype("U23"), "Z")
    if path.suffix == ".csv":
        _write_csv(temporary_path, object_ids, iso_times, lon, lat)
    else:
        _create_geopackage(temporary_path, object_ids.dtype.kind in "UO", has_text_times)
        _insert_points(temporary_path, object_ids, iso_times, lon, lat)
    temporary_path.rename(path)


def _write_csv(path, object_ids, iso_times, lon, lat):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("id", "time", "lon", "lat"))
        writer.writerows(
            zip(object_ids.tolist(), iso_times.tolist(), lon.tolist(), lat.tolist(), strict=True)
        )


def _create_geopackage(path, has_text_ids, has_text_times):
    """Create a GeoPackage with the empty layer `points`, which has no spatial index."""
    from osgeo import ogr, osr

    ogr.UseExceptions()
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(_WGS84_EPSG)
    id_type = ogr.OFTString if has_text_ids else ogr.OFTInteger64
    time_type = ogr.OFTString if has_text_times else ogr.OFTDateTime
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as dataset:
        layer = dataset.CreateLayer("points", crs, ogr.wkbPoint, ["SPATIAL_INDEX=NO"])
        layer.CreateField(ogr.FieldDefn("id", id_type))
        layer.CreateField(ogr.FieldDefn("time", time_type))


def _insert_points(path, object_ids, iso_times, lon, lat):
    """Fill the layer `points` of the GeoPackage at `path` through SQLite, and set its extent."""
    geometries = map(_encode_geopackage_point, lon.tolist(), lat.tolist())
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany(
            "INSERT INTO points (geom, id, time) VALUES (?, ?, ?)",
            zip(geometries, object_ids.tolist(), iso_times.tolist(), strict=True),
        )
        connection.execute(
            "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ?",
            (lon.min(), lat.min(), lon.max(), lat.max()),
        )


def _encode_geopackage_point(lon, lat):
    """Return a GeoPackage geometry blob: a header without an envelope, then a little-endian WKB point."""
    return struct.pack("<2sBBiBIdd", b"GP", 0, 1, _WGS84_EPSG, 1, 1, lon, lat)
