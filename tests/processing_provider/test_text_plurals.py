"""Tests of the placeholders that choose a singular or a plural form in translated text."""

import numpy as np
import pytest

from trackminer.processing_provider.text import tr


@pytest.mark.parametrize(
    ("count", "layer_name", "expected_text"),
    [(1, "{a|b}", "1 trip is in '{a|b}'."), (np.int64(2000), "x", "2,000 trips are in 'x'.")],
)
def test_tr_format_chooses_form_by_count(count, layer_name, expected_text):
    template = tr("{count:,} {count:trip is|trips are} in '{layer}'.")

    assert template.format(count=count, layer=layer_name) == expected_text
