"""States without labels, on simulated hidden Markov walks."""

import numpy as np
import pytest

from support.states import (
    HOUR_S,
    THREE_STATES,
    TWO_STATES,
    StepDistribution,
    make_labeled_tracks,
    simulate_markov_walks,
)
from trackminer import algorithms as tm
from trackminer.algorithms.states import hidden_markov


def compute_accuracy(model, tracks, true_state_index):
    return np.mean(model.predict(tracks).assignment.fix_state_index == true_state_index[tracks.row])


@pytest.mark.parametrize("retained_fraction", [1, 0.7])
@pytest.mark.parametrize("distributions", [TWO_STATES, THREE_STATES], ids=["two", "three"])
def test_predict_recovers_95_percent_of_states(distributions, retained_fraction):
    tracks, states = simulate_markov_walks(distributions, retained_fraction=retained_fraction)

    model = tm.StateModel(n_states=len(distributions)).fit(tracks)

    assert compute_accuracy(model, tracks, states) > 0.95


def test_fit_recovers_parameters_from_sample_of_steps(monkeypatch):
    monkeypatch.setattr(hidden_markov, "_MAX_TRAINING_STEPS", 2500)
    monkeypatch.setattr(hidden_markov, "_MAX_TRIAL_STEPS", 300)
    distributions = (StepDistribution(100, 1.5, -2, 1), StepDistribution(1000, 4, 0.5, 5))
    tracks, _ = simulate_markov_walks(distributions, n_fixes=2000)

    table = tm.StateModel(n_states=2).fit(tracks).distributions

    assert table["state"].tolist() == ["slow", "fast"]
    assert table["mean_step_m"] == pytest.approx([100, 1000], rel=0.07)
    assert table["sd_speed_kmh"] == pytest.approx([0.1 / 1.5**0.5, 0.5], rel=0.1)
    assert table["mean_turn_deg"] == pytest.approx(np.degrees([-2, 0.5]), abs=8)
    assert table["turn_concentration"] == pytest.approx([1, 5], rel=0.15)
    assert table["persistence"] == pytest.approx([0.95, 0.95], abs=0.02)


def test_predict_separates_states_that_differ_mainly_in_turning():
    distributions = (StepDistribution(400, 3, np.pi, 1), StepDistribution(500, 3, 0, 8))
    tracks, states = simulate_markov_walks(distributions)

    assert compute_accuracy(tm.StateModel(n_states=2).fit(tracks), tracks, states) > 0.95


def test_fit_handles_zero_steps_and_constant_speed():
    states = np.arange(200) // 20 % 2
    position_m = np.cumsum(500 * states) - 500 * states
    tracks, _ = make_labeled_tracks([(np.arange(200) * 60, position_m, states)])

    model = tm.StateModel(n_states=2).fit(tracks)

    assert compute_accuracy(model, tracks, states) == 1
    assert model.distributions["zero_probability"] == pytest.approx([1, 0], abs=0.01)


def test_predict_gives_burst_of_fixes_one_state():
    tracks, states = simulate_markov_walks(n_objects=1)
    noise_deg = np.random.default_rng(0).normal(0, 1e-4, (2, 3 * tracks.n_fixes))
    bursts = tm.make_tracks(
        None,
        (tracks.time[:, None] + [0, 5, 10]).ravel(),
        tracks.x.repeat(3) + noise_deg[0],
        tracks.y.repeat(3) + noise_deg[1],
        screen=False,
    )

    model = tm.StateModel(n_states=2).fit(bursts)

    assert compute_accuracy(model, bursts, states.repeat(3)) > 0.95


def test_fit_measures_steps_over_interval():
    zigzag_m = 100 * np.arange(400) + 300j * (np.arange(400) % 2)
    tracks, _ = make_labeled_tracks([(np.arange(400) * HOUR_S, zigzag_m, np.zeros(400))])

    table = tm.StateModel(n_states=2, interval=2 * HOUR_S).fit(tracks).distributions

    assert table["mean_speed_kmh"][0] == pytest.approx(0.1, rel=0.02)


def test_update_moves_parameters_toward_new_steps():
    model = tm.StateModel(n_states=2).fit(simulate_markov_walks().tracks)
    previous_kmh = model.distributions["mean_speed_kmh"]
    faster_states = (TWO_STATES[0], StepDistribution(2000, 3, 0, 3))
    new_tracks = simulate_markov_walks(faster_states, n_objects=3, seed=1).tracks.select([2])

    speed_kmh = model.update(new_tracks).distributions["mean_speed_kmh"]

    assert model.history.appended_data.n_fixes == new_tracks.n_fixes
    assert speed_kmh == pytest.approx(previous_kmh * [1, 4 / 3], rel=0.12)


def test_predict_gives_no_state_when_training_data_has_no_movement():
    tracks, _ = make_labeled_tracks([(np.arange(9) * 60, np.zeros(9), np.zeros(9))])

    assert set(tm.StateModel().fit(tracks).predict().table["state"]) == {None}


def test_predict_finds_round_trip_that_thinning_would_hide():
    rng = np.random.default_rng(0)
    is_traveling = np.arange(2000) // 200 % 2
    step_m, noise_m = rng.normal(size=(2, 2000, 2)) @ [1, 1j]
    position_m = np.cumsum(500 * step_m * is_traveling) + 5 * noise_m
    position_m[101:104] += [1000, 2000, 1000]
    tracks, _ = make_labeled_tracks([(HOUR_S * np.arange(2000), position_m, np.zeros(2000))])

    model = tm.StateModel(n_states=2, interval=4 * HOUR_S).fit(tracks)

    assert model.predict(tracks).table["state"][[90, 101, 110]].tolist() == ["slow", "fast", "slow"]


@pytest.mark.parametrize(("n_fixes", "expected"), [(5, True), (200, False)])
def test_has_few_steps_depends_on_training_data(n_fixes, expected):
    tracks, _ = simulate_markov_walks(TWO_STATES, n_fixes=n_fixes)

    assert tm.StateModel(n_states=3).fit(tracks).has_few_steps == expected
