"""The log of one run, which also counts the skipped input rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import QgsProcessingAlgorithm, QgsProcessingFeedback

from ...algorithms.arrays.types import IndexArray
from ...algorithms.data.assembly import FAULT_REASONS, Fault
from ...algorithms.errors import TrackMinerError
from ..parameters.builders import has_parameter_value
from ..sources.dropped_lines import DroppedLines
from ..text import tr
from .messages import format_error_message, format_parameter_label, insert_parameter_labels


class ToolLog:
    """Writes the messages of one run to the Processing log."""

    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        feedback: QgsProcessingFeedback,
    ) -> None:
        self._tool = tool
        self._parameters = parameters
        self._feedback = feedback
        self.n_skipped = 0
        """The number of input rows that have been skipped, in all layers."""
        self.has_loaded_model = False
        """Whether a saved model supplies the parameters that the user did not set."""

    def format_parameter_label(self, parameter_id: str) -> str:
        """Return the label of the parameter `parameter_id`, followed by that id."""
        return format_parameter_label(parameter_id, self._tool)

    def info(self, message: str) -> None:
        """Log `message` as information."""
        self._feedback.pushInfo(message)

    def info_derived_parameters(self, **formatted_values: str) -> None:
        """Log the derived value of each parameter, given by id, that the user did not set."""
        template = (
            tr("{name} comes from the loaded model: {value}.")
            if self.has_loaded_model
            else tr("{name} was derived from the data: {value}.")
        )
        for parameter_id, value in formatted_values.items():
            definition = self._tool.parameterDefinition(parameter_id)
            if not has_parameter_value(definition, self._parameters):
                label = self.format_parameter_label(parameter_id)
                self.info(template.format(name=label, value=value))

    def warn(self, message: str) -> None:
        """Log `message` as a warning."""
        self._feedback.pushWarning(message)

    def warn_with_labels(self, message: str) -> None:
        """Log `message` as a warning, with labels inserted at its parameter ids.

        `message` must contain no user data, which could be mistaken for a parameter id.
        """
        self.warn(insert_parameter_labels(message, self._tool))

    def warn_about_error(self, error: TrackMinerError) -> None:
        """Log the translated message of `error` as a warning."""
        self.warn(format_error_message(error, self._tool))

    def warn_no_features(self, parameter_id: str, is_unfiltered: bool) -> None:
        """Warn that the layer `parameter_id` is empty, or that its selection or filter is."""
        if is_unfiltered:
            template = tr("{parameter} has no features.")
        else:
            template = tr("{parameter} has no features that match its selection or filter.")
        self.warn(template.format(parameter=self.format_parameter_label(parameter_id)))

    def record_skipped_rows(self, count: int, layer_name: str, reason: str) -> None:
        """Add `count` to `n_skipped` and log the translated `reason`, unless `count` is 0."""
        if count:
            self.n_skipped += count
            template = tr("Skipped {count:,} {count:row|rows} of '{layer}': {reason}.")
            self.warn(template.format(count=count, layer=layer_name, reason=reason))

    def record_dropped_lines(self, layer_name: str, dropped_lines: DroppedLines) -> None:
        """Record the lines of a delimited text file that QGIS omitted from its layer."""
        position_reason = tr(
            "no valid position, so QGIS omits the row from the layer (first at line {line:,})"
        )
        quoting_reason = tr(
            "misplaced quotes, so QGIS omits the row from the layer (first at line {line:,})"
        )
        for line_numbers, template in (
            (dropped_lines.without_position, position_reason),
            (dropped_lines.malformed, quoting_reason),
        ):
            if len(line_numbers):
                reason = template.format(line=int(line_numbers[0]))
                self.record_skipped_rows(len(line_numbers), layer_name, reason)

    def record_faults(self, layer_name: str, faults: IndexArray) -> None:
        """Record the skipped rows by reason. `faults` has each row's `Fault`, or 0 if it is valid."""
        for fault, count in enumerate(np.bincount(faults).tolist()[1:], 1):
            self.record_skipped_rows(count, layer_name, tr(FAULT_REASONS[Fault(fault)]))
