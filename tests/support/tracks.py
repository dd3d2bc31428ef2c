"""Builders of small tracks, loaders of the optional real data sets, and clustering metrics."""

import csv
import gzip
import os
from functools import cache
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from trackminer.algorithms.cleaning.construction import make_tracks
from trackminer.algorithms.geometry.geodesy import EARTH, PLANE

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
DATA_DIRECTORY = Path(os.environ.get("TRACKMINER_DATA", REPOSITORY_ROOT.parent / "shared" / "data"))
"""The directory of the real data sets, which may not exist."""
BASE_TIME = 1_709_251_200
"""Friday 1 March 2024, 00:00 UTC, in Unix seconds."""
SEED_STRATEGY = st.integers(0, 2**32 - 1)


def to_lon_lat(east_m, north_m, origin=(10.0, 50.0)):
    """Return the longitude and latitude at offsets from `origin`, a (longitude, latitude) pair."""
    origin_point = EARTH.embed(*map(np.array, origin))
    axes = np.stack(EARTH.compute_east_north_axes(origin_point))
    offsets = np.stack(np.broadcast_arrays(east_m, north_m), axis=-1) @ axes
    return EARTH.coordinates(origin_point + offsets)


def make_planar_tracks(rows):
    """Return planar tracks from `rows` of (object id, time, x, y), without outlier removal."""
    return make_tracks(*zip(*rows, strict=True), space=PLANE, screen=False)


def make_geographic_tracks(rows, origin=(10.0, 50.0), trips=None):
    """Return tracks on the Earth, without outlier removal.

    Each of `rows` is (object id, seconds after `BASE_TIME`, metres east of `origin`, metres north).
    `trips` optionally gives a trip id for each row.
    """
    object_ids, elapsed_s, east_m, north_m = map(np.array, zip(*rows, strict=True))
    longitude, latitude = to_lon_lat(east_m, north_m, origin)
    return make_tracks(
        object_ids, BASE_TIME + elapsed_s, longitude, latitude, trips=trips, screen=False
    )


def make_waypoint_rows(object_id, start_time, waypoints, speed_mps=10.0, interval_s=30.0):
    """Return rows of (object id, time, x, y) along `waypoints`, sampled every `interval_s`.

    A waypoint is (x, y) in metres, or (x, y, seconds) if the object stays there for that time.
    """
    knot_times = [start_time]
    knot_positions = [waypoints[0][:2]]
    for waypoint in waypoints:
        distance_m = np.hypot(*np.subtract(waypoint[:2], knot_positions[-1]))
        arrival_time = knot_times[-1] + distance_m / speed_mps
        stay_duration_s = waypoint[2] if len(waypoint) > 2 else 0
        knot_times += [arrival_time, arrival_time + stay_duration_s]
        knot_positions += [waypoint[:2]] * 2
    times = np.arange(start_time, knot_times[-1] + 1e-6, interval_s)
    x, y = (np.interp(times, knot_times, axis) for axis in zip(*knot_positions, strict=True))
    return [(object_id, *fix) for fix in zip(times, x, y, strict=True)]


def make_daily_route_rows(object_id, places, days, start_hour=8, stay_duration_s=1200):
    """Return the rows of an object that stays at `places`, (x, y) pairs, in order on each of `days`."""
    waypoints = [(*place, stay_duration_s) for place in places]
    return [
        row
        for day in days
        for row in make_waypoint_rows(
            object_id, day * 86_400 + start_hour * 3600, waypoints, interval_s=60
        )
    ]


