"""PrefixSpan (Pei et al. 2001), vectorized to extend many prefixes in each iteration.

An item is a distinct value, and an element is one occurrence of an item in a sequence. An extension
is a pair of a prefix and an item that may follow it. A frequent extension becomes a child of that
prefix in the pattern tree.

A pattern's support count is the number of sequences that contain it as a subsequence, and it is
frequent if that reaches `min_count`. A frequent pattern is maximal if no other contains it, and
closed if no other with the same count contains it; `kind` is "maximal", "closed" or "all". A skip
is an element between two consecutive items of a pattern, and `max_skip` limits their number. A
`SequenceCorpus` holds the sequences as one array of elements.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    encode_composite_key,
    find_run_offsets,
    mark_run_starts,
    partition_by_cost,
)
from ..arrays.types import BoolArray, IndexArray
from ..data.settings import SettingSpec, validate_argument
from ..progress import ProgressCallback, discard_progress
from .lower_bound import compute_min_node_count
from .pattern_tree import PatternTree, SequenceCorpus, SequencePatterns, TooManyPatternsError

PATTERN_KINDS = ("maximal", "closed", "all")
"""The values of `kind`; see `prefixspan`."""
MAX_PATTERNS = 500_000
"""The default limit on the number of patterns in a search."""
_MIN_ELEMENTS_FOR_LOWER_BOUND = 3000
"""A smaller corpus reaches the limit quickly, so the lower bound on its patterns is not computed."""
_ELEMENTS_PER_BATCH = 100_000
"""The number of elements per iteration, which keeps the arrays in the processor's cache."""
_MAX_COST_PER_MATCH = 50
"""Caps the estimated elements after a match when batches are sized, since sequences are short."""


def prefixspan(
    items: IndexArray,
    offsets: IndexArray,
    min_count: int,
    kind: str = "all",
    max_skip: int | None = None,
    most: int = MAX_PATTERNS,
    progress: ProgressCallback = discard_progress,
) -> SequencePatterns:
    """Find the subsequences that occur in at least `min_count` sequences of integers.

    Parameters
    ----------
    items : ndarray of int, shape (n_elements,)
        The items of all sequences, concatenated.
    offsets : ndarray of int, shape (n_sequences + 1,)
        Sequence `i` is `items[offsets[i]:offsets[i + 1]]`.
    min_count : int
        The minimum number of sequences that must contain a pattern.
    kind : {"all", "closed", "maximal"}, default "all"
        A frequent pattern is closed if no other with the same count contains it, and maximal if no
        other contains it.
    max_skip : int, optional
        The maximum number of elements between two consecutive items of a pattern. By default there
        is no limit.
    most : int, default 500000
        The maximum number of patterns that the search may generate.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    SequencePatterns
        The patterns and their support counts.

    Raises
    ------
    TrackMinerError
        If the search generates more than `most` patterns.

    Examples
    --------
    >>> items = np.array([2, 1, 2, 1, 2, 1, 3, 2, 1])
    >>> prefixspan(items, np.array([0, 4, 9]), 2, "maximal").as_dict()
    {(2, 1, 2, 1): 2}
    """
    kind = SettingSpec("choice", "all", options=PATTERN_KINDS).validate_value("kind", kind)
    corpus = SequenceCorpus(np.asarray(items), np.asarray(offsets))
    item_min_count = np.full(len(corpus.item_labels), validate_argument(min_count=min_count))
    tree = PatternTree(most, item_min_count, item_database_index=np.zeros_like(item_min_count))
    return mine_corpus(corpus, tree, kind, max_skip, progress)


def mine_corpus(
    corpus: SequenceCorpus,
    tree: PatternTree,
    kind: str,
    max_skip: int | None,
    progress: ProgressCallback,
) -> SequencePatterns:
    """Fill the empty `tree` with the frequent patterns of `corpus`, and return those of `kind`.

    The tree has a minimum count for each item, so databases that share no item can be mined
    together. `kind` and `max_skip` are as in `prefixspan`.
    """
    if kind == "maximal" and (tree.min_count <= 1).all() and max_skip is None:
        # Every sequence is frequent, so only whole sequences can be maximal.
        sequence_start_index = corpus.offsets[:-1][np.diff(corpus.offsets) > 0]
        _build_tree_with_max_skip(corpus, tree, sequence_start_index, max_skip=0, progress=progress)
    elif max_skip is None:
        is_large = len(corpus.item_index) >= _MIN_ELEMENTS_FOR_LOWER_BOUND
        limit = tree.node_limit if is_large else None
        if limit and compute_min_node_count(corpus, tree.min_count, kind, limit) > limit:
            raise TooManyPatternsError
        _build_tree(corpus, tree, use_backscan=kind != "all", progress=progress)
    else:
        element_index = np.arange(len(corpus.item_index))
        _build_tree_with_max_skip(corpus, tree, element_index, max_skip, progress)
    return tree.extract_patterns(corpus, kind, progress)


