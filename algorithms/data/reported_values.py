"""What a device reports about each fix besides its position: its error, speed and course.

A step is the move from one fix to the next. All errors are converted to the standard deviation of
the position along one axis, in metres.
"""

from __future__ import annotations

import re

import numpy as np

from ..arrays.types import AnyArray, FloatArray, IndexArray
from ..errors import TrackMinerError
from ..timestamps.time_zones import HOUR_S
from .formatting import KMH_PER_MPS, MPS_PER_KNOT
from .input_columns import encode_ids
from .labels import format_label
from .tracks import Tracks

ERROR_KINDS = ("auto", "metres", "Argos class", "HDOP")
"""The meanings of an error column. With "auto", it is detected from its values and its name."""
_MPS_BY_SPEED_UNIT = {
    "km/h": 1 / KMH_PER_MPS,
    "knots": MPS_PER_KNOT,
    "m/s": 1.0,
    "mph": 1609.344 / HOUR_S,
}
SPEED_UNITS = ("auto", *_MPS_BY_SPEED_UNIT)
"""The units of a speed column. With "auto", it is detected from its name or from the positions."""

_ERROR_M_BY_ARGOS_CLASS = {
    **{"G": 50.0, "3": 250.0, "2": 500.0, "1": 1500.0, "0": 4000.0},
    **{"A": 3000.0, "B": 8000.0, "Z": np.inf},
    **{"-1": 3000.0, "-2": 8000.0, "-3": np.inf, "-9": np.inf},
}
"""Classes 3 to 1 have nominal errors. Z is an invalid fix, and G a GPS fix that Argos relayed.

Some programs write A, B and Z as negative numbers.
"""
_ERROR_M_PER_HDOP = 5.0
"""The range error of a consumer GPS receiver."""
_NAME_PATTERNS_BY_ERROR_KIND = {
    "HDOP": r"dop",
    "Argos class": r"\b(lc|lq)\b|class|quality|argos(?!.*(error|radius))",
    "metres": r"err|acc|radius|\b(m|sd)\b",
}
_NAME_PATTERNS_BY_SPEED_UNIT = {
    "km/h": r"\b(kmh|kph|km h)\b",
    "knots": r"\b(knots?|kts?|kn)\b",
    "m/s": r"\b(ms|mps|m s)\b",
    "mph": r"\bmph\b",
}
_AIS_MISSING_SPEED_KNOTS = 102.3
"""The value that AIS transmits for "speed not available". A course of 360 means the same."""
_MIN_CALIBRATION_STEP_COUNT = 5
"""The number of steps in motion from which the unit of the speeds is detected."""
_MAX_UNIT_MISMATCH = 1.5
"""The largest factor between the reported and the measured speeds at which a unit is accepted."""


def attach_reported_values(
    tracks: Tracks,
    error: AnyArray | None = None,
    speed: AnyArray | None = None,
    course: AnyArray | None = None,
    *,
    error_kind: str = "auto",
    speed_unit: str = "auto",
    error_name: str = "",
    speed_name: str = "",
) -> Tracks:
    """Return unscreened `tracks` with `error_m`, `reported_speed_mps` and `reported_course_deg`.

    Parameters
    ----------
    tracks : Tracks
        The tracks, whose `row` indexes the columns.
    error, speed, course : array of shape (n_input_rows,), optional
        Numbers or text. Missing values and the usual codes for them become NaN.
    error_kind, speed_unit : str, default "auto"
        One of `ERROR_KINDS`, and one of `SPEED_UNITS`.
    error_name, speed_name : str, optional
        The names of the columns, which may state their units.
    """
    columns = {}
    if error is not None:
        columns["error_m"] = parse_errors_m(error, error_kind, error_name)[tracks.row]
    if speed is not None:
        speeds = _parse_numbers(speed, "speed")[tracks.row]
        speeds[(speeds < 0) | np.isinf(speeds)] = np.nan
        if speed_unit == "auto":
            # If the objects hardly move, the unit has no effect.
            speed_unit = detect_speed_unit(tracks, speeds, speed_name) or "km/h"
        columns["reported_speed_mps"] = convert_speeds_to_mps(speeds, speed_unit)
    if course is not None:
        course_deg = _parse_numbers(course, "course")[tracks.row]
        is_valid = (course_deg >= -180) & (course_deg < 360) & (course_deg != -1)
        columns["reported_course_deg"] = np.mod(np.where(is_valid, course_deg, np.nan), 360)
    return tracks.replace_columns(**columns) if columns else tracks


def find_speed_unit_mps(text: str) -> float | None:
    """Return the size in m/s of the speed unit that `text` names, or None if it names none."""
    return _MPS_BY_SPEED_UNIT.get(_match_name(text, _NAME_PATTERNS_BY_SPEED_UNIT))


def _encode_texts(values: AnyArray) -> tuple[list[str], IndexArray]:
    """Return the distinct `values` as text, and the index of each value in them, or -1 if missing."""
    labels, codes = encode_ids(values)
    return [format_label(label).strip() for label in labels.tolist()], codes


