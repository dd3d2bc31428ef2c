"""Properties that every Processing tool must have. A new tool is covered automatically.

The scenario is `SCENARIO_ROWS`, five days of fixes in which every tool finds something. A tool's
baseline is its run on the unmodified scenario. Most tests change the input or the environment in a
way that must not matter, and compare the outputs with those of the baseline.

A track tool reads points. Each other tool reads the output of its upstream tool, such as the stays
from "detectstays", and `prepare_tool_inputs` runs that tool first. Where all tools share the code
under test, every tool gets the most demanding case, and only `SAMPLE_TOOL_IDS` get the others.
"""

import math
import random
import re
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsExpression,
    QgsMapLayerStyle,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterNumber,
    QgsProject,
    QgsProperty,
)
from qgis.PyQt.QtCore import QLocale

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    RecordingFeedback,
    count_rendered_pixels,
    format_iso_time,
    get_algorithm,
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_records,
    reproject_layer,
    run_tool,
    run_tools_in_background,
    save_and_reopen_layer,
)
from support.narrow_integers import patch_default_integer_to_int32
from support.report_pages import read_report_body
from support.scene import (
    SCENARIO_ROWS,
    TOOL_IDS,
    UPSTREAM_TOOL_IDS,
    assert_outputs_close,
    get_output_layers,
    make_gate_layer,
    prepare_tool_inputs,
    read_sorted_outputs,
    run_tool_with_prerequisites,
)
from support.tool_inputs import (
    OBJECT_NAMES,
    OUTLIER_FEATURE_ROWS,
    make_named_scenario_layer,
    make_scenario_layer,
)
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.summary.description import FAULT_COLUMNS
from trackminer.plugin.project_outputs import run_algorithm_into_project
from trackminer.processing_provider.sources.ogr_reader import OgrReader

TRACK_TOOL_IDS = [tool_id for tool_id in TOOL_IDS if tool_id not in UPSTREAM_TOOL_IDS]
SAMPLE_TOOL_IDS = ["cleanpoints", "buildtrips", "dailyroutine", "watchlist", "placeflows"]
"""Tools that copy input features, write lines, store a result, train a model, and read visits."""
HEXAGON_TOOL_IDS = ["hexdensity", "frequentroutes", "zonevisits", "predictroute", "tripflows"]
"""The tools that use H3 hexagons by default, which exist only on the Earth."""
FAST_PARAMETERS = {
    "homeranges": {"LOCATION_ERROR": 100},
    "evaluateroute": {"TRAIN_SHARE": 0.85, "MAX_CASES": 10},
    "evaluatenextplace": {"MAX_CASES": 5},
}
"""Parameters that shorten the runs of the slowest tools, with a coarser grid or fewer test cases."""
FEATURE_ROWS = make_point_rows(SCENARIO_ROWS)
"""The scenario as lists of a WKT point, the object id and an ISO 8601 time."""
POINT_FIELDS = "id:string(0),time:string"
COPIED_FIELD_NAMES = ("time", "fid", "id", "clock")
"""Input fields that some tools copy to their outputs, and that tests therefore do not compare."""
US_FEET_CRS = "PROJ:+proj=tmerc +lon_0=9 +datum=WGS84 +units=us-ft +type=crs"
POLAR_ANTIMERIDIAN_ORIGIN = (180, 89.9)
OPTIONAL_PACKAGES = ("scipy", "h3", "jinja2", "plotly")
MAIN_THREAD_FUNCTIONS = {"is_selected", "num_selected"}
"""Expression functions that call the main thread, and so deadlock a script that waits for a map."""

for_every_tool = pytest.mark.parametrize("tool_id", TOOL_IDS)
for_every_track_tool = pytest.mark.parametrize("tool_id", TRACK_TOOL_IDS)
for_sample_tools = pytest.mark.parametrize("tool_id", SAMPLE_TOOL_IDS)


