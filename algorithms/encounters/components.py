"""Connected components, over time, of the graph whose edges are ongoing encounters.

This is offline dynamic connectivity, solved by divide and conquer over time. Time is discretized
into *slots*: the intervals between consecutive starts and ends of encounters.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A node is one object during an uninterrupted
period in which it has an encounter. A member is a node together with its object. A block is a range
of consecutive slots.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.graphs import label_connected_components
from ..arrays.intervals import group_overlapping_intervals
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    encode_composite_key,
    factorize,
    mark_run_starts,
)
from ..arrays.types import FloatArray, IndexArray
from ..progress import ProgressCallback
from .spans import SPAN_MERGE_TOLERANCE_S, Spans

MIN_GROUP_SIZE = 3
"""The minimum number of objects in a component or a group."""
_MAX_MEMBER_SLOTS = 6_000_000
"""The limit on pairs of an object and a slot. Above it, the shortest encounters are ignored."""
_BRANCHING_FACTOR = 4
"""The number of parts into which each level of the recursion splits a block of slots."""


@dataclass(frozen=True)
class ComponentMemberships(ColumnarData):
    """One row for each object of each component, sorted by component and object.

    A component is a set of at least `MIN_GROUP_SIZE` objects that are connected by encounters,
    directly or through other objects. It lasts until an object joins or leaves.
    """

    component_index: IndexArray
    """Shape (n_rows,): the component. Components are numbered in order of start time."""
    object_index: IndexArray
    """Shape (n_rows,): the member."""
    start_time: FloatArray
    """Shape (n_rows,): the Unix time at which the component starts."""
    end_time: FloatArray
    """Shape (n_rows,): the Unix time at which the component ends."""


@dataclass(frozen=True)
class _SlotRanges(ColumnarData):
    """Edges or members of the graph, each of which exists for a range of slots."""

    start_slot: IndexArray
    """Shape (n_rows,): the first slot."""
    stop_slot: IndexArray
    """Shape (n_rows,): the slot after the last."""
    node_a: IndexArray
    """Shape (n_rows,): one end of an edge, or the node of a member."""
    node_b: IndexArray
    """Shape (n_rows,): the other end of an edge. For a member it equals `node_a`."""
    object_index: IndexArray
    """Shape (n_rows,): the object of a member. It is unused for edges."""

    def split_into_blocks(self, block_size: int) -> _SlotRanges:
        """Return the ranges, split at each multiple of `block_size` slots."""
        start_block = self.start_slot // block_size
        stop_block = (self.stop_slot - 1) // block_size + 1
        parts = self.select_rows(compute_group_index(compute_offsets(stop_block - start_block)))
        block_index = concatenate_ranges(start_block, stop_block)
        return replace(
            parts,
            start_slot=np.maximum(parts.start_slot, block_index * block_size),
            stop_slot=np.minimum(parts.stop_slot, (block_index + 1) * block_size),
        )


def find_component_memberships(spans: Spans, progress: ProgressCallback) -> ComponentMemberships:
    """Return the components that the encounters `spans` form, with their members and periods."""
    while True:
        edges, members, slot_start_time = _build_slot_graph(spans)
        if (members.stop_slot - members.start_slot).sum() <= _MAX_MEMBER_SLOTS:
            break
        # Drop the shortest quarter of the encounters, and try again.
        duration_s = spans.end - spans.start
        n_dropped = len(duration_s) // 4 + 1
        spans = spans.select_rows(np.sort(np.argsort(duration_s, kind="stable")[n_dropped:]))

    # A label identifies one connected component in one slot.
    members = _label_members_by_slot(edges, members, progress)
    label = factorize(members.node_a)[1]
    retained_row_index = np.flatnonzero(np.bincount(label)[label] >= MIN_GROUP_SIZE)
    members = members.select_rows(retained_row_index)
    label = label[retained_row_index]

    # Consecutive slots with the same set of members are one component.
    member_set_hash = np.zeros(label.max(initial=0) + 1, dtype=np.int64)
    object_keys = generate_zobrist_keys(members.object_index.max(initial=0) + 1)
    np.add.at(member_set_hash, label, object_keys[members.object_index])
    order = np.lexsort((members.start_slot, members.object_index))
    members = members.select_rows(order)
    member_set_hash = member_set_hash[label[order]]
    # The slot minus the row number is constant along consecutive slots.
    is_run_start = mark_run_starts(
        members.object_index, member_set_hash, members.start_slot - np.arange(len(members))
    )
    first_row_index = np.flatnonzero(is_run_start)
    last_row_index = np.flatnonzero(np.roll(is_run_start, -1))
    start_time = slot_start_time[members.start_slot[first_row_index]]
    end_time = slot_start_time[members.stop_slot[last_row_index]]
    component_index = factorize(
        encode_composite_key(factorize(start_time)[1], label[order][first_row_index])
    )[1]
    memberships = ComponentMemberships(
        component_index, members.object_index[first_row_index], start_time, end_time
    )
    return memberships.select_rows(np.argsort(component_index, kind="stable"))


def generate_zobrist_keys(count: int) -> IndexArray:
    """Return `count` pseudorandom 64-bit keys, the same in every run, for Zobrist hashing.

    The hash of a set is the sum of its elements' keys. Two different sets collide with a
    probability of about 1e-19.
    """
    return np.random.default_rng(0).integers(-(2**63), 2**63 - 1, count, dtype=np.int64)


def _build_slot_graph(spans: Spans) -> tuple[_SlotRanges, _SlotRanges, FloatArray]:
    """Return the edges, the members and the start time of each slot.

    A node is one object during an uninterrupted period in which it has an encounter. Each subgraph
    that is connected regardless of time has separate slots, so that unrelated encounters do not
    subdivide each other.
    """
    object_index = np.append(spans.a, spans.b)
    order, node_offsets = group_overlapping_intervals(
        object_index, np.tile(spans.start, 2), np.tile(spans.end, 2), SPAN_MERGE_TOLERANCE_S
    )
    endpoint_node = np.empty(len(object_index), dtype=np.int64)
    endpoint_node[order] = compute_group_index(node_offsets)
    node_a, node_b = endpoint_node.reshape(2, -1)

    subgraph_index = label_connected_components(node_a, node_b, len(node_offsets) - 1)
    span_index = np.flatnonzero(
        np.bincount(subgraph_index)[subgraph_index[node_a]] >= MIN_GROUP_SIZE
    )
    node_a = node_a[span_index]
    node_b = node_b[span_index]
    event_times, event_index = factorize(np.append(spans.start[span_index], spans.end[span_index]))
    slot_keys, slot_index = factorize(
        np.tile(subgraph_index[node_a], 2) * len(event_times) + event_index
    )
    start_slot, stop_slot = slot_index.reshape(2, -1)
    edges = _SlotRanges(start_slot, stop_slot, node_a, node_b, object_index=node_a)

    nodes, member_index = factorize(np.append(node_a, node_b))
    member_start_slot = np.full(len(nodes), len(slot_keys))
    member_stop_slot = np.zeros(len(nodes), dtype=np.int64)
    np.minimum.at(member_start_slot, member_index, np.tile(start_slot, 2))
    np.maximum.at(member_stop_slot, member_index, np.tile(stop_slot, 2))
    members = _SlotRanges(
        member_start_slot,
        member_stop_slot,
        node_a=nodes,
        node_b=nodes,
        object_index=object_index[order[node_offsets[nodes]]],
    )
    return edges, members, event_times[slot_keys % max(len(event_times), 1)]


def _label_members_by_slot(
    edges: _SlotRanges, members: _SlotRanges, progress: ProgressCallback
) -> _SlotRanges:
    """Return one row for each member and slot. Members that are connected then have the same node.

    Each level splits the slots into smaller blocks. An edge that covers a whole block is
    contracted in that block, so later levels do not process it again.
    """
    n_slots = members.stop_slot.max(initial=1)
    n_levels = int(np.ceil(np.log(n_slots) / np.log(_BRANCHING_FACTOR) + 1e-9))
    for level in range(n_levels, -1, -1):
        progress(1 - level / (n_levels + 1))
        block_size = _BRANCHING_FACTOR**level
        n_nodes = members.node_a.max(initial=0) + 1
        edges = edges.split_into_blocks(block_size)
        members = members.split_into_blocks(block_size)
        # Each block gets a separate copy of each node.
        node_keys, member_node = factorize(
            members.start_slot // block_size * n_nodes + members.node_a
        )
        node_a, node_b = (
            node_keys.searchsorted(edges.start_slot // block_size * n_nodes + endpoint_node)
            for endpoint_node in (edges.node_a, edges.node_b)
        )
        is_whole_block = edges.stop_slot - edges.start_slot == block_size
        contracted_node = label_connected_components(
            node_a[is_whole_block], node_b[is_whole_block], len(node_keys)
        )
        edges = replace(edges, node_a=contracted_node[node_a], node_b=contracted_node[node_b])
        edges = edges.select_rows(edges.node_a != edges.node_b)
        members = replace(
            members, node_a=contracted_node[member_node], node_b=contracted_node[member_node]
        )
    return members
