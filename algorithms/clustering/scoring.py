"""`score_tracks`: assignment of new trips, finished or not, to existing clusters, or to the outliers.

A new trip's lambda is the distance to its k-th nearest reference trip. The trip is abnormal if lambda
exceeds its limit, and else it joins the majority cluster of its neighbors.

`Norms` holds the reference trips, which are those in a cluster, with their clusters, their lambda
limits and the `Comparison` (`how`) that defines the distance. A suspicious trip is in a cluster,
but has a nearest neighbor in another. A deviation is the way in which an abnormal trip differs, and
its onset is where that starts. A link is an edge from a query `track` to one of its nearest
neighbors, `other`.

A `Comparison` selects the distance between tracks: by default it depends on position and timing,
with `by_route` on the route only, and with `by_path` on the parts that run side by side.
`either_way` ignores the direction of travel, `use_z` includes heights, and `published` follows
Jiang et al. (2021) exactly. The distances other than `by_path` are STHDs. STHD, the spatio-temporal
Hausdorff distance, splits two tracks into time windows from their starts, and is the largest
Hausdorff distance between corresponding windows. At unit speed, a trip is retimed to 1 m/s, so that
its windows cover equal distances.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays.operations import divide_or_fill, sample_stratified_indices
from ..arrays.read_only import freeze_arrays
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.fix_store import require_same_space
from ..data.settings import DERIVED, validate_argument
from ..data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.trips import TripRule, ensure_trips, is_at_track_end
from ..similarity.hausdorff import compute_sthd
from ..similarity.measures import (
    append_reversed_if_bidirectional,
    build_path_index,
    rescale_to_unit_speed,
    sample_paths,
)
from ..similarity.neighbors import HausdorffIndex, NeighborLinks
from ..similarity.path_distance import PathIndex
from ..similarity.settings import Comparison
from ..similarity.windows import MAX_WINDOWS, N_ROUTE_SAMPLES, TrackWindows, split_into_windows
from .density_peaks import NO_CLUSTER
from .deviations import DEVIATION_REASONS, Deviations, ReferenceRouteIndex, explain_deviations
from .norms import (
    CLUSTER_STATUSES,
    STATUS_ABNORMAL,
    STATUS_MEMBER,
    STATUS_SUSPICIOUS,
    Norms,
    to_cluster_id_column,
)

_CLASSIFICATION_PAIR_BUDGET = 600_000
"""The target number of (abnormal trip, reference trip) pairs in `classify_deviations`."""
_MIN_CLASSIFICATION_REFERENCES = 60
"""The minimum size of the sample of reference trips in `classify_deviations`."""
_MAX_CLASSIFICATION_REFERENCES = 1500
"""The maximum size of that sample."""
_CLASSIFICATION_SAMPLE_STEP = 4
"""`classify_deviations` needs no onsets, so it uses only every n-th sample of a trip."""
_MIN_LIMIT_M = 1e-9
"""Keeps the score finite if a limit is 0."""
_MIN_ROUTE_STEP_M = 1e-3
"""Keeps the distance between samples positive if all trips have the length 0."""


@dataclass(frozen=True)
class TrackScores(TabularResult):
    """The result of `score_tracks`."""

    nearest_cluster_index: IndexArray
    """Shape (n_trips,): the most similar cluster, from 0, even if the trip is abnormal."""
    status_index: IndexArray
    """Shape (n_trips,): an index into `CLUSTER_STATUSES`."""
    score: FloatArray
    """Shape (n_trips,): the trip's lambda divided by its limit. Above 1, the trip is abnormal."""
    deviations: Deviations
    """The reason and the onset for each abnormal trip."""
    trips: Tracks
    """The trips that were scored."""
    rule: TripRule
    """The rule by which tracks without trip ids were split into trips."""

    @property
    def table(self) -> Table:
        """A line for each trip, with its cluster, status, score and reason."""
        reasons = np.full(len(self.trips), None)
        reasons[self.deviations.track_index] = to_category_column(
            DEVIATION_REASONS, self.deviations.reason_index
        )
        is_abnormal = self.status_index == STATUS_ABNORMAL
        cluster_index = np.where(is_abnormal, NO_CLUSTER, self.nearest_cluster_index)
        columns = {
            **self.trips.get_id_columns(),
            "cluster_id": to_cluster_id_column(cluster_index),
            "status": to_category_column(CLUSTER_STATUSES, self.status_index),
            "score": self.score,
            "reason": reasons,
            "nearest_cluster": self.nearest_cluster_index + 1,
        }
        return Table(
            columns, self.trips.geometry, notes={"reason": format_category_note(DEVIATION_REASONS)}
        )

    @property
    def onsets(self) -> Table:
        """A point for each abnormal trip, where and when it started to deviate."""
        deviations = self.deviations
        onset_time = np.where(self.trips.is_timed, deviations.onset_time, np.nan)
        columns = {
            **self.trips.get_id_columns(deviations.track_index),
            "time": to_datetime_column(onset_time),
            "reason": to_category_column(DEVIATION_REASONS, deviations.reason_index),
            "score": self.score[deviations.track_index],
        }
        return Table(columns, Geometry.from_points(deviations.onset_point, self.trips.space))


