"""Tests of preselection: a tool's dialog fills in the id and time fields of its input layer.

The tests run on QGIS 3's dialog class, and on stubs that expose it through the interfaces of QGIS
4.2 and 4.4. A failure of preselection must never prevent the dialog from opening.
"""

import sys
from types import SimpleNamespace

import processing
import pytest
from qgis.core import Qgis, QgsApplication, QgsProcessingFeatureSourceDefinition, QgsProject
from qgis.PyQt import sip

from support.dialogs import add_track_layer, open_main_window, raise_injected_error
from support.layers import get_algorithm, make_memory_layer, run_tool
from trackminer.processing_provider.framework import dialog as dialog_module
from trackminer.processing_provider.models import MODEL_FILES
from trackminer.processing_provider.readers.field_detection import store_field_selection


@pytest.fixture(autouse=True)
def main_window():
    with open_main_window() as window:
        yield window


@pytest.fixture
def log_messages():
    """Yield a list that collects the messages of QGIS's message log."""
    messages = []

    def record_message(message, *_):
        messages.append(message)

    QgsApplication.messageLog().messageReceived.connect(record_message)
    yield messages
    QgsApplication.messageLog().messageReceived.disconnect(record_message)


def create_qgis_3_dialog(algorithm, parent):
    """Return QGIS 3's standard dialog for `algorithm`."""
    from processing.gui.AlgorithmDialog import AlgorithmDialog

    return AlgorithmDialog(algorithm, parent=parent)


def install_algorithm_widget(monkeypatch, create_widget):
    """Make `create_widget` importable as `AlgorithmWidget`, the dialog class of QGIS 4.2 and later."""
    module = SimpleNamespace(AlgorithmWidget=create_widget)
    monkeypatch.setitem(sys.modules, "processing.gui.algorithm_widget", module)


def install_qgis_4_dialog(monkeypatch, convert_panel):
    """Install an `AlgorithmWidget` whose parameter panel is `convert_panel(QGIS 3's panel)`."""

    def create_widget(algorithm, parent=None):
        dialog = create_qgis_3_dialog(algorithm, parent)
        panel = convert_panel(dialog.mainWidget())
        return SimpleNamespace(
            mainWidget=lambda: panel,
            setParameters=dialog.setParameters,
            createProcessingParameters=dialog.createProcessingParameters,
        )

    install_algorithm_widget(monkeypatch, create_widget)


def make_qgis_4_4_panel(panel):
    """Return QGIS 3's `panel` with the methods that replace its dictionary `wrappers` in QGIS 4.4."""
    return SimpleNamespace(
        wrapper=panel.wrappers.get, wrappers=lambda: list(panel.wrappers.values())
    )


@pytest.fixture(params=["3.44", "4.2", "4.4"])
def each_qgis_release(request, monkeypatch):
    """Run the test with the dialog interface of each QGIS release."""
    if request.param == "4.2":
        install_qgis_4_dialog(monkeypatch, lambda panel: panel)
    elif request.param == "4.4":
        install_qgis_4_dialog(monkeypatch, make_qgis_4_4_panel)


def open_dialog(algorithm_id="detectstays", **parameters):
    """Return the dialog of `algorithm_id`, with the initial values `parameters`."""
    return processing.createAlgorithmDialog(f"trackminer:{algorithm_id}", parameters)


def get_dialog_values(dialog, *parameter_ids):
    """Return the value of each of `parameter_ids` in `dialog`; None if it is empty."""
    parameters = dialog.createProcessingParameters()
    return [parameters[parameter_id] or None for parameter_id in parameter_ids]


@pytest.mark.usefixtures("each_qgis_release")
def test_dialog_preselects_fields_when_opened():
    add_track_layer()

    assert get_dialog_values(open_dialog(), "ID_FIELD", "TIME_FIELD") == ["mmsi", "timestamp"]


@pytest.mark.parametrize("model_id", [path.stem for path in MODEL_FILES])
def test_dialog_of_processing_model_preselects_fields_when_opened(model_id):
    add_track_layer()

    wrappers = open_dialog(model_id).mainWidget().wrappers

    assert wrappers["ID_FIELD"].parameterValue() == "mmsi"
    assert wrappers["TIME_FIELD"].parameterValue() == "timestamp"


@pytest.mark.usefixtures("each_qgis_release")
def test_dialog_preselects_fields_when_input_changes():
    add_track_layer()
    dialog = open_dialog()

    dialog.setParameters({"INPUT": add_track_layer("vessel_id", "datetime").id()})

    assert get_dialog_values(dialog, "ID_FIELD", "TIME_FIELD") == ["vessel_id", "datetime"]


def test_dialog_keeps_selected_field_when_only_source_options_change():
    layer = add_track_layer()
    dialog = open_dialog(ID_FIELD="note")
    limited_source = QgsProcessingFeatureSourceDefinition(layer.id(), featureLimit=3)

    dialog.setParameters({"INPUT": limited_source})
    dialog.setParameters({"INPUT": layer.id()})

    assert get_dialog_values(dialog, "ID_FIELD") == ["note"]


def test_dialog_resets_preselected_time_zone_when_input_changes():
    store_field_selection(add_track_layer(), {"TIME_FIELD": "timestamp", "TIME_ZONE": "+08:00"})
    dialog = open_dialog()
    assert get_dialog_values(dialog, "TIME_ZONE") == ["+08:00"]

    dialog.setParameters({"INPUT": add_track_layer().id()})

    default_zone = get_algorithm("detectstays").parameterDefinition("TIME_ZONE").defaultValue()
    assert get_dialog_values(dialog, "TIME_ZONE") == [default_zone or None]


