"""Factories for Processing parameter definitions, and accessors for their metadata.

`label` is the translated text beside the widget, and `tooltip` its translated help.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterDistance,
    QgsProcessingParameterDuration,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExpression,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterString,
)

from ...algorithms.data.settings import SettingSpec
from ..text import tr

POINT_LAYER_TYPE = Qgis.ProcessingSourceType.VectorPoint
LINE_LAYER_TYPE = Qgis.ProcessingSourceType.VectorLine
POLYGON_LAYER_TYPE = Qgis.ProcessingSourceType.VectorPolygon
TABLE_LAYER_TYPE = Qgis.ProcessingSourceType.Vector
M_VALUES_METADATA_KEY = "trackminer_shape"
"""The metadata key of a sink parameter that states where its M values come from."""
M_VALUES_FROM_TIME = "timed"
"""The M values are Unix times."""
M_VALUES_FROM_INPUT = "copied"
"""The geometries are copied from the input, with any M values that they have."""
_IS_REPORT_METADATA_KEY = "trackminer_is_report"
_UPDATING_OUTPUT_METADATA_KEY = "trackminer_updated_by"
_IS_FILE_BACKED_METADATA_KEY = "trackminer_is_file_backed"
_IS_USUALLY_REQUIRED_METADATA_KEY = "trackminer_is_usually_required"
_EXPECTED_FIELDS_METADATA_KEY = "trackminer_expected_fields"
_MAIN_INPUT_IDS = ("INPUT", "FILES", "ID_FIELD", "TIME_FIELD", "PLACE_FIELD")
_DOUBLE = Qgis.ProcessingNumberParameterType.Double
_INTEGER = Qgis.ProcessingNumberParameterType.Integer


def _set_tooltip[Definition: QgsProcessingParameterDefinition](
    parameter: Definition, tooltip: str
) -> Definition:
    parameter.setHelp(tooltip)
    return parameter


def mark_as_advanced(
    *parameters: QgsProcessingParameterDefinition,
) -> Sequence[QgsProcessingParameterDefinition]:
    """Move `parameters` to the advanced section of the dialog, and return them."""
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameters


def mark_as_usually_required(
    parameter: QgsProcessingParameterDefinition,
) -> QgsProcessingParameterDefinition:
    """Declare that `parameter` may be empty only in special cases, so is not labeled optional."""
    parameter.setMetadata({**parameter.metadata(), _IS_USUALLY_REQUIRED_METADATA_KEY: True})
    return parameter


def is_usually_required(parameter: QgsProcessingParameterDefinition) -> bool:
    """Return whether `parameter` is a main input, or `mark_as_usually_required` was applied to it."""
    is_advanced = parameter.flags() & Qgis.ProcessingParameterFlag.Advanced
    is_main_input = parameter.name() in _MAIN_INPUT_IDS and not is_advanced
    return is_main_input or _IS_USUALLY_REQUIRED_METADATA_KEY in parameter.metadata()


def create_source_parameter(
    parameter_id: str,
    label: str,
    tooltip: str,
    *layer_types: Any,
    optional: bool = False,
    expected_fields: Sequence[str] = (),
) -> QgsProcessingParameterDefinition:
    """Create an input layer parameter that accepts `layer_types`.

    The dialog preselects a layer that has all `expected_fields`, such as another tool's output.
    """
    parameter = QgsProcessingParameterFeatureSource(
        parameter_id, label, layer_types, optional=optional
    )
    if expected_fields:
        parameter.setMetadata({_EXPECTED_FIELDS_METADATA_KEY: list(expected_fields)})
    return _set_tooltip(parameter, tooltip)


def get_expected_fields(parameter: QgsProcessingParameterDefinition) -> set[str]:
    """Return the `expected_fields` of `create_source_parameter`, or an empty set."""
    return set(parameter.metadata().get(_EXPECTED_FIELDS_METADATA_KEY, ()))


def create_field_parameter(
    parameter_id: str,
    label: str,
    tooltip: str,
    default: str | None = None,
    *,
    parent_parameter_id: str = "INPUT",
    optional: bool = True,
    allow_multiple: bool = False,
) -> QgsProcessingParameterDefinition:
    """Create a parameter that selects fields of the layer `parent_parameter_id`."""
    return _set_tooltip(
        QgsProcessingParameterField(
            parameter_id,
            label,
            default,
            parent_parameter_id,
            allowMultiple=allow_multiple,
            optional=optional,
        ),
        tooltip,
    )


def create_string_parameter(
    parameter_id: str, label: str, tooltip: str, default: str | None = None
) -> QgsProcessingParameterDefinition:
    """Create an optional text parameter."""
    return _set_tooltip(
        QgsProcessingParameterString(parameter_id, label, default, optional=True), tooltip
    )


def create_expression_parameter(
    parameter_id: str, label: str, tooltip: str
) -> QgsProcessingParameterDefinition:
    """Create an optional parameter for a QGIS expression on the features of INPUT."""
    return _set_tooltip(
        QgsProcessingParameterExpression(parameter_id, label, None, "INPUT", optional=True), tooltip
    )


def create_boolean_parameter(
    parameter_id: str, label: str, tooltip: str, default: bool = False
) -> QgsProcessingParameterDefinition:
    """Create a checkbox parameter."""
    return _set_tooltip(QgsProcessingParameterBoolean(parameter_id, label, default), tooltip)


def create_enum_parameter(
    parameter_id: str, label: str, tooltip: str, options: Sequence[str], default: int = 0
) -> QgsProcessingParameterDefinition:
    """Create a parameter that selects one of `options`. `default` is an index into them."""
    return _set_tooltip(
        QgsProcessingParameterEnum(parameter_id, label, list(options), defaultValue=default),
        tooltip,
    )


def create_datetime_parameter(
    parameter_id: str, label: str, tooltip: str
) -> QgsProcessingParameterDefinition:
    """Create an optional date-time parameter."""
    return _set_tooltip(QgsProcessingParameterDateTime(parameter_id, label, optional=True), tooltip)


def create_setting_parameter(
    parameter_id: str, spec: SettingSpec, label: str, tooltip: str
) -> QgsProcessingParameterDefinition:
    """Create a parameter with the kind, default and bounds of the core setting `spec`."""
    if spec.kind == "flag":
        return create_boolean_parameter(parameter_id, label, tooltip, spec.default)
    if spec.kind == "choice":
        return create_enum_parameter(
            parameter_id, label, tooltip, spec.options, spec.options.index(spec.default)
        )
    factories_by_kind = {
        "count": _create_integer_parameter,
        "number": _create_float_parameter,
        "distance": _create_distance_parameter,
        "duration": _create_duration_parameter,
    }
    return _set_tooltip(factories_by_kind[spec.kind](parameter_id, label, spec), tooltip)


def _create_integer_parameter(
    parameter_id: str, label: str, spec: SettingSpec
) -> QgsProcessingParameterDefinition:
    return QgsProcessingParameterNumber(
        parameter_id, label, _INTEGER, spec.default, spec.default is None, spec.min_value, spec.most
    )


def _create_float_parameter(
    parameter_id: str, label: str, spec: SettingSpec
) -> QgsProcessingParameterDefinition:
    parameter = QgsProcessingParameterNumber(
        parameter_id,
        label,
        _DOUBLE,
        spec.default,
        spec.default is None,
        spec.min_value,
        min(spec.most, 1e9),
    )
    parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
    return parameter


def _create_distance_parameter(
    parameter_id: str, label: str, spec: SettingSpec
) -> QgsProcessingParameterDefinition:
    """Create a parameter in meters. It has no parent layer, so QGIS does not use the CRS's unit."""
    parameter = QgsProcessingParameterDistance(
        parameter_id, label, spec.default, "", spec.default is None, spec.min_value, 1e8
    )
    parameter.setDefaultUnit(Qgis.DistanceUnit.Meters)
    parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
    return parameter


