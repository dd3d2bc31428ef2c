"""Arrivals in zones according to the next-place model, for long forecast horizons.

That model gives each known place a probability of being an object's next stay, and three quantiles
of the arrival time. It knows nothing of zones that are only passed through, or of later stays, so
its probability is a lower bound on that of entering a zone. A query is one track at one time.
"""

from __future__ import annotations

import numpy as np

from ...arrays.operations import compute_offsets, concatenate_ranges
from ...arrays.types import FloatArray
from ...data.tracks import build_tracks_from_points
from ...data.zones import Zones
from ...segmentation.zone_crossings import find_zone_intervals
from ..eta import ETA_QUANTILES
from ..next_place.predictor import NextPlacePrediction
from .arrivals import sum_zone_entries
from .detection import Events

_MIN_PLACE_PROBABILITY = 0.005
"""Less probable places are ignored."""
_N_TIME_SAMPLES = 20
"""The number of equally probable arrival times that represent each place's distribution."""


def find_next_place_arrivals(
    prediction: NextPlacePrediction, zones: Zones, start_time: FloatArray, horizon_s: float
) -> Events:
    """Return the arrivals at places in `zones` within `horizon_s` of each track's `start_time`.

    The `query_index` of the result is the index of a track in the input of `prediction`.
    """
    from scipy.special import ndtri

    tracks = prediction.queries.tracks
    positions = prediction.stay_history.place_positions
    if positions is None:
        return Events.create_empty()
    place_tracks = build_tracks_from_points(positions, np.zeros((len(positions), 1)), tracks.space)
    place_index, zone_index, *_ = find_zone_intervals(place_tracks, zones)
    n_zones_by_place = np.bincount(place_index, minlength=len(positions))
    ranking = prediction.ranking
    ranking = ranking.select_rows(
        (ranking.probability >= _MIN_PLACE_PROBABILITY)
        & (n_zones_by_place[ranking.place_index] > 0)
    )
    track_index = tracks.find_track_index(prediction.queries.last_fix_index[ranking.query_index])

    # The waiting time is log-normal on each side of its median.
    times = prediction.predict_times(ranking)
    earliest, median, latest = (
        np.log1p(np.maximum(time - start_time[track_index], 0))[:, None]
        for time in (
            times.earliest_arrival_time,
            times.expected_arrival_time,
            times.latest_arrival_time,
        )
    )
    scores = ndtri((np.arange(_N_TIME_SAMPLES) + 0.5) / _N_TIME_SAMPLES) / ndtri(ETA_QUANTILES[-1])
    wait_s = np.expm1(median + scores * np.where(scores < 0, median - earliest, latest - median))
    row, sample_index = np.nonzero(wait_s <= horizon_s)
    time = start_time[track_index[row]] + np.maximum(wait_s[row, sample_index], 0)

    # A place can be in several zones.
    offsets = compute_offsets(n_zones_by_place)
    start_index = offsets[ranking.place_index[row]]
    n_zones = n_zones_by_place[ranking.place_index[row]]
    row = np.repeat(row, n_zones)
    entries = Events(
        track_index[row],
        zone_index[concatenate_ranges(start_index, start_index + n_zones)],
        ranking.probability[row] / _N_TIME_SAMPLES,
        np.repeat(time, n_zones)[:, None],
        np.zeros((len(row), 2), dtype=np.int64),
    )
    return sum_zone_entries(entries, entries.probability)
