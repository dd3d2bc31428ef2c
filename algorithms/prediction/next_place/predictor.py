"""The fitted state that both next-place models share, and the prediction that it returns.

The two models learn from tracks and from tables of visits. A query is a request to predict one
object's next place at one time. A transition is an object's arrival at a place (the destination)
from its previous place (the origin). A `StayHistory` holds the stays, places and transitions of the
training data. A `QueryContext` holds a batch of queries, with the past transitions and trips that
are relevant to each. A `TrainingSet` holds queries about past trips, with the place that followed
each. ETA is the estimated time of arrival.

The method "auto" is a conditional logit, "markov" a first-order Markov chain, and "ppm-c"
prediction by partial matching. LP-MT (Li et al. 2014) is a published method that adds a movement
tendency, from the heading and the proximity to each place, to Markov transition probabilities. A
candidate place is "predicted" if it has followed the current origin before, and otherwise
"recommended"; these are the two lists of LP-MT. The baseline "fleet lp-mt" uses the transitions of
all objects, "recency" weights the object's recent transitions most, and "stay-put" predicts the
last place.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays.operations import enumerate_within_runs
from ...arrays.read_only import freeze_arrays
from ...arrays.types import FloatArray
from ...data.settings import Arguments, SettingSpec
from ...data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ...geometry.shapes import Geometry
from ...progress import ProgressCallback, create_subprogress, discard_progress, iter_slices
from .eta_model import EtaEstimates, EtaModel
from .logit_ranker import LogitRanker
from .published_methods import (
    compute_fleet_transition_probabilities,
    compute_object_transition_probabilities,
    rank_by_lp_mt,
    rank_by_markov,
    rank_by_ppm_c,
)
from .queries import Queries
from .query_context import QUERY_BATCH_SIZE, QueryContext
from .ranking import PlaceRanking, rank_by_recency, rank_last_place
from .settings import PlaceChoices
from .stay_history import StayHistory
from .training_set import TrainingSet

NEXT_PLACE_METHODS = Arguments.setting("place_method").options
"""The methods that a model can be created with. The first is "auto"."""
NEXT_PLACE_BASELINES = ("fleet lp-mt", "recency", "stay-put")
"""The additional methods that an evaluation compares them with."""
RANKING_LIST_NAMES = ("recommended", "predicted")
"""The values of the column `list`, indexed by `PlaceRanking.is_predicted`."""
QUERY_STATE_NAMES = ("under way", "at rest")
"""The values of the column `state`, indexed by `Queries.is_stationary`."""


@dataclass(frozen=True)
class NextPlacePredictor:
    """The immutable fitted state of a next-place model."""

    choices: PlaceChoices
    """The model's settings."""
    stay_history: StayHistory
    """The stays and places of the training data."""
    ranker: LogitRanker | None
    """The ranker of the method "auto", or None if the model was fitted with another method."""
    eta_model: EtaModel
    """The model of departure and arrival times, which all methods share."""

    @classmethod
    def fit(
        cls,
        method: str,
        choices: PlaceChoices,
        training_set: TrainingSet,
        progress: ProgressCallback,
    ) -> NextPlacePredictor:
        """Fit the ETA model to `training_set`, and also the ranker if `method` is "auto"."""
        ranker = None
        true_place_probability: FloatArray = np.zeros(len(training_set))
        if method == "auto":
            ranker, true_place_probability = LogitRanker.fit(
                training_set, create_subprogress(progress, 0, 0.9)
            )
        stay_history = replace(
            training_set.stay_history,
            trip_cell_index=training_set.stay_history.trip_cell_index.prune_old_trips(),
        )
        eta_model = EtaModel.fit(
            training_set, true_place_probability, create_subprogress(progress, 0.9, 1)
        )
        return cls(choices, stay_history, ranker, eta_model)

    def update(self, training_set: TrainingSet) -> NextPlacePredictor:
        """Return a copy with the stay history of `training_set`, recalibrated on its queries."""
        if not len(training_set):
            return replace(self, stay_history=training_set.stay_history)
        ranker = self.ranker
        true_place_probability: FloatArray = np.zeros(len(training_set))
        if ranker is not None:
            ranker, true_place_probability = ranker.recalibrate(training_set)
        eta_model = self.eta_model.recalibrate(training_set, true_place_probability)
        return NextPlacePredictor(self.choices, training_set.stay_history, ranker, eta_model)

    def rank_candidates(self, context: QueryContext, method: str) -> PlaceRanking:
        """Rank the places for the queries of `context` by `method`, which may be a baseline."""
        queries = context.queries
        if not len(self.stay_history.places):
            return PlaceRanking.create_empty()
        if method in ("lp-mt", "fleet lp-mt"):
            transition_probabilities = (
                compute_object_transition_probabilities(queries)
                if method == "lp-mt"
                else compute_fleet_transition_probabilities(context)
            )
            return rank_by_lp_mt(
                transition_probabilities,
                self.stay_history,
                queries,
                self.choices.weight_distance,
                self.choices.weight_direction,
            )
        if method == "ppm-c":
            return rank_by_ppm_c(queries, self.choices.order)
        if method == "markov":
            return rank_by_markov(queries)
        if method == "auto":
            if self.ranker is None:
                raise ValueError("method is 'auto', but the model was fitted with another method")
            return self.ranker.rank_candidates(context)
        return rank_by_recency(context) if method == "recency" else rank_last_place(queries)

    def predict(
        self,
        queries: Queries,
        method: str,
        top: int,
        progress: ProgressCallback,
        n_stale_tracks: int = 0,
    ) -> NextPlacePrediction:
        """Rank the places for `queries` by `method`, in batches of `QUERY_BATCH_SIZE`.

        `top` and `n_stale_tracks` are stored in the result.
        """
        contexts = [
            QueryContext(self.stay_history, queries.select_rows(batch))
            for batch in iter_slices(len(queries), QUERY_BATCH_SIZE)
        ]
        unranked_prediction = NextPlacePrediction(
            queries=queries,
            ranking=PlaceRanking.create_empty(),
            method=method,
            top=top,
            n_stale_tracks=n_stale_tracks,
            predictor=self,
            query_contexts=contexts,
        )
        return unranked_prediction.with_method(method, progress)


