"""Helpers that build QGIS layers, run TrackMiner's Processing tools, and read their outputs.

A tool is given by its id without the prefix "trackminer:". Test data has two forms. A fix row is
(object id, seconds after `BASE_TIME`, meters east of an origin, meters north of it). A feature row
is a list of a WKT geometry, or None, followed by the attribute values.
"""

import time
from datetime import UTC, datetime
from functools import partial
from typing import override

import numpy as np
import processing
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QCoreApplication, QDate, QDateTime, QSize, QVariant

from support.tracks import BASE_TIME, to_lon_lat

DEFAULT_FIELD_PARAMETERS = {"ID_FIELD": "id", "TIME_FIELD": "time"}
"""The field parameters that select the two fields of `make_point_layer`."""
_POLL_INTERVAL_S = 0.002
_IMAGE_SIZE_PIXELS = 200
_OPAQUE_WHITE = 0xFFFFFFFF


def make_memory_layer(geometry_type, fields, rows, crs="EPSG:4326"):
    """Return a memory layer named "test" that holds the feature rows `rows`.

    `geometry_type` is a name such as "Point", or "None" for a table. `fields` is a comma-separated
    list of names and types, such as "id:string,time:double".
    """
    field_options = "".join(f"&field={field}" for field in fields.split(","))
    layer = QgsVectorLayer(f"{geometry_type}?crs={crs}{field_options}", "test", "memory")
    layer_fields = layer.fields()
    features = []
    for wkt, *attributes in rows:
        feature = QgsFeature(layer_fields)
        feature.setAttributes(attributes)
        if wkt:
            feature.setGeometry(QgsGeometry.fromWkt(wkt))
        features.append(feature)
    is_added, _ = layer.dataProvider().addFeatures(features)
    assert is_added, layer.dataProvider().lastError()
    return layer


def format_iso_time(seconds):
    """Return the time `seconds` after `BASE_TIME` in ISO 8601, with the offset +00:00."""
    return datetime.fromtimestamp(BASE_TIME + seconds, UTC).isoformat()


def make_point_rows(rows, origin=(10.0, 50.0)):
    """Convert the fix rows `rows` to feature rows of a point, the object id and an ISO 8601 time.

    `origin` is a longitude and a latitude.
    """
    object_ids, elapsed_s, east_m, north_m = zip(*rows, strict=True)
    longitudes, latitudes = to_lon_lat(east_m, north_m, origin)
    return [
        [f"Point({longitude:.9f} {latitude:.9f})", object_id, format_iso_time(float(seconds))]
        for object_id, seconds, longitude, latitude in zip(
            object_ids, elapsed_s, longitudes.tolist(), latitudes.tolist(), strict=True
        )
    ]


def make_point_layer(rows, origin=(10.0, 50.0)):
    """Return a point layer of the fix rows `rows`, with the fields "id" and "time"."""
    id_type = "string(0)" if isinstance(rows[0][0], str) else "long"  # 0 is an unlimited length
    return make_memory_layer("Point", f"id:{id_type},time:string", make_point_rows(rows, origin))


