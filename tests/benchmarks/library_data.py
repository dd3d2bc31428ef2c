"""The inputs of the section `races`: a simulated fleet, simulated phones, and real data sets.

The phones are the hard case for stay detection: dense sampling, long stays, slow walks, and a position
error that drifts indoors. A position is the complex number `east + 1j * north`, in metres.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from support.tracks import BASE_TIME, DATA_DIRECTORY, load_dataset_tracks
from trackminer import algorithms as tm

from .fleet_data import CACHE_DIRECTORY, simulate_fleet, write_points

_REAL_DATASET_NAMES = ("harbour", "trucks", "herd", "halifax")
_N_SAMPLE_FIXES_PER_OBJECT = 2000
"""The mean number of fixes per object in a sample, which is that of the simulated fleet."""
_N_FIXES_PER_PHONE = 50_000
_N_PHONES_PER_TOWN = 10
_N_PLACES_PER_TOWN = 40
_TOWN_HALF_WIDTH_M = 2500
_TOWN_SPACING_M = 30_000
_STAY_DURATION_RANGE_S = (120, 8 * 3600)
"""The bounds of a log-uniform distribution."""
_TRAVEL_SPEEDS_MPS = (1.3, 4, 9)
"""Walking, cycling and driving."""
_N_SEGMENTS_PER_TRIP = 8
_MAX_PAUSE_S = 90
_OUTDOOR_ERROR_M = 3
_INDOOR_ERROR_RANGE_M = (8, 50)
"""The bounds of the standard deviation of the drift, which differs between stays."""
_DRIFT_CORRELATION_S = 180
_MEAN_JUMP_INTERVAL_S = 1800
"""Indoors, a phone sometimes jumps to a network position, and reports it for a few fixes."""
_JUMP_SIGMA_M = 150
_MAX_JUMP_FIX_COUNT = 10


def simulate_phones(n_fixes, seed=0):
    """Return the object ids, Unix times, longitudes and latitudes of phones, sorted by id and time.

    Each phone has a fix every 1 to 5 s. `n_fixes` is rounded down to whole phones.
    """
    rng = np.random.default_rng(seed)
    n_phones = n_fixes // _N_FIXES_PER_PHONE
    town_shape = (n_phones // _N_PHONES_PER_TOWN + 1, _N_PLACES_PER_TOWN, 2)
    places_by_town = rng.uniform(-_TOWN_HALF_WIDTH_M, _TOWN_HALF_WIDTH_M, town_shape) @ [1, 1j]
    places_by_town += _TOWN_SPACING_M * np.arange(len(places_by_town))[:, None]
    phones = [
        _simulate_phone(rng, places_by_town[index // _N_PHONES_PER_TOWN], interval_s=1 + index % 5)
        for index in range(n_phones)
    ]
    elapsed_s, position = map(np.concatenate, zip(*phones, strict=True))
    return (
        np.repeat(np.arange(n_phones), _N_FIXES_PER_PHONE),
        BASE_TIME + elapsed_s,
        (10 + position.real / 111_320).round(7),
        (position.imag / 110_574).round(7),
    )


def _simulate_phone(rng, places, interval_s):
    """Return the elapsed seconds and the reported position of each fix of one phone."""
    elapsed_s = interval_s * np.arange(_N_FIXES_PER_PHONE, dtype=float)
    waypoint_s = [0.0]
    waypoints = [rng.choice(places)]
    error_m = np.full(_N_FIXES_PER_PHONE, _OUTDOOR_ERROR_M, dtype=float)
    while waypoint_s[-1] < elapsed_s[-1]:
        waypoint_s.append(waypoint_s[-1] + np.exp(rng.uniform(*np.log(_STAY_DURATION_RANGE_S))))
        waypoints.append(waypoints[-1])
        error_m[slice(*elapsed_s.searchsorted(waypoint_s[-2:]))] = rng.uniform(
            *_INDOOR_ERROR_RANGE_M
        )
        speed_mps = rng.choice(_TRAVEL_SPEEDS_MPS)
        corners = np.linspace(waypoints[-1], rng.choice(places), _N_SEGMENTS_PER_TRIP + 1)[1:]
        corners[:-1] += 100 * _sample_complex_normal(rng, _N_SEGMENTS_PER_TRIP - 1)
        for corner in corners:
            arrival_s = waypoint_s[-1] + abs(corner - waypoints[-1]) / speed_mps
            waypoint_s += [arrival_s, arrival_s + rng.uniform(1, _MAX_PAUSE_S)]
            waypoints += [corner, corner]

    # The drift is a first-order autoregressive process with the standard deviation `error_m`.
    correlation = np.exp(-interval_s / _DRIFT_CORRELATION_S)
    innovations = error_m * _sample_complex_normal(rng, _N_FIXES_PER_PHONE)
    position = np.interp(elapsed_s, waypoint_s, waypoints)
    position += lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], innovations)
    is_jump = rng.random(_N_FIXES_PER_PHONE) < interval_s / _MEAN_JUMP_INTERVAL_S
    for fix_index in np.flatnonzero(is_jump & (error_m > _OUTDOOR_ERROR_M)):
        jump_position = position[fix_index] + _JUMP_SIGMA_M * _sample_complex_normal(rng, 1)
        position[fix_index : fix_index + rng.integers(_MAX_JUMP_FIX_COUNT) + 1] = jump_position
    return elapsed_s, position


def _sample_complex_normal(rng, size):
    return rng.normal(size=(size, 2)) @ [1, 1j]


class RaceInput(NamedTuple):
    """A data set on which TrackMiner and the libraries are timed."""

    name: str
    tracks: tm.Tracks
    """Its object ids count from 0, and its `row` is the order of the rows in its files."""

    def ensure_file(self, file_format):
        """Return the path of the data set as "csv" or "gpkg", and create the file if it is missing."""
        path = CACHE_DIRECTORY / f"race-{self.name}-{self.tracks.n_fixes}.{file_format}"
        if not path.exists():
            _write_tracks(path, self.tracks)
        return path

    def write_sample(self, n_objects):
        """Write the start of the first `n_objects` tracks to a GeoPackage, for a slow library.

        Return its path, and the fraction of all fixes that it has.
        """
        tracks = self.tracks[:n_objects]
        max_fixes = n_objects * _N_SAMPLE_FIXES_PER_OBJECT // len(tracks)
        sample = tracks.select_fix_ranges(
            tracks.first_fix_index,
            np.minimum(tracks.first_fix_index + max_fixes, tracks.last_fix_index + 1),
        )
        path = CACHE_DIRECTORY / "race-sample.gpkg"
        _write_tracks(path, sample)
        return path, sample.n_fixes / self.tracks.n_fixes


def _write_tracks(path, tracks):
    order = np.argsort(tracks.row)
    columns = (tracks.track, tracks.time, tracks.x, tracks.y)
    write_points(path, *(column[order] for column in columns))


def load_race_inputs(is_quick, names=None):
    """Return the inputs in `names`, or by default all of them.

    The simulations have a million fixes, or 100,000 if `is_quick`. The real data sets are omitted if
    `is_quick`, or if they are not installed.
    """
    n_fixes = 10**5 if is_quick else 10**6
    loaders = {
        "fleet": lambda: simulate_fleet("mixed", n_fixes),
        "phones": lambda: simulate_phones(n_fixes),
    }
    for name in () if is_quick else _REAL_DATASET_NAMES:
        if (DATA_DIRECTORY / f"{name}.csv.gz").exists():
            loaders[name] = partial(_load_clean_columns, name)
    return [
        RaceInput(name, tm.make_tracks(*load_columns(), screen=False))
        for name, load_columns in loaders.items()
        if names is None or name in names
    ]


def _load_clean_columns(dataset_name):
    """Return the columns of a real data set without outliers, sorted by object and time."""
    tracks = load_dataset_tracks(dataset_name)
    return tracks.track, tracks.time, tracks.x, tracks.y
