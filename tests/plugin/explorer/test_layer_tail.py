"""Reading only the new rows of a CSV file, a GeoPackage and a PostGIS table."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from osgeo import ogr
from qgis.core import QgsCoordinateReferenceSystem, QgsVectorLayer

from support.delimited_text import POINT_SETTINGS
from support.layers import make_point_layer, save_and_reopen_layer
from support.postgis import find_postgres_bin_directory, open_table_layer, run_postgis_server
from support.tracks import BASE_TIME
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.progress import discard_progress
from trackminer.plugin.explorer.layer_tail import LayerTail
from trackminer.plugin.explorer.table_tail import KeyCursor
from trackminer.processing_provider.readers.track_fields import TrackFields
from trackminer.processing_provider.sources.postgis_reader import execute_sql

HEADER = "id,time,x,y\n"
FIRST_LINE = "7,2024-03-01T00:00:00Z,10.5,50\n"
SECOND_LINE = "7,2024-03-01T00:01:00Z,10.625,50.125\n"
SECOND_FIX = (7, 60, 10.625, 50.125)


def open_tail(layer, **options):
    return LayerTail(layer, TrackFields("id", "time", **options))


def read_fixes(tail):
    """Return the new fixes as (id, seconds after `BASE_TIME`, x, y)."""
    tracks = tail.read_new_tracks(discard_progress)
    if tracks is None:
        return []
    columns = (tracks.object_ids[tracks.track], tracks.time - BASE_TIME, tracks.x, tracks.y)
    return list(zip(*(column.tolist() for column in columns), strict=True))


class CsvFeed:
    """A file with `text`, and a tail that has read it."""

    def __init__(
        self, directory, text=HEADER + FIRST_LINE, settings="", encoding="utf-8", **options
    ):
        self.path = directory / "live feed.csv"
        self.path.write_bytes(text.encode(encoding))
        uri = f"{self.path.as_uri()}?{POINT_SETTINGS}{settings}"
        self.layer = QgsVectorLayer(uri, "feed", "delimitedtext")
        self.tail = open_tail(self.layer, **options)
        assert read_fixes(self.tail)

    def append_and_read(self, content):
        with self.path.open("ab") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
        return read_fixes(self.tail)


@pytest.mark.parametrize("length", [0, 1, 12, 27, len(SECOND_LINE) - 1])
def test_csv_tail_returns_half_written_line_once_it_is_complete(tmp_path, length):
    feed = CsvFeed(tmp_path, HEADER + FIRST_LINE + SECOND_LINE[:length])

    assert feed.append_and_read("") == []
    assert feed.append_and_read(SECOND_LINE[length:]) == [SECOND_FIX]
    assert feed.append_and_read("") == []


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16-le"])
def test_csv_tail_joins_character_that_is_split_between_writes(tmp_path, encoding):
    qt_name = encoding.replace("-le", "le")
    feed = CsvFeed(tmp_path, settings=f"&encoding={qt_name}", encoding=encoding)
    content = SECOND_LINE.replace("7", "\u62d6\u8f6e").encode(encoding)

    assert feed.append_and_read(content[:1]) == []
    assert feed.append_and_read(content[1:]) == [("\u62d6\u8f6e", *SECOND_FIX[1:])]


def test_csv_tail_waits_for_end_of_multiline_cell(tmp_path):
    feed = CsvFeed(tmp_path, f"note,{HEADER},{FIRST_LINE}")

    assert feed.append_and_read('"first line\n') == []
    assert feed.append_and_read(f'second line",{SECOND_LINE}') == [SECOND_FIX]


def test_csv_tail_keeps_layer_settings_filter_and_leading_zeros(tmp_path):
    text = "Title\r\nid;time;x;y\r\n7;2024-03-01T00:00:00Z;10,5;50\r\n"
    settings = "&delimiter=;&decimalPoint=,&skipLines=1&subset=y%20%3C%2060"
    feed = CsvFeed(tmp_path, text, settings)

    fixes = feed.append_and_read("007;2024-03-01T00:01:00Z;1,5;2\n8;2024-03-01T00:01:00Z;1;70\n")

    assert fixes == [("007", 60, 1.5, 2)]


def test_csv_tail_restarts_when_file_is_replaced(tmp_path):
    feed = CsvFeed(tmp_path)

    feed.path.write_text(HEADER + SECOND_LINE)

    assert read_fixes(feed.tail) == [SECOND_FIX]


def test_csv_tail_reports_missing_file_and_continues_when_it_returns(tmp_path):
    feed = CsvFeed(tmp_path)

    feed.path.unlink()
    with pytest.raises(TrackMinerError, match="cannot be read"):
        read_fixes(feed.tail)

    assert feed.append_and_read(HEADER + FIRST_LINE + SECOND_LINE) == [SECOND_FIX]


def test_csv_tail_reports_batch_without_usable_row_and_continues(tmp_path):
    feed = CsvFeed(tmp_path)

    with pytest.raises(TrackMinerError, match="soon"):
        feed.append_and_read("7,soon,10,50\n")

    assert feed.append_and_read(SECOND_LINE) == [SECOND_FIX]


@pytest.mark.parametrize(("first_date", "next_date"), [("29/02", "01/03"), ("02/29", "03/01")])
def test_csv_tail_keeps_day_month_order_of_earlier_rows(tmp_path, first_date, next_date):
    feed = CsvFeed(tmp_path, f"{HEADER}7,{first_date}/2024 23:59,10,50\n")

    assert feed.append_and_read(f"7,{next_date}/2024 00:01,10.625,50.125\n") == [SECOND_FIX]


def test_csv_tail_continues_through_repeated_hour(tmp_path):
    feed = CsvFeed(
        tmp_path, f"{HEADER}7,2024-10-27 01:50,10,50\n", time_zone=ZoneInfo("Europe/Paris")
    )

    times = [
        feed.append_and_read(f"7,2024-10-27 {clock},10,50\n")[0][1]
        for clock in ("02:10", "02:30", "02:50", "02:10")
    ]

    start_time = datetime(2024, 10, 27, 0, 10, tzinfo=UTC).timestamp() - BASE_TIME
    assert times == [start_time + 1200 * index for index in range(4)]


def test_csv_tail_follows_file_that_ogr_has_opened(tmp_path):
    feed = CsvFeed(tmp_path)
    layer = QgsVectorLayer(f"{feed.path}|option:X_POSSIBLE_NAMES=x|option:Y_POSSIBLE_NAMES=y")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    feed.tail = open_tail(layer)

    assert len(feed.append_and_read(SECOND_LINE[:-3])) == 1
    assert feed.append_and_read(SECOND_LINE[-3:]) == [("7", *SECOND_FIX[1:])]


@pytest.mark.parametrize("subset", ["", "id <> 'excluded'"])
def test_geopackage_tail_returns_each_row_once(tmp_path, subset):
    path = tmp_path / "feed.gpkg"
    layer = save_and_reopen_layer(make_point_layer([("a", 0, 0, 0)]), path)
    layer.setSubsetString(subset)
    tail = open_tail(layer)

    def append_and_read(minute):
        with ogr.Open(str(path), update=True) as dataset:
            table = dataset.GetLayer()
            for object_id in ("a", "excluded") if subset else ("a",):
                feature = ogr.Feature(table.GetLayerDefn())
                feature["id"] = object_id
                feature["time"] = f"2024-03-01T00:0{minute}:00Z"
                feature.SetGeometry(ogr.CreateGeometryFromWkt("POINT (10 50)"))
                table.CreateFeature(feature)
        return [fix[:2] for fix in read_fixes(tail)]

    assert append_and_read(1) == [("a", 0), ("a", 60)]
    assert append_and_read(2) == [("a", 120)]
    assert read_fixes(tail) == []


def test_layer_tail_refuses_memory_layer():
    with pytest.raises(TrackMinerError, match="GeoPackage, a CSV file or a PostGIS table"):
        open_tail(make_point_layer([("a", 0, 0, 0)]))


def test_key_cursor_awaits_missing_key_until_timeout():
    cursor = KeyCursor()

    cursor.add_keys(np.array([1, 2, 4]), time=0)
    waiting_state = (cursor.watermark, cursor.read_keys)
    cursor.add_keys(np.zeros(0, dtype=int), time=61)

    assert waiting_state == (2, {4})
    assert (cursor.watermark, cursor.read_keys) == (4, set())


@pytest.fixture(scope="module")
def connection():
    if not find_postgres_bin_directory():
        pytest.skip("needs Debian's PostGIS")
    with run_postgis_server() as connection_string:
        yield connection_string


def insert_fix(connection, table, key, minute):
    time_sql = f"'2024-03-01T00:{minute:02}:00Z'"
    execute_sql(
        connection,
        f"INSERT INTO {table} VALUES ({key}, 7, {time_sql}, 'SRID=4326;POINT(10.625 50.125)')",
    )


def create_table(connection, table, time_type, primary_key):
    execute_sql(
        connection,
        f"CREATE TABLE {table} (key bigint, id int, time {time_type}, "
        f"geom geometry(Point, 4326), PRIMARY KEY ({primary_key}))",
    )
    insert_fix(connection, table, key=1, minute=0)
    return open_table_layer(connection, table)


def test_postgis_tail_returns_row_that_commits_after_higher_key(connection):
    layer = create_table(connection, "keyed", "timestamptz", "key")
    tail = open_tail(layer)
    read_fixes(tail)

    insert_fix(connection, "keyed", key=3, minute=2)
    higher_key_fixes = read_fixes(tail)
    insert_fix(connection, "keyed", key=2, minute=1)

    assert [fix[1] for fix in higher_key_fixes] == [120]
    assert read_fixes(tail) == [SECOND_FIX]
    assert read_fixes(tail) == []


@pytest.mark.parametrize("time_type", ["timestamp", "timestamptz"])
def test_postgis_tail_follows_time_field_without_integer_key(connection, time_type):
    table = f"by_{time_type}"
    layer = create_table(connection, table, time_type, "id, time")
    insert_fix(connection, table, key=0, minute=30)
    tail = open_tail(layer)
    read_fixes(tail)

    insert_fix(connection, table, key=0, minute=25)

    assert sorted(fix[1] for fix in read_fixes(tail)) == [1500, 1800]
    assert read_fixes(tail) == []
