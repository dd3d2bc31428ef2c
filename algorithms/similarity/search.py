"""`similar_tracks`: the k nearest neighbors of each trip.

A `Comparison` selects the distance between tracks: by default it depends on position and timing,
with `by_route` on the route only, and with `by_path` on the parts that run side by side.
`either_way` ignores the direction of travel, `use_z` includes heights, and `published` follows
Jiang et al. (2021) exactly. STHD, the spatio-temporal Hausdorff distance, splits two tracks into
time windows from their starts, and is the largest Hausdorff distance between corresponding windows.
MFHD, the multi-factor Hausdorff distance, compares position, speed and heading. A link is an edge
from a query `track` to one of its nearest neighbors, `other`. A `TripRule` holds the thresholds at
which gaps and stays split a track into trips. A default of `DERIVED` (None) means that the value is
derived from the data. A `FloatOrPerObject` setting is one number, or a separate number for each
moving object.

`heading_m` is the distance in meters that equals a heading difference of one radian. `Arguments`
holds the defaults and bounds of function arguments. A `directed_` search treats a trip and its
reversed copy as two entries, which are merged afterwards.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..data.per_object import FloatOrPerObject
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import Table, TabularResult
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress, iter_slices
from ..segmentation.trips import TripRule, ensure_trips
from .measures import (
    append_reversed_if_bidirectional,
    build_hausdorff_index,
    build_path_index,
    sample_paths,
)
from .neighbors import HausdorffIndex, NeighborLinks, check_link_limit
from .path_distance import PathIndex
from .settings import Comparison
from .windows import make_whole_track_windows, split_into_windows

MAX_VERTICES = 100_000_000
"""The maximum number of vertices in the lines of the result table."""
_LINKS_PER_BATCH = 50_000
"""The size of a batch, for a search that could exceed `MAX_VERTICES`."""

type _BatchSearch = Callable[[slice, ProgressCallback], NeighborLinks]
"""A function that returns the neighbors of a slice of the queries."""


@dataclass(frozen=True)
class SimilarityResult(NeighborLinks, TabularResult):
    """The result of `similar_tracks`: links from each query trip to its nearest `trips`."""

    query_trips: Tracks
    """The query trips, which `track` indexes. Without a `query`, they are `trips`."""
    trips: Tracks
    """The trips that were searched, which `other` indexes."""
    comparison: Comparison
    """The settings that were used, including derived values."""
    rule: TripRule
    """The rule by which tracks without trip ids were split into trips."""

    @property
    def table(self) -> Table:
        """A row for each query and neighbor, with the neighbor's line as its geometry."""
        columns = {
            **self.query_trips.get_id_columns(self.track),
            **self.trips.get_id_columns(self.other, "other_"),
            "rank": self.rank,
            "distance": self.distance,
        }
        return Table(columns, lambda _: self._build_neighbor_lines())

    def _build_neighbor_lines(self) -> Geometry:
        _check_vertex_limit(int(self.trips.n_fixes_per_track[self.other].sum()))
        return self.trips.geometry.select_rows(self.other)


def _check_vertex_limit(vertex_count: int) -> None:
    if vertex_count > MAX_VERTICES:
        raise TrackMinerError(
            "The output lines would have at least {count:,} vertices, and the limit is {limit:,}. "
            "Decrease `k`, or set `query` to search for fewer tracks.",
            count=vertex_count,
            limit=MAX_VERTICES,
        )


