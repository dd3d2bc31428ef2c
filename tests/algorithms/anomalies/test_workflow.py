"""Scoring a day and then learning it, on the canal of `support.canal`."""

import numpy as np
import pytest

from support.canal import (
    DAY_S,
    make_canal_tracks,
    make_normal_traffic,
    make_voyage_with_stop,
)
from support.tracks import BASE_TIME
from trackminer import algorithms as tm


@pytest.fixture(scope="module")
def training_tracks():
    return make_canal_tracks(make_normal_traffic(20))


@pytest.fixture(scope="module")
def day_tracks():
    return make_canal_tracks(make_voyage_with_stop())


@pytest.mark.parametrize("start", [None, BASE_TIME + 39 * DAY_S])
def test_watch_list_gives_same_alerts_and_model_when_day_is_repeated(
    training_tracks, day_tracks, start
):
    model = tm.WatchModel().fit(training_tracks.select(np.arange(16))).update(training_tracks)

    first, second = (
        tm.watch_list(None, day_tracks, start=start, model=model, learn_current=True).table
        for _ in range(2)
    )

    assert first["reason"].tolist() == ["unusual stop"]
    np.testing.assert_equal(dict(second.columns), dict(first.columns))
    assert model.history.n_fixes == training_tracks.n_fixes + day_tracks.n_fixes


def test_watch_list_compares_next_day_with_learned_day(training_tracks, day_tracks):
    model = tm.WatchModel()
    tm.watch_list(training_tracks, day_tracks, model=model, learn_current=True)
    rows = [(901, time_s + DAY_S, *position) for _, time_s, *position in make_voyage_with_stop()]

    result = tm.watch_list(None, make_canal_tracks(rows), model=model)

    assert 1 in result.events.n_similar


def test_watch_list_leaves_current_out_of_model_by_default(training_tracks, day_tracks):
    model = tm.WatchModel()

    tm.watch_list(training_tracks, day_tracks, model=model)

    assert model.history.n_fixes == training_tracks.n_fixes


def test_watch_list_reports_only_period_of_tracks_added_to_model(training_tracks, day_tracks):
    model = tm.WatchModel().fit(training_tracks)

    ranking = tm.watch_list(day_tracks, model=model).ranking

    assert ranking["object_id"].tolist() == [900]
    assert ranking["reason"].tolist() == ["unusual stop"]


def test_watch_list_repeats_each_night_exactly_and_keeps_only_training_days(tmp_path):
    tracks = make_canal_tracks(make_normal_traffic(14))
    path = tmp_path / "model.tmm"
    tm.WatchModel().fit(tracks[:3]).save(path)
    model = tm.load(path)

    for index in range(3, len(tracks)):
        first, second = (
            tm.watch_list(
                None,
                tracks.select([index]),
                model=model,
                learn_current=True,
                training_days=1,
            )
            for _ in range(2)
        )
        np.testing.assert_equal(dict(second.ranking.columns), dict(first.ranking.columns))
    model.save(path)

    assert model.history.end_time == tracks.end_time.max()
    assert tracks.start_time[0] < model.history.start_time
    assert DAY_S < model.history.end_time - model.history.start_time < 1.5 * DAY_S
