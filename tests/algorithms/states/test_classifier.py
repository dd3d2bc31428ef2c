"""States learned from labels, on simulated subjects with different time scales."""

from dataclasses import replace

import numpy as np
import pytest

from support.states import (
    DAY_S,
    HOUR_S,
    Activity,
    make_labeled_tracks,
    simulate_schedule,
    simulate_travel_modes,
    simulate_trawlers,
    simulate_working_time,
)
from trackminer import algorithms as tm


def compute_accuracy_on_last_object(tracks, labels):
    is_training_track = np.arange(len(tracks)) < len(tracks) - 1
    model = tm.StateModel().fit(tracks.select(is_training_track), labels=labels)
    table = model.predict(tracks.select(~is_training_track)).table
    return np.mean(table["state"] == labels[table.rows])


@pytest.mark.parametrize(
    ("simulate", "min_accuracy"),
    [
        (lambda: simulate_travel_modes(4, 8, interval_s=10), 0.85),
        (lambda: simulate_working_time(3, interval_s=600), 0.95),
        (lambda: simulate_trawlers(3, 4), 0.95),
    ],
    ids=["travel modes", "working time", "trawlers"],
)
def test_predict_is_accurate_on_new_object(simulate, min_accuracy):
    assert compute_accuracy_on_last_object(*simulate()) > min_accuracy


def test_fit_scales_windows_with_time_scale_of_data():
    tracks, labels = simulate_trawlers(1, 2)
    faster_tracks = tracks.replace_columns(time=tracks.time / 10)

    slow_s, fast_s = (
        tm.StateModel().fit(data, labels=labels).estimator.feature_settings.windows_s
        for data in (tracks, faster_tracks)
    )

    assert 2 * HOUR_S < slow_s[-1] < DAY_S
    assert fast_s == pytest.approx(slow_s / 10)


def test_predict_fills_unlabeled_rows_when_labels_are_sparse():
    tracks, labels = simulate_trawlers(2, 3)
    sparse_labels = np.where(np.arange(len(labels)) % 20 == 0, labels, None)

    table = tm.StateModel().fit(tracks, labels=sparse_labels).predict().table

    assert np.mean(table["state"] == labels) > 0.95


def test_predict_uses_reported_speed_when_positions_are_uninformative():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    tracks, _ = make_labeled_tracks([(np.arange(300) * 60, np.arange(300) * 99, [0] * 300)] * 2)
    tracks = replace(tracks, reported_speed_mps=1.0 + 4 * labels)

    assert compute_accuracy_on_last_object(tracks, labels) > 0.9


def simulate_sleeping_logger(rest_label):
    """Return three days of a walk, a drive and a walk, each before a night without fixes."""
    rng = np.random.default_rng(0)
    walk = (Activity("walk", 1.4, 0.3), 1800)
    schedule = [walk, (Activity("drive", 12, 0.1), 1800), walk]
    if rest_label:
        schedule.insert(1, (Activity(rest_label, 0, 0), 1800))
    time_s, position_m, labels = simulate_schedule(schedule, 30, 1, rng)
    days = np.arange(3)[:, None]
    columns = (time_s + DAY_S * days, position_m + position_m[-1] * days, np.tile(labels, 3))
    return make_labeled_tracks([[column.ravel() for column in columns]])


@pytest.mark.parametrize("rest_label", ["still", None])
def test_predict_gives_long_stationary_gap_resting_state_or_none(rest_label):
    tracks, labels = simulate_sleeping_logger(rest_label)

    prediction = tm.StateModel().fit(tracks, labels=labels).predict()

    assert prediction.steps.is_stationary_gap.sum() == 2
    assert set(prediction.budget["state"][prediction.budget["duration_s"] > 12 * HOUR_S]) == {
        rest_label
    }
