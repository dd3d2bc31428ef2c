"""Cross-validation of labeled states."""

import numpy as np
import pytest

from support.states import simulate_markov_walks
from trackminer import algorithms as tm
from trackminer.algorithms.states import evaluation as evaluation_module


def test_evaluate_does_not_train_on_tested_object():
    tracks, states = simulate_markov_walks(n_fixes=200)
    opposite_labels = states ^ tracks.track

    evaluation = tm.StateModel().fit(tracks, labels=opposite_labels).evaluate()

    assert evaluation.accuracy < 0.1


def test_evaluate_counts_each_labeled_fix_once_when_objects_are_grouped(monkeypatch):
    monkeypatch.setattr(evaluation_module, "_MAX_SINGLE_OBJECT_FOLDS", 2)
    monkeypatch.setattr(evaluation_module, "_FOLD_COUNT", 2)
    tracks, states = simulate_markov_walks(n_objects=4, n_fixes=150)
    labels = np.where(tracks.track == 1, np.nan, states)
    label_counts = np.bincount(states[tracks.track != 1])

    evaluation = tm.StateModel().fit(tracks, labels=labels).evaluate()

    assert evaluation.table["object_id"].tolist() == [0, 2, 3]
    assert evaluation.confusion_matrix.sum(axis=1).tolist() == label_counts.tolist()
    assert evaluation.majority_accuracy == pytest.approx(label_counts.max() / 450)
    assert evaluation.accuracy > 0.9
    assert not evaluation.is_split_by_time


def test_evaluate_holds_out_periods_when_one_object_has_labels(monkeypatch):
    monkeypatch.setattr(evaluation_module, "_FOLD_COUNT", 2)
    tracks, states = simulate_markov_walks(n_objects=1)

    evaluation = tm.StateModel().fit(tracks, labels=states).evaluate()

    assert evaluation.is_split_by_time
    assert evaluation.accuracy > 0.9


def test_evaluate_raises_error_without_labels():
    model = tm.StateModel().fit(simulate_markov_walks(n_fixes=1).tracks)

    with pytest.raises(tm.TrackMinerError, match="no `labels`"):
        model.evaluate()
