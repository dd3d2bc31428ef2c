"""The warning about values of a filter parameter, such as `OBJECTS`, that match no input row."""

from __future__ import annotations

from ....algorithms.arrays.types import LabelArray
from ....algorithms.data.labels import find_unmatched_labels
from ...framework.log import ToolLog
from ...framework.parameter_values import ParameterValues
from ...text import tr

_MAX_LISTED_LABELS = 20


def log_unmatched_labels(
    parameters: ParameterValues, log: ToolLog, parameter_id: str, *label_columns: LabelArray
) -> None:
    """Warn about the values of the list parameter `parameter_id` that are in no `label_columns`."""
    requested_labels = parameters.read_label_list(parameter_id)
    if unmatched_labels := find_unmatched_labels(requested_labels, *label_columns):
        message = tr("The following values of {parameter} match nothing in the layer: {items}.")
        log.warn(
            message.format(
                parameter=log.format_parameter_label(parameter_id),
                items=", ".join(unmatched_labels[:_MAX_LISTED_LABELS]),
            )
        )