@dataclass(frozen=True)
class _Projection:
    """The projected databases of a batch of prefixes.

    They consist of suffixes: what follows a prefix in each sequence that contains it, without the
    items that are infrequent there. A match is the first occurrence of a child's item in a suffix.
    Matches are sorted by child, and children by parent.
    """

    corpus_element_index: IndexArray
    """Shape (n_elements,): the index of each element of the suffixes in the corpus."""
    sibling_rank: IndexArray
    """Shape (n_elements,): the child that the element's item forms, counted within its prefix."""
    match_child_index: IndexArray
    """Shape (n_matches,): the child that is matched."""
    match_element_index: IndexArray
    """Shape (n_matches,): the matching element, as an index into this projection's elements."""
    suffix_start: IndexArray
    """Shape (n_matches,): the first element of the suffix that contains the match."""
    suffix_stop: IndexArray
    """Shape (n_matches,): the exclusive end of that suffix."""
    child_node_index: IndexArray
    """Shape (n_children,): the child's node in the pattern tree."""
    child_item_index: IndexArray
    """Shape (n_children,): the item that the child appends to its prefix."""
    support_count: IndexArray
    """Shape (n_children,): the number of the child's matches."""
    first_sibling_index: IndexArray
    """Shape (n_children,): the first child of the same prefix."""
    n_siblings: IndexArray
    """Shape (n_children,): the number of children of the same prefix, including this one."""


def _build_tree(
    corpus: SequenceCorpus, tree: PatternTree, use_backscan: bool, progress: ProgressCallback
) -> None:
    """Add the frequent patterns of `corpus` to `tree`, depth first and with unlimited skips.

    With `use_backscan`, prefixes that cannot lead to a closed pattern are not extended.
    """
    n_items = len(corpus.item_labels)
    root_projection = _project_suffixes(
        corpus,
        tree,
        corpus_element_index=np.arange(len(corpus.item_index), dtype=np.int32),
        extension_index=corpus.item_index,
        is_first_occurrence=corpus.previous_occurrence_index < 0,
        suffix_offsets=corpus.offsets,
        extension_node_index=np.full(n_items, -1),
        extension_item_index=np.arange(n_items),
    )
    # Each entry holds a projection, a batch of its matches, and that batch's fraction of the work.
    batches = _split_matches_into_batches(root_projection)
    stack = [(root_projection, batch, 1 / len(batches)) for batch in batches]
    completed_fraction = 0.0
    while stack:
        progress(completed_fraction)
        parent, batch, work_fraction = stack.pop()
        child_index = parent.match_child_index[batch]
        match_index = parent.match_element_index[batch]
        suffix_stop = parent.suffix_stop[batch]
        if use_backscan:
            is_retained = ~_mark_backscan_pruned_matches(corpus, parent, batch)
            child_index = child_index[is_retained]
            match_index = match_index[is_retained]
            suffix_stop = suffix_stop[is_retained]
        # The children become the prefixes, and the elements after their matches the suffixes.
        suffix_lengths = suffix_stop - match_index - 1
        extension_child_index, extension_item_index, first_extension_index = _enumerate_extensions(
            parent, child_index
        )
        element_index = concatenate_ranges(match_index + 1, suffix_stop)
        corpus_element_index = parent.corpus_element_index.take(element_index)
        extension_index = parent.sibling_rank.take(element_index) + np.repeat(
            first_extension_index, suffix_lengths
        )
        is_first_occurrence = corpus.previous_occurrence_index.take(
            corpus_element_index
        ) <= np.repeat(parent.corpus_element_index.take(match_index), suffix_lengths)
        projection = _project_suffixes(
            corpus,
            tree,
            corpus_element_index,
            extension_index,
            is_first_occurrence,
            compute_offsets(suffix_lengths),
            parent.child_node_index[extension_child_index],
            extension_item_index,
        )
        batches = _split_matches_into_batches(projection)
        stack += [(projection, batch, work_fraction / len(batches)) for batch in batches]
        if not batches:
            completed_fraction += work_fraction


