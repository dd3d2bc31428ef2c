"""Usage statistics of places: visit counts, dwell times, occupancy and return intervals.

`Visits` has a row for each period that an object spent at a place. A visit is incomplete (censored)
if the data start, end or have a gap during it, and `Visits.seen_arriving` says whether its arrival
was observed. Occupancy is the number of objects at a place. Periods are consecutive time bins, such
as hours or days. The role of a place is what it is to one object: its home, its workplace, or
neither. A default of `DERIVED` (None) means that the value is derived from the data.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property

import numpy as np

from ..arrays.operations import count_unique_per_group, divide_or_fill, mark_run_starts
from ..arrays.types import FloatArray, IndexArray
from ..data.settings import DERIVED, validate_argument
from ..data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ..data.visits import Visits
from ..geometry.shapes import Geometry
from ..stats.quantiles import compute_group_medians
from ..timestamps.periods import Periods
from ..timestamps.time_zones import UTC
from .home_and_work import PLACE_ROLES, ObjectPlaceStatistics
from .occupancy import Occupancy, compute_peak_occupancy, estimate_dwell_quantiles


@dataclass(frozen=True)
class PlaceStatistics(TabularResult):
    """The result of `place_statistics`."""

    visits: Visits
    """The input visits."""
    periods: Periods
    """The periods of the table `occupancy`."""
    object_place_statistics: ObjectPlaceStatistics
    """The statistics of each (object, place) pair."""

    @cached_property
    def table(self) -> Table:
        """A row for each place."""
        visits = self.visits
        pairs = self.object_place_statistics
        n_places = len(visits.place_labels)
        median_dwell_s, p90_dwell_s = self._mask_if_instantaneous(
            estimate_dwell_quantiles(visits, quantiles=(0.5, 0.9))
        )
        pair_place_index = visits.place_index[pairs.first_visit_index]
        night_duration_s = np.bincount(pair_place_index, pairs.night_duration_s, n_places)
        total_duration_s = np.bincount(pair_place_index, pairs.local_duration_s, n_places)
        columns = {
            "place_id": visits.place_labels,
            "n_visits": np.bincount(visits.place_index, minlength=n_places),
            "n_objects": count_unique_per_group(visits.place_index, visits.object_index, n_places),
            "n_cut": np.bincount(visits.place_index[~visits.is_complete], minlength=n_places),
            "median_dwell_s": median_dwell_s,
            "p90_dwell_s": p90_dwell_s,
            "peak_occupancy": compute_peak_occupancy(visits),
            "return_interval_s": self._compute_median_return_intervals(),
            "night_share": divide_or_fill(night_duration_s, total_duration_s),
        }
        notes = {
            "n_cut": "number of visits whose arrival or departure was not observed",
            "median_dwell_s": "Kaplan-Meier median; NULL if too few departures were observed",
            "p90_dwell_s": "Kaplan-Meier 90th percentile; NULL if too few departures were observed",
            "return_interval_s": "median time from an object's departure to its next arrival",
            "night_share": "fraction of the dwell time between 22:00 and 06:00",
        }
        return Table(columns, self._build_place_points(np.arange(n_places)), notes=notes)

    @cached_property
    def occupancy(self) -> Table:
        """A row for each place and each period in which it had a visit."""
        occupancy = Occupancy.from_visits(self.visits, self.periods)
        edge_times = self.periods.edge_times
        columns = {
            "place_id": self.visits.place_labels[occupancy.place_index],
            "period": to_datetime_column(edge_times[occupancy.period_index]),
            "period_end": to_datetime_column(edge_times[occupancy.period_index + 1]),
            "mean_occupancy": self._mask_if_instantaneous(occupancy.mean_occupancy),
            "peak_occupancy": occupancy.peak_occupancy,
            "n_arrivals": occupancy.n_arrivals,
        }
        notes = {
            "n_arrivals": "observed arrivals; excludes objects already present when their data start"
        }
        return Table(columns, notes=notes)

    @property
    def by_object(self) -> Table:
        """A row for each object and each place that it has visited."""
        visits = self.visits
        pairs = self.object_place_statistics
        columns = {
            "object_id": visits.object_ids[pairs.first_visit_index],
            "place_id": visits.place_ids[pairs.first_visit_index],
            "n_visits": pairs.n_visits,
            "n_days": pairs.n_days,
            "duration_s": pairs.duration_s,
            "night_share": divide_or_fill(pairs.night_duration_s, pairs.local_duration_s),
            "role": to_category_column(PLACE_ROLES, pairs.role_index),
        }
        points = self._build_place_points(visits.place_index[pairs.first_visit_index])
        return Table(columns, points, notes={"role": format_category_note(PLACE_ROLES)})

    def _mask_if_instantaneous(self, values: FloatArray) -> FloatArray:
        """Return `values`, or NaN for each of them if the visits have no durations, such as check-ins."""
        return values * (1.0 if self.visits.has_durations else np.nan)

    def _build_place_points(self, place_index: IndexArray) -> Geometry | None:
        """Return a point at the centroid of each place, or None if the visits have no positions."""
        centroids = self.visits.compute_place_centroids()
        if centroids is None:
            return None
        return Geometry.from_points(centroids[place_index], self.visits.space)

    def _compute_median_return_intervals(self) -> FloatArray:
        """Return, for each place, the median seconds from an object's departure to its next arrival."""
        visits = self.visits.select(np.argsort(self.visits.place_index, kind="stable"))
        return_rows = np.flatnonzero(~mark_run_starts(visits.place_index, visits.object_index))
        # A visit that only continues the previous one after a gap is not a return.
        if visits.seen_arriving is not None:
            is_return = visits.seen_arriving[return_rows] | visits.is_complete[return_rows - 1]
            return_rows = return_rows[is_return]
        interval_s = np.maximum(visits.start[return_rows] - visits.end[return_rows - 1], 0)
        return compute_group_medians(
            interval_s, visits.place_index[return_rows], len(visits.place_labels)
        )


def place_statistics(
    visits: Visits, *, period: float = DERIVED, zone: str | tzinfo | None = None
) -> PlaceStatistics:
    """Summarize the visits to each place: in total, by period and by object.

    Parameters
    ----------
    visits : Visits
        The visits to summarize. Those that are not `complete` are treated as censored, so that they do
        not bias the dwell times.
    period : float or timedelta, optional
        The length of a period in the table `occupancy`, in seconds. By default it is an hour, a day or a
        week, depending on the time span of `visits`.
    zone : str or tzinfo, optional
        The time zone that defines days, nights and working hours. By default periods are in UTC, and
        nights and working hours are in the solar time at each place's longitude.

    Returns
    -------
    PlaceStatistics
        The tables `table`, `occupancy` and `by_object`.

    Examples
    --------
    >>> visits = Visits.of([1, 2, 1], ["pier"] * 3, [0, 300, 2000], [600, 500, 2900])
    >>> table = place_statistics(visits).table
    >>> [table[name].item() for name in ("median_dwell_s", "peak_occupancy", "return_interval_s")]
    [600.0, 2, 1400.0]
    """
    time_zone = None if zone is None else validate_argument(zone=zone)
    periods = Periods.from_times(
        np.append(visits.start, visits.end), validate_argument(period=period), time_zone or UTC
    )
    return PlaceStatistics(visits, periods, ObjectPlaceStatistics.from_visits(visits, time_zone))
