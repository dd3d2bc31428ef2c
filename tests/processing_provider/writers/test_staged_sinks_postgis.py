"""An output replaces a PostGIS table only if its run succeeds.

A run writes to a staging table, named `trackminer_*`, and its commit renames that table.
"""

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.layers import DEFAULT_FIELD_PARAMETERS, read_column, run_tool
from support.outputs import (
    CANCELED_MESSAGE,
    OVERWRITES_INPUT_MESSAGE,
    make_canceling_feedback,
    make_day_layer,
    run_tool_with_callback,
    select_day_rows,
)
from support.postgis import (
    create_point_table,
    find_postgres_bin_directory,
    open_table_layer,
    run_postgis_server,
)
from trackminer.processing_provider.sources.postgis_reader import execute_sql
from trackminer.processing_provider.writers.staged_sinks import StagedPostgresTable

pytestmark = pytest.mark.skipif(not find_postgres_bin_directory(), reason="needs Debian's PostGIS")

INPUT_ROWS = select_day_rows(0, 1, 2)


@pytest.fixture(scope="module")
def connection():
    """Yield the connection string of a database whose table "ships" holds `INPUT_ROWS`."""
    with run_postgis_server() as connection_string:
        create_point_table(connection_string, "ships", INPUT_ROWS)
        yield connection_string


def format_destination(connection, table, has_geometry=True):
    return f'postgres://{connection} table="public"."{table}"' + (" (geom)" if has_geometry else "")


def list_tables(connection):
    query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"
    return [table for [table] in execute_sql(connection, query)]


def list_staging_tables(connection):
    return [table for table in list_tables(connection) if table.startswith("trackminer")]


@pytest.mark.parametrize(
    "template",
    ['postgis:{} table="ships" (geom)', 'postgres://{} port=5432 table="public"."ships" (geom)'],
)
def test_output_does_not_overwrite_table_that_input_reads(connection, template):
    query_uri = f"{connection} key='id,time' table=\"(SELECT * FROM ships)\" (geom)"

    for layer in (open_table_layer(connection, "ships"), QgsVectorLayer(query_uri, "", "postgres")):
        with pytest.raises(QgsProcessingException, match=OVERWRITES_INPUT_MESSAGE):
            run_tool("detectstays", layer, OUTPUT=template.format(connection))

    assert open_table_layer(connection, "ships").featureCount() == len(INPUT_ROWS)


def test_run_creates_and_replaces_table_that_another_tool_can_read(connection):
    output = format_destination(connection, "my stays")

    for layer in (make_day_layer(0, 1), make_day_layer(2)):
        expected_times = read_column(run_tool("detectstays", layer)["OUTPUT"], "start_time")

        uri = run_tool("detectstays", layer, OUTPUT=output)["OUTPUT"]

        assert read_column(open_table_layer(connection, "my stays"), "start_time") == expected_times
    assert run_tool("placeflows", uri)["NUM_FLOWS"] > 0


def test_canceled_run_keeps_old_table(connection):
    output = format_destination(connection, "canceled")
    old_row_count = run_tool("detectstays", make_day_layer(0), OUTPUT=output)["NUM_STAYS"]
    expected_tables = list_tables(connection)

    with pytest.raises(QgsProcessingException, match=CANCELED_MESSAGE):
        run_tool("detectstays", make_day_layer(0, 1), make_canceling_feedback(94), OUTPUT=output)

    assert list_tables(connection) == expected_tables
    assert execute_sql(connection, "SELECT count(*) FROM canceled") == [[old_row_count]]


def test_update_replaces_table_of_previous_result(connection):
    output = format_destination(connection, "daily", has_geometry=False)
    previous = run_tool("dailycooccurrence", make_day_layer(0), OUTPUT=output)["OUTPUT"]

    results = run_tool("dailycooccurrence", make_day_layer(1), PREVIOUS=previous, OUTPUT=output)

    assert results["NUM_ROWS"] == 6  # three pairs on each of two days
    assert list_staging_tables(connection) == []


def test_bundled_model_writes_table(connection):
    layer = open_table_layer(connection, "ships")
    output = format_destination(connection, "pairs", has_geometry=False)

    run_tool("points_to_companions", layer, **DEFAULT_FIELD_PARAMETERS, ranked_pairs=output)

    assert open_table_layer(connection, "pairs", has_geometry=False).featureCount() == 3
    assert list_staging_tables(connection) == []


def test_commit_is_refused_when_concurrent_run_replaced_table(connection):
    output = format_destination(connection, "stays")
    other_results = {}

    def run_other_tool():
        other_results.update(run_tool("detectstays", make_day_layer(0), OUTPUT=output))

    with pytest.raises(QgsProcessingException, match=r"Another run changed .*stays"):
        run_tool_with_callback("detectstays", make_day_layer(0, 1), run_other_tool, OUTPUT=output)

    assert execute_sql(connection, "SELECT count(*) FROM stays") == [[other_results["NUM_STAYS"]]]


def test_commit_drops_staging_table_of_killed_run(connection, monkeypatch):
    def raise_simulated_kill(self):
        raise RuntimeError("simulated kill")

    output = format_destination(connection, "visits")
    with monkeypatch.context() as patches:
        patches.setattr(StagedPostgresTable, "commit_output", raise_simulated_kill)
        patches.setattr(StagedPostgresTable, "close", lambda self: None)
        with pytest.raises(QgsProcessingException, match="simulated kill"):
            run_tool("detectstays", make_day_layer(0), OUTPUT=output)
    assert len(list_staging_tables(connection)) == 1

    run_tool("detectstays", make_day_layer(0), OUTPUT=output)

    assert list_staging_tables(connection) == []
