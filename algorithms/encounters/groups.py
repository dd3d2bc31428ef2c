"""Groups: three or more objects that remain connected by simultaneous encounters.

A connected component (see `components`) ends whenever any object joins or leaves. A group is a
set of objects that remain in the same component as each other for a minimum duration.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. A membership is one object in one component. In Zobrist hashing, the hash of a set is
the sum of its elements' random keys. A default of `DERIVED` (None) means that the value is derived
from the data.
"""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..arrays.operations import (
    compute_group_centroids,
    compute_group_index,
    compute_offsets,
    find_run_offsets,
    mark_run_starts,
    norm,
)
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, PointArray
from ..data.per_object import ObjectSetting
from ..data.settings import DERIVED, validate_argument
from ..data.table import (
    Table,
    TabularResult,
    make_row_numbers,
    make_time_span_columns,
    to_list_column,
)
from ..data.tracks import Tracks
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.defaults import derive_per_object_value
from .components import (
    MIN_GROUP_SIZE,
    ComponentMemberships,
    find_component_memberships,
    generate_zobrist_keys,
)
from .detection import Encounters, find_encounters
from .spans import DURATION_TOLERANCE_S, SPAN_MERGE_TOLERANCE_S

_MAX_PATH_VERTICES = 40
"""The limit on the vertices of one centroid path."""
_MAX_INTERPOLATED_POSITIONS = 3_000_000
"""The limit on the member positions that are interpolated for all centroid paths together."""
_FORMATION_FRACTION = 0.5
"""The formation period of a group, as a fraction of the minimum duration.

A group that gains members in this period is replaced by the larger group, and is not reported.
"""


@dataclass(frozen=True)
class Groups(TabularResult):
    """The result of `find_groups`, sorted by start time."""

    members: IndexArray
    """Shape (n_memberships,): object indices. Group `i` has `members[offsets[i]:offsets[i + 1]]`."""
    offsets: IndexArray
    """Shape (n_groups + 1,): where each group starts in `members`."""
    start_time: FloatArray
    """Shape (n_groups,): the Unix time at which the group starts."""
    end_time: FloatArray
    """Shape (n_groups,): the Unix time at which the group ends."""
    centroid_paths: PointArray
    """Shape (n_groups, n_vertices, 3): the centroid of the members at evenly spaced times."""
    is_moving: BoolArray
    """Shape (n_groups,): whether the centroid gets beyond the encounter distance from its start."""
    tracks: Tracks
    """The input, with one track for each object."""
    min_duration_s: float
    """The minimum duration of a group."""

    @property
    def table(self) -> Table:
        """One row for each group. Its geometry is the path of the centroid."""
        columns = {
            "group_id": make_row_numbers(len(self)),
            "objects": to_list_column(self.tracks.object_ids[self.members], self.offsets),
            "n_objects": np.diff(self.offsets),
            **make_time_span_columns(self.start_time, self.end_time),
            "moving": self.is_moving,
            "came_from": self._list_predecessor_ids(),
        }
        notes = {"came_from": "JSON: ids of the groups that the members were in immediately before"}
        return Table(
            columns, Geometry.from_lines(self.centroid_paths, self.tracks.space), notes=notes
        )

    def __len__(self) -> int:
        return len(self.start_time)

    def _list_predecessor_ids(self) -> AnyArray:
        """Return, for each group, the 1-based ids of its members' previous groups, as a list.

        A previous group counts if it ended at most `min_duration_s` before the group started.
        """
        order = np.argsort(self.members, kind="stable")
        group_index = compute_group_index(self.offsets)[order]
        previous_group_index = np.roll(group_index, 1)
        has_predecessor = ~mark_run_starts(self.members[order]) & (
            self.start_time[group_index] - self.end_time[previous_group_index]
            <= self.min_duration_s + SPAN_MERGE_TOLERANCE_S
        )
        link_keys = np.unique((group_index * len(self) + previous_group_index)[has_predecessor])
        group_index, previous_group_index = np.divmod(link_keys, max(len(self), 1))
        list_offsets = compute_offsets(np.bincount(group_index, minlength=len(self)))
        return to_list_column(previous_group_index + 1, list_offsets)


