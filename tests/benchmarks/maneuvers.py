"""Synthetic maneuvers, injected into real trips to measure the watch list.

A path is the times of a trip's fixes, in seconds from its start, and their positions, in metres east
and north. Each maneuver function returns a modified path. The detectors were developed on
`DEVELOPMENT_MANEUVERS`; `HELD_OUT_MANEUVERS` must be used only for the final measurement.
"""

from typing import NamedTuple

import numpy as np

from trackminer import algorithms as tm

_METERS_PER_DEGREE = 111_195
_TRAINING_FRACTION = 0.7
_MODIFIED_FRACTION = 0.2
_MIN_FIX_COUNT = 10
_NOISE_M = 5
_UNIT_INTERVAL = np.linspace(0, 1, 200)


class Path(NamedTuple):
    time_s: np.ndarray
    xy_m: np.ndarray

    def interpolate_xy(self, time_s):
        return np.stack([np.interp(time_s, self.time_s, axis) for axis in self.xy_m.T], axis=-1)

    def compute_displacements_m(self, duration_s):
        """Return the distance from each fix to the position `duration_s` later."""
        return np.hypot(*(self.interpolate_xy(self.time_s + duration_s) - self.xy_m).T)


class Site(NamedTuple):
    """The part of a trip at which a maneuver starts, and the scale of that maneuver."""

    start_s: float
    duration_s: float
    forward_m: np.ndarray
    """The displacement of the unmodified trip during `duration_s`."""
    lateral_m: np.ndarray
    """That displacement, rotated by 90 degrees to a random side."""


def _insert_excursion(path, site, offsets_m, duration_s, rng):
    """Insert the closed curve `offsets_m`, whose vertices are evenly spaced over `duration_s`."""
    excursion = Path(np.linspace(0, duration_s, len(offsets_m)), offsets_m)
    elapsed_s = np.arange(0, duration_s, np.median(np.diff(path.time_s)))[1:]
    xy_m = path.interpolate_xy(site.start_s) + excursion.interpolate_xy(elapsed_s)
    xy_m += rng.normal(0, _NOISE_M, xy_m.shape)
    n_earlier = np.count_nonzero(path.time_s <= site.start_s)
    time_s = path.time_s + duration_s * (path.time_s > site.start_s)
    return Path(
        np.insert(time_s, n_earlier, site.start_s + elapsed_s),
        np.insert(path.xy_m, n_earlier, xy_m, axis=0),
    )


def _warp_path_time(path, new_time_s, original_time_s):
    """Resample `path`, so that at `new_time_s` it is where it was at `original_time_s`."""
    time_s = np.arange(0, new_time_s[-1], np.median(np.diff(path.time_s)))
    time_s = np.append(
        path.time_s[path.time_s <= new_time_s[1]], time_s[time_s > new_time_s[1] + 1]
    )
    return Path(time_s, path.interpolate_xy(np.interp(time_s, new_time_s, original_time_s)))


def _combine_axes(site, forward, lateral):
    return np.outer(forward, site.forward_m) + np.outer(lateral, site.lateral_m)


def inject_circle(path, site, rng):
    """Add one full turn at the trip's speed."""
    angle = 2 * np.pi * _UNIT_INTERVAL
    offsets_m = _combine_axes(site, np.sin(angle), 1 - np.cos(angle)) / (2 * np.pi)
    return _insert_excursion(path, site, offsets_m, site.duration_s, rng)


def inject_zigzag(path, site, rng):
    """Add weaving about the route, as with a steering fault."""
    fraction = np.clip((path.time_s - site.start_s) / site.duration_s, 0, 1)
    lateral = rng.uniform(0.04, 0.08) * np.sin(np.pi * rng.integers(5, 9) * fraction)
    return Path(path.time_s, path.xy_m + np.outer(lateral, site.lateral_m))


def inject_backtrack(path, site, rng):
    """Add a return along the route, which is then travelled again."""
    turn_s = site.start_s + site.duration_s / 2
    return _warp_path_time(
        path,
        [0, turn_s, turn_s + site.duration_s / 2, path.time_s[-1] + site.duration_s],
        [0, turn_s, site.start_s, path.time_s[-1]],
    )


def inject_drift(path, site, rng):
    """Add a slow drift to one side, as after an engine failure, and a return at the trip's speed."""
    lateral = np.interp(_UNIT_INTERVAL, [0, 0.87, 1], [0, 0.2, 0])
    offsets_m = _combine_axes(site, rng.uniform(-0.5, 0.5) * lateral, lateral)
    return _insert_excursion(path, site, offsets_m, 1.5 * site.duration_s, rng)


def inject_crawl(path, site, rng):
    """Add a section at a third of the speed."""
    end_s = site.start_s + site.duration_s / 2
    return _warp_path_time(
        path,
        [0, site.start_s, end_s + site.duration_s, path.time_s[-1] + site.duration_s],
        [0, site.start_s, end_s, path.time_s[-1]],
    )


def inject_figure_eight(path, site, rng):
    """Add a figure of eight across the route, as in a search."""
    angle = 2 * np.pi * _UNIT_INTERVAL
    offsets_m = _combine_axes(site, np.sin(2 * angle) / 2, np.sin(angle)) / 6
    return _insert_excursion(path, site, offsets_m, site.duration_s, rng)