def _create_duration_parameter(
    parameter_id: str, label: str, spec: SettingSpec
) -> QgsProcessingParameterDefinition:
    """Create a parameter in minutes. The default of `spec` is in seconds."""
    label = tr("{label} (min)").format(label=label)
    default_minutes = spec.default and spec.default / 60
    parameter = QgsProcessingParameterDuration(
        parameter_id, label, default_minutes, default_minutes is None, spec.min_value, 1e12
    )
    parameter.setDefaultUnit(Qgis.TemporalUnit.Minutes)
    # QGIS's duration widget gives milliseconds whatever the unit, and turns "not set" into 0.
    parameter.setMetadata({"widget_wrapper": {"widget_type": "number", "decimals": 3}})
    return parameter


def create_sink_parameter(
    parameter_id: str,
    label: str,
    tooltip: str,
    layer_type: Any,
    optional: bool = True,
    create_by_default: bool = True,
    m_values: str = "",
) -> QgsProcessingParameterDefinition:
    """Create an output layer parameter of `layer_type`.

    Set `m_values` to `M_VALUES_FROM_TIME` or `M_VALUES_FROM_INPUT` if the geometries can have M
    values, which some file formats cannot store.
    """
    parameter = QgsProcessingParameterFeatureSink(
        parameter_id, label, layer_type, None, optional, create_by_default
    )
    parameter.setMetadata({M_VALUES_METADATA_KEY: m_values} if m_values else {})
    return _set_tooltip(parameter, tooltip)


