"""A stored layer is read back completely, or refused with the reason.

A stored layer is an output that a tool reads back: trips, visits, a routine, a daily co-occurrence
table or clusters. An update adds new fixes to the stored layer in `PREVIOUS`. A sidecar is the
`.fixes.npz` file beside a stored layer, which holds its input fixes. The files in `tests/fixtures` were
written by earlier releases: never rewrite one, and add another for a new format.
"""

import json
import shutil
from functools import cache
from pathlib import Path

import pytest
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from support.layers import make_point_layer, read_column, run_tool
from support.outputs import create_first_day_output, make_day_layer, select_day_rows
from support.scene import SCENARIO_ROWS, assert_outputs_close, read_sorted_outputs
from support.tracks import REPOSITORY_ROOT
from trackminer.algorithms.timestamps.time_zones import DAY_S

FIXTURE_DIRECTORY = REPOSITORY_ROOT / "tests" / "fixtures"
WRITER_TOOL_IDS = {
    "trips": "buildtrips",
    "visits": "detectstays",
    "routine": "dailyroutine",
    "daily": "dailycooccurrence",
    "clusters": "clustertracks",
}
"""The tool that writes each kind of stored layer. A kind is also a table name in the fixtures."""
READER_TOOL_IDS = {
    "trips": "hexdensity",
    "visits": "placeflows",
    "routine": "predictbytime",
    "daily": "rankpairs",
    "clusters": "scoretracks",
}
KINDS_WITH_SETTINGS = ["routine", "daily", "clusters"]
BATCH_PARAMETERS = {"LOCAL_ZONE": "-08:30", "KEEP_FIXES": True}
"""In this time zone, the objects are moving at midnight, so each batch spans two local days."""


def write_stored_layer(kind, output):
    results = run_tool(WRITER_TOOL_IDS[kind], make_day_layer(0, 3), LOCAL_ZONE="UTC", OUTPUT=output)
    return results["OUTPUT"]


def run_reader_tool(kind, stored_layer, scored_rows=SCENARIO_ROWS):
    """Return the outputs of the tool that reads `stored_layer`. Clusters also need `scored_rows`."""
    if kind == "clusters":
        results = run_tool("scoretracks", make_point_layer(scored_rows), CLUSTERS=stored_layer)
    else:
        results = run_tool(
            READER_TOOL_IDS[kind], stored_layer, WHEN="2024-03-12 08:10", RESOLUTION=7
        )
    return read_sorted_outputs(results)


@pytest.fixture(scope="module")
def copy_memory_layer():
    """Return a function that returns a new in-memory stored layer of a given kind."""
    write_once = cache(write_stored_layer)
    return lambda kind: write_once(kind, "memory:").materialize(QgsFeatureRequest())


def set_field_value(layer, field_name, value):
    index = layer.fields().lookupField(field_name)
    changes = {feature_id: {index: value} for feature_id in layer.allFeatureIds()}
    assert layer.dataProvider().changeAttributeValues(changes)


def read_comparable_rows(layer):
    """Return the sorted rows of a layer or URI, without the fields that depend on its format."""
    # The task and zone fields are all NULL, which a CSV file returns as empty text.
    ignored_fields = ["fid", "OGC_FID", "WKT", "settings", "task_a", "task_b", "zone_a", "zone_b"]
    layer = QgsVectorLayer(layer) if isinstance(layer, str) else layer
    return read_sorted_outputs({"OUTPUT": layer}, ignored_fields)


def run_in_batches(tool_id, day_batches, output):
    """Run `tool_id` on a single object, which forms no pair, and add each batch of days to it."""
    single_object_rows = [row for row in SCENARIO_ROWS if row[0] == "late"]
    layer = make_point_layer(single_object_rows)
    results = run_tool(tool_id, layer, **BATCH_PARAMETERS, OUTPUT=output)
    for day_indices in day_batches:
        layer = make_day_layer(*day_indices)
        results = run_tool(tool_id, layer, PREVIOUS=results["OUTPUT"], OUTPUT=output)
    return results


@cache
def compute_single_run_rows(tool_id, *day_indices):
    results = run_tool(tool_id, make_day_layer(*day_indices), **BATCH_PARAMETERS)
    return read_comparable_rows(results["OUTPUT"])


@pytest.mark.parametrize("kind", READER_TOOL_IDS)
def test_reader_gives_same_result_from_geopackage_as_from_memory(kind, copy_memory_layer, tmp_path):
    scored_rows = select_day_rows(0)
    expected = run_reader_tool(kind, copy_memory_layer(kind), scored_rows)
    uri = write_stored_layer(kind, str(tmp_path / "stored.gpkg"))

    actual = run_reader_tool(kind, uri, scored_rows)

    assert expected["OUTPUT"]
    assert_outputs_close(actual, expected)


@pytest.mark.parametrize("kind", READER_TOOL_IDS)
@pytest.mark.parametrize(
    "fixture_path", sorted(FIXTURE_DIRECTORY.glob("format-*.gpkg")), ids=lambda path: path.stem
)
def test_reader_gives_released_result_from_layer_of_earlier_release(fixture_path, kind, tmp_path):
    path = shutil.copy(fixture_path, tmp_path)
    expected_rows = json.loads(fixture_path.with_suffix(".json").read_text(encoding="utf-8"))[kind]

    rows = run_reader_tool(kind, f"{path}|layername={kind}")["OUTPUT"]

    released_columns = [{name: row[name] for name in expected_rows[0]} for row in rows]
    assert_outputs_close({kind: released_columns}, {kind: expected_rows})


