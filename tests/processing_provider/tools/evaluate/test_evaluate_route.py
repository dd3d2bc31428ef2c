"""Tests of the tool "Evaluate route prediction", on trips that all follow one bend.

"auto" and "ps-tree" are learned methods, and "straight" and "stay-put" are baselines. "top1" is the
fraction of test cases in which the next H3 cell is ranked first.
"""

import re

import pytest

from support.layers import make_point_layer, read_column, read_records, run_tool
from support.report_pages import read_report_body
from support.tool_inputs import BEND_ROWS


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    report_path = tmp_path_factory.mktemp("evaluation") / "report.html"
    return run_tool(
        "evaluateroute", make_point_layer(BEND_ROWS), HORIZON=10, REPORT=str(report_path)
    )


def test_evaluate_route_scores_every_method_on_same_cases(result):
    [case_count] = set(read_column(result["SUMMARY"], "n_cases"))

    assert read_column(result["SUMMARY"], "method") == ["auto", "ps-tree", "straight", "stay-put"]
    assert case_count > 0
    assert result["CASES"].featureCount() == 4 * case_count
    assert sum(read_column(result["BY_OBJECT"], "n_cases")) == 4 * case_count


def test_learned_methods_predict_bend_that_straight_line_misses(result):
    metrics = {record["method"]: record for record in read_records(result["SUMMARY"])}

    assert metrics["auto"]["median_error_m"] < 50 < metrics["straight"]["median_error_m"]
    assert metrics["auto"]["top1"] > 0.9
    assert metrics["ps-tree"]["top1"] > 0.9


def test_evaluate_route_logs_number_of_tested_objects(result):
    assert re.search(r"\b3 of (the )?3 objects", result["log"])


def test_evaluate_route_report_has_charts(result):
    assert "Plotly.newPlot" in read_report_body(result["REPORT"])
