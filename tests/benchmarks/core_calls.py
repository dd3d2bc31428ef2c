"""For each Processing tool, the equivalent call of the core at default settings.

The core is `trackminer.algorithms`, the Python API that needs no QGIS. Its results build their tables on
demand, so a call reads `.table` to include that work.
"""

from collections.abc import Callable

import numpy as np

from support.tracks import BASE_TIME
from trackminer import algorithms as tm

_ROUTINE_SETTINGS = tm.RoutineSettings(zone_name="UTC")


def detect_visits(tracks):
    """Return the stays of `tracks` as visits to places."""
    return tm.detect_stays(tracks).visits


def make_gate_line(tracks):
    """Return the two (x, y) vertices of a south-north line through the median x of `tracks`."""
    return np.column_stack([[np.median(tracks.x)] * 2, [tracks.y.min(), tracks.y.max()]])


def make_zone_rings(tracks):
    """Return 100 square rings of (x, y), each about 400 m wide, around evenly spaced fixes."""
    fix_index = np.linspace(0, tracks.n_fixes - 1, 100).astype(int)
    square_deg = 0.002 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    return np.column_stack([tracks.x, tracks.y])[fix_index, None] + square_deg


def _attach_zones(tracks):
    """Return `tracks`, and the zones of `make_zone_rings`."""
    return tracks, tm.Zones.of([[ring] for ring in make_zone_rings(tracks)], np.arange(100))


INPUT_BUILDERS: dict[str, Callable] = {
    "predictarrivals": _attach_zones,
    "placeflows": detect_visits,
    "placestatistics": detect_visits,
    "gatecrossings": lambda tracks: (tracks, tm.Zones.of([[make_gate_line(tracks)]], [1])),
    "frequentsequences": detect_visits,
    "predictbytime": lambda tracks: tm.learn_routine(tracks, _ROUTINE_SETTINGS).routine,
    "rankpairs": tm.daily_cooccurrence,
    "scoretracks": lambda tracks: (tracks, tm.cluster_tracks(tracks).norms),
}
"""By tool id: the untimed conversion of tracks to the call's input. Other calls receive the tracks."""

CORE_CALLS: dict[str, Callable] = {
    "describetracks": lambda tracks: tm.describe_tracks(tracks).table,
    "watchlist": lambda tracks: tm.watch_list(tracks).table,
    "cleanpoints": lambda tracks: tm.clean_tracks(tracks).table,
    "buildtrips": tm.build_trips,
    "resampletracks": lambda tracks: tm.resample_tracks(tracks).table,
    "gatecrossings": lambda tracks_and_gates: tm.gate_crossings(*tracks_and_gates).table,
    "tripflows": lambda tracks: tm.trip_flows(tracks).table,
    "homeranges": lambda tracks: tm.home_ranges(tracks).table,
    "movementstates": lambda tracks: tm.StateModel().fit(tracks).predict(tracks).table,
    "placestatistics": lambda visits: tm.place_statistics(visits).table,
    "detectstays": detect_visits,
    "portcalls": lambda tracks: tm.port_calls(tracks).table,
    "zonevisits": tm.zone_visits,
    "hexdensity": tm.hex_density,
    "frequentroutes": tm.frequent_routes,
    "placeflows": tm.place_flows,
    "frequentsequences": tm.frequent_sequences,
    "dailyroutine": lambda tracks: tm.learn_routine(tracks, _ROUTINE_SETTINGS).table,
    "clustertracks": tm.cluster_tracks,
    "scoretracks": lambda tracks_and_norms: tm.score_tracks(*tracks_and_norms),
    "similartracks": tm.similar_tracks,
    "dailycooccurrence": tm.daily_cooccurrence,
    "rankpairs": tm.rank_pairs,
    "findencounters": tm.find_encounters,
    "predictencounters": lambda tracks: tm.RouteModel().fit(tracks).predict_encounters(),
    "predictarrivals": lambda tracks_and_zones: (
        tm.RouteModel().fit(tracks_and_zones[0]).predict_arrivals(None, tracks_and_zones[1])
    ),
    "predictroute": tm.predict_routes,
    "predictnextplace": tm.predict_next_places,
    "predictbytime": lambda routine: tm.ask(routine, None, routine.object_ids, BASE_TIME),
    "evaluateroute": tm.evaluate_routes,
    "evaluatenextplace": lambda tracks: tm.evaluate_next_places(tracks, other_shares=()),
    "evaluatebytime": lambda tracks: tm.evaluate_routines(tracks, _ROUTINE_SETTINGS),
}
"""By tool id: the call to time."""
