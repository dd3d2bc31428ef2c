"""Tests of the tool "Find encounters". An encounter is a period in which two objects are close."""

import json

import pytest

from support.collars import make_collar_rows, simulate_path
from support.layers import make_point_layer, read_column, read_records, run_tool
from support.tool_inputs import make_scenario_layer, make_two_altitude_layer


def test_find_encounters_finds_convoy_as_moving_group_on_each_day():
    result = run_tool("findencounters", make_scenario_layer(), MAX_DISTANCE=300)

    assert [
        (json.loads(group["objects"]), group["moving"]) for group in read_records(result["GROUPS"])
    ] == [(["007", "07", "拖轮"], True)] * 5
    assert read_column(result["PAIRS"], "n_encounters") == [5, 5, 5]


@pytest.mark.parametrize(("is_z_used", "expected_count"), [(False, 1), (True, 0)])
def test_find_encounters_separates_altitudes_only_with_use_z(is_z_used, expected_count):
    result = run_tool(
        "findencounters",
        make_two_altitude_layer(),
        MAX_DISTANCE=100,
        Z_FIELD="altitude",
        USE_Z=is_z_used,
    )

    assert result["OUTPUT"].featureCount() == expected_count
    assert ("(USE_Z) is not ticked" in result["log"]) == (not is_z_used)


@pytest.mark.parametrize(
    ("offset_s", "expected_bases"), [(180, ["simultaneous fixes"]), (3600, [])]
)
def test_find_encounters_logs_omitted_time_unless_fixes_are_simultaneous(offset_s, expected_bases):
    path = simulate_path(0, n_days=5)
    layer = make_point_layer(
        make_collar_rows("cow", path) + make_collar_rows("calf", path, offset_s)
    )

    result = run_tool("findencounters", layer, MAX_DISTANCE=150)

    assert read_column(result["OUTPUT"], "basis") == expected_bases
    assert ("have no simultaneous fixes" in result["log"]) == (not expected_bases)
