"""Track layers for the tests of the explorer dock. In each, the object "007" is named "Liz"."""

from .layers import make_memory_layer, make_point_rows
from .scene import SCENARIO_ROWS
from .tracks import BASE_TIME

DAY_S = 86_400
FIRST_DAY_MOVING_TIME = BASE_TIME + 8 * 3600 + 1400
"""A time at which three objects travel together. They repeat that trip on each of five days."""
LAST_DAY_MOVING_TIME = FIRST_DAY_MOVING_TIME + 4 * DAY_S


def make_named_layer(day_count=1):
    """Return a point layer with the first `day_count` of the five days of `SCENARIO_ROWS`."""
    point_rows = make_point_rows([row for row in SCENARIO_ROWS if row[1] < day_count * DAY_S])
    named_rows = [
        [wkt, object_id, time, "Liz" if object_id == "007" else None]
        for wkt, object_id, time in point_rows
    ]
    return make_memory_layer("Point", "id:string(0),time:string,name:string", named_rows)
