"""Tests of the tool "Simulate tracks"."""

import pytest

from support.layers import read_column, read_records, run_tool


@pytest.mark.parametrize("scenario_index", [0, 1, 2], ids=["behaviours", "walks", "fleet"])
def test_simulate_tracks_is_determined_by_seed(scenario_index):
    layer, same_seed_layer, other_seed_layer = (
        run_tool("simulatetracks", SCENARIO=scenario_index, COUNT=4, SEED=seed)["OUTPUT"]
        for seed in (1, 1, 2)
    )

    assert set(read_column(layer, "id")) == {0, 1, 2, 3}
    assert read_records(layer) == read_records(same_seed_layer)
    assert layer.extent() == same_seed_layer.extent() != other_seed_layer.extent()
