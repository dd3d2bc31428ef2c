"""The table `outages` of `describe_tracks`.

An outage is a period in which most objects that were reporting stopped together.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import count_unique_per_group
from ..data.table import (
    Table,
    format_category_note,
    make_row_numbers,
    make_time_span_columns,
    to_category_column,
)
from ..data.tracks import Tracks
from ..geometry.shapes import Geometry
from ..sampling.outages import find_outages

OUTAGE_SCOPES = ("area", "feed")
"""The values of the column `scope`, indexed by whether the outage affected the whole feed."""
_COLUMN_NOTES = {
    "end_time": "the time at which reports resumed, or the end of the data",
    "ongoing": "whether the outage lasts until the end of the data",
    "scope": format_category_note(OUTAGE_SCOPES),
    "n_objects": "the number of objects that stopped reporting because of the outage",
    "n_explained": "the number of their gaps and track ends that the outage accounts for in full",
    "stopped_fraction": "the fraction of the reporting objects in the scope that stopped together",
    "radius_m": "the distance from the point within which those objects were last seen",
}


def build_outage_table(tracks: Tracks) -> Table:
    """Return a row for each outage of `tracks`, with a point at the center of its objects."""
    outages = find_outages(tracks)
    periods = outages.periods
    affected = outages.find_affected_silences(tracks)
    object_index = tracks.object_index[tracks.find_track_index(affected.fix_index)]
    columns = {
        "outage_id": make_row_numbers(len(outages)),
        **make_time_span_columns(periods.start_time, periods.end_time),
        "ongoing": periods.is_ongoing,
        "scope": to_category_column(OUTAGE_SCOPES, periods.is_feed_wide),
        "n_objects": count_unique_per_group(affected.outage_index, object_index, len(outages)),
        "n_explained": np.bincount(
            affected.outage_index[affected.is_explained], minlength=len(outages)
        ),
        "stopped_fraction": periods.stopped_fraction,
        "radius_m": periods.radius_m,
    }
    centers = Geometry.from_points(tracks.space.project_to_surface(periods.center), tracks.space)
    return Table(columns, centers, notes=_COLUMN_NOTES)
