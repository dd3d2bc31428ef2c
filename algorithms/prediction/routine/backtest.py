"""Backtesting of the routine methods and their baselines, each trained only on earlier days.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A time bin is one slot on one day type, which is weekdays, weekends or all days. A case
is one object in one period in which it has a fix, and its true position is the median of those
fixes. Its true place is the one with the most weight in that period. An observation is the weight
of one object at one place in one period. A count is one row of a `Routine`: the weight of one
object at one place in one time bin. A weight is seconds of dwell time for the method `auto`, which
detects places for each object, and a number of fixes for the method `k-means`, whose places are
regions that all objects share. A roaming place is a pseudo-place that stands for the time that an
object spends at none of its places. A location (or frequent location) is a place that is not
roaming. A basis code says what data a prediction rests on: the object's data in that time bin
(`SLOT_BASIS`), its data at other times (`OVERALL_BASIS`), or other objects (`FLEET_BASIS`). A
backtest fits a model to the earlier data, and then alternately predicts and learns the later data
in time order. A block is a subset of whole objects, which one thread processes.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import encode_composite_key, factorize, find_in_sorted, sum_by_keys
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.blocks import ObjectBlock, map_object_blocks
from ...data.tracks import Tracks
from ...modeling.backtest import Backtest
from ...modeling.metrics import PredictionMetrics, compute_metrics
from ...progress import ProgressCallback
from ...sampling.defaults import get_object_defaults
from .baselines import (
    create_raw_position_routine,
    find_first_fix_at_same_position,
    mask_required_observations,
    predict_median_positions,
)
from .cases import RoutineCases
from .frequent_locations import (
    DwellTime,
    assign_frequent_locations,
    classify_dwell_steps,
    compute_dwell_time,
)
from .kmeans_regions import find_nearest_centers
from .learning import count_fixes_by_place
from .model import RoutineModel
from .queries import predict_routine_places
from .ranking import find_top_places, rank_places
from .routine import NO_PLACE_INDEX, Observations, Routine, RoutineSettings

EVALUATED_ROUTINE_METHODS = ("auto", "k-means", "raw", "ignore-time", "own-median")
"""The two routine methods, followed by the three baselines.

`raw` treats each distinct position as a place, `ignore-time` is `auto` with all time bins pooled, and
`own-median` predicts the object's median position in the slot.
"""
_MAX_RANK = 10
"""The number of places that are predicted for each case. A true place beyond them is a miss."""


@dataclass(frozen=True)
class RoutineCaseResults(ColumnarData):
    """The predictions of one method for the test cases, and their scores."""

    position: PointArray
    """Shape (n_cases, 3): the first-ranked predicted position."""
    rank: FloatArray
    """Shape (n_cases,): the predicted rank of the case's true top place; infinite for a miss.

    The true top place is determined among the method's places. A roaming place is never correct.
    """
    top_probability: FloatArray
    """Shape (n_cases,): the probability of the first-ranked place; NaN if it is roaming or has none."""
    error_m: FloatArray
    """Shape (n_cases,): the distance from `position` to the case's true position."""
    basis_code: IndexArray
    """Shape (n_cases,): the index into `ROUTINE_BASIS_LABELS`."""

    @classmethod
    def create_empty(cls) -> RoutineCaseResults:
        """Return results with no cases."""
        empty = np.zeros(0)
        return cls(np.zeros((0, 3)), empty, empty, empty, np.zeros(0, dtype=np.int64))

    @property
    def score(self) -> PredictionMetrics:
        """The metrics over all cases."""
        return compute_metrics(self)


