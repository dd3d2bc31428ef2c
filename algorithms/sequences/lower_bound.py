"""A lower bound on the size of a pattern search, computed from one long frequent pattern.

It allows a search that would exceed the pattern limit to be refused before it starts.

An item is a distinct value, and an element is one occurrence of an item in a sequence. A
`SequenceCorpus` holds the sequences as one array of elements. A pattern's support count is the
number of sequences that contain it as a subsequence, and it is frequent if that reaches
`min_count`. A frequent pattern is maximal if no other contains it, and closed if no other with the
same count contains it; `kind` is "maximal", "closed" or "all". The search adds a node to a prefix
tree for each pattern, and `max_skip` would limit the elements between two items of a pattern.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import concatenate_ranges
from ..arrays.types import IndexArray
from ..progress import check_canceled
from .pattern_tree import SequenceCorpus

_MAX_PATTERN_LENGTH = 64
"""The length at which the greedy search for a long pattern stops."""


def compute_min_node_count(
    corpus: SequenceCorpus, min_count: IndexArray, kind: str, node_limit: int
) -> int:
    """Return a lower bound on the number of nodes that a search without `max_skip` adds to its tree.

    `min_count` has shape (n_items,), and `kind` is as in `prefixspan`. The result is 0 if the bound
    cannot exceed `node_limit`: a pattern of length n has fewer than 2**n non-empty subsequences.
    """
    min_useful_length = node_limit.bit_length()
    if np.diff(corpus.offsets).max(initial=0) < min_useful_length:
        return 0
    pattern = _find_long_pattern(corpus, min_count)
    if len(pattern) < min_useful_length:
        return 0
    if kind == "all":
        return _count_subsequences(pattern)
    # Omitting different sets of separable items gives different sets of supporting sequences.
    # Each of those has a distinct closed pattern, and the tree holds all closed patterns.
    return 2 ** sum(_is_separable(corpus, pattern, item) for item in set(pattern)) - 1


def _find_long_pattern(corpus: SequenceCorpus, min_count: IndexArray) -> list[int]:
    """Grow a frequent pattern greedily, by the item that leaves the most elements after it."""
    n_items = len(min_count)
    suffix_start = corpus.offsets[:-1]
    suffix_stop = corpus.offsets[1:]
    pattern: list[int] = []
    while len(pattern) < _MAX_PATTERN_LENGTH:
        # Select the first occurrence of each item in each suffix.
        element_index = concatenate_ranges(suffix_start, suffix_stop)
        element_index = element_index[
            corpus.previous_occurrence_index[element_index]
            < np.repeat(suffix_start, suffix_stop - suffix_start)
        ]
        item_index = corpus.item_index[element_index]
        sequence_stop = corpus.offsets[corpus.sequence_index[element_index] + 1]
        is_frequent = np.bincount(item_index, minlength=n_items) >= min_count
        if not is_frequent.any():
            break
        n_remaining_elements = np.bincount(item_index, sequence_stop - element_index, n_items)
        pattern.append(int(np.argmax(n_remaining_elements * is_frequent)))
        is_match = item_index == pattern[-1]
        suffix_start = element_index[is_match] + 1
        suffix_stop = sequence_stop[is_match]
    return pattern


def _count_subsequences(pattern: list[int]) -> int:
    """Return the number of distinct non-empty subsequences of `pattern`."""
    count_by_last_item: dict[int, int] = {}
    for item in pattern:
        count_by_last_item[item] = 1 + sum(count_by_last_item.values())
    return sum(count_by_last_item.values())


def _is_separable(corpus: SequenceCorpus, pattern: list[int], omitted_item: int) -> bool:
    """Return whether a sequence lacks `omitted_item` but contains the rest of `pattern`."""
    n_elements = len(corpus.item_index)
    check_canceled(n_elements)
    is_item_absent = np.ones(len(corpus.offsets) - 1, dtype=bool)
    is_item_absent[corpus.sequence_index[corpus.item_index == omitted_item]] = False
    suffix_start = corpus.offsets[:-1][is_item_absent]
    suffix_stop = corpus.offsets[1:][is_item_absent]
    for item in pattern:
        if item != omitted_item and len(suffix_start):
            occurrence_index = np.append(np.flatnonzero(corpus.item_index == item), n_elements)
            match_index = occurrence_index[occurrence_index.searchsorted(suffix_start)]
            has_match = match_index < suffix_stop
            suffix_start = match_index[has_match] + 1
            suffix_stop = suffix_stop[has_match]
    return len(suffix_start) > 0