@dataclass(frozen=True)
class Baseline:
    """The run of a tool on the unmodified scenario."""

    result: dict
    records: dict
    """The sorted records of each output layer, by output id, without `COPIED_FIELD_NAMES`."""
    progress_percents: list
    """Each progress value that the tool reported from the calling thread."""

    @property
    def main_output_id(self):
        """OUTPUT, or SUMMARY for the tools that evaluate predictions."""
        return "OUTPUT" if "OUTPUT" in self.records else "SUMMARY"


@pytest.fixture(scope="module", autouse=True)
def release_cached_layers():
    yield
    for cached_function in (
        get_scenario_layer,
        get_scenario_parameters,
        get_default_baseline,
        get_baseline,
        get_outlier_result,
        get_projected_run,
    ):
        cached_function.cache_clear()


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def german_locale():
    QLocale.setDefault(QLocale("de_DE"))
    yield
    QLocale.setDefault(QLocale.system())


def list_tool_cases(demanding_case, *other_cases):
    """Return (tool id, case) pairs: `demanding_case` for every tool, `other_cases` for the sample."""
    return [(tool_id, demanding_case) for tool_id in TOOL_IDS] + [
        (tool_id, case) for case in other_cases for tool_id in SAMPLE_TOOL_IDS
    ]


def build_parameters(tool_id, point_layer, **parameters):
    """Return the input parameters of a tool for `point_layer`, including its `FAST_PARAMETERS`."""
    input_layer, parameters = prepare_tool_inputs(tool_id, point_layer, **parameters)
    field_parameters = DEFAULT_FIELD_PARAMETERS if tool_id in TRACK_TOOL_IDS else {}
    fast_parameters = FAST_PARAMETERS.get(tool_id, {})
    return {"INPUT": input_layer, **field_parameters, **fast_parameters, **parameters}


def run_on_points(tool_id, point_layer, **parameters):
    """Run a tool and its prerequisites on `point_layer`, and return the result."""
    return run_tool(tool_id, **build_parameters(tool_id, point_layer, **parameters))


@cache
def get_scenario_layer(crs=None):
    """Return the scenario's points, reprojected to `crs` if that is given."""
    return reproject_layer(get_scenario_layer(), crs) if crs else make_scenario_layer()


@cache
def get_scenario_parameters(tool_id):
    """Return `build_parameters` for the scenario."""
    return build_parameters(tool_id, get_scenario_layer())


def record_baseline(tool_id, parameters):
    """Run a tool with `parameters`, and return the `Baseline`."""
    feedback = RecordingFeedback()
    progress_percents = []
    feedback.progressChanged.connect(progress_percents.append)
    result = run_tool(tool_id, feedback=feedback, **parameters)
    records = read_sorted_outputs(result, COPIED_FIELD_NAMES)
    # The list is copied because Qt delivers the signals of worker threads later, out of order.
    return Baseline(result, records, progress_percents.copy())


@cache
def get_baseline(tool_id):
    """Return the baseline of a tool with its `FAST_PARAMETERS`."""
    return record_baseline(tool_id, get_scenario_parameters(tool_id))


@cache
def get_default_baseline(tool_id):
    """Return the baseline of a tool without its `FAST_PARAMETERS`."""
    if tool_id not in FAST_PARAMETERS:
        return get_baseline(tool_id)
    parameters = get_scenario_parameters(tool_id).copy()
    for parameter_id in FAST_PARAMETERS[tool_id]:
        del parameters[parameter_id]
    return record_baseline(tool_id, parameters)


@cache
def get_outlier_result(tool_id):
    """Return the result of a tool, without `FAST_PARAMETERS`, for the scenario and six outliers."""
    early_outliers = [
        ["Point(-120 -40)", "07", format_iso_time(8 * 3600 - 30)],
        ["Point(10 50)", "007", "1900-01-01"],
    ]
    layer = make_scenario_layer(OUTLIER_FEATURE_ROWS + early_outliers)
    return run_tool_with_prerequisites(tool_id, layer)


