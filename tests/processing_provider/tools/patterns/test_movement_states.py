"""The tool 'Movement states', with its report and styles."""

import numpy as np
import pytest
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsProcessingException,
    QgsRenderContext,
    QgsVectorLayer,
)

from support.layers import make_memory_layer, read_column, read_records, run_tool
from support.report_pages import read_report_body
from support.states import simulate_markov_walks

TRACKS, STATE_INDEX = simulate_markov_walks(n_objects=3, n_fixes=120)
MARKUP_LABELS = ["<b>it's</b> %{x}", '[% 1 + 1 %] "捕鱼"']


def make_layer(labels, label_type="string(0)"):
    """Return the points of `TRACKS`. The field "state" has `labels`, but NULL for the last object."""
    columns = (TRACKS.x, TRACKS.y, TRACKS.track, TRACKS.time, np.array(labels)[STATE_INDEX])
    rows = [
        [f"Point({x} {y})", object_id, time, label if object_id < 2 else None]
        for x, y, object_id, time, label in zip(*(c.tolist() for c in columns), strict=True)
    ]
    return make_memory_layer("Point", f"id:long,time:double,state:{label_type}", rows)


def compute_accuracy(layer, labels):
    return np.mean(np.array(read_column(layer, "state")) == np.array(labels)[STATE_INDEX])


@pytest.fixture(scope="module")
def labeled_result(tmp_path_factory):
    directory = tmp_path_factory.mktemp("states")
    return run_tool(
        "movementstates",
        make_layer(MARKUP_LABELS),
        LABEL_FIELD="state",
        OUTPUT=str(directory / "points.gpkg"),
        REPORT=str(directory / "report.html"),
        SAVED_MODEL=str(directory / "model.tmm"),
    )


def test_tool_names_states_by_speed_without_label_field():
    result = run_tool("movementstates", make_layer(MARKUP_LABELS), N_STATES=2)

    assert compute_accuracy(result["OUTPUT"], ["slow", "fast"]) > 0.95


def test_tool_labels_unlabeled_rows_and_keeps_input_field(labeled_result):
    records = read_records(labeled_result["OUTPUT"])

    assert compute_accuracy(labeled_result["OUTPUT"], MARKUP_LABELS) > 0.97
    assert all(record["state"] == record["input_state"] for record in records[:240])
    assert {record["input_state"] for record in records[240:]} == {None}


def test_report_has_accuracy_and_escapes_labels(labeled_result):
    body = read_report_body(labeled_result["REPORT"])

    assert "On objects held out of the training" in body
    assert "Predicted: &lt;b&gt;it&#39;s&lt;/b&gt;" in body
    assert "<b>it" not in body


def test_style_colors_each_label_and_legend_evaluates_no_expression(labeled_result):
    layer = QgsVectorLayer(labeled_result["OUTPUT"])
    renderer = layer.renderer()
    context = QgsRenderContext()
    renderer.startRender(context, layer.fields())
    colors_by_state = {}
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        colors_by_state[feature["state"]] = (
            renderer.symbolForFeature(feature, context).color().name()
        )
    renderer.stopRender(context)
    legend_texts = [
        QgsExpression.replaceExpressionText(category.label(), QgsExpressionContext())
        for category in renderer.categories()
    ]

    assert len(set(colors_by_state.values())) == 2
    assert [text.replace("\N{WORD JOINER}", "") for text in legend_texts[:2]] == MARKUP_LABELS


@pytest.mark.parametrize("layer_parameter", ["INPUT", "CURRENT", None])
def test_saved_model_labels_points_without_label_field(labeled_result, layer_parameter):
    layers = {layer_parameter: make_layer([0, 0], "long")} if layer_parameter else {}

    result = run_tool("movementstates", MODEL=labeled_result["SAVED_MODEL"], **layers)

    assert compute_accuracy(result["OUTPUT"], MARKUP_LABELS) > 0.95


def test_outputs_keep_integer_labels():
    result = run_tool("movementstates", make_layer([10, 2], "long"), LABEL_FIELD="state")

    for output_id in ("OUTPUT", "SEGMENTS", "BUDGET"):
        assert set(read_column(result[output_id], "state")) == {2, 10}


def test_budget_uses_local_time_zone(labeled_result):
    result = run_tool(
        "movementstates", MODEL=labeled_result["SAVED_MODEL"], LOCAL_ZONE="America/New_York"
    )

    first_day_rows = read_records(result["BUDGET"])[:2]
    assert {row["date"] for row in first_day_rows} == {"2023-12-31"}
    assert sum(row["duration_s"] for row in first_day_rows) == 5 * 3600


def test_tool_raises_error_that_names_label_field_when_it_has_one_value():
    with pytest.raises(QgsProcessingException, match=r"'Label field' \(LABEL_FIELD\) is 1"):
        run_tool("movementstates", make_layer(["a", "a"]), LABEL_FIELD="state")
