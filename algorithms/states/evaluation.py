"""Cross-validation of the states that are learned from labels.

Neighboring fixes are strongly correlated, so a test set is never a random sample of fixes. It is
whole objects or, if only one object has labels, one period of its record.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import divide_or_fill, factorize
from ..arrays.types import IndexArray, LabelArray
from ..data.table import Table, TabularResult
from ..progress import ProgressCallback, create_subprogress
from .classifier import StateClassifier
from .steps import NO_STATE, ClassifiedSteps

_MAX_SINGLE_OBJECT_FOLDS = 10
"""Up to this many objects are each held out in turn."""
_FOLD_COUNT = 5
"""The number of groups of objects otherwise, or of periods of a single object."""


@dataclass(frozen=True, eq=False)
class StateEvaluation(TabularResult):
    """The result of `StateModel.evaluate`. The main table has a row for each tested object.

    Examples
    --------
    >>> counts = np.array([[[7, 1], [0, 2]]])
    >>> evaluation = StateEvaluation(np.array([0, 1]), np.array(["a"]), counts, True)
    >>> evaluation.accuracy, evaluation.majority_accuracy
    (0.9, 0.8)
    """

    states: LabelArray
    """Shape (n_states,): the distinct labels."""
    object_ids: LabelArray
    """Shape (n_objects,): the tested objects."""
    counts: IndexArray
    """Shape (n_objects, n_states, n_states): the fixes by object, label and predicted state."""
    is_split_by_time: bool
    """Whether periods were held out instead of objects, because only one object has labels."""

    @property
    def confusion_matrix(self) -> IndexArray:
        """The number of fixes with each row's label and each column's predicted state."""
        return self.counts.sum(axis=0)

    @property
    def accuracy(self) -> float:
        """The fraction of the tested fixes whose predicted state equals their label."""
        return float(divide_or_fill(self.confusion_matrix.trace(), self.counts.sum(), np.nan))

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always predicting the most frequent label."""
        label_counts = self.confusion_matrix.sum(axis=1)
        return float(divide_or_fill(label_counts.max(), label_counts.sum(), np.nan))

    @property
    def table(self) -> Table:
        """The columns `object_id`, `n_fixes`, `accuracy` and `majority_accuracy`."""
        label_counts = self.counts.sum(axis=2)
        n_fixes = label_counts.sum(axis=1)
        return Table(
            {
                "object_id": self.object_ids,
                "n_fixes": n_fixes,
                "accuracy": self.counts.trace(axis1=1, axis2=2) / n_fixes,
                "majority_accuracy": label_counts[:, label_counts.sum(axis=0).argmax()] / n_fixes,
            }
        )


def cross_validate_classifier(
    steps: ClassifiedSteps, label_index: IndexArray, states: LabelArray, progress: ProgressCallback
) -> StateEvaluation:
    """Predict each labeled fix with a classifier that was fitted without the labels of its fold.

    `label_index` has the index in `states` of each fix's label, or `NO_STATE`.
    """
    tracks = steps.tracks
    n_states = len(states)
    fix_index = np.flatnonzero((label_index != NO_STATE) & steps.has_known_step[tracks.track])
    tested_track_index, object_index = factorize(tracks.track[fix_index])
    n_objects = len(tested_track_index)
    fold_index: IndexArray
    if n_objects == 1:
        fold_index = _FOLD_COUNT * np.arange(len(fix_index)) // len(fix_index)
    elif n_objects <= _MAX_SINGLE_OBJECT_FOLDS:
        fold_index = object_index
    else:
        fold_index = object_index % _FOLD_COUNT
    counts = np.zeros((n_objects, n_states, n_states), dtype=np.int64)
    n_folds = fold_index.max(initial=-1) + 1
    for fold in range(n_folds):
        fold_progress = create_subprogress(progress, fold / n_folds, (fold + 1) / n_folds)
        test_index = fix_index[fold_index == fold]
        training_label_index = label_index.copy()
        training_label_index[test_index] = NO_STATE
        classifier = StateClassifier.fit(
            steps, training_label_index, n_states, create_subprogress(fold_progress, 0, 0.7)
        )
        if classifier is None or not len(test_index):
            continue
        is_test_track = np.bincount(tracks.track[test_index], minlength=len(tracks)) > 0
        test_steps = steps.select_tracks(is_test_track)
        assignment = classifier.assign_states(
            test_steps,
            np.full(test_steps.tracks.n_fixes, NO_STATE),
            create_subprogress(fold_progress, 0.7, 1),
        )
        selected_fix_index = np.flatnonzero(is_test_track[tracks.track])
        predicted_index = assignment.fix_state_index[selected_fix_index.searchsorted(test_index)]
        cells = (object_index[fold_index == fold], label_index[test_index], predicted_index)
        np.add.at(counts, cells, 1)
    is_tested = counts.any(axis=(1, 2))
    object_ids = tracks.object_ids[tested_track_index]
    return StateEvaluation(states, object_ids[is_tested], counts[is_tested], n_objects == 1)
