"""Tests of the tool "Watch list", which raises alerts for events that are rare in its training data.

The training data is INPUT before START, or a saved model (MODEL). The tool scores INPUT after START,
or the layer CURRENT. Rows are (object id, seconds, meters east, meters north).
"""

import html
import re

import pytest
from qgis.core import QgsProcessingException

from support.layers import (
    format_iso_time,
    make_memory_layer,
    make_point_rows,
    read_column,
    read_records,
    run_tool,
)
from support.report_pages import read_report_body
from support.tracks import make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.data.reported_values import SPEED_UNITS
from trackminer.algorithms.timestamps.time_zones import DAY_S

GROUNDED_SHIP_ID = 99
GROUNDED_SHIP_NAME = "<b>Liz & 拖轮</b>"
TRAINING_ROWS = [
    row
    for ship_id in range(30)
    for row in make_waypoint_rows(
        ship_id,
        9000 * ship_id,
        [(0, 3 * ship_id), (20_000, 3 * ship_id, 1800)],
        speed_mps=5,
        interval_s=60,
    )
]
"""Thirty ships that pass through a 20 km channel without stopping, within four days."""
GROUNDED_ROWS = make_waypoint_rows(
    GROUNDED_SHIP_ID, 9 * DAY_S, [(0, 45), (9000, 45, 7200)], speed_mps=5, interval_s=60
)
"""A ship that stops in the channel for two hours, 1800 s after it enters on the tenth day."""


def make_ship_layer(rows):
    """Return a layer of `rows`, in whose field "name" only the grounded ship has a value."""
    feature_rows = [
        [wkt, ship_id, time, GROUNDED_SHIP_NAME if ship_id == GROUNDED_SHIP_ID else None]
        for wkt, ship_id, time in make_point_rows(rows)
    ]
    return make_memory_layer("Point", "id:long,time:string,name:string", feature_rows)


@pytest.fixture(scope="module")
def all_ships():
    return make_ship_layer(TRAINING_ROWS + GROUNDED_ROWS)


@pytest.fixture(scope="module")
def start_time_result(all_ships, tmp_path_factory):
    """Return the result when START separates the grounded ship from the training data."""
    return run_tool(
        "watchlist",
        all_ships,
        START=format_iso_time(8 * DAY_S),
        NAME_FIELD="name",
        REPORT=str(tmp_path_factory.mktemp("watch_list") / "report.html"),
    )


@pytest.fixture(scope="module")
def current_layer_result():
    """Return the result when the grounded ship is in CURRENT only."""
    return run_tool(
        "watchlist", make_ship_layer(TRAINING_ROWS), CURRENT=make_ship_layer(GROUNDED_ROWS)
    )


@pytest.fixture
def damaged_model_path(tmp_path):
    path = tmp_path / "ships.tmm"
    path.write_text("no model")
    return path


def test_watch_list_raises_one_alert_for_grounded_ship(start_time_result):
    [alert] = read_records(start_time_result["OUTPUT"])

    assert alert["object_name"] == GROUNDED_SHIP_NAME
    assert alert["reason"] == "unusual stop"
    assert alert["start_time"] == 9 * DAY_S + 1800
    assert read_column(start_time_result["RANKING"], "n_events") == [1]
    assert start_time_result["PATHS"].featureCount() == 1


def test_watch_list_report_shows_escaped_name_and_explanation(start_time_result):
    body = read_report_body(start_time_result["REPORT"])

    assert html.escape(GROUNDED_SHIP_NAME) in body
    assert GROUNDED_SHIP_NAME not in body
    assert "none of the 30 trips" in body


