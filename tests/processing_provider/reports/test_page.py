"""Tests of the HTML that each tool's report renders to: its wording, its units and its escaping."""

import json
import re
from functools import cache
from xml.etree import ElementTree

import pytest

from support.layers import make_memory_layer, make_point_layer, read_column, run_tool
from support.scene import prepare_tool_inputs
from support.tracks import make_daily_route_rows, make_waypoint_rows

DAY_S = 86_400
HOUR_S = 3600
BERTH = (0, 0)
QUAY = (6000, 0)
ANCHORAGE = (6000, 5000)
MARKUP = "<i>%{x}&amp;</script>"
"""A name with an HTML tag, a plotly template, an entity and the end tag of a script."""
CHART_MARKUP = "&lt;i&gt;&#37;{x}&amp;amp;&lt;/script&gt;"
"""The text that plotly displays as `MARKUP`."""
REPORT_TOOL_IDS = [
    "describetracks",
    "tripflows",
    "placestatistics",
    "dailyroutine",
    "clustertracks",
    "watchlist",
    "findencounters",
    "rankpairs",
    "evaluatebytime",
    "evaluatenextplace",
    "evaluateroute",
]
QUANTITY_PATTERN = re.compile(r"[\d,.]+ ?(%|m|km|s|min|h|days|km/h|kn)")
NUMBER_PATTERN = re.compile(r"(< )?[\d,]+(?P<decimals>\.\d+)?")
FIGURE_PATTERN = re.compile(r"<script>Plotly\.newPlot\([\w.]+, (.*)\);</script>")


class RenderedReport:
    """The body of a report, parsed into an element tree and the JSON of its charts."""

    def __init__(self, path):
        html = path.read_text(encoding="utf-8")
        body = html[html.rindex("<body>") : html.rindex("</main>")] + "</main></body>"
        self.chart_text = json.dumps([json.loads(text) for text in FIGURE_PATTERN.findall(body)])
        self.body = ElementTree.fromstring(FIGURE_PATTERN.sub("", body).replace("<br>", "<br/>"))
        self.text = "\n".join(filter(str.strip, self.body.itertext()))

    def get_columns(self):
        """Return the heading and the cells of each table column, except those of weekly grids."""
        return [
            (heading.text, [cell.text or "" for cell in cells])
            for table in self.body.iter("table")
            if table.get("class") != "grid"
            for heading, *cells in zip(*table, strict=True)
        ]


def make_fleet_layer():
    """Return two ships that sail together for five days. One makes a detour on the last day."""
    rows = [
        row
        for object_id, start_hour in ((MARKUP, 8), ("tug", 8.001))
        for row in make_daily_route_rows(object_id, [BERTH, QUAY, ANCHORAGE], range(5), start_hour)
    ]
    detour = [(*BERTH, 1200), (3000, 0, 3600), (*QUAY, 1200)]
    rows += make_waypoint_rows(MARKUP, 4 * DAY_S + 14 * HOUR_S, detour, interval_s=60)
    return make_point_layer(rows)


def make_trip_layer(object_count):
    """Return `object_count` objects that make one trip together, which ends in one stay."""
    waypoints = [BERTH, (*QUAY, 1200)]
    return make_point_layer(
        [
            row
            for index in range(object_count)
            for row in make_waypoint_rows(index, index, waypoints)
        ]
    )


def make_visit_layer(rows):
    """Return a table of visits from rows of (object id, place id, start hour, end hour).

    The hours count from midnight on Monday, 1 January 2024.
    """
    monday_s = 1_704_067_200
    return make_memory_layer(
        "None",
        "object_id:string,place_id:string,start_time:double,end_time:double",
        [
            [None, object_id, place_id, monday_s + HOUR_S * start, monday_s + HOUR_S * end]
            for object_id, place_id, start, end in rows
        ],
    )


@pytest.fixture(scope="module")
def render_report(tmp_path_factory):
    """Return a function that runs a tool on a point layer, and returns its `RenderedReport`."""
    path = tmp_path_factory.mktemp("reports") / "report.html"

    def run_and_parse(tool_id, layer):
        layer, parameters = prepare_tool_inputs(tool_id, layer, REPORT=str(path))
        run_tool(tool_id, layer, **parameters)
        return RenderedReport(path)

    return run_and_parse


@pytest.fixture(scope="module")
def get_fleet_report(render_report):
    """Return a function that returns a tool's report on the fleet, and runs each tool only once."""
    return cache(lambda tool_id: render_report(tool_id, make_fleet_layer()))


@pytest.mark.parametrize("tool_id", REPORT_TOOL_IDS)
def test_report_assumes_no_human_subject(get_fleet_report, tool_id):
    report = get_fleet_report(tool_id)

    assert not re.findall(r"(?i)\b(home|work|who|whom)\b", report.text + report.chart_text)


