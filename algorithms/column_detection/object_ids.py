"""Detection of the column that identifies objects, by its name and by the tracks that it makes.

A grouping assigns each fix to a group, by the value of a column. A column *separates* a grouping if
splitting the groups by that column gives clearly better tracks, which shows that the groups mixed
several objects. A grouping is coherent if no other column separates it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    divide_or_fill,
    encode_composite_key,
    factorize,
    mark_run_starts,
    norm,
)
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.assembly import mark_valid_positions
from ..geometry.geodesy import PLANE, Space
from .mapping import Columns, normalize_name, split_words
from .values import encode_labels


class NameRank(IntEnum):
    """What a column's name suggests that it identifies, in order of preference."""

    OBJECT = 0
    DEVICE = 1
    """A device may be moved from one object to another."""
    GENERIC = 2
    """The column "id", which is often a row number."""
    LABEL = 3
    TRACK = 4
    OTHER_ID = 5
    """Another name that ends in "id"."""
    UNKNOWN = 6
    MEASUREMENT = 7
    """A quantity or a status, which is never an id."""


SOURCE_COLUMN = "\0track id"
"""The name of a candidate that holds the file of each row. It ranks as the id of a track."""
_ID_SUFFIX = r"(local)?(id|identifier|ref|no|nr|num|number|code|serial)?"
_NAME_PATTERNS = {
    NameRank.OBJECT: (
        r"objectid|mmsi|icao(24)?|(individual|indiv|ind|animal|bird|vehicle|veh|vessel|ship|boat|"
        rf"aircraft|truck|taxi|bus|car|user|person|participant|subject|tier|fahrzeug){_ID_SUFFIX}|"
        r"id(animal|individual|vehicle|user)|车牌号?|(车辆|用户|个体)(id|编号)"
    ),
    NameRank.DEVICE: (
        rf"(device|collar|tag|tracker|unit|logger|platform|transmitter|ptt|imei){_ID_SUFFIX}|"
        r"id(collar|device|tag)|deploy(ment)?id|(设备|终端)(id|编号|号)"
    ),
    NameRank.GENERIC: r"id|uid|ident|identifier|编号",
    NameRank.LABEL: r"(object|individual|animal|bird|vehicle|vessel|ship|device)?name|callsign|船名",
    NameRank.TRACK: r"(traj|trajectory|track|trip|flight)(f?id|name)",
}
"""Each matches a whole normalized name."""
_MEASUREMENT_PATTERN = re.compile(
    r"\b(course|heading|bearing|direction|cog|sog|speed|alt|altitude|height|ele|elevation|depth|"
    r"[hvp]?dop|lc|lq|class|quality|fix|status|state|mode|type|sats?|satellites?|accuracy|error|"
    r"temp|temperature|battery|voltage|year|month|day|hour|min|minute|sec|seconds?|ms|frame|fid|"
    r"event|row|record|point|seg|segment|burst|stop|route|zone|cell|venue|place|study|sensor|"
    r"source|receiver|station|sex|species|visible|area|region|country|county|city|district|"
    r"habitat|port|origin|destination)\b"
)
_MIN_AFFECTED_FRACTION = 0.2
"""The fraction of the fixes whose neighbors a column must change. A rare flag is no id."""
_MIN_WIN_FRACTION = 0.75
"""The fraction of those fixes that must fit their new neighbors better. Chance gives half at most."""
_MIN_Z_SCORE = 3
"""The number of standard deviations by which that count must exceed chance."""
_MAX_CONFLICT_RATIO = 0.1
"""The fraction of the conflicts expected by chance that may remain within the groups of an id."""
_MIN_JUMP_RATIO = 5
"""A step is a jump if it is this many times as long as the longest usual steps."""
_MIN_TRACK_SIZE = 10
"""The number of fixes from which a group shows what its usual steps are."""
_MAX_STATIC_FRACTION = 0.9
"""A column whose groups repeat their position more often than this identifies places."""
_MAX_NESTED_PAIR_RATIO = 1.2
"""The number of combinations of two nested columns, per value of the finer one."""
_MIN_STEP_RATIO = 2
"""The factor by which an id must shorten the steps, compared with another coherent column."""
_MAX_UNNAMED_COUNT = 24
"""The number of columns without an id's name that are tested."""


