"""Jobs from an input file to a written result, with TrackMiner's Python API and the fastest libraries.

Usage: `python file_jobs.py LIBRARY:TASK JSON_ARGUMENTS`, in the libraries' venv. The arguments are those of
`measure_job`, and its result is printed as JSON.

All jobs share their I/O: CSV to Parquet through pyarrow, or GeoPackage to GeoPackage through pyogrio's Arrow
interface. A job receives `fixes`, a Polars frame with the columns uid, datetime, lng and lat, and returns a
frame. A segment is a part of a track without a gap. An encounter is a period in which two objects are within
`_ENCOUNTER_DISTANCE_M` of each other.
"""

import itertools
import json
import runpy
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import duckdb
import fastmob.preprocessing
import fastmob.trajectory
import numpy as np
import polars
import pyarrow.csv
import pymeos
import pymeos_cffi
import pyogrio
import shapely
from scipy.spatial import cKDTree

# TrackMiner is not installed in this venv. This script registers the checkout as that package.
runpy.run_path(str(Path(__file__).parents[1] / "support" / "checkout.py"))

from trackminer import algorithms as tm  # noqa: E402
from trackminer.algorithms.geometry.hexagons import find_h3_cells  # noqa: E402

_STAY_RADIUS_M = 150
_MIN_STAY_S = 300
_MAX_GAP_S = 1200
_ENCOUNTER_DISTANCE_M = 100
_SIMPLIFY_TOLERANCE_M = 25
_H3_RESOLUTION = 9
_WKB_POINT_DTYPE = np.dtype([("header", "V5"), ("x", "<f8"), ("y", "<f8")])
_MEOS_EPOCH = 946_684_800
"""1 January 2000 in Unix seconds. MEOS counts microseconds from then."""
_STEPS_SQL = """
steps AS (
    SELECT uid, epoch(datetime) AS t, lng * scale AS x, lat * 111000 AS y,
        lead(t) OVER track AS t2, lead(x) OVER track AS x2, lead(y) OVER track AS y2
    FROM fixes, (SELECT 111320 * cos(radians(avg(lat))) AS scale FROM fixes)
    WINDOW track AS (PARTITION BY uid ORDER BY datetime))"""
"""A common table expression: each fix (t, x, y) with the next (t2, x2, y2), in seconds and metres.

DuckDB resolves the table `fixes` to the calling function's variable of that name.
"""


def read_fixes(path):
    """Return the fixes of a CSV file or GeoPackage."""
    if path.suffix == ".csv":
        fixes = polars.from_arrow(pyarrow.csv.read_csv(path))  # twice as fast as `polars.read_csv`
        return fixes.rename({"id": "uid", "time": "datetime", "lon": "lng"})
    table = pyogrio.read_arrow(path, columns=["id", "time"])[1]
    geometries = table["geom"].combine_chunks()
    wkb_buffer = getattr(geometries, "storage", geometries).buffers()[2]
    points = np.frombuffer(wkb_buffer, _WKB_POINT_DTYPE, len(table))
    columns = {"uid": table["id"].to_numpy(), "datetime": table["time"].to_numpy()}
    return polars.DataFrame({**columns, "lng": points["x"], "lat": points["y"]})


def write_result(frame, path):
    """Write `frame` to a Parquet file, or to a GeoPackage in which lng and lat become points."""
    if path.suffix == ".parquet":
        frame.write_parquet(path)
    elif "lng" in frame.columns:
        geometries = shapely.to_wkb(shapely.points(frame["lng"], frame["lat"]))
        table = (
            frame.drop("lng", "lat")
            .with_columns(geom=polars.Series(geometries.tolist()))
            .to_arrow()
        )
        pyogrio.write_arrow(
            table, path, geometry_name="geom", geometry_type="Point", crs="EPSG:4326"
        )
    else:
        pyogrio.write_arrow(frame.to_arrow(), path)


def _split_into_segments(fixes):
    """Sort and deduplicate `fixes`, and return their ids, Unix times, x and y in metres, and offsets.

    Segment `i` consists of the fixes `offsets[i]:offsets[i + 1]`.
    """
    fixes = fixes.sort("uid", "datetime").unique(["uid", "datetime"], maintain_order=True)
    object_ids = fixes["uid"].to_numpy()
    unix_times = fixes["datetime"].dt.epoch("ms").to_numpy() / 1000
    x = fixes["lng"].to_numpy() * 111_320 * np.cos(np.radians(fixes["lat"].mean()))
    y = fixes["lat"].to_numpy() * 111_000
    is_segment_end = (np.diff(object_ids) != 0) | (np.diff(unix_times) > _MAX_GAP_S)
    offsets = np.r_[0, np.flatnonzero(is_segment_end) + 1, len(object_ids)]
    return object_ids, unix_times, x, y, offsets


