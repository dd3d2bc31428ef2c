"""`HomeRanges`, the result of `home_ranges`, and its tables.

A range is the area in which a subject spends a fraction of its time, and that fraction is its level.
A *subject* is an object, or one group of its fixes. A *site* is an area in which a subject lives: a
resident has one, and a migrant several. `RangeRings` holds the polygon rings of all ranges.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays.operations import compute_offsets, divide_or_fill, mark_run_starts
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..data.table import Table, TabularResult, to_datetime_column
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from .autocorrelated_kernel import SiteFits, compute_area_intervals
from .contours import RangeRings
from .distributions import SiteDistribution, estimate_bhattacharyya
from .kernel_density import DensityModel
from .overlap import estimate_overlap_areas
from .settings import RangeSettings
from .subjects import Subjects

M2_PER_KM2 = 1e6
"""Converts areas for the columns that are in square kilometres."""
_NOTES = {
    "area_high_km2": "area_low_km2 and area_high_km2 are the 95% confidence interval of the area",
    "effective_sample_size": "about the number of times that the object crossed its range",
    "n_ranges": "the number of separate ranges, such as the seasonal ranges of a migrant",
    "travel_s": "the time in migrations and distant excursions, which was left out",
    "stationary_since": "the start of a final stationary period, which was left out",
    "cell_m": "grid cell size; the area of a range only a few cells wide is overestimated",
}


def expand_column(values: AnyArray, has_value: BoolArray) -> AnyArray:
    """Return a column that has `values` where `has_value` is true, and elsewhere NaN or None."""
    column = np.full(len(has_value), None if values.dtype == object else np.nan)
    column[has_value] = values
    return column


@dataclass(frozen=True)
class Sites:
    """The sites of all subjects. Arrays have shape (n_sites,)."""

    subject_index: IndexArray
    """The subject, in ascending order."""
    weight_s: FloatArray
    """The time that the site's fixes represent."""
    subject_weight_s: FloatArray
    """The same for all fixes of its subject, except those of a final stationary period."""
    has_range: BoolArray
    """Whether the site is a part of its subject's range."""
    parameters: dict[str, AnyArray] = field(default_factory=dict)
    """The parameters that the method used, by column name."""
    area_m2: FloatArray = field(default_factory=lambda: np.zeros((0, 0)))
    """Shape (n_sites, n_levels): the area of the site's range, or 0."""


