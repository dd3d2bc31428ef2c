"""Stable ids for places and clusters, which a refit preserves by matching positions.

A refit computes a model's places or clusters again, in another order. Each one's number is the
zero-based form of the id that users see. The members of a group are the items that it consists of,
such as the stays at a place.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..arrays.operations import factorize
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.labels import format_label

_OBJECT_SEPARATION_M = 1e9
"""The spacing of the objects' hash coordinates, which exceeds any matching distance."""


@dataclass(frozen=True)
class IdRegistry:
    """The last known position of each numbered place or cluster. No number is ever reused."""

    positions: FloatArray = field(default_factory=partial(np.zeros, (0, 0)))
    """Shape (n_numbers, n_dimensions): row `i` is the position of the item with number `i`."""

    def __len__(self) -> int:
        return len(self.positions)

    def assign_numbers(
        self,
        member_positions: FloatArray,
        group_index: IndexArray,
        n_groups: int,
        max_distance: float,
    ) -> IndexArray:
        """Return a number for each group (a place or a cluster), reusing registered numbers.

        Each registered position is matched to its nearest member. A group takes the number of its
        closest match, or a new number if it has none.

        Parameters
        ----------
        member_positions : array of shape (n_members, n_dimensions)
            The positions of the groups' members.
        group_index : array of int, of shape (n_members,)
            The group of each member.
        n_groups : int
            The number of groups.
        max_distance : float
            The maximum distance of a match, in the unit of the positions.
        """
        numbers = np.full(n_groups, -1, dtype=np.int64)
        if len(self) and len(member_positions):
            from scipy.spatial import cKDTree

            tree = cKDTree(member_positions, balanced_tree=False)
            distance, member_index = tree.query(self.positions, distance_upper_bound=max_distance)
            matched_numbers = np.flatnonzero(np.isfinite(distance))
            matched_numbers = matched_numbers[np.argsort(distance[matched_numbers], kind="stable")]
            matched_group_index, closest_match_index = np.unique(
                group_index[member_index[matched_numbers]], return_index=True
            )
            numbers[matched_group_index] = matched_numbers[closest_match_index]
        is_new = numbers < 0
        numbers[is_new] = len(self) + np.arange(is_new.sum())
        return numbers

    def with_positions(self, numbers: IndexArray, positions: FloatArray) -> IdRegistry:
        """Return a registry in which `numbers`, which may be new, have the given `positions`."""
        n_numbers = max(len(self), numbers.max(initial=-1) + 1)
        all_positions = np.zeros((n_numbers, positions.shape[1]))
        if len(self):
            all_positions[: len(self)] = self.positions
        all_positions[numbers] = positions
        return IdRegistry(all_positions)


def compute_object_hash_coordinate(object_ids: LabelArray) -> FloatArray:
    """Return an extra coordinate that prevents matches between the positions of different objects."""
    unique_ids, object_index = factorize(object_ids)
    hashes = [zlib.crc32(format_label(object_id).encode()) for object_id in unique_ids.tolist()]
    return _OBJECT_SEPARATION_M * np.array(hashes, dtype=float)[object_index]
