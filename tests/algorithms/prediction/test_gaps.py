"""The step classes that backtests give to the models."""

import numpy as np
import pytest

from support.satellite import make_satellite_rows
from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.modeling.base import BaseModel
from trackminer.algorithms.prediction.gaps import attach_prefix_step_classes
from trackminer.algorithms.sampling.observation import (
    StepClass,
    attach_step_classes,
    classify_steps,
)
from trackminer.algorithms.segmentation.continuity import Continuity


def test_attach_prefix_step_classes_ignores_longer_prefix_of_same_object():
    tracks = make_geographic_tracks(make_satellite_rows(20, idle_passes=[1]))
    prefixes = tracks.select_fix_ranges(np.array([0, 0]), np.array([60, 400]))

    step_classes = attach_prefix_step_classes(
        prefixes, Continuity.derive(tracks).max_gap
    ).step_classes

    assert step_classes[:60].tolist() == classify_steps(prefixes.select([0])).tolist()
    assert step_classes[[39, 99]].tolist() == [StepClass.UNKNOWN, StepClass.ROUTINE_GAP]


@pytest.mark.parametrize(
    "evaluate", [tm.evaluate_routes, tm.evaluate_next_places, tm.evaluate_routines]
)
def test_evaluations_fit_models_without_step_classes_of_whole_dataset(evaluate, monkeypatch):
    class FitReachedError(Exception):
        """Ends the evaluation at the first fit."""

    def check_training_data(model, tracks, progress):
        assert tracks.step_classes is None
        raise FitReachedError

    # A public model class has its own wrapper of `fit`.
    for model_class in (BaseModel, tm.NextPlaceModel, tm.RoutineModel):
        monkeypatch.setattr(model_class, "fit", check_training_data)

    with pytest.raises(FitReachedError):
        evaluate(attach_step_classes(tm.simulate("fleet", 2).tracks))
