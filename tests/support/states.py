"""Simulated tracks whose movement states are known."""

from typing import NamedTuple

import numpy as np

from trackminer import algorithms as tm

START_TIME = 1_704_067_200
"""Monday, 1 January 2024, 00:00 UTC."""
HOUR_S = 3600
DAY_S = 86_400
_METERS_PER_DEGREE = 111_320


class LabeledTracks(NamedTuple):
    tracks: tm.Tracks
    labels: np.ndarray
    """The true state of each input row."""


class StepDistribution(NamedTuple):
    mean_m: float
    gamma_shape: float
    mean_turn_rad: float
    concentration: float


TWO_STATES = (StepDistribution(100, 1.5, np.pi, 0.5), StepDistribution(1000, 3, 0, 3))
THREE_STATES = (
    StepDistribution(20, 1.5, np.pi, 0.3),
    StepDistribution(250, 3, 0, 0.7),
    StepDistribution(1500, 5, 0, 6),
)


def make_labeled_tracks(object_columns, screen=False):
    """Return tracks near (0.1, 0.1) from a tuple (time_s, x + iy in meters, labels) for each object."""
    time_s, position_m, labels = map(np.concatenate, zip(*object_columns, strict=True))
    object_ids = np.repeat(np.arange(len(object_columns)), [len(row[0]) for row in object_columns])
    position_deg = 0.1 + 0.1j + position_m / _METERS_PER_DEGREE
    tracks = tm.make_tracks(
        object_ids, START_TIME + time_s, position_deg.real, position_deg.imag, screen=screen
    )
    return LabeledTracks(tracks, labels)


def simulate_markov_walks(
    distributions=TWO_STATES, n_objects=2, n_fixes=500, seed=0, retained_fraction=1.0, screen=False
):
    """Return hourly walks of a hidden Markov model, whose state changes in 5% of the steps."""
    rng = np.random.default_rng(seed)
    n_states = len(distributions)
    object_columns = []
    for _ in range(n_objects):
        shifts = (rng.random(n_fixes) < 0.05) * rng.integers(1, n_states, n_fixes)
        states = (rng.integers(n_states) + np.cumsum(shifts)) % n_states
        mean_m, shape, mean_turn_rad, concentration = np.array(distributions)[states].T
        heading_rad = np.cumsum(rng.vonmises(mean_turn_rad, concentration))
        step_m = rng.gamma(shape, mean_m / shape) * np.exp(1j * heading_rad)
        is_retained = rng.random(n_fixes) < retained_fraction
        columns = (np.arange(n_fixes) * HOUR_S, np.cumsum(step_m) - step_m, states)
        object_columns.append([column[is_retained] for column in columns])
    return make_labeled_tracks(object_columns, screen)


class Activity(NamedTuple):
    """Movement that alternates between runs and stops of exponentially distributed durations."""

    label: str
    speed_mps: float
    turn_sd_rad: float
    """The standard deviation of the change of heading in one minute."""
    run_s: float = np.inf
    stop_s: float = 0


def simulate_schedule(schedule, interval_s, noise_m, rng):
    """Return the columns of one object that performs each (activity, duration_s) of `schedule`."""
    speed_factor = rng.lognormal(0, 0.12)
    steps_m = []
    labels = []
    for activity, duration_s in schedule:
        n_steps = max(round(duration_s / interval_s), 1)
        speed_mps = speed_factor * activity.speed_mps * rng.lognormal(0, 0.15)
        step_m = speed_mps * interval_s * rng.gamma(20, 1 / 20, n_steps)
        if activity.stop_s:
            phase_ends_s = np.cumsum(rng.exponential([activity.run_s, activity.stop_s] * n_steps))
            step_m *= phase_ends_s.searchsorted(np.arange(n_steps) * interval_s) % 2 == 0
        turn_rad = rng.normal(0, activity.turn_sd_rad * np.sqrt(interval_s / 60), n_steps)
        steps_m.append(step_m * np.exp(1j * (rng.uniform(0, 2 * np.pi) + np.cumsum(turn_rad))))
        labels += [activity.label] * n_steps
    step_m = np.concatenate(steps_m)
    error_m = rng.normal(0, noise_m, (len(step_m), 2)) @ [1, 1j]
    position_m = np.cumsum(step_m) - step_m + error_m
    return np.arange(len(step_m)) * interval_s, position_m, np.array(labels, dtype=object)


def simulate_travel_modes(n_objects=6, n_trips=12, seed=0, interval_s=5):
    """Return phones that travel by several modes, with a walk before each ride."""
    rng = np.random.default_rng(seed)
    walk = Activity("walk", 1.4, 0.7, 200, 15)
    rides = (
        Activity("bicycle", 4.5, 0.5, 200, 20),
        Activity("bus", 9, 0.4, 50, 25),
        Activity("car", 12, 0.4, 180, 25),
    )
    object_columns = []
    for _ in range(n_objects):
        schedule = []
        for ride_index in rng.integers(len(rides), size=n_trips):
            schedule += [(walk, rng.uniform(180, 600)), (rides[ride_index], rng.uniform(480, 1500))]
        object_columns.append(simulate_schedule(schedule, interval_s, 4, rng))
    return make_labeled_tracks(object_columns)


def simulate_working_time(n_objects=6, n_days=14, seed=0, interval_s=120):
    """Return vans that make long stops at work, and also drive privately on evenings and weekends."""
    rng = np.random.default_rng(seed)
    work = Activity("work", 9, 0.3, 900, 2400)
    parked = Activity("off", 0, 0)
    errands = Activity("off", 9, 0.3, 900, 2400)
    object_columns = []
    for _ in range(n_objects):
        schedule = []
        for day in range(n_days):
            hours = [
                rng.normal(7.5, 0.7),
                rng.normal(8.5, 0.7),
                rng.uniform(1, 2),
                rng.uniform(0, 2),
            ]
            activities = (parked, work if day % 7 < 5 else parked, parked, errands, parked)
            schedule += zip(activities, HOUR_S * np.append(hours, 24 - sum(hours)), strict=True)
        object_columns.append(simulate_schedule(schedule, interval_s, 5, rng))
    return make_labeled_tracks(object_columns)


def simulate_trawlers(n_objects=6, n_voyages=6, seed=0, interval_s=600):
    """Return vessels that also pass slowly through a channel, at their trawling speed."""
    rng = np.random.default_rng(seed)
    port = Activity("port", 0, 0)
    channel = Activity("transit", 1.8, 0.02)
    steaming = Activity("transit", 4.5, 0.01)
    trawling = Activity("fishing", 1.8, 0.08)
    activities = (port, channel, steaming, trawling, steaming, trawling, steaming, channel)
    mean_hours = np.array([20, 1.5, 8, 16, 2, 16, 8, 1.5])
    object_columns = []
    for _ in range(n_objects):
        durations_s = HOUR_S * rng.gamma(4, np.tile(mean_hours, n_voyages) / 4)
        schedule = zip(activities * n_voyages, durations_s, strict=True)
        object_columns.append(simulate_schedule(schedule, interval_s, 10, rng))
    return make_labeled_tracks(object_columns)
