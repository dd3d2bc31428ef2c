"""Tests of the tool "Port calls" and of its report."""

import re

from support.layers import (
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    run_tool,
)
from support.port import ANCHORAGE_BOX, BERTH_BOXES, NIGHT_ROWS, make_box_layer
from support.report_pages import read_report_body, run_tool_for_report

ALL_ROWS = [row for rows in NIGHT_ROWS for row in rows]


def make_port_parameters():
    return {
        "BERTHS": make_box_layer(BERTH_BOXES),
        "BERTH_FIELD": "name",
        "ANCHORAGES": make_box_layer({"A": ANCHORAGE_BOX}),
        "STAY_RADIUS": 200,
    }


def find_row_cells(body, label):
    """Return the cells after `label` in the first table row of `body` that starts with it."""
    return re.findall(r">([^<]*)</td>", body.partition(f">{label}</td>")[2].partition("</tr>")[0])


def test_port_calls_names_berths_after_berth_field():
    result = run_tool("portcalls", make_point_layer(ALL_ROWS), **make_port_parameters())

    assert read_column(result["OUTPUT"], "berth") == ["North", "South", "South", "North"]


def test_port_calls_warns_when_no_stay_lies_in_berths():
    berths = make_box_layer({"elsewhere": (5000, 5000, 5100, 5100)})

    assert (
        "No stay lies in" in run_tool("portcalls", make_point_layer(ALL_ROWS), BERTHS=berths)["log"]
    )


def test_port_calls_report_gives_calls_waits_and_occupancy_by_berth_and_type(tmp_path):
    rows = [[*row, "tanker" if row[1] in (1, 2) else None] for row in make_point_rows(ALL_ROWS)]
    layer = make_memory_layer("Point", "id:long,time:string,type:string", rows)

    body = run_tool_for_report(
        "portcalls", layer, tmp_path, KIND_FIELD="type", **make_port_parameters()
    )

    # Two calls, of which one waited for 20 h. They were alongside for 44 of 53.3 hours.
    assert find_row_cells(body, "South") == ["2", "0", "1", "20", "19.9", "22", "0.82"]
    assert find_row_cells(body, "tanker") == find_row_cells(body, "South")
    assert find_row_cells(body, "No object type")[0] == "2"


def test_port_calls_report_of_update_covers_earlier_nights(tmp_path):
    parameters = {**make_port_parameters(), "REPORT": str(tmp_path / "nightly.html")}
    result = {}
    for rows in NIGHT_ROWS:
        result = run_tool(
            "portcalls", make_point_layer(rows), PREVIOUS=result.get("OUTPUT"), **parameters
        )

    expected = run_tool_for_report(
        "portcalls", make_point_layer(ALL_ROWS), tmp_path, **make_port_parameters()
    )
    assert read_report_body(result["REPORT"]) == expected
