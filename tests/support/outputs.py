"""Small inputs, existing output files and interrupted runs, for the tests of the tools' outputs.

The scenario is `SCENARIO_ROWS`: five days of fixes from 1 March 2024, as rows of (object id, seconds,
metres east, metres north). A container is a GeoPackage or SQLite file, which can hold several tables.
"""

import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from trackminer.algorithms.timestamps.time_zones import DAY_S

from .layers import (
    DEFAULT_FIELD_PARAMETERS,
    RecordingFeedback,
    make_point_layer,
    read_records,
    run_tool,
    save_and_reopen_layer,
)
from .scene import SCENARIO_ROWS

CANCELED_MESSAGE = r"Cancelled\. No output has been changed\."
"""A pattern for the error of a canceled run."""
OVERWRITES_INPUT_MESSAGE = r"\(OUTPUT\) would overwrite .*\(INPUT\)"
"""A pattern for the error of a run whose `OUTPUT` is the data source of its `INPUT`."""
SIDECAR_PARAMETERS = {"LOCAL_ZONE": "UTC", "KEEP_FIXES": True}
"""The parameters with which a daily tool stores its input fixes in a file beside its output."""


def select_day_rows(*day_indices):
    """Return the scenario's rows on the UTC days `day_indices`, which are from 0 to 4."""
    return [row for row in SCENARIO_ROWS if row[1] // DAY_S in day_indices]


FIRST_DAY_ROWS = select_day_rows(0)
"""The fixes of four objects, which make 11 stays."""


def make_day_layer(*day_indices):
    """Return a point layer of the scenario's fixes on the UTC days `day_indices`."""
    return make_point_layer(select_day_rows(*day_indices))


def make_single_object_layer(object_id, fix_count=30):
    """Return a point layer of the scenario's first `fix_count` fixes, with the id `object_id`."""
    return make_point_layer([(object_id, *row[1:]) for row in FIRST_DAY_ROWS[:fix_count]])


def read_directory(directory):
    """Return the bytes of each file in `directory` by name, and None for each subdirectory."""
    return {
        path.name: path.read_bytes() if path.is_file() else None for path in directory.iterdir()
    }


def query_rows(path, statement):
    """Return the rows of the SQL `statement` on the container at `path`."""
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def count_rows(uri):
    """Return the number of features that can be read from the layer at the path or URI `uri`."""
    return len(read_records(str(uri)))


def create_user_container(path, *tables):
    """Create a container at `path` without TrackMiner. Each of `tables` holds `FIRST_DAY_ROWS`."""
    source_path = path.with_name("source.geojson")
    save_and_reopen_layer(make_day_layer(0), source_path)
    for table in tables:
        access_mode = "update" if path.exists() else None
        gdal.VectorTranslate(str(path), str(source_path), layerName=table, accessMode=access_mode)
    source_path.unlink()


def create_first_day_output(tool_id, path, **parameters):
    """Create the files that `tool_id` writes to `path` for `FIRST_DAY_ROWS`. Return `path` as text.

    The tool runs only once for each file name and `parameters`, and later calls copy its files.
    """
    for name, content in _build_output_files(tool_id, path.name, **parameters).items():
        path.with_name(name).write_bytes(content)
    return str(path)


@cache
def _build_output_files(tool_id, file_name, **parameters):
    with tempfile.TemporaryDirectory() as directory:
        run_tool(tool_id, make_day_layer(0), OUTPUT=str(Path(directory, file_name)), **parameters)
        return read_directory(Path(directory))


def make_canceling_feedback(threshold_percent):
    """Return a feedback that cancels its run when the progress exceeds `threshold_percent`."""
    feedback = RecordingFeedback()

    def cancel_above_threshold(percent):
        if percent > threshold_percent:
            feedback.cancel()

    feedback.progressChanged.connect(cancel_above_threshold)
    return feedback


def run_tool_with_callback(tool_id, layer, callback, **parameters):
    """Return the results of `run_tool`, which calls `callback` once when its progress exceeds 50%."""
    feedback = RecordingFeedback()
    pending_callbacks = [callback]

    def call_pending_callback(percent):
        if percent > 50 and pending_callbacks:
            pending_callbacks.pop()()

    feedback.progressChanged.connect(call_pending_callback)
    results = run_tool(tool_id, layer, feedback, **parameters)
    assert not pending_callbacks
    return results


def assert_run_is_refused(directory, message_pattern, tool_id, layer, **parameters):
    """Assert that a run fails with `message_pattern` at zero progress, and changes no file.

    The files that are compared are those in `directory`.
    """
    expected_files = read_directory(directory)
    feedback = RecordingFeedback()
    with pytest.raises(QgsProcessingException, match=message_pattern):
        run_tool(tool_id, layer, feedback, **{**DEFAULT_FIELD_PARAMETERS, **parameters})
    assert feedback.progress() == 0
    assert read_directory(directory) == expected_files
