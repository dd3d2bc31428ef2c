"""Correct the dates of workbooks that count days from another epoch, such as 1 January 1904.

GDAL ignores the epoch of an XLSX file, so its date cells are 1,462 days early. An ODS file stores
date cells as ISO text, and only its plain day numbers depend on the epoch.

A VRT, a virtual layer or a join can rename fields and combine sources. A value is therefore
attributed to a workbook by matching it with the workbook's cells.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsFields, QgsVectorLayer
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QMetaType, Qt, QXmlStreamReader

from ...algorithms.arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ...algorithms.progress import discard_progress
from ...algorithms.timestamps.numeric_columns import UNIX_EPOCH_SERIAL_DAYS
from ...algorithms.timestamps.patterns import compile_time_patterns
from ...algorithms.timestamps.text_columns import parse_time_strings
from ...algorithms.timestamps.time_zones import DAY_S
from ..datasources.locations import DataLocation
from .feature_reader import format_attribute_value

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
_DEFAULT_EPOCH = date(1899, 12, 30)
_EPOCH_1904 = date(1904, 1, 1)
_BUILT_IN_DATE_FORMATS = {*range(14, 18), 22, *range(27, 37), *range(50, 59)}
_BUILT_IN_DATE_TIME_FORMAT = 22
_DATE_TYPES = (QMetaType.Type.QDate, QMetaType.Type.QDateTime, QMetaType.Type.QString)
_LEADING_DATE = re.compile(r"(\d{4})([-/])(\d\d)[-/](\d\d)")
_TOLERANCE_DAYS = 1.001 / DAY_S
_ODF_OFFICE_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns:office:1.0"
_ODF_TABLE_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"


@dataclass(frozen=True)
class _Workbook:
    """The cell values of a workbook that does not use the default epoch."""

    offset_days: int
    """Days from the default epoch to the workbook's epoch."""
    dates: FloatArray
    """The sorted day numbers of the date cells that GDAL misreads."""
    numbers: FloatArray
    """The sorted values of all numeric cells."""


@dataclass(frozen=True)
class WorkbookDateCorrector:
    """Corrects the dates that a layer reads from workbooks with a non-default epoch."""

    paths: tuple[Path, ...] = ()
    """All files of the layer, of any format."""
    includes_provider_fields: bool = False
    """False if only joined and virtual fields can come from the workbooks."""

    @classmethod
    def from_layer(
        cls, layer: QgsVectorLayer, locations: Sequence[DataLocation]
    ) -> WorkbookDateCorrector:
        """Return a corrector for `layer`, whose data is stored at `locations`.

        Call this on the thread that owns `layer`.
        """
        paths = (location.path for location in locations if location.path)
        storage_type = layer.dataProvider().storageType()
        return cls(
            tuple(dict.fromkeys(paths)),
            layer.providerType() == "virtual" or storage_type in ("XLSX", "ODS", "OGR_VRT"),
        )

    @property
    def needs_correction(self) -> bool:
        """Whether the layer reads from a workbook with a non-default epoch."""
        return bool(self._workbooks)

    @cached_property
    def _workbooks(self) -> list[_Workbook]:
        """The workbooks with a non-default epoch among `paths` and the sources of their VRTs."""
        paths = list(self.paths)
        for path in paths:  # The list grows, so that nested VRTs are followed too.
            if path.suffix.lower() == ".vrt" and path.is_file():
                paths += [source for source in _find_vrt_sources(path) if source not in paths]
        workbooks = (
            _read_workbook(path) for path in paths if path.suffix.lower() in _WORKBOOK_SUFFIXES
        )
        return list(filter(None, workbooks))

    def correct_dates(
        self, features: list[QgsFeature], fields: QgsFields, day_number_fields: Sequence[str]
    ) -> None:
        """Convert workbook dates, and numbers in `day_number_fields`, to the default epoch in place."""
        day_number_indices = set(map(fields.lookupField, day_number_fields))
        for field_index, field in enumerate(fields if self._workbooks else ()):
            is_provider_field = fields.fieldOrigin(field_index) == Qgis.FieldOrigin.Provider
            has_day_numbers = field_index in day_number_indices
            if (is_provider_field and not self.includes_provider_fields) or not (
                has_day_numbers or field.type() in _DATE_TYPES
            ):
                continue
            texts = np.array(
                [format_attribute_value(feature[field_index]) for feature in features], dtype=object
            )
            offset_days = self._find_offset_days(texts, has_day_numbers)
            for row_index in np.flatnonzero(offset_days).tolist():
                features[row_index][field_index] = _add_days(
                    features[row_index][field_index], int(offset_days[row_index])
                )

    def correct_texts(self, texts: AnyArray, has_day_numbers: bool) -> AnyArray:
        """Return a column of `texts` with its workbook dates converted to the default epoch."""
        if not self._workbooks:
            return texts
        offset_days = self._find_offset_days(texts, has_day_numbers).tolist()
        pairs = zip(texts.tolist(), offset_days, strict=True)
        return np.array([_add_days(text, days) if days else text for text, days in pairs], object)

    def _find_offset_days(self, texts: AnyArray, has_day_numbers: bool) -> IndexArray:
        """Return the days to add to each of `texts`; 0 if it is not from one of the workbooks."""
        parsed = parse_time_strings(texts, compile_time_patterns(), should_parse_numbers=True)
        days = (
            parsed.epoch_day
            + np.nan_to_num(parsed.time_of_day_s) / DAY_S
            + UNIX_EPOCH_SERIAL_DAYS["excel"]
        )
        offset_days = np.zeros(len(texts), dtype=np.int64)
        for workbook in self._workbooks:
            offset = workbook.offset_days
            offset_days[_match_cells(days, workbook.dates, offset)] = offset
            if has_day_numbers:
                offset_days[_match_cells(parsed.numeric_value, workbook.numbers, offset)] = offset
        return offset_days


