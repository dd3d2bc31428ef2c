"""The supported output formats, which store a result without loss, and the limits of each."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsVectorFileWriter

from ...algorithms.errors import TrackMinerError


@dataclass(frozen=True)
class FileFormat:
    """An output format and its capabilities. A maximum of None means no limit."""

    name: str
    """The name in messages."""
    driver: str
    """The name of the GDAL driver."""
    suffixes: tuple[str, ...]
    """The file suffixes, the main one first."""
    companion_suffixes: tuple[str, ...] = ()
    """The suffixes of the other files of a dataset, such as ".dbf"."""
    layer_options: tuple[str, ...] = ()
    """GDAL's layer creation options, as "KEY=value"."""
    supports_no_geometry: bool = True
    """Whether it stores a table without geometry."""
    supports_m_values: bool = True
    """Whether it stores M values."""
    supports_utc_offsets: bool = True
    """Whether date-times keep their UTC offset."""
    supports_date_times: bool = True
    """Whether it has a date-time field type."""
    needs_epsg: bool = False
    """Whether the CRS must have an EPSG code."""
    needs_wkt_column: bool = False
    """Whether geometries must be written to a text field, as well-known text."""
    can_evaluate_formulas: bool = False
    """Whether a spreadsheet application that opens the file may evaluate text as a formula."""
    is_text_trimmed: bool = False
    """Whether text loses its leading and trailing spaces."""
    max_text_bytes: int | None = None
    """The maximum length of a text value, in UTF-8 bytes."""
    max_integer_digits: int | None = None
    """The maximum number of digits of an integer that is stored exactly."""
    max_rows: int | None = None
    """The maximum number of features."""
    max_field_name_length: int | None = None
    """The length to which field names are truncated."""


_SPREADSHEET_CAPABILITIES = {
    "supports_utc_offsets": False,
    "needs_wkt_column": True,
    "max_integer_digits": 15,
    "max_rows": 1_048_575,
}
GEOPACKAGE = FileFormat("GeoPackage", "GPKG", (".gpkg",))
ZIPPED_GEOPACKAGE = FileFormat("zipped GeoPackage", "GPKG", (".gpkg.zip",))
SHAPEFILE = FileFormat(
    "Shapefile",
    "ESRI Shapefile",
    (".shp",),
    companion_suffixes=(".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"),
    supports_no_geometry=False,
    supports_utc_offsets=False,
    supports_date_times=False,
    is_text_trimmed=True,
    max_text_bytes=254,
    max_integer_digits=18,
    max_field_name_length=10,
)
CSV = FileFormat(
    "CSV",
    "CSV",
    (".csv",),
    companion_suffixes=(".csvt", ".prj"),
    layer_options=("GEOMETRY=AS_WKT", "CREATE_CSVT=YES"),
    can_evaluate_formulas=True,
)
SQLITE = FileFormat(
    "SQLite",
    "SQLite",
    (".sqlite", ".db", ".sqlite3", ".spatialite"),
    layer_options=("LAUNDER=NO",),
)
_FORMATS = (
    GEOPACKAGE,
    SHAPEFILE,
    CSV,
    FileFormat("FlatGeobuf", "FlatGeobuf", (".fgb",), layer_options=("SPATIAL_INDEX=NO",)),
    FileFormat(
        "GeoJSON", "GeoJSON", (".geojson", ".json"), supports_m_values=False, needs_epsg=True
    ),
    FileFormat(
        "GeoJSON sequence",
        "GeoJSONSeq",
        (".geojsonl", ".geojsons"),
        layer_options=("COORDINATE_PRECISION=15",),
        supports_m_values=False,
        needs_epsg=True,
    ),
    FileFormat("GML", "GML", (".gml",), (".xsd", ".gfs"), supports_m_values=False, needs_epsg=True),
    FileFormat(
        "Parquet", "Parquet", (".parquet",), supports_m_values=False, supports_utc_offsets=False
    ),
    SQLITE,
    FileFormat("XLSX", "XLSX", (".xlsx",), max_text_bytes=32_767, **_SPREADSHEET_CAPABILITIES),  # type: ignore[arg-type]
    FileFormat("ODS", "ODS", (".ods",), can_evaluate_formulas=True, **_SPREADSHEET_CAPABILITIES),  # type: ignore[arg-type]
)
_ARCHIVE_SUFFIXES = (".zip", ".gz", ".7z", ".tar", ".shz", ".kmz")
"""A path with one of these suffixes is refused, unless it is that of a `ZIPPED_GEOPACKAGE`."""
DOCUMENT = FileFormat("document", "", ())
"""A report or a saved model."""
MEMORY = FileFormat("memory", "", ())
"""A temporary layer in memory."""
DATABASE = FileFormat("database", "", (), supports_utc_offsets=False)
"""A database table, or another destination that is written through a Processing sink."""


def list_writable_extensions() -> list[str]:
    """Return the extensions, without a dot, of the supported formats that GDAL can write here."""
    gdal_extensions = set(QgsVectorFileWriter.supportedFormatExtensions())
    extensions = (suffix[1:] for file_format in _FORMATS for suffix in file_format.suffixes)
    return [extension for extension in extensions if extension in gdal_extensions]


def resolve_path_and_format(path: Path) -> tuple[Path, FileFormat]:
    """Return the path to write for `path`, and its format.

    As in QGIS, ".gpkg" is appended to a path whose suffix names no vector format or archive.
    """
    if path.name.lower().endswith(ZIPPED_GEOPACKAGE.suffixes):
        return path, ZIPPED_GEOPACKAGE
    suffix = path.suffix.lower()
    file_format = next((candidate for candidate in _FORMATS if suffix in candidate.suffixes), None)
    main_suffix = file_format.suffixes[0] if file_format else suffix
    driver = QgsVectorFileWriter.driverForExtension(main_suffix[1:]) if main_suffix else ""
    if file_format is None and not driver and suffix not in _ARCHIVE_SUFFIXES:
        return path.with_name(f"{path.name}.gpkg"), GEOPACKAGE
    if file_format is None or not driver:
        raise TrackMinerError(
            "The format of {file} is not supported: it may alter fields, times or coordinates, or "
            "its driver is not installed. Choose one of: {extensions}. QGIS can then export the "
            "result to other formats.",
            file=path.name,
            extensions=", ".join(list_writable_extensions()),
        )
    return path.with_suffix(suffix) if file_format is SHAPEFILE else path, file_format


def validate_geometry_support(
    file_format: FileFormat,
    output_id: str,
    has_geometry: bool,
    has_m: bool,
    crs: QgsCoordinateReferenceSystem | None,
) -> None:
    """Raise an error if `file_format` cannot store the geometry type or `crs` of `output_id`."""
    if not has_geometry and not file_format.supports_no_geometry:
        raise TrackMinerError(
            "{parameter} is a table with no geometry, which a {format} cannot hold. Save it as a "
            "GeoPackage or CSV.",
            parameter=output_id,
            format=file_format.name,
        )
    if has_m and not file_format.supports_m_values:
        raise TrackMinerError(
            "{parameter} has M values, such as the times along a track, which {format} cannot "
            "hold. Save it as a GeoPackage or FlatGeobuf.",
            parameter=output_id,
            format=file_format.name,
        )
    has_epsg_code = crs is None or crs.authid().startswith(("EPSG:", "OGC:CRS84"))
    if has_geometry and file_format.needs_epsg and not has_epsg_code:
        raise TrackMinerError(
            "{parameter} is in the input's CRS, which has no EPSG code, and {format} cannot hold "
            "such a CRS. Save it as a GeoPackage.",
            parameter=output_id,
            format=file_format.name,
        )
