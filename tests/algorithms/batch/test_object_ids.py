"""Which id labels name the same object."""

import pytest

from trackminer.algorithms.batch.object_ids import resolve_object_ids


@pytest.mark.parametrize(
    ("labels_by_file", "expected_ids"),
    [
        ([{"101"}, {"101.0", "102.0"}], {101, 102}),
        ([{"101", "tug"}, {"101.0"}], {"101", "tug"}),
        ([{"101", "101.0"}, {"101.0"}], {"101", "101.0"}),
        ([{"150.1"}, {"150.10"}], {"150.1", "150.10"}),
        ([{"150.0", "150.1"}, {"150.0"}, {"150.00"}], {"150.0", "150.00", "150.1"}),
        ([{"007"}, {"7"}, {"007.0"}], {"007", "7", "007.0"}),
        ([{"+4917"}, {"4917"}], {"+4917", "4917"}),
        ([{"9007199254740993.0", "0"}, {"9007199254740992"}], {0, 2**53, 2**53 + 1}),
    ],
)
def test_resolve_object_ids_merges_only_integer_and_its_float_form(labels_by_file, expected_ids):
    assert set(resolve_object_ids(labels_by_file).values()) == expected_ids
