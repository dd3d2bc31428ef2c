"""Tests that the dialog widgets of durations and distances do not convert their values."""

from qgis.core import QgsProcessingContext
from qgis.gui import QgsGui, QgsProcessingGui
from qgis.PyQt.QtWidgets import QDoubleSpinBox

from support.layers import get_algorithm


def test_widget_returns_entered_number_in_minutes_or_meters():
    parameters = [
        parameter
        for algorithm in get_algorithm("buildtrips").provider().algorithms()
        for parameter in algorithm.parameterDefinitions()
        if parameter.type() in ("duration", "distance")
    ]
    context = QgsProcessingContext()
    assert parameters

    for parameter in parameters:
        wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
            parameter, QgsProcessingGui.WidgetType.Standard
        )
        widget = wrapper.createWrappedWidget(context)
        assert wrapper.parameterValue() == parameter.defaultValue(), parameter.name()
        spin_box = (
            widget if isinstance(widget, QDoubleSpinBox) else widget.findChild(QDoubleSpinBox)
        )

        spin_box.setValue(5)

        assert wrapper.parameterValue() == 5, parameter.name()
