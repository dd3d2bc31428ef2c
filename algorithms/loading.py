"""Loading of a saved model of any class."""

from __future__ import annotations

import os
from pathlib import Path

from .anomalies.model import WatchModel
from .clustering.model import BehaviourModel
from .data.archive import read_archive
from .errors import TrackMinerError
from .modeling.base import MODEL_FORMAT, deserialize_settings
from .prediction.next_place.model import NextPlaceModel
from .prediction.next_place.visit_model import NextVisitModel
from .prediction.route.model import RouteModel
from .prediction.routine.model import RoutineModel
from .states.model import StateModel

type LoadedModel = (
    RouteModel
    | NextPlaceModel
    | NextVisitModel
    | RoutineModel
    | BehaviourModel
    | WatchModel
    | StateModel
)

MODEL_CLASSES: tuple[type[LoadedModel], ...] = (
    RouteModel,
    NextPlaceModel,
    NextVisitModel,
    RoutineModel,
    BehaviourModel,
    WatchModel,
    StateModel,
)
"""The classes that a model file can name, by their `STORED_NAME`."""


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Load a model from a file that its `save` method wrote. Reading the file executes no code.

    Parameters
    ----------
    path : str or Path
        The model file.

    Returns
    -------
    RouteModel, NextPlaceModel, NextVisitModel, RoutineModel, BehaviourModel, WatchModel or StateModel
        A model that makes the same predictions as the saved one. If another release saved it, it is
        refitted to its stored training data on first use.

    Examples
    --------
    >>> import tempfile
    >>> from trackminer.algorithms import simulate
    >>> model = RouteModel("straight", horizon=600).fit(simulate("fleet", 2).tracks)
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     model.save(f"{directory}/fleet.tmm")
    ...     load(f"{directory}/fleet.tmm").settings.horizon
    600.0
    """
    with read_archive(Path(path), MODEL_FORMAT) as (metadata, arrays):
        stored_name = metadata["model"]
        model_class = next((cls for cls in MODEL_CLASSES if stored_name == cls.STORED_NAME), None)
        if model_class is None:
            raise TrackMinerError(
                "The file {path} contains a model of type '{model_type}', which this release of "
                "TrackMiner does not support. Update the plugin.",
                path=path,
                model_type=stored_name,
            )
        model = model_class(**deserialize_settings(metadata, "parameters", arrays))
        model.restore_state(metadata, arrays)
        model.register_file(path)  # so that `save` never overwrites fixes that only this file has
        return model
