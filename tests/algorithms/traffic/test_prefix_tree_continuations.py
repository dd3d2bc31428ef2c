"""The prefix tree of the PS-Tree method, against its paper and a brute-force reference."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trackminer.algorithms.traffic.prefix_tree import PrefixTree

PAPER_SEQUENCES = [
    *[(0, 3, 4)] * 2,
    *[(0, 1, 2)] * 3,
    (0, 1, 3, 5),
    (0, 1, 2, 5, 6, 9),
    (1, 4, 6),
    (0, 4, 7),
]
"""The example of Lai, Yu, Jiang and Li (2013)."""
CELL_STRATEGY = st.integers(0, 2)
PREFIX_STRATEGY = st.lists(CELL_STRATEGY, max_size=2).map(tuple)
SEQUENCES_STRATEGY = st.lists(
    st.lists(CELL_STRATEGY, min_size=1, max_size=4).map(tuple), max_size=30
)


@pytest.mark.parametrize(
    ("prefix", "thresholds", "expected"),
    [
        ((0, 1), {"min_count": 2}, [((2,), 3)]),
        ((0, 1), {"min_count": 1}, [((2,), 3), ((2, 5, 6, 9), 1), ((3, 5), 1)]),
        ((0, 2), {}, []),
    ],
)
def test_find_continuations_returns_known_answer_for_paper_example(prefix, thresholds, expected):
    tree = PrefixTree(PAPER_SEQUENCES)

    assert tree.find_continuations(prefix, **thresholds) == expected


@given(SEQUENCES_STRATEGY, PREFIX_STRATEGY, st.integers(1, 3))
def test_find_continuations_matches_brute_force_for_random_sequences(sequences, prefix, min_count):
    expected = {
        sequence[len(prefix) :]: count
        for sequence, count in Counter(sequences).items()
        if count >= min_count and len(sequence) > len(prefix) and sequence[: len(prefix)] == prefix
    }

    continuations = PrefixTree(sequences).find_continuations(prefix, min_count)

    assert dict(continuations) == expected
