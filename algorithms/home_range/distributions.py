"""Utilization distributions: the probability of finding a subject at each location, and their overlap.

A subject is what has a home range: an object, or one group of its fixes. A site is an area in which
it lives, and its distribution is the mixture of those of its sites, weighted by the time spent there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays.operations import INVERSE_GOLDEN_RATIO
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..geometry.equal_area import EqualAreaProjections
from ..progress import ProgressCallback, create_subprogress
from .grids import DensityGrids

_SAMPLE_COUNT_BOUNDS = (100, 2000)
"""The bounds of the number of points at which a site's distribution is compared with another."""
_SAMPLE_BUDGET = 10_000_000
"""The target number of such points for all pairs together."""


@dataclass(frozen=True)
class SiteDistribution:
    """The part of a subject's utilization distribution that lies in one site, on the site's grid."""

    subject_index: int
    """The subject, whose rows in the table of ranges start at `subject_index * n_levels`."""
    probabilities: FloatArray
    """Shape (n_x, n_y): the probability of each cell. Those of all sites of a subject sum to 1."""
    grid: DensityGrids
    """The grid, as a single row."""
    projections: EqualAreaProjections
    """The projections of all subjects."""

    @property
    def cell_area_m2(self) -> float:
        """The area of a cell on the ground."""
        return float(self.grid.cell_size_m[0] ** 2)

    def locate_cells(self, cell_index: IndexArray) -> PointArray:
        """Return the 3-D Cartesian center of each cell in `cell_index`, a flat index of the grid."""
        cell_xy = np.column_stack(np.divmod(cell_index, self.probabilities.shape[1]))
        xy = self.grid.to_projected(cell_xy, 0)
        return self.projections.to_cartesian(xy, np.full(len(xy), self.subject_index))

    def interpolate_density(self, points: PointArray) -> FloatArray:
        """Return the probability per square metre at each of the 3-D Cartesian `points`."""
        from scipy.ndimage import map_coordinates

        xy = self.projections.project_points(points, np.full(len(points), self.subject_index))
        cell_xy = self.grid.to_grid_units(xy, 0)
        return map_coordinates(self.probabilities, cell_xy.T, float, order=1) / self.cell_area_m2


def estimate_bhattacharyya(
    iter_distributions: Callable[[ProgressCallback, IndexArray], Iterator[SiteDistribution]],
    sampled_index: IndexArray,
    other_index: IndexArray,
    progress: ProgressCallback,
) -> FloatArray:
    """Return, for each pair of subjects, the integral of the root of the product of their densities.

    The integral is estimated at points that are sampled from the root of the density of the subject
    `sampled_index`, which should be the one with the smaller range. `iter_distributions` yields the
    sites of the subjects that it is given.
    """
    samples_by_subject: dict[int, list[FloatArray]] = {}
    n_samples = int(np.clip(_SAMPLE_BUDGET / max(len(sampled_index), 1), *_SAMPLE_COUNT_BOUNDS))
    rank = np.arange(n_samples)
    quantiles = (rank + (0.5 + rank**2 * INVERSE_GOLDEN_RATIO) % 1) / n_samples
    for site in iter_distributions(create_subprogress(progress, 0, 0.3), sampled_index):
        cumulative_m = np.cumsum(np.sqrt(site.probabilities * site.cell_area_m2), dtype=float)
        points = site.locate_cells(cumulative_m.searchsorted(quantiles * cumulative_m[-1]))
        weight_m = np.full(n_samples, cumulative_m[-1] / n_samples)
        samples_by_subject.setdefault(site.subject_index, []).append(
            np.column_stack([points, weight_m])
        )

    coefficients = np.zeros(len(sampled_index))
    for site in iter_distributions(create_subprogress(progress, 0.3, 1), other_index):
        pair_index = np.flatnonzero(other_index == site.subject_index)
        parts = [samples_by_subject[index] for index in sampled_index[pair_index].tolist()]
        samples = np.concatenate([site_samples for part in parts for site_samples in part])
        terms = samples[:, 3] * np.sqrt(site.interpolate_density(samples[:, :3]))
        site_sums = terms.reshape(-1, n_samples).sum(axis=1)
        np.add.at(coefficients, np.repeat(pair_index, list(map(len, parts))), site_sums)
    return np.minimum(coefficients, 1)
