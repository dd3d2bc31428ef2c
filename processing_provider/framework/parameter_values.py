"""The interface through which a tool reads its parameter values, in the core's units."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtCore import QDate

from ...algorithms.data.labels import format_label, parse_label_list
from ...algorithms.errors import TrackMinerError
from ...algorithms.timestamps.parsing import parse_times
from ...algorithms.timestamps.time_zones import parse_time_zone
from ..display import DisplaySettings
from ..model_context import convert_model_duration_to_minutes
from ..parameters.builders import has_parameter_value
from ..readers.track_fields import RejectionFilter
from ..sources.feature_reader import format_attribute_value
from ..text import format_duration, format_utc_time, tr
from .log import ToolLog
from .messages import find_parameter_id

_OPTIONAL_PARAMETER_IDS = frozenset(
    {
        "KEEP_FIELDS",
        "KIND_FIELD",
        "ROUTE_FIELD",
        "KNOTS",
        "LOCAL_ZONE",
        "REJECT_IF",
        "SCREEN",
        "SPLIT_FIELD",
        "TIME_ZONE",
        "TRIP_FIELD",
        "VISIT_NAME_FIELD",
        "Z_FIELD",
    }
)
"""The parameters that the framework reads for every tool, and that a tool need not declare.

An undeclared one counts as not set. Reading any other undeclared parameter raises `LookupError`.
"""


class ParameterValues:
    """The parameter values of one run. Distances are in meters and durations in seconds.

    A number that is not set is read as None, so that the core derives it from the data.
    """

    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        requested_output_ids: Collection[str],
        log: ToolLog,
    ) -> None:
        self._tool = tool
        self._parameters = parameters
        self._context = context
        self._requested_output_ids = requested_output_ids
        self._log = log

    def read_arguments(self, **parameter_ids: str) -> dict[str, Any]:
        """Return keyword arguments for the core, such as for `radius="STAY_RADIUS"`.

        Each keyword gets the value of its parameter, or is omitted if that parameter is not set.
        """
        return {
            keyword: self._read_value(parameter_id)
            for keyword, parameter_id in parameter_ids.items()
            if self.is_set(parameter_id)
        }

    def find_parameter_id(self, argument: str) -> str:
        """Return the id of the parameter that sets the core argument `argument`, or else `argument`."""
        return find_parameter_id(argument, self._tool)

    def _read_value(self, parameter_id: str) -> Any:
        definition = self._get_definition(parameter_id)
        if definition.type() == "enum":
            return self.read_untranslated_enum(parameter_id)
        readers_by_type = {
            "duration": self.read_duration_s,
            "boolean": self.read_boolean,
            "string": self.read_string,
        }
        return readers_by_type.get(definition.type(), self.read_number)(parameter_id)

    def _get_definition(self, parameter_id: str) -> QgsProcessingParameterDefinition:
        definition = self._tool.parameterDefinition(parameter_id)
        # QGIS falls back on a case-insensitive match.
        if definition is None or definition.name() != parameter_id:
            raise LookupError(f"The tool {self._tool.name()} declares no parameter {parameter_id}.")
        return definition

    def supports_line_layers(self, parameter_id: str) -> bool:
        """Return whether the layer parameter `parameter_id` accepts lines."""
        return (
            Qgis.ProcessingSourceType.VectorLine in self._get_definition(parameter_id).dataTypes()
        )

    def has_parameter(self, parameter_id: str) -> bool:
        """Return whether the tool declares `parameter_id`."""
        return self._tool.parameterDefinition(parameter_id) is not None

    def set_fallback_values(self, values: dict[str, str]) -> None:
        """Apply `values`, by parameter id, to the declared parameters that the caller did not set.

        A default that the caller did not pass counts as not set, and so does the default of an enum.
        """
        fallback_values = {
            parameter_id: value
            for parameter_id, value in values.items()
            if self.has_parameter(parameter_id) and self._accepts_fallback(parameter_id)
        }
        self._parameters = {**self._parameters, **fallback_values}

    def _accepts_fallback(self, parameter_id: str) -> bool:
        definition = self._get_definition(parameter_id)
        if definition.type() == "enum":
            return self._export_value(parameter_id) == definition.defaultValue()
        return self._parameters.get(parameter_id) is None or not self.is_set(parameter_id)

    def export_values(self, parameter_ids: Sequence[str]) -> dict[str, Any]:
        """Return JSON values for `override_values`, by parameter id. None is a value that is not set."""
        return {parameter_id: self._export_value(parameter_id) for parameter_id in parameter_ids}

    def _export_value(self, parameter_id: str) -> Any:
        parameter_type = self._get_definition(parameter_id).type()
        if not self.is_set(parameter_id):
            return None
        if parameter_type == "enum":
            return self._evaluate_parameter(self._tool.parameterAsEnum, parameter_id)
        if parameter_type == "field":
            return self.read_string(parameter_id)
        value = self._read_value(parameter_id)
        return value / 60 if parameter_type == "duration" else value

    def override_values(self, values: dict[str, Any]) -> None:
        """Replace the values of parameters with `values`, from `export_values`."""
        self._parameters = {**self._parameters, **values}

    def read_file_path(self, parameter_id: str) -> str:
        """Return the path of a file parameter, or an empty string if it is not set."""
        return (
            self._evaluate_parameter(self._tool.parameterAsFile, parameter_id)
            if self.is_set(parameter_id)
            else ""
        )

    def read_file_paths(self, parameter_id: str) -> list[str]:
        """Return the paths of a multiple-file parameter, or an empty list if it is not set."""
        paths = self._evaluate_parameter(self._tool.parameterAsFileList, parameter_id)
        return list(filter(None, paths))

    def read_crs(self, parameter_id: str) -> QgsCoordinateReferenceSystem:
        """Return the value of a CRS parameter, which is invalid if it is not set."""
        return self._evaluate_parameter(self._tool.parameterAsCrs, parameter_id)

    @property
    def transform_context(self) -> QgsCoordinateTransformContext:
        """The datum transformations that the user has selected."""
        return self._context.transformContext()

    def is_set(self, parameter_id: str) -> bool:
        """Return whether an input has a value or a default, or whether an output is requested."""
        if parameter_id in _OPTIONAL_PARAMETER_IDS and not self.has_parameter(parameter_id):
            return False
        definition = self._get_definition(parameter_id)
        if definition.isDestination():
            return parameter_id in self._requested_output_ids
        return has_parameter_value(definition, self._parameters)

    def _evaluate_parameter(self, getter: Any, parameter_id: str) -> Any:
        """Evaluate `parameter_id` with `getter`, a `parameterAs*` method of the tool."""
        return getter(self._parameters, self._get_definition(parameter_id).name(), self._context)

    def read_number(self, parameter_id: str) -> float | None:
        """Return the value of a numeric parameter, or None if it is not set."""
        return (
            self._evaluate_parameter(self._tool.parameterAsDouble, parameter_id)
            if self.is_set(parameter_id)
            else None
        )

    def read_duration_s(self, parameter_id: str) -> float | None:
        """Return a duration parameter, which is entered in minutes, in seconds; None if not set."""
        raw_value = self.read_number(parameter_id)
        if raw_value is None:
            return None
        duration_min = convert_model_duration_to_minutes(parameter_id, raw_value, self._context)
        duration_s = 60 * duration_min
        if duration_min != raw_value:
            template = tr("{name} is {value}, as set by a Duration input of the Processing model.")
            label = self._log.format_parameter_label(parameter_id)
            self._log.info(template.format(name=label, value=format_duration(duration_s)))
        return duration_s

    def read_boolean(self, parameter_id: str) -> bool:
        """Return the value of a boolean parameter, or False if it is not set."""
        return self.is_set(parameter_id) and self._evaluate_parameter(
            self._tool.parameterAsBoolean, parameter_id
        )

    def read_string(self, parameter_id: str) -> str:
        """Return the value of a string or field parameter, or an empty string if it is not set."""
        return (
            self._evaluate_parameter(self._tool.parameterAsString, parameter_id)
            if self.is_set(parameter_id)
            else ""
        )

    def read_rejection_expression(self) -> RejectionFilter | None:
        """Return the filter that REJECT_IF defines, or None if it is blank."""
        # `parameterAsExpression` would silently discard an expression with a syntax error.
        text = self.read_string("REJECT_IF")
        return RejectionFilter(text, self._context.expressionContext()) if text.strip() else None

    def read_strings(self, parameter_id: str) -> list[str]:
        """Return the values of a multiple-field parameter, or an empty list if it is not set."""
        return (
            self._evaluate_parameter(self._tool.parameterAsStrings, parameter_id)
            if self.is_set(parameter_id)
            else []
        )

    def read_label_list(self, parameter_id: str) -> tuple[str, ...]:
        """Return the labels of a parameter that is comma-separated text or, from a script, a list."""
        value = self._parameters.get(parameter_id)
        return (
            tuple(map(format_label, value))
            if isinstance(value, (list, tuple))
            else parse_label_list(self.read_string(parameter_id))
        )

    def read_enum(self, parameter_id: str, options: Sequence[str]) -> str:
        """Return the element of `options` at the selected index of an enum parameter."""
        return options[self._evaluate_parameter(self._tool.parameterAsEnum, parameter_id)]

    def read_untranslated_enum(self, parameter_id: str) -> str:
        """Return the selected option of an enum parameter whose options are not translated."""
        return self.read_enum(parameter_id, self._get_definition(parameter_id).options())

    def read_time_zone(self, parameter_id: str = "LOCAL_ZONE") -> tzinfo:
        """Return the time zone that `parameter_id` names, or that of TIME_ZONE if it is not set."""
        return parse_time_zone(self.read_string(parameter_id) or self.read_string("TIME_ZONE"))

    def read_display_settings(self) -> DisplaySettings:
        """Return the time zone and the units that LOCAL_ZONE and KNOTS select."""
        return DisplaySettings(self.read_time_zone(), self.read_boolean("KNOTS"))

    def read_unix_time(
        self, parameter_id: str, time_zone: tzinfo, is_period_end: bool = False
    ) -> float | None:
        """Return a date-time parameter in Unix seconds, or None if it is not set.

        A time without an offset is in `time_zone`. With `is_period_end`, a date without a time means
        the end of that day.
        """
        if not self.is_set(parameter_id):
            return None
        value = self._parameters.get(parameter_id)
        text = format_attribute_value(
            value
            if isinstance(value, (str, QDate))
            else self._evaluate_parameter(self._tool.parameterAsDateTime, parameter_id)
        )
        time_of_day = np.array(["23:59:59.999"]) if is_period_end and ":" not in text else None
        unix_time = float(
            parse_times(np.array([text]), clock=time_of_day, time_zone=time_zone).unix_time[0]
        )
        if np.isnan(unix_time):
            raise TrackMinerError(
                "{parameter} is '{value}', which is not a valid time, or is a local time that "
                "daylight saving skips or repeats. Write it with its UTC offset, such as "
                "2024-03-31T14:30:00+02:00.",
                parameter=parameter_id,
                value=text,
            )
        return unix_time

    def read_time_range(self, time_zone: tzinfo) -> tuple[float | None, float | None]:
        """Return START and END in Unix seconds. Each is None if it is not set."""
        start = self.read_unix_time("START", time_zone)
        end = self.read_unix_time("END", time_zone, is_period_end=True)
        if start is not None and end is not None and end < start:
            raise TrackMinerError(
                "END is {end}, which is before START, {start}. Choose a later end or an earlier start.",
                start=format_utc_time(start),
                end=format_utc_time(end),
            )
        return start, end
