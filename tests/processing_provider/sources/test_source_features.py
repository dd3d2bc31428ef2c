"""Tests of `SourceFeatures`, which retrieves input rows again in order to copy them to an output.

It retrieves them either as arrays directly from the file (the columnar path) or as QGIS's features
(the feature path). If the rows have changed since the first read, it must raise an error.
"""

import json
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsGeometry, QgsVectorLayer

from support.delimited_text import write_csv_layer
from support.layers import (
    make_point_layer,
    make_point_rows,
    read_column,
    run_tool,
    save_and_reopen_layer,
)
from support.reading import TWO_TRIP_ROWS, build_trip_records, open_layer_source
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.progress import discard_progress
from trackminer.processing_provider.sources.batch import ReadRequest
from trackminer.processing_provider.sources.source_features import read_rows_and_features

CSV_HEADER = "id,x,y,note"
CSV_ROWS = ["a,10,50,first", "b,11,51,second"]
CHANGED_LAYER_MESSAGE = "The layer 'test' changed while the tool was reading it"
OUTLIER_INDEX = 5


@pytest.fixture
def csv_path(tmp_path):
    return tmp_path / "points.csv"


@pytest.fixture
def csv_features(csv_path):
    """Yield the `SourceFeatures` of a file with `CSV_ROWS`, after the first read."""
    layer = write_csv_layer(csv_path, [CSV_HEADER, *CSV_ROWS])
    request = ReadRequest(("id",), (), True)
    yield read_rows_and_features(open_layer_source(layer), request, discard_progress)[1]
    assert layer.isValid()


@pytest.fixture
def geopackage_path(tmp_path):
    return tmp_path / "points.gpkg"


@pytest.fixture
def geopackage_features(geopackage_path):
    """Yield the `SourceFeatures` of the table `points`, after the first read."""
    layer = save_and_reopen_layer(make_point_layer(TWO_TRIP_ROWS), geopackage_path)
    request = ReadRequest(("id",), ("time",), True)
    yield read_rows_and_features(open_layer_source(layer), request, discard_progress)[1]
    assert layer.isValid()


@pytest.fixture(params=["geojson", "geojsonl"])
def duplicate_id_layer(request, tmp_path):
    """Return two tracks whose object ids, 1 and 2, GDAL also uses as the feature ids.

    The fix at `OUTLIER_INDEX` is an outlier.
    """
    rows = make_point_rows(TWO_TRIP_ROWS)
    rows[OUTLIER_INDEX][0] = "Point(50 50)"
    features = [
        {
            "type": "Feature",
            "properties": {"id": {"a": 1, "b": 2}[object_id], "time": time},
            "geometry": json.loads(QgsGeometry.fromWkt(wkt).asJson()),
        }
        for wkt, object_id, time in rows
    ]
    path = tmp_path / f"points.{request.param}"
    if request.param == "geojson":
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    else:
        path.write_text("\n".join(map(json.dumps, features)))
    return QgsVectorLayer(str(path))


def read_notes_by_feature(source_features):
    """Return the field `note` of all rows, through the feature path."""
    row_index = np.arange(len(source_features.feature_ids))
    return source_features.read_field_values(["note"], row_index, discard_progress)[0]


def read_notes_by_column(source_features):
    """Return the field `note` of all rows, through the columnar path."""
    batches = source_features.iter_column_batches(np.arange(len(source_features.feature_ids)))
    return [note.decode() for columns, *_ in batches for note in columns[-1]]


@pytest.mark.parametrize("read_notes", [read_notes_by_column, read_notes_by_feature])
def test_second_read_ignores_appended_rows(read_notes, csv_features, csv_path):
    write_csv_layer(csv_path, [CSV_HEADER, *CSV_ROWS, "c,12,52,third"])

    assert read_notes(csv_features) == ["first", "second"]


@pytest.mark.parametrize("read_notes", [read_notes_by_column, read_notes_by_feature])
def test_second_read_raises_when_rows_are_reordered(read_notes, csv_features, csv_path):
    modification_time = csv_path.stat().st_mtime + 2
    write_csv_layer(csv_path, [CSV_HEADER, *reversed(CSV_ROWS)])
    # The size is unchanged, and the file system's clock may not have advanced.
    os.utime(csv_path, (modification_time, modification_time))

    with pytest.raises(TrackMinerError, match=CHANGED_LAYER_MESSAGE):
        read_notes(csv_features)


def test_read_field_values_ignores_change_to_another_table(geopackage_features, geopackage_path):
    with closing(sqlite3.connect(geopackage_path, isolation_level=None)) as database:
        database.execute("CREATE TABLE other (value)")

    values = geopackage_features.read_field_values(["id"], np.array([0]), discard_progress)

    assert values == [["a"]]


def test_read_field_values_raises_when_row_is_updated(geopackage_features, geopackage_path):
    gdal.OpenEx(str(geopackage_path), gdal.OF_UPDATE).ExecuteSQL(
        "UPDATE points SET id = 'c' WHERE fid = 1"
    )

    with pytest.raises(TrackMinerError, match=CHANGED_LAYER_MESSAGE):
        geopackage_features.read_field_values(["id"], np.array([0]), discard_progress)


def test_clean_points_copies_correct_rows_when_feature_ids_repeat(duplicate_id_layer):
    result = run_tool("cleanpoints", duplicate_id_layer)

    assert result["OUTPUT"].featureCount() == len(TWO_TRIP_ROWS) - 1
    assert read_column(result["REJECTED"], "time") == [30 * OUTLIER_INDEX]


def test_build_trips_copies_keep_fields_when_feature_ids_repeat(duplicate_id_layer):
    trips = build_trip_records(duplicate_id_layer, KEEP_FIELDS=["id"])

    assert [(trip["object_id"], trip["id"]) for trip in trips] == [(1, 1), (2, 2)]