def test_model_updated_in_place_gives_same_alerts_as_training_data(current_layer_result, tmp_path):
    model_path = str(tmp_path / "ships.tmm")
    first_half = make_ship_layer(TRAINING_ROWS[: len(TRAINING_ROWS) // 2])
    run_tool("watchlist", first_half, SAVED_MODEL=model_path)

    update_result = run_tool(
        "watchlist", make_ship_layer(TRAINING_ROWS), MODEL=model_path, SAVED_MODEL=model_path
    )
    result = run_tool("watchlist", MODEL=model_path, CURRENT=make_ship_layer(GROUNDED_ROWS))

    assert re.search(r"Added [\d,]+ ", update_result["log"])
    assert read_records(result["OUTPUT"]) == read_records(current_layer_result["OUTPUT"]) != []
    assert [path.name for path in tmp_path.iterdir()] == ["ships.tmm"]


def test_watch_list_raises_without_training_data_or_model():
    with pytest.raises(QgsProcessingException, match=r"no training data\. Choose.*INPUT.*MODEL"):
        run_tool("watchlist")


def test_watch_list_raises_for_damaged_model(damaged_model_path):
    with pytest.raises(QgsProcessingException, match=r"ships\.tmm is damaged"):
        run_tool("watchlist", MODEL=str(damaged_model_path))

    assert damaged_model_path.read_text() == "no model"


def test_watch_list_raises_when_report_is_symlink_to_model(damaged_model_path, tmp_path):
    report_path = tmp_path / "link.html"
    report_path.symlink_to(damaged_model_path)

    with pytest.raises(QgsProcessingException, match=r"\(REPORT\) would overwrite .*\(MODEL\)"):
        run_tool("watchlist", MODEL=str(damaged_model_path), REPORT=str(report_path))

    assert damaged_model_path.read_text() == "no model"


@pytest.mark.parametrize(
    ("start_day", "message"), [(20, "nothing was scored"), (-1, "there is no training data")]
)
def test_watch_list_warns_when_start_is_outside_data(all_ships, start_day, message):
    result = run_tool("watchlist", all_ships, START=format_iso_time(start_day * DAY_S))

    assert message in result["log"]


def test_watch_list_excludes_current_tracks_from_training_data(all_ships, current_layer_result):
    result = run_tool("watchlist", all_ships, CURRENT=make_ship_layer(GROUNDED_ROWS))

    assert read_records(result["OUTPUT"]) == read_records(current_layer_result["OUTPUT"])


@pytest.mark.parametrize("is_learning", [False, True])
def test_watch_list_saves_current_tracks_only_with_learn_current(is_learning, tmp_path):
    model_path = tmp_path / "ships.tmm"
    parameters = {} if is_learning else {"LEARN_CURRENT": False}

    run_tool(
        "watchlist",
        make_ship_layer(TRAINING_ROWS),
        CURRENT=make_ship_layer(GROUNDED_ROWS),
        SAVED_MODEL=str(model_path),
        **parameters,
    )

    expected_count = len(TRAINING_ROWS) + is_learning * len(GROUNDED_ROWS)
    assert tm.load(model_path).history.n_fixes == expected_count


def test_watch_list_report_shows_local_time_and_position(all_ships, tmp_path):
    result = run_tool(
        "watchlist",
        all_ships,
        START=format_iso_time(8 * DAY_S),
        LOCAL_ZONE="Asia/Shanghai",
        REPORT=str(tmp_path / "report.html"),
    )

    body = read_report_body(result["REPORT"])
    assert "2024-03-10 08:30:00 CST" in body
    assert re.search(r"50\.000\d°N 10\.12\d\d°E", body)


def test_watch_list_reports_assigned_route_with_route_field():
    rows = TRAINING_ROWS + [
        (ship_id + 30, time_s, x, y + 2000) for ship_id, time_s, x, y in TRAINING_ROWS
    ]
    rows += make_waypoint_rows(99, 9 * DAY_S, [(0, 2045), (20_000, 2045)], 5, 60)
    feature_rows = [
        [*row, "north" if 30 <= row[1] < 60 else "south"] for row in make_point_rows(rows)
    ]
    layer = make_memory_layer("Point", "id:long,time:string,line:string", feature_rows)

    result = run_tool("watchlist", layer, START=format_iso_time(8 * DAY_S), ROUTE_FIELD="line")

    [alert] = read_records(result["OUTPUT"])
    assert "off its assigned route" in alert["explanation"]


def run_with_rules(limit, flag, **parameters):
    """Score one ship at 18 km/h, whose channel crosses a zone with the values `limit` and `flag`."""
    x, y = to_lon_lat([2000, 4000, 4000, 2000, 2000], [-500, -500, 500, 500, -500])
    polygon = f"Polygon(({', '.join(map('{} {}'.format, x, y))}))"
    zones = make_memory_layer(
        "Polygon",
        "name:string,limit:string,limit_mph:string,closed:string",
        [[None, "empty", "1", "1", "yes"], [polygon, "Basin", limit, limit, flag]],
    )
    ship = make_ship_layer([row for row in TRAINING_ROWS if row[0] == 0])
    return run_tool("watchlist", ship, RULE_ZONES=zones, ZONE_FIELD="name", **parameters)


@pytest.mark.parametrize(
    ("limit", "parameters", "expected_text"),
    [
        ("7,5", {"SPEED_LIMIT_UNIT": SPEED_UNITS.index("km/h")}, "7.5 km/h"),
        ("5", {"SPEED_LIMIT_UNIT": SPEED_UNITS.index("knots")}, "9.3 km/h"),
        ("10", {"KNOTS": True}, "5.4 kn"),
        ("7.5E+00 km/h", {}, "7.5 km/h"),
        ("\uff17\uff0e\uff15 km/h", {}, "7.5 km/h"),
        ("5 knots", {}, "9.3 km/h"),
        ("10", {"SPEED_LIMIT_FIELD": "limit_mph"}, "16 km/h"),
    ],
)
def test_watch_list_reads_speed_limit_in_its_unit(limit, parameters, expected_text):
    result = run_with_rules(limit, None, **{"SPEED_LIMIT_FIELD": "limit", **parameters})

    [explanation] = read_column(result["OUTPUT"], "explanation")
    assert explanation.endswith(f"The limit in the zone 'Basin' is {expected_text}.")


@pytest.mark.parametrize(
    ("flag", "field", "expected_count"),
    [("Yes", "closed", 1), ("no", "closed", 0), (None, "closed", 0), ("no", "", 1)],
)
def test_watch_list_reports_forbidden_zone_by_flag_or_by_default(flag, field, expected_count):
    result = run_with_rules(None, flag, FORBIDDEN_FIELD=field)

    assert read_column(result["OUTPUT"], "reason") == ["forbidden zone"] * expected_count


@pytest.mark.parametrize("parameter_id", ["SPEED_LIMIT_FIELD", "FORBIDDEN_FIELD"])
def test_watch_list_raises_for_unreadable_rule(parameter_id):
    with pytest.raises(QgsProcessingException, match=rf"{parameter_id}\) contains '-5'"):
        run_with_rules("-5", None, **{parameter_id: "limit"})
