"""Tests of `format_error_message`, which replaces argument names with the dialog's parameter labels.

An error message of the QGIS-independent library names a function's argument between backticks.
"""

from support.layers import get_algorithm
from trackminer.algorithms.errors import TrackMinerError
from trackminer.processing_provider.framework.messages import format_error_message


def test_format_error_message_inserts_label_only_for_parameter_that_tool_declares():
    error = TrackMinerError("`radius`, `horizon`, `delimiter`")

    message = format_error_message(error, get_algorithm("detectstays"))

    assert message == "'Stay radius' (STAY_RADIUS), horizon, delimiter"
