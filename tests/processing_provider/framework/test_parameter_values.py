"""Tests of `ParameterValues`, through which a tool reads the values of its declared parameters.

The core is the QGIS-independent library that the tools call. It takes durations in seconds, whereas
the dialogs take minutes.
"""

import pytest
from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from support.layers import get_algorithm
from trackminer.processing_provider.framework.log import ToolLog
from trackminer.processing_provider.framework.parameter_values import ParameterValues


def make_parameter_values(**parameters):
    """Return the `ParameterValues` of a run of 'Detect stays' with `parameters`."""
    tool = get_algorithm("detectstays")
    log = ToolLog(tool, parameters, QgsProcessingFeedback())
    return ParameterValues(tool, parameters, QgsProcessingContext(), (), log)


def test_read_arguments_returns_only_set_parameters_in_core_units():
    parameter_values = make_parameter_values(STAY_DURATION=2, STAY_METHOD=1)

    arguments = parameter_values.read_arguments(
        radius="STAY_RADIUS", duration="STAY_DURATION", method="STAY_METHOD"
    )

    assert arguments == {"duration": 120, "method": "first fix"}


@pytest.mark.parametrize("parameter_id", ["HORIZON", "stay_radius"])
def test_read_arguments_raises_for_undeclared_parameter(parameter_id):
    with pytest.raises(LookupError, match=f"detectstays declares no parameter {parameter_id}"):
        make_parameter_values().read_arguments(radius=parameter_id)


@pytest.mark.parametrize(
    "read_parameter",
    [
        ParameterValues.is_set,
        ParameterValues.read_number,
        ParameterValues.read_duration_s,
        ParameterValues.read_boolean,
        ParameterValues.read_string,
        ParameterValues.read_label_list,
        ParameterValues.read_untranslated_enum,
    ],
)
def test_accessor_raises_for_undeclared_parameter_that_has_value(read_parameter):
    with pytest.raises(LookupError, match="detectstays declares no parameter HORIZON"):
        read_parameter(make_parameter_values(HORIZON=1), "HORIZON")


def test_read_string_returns_empty_string_for_parameter_that_tools_need_not_declare():
    assert make_parameter_values(TRIP_FIELD="trip").read_string("TRIP_FIELD") == ""