def _detect_stays_with_fastmob(fixes):
    return fastmob.preprocessing.stay_locations(fixes, _MIN_STAY_S / 60, _STAY_RADIUS_M / 1000)


def _assign_cells_with_fastmob(fixes):
    return fastmob.preprocessing.latlng_to_h3(fixes, _H3_RESOLUTION)


def _clean_with_fastmob(fixes):
    return fastmob.preprocessing.filter(fixes, max_speed_kmh=150)


def _simplify_with_fastmob(fixes):
    return fastmob.preprocessing.simplify(
        fixes, "top_down_time_ratio", epsilon_km=_SIMPLIFY_TOLERANCE_M / 1000
    )


def _smooth_with_fastmob(fixes):
    return fastmob.trajectory.smooth(fixes)


def _iter_meos_sequences(fixes):
    """Yield the object id, MEOS sequence and bounding box of each segment with two or more fixes.

    The box is (min x, min y, min time, max x, max y, max time). The sequences are built from arrays
    through the C interface, to avoid the cost of parsing text.
    """
    object_ids, unix_times, x, y, offsets = _split_into_segments(fixes)
    ffi = pymeos_cffi.functions._ffi
    meos_times = ((unix_times - _MEOS_EPOCH) * 1e6).astype(np.int64)
    for start_index, stop_index in itertools.pairwise(offsets):
        if stop_index - start_index > 1:
            segment = slice(start_index, stop_index)
            sequence_pointer = pymeos_cffi.functions._lib.tpointseq_make_coords(
                ffi.from_buffer("double[]", x[segment]),
                ffi.from_buffer("double[]", y[segment]),
                ffi.NULL,  # no z
                ffi.from_buffer("TimestampTz[]", meos_times[segment]),
                int(stop_index - start_index),
                0,  # no SRID
                False,  # not geodetic
                True,  # inclusive lower bound
                True,  # inclusive upper bound
                3,  # linear interpolation
                True,  # normalize
            )
            bounding_box = [
                reduce_values(values[segment])
                for reduce_values in (np.min, np.max)
                for values in (x, y, unix_times)
            ]
            sequence = pymeos.TGeomPointSeq(_inner=sequence_pointer)
            yield object_ids[start_index], sequence, bounding_box


def _detect_stays_with_pymeos(fixes):
    rows = []
    for object_id, sequence, _ in _iter_meos_sequences(fixes):
        stays = sequence.stops(2 * _STAY_RADIUS_M, timedelta(seconds=_MIN_STAY_S))
        if stays is not None:
            rows += [(object_id, span.lower(), span.upper()) for span in stays.time().spans()]
    return polars.DataFrame(rows, ["uid", "start", "end"], orient="row")


def _find_encounters_with_pymeos(fixes):
    """Return exact encounters, as TrackMiner does. Only segments with nearby boxes are compared."""
    segment_object_ids, sequences, bounding_boxes = zip(*_iter_meos_sequences(fixes), strict=True)
    object_ids = np.array(segment_object_ids)
    padding = np.array([-1, -1, 0, 1, 1, 0]) * _ENCOUNTER_DISTANCE_M / 2
    box_min, box_max = np.hsplit(np.array(bounding_boxes) + padding, 2)
    rows = []
    for index_a, sequence in enumerate(sequences):
        is_candidate = (
            (box_min <= box_max[index_a]).all(1)
            & (box_max >= box_min[index_a]).all(1)
            & (object_ids > object_ids[index_a])
        )
        for index_b in np.flatnonzero(is_candidate):
            is_close = sequence.within_distance(sequences[index_b], _ENCOUNTER_DISTANCE_M)
            if (
                is_close is not None
                and is_close.ever_eq(True)
                and (periods := is_close.when_true())
            ):
                rows += [
                    (object_ids[index_a], object_ids[index_b], span.lower(), span.upper())
                    for span in periods.spans()
                ]
    return polars.DataFrame(rows, ["a", "b", "start", "end"], orient="row")


