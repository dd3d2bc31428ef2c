"""The scenario "stays": phones, vans, ships and animals with known stays and realistic data errors.

Within this module, a position is the complex number `east + 1j * north` in metres, and a time is in
seconds since the start of the simulation.

A scenario is one kind of simulated data, and a label is the true class of a track. A stay is a
period at one position, and a fault is a deliberately corrupted fix. A ship at anchor swings: it
moves on an arc around the anchor as the tide turns. `screen_tracks` removes the fixes that it
detects as outliers.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays.operations import compute_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..cleaning.screening import screen_tracks
from ..data.table import to_category_column, to_integer_column
from ..timestamps.time_zones import DAY_S, HOUR_S
from .base import SIMULATION_START_TIME, Simulation, make_georeferenced_tracks

if TYPE_CHECKING:
    from numpy.typing import NDArray

type _ComplexArray = NDArray[np.complex128]

N_STAY_SCENARIO_DAYS = 3
"""The minimum number of simulated days."""
FAULT_TYPES = ("", "spike", "zero", "date", "frozen", "leap back")
"""The values of the column `fault`, indexed by fault code. Code 0 is a correct fix.

A "spike" is displaced by 2 to 200 km. A "zero" fix has longitude and latitude 0. A "date" is wrong
by decades. A "frozen" fix repeats the last correct position, and a "leap back" an earlier one.
"""
_FAULT_FRACTION = 0.001
"""The expected fraction of the fixes that has each type of fault."""
_FAULT_RUN_LENGTH = 4
"""The number of consecutive "zero" or "frozen" fixes, and the lag in fixes of a "leap back"."""
_TIDAL_PERIOD_S = 44_700
"""The time between two high tides."""
_DRIFT_INTERVAL_S = 600
"""The interval between the independent random offsets that a drift interpolates."""
_MAX_START_DISTANCE_M = 10_000
"""The maximum distance of an object's first stay from the origin."""
_N_SEGMENTS_PER_TRIP = 3
"""The number of straight parts of a trip."""
_MAX_DELAY_INTERVALS = 0.2
"""The maximum random delay of a fix, in sampling intervals."""
_POST_GAP_ERROR_RANGE_M = (20, 70)
"""The bounds of the position error of the first fix after a gap."""
_STAY_OUTLIER_RANGE_M = (60, 200)
"""The bounds of the displacement of an outlier during a stay."""
_SPIKE_RANGE_M = (2000, 200_000)
"""The bounds of the displacement of a "spike" fault."""
_MAX_SEGMENT_ANGLE_RAD = 0.7
"""The maximum angle between a part of a trip and the trip's direction."""
_SPEED_FACTOR_RANGE = (0.7, 1.3)
"""The bounds of the random factor on the speed in each part of a trip."""
_YAW_SIGMA_RAD = 0.2
"""The standard deviation of a ship's random angle around its anchor."""
_MIN_SWING_RADIUS_FRACTION = 0.4
"""The smallest swing radius, as a fraction of `max_swing_radius_m`."""


@dataclass(frozen=True)
class SimulatedObjectType:
    """The parameters of the movement and the sensor of one type of object."""

    name: str
    """The value of the column `kind`."""
    sampling_interval_s: float
    """The nominal time between fixes."""
    speed_mps: float
    """The mean speed during a trip."""
    noise_m: float
    """The standard deviation of the independent position error along each axis."""
    stay_duration_range_s: tuple[float, float]
    """The bounds of the log-uniform distribution of stay durations."""
    trip_length_range_m: tuple[float, float]
    """The bounds of the log-uniform distribution of trip lengths."""
    gap_probability: float = 0
    """The probability that the object stops reporting during a stay."""
    drift_m: float = 0
    """The standard deviation of the slowly varying position error during a stay."""
    outlier_fraction: float = 0
    """The fraction of the fixes in a stay that are displaced by 60 to 200 m."""
    max_swing_radius_m: float = 0
    """The maximum radius on which the object swings at anchor, which it does in half of its stays."""
    max_pause_s: float = 0
    """The maximum duration of a pause during a trip. A pause is not a stay."""


