"""An output that is appended to an existing layer adds its rows only if the run succeeds."""

import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
)

from support.layers import read_column, run_tool
from support.outputs import (
    CANCELED_MESSAGE,
    create_first_day_output,
    make_canceling_feedback,
    make_day_layer,
)


@pytest.fixture
def stays_path(tmp_path):
    return create_first_day_output("detectstays", tmp_path / "stays.gpkg")


def make_append_destination(path):
    """Return a destination that appends the field "object_id" to the layer at `path`."""
    layer = QgsVectorLayer(path)
    remapping = QgsRemappingSinkDefinition()
    remapping.setDestinationFields(layer.fields())
    remapping.setDestinationWkbType(layer.wkbType())
    remapping.addMappedField("object_id", QgsProperty.fromField("object_id"))
    destination = QgsProcessingOutputLayerDefinition(path)
    destination.setRemappingDefinition(remapping)
    return destination


def test_successful_run_appends_rows(stays_path):
    old_ids = read_column(stays_path, "object_id")

    run_tool("detectstays", make_day_layer(0), OUTPUT=make_append_destination(stays_path))

    assert len(old_ids) == 11
    assert read_column(stays_path, "object_id") == 2 * old_ids


def test_canceled_run_appends_no_rows(stays_path):
    expected_ids = read_column(stays_path, "object_id")
    destination = make_append_destination(stays_path)

    with pytest.raises(QgsProcessingException, match=CANCELED_MESSAGE):
        run_tool("detectstays", make_day_layer(0), make_canceling_feedback(94), OUTPUT=destination)

    assert read_column(stays_path, "object_id") == expected_ids
