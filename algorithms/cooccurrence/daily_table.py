"""The daily co-occurrence table, with one row for each pair of objects and day, and its settings.

A day is *sealed* if its rows have been computed but its fixes are not stored. An update can
replace a sealed day as a whole, but cannot add fixes to it.

A visit is an interval in which an object is compared with others: by default a part of its track
between two gaps, or else a time in a zone, or a row of the user's table. A task is an optional
label of a fix, such as the job that its object was doing. An encounter is a time interval in which
two objects are within `max_distance`. The stay radius is the distance within which an object counts
as stationary. `Continuity` holds the longest time and the highest speed between two fixes that may
be interpolated across. The coverage of a day is a summary of its input, from which an update
detects that the day is split between two inputs. A `FloatOrPerObject` setting is one number, or a
separate number for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial

import numpy as np

from ..arrays.operations import divide_or_fill, factorize
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray
from ..data import settings
from ..data.fix_store import FixStore, MergeCounts
from ..data.id_types import unify_ids
from ..data.per_object import FloatOrPerObject, ObjectSetting
from ..data.retention import DroppedFixes
from ..data.settings import Settings
from ..data.table import Table, TabularResult, to_date_column, to_datetime_column
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..encounters.default_distance import derive_daily_distance
from ..sampling.defaults import derive_per_object_value
from ..segmentation.continuity import Continuity
from ..timestamps.time_zones import HOUR_S, parse_time_zone, to_local_day
from .daily_coverage import DayCoverage
from .search import UNCERTAINTY_MARGIN_IN_GAPS

DAILY_KIND_SAME_DAY = 1
"""The `kind` of a pair that was only active on the same day.

