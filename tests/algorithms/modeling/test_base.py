"""What `save` writes. The keys in `model/1` files must never change."""

from dataclasses import fields

import numpy as np
import pytest

from support.daily_routes import make_daily_tracks, predict_ids_and_longitudes
from support.results import make_fleet
from trackminer import algorithms as tm
from trackminer.algorithms.data.archive import read_archive
from trackminer.algorithms.data.per_object import ObjectSetting, PerObjectValue
from trackminer.algorithms.data.settings import Settings
from trackminer.algorithms.loading import MODEL_CLASSES

NEXT_PLACE_KEYS = (
    "method stay_radius stay_duration max_silence place_size weight_distance weight_direction "
    "order stay_method place_method"
)
PARAMETER_KEYS = {
    "RouteModel": "method ranks_next_cells horizon resolution max_gap min_count min_share",
    "NextPlaceModel": f"{NEXT_PLACE_KEYS} max_gap rebuild_after",
    "NextVisitModel": f"{NEXT_PLACE_KEYS} max_gap",
    "RoutineModel": "method k zone_name slots place_size weekends max_gap",
    "BehaviourModel": "k max_gap step window_points by_route published use_z by_path either_way "
    "heading_m abnormal centre n_clusters",
    "StateModel": "n_states interval max_gap",
    "WatchModel": "alert_share use_z max_gap",
}


def save_and_read_metadata(model, path):
    model.save(path)
    with read_archive(path, "model/1") as (metadata, _):
        return metadata


def test_models_have_the_stored_names_and_parameter_keys():
    actual = {model.STORED_NAME: set(model().parameters) for model in MODEL_CLASSES}

    assert actual == {name: set(keys.split()) for name, keys in PARAMETER_KEYS.items()}


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_parameters_include_every_field_of_the_models_settings(model_class):
    model = model_class()
    settings = [value for value in vars(model).values() if isinstance(value, Settings)]

    field_names = {field.name for group in settings for field in fields(group)}

    assert settings
    assert field_names <= model.parameters.keys()


def test_save_writes_the_stored_name_when_the_class_has_another(tmp_path):
    class RenamedModel(tm.RouteModel):
        pass

    RenamedModel("straight").fit(make_fleet()).save(tmp_path / "model.tmm")

    assert type(tm.load(tmp_path / "model.tmm")) is tm.RouteModel


def test_save_writes_the_stored_track_columns(tmp_path):
    model = tm.RouteModel("straight").fit(make_fleet())

    metadata = save_and_read_metadata(model, tmp_path / "model.tmm")

    assert set(metadata["history"][0]) == {
        "time",
        "x",
        "y",
        "offsets",
        "object_ids",
        "trip_ids",
        "z",
    }


def test_save_writes_the_stored_visit_columns(tmp_path):
    model = tm.NextVisitModel("markov").fit(tm.detect_stays(make_fleet()).visits)

    metadata = save_and_read_metadata(model, tmp_path / "model.tmm")

    assert set(metadata["visits"]) == {
        "object_ids",
        "place_ids",
        "start",
        "end",
        "points",
        "complete",
    }


@pytest.mark.parametrize(
    ("model_class", "name", "values"),
    [
        (tm.NextPlaceModel, "stay_radius", [50, 9000]),
        (tm.NextPlaceModel, "stay_duration", [300, 9000]),
        (tm.NextPlaceModel, "max_silence", [900, 90_000]),
        (tm.RouteModel, "max_gap", [900, 90_000]),
        (tm.BehaviourModel, "max_gap", [900, 90_000]),
    ],
)
def test_load_restores_per_object_settings(model_class, name, values, tmp_path):
    tracks = make_daily_tracks(0, 4)
    setting = PerObjectValue.from_values(
        ObjectSetting(name), tracks.object_ids, np.array(values, dtype=float)
    )
    model = model_class(**{name: setting}).fit(tracks)
    model.save(tmp_path / "model.tmm")

    loaded_model = tm.load(tmp_path / "model.tmm").fit(tracks)

    assert (
        loaded_model.parameters[name].lookup_values(np.array(["b", "a"])).tolist() == values[::-1]
    )
    assert predict_ids_and_longitudes(loaded_model, "b") == predict_ids_and_longitudes(model, "b")
