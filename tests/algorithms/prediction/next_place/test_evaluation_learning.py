"""Next-place scores that are reached only if the weights, temperature and intervals are fitted."""

from dataclasses import asdict

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.prediction.next_place import evaluation as evaluation_module
from trackminer.algorithms.prediction.next_place import logit_ranker
from trackminer.algorithms.prediction.next_place.model import predict_trip_destinations

SETTINGS = tm.PlaceChoices(stay_radius=100, stay_duration=600, max_silence=None, place_size=600)
STAY_DURATION_S = 900


@pytest.fixture(autouse=True)
def limit_model_updates(monkeypatch):
    """Backtest in few batches, because the model update before each one dominates the run time."""
    monkeypatch.setattr(evaluation_module, "_MAX_TRIP_BATCHES", 10)


@pytest.fixture(scope="module")
def patrol_tracks():
    """Return a boat that always goes to one of the two least recently visited of eight piers."""
    random = np.random.default_rng(0)
    pier_queue = list(4000 * np.exp(2j * np.pi * np.arange(8) / 8))
    waypoints = []
    for _ in range(300):
        pier = pier_queue.pop(random.integers(2))
        pier_queue.append(pier)
        waypoints.append((pier.real, pier.imag, STAY_DURATION_S))
    return make_geographic_tracks(make_waypoint_rows("boat", 0, waypoints, interval_s=120))


def make_markov_chain_tracks():
    """Return a boat that goes to the next of five piers with probability 0.55, or else to another."""
    random = np.random.default_rng(0)
    piers = 3000 * np.array([(0, 0), (1, 0), (0, 1), (1, 1), (2, 0)])
    pier_indices = np.cumsum(random.choice([1, 2, 3, 4], 700, p=[0.55, 0.15, 0.15, 0.15])) % 5
    waypoints = [(*piers[index], STAY_DURATION_S) for index in pier_indices]
    return make_geographic_tracks(make_waypoint_rows("boat", 0, waypoints, interval_s=120))


def make_shuttle_tracks(n_trips, slowdown_factor):
    """Return a boat that shuttles between two piers at random speeds.

    In the last 30% of the trips, the second half of each trip is `slowdown_factor` times slower.
    """
    random = np.random.default_rng(0)
    rows = []
    start_time = 0
    for trip_index in range(n_trips):
        origin_x, destination_x = (0, 6000) if trip_index % 2 else (6000, 0)
        second_leg_factor = slowdown_factor if trip_index >= 0.7 * n_trips else 1
        legs = [
            ([(origin_x, 0, STAY_DURATION_S), (3000, 0)], 1),
            ([(3000, 0), (destination_x, 0)], second_leg_factor),
        ]
        for waypoints, leg_factor in legs:
            speed_mps = 8 * np.exp(random.normal(0, 0.3)) / leg_factor
            rows += make_waypoint_rows("boat", start_time, waypoints, speed_mps)
            start_time = rows[-1][1] + 30
    return make_geographic_tracks(rows)


def evaluate_at_departure(tracks):
    """Return the result of the default method for predictions that are made as each trip starts."""
    evaluation = tm.evaluate_next_places(tracks, SETTINGS, seen_share=0, other_shares=())
    return evaluation.results[0]["auto"]


def disable_weight_fitting(monkeypatch, prior_scale=1):
    """Make the ranker use its prior weights, multiplied by `prior_scale`, in place of fitted ones."""
    monkeypatch.setattr(
        logit_ranker,
        "fit_logit_weights",
        lambda cases, prior_weights, *_, **__: prior_scale * prior_weights,
    )


def test_evaluate_next_places_scores_high_on_patrol_with_fitted_weights(patrol_tracks):
    assert evaluate_at_departure(patrol_tracks).score.top1 > 0.4


def test_evaluate_next_places_scores_low_on_patrol_with_prior_weights(patrol_tracks, monkeypatch):
    disable_weight_fitting(monkeypatch)

    assert evaluate_at_departure(patrol_tracks).score.top1 < 0.3


def test_evaluate_next_places_is_calibrated_when_weights_are_overconfident(monkeypatch):
    disable_weight_fitting(monkeypatch, prior_scale=1.5)

    result = evaluate_at_departure(make_markov_chain_tracks())

    assert result.top_probability.mean() == pytest.approx(result.score.top1, abs=0.08)


@pytest.mark.parametrize("slowdown_factor", [1, 1.6])
def test_update_keeps_80_percent_of_arrivals_within_interval_even_after_slowdown(slowdown_factor):
    tracks = make_shuttle_tracks(900, slowdown_factor)
    stays = tm.find_stays(tracks, tm.StayRule(SETTINGS.stay_radius, SETTINGS.stay_duration))
    random = np.random.default_rng(1)
    model = tm.NextPlaceModel(**asdict(SETTINGS))
    is_covered = []

    # The interval is calibrated over all moments of a trip, so each trip is cut at a random fix.
    for origin_index in np.array_split(np.arange(630, len(stays) - 1), 12):
        model.update(tracks.until(tracks.time[stays.last[origin_index[0]]]))
        arrival_index = stays.first[origin_index + 1]
        stop_index = random.integers(stays.last[origin_index] + 1, arrival_index) + 1
        trips = tracks.select_fix_ranges(stays.first[origin_index], stop_index)
        prediction = predict_trip_destinations(model, trips)
        times = prediction.predict_times(
            prediction.ranking.select_rows(prediction.ranking.rank == 1)
        )
        arrival_time = tracks.time[arrival_index]
        is_covered += list(
            (times.earliest_arrival_time <= arrival_time)
            & (arrival_time <= times.latest_arrival_time)
        )

    assert np.mean(is_covered) == pytest.approx(0.8, abs=0.09)


@pytest.mark.parametrize("other_shares", [(), (0.25, 0.75)])
def test_evaluate_next_places_matches_cases_to_predictions_when_objects_alternate(other_shares):
    rows = []
    for boat_index in range(4):
        piers = [
            (x, 9000 * boat_index + y, STAY_DURATION_S) for x, y in [(0, 0), (4000, 0), (0, 3000)]
        ]
        rows += make_waypoint_rows(boat_index, -200 * boat_index, 15 * piers, interval_s=120)

    evaluation = tm.evaluate_next_places(
        make_geographic_tracks(rows), SETTINGS, other_shares=other_shares
    )

    assert len(set(evaluation.object_index)) == 4
    assert [results["auto"].score.top1 for results in evaluation.results.values()] == [1] * (
        1 + len(other_shares)
    )
