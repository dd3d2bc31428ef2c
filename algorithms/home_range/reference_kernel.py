"""Kernel density estimation with the reference bandwidth (Worton 1989), which ignores autocorrelation.

A site is an area in which one object lives.
"""

from __future__ import annotations

import numpy as np

from ..arrays.types import FloatArray
from .grids import CELLS_PER_BANDWIDTH, DensityGrids, compute_principal_frames
from .kernel_density import DensityModel, make_fix_kernels
from .series import FixSeries

_MIN_RELATIVE_SPREAD = 0.2
"""The lower limit of the spread in the reference bandwidth, for fixes that lie along one line.

It is a fraction of the root mean square of the standard deviations along both axes.
"""


def build_kernel_densities(sites: FixSeries, bandwidth_m: FloatArray) -> DensityModel:
    """Return the density of each of `sites`, whose kernels have its standard deviation `bandwidth_m`."""
    frame = compute_principal_frames(sites.compute_covariances(sites.center_positions()))
    sites = sites.transform_positions(frame)
    grids = DensityGrids.from_sites(sites, frame, bandwidth_m / CELLS_PER_BANDWIDTH, bandwidth_m)
    return DensityModel(
        sites, grids, make_fix_kernels, bandwidth_m, np.ones(len(sites)), is_leave_one_out=True
    )


def compute_reference_bandwidth(sites: FixSeries) -> FloatArray:
    """Return each site's bandwidth in metres that is optimal for a bivariate normal distribution.

    The sample size is Kish's effective sample size of the weights, so a burst of fixes counts as fewer
    fixes. The bandwidth is at least the mean position error.
    """
    covariances = sites.compute_covariances(sites.center_positions())
    spread_m = np.maximum(
        np.maximum(np.linalg.det(covariances), 0) ** 0.25,
        _MIN_RELATIVE_SPREAD * np.sqrt(covariances.trace(axis1=1, axis2=2) / 2),
    )
    inverse_sample_size = sites.average_by_series(sites.fixes.weight_s) / sites.total_weight_s
    error_m = sites.average_by_series(sites.fixes.error_m)
    return np.maximum(spread_m * inverse_sample_size ** (1 / 6), error_m)