def rank_id_name(name: str) -> NameRank:
    """Return what the column `name` suggests that it identifies."""
    key = normalize_name(name)
    for rank, pattern in _NAME_PATTERNS.items():
        if re.fullmatch(pattern, key):
            return rank
    words = split_words(name)
    if _MEASUREMENT_PATTERN.search(words):
        return NameRank.MEASUREMENT
    return NameRank.OTHER_ID if re.search(r"^id |\bid$", words) else NameRank.UNKNOWN


def list_id_candidates(column_names: Iterable[str]) -> list[str]:
    """Return the columns that may hold object ids, by the rank of their names."""
    ranks = {name: rank_id_name(name) for name in column_names}
    names = sorted(ranks, key=ranks.__getitem__)
    unnamed = [name for name in names if ranks[name] is NameRank.UNKNOWN]
    return [name for name in names if ranks[name] < NameRank.UNKNOWN] + unnamed[:_MAX_UNNAMED_COUNT]


class IdEvidence:
    """The groupings that the candidate `columns` make of the fixes at `time`, `x` and `y`.

    All arrays have shape (n_rows,). Rows without a time or a position count only as values.
    """

    def __init__(
        self, columns: Columns, time: FloatArray, x: FloatArray, y: FloatArray, space: Space
    ) -> None:
        is_fix = np.isfinite(time) & mark_valid_positions(x, y, PLANE) & ((x != 0) | (y != 0))
        fix_index = np.flatnonzero(is_fix)
        self._fix_index = fix_index[np.argsort(time[fix_index], kind="stable")]
        self._time = time[self._fix_index]
        self._points: PointArray = space.embed(x[self._fix_index], y[self._fix_index])
        self._codes = {name: encode_labels(columns[name]) for name in list_id_candidates(columns)}
        self._ranks = {name: rank_id_name(name) for name in self._codes}
        self._group_counts = {
            name: len(np.unique(codes[codes >= 0])) for name, codes in self._codes.items()
        }

    def select_id_column(self) -> str:
        """Return the best-named column that makes coherent tracks, or "" if that is uncertain."""
        named = [name for name in self._codes if self._is_named_id(name)]
        named = [name for name in named if not self._has_missing_objects(name, named)] or named
        unnamed = [name for name in self._list_separating_columns() if name not in named]
        for name in named:
            is_trusted = self._ranks[name] <= NameRank.DEVICE and self.has_several_values(name)
            if self._is_coherent(name, named if is_trusted else named + unnamed):
                return name
        coherent = [name for name in unnamed if self._is_coherent(name, named + unnamed)]
        for name in coherent:
            if all(self._is_at_least_as_good(name, other) for other in coherent if other != name):
                return name
        return next((name for name in named if self._ranks[name] <= NameRank.GENERIC), "")

    def has_several_values(self, name: str) -> bool:
        """Return whether the column `name` has more than one value."""
        return self._group_counts[name] > 1

    def has_simultaneous_objects(self, name: str) -> bool:
        """Return whether the column `name` identifies objects that were tracked at the same time."""
        run_count = mark_run_starts(self._get_fix_codes(name)).sum()
        is_interleaved = run_count >= 3 * self._group_counts[name] > 3
        return bool(is_interleaved and self._is_named_id(name)) or self._is_separating(name)

    def _get_fix_codes(self, name: str) -> IndexArray:
        """Return each fix's group in the column `name`. Missing values are group 0."""
        return self._codes[name][self._fix_index] + 1

    def _is_coherent(self, name: str, rivals: list[str]) -> bool:
        """Return whether none of the columns `rivals` separates the groups of `name`."""
        return not any(self._is_separating(rival, name) for rival in rivals if rival != name)

    def _is_at_least_as_good(self, name: str, other: str) -> bool:
        """Return whether the coherent column `name` can be the id although `other` is coherent too.

        If the two cut across each other, only a better name or far shorter steps decide.
        """
        return (
            self._ranks[name] < self._ranks[other]
            or self._is_nested(name, other)
            or _MIN_STEP_RATIO * self._compute_mean_step_m(name) < self._compute_mean_step_m(other)
        )

    def _compute_mean_step_m(self, name: str) -> float:
        """Return the mean distance between consecutive fixes within the groups of `name`."""
        previous_index = _find_neighbors(self._get_fix_codes(name))[0]
        return float(norm(self._points - self._points[previous_index])[previous_index >= 0].mean())

    def _is_nested(self, name: str, other: str) -> bool:
        """Return whether nearly each value of one column occurs with one value of the other."""
        is_present = (self._codes[name] >= 0) & (self._codes[other] >= 0)
        keys = encode_composite_key(self._codes[name][is_present], self._codes[other][is_present])
        max_group_count = max(self._group_counts[name], self._group_counts[other])
        return len(np.unique(keys)) <= _MAX_NESTED_PAIR_RATIO * max_group_count

    def _has_repeated_values(self, name: str) -> bool:
        """Return whether the column `name` has values, and they repeat, unlike row numbers."""
        return 0 < self._group_counts[name] <= max((self._codes[name] >= 0).sum() / 2, 1)

    def _is_named_id(self, name: str) -> bool:
        """Return whether the name of the column suggests an id, and its values allow that."""
        rank = self._ranks[name]
        # In a snapshot of a fleet, each object has one row. OBJECTID is ArcGIS's row number.
        if rank <= NameRank.DEVICE and name.lower() != "objectid":
            return self._group_counts[name] > 0
        if rank is NameRank.UNKNOWN or not self._has_repeated_values(name):
            return False
        if rank is NameRank.OTHER_ID:  # Objects that were tracked one after the other.
            run_count = mark_run_starts(self._get_fix_codes(name)).sum()
            return bool(1 < self._group_counts[name] == run_count)
        is_mostly_present = (self._codes[name] >= 0).mean() > 0.5
        return bool(is_mostly_present) and not (rank is NameRank.LABEL and self._is_static(name))

    def _has_missing_objects(self, name: str, named: list[str]) -> bool:
        """Return whether `name` is missing in all rows of an object or device in another column."""
        is_present = self._codes[name] >= 0
        return any(
            np.setdiff1d(self._codes[other], [-1, *np.unique(self._codes[other][is_present])]).size
            for other in named
            if self._ranks[other] <= NameRank.GENERIC
        )

    def _list_separating_columns(self) -> list[str]:
        """Return the columns that separate the ungrouped fixes. Objects precede their trips."""
        names = [
            name
            for name in self._codes
            if self._group_counts[name] > 1
            and self._has_repeated_values(name)
            and self._is_separating(name)
            and not self._is_static(name)
        ]
        return sorted(
            names,
            key=lambda name: (
                (self._codes[name] < 0).any(),
                self._ranks[name],
                self._group_counts[name],
            ),
        )

    def _is_static(self, name: str) -> bool:
        """Return whether the groups of `name` are several fixed places."""
        codes = self._get_fix_codes(name)
        previous_index = _find_neighbors(codes)[0]
        has_previous = previous_index >= 0
        is_repeat = (self._points == self._points[previous_index]).all(axis=1)[has_previous]
        return bool(
            self._group_counts[name] > 1 and is_repeat.sum() > _MAX_STATIC_FRACTION * len(is_repeat)
        )

    def _is_separating(self, name: str, grouping_name: str = "") -> bool:
        """Return whether `name` separates the groups of `grouping_name`, or else all the fixes."""
        codes = self._get_fix_codes(name)
        if not len(codes):
            return False
        groups = self._get_fix_codes(grouping_name) if grouping_name else np.zeros_like(codes)
        subgroups = factorize(encode_composite_key(groups, codes))[1]
        neighbors = _find_neighbors(groups)
        new_neighbors = _find_neighbors(subgroups)
        if grouping_name in ("", SOURCE_COLUMN) and self._has_jumps_between_groups(
            subgroups, neighbors[0]
        ):
            return True
        return self._has_better_interpolation(
            neighbors, new_neighbors
        ) or self._has_fewer_conflicts(groups, subgroups, neighbors[0], new_neighbors[0])

    def _has_jumps_between_groups(self, subgroups: IndexArray, previous_index: IndexArray) -> bool:
        """Return whether the steps between `subgroups` are far longer than any usual step in one.

        This finds objects that were tracked one after the other.
        """
        step_m = norm(self._points - self._points[previous_index])[previous_index >= 0]
        is_change = (subgroups != subgroups[previous_index])[previous_index >= 0]
        sizes = np.bincount(subgroups)
        if (
            is_change.all()
            or not is_change.any()
            or (sizes[subgroups] < _MIN_TRACK_SIZE).mean() > _MIN_AFFECTED_FRACTION
        ):
            return False
        is_jump = step_m[is_change] > _MIN_JUMP_RATIO * np.quantile(step_m[~is_change], 0.99)
        is_rare_flag = sizes.max() > (1 - _MIN_AFFECTED_FRACTION) * len(subgroups)
        return bool(is_jump.mean() >= _MIN_WIN_FRACTION and not is_rare_flag)

    def _has_better_interpolation(self, neighbors: IndexArray, new_neighbors: IndexArray) -> bool:
        """Return whether most fixes are nearer to the line between their new neighbors.

        The new neighbors are farther away in time, so within one true track they fit worse.
        """
        is_affected = (neighbors != new_neighbors).any(axis=0) & (new_neighbors >= 0).all(axis=0)
        fix_index = np.flatnonzero(is_affected)
        errors_m = []
        for before, after in (neighbors[:, fix_index], new_neighbors[:, fix_index]):
            fraction = divide_or_fill(
                self._time[fix_index] - self._time[before], self._time[after] - self._time[before]
            )
            offsets = fraction[:, None] * (self._points[after] - self._points[before])
            errors_m.append(norm(self._points[before] + offsets - self._points[fix_index]))
        count = len(fix_index)
        min_win_count = max(_MIN_WIN_FRACTION * count, (count + _MIN_Z_SCORE * count**0.5) / 2, 1)
        win_count = (errors_m[1] < errors_m[0]).sum()
        return bool(
            count >= _MIN_AFFECTED_FRACTION * len(is_affected) and win_count >= min_win_count
        )

    def _has_fewer_conflicts(
        self,
        groups: IndexArray,
        subgroups: IndexArray,
        previous_index: IndexArray,
        new_previous_index: IndexArray,
    ) -> bool:
        """Return whether `subgroups` has far fewer conflicts than a random split of `groups` would.

        A conflict is a fix that has the time of its predecessor, but another position.
        """
        is_conflict, is_new_conflict = (
            (index >= 0)
            & (self._time == self._time[index])
            & (self._points != self._points[index]).any(axis=1)
            for index in (previous_index, new_previous_index)
        )
        match_probability = (np.bincount(subgroups)[subgroups] - 1) / np.bincount(groups)[groups]
        expected_count = match_probability[is_conflict].sum()
        return bool(
            is_conflict.mean() >= _MIN_AFFECTED_FRACTION
            and expected_count >= _MIN_Z_SCORE**2
            and is_new_conflict.sum() <= _MAX_CONFLICT_RATIO * expected_count
        )


def _find_neighbors(groups: IndexArray) -> IndexArray:
    """Return the previous and the next index in each element's group, of shape (2, n); -1 if none."""
    order = argsort_stable(groups)
    is_same_group = groups[order[1:]] == groups[order[:-1]]
    neighbors = np.full((2, len(groups)), -1)
    neighbors[0, order[1:]] = np.where(is_same_group, order[:-1], -1)
    neighbors[1, order[:-1]] = np.where(is_same_group, order[1:], -1)
    return neighbors