@cache
def get_projected_run(tool_id, crs):
    """Return the parameters and the result of a tool for the scenario in `crs`."""
    parameters = build_parameters(tool_id, get_scenario_layer(crs))
    return parameters, run_tool(tool_id, **parameters)


def assert_matches_baseline(
    result, baseline, tolerance=1e-6, ignored_fields=(), ignored_outputs=()
):
    """Assert that the output layers of `result` equal those of `baseline`, within `tolerance`."""
    expected_records = baseline.records
    if ignored_fields:
        expected_records = read_sorted_outputs(
            baseline.result, (*COPIED_FIELD_NAMES, *ignored_fields)
        )
    actual_records = read_sorted_outputs(result, (*COPIED_FIELD_NAMES, *ignored_fields))
    empty_outputs = dict.fromkeys(ignored_outputs, ())
    assert_outputs_close(
        actual_records | empty_outputs, expected_records | empty_outputs, tolerance
    )


# Documentation, results and progress


@for_every_tool
def test_tool_has_help_for_itself_and_every_parameter(tool_id):
    algorithm = get_algorithm(tool_id)

    assert len(algorithm.shortHelpString()) > 200
    definitions = algorithm.parameterDefinitions()
    assert [definition.name() for definition in definitions if not definition.help()] == []


@for_every_tool
def test_tool_finds_something_with_default_parameters(tool_id):
    records = get_default_baseline(tool_id).records

    assert records.get("OUTPUT") or records["SUMMARY"][0]["n_cases"]


@for_every_tool
def test_progress_increases_to_completion(tool_id):
    progress_percents = get_default_baseline(tool_id).progress_percents

    assert progress_percents == sorted(progress_percents)
    assert progress_percents[-1] > 99


@for_every_tool
def test_tool_raises_when_canceled(tool_id):
    feedback = RecordingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 20 and feedback.cancel())

    with pytest.raises(QgsProcessingException, match=r"Cancelled\. No output has been changed"):
        run_tool(tool_id, feedback=feedback, **get_scenario_parameters(tool_id))


# The environment and the form of the input


@for_every_tool
def test_outputs_do_not_depend_on_row_order_or_host_system(tool_id, request, monkeypatch):
    """The host has another time zone, a decimal comma, and numpy's 32-bit integers of Windows."""
    baseline = get_baseline(tool_id)
    shuffled_rows = random.Random(1).sample(FEATURE_ROWS, len(FEATURE_ROWS))
    # These must take effect only after the baseline has been computed.
    request.getfixturevalue("machine_in_berlin")
    request.getfixturevalue("german_locale")
    patch_default_integer_to_int32(monkeypatch)

    result = run_on_points(tool_id, make_memory_layer("Point", POINT_FIELDS, shuffled_rows))

    assert_matches_baseline(result, baseline, tolerance=0)


def split_into_chinese_date_and_time(time):
    local_time = time + timedelta(hours=8)
    return [local_time.strftime("%Y年%m月%d日"), local_time.strftime("%H:%M:%S.%f")]


TIME_ENCODINGS = {
    "local date and time fields": (
        "string",
        split_into_chinese_date_and_time,
        {"CLOCK_FIELD": "clock", "TIME_FORMAT": "%Y年%m月%d日", "TIME_ZONE": "Asia/Shanghai"},
    ),
    "Chinese": (
        "string",
        lambda time: [" ".join(split_into_chinese_date_and_time(time)), ""],
        {"TIME_ZONE": "Asia/Shanghai"},
    ),
    "day first": (
        "string",
        lambda time: [time.strftime("%d/%m/%Y"), time.strftime("%H:%M:%S.%f")],
        {"CLOCK_FIELD": "clock", "TIME_FORMAT": "%d/%m/%Y"},
    ),
    "Unix milliseconds": ("long", lambda time: [round(1000 * time.timestamp()), ""], {}),
    "varying offsets": (
        "string",
        lambda time: [time.astimezone(timezone(timedelta(hours=time.day - 3))).isoformat(" "), ""],
        {},
    ),
}
"""The type of the field "time", a function that returns "time" and "clock", and the parameters."""


