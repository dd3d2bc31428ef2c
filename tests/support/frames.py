"""Data frames for tests, and the result of each public call when it is given frames."""

from functools import cache

import numpy as np
import pytest

from trackminer import algorithms as tm

from .results import prepare_call


def make_fix_frame():
    """Return a frame of two objects that wait for 20 minutes, travel east for 20, and wait again."""
    pandas = pytest.importorskip("pandas")
    minutes = np.tile(np.arange(60), 2)
    return pandas.DataFrame(
        {
            "animal": np.repeat(["Cilla", "Toni"], 60),
            "timestamp": pandas.Timestamp("2024-03-01") + pandas.to_timedelta(minutes, "min"),
            "lon": 10 + 0.005 * np.clip(minutes - 20, 0, 20),
            "lat": np.repeat([50, 50.1], 60),
            "temperature": np.arange(120.0),
        }
    )


def make_fix_geoframe(crs):
    """Return `make_fix_frame()` with points in `crs` instead of coordinate columns."""
    geopandas = pytest.importorskip("geopandas")
    frame = make_fix_frame()
    points = geopandas.points_from_xy(frame.pop("lon"), frame.pop("lat"), crs=4326)
    return geopandas.GeoDataFrame(frame, geometry=points).to_crs(crs)


def make_geoframe(wkt_texts, crs=4326, **columns):
    """Return a `GeoDataFrame` with a geometry for each of `wkt_texts`."""
    geopandas = pytest.importorskip("geopandas")
    return geopandas.GeoDataFrame(
        columns, geometry=geopandas.GeoSeries.from_wkt(wkt_texts, crs=crs)
    )


@cache
def compute_result_from_frames(call_name):
    """Return the result of `prepare_call(call_name)`, with frames in place of tracks and visits."""
    pytest.importorskip("pandas")
    function, arguments = prepare_call(call_name)
    return function(
        *(
            value.fixes.to_frame()
            if isinstance(value, tm.Tracks)
            else value.to_frame()
            if isinstance(value, tm.Visits)
            else value
            for value in arguments
        )
    )