SIMULATED_OBJECT_TYPES = (
    SimulatedObjectType(
        name="phone",
        sampling_interval_s=30,
        speed_mps=1.4,
        noise_m=5,
        stay_duration_range_s=(900, 8 * HOUR_S),
        trip_length_range_m=(400, 2500),
        gap_probability=0.2,
        drift_m=15,
        outlier_fraction=0.01,
        max_pause_s=90,
    ),
    SimulatedObjectType(
        name="van",
        sampling_interval_s=20,
        speed_mps=11,
        noise_m=4,
        stay_duration_range_s=(480, 6 * HOUR_S),
        trip_length_range_m=(1500, 15_000),
        gap_probability=0.4,
        max_pause_s=90,
    ),
    SimulatedObjectType(
        name="ship",
        sampling_interval_s=120,
        speed_mps=6,
        noise_m=5,
        stay_duration_range_s=(HOUR_S, 14 * HOUR_S),
        trip_length_range_m=(6000, 40_000),
        gap_probability=0.1,
        max_swing_radius_m=250,
    ),
    SimulatedObjectType(
        name="animal",
        sampling_interval_s=900,
        speed_mps=0.35,
        noise_m=12,
        stay_duration_range_s=(2 * HOUR_S, 10 * HOUR_S),
        trip_length_range_m=(1500, 6000),
        gap_probability=0.5,
    ),
)
"""The types, which are assigned to the objects in turn."""


class _SimulatedFixes(NamedTuple):
    """The fixes of one object, in order of time. Each array has shape (n_fixes,)."""

    time: FloatArray
    """Seconds since the start of the simulation."""
    position: _ComplexArray
    """The reported position, including all errors."""
    stay_number: FloatArray
    """The number of the true stay, starting at 1, or NaN outside stays."""
    fault_code: IndexArray
    """The index in `FAULT_TYPES`."""


class _Itinerary(NamedTuple):
    """The true movement of one object, which is linear between waypoints."""

    waypoint_times: FloatArray
    """Shape (n_waypoints,): seconds since the start of the simulation, ascending."""
    waypoints: _ComplexArray
    """Shape (n_waypoints,): the position at each of those times."""
    stay_intervals: FloatArray
    """Shape (n_stays, 2): the start and end time of each stay."""


def simulate_stays(n_tracks: int, seed: int = 0) -> Simulation:
    """Simulate `n_tracks` objects for about `N_STAY_SCENARIO_DAYS` days, with the seed `seed`.

    The label is the object's index in `SIMULATED_OBJECT_TYPES`. The extra columns are the name of
    that type (`kind`), the number of the true `stay` that contains the fix, and the fix's `fault`.
    """
    rng = np.random.default_rng(seed)
    type_index = np.arange(n_tracks) % len(SIMULATED_OBJECT_TYPES)
    fixes_by_object = [_simulate_object(rng, SIMULATED_OBJECT_TYPES[index]) for index in type_index]
    time, position, stay_number, fault_code = (
        np.concatenate(column) for column in zip(*fixes_by_object, strict=True)
    )
    n_fixes = [len(fixes.time) for fixes in fixes_by_object]
    tracks = make_georeferenced_tracks(
        np.column_stack([position.real, position.imag]), time, compute_offsets(n_fixes)
    )
    is_zero = fault_code == FAULT_TYPES.index("zero")
    tracks = replace(tracks, x=np.where(is_zero, 0, tracks.x), y=np.where(is_zero, 0, tracks.y))
    type_names = [object_type.name for object_type in SIMULATED_OBJECT_TYPES]
    extra_columns = {
        "kind": to_category_column(type_names, np.repeat(type_index, n_fixes)),
        "stay": to_integer_column(stay_number),
        "fault": np.where(
            fault_code > 0, to_category_column(FAULT_TYPES, fault_code), np.array(None)
        ),
    }
    return Simulation(screen_tracks(tracks), type_index, extra_columns)


