"""Updates of a routine layer count every fix once, and keep the stored object ids.

A routine layer says where each object usually is in each time slot of the day. An update adds new
fixes to the layer in `PREVIOUS`.
"""

import pytest

from support.layers import (
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    read_records,
    run_tool,
)
from support.outputs import make_day_layer, select_day_rows
from support.tracks import make_daily_route_rows

K_MEANS_METHOD = 1


def read_slot_values(layer, field_names):
    return {
        (row["object_id"], row["day_type"], row["slot"]): [row[name] for name in field_names]
        for row in read_records(layer)
    }


def make_commute_rows(object_id, day_index):
    return make_daily_route_rows(object_id, [(0, 0), (6000, 0)], [day_index])


@pytest.mark.parametrize(
    ("method", "field_names"), [(0, ["n_days"]), (K_MEANS_METHOD, ["n_days", "slot_total"])]
)
def test_update_from_file_counts_repeated_day_once(method, field_names, tmp_path):
    settings = {"LOCAL_ZONE": "UTC", "METHOD": method, "K": 3}
    expected = run_tool("dailyroutine", make_day_layer(*range(5)), **settings)["OUTPUT"]
    path = str(tmp_path / "routine.gpkg")
    run_tool("dailyroutine", make_day_layer(0, 1, 2), **settings, OUTPUT=path)

    results = run_tool("dailyroutine", make_day_layer(2, 3, 4), PREVIOUS=path)

    assert results["NUM_SKIPPED"] == len(select_day_rows(2))
    assert read_slot_values(results["OUTPUT"], field_names) == read_slot_values(
        expected, field_names
    )


def test_update_keeps_64_bit_id_when_new_id_field_has_32_bits():
    first_layer = make_point_layer(make_commute_rows(7, 0) + make_commute_rows(2**40, 0))
    previous = run_tool("dailyroutine", first_layer, LOCAL_ZONE="UTC")["OUTPUT"]
    new_rows = make_point_rows(make_commute_rows(7, 1))
    new_layer = make_memory_layer("Point", "id:integer,time:string", new_rows)

    output = run_tool("dailyroutine", new_layer, PREVIOUS=previous)["OUTPUT"]

    assert set(read_column(output, "object_id")) == {7, 2**40}
