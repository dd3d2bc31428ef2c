"""Tests of the styles of home ranges and of their utilization distributions."""

import pytest
from qgis.core import QgsProject

from support.layers import DEFAULT_FIELD_PARAMETERS, count_rendered_pixels, make_point_layer
from support.ranges import make_path_rows, simulate_hourly_positions
from trackminer.plugin.project_outputs import run_algorithm_into_project


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def load_output(project, output_id):
    """Return the styled layer `output_id` for two animals."""
    path = simulate_hourly_positions(1, 5)
    layer = make_point_layer(make_path_rows("O'Hara", path) + make_path_rows("b", path + 900))
    parameters = {"INPUT": layer, "OUTPUT": "memory:", **DEFAULT_FIELD_PARAMETERS}
    destinations = {output_id: "TEMPORARY_OUTPUT"}
    return run_algorithm_into_project(project, "trackminer:homeranges", parameters, destinations)[
        output_id
    ]


def test_apply_home_ranges_style_lists_levels_below_each_object(project):
    layer = load_output(project, "OUTPUT")

    labels = [item.label() for item in layer.renderer().legendSymbolItems()]

    assert labels == ["O'Hara", "50% range", "95% range", "b", "50% range", "95% range"]


def test_apply_distribution_style_draws_mean_band_in_pseudocolor(project):
    layer = load_output(project, "DISTRIBUTION")

    assert (layer.renderer().type(), layer.renderer().usesBands()) == ("singlebandpseudocolor", [1])
    assert count_rendered_pixels(layer) > 100
