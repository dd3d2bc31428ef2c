"""Tests of the tool "Cluster tracks", and of "Score tracks" on its simulated clusters.

The status of a trip is "abnormal" if it is far from its K nearest trips, and "suspicious" if it lies
between clusters. Purity is the fraction of trips that have the most frequent label of their cluster.
"""

import re

import pytest
from qgis.core import QgsProcessingException

from support.layers import RecordingFeedback, make_point_layer, read_column, read_records, run_tool
from support.report_pages import run_tool_for_report
from support.tool_inputs import BEND_ROWS, make_scenario_layer, make_untimed_line_layer

STTCA_METHOD = 1
ROUTE_ONLY_COMPARISON = 1


@pytest.fixture(scope="module")
def simulated_points():
    """Return tracks of ten classes and some anomalous tracks. The field "label" holds the class."""
    return run_tool("simulatetracks", COUNT=750, SEED=4)["OUTPUT"]


@pytest.fixture(scope="module")
def default_result(simulated_points):
    return run_tool("clustertracks", simulated_points, LABEL_FIELD="label")


def test_cluster_tracks_recovers_simulated_classes(default_result):
    assert (default_result["NUM_CLUSTERS"], default_result["PURITY"]) == (10, 1)
    assert default_result["SILHOUETTE"] > 0.7


def test_cluster_tracks_leaves_only_abnormal_trips_without_cluster(default_result):
    for trip in read_records(default_result["OUTPUT"]):
        assert (trip["cluster_id"] is None) == (trip["status"] == "abnormal")


def test_cluster_tracks_uses_requested_cluster_count_and_threshold(simulated_points):
    result = run_tool(
        "clustertracks",
        simulated_points,
        METHOD=STTCA_METHOD,
        N_CLUSTERS=3,
        ABNORMAL_THRESHOLD=1e6,
    )

    statuses = read_column(result["OUTPUT"], "status")
    assert result["NUM_CLUSTERS"] == 3
    assert result["PURITY"] is None
    assert "abnormal" not in statuses
    assert result["NUM_ABNORMAL"] == statuses.count("suspicious") > 0


def test_score_tracks_reproduces_clusters_of_training_data(simulated_points, default_result):
    clusters = default_result["OUTPUT"]

    result = run_tool("scoretracks", simulated_points, CLUSTERS=clusters)

    assert read_column(result["OUTPUT"], "cluster_id") == read_column(clusters, "cluster_id")
    assert result["DEVIATIONS"].featureCount() == default_result["NUM_ABNORMAL"]


def test_cluster_tracks_raises_for_untimed_lines_by_default():
    with pytest.raises(QgsProcessingException, match=r"have no times.*COMPARE"):
        run_tool("clustertracks", make_untimed_line_layer())


def test_cluster_tracks_clusters_untimed_lines_by_route():
    result = run_tool("clustertracks", make_untimed_line_layer(), COMPARE=ROUTE_ONLY_COMPARISON)

    assert read_column(result["OUTPUT"], "cluster_id") in ([1] * 7 + [2] * 7, [2] * 7 + [1] * 7)


@pytest.mark.parametrize(("parameters", "expected_count"), [({}, 1), ({"K": 2}, 0)])
def test_cluster_tracks_warns_only_when_trips_are_too_few_for_k(parameters, expected_count):
    feedback = RecordingFeedback()

    run_tool("clustertracks", make_point_layer(BEND_ROWS), feedback, **parameters)

    warnings = [text for text in feedback.warning_messages if re.search(r"\bK\b", text)]
    assert len(warnings) == expected_count


def test_cluster_tracks_report_shows_speeds_in_knots_on_request(tmp_path):
    body = run_tool_for_report("clustertracks", make_scenario_layer(), tmp_path, KNOTS=True)

    assert re.search(r"\bkn\b", body)
    assert "km/h" not in body
