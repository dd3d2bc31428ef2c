"""A Hypothesis strategy for the text that a user may type into a parameter."""

from hypothesis import strategies as st

_TOKENS = [*'0123456789,;:-. "[]\n\0+TZ/年月日，%dmYH', "24", "2024", "１", "٣", "1e9", "nan"]

TYPED_TEXT_STRATEGY = st.one_of(
    st.lists(st.sampled_from(_TOKENS), max_size=14).map("".join), st.text(max_size=12)
)
"""Fragments of numbers, lists, times and formats, or arbitrary Unicode."""