def _simulate_object(rng: np.random.Generator, object_type: SimulatedObjectType) -> _SimulatedFixes:
    """Return the fixes of one object of `object_type`, with noise, gaps and faults."""
    waypoint_times, waypoints, stay_intervals = _sample_itinerary(rng, object_type)
    interval_s = object_type.sampling_interval_s
    nominal_time = np.arange(0, stay_intervals[-1, 1], interval_s)
    time = np.round(
        nominal_time + interval_s * rng.uniform(0, _MAX_DELAY_INTERVALS, len(nominal_time))
    )
    noise_m = object_type.noise_m * _sample_complex_normal(rng, len(time))
    position = np.interp(time, waypoint_times, waypoints) + noise_m
    stay_number = np.full(len(time), np.nan)
    is_reported = np.ones(len(time), dtype=bool)
    for stay_index, (start, stop) in enumerate(time.searchsorted(stay_intervals)):
        stay_number[start:stop] = stay_index + 1
        position[start:stop] += _sample_stay_offsets(rng, object_type, time[start:stop])
        if rng.random() < object_type.gap_probability:
            # Two fixes remain at each end of the stay, and the first after the gap is inaccurate.
            is_reported[start + 2 : stop - 2] = False
            position[stop - 2] += rng.uniform(*_POST_GAP_ERROR_RANGE_M) * _sample_direction(rng)
    time = time[is_reported]
    position = position[is_reported]
    stay_number = stay_number[is_reported]
    fault_code = _inject_faults(rng, time, position, is_moving=np.isnan(stay_number))
    stay_number[fault_code == FAULT_TYPES.index("date")] = np.nan
    time_order = np.argsort(time)
    return _SimulatedFixes(
        time[time_order], position[time_order], stay_number[time_order], fault_code[time_order]
    )


def _sample_itinerary(rng: np.random.Generator, object_type: SimulatedObjectType) -> _Itinerary:
    """Return alternating stays and trips, up to the first stay that ends after the last day."""
    times = [0.0]
    waypoints = [_MAX_START_DISTANCE_M * _sample_direction(rng) * rng.random()]
    stay_intervals = []
    while True:
        stay_end_time = times[-1] + _sample_log_uniform(rng, object_type.stay_duration_range_s)
        stay_intervals.append((times[-1], stay_end_time))
        times.append(stay_end_time)
        waypoints.append(waypoints[-1])
        if stay_end_time > N_STAY_SCENARIO_DAYS * DAY_S:
            return _Itinerary(np.array(times), np.array(waypoints), np.array(stay_intervals))
        trip_length_m = _sample_log_uniform(rng, object_type.trip_length_range_m)
        trip_vector = trip_length_m * _sample_direction(rng)
        rotations = np.exp(
            1j * rng.uniform(-_MAX_SEGMENT_ANGLE_RAD, _MAX_SEGMENT_ANGLE_RAD, _N_SEGMENTS_PER_TRIP)
        )
        for segment in trip_vector / _N_SEGMENTS_PER_TRIP * rotations:
            # A pause precedes each segment. The millisecond keeps the times strictly increasing.
            times.append(times[-1] + object_type.max_pause_s * rng.random() + 1e-3)
            speed_mps = object_type.speed_mps * rng.uniform(*_SPEED_FACTOR_RANGE)
            times.append(times[-1] + abs(segment) / speed_mps)
            waypoints += [waypoints[-1], waypoints[-1] + segment]


