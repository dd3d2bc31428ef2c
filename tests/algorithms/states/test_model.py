"""The contract of `StateModel` where labels are involved. `test_contract.py` covers the rest."""

import copy

import numpy as np
import pytest

from support.states import simulate_markov_walks
from trackminer import algorithms as tm
from trackminer.algorithms.modeling import base

TRACKS, STATE_INDEX = simulate_markov_walks(n_fixes=150)
TRUE_LABELS = np.array(["rest", "travel"], dtype=object)[STATE_INDEX]
FIRST_OBJECT_LABELS = np.where(TRACKS.track == 0, TRUE_LABELS, None)


@pytest.fixture(scope="module")
def shared_model():
    return tm.StateModel().fit(TRACKS, labels=FIRST_OBJECT_LABELS)


@pytest.fixture
def model(shared_model):
    return copy.copy(shared_model)


def predict_columns(model):
    return {name: values.tolist() for name, values in model.predict().table.columns.items()}


def test_predict_keeps_given_label_against_evidence(model):
    labels = np.full(TRACKS.n_fixes, None)
    fix_index = np.flatnonzero(model.predict(TRACKS).table["state"] == "travel")[5]
    labels[fix_index] = "rest"

    table = model.predict(TRACKS, labels=labels).table

    assert (table["state"][fix_index], table["state_probability"][fix_index]) == ("rest", 1)


def test_predict_rejects_label_that_is_not_a_state(model):
    with pytest.raises(tm.TrackMinerError, match="'swim', which is not a state"):
        model.predict(TRACKS, labels=["swim"] * TRACKS.n_fixes)


def test_predict_gives_no_state_to_object_with_one_fix(model):
    table = model.predict(tm.make_tracks(None, [0], [1], [1])).table

    assert table["state"].tolist() == [None]
    assert np.isnan(table["state_probability"][0])


def test_predict_rejects_trips(model):
    trips = tm.make_tracks(None, [0, 60, 120, 180], [1] * 4, [1] * 4, trips=[1, 1, 2, 2])

    with pytest.raises(tm.TrackMinerError, match="`current` is split into trips"):
        model.predict(trips)


@pytest.mark.parametrize("is_other_release", [False, True])
def test_load_restores_labels_and_predictions(model, is_other_release, tmp_path, monkeypatch):
    model.save(tmp_path / "model.tmm")
    if is_other_release:
        monkeypatch.setattr(base, "compute_source_hash", lambda: "other")

    loaded_model = tm.load(tmp_path / "model.tmm")

    assert loaded_model.n_labeled_fixes == 150
    assert predict_columns(loaded_model) == predict_columns(model)


def test_update_equals_fit_when_labels_arrive_for_stored_fixes(model):
    expected = predict_columns(tm.StateModel().fit(TRACKS, labels=TRUE_LABELS))

    model.update(TRACKS, labels=np.where(TRACKS.track == 1, TRUE_LABELS, None))

    assert predict_columns(model) == expected


def test_update_replaces_changed_labels(model):
    model.update(TRACKS, labels=np.where(FIRST_OBJECT_LABELS == "rest", "forage", None))

    assert model.predict().states.tolist() == ["forage", "travel"]


def test_update_matches_labels_when_ids_and_labels_change_type():
    tracks = TRACKS.select([0])
    model = tm.StateModel().fit(tracks, labels=STATE_INDEX)
    text_tracks = tm.make_tracks(["A"] * 150, tracks.time, tracks.x, tracks.y, screen=False)

    model.update(text_tracks, labels=STATE_INDEX[:150].astype(str))

    assert model.predict().table["state"].tolist() == STATE_INDEX[:150].tolist() * 2


def test_update_keeps_labels_when_fixes_arrive_again_without_them(model):
    expected = predict_columns(model)

    model.update(TRACKS).update(TRACKS, labels=[None] * TRACKS.n_fixes)

    assert predict_columns(model) == expected


def test_update_changes_nothing_when_canceled(model):
    def raise_cancellation(fraction):
        raise KeyboardInterrupt

    estimator = model.estimator

    with pytest.raises(KeyboardInterrupt):
        model.update(TRACKS, raise_cancellation, labels=TRUE_LABELS)

    assert model.n_labeled_fixes == 150
    assert model.estimator is estimator


def test_fit_discards_earlier_labels(model):
    assert model.fit(TRACKS).predict().states.tolist() == ["slow", "medium", "fast"]
