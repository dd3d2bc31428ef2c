"""The data structures of sequential pattern mining, and the filter for closed and maximal patterns.

An item is a distinct value, and an element is one occurrence of an item in a sequence. A sequence
supports a pattern if it contains the pattern as a subsequence.

A pattern's support count is the number of sequences that contain it as a subsequence, and it is
frequent if that reaches `min_count`. A frequent pattern is maximal if no other contains it, and
closed if no other with the same count contains it; `kind` is "maximal", "closed" or "all". A
database is a set of sequences that is mined independently of the others.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, fields

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    factorize,
    find_in_sorted,
    find_run_offsets,
    partition_by_cost,
)
from ..arrays.types import BoolArray, IndexArray
from ..display.summary import Summarized
from ..errors import TrackMinerError, mark_for_translation
from ..progress import ProgressCallback

_SCAN_BUDGET_PER_NODE = 300
"""The number of elements that the search for subpatterns may scan, per node that the tree allows."""
_ELEMENTS_PER_BATCH = 300_000
"""The approximate number of elements that the search for subpatterns scans at once."""


class TooManyPatternsError(TrackMinerError):
    """The search exceeds the limit on the number of patterns."""

    def __init__(self) -> None:
        super().__init__(
            mark_for_translation(
                "There are too many frequent patterns to list. Increase `min_share`, set `max_skip` to "
                "limit the number of places that a pattern may skip, or set `kind` to maximal patterns."
            )
        )


class SequenceCorpus:
    """Sequences of integers, indexed for mining. Sequence `i` is `items[offsets[i]:offsets[i + 1]]`.

    Attributes
    ----------
    item_labels : ndarray of int, shape (n_items,)
        The sorted distinct values of `items`.
    item_index : ndarray of int, shape (n_elements,)
        The item of each element, as an index into `item_labels`.
    offsets : ndarray of int, shape (n_sequences + 1,)
        The bounds of the sequences.
    sequence_index : ndarray of int, shape (n_elements,)
        The sequence of each element.
    previous_occurrence_index : ndarray of int, shape (n_elements,)
        The previous element of the same sequence with the same item, or -1.
    has_repeats : bool
        Whether any sequence contains an item more than once.
    """

    def __init__(self, items: IndexArray, offsets: IndexArray) -> None:
        self.item_labels, self.item_index = factorize(items)
        self.offsets = offsets
        self.sequence_index = compute_group_index(offsets)
        item_order = argsort_stable(self.item_index)
        sorted_repeat_index = np.flatnonzero(
            (np.diff(self.item_index[item_order]) == 0)
            & (np.diff(self.sequence_index[item_order]) == 0)
        )
        self.previous_occurrence_index = np.full(len(items), -1, dtype=np.int32)
        self.previous_occurrence_index[item_order[sorted_repeat_index + 1]] = item_order[
            sorted_repeat_index
        ]
        self.has_repeats = len(sorted_repeat_index) > 0


@dataclass(frozen=True)
class SequencePatterns(Summarized):
    """Frequent sequential patterns. Pattern `i` is `items[offsets[i]:offsets[i + 1]]`."""

    items: IndexArray
    """Shape (n_elements,): the items of all patterns, concatenated."""
    offsets: IndexArray
    """Shape (n_patterns + 1,): the bounds of the patterns in `items`."""
    count: IndexArray
    """Shape (n_patterns,): the number of sequences that contain the pattern."""
    first_sequence_index: IndexArray
    """Shape (n_patterns,): the first of those sequences."""
    last_sequence_index: IndexArray
    """Shape (n_patterns,): the last of those sequences."""

    def __len__(self) -> int:
        return len(self.count)

    @classmethod
    def concatenate_patterns(cls, parts: list[SequencePatterns]) -> SequencePatterns:
        """Return the patterns of all `parts`, in order. The list may be empty."""
        part_columns = [
            (
                part.items,
                np.diff(part.offsets),
                part.count,
                part.first_sequence_index,
                part.last_sequence_index,
            )
            for part in parts
        ]
        empty_columns = np.zeros((len(fields(cls)), 0), dtype=np.int64)
        items, lengths, count, first_sequence_index, last_sequence_index = map(
            np.concatenate, zip(empty_columns, *part_columns, strict=True)
        )
        offsets = compute_offsets(lengths)
        return cls(items, offsets, count, first_sequence_index, last_sequence_index)

    def as_dict(self) -> dict[tuple[int, ...], int]:
        """Return a mapping from each pattern, as a tuple of items, to its support count."""
        items = self.items.tolist()
        bounds = itertools.pairwise(self.offsets.tolist())
        return {
            tuple(items[start:stop]): count
            for (start, stop), count in zip(bounds, self.count.tolist(), strict=True)
        }


class PatternTree:
    """A prefix tree of frequent patterns, which a search fills.

    A node's pattern is its parent's pattern followed by one item. The root has the index -1.

    Parameters
    ----------
    max_nodes : int
        The limit on the total number of nodes; see `node_limit`.
    min_count : ndarray of int, shape (n_items,)
        The minimum support count of a pattern that ends with each item.
    item_database_index : ndarray of int, shape (n_items,)
        The database that each item belongs to.
    max_nodes_per_database : float, default inf
        A database with more nodes is abandoned: it stops growing, and yields no patterns.
    """

    def __init__(
        self,
        max_nodes: int,
        min_count: IndexArray,
        item_database_index: IndexArray,
        max_nodes_per_database: float = np.inf,
    ) -> None:
        self.min_count = min_count.astype(np.int64)
        self._max_nodes = max_nodes
        self._item_database_index = item_database_index
        self._max_nodes_per_database = max_nodes_per_database
        # The five rows of each batch are the arguments of `add_nodes`.
        self._node_batches: list[IndexArray] = [np.zeros((5, 0), dtype=np.int64)]
        self._n_nodes = 0
        n_databases = item_database_index.max(initial=0) + 1
        self._n_nodes_per_database = np.zeros(n_databases, dtype=np.int64)

    @property
    def is_over_limit(self) -> BoolArray:
        """For each database, whether it has been abandoned."""
        return self._n_nodes_per_database > self._max_nodes_per_database

    @property
    def node_limit(self) -> int | None:
        """The node count above which `add_nodes` raises, or None if it abandons databases instead."""
        return self._max_nodes if np.isinf(self._max_nodes_per_database) else None

    def add_nodes(
        self,
        parent_index: IndexArray,
        item_index: IndexArray,
        support_count: IndexArray,
        first_sequence_index: IndexArray,
        last_sequence_index: IndexArray,
    ) -> IndexArray:
        """Add a node for each row of the arguments, and return the indices of the new nodes.

        The last two arguments are the first and the last sequence that support the node's pattern.
        Raise `TooManyPatternsError` if the tree exceeds `node_limit`.
        """
        first_node_index = self._n_nodes
        self._n_nodes += len(parent_index)
        self._n_nodes_per_database += np.bincount(
            self._item_database_index[item_index], minlength=len(self._n_nodes_per_database)
        )
        if self._n_nodes_per_database.max() > self._max_nodes_per_database:
            # An unreachable minimum count stops the search in the abandoned databases.
            self.min_count[self.is_over_limit[self._item_database_index]] = np.iinfo(np.int64).max
        if self.node_limit is not None and self._n_nodes > self.node_limit:
            raise TooManyPatternsError
        self._node_batches.append(
            np.stack(
                [parent_index, item_index, support_count, first_sequence_index, last_sequence_index]
            )
        )
        return np.arange(first_node_index, self._n_nodes)

    def extract_patterns(
        self, corpus: SequenceCorpus, kind: str, progress: ProgressCallback
    ) -> SequencePatterns:
        """Return the tree's patterns of `kind`, which is "all", "closed" or "maximal"."""
        parent_index, item_index, support_count, first_sequence_index, last_sequence_index = (
            np.concatenate(self._node_batches, axis=1)
        )
        node_index = np.flatnonzero(~self.is_over_limit[self._item_database_index[item_index]])
        if kind != "all":
            # A pattern is dropped if a longer one in the same class contains it. For closed patterns
            # the class is the support count. For maximal patterns there is a single class.
            node_class = support_count if kind == "closed" else np.zeros_like(support_count)
            is_extended = np.zeros(len(parent_index) + 1, dtype=bool)  # The last is the root.
            is_extended[parent_index[node_class == node_class[parent_index]]] = True
            node_index = node_index[~is_extended[node_index]]
            is_subpattern = _mark_subpatterns(
                parent_index, item_index, node_class, node_index, self._max_nodes, progress
            )
            node_index = node_index[~is_subpattern[node_index]]
        pattern_items, offsets = _assemble_patterns(parent_index, item_index, node_index)
        return SequencePatterns(
            corpus.item_labels[pattern_items],
            offsets,
            support_count[node_index],
            first_sequence_index[node_index],
            last_sequence_index[node_index],
        )


