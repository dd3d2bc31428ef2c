"""Tests of the dimming of the layer that the explorer animates."""

from unittest.mock import MagicMock

from support.explorer_layers import make_named_layer
from trackminer.plugin.explorer.layer_dimmer import LayerDimmer


def test_layer_is_dimmed_only_on_canvas_until_dock_closes(harness):
    layer = make_named_layer()
    explorer = harness.open_layer(layer)
    assert "<layerOpacity>0.15<" in harness.canvas.layerStyleOverrides()[layer.id()]
    assert layer.opacity() == 1

    explorer.close()

    assert harness.canvas.layerStyleOverrides() == {}


def test_set_layer_redraws_canvas(harness):
    layer = make_named_layer()
    harness.canvas.refresh = MagicMock()

    LayerDimmer(harness.canvas).set_layer(layer)

    harness.canvas.refresh.assert_called_once()
