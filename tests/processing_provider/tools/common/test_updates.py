"""When the daily tools write a sidecar, and how their updates treat the fix limit and id types.

The daily tools are "dailyroutine" and "dailycooccurrence". An update adds new fixes to the result in
`PREVIOUS`, and is in place if `OUTPUT` is that same layer. A sidecar is the `.fixes.npz` file beside a
result, which holds its input fixes. The fix limit is the maximum number of fixes in a sidecar.
"""

from functools import cache
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.daily_updates import (
    NUMBER_TO_TEXT_IDS,
    TEXT_TO_NUMBER_IDS,
    make_route_rows,
    run_tool_on_days,
    set_fix_limit,
)
from support.layers import read_column, read_records, run_tool

TOTAL_FIELDS = {"dailyroutine": "slot_total", "dailycooccurrence": "duration_s"}

parametrize_tools = pytest.mark.parametrize("tool_id", ["dailyroutine", "dailycooccurrence"])
# Each value of one parameter is combined with each value of every other.
parametrize_id_changes = pytest.mark.parametrize(
    ("suffix", "has_sidecar", "id_change"),
    [
        ("gpkg", False, NUMBER_TO_TEXT_IDS),
        ("gpkg", True, TEXT_TO_NUMBER_IDS),
        ("csv", False, TEXT_TO_NUMBER_IDS),
        ("csv", True, NUMBER_TO_TEXT_IDS),
    ],
)


def list_sidecars(directory):
    return sorted(path.name for path in directory.glob("*.npz"))


def read_max_total(tool_id, layer):
    return max(map(float, read_column(layer, TOTAL_FIELDS[tool_id])))


@cache
def compute_single_run_total(tool_id, method):
    layer = run_tool_on_days(tool_id, range(3), METHOD=method, WEEKENDS=1)["OUTPUT"]
    return read_max_total(tool_id, layer)


def update_with_other_id_type(tool_id, path, has_sidecar, id_change):
    stored_ids, new_ids = id_change
    run_tool_on_days(tool_id, [0], stored_ids, WEEKENDS=2, KEEP_FIXES=has_sidecar, OUTPUT=path)
    run_tool_on_days(tool_id, [1], new_ids, PREVIOUS=path, OUTPUT=path)


@pytest.mark.parametrize(
    ("tool_id", "suffix", "method"),
    [
        ("dailyroutine", "gpkg", 0),
        ("dailyroutine", "geojson", 1),
        ("dailyroutine", "csv", 0),
        ("dailyroutine", "csv", 1),
        ("dailycooccurrence", "gpkg", 1),
        ("dailycooccurrence", "xlsx", 0),
        ("dailycooccurrence", "csv", 0),
    ],
)
def test_daily_updates_write_no_sidecar_and_no_warning(tool_id, suffix, method, tmp_path):
    path = str(tmp_path / f"stored.{suffix}")
    run_tool_on_days(tool_id, [0], METHOD=method, OUTPUT=path)

    for day_index in (1, 2):
        results = run_tool_on_days(tool_id, [day_index], PREVIOUS=path, OUTPUT=path)
        assert results["warnings"] == []

    assert list_sidecars(tmp_path) == []
    expected_total = compute_single_run_total(tool_id, method)
    assert read_max_total(tool_id, path) == pytest.approx(expected_total, rel=0.01)


@parametrize_tools
@pytest.mark.parametrize("is_requested", [False, True])
def test_memory_layer_has_temporary_sidecar_only_with_keep_fixes(tool_id, is_requested):
    layer = run_tool_on_days(tool_id, [0], KEEP_FIXES=is_requested)["OUTPUT"]

    assert bool(layer.customProperty("trackminer/ledger")) == is_requested


@pytest.mark.parametrize(
    ("tool_id", "suffix"),
    [("dailyroutine", "gpkg"), ("dailyroutine", "csv"), ("dailycooccurrence", "xlsx")],
)
def test_update_writes_sidecar_and_warns_only_when_it_is_copied(tool_id, suffix, tmp_path):
    path = str(tmp_path / f"stored.{suffix}")
    other_path = str(tmp_path / f"other.{suffix}")
    run_tool_on_days(tool_id, [0], KEEP_FIXES=True, OUTPUT=path)

    in_place_results = run_tool_on_days(tool_id, [2], PREVIOUS=path, OUTPUT=path)
    copy_results = run_tool_on_days(tool_id, [1], PREVIOUS=path, OUTPUT=other_path)

    assert in_place_results["warnings"] == []
    [warning] = copy_results["warnings"]
    assert "were copied to a file ending in .fixes.npz" in warning
    assert list_sidecars(tmp_path) == [f"other.{suffix}.fixes.npz", f"stored.{suffix}.fixes.npz"]


@parametrize_tools
def test_keep_fixes_is_refused_when_previous_has_no_sidecar(tool_id):
    previous = run_tool_on_days(tool_id, [0])["OUTPUT"]

    with pytest.raises(QgsProcessingException, match=r"KEEP_FIXES.*PREVIOUS.*has no file"):
        run_tool_on_days(tool_id, [1], PREVIOUS=previous, KEEP_FIXES=True)


@parametrize_tools
def test_keep_fixes_is_refused_when_destination_cannot_have_sidecar(tool_id):
    with pytest.raises(QgsProcessingException, match=r"KEEP_FIXES.*no file can be stored"):
        run_tool_on_days(tool_id, [0], KEEP_FIXES=True, OUTPUT=f"/vsimem/{tool_id}.gpkg")


@parametrize_tools
def test_update_past_fix_limit_is_refused_in_place_and_warns_in_another_file(
    tool_id, tmp_path, monkeypatch
):
    set_fix_limit(monkeypatch, len(make_route_rows(range(2))))
    path = str(tmp_path / "stored.gpkg")
    run_tool_on_days(tool_id, range(2), KEEP_FIXES=True, OUTPUT=path)
    sidecar_path = Path(f"{path}.fixes.npz")
    expected_content = sidecar_path.read_bytes()

    with pytest.raises(QgsProcessingException, match=r"would delete \d+ of them, from 2024-03-01"):
        run_tool_on_days(tool_id, [2], PREVIOUS=path, OUTPUT=path)
    results = run_tool_on_days(tool_id, [2], PREVIOUS=path, OUTPUT=str(tmp_path / "next.csv"))

    assert sidecar_path.read_bytes() == expected_content
    assert "fixes, from 2024-03-01" in results["warnings"][0]


@parametrize_tools
def test_run_without_sidecar_ignores_fix_limit(tool_id, monkeypatch):
    set_fix_limit(monkeypatch, len(make_route_rows([0])))

    assert run_tool_on_days(tool_id, range(4))["warnings"] == []


@parametrize_id_changes
def test_routine_update_matches_objects_across_id_types(suffix, has_sidecar, id_change, tmp_path):
    path = str(tmp_path / f"stored.{suffix}")

    update_with_other_id_type("dailyroutine", path, has_sidecar, id_change)

    rows = read_records(path)
    assert {row["object_id"] for row in rows} == {"9", "10", "X"}
    assert max(int(row["n_days"]) for row in rows if row["object_id"] == "9") == 2


@parametrize_id_changes
def test_cooccurrence_update_matches_objects_across_id_types(
    suffix, has_sidecar, id_change, tmp_path
):
    path = str(tmp_path / f"stored.{suffix}")

    update_with_other_id_type("dailycooccurrence", path, has_sidecar, id_change)

    pairs = run_tool("rankpairs", QgsVectorLayer(path))["OUTPUT"]
    assert read_column(pairs, "n_days") == [2, 1, 1]