def _match_cells(days: FloatArray, cells: FloatArray, offset_days: int) -> BoolArray:
    """Return a mask of the day numbers `days` that are uncorrected values of the sorted `cells`."""

    def match_values(values: FloatArray) -> BoolArray:
        lower_index = cells.searchsorted(values - _TOLERANCE_DAYS)
        is_match = cells.searchsorted(values + _TOLERANCE_DAYS) > lower_index
        # An expression may have added a time of day to a date cell, or removed it.
        is_same_day = np.isin(np.floor(values), np.floor(cells))
        return is_same_day if (is_same_day | np.isnan(values)).all() else is_match

    is_match = match_values(days)
    # A column that is already correct can match in part, if the cells span more than the offset.
    is_corrected = match_values(days - offset_days)
    is_correct = (is_corrected & ~is_match).any() and not (is_match & ~is_corrected).any()
    is_coincidence = 2 * is_match.sum() < min(np.isfinite(days).sum(), len(cells))
    return is_match & (not is_correct and not is_coincidence)


def _add_days(value: Any, days: int) -> Any:
    """Return `value`, a date, a day number or the text of either, plus `days`, in the same type."""
    if isinstance(value, QDateTime) and value.timeSpec() == Qt.TimeSpec.LocalTime:
        # addDays would move a clock time that the system's zone skips on the new date.
        return QDateTime(value.date().addDays(days), value.time())
    if isinstance(value, QDateTime | QDate):
        return value.addDays(days)
    if not isinstance(value, str):
        return value + days
    if match := _LEADING_DATE.match(value):
        day = date(int(match[1]), int(match[3]), int(match[4])) + timedelta(days)
        return day.isoformat().replace("-", match[2]) + value[match.end() :]
    whole_days = re.match(r"\d+(?=\.|$)", value)
    return f"{int(whole_days[0]) + days}{value[whole_days.end() :]}" if whole_days else value


def _find_vrt_sources(path: Path) -> list[Path]:
    """Return the sources of a VRT. GDAL's own file list omits those of a union or warped layer."""
    sources = []
    for name, element in _iter_xml(path.read_bytes()):
        if name.lower() == "srcdatasource":
            flags = {flag.name().lower(): flag.value().lower() for flag in element.attributes()}
            is_relative = flags.get("relativetovrt") in ("1", "true", "yes", "on")
            directory = path.parent if is_relative else Path()
            sources.append((directory / element.readElementText().strip()).resolve())
    return list(dict.fromkeys(sources))


def _read_workbook(path: Path) -> _Workbook | None:
    """Read the workbook `path`. Return None if it has the default epoch or is not a local ZIP file."""
    try:
        with ZipFile(path) as archive:
            return (_read_ods if path.suffix.lower() == ".ods" else _read_xlsx)(archive)
    except (OSError, BadZipFile):
        return None


