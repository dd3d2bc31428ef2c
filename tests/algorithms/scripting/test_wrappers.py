"""What every public function and model method does with keywords, frames and wrong arguments."""

import dataclasses
import inspect
import pickle
import re
import tomllib
from functools import cache, partial
from zoneinfo import ZoneInfo

import pytest

from support.frames import compute_result_from_frames, make_fix_frame, make_geoframe
from support.results import CALL_NAMES, get_public_attributes, make_fleet
from support.tracks import REPOSITORY_ROOT
from trackminer import algorithms as tm
from trackminer.algorithms.data.settings import Settings
from trackminer.algorithms.modeling.base import BaseModel
from trackminer.algorithms.scripting.wrappers import wrap_function

PUBLIC_OBJECTS = {name: getattr(tm, name) for name in tm.__all__}
PUBLIC_CLASSES = {name: item for name, item in PUBLIC_OBJECTS.items() if inspect.isclass(item)}
FUNCTIONS = {name: item for name, item in PUBLIC_OBJECTS.items() if inspect.isfunction(item)}
MODEL_CLASSES = {name: item for name, item in PUBLIC_CLASSES.items() if issubclass(item, BaseModel)}
METHODS = {
    f"{class_name}.{name}": partial(method, model_class())
    for class_name, model_class in MODEL_CLASSES.items()
    for name, method in inspect.getmembers(model_class, inspect.isfunction)
    if not name.startswith("_") and (name in ("fit", "update") or not hasattr(BaseModel, name))
}
"""The methods of an unfitted model of each class."""
CALLABLES = FUNCTIONS | METHODS
SETTINGS_CLASSES = {
    name: item for name, item in PUBLIC_CLASSES.items() if issubclass(item, Settings)
}


def list_annotated_names(parameter):
    return re.findall(r"\w+", str(parameter.annotation))


def list_typed_parameters(function):
    """Return the parameters of `function` that take tracks, settings, zones, results or models."""
    return [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name == "tracks"
        or {*PUBLIC_CLASSES, "Routine"} & set(list_annotated_names(parameter))
    ]


def list_settings_parameters(function):
    """Return pairs of the name of a parameter of `function` and its settings class."""
    return [
        (parameter.name, SETTINGS_CLASSES[name])
        for parameter in inspect.signature(function).parameters.values()
        for name in list_annotated_names(parameter)
        if name in SETTINGS_CLASSES
    ]


def call_with(function, **arguments):
    """Call `function` with `arguments`. The other required ones are instances without contents."""
    parameters = inspect.signature(function).parameters.values()
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in arguments:
            arguments[parameter.name] = make_placeholder(function, parameter)
    return function(**arguments)


def make_placeholder(function, parameter):
    class_name = list_annotated_names(parameter)[0]
    if class_name == "Any" and parameter.name == "tracks":  # `fit` and `update`
        class_name = function.args[0].get_dataset_class().__name__
    if class_name == "Tracks":
        return get_tracks()
    if parameter.name == "progress":
        return print
    if class_name == "Routine":
        return object.__new__(tm.prediction.routine.routine.Routine)
    return object.__new__(PUBLIC_CLASSES[class_name]) if class_name in PUBLIC_CLASSES else "text"


@cache
def get_tracks():
    return make_fleet()


@cache
def get_wrong_value(kind):
    if kind == "text":
        return "ships.csv"
    if kind == "frame":
        return pytest.importorskip("pandas").DataFrame({"price": [1.5]})
    if kind == "geoframe":
        return make_geoframe(["GEOMETRYCOLLECTION (POINT (0 0), POINT (1 1))"])
    return {"number": 150, "class": tm.Tracks}[kind]


TYPED_CALL_NAMES = [name for name, item in CALLABLES.items() if list_typed_parameters(item)]
SETTINGS_CALL_NAMES = [name for name, item in FUNCTIONS.items() if list_settings_parameters(item)]


