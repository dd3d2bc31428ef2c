"""A cluster layer stores the settings of its run, as JSON, under the keys of the released format."""

import json

from support.layers import read_column, run_tool
from support.outputs import make_day_layer
from support.tracks import REPOSITORY_ROOT


def read_settings(layer):
    return json.loads(read_column(layer, "settings")[0])


def test_cluster_layer_stores_comparison_under_released_keys():
    released_path = REPOSITORY_ROOT / "tests" / "fixtures" / "format-2.gpkg"
    released_settings = read_settings(f"{released_path}|layername=clusters")

    results = run_tool(
        "clustertracks", make_day_layer(0, 1), COMPARE=2, EITHER_WAY=True, WINDOW_POINTS=7
    )

    settings = read_settings(results["OUTPUT"])
    assert settings.keys() == released_settings.keys()
    assert settings["cut"]["stays"].pop("trim_approach") is True
    assert settings["cut"] == released_settings["cut"]
    comparison = settings["compare"]
    assert comparison.keys() == released_settings["compare"].keys()
    assert comparison["by_path"] is True
    assert comparison["either_way"] is True
    assert comparison["window_points"] == 7
