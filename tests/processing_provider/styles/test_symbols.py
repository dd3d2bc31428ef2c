"""Tests of the renderers from which the styles of output layers are built."""

import pytest

from support.layers import make_memory_layer
from trackminer.processing_provider.styles.symbols import (
    create_marker_symbol,
    set_graduated_renderer,
)


@pytest.mark.parametrize(
    "counts",
    [[2], [1, 1, 1, 2], [1] * 50 + [2] * 9 + [3, 5, 8, 40], range(1, 300)],
    ids=["single", "mostly equal", "skewed", "uniform"],
)
def test_graduated_legend_covers_each_integer_exactly_once(counts):
    layer = make_memory_layer("Point", "count:integer", [["Point(0 0)", count] for count in counts])

    set_graduated_renderer(layer, "count", lambda color, _: create_marker_symbol(color, 1))

    covered_values = []
    for class_range in layer.renderer().ranges():
        bounds = [int(bound) for bound in class_range.label().split(" \u2013 ")]
        assert len(set(bounds)) == len(bounds)  # A class of one value shows one number.
        covered_values += range(bounds[0], bounds[-1] + 1)
    assert covered_values == list(range(min(counts), max(counts) + 1))
