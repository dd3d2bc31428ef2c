"""Objects that drive the same route every day, and models to train on them."""

from functools import partial

from support.tracks import make_daily_route_rows, make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm

DAY_S = 86_400
ROUTE_STOPS_M = [(0, 0), (6000, 0), (6000, 6000), (0, 0)]
MODEL_FACTORIES = {
    "route": partial(tm.RouteModel, horizon=180),
    "ps-tree": partial(tm.RouteModel, "ps-tree", horizon=180),
    "place": tm.NextPlaceModel,
    "routine": tm.RoutineModel,
    "behaviour": tm.BehaviourModel,
    "behaviour-path": partial(tm.BehaviourModel, by_path=True),
    "watch": tm.WatchModel,
}


def make_daily_tracks(start_day, stop_day, object_ids=("a", "b"), delay_h=0.5):
    """Return tracks in which each object departs `delay_h` after the previous one, every day."""
    rows = [
        row
        for index, object_id in enumerate(object_ids)
        for row in make_daily_route_rows(
            object_id, ROUTE_STOPS_M, range(start_day, stop_day), 8 + delay_h * index
        )
    ]
    return make_geographic_tracks(rows)


def format_ids(ids):
    """Return `ids` as text, so that 9, 9.0 and "9" compare equal."""
    return [str(value).removesuffix(".0") for value in ids]


def predict_ids_and_longitudes(model, object_id):
    """Return the object ids and longitudes that `model` predicts for a trip along the first leg."""
    waypoints = [(0, 0, 1200), (4000, 0)]
    current = make_geographic_tracks(
        make_waypoint_rows(object_id, 40 * DAY_S + 8 * 3600, waypoints, interval_s=60)
    )
    result = model.predict(current)
    table = result.context if isinstance(model, tm.WatchModel) else result.table
    return format_ids(table["object_id"].tolist()), table.geometry.x.round(3).tolist()
