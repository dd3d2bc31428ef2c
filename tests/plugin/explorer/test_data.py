"""Tests of the data that the explorer computes from a track layer."""

import pytest

from support.explorer_layers import make_named_layer
from support.layers import make_memory_layer, read_column, run_tool
from trackminer.algorithms.errors import TrackMinerError
from trackminer.algorithms.progress import discard_progress
from trackminer.plugin.explorer.data import ExplorerData, open_layer_source
from trackminer.processing_provider.readers.track_fields import TrackFields

TRACK_FIELDS = TrackFields(id_field="id", time_field="time")


def test_with_stays_and_trips_finds_same_stays_as_tool():
    layer = make_named_layer()
    data = ExplorerData.from_source(open_layer_source(layer), TRACK_FIELDS, discard_progress)

    stays = data.with_stays_and_trips(discard_progress).stays

    expected_count = read_column(run_tool("detectstays", layer)["OUTPUT"], "object_id").count("007")
    assert len(stays.find_object_rows(data.object_indices_by_id["007"])) == expected_count > 0


def test_from_source_rejects_empty_layer():
    layer = make_memory_layer("Point", "id:string,time:string", [])

    with pytest.raises(TrackMinerError, match="The layer 'test' has no fixes"):
        ExplorerData.from_source(open_layer_source(layer), TRACK_FIELDS, discard_progress)