@pytest.mark.parametrize(("kind", "total_field"), [("routine", "weight"), ("daily", "duration_s")])
def test_update_adds_to_layer_of_first_release_in_its_file(kind, total_field, tmp_path):
    path = shutil.copy(FIXTURE_DIRECTORY / "format-1.gpkg", tmp_path)
    uri = f"{path}|layername={kind}"
    old_total = sum(read_column(uri, total_field))
    next_week_rows = [(object_id, t + 7 * DAY_S, x, y) for object_id, t, x, y in SCENARIO_ROWS]

    run_tool(WRITER_TOOL_IDS[kind], make_point_layer(next_week_rows), PREVIOUS=uri, OUTPUT=path)

    assert sum(read_column(uri, total_field)) == pytest.approx(2 * old_total, rel=0.02)
    assert len(QgsProviderRegistry.instance().querySublayers(path)) == len(READER_TOOL_IDS)


@pytest.mark.parametrize("kind", KINDS_WITH_SETTINGS)
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("deleted row", "The layer is truncated, filtered or edited"),
        ("deleted field", "is not the complete main output of .*: it lacks settings"),
        ("future format", r"has the format \w+/99, .* update the plugin"),
        ("invalid settings", "has been changed since .* wrote it, and cannot be read"),
    ],
)
def test_reader_refuses_damaged_layer(kind, damage, message, copy_memory_layer):
    layer = copy_memory_layer(kind)
    if damage == "deleted row":
        layer.dataProvider().deleteFeatures([2])
    elif damage == "deleted field":
        layer.dataProvider().deleteAttributes([layer.fields().lookupField("settings")])
        layer.updateFields()
    elif damage == "future format":
        set_field_value(layer, "format", f"{WRITER_TOOL_IDS[kind]}/99")
    else:
        set_field_value(layer, "settings", "not JSON")

    with pytest.raises(QgsProcessingException, match=message):
        run_reader_tool(kind, layer, select_day_rows(0))


def test_reader_applies_filter_of_layer(copy_memory_layer):
    layer = copy_memory_layer("daily")
    layer.setSubsetString("object_a = '07'")

    pairs = run_tool("rankpairs", layer)["OUTPUT"]

    assert read_column(pairs, "object_a") == ["07"]


def test_update_refuses_filtered_previous_layer(copy_memory_layer):
    layer = copy_memory_layer("daily")
    layer.setSubsetString("object_a = '07'")

    with pytest.raises(QgsProcessingException, match="Use the whole layer, without a filter"):
        run_tool("dailycooccurrence", make_day_layer(4), PREVIOUS=layer)


@pytest.mark.parametrize("tool_id", ["dailycooccurrence", "dailyroutine"])
def test_updates_with_unordered_and_repeated_days_equal_single_run(tool_id):
    results = run_in_batches(tool_id, [[3], [0, 1], [4, 1], [2]], "memory:")

    expected = compute_single_run_rows(tool_id, *range(5))
    assert_outputs_close(read_comparable_rows(results["OUTPUT"]), expected)
    assert f"Added {len(select_day_rows(2))} rows" in results["log"]


@pytest.mark.parametrize("suffix", ["gpkg", "csv", "geojson", "sqlite"])
@pytest.mark.parametrize("tool_id", ["dailycooccurrence", "dailyroutine"])
def test_updates_through_file_equal_single_run(tool_id, suffix, tmp_path):
    results = run_in_batches(tool_id, [[4], [3]], str(tmp_path / f"stored.{suffix}"))

    expected = compute_single_run_rows(tool_id, 3, 4)
    assert_outputs_close(read_comparable_rows(results["OUTPUT"]), expected)
    assert f"Added {len(select_day_rows(3))} rows" in results["log"]


@pytest.fixture
def daily_path(tmp_path):
    """Return the path of a daily co-occurrence table of 1 March that has a sidecar."""
    return create_first_day_output("dailycooccurrence", tmp_path / "daily.gpkg", KEEP_FIXES=True)


def test_keep_fixes_adds_no_table_to_geopackage(daily_path):
    assert len(QgsProviderRegistry.instance().querySublayers(daily_path)) == 1


def test_update_refuses_and_keeps_sidecar_of_another_layer(daily_path, tmp_path):
    other_path = str(tmp_path / "other.gpkg")
    run_tool("dailycooccurrence", make_day_layer(1), KEEP_FIXES=True, OUTPUT=other_path)
    sidecar_path = Path(shutil.copy(f"{other_path}.fixes.npz", f"{daily_path}.fixes.npz"))
    expected_content = sidecar_path.read_bytes()

    with pytest.raises(QgsProcessingException, match=r"daily\.gpkg\.fixes\.npz do not match"):
        run_tool("dailycooccurrence", make_day_layer(2), PREVIOUS=daily_path, OUTPUT=daily_path)

    assert sidecar_path.read_bytes() == expected_content


def test_update_merges_rows_when_sidecar_was_removed(daily_path):
    Path(f"{daily_path}.fixes.npz").unlink()

    results = run_tool("dailycooccurrence", make_day_layer(2), PREVIOUS=daily_path)

    assert set(read_column(results["OUTPUT"], "date")) == {"2024-03-01", "2024-03-03"}
    assert "has no stored fixes" in results["log"]


def test_update_refuses_damaged_sidecar(daily_path):
    Path(f"{daily_path}.fixes.npz").write_bytes(b"PK\x03\x04 truncated")

    with pytest.raises(QgsProcessingException, match=r"daily\.gpkg\.fixes\.npz is damaged"):
        run_tool("dailycooccurrence", make_day_layer(2), PREVIOUS=daily_path)
