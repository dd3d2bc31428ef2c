"""The stay history of a next-place model after incremental updates."""

from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings

from support.square_route import PLACE_A, PLACE_B, PLACE_C, PLACE_D, SQUARE_PLACE_CHOICES
from support.tracks import (
    SEED_STRATEGY,
    compute_adjusted_rand_index,
    make_daily_route_rows,
    make_planar_tracks,
)
from trackminer.algorithms.prediction.next_place.model import NextPlaceModel

PADDING_LABELS = [-5, -5]
"""An extra cluster, with which the adjusted Rand index is defined even if all stays share one place."""


def fit_markov_model(tracks):
    return NextPlaceModel("markov", **asdict(SQUARE_PLACE_CHOICES)).fit(tracks)


@given(SEED_STRATEGY)
@settings(max_examples=20)
def test_update_builds_same_stay_history_as_fit_on_all_fixes(seed):
    places = [PLACE_A, PLACE_B, PLACE_C, PLACE_D]
    route = [places[index] for index in np.random.default_rng(seed).integers(0, 4, 12)]
    tracks = make_planar_tracks(make_daily_route_rows("a", route, [0]))
    model = fit_markov_model(tracks.until(np.quantile(tracks.time, 0.7)))

    for quantile in (0.72, 0.8, 0.81, 0.9, 1):
        model.update(tracks.until(np.quantile(tracks.time, quantile)))

    actual = model.stay_history
    expected = fit_markov_model(tracks).stay_history
    place_agreement = compute_adjusted_rand_index(
        np.append(actual.place_index, PADDING_LABELS),
        np.append(expected.place_index, PADDING_LABELS),
    )
    assert place_agreement == pytest.approx(1)
    assert actual.stays.end_time.tolist() == expected.stays.end_time.tolist()
    assert actual.transitions.arrival_time.tolist() == expected.transitions.arrival_time.tolist()
    assert len(actual.trip_cell_index.entries) == len(expected.trip_cell_index.entries)