@dataclass(frozen=True)
class HomeRanges(TabularResult):
    """The result of `home_ranges`: one range for each subject and level.

    A subject is an object or, with `groups`, one group of an object. Range `i` belongs to subject
    `i // n_levels` and to level `i % n_levels`.
    """

    tracks: Tracks
    """The input."""
    settings: RangeSettings
    """The settings as passed."""
    subjects: Subjects
    """The ids and the projections of the subjects."""
    rings: RangeRings
    """The polygons of the ranges, in the projections of their subjects."""
    sites: Sites | None = None
    """The separate areas in which the subjects live. None for convex polygons."""
    densities: DensityModel | None = None
    """The densities of the sites that have a range. None for convex polygons."""
    fits: SiteFits | None = None
    """The movement models of the sites. Only the autocorrelated kernel has them."""

    @cached_property
    def area_m2(self) -> FloatArray:
        """The area of each range, without its holes, or 0 if there is no range."""
        return self.rings.compute_areas(len(self.subjects) * len(self.settings.levels))

    @property
    def has_range(self) -> BoolArray:
        """Whether each subject has a range."""
        return self.area_m2.reshape(-1, len(self.settings.levels)).any(axis=1)

    @property
    def table(self) -> Table:
        """One row for each range. If a subject has no range, its rows have no geometry."""
        rings = self.rings
        n_levels = len(self.settings.levels)
        n_ranges = len(self.area_m2)
        subject_index, level_index = np.divmod(np.arange(n_ranges), n_levels)
        # The range of an object that is not resident is unknown, rather than empty.
        is_unknown = (self.area_m2 == 0) & (self.fits is not None)
        columns = {
            **self.subjects.get_id_columns(subject_index),
            "level": np.array(self.settings.levels)[level_index],
            "area_km2": np.where(is_unknown, np.nan, self.area_m2 / M2_PER_KM2),
            **({} if self.sites is None else self._compute_site_columns(self.sites)),
            "stationary_since": to_datetime_column(self.subjects.final_stay_time[subject_index]),
        }
        vertices = self.subjects.projections.to_cartesian(
            rings.xy, np.repeat(rings.range_index // n_levels, np.diff(rings.offsets))
        )
        geometry = replace(
            Geometry.from_polygons(vertices, self.tracks.space, rings.offsets),
            multipolygon_offsets=compute_offsets(
                np.bincount(rings.range_index, minlength=n_ranges)
            ),
            is_hole=rings.signed_areas < 0,
        )
        notes = {name: note for name, note in _NOTES.items() if name in columns}
        return Table(columns, geometry, self.subjects.first_row[subject_index], notes)

    def _compute_site_columns(self, sites: Sites) -> dict[str, AnyArray]:
        """Return the columns of `table` that summarize each subject's `sites`."""
        n_subjects = len(self.subjects)
        n_levels = len(self.settings.levels)
        # A subject has the parameters of the site with the most time, preferring one with a range.
        order = np.lexsort((-sites.weight_s, ~sites.has_range, sites.subject_index))
        main_index = order[mark_run_starts(sites.subject_index)]
        has_site = np.bincount(sites.subject_index, minlength=n_subjects) > 0
        range_counts = np.bincount(sites.subject_index[sites.has_range], minlength=n_subjects)
        range_s = np.bincount(sites.subject_index, sites.weight_s * sites.has_range, n_subjects)
        travel_s = expand_column(sites.subject_weight_s[main_index], has_site) - range_s
        subject_columns = {
            **({} if self.fits is None else {"is_resident": range_counts > 0}),
            **{
                name: expand_column(values[main_index], has_site)
                for name, values in sites.parameters.items()
            },
            "n_ranges": range_counts.astype(np.int64),
            "travel_s": np.where(range_counts > 0, np.abs(travel_s.round(3)), np.nan),
        }
        columns = {name: np.repeat(values, n_levels) for name, values in subject_columns.items()}
        if self.fits is None:
            return columns

        # The estimates of separate sites are independent, so their variances add up.
        variance_m4 = np.zeros((n_subjects, n_levels))
        site_variance_m4 = sites.area_m2**2 / sites.parameters["effective_sample_size"][:, None]
        np.add.at(
            variance_m4, sites.subject_index[sites.has_range], site_variance_m4[sites.has_range]
        )
        sample_size = divide_or_fill(self.area_m2**2, variance_m4.ravel(), np.nan)
        low_km2, high_km2 = compute_area_intervals(self.area_m2, sample_size) / M2_PER_KM2
        main_sample_size = columns.pop("effective_sample_size")
        return {
            "area_low_km2": low_km2,
            "area_high_km2": high_km2,
            "effective_sample_size": np.where(np.isnan(sample_size), main_sample_size, sample_size),
            **columns,
        }

    def iter_distributions(
        self, progress: ProgressCallback = discard_progress, subject_index: IndexArray | None = None
    ) -> Iterator[SiteDistribution]:
        """Compute the utilization distributions, as one grid for each separate range of a subject.

        Parameters
        ----------
        progress : callable, optional
            Receives the completed fraction, from 0 to 1. By default progress is not reported.
        subject_index : ndarray of int, optional
            The subjects whose grids are needed. By default all.

        Yields
        ------
        SiteDistribution
            The grids, in no particular order.
        """
        if self.sites is None or self.densities is None:
            raise TrackMinerError(
                "A convex polygon has no utilization distribution. Choose another `method`."
            )
        owner_index = self.sites.subject_index[self.sites.has_range]
        weight_s = self.sites.weight_s[self.sites.has_range]
        fractions = weight_s / np.bincount(owner_index, weight_s)[owner_index]
        is_requested = np.isin(owner_index, owner_index if subject_index is None else subject_index)
        for index, probabilities in self.densities.iter_probabilities(
            np.flatnonzero(is_requested), progress
        ):
            yield SiteDistribution(
                int(owner_index[index]),
                probabilities * float(fractions[index]),
                self.densities.grids.select_rows(slice(index, index + 1)),
                self.subjects.projections,
            )

    def overlap(self, progress: ProgressCallback = discard_progress) -> Table:
        """Estimate the overlap between the ranges of different subjects.

        Parameters
        ----------
        progress : callable, optional
            Receives the completed fraction, from 0 to 1. By default progress is not reported.

        Returns
        -------
        Table
            One row for each pair of subjects and level at which their ranges overlap.
        """
        levels = np.array(self.settings.levels)
        n_levels = len(levels)
        overlaps = estimate_overlap_areas(
            self.rings,
            self.subjects.projections,
            self.area_m2,
            n_levels,
            create_subprogress(progress, 0, 0.5),
        )
        index_a, level_index = np.divmod(overlaps.range_index_a, n_levels)
        index_b = overlaps.range_index_b // n_levels
        order = np.lexsort((level_index, index_b, index_a))
        index_a = index_a[order]
        index_b = index_b[order]
        overlap_m2 = overlaps.area_m2[order]
        columns = {
            **self.subjects.get_id_columns(index_a, "object_a", "group_a"),
            **self.subjects.get_id_columns(index_b, "object_b", "group_b"),
            "level": levels[level_index[order]],
            "area_km2": overlap_m2 / M2_PER_KM2,
            "share_a": divide_or_fill(overlap_m2, self.area_m2[overlaps.range_index_a[order]]),
            "share_b": divide_or_fill(overlap_m2, self.area_m2[overlaps.range_index_b[order]]),
        }
        notes = {"share_b": "share_a and share_b are the overlap as a fraction of each range"}
        if self.densities is not None:
            is_new_pair = mark_run_starts(index_a, index_b)
            pairs = np.stack([index_a, index_b])[:, is_new_pair]
            area_a_m2, area_b_m2 = self.area_m2[n_levels - 1 :: n_levels][pairs]
            smaller_index, larger_index = np.where(area_a_m2 <= area_b_m2, pairs, pairs[::-1])
            coefficients = estimate_bhattacharyya(
                self.iter_distributions,
                smaller_index,
                larger_index,
                create_subprogress(progress, 0.5, 1),
            )
            columns["bhattacharyya"] = coefficients[np.cumsum(is_new_pair) - 1]
            notes["bhattacharyya"] = "similarity of the utilization distributions, from 0 to 1"
        return Table(columns, notes=notes)