def inject_side_trip(path, site, rng):
    """Add a trip to one side and back, with a brief halt, as for an unscheduled handover."""
    lateral = np.interp(_UNIT_INTERVAL, [0, 0.4, 0.6, 1], [0, 0.3, 0.3, 0])
    offsets_m = _combine_axes(site, 0 * lateral, lateral)
    return _insert_excursion(path, site, offsets_m, site.duration_s, rng)


def inject_loitering(path, site, rng):
    """Add a correlated random walk at a third of the speed, which ends where it starts."""
    heading = np.cumsum(rng.normal(0, 0.35, len(_UNIT_INTERVAL)))
    offsets_m = np.cumsum(_combine_axes(site, np.cos(heading), np.sin(heading)), axis=0)
    offsets_m = (offsets_m - np.outer(_UNIT_INTERVAL, offsets_m[-1])) / (2 * len(heading))
    return _insert_excursion(path, site, offsets_m, 1.5 * site.duration_s, rng)


def inject_surging(path, site, rng):
    """Add a speed that oscillates between 20% and 180% of the original."""
    fraction = np.clip((path.time_s - site.start_s) / site.duration_s, 0, 1)
    phase_rate = 2 * np.pi * rng.integers(2, 5)
    shift_s = 0.8 * site.duration_s / phase_rate * np.sin(phase_rate * fraction)
    return Path(path.time_s, path.interpolate_xy(path.time_s + shift_s))


def inject_abort(path, site, rng):
    """Add a U-turn in the middle of the trip, and a return to its origin."""
    turn_s = site.start_s + site.duration_s / 2
    return _warp_path_time(path, [0, turn_s, 2 * turn_s], [0, turn_s, 0])


DEVELOPMENT_MANEUVERS = {
    "circle": inject_circle,
    "zigzag": inject_zigzag,
    "backtrack": inject_backtrack,
    "drift": inject_drift,
    "crawl": inject_crawl,
}
HELD_OUT_MANEUVERS = {
    "figure of eight": inject_figure_eight,
    "side trip": inject_side_trip,
    "loitering": inject_loitering,
    "surging": inject_surging,
    "abort": inject_abort,
}


class TripSplit:
    """The `training_tracks` and the later test trips of `trips`, each of which becomes an object."""

    def __init__(self, trips):
        trips = trips.select(trips.n_fixes_per_track >= _MIN_FIX_COUNT)
        self._trips = trips.select(np.argsort(trips.start_time, kind="stable"))
        trips = self._trips
        self._n_training_trips = int(_TRAINING_FRACTION * len(trips))
        is_training = trips.time < trips.start_time[self._n_training_trips]
        self.training_tracks = tm.make_tracks(
            *(column[is_training] for column in (trips.track, trips.time, trips.x, trips.y))
        )
        self._duration_s = min(np.median(trips.duration_s), 3600) / 3
        displacements_m = [
            self._get_path(trip_index).compute_displacements_m(self._duration_s)
            for trip_index in range(self._n_training_trips)
        ]
        self._min_displacement_m = np.percentile(np.concatenate(displacements_m), 75) / 2

    def make_test_tracks(self, maneuvers, seed):
        """Return the test trips, a fifth of them with one of `maneuvers`, and each trip's label."""
        rng = np.random.default_rng(seed)
        trips = self._trips
        labels = {}
        rows = []
        for trip_index in range(self._n_training_trips, len(trips)):
            path = self._get_path(trip_index)
            site = self._choose_site(path, rng)
            labels[trip_index] = "none"
            if site and rng.random() < _MODIFIED_FRACTION:
                labels[trip_index] = str(rng.choice(list(maneuvers)))
                path = maneuvers[labels[trip_index]](path, site, rng)
            origin, scale = self._get_projection(trip_index)
            time = trips.start_time[trip_index] + path.time_s.round()
            object_ids = np.full(len(time), trip_index)
            rows.append(np.column_stack([object_ids, time, origin + path.xy_m / scale]))
        object_ids, *columns = np.concatenate(rows).T
        return tm.make_tracks(object_ids.astype(int), *columns), labels

    def _get_projection(self, trip_index):
        """Return the trip's first longitude and latitude, and the metres per degree of each."""
        fix_index = self._trips.first_fix_index[trip_index]
        origin = np.array([self._trips.x[fix_index], self._trips.y[fix_index]])
        return origin, _METERS_PER_DEGREE * np.array([np.cos(np.radians(origin[1])), 1])

    def _get_path(self, trip_index):
        trips = self._trips
        fixes = slice(*trips.offsets[trip_index : trip_index + 2])
        origin, scale = self._get_projection(trip_index)
        xy_m = (np.column_stack([trips.x[fixes], trips.y[fixes]]) - origin) * scale
        return Path(trips.time[fixes] - trips.start_time[trip_index], xy_m)

    def _choose_site(self, path, rng):
        """Return a random site at which the trip is moving, or None if it has none."""
        duration_s = self._duration_s
        is_eligible = (
            (path.compute_displacements_m(duration_s) > self._min_displacement_m)
            & (path.time_s > duration_s / 2)
            & (path.time_s < path.time_s[-1] - 1.5 * duration_s)
        )
        if not is_eligible.any():
            return None
        start_s = rng.choice(path.time_s[is_eligible])
        forward_m = path.interpolate_xy(start_s + duration_s) - path.interpolate_xy(start_s)
        lateral_m = rng.choice([-1, 1]) * np.array([-forward_m[1], forward_m[0]])
        return Site(start_s, duration_s, forward_m, lateral_m)