def _assemble_patterns(
    parent_index: IndexArray, item_index: IndexArray, node_index: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Return the concatenated items and the offsets of the patterns of the nodes in `node_index`.

    `parent_index` and `item_index` describe all nodes of the tree.
    """
    pattern_index: IndexArray = np.arange(len(node_index))
    lengths = np.zeros(len(node_index), dtype=np.int64)
    # Ascend from all nodes to the root at once, which yields each pattern's items in reverse.
    levels = []
    while len(node_index):
        levels.append((pattern_index, item_index[node_index]))
        lengths[pattern_index] += 1
        node_index = parent_index[node_index]
        is_below_root = node_index >= 0
        pattern_index = pattern_index[is_below_root]
        node_index = node_index[is_below_root]
    offsets = compute_offsets(lengths)
    items = np.empty(offsets[-1], dtype=np.int64)
    for distance_from_end, (pattern_index, level_items) in enumerate(levels):
        items[offsets[pattern_index + 1] - 1 - distance_from_end] = level_items
    return items, offsets


def _mark_subpatterns(
    parent_index: IndexArray,
    item_index: IndexArray,
    node_class: IndexArray,
    candidate_index: IndexArray,
    max_nodes: int,
    progress: ProgressCallback,
) -> BoolArray:
    """Return, for each node, whether the pattern of another candidate of its class contains it.

    The whole tree is matched against the candidates' patterns, as PrefixSpan matches it against
    sequences. The longest candidates go first, because one that another contains can be skipped.

    Parameters
    ----------
    parent_index, item_index, node_class : ndarray of int, shape (n_nodes,)
        The parent, the last item and the class of each node.
    candidate_index : ndarray of int, shape (n_candidates,)
        The nodes whose patterns are searched.
    max_nodes : int
        The tree's node limit. It scales the work after which `TooManyPatternsError` is raised.
    progress : callable
        Called regularly, so that the search can be canceled.
    """
    items, offsets = _assemble_patterns(parent_index, item_index, candidate_index)
    corpus = SequenceCorpus(items, offsets)
    # A node is looked up by a key that combines its parent and its item.
    n_items = item_index.max(initial=0) + 1
    node_keys = parent_index * n_items + item_index
    key_order = np.argsort(node_keys)
    node_keys = node_keys[key_order]
    lengths = np.diff(offsets)
    length_order = np.argsort(lengths, kind="stable")
    length_groups = np.split(length_order, find_run_offsets(lengths[length_order])[1:-1])
    is_subpattern = np.zeros(len(parent_index), dtype=bool)
    # Each entry holds matched nodes, and the bounds of the candidates' suffixes after those matches.
    stack: list[tuple[IndexArray, IndexArray, IndexArray]] = []
    scan_budget = _SCAN_BUDGET_PER_NODE * max_nodes
    while stack or length_groups:
        if not stack:
            pattern_index = length_groups.pop()
            pattern_index = pattern_index[~is_subpattern[candidate_index[pattern_index]]]
            root_index = np.full(len(pattern_index), -1)
            stack.append((root_index, offsets[pattern_index], offsets[pattern_index + 1]))
        node_index, suffix_start, suffix_stop = stack.pop()
        suffix_lengths = suffix_stop - suffix_start
        for batch in partition_by_cost(suffix_lengths, _ELEMENTS_PER_BATCH):
            progress(0.9)
            element_index = concatenate_ranges(suffix_start[batch], suffix_stop[batch])
            scan_budget -= len(element_index)
            if scan_budget < 0:
                raise TooManyPatternsError
            is_first_occurrence = corpus.previous_occurrence_index[element_index] < np.repeat(
                suffix_start[batch], suffix_lengths[batch]
            )
            element_index = element_index[is_first_occurrence]
            key_index = find_in_sorted(
                node_keys,
                np.repeat(node_index[batch], suffix_lengths[batch])[is_first_occurrence] * n_items
                + items[element_index],
            )
            is_match = key_index >= 0
            element_index = element_index[is_match]
            child_index = key_order[key_index[is_match]]
            pattern_index = corpus.sequence_index[element_index].astype(np.intp, copy=False)
            container_index = candidate_index[pattern_index]
            is_same_class = node_class[child_index] == node_class[container_index]
            is_subpattern[child_index[(child_index != container_index) & is_same_class]] = True
            stack.append((child_index, element_index + 1, offsets[pattern_index + 1]))
    return is_subpattern