@pytest.mark.parametrize(("tool_id", "encoding"), list_tool_cases(*TIME_ENCODINGS))
def test_outputs_do_not_depend_on_time_encoding(tool_id, encoding):
    field_type, encode_time, parameters = TIME_ENCODINGS[encoding]
    rows = [
        [wkt, object_id, *encode_time(datetime.fromisoformat(time))]
        for wkt, object_id, time in FEATURE_ROWS
    ]
    layer = make_memory_layer("Point", f"id:string(0),time:{field_type},clock:string", rows)

    result = run_on_points(tool_id, layer, **parameters)

    assert_matches_baseline(result, get_baseline(tool_id))


@pytest.fixture(scope="module")
def geopackage_points(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "points.gpkg"
    return save_and_reopen_layer(get_scenario_layer(), path)


@for_every_track_tool
def test_outputs_are_identical_when_read_directly_through_ogr(tool_id, geopackage_points):
    assert OgrReader.from_layer(geopackage_points)

    result = run_on_points(tool_id, geopackage_points)

    assert_matches_baseline(result, get_baseline(tool_id), tolerance=0)


@for_sample_tools
def test_tool_reads_only_selected_features(tool_id, project, tmp_path):
    points = make_scenario_layer([["Point(11 51)", "unselected", format_iso_time(5)]])
    layer = project.addMapLayer(save_and_reopen_layer(points, tmp_path / "points.gpkg"))
    layer.selectByExpression("id != 'unselected'")
    selection = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)

    result = run_on_points(tool_id, selection)

    assert_matches_baseline(result, get_baseline(tool_id))


# Invalid rows and outliers


@for_every_track_tool
def test_invalid_rows_are_skipped_and_counted(tool_id):
    wkt, object_id, time = FEATURE_ROWS[5]
    invalid_rows = [
        [None, object_id, format_iso_time(1)],
        ["Point EMPTY", object_id, format_iso_time(2)],
        ["Point(181 91)", object_id, format_iso_time(3)],
        [wkt, None, format_iso_time(4)],
        [wkt, object_id, None],
        [wkt, object_id, "soon"],
        [wkt, object_id, time],  # a duplicate
    ]

    result = run_on_points(tool_id, make_scenario_layer(invalid_rows))

    assert_matches_baseline(
        result,
        get_baseline(tool_id),
        ignored_fields=("n_skipped", *FAULT_COLUMNS),
        ignored_outputs=["REJECTED"],
    )
    assert result["NUM_SKIPPED"] == 7
    assert result["log"].count("Skipped") == 4  # one line for each reason


@for_every_tool
def test_outliers_do_not_change_outputs(tool_id):
    # The ignored fields and outputs report the outliers themselves.
    comparison_options = {
        "describetracks": {"ignored_fields": ("n_skipped", *FAULT_COLUMNS), "tolerance": 1e-4},
        "watchlist": {"ignored_outputs": ["OUTPUT", "PATHS", "INCIDENTS", "RANKING"]},
        "cleanpoints": {"ignored_outputs": ["REJECTED"]},
    }.get(tool_id, {})

    result = get_outlier_result(tool_id)

    assert_matches_baseline(result, get_default_baseline(tool_id), **comparison_options)


@for_every_tool
def test_outliers_do_not_change_derived_parameters(tool_id):
    def list_derived_parameters(result):
        log_lines = result["log"].splitlines()
        return [line for line in log_lines if "derived" in line and "THRESHOLD" not in line]

    expected_lines = list_derived_parameters(get_default_baseline(tool_id).result)

    assert list_derived_parameters(get_outlier_result(tool_id)) == expected_lines


@for_every_track_tool
def test_outliers_are_counted_by_object(tool_id):
    result = get_outlier_result(tool_id)

    assert result.get("NUM_REJECTED", result["NUM_SKIPPED"]) == 6
    assert "07 (4), 007 (2)" in result["log"]