@pytest.mark.parametrize("kind", ["text", "number", "class", "frame", "geoframe"])
def test_every_call_raises_error_that_names_argument_of_wrong_type(kind):
    unnamed_arguments = []
    for call_name in TYPED_CALL_NAMES:
        for parameter in list_typed_parameters(CALLABLES[call_name]):
            with pytest.raises(tm.TrackMinerError) as raised:
                call_with(CALLABLES[call_name], **{parameter.name: get_wrong_value(kind)})
            accepts_ids = "ArrayLike" in list_annotated_names(parameter)
            if not str(raised.value).startswith(f"`{parameter.name}`") and not accepts_ids:
                unnamed_arguments.append((call_name, parameter.name))

    assert unnamed_arguments == []
    assert {"detect_stays", "RouteModel.predict_arrivals", "NextVisitModel.fit"} < {
        *TYPED_CALL_NAMES
    }


@pytest.mark.parametrize("call_name", CALL_NAMES)
def test_public_call_returns_short_repr_and_no_template_when_given_frames(call_name):
    result = compute_result_from_frames(call_name)

    for value in [result, *get_public_attributes(result).values()]:
        if isinstance(value, tuple(PUBLIC_CLASSES.values())):
            assert len(repr(value)) < 2000
            assert type(value).__name__ in value._repr_html_()
        if isinstance(value, tm.Table):
            value = [column.tolist() for column in value.columns.values() if column.dtype == object]
        if isinstance(value, str | list):
            assert re.findall(r"\{\w+(?::[^}]*)?\}", repr(value)) == []


@pytest.mark.parametrize("call_name", CALL_NAMES)
def test_plot_draws_every_result_that_has_geometry(call_name):
    figure_module = pytest.importorskip("matplotlib.figure")
    result = compute_result_from_frames(call_name)
    tables = [item for item in get_public_attributes(result).values() if isinstance(item, tm.Table)]
    geometries = [table.geometry for table in tables if table.geometry is not None]

    if geometries:
        ax = result.plot(ax=figure_module.Figure().add_subplot())
        main_geometry = getattr(result.table, "geometry", None)
        drawn_geometries = geometries if main_geometry is None else [main_geometry]
        assert bool(ax.collections) == any(len(geometry.x) for geometry in drawn_geometries)
    elif tables:
        with pytest.raises(tm.TrackMinerError, match="no geometry"):
            result.plot()


def test_every_call_rejects_frame_for_any_other_parameter():
    for function in (item for name, item in CALLABLES.items() if name != "make_tracks"):
        for name in inspect.signature(function).parameters:
            with pytest.raises(tm.TrackMinerError, match=f"`{name}`"):
                call_with(function, **{name: get_wrong_value("frame")})


def test_daily_cooccurrence_accepts_time_zone_object_as_keyword():
    table = tm.daily_cooccurrence(get_tracks()[0], zone_name=ZoneInfo("Asia/Tokyo"))

    assert table.settings.zone_name == "Asia/Tokyo"


def test_every_public_class_has_html_repr():
    assert [
        name
        for name, item in PUBLIC_CLASSES.items()
        if not hasattr(item, "_repr_html_") and not issubclass(item, Exception)
    ] == []


@pytest.mark.parametrize("call_name", SETTINGS_CALL_NAMES)
def test_function_documents_each_setting_as_keyword_with_its_default(call_name):
    function = FUNCTIONS[call_name]
    parameters = inspect.signature(function).parameters

    for _, settings_class in list_settings_parameters(function):
        for field in dataclasses.fields(settings_class):
            assert parameters[field.name].default == field.default
            assert f"\n{field.name} : " in inspect.getdoc(function)


@pytest.mark.parametrize("call_name", SETTINGS_CALL_NAMES)
def test_function_rejects_invalid_value_of_each_setting(call_name):
    function = FUNCTIONS[call_name]

    for _, settings_class in list_settings_parameters(function):
        for field in dataclasses.fields(settings_class):
            if field.name not in ("objects", "tasks"):  # Any text is a label.
                with pytest.raises(tm.TrackMinerError):
                    call_with(function, **{field.name: "nonsense"})


@pytest.mark.parametrize("class_name", MODEL_CLASSES)
def test_model_documents_each_setting_as_keyword(class_name):
    model_class = MODEL_CLASSES[class_name]

    names = model_class().parameters.keys()

    assert names <= inspect.signature(model_class).parameters.keys()
    assert [name for name in names if name not in model_class.__doc__] == []


