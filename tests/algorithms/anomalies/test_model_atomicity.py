"""A call of `watch_list` that fails or is canceled leaves its model unchanged."""

import itertools

import numpy as np
import pytest

from support.results import make_fleet
from trackminer import algorithms as tm


class CanceledError(Exception):
    pass


def make_canceling_progress(n_allowed_calls):
    """Return a progress callback that raises `CanceledError` after `n_allowed_calls`."""
    call_counter = itertools.count()

    def report_progress(fraction):
        if next(call_counter) >= n_allowed_calls:
            raise CanceledError

    return report_progress


def fit_model_on_earlier_fixes(tracks):
    return tm.WatchModel().fit(tracks.until(np.quantile(tracks.time, 0.7)))


def test_watch_list_leaves_model_unchanged_when_start_is_rejected():
    tracks = make_fleet()
    model = tm.WatchModel().fit(tracks.select(np.arange(2)))
    expected_attributes = dict(vars(model))

    with pytest.raises(tm.TrackMinerError, match="before the model's last fix"):
        tm.watch_list(tracks.select(np.arange(2, 4)), start=np.median(tracks.time), model=model)

    assert vars(model) == expected_attributes


def test_watch_list_leaves_model_unchanged_when_current_is_rejected():
    tracks = make_fleet()
    model = fit_model_on_earlier_fixes(tracks)
    expected_attributes = dict(vars(model))
    planar_tracks = tm.make_tracks(None, [0, 60], [0, 9], [0, 9], space=tm.PLANE)

    with pytest.raises(tm.TrackMinerError, match="`space`"):
        tm.watch_list(tracks, planar_tracks, model=model)

    assert vars(model) == expected_attributes


@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize("has_current", [False, True])
def test_watch_list_updates_model_only_when_not_canceled(is_fitted, has_current):
    tracks = make_fleet()
    current = tracks.select(np.array([0])) if has_current else None
    model = fit_model_on_earlier_fixes(tracks) if is_fitted else tm.WatchModel()
    expected_attributes = dict(vars(model))

    for n_allowed_calls in itertools.count(step=3):
        progress = make_canceling_progress(n_allowed_calls)
        try:
            tm.watch_list(tracks, current, model=model, progress=progress)
        except CanceledError:
            assert vars(model) == expected_attributes
        else:
            break

    assert n_allowed_calls > 0
    assert model.history.n_fixes >= tracks.n_fixes