@for_every_tool
@pytest.mark.parametrize("fix_count", [0, 1, 3])
def test_tiny_input_gives_valid_outputs_and_log(tool_id, fix_count, tmp_path):
    layer = make_memory_layer("Point", POINT_FIELDS, FEATURE_ROWS[:fix_count])

    result = run_on_points(tool_id, layer, REPORT=str(tmp_path / "report.html"))

    assert result["log"].strip()
    assert all(output.isValid() for output in get_output_layers(result).values())


# Coordinates


@pytest.mark.parametrize(("tool_id", "crs"), list_tool_cases(US_FEET_CRS, "EPSG:3857"))
def test_outputs_are_equal_and_in_input_crs_when_input_is_projected(tool_id, crs):
    _, result = get_projected_run(tool_id, crs)

    # A learned route moves by centimeters when the last digits of the coordinates change.
    assert_matches_baseline(
        result,
        get_baseline(tool_id),
        tolerance=5e-3,
        ignored_fields=("from_x", "from_y", "radius_m", "error_m"),
    )
    for output in get_output_layers(result).values():
        assert not output.isSpatial() or output.crs() == get_scenario_layer(crs).crs()


@for_every_track_tool
@pytest.mark.parametrize(
    ("crs", "message"),
    [
        ("", "has no CRS that locates it on the Earth"),
        ("EPSG:4326", "are not longitude and latitude"),
        ("EPSG:4978", "is geocentric or vertical"),
    ],
    ids=["missing", "wrong", "geocentric"],
)
def test_tool_raises_when_crs_does_not_locate_points(tool_id, crs, message):
    utm_rows = [
        [f"Point({570_000 + time} 5540000)", "a", format_iso_time(time)] for time in (0, 60)
    ]
    layer = make_memory_layer("Point", POINT_FIELDS, utm_rows)
    layer.setCrs(QgsCoordinateReferenceSystem(crs))

    with pytest.raises(QgsProcessingException, match=message):
        run_tool(tool_id, **get_scenario_parameters(tool_id) | {"INPUT": layer})


@pytest.fixture(scope="module")
def planar_points():
    rows = [
        [f"Point({x} {y})", object_id, format_iso_time(time)]
        for object_id, time, x, y in SCENARIO_ROWS
    ]
    layer = make_memory_layer("Point", POINT_FIELDS, rows)
    layer.setCrs(QgsCoordinateReferenceSystem())
    return layer


@pytest.mark.parametrize(
    "tool_id", [tool_id for tool_id in TOOL_IDS if tool_id not in HEXAGON_TOOL_IDS]
)
def test_planar_input_gives_similar_feature_count(tool_id, planar_points):
    baseline = get_baseline(tool_id)
    expected_count = len(baseline.records[baseline.main_output_id])

    result = run_on_points(tool_id, planar_points, PLANAR=True)

    assert result[baseline.main_output_id].featureCount() == pytest.approx(expected_count, rel=0.3)


@pytest.mark.parametrize("tool_id", HEXAGON_TOOL_IDS)
def test_hexagon_tool_raises_for_planar_input(tool_id, planar_points):
    with pytest.raises(QgsProcessingException, match=r"hexagons are defined on the Earth.*PLANAR"):
        run_on_points(tool_id, planar_points, PLANAR=True)


@pytest.mark.parametrize(
    ("tool_id", "origin"),
    list_tool_cases(POLAR_ANTIMERIDIAN_ORIGIN, (180, -17), (25, 89.9)),
    ids=str,
)
def test_geometries_do_not_wrap_around_globe_at_antimeridian_or_pole(tool_id, origin):
    gates = make_gate_layer(origin=origin)
    origin_point = EARTH.embed(*map(np.array, origin))

    result = run_on_points(tool_id, make_point_layer(SCENARIO_ROWS, origin), GATES=gates)

    features = [
        feature for layer in get_output_layers(result).values() for feature in layer.getFeatures()
    ]
    assert features
    for feature in features:
        if feature.hasGeometry():
            vertices = [(vertex.x(), vertex.y()) for vertex in feature.geometry().vertices()]
            longitude, latitude = np.transpose(vertices)
            assert norm(EARTH.embed(longitude, latitude) - origin_point).max() < 15_000
            assert np.ptp(longitude) < 90


