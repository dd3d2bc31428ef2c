"""The table of known layouts: the column names, units and no-value codes of common exports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .mapping import ColumnMapping, normalize_name

FOOT_M = 0.3048
IMPORTED_LAYOUT_NAME = "TrackMiner"
"""The layout of the output of the tool 'Import tracks'."""

# Each row has the columns that identify the layout, and its mapping. "a|b" means the first of these
# columns that has values. Names are compared with `normalize_name`. A role that a row omits, or
# whose column is absent, is detected as in any other table.
# fmt: off
_LAYOUTS = (
    ("object_id, time, source_file", ColumnMapping(
        layout=IMPORTED_LAYOUT_NAME, ids="object_id", time="time", names="object_name",
        error="error_m", error_kind="metres", speed="reported_speed_kmh", speed_unit="km/h",
        course="reported_course",
    )),
    ("location-long, location-lat, timestamp", ColumnMapping(
        layout="Movebank", time="timestamp", x="location-long", y="location-lat",
        ids="individual-local-identifier|individual-id|tag-local-identifier|tag-id",
        z="height-above-msl|height-above-ellipsoid",
        error="location-error-numerical|eobs:horizontal-accuracy-estimate|argos:lc|gps:hdop|gps:dop",
        speed="ground-speed", speed_unit="m/s", course="heading",
    )),
    ("Platform ID No., Loc. quality, Loc. date", ColumnMapping(
        layout="Argos", ids="Platform ID No.", time="Loc. date", x="Longitude", y="Latitude",
        error="Loc. quality", error_kind="Argos class",
    )),
    ("platformId, locationClass, locationDate", ColumnMapping(
        layout="Argos", ids="platformId", time="locationDate", x="longitude", y="latitude",
        error="locationClass", error_kind="Argos class",
    )),
    ("DeployID, Ptt, Date, Quality", ColumnMapping(
        layout="Argos (Wildlife Computers)", ids="DeployID|Ptt", time="Date", x="Longitude",
        y="Latitude", error="Quality", error_kind="Argos class",
    )),
    ("idCollar, acquisitionTime", ColumnMapping(
        layout="Vectronic", time="acquisitionTime", z="height", error="dop",
    )),
    ("CollarID, UTC_Date, UTC_Time", ColumnMapping(
        layout="Vectronic", time="UTC_Date", clock="UTC_Time", z="Height [m]|Height", error="DOP",
    )),
    ("Collar ID, Acq. Time [UTC]", ColumnMapping(
        layout="Vectronic", time="Acq. Time [UTC]", z="Altitude [m]", error="DOP",
    )),
    ("Device ID, Date & Time [GMT]", ColumnMapping(
        layout="Lotek", ids="Device ID", time="Date & Time [GMT]",
        time_format="%m-%d-%Y", names="Device Name", z="Altitude", error="DOP",
    )),
    ("MMSI, BaseDateTime, SOG", ColumnMapping(
        layout="MarineCadastre", ids="MMSI", time="BaseDateTime", names="VesselName",
        speed="SOG", speed_unit="knots", course="COG",
        # Older files store the 12 bits of a course, in tenths of a degree, as a signed number.
        negative_course_offset_deg=409.6,
        missing_codes=(("speed", 102.3), ("speed", -0.1), ("course", 360), ("course", -49.6)),
    )),
    ("Timestamp, Type of mobile, MMSI", ColumnMapping(
        layout="Danish AIS", ids="MMSI", time="Timestamp", time_format="%d/%m/%Y", names="Name",
        speed="SOG", speed_unit="knots", course="COG",
        missing_codes=(("y", 91), ("speed", 102.3), ("course", 360)),
    )),
    ("icao24, velocity, lastposupdate", ColumnMapping(
        layout="OpenSky", ids="icao24", time="lastposupdate", names="callsign",
        z="geoaltitude|baroaltitude", speed="velocity", speed_unit="m/s", course="heading",
    )),
    ("icao24, velocity, time_position", ColumnMapping(
        layout="OpenSky", ids="icao24", time="time_position", names="callsign",
        z="geo_altitude|baro_altitude", speed="velocity", speed_unit="m/s", course="true_track",
    )),
    ("icao24, groundspeed, timestamp", ColumnMapping(
        layout="OpenSky (traffic)", ids="icao24", time="timestamp", names="callsign",
        z="altitude", z_unit_m=FOOT_M, speed="groundspeed", speed_unit="knots", course="track",
    )),
    ("Timestamp, UTC, Callsign, Position", ColumnMapping(
        layout="Flightradar24", time="UTC", x="Position", y="Position", coordinate_order="lat,lon",
        z="Altitude", z_unit_m=FOOT_M, speed="Speed", speed_unit="knots", course="Direction",
        names="Callsign", has_one_object=True,
    )),
)
# fmt: on


def match_layout(column_names: Iterable[str], empty_names: Iterable[str] = ()) -> ColumnMapping:
    """Return the mapping of the first layout that `column_names` has, or an empty mapping.

    The result uses the table's own spellings, and none of `empty_names`, which have no values.

    >>> match_layout(["mmsi", "base_date_time", "sog"]).column_names
    {'ids': 'mmsi', 'time': 'base_date_time', 'speed': 'sog'}
    """
    names_by_key = {normalize_name(name): name for name in column_names}
    for signature, layout in _LAYOUTS:
        if all(normalize_name(name) in names_by_key for name in signature.split(",")):
            resolved_names: dict[str, Any] = {}
            for role, alternatives in layout.column_names.items():
                names = (names_by_key.get(normalize_name(name)) for name in alternatives.split("|"))
                resolved_names[role] = next(
                    (name for name in names if name and name not in empty_names), ""
                )
            return replace(layout, **resolved_names)
    return ColumnMapping()