def save_and_reopen_layer(layer, path):
    """Write `layer` to `path`, in the format of its suffix, and return the file as a layer."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    error_code, error_message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), layer.transformContext(), options
    )
    assert not error_code, error_message
    return QgsVectorLayer(str(path), "test")


class RecordingFeedback(QgsProcessingFeedback):
    """A Processing feedback that records its messages.

    Attributes
    ----------
    text : str
        All information messages, warnings and errors, each followed by a newline.
    warning_messages : list of str
        The warnings only.
    """

    def __init__(self):
        super().__init__()
        self.text = ""
        self.warning_messages = []

    @override
    def pushInfo(self, text):
        self.text += text + "\n"

    @override
    def pushWarning(self, text):
        self.text += text + "\n"
        self.warning_messages.append(text)

    @override
    def reportError(self, text, fatalError=False):
        self.pushInfo(text)


def get_algorithm(tool):
    """Return the registered Processing algorithm with the id `tool`."""
    return QgsApplication.processingRegistry().algorithmById(f"trackminer:{tool}")


def run_tool(tool, layer=None, feedback=None, **parameters):
    """Run `tool` with `processing.run`, and return its results, with its log under the key "log".

    Parameters
    ----------
    tool : str
        The tool id.
    layer : optional
        The value of INPUT. If it is a point layer and the tool reads tracks, the field parameters
        default to `DEFAULT_FIELD_PARAMETERS`.
    feedback : RecordingFeedback, optional
        Receives the log and the progress. By default a new one is created.
    **parameters
        Further parameters, by id. Every layer output defaults to a memory layer.
    """
    algorithm = get_algorithm(tool)
    default_parameters = {
        definition.name(): "TEMPORARY_OUTPUT"
        for definition in algorithm.destinationParameterDefinitions()
        if definition.type() == "sink"
    }
    if layer is not None:
        default_parameters["INPUT"] = layer
    has_track_input = algorithm.parameterDefinition("PLANAR") is not None
    # A path or a source definition has no geometry type, and is assumed to hold points.
    has_points = (
        not isinstance(layer, QgsVectorLayer) or layer.geometryType() == Qgis.GeometryType.Point
    )
    if has_track_input and has_points:
        default_parameters.update(DEFAULT_FIELD_PARAMETERS)
    feedback = feedback or RecordingFeedback()
    results = processing.run(
        f"trackminer:{tool}", {**default_parameters, **parameters}, feedback=feedback
    )
    return {**results, "log": feedback.text}


def run_tools_in_background(*runs):
    """Run tools concurrently as background tasks, as their dialogs do, and return their results.

    Each of `runs` is a tool id and a dictionary of all its parameters. Every run must succeed.
    Temporary outputs are returned as layers.
    """
    outcomes_by_index = {}

    def record_outcome(run_index, is_successful, results):
        outcomes_by_index[run_index] = (is_successful, results)

    contexts = [QgsProcessingContext() for _ in runs]
    feedbacks = [RecordingFeedback() for _ in runs]
    tasks = []
    for run_index, (tool, parameters) in enumerate(runs):
        task = QgsProcessingAlgRunnerTask(
            get_algorithm(tool), parameters, contexts[run_index], feedbacks[run_index]
        )
        task.executed.connect(partial(record_outcome, run_index))
        tasks.append(task)
    for task in tasks:
        QgsApplication.taskManager().addTask(task)
    while len(outcomes_by_index) < len(runs):
        QCoreApplication.processEvents()
        time.sleep(_POLL_INTERVAL_S)

    results_by_run = []
    for run_index, context in enumerate(contexts):
        is_successful, results = outcomes_by_index[run_index]
        assert is_successful, feedbacks[run_index].text
        layers = {
            output_id: context.takeResultLayer(value) or value
            for output_id, value in results.items()
            if isinstance(value, str)
        }
        results_by_run.append({**results, **layers})
    return results_by_run


def _convert_attribute(value):
    """Convert the attribute `value` to a Python value, as `read_records` describes."""
    if isinstance(value, QDateTime):
        return value.toMSecsSinceEpoch() / 1000 - BASE_TIME
    if isinstance(value, QDate):
        return value.toString("yyyy-MM-dd")
    return None if isinstance(value, QVariant) else value


def read_records(layer):
    """Return a dictionary of the attributes of each feature of `layer`, a layer or a URI.

    A date-time becomes seconds after `BASE_TIME`, a date becomes ISO 8601 text, and NULL is None.
    """
    if isinstance(layer, str):
        layer = QgsVectorLayer(layer)
    field_names = layer.fields().names()
    return [
        dict(zip(field_names, map(_convert_attribute, feature.attributes()), strict=True))
        for feature in layer.getFeatures()
    ]


def read_column(layer, name):
    """Return the values of the field `name` of `layer`, converted as by `read_records`."""
    return [record[name] for record in read_records(layer)]


def reproject_layer(layer, crs):
    """Return a copy of `layer` in `crs`, as a memory layer."""
    parameters = {"INPUT": layer, "TARGET_CRS": crs, "OUTPUT": "memory:"}
    return processing.run("native:reprojectlayer", parameters)["OUTPUT"]


def count_rendered_pixels(layer):
    """Render the whole of `layer` on a white map, and return the number of non-white pixels."""
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setExtent(layer.extent().buffered(0.01))
    settings.setOutputSize(QSize(_IMAGE_SIZE_PIXELS, _IMAGE_SIZE_PIXELS))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    pixels = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint32)
    return np.count_nonzero(pixels != _OPAQUE_WHITE)
