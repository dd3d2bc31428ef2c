"""`BehaviourModel`: trip clusters as a model that can be fitted, updated, saved and queried.

An abnormal trip is an outlier that is in no cluster, and a center is the trip that represents a
cluster. `Norms` holds the reference trips, which are those in a cluster, with their clusters, their
lambda limits and the `Comparison` (`how`) that defines the distance. `Thresholds` selects the
abnormal trips and the centers. STTCA is the published method of Jiang et al. (2021), a variant of
density peak clustering. Windows are the time slices of trips that the distance compares.

A model's history is all training data that it has received. `PersistentState` holds what a refit
must preserve: the derived settings and the assigned ids. An `IdRegistry` stores the position of
each numbered item, so that the item keeps its number when the model is fitted again. A default of
`DERIVED` (None) means that the value is derived from the data.

A trip's lambda is its distance to its k-th nearest trip, and a lambda limit is the lambda above
which a trip is abnormal. The stored settings are fields of two classes. Of `Thresholds`, `abnormal`
is that limit, and `centre` the minimum density-peak score of a cluster center. Of `Comparison`,
`step` is the seconds between samples, `by_route` aligns trips by fraction of their length,
`by_path` compares them where they run side by side, `either_way` ignores the direction of travel,
and `heading_m` is the distance that equals one radian of heading.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.read_only import freeze_arrays
from ..data.per_object import FloatOrPerObject
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.tracks import Tracks
from ..modeling.base import PersistentState, TrackModel
from ..modeling.history import HistoryUpdate
from ..modeling.id_registry import compute_object_hash_coordinate
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.incremental_trips import TripSegmenter
from ..similarity.measures import append_reversed_if_bidirectional
from ..similarity.settings import Comparison
from ..similarity.windows import split_into_windows
from .density_peaks import NO_CLUSTER
from .norms import Norms
from .scoring import TrackScorer, TrackScores
from .thresholds import Thresholds
from .track_clustering import cluster_tracks


@dataclass(frozen=True)
class _FittedState:
    """What `BehaviourModel` has learned."""

    scorer: TrackScorer
    """Holds the clustered trips."""
    segmenter: TripSegmenter
    """Holds the unfinished trips, which later fixes continue."""


class BehaviourModel(TrackModel[_FittedState]):
    """A model that clusters trips once, and then scores new trips quickly.

    `update` adds each finished trip to the cluster that it fits. Whenever the history has grown by half,
    all trips are clustered again, so new clusters can appear. Existing clusters keep their ids.

    Parameters
    ----------
    k : int, default 5
        The number of neighbors. A trip is abnormal if its k-th nearest trip is too far away.
    max_gap : float or timedelta, optional
        The longest time between two fixes of one trip, in seconds. By default it is derived for each
        object.
    **settings
        The parameters of `Comparison` and `Thresholds`. `published=True` selects STTCA as published.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("behaviours", 300).tracks
    >>> BehaviourModel().fit(tracks).predict(tracks.select([0])).table["status"].tolist()
    ['member']
    """

    STORED_NAME = "BehaviourModel"

    def __init__(
        self, *, k: int = Arguments.k, max_gap: FloatOrPerObject = DERIVED, **settings: Any
    ) -> None:
        self.thresholds = Thresholds(
            abnormal=settings.pop("abnormal", None),
            centre=settings.pop("centre", None),
            n_clusters=settings.pop("n_clusters", None),
        )
        self.comparison = Comparison.from_keywords(**settings)
        super().__init__(
            k=validate_argument(k=k),
            max_gap=validate_argument(max_gap=max_gap),
            step=self.comparison.step,
            window_points=self.comparison.window_points,
            by_route=self.comparison.by_route,
            published=self.comparison.published,
            use_z=self.comparison.use_z,
            by_path=self.comparison.by_path,
            either_way=self.comparison.either_way,
            heading_m=self.comparison.heading_m,
            abnormal=self.thresholds.abnormal,
            centre=self.thresholds.centre,
            n_clusters=self.thresholds.n_clusters,
        )

    @property
    def norms(self) -> Norms:
        """The clustered trips and their thresholds, read-only, as `score_tracks` takes them."""
        return freeze_arrays(self.fitted_state.scorer.norms)

    def predict(
        self,
        current: Tracks | None = None,
        *,
        unfinished: bool = False,
        progress: ProgressCallback = discard_progress,
    ) -> TrackScores:
        """Assign trips to the model's clusters, and report how the abnormal ones deviate.

        Parameters
        ----------
        current : Tracks, optional
            The tracks to score. By default the unfinished trips at the end of the model's history.
        unfinished : bool, default False
            Treat the tracks in `current` as still in progress.
        progress : callable, optional
            Receives the completed fraction of the work, from 0 to 1.

        Returns
        -------
        TrackScores
            The same result as that of `score_tracks`.
        """
        unfinished = validate_argument("boolean", unfinished=unfinished)
        if current is None:
            current = self.fitted_state.segmenter.unfinished_trips
            unfinished = True
        is_in_progress = np.full(len(current), unfinished)
        return self.fitted_state.scorer.compute_scores(current, is_in_progress, progress)

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[_FittedState, PersistentState]:
        """Cluster all trips of `tracks`, reusing the cluster ids in `persistent_state`."""
        max_gap = self.parameters["max_gap"]
        clusters = cluster_tracks(
            tracks,
            self.comparison,
            self.parameters["k"],
            self.thresholds,
            create_subprogress(progress, 0, 0.9),
            max_gap=max_gap,
        )
        segmenter, _ = TripSegmenter.from_tracks(
            tracks, max_gap, create_subprogress(progress, 0.9, 0.95)
        )
        # A cluster inherits the id of an earlier cluster whose center trip it contains. A trip is
        # identified by its object and its approximate start time.
        trip_keys = np.column_stack(
            [compute_object_hash_coordinate(clusters.trips.object_ids), clusters.trips.start_time]
        )
        norms = clusters.norms
        is_clustered = clusters.cluster_index != NO_CLUSTER
        stable_cluster_index = persistent_state.id_registry.assign_numbers(
            trip_keys[is_clustered],
            norms.cluster,
            len(clusters.centres),
            float(segmenter.max_gap_s),
        )
        windows = None
        if not norms.how.by_path:
            windows = split_into_windows(
                append_reversed_if_bidirectional(norms.trips, norms.how), norms.how
            )
        scorer = TrackScorer(replace(norms, cluster=stable_cluster_index[norms.cluster]), windows)
        id_registry = persistent_state.id_registry.with_positions(
            stable_cluster_index, trip_keys[clusters.centres]
        )
        return _FittedState(scorer, segmenter), replace(persistent_state, id_registry=id_registry)

    def _update_state(
        self, fitted_state: _FittedState, update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[_FittedState, PersistentState]:
        """Add the normal trips that `update` finishes to their clusters, without clustering again."""
        segmenter, segmentation = fitted_state.segmenter.append_fixes(
            update.new_tracks, create_subprogress(progress, 0, 0.2)
        )
        scorer = fitted_state.scorer
        if len(segmentation.finished_trips) and len(scorer.norms.trips):
            scorer = scorer.with_conforming_trips(
                segmentation.finished_trips, create_subprogress(progress, 0.2, 1)
            )
        return _FittedState(scorer, segmenter), self._persistent_state
