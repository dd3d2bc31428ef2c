"""The Processing tools, with one module for each, and `TOOLS`, the classes that the provider loads.

A tool declares its parameters, reads its inputs, calls `algorithms` and writes its outputs.
"""

from .anomalies.score_tracks import ScoreTracksTool
from .anomalies.watch_list import WatchListTool
from .companions.daily_cooccurrence import DailyCooccurrenceTool
from .companions.find_encounters import FindEncountersTool
from .companions.rank_pairs import RankPairsTool
from .evaluate.evaluate_by_time import EvaluateByTimeTool
from .evaluate.evaluate_next_place import EvaluateNextPlaceTool
from .evaluate.evaluate_route import EvaluateRouteTool
from .patterns.cluster_tracks import ClusterTracksTool
from .patterns.daily_routine import DailyRoutineTool
from .patterns.frequent_sequences import FrequentSequencesTool
from .patterns.movement_states import MovementStatesTool
from .patterns.similar_tracks import SimilarTracksTool
from .predict.predict_arrivals import PredictArrivalsTool
from .predict.predict_by_time import PredictByTimeTool
from .predict.predict_encounters import PredictEncountersTool
from .predict.predict_next_place import PredictNextPlaceTool
from .predict.predict_route import PredictRouteTool
from .prepare.clean_points import CleanPointsTool
from .prepare.describe_tracks import DescribeTracksTool
from .prepare.import_tracks import ImportTracksTool
from .prepare.resample_tracks import ResampleTracksTool
from .prepare.simulate_tracks import SimulateTracksTool
from .stops.detect_stays import DetectStaysTool
from .stops.home_ranges import HomeRangesTool
from .stops.place_statistics import PlaceStatisticsTool
from .stops.port_calls import PortCallsTool
from .stops.zone_visits import ZoneVisitsTool
from .travel.build_trips import BuildTripsTool
from .travel.frequent_routes import FrequentRoutesTool
from .travel.gate_crossings import GateCrossingsTool
from .travel.hex_density import HexDensityTool
from .travel.place_flows import PlaceFlowsTool
from .travel.trip_flows import TripFlowsTool

TOOLS = (
    ImportTracksTool,
    DescribeTracksTool,
    CleanPointsTool,
    ResampleTracksTool,
    SimulateTracksTool,
    DetectStaysTool,
    ZoneVisitsTool,
    PortCallsTool,
    PlaceStatisticsTool,
    HomeRangesTool,
    BuildTripsTool,
    HexDensityTool,
    FrequentRoutesTool,
    GateCrossingsTool,
    TripFlowsTool,
    PlaceFlowsTool,
    MovementStatesTool,
    DailyRoutineTool,
    FrequentSequencesTool,
    ClusterTracksTool,
    SimilarTracksTool,
    FindEncountersTool,
    DailyCooccurrenceTool,
    RankPairsTool,
    WatchListTool,
    ScoreTracksTool,
    PredictEncountersTool,
    PredictArrivalsTool,
    PredictRouteTool,
    PredictNextPlaceTool,
    PredictByTimeTool,
    EvaluateRouteTool,
    EvaluateNextPlaceTool,
    EvaluateByTimeTool,
)
