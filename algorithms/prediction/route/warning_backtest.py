"""The backtest of predicted encounters and arrivals, on data that are later than the training data.

Forecasts are made for all objects at regular instants, as a live system would make them. To limit
the work, only a sample of blocks of consecutive instants is tested. A query is one object at one
instant. The lookback period is the past that a forecast may read.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.operations import find_unique_values, subsample_indices
from ...arrays.types import FloatArray, IndexArray
from ...data.tracks import Tracks
from ...modeling.backtest import limit_case_count
from ...modeling.history import TrackHistory
from ...progress import ProgressCallback, create_subprogress
from ...sampling.rounding import compute_median_interval_s
from ..events.calibration import detect_new_events
from ..events.detection import EventDetector
from ..events.ensemble import PathEnsemble
from ..events.past_queries import count_snapshot_sizes, find_snapshot_fixes
from ..events.scoring import BacktestSchedule, WarningScores, score_warnings
from ..gaps import attach_prefix_step_classes, detach_step_classes
from .cases import RouteCases
from .cursors import LOOKBACK_HORIZONS, select_lookback_tracks
from .state import RouteState

_INSTANTS_PER_HORIZON = 4
"""The number of forecasts in one forecast horizon."""
_INSTANTS_PER_BLOCK = 16
"""The number of consecutive instants in a block."""
_MAX_BUDGET_EXCESS = 4
"""A block is cut short if it alone has this many times the permitted number of queries."""
_NOMINAL_LOOKBACK_FIXES = 1000
"""A query copies its lookback period. If that has more fixes, fewer queries are tested."""


def score_detectors(
    detectors: dict[str, EventDetector],
    state: RouteState,
    history: TrackHistory,
    cases: RouteCases,
    max_queries: int,
    progress: ProgressCallback,
) -> list[WarningScores]:
    """Score the `detectors`, by kind of event, in the period of the route test cases `cases`.

    `state` and `history` are those of the model at the end of its training period.
    """
    if not detectors:
        return []
    tracks = state.settings.continuity.split_at_discontinuities(cases.tracks)
    backtest = _WarningBacktest(state, history, tracks, cases.time, max_queries)
    scores = []
    for index, (event, detector) in enumerate(detectors.items()):
        bounds = (index / len(detectors), (index + 1) / len(detectors))
        scores += backtest.score_detector(event, detector, create_subprogress(progress, *bounds))
    return scores


@dataclass(frozen=True)
class _WarningBacktest:
    """A model at the end of its training period, and the later data on which it is tested."""

    state: RouteState
    """The fitted state of the model. It is not updated during the test."""
    history: TrackHistory
    """Its training data."""
    tracks: Tracks
    """All data, split at gaps."""
    moving_time: FloatArray
    """Unix times in the test period at which an object is moving. Each block contains one."""
    max_queries: int
    """The approximate limit on the number of queries."""

    def score_detector(
        self, event: str, detector: EventDetector, progress: ProgressCallback
    ) -> list[WarningScores]:
        """Return the scores of the model, and of constant velocity, for the events of `detector`."""
        tracks = self.tracks
        horizon_s = self.state.settings.horizon
        instant_time, instant_index = self._select_instants()
        fix_index, time_index = find_snapshot_fixes(tracks, instant_time, horizon_s)
        current = attach_prefix_step_classes(
            select_lookback_tracks(detach_step_classes(tracks), fix_index, horizon_s),
            self.state.settings.continuity.max_gap,
        )
        forecast = self.state.predict_events(
            self.history,
            detector,
            current,
            instant_time[time_index],
            create_subprogress(progress, 0, 0.9),
        )

        fix_index = fix_index[forecast.is_predicted]
        time_index = time_index[forecast.is_predicted]
        is_inner = np.isin(instant_index - 1, instant_index) & np.isin(
            instant_index + 1, instant_index
        )
        schedule = BacktestSchedule(
            tracks.object_index[tracks.find_track_index(fix_index)],
            instant_time[time_index],
            instant_index[time_index],
            ~is_inner[time_index],
            monitored_s=len(instant_time) * horizon_s / _INSTANTS_PER_HORIZON,
        )
        recorded = PathEnsemble.from_recorded_paths(
            self.state.event_forecaster.create_queries(tracks, fix_index, schedule.time)
        )
        ensemble = forecast.raw_events.ensemble
        true_events, straight_events = (
            detect_new_events(detector, paths, ensemble, create_subprogress(progress, 0.9, 1))
            for paths in (recorded, ensemble.select_straight_paths().remove_kernels())
        )
        ranked_straight_events = forecast.raw_events.straight_events
        return [
            score_warnings(event, "auto", schedule, forecast.events, forecast.events, true_events),
            score_warnings(
                event, "straight", schedule, straight_events, ranked_straight_events, true_events
            ),
        ]

    def _select_instants(self) -> tuple[FloatArray, IndexArray]:
        """Return the Unix time and the number of each tested instant, in ascending order."""
        horizon_s = self.state.settings.horizon
        interval_s = horizon_s / _INSTANTS_PER_HORIZON
        start_time = self.moving_time.min(initial=np.inf)
        block_index = find_unique_values(
            ((self.moving_time - start_time) / (_INSTANTS_PER_BLOCK * interval_s)).astype(np.int64)
        )
        instant_index = _INSTANTS_PER_BLOCK * block_index[:, None] + np.arange(_INSTANTS_PER_BLOCK)
        sizes = count_snapshot_sizes(
            self.tracks, start_time + interval_s * instant_index.ravel(), horizon_s
        ).reshape(instant_index.shape)

        lookback_s = LOOKBACK_HORIZONS * horizon_s
        lookback_fixes = lookback_s / (compute_median_interval_s(self.tracks) or lookback_s)
        max_queries = limit_case_count(self.max_queries, lookback_fixes / _NOMINAL_LOOKBACK_FIXES)
        n_blocks = max(len(sizes) * max_queries // max(sizes.sum(), 1), 1)
        selection = subsample_indices(len(sizes), n_blocks)
        n_earlier_queries = np.cumsum(sizes[selection]) - sizes[selection].ravel()
        instant_index = instant_index[selection].ravel()
        instant_index = instant_index[n_earlier_queries < _MAX_BUDGET_EXCESS * max_queries]
        return start_time + interval_s * instant_index, instant_index
