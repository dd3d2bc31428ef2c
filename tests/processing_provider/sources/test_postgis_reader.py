"""A PostGIS table is read completely, and from one snapshot of the database.

The columnar reader queries a table's values directly. The feature reader iterates over QGIS features,
and is the fallback for a filtered layer.
"""

import threading
from dataclasses import replace

import numpy as np
import pytest
from qgis.core import QgsDataSourceUri, QgsFeatureRequest, QgsVectorLayer

from support.layers import read_column, read_records, run_tool
from support.outputs import FIRST_DAY_ROWS
from support.postgis import (
    create_point_table,
    find_postgres_bin_directory,
    open_table_layer,
    run_postgis_server,
)
from support.reading import open_layer_source, to_comparable_dict
from trackminer.algorithms.progress import discard_progress, use_cancel_callback
from trackminer.processing_provider.sources import feature_reader, postgis_reader
from trackminer.processing_provider.sources.batch import ReadRequest
from trackminer.processing_provider.sources.postgis_reader import execute_sql
from trackminer.processing_provider.sources.source import InputSource
from trackminer.processing_provider.sources.source_features import build_features

pytestmark = pytest.mark.skipif(not find_postgres_bin_directory(), reason="needs Debian's PostGIS")

MIXED_TYPE_ROW_COUNT = 499
VERSIONED_ROW_COUNT = 200


@pytest.fixture(scope="module")
def connection():
    """Yield the connection string of a database whose table "ships" holds `FIRST_DAY_ROWS`."""
    with run_postgis_server() as connection_string:
        create_point_table(connection_string, "ships", FIRST_DAY_ROWS)
        yield connection_string


@pytest.fixture(scope="module")
def mixed_type_table(connection):
    """Return a table with a column of each type, NULL values, empty pages and quotes in names."""
    execute_sql(
        connection,
        """CREATE TABLE "it's ""odd" AS SELECT n AS key, nullif(n % 7, 0)::int2 AS small,
        n * 9007199254740993 % 999 - 9007199254740993 AS big, nullif(n % 5, 0) / 3::float8 AS real,
        (ARRAY['a', '', NULL, '船 "1",\n'])[n % 4 + 1] AS "a ""name", nullif(n % 3, 0) = 1 AS flag,
        '2024-03-01 08:00+02'::timestamptz + nullif(n % 9, 0) * interval '1.2345678 s' AS zoned,
        '2024-03-01 08:00'::timestamp + n * interval '1 min' AS local,
        date '2024-03-01' + nullif(n % 4, 0) AS day,
        nullif(n % 6, 0) / 7::float4 AS double,
        (n / 7.0)::float4 AS single,
        round(n / 7.0, 3) AS exact,
        ST_SetSRID(ST_MakePoint(nullif(n % 11, 0) / 7::float8, 50, n), 4326)
        ::geometry(PointZ, 4326) AS geom
        FROM generate_series(1, 900) AS n; DELETE FROM "it's ""odd" WHERE key BETWEEN 200 AND 600;
        ALTER TABLE "it's ""odd" ADD PRIMARY KEY (key)""",
    )
    uri = QgsDataSourceUri(connection)
    uri.setDataSource("public", "it's \"odd", "geom", "", "key")
    return QgsVectorLayer(uri.uri(), "mixed types", "postgres")


@pytest.fixture
def versioned_layer(connection):
    """Yield a table of several pages that holds one track, and a column "version" that is 0."""
    execute_sql(
        connection,
        f"""CREATE TABLE versioned WITH (fillfactor = 20) AS SELECT n AS key, 'ship' AS id,
        0 AS version, '2024-03-01 08:00Z'::timestamptz + n * interval '1 min' AS time,
        ST_SetSRID(ST_MakePoint(10 + n / 1000.0, 50), 4326)::geometry(Point, 4326) AS geom
        FROM generate_series(1, {VERSIONED_ROW_COUNT}) AS n;
        ALTER TABLE versioned ADD PRIMARY KEY (key)""",
    )
    yield open_table_layer(connection, "versioned")
    execute_sql(connection, "DROP TABLE versioned")


def make_full_request(layer):
    return ReadRequest(tuple(layer.fields().names()), (), True, needs_feature_ids=True)


def require_columnar_reader(monkeypatch, page_count_per_batch):
    """Make the feature reader fail, and the columnar reader read in small batches."""
    monkeypatch.setattr(feature_reader, "read_feature_batches", None)
    monkeypatch.setattr(postgis_reader, "N_PAGES_PER_BATCH", page_count_per_batch)