def _read_xlsx(archive: ZipFile) -> _Workbook | None:
    """Read the XLSX file `archive`. Return None unless it uses the 1904 epoch."""
    if not any(
        name == "workbookPr" and element.attributes().value("date1904") in ("1", "true")
        for name, element in _iter_elements(archive, "xl/workbook.xml")
    ):
        return None
    date_styles = _find_date_styles(archive)
    dates = []
    numbers = []
    for member in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
            continue
        is_number = is_date = False
        for name, element in _iter_elements(archive, member):
            if name == "c":
                attributes = element.attributes()
                is_number = attributes.value("t") in ("", "n")
                is_date = attributes.value("s") in date_styles
            elif name == "v" and is_number:
                numbers.append(_parse_number(element.readElementText()))
                if is_date:
                    dates.append(numbers[-1])
    return _Workbook(
        (_EPOCH_1904 - _DEFAULT_EPOCH).days, _sort_finite(dates), _sort_finite(numbers)
    )


def _find_date_styles(archive: ZipFile) -> set[str]:
    """Return the indices, as text, of the cell styles that show a date."""
    date_formats = set(map(str, _BUILT_IN_DATE_FORMATS))
    cell_formats: list[str] = []
    for name, element in _iter_elements(archive, "xl/styles.xml"):
        attributes = element.attributes()
        if name == "numFmt":
            if _is_date_format(attributes.value("formatCode")):
                date_formats.add(attributes.value("numFmtId"))
        elif name == "cellXfs":
            cell_formats.clear()  # The earlier xf elements belong to named styles.
        elif name == "xf":
            cell_formats.append(attributes.value("numFmtId"))
    return {str(index) for index, format_id in enumerate(cell_formats) if format_id in date_formats}


def _is_date_format(format_code: str) -> bool:
    """Return whether an XLSX number format shows a day or a year."""
    return bool(re.search("[dy]", re.sub(r'"[^"]*"|\[[^]]*\]|\\.', "", format_code), re.I))


def copy_with_full_date_formats(source_path: Path, target_path: Path) -> None:
    """Copy an XLSX file, with each date format changed to one that also shows the time of day.

    GDAL drops the time of a cell whose format it takes for a date, such as "yyyy-mm-dd h:mm".
    """

    def replace_code(match: re.Match[str]) -> str:
        is_date = _is_date_format(html.unescape(match[1]))
        return 'formatCode="YYYY-MM-DD HH:MM:SS.000"' if is_date else match[0]

    def replace_id(match: re.Match[str]) -> str:
        is_date = int(match[2]) in _BUILT_IN_DATE_FORMATS
        return f'{match[1]}"{_BUILT_IN_DATE_TIME_FORMAT}"' if is_date else match[0]

    with ZipFile(source_path) as source, ZipFile(target_path, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            if member == "xl/styles.xml":
                styles = re.sub(r'formatCode="([^"]*)"', replace_code, content.decode())
                content = re.sub(r'(xf\b[^>]*numFmtId=)"(\d+)"', replace_id, styles).encode()
            target.writestr(member, content)


def _read_ods(archive: ZipFile) -> _Workbook | None:
    """Read the ODS file `archive`. Return None if it uses the default epoch."""
    offset_days = 0
    numbers = []
    for name, element in _iter_elements(archive, "content.xml"):
        if name == "null-date":
            text = element.attributes().value(_ODF_TABLE_NAMESPACE, "date-value")
            offset_days = QDate(_DEFAULT_EPOCH).daysTo(QDate.fromString(text[:10], "yyyy-MM-dd"))
        elif name == "table" and not offset_days:
            return None
        elif name == "table-cell":
            numbers.append(
                _parse_number(element.attributes().value(_ODF_OFFICE_NAMESPACE, "value"))
            )
    return _Workbook(offset_days, np.zeros(0), _sort_finite(numbers))


def _iter_elements(archive: ZipFile, member: str) -> Iterator[tuple[str, QXmlStreamReader]]:
    """Apply `_iter_xml` to `member` of `archive`; yield nothing if it is absent."""
    if member in archive.namelist():
        yield from _iter_xml(archive.read(member))


def _iter_xml(document: bytes) -> Iterator[tuple[str, QXmlStreamReader]]:
    """Yield the local name of each element of `document`, with the reader at its start tag."""
    reader = QXmlStreamReader(QByteArray(document))
    while not reader.atEnd():
        if reader.readNext() == QXmlStreamReader.TokenType.StartElement:
            discard_progress(0)  # Checks for cancellation.
            yield reader.name(), reader


def _parse_number(text: str) -> float:
    """Return `text` as a float, or NaN if it is not a number."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def _sort_finite(values: list[float]) -> FloatArray:
    """Return the finite `values` in ascending order."""
    array = np.array(values, dtype=float)
    return np.sort(array[np.isfinite(array)])