def score_tracks(
    trips: Tracks,
    norms: Norms,
    finished: BoolArray | None = None,
    progress: ProgressCallback = discard_progress,
    *,
    unfinished: bool = False,
    max_gap: float = DERIVED,
) -> TrackScores:
    """Assign trips to existing clusters, and report how and where the abnormal ones deviate.

    Parameters
    ----------
    trips : Tracks
        The trips to score. Tracks without trip ids are first split by the rule of the clustered trips.
    norms : Norms
        The clusters, from `cluster_tracks(...).norms`.
    finished : array of bool of shape (n_tracks,), optional
        Whether each track has ended. An unfinished track is compared only as far as it has traveled.
        If this is set, `unfinished` is ignored.
    progress : callable, optional
        Receives the completed fraction of the work, from 0 to 1.
    unfinished : bool, default False
        Treat all tracks as still in progress.
    max_gap : float or timedelta, optional
        A longer time between two fixes, in seconds, ends a trip. By default the rule of `norms` applies.

    Returns
    -------
    TrackScores
        Its arrays have an element for each of its `trips`.

    Examples
    --------
    >>> from trackminer.algorithms import cluster_tracks, simulate
    >>> clusters = cluster_tracks(simulate("behaviours").tracks)
    >>> center_trips = clusters.trips.select(clusters.centres[:2])
    >>> score_tracks(center_trips, clusters.norms).table["cluster_id"].tolist()
    [1, 2]
    """
    is_in_progress = np.full(len(trips), validate_argument("boolean", unfinished=unfinished))
    if finished is not None:
        flags = np.asarray(finished)
        if flags.shape != is_in_progress.shape or not all(
            flag in (0, 1) for flag in flags.tolist()
        ):
            raise TrackMinerError(
                "`finished` must hold one boolean for each of the {count:,} tracks, but it has the "
                "shape {shape} and the type {dtype}.",
                count=len(trips),
                shape=flags.shape,
                dtype=str(flags.dtype),
            )
        is_in_progress = ~flags.astype(bool)
    scorer = TrackScorer(norms, is_cache_retained=False)
    return scorer.compute_scores(
        trips, is_in_progress, progress, validate_argument(max_gap=max_gap)
    )