def find_groups(
    tracks: Tracks,
    encounters: Encounters | None = None,
    min_duration: float = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> Groups:
    """Find sets of three or more objects that remain connected by encounters for `min_duration`.

    Objects may be connected directly or through other objects. An object is in one group at a
    time, and every member is in its group from start to end. A group therefore ends when a member
    leaves, or when an object joins and remains for `min_duration`. Objects that only pass by do
    not affect it.

    Parameters
    ----------
    tracks : Tracks
        One track for each object.
    encounters : Encounters, optional
        The encounters of `tracks`. By default `find_encounters(tracks)`.
    min_duration : float or timedelta, optional
        The minimum duration of a group, in seconds. By default the derived minimum duration of a
        stay.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1. By default progress is not reported.

    Returns
    -------
    Groups
        The groups, sorted by start time.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> [4, 5, 6, 7] in find_groups(simulate("fleet", 20).tracks).table["objects"].tolist()
    True
    """
    encounters = find_encounters(tracks) if encounters is None else encounters
    min_duration_s = validate_argument(min_duration=min_duration)
    if min_duration_s is None:
        min_duration_s = float(derive_per_object_value(tracks, ObjectSetting.STAY_DURATION))
    memberships = find_component_memberships(encounters.spans, create_subprogress(progress, 0, 0.6))
    groups = _build_groups(memberships, min_duration_s, create_subprogress(progress, 0.6, 0.95))
    groups = sorted(
        (group for group in groups if group.end_time > group.start_time),
        key=lambda group: (round(group.start_time, 3), group.members),
    )
    members = np.array([member for group in groups for member in group.members], dtype=np.int64)
    offsets = compute_offsets(np.array([len(group.members) for group in groups], dtype=np.int64))
    periods = np.array([(group.start_time, group.end_time) for group in groups]).reshape(-1, 2)
    start_time, end_time = periods.T

    n_vertices = int(
        np.clip(_MAX_INTERPOLATED_POSITIONS / max(len(members), 1), 2, _MAX_PATH_VERTICES)
    )
    group_index = compute_group_index(offsets)
    member_paths = tracks.interpolate_points_at_time(
        members[:, None], np.linspace(start_time, end_time, n_vertices, axis=1)[group_index]
    )
    centroid_paths = compute_group_centroids(
        member_paths.reshape(len(member_paths), 3 * n_vertices), group_index, len(groups)
    ).reshape(-1, n_vertices, 3)
    is_moving = norm(centroid_paths - centroid_paths[:, :1]).max(axis=1) > encounters.distance_m
    return Groups(
        members, offsets, start_time, end_time, centroid_paths, is_moving, tracks, min_duration_s
    )


@dataclass(eq=False)
class _Group:
    """A group under construction. It is hashed by identity."""

    members: list[int]
    """The object indices, in ascending order."""
    start_time: float
    """The Unix time at which the group starts."""
    end_time: float
    """The latest time up to which the members are known to be connected."""
    formation_start_time: float
    """The earliest start time of this group and of the forming groups that it replaced."""


def _build_groups(
    memberships: ComponentMemberships, min_duration_s: float, progress: ProgressCallback
) -> list[_Group]:
    """Process the components in order of time, and extend, end or start the groups in each.

    The result includes groups that were replaced during their formation, with zero duration.
    """
    groups: list[_Group] = []
    latest_group_by_object: dict[int, _Group] = {}
    component_offsets = find_run_offsets(memberships.component_index).tolist()
    future_hashes = _hash_future_components(memberships, min_duration_s)
    for start_row, stop_row in itertools.pairwise(component_offsets):
        progress(start_row / len(memberships))
        start_time = memberships.start_time[start_row]
        end_time = memberships.end_time[start_row]
        members = memberships.object_index[start_row:stop_row].tolist()

        # A group continues if this component follows it directly and contains all of its members.
        active_group_by_object = {}
        for group, member_count in Counter(map(latest_group_by_object.get, members)).items():
            if (
                group
                and member_count == len(group.members)
                and group.end_time >= start_time - SPAN_MERGE_TOLERANCE_S
            ):
                group.end_time = end_time
                active_group_by_object.update(dict.fromkeys(group.members, group))

        members_by_hash: dict[int, list[int]] = {}
        member_hashes = future_hashes[start_row:stop_row].tolist()
        for member, future_hash in zip(members, member_hashes, strict=True):
            if future_hash:
                members_by_hash.setdefault(future_hash, []).append(member)
        for candidates in members_by_hash.values():
            if group := _start_group(
                candidates, active_group_by_object, start_time, end_time, min_duration_s
            ):
                groups.append(group)
                latest_group_by_object.update(dict.fromkeys(group.members, group))
    return groups


def _start_group(
    candidates: list[int],
    active_group_by_object: dict[int, _Group],
    start_time: float,
    end_time: float,
    min_duration_s: float,
) -> _Group | None:
    """Start a group from `candidates`, and end the active groups that it absorbs.

    Parameters
    ----------
    candidates : list of int
        Objects of one component that will remain connected for `min_duration_s`.
    active_group_by_object : dict
        The current group of each object of the component that has one.
    start_time, end_time : float
        The period of the component.
    min_duration_s : float
        The minimum duration of a group.

    Returns
    -------
    _Group or None
        None if the group would be too small, or would equal an active group.
    """
    member_counts = Counter(
        active_group_by_object[member] for member in candidates if member in active_group_by_object
    )
    contained_groups = [
        group for group, count in member_counts.items() if count == len(group.members)
    ]
    forming_groups = [
        group
        for group in contained_groups
        if start_time - group.formation_start_time < _FORMATION_FRACTION * min_duration_s
    ]
    # Any other group must reach the minimum duration before it is absorbed. The new group can
    # start later for that, if the component lasts long enough.
    established_groups = [
        group
        for group in contained_groups
        if group not in forming_groups
        and group.start_time + min_duration_s <= max(start_time, end_time - min_duration_s)
    ]
    absorbed_groups = (*forming_groups, *established_groups)
    members = [
        member
        for member in candidates
        if member not in active_group_by_object or active_group_by_object[member] in absorbed_groups
    ]
    if len(members) < MIN_GROUP_SIZE or any(
        len(group.members) == len(members) for group in absorbed_groups
    ):
        return None
    start_time = max(
        [start_time, *(group.start_time + min_duration_s for group in established_groups)]
    )
    for group in established_groups:
        group.end_time = start_time
    for group in forming_groups:
        group.end_time = group.start_time
    formation_start_time = min(
        [start_time, *(group.formation_start_time for group in forming_groups)]
    )
    return _Group(members, start_time, end_time, formation_start_time)


def _hash_future_components(memberships: ComponentMemberships, min_duration_s: float) -> IndexArray:
    """Return, for each membership, a hash of its object's components in the next `min_duration_s`.

    Members of a component have the same hash if they remain connected for that long. The hash is 0
    if the object is in no component at some time in that period.
    """
    order = np.lexsort((memberships.start_time, memberships.object_index))
    rows = memberships.select_rows(order)
    # A run is a sequence of one object's memberships with no interruption.
    is_run_start = mark_run_starts(rows.object_index) | (
        rows.start_time > np.roll(rows.end_time, 1) + SPAN_MERGE_TOLERANCE_S
    )
    run_index = np.cumsum(is_run_start) - 1
    run_stop_row = find_run_offsets(run_index)[1:][run_index]

    # Find the object's first membership that ends at least `min_duration_s` after each start.
    end_times, end_rank = np.unique(rows.end_time, return_inverse=True)
    required_end_rank = end_times.searchsorted(
        rows.start_time + min_duration_s - DURATION_TOLERANCE_S
    )
    n_ranks = len(end_times) + 1
    last_row = (rows.object_index * n_ranks + end_rank).searchsorted(
        rows.object_index * n_ranks + required_end_rank
    )
    last_row = np.maximum(last_row, np.arange(len(rows)))

    component_keys = generate_zobrist_keys(memberships.component_index.max(initial=0) + 1)
    prefix_hashes = np.append(0, np.cumsum(component_keys[rows.component_index]))
    hashes = np.empty(len(rows), dtype=np.int64)
    hashes[order] = (prefix_hashes[np.minimum(last_row + 1, len(rows))] - prefix_hashes[:-1]) * (
        last_row < run_stop_row
    )
    return hashes
