"""`Zones`: user-defined polygons, with a point-in-polygon test.

A gate is a line whose crossings are counted. It is stored as a zone with open rings.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
)
from ..arrays.read_only import ReadOnlyFields
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..display.summary import Summarized, Summary, format_list
from ..progress import ProgressCallback, iter_slices
from .formatting import format_template
from .input_columns import encode_ids, to_column_array
from .settings import DERIVED

_MAX_BATCH_SIZE = 100_000
"""The maximum number of points that are tested at once."""


@dataclass(frozen=True)
class Zones(ReadOnlyFields, Summarized):
    """Polygon edges in the zones' own CRS, where they are straight. Build them with `Zones.of`.

    Containment follows the even-odd rule: a point is in a polygon if a ray from it crosses an odd
    number of edges. This handles holes and self-intersecting rings. A zone is the union of its
    polygons.

    Examples
    --------
    >>> Zones.of([[np.array([(0, 0), (1, 0), (0, 1), (0, 0)])]], ["pier"]).names.tolist()
    ['pier']
    """

    start: FloatArray
    """Shape (n_edges, 2): the first vertex of each edge."""
    end: FloatArray
    """Shape (n_edges, 2): the second vertex of each edge."""
    polygon: IndexArray
    """Shape (n_edges,): the index of each edge's polygon, in ascending order."""
    zone: IndexArray
    """Shape (n_polygons,): the index of each polygon's zone in `names`."""
    names: LabelArray
    """Shape (n_zones,): the distinct zone names."""
    project: Callable[[FloatArray, FloatArray], tuple[FloatArray, FloatArray]] | None = None
    """Transforms x and y from the tracks' CRS to the zones' CRS. None if they are the same."""
    period: float = DERIVED
    """The width after which x wraps around, or 0 if it does not.

    The default, `DERIVED` (None), means 360 for tracks on the Earth.
    """

    @classmethod
    def of(cls, polygons: list[list[FloatArray]], names: ArrayLike) -> Zones:
        """Build zones from polygons, or gates from lines.

        Parameters
        ----------
        polygons : list of list of array of shape (n_vertices, 2)
            Each polygon is a list of closed rings. For gates, the rings are open lines.
        names : array-like of shape (n_polygons,)
            The zone name of each polygon. Polygons with the same name form one zone.

        Returns
        -------
        Zones
        """
        unique_names, zone_index = encode_ids(to_column_array(names))
        # The one-vertex ring adds no edge, but lets `np.concatenate` accept an empty `polygons`.
        rings = [np.zeros((1, 2)), *(ring for polygon in polygons for ring in polygon)]
        edge_counts = [sum(len(ring) - 1 for ring in polygon) for polygon in polygons]
        return cls(
            start=np.concatenate([ring[:-1] for ring in rings]),
            end=np.concatenate([ring[1:] for ring in rings]),
            polygon=compute_group_index(compute_offsets(edge_counts)),
            zone=zone_index,
            names=unique_names,
        )

    def build_summary(self) -> Summary:
        """Return the number of zones and their names."""
        title = format_template("Zones: {count:,} {count:zone|zones}", count=len(self.names))
        return Summary(title, {"names": format_list(self.names)})

    def transform_points(self, x: FloatArray, y: FloatArray) -> FloatArray:
        """Return the track coordinates `x` and `y` in the zones' CRS, of shape (n_points, 2)."""
        return np.column_stack(self.project(x, y) if self.project else (x, y))

    def with_wrapped_copies(self, period: float) -> Zones:
        """Return the zones plus copies of the outer polygons, shifted in x by plus and minus `period`.

        A polygon is copied if it has a vertex beyond `period / 4` from x = 0, and so may be reached
        across the antimeridian.
        """
        outer_polygon_index = self.polygon[np.abs(self.start[:, 0]) > period / 4]
        edge_index = np.flatnonzero(np.isin(self.polygon, outer_polygon_index))
        shifts = [np.array([sign * period, 0]) for sign in (-1, 1)]
        copied_polygon_indices = [
            self.polygon[edge_index] + copy_number * len(self.zone) for copy_number in (1, 2)
        ]
        return Zones(
            np.concatenate([self.start, *(self.start[edge_index] + shift for shift in shifts)]),
            np.concatenate([self.end, *(self.end[edge_index] + shift for shift in shifts)]),
            np.concatenate([self.polygon, *copied_polygon_indices]),
            np.tile(self.zone, 3),
            self.names,
        )


class ContainmentPairs(NamedTuple):
    """Pairs of a point and a polygon that contains it. Arrays have shape (n_pairs,)."""

    point_index: IndexArray
    """The index of the point among the tested points."""
    polygon_index: IndexArray
    """The index of the polygon, as in `Zones.polygon`."""


def find_containing_polygons(
    points: FloatArray, zones: Zones, progress: ProgressCallback
) -> ContainmentPairs:
    """Return each pair of a point and a polygon that contains it, by ray casting towards +x.

    `points` has shape (n_points, 2), and is in the CRS of `zones`.
    """
    y_order = np.argsort(points[:, 1])
    sorted_y = points[y_order, 1]
    pair_batches = [np.zeros((2, 0), dtype=np.int64)]
    edge_offsets = compute_offsets(np.bincount(zones.polygon, minlength=len(zones.zone))).tolist()
    for polygon_index, (first_edge, stop_edge) in enumerate(itertools.pairwise(edge_offsets)):
        progress(polygon_index / len(zones.zone))
        edge_start = zones.start[first_edge:stop_edge]
        edge_end = zones.end[first_edge:stop_edge]
        box_min = edge_start.min(axis=0, initial=np.inf)
        box_max = edge_start.max(axis=0, initial=-np.inf)
        candidate_index = y_order[
            sorted_y.searchsorted(box_min[1]) : sorted_y.searchsorted(box_max[1])
        ]
        candidate_index = candidate_index[
            (points[candidate_index, 0] >= box_min[0]) & (points[candidate_index, 0] <= box_max[0])
        ]
        for batch in iter_slices(len(candidate_index), _MAX_BATCH_SIZE):
            x, y = points[candidate_index[batch]].T
            # `y` is sorted, so the points within an edge's range of y are consecutive.
            edge_min_y, edge_max_y = np.sort([edge_start[:, 1], edge_end[:, 1]], axis=0)
            start_index = y.searchsorted(edge_min_y)
            stop_index = y.searchsorted(edge_max_y)
            point_index = concatenate_ranges(start_index, stop_index)
            edge_index = np.repeat(np.arange(len(edge_start)), stop_index - start_index)
            edge_fraction = (y[point_index] - edge_start[edge_index, 1]) / (
                edge_end[edge_index, 1] - edge_start[edge_index, 1]
            )
            is_crossed_by_ray = (
                edge_start[edge_index, 0]
                + edge_fraction * (edge_end[edge_index, 0] - edge_start[edge_index, 0])
                > x[point_index]
            )
            crossing_counts = np.bincount(point_index[is_crossed_by_ray], minlength=len(x))
            inside_index = candidate_index[batch][crossing_counts % 2 == 1]
            pair_batches.append(np.stack([inside_index, np.full(len(inside_index), polygon_index)]))
    return ContainmentPairs(*np.concatenate(pair_batches, axis=1))