# Object ids, names and passthrough fields


@for_every_tool
def test_integer_ids_above_float_precision_remain_distinct(tool_id):
    text_ids = sorted({object_id for _, object_id, _ in FEATURE_ROWS})
    integer_ids = {object_id: 2**53 + index for index, object_id in enumerate(text_ids)}
    rows = [[wkt, integer_ids[object_id], time] for wkt, object_id, time in FEATURE_ROWS]

    result = run_on_points(tool_id, make_memory_layer("Point", "id:long,time:string", rows))

    for output_id, baseline_records in get_baseline(tool_id).records.items():
        records = read_records(result[output_id])
        field_names = baseline_records[0] if baseline_records else ()
        for field in {"object_id", "object_a", "object_b"}.intersection(field_names):
            expected_ids = sorted(integer_ids[record[field]] for record in baseline_records)
            assert sorted(record[field] for record in records) == expected_ids


@for_every_tool
def test_outputs_and_report_have_object_names_and_passthrough_fields(tool_id, tmp_path):
    name_fields_by_id_field = {
        "object_id": "object_name",
        "object_a": "name_a",
        "object_b": "name_b",
        "other_object_id": "other_object_name",
    }

    result = run_on_points(
        tool_id,
        make_named_scenario_layer(),
        NAME_FIELD="ship",
        KEEP_FIELDS=["size"],
        REPORT=str(tmp_path / "report.html"),
    )

    assert "NUM_SKIPPED" in result
    for layer in get_output_layers(result).values():
        for record in read_records(layer):
            for id_field, name_field in name_fields_by_id_field.items():
                if object_id := record.get(id_field):
                    assert record[name_field] == OBJECT_NAMES.get(object_id, object_id)
            if record.get("object_id"):
                assert record["size"] == len(record["object_id"])
    if "REPORT" in result:
        body = read_report_body(result["REPORT"])
        assert "Liz <b>" not in body  # The name must be escaped.
        assert "拖轮" not in body  # The name "Tug" must replace this id.


# Output files and styles


def list_style_functions(layer):
    """Return the names of the functions that the expressions in the style of `layer` call."""
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    texts = {
        text
        for element in ElementTree.fromstring(style.xmlData()).iter()
        for text in (element.text or "", *element.attrib.values())
        if "(" in text
    }
    return {name for text in texts for name in QgsExpression(text).referencedFunctions()}


@for_every_tool
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv"])
def test_output_files_load_complete_with_working_style(tool_id, suffix, project, tmp_path):
    baseline = get_baseline(tool_id)
    paths = {output_id: str(tmp_path / f"{output_id}.{suffix}") for output_id in baseline.records}

    try:
        result = run_algorithm_into_project(
            project, f"trackminer:{tool_id}", get_scenario_parameters(tool_id), paths
        )
    except QgsProcessingException as error:
        assert suffix == "shp"
        assert re.search(r"Shapefile (cannot hold|truncates text).*as a GeoPackage", str(error))
        return

    for output_id, records in baseline.records.items():
        layer = result[output_id]
        assert layer.featureCount() == len(records), output_id
        assert not list_style_functions(layer) & MAIN_THREAD_FUNCTIONS, output_id
        if records and layer.isSpatial():
            assert count_rendered_pixels(layer) > 5, output_id


@for_every_tool
def test_tool_raises_when_output_directory_cannot_be_created(tool_id, tmp_path):
    (tmp_path / "file").touch()
    outputs = {get_baseline(tool_id).main_output_id: str(tmp_path / "file" / "result.gpkg")}

    with pytest.raises(QgsProcessingException, match=r"result\.gpkg could not be written"):
        run_tool(tool_id, **get_scenario_parameters(tool_id), **outputs)


