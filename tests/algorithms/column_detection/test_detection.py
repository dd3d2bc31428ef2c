"""Tests of `detect_columns` and `read_columns`, on generated tables with known roles."""

import numpy as np
import pytest

from trackminer.algorithms.column_detection.detection import detect_columns, read_columns
from trackminer.algorithms.errors import TrackMinerError

START_TIME = 1_710_892_800


def make_table(object_count=3, spacing_deg=0.1, delay_s=7, fix_count=60):
    """Return the columns time, lon and lat of random walks, and each row's object index."""
    random = np.random.default_rng(1)
    object_index = np.repeat(np.arange(object_count), fix_count)
    walks = random.normal(0, 1e-3, (2, object_count, fix_count)).cumsum(axis=2).reshape(2, -1)
    time = START_TIME + 600 * np.tile(np.arange(fix_count), object_count) + delay_s * object_index
    table = {"time": time, "lon": 10 + walks[0] + spacing_deg * object_index, "lat": 50 + walks[1]}
    return table, object_index


def parse_table(text):
    """Return the columns of `text`, whose cells are separated by "|"."""
    header, *rows = (line.strip().split("|") for line in text.strip().splitlines())
    return {name: np.array(cells) for name, *cells in zip(header, *rows, strict=True)}


@pytest.mark.parametrize(("spacing_deg", "delay_s"), [(0.1, 7), (0, 0)])
def test_detect_columns_finds_unnamed_id_among_unrelated_columns(spacing_deg, delay_s):
    table, object_index = make_table(spacing_deg=spacing_deg, delay_s=delay_s)
    random_values = np.random.default_rng(2).integers(4, size=len(object_index))
    row_numbers = np.arange(len(object_index))

    mapping = detect_columns(table | {"id": row_numbers, "a": random_values, "b": object_index})

    assert mapping.ids == "b"


@pytest.mark.parametrize("value_count", [2, 7, 360])
def test_detect_columns_selects_no_id_when_one_object_has_quality_classes(value_count):
    table, _ = make_table(object_count=1, fix_count=200)
    random = np.random.default_rng(3)
    classes = random.integers(value_count, size=200)
    table["lon"] += random.normal(0, 0.05, 200) * classes / value_count
    table["lon"][0] = -100

    assert detect_columns(table | {"q": classes}).ids == ""


@pytest.mark.parametrize("animal_ids", [["N/A"] * 3, ["0"] * 3, ["Ada", "Bo", ""]])
def test_detect_columns_prefers_collar_when_animal_id_merges_or_omits_objects(animal_ids):
    table, object_index = make_table()
    table |= {"AnimalID": np.array(animal_ids)[object_index], "CollarID": 501 + object_index}

    assert detect_columns(table).ids == "CollarID"


