"""What models, routines and daily tables retain and report when they exceed the fix limit."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from support.daily_routes import MODEL_FACTORIES, make_daily_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.data.retention import DroppedFixesWarning

FIX_LIMIT_TARGET = "trackminer.algorithms.data.fix_store.MAX_STORED_FIXES"
EARLY_TRACKS = make_daily_tracks(0, 2, ["old"])
LATE_TRACKS = make_daily_tracks(2, 5)


class OverLimitUpdate(NamedTuple):
    """A model that was loaded from `path` and then dropped `EARLY_TRACKS` in an update."""

    model: Any
    path: Path
    dropped: Any
    warning: Any


@pytest.fixture(scope="module", params=MODEL_FACTORIES)
def over_limit_update(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("retention") / "model.tmm"
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(FIX_LIMIT_TARGET, LATE_TRACKS.n_fixes)
        MODEL_FACTORIES[request.param]().fit(EARLY_TRACKS).save(path)
        with pytest.warns(DroppedFixesWarning, match="were dropped") as warnings:
            model = tm.load(path).update(LATE_TRACKS)
    return OverLimitUpdate(model, path, model.dropped, warnings[0])


@pytest.fixture
def set_fix_limit(monkeypatch):
    return partial(monkeypatch.setattr, FIX_LIMIT_TARGET)


def test_update_warns_caller_when_it_drops_fixes(over_limit_update):
    warning = over_limit_update.warning

    assert str(warning.message).startswith(f"{EARLY_TRACKS.n_fixes} fixes")
    assert "no fix left: old" in str(warning.message)
    assert warning.filename == __file__


def test_update_reports_dropped_fixes(over_limit_update):
    dropped = over_limit_update.dropped

    assert (dropped.fix_count, dropped.object_ids) == (EARLY_TRACKS.n_fixes, ("old",))
    assert (dropped.first_time, dropped.last_time) == (EARLY_TRACKS.time[0], EARLY_TRACKS.time[-1])


def test_update_resets_dropped_when_it_drops_nothing(over_limit_update, set_fix_limit):
    set_fix_limit(LATE_TRACKS.n_fixes)

    assert over_limit_update.model.update(LATE_TRACKS).dropped is None


def test_save_refuses_to_overwrite_file_that_holds_dropped_fixes(over_limit_update):
    with pytest.raises(tm.TrackMinerError, match="another file"):
        over_limit_update.model.save(over_limit_update.path)

    assert tm.load(over_limit_update.path).history.n_fixes == EARLY_TRACKS.n_fixes


def test_save_overwrites_file_that_was_written_after_fixes_were_dropped(
    over_limit_update, tmp_path
):
    path = tmp_path / "next.tmm"
    over_limit_update.model.save(path)

    over_limit_update.model.save(path)

    assert tm.load(path).history.n_fixes == LATE_TRACKS.n_fixes


def test_save_overwrites_file_that_never_held_dropped_fixes(set_fix_limit, tmp_path):
    stored_tracks = make_daily_tracks(2, 4)
    path = tmp_path / "model.tmm"
    set_fix_limit(stored_tracks.n_fixes)
    tm.RoutineModel().fit(stored_tracks).save(path)
    with pytest.warns(DroppedFixesWarning, match="were dropped"):
        model = tm.load(path).update(make_daily_tracks(0, 1))

    model.save(path)

    assert tm.load(path).history.n_fixes == stored_tracks.n_fixes


def test_load_drops_no_fix_when_file_of_another_release_is_refitted(
    set_fix_limit, monkeypatch, tmp_path
):
    path = tmp_path / "model.tmm"
    model = tm.RoutineModel().fit(make_daily_tracks(0, 4))
    set_fix_limit(model.history.n_fixes)
    model.update(make_daily_tracks(4, 5)).save(path)
    monkeypatch.setattr(
        "trackminer.algorithms.modeling.base.compute_source_hash", lambda: "another"
    )

    tm.load(path).save(path)

    assert tm.load(path).history.n_fixes == make_daily_tracks(0, 5).n_fixes


@pytest.fixture
def tracks_above_limit(set_fix_limit):
    tracks = make_daily_tracks(0, 6, delay_h=0)
    set_fix_limit(tracks.n_fixes - 1)
    return tracks


def test_learn_routine_reports_dropped_fixes(tracks_above_limit):
    dropped = tm.learn_routine(tracks_above_limit).dropped

    assert (dropped.fix_count, dropped.object_ids) == (tracks_above_limit.n_fixes, ("a", "b"))


def test_daily_cooccurrence_reports_dropped_fixes(tracks_above_limit):
    table = tm.daily_cooccurrence(tracks_above_limit)

    retained_tracks = table.ledger.fix_store.tracks
    assert table.change.dropped.fix_count == tracks_above_limit.n_fixes - retained_tracks.n_fixes
    assert table.change.dropped.last_time < retained_tracks.time.min()


def test_daily_cooccurrence_reports_no_dropped_fixes_in_next_update(tracks_above_limit):
    previous = tm.daily_cooccurrence(tracks_above_limit)

    table = tm.daily_cooccurrence(make_daily_tracks(6, 7), previous=previous)

    assert table.change.dropped is None