def _enumerate_extensions(
    projection: _Projection, match_child_index: IndexArray
) -> tuple[IndexArray, IndexArray, IndexArray]:
    """List the extensions of the children in the sorted array `match_child_index`.

    Only the items of a child's siblings, including its own, can frequently follow that child.

    Returns
    -------
    extension_child_index, extension_item_index : ndarray of int, shape (n_extensions,)
        The child that each extension extends, and the item that it appends.
    first_extension_index : ndarray of int, shape (n_matches,)
        The first extension of each match's child. Adding an element's `sibling_rank` to it gives
        the extension that the element supports.
    """
    match_offsets = find_run_offsets(match_child_index)
    child_index = match_child_index[match_offsets[:-1]]
    first_sibling_index = projection.first_sibling_index[child_index]
    n_siblings = projection.n_siblings[child_index]
    sibling_index = concatenate_ranges(first_sibling_index, first_sibling_index + n_siblings)
    return (
        np.repeat(child_index, n_siblings),
        projection.child_item_index[sibling_index],
        np.repeat(compute_offsets(n_siblings)[:-1], np.diff(match_offsets)),
    )


def _project_suffixes(
    corpus: SequenceCorpus,
    tree: PatternTree,
    corpus_element_index: IndexArray,
    extension_index: IndexArray,
    is_first_occurrence: BoolArray,
    suffix_offsets: IndexArray,
    extension_node_index: IndexArray,
    extension_item_index: IndexArray,
) -> _Projection:
    """Count the support of extensions, add the frequent ones to `tree`, and drop the other elements.

    Parameters
    ----------
    corpus : SequenceCorpus
        The sequences that are mined.
    tree : PatternTree
        The tree that receives the frequent extensions.
    corpus_element_index : ndarray of int, shape (n_elements,)
        The index in `corpus` of each element of the concatenated suffixes.
    extension_index : ndarray of int, shape (n_elements,)
        The extension that each element supports.
    is_first_occurrence : ndarray of bool, shape (n_elements,)
        Whether each element is the first with its item in its suffix.
    suffix_offsets : ndarray of int, shape (n_suffixes + 1,)
        The bounds of the suffixes.
    extension_node_index, extension_item_index : ndarray of int, shape (n_extensions,)
        The tree node of each extension's prefix, and the item that it appends.
    """
    extension_support = np.bincount(
        extension_index[is_first_occurrence] if corpus.has_repeats else extension_index,
        minlength=len(extension_node_index),
    )
    is_frequent = extension_support >= tree.min_count.take(extension_item_index)
    frequent_index = np.flatnonzero(is_frequent)
    retained_index = np.flatnonzero(is_frequent.take(extension_index))
    child_index_by_extension = np.empty(len(extension_support), dtype=np.int64)
    child_index_by_extension[frequent_index] = np.arange(len(frequent_index))
    corpus_element_index = corpus_element_index.take(retained_index)
    element_child_index = child_index_by_extension.take(extension_index.take(retained_index))
    suffix_offsets = retained_index.searchsorted(suffix_offsets)

    match_index = np.flatnonzero(is_first_occurrence.take(retained_index))
    match_index = match_index.take(argsort_stable(element_child_index.take(match_index)))
    match_suffix_index = compute_group_index(suffix_offsets).take(match_index)
    support_count = extension_support[frequent_index]
    match_stop = np.cumsum(support_count)
    first_sequence_index, last_sequence_index = (
        corpus.sequence_index[corpus_element_index[match_index[match_rank]]]
        for match_rank in (match_stop - support_count, match_stop - 1)
    )
    parent_node_index = extension_node_index[frequent_index]
    child_item_index = extension_item_index[frequent_index]
    child_node_index = tree.add_nodes(
        parent_node_index,
        child_item_index,
        support_count,
        first_sequence_index,
        last_sequence_index,
    )
    sibling_offsets = find_run_offsets(parent_node_index)
    n_children_per_parent = np.diff(sibling_offsets)
    first_sibling_index = np.repeat(sibling_offsets[:-1], n_children_per_parent)
    return _Projection(
        corpus_element_index=corpus_element_index,
        sibling_rank=element_child_index - first_sibling_index.take(element_child_index),
        match_child_index=element_child_index.take(match_index),
        match_element_index=match_index,
        suffix_start=suffix_offsets.take(match_suffix_index),
        suffix_stop=suffix_offsets.take(match_suffix_index + 1),
        child_node_index=child_node_index,
        child_item_index=child_item_index,
        support_count=support_count,
        first_sibling_index=first_sibling_index,
        n_siblings=np.repeat(n_children_per_parent, n_children_per_parent),
    )