@dataclass(frozen=True, eq=False)
class TrackScorer:
    """Scores trips against `norms`, and caches its indexes so that repeated calls are fast."""

    norms: Norms
    """The reference trips and their clusters."""
    windows: TrackWindows | None = None
    """The windows of the reference trips under `norms.how`, if they have already been computed."""
    is_cache_retained: bool = True
    """If false, the windows and indexes are released after the main search, to save memory."""

    def compute_scores(
        self,
        tracks: Tracks,
        is_in_progress: BoolArray,
        progress: ProgressCallback = discard_progress,
        max_gap_s: float | None = None,
    ) -> TrackScores:
        """Return the scores of the trips in `tracks`. `is_in_progress` has a flag for each track.

        `max_gap_s`, if set, replaces the maximum gap in the rule that splits `tracks` into trips.
        """
        norms = self.norms
        trip_rule = (norms.rule or TripRule()).derive_for_other_tracks(tracks)
        if max_gap_s is not None:
            trip_rule = replace(trip_rule, max_gap=max_gap_s)
        trips = ensure_trips(tracks, trip_rule, create_subprogress(progress, 0, 0))
        if len(trips) and not len(norms.trips):
            raise TrackMinerError(
                "The clustering result `norms` contains no trip that belongs to a cluster, so "
                "there is nothing to compare with. Cluster more trips, or use a higher threshold "
                "for abnormal trips."
            )
        if len(norms.trips):
            require_same_space(norms.trips.space, trips.space)
        # Passing untimed `trips` raises the error if the comparison needs timestamps.
        comparison = norms.how.resolve_defaults(norms.trips if trips.is_timed else trips)
        # A trip that a stay or a gap has ended is finished, even if its track is in progress.
        is_finished = ~is_at_track_end(trips, tracks.select(is_in_progress))
        links = self._find_neighbors(
            trips, is_finished, comparison, norms.k, create_subprogress(progress, 0, 0.6)
        )
        if not self.is_cache_retained:
            self._window_cache.clear()
            self._index_cache.clear()
        lambda_m, cluster_index = self._compute_lambdas_and_clusters(links, len(trips))
        limit_m = self._compute_limits(links, trips, is_finished)
        is_abnormal = lambda_m > limit_m
        abnormal_index = np.flatnonzero(is_abnormal)
        if len(abnormal_index):
            deviations = self._find_deviations(
                trips,
                abnormal_index,
                is_finished[abnormal_index],
                _get_nearest_index(links)[abnormal_index],
                limit_m[abnormal_index],
                comparison,
                create_subprogress(progress, 0.6, 1),
            )
        else:
            deviations = Deviations(
                track_index=abnormal_index,
                reason_index=abnormal_index,
                onset_time=np.zeros(0),
                onset_point=np.zeros((0, 3)),
            )
        is_suspicious = links.has_neighbor_in_other_cluster(cluster_index, norms.cluster)
        status_index = np.select(
            [is_abnormal, is_suspicious], [STATUS_ABNORMAL, STATUS_SUSPICIOUS], STATUS_MEMBER
        )
        freeze_arrays(trip_rule)
        score = lambda_m / np.maximum(limit_m, _MIN_LIMIT_M)
        return TrackScores(cluster_index, status_index, score, deviations, trips, trip_rule)

    def with_conforming_trips(
        self, trips: Tracks, progress: ProgressCallback = discard_progress
    ) -> TrackScorer:
        """Return a scorer whose reference trips also include the finished `trips` that are normal."""
        norms = self.norms
        is_finished = np.ones(len(trips), dtype=bool)
        links = self._find_neighbors(trips, is_finished, norms.how, norms.k, progress)
        lambda_m, cluster_index = self._compute_lambdas_and_clusters(links, len(trips))
        limit_m = self._compute_limits(links, trips, is_finished)
        is_normal = lambda_m <= limit_m
        normal_trips = trips.select(is_normal)
        windows = None
        if not norms.how.by_path and not norms.how.either_way:
            reference_windows = self._get_windows(norms.how, is_unit_speed=False)
            windows = reference_windows.append_windows(
                split_into_windows(normal_trips, norms.how, axes=reference_windows.axes)
            )
        extended_norms = replace(
            norms,
            trips=norms.trips.concatenate_tracks(normal_trips),
            cluster=np.append(norms.cluster, cluster_index[is_normal]),
            limits=None if norms.limits is None else np.append(norms.limits, limit_m[is_normal]),
        )
        return TrackScorer(extended_norms, windows)

    def classify_deviations(
        self, trips: Tracks, limit_m: FloatArray, progress: ProgressCallback = discard_progress
    ) -> IndexArray:
        """Return an index into `DEVIATION_REASONS` for each of `trips`, all finished and abnormal.

        `limit_m` is the lambda limit of each trip. Only a sample of the reference trips is searched,
        with at least one from each cluster: it covers all routes and speeds, and an exact search is
        slow for outliers.
        """
        norms = self.norms
        sample_size = int(
            np.clip(
                _CLASSIFICATION_PAIR_BUDGET // len(trips),
                _MIN_CLASSIFICATION_REFERENCES,
                _MAX_CLASSIFICATION_REFERENCES,
            )
        )
        first_member_index = np.unique(norms.cluster, return_index=True)[1]
        sample_index = np.union1d(
            sample_stratified_indices(len(norms.trips), sample_size), first_member_index
        )
        # Only `trips` is subsampled: the calls below read neither `cluster` nor `limits`.
        sample_scorer = TrackScorer(replace(norms, trips=norms.trips.select(sample_index)))
        is_finished = np.ones(len(trips), dtype=bool)
        links = sample_scorer._find_neighbors(
            trips, is_finished, norms.how, k=1, progress=create_subprogress(progress, 0, 0.4)
        )
        deviations = sample_scorer._find_deviations(
            trips,
            np.arange(len(trips)),
            is_finished,
            _get_nearest_index(links),
            limit_m,
            norms.how,
            create_subprogress(progress, 0.4, 1),
            _CLASSIFICATION_SAMPLE_STEP,
        )
        return deviations.reason_index

    def _compute_limits(
        self, links: NeighborLinks, trips: Tracks, is_finished: BoolArray
    ) -> FloatArray:
        """Return the lambda limit of each trip in meters: that of its nearest reference trip.

        For a finished trip that is shorter than that reference, the limit is scaled by the square root
        of their length ratio. If all reference trips have the same limit, it applies unchanged.
        """
        norms = self.norms
        if norms.limits is None or not len(norms.limits) or not np.ptp(norms.limits):
            return np.full(len(trips), norms.threshold)
        reference_index = _get_nearest_index(links)
        length_ratio = np.minimum(
            divide_or_fill(trips.length_m, norms.trips.length_m[reference_index], 1), 1
        )
        return norms.limits[reference_index] * np.where(is_finished, np.sqrt(length_ratio), 1)

    def _compute_lambdas_and_clusters(
        self, links: NeighborLinks, trip_count: int
    ) -> tuple[FloatArray, IndexArray]:
        """Return each trip's lambda in meters, and the majority cluster of its neighbors."""
        lambda_m = np.zeros(trip_count)
        lambda_m[links.track] = links.distance  # The last link of each trip is its farthest.
        return lambda_m, links.find_majority_clusters(self.norms.cluster, lambda_m)[1]

    def _find_deviations(
        self,
        trips: Tracks,
        abnormal_index: IndexArray,
        is_finished: BoolArray,
        reference_index: IndexArray,
        limit_m: FloatArray,
        comparison: Comparison,
        progress: ProgressCallback,
        sample_step: int = 1,
    ) -> Deviations:
        """Determine which abnormal trips follow a known route, and call `explain_deviations`.

        `is_finished`, `reference_index` (the nearest reference trip) and `limit_m` have an element for
        each of `abnormal_index`.
        """
        is_on_route = np.zeros(len(abnormal_index), dtype=bool)
        if comparison.needs_time:
            route_comparison = replace(comparison, by_route=True)
            abnormal_trips = trips.select(abnormal_index)
            route_links = self._find_neighbors(
                abnormal_trips,
                is_finished,
                route_comparison,
                k=1,
                progress=create_subprogress(progress, 0, 0.5),
            )
            route_links = route_links.select_rows(route_links.rank == 1)
            is_on_route = route_links.distance <= limit_m
            # A route can have clusters of several speeds. "Too fast" and "too slow" refer to the
            # nearest in space and time, so that reference is replaced only if it is on another route.
            reference_route_distance_m = _compute_route_distances(
                abnormal_trips, self.norms.trips.select(reference_index), route_comparison
            )
            is_reference_on_route = reference_route_distance_m <= limit_m
            reference_index = np.where(
                is_on_route & ~is_reference_on_route, route_links.other, reference_index
            )
        deviations = explain_deviations(
            trips.with_elevated_points() if comparison.use_z else trips,
            abnormal_index,
            self._reference_trips_as_compared,
            self._sampled_routes,
            reference_index,
            is_on_route,
            self.norms.threshold,
            create_subprogress(progress, 0.5, 1),
            sample_step,
        )
        # `Space.coordinates` is exact only on the surface, so take the points without their heights.
        surface_points = trips.interpolate_points_at_time(abnormal_index, deviations.onset_time)
        return replace(deviations, onset_point=surface_points)

    def _find_neighbors(
        self,
        trips: Tracks,
        is_finished: BoolArray,
        comparison: Comparison,
        k: int,
        progress: ProgressCallback,
    ) -> NeighborLinks:
        """Return the links from each of `trips` to its `k` nearest reference trips."""
        if comparison.by_path:
            query_paths = sample_paths(trips, comparison, self._path_index.paths.axes)
            return self._path_index.query_neighbors(query_paths, k, progress)
        # Finished and unfinished trips need different lower bounds, and so different indexes.
        link_groups = []
        for group_index, is_group_finished in enumerate((True, False)):
            query_index = np.flatnonzero(is_finished == is_group_finished)
            if len(query_index):
                links = self._query_hausdorff_index(
                    trips.select(query_index),
                    is_group_finished,
                    comparison,
                    k,
                    create_subprogress(progress, group_index / 2, (group_index + 1) / 2),
                )
                link_groups.append(replace(links, track=query_index[links.track]))
        return NeighborLinks.merge_parts(link_groups)

    def _query_hausdorff_index(
        self,
        trips: Tracks,
        is_finished: bool,
        comparison: Comparison,
        k: int,
        progress: ProgressCallback,
    ) -> NeighborLinks:
        """Return the STHD neighbors of `trips`, which are all finished or all unfinished."""
        is_unit_speed = comparison.by_route and not is_finished
        if is_unit_speed:
            comparison = _make_unit_speed_comparison(trips, self.norms.trips, comparison)
            trips = rescale_to_unit_speed(trips)
        index = self._get_index(comparison, is_unit_speed, is_finished)
        query_windows = split_into_windows(
            trips,
            comparison,
            np.full(len(trips), is_finished),
            create_subprogress(progress, 0, 0.2),
            index.windows.axes,
        )
        search_progress = create_subprogress(progress, 0.2, 1)
        if not comparison.either_way:
            return index.query_neighbors(query_windows, k, search_progress)
        links = index.query_neighbors(query_windows, 2 * k, search_progress)
        return links.merge_reversed_neighbors(len(self.norms.trips), k)

    @cached_property
    def _window_cache(self) -> dict[tuple[Comparison, bool], TrackWindows]:
        """The results of `_get_windows`, by its arguments."""
        return {} if self.windows is None else {(self.norms.how, False): self.windows}

    @cached_property
    def _index_cache(self) -> dict[tuple[Comparison, bool, bool], HausdorffIndex]:
        """The results of `_get_index`, by its arguments."""
        return {}

    def _get_windows(self, comparison: Comparison, is_unit_speed: bool) -> TrackWindows:
        """Return the cached windows of the reference trips, at unit speed if `is_unit_speed`."""
        key = (comparison, is_unit_speed)
        if key not in self._window_cache:
            trips = append_reversed_if_bidirectional(self.norms.trips, comparison)
            self._window_cache[key] = split_into_windows(
                rescale_to_unit_speed(trips) if is_unit_speed else trips, comparison
            )
        return self._window_cache[key]

    def _get_index(
        self, comparison: Comparison, is_unit_speed: bool, has_finished_queries: bool
    ) -> HausdorffIndex:
        """Return the cached index of the windows of `_get_windows`."""
        key = (comparison, is_unit_speed, has_finished_queries)
        if key not in self._index_cache:
            windows = self._get_windows(comparison, is_unit_speed)
            self._index_cache[key] = HausdorffIndex(windows, has_finished_queries)
        return self._index_cache[key]

    @cached_property
    def _path_index(self) -> PathIndex:
        return build_path_index(self.norms.trips, self.norms.how)

    @cached_property
    def _reference_trips_as_compared(self) -> Tracks:
        """The reference trips, with their points at their heights if the comparison has `use_z`."""
        return self.norms.trips.with_elevated_points() if self.norms.how.use_z else self.norms.trips

    @cached_property
    def _sampled_routes(self) -> ReferenceRouteIndex:
        trips = append_reversed_if_bidirectional(self._reference_trips_as_compared, self.norms.how)
        return ReferenceRouteIndex.from_subsample(trips, self.norms.threshold)


