"""PrefixSpan equals a brute-force enumeration of subsequences."""

from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trackminer.algorithms.arrays.operations import compute_offsets
from trackminer.algorithms.sequences.prefixspan import PATTERN_KINDS, prefixspan

MAX_SEQUENCE_LENGTH = 7
SEQUENCE_STRATEGY = st.lists(st.integers(0, 3), min_size=1, max_size=MAX_SEQUENCE_LENGTH)


def contains_pattern(sequence, pattern, max_skip=None):
    return any(
        tuple(sequence[index] for index in indices) == pattern
        and (
            max_skip is None
            or all(right - left <= max_skip + 1 for left, right in pairwise(indices))
        )
        for indices in combinations(range(len(sequence)), len(pattern))
    )


def find_reference_patterns(sequences, min_count, kind, max_skip):
    """Return the support count of each frequent pattern of `kind`, by testing every subsequence."""
    candidates = {
        subsequence
        for sequence in sequences
        for length in range(1, MAX_SEQUENCE_LENGTH + 1)
        for subsequence in combinations(sequence, length)
    }
    counts = {
        pattern: sum(contains_pattern(sequence, pattern, max_skip) for sequence in sequences)
        for pattern in candidates
    }
    counts = {pattern: count for pattern, count in counts.items() if count >= min_count}

    def is_subsumed(pattern):
        return any(
            len(other_pattern) > len(pattern)
            and (kind == "maximal" or other_count == counts[pattern])
            and contains_pattern(other_pattern, pattern)
            for other_pattern, other_count in counts.items()
        )

    return {
        pattern: count
        for pattern, count in counts.items()
        if kind == "all" or not is_subsumed(pattern)
    }


@given(
    st.lists(SEQUENCE_STRATEGY, min_size=1, max_size=6),
    st.integers(1, 3),
    st.sampled_from(PATTERN_KINDS),
    st.sampled_from([None, None, 0, 1]),
)
def test_prefixspan_equals_reference_on_random_sequences(sequences, min_count, kind, max_skip):
    offsets = compute_offsets([len(sequence) for sequence in sequences])

    patterns = prefixspan(np.concatenate(sequences), offsets, min_count, kind, max_skip)

    assert patterns.as_dict() == find_reference_patterns(sequences, min_count, kind, max_skip)