class RoutineBacktest:
    """The state of all evaluated methods during a backtest.

    The constructor fits both models on the fixes before `split_time`. Iterating over
    `backtest.iter_batches` then updates them, and `evaluate_cases` scores each batch.

    Parameters
    ----------
    tracks : Tracks
        The training and test data, with one track per object.
    cases : RoutineCases
        All cases in `tracks`, including those of the training data.
    fix_case_index : array of shape (n_fixes,)
        The index in `cases` of each fix's case.
    settings : RoutineSettings
        The settings of both models. Its `method` is ignored.
    n_regions : int
        The number of regions for `k-means`.
    split_time : float
        The Unix time at which the test data start.
    progress : callable
        Receives the completed fraction of the initial fit.

    Attributes
    ----------
    dwell_time : DwellTime
        The observed dwell time from `split_time` on, which determines the true places for `auto`.
    raw_routine : Routine
        The places of the baseline `raw`, with no counts.
    raw_observations : Observations
        The numbers of fixes at the places of `raw_routine`.
    raw_observation_case_index : array of shape (n_raw_observations,)
        The case of each raw observation.
    is_raw_observation_counted : array of shape (n_raw_observations,)
        Whether a raw observation is used for training. The others only determine true places.
    """

    def __init__(
        self,
        tracks: Tracks,
        cases: RoutineCases,
        fix_case_index: IndexArray,
        settings: RoutineSettings,
        n_regions: int,
        split_time: float,
        progress: ProgressCallback,
    ) -> None:
        self.tracks = tracks
        self.cases = cases
        self.fix_case_index = fix_case_index
        self.auto_model = RoutineModel(k=n_regions, **{**vars(settings), "method": "auto"})
        self.kmeans_model = RoutineModel(k=n_regions, **{**vars(settings), "method": "k-means"})
        self.backtest = Backtest(tracks, split_time, [self.kmeans_model, self.auto_model], progress)
        auto_settings = self.auto_model.routine.settings
        kmeans_settings = self.kmeans_model.routine.settings
        position_fix_index = find_first_fix_at_same_position(tracks)
        interval_s = get_object_defaults(tracks).interval_s[tracks.object_index]
        # These classes depend on later fixes, so they determine only the true places.
        step_classes = classify_dwell_steps(tracks, auto_settings)
        is_after_split = cases.prediction_time >= split_time

        def collect_block_observations(
            block: ObjectBlock,
        ) -> tuple[DwellTime, Observations, IndexArray, BoolArray]:
            """Return the rows of `block` that are needed for training or testing, to limit memory use."""
            first_fix_index, _, _ = block.fix_slice.indices(tracks.n_fixes)
            dwell_time = compute_dwell_time(
                block.tracks,
                auto_settings,
                interval_s[block.track_slice],
                step_classes[block.fix_slice],
            )
            dwell_time = replace(dwell_time, fix_index=dwell_time.fix_index + first_fix_index)
            dwell_time = dwell_time.select_rows(
                dwell_time.is_observed & is_after_split[fix_case_index[dwell_time.fix_index]]
            )
            raw_observations = count_fixes_by_place(
                block.tracks,
                np.arange(len(tracks))[block.track_slice],
                position_fix_index[block.fix_slice],
                kmeans_settings,
            )
            block_case_index = fix_case_index[block.fix_slice]
            case_slice = slice(block_case_index.min(), block_case_index.max() + 1)
            case_index = case_slice.start + _find_case_indices(
                raw_observations, cases.select_rows(case_slice)
            )
            # Positions with a single fix can never be predicted correctly, so most are not counted.
            is_counted = mask_required_observations(raw_observations, len(settings.slots))
            is_needed = is_counted | is_after_split[case_index]
            return (
                dwell_time,
                raw_observations.select_rows(is_needed),
                case_index[is_needed],
                is_counted[is_needed],
            )

        dwell_time_blocks, observation_blocks, case_index_blocks, is_counted_blocks = zip(
            *map_object_blocks(tracks, collect_block_observations), strict=True
        )
        tracks.clear_cache()
        self.dwell_time = DwellTime.concatenate_rows(*dwell_time_blocks)
        self.raw_observation_case_index = np.concatenate(case_index_blocks)
        self.is_raw_observation_counted = np.concatenate(is_counted_blocks)
        # Until here a raw place is identified by its first fix. Number the places consecutively.
        observations = Observations.concatenate_rows(*observation_blocks)
        place_fix_index, place_index = factorize(observations.place_index)
        self.raw_routine = create_raw_position_routine(tracks, place_fix_index, kmeans_settings)
        self.raw_observations = replace(observations, place_index=place_index)

    def evaluate_cases(self, case_index: IndexArray) -> dict[str, RoutineCaseResults]:
        """Return each method's results for the cases in `case_index`, which must be ascending."""
        tracks = self.tracks
        test_cases = self.cases.select_rows(case_index)
        is_test_case = np.zeros(len(self.cases), dtype=bool)
        is_test_case[case_index] = True
        is_training_case = self.cases.prediction_time < self.backtest.cutoff_time
        auto_routine = self.auto_model.routine
        kmeans_routine = self.kmeans_model.routine
        raw_routine = self._fit_raw_routine(is_training_case)

        # Each routine has different places, so each has its own true place for a case.
        auto_true_place_index = self._find_true_places(
            auto_routine, self._build_auto_observations(is_test_case)
        )
        kmeans_true_place_index = self._find_true_places(
            kmeans_routine, self._build_kmeans_observations(is_test_case)
        )
        raw_true_place_index = self._find_true_places(
            raw_routine,
            self.raw_observations.select_rows(is_test_case[self.raw_observation_case_index]),
        )

        median_position, basis_code = predict_median_positions(
            self.cases.select_rows(is_training_case),
            test_cases,
            len(auto_routine.settings.slots),
            tracks.space,
        )
        # A median position is correct if it lies within the true place of `auto`.
        is_median_correct = (auto_true_place_index != NO_PLACE_INDEX) & (
            self._assign_auto_places(test_cases.object_index, median_position)
            == auto_true_place_index
        )
        median_results = RoutineCaseResults(
            position=median_position,
            rank=np.where(is_median_correct, 1, np.inf),
            top_probability=np.full(len(test_cases), np.nan),
            error_m=tracks.space.distance(median_position, test_cases.true_position),
            basis_code=basis_code,
        )
        results = (
            self._score_routine(auto_routine, test_cases, auto_true_place_index),
            self._score_routine(kmeans_routine, test_cases, kmeans_true_place_index),
            self._score_routine(raw_routine, test_cases, raw_true_place_index),
            self._score_routine(auto_routine, test_cases, auto_true_place_index, ignore_time=True),
            median_results,
        )
        return dict(zip(EVALUATED_ROUTINE_METHODS, results, strict=True))

    def _fit_raw_routine(self, is_training_case: BoolArray) -> Routine:
        """Return the routine of the baseline `raw`, with the counts of the training cases."""
        object_ids = self.tracks.object_ids
        observations = self.raw_observations.select_rows(
            self.is_raw_observation_counted & is_training_case[self.raw_observation_case_index]
        )
        routine = self.raw_routine.with_objects(object_ids[np.unique(observations.object_index)])
        object_index = find_in_sorted(routine.object_ids, object_ids)[observations.object_index]
        routine = routine.add_observations(replace(observations, object_index=object_index))
        kmeans_routine = self.kmeans_model.routine
        kmeans_object_index = find_in_sorted(kmeans_routine.object_ids, routine.object_ids)
        return replace(
            routine.prune_counts(max_places=_MAX_RANK, min_fraction=0),
            time_range=kmeans_routine.time_range[kmeans_object_index],
        )

    def _build_auto_observations(self, is_test_case: BoolArray) -> Observations:
        """Return the dwell time of the test cases at the current places of `auto`."""
        dwell_time = self.dwell_time.select_rows(
            is_test_case[self.fix_case_index[self.dwell_time.fix_index]]
        )
        track_index = self.tracks.find_track_index(dwell_time.fix_index)
        points = self.tracks.compute_points(dwell_time.fix_index)
        return Observations(
            object_index=track_index,
            period_index=dwell_time.period_index,
            place_index=self._assign_auto_places(track_index, points),
            weight=dwell_time.duration_s,
            recency_weight=dwell_time.duration_s,
        )

    def _build_kmeans_observations(self, is_test_case: BoolArray) -> Observations:
        """Return the numbers of fixes of the test cases in the regions of `k-means`."""
        routine = self.kmeans_model.routine
        test_tracks = self.tracks.filter_fixes(is_test_case[self.fix_case_index])
        track_index = find_in_sorted(self.tracks.object_ids, test_tracks.object_ids)
        region_index = find_nearest_centers(test_tracks.points, routine.place_centers)
        return count_fixes_by_place(test_tracks, track_index, region_index, routine.settings)

    def _assign_auto_places(self, track_index: IndexArray, points: PointArray) -> IndexArray:
        """Return the `auto` place of the track's object that contains each point, or `NO_PLACE_INDEX`."""
        routine = self.auto_model.routine
        place_index, locations = routine.get_frequent_locations()
        object_index = find_in_sorted(routine.object_ids, self.tracks.object_ids)[track_index]
        location_index = assign_frequent_locations(
            object_index, points, locations, routine.settings.place_size
        )
        return np.append(place_index, NO_PLACE_INDEX)[location_index]

    def _find_true_places(self, routine: Routine, observations: Observations) -> IndexArray:
        """Return the place with the most weight in each case that has `observations`.

        `observations.object_index` refers to `self.tracks`. Ties go to the place at which the object has
        more weight in `routine`.
        """
        object_index = find_in_sorted(routine.object_ids, self.tracks.object_ids)[
            observations.object_index
        ]
        pair_keys = encode_composite_key(
            np.append(routine.object_index, object_index),
            np.append(routine.place_index, observations.place_index),
        )
        count_keys, observation_keys = np.split(pair_keys, [len(routine.object_index)])
        first_rows, pair_weight = sum_by_keys(routine.weight, count_keys)
        # The last element is the weight of an (object, place) pair that the routine has not counted.
        training_weight = np.append(pair_weight, 0)[
            find_in_sorted(count_keys[first_rows], observation_keys)
        ]
        top_rows, _ = find_top_places(
            encode_composite_key(observations.object_index, observations.period_index),
            observations.place_index,
            observations.weight,
            training_weight,
        )
        return observations.place_index[top_rows]

    def _score_routine(
        self,
        routine: Routine,
        test_cases: RoutineCases,
        true_place_index: IndexArray,
        ignore_time: bool = False,
    ) -> RoutineCaseResults:
        """Predict `test_cases` with `routine`, and compare the predictions with `true_place_index`."""
        prediction = predict_routine_places(
            rank_places(routine, ignore_time),
            self.tracks.object_ids[test_cases.object_index],
            test_cases.first_fix_time,
            _MAX_RANK,
        )
        is_correct = prediction.place_index == true_place_index[prediction.query_index]
        true_rank = np.full(len(test_cases), np.inf)
        true_rank[prediction.query_index[is_correct]] = prediction.rank[is_correct]
        is_top = prediction.rank == 1
        top_place_index = prediction.place_index[is_top]
        position = routine.place_centers[top_place_index]
        return RoutineCaseResults(
            position=position,
            rank=true_rank,
            top_probability=np.where(
                routine.is_roaming[top_place_index], np.nan, prediction.probability[is_top]
            ),
            error_m=routine.space.distance(position, test_cases.true_position),
            basis_code=prediction.basis_code[is_top],
        )


def _find_case_indices(observations: Observations, cases: RoutineCases) -> IndexArray:
    """Return, for each observation, the index of the case with the same object and period."""
    keys = encode_composite_key(
        np.append(cases.object_index, observations.object_index),
        np.append(cases.period_index, observations.period_index),
    )
    case_keys, observation_keys = np.split(keys, [len(cases)])
    return case_keys.searchsorted(observation_keys)