Xie et al. (2018) number the kinds by their parameters. This kind has one: a count.
"""
DAILY_KIND_TOGETHER = 3
"""The `kind` of a pair that was together. It has three parameters: count, duration and distance."""
METHOD_EXACT = "exact"
"""The method that sums the exact durations of encounters."""
METHOD_FIVE_INSTANTS = "five instants"
"""The method of Xie et al. (2018), which tests the mean distance at five times in each overlap."""
PUBLISHED_MIN_OVERLAP_S = 0.2 * HOUR_S
"""The minimum overlap in Xie et al. (2018)."""

_make_empty_floats = partial(np.zeros, 0)
"""Returns the default of a float column."""
_make_empty_labels = partial(np.zeros, 0, object)
"""Returns the default of a column of tasks or zones."""
_make_empty_ids = partial(np.zeros, 0, np.int8)
"""Returns the default of a column of object ids."""


def _make_empty_days() -> IndexArray:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class DailySettings(Settings):
    """The conditions under which two objects count as together on a day.

    Parameters
    ----------
    max_distance : float, optional
        The maximum distance between the two, in metres. For "five instants" it limits their mean
        distance. By default it is the derived stay radius, at least 50 m on Earth. That is doubled
        for "five instants", and for objects that always keep much closer, such as a herd.
    max_gap : float or timedelta, optional
        The longest time between two fixes that is interpolated, in seconds. By default it is
        derived for each object.
    min_overlap : float or timedelta, default 720
        The time together that a pair must exceed, in seconds. For "exact" it applies to the day's
        total, and for "five instants" to each overlap of two visits.
    zone_name : str, default "UTC"
        The time zone whose midnight separates the days.
    include_same_day : bool, default False
        Whether to also list the pairs that were only active on the same day.
    method : {"exact", "five instants"}, default "exact"
        "exact" sums the durations of the pair's encounters. "five instants" is the rule of Xie et
        al. (2018): an overlap of two visits counts in full if the mean distance at five evenly
        spaced times is below `max_distance`.

    Examples
    --------
    >>> DailySettings(max_distance=200).min_overlap
    720.0
    """

    max_distance: float = settings.declare_distance()
    max_gap: FloatOrPerObject = settings.declare_duration()
    min_overlap: float = settings.declare_duration(PUBLISHED_MIN_OVERLAP_S, min_value=0)
    zone_name: str = "UTC"
    include_same_day: bool = settings.declare_flag()
    method: str = settings.declare_choice((METHOD_EXACT, METHOD_FIVE_INSTANTS))

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_time_zone(self.zone_name)  # Raises an error for an unknown name.

    @property
    def time_zone(self) -> tzinfo:
        """The time zone that `zone_name` names."""
        return parse_time_zone(self.zone_name)

    def to_local_day(self, unix_time: float | None) -> int | None:
        """Return the local day of `unix_time`, counted from 1 January 1970, or None for None."""
        if unix_time is None:
            return None
        return int(to_local_day(np.array([unix_time]), self.time_zone)[0])

    def resolve_defaults(self, tracks: Tracks) -> DailySettings:
        """Return a copy in which an unset `max_distance` or `max_gap` is derived from `tracks`."""
        is_exact = self.method == METHOD_EXACT
        return replace(
            self,
            max_distance=self.max_distance or derive_daily_distance(tracks, is_exact),
            max_gap=self.max_gap or derive_per_object_value(tracks, ObjectSetting.MAX_GAP),
        )

    def derive_continuity(self, tracks: Tracks) -> Continuity:
        """Return the limits on interpolating `tracks`. Only the method "exact" limits the speed."""
        if self.method == METHOD_EXACT:
            return Continuity(self.max_gap, infer_gaps=False).resolve_defaults(tracks)
        return Continuity(self.max_gap, max_speed=np.inf, infer_gaps=False)

    @property
    def margin_in_gaps(self) -> int:
        """The time before and after a day whose fixes affect its rows, in units of `max_gap`."""
        return 1 + UNCERTAINTY_MARGIN_IN_GAPS * (self.method == METHOD_EXACT)


@dataclass(frozen=True)
class DailyTableInputs:
    """The inputs from which a daily table was computed, which an update needs."""

    requested_settings: DailySettings
    """The settings as passed. Unset fields are derived again in each update, until a day is sealed."""
    fix_store: FixStore | None = None
    """The stored fixes, including outliers."""
    visit_source: str = ""
    """The source of the visits: "tracks", "zones" or "visits". It is empty if unknown."""
    explicit_visits: Visits | None = None
    """All visits that were passed as a table."""
    sealed_days: IndexArray = field(default_factory=_make_empty_days)
    """Shape (n_sealed_days,): the days that were computed, but whose fixes are not stored."""
    is_screened: bool = False
    """Whether the outliers in `fix_store` were excluded from the computation."""


@dataclass(frozen=True)
class DailyUpdateSummary:
    """The effect of the latest update on a daily table. Days are counted from 1 January 1970."""

    merge_counts: MergeCounts
    """The counts from merging the new fixes into the stored ones."""
    added: IndexArray
    """The days that have rows now, and had none before."""
    replaced: IndexArray
    """The days that had rows, and were computed again."""
    unchanged_days: IndexArray
    """The sealed days to which the new fixes add nothing."""
    n_untracked_visits: int
    """The number of explicit visits whose object has no track."""
    unverified_days: IndexArray
    """The days that gained their first rows inside the period of a table without stored fixes.

    An earlier run may have had other fixes of those days, which gave no row.
    """
    dropped: DroppedFixes | None = None
    """The fixes that were removed from the store to stay within its limit. Their rows remain."""


@dataclass(frozen=True)
class DailyTable(TabularResult):
    """The result of `daily_cooccurrence`: one row for each pair and day, sorted by day and pair.

    Unknown tasks and zones are None. For a pair that was only active on the same day, `start`,
    `end` and `distance_m` are NaN.

    Examples
    --------
    >>> len(DailyTable(DailySettings(max_distance=200)).table)
    0
    """

    settings: DailySettings
    """The settings with which the rows were computed."""
    days: tuple[int, int] | None = None
    """The first and the last day that were computed, counted from 1 January 1970."""
    day: IndexArray = field(default_factory=_make_empty_days)
    """Shape (n_rows,): the local day, counted from 1 January 1970."""
    object_a: LabelArray = field(default_factory=_make_empty_ids)
    """Shape (n_rows,): the pair's lower object id."""
    object_b: LabelArray = field(default_factory=_make_empty_ids)
    """Shape (n_rows,): the pair's higher object id."""
    task_a: LabelArray = field(default_factory=_make_empty_labels)
    """Shape (n_rows,): the task of `object_a` during the pair's longest interval together."""
    task_b: LabelArray = field(default_factory=_make_empty_labels)
    """Shape (n_rows,): the task of `object_b` during that interval."""
    zone_a: LabelArray = field(default_factory=_make_empty_labels)
    """Shape (n_rows,): the zone of `object_a` during that interval."""
    zone_b: LabelArray = field(default_factory=_make_empty_labels)
    """Shape (n_rows,): the zone of `object_b` during that interval."""
    start: FloatArray = field(default_factory=_make_empty_floats)
    """Shape (n_rows,): the Unix time at which the first interval together starts."""
    end: FloatArray = field(default_factory=_make_empty_floats)
    """Shape (n_rows,): the Unix time at which the last interval together ends."""
    duration_s: FloatArray = field(default_factory=_make_empty_floats)
    """Shape (n_rows,): the time together."""
    tracked_s: FloatArray = field(default_factory=_make_empty_floats)
    """Shape (n_rows,): the time in which either object was tracked on that day."""
    distance_m: FloatArray = field(default_factory=_make_empty_floats)
    """Shape (n_rows,): the time-weighted mean distance while together."""
    ledger: DailyTableInputs | None = None
    """The stored inputs, with which an update can add fixes to any day."""
    change: DailyUpdateSummary | None = None
    """The effect of the call that returned this table."""
    edge_days: tuple[DayCoverage, ...] = ()
    """The coverage of the first and the last day with fixes, which the next update may continue."""
    visit_source: str = ""
    """The source of the visits, as in `DailyTableInputs.visit_source`. It is empty if unknown."""

    @property
    def table(self) -> Table:
        """One row for each pair and day."""
        columns = {
            "date": to_date_column(self.day),
            "object_a": self.object_a,
            "object_b": self.object_b,
            "task_a": self.task_a,
            "task_b": self.task_b,
            "zone_a": self.zone_a,
            "zone_b": self.zone_b,
            "start_time": to_datetime_column(self.start),
            "end_time": to_datetime_column(self.end),
            "duration_s": self.duration_s,
            "tracked_s": self.tracked_s,
            "distance_m": self.distance_m,
            "kind": self.kind,
            "strength": self.strength,
        }
        return Table(columns, notes={"kind": "3: together; 1: only active on the same day"})

    def __len__(self) -> int:
        return len(self.day)

    @property
    def kind(self) -> IndexArray:
        """For each row, `DAILY_KIND_TOGETHER` or `DAILY_KIND_SAME_DAY`."""
        return np.where(np.isnan(self.distance_m), DAILY_KIND_SAME_DAY, DAILY_KIND_TOGETHER)

    @property
    def strength(self) -> FloatArray:
        """For each row, the strength that `rank_pairs` gives for that day with equal weights.

        It is the mean of three scores: for days together (always 1), duration and distance.
        """
        return (
            1
            + divide_or_fill(self.duration_s, self.tracked_s)
            + compute_proximity_score(self.distance_m, self.settings.max_distance)
        ) / 3

    def select(self, rows: IndexArray | BoolArray) -> DailyTable:
        """Return a table of `rows`, which are indices or a mask, without `ledger` and `change`."""
        return replace(
            self,
            ledger=None,
            change=None,
            day=self.day[rows],
            object_a=self.object_a[rows],
            object_b=self.object_b[rows],
            task_a=self.task_a[rows],
            task_b=self.task_b[rows],
            zone_a=self.zone_a[rows],
            zone_b=self.zone_b[rows],
            start=self.start[rows],
            end=self.end[rows],
            duration_s=self.duration_s[rows],
            tracked_s=self.tracked_s[rows],
            distance_m=self.distance_m[rows],
        )

    def joined(self, *others: DailyTable) -> DailyTable:
        """Return the sorted rows of this table and of `others`, which must hold different days."""
        tables = (self, *others)
        period_bounds = [day for table in tables if table.days for day in table.days]
        parts = [table for table in tables if len(table)] or [self]
        id_columns = [part.object_a for part in parts] + [part.object_b for part in parts]
        object_ids = np.concatenate(unify_ids(*id_columns))
        code_a, code_b = np.split(factorize(object_ids)[1], 2)
        # A pair's order depends on the id type: 9 is before 10, but "9" is after "10".
        is_reversed = code_a > code_b
        objects = object_ids.reshape(2, -1)
        tasks = np.hstack([(part.task_a, part.task_b) for part in parts])
        zones = np.hstack([(part.zone_a, part.zone_b) for part in parts])
        object_a, object_b = np.where(is_reversed, objects[::-1], objects)
        task_a, task_b = np.where(is_reversed, tasks[::-1], tasks)
        zone_a, zone_b = np.where(is_reversed, zones[::-1], zones)
        day = np.concatenate([part.day for part in parts])
        order = np.lexsort((np.maximum(code_a, code_b), np.minimum(code_a, code_b), day))
        return DailyTable(
            self.settings,
            days=(min(period_bounds), max(period_bounds)) if period_bounds else None,
            day=day,
            object_a=object_a,
            object_b=object_b,
            task_a=task_a,
            task_b=task_b,
            zone_a=zone_a,
            zone_b=zone_b,
            start=np.concatenate([part.start for part in parts]),
            end=np.concatenate([part.end for part in parts]),
            duration_s=np.concatenate([part.duration_s for part in parts]),
            tracked_s=np.concatenate([part.tracked_s for part in parts]),
            distance_m=np.concatenate([part.distance_m for part in parts]),
        ).select(order)


def compute_proximity_score(distance_m: FloatArray, max_distance_m: float) -> FloatArray:
    """Return a score that falls linearly from 1 at zero distance to 0 at `max_distance_m`.

    The score is 0 where `distance_m` is NaN.
    """
    return np.nan_to_num(np.maximum(1 - distance_m / max_distance_m, 0))
