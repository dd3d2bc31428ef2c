"""Tests that the manual, README.md and docs/*.md, agrees with the product.

They check numbers, names, scripts and links, and do not depend on the wording.
"""

import re
import runpy

import pytest

from support.layers import read_records, run_tool
from support.tracks import REPOSITORY_ROOT
from trackminer.algorithms.prediction.next_place.features import (
    OTHER_PLACE_FEATURES,
    PLACE_HISTORY_FEATURES,
    PLACE_MOTION_FEATURES,
)
from trackminer.algorithms.prediction.route.alternatives import MOTION_FEATURES
from trackminer.algorithms.prediction.route.similarity_features import SIMILARITY_FEATURES
from trackminer.plugin.sample import open_sample

DOCS_DIRECTORY = REPOSITORY_ROOT / "docs"


def read_page(file_name):
    return (DOCS_DIRECTORY / file_name).read_text(encoding="utf-8")


def parse_tables(markdown):
    """Return each table in `markdown` as a list of rows of cell texts, starting with its header."""
    tables = []
    for table_text in re.findall(r"(?:^\|.*\n)+", markdown, re.MULTILINE):
        header, _, *rows = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table_text.splitlines()
        )
        tables.append([header, *rows])
    return tables


def assert_tutorial_states(*keywords_and_numbers):
    """Assert that one sentence of the tutorial has all the keywords (text) and numbers (integers)."""
    patterns = [
        rf"(?<![\w.,:-])(?:{term}|{term:,})(?![.,:-]?\d)" if isinstance(term, int) else term
        for term in keywords_and_numbers
    ]
    sentences = re.split(r"(?<=\.)\s+|\n\n", read_page("tutorial.md"))
    assert any(
        all(re.search(pattern, sentence, re.IGNORECASE) for pattern in patterns)
        for sentence in sentences
    ), f"No sentence of tutorial.md has {keywords_and_numbers}."


WALK_THROUGH_SCRIPTS = re.findall(r"```python\n(.*?)```", read_page("walk-throughs.md"), re.DOTALL)


def test_walk_throughs_have_scripts():
    assert len(WALK_THROUGH_SCRIPTS) >= 4


@pytest.mark.parametrize("script", WALK_THROUGH_SCRIPTS, ids=range(len(WALK_THROUGH_SCRIPTS)))
def test_walk_through_prints_what_its_comments_state(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    exec(script, {})

    assert capsys.readouterr().out.splitlines() == re.findall(r"# prints (.*)", script)


def test_methods_page_lists_each_model_feature_with_its_prior_weights():
    features = [
        *SIMILARITY_FEATURES,
        *MOTION_FEATURES,
        *PLACE_HISTORY_FEATURES,
        *PLACE_MOTION_FEATURES,
        *OTHER_PLACE_FEATURES,
    ]
    expected_rows = [
        (f"`{feature.name}`", ", ".join(f"{weight:g}" for weight in feature.prior_weights))
        for feature in features
    ]

    documented_rows = [
        (row[0], row[-1])
        for header, *rows in parse_tables(read_page("methods.md"))
        if header[0].lower() == "feature"
        for row in rows
    ]

    assert sorted(documented_rows) == sorted(expected_rows)


def test_generated_reference_pages_are_up_to_date():
    generate_pages = runpy.run_path(str(DOCS_DIRECTORY / "make_reference.py"))["pages"]

    for path, expected_text in generate_pages().items():
        assert path.read_text(encoding="utf-8") == expected_text, "Run ./run texts"


def test_relative_links_point_to_existing_files():
    broken_links = [
        (path.name, target)
        for path in (REPOSITORY_ROOT / "README.md", *DOCS_DIRECTORY.glob("*.md"))
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8"))
        if not (path.parent / target).exists()
    ]

    assert broken_links == []


@pytest.fixture(scope="module")
def sample_parameters(tmp_path_factory):
    """Return the parameters that select the bundled sample, on which the tutorial is based."""
    layer = open_sample(tmp_path_factory.mktemp("sample") / "sample.gpkg")
    return {"INPUT": layer, "ID_FIELD": "mmsi", "TIME_FIELD": "time"}


def test_tutorial_states_counts_of_stays_places_and_flows(sample_parameters):
    stay_result = run_tool("detectstays", **sample_parameters)
    flow_result = run_tool("placeflows", stay_result["OUTPUT"])

    assert_tutorial_states(stay_result["NUM_STAYS"], "stays")
    assert_tutorial_states(stay_result["NUM_PLACES"], "places")
    assert_tutorial_states(flow_result["NUM_FLOWS"], "flows")


def test_tutorial_states_alert_count_and_top_ranked_object(sample_parameters):
    result = run_tool(
        "watchlist", **sample_parameters, START="2020-12-06", PATHS=None, CONTEXT=None
    )

    assert_tutorial_states(result["NUM_ALERTS"], "alerts")
    assert_tutorial_states(int(read_records(result["RANKING"])[0]["object_id"]))


def test_tutorial_states_frequent_route_count(sample_parameters):
    result = run_tool("frequentroutes", **sample_parameters)

    assert_tutorial_states(result["NUM_ROUTES"], "routes")


def test_tutorial_states_count_of_vessels_with_predicted_route(sample_parameters):
    result = run_tool("predictroute", **sample_parameters, AS_OF="2020-12-06 13:20", HORIZON=10)

    assert_tutorial_states(result["NUM_PREDICTED"], "vessels|ships")


def test_tutorial_states_count_of_vessels_with_predicted_place(sample_parameters):
    routine = run_tool(
        "dailyroutine",
        **sample_parameters,
        LOCAL_ZONE="America/New_York",
        REGIONS=None,
        ROUTES=None,
    )["OUTPUT"]

    result = run_tool("predictbytime", routine, WHEN="2020-12-08 03:00", TOP=1)

    assert_tutorial_states(result["OUTPUT"].featureCount(), "vessels|ships")


def test_tutorial_states_top_pair_of_encounters(sample_parameters):
    result = run_tool("findencounters", **sample_parameters, GROUPS=None)

    top_pair = read_records(result["PAIRS"])[0]
    assert_tutorial_states(int(top_pair["object_a"]), int(top_pair["object_b"]))


def test_tutorial_states_abnormal_trip_count(sample_parameters):
    result = run_tool("clustertracks", **sample_parameters, CENTERS=None)

    assert_tutorial_states(result["NUM_ABNORMAL"], "abnormal|anomalous")