@for_sample_tools
def test_tool_raises_when_disk_is_full(tool_id, tmp_path):
    resource = pytest.importorskip("resource")
    parameters = get_scenario_parameters(tool_id)
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.setrlimit(resource.RLIMIT_FSIZE, (100, hard_limit))
    try:
        with pytest.raises(QgsProcessingException, match=r"result\.csv could not be written"):
            run_tool(tool_id, **parameters, OUTPUT=str(tmp_path / "result.csv"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


def list_report_tool_ids():
    """Return the ids of the tools that can write an HTML report."""
    return [tool_id for tool_id in TOOL_IDS if get_algorithm(tool_id).outputDefinition("REPORT")]


def test_reports_have_distinct_titles():
    algorithms = get_algorithm("buildtrips").provider().algorithms()  # with the bundled models
    definitions = [algorithm.outputDefinition("REPORT") for algorithm in algorithms]
    titles = [definition.description() for definition in definitions if definition]

    assert len(set(titles)) == len(titles) > 8
    assert "Report" not in titles


def test_reports_escape_object_ids_and_have_no_urls(tmp_path):
    for tool_id in list_report_tool_ids():
        report_path = tmp_path / f"{tool_id}.html"

        run_tool(tool_id, **get_scenario_parameters(tool_id), REPORT=str(report_path))

        body = read_report_body(report_path)
        assert "<script>'" not in body, tool_id  # the start of an object id
        assert "\\u003cscript" not in body, tool_id  # plotly would interpret this as HTML
        assert "http" not in body, tool_id


# Background tasks


@pytest.fixture(scope="module")
def distant_points():
    """Return a part of the scenario, at another location and in another CRS."""
    return reproject_layer(make_point_layer(SCENARIO_ROWS[:400], (40, 10)), "EPSG:32637")


@for_every_tool
def test_concurrent_background_run_equals_foreground_run(tool_id, distant_points):
    parameters, foreground_result = get_projected_run(tool_id, US_FEET_CRS)
    outputs = dict.fromkeys(get_output_layers(foreground_result), "TEMPORARY_OUTPUT")

    result, _ = run_tools_in_background(
        (tool_id, parameters | outputs),
        (tool_id, build_parameters(tool_id, distant_points) | outputs),
    )

    assert not get_algorithm(tool_id).flags() & Qgis.ProcessingAlgorithmFlag.NoThreading
    assert read_sorted_outputs(result) == read_sorted_outputs(foreground_result)


@for_sample_tools
def test_background_run_on_reused_thread_equals_foreground_run(tool_id, distant_points):
    parameters, foreground_result = get_projected_run(tool_id, US_FEET_CRS)
    outputs = dict.fromkeys(get_output_layers(foreground_result), "TEMPORARY_OUTPUT")
    earlier_run = (tool_id, build_parameters(tool_id, distant_points) | outputs)
    run_tools_in_background(earlier_run, earlier_run)

    [result] = run_tools_in_background((tool_id, parameters | outputs))

    assert read_sorted_outputs(result) == read_sorted_outputs(foreground_result)


# Invalid parameters and missing packages


def select_default_fields(algorithm, source_id, layer):
    """Return the field parameters of the input `source_id` as a user would leave them for `layer`.

    Each has its default if `layer` has that field. TIME_FIELD is the most plausible field.
    """
    field_names = layer.fields().names()
    selection = {
        definition.name(): definition.defaultValue()
        if definition.defaultValue() in field_names
        else ""
        for definition in algorithm.parameterDefinitions()
        if definition.type() == "field" and definition.parentLayerParameterName() == source_id
    }
    if "TIME_FIELD" in selection:
        selection["TIME_FIELD"] = next(
            (name for name in field_names if "time" in name), field_names[0]
        )
    return selection


def list_distinct_outputs(algorithm, source_id):
    """Return a label, a layer and field parameters for each kind of output of any tool.

    Outputs are of one kind for the input `source_id` if they agree in geometry type, in being empty,
    and in the selected fields and their types. Each stored result, which a later run can update or
    query, is a kind of its own.
    """
    outputs_by_kind = {}
    for tool_id in TOOL_IDS:
        for output_id, layer in get_output_layers(get_baseline(tool_id).result).items():
            fields = layer.fields()
            selection = select_default_fields(algorithm, source_id, layer)
            kind = (
                layer.wkbType(),
                layer.featureCount() == 0,
                tuple(name and (name, fields.field(name).type()) for name in selection.values()),
                tool_id if "settings" in fields.names() else None,
            )
            outputs_by_kind.setdefault(kind, (f"{output_id} of {tool_id}", layer, selection))
    return list(outputs_by_kind.values())


@for_every_tool
def test_output_of_any_tool_as_input_gives_result_or_specific_error(tool_id):
    algorithm = get_algorithm(tool_id)
    source_ids = [
        definition.name()
        for definition in algorithm.parameterDefinitions()
        if definition.type() == "source"
    ]
    for source_id in source_ids:
        for label, layer, field_parameters in list_distinct_outputs(algorithm, source_id):
            parameters = get_scenario_parameters(tool_id) | {source_id: layer} | field_parameters
            if source_id == "QUESTIONS":
                parameters["WHEN"] = None  # The two are mutually exclusive.
            try:
                run_tool(tool_id, **parameters)
            except QgsProcessingException as error:
                # The message must name a parameter id, or quote a layer, a field or a tool.
                assert re.search(r"\([A-Z_]+\)|'[^']+'", str(error)), (source_id, label)
                assert len(str(error)) > 20, (source_id, label)
                assert "Traceback" not in str(error), (source_id, label)


@pytest.mark.parametrize(
    ("tool_id", "value_name"), list_tool_cases("negative expression", "NaN", "NaN as text")
)
def test_invalid_number_raises_error_with_parameter_label(tool_id, value_name):
    value = {
        "negative expression": QgsProperty.fromExpression("-5"),
        "NaN": math.nan,
        "NaN as text": "nan",
    }[value_name]
    for definition in get_algorithm(tool_id).parameterDefinitions():
        if isinstance(definition, QgsProcessingParameterNumber):
            message = re.escape(definition.description()) + ".* must be a number from"
            with pytest.raises(QgsProcessingException, match=message):
                run_tool(tool_id, **get_scenario_parameters(tool_id) | {definition.name(): value})


def disable_imports(monkeypatch, packages):
    """Make every import of `packages` or their submodules fail, until `monkeypatch` is undone."""
    loaded_modules = [name for name in sys.modules if name.partition(".")[0] in packages]
    for module_name in {*packages, *loaded_modules}:
        monkeypatch.setitem(sys.modules, module_name, None)


@for_every_tool
def test_tool_names_each_required_package_before_any_work(tool_id, tmp_path):
    """Start with no optional package, and restore the one that each error names."""
    parameters = get_scenario_parameters(tool_id) | {"REPORT": str(tmp_path / "report.html")}
    missing_packages = set(OPTIONAL_PACKAGES)
    result = None
    while result is None:
        feedback = RecordingFeedback()
        with pytest.MonkeyPatch.context() as monkeypatch:
            disable_imports(monkeypatch, missing_packages)
            try:
                result = run_tool(tool_id, feedback=feedback, **parameters)
            except QgsProcessingException as error:
                match = re.search(r"needs the Python package (\w+).*install", str(error))
                assert match, error
                assert feedback.progress() == 0
                missing_packages.remove(match[1])

    assert "plotly" in missing_packages
    if "REPORT" in result:
        assert result["log"].startswith("The report will have no charts")
        body = read_report_body(result["REPORT"])
        assert "newPlot" not in body
        assert re.search(r"</h1>\s*<p[^>]*>\s*\w", body)  # the summary below the title
