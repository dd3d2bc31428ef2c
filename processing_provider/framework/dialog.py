"""The standard Processing dialog, with an input layer and its id and time fields preselected.

Processing's GUI classes are not a stable API, so every use of them here is allowed to fail.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)

from ..parameters.builders import get_expected_fields, is_usually_required
from ..readers.field_detection import detect_field_selection, suppress_preselection_errors

_INPUT_ALTERNATIVE_IDS = ("MODEL", "VISITS")
"""The parameters that can replace INPUT, which is therefore declared as optional."""


def _import_dialog_class() -> Any:
    """Return the algorithm dialog class, which QGIS 4.2 renames, or None if it is not found."""
    for module_name, class_name in (
        ("algorithm_widget", "AlgorithmWidget"),
        ("AlgorithmDialog",) * 2,
    ):
        with suppress(ImportError, AttributeError):
            return getattr(importlib.import_module(f"processing.gui.{module_name}"), class_name)
    return None


def create_dialog_with_field_detection(algorithm: QgsProcessingAlgorithm, parent: Any) -> Any:
    """Return a dialog for `algorithm` that preselects fields, or None to use the default dialog."""
    dialog = None
    with suppress_preselection_errors():
        if (dialog_class := _import_dialog_class()) is not None:
            # A dialog deletes its algorithm, and QGIS still needs `algorithm` if this call fails.
            dialog = dialog_class(algorithm.create(), parent=parent)
            panel = dialog.mainWidget()
            # QGIS 4.4 replaces the dictionary `wrappers` with the method `wrapper(name)`.
            get_wrapper = getattr(panel, "wrapper", None) or panel.wrappers.get
            context = QgsProcessingContext()
            context.setProject(QgsProject.instance())
            for definition in filter(get_expected_fields, algorithm.parameterDefinitions()):
                _preselect_by_fields(get_wrapper(definition.name()), context)
            if _has_track_input(algorithm):
                _connect_preselection(get_wrapper, context)
                _preselect_optional_input(get_wrapper, context)
            _remove_optional_marks(algorithm, get_wrapper)
    return dialog


def _has_track_input(algorithm: QgsProcessingAlgorithm) -> bool:
    """Return whether INPUT is a layer of tracks. The time field of other tables has a default."""
    time_field = algorithm.parameterDefinition("TIME_FIELD")
    return time_field is not None and time_field.type() == "field" and not time_field.defaultValue()


def _remove_optional_marks(
    algorithm: QgsProcessingAlgorithm, get_wrapper: Callable[[str], Any]
) -> None:
    """Remove "[optional]" from the labels of the parameters that are usually required."""
    for definition in filter(is_usually_required, algorithm.parameterDefinitions()):
        get_wrapper(definition.name()).wrappedLabel().setText(definition.description())


def _list_compatible_layers(wrapper: Any, context: QgsProcessingContext) -> list[QgsVectorLayer]:
    """Return the project's layers that the parameter of `wrapper` accepts, the active one first."""
    layers = QgsProcessingUtils.compatibleVectorLayers(
        context.project(), wrapper.parameterDefinition().dataTypes()
    )
    active_layer = wrapper.widgetContext().activeLayer()
    return sorted(layers, key=lambda layer: layer is not active_layer)


def _preselect_by_fields(wrapper: Any, context: QgsProcessingContext) -> None:
    """Select a layer that has the expected fields of the parameter of `wrapper`, if there is one."""
    expected_fields = get_expected_fields(wrapper.parameterDefinition())
    for layer in _list_compatible_layers(wrapper, context):
        if expected_fields.issubset(layer.fields().names()):
            wrapper.setParameterValue(layer.id(), context)
            return


def _preselect_optional_input(
    get_wrapper: Callable[[str], Any], context: QgsProcessingContext
) -> None:
    """Select a layer of tracks for an empty INPUT, until the user chooses an alternative to it."""
    input_wrapper = get_wrapper("INPUT")
    if input_wrapper.parameterValue():
        return
    layers = _list_compatible_layers(input_wrapper, context)
    track_layers = (layer for layer in layers if detect_field_selection(layer).get("TIME_FIELD"))
    if (layer := next(track_layers, None)) is None:
        return
    input_wrapper.setParameterValue(layer.id(), context)
    preselected_value = input_wrapper.parameterValue()

    def clear_input(alternative_wrapper: Any) -> None:
        # A hidden dialog is being filled from the history, whose values must stay.
        is_user_choice = alternative_wrapper.wrappedWidget().isVisible()
        if is_user_choice and input_wrapper.parameterValue() == preselected_value:
            input_wrapper.setParameterValue(None, context)

    for wrapper in filter(None, map(get_wrapper, _INPUT_ALTERNATIVE_IDS)):
        wrapper.widgetValueHasChanged.connect(clear_input)


def _connect_preselection(get_wrapper: Callable[[str], Any], context: QgsProcessingContext) -> None:
    """Preselect the fields now, and whenever INPUT changes to another layer."""
    layer_id = ""
    preselected_values: dict[str, str] = {}

    def preselect_fields() -> None:
        nonlocal layer_id, preselected_values
        with suppress_preselection_errors():
            input_wrapper = get_wrapper("INPUT")
            layer = QgsProcessingParameters.parameterAsVectorLayer(
                input_wrapper.parameterDefinition(), input_wrapper.parameterValue(), context
            )
            # The signal also reports options such as "Selected features only".
            if layer is None or layer.id() == layer_id:
                return
            # The previous layer's time zone or format must not apply to this layer.
            for name, value in preselected_values.items():
                if str((wrapper := get_wrapper(name)).parameterValue()) == value:
                    wrapper.setParameterValue(wrapper.parameterDefinition().defaultValue(), context)
            layer_id = layer.id()
            preselected_values = {
                name: value
                for name, value in detect_field_selection(layer).items()
                if get_wrapper(name) is not None
            }
            for name, value in preselected_values.items():
                get_wrapper(name).setParameterValue(value, context)

    get_wrapper("INPUT").widgetValueHasChanged.connect(lambda *_: preselect_fields())
    preselect_fields()
