"""The input parameters of the tool 'Import tracks', and their conversion to `ImportOptions`."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import (
    Qgis,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
)

from ...algorithms.column_detection.mapping import COORDINATE_ORDERS
from ..framework.parameter_values import ParameterValues
from ..geo.transform import DatumSettings
from ..parameters.builders import (
    create_boolean_parameter,
    create_enum_parameter,
    create_string_parameter,
    mark_as_advanced,
)
from ..parameters.input_layers import (
    create_error_kind_parameter,
    create_speed_unit_parameter,
    create_time_parsing_parameters,
)
from ..text import tr
from .tables import ID_SOURCES, ImportOptions

PARAMETER_IDS_BY_ROLE = {
    "ids": "ID_FIELD",
    "time": "TIME_FIELD",
    "clock": "CLOCK_FIELD",
    "x": "X_FIELD",
    "y": "Y_FIELD",
    "z": "Z_FIELD",
    "names": "NAME_FIELD",
    "error": "ERROR_FIELD",
    "speed": "SPEED_FIELD",
    "course": "COURSE_FIELD",
}
"""The parameter that overrides the detected column of each role."""
_NO_COLUMN = "-"
"""The value of such a parameter that means "use no column"."""


def create_import_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield FILES, DIRECTORY, and the parameters that `read_import_options` reads."""
    files = QgsProcessingParameterMultipleLayers(
        "FILES", tr("Files"), Qgis.ProcessingSourceType.File, optional=True
    )
    files.setHelp(tr("The files to import. They may differ in format and in columns."))
    yield files
    directory = QgsProcessingParameterFile(
        "DIRECTORY", tr("Directory"), Qgis.ProcessingFileParameterBehavior.Folder, optional=True
    )
    directory.setHelp(
        tr(
            "A directory whose files are all imported, including those in its subdirectories. A "
            "file that has no tracks is skipped with a warning."
        )
    )
    yield directory
    yield create_enum_parameter(
        "ID_SOURCE",
        tr("Source of the object ids"),
        tr(
            "'auto' uses the id column, or the file's name if there is none. The other options "
            "ignore the columns: each file is an object, each directory is one, or all files "
            "belong to one object."
        ),
        ID_SOURCES,
    )
    time_format, time_zone = create_time_parsing_parameters(None)
    time_zone.setHelp(
        tr(
            "The time zone in which times without a UTC offset are read: a name such as "
            "Europe/Athens, or an offset such as +08:00. If not set, they are read as UTC, unless "
            "the name of their column says that they are local times."
        )
    )
    yield time_zone
    crs = QgsProcessingParameterCrs("CRS", tr("CRS of the coordinates"), optional=True)
    crs.setHelp(
        tr(
            "The CRS of coordinates for which the file states none, as in a CSV file. If not set, "
            "they are longitude and latitude in WGS 84."
        )
    )
    yield crs
    yield from mark_as_advanced(
        *_create_column_parameters(),
        time_format,
        create_enum_parameter(
            "COORDINATE_ORDER",
            tr("Order of the coordinates in one column"),
            tr(
                "The order in a column that holds both coordinates. 'auto' takes it from the "
                "values or the column's name, and otherwise reads the latitude first."
            ),
            COORDINATE_ORDERS,
        ),
        create_error_kind_parameter(),
        create_speed_unit_parameter(),
        create_boolean_parameter(
            "PLANAR",
            tr("Planar coordinates (no CRS)"),
            tr(
                "Tick this for tracks that are not georeferenced, such as video or indoor tracks. "
                "The output then has no CRS, and times may be seconds from any origin."
            ),
        ),
        create_string_parameter(
            "DELIMITER",
            tr("Delimiter of text files"),
            tr(
                "The character between the columns, or \\t for a tab. If not set, it is the comma, "
                "semicolon, tab or vertical bar that splits the header and the rows alike."
            ),
        ),
        create_string_parameter(
            "ENCODING",
            tr("Encoding of text files"),
            tr("The name of the encoding, such as cp1252, gbk or utf-16. If not set, it is UTF-8."),
        ),
    )


def _create_column_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the parameters of `PARAMETER_IDS_BY_ROLE`."""
    labels_and_contents = {
        "ids": (tr("Object id field"), tr("the id of each moving object")),
        "time": (tr("Time field"), tr("the time of each fix, or only its date")),
        "clock": (
            tr("Time of day field"),
            tr("the time of day, if the time field holds only the date"),
        ),
        "x": (tr("Longitude or X field"), tr("the longitude or easting, or both coordinates")),
        "y": (tr("Latitude or Y field"), tr("the latitude or northing, or both coordinates")),
        "z": (
            tr("Height field"),
            tr("the height, in metres unless its name or the layout says feet"),
        ),
        "names": (tr("Object name field"), tr("the name of each object")),
        "error": (
            tr("Position error field"),
            tr("the reported error: metres, an Argos class or HDOP"),
        ),
        "speed": (tr("Reported speed field"), tr("the reported speed over ground")),
        "course": (
            tr("Reported course field"),
            tr("the reported course, in degrees clockwise from north"),
        ),
    }
    template = tr(
        "The name of the column with {content}. If not set, it is detected. Enter - to use no column."
    )
    for role, (label, content) in labels_and_contents.items():
        yield create_string_parameter(
            PARAMETER_IDS_BY_ROLE[role], label, template.format(content=content)
        )


def read_import_options(parameters: ParameterValues) -> ImportOptions:
    """Return the options that the user has set."""
    choices = {
        role: "" if name == _NO_COLUMN else name
        for role, parameter_id in PARAMETER_IDS_BY_ROLE.items()
        if (name := parameters.read_string(parameter_id).strip())
    }
    choices |= parameters.read_arguments(
        time_format="TIME_FORMAT",
        coordinate_order="COORDINATE_ORDER",
        error_kind="ERROR_KIND",
        speed_unit="SPEED_UNIT",
    )
    return ImportOptions(
        choices,
        id_source=parameters.read_enum("ID_SOURCE", ID_SOURCES),
        time_zone=parameters.read_time_zone("TIME_ZONE")
        if parameters.is_set("TIME_ZONE")
        else None,
        crs=parameters.read_crs("CRS"),
        is_planar=parameters.read_boolean("PLANAR"),
        delimiter=parameters.read_string("DELIMITER").replace("\\t", "\t"),
        encoding=parameters.read_string("ENCODING").strip(),
        datum_settings=DatumSettings(parameters.transform_context),
    )