def _sample_stay_offsets(
    rng: np.random.Generator, object_type: SimulatedObjectType, time: FloatArray
) -> _ComplexArray:
    """Return the offset from a stay's position at each `time`: drift, outliers and anchor swing."""
    knot_times = np.arange(time[0], time[-1] + _DRIFT_INTERVAL_S, _DRIFT_INTERVAL_S)
    knot_offsets = _sample_complex_normal(rng, len(knot_times))
    offset_m = object_type.drift_m * np.interp(time, knot_times, knot_offsets)

    outlier_index = np.flatnonzero(rng.random(len(time)) < object_type.outlier_fraction)
    error_m = rng.uniform(*_STAY_OUTLIER_RANGE_M, len(outlier_index))
    offset_m[outlier_index] += error_m * np.exp(2j * np.pi * rng.random(len(outlier_index)))

    if object_type.max_swing_radius_m and rng.random() < 0.5:
        # The ship swings through about 180 degrees whenever the tidal current reverses.
        tidal_current = np.sin(2 * np.pi * (time / _TIDAL_PERIOD_S + rng.random()))
        yaw_rad = _YAW_SIGMA_RAD * np.interp(time, knot_times, rng.normal(size=len(knot_times)))
        angle_rad = np.pi / 2 * np.tanh(3 * tidal_current) + yaw_rad
        radius_m = rng.uniform(_MIN_SWING_RADIUS_FRACTION, 1) * object_type.max_swing_radius_m
        swing_m = radius_m * _sample_direction(rng) * np.exp(1j * angle_rad)
        offset_m += swing_m - swing_m[0]
    return offset_m


def _inject_faults(
    rng: np.random.Generator, time: FloatArray, position: _ComplexArray, is_moving: BoolArray
) -> IndexArray:
    """Corrupt `time` and `position` in place, and return each fix's index in `FAULT_TYPES`.

    "zero" faults are only marked here, because they apply to longitude and latitude.
    """
    fault_code = np.zeros(len(time), dtype=np.int64)

    def mark_random_runs(fault_type: str, run_length: int) -> list[int]:
        """Assign `fault_type` to random runs of fixes, and return the first index of each run."""
        n_runs = rng.poisson(_FAULT_FRACTION * len(time) / run_length)
        run_starts = rng.integers(
            _FAULT_RUN_LENGTH, len(time) - 2 * _FAULT_RUN_LENGTH, n_runs
        ).tolist()
        if fault_type in ("frozen", "leap back"):
            # A repeated position is an error only if the object moves throughout a window.
            window_size = 3 * _FAULT_RUN_LENGTH
            n_moving_fixes = np.convolve(is_moving, np.ones(window_size), "same")
            eligible_index = np.flatnonzero(n_moving_fixes == window_size)
            run_starts = rng.permutation(eligible_index)[:n_runs].tolist()
        for start in run_starts:
            fault_code[start : start + run_length] = FAULT_TYPES.index(fault_type)
        return run_starts

    for fix_index in mark_random_runs("frozen", _FAULT_RUN_LENGTH):
        position[fix_index : fix_index + _FAULT_RUN_LENGTH] = position[fix_index - 1]
    for fix_index in mark_random_runs("leap back", run_length=1):
        position[fix_index] = position[fix_index - _FAULT_RUN_LENGTH]
    for fix_index in mark_random_runs("spike", run_length=1):
        position[fix_index] += _sample_log_uniform(rng, _SPIKE_RANGE_M) * _sample_direction(rng)
    mark_random_runs("zero", _FAULT_RUN_LENGTH)
    # The wrong dates are in 1970 and in 2098. Adding the index keeps them distinct.
    wrong_times = [DAY_S - SIMULATION_START_TIME, 75 * 365 * DAY_S]
    for fix_index in mark_random_runs("date", run_length=1):
        time[fix_index] = rng.choice(wrong_times) + fix_index
    return fault_code


def _sample_log_uniform(rng: np.random.Generator, bounds: tuple[float, float]) -> float:
    """Return a value between `bounds` whose logarithm is uniformly distributed."""
    return float(np.exp(rng.uniform(*np.log(bounds))))


def _sample_direction(rng: np.random.Generator) -> complex:
    """Return a unit vector with a uniformly distributed angle."""
    return complex(np.exp(2j * np.pi * rng.random()))


def _sample_complex_normal(rng: np.random.Generator, size: int) -> _ComplexArray:
    """Return `size` values whose real and imaginary parts are independent standard normals."""
    return rng.normal(size=size) + 1j * rng.normal(size=size)