def test_place_report_labels_roles_by_time_of_day_and_layer_keeps_their_values(tmp_path):
    visits = make_visit_layer(
        ("ferry", place_id, 24 * day + start_hour, 24 * day + end_hour)
        for day in range(4)
        for place_id, start_hour, end_hour in (("terminal", 9, 17), ("mooring", 18, 32))
    )

    result = run_tool("placestatistics", visits, REPORT=str(tmp_path / "report.html"))

    report = RenderedReport(tmp_path / "report.html")
    columns = dict(report.get_columns())
    assert columns["Main place"] == ["mooring", "terminal"]
    assert columns["Time of day"] == ["Night", "Weekday daytime"]
    assert columns["Total dwell time (h)"] == ["56", "32"]
    assert not re.findall(r"(?i)home|work", report.text)
    assert read_column(result["BY_OBJECT"], "role") == ["home", "work"]


@pytest.mark.parametrize(
    ("tool_id", "object_count", "expected_text"),
    [
        ("describetracks", 1, "It contains 1 stay and 1 trip."),
        ("tripflows", 1, "The data has 1 trip in 1 flow "),
        ("placestatistics", 1, "The data has 1 visit to 1 place."),
        ("dailyroutine", 1, "The data has the routine of 1 object."),
        ("clustertracks", 1, " found in 1 trip."),
        ("findencounters", 2, "1 pair of objects came within"),
        ("rankpairs", 2, "In a period of 1 day,"),
    ],
)
def test_report_uses_the_singular_for_a_count_of_one(
    render_report, tool_id, object_count, expected_text
):
    report = render_report(tool_id, make_trip_layer(object_count))

    assert expected_text in report.text
    assert not re.findall(r"(?<![\d,.-])1 (?:test |scored )?(?!is\b|was\b)[a-z]+s\b", report.text)


@pytest.mark.parametrize("tool_id", REPORT_TOOL_IDS)
def test_report_uses_the_plural_only_for_other_counts(get_fleet_report, tool_id):
    text = get_fleet_report(tool_id).text

    counted_nouns = re.findall(
        r"(\d[\d,]*) (?:test |scored )?"
        r"(alert|case|cluster|day|encounter|flow|object|pair|place|stay|trip|visit)(s?)\b",
        text,
    )
    assert counted_nouns
    for count, noun, suffix in counted_nouns:
        assert suffix == ("" if count == "1" else "s"), (count, noun)


@pytest.mark.parametrize(
    ("tool_id", "expected_heading"),
    [
        ("describetracks", "Distance travelled (km)"),
        ("tripflows", "Median travel time (min)"),
        ("placestatistics", "Median dwell time (min)"),
        ("findencounters", "Time together (h)"),
        ("rankpairs", "Mean distance (m)"),
        ("evaluatebytime", "auto (%)"),
        ("evaluatenextplace", "Top-1 accuracy (%)"),
        ("evaluateroute", "Median error (m)"),
    ],
)
def test_table_has_units_only_in_its_headings(get_fleet_report, tool_id, expected_heading):
    columns = get_fleet_report(tool_id).get_columns()

    assert expected_heading in dict(columns)
    for heading, cells in columns:
        assert not any(map(QUANTITY_PATTERN.fullmatch, cells)), heading
        if heading.endswith(")") and not heading.endswith("(UTC)"):
            numbers = [NUMBER_PATTERN.fullmatch(cell) for cell in cells if cell != "\N{EN DASH}"]
            assert all(numbers), heading
            assert len({len(number["decimals"] or "") for number in numbers}) <= 1, heading


@pytest.mark.parametrize(
    "tool_id", sorted(set(REPORT_TOOL_IDS) - {"tripflows", "placestatistics", "clustertracks"})
)
def test_page_shows_markup_in_an_object_id_as_text(get_fleet_report, tool_id):
    report = get_fleet_report(tool_id)

    assert MARKUP in report.text
    assert report.body.find(".//i") is None


@pytest.mark.parametrize(
    "tool_id", ["describetracks", "clustertracks", "findencounters", "rankpairs"]
)
def test_chart_escapes_markup_in_an_object_id(get_fleet_report, tool_id):
    chart_text = get_fleet_report(tool_id).chart_text

    assert CHART_MARKUP in chart_text
    assert "<i>" not in chart_text
    assert "%{x}" not in chart_text


def test_place_report_escapes_markup_in_a_place_id(tmp_path):
    visits = make_visit_layer([("ferry", MARKUP, 9, 17)])

    run_tool("placestatistics", visits, REPORT=str(tmp_path / "report.html"))

    report = RenderedReport(tmp_path / "report.html")
    assert f"The most visited place is {MARKUP}, with 1 visit." in report.text
    # It is the tick label of one chart, and the legend entry of the other.
    assert report.chart_text.count(CHART_MARKUP) == 2
    assert "<i>" not in report.chart_text