def similar_tracks(
    trips: Tracks,
    k: int = Arguments.k,
    how: Comparison | None = None,
    metric: str = Arguments.metric,
    query: Tracks | None = None,
    progress: ProgressCallback = discard_progress,
    *,
    max_gap: FloatOrPerObject = DERIVED,
    weights: Sequence[float] = (1, 1, 1),
    needs_geometry: bool = False,
) -> SimilarityResult:
    """Find the `k` most similar trips of each trip.

    The neighbors are exact, except with `Comparison.by_path` on large inputs, such as more than 1,200
    trips.

    Parameters
    ----------
    trips : Tracks
        The trips to search. Tracks without trip ids are first split at gaps and stays.
    k : int, default 5
        The number of neighbors of each trip.
    how : Comparison, optional
        The settings of the distance. By default `Comparison()`.
    metric : {"sthd", "hausdorff", "mfhd"}, default "sthd"
        The spatio-temporal Hausdorff distance; the plain Hausdorff distance, which ignores time; or
        the multi-factor Hausdorff distance of position, speed and heading.
    query : Tracks, optional
        The tracks whose neighbors to find. By default each of `trips` is compared with the others.
    progress : callable, optional
        Receives the completed fraction of the work, from 0 to 1.
    max_gap : float or timedelta, optional
        The longest time between two fixes of one trip, in seconds. By default it is derived for each
        object.
    weights : sequence of three floats, default (1, 1, 1)
        For "mfhd": the weights of position, speed and heading. Only their ratios matter.
    needs_geometry : bool, default False
        Enforce the limit on the vertices of the table's lines as early as possible, instead of when
        the lines are built.

    Returns
    -------
    SimilarityResult
        Its `table` has a row for each trip and neighbor. Distances are in meters, except for "mfhd",
        which has no unit.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> similar_tracks(simulate("walks", 20).tracks, k=2).table["rank"][:4].tolist()
    [1, 2, 1, 2]
    """
    k = validate_argument(k=k)
    metric = validate_argument(metric=metric)
    max_gap = validate_argument(max_gap=max_gap)
    needs_geometry = validate_argument("boolean", needs_geometry=needs_geometry)
    weights = [validate_argument("weight", weights=weight) for weight in weights]
    if len(weights) != 3 or not sum(weights):
        raise TrackMinerError(
            "The weights of position, speed and heading are {values}. They must be three numbers, "
            "and at least one must be greater than 0. Check `weights`.",
            values=weights,
        )
    trip_rule = TripRule.derive(trips, max_gap)
    trips = ensure_trips(trips, trip_rule, create_subprogress(progress, 0, 0))
    if query is not None:
        query = ensure_trips(query, trip_rule.derive_for_other_tracks(query, max_gap))
    comparison = how or Comparison()
    comparison = replace(comparison, by_route=comparison.by_route or metric == "hausdorff")
    comparison = comparison.resolve_defaults(trips)

    query_trips = trips if query is None else query
    query_count = len(query_trips)
    neighbor_count = max(min(k, len(trips) - (query is None)), 0)
    check_link_limit(query_count, neighbor_count, k)
    sorted_fix_counts = (
        np.sort(trips.n_fixes_per_track) if needs_geometry else np.zeros(0, dtype=np.int64)
    )
    min_vertices_per_query = int(sorted_fix_counts[:neighbor_count].sum())
    max_vertices_per_query = int(sorted_fix_counts[::-1][:neighbor_count].sum())
    _check_vertex_limit(query_count * min_vertices_per_query)

    if metric == "sthd" and comparison.by_path:
        path_index = build_path_index(trips, comparison)
        comparison = replace(comparison, heading_m=path_index.heading_m)
        search_batch = _make_path_search(path_index, query, k, comparison)
    else:
        search_batch = _make_window_search(trips, query, k, comparison, metric, weights, progress)

    # Only a search that could exceed the vertex limit runs in batches, with a check after each.
    batch_size = max(query_count, 1)
    if query_count * max_vertices_per_query > MAX_VERTICES:
        batch_size = max(_LINKS_PER_BATCH // k, 1)
    link_batches = []
    vertex_count = 0
    for batch in iter_slices(query_count, batch_size):
        batch_progress = create_subprogress(
            progress, 0.1 + 0.9 * batch.start / query_count, 0.1 + 0.9 * batch.stop / query_count
        )
        links = search_batch(batch, batch_progress)
        links = links.select_rows(links.rank <= k)
        link_batches.append(links)
        if needs_geometry:
            vertex_count += int(trips.n_fixes_per_track[links.other].sum())
            _check_vertex_limit(vertex_count + (query_count - batch.stop) * min_vertices_per_query)
    links = link_batches[0] if len(link_batches) == 1 else NeighborLinks.merge_parts(link_batches)
    return SimilarityResult(
        links.track, links.other, links.distance, query_trips, trips, comparison, trip_rule
    )


def _make_path_search(
    index: PathIndex, query: Tracks | None, k: int, comparison: Comparison
) -> _BatchSearch:
    """Return a search by path distance for `query`, or for the indexed tracks if it is None."""
    query_paths = (
        index.paths if query is None else sample_paths(query, comparison, index.paths.axes)
    )
    return lambda batch, progress: index.query_batch_neighbors(query_paths, batch, k, progress)


def _make_window_search(
    trips: Tracks,
    query: Tracks | None,
    k: int,
    comparison: Comparison,
    metric: str,
    weights: Sequence[float],
    progress: ProgressCallback,
) -> _BatchSearch:
    """Return a search by a Hausdorff `metric` for `query`, or for `trips` if it is None."""
    indexed_trips = append_reversed_if_bidirectional(trips, comparison)
    indexed_count = len(indexed_trips)
    # Converting both sets together gives them the same axes and, for MFHD, the same scales.
    all_trips = indexed_trips if query is None else indexed_trips.concatenate_tracks(query)
    if metric == "sthd":
        windows = split_into_windows(
            all_trips, comparison, progress=create_subprogress(progress, 0, 0.1)
        )
    else:
        windows = make_whole_track_windows(
            all_trips, weights if metric == "mfhd" else (), comparison.use_z
        )
    if query is None:
        distance_index = build_hausdorff_index(windows, comparison)
        track_index = np.arange(len(trips))
        return lambda batch, progress: distance_index.find_neighbors(
            track_index[batch], k, progress=progress
        )
    directed_index = HausdorffIndex(windows.slice_tracks(0, indexed_count))
    directed_k = 2 * k if comparison.either_way else k

    def search_batch(batch: slice, progress: ProgressCallback) -> NeighborLinks:
        query_windows = windows.slice_tracks(
            indexed_count + batch.start, indexed_count + batch.stop
        )
        links = directed_index.query_neighbors(query_windows, directed_k, progress)
        links = replace(links, track=batch.start + links.track)
        return links.merge_reversed_neighbors(len(trips), k)

    return search_batch
