"""Parsing of label lists from arbitrary typed text."""

from hypothesis import given, settings

from support.typed_text import TYPED_TEXT_STRATEGY
from trackminer.algorithms.data.labels import parse_label_list


@settings(max_examples=400)
@given(TYPED_TEXT_STRATEGY)
def test_parse_label_list_returns_stripped_nonempty_labels_for_typed_text(text):
    labels = parse_label_list(text)

    assert all(label and label == label.strip() for label in labels)
