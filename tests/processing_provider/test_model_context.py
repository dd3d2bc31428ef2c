"""A tool inside a user's Processing model receives a duration in minutes from any type of input.

A model's Duration input passes milliseconds, and a Number input passes its value unchanged. A tool can
look up the type of the input only if the model has been saved.
"""

import processing
import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelParameter,
    QgsProcessingParameterDuration,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterNumber,
)
from qgis.gui import QgsGui, QgsProcessingGui
from qgis.PyQt.QtWidgets import QComboBox, QDoubleSpinBox

from support.layers import DEFAULT_FIELD_PARAMETERS, run_tool
from support.outputs import make_day_layer


def make_stay_model(duration_parameter_type):
    """Return a model that passes its input "min_duration" to `STAY_DURATION` of "detectstays"."""
    model = QgsProcessingModelAlgorithm("stay model")
    step = QgsProcessingModelChildAlgorithm("trackminer:detectstays")
    step.setChildId("stays")
    model_inputs = {
        "INPUT": QgsProcessingParameterFeatureSource("points"),
        "STAY_DURATION": duration_parameter_type("min_duration"),
    }
    for parameter_id, definition in model_inputs.items():
        input_name = definition.name()
        model.addModelParameter(definition, QgsProcessingModelParameter(input_name))
        source = QgsProcessingModelChildParameterSource.fromModelParameter(input_name)
        step.addParameterSources(parameter_id, [source])
    for parameter_id, value in DEFAULT_FIELD_PARAMETERS.items():
        source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
        step.addParameterSources(parameter_id, [source])
    model.addChildAlgorithm(step)
    return model


def save_model(model, directory):
    path = str(directory / "stays.model3")
    assert model.toFile(path)
    model.setSourceFilePath(path)


def get_duration_widget_value(minutes):
    """Return the value that QGIS's Duration widget passes on if the user enters `minutes`."""
    definition = QgsProcessingParameterDuration("min_duration")
    wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
        definition, QgsProcessingGui.WidgetType.Standard
    )
    context = QgsProcessingContext()
    widget = wrapper.createWrappedWidget(context)
    widget.findChild(QDoubleSpinBox).setValue(minutes)
    unit_box = widget.findChild(QComboBox)
    unit_box.setCurrentIndex(unit_box.findText("minutes"))
    return wrapper.parameterValue()


def count_stays_with_model(model, min_duration):
    parameters = {"points": make_day_layer(0), "min_duration": min_duration}
    results = processing.run(model, parameters)
    return results["CHILD_RESULTS"]["stays"]["NUM_STAYS"]


def count_stays_with_tool(minutes):
    return run_tool("detectstays", make_day_layer(0), STAY_DURATION=minutes)["NUM_STAYS"]


@pytest.mark.parametrize(("minutes", "is_saved"), [(5, False), (20, False), (5.5, True)])
def test_duration_input_is_converted_to_minutes(minutes, is_saved, tmp_path):
    model = make_stay_model(QgsProcessingParameterDuration)
    if is_saved:
        save_model(model, tmp_path)

    stay_count = count_stays_with_model(model, get_duration_widget_value(minutes))

    assert stay_count == count_stays_with_tool(minutes) > 0


def test_small_number_input_is_read_as_minutes():
    model = make_stay_model(QgsProcessingParameterNumber)

    assert count_stays_with_model(model, 21) == count_stays_with_tool(21)


def test_ambiguous_number_input_is_refused_in_unsaved_model():
    model = make_stay_model(QgsProcessingParameterNumber)
    message = r"\(STAY_DURATION\) receives the value 3,000 .* could be minutes or milliseconds"

    with pytest.raises(QgsProcessingException, match=message):
        count_stays_with_model(model, 3000)


def test_ambiguous_number_input_is_read_as_minutes_in_saved_model(tmp_path):
    model = make_stay_model(QgsProcessingParameterNumber)
    save_model(model, tmp_path)

    assert count_stays_with_model(model, 3000) == 0
