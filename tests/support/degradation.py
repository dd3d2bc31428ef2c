"""Ways to make densely sampled tracks as poor as real feeds are, and the totals to compare after."""

from typing import NamedTuple

import numpy as np

from trackminer import algorithms as tm
from trackminer.algorithms.geometry.geodesy import EARTH

TOLERANCE = 0.1
"""The relative change up to which a total counts as unchanged."""


class Totals(NamedTuple):
    """What Describe tracks reports, summed over all objects."""

    stay_s: float
    n_stays: int
    distance_m: float
    gap_distance_m: float
    record_s: float
    unobserved_s: float
    """The time that is unknown, or inferred across a gap."""
    noise_m: float
    """The median position error."""
    stays_verdict: str
    routes_verdict: str


def rebuild_tracks(tracks, is_retained=slice(None), points=None):
    """Return the retained fixes, at `points` if given, read again as a user's file would be."""
    x, y = (tracks.x, tracks.y) if points is None else EARTH.coordinates(points)
    columns = (tracks.object_ids[tracks.track], tracks.time, x, y)
    return tm.make_tracks(*(column[is_retained] for column in columns))


def impose_satellite_passes(tracks, generator):
    """Keep the fixes in passes of 10 sampling intervals, which are 20 to 100 intervals apart."""
    interval_s = np.median(tracks.step_s)
    n_passes = int(np.ptp(tracks.time) / (20 * interval_s)) + 2
    pass_times = tracks.time.min() + interval_s * np.cumsum(generator.uniform(20, 100, n_passes))
    time_to_pass_end_s = pass_times[pass_times.searchsorted(tracks.time)] - tracks.time
    return rebuild_tracks(tracks, time_to_pass_end_s < 10 * interval_s)


def impose_sleep(tracks, generator):
    """Drop the inner fixes of each period of at least 5 minutes in which no step exceeds 0.3 m/s."""
    is_slow = np.isfinite(tracks.step_s) & (tracks.step_m < 0.3 * tracks.step_s)
    run_index = np.cumsum(~is_slow)
    run_s = np.bincount(run_index, np.where(is_slow, tracks.step_s, 0))[run_index]
    return rebuild_tracks(tracks, ~(is_slow & np.roll(is_slow, 1) & (run_s >= 300)))


def impose_outage(tracks, generator):
    """Drop all fixes in one period, which holds a random 3% of them."""
    start_time, end_time = np.quantile(
        tracks.time, generator.uniform(0.3, 0.7) + np.array([0, 0.03])
    )
    return rebuild_tracks(tracks, (tracks.time < start_time) | (tracks.time > end_time))


def impose_argos_errors(tracks, generator):
    """Add heavy-tailed errors, with a mixture of scales from 150 m to 3 km."""
    scale_m = generator.choice([150, 350, 800, 3000], tracks.n_fixes, p=[0.25, 0.3, 0.3, 0.15])
    errors_m = scale_m[:, None] * generator.standard_t(4, (tracks.n_fixes, 2))
    east, north = EARTH.compute_east_north_axes(tracks.points)
    return rebuild_tracks(
        tracks, points=tracks.points + errors_m[:, :1] * east + errors_m[:, 1:] * north
    )


DEGRADATIONS = {
    "satellite passes": impose_satellite_passes,
    "sleep while parked": impose_sleep,
    "outage": impose_outage,
    "Argos errors": impose_argos_errors,
}


def compute_totals(tracks):
    """Return the `Totals` of `tracks`."""
    result = tm.describe_tracks(tracks)
    table = result.table
    verdicts = {verdict.topic: verdict.support_level for verdict in result.verdicts}
    return Totals(
        stay_s=table["stay_s"].sum(),
        n_stays=table["n_stays"].sum(),
        distance_m=table["distance_m"].sum(),
        gap_distance_m=table["gap_distance_m"].sum(),
        unobserved_s=(table["duration_s"] - table["tracked_s"]).sum(),
        noise_m=np.median(table["noise_m"]),
        stays_verdict=verdicts["stays"],
        routes_verdict=verdicts["routes"],
        record_s=table["duration_s"].sum(),
    )
