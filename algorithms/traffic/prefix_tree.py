"""The prefix-shared tree (PS-Tree) of Lai, Yu, Jiang and Li (2013), doi:10.12677/hjwc.2013.36019.

It counts the trips that cross each sequence of cells of the hexagonal H3 grid.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from math import inf
from typing import Any

CellSequence = tuple[int, ...]
"""The ids of the cells that one trip crosses, in order."""


class PrefixTree:
    """A trie of cell sequences, in which each node counts the sequences that end at it.

    The nodes are implicit. The distinct sequences are stored in a sorted list, in which each subtree
    is a contiguous range.

    >>> tree = PrefixTree([(0, 1, 2), (0, 1, 2), (0, 1, 3, 5), (1, 4, 6)])
    >>> tree.find_continuations((0, 1))
    [((2,), 2), ((3, 5), 1)]
    >>> tree.find_continuations((0, 1), min_count=2)
    [((2,), 2)]
    """

    def __init__(self, sequences: Iterable[Iterable[int]] = ()) -> None:
        self._count_by_sequence = Counter(map(tuple, sequences))
        self._sorted_sequences: list[CellSequence] = sorted(self._count_by_sequence)

    def find_continuations(
        self, prefix: Iterable[int] = (), min_count: int = 1
    ) -> list[tuple[CellSequence, int]]:
        """Return the suffix and the count of each sequence that extends `prefix`, most frequent first.

        A sequence is included if its count is at least `min_count`.
        """
        prefix = tuple(prefix)
        upper_bound: Any = (*prefix, inf)
        start = bisect_right(self._sorted_sequences, prefix)
        stop = bisect_left(self._sorted_sequences, upper_bound)
        subtree = self._sorted_sequences[start:stop]
        counts = map(self._count_by_sequence.__getitem__, subtree)
        continuations = [
            (cells[len(prefix) :], count)
            for cells, count in zip(subtree, counts, strict=True)
            if count >= min_count
        ]
        return sorted(continuations, key=lambda item: (-item[1], item[0]))
