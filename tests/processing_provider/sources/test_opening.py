"""Tests of opening the parameter INPUT from a layer, a file path or a URI.

The tools may read a layer's file directly, but must still apply the state that only QGIS holds:
selection, filter, virtual fields, unsaved edits and an overridden CRS.
"""

import processing
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsField,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
)
from qgis.PyQt.QtCore import QMetaType

from support.delimited_text import POINT_SETTINGS
from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    format_iso_time,
    make_point_layer,
    run_tools_in_background,
    save_and_reopen_layer,
)
from support.reading import TWO_TRIP_ROWS, build_trip_records
from support.tracks import make_daily_route_rows, to_lon_lat

OUTPUT_IDS_BY_ALGORITHM = {"detectstays": "OUTPUT", "points_to_rounds": "frequent_sequences"}
"""A tool and a Processing model that the plugin ships, each with the id of one of its outputs."""


@pytest.fixture
def project_layer(tmp_path):
    """Yield a GeoPackage layer in the project, with 11 fixes of the object `a` and 21 of `b`."""
    layer = save_and_reopen_layer(make_point_layer(TWO_TRIP_ROWS), tmp_path / "points.gpkg")
    yield QgsProject.instance().addMapLayer(layer)
    QgsProject.instance().clear()


@pytest.fixture(scope="module")
def csv_uri(tmp_path_factory):
    """Return the URI of a CSV file in which a ship visits the same three places on five days."""
    rows = make_daily_route_rows("ship", [(0, 0), (6000, 0), (6000, 5000)], range(5))
    lines = ["id,time,x,y"] + [
        "{},{},{},{}".format(object_id, format_iso_time(elapsed_s), *to_lon_lat(east_m, north_m))
        for object_id, elapsed_s, east_m, north_m in rows
    ]
    path = tmp_path_factory.mktemp("csv") / "ships.csv"
    path.write_text("\n".join(lines))
    return f"delimitedtext://{path.as_uri()}?{POINT_SETTINGS}"


def count_fixes_by_trip(source, **parameters):
    """Return (object id, fix count) for each trip that 'Build trips' finds in `source`."""
    trips = build_trip_records(source, **{**DEFAULT_FIELD_PARAMETERS, **parameters})
    return [(trip["object_id"], trip["n_points"]) for trip in trips]


def make_parameters(algorithm_id, uri):
    """Return the parameters that run `algorithm_id` on `uri`, with one output in memory."""
    output_id = OUTPUT_IDS_BY_ALGORITHM[algorithm_id]
    return {"INPUT": uri, **DEFAULT_FIELD_PARAMETERS, output_id: "memory:"}


@pytest.mark.parametrize(
    ("source_options", "expected_counts"),
    [
        ({"selectedFeaturesOnly": True}, [("b", 21)]),
        ({"featureLimit": 5}, [("a", 5)]),
        ({"filterExpression": "id = 'a'"}, [("a", 11)]),
    ],
    ids=["selection", "feature limit", "filter expression"],
)
def test_build_trips_applies_source_options(source_options, expected_counts, project_layer):
    project_layer.selectByExpression("id = 'b'")
    source = QgsProcessingFeatureSourceDefinition(project_layer.id(), **source_options)

    assert count_fixes_by_trip(source) == expected_counts


def test_build_trips_applies_layer_filter(project_layer):
    project_layer.setSubsetString("id = 'b'")

    assert count_fixes_by_trip(project_layer) == [("b", 21)]


def test_build_trips_reads_virtual_field(project_layer):
    project_layer.addExpressionField("upper(id)", QgsField("upper_id", QMetaType.Type.QString))

    assert count_fixes_by_trip(project_layer, ID_FIELD="upper_id") == [("A", 11), ("B", 21)]


def test_build_trips_applies_unsaved_edits(project_layer):
    project_layer.startEditing()
    project_layer.changeAttributeValue(1, project_layer.fields().indexOf("id"), "c")

    assert count_fixes_by_trip(project_layer) == [("a", 10), ("b", 21)]


def test_build_trips_applies_overridden_crs(project_layer):
    project_layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))  # Degrees become meters.

    trips = build_trip_records(project_layer, SPLIT_AT_STAYS=False)

    assert trips[0]["length_m"] < 1


def test_build_trips_reads_track_points_instead_of_waypoints_for_gpx_path(tmp_path):
    track_points = "".join(
        f'<trkpt lon="10.0{minute}" lat="50"><time>{format_iso_time(60 * minute)}</time></trkpt>'
        for minute in range(5)
    )
    path = tmp_path / "bus.gpx"
    path.write_text(
        f'<gpx version="1.1"><wpt lon="1" lat="1"/><trk><trkseg>{track_points}</trkseg></trk></gpx>'
    )

    trips = build_trip_records(str(path), ID_FIELD=None)

    assert [trip["n_points"] for trip in trips] == [5]


@pytest.mark.parametrize(("algorithm_id", "output_id"), OUTPUT_IDS_BY_ALGORITHM.items())
def test_algorithm_opens_uri_once_and_gives_same_output_in_background(
    algorithm_id, output_id, csv_uri
):
    parameters = make_parameters(algorithm_id, csv_uri)
    context = QgsProcessingContext()
    opened_provider_types = []
    context.temporaryLayerStore().layerWasAdded.connect(
        lambda layer: opened_provider_types.append(layer.providerType())
    )

    result = processing.run(f"trackminer:{algorithm_id}", parameters, context=context)
    [background_result] = run_tools_in_background((algorithm_id, parameters))

    assert opened_provider_types.count("delimitedtext") == 1
    assert background_result[output_id].featureCount() == result[output_id].featureCount() > 0


@pytest.mark.parametrize("algorithm_id", OUTPUT_IDS_BY_ALGORITHM)
def test_algorithm_raises_when_file_of_uri_is_missing(algorithm_id, csv_uri):
    parameters = make_parameters(algorithm_id, csv_uri.replace("ships.csv", "missing.csv"))

    with pytest.raises(QgsProcessingException, match=r"\(INPUT\) cannot be opened as a layer"):
        processing.run(f"trackminer:{algorithm_id}", parameters)
