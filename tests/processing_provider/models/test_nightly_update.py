"""Tests of the model `nightly_update`, which extends the tables of one GeoPackage together."""

import json
import os
import shutil
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest
from qgis.core import QgsProcessingException

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    make_point_layer,
    run_tool,
    save_and_reopen_layer,
)
from support.outputs import CANCELED_MESSAGE, make_canceling_feedback, query_rows, read_directory
from support.port import BERTH_BOXES, NIGHT_ROWS, make_box_layer
from trackminer import algorithms as tm

TABLES = ("stays", "places", "trips", "port_calls", "alerts")
KILLED_RUN_SCRIPT = """
import json, os, signal, sys
from trackminer.plugin import standalone
from trackminer.processing_provider.datasources import containers
standalone.start()
import processing

def create_marker_or_kill(dataset, source, create_marker=containers._create_marker):
    if source.table == "alerts":
        os.kill(os.getpid(), signal.SIGKILL)
    create_marker(dataset, source)

containers._create_marker = create_marker_or_kill
processing.run("trackminer:nightly_update", json.loads(sys.argv[1]))
"""
"""Runs the model, and kills its own process in the transaction, after all other tables are written."""


def run_night(night, directory, feedback=None, **parameters):
    parameters = {
        **DEFAULT_FIELD_PARAMETERS,
        "GEOPACKAGE": str(directory / "port.gpkg"),
        **parameters,
    }
    return run_tool("nightly_update", make_point_layer(NIGHT_ROWS[night]), feedback, **parameters)


def read_tables(directory):
    return {
        table: query_rows(directory / "port.gpkg", f"SELECT * FROM {table}") for table in TABLES
    }


@pytest.fixture(scope="module")
def first_night_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("first_night")
    run_night(0, directory)
    return directory


@pytest.fixture
def directory(first_night_directory, tmp_path):
    """Return a copy of the directory with the results of the first night."""
    return shutil.copytree(first_night_directory, tmp_path / "results")


def test_model_writes_zone_visits_and_reports_on_request(tmp_path):
    run_night(
        0, tmp_path, ZONES=make_box_layer(BERTH_BOXES), day_sheets=str(tmp_path / "days.html")
    )

    tables = query_rows(tmp_path / "port.gpkg", "SELECT table_name FROM gpkg_geometry_columns")
    assert {table for (table,) in tables} == {*TABLES, "zone_visits"}
    assert set(read_directory(tmp_path)) == {"port.gpkg", "port.tmm", "days.html"}


def test_model_changes_no_row_when_file_is_given_twice(directory):
    expected = read_tables(directory)

    run_night(0, directory)

    assert read_tables(directory) == expected


def test_model_passes_its_default_training_days_to_watch_list(directory, monkeypatch):
    update_alerts = Mock(wraps=tm.update_alerts)
    monkeypatch.setattr(tm, "update_alerts", update_alerts)

    run_night(1, directory)

    assert update_alerts.call_args.kwargs["training_days"] == 7


def test_canceled_model_changes_no_file(directory):
    expected = read_directory(directory)

    with pytest.raises(QgsProcessingException, match=CANCELED_MESSAGE):
        run_night(1, directory, make_canceling_feedback(60))

    assert read_directory(directory) == expected


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_killed_night_leaves_tables_unchanged_and_rerun_completes_it(directory, tmp_path):
    uninterrupted_directory = shutil.copytree(directory, tmp_path / "uninterrupted")
    run_night(1, uninterrupted_directory)
    expected_before = read_tables(directory)
    input_path = save_and_reopen_layer(
        make_point_layer(NIGHT_ROWS[1]), tmp_path / "day.gpkg"
    ).source()
    parameters = {
        **DEFAULT_FIELD_PARAMETERS,
        "INPUT": input_path,
        "GEOPACKAGE": str(directory / "port.gpkg"),
    }

    process = subprocess.run(
        [sys.executable, "-c", KILLED_RUN_SCRIPT, json.dumps(parameters)], capture_output=True
    )

    assert process.returncode == -signal.SIGKILL, process.stderr
    assert read_tables(directory) == expected_before
    run_night(1, directory)
    assert read_tables(directory) == read_tables(uninterrupted_directory) != expected_before
    assert set(read_directory(directory)) == {"port.gpkg", "port.tmm"}
