"""Writers of CSV files that open as layers of QGIS's delimited-text provider, and sample content.

The sample is two objects with two trips each. Its times run from 01:50 to 02:35 on 31 March 2024,
so they include the hour that daylight saving skips in Berlin.
"""

from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import QgsVectorLayer

from .layers import format_iso_time
from .reading import build_trip_records
from .tracks import make_waypoint_rows, to_lon_lat

POINT_SETTINGS = "xField=x&yField=y&crs=EPSG:4326"
"""The URI settings that take the geometry from the columns `x` and `y`."""
SAMPLE_OBJECT_IDS = ("渔船", "Zoë")
SAMPLE_FIXES = [
    (
        object_id,
        datetime(2024, 3, 31, 1, 50) + timedelta(seconds=elapsed_s),
        *to_lon_lat(east_m, north_m),
    )
    for object_id in SAMPLE_OBJECT_IDS
    for _, elapsed_s, east_m, north_m in make_waypoint_rows(
        object_id, 0, [(0, 0), (9000, 0, 900), (9000, 9000)], interval_s=60
    )
]
"""Tuples of (object id, naive time, longitude, latitude)."""


def write_csv_layer(path, lines, settings=POINT_SETTINGS, newline="\n", encoding="utf-8"):
    """Write `lines` to `path`, and return the layer "test" with the URI settings `settings`."""
    path.write_bytes("".join(line + newline for line in lines).encode(encoding))
    return QgsVectorLayer(f"{path.as_uri()}?type=csv&{settings}", "test", "delimitedtext")


def make_track_lines(line_prefixes=("a",), header_prefix="id"):
    """Return a header, and a straight track of ten fixes for each of `line_prefixes`.

    A prefix holds the cells before `time`, `x` and `y`. `header_prefix` holds their field names.
    """
    return [f"{header_prefix},time,x,y"] + [
        f"{prefix},{format_iso_time(60 * minute)},{10 + minute / 200},{50 + track_index / 100}"
        for track_index, prefix in enumerate(line_prefixes)
        for minute in range(10)
    ]


def make_sample_lines(time_format="%Y-%m-%d %H:%M:%S", time_shift=timedelta()):
    """Return a header and a line for each of `SAMPLE_FIXES`, with `time_shift` added to its time."""
    return ["id,time,x,y"] + [
        f"{object_id},{time + time_shift:{time_format}},{longitude:.7f},{latitude:.7f}"
        for object_id, time, longitude, latitude in SAMPLE_FIXES
    ]


@cache
def build_expected_sample_trips(time_shift=timedelta()):
    """Return the trip records of the sample, read from a UTF-8 file with ISO 8601 times in UTC."""
    lines = make_sample_lines("%Y-%m-%dT%H:%M:%SZ", time_shift)
    with TemporaryDirectory() as directory:
        trips = build_trip_records(write_csv_layer(Path(directory, "sample.csv"), lines))
    assert len(trips) == 4
    return trips
