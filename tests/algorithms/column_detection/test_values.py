"""Tests of `parse_numbers` against Python's own conversion."""

import numpy as np
import pytest

from trackminer.algorithms.column_detection.values import parse_numbers


@pytest.mark.parametrize("max_decimal_count", [9, 20])
@pytest.mark.parametrize("decimal_separator", [".", ","])
def test_parse_numbers_equals_float_exactly(max_decimal_count, decimal_separator):
    random = np.random.default_rng(4)
    decimal_counts = random.integers(max_decimal_count, size=2000)
    texts = [f"{random.uniform(-180, 180):.{count}f}" for count in decimal_counts]

    numbers = parse_numbers(np.array([text.replace(".", decimal_separator) for text in texts]))

    assert numbers.tolist() == list(map(float, texts))


@pytest.mark.parametrize("text", ["", "-", ".", "1-2", "1.2.3", "--1", "12 km", "10°75'"])
def test_parse_numbers_returns_nan_when_text_is_no_number(text):
    assert np.isnan(parse_numbers(np.array([text, "1"]))).tolist() == [True, False]