def make_random_walk_tracks(seed, n_objects=3, n_fixes=60, space=PLANE):
    """Return random walks with stationary, slow and fast phases, irregular sampling, and gaps.

    About a tenth of each object's `n_fixes` fixes is dropped.
    """
    rng = np.random.default_rng(seed)
    shape = (n_objects, n_fixes)
    elapsed_s = np.cumsum(rng.choice([10, 30, 60, 900], shape, p=[0.3, 0.4, 0.25, 0.05]), axis=1)
    step_scale_m = np.repeat(rng.choice([0, 8, 25, 150], shape), 5, axis=1)[:, :n_fixes]
    x, y = np.cumsum(rng.normal(size=(2, *shape)) * step_scale_m, axis=2).reshape(2, -1)
    if space is not PLANE:
        x, y = to_lon_lat(x, y)
    is_reported = rng.random(x.size) < 0.9
    object_ids = np.repeat(np.arange(n_objects), n_fixes)
    return make_tracks(
        object_ids[is_reported],
        BASE_TIME + elapsed_s.ravel()[is_reported],
        x[is_reported],
        y[is_reported],
        space=space,
        screen=False,
    )


def make_herd_tracks(seed, spread_m):
    """Return an hour of planar tracks of a herd whose center moves east at 1 m/s.

    `spread_m` has one value for each animal: the standard deviation of its offset from the center.
    """
    rng = np.random.default_rng(seed)
    times = np.arange(0, 3601, 5.0)
    knot_times = 120 * np.arange(31)
    knot_offsets_m = rng.normal(size=(2, len(spread_m), 31)) * np.asarray(spread_m)[:, None]
    east_m, north_m = np.apply_along_axis(
        lambda offsets_m: np.interp(times, knot_times, offsets_m), 2, knot_offsets_m
    )
    object_ids, fix_times = np.broadcast_arrays(np.arange(len(spread_m))[:, None], times)
    return make_tracks(
        object_ids.ravel(),
        fix_times.ravel(),
        (east_m + fix_times).ravel(),
        north_m.ravel(),
        space=PLANE,
        screen=False,
    )


@cache
def load_dataset_columns(name):
    """Return the columns of the real data set `name` as arrays of text, by column name."""
    with gzip.open(DATA_DIRECTORY / f"{name}.csv.gz", "rt", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(np.array, zip(*rows, strict=True)), strict=True))


def load_dataset_tracks(name, trip_column=None, screen=True):
    """Return the real data set `name` as tracks, split by `trip_column` if that is given."""
    columns = load_dataset_columns(name)
    is_planar = "x" in columns
    x, y = (
        np.where(columns[axis] == "", "nan", columns[axis]).astype(float)
        for axis in (("x", "y") if is_planar else ("lon", "lat"))
    )
    return make_tracks(
        columns["id"],
        columns["time"],
        x,
        y,
        trips=columns.get(trip_column),
        screen=screen,
        z=columns["z"].astype(float) if "z" in columns else None,
        space=PLANE if is_planar else EARTH,
    )


def compute_adjusted_rand_index(labels_a, labels_b):
    """Return the adjusted Rand index of two labelings: 1 if they agree, and about 0 by chance."""

    def count_pairs(sizes):
        return (sizes * (sizes - 1) / 2).sum()

    codes_a = np.unique(labels_a, return_inverse=True)[1]
    codes_b = np.unique(labels_b, return_inverse=True)[1]
    contingency_table = np.zeros((codes_a.max() + 1, codes_b.max() + 1))
    np.add.at(contingency_table, (codes_a, codes_b), 1)
    n_pairs_in_both = count_pairs(contingency_table)
    n_pairs_in_a = count_pairs(contingency_table.sum(axis=1))
    n_pairs_in_b = count_pairs(contingency_table.sum(axis=0))
    n_expected_pairs = n_pairs_in_a * n_pairs_in_b / count_pairs(contingency_table.sum())
    max_pairs = (n_pairs_in_a + n_pairs_in_b) / 2
    return (n_pairs_in_both - n_expected_pairs) / (max_pairs - n_expected_pairs)


def compute_normalized_mutual_information(labels_a, labels_b):
    """Return the mutual information of two labelings, divided by the mean of their entropies."""

    def compute_joint_entropy(*labelings):
        counts = np.unique(np.array(labelings), axis=1, return_counts=True)[1]
        probabilities = counts / len(labels_a)
        return -(probabilities * np.log(probabilities)).sum()

    entropy_sum = compute_joint_entropy(labels_a) + compute_joint_entropy(labels_b)
    return 2 - 2 * compute_joint_entropy(labels_a, labels_b) / entropy_sum
