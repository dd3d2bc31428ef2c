"""The algorithms of TrackMiner, on numpy arrays, in metres and seconds. They do not need QGIS.

The names in `__all__` are the public interface, which docs/scripting.md describes.
"""

from .. import __version__ as __version__
from .anomalies.model import WatchModel, WatchSettings
from .anomalies.results import WatchList
from .anomalies.workflow import watch_list
from .anomalies.zone_rules import ZoneRules
from .batch.job import FolderSettings
from .batch.mining import BatchResult, mine_folder
from .cleaning.construction import make_tracks
from .cleaning.results import CleaningResult, clean_tracks, wild_fixes
from .clustering.model import BehaviourModel
from .clustering.norms import Norms
from .clustering.scoring import TrackScores, score_tracks
from .clustering.thresholds import Thresholds
from .clustering.track_clustering import ClusteringResult, cluster_tracks
from .cooccurrence.daily_table import DailySettings, DailyTable
from .cooccurrence.daily_update import daily_cooccurrence
from .cooccurrence.pair_ranking import PairQuery, RankedPairs, rank_pairs
from .data.frames import DroppedRowsWarning
from .data.settings import Arguments
from .data.table import Table
from .data.tracks import Tracks
from .data.visits import Visits
from .data.zones import Zones
from .encounters.detection import Encounters, find_encounters
from .encounters.groups import Groups, find_groups
from .encounters.pair_statistics import PairStatistics, pair_totals
from .encounters.spans import Spans
from .errors import TrackMinerError
from .geometry.geodesy import EARTH, PLANE
from .home_range.estimation import HomeRanges, RangeSettings, home_ranges
from .loading import load
from .places.detection import StaysAtPlaces, detect_stays, group_places
from .places.naming import Gazetteer, PlaceLocations
from .places.port_calls import PortCallResult, port_calls
from .places.statistics import PlaceStatistics, place_statistics
from .places.trip_building import TripResult, build_trips
from .places.zone_visits import ZoneVisitResult, zone_visits
from .prediction.events.results import ArrivalPrediction, EncounterPrediction
from .prediction.next_place.evaluation import NextPlaceEvaluation, evaluate_next_places
from .prediction.next_place.model import NextPlaceModel, predict_next_places
from .prediction.next_place.predictor import NextPlacePrediction
from .prediction.next_place.settings import PlaceChoices
from .prediction.next_place.visit_model import NextVisitModel
from .prediction.route.choices import RouteChoices
from .prediction.route.evaluation import RouteEvaluation, evaluate_routes
from .prediction.route.model import RouteModel, predict_routes
from .prediction.route.results import RoutePrediction
from .prediction.routine.evaluation import RoutineEvaluation, evaluate_routines
from .prediction.routine.learning import RoutineResult, learn_routine, update_routine
from .prediction.routine.model import RoutineModel
from .prediction.routine.queries import RoutinePrediction, ask
from .prediction.routine.ranking import RoutineRanking, rank_places
from .prediction.routine.routine import RoutineSettings
from .prediction.routine.slots import Slots
from .resampling.resampling import ResamplingResult, resample_tracks
from .scripting.wrappers import wrap_public_names
from .segmentation.cell_traversals import CellTraversals, trace_cells
from .segmentation.continuity import Continuity
from .segmentation.stays import StayRule, Stays, find_stays
from .segmentation.trips import TripRule, split_trips
from .sequences.pattern_tree import SequencePatterns
from .sequences.place_sequences import FrequentSequences, SequenceQuery, frequent_sequences
from .sequences.prefixspan import prefixspan
from .similarity.search import SimilarityResult, similar_tracks
from .similarity.settings import Comparison
from .simulation.base import Simulation
from .simulation.scenarios import simulate
from .states.evaluation import StateEvaluation
from .states.model import StateModel, StateSettings
from .states.results import StatePrediction
from .summary.description import DescriptionResult, describe_tracks
from .traffic.density import CellDensity, hex_density
from .traffic.flows import PlaceFlowResult, place_flows
from .traffic.frequent_routes import FrequentRoutes, frequent_routes
from .traffic.gates import GateCrossingResult, gate_crossings
from .traffic.origin_destination import TripFlows, trip_flows
from .updates.alerts import update_alerts
from .updates.batch import Update
from .updates.port_calls import update_port_calls
from .updates.state import UpdateState
from .updates.travel import update_gate_crossings, update_trips
from .updates.visits import update_stays, update_zone_visits

__all__ = [
    "EARTH",
    "PLANE",
    "Arguments",
    "ArrivalPrediction",
    "BatchResult",
    "BehaviourModel",
    "CellDensity",
    "CellTraversals",
    "CleaningResult",
    "ClusteringResult",
    "Comparison",
    "Continuity",
    "DailySettings",
    "DailyTable",
    "DescriptionResult",
    "DroppedRowsWarning",
    "EncounterPrediction",
    "Encounters",
    "FolderSettings",
    "FrequentRoutes",
    "FrequentSequences",
    "GateCrossingResult",
    "Gazetteer",
    "Groups",
    "HomeRanges",
    "NextPlaceEvaluation",
    "NextPlaceModel",
    "NextPlacePrediction",
    "NextVisitModel",
    "Norms",
    "PairQuery",
    "PairStatistics",
    "PlaceChoices",
    "PlaceFlowResult",
    "PlaceLocations",
    "PlaceStatistics",
    "PortCallResult",
    "RangeSettings",
    "RankedPairs",
    "ResamplingResult",
    "RouteChoices",
    "RouteEvaluation",
    "RouteModel",
    "RoutePrediction",
    "RoutineEvaluation",
    "RoutineModel",
    "RoutinePrediction",
    "RoutineRanking",
    "RoutineResult",
    "RoutineSettings",
    "SequencePatterns",
    "SequenceQuery",
    "SimilarityResult",
    "Simulation",
    "Slots",
    "Spans",
    "StateEvaluation",
    "StateModel",
    "StatePrediction",
    "StateSettings",
    "StayRule",
    "Stays",
    "StaysAtPlaces",
    "Table",
    "Thresholds",
    "TrackMinerError",
    "TrackScores",
    "Tracks",
    "TripFlows",
    "TripResult",
    "TripRule",
    "Update",
    "UpdateState",
    "Visits",
    "WatchList",
    "WatchModel",
    "WatchSettings",
    "ZoneRules",
    "ZoneVisitResult",
    "Zones",
    "ask",
    "build_trips",
    "clean_tracks",
    "cluster_tracks",
    "daily_cooccurrence",
    "describe_tracks",
    "detect_stays",
    "evaluate_next_places",
    "evaluate_routes",
    "evaluate_routines",
    "find_encounters",
    "find_groups",
    "find_stays",
    "frequent_routes",
    "frequent_sequences",
    "gate_crossings",
    "group_places",
    "hex_density",
    "home_ranges",
    "learn_routine",
    "load",
    "make_tracks",
    "mine_folder",
    "pair_totals",
    "place_flows",
    "place_statistics",
    "port_calls",
    "predict_next_places",
    "predict_routes",
    "prefixspan",
    "rank_pairs",
    "rank_places",
    "resample_tracks",
    "score_tracks",
    "similar_tracks",
    "simulate",
    "split_trips",
    "trace_cells",
    "trip_flows",
    "update_alerts",
    "update_gate_crossings",
    "update_port_calls",
    "update_routine",
    "update_stays",
    "update_trips",
    "update_zone_visits",
    "watch_list",
    "wild_fixes",
    "zone_visits",
]

wrap_public_names(globals())