def _get_nearest_index(links: NeighborLinks) -> IndexArray:
    """Return the nearest neighbor of each query in `links`."""
    return links.other[links.rank == 1]


def _make_unit_speed_comparison(
    trips: Tracks, reference_trips: Tracks, comparison: Comparison
) -> Comparison:
    """Return the settings that compare routes meter by meter, after `rescale_to_unit_speed`.

    `by_route` samples at fractions of a trip's total length, which an unfinished trip does not have.
    """
    max_length_m = max(trips.length_m.max(), reference_trips.length_m.max())
    median_length_m = float(np.median(reference_trips.length_m))
    step_m = max(
        median_length_m / N_ROUTE_SAMPLES, 2 * max_length_m / MAX_WINDOWS, _MIN_ROUTE_STEP_M
    )
    return replace(comparison, step=step_m, by_route=False, published=False)


def _compute_route_distances(
    trips: Tracks, reference_trips: Tracks, comparison: Comparison
) -> FloatArray:
    """Return the route distance between `trips[i]` and `reference_trips[i]`, up to the trip's end."""
    all_trips = rescale_to_unit_speed(trips.concatenate_tracks(reference_trips))
    is_reference = np.arange(2 * len(trips)) >= len(trips)
    # Marking `trips` as unfinished stops each comparison at the trip's end.
    windows = split_into_windows(
        all_trips,
        _make_unit_speed_comparison(trips, reference_trips, comparison),
        is_finished=is_reference,
    )
    track_index = np.arange(len(trips))
    return compute_sthd(windows, track_index, track_index + len(trips))