@dataclass(frozen=True)
class NextPlacePrediction(TabularResult):
    """The ranked next places of some objects. `table` lists the top ones, with their times."""

    queries: Queries
    """The objects and times that were predicted for."""
    ranking: PlaceRanking
    """All candidate places of each query, including those that rank below `top`."""
    method: str
    """The method that produced `ranking`."""
    top: int
    """The number of places that `table` lists for each query."""
    n_stale_tracks: int
    """The number of input tracks that were omitted because their last fix is too old."""
    predictor: NextPlacePredictor
    """The fitted state that made the prediction."""
    query_contexts: list[QueryContext]
    """The context of each batch of `QUERY_BATCH_SIZE` queries."""

    def with_method(
        self, method: str, progress: ProgressCallback = discard_progress
    ) -> NextPlacePrediction:
        """Return the prediction of another method for the same queries.

        Parameters
        ----------
        method : str
            One of `NEXT_PLACE_METHODS` or `NEXT_PLACE_BASELINES`. "auto" is available only if the
            model was fitted with it.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1.

        Returns
        -------
        NextPlacePrediction
            A copy with the ranking of `method`.
        """
        methods = NEXT_PLACE_METHODS[1:] if self.predictor.ranker is None else NEXT_PLACE_METHODS
        method_spec = SettingSpec("choice", options=(*methods, *NEXT_PLACE_BASELINES))
        method = method_spec.validate_value("method", method)
        rankings = []
        for batch_index, context in enumerate(self.query_contexts):
            progress(batch_index / len(self.query_contexts))
            ranking = self.predictor.rank_candidates(context, method)
            query_index = ranking.query_index + batch_index * QUERY_BATCH_SIZE
            rankings.append(replace(ranking, query_index=query_index))
        freeze_arrays((self.predictor, self.queries))
        return replace(
            self, ranking=PlaceRanking.create_empty().concatenate_rows(*rankings), method=method
        )

    @property
    def stay_history(self) -> StayHistory:
        """The stays and places of the model that made the prediction."""
        return self.predictor.stay_history

    def predict_times(self, ranking_rows: PlaceRanking) -> EtaEstimates:
        """Return the departure and arrival times for `ranking_rows`, a subset of `ranking`."""
        batch_offsets = ranking_rows.query_index.searchsorted(
            QUERY_BATCH_SIZE * np.arange(len(self.query_contexts) + 1)
        )
        batch_rows = replace(ranking_rows, query_index=ranking_rows.query_index % QUERY_BATCH_SIZE)
        batches = zip(self.query_contexts, batch_offsets[:-1], batch_offsets[1:], strict=True)
        eta_model = self.predictor.eta_model
        estimates = [
            eta_model.predict_times(context, batch_rows.select_rows(slice(start, stop)))
            for context, start, stop in batches
            if start < stop
        ]
        empty_estimates = EtaEstimates(*np.zeros((4, 0)))  # four columns with no rows
        return empty_estimates.concatenate_rows(*estimates)

    @cached_property
    def table(self) -> Table:
        """The `top` places of each object. For `lp-mt`, the `top` of each of its two lists."""
        queries = self.queries
        tracks = queries.tracks
        rank = self.ranking.rank_in_list if self.method == "lp-mt" else self.ranking.rank
        top_places = self.ranking.select_rows(rank <= self.top)
        query_index = top_places.query_index
        times = self.predict_times(top_places)
        last_fix_index = queries.last_fix_index[query_index]
        columns = {
            "object_id": queries.object_ids[query_index],
            "place_id": self.stay_history.place_ids[top_places.place_index],
            "rank": enumerate_within_runs(query_index) + 1,
            "score": top_places.score,
            "probability": top_places.probability,
            "list": to_category_column(RANKING_LIST_NAMES, top_places.is_predicted),
            "state": to_category_column(QUERY_STATE_NAMES, queries.is_stationary[query_index]),
            "departure": to_datetime_column(times.departure_time),
            "eta": to_datetime_column(times.expected_arrival_time),
            "eta_earliest": to_datetime_column(times.earliest_arrival_time),
            "eta_latest": to_datetime_column(times.latest_arrival_time),
            "new_place_probability": top_places.new_place_probability,
            "last_seen": to_datetime_column(tracks.time[last_fix_index]),
        }
        notes = {
            "list": format_category_note(RANKING_LIST_NAMES),
            "state": format_category_note(QUERY_STATE_NAMES),
            "departure": "the expected departure time, if the object is at rest",
            "eta_latest": (
                "with eta_earliest, the 80% prediction interval of the arrival time, if the "
                "object goes to this place"
            ),
            "from_y": "with from_x, the position of the object's last fix",
        }
        if (positions := self.stay_history.place_positions) is None:
            return Table(columns, notes=notes)
        columns.update(from_x=tracks.x[last_fix_index], from_y=tracks.y[last_fix_index])
        geometry = Geometry.from_points(positions[top_places.place_index], tracks.space)
        return Table(columns, geometry, notes=notes)
