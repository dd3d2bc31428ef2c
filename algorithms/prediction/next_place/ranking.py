"""The ranking that every next-place method returns, and the baselines "recency" and "stay-put".

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). The current origin is the
place that the object is at or has last left. A `QueryContext` holds a batch of queries, with the
past transitions and trips that are relevant to each. In its `Transitions`, `group_index` is the
query. LP-MT (Li et al. 2014) is a published method that adds a movement tendency, from the heading
and the proximity to each place, to Markov transition probabilities. `NO_PLACE_INDEX` (-1) stands
for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import divide_or_fill, enumerate_within_runs, sum_by_keys
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...places.place_sets import NO_PLACE_INDEX
from .queries import Queries
from .query_context import QueryContext

_SAME_ORIGIN_DECAY = 0.8
"""The weight of a transition from the current origin, relative to the next later one."""
_ANY_ORIGIN_DECAY = 0.95
"""The weight of a transition from any origin, relative to the next later one."""
_TIE_BREAK_WEIGHT = 1e-3
"""The maximum total weight of the transitions from any origin, so that they mainly break ties."""


@dataclass(frozen=True)
class PlaceRanking(ColumnarData):
    """Candidate places, with one row for each pair of query and place, sorted by query and rank."""

    query_index: IndexArray
    """The index of the query."""
    place_index: IndexArray
    """The index of the place in the stay history."""
    score: FloatArray
    """The value that places are ranked by. It equals `probability` except in LP-MT."""
    probability: FloatArray
    """The probability that the place is the next one."""
    is_predicted: BoolArray
    """Whether the place has followed the current origin before.

    The LP-MT paper calls such places *predicted*, and the others *recommended*.
    """
    new_place_probability: FloatArray
    """The query's probability of a place not visited before, or NaN if the method gives none."""

    @classmethod
    def create_empty(cls) -> PlaceRanking:
        """Return a ranking with no rows."""
        indices = np.zeros(0, dtype=np.int64)
        values = np.zeros(0)
        return cls(indices, indices, values, values, np.zeros(0, dtype=bool), values)

    def sort_by_score(self, is_predicted_first: bool = False) -> PlaceRanking:
        """Return the rows sorted by query and descending score. The lower place index wins a tie.

        If `is_predicted_first` is True, a query's predicted places precede its recommended ones.
        """
        is_demoted = is_predicted_first & ~self.is_predicted
        return self.select_rows(
            np.lexsort((self.place_index, -self.score, is_demoted, self.query_index))
        )

    @property
    def rank(self) -> IndexArray:
        """The rank of each row within its query, starting at 1."""
        return enumerate_within_runs(self.query_index) + 1

    @property
    def rank_in_list(self) -> IndexArray:
        """The rank of each row among its query's predicted places, or among its recommended ones."""
        list_key = 2 * self.query_index + self.is_predicted
        list_order = np.argsort(list_key, kind="stable")
        rank = np.empty(len(self), dtype=np.int64)
        rank[list_order] = enumerate_within_runs(list_key[list_order]) + 1
        return rank

    @classmethod
    def from_weights(
        cls, query_index: IndexArray, place_index: IndexArray, weight: FloatArray | BoolArray
    ) -> PlaceRanking:
        """Sum `weight` by query and place, and normalize each query's sums to probabilities.

        A place is predicted if its probability is positive. The rows are sorted by query and place,
        so call `sort_by_score` to rank them.
        """
        row_index, weight_sums = sum_by_keys(weight.astype(float), query_index, place_index)
        query_index = query_index[row_index]
        query_totals = np.bincount(query_index, weight_sums)
        probability = divide_or_fill(weight_sums, query_totals[query_index])
        return cls(
            query_index=query_index,
            place_index=place_index[row_index],
            score=probability,
            probability=probability,
            is_predicted=probability > 0,
            new_place_probability=np.full(len(row_index), np.nan),
        )


def rank_by_recency(context: QueryContext) -> PlaceRanking:
    """Rank places by the object's transitions from the current origin, weighted by recency.

    The object's other places follow, ranked by its recency-weighted transitions from any origin.
    """
    transitions = context.object_transitions
    query_index = transitions.group_index
    place_index = transitions.destination_index
    any_origin_weight = transitions.compute_decay_weights(
        np.ones(len(transitions)), _ANY_ORIGIN_DECAY
    ) * (1 - _ANY_ORIGIN_DECAY)
    same_origin_weight = transitions.compute_decay_weights(
        context.is_from_current_origin, _SAME_ORIGIN_DECAY
    )
    ranking = PlaceRanking.from_weights(
        query_index, place_index, same_origin_weight + _TIE_BREAK_WEIGHT * any_origin_weight
    )
    same_origin_ranking = PlaceRanking.from_weights(query_index, place_index, same_origin_weight)
    return replace(ranking, is_predicted=same_origin_ranking.is_predicted).sort_by_score()


def rank_last_place(queries: Queries) -> PlaceRanking:
    """Return each object's last place as its only candidate, unless that is `NO_PLACE_INDEX`."""
    last_place_index = queries.last_transition.destination_index
    query_index = np.flatnonzero(last_place_index != NO_PLACE_INDEX)
    return PlaceRanking.from_weights(
        query_index, last_place_index[query_index], np.ones(len(query_index))
    )