def test_all_features_are_copied_when_primary_key_includes_time(connection):
    output = run_tool("cleanpoints", open_table_layer(connection, "ships"))["OUTPUT"]

    assert output.featureCount() == len(FIRST_DAY_ROWS)


def test_keep_fields_are_copied_when_primary_key_includes_time(connection):
    layer = open_table_layer(connection, "ships")

    stays = run_tool("detectstays", layer, KEEP_FIELDS=["time"])["OUTPUT"]

    assert read_column(stays, "time") == read_column(stays, "start_time") != []


def test_read_rows_gives_same_values_with_both_readers(mixed_type_table, monkeypatch):
    source = open_layer_source(mixed_type_table)
    request = make_full_request(mixed_type_table)
    feature_rows = replace(source, columnar_reader=None).read_rows(request, discard_progress)
    require_columnar_reader(monkeypatch, page_count_per_batch=2)

    columnar_rows = source.read_rows(request, discard_progress)

    assert len(columnar_rows) == MIXED_TYPE_ROW_COUNT
    assert to_comparable_dict(columnar_rows) == to_comparable_dict(feature_rows)


def test_build_features_reproduces_features_from_columns(mixed_type_table, monkeypatch):
    require_columnar_reader(monkeypatch, page_count_per_batch=2)
    source = open_layer_source(mixed_type_table)
    snapshot = source.read_snapshot(make_full_request(mixed_type_table), discard_progress)

    features = build_features(snapshot, np.arange(MIXED_TYPE_ROW_COUNT), mixed_type_table.fields())

    for feature, expected in zip(features, mixed_type_table.getFeatures(), strict=True):
        assert feature.id() == expected.id()
        assert feature.attributes() == expected.attributes()
        assert feature.geometry().asWkt() == expected.geometry().asWkt()


def test_read_rows_sees_one_snapshot_during_concurrent_updates(
    connection, versioned_layer, monkeypatch
):
    require_columnar_reader(monkeypatch, page_count_per_batch=1)
    source = open_layer_source(versioned_layer)
    stop_event = threading.Event()
    observed_versions = set()

    def update_until_stopped():
        while not stop_event.wait(0.005):
            execute_sql(connection, "UPDATE versioned SET version = version + 1")

    writer_thread = threading.Thread(target=update_until_stopped)
    writer_thread.start()
    try:
        while len(observed_versions) < 4 and writer_thread.is_alive():
            rows = source.read_rows(ReadRequest(("key", "version"), (), True), discard_progress)

            assert sorted(rows.get_labels("key")) == list(range(1, VERSIONED_ROW_COUNT + 1))
            versions = set(rows.get_labels("version"))
            assert len(versions) == 1
            observed_versions |= versions
    finally:
        stop_event.set()
        writer_thread.join()
    assert len(observed_versions) == 4


@pytest.mark.parametrize("reader", ["columnar", "feature"])
@pytest.mark.parametrize("copy_target", ["memory layer", "GeoPackage", "KEEP_FIELDS"])
def test_copied_attributes_come_from_same_snapshot_as_tracks(
    connection, versioned_layer, reader, copy_target, tmp_path, monkeypatch
):
    if reader == "feature":
        versioned_layer.setSubsetString("key > 0")
    tool_id, parameters = {
        "memory layer": ("cleanpoints", {"REJECT_IF": "version = 1"}),
        "GeoPackage": ("cleanpoints", {"OUTPUT": str(tmp_path / "clean.gpkg")}),
        "KEEP_FIELDS": ("buildtrips", {"KEEP_FIELDS": ["version"], "POINTS": None}),
    }[copy_target]
    unchanged_copy = versioned_layer.materialize(QgsFeatureRequest())
    expected_rows = read_records(run_tool(tool_id, unchanged_copy, **parameters)["OUTPUT"])
    collect_batches = InputSource._collect_batches

    def collect_batches_and_change_table(*arguments):
        rows = collect_batches(*arguments)
        execute_sql(
            connection, "UPDATE versioned SET version = 1; DELETE FROM versioned WHERE key = 5"
        )
        return rows

    monkeypatch.setattr(InputSource, "_collect_batches", collect_batches_and_change_table)

    output = run_tool(tool_id, versioned_layer, **parameters)["OUTPUT"]

    assert read_records(output) == expected_rows != []


def test_cancellation_stops_query_on_server(connection):
    def raise_cancellation(_):
        raise InterruptedError("canceled by the test")

    with (
        use_cancel_callback(raise_cancellation),
        pytest.raises(InterruptedError, match="canceled by the test"),
    ):
        list(postgis_reader._iter_query_rows(connection, "SELECT pg_sleep(30)"))

    query = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert execute_sql(connection, query) == []