def _split_matches_into_batches(projection: _Projection) -> list[slice]:
    """Split the matches, between children, into slices that cost about `_ELEMENTS_PER_BATCH` each."""
    match_offsets = compute_offsets(projection.support_count)
    n_elements_per_child = np.add.reduceat(
        projection.suffix_stop - projection.match_element_index, match_offsets[:-1]
    )
    costs = n_elements_per_child + projection.n_siblings // 4
    return [
        slice(match_offsets[child_slice.start], match_offsets[child_slice.stop])
        for child_slice in partition_by_cost(costs, _ELEMENTS_PER_BATCH)
    ]


def _mark_backscan_pruned_matches(
    corpus: SequenceCorpus, projection: _Projection, batch: slice
) -> BoolArray:
    """Return, for each match in `batch`, whether BackScan (Wang and Han 2004) prunes its child.

    A child is pruned if one item precedes its match in all of its suffixes, because then no pattern
    that starts with it is closed. This prevents exponential growth on sequences like A-B-A-B-A-B.
    """
    child_index = projection.match_child_index[batch]
    suffix_start = projection.suffix_start[batch]
    match_index = projection.match_element_index[batch]
    extension_child_index, _, first_extension_index = _enumerate_extensions(projection, child_index)
    n_preceding = match_index - suffix_start
    element_index = concatenate_ranges(suffix_start, match_index)
    is_first_occurrence = corpus.previous_occurrence_index[
        projection.corpus_element_index[element_index]
    ] < np.repeat(projection.corpus_element_index[suffix_start], n_preceding)
    extension_index = (
        projection.sibling_rank[element_index] + np.repeat(first_extension_index, n_preceding)
    )[is_first_occurrence]
    n_suffixes = np.bincount(extension_index, minlength=len(extension_child_index))
    is_in_all_suffixes = n_suffixes == projection.support_count[extension_child_index]
    return np.isin(child_index, extension_child_index[is_in_all_suffixes])


def _build_tree_with_max_skip(
    corpus: SequenceCorpus,
    tree: PatternTree,
    start_element_index: IndexArray,
    max_skip: int,
    progress: ProgressCallback,
) -> None:
    """Add to `tree` the frequent patterns that skip at most `max_skip` elements between two items.

    Patterns start at the elements in `start_element_index`. With a limit on skips, the earliest
    match of a prefix is not always the one that can be extended, so all matches are followed.
    """
    # Each entry holds pairs of a prefix's node and an element that may extend that prefix.
    stack: list[tuple[IndexArray, IndexArray]] = [
        (np.full(len(start_element_index), -1), start_element_index)
    ]
    while stack:
        progress(0.5)
        node_index, element_index = stack.pop()
        extension_key = encode_composite_key(node_index, corpus.item_index[element_index])
        # Sort the pairs by extension and element, and remove duplicates.
        _, order = np.unique(encode_composite_key(extension_key, element_index), return_index=True)
        node_index = node_index[order]
        element_index = element_index[order]
        extension_key = extension_key[order]
        pair_offsets = find_run_offsets(extension_key)
        sequence_index = corpus.sequence_index[element_index]
        support_count = np.add.reduceat(
            mark_run_starts(extension_key, sequence_index), pair_offsets[:-1], dtype=np.int64
        )
        item_index = corpus.item_index[element_index[pair_offsets[:-1]]]
        is_frequent = support_count >= tree.min_count[item_index]
        first_pair_index = pair_offsets[:-1][is_frequent]
        last_pair_index = pair_offsets[1:][is_frequent] - 1
        child_node_index = tree.add_nodes(
            node_index[first_pair_index],
            item_index[is_frequent],
            support_count[is_frequent],
            sequence_index[first_pair_index],
            sequence_index[last_pair_index],
        )
        n_matches = last_pair_index + 1 - first_pair_index
        for batch in partition_by_cost(
            n_matches * min(max_skip + 1, _MAX_COST_PER_MATCH), 4 * _ELEMENTS_PER_BATCH
        ):
            match_index = element_index[
                concatenate_ranges(first_pair_index[batch], last_pair_index[batch] + 1)
            ]
            window_start = match_index + 1
            window_stop = np.minimum(
                window_start + max_skip + 1, corpus.offsets[corpus.sequence_index[match_index] + 1]
            )
            match_node_index = np.repeat(child_node_index[batch], n_matches[batch])
            stack.append(
                (
                    np.repeat(match_node_index, window_stop - window_start),
                    concatenate_ranges(window_start, window_stop),
                )
            )
