"""One call for each public function and model of the core, on a small simulated fleet.

The core is `trackminer.algorithms`, the part of TrackMiner that does not depend on QGIS.
"""

import inspect
from functools import cached_property

import numpy as np

from trackminer import algorithms as tm

PUBLIC_MODEL_CLASSES = (
    tm.RouteModel,
    tm.NextPlaceModel,
    tm.RoutineModel,
    tm.BehaviourModel,
    tm.WatchModel,
)


def make_fleet():
    """Return the tracks of four simulated vessels over a week."""
    return tm.simulate("fleet", 4).tracks


def make_zones(tracks):
    """Return one rectangular zone that covers the western half of `tracks`."""
    west = tracks.x.min() - 0.1
    east = tracks.x.mean()
    south = tracks.y.min() - 0.1
    north = tracks.y.max() + 0.1
    ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    return tm.Zones.of([[np.array(ring)]], ["west"])


def make_visits(tracks):
    """Return an argument tuple that holds only the visits of `tracks`."""
    return (tm.detect_stays(tracks).visits,)


def make_routine(tracks):
    """Return the routine that is learned from `tracks` with default settings."""
    return tm.learn_routine(tracks).routine


ARGUMENT_BUILDERS = {
    "ask": lambda tracks: (make_routine(tracks), None, [0, 1], "2024-01-09 10:00"),
    "find_encounters": lambda tracks: (tracks, 500),
    "find_groups": lambda tracks: (tracks, tm.find_encounters(tracks, 5000)),
    "frequent_sequences": make_visits,
    "gate_crossings": lambda tracks: (tracks, make_zones(tracks)),
    "group_places": lambda tracks: (tm.detect_stays(tracks).visits.points, 300),
    "pair_totals": lambda tracks: (tm.find_encounters(tracks, 500),),
    "place_flows": make_visits,
    "place_statistics": make_visits,
    "prefixspan": lambda _: (np.array([2, 1, 2, 1, 3]), np.array([0, 2, 5]), 2),
    "rank_pairs": lambda tracks: (tm.daily_cooccurrence(tracks),),
    "rank_places": lambda tracks: (make_routine(tracks),),
    "score_tracks": lambda tracks: (tm.split_trips(tracks), tm.cluster_tracks(tracks).norms),
    "update_alerts": lambda tracks: (None, tracks),
    "update_gate_crossings": lambda tracks: (None, tracks, make_zones(tracks)),
    "update_port_calls": lambda tracks: (None, tracks),
    "update_stays": lambda tracks: (None, tracks),
    "update_trips": lambda tracks: (None, tracks),
    "update_zone_visits": lambda tracks: (None, tracks, make_zones(tracks)),
    "update_routine": lambda tracks: (make_routine(tracks.until(np.median(tracks.time))), tracks),
    "zone_visits": lambda tracks: (tracks, make_zones(tracks)),
}
"""For each function that needs other arguments than tracks: a builder of them from tracks."""
FUNCTION_NAMES = sorted(
    {name for name in tm.__all__ if name.islower()}
    - {"load", "make_tracks", "mine_folder", "simulate"}
)
CALL_NAMES = [*FUNCTION_NAMES, *(model.__name__ for model in PUBLIC_MODEL_CLASSES)]
"""The names that `prepare_call` accepts."""


def prepare_call(name):
    """Return the function `name`, or the `predict` of the model `name`, and new arguments for it."""
    function_or_class = getattr(tm, name)
    tracks = make_fleet()
    if name in ("evaluate_next_places", "evaluate_routes", "predict_routes", "RouteModel"):
        tracks = tracks.select(np.arange(2)).until(np.quantile(tracks.time, 0.3))  # for speed
    if function_or_class in PUBLIC_MODEL_CLASSES:
        return function_or_class.predict, (function_or_class().fit(tracks), tracks)
    arguments = ARGUMENT_BUILDERS[name](tracks) if name in ARGUMENT_BUILDERS else (tracks,)
    return function_or_class, arguments


def get_public_attributes(result):
    """Return the public fields and properties of `result`, by name."""
    if not hasattr(result, "__dict__"):
        return dict(enumerate(result)) if isinstance(result, tuple) else {"": result}
    properties = inspect.getmembers(
        type(result), lambda member: isinstance(member, (property, cached_property))
    )
    names = {*vars(result), *dict(properties)} - {"derived_cache"}
    return {name: getattr(result, name) for name in sorted(names) if not name.startswith("_")}