def _parse_numbers(values: AnyArray, argument_name: str) -> FloatArray:
    """Return `values` as floats, with NaN where they are missing. An error names `argument_name`."""
    if values.dtype.kind in "iuf":
        return np.ma.filled(values.astype(float), np.nan)
    texts, codes = _encode_texts(values)
    numbers = np.full(len(texts) + 1, np.nan)
    for index, text in enumerate(texts):
        if text.upper() in ("", "NA", "N/A", "NULL"):
            continue
        try:
            numbers[index] = float(text.replace(",", "."))
        except ValueError:
            raise TrackMinerError(
                "`{argument}` contains the value '{value}', which is not a number. Choose a field "
                "of numbers, or remove that value.",
                argument=argument_name,
                value=text,
            ) from None
    return numbers[codes]


def _match_name(name: str, patterns_by_option: dict[str, str]) -> str:
    """Return the first option whose pattern occurs in the words of the column `name`, or ""."""
    words = re.sub(r"[\W_]+", " ", name.lower())
    return next(
        (option for option, pattern in patterns_by_option.items() if re.search(pattern, words)), ""
    )


def parse_errors_m(values: AnyArray, kind: str, name: str) -> FloatArray:
    """Return the error of each of `values`, which are of the `kind` in `ERROR_KINDS`."""
    named_kind = _match_name(name, _NAME_PATTERNS_BY_ERROR_KIND) if kind == "auto" else kind
    if values.dtype.kind in "iuf" and named_kind in ("metres", "HDOP"):
        return _scale_errors_to_m(values, named_kind)
    texts, codes = _encode_texts(values)
    classes = [text.upper() for text in texts]
    unknown_classes = sorted(set(classes) - {"", "NA", *_ERROR_M_BY_ARGOS_CLASS})
    if kind == "auto":
        kind = named_kind
        if {"A", "B", "Z"} & set(classes):
            kind = "Argos class"
        elif not kind and classes and not unknown_classes:
            raise TrackMinerError(
                "`error` contains only the values {values}, which may be Argos classes, HDOP or "
                "metres. Set `error_kind` to say which.",
                values=", ".join(texts),
            )
    if kind != "Argos class":
        return _scale_errors_to_m(values, kind)
    if unknown_classes:
        raise TrackMinerError(
            "`error` is read as Argos classes, but contains the value '{value}'. The classes are "
            "3, 2, 1, 0, A, B, Z and G. Correct that value, or set `error_kind`.",
            value=unknown_classes[0],
        )
    return np.array([*(_ERROR_M_BY_ARGOS_CLASS.get(text, np.nan) for text in classes), np.nan])[
        codes
    ]


def _scale_errors_to_m(values: AnyArray, kind: str) -> FloatArray:
    """Return `values`, which are metres unless `kind` is "HDOP", with NaN for a no-value code."""
    error_m = _parse_numbers(values, "error") * (_ERROR_M_PER_HDOP if kind == "HDOP" else 1)
    return np.where((error_m > 0) & np.isfinite(error_m), error_m, np.nan)


def convert_speeds_to_mps(speeds: FloatArray, unit: str) -> FloatArray:
    """Return `speeds`, which are in `unit`, in m/s, with NaN for the code of a missing AIS speed."""
    is_missing = (unit == "knots") & np.isclose(speeds, _AIS_MISSING_SPEED_KNOTS)
    return np.where(is_missing, np.nan, speeds * _MPS_BY_SPEED_UNIT[unit])


def detect_speed_unit(tracks: Tracks, speeds: FloatArray, name: str) -> str:
    """Return the unit in the column's `name`, or in which `speeds`, one per fix, match the steps.

    It is "" if too few steps are in motion.
    """
    if unit := _match_name(name, _NAME_PATTERNS_BY_SPEED_UNIT):
        return unit
    slower_end_speeds = np.minimum(speeds, np.roll(speeds, -1))
    step_index = np.flatnonzero((slower_end_speeds > 0) & (tracks.step_m > 0))
    if len(step_index) < _MIN_CALIBRATION_STEP_COUNT:
        return ""
    # Fast, short steps are the least distorted by position noise and by bends in the path.
    step_index = step_index[
        slower_end_speeds[step_index] >= np.quantile(slower_end_speeds[step_index], 0.75)
    ]
    step_index = step_index[tracks.step_s[step_index] <= np.median(tracks.step_s[step_index])]
    measured_mps = tracks.step_m[step_index] / tracks.step_s[step_index]
    mps_per_unit = np.median(2 * measured_mps / (speeds[step_index] + speeds[step_index + 1]))
    mismatches = {
        unit: abs(np.log(mps_per_unit / unit_mps)) for unit, unit_mps in _MPS_BY_SPEED_UNIT.items()
    }
    unit = min(mismatches, key=mismatches.__getitem__)
    if mismatches[unit] > np.log(_MAX_UNIT_MISMATCH):
        raise TrackMinerError(
            "The unit of `speed` cannot be detected: a value of 1 corresponds to {speed:.2g} m/s "
            "between consecutive fixes, which matches no usual unit. Set `speed_unit`, or choose "
            "another field.",
            speed=float(mps_per_unit),
        )
    return unit