def _find_encounters_with_kdtree(fixes):
    """Return the encounters among positions sampled on each full minute, with one k-d tree per hour.

    An encounter between two full minutes is missed.
    """
    object_ids, unix_times, x, y, offsets = _split_into_segments(fixes)
    first_minute = np.ceil(unix_times[offsets[:-1]] / 60)
    last_minute = np.floor(unix_times[offsets[1:] - 1] / 60)
    n_segments = len(first_minute)
    n_samples = (last_minute + 1 - first_minute).astype(int)
    segment_index = np.repeat(np.arange(n_segments), n_samples)
    minute = (
        first_minute[segment_index]
        + np.arange(len(segment_index))
        - np.repeat(np.cumsum(n_samples) - n_samples, n_samples)
    )
    # Shifting each segment by 1e10 s lets one call interpolate all of them. The third coordinate puts
    # different minutes too far apart to match.
    shifted_times = unix_times + 1e10 * np.repeat(np.arange(n_segments), np.diff(offsets))
    samples = np.column_stack(
        [
            np.interp(60 * minute + 1e10 * segment_index, shifted_times, x),
            np.interp(60 * minute + 1e10 * segment_index, shifted_times, y),
            1e6 * minute,
        ]
    )

    time_order = np.argsort(minute, kind="stable")
    hour_starts = np.flatnonzero(np.diff(minute[time_order] // 60)) + 1
    pairs_by_hour = []
    for sample_index in np.split(time_order, hour_starts):
        tree = cKDTree(samples[sample_index], balanced_tree=False, compact_nodes=False)
        pairs_by_hour.append(
            sample_index[tree.query_pairs(_ENCOUNTER_DISTANCE_M, output_type="ndarray")]
        )
    index_a, index_b = np.sort(np.vstack(pairs_by_hour), axis=1).T
    close_pairs = polars.DataFrame(
        {
            "a": object_ids[offsets[segment_index[index_a]]],
            "b": object_ids[offsets[segment_index[index_b]]],
            "minute": minute[index_a],
        }
    )
    # The minute minus the row number is constant within a run of consecutive minutes.
    run_key = (polars.col("minute") - polars.int_range(polars.len())).alias("run_key")
    runs = close_pairs.sort("a", "b", "minute").group_by("a", "b", run_key)
    return runs.agg(start=polars.min("minute"), end=polars.max("minute")).drop("run_key")


def _find_encounters_with_duckdb(fixes):
    """Return the encounters among positions sampled on each full minute, joined by grid cell."""
    cell_size_m = 2 * _ENCOUNTER_DISTANCE_M
    return duckdb.sql(f"""
        WITH {_STEPS_SQL},
        samples AS MATERIALIZED (
            SELECT uid, m, x + (x2 - x) * (60 * m - t) / (t2 - t) AS px,
                y + (y2 - y) * (60 * m - t) / (t2 - t) AS py
            FROM (SELECT *, unnest(range(ceil(t / 60)::INT8, ceil(t2 / 60)::INT8)) AS m
                FROM steps WHERE t2 - t <= {_MAX_GAP_S})),
        close_pairs AS (
            SELECT a.uid AS a, b.uid AS b, a.m
            FROM (SELECT *, floor(px / {cell_size_m} + dx) AS i, floor(py / {cell_size_m} + dy) AS j
                FROM samples, (VALUES (-0.5), (0.5)) AS _(dx), (VALUES (-0.5), (0.5)) AS __(dy)) AS a
            JOIN samples AS b ON a.m = b.m AND i = floor(b.px / {cell_size_m})
                AND j = floor(b.py / {cell_size_m})
            WHERE a.uid < b.uid AND (a.px - b.px) ^ 2 + (a.py - b.py) ^ 2 <= {_ENCOUNTER_DISTANCE_M**2})
        SELECT a, b, min(m) AS start, max(m) AS "end"
        FROM (SELECT *, m - row_number() OVER (PARTITION BY a, b ORDER BY m) AS run_key FROM close_pairs)
        GROUP BY a, b, run_key""").pl()


def _split_trips_with_duckdb(fixes):
    """Return trips that are split only at gaps, without line geometries."""
    return duckdb.sql(f"""
        WITH {_STEPS_SQL}
        SELECT uid, min(t) AS start, max(t2) AS "end", sum(sqrt((x2 - x) ^ 2 + (y2 - y) ^ 2)) AS metres
        FROM (SELECT *, sum((t2 - t > {_MAX_GAP_S})::INT) OVER (PARTITION BY uid ORDER BY t) AS trip
            FROM steps)
        WHERE t2 - t <= {_MAX_GAP_S} GROUP BY uid, trip""").pl()


def _make_tracks(fixes, screen=False):
    """Return `fixes` as TrackMiner tracks, by default with the outliers, as the libraries keep them."""
    columns = (fixes[name].to_numpy() for name in ("uid", "datetime", "lng", "lat"))
    return tm.make_tracks(*columns, screen=screen)


def _convert_to_frame(table):
    """Return a TrackMiner table as a Polars frame, with lng and lat if its geometries are points."""
    has_points = getattr(table.shapes, "kind", "") == "point"
    coordinates = {"lng": table.shapes.x, "lat": table.shapes.y} if has_points else {}
    columns = {
        name: values.tolist() if values.dtype == object else values
        for name, values in table.columns.items()
    }
    return polars.DataFrame({**columns, **coordinates})


def _detect_stays_with_trackminer(fixes):
    tracks = _make_tracks(fixes)
    stays = tm.find_stays(tracks, tm.StayRule(_STAY_RADIUS_M, _MIN_STAY_S, method="first fix"))
    return _make_stay_frame(fixes, tracks, stays)


def _detect_default_stays_with_trackminer(fixes):
    """Remove outliers, derive each object's thresholds, and merge stays, unlike the libraries."""
    tracks = _make_tracks(fixes, screen=True)
    return _make_stay_frame(fixes, tracks, tm.find_stays(tracks))


def _make_stay_frame(fixes, tracks, stays):
    lng, lat = tracks.space.coordinates(stays.compute_median_centers_and_radii(tracks)[0])
    return polars.DataFrame(
        {
            "uid": fixes["uid"][tracks.row[stays.first]],
            "start": tracks.time[stays.first],
            "end": tracks.time[stays.last],
            "lng": lng,
            "lat": lat,
        }
    )


def _assign_cells_with_trackminer(fixes):
    cells = find_h3_cells(fixes["lng"].to_numpy(), fixes["lat"].to_numpy(), _H3_RESOLUTION)
    return fixes.with_columns(cell=cells)


def _clean_with_trackminer(fixes):
    return fixes[tm.clean_tracks(_make_tracks(fixes)).tracks.row]


def _simplify_with_trackminer(fixes):
    result = tm.resample_tracks(
        _make_tracks(fixes), "simplify", tolerance=_SIMPLIFY_TOLERANCE_M, max_gap=1e9
    )
    return fixes[result.continuous_tracks.row]


def _smooth_with_trackminer(fixes):
    return _convert_to_frame(
        tm.resample_tracks(_make_tracks(fixes), "smooth").continuous_tracks.fixes
    )


def _find_encounters_with_trackminer(fixes):
    continuity = tm.Continuity(max_gap=_MAX_GAP_S, max_speed=np.inf)
    encounters = tm.find_encounters(_make_tracks(fixes), _ENCOUNTER_DISTANCE_M, continuity)
    return polars.DataFrame(encounters.spans.to_columns(encounters.object_ids))


def _split_trips_with_trackminer(fixes):
    trip_rule = tm.TripRule(max_gap=_MAX_GAP_S, split_at_stays=False)
    return _convert_to_frame(tm.split_trips(_make_tracks(fixes), trip_rule).lines)


_JOBS = {
    "trackminer:stays": _detect_stays_with_trackminer,
    "trackminer:default_stays": _detect_default_stays_with_trackminer,
    "trackminer:cells": _assign_cells_with_trackminer,
    "trackminer:cleaning": _clean_with_trackminer,
    "trackminer:simplification": _simplify_with_trackminer,
    "trackminer:smoothing": _smooth_with_trackminer,
    "trackminer:encounters": _find_encounters_with_trackminer,
    "trackminer:trips": _split_trips_with_trackminer,
    "fastmob:stays": _detect_stays_with_fastmob,
    "fastmob:cells": _assign_cells_with_fastmob,
    "fastmob:cleaning": _clean_with_fastmob,
    "fastmob:simplification": _simplify_with_fastmob,
    "fastmob:smoothing": _smooth_with_fastmob,
    "pymeos:stays": _detect_stays_with_pymeos,
    "pymeos:encounters": _find_encounters_with_pymeos,
    "kdtree:encounters": _find_encounters_with_kdtree,
    "duckdb:encounters": _find_encounters_with_duckdb,
    "duckdb:trips": _split_trips_with_duckdb,
}


def measure_job(job_name, input_path, is_in_memory, n_runs):
    """Return the minimum time in seconds over `n_runs` runs, and the number of rows in the result.

    With `is_in_memory`, reading `input_path` is not timed and no result is written.
    """
    run_job = _JOBS[job_name]
    input_path = Path(input_path)
    output_name = "result.gpkg" if input_path.suffix == ".gpkg" else "result.parquet"
    preloaded_fixes = read_fixes(input_path) if is_in_memory else None
    min_elapsed_s = np.inf
    for _ in range(n_runs):
        with tempfile.TemporaryDirectory() as output_directory:
            start_time = time.perf_counter()
            result = run_job(preloaded_fixes if is_in_memory else read_fixes(input_path))
            if not is_in_memory:
                write_result(result, Path(output_directory, output_name))
            min_elapsed_s = min(min_elapsed_s, time.perf_counter() - start_time)
    return min_elapsed_s, len(result)


if __name__ == "__main__":
    pymeos.pymeos_initialize()
    print(json.dumps(measure_job(sys.argv[1], *json.loads(sys.argv[2]))))
