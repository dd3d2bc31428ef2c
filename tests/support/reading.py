"""Helpers that read a layer as the tools do, and make the result comparable.

The provider has two read paths. The columnar path reads a layer's file or table directly into
arrays. The feature path iterates over QGIS's features, and is the fallback for every layer.
"""

import numpy as np
from qgis.core import QgsProcessingContext

from trackminer.processing_provider.sources import feature_reader
from trackminer.processing_provider.sources.csv_reader import CsvReader
from trackminer.processing_provider.sources.date_times import format_date_times
from trackminer.processing_provider.sources.ogr_reader import OgrReader
from trackminer.processing_provider.sources.opening import open_input_source

from .layers import get_algorithm, read_records, run_tool
from .tracks import make_waypoint_rows

TWO_TRIP_ROWS = [
    *make_waypoint_rows("a", 0, [(0, 0), (3000, 0)]),
    *make_waypoint_rows("b", 0, [(0, 500), (0, 6500)]),
]
"""Rows of (object id, time, x, y): 11 fixes of `a` and 21 of `b`, 30 seconds apart."""
_LIVE_CONTEXTS = []
"""Holds the context of the latest source, which must not be garbage-collected while it is read."""


def open_layer_source(layer):
    """Return the `InputSource` of `layer`, which is valid until the next call."""
    context = QgsProcessingContext()
    _LIVE_CONTEXTS[:] = [context]
    source, _ = open_input_source(get_algorithm("cleanpoints"), layer, "INPUT", context)
    return source


def disable_feature_reader(monkeypatch):
    """Make any read through the feature path raise a `TypeError`."""
    monkeypatch.setattr(feature_reader, "read_feature_batches", None)


def disable_columnar_readers(monkeypatch):
    """Make every file layer use the feature path."""
    for reader_class in (OgrReader, CsvReader):
        monkeypatch.setattr(reader_class, "from_layer", lambda layer: None)


def build_trip_records(layer, **parameters):
    """Run 'Build trips' on `layer`, and return a dictionary of attributes and `wkt` for each trip."""
    trips = run_tool("buildtrips", layer, POINTS=None, **parameters)["OUTPUT"]
    return [
        {**record, "wkt": feature.geometry().asWkt(7)}
        for record, feature in zip(read_records(trips), trips.getFeatures(), strict=True)
    ]


def _format_values(values):
    """Return the `repr` of each of `values`, so that NaN equals NaN and bytes equal their text."""
    return [
        repr(value.decode() if isinstance(value, bytes) else value) for value in values.tolist()
    ]


def to_comparable_dict(rows):
    """Return the `LayerRows` `rows` as a dictionary that does not depend on the read path.

    It has a list for each field, by name, and entries for the geometry and the metadata.
    """
    vertices = rows.vertices
    z = np.full(len(vertices.x), np.nan) if vertices.z is None else vertices.z
    return {
        **{
            name: _format_values(format_date_times(column)) for name, column in rows.columns.items()
        },
        "feature ids": rows.feature_ids.tolist(),
        "vertices": [_format_values(axis) for axis in (vertices.x, vertices.y, z)],
        "restored fields": rows.restored_fields,
        "date-typed fields": rows.date_typed_fields,
        "lines without position": rows.dropped_lines.without_position.tolist(),
        "malformed lines": rows.dropped_lines.malformed.tolist(),
    }