def test_detect_stays_uses_keywords_over_settings_object():
    result = tm.detect_stays(get_tracks(), tm.StayRule(100, 900), radius=150, duration=None)

    assert (result.rule.radius, result.rule.duration) == (150, 900)


def test_wrap_function_sets_nested_settings_from_keywords():
    def get_rule(rule: tm.TripRule | None = None):
        return rule

    rule = wrap_function(get_rule)(stay_radius=80, stays=tm.StayRule(duration=60), min_length=5)

    assert rule == tm.TripRule(stays=tm.StayRule(80, 60), min_length=5)


def test_split_trips_names_nested_keyword_that_is_invalid():
    with pytest.raises(tm.TrackMinerError, match="`stay_radius` is -1"):
        tm.split_trips(get_tracks(), stay_radius=-1)


def test_detect_stays_lists_keywords_when_one_is_unknown():
    with pytest.raises(tm.TrackMinerError, match=r"no argument `radious`.*radius, duration"):
        tm.detect_stays(get_tracks(), radious=150)


def test_watch_list_creates_model_from_keywords():
    expected = tm.watch_list(get_tracks(), model=tm.WatchModel(alert_share=0.5)).alert_threshold

    assert tm.watch_list(get_tracks(), alert_share=0.5).alert_threshold == expected


def test_watch_list_rejects_keyword_beside_model():
    with pytest.raises(tm.TrackMinerError, match="`alert_share` cannot be passed"):
        tm.watch_list(get_tracks(), model=tm.WatchModel(), alert_share=0.5)


def test_place_flows_names_attribute_when_given_result_that_holds_visits():
    with pytest.raises(tm.TrackMinerError, match="attribute visits"):
        tm.place_flows(tm.detect_stays(get_tracks()))


@pytest.mark.parametrize("tracks_first", [True, False])
def test_predict_next_places_rejects_current_of_other_type_than_training_data(tracks_first):
    tracks = get_tracks()[0]
    datasets = [tracks, tm.detect_stays(tracks).visits]

    with pytest.raises(tm.TrackMinerError, match="`current`"):
        tm.predict_next_places(*(datasets if tracks_first else datasets[::-1]), method="markov")


def test_build_trips_splits_by_named_column_of_input_frame():
    frame = make_fix_frame().assign(is_loaded=lambda frame: frame["lon"] > 10.051)

    result = tm.build_trips(frame, split_by="is_loaded")

    assert result.value.tolist() == [False, True, False, True]


def test_build_trips_rejects_column_name_for_tracks_without_frame():
    with pytest.raises(tm.TrackMinerError, match="`split_by`"):
        tm.build_trips(get_tracks(), split_by="is_loaded")


@pytest.mark.parametrize("model_class", [tm.WatchModel, tm.BehaviourModel, tm.RoutineModel])
def test_save_omits_other_columns_of_training_frame(model_class, tmp_path):
    frame = make_fix_frame().assign(owner="confidential")
    frame.loc[30, "lat"] = 60  # an outlier, which the tracks keep in `removed`
    with pytest.warns(tm.DroppedRowsWarning):
        model = model_class().fit(frame)

    model.save(tmp_path / "model.tmm")

    assert b"confidential" not in pickle.dumps(tm.load(tmp_path / "model.tmm"))


def test_public_function_is_pickled_by_reference():
    assert pickle.loads(pickle.dumps(tm.detect_stays)) is tm.detect_stays


def test_error_repr_has_values_instead_of_placeholders():
    assert (
        repr(tm.TrackMinerError("No field {name}.", name="t")) == "TrackMinerError('No field t.')"
    )


def test_version_equals_that_of_project():
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text(encoding="utf-8"))

    assert tm.__version__ == project["project"]["version"]


@pytest.mark.parametrize("function", [tm.describe_tracks, tm.port_calls])
def test_function_ignores_order_of_selected_objects(function):
    tracks = make_fleet()
    expected = function(tracks[:]).table

    actual = function(tracks[::-1]).table

    assert actual["object_id"].tolist() == expected["object_id"].tolist()
    assert actual["duration_s"].tolist() == expected["duration_s"].tolist()
