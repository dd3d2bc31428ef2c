"""Sequential pattern mining in many independent sequence databases, such as one per object.

A database is a set of sequences. An item is a distinct value, and an element is one occurrence of
an item in a sequence. A pattern's support count is the number of sequences that contain it as a
subsequence, and it is frequent if that reaches `min_count`. A frequent pattern is maximal if no
other contains it, and closed if no other with the same count contains it; `kind` is "maximal",
"closed" or "all". A skip is an element between two consecutive items of a pattern, and `max_skip`
limits their number. The pattern tree is a prefix tree with a node for each frequent pattern.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    factorize,
    find_run_offsets,
    partition_by_cost,
)
from ..arrays.types import BoolArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_subprogress, create_thread_callbacks
from .pattern_tree import PatternTree, SequenceCorpus, SequencePatterns, TooManyPatternsError
from .prefixspan import MAX_PATTERNS, mine_corpus

_MAX_NODES_WITH_SKIPS = 20_000
"""A database with more pattern tree nodes gives too many patterns to read, unless skips are banned."""
_ELEMENTS_PER_BATCH = 1500
"""Small databases are mined together in batches of about this size, which saves most of their time."""


@dataclass(frozen=True)
class SequenceDatabases:
    """Sequences of integers, grouped into databases that are mined independently.

    Sequence `i` is `items[offsets[i]:offsets[i + 1]]`. The sequences of a database are consecutive.
    """

    items: IndexArray
    """Shape (n_elements,): the non-negative items of all sequences, concatenated."""
    offsets: IndexArray
    """Shape (n_sequences + 1,): the bounds of the sequences in `items`."""
    database_index: IndexArray
    """Shape (n_sequences,): the database of each sequence."""
    min_count: IndexArray
    """Shape (n_sequences,): the minimum support count in the sequence's database."""

    def mine_patterns(
        self, kind: str, max_skip: int | None, can_disable_skips: bool, progress: ProgressCallback
    ) -> tuple[SequencePatterns, BoolArray]:
        """Find the frequent patterns of each database.

        Parameters
        ----------
        kind, max_skip
            As in `prefixspan`.
        can_disable_skips : bool
            Whether to mine a database again with `max_skip=0` if it exceeds `_MAX_NODES_WITH_SKIPS`.
        progress : callable
            Called with the completed fraction.

        Returns
        -------
        patterns : SequencePatterns
            The patterns of all databases.
        is_mined_without_skips : ndarray of bool, shape (n_patterns,)
            Whether the pattern's database was mined again in that way.

        Raises
        ------
        TooManyPatternsError
            If there are more than `MAX_PATTERNS` patterns in total.
        """
        _, dense_database_index, database_sizes = np.unique(
            self.database_index, return_inverse=True, return_counts=True
        )
        # Databases with a minimum count of 1 are batched apart, because they have a fast path.
        has_min_count_one = self.min_count == 1
        has_enough_sequences = self.min_count <= database_sizes[dense_database_index]
        batches = [
            *self._split_into_batches(np.flatnonzero(has_min_count_one)),
            *self._split_into_batches(np.flatnonzero(~has_min_count_one & has_enough_sequences)),
        ]
        max_nodes_per_database = _MAX_NODES_WITH_SKIPS if can_disable_skips else np.inf

        main_progress, worker_progress = create_thread_callbacks(progress)
        batch_progress = progress if len(batches) == 1 else worker_progress

        def mine_with_fallback(
            sequence_index: IndexArray,
        ) -> tuple[SequencePatterns, SequencePatterns]:
            """Return a batch's patterns, and those without skips of its databases over the limit."""
            patterns, abandoned_sequence_index = self._mine_batch(
                sequence_index, kind, max_skip, max_nodes_per_database, batch_progress
            )
            fallback_patterns, _ = self._mine_batch(
                abandoned_sequence_index,
                kind,
                max_skip=0,
                max_nodes_per_database=np.inf,
                progress=create_subprogress(batch_progress, 1, 1),
            )
            return patterns, fallback_patterns

        pattern_parts = []
        mask_parts = [np.zeros(0, dtype=bool)]
        for patterns, fallback_patterns in map_in_threads(
            mine_with_fallback, batches, main_progress
        ):
            pattern_parts += [patterns, fallback_patterns]
            mask_parts += [np.full(len(patterns), False), np.full(len(fallback_patterns), True)]
            if sum(map(len, pattern_parts)) > MAX_PATTERNS:
                raise TooManyPatternsError
        return SequencePatterns.concatenate_patterns(pattern_parts), np.concatenate(mask_parts)

    def _split_into_batches(self, sequence_index: IndexArray) -> list[IndexArray]:
        """Split `sequence_index`, between databases, into batches of about `_ELEMENTS_PER_BATCH`."""
        database_offsets = find_run_offsets(self.database_index[sequence_index])
        n_elements = np.add.reduceat(np.diff(self.offsets)[sequence_index], database_offsets[:-1])
        return [
            sequence_index[database_offsets[batch.start] : database_offsets[batch.stop]]
            for batch in partition_by_cost(n_elements, _ELEMENTS_PER_BATCH)
        ]

    def _mine_batch(
        self,
        sequence_index: IndexArray,
        kind: str,
        max_skip: int | None,
        max_nodes_per_database: float,
        progress: ProgressCallback,
    ) -> tuple[SequencePatterns, IndexArray]:
        """Mine the databases of the sequences in `sequence_index` in a single search.

        Return the patterns, and the indices of the sequences whose databases were abandoned because
        they exceed `max_nodes_per_database`.
        """
        if not len(sequence_index):
            return SequencePatterns.concatenate_patterns([]), sequence_index
        start = self.offsets[sequence_index]
        stop = self.offsets[sequence_index + 1]
        offsets = compute_offsets(stop - start)
        items = self.items[concatenate_ranges(start, stop)]
        # Each database gets a separate range of item values, so that no pattern spans two of them.
        batch_database_index = factorize(self.database_index[sequence_index])[1]
        n_item_values = items.max() + 1
        corpus = SequenceCorpus(
            batch_database_index[compute_group_index(offsets)] * n_item_values + items, offsets
        )
        item_min_count = np.empty(len(corpus.item_labels), dtype=np.int64)
        item_min_count[corpus.item_index] = self.min_count[sequence_index][corpus.sequence_index]
        item_database_index = corpus.item_labels // n_item_values
        tree = PatternTree(
            MAX_PATTERNS, item_min_count, item_database_index, max_nodes_per_database
        )
        patterns = mine_corpus(corpus, tree, kind, max_skip, progress)
        patterns = replace(
            patterns,
            items=patterns.items % n_item_values,
            first_sequence_index=sequence_index[patterns.first_sequence_index],
            last_sequence_index=sequence_index[patterns.last_sequence_index],
        )
        return patterns, sequence_index[tree.is_over_limit[batch_database_index]]