def test_every_dialog_preselects_without_error_on_qgis_4_4(monkeypatch, main_window, log_messages):
    install_qgis_4_dialog(monkeypatch, make_qgis_4_4_panel)
    add_track_layer()
    algorithms = get_algorithm("detectstays").provider().algorithms()

    dialogs = [
        algorithm.create().createCustomParametersWidget(main_window) for algorithm in algorithms
    ]

    assert None not in dialogs
    assert [message for message in log_messages if "Traceback" in message] == []


@pytest.mark.parametrize(
    "panel",
    [None, object(), SimpleNamespace(wrapper=lambda name: None, wrappers=list)],
    ids=["no panel", "unknown API", "no wrappers"],
)
def test_dialog_opens_when_panel_is_unusable(monkeypatch, panel):
    install_qgis_4_dialog(monkeypatch, lambda _: panel)
    layer = add_track_layer()

    assert get_dialog_values(open_dialog(), "INPUT") == [layer.id()]


def test_default_dialog_opens_when_constructor_fails_after_deleting_algorithm(monkeypatch):
    def create_failing_widget(algorithm, parent):
        sip.delete(create_qgis_3_dialog(algorithm, parent))  # The dialog owns `algorithm`.
        raise_injected_error()

    install_algorithm_widget(monkeypatch, create_failing_widget)

    assert open_dialog().algorithm().id() == "trackminer:detectstays"


def test_dialog_logs_and_continues_when_preselection_fails_in_slot(monkeypatch, log_messages):
    add_track_layer()
    dialog = open_dialog()
    monkeypatch.setattr(dialog_module, "detect_field_selection", raise_injected_error)
    second_layer = add_track_layer("vessel_id", "datetime")

    dialog.setParameters({"INPUT": second_layer.id(), "TIME_FIELD": "datetime"})

    assert get_dialog_values(dialog, "INPUT", "TIME_FIELD") == [second_layer.id(), "datetime"]
    assert any("injected failure" in message for message in log_messages)


def test_dialog_preselects_training_data_and_does_not_call_it_optional():
    layer = add_track_layer()

    wrappers = processing.createAlgorithmDialog("trackminer:watchlist").mainWidget().wrappers

    assert wrappers["INPUT"].parameterValue() == layer.id()
    assert wrappers["TIME_FIELD"].parameterValue() == "timestamp"
    labels = [wrappers[name].wrappedLabel().text() for name in ("INPUT", "ID_FIELD", "TIME_FIELD")]
    assert labels == ["Training data", "Object id field", "Time field"]


@pytest.mark.parametrize("is_shown", [True, False])
def test_dialog_clears_preselected_training_data_only_when_user_chooses_model(is_shown):
    add_track_layer()
    dialog = processing.createAlgorithmDialog("trackminer:predictroute")
    dialog.setVisible(is_shown)

    dialog.setParameters({"MODEL": "routes.tmm"})

    assert bool(dialog.mainWidget().wrappers["INPUT"].parameterValue()) != is_shown


@pytest.mark.parametrize(
    ("algorithm_id", "expected_ids"),
    [
        ("importtracks", ["DIRECTORY", "TIME_ZONE", "CRS"]),
        ("placeflows", ["END_FIELD", "NAME_FIELD", "MAX_GAP", "MIN_COUNT"]),
        ("evaluatebytime", ["NAME_FIELD", "SLOTS"]),
        ("predictbytime", []),
    ],
)
def test_dialog_labels_only_optional_inputs_as_optional(algorithm_id, expected_ids):
    dialog = open_dialog(algorithm_id)
    wrappers = dialog.mainWidget().wrappers

    optional_ids = [
        definition.name()
        for definition in dialog.algorithm().parameterDefinitions()
        if not definition.isDestination()
        and not definition.flags() & Qgis.ProcessingParameterFlag.Advanced
        and "[optional]" in wrappers[definition.name()].wrappedLabel().text()
    ]

    assert optional_ids == expected_ids


def test_dialog_restores_unit_of_remembered_speed_field_until_input_changes():
    rows = [[f"Point(10 {50 + step / 1000})", "a", 1.7e9 + 60 * step, 3.6] for step in range(5)]
    layer = make_memory_layer("Point", "id:string,time:double,speed:double", rows)
    QgsProject.instance().addMapLayer(layer)
    fields = {"ID_FIELD": "id", "TIME_FIELD": "time", "SPEED_FIELD": "speed"}
    run_tool("cleanpoints", layer, **fields, SPEED_UNIT=2)

    dialog = open_dialog()
    assert get_dialog_values(dialog, "SPEED_FIELD", "SPEED_UNIT") == ["speed", 2]

    dialog.setParameters({"INPUT": add_track_layer().id()})
    assert get_dialog_values(dialog, "SPEED_FIELD", "SPEED_UNIT") == [None, None]


@pytest.mark.parametrize(
    ("algorithm_id", "parameter_id", "geometry_type", "fields"),
    [
        ("placeflows", "INPUT", "Point", "place_id:integer,start_time:datetime"),
        ("rankpairs", "INPUT", "None", "object_a:integer,settings:string"),
        ("predictbytime", "INPUT", "Point", "slot:string,settings:string"),
        ("scoretracks", "CLUSTERS", "LineString", "cluster_id:integer,settings:string"),
    ],
)
def test_dialog_preselects_output_of_upstream_tool(
    algorithm_id, parameter_id, geometry_type, fields
):
    layer_ids = []
    for name, layer_fields in (("a", "id:integer"), ("b", fields), ("c", "id:integer")):
        layer = make_memory_layer(geometry_type, layer_fields, [])
        layer.setName(name)
        layer_ids.append(QgsProject.instance().addMapLayer(layer).id())

    wrappers = open_dialog(algorithm_id).mainWidget().wrappers

    assert wrappers[parameter_id].parameterValue() == layer_ids[1]