def mark_as_file_backed(
    parameter: QgsProcessingParameterDefinition,
) -> QgsProcessingParameterDefinition:
    """Declare that a large temporary layer of the sink `parameter` is a file, and not in memory."""
    parameter.setMetadata({**parameter.metadata(), _IS_FILE_BACKED_METADATA_KEY: True})
    return parameter


def is_file_backed(parameter: QgsProcessingParameterDefinition) -> bool:
    """Return whether `mark_as_file_backed` was applied to `parameter`."""
    return _IS_FILE_BACKED_METADATA_KEY in parameter.metadata()


def create_raster_parameter(
    parameter_id: str, label: str, tooltip: str
) -> QgsProcessingParameterDefinition:
    """Create the optional destination of a GeoTIFF, which is not created by default."""
    return _set_tooltip(
        QgsProcessingParameterRasterDestination(parameter_id, label, None, True, False), tooltip
    )


def create_report_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Create REPORT, the optional destination of an HTML report."""
    parameter = QgsProcessingParameterFileDestination(
        "REPORT", tr("Report"), tr("HTML files (*.html)"), None, True
    )
    parameter.setMetadata({_IS_REPORT_METADATA_KEY: True})
    return _set_tooltip(parameter, tooltip)


def is_report_parameter(parameter: QgsProcessingParameterDefinition) -> bool:
    """Return whether `parameter` is the destination of an HTML report."""
    return _IS_REPORT_METADATA_KEY in parameter.metadata()


def mark_as_updatable(
    parameter: QgsProcessingParameterDefinition, output_id: str
) -> QgsProcessingParameterDefinition:
    """Declare that the output `output_id` updates the input `parameter`, and so may overwrite it."""
    parameter.setMetadata({_UPDATING_OUTPUT_METADATA_KEY: output_id})
    return parameter


def get_updating_output_id(parameter: QgsProcessingParameterDefinition) -> str:
    """Return the output id that `mark_as_updatable` set, or an empty string."""
    return str(parameter.metadata().get(_UPDATING_OUTPUT_METADATA_KEY, ""))


def has_parameter_value(
    parameter: QgsProcessingParameterDefinition, parameters: dict[str, Any]
) -> bool:
    """Return whether the input `parameter` has a value in `parameters`, or a default."""
    values = (parameters.get(parameter.name()), parameter.defaultValue())
    return any(value is not None and value != NULL and value != "" for value in values)


def create_model_file_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Create MODEL, an optional model file to load, which SAVED_MODEL may overwrite."""
    parameter = QgsProcessingParameterFile(
        "MODEL", tr("Saved model to load"), optional=True, fileFilter=_get_model_file_filter()
    )
    return mark_as_updatable(_set_tooltip(parameter, tooltip), "SAVED_MODEL")


def create_model_destination_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Create SAVED_MODEL, the optional destination of a model file."""
    return _set_tooltip(
        QgsProcessingParameterFileDestination(
            "SAVED_MODEL", tr("Model to save"), _get_model_file_filter(), None, True, False
        ),
        tooltip,
    )


def _get_model_file_filter() -> str:
    return tr("TrackMiner models (*.tmm)")


def create_number_output(output_id: str, label: str) -> QgsProcessingOutputNumber:
    """Create a numeric output, whose value the tool sets in `OutputWriter.results`."""
    return QgsProcessingOutputNumber(output_id, label)