def test_detect_columns_prefers_animal_when_one_tag_was_worn_by_several():
    table, object_index = make_table(delay_s=10**7)
    table |= {"tag_id": object_index // 2, "animal": object_index}

    assert detect_columns(table).ids == "animal"


def test_detect_columns_prefers_objects_to_their_trips():
    table, object_index = make_table()

    assert detect_columns(table | {"a": np.arange(180) // 20, "b": object_index}).ids == "b"


def test_detect_columns_finds_id_when_first_rows_have_one_object():
    table, object_index = make_table(fix_count=8000)

    assert detect_columns(table | {"b": object_index}).ids == "b"


@pytest.mark.parametrize(
    ("text", "expected_columns"),
    [
        (
            "LMT_Date|LMT_Time|Date UTC|Time UTC\n3/20/2024|9:00|3/20/2024|8:00",
            ("Date UTC", "Time UTC"),
        ),
        ("Time|Date\n08:00:00|20.03.2024", ("Date", "Time")),
        ("Date|Time\n2024-03-20|2024-03-20 08:01", ("Time", "")),
        ("date|time\n20240320|80500", ("date", "time")),
        ("ETA|seen\n2024-03-21 08:01|2024-03-20 08:01", ("seen", "")),
        ("event_id|mmsi|a\n1902295519|367000140|1710892800", ("a", "")),
        ("Fix time|when\n45|20/03/24 08:05", ("when", "")),
        ("count|note\n3|soon", ("", "")),
    ],
)
def test_detect_columns_finds_time_and_clock(text, expected_columns):
    mapping = detect_columns(parse_table(text))

    assert (mapping.time, mapping.clock) == expected_columns


@pytest.mark.parametrize(
    "text",
    [
        "ECEF_X [m]|ECEF_Y [m]|Latitude [°]|Longitude [°]\n1|2|-33,5|-70,25",
        "x|y|GPSLat|GPSLon\n1|2|33.5S|70.25W",
        "LATITUDE|N/S|LONGITUDE|E/W\n33.5|S|70.25|W",
        "latitudeE7|longitudeE7\n-335000000|-702500000",
        "dest_lat|dest_lon|veh_lat|veh_lon\n1|2|-33.5|-70.25",
        "纬度|经度\n33°30'S|70°15'00\"W",
        "Position\n-33.5,-70.25",
        "lon_lat\n-70.25 -33.5",
        "coordinates\n[-70.25, -33.5, 12]",
        "geom\nPOINT (-70.25 -33.5)",
        "Location\n70 15 W 33 30 S",
    ],
)
def test_read_columns_returns_same_position_for_each_notation(text):
    table = parse_table(text)

    values = read_columns(table, detect_columns(table))

    assert (values["x"].tolist(), values["y"].tolist()) == ([-70.25], [-33.5])


def test_read_columns_applies_no_value_codes_of_layout():
    table = parse_table("MMSI|BaseDateTime|SOG|COG\n1|2020-06-30|102.3|-49.6\n1|2020-06-30|9|-60.6")

    mapping = detect_columns(table)
    values = read_columns(table, mapping)

    assert (mapping.layout, mapping.speed_unit) == ("MarineCadastre", "knots")
    np.testing.assert_allclose([values["speed"], values["course"]], [[np.nan, 9], [np.nan, 349]])


@pytest.mark.parametrize(
    ("time", "expected_format"), [("05/11/2024 08:00:00", "%d/%m/%Y"), ("2024-11-05 08:00", "")]
)
def test_detect_columns_uses_time_format_of_layout_only_if_it_fits(time, expected_format):
    table = parse_table(f"# Timestamp|Type of mobile|MMSI\n{time}|Class A|219000001")

    assert detect_columns(table).time_format == expected_format


def test_detect_columns_keeps_choices_of_caller():
    table, object_index = make_table()
    table |= {"mmsi": object_index, "speed": object_index, "Other Time": table["time"]}

    mapping = detect_columns(table, ids="", time="other_time", speed_unit="mph", course=None)

    assert (mapping.ids, mapping.time, mapping.speed_unit) == ("", "Other Time", "mph")


def test_detect_columns_raises_error_that_lists_columns_when_choice_is_absent():
    with pytest.raises(TrackMinerError, match=r"'ship'.*`ids`.*time, lon, lat"):
        detect_columns(make_table()[0], ids="ship")


def test_detect_columns_finds_unnamed_id_of_objects_tracked_in_succession():
    table, object_index = make_table(spacing_deg=1, delay_s=10**7)

    assert detect_columns(table | {"b": object_index}).ids == "b"


@pytest.mark.parametrize(
    ("dates", "expected_format"),
    [
        (["3/20/24", "3/21/24"], "%m/%d/%y"),
        (["24-03-20", "24-03-21"], "%y-%m-%d"),
        (["03/04/24", "03/05/24"], ""),
        (["24/03/20", "24/03/20"], ""),
        (["45372.5", "45373.5"], "excel"),
    ],
)
def test_detect_columns_sets_time_format_only_if_one_reading_fits(dates, expected_format):
    assert detect_columns({"Date": np.array(dates)}).time_format == expected_format


def test_detect_columns_pairs_no_clock_with_day_numbers_that_include_time():
    table = parse_table("Date & Time [Local]|Date & Time [GMT]\n43374.00034|43374.292")

    assert detect_columns(table).column_names == {"time": "Date & Time [GMT]"}


@pytest.mark.parametrize(("longitude", "expected_x"), [("116.5117", "field_3"), ("16.5117", "")])
def test_detect_columns_finds_unnamed_coordinates_only_if_order_is_certain(longitude, expected_x):
    table = parse_table(f"field_1|field_2|field_3\n2008-02-02 15:36|39.9212|{longitude}")

    assert detect_columns(table).x == expected_x


@pytest.mark.parametrize(
    ("header", "row", "expected_names"),
    [
        ("Year|Month|Day|Hour|Minute", "2024|3|20|8|15", ("", "")),
        ("Year|Month|Date|Time", "2024|Mar|20|8:15", ("", "")),
        ("Year|DOY|Time", "2024|80|815", ("", "")),
        ("Year|Month|Day|Date|Time", "2024|3|20|20240320|815", ("Date", "Time")),
        ("Year|Month|Day|Timestamp", "2024|3|20|1710922500", ("Timestamp", "")),
    ],
)
def test_detect_columns_selects_no_part_of_split_date_as_time(header, row, expected_names):
    mapping = detect_columns(parse_table(f"{header}\n{row}\n{row}"))

    assert (mapping.time, mapping.clock) == expected_names
